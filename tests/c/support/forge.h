/* Edits the protobuf fields in a file's metadata, and keeps all lengths and positions right. The
 * checksums are left as they were, so open the result with MINI_FILE_NO_CHECKSUMS. */
#ifndef MINI_TESTS_FORGE_H
#define MINI_TESTS_FORGE_H

#include "meta/wire.h"
#include "support/doubles.h"

typedef struct forged_field {
  bool in_column; /* else it is in the file's descriptor */
  unsigned depth; /* 0 in the outermost message */
  /* An editor may change these. It is not shown the inside of a payload that it has replaced. */
  mini_wire_field wire;
  uint64_t copies;
} forged_field;

typedef void field_editor(void *state, forged_field *field);

/* Shows `edit` each field, depth first, taking for a message any payload that parses as one. It
 * appends the new file to `out`, or gives false if `file` has no sound footer. */
bool forge(mini_bytes file, field_editor *edit, void *state, memory_sink *out);

/* An editor that changes every varint of one value. */
typedef struct renumbering {
  uint64_t from, to;
} renumbering;
void renumber(void *state, forged_field *field);

/* An editor that changes every string of one value. */
typedef struct rewording {
  const char *from, *to;
} rewording;
void reword(void *state, forged_field *field);

#endif
