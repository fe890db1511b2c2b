/* A reader of JSON text (RFC 8259), one token at a time. It checks the whole grammar, UTF-8 and
 * escapes included, takes no memory, and does not recurse. */
#ifndef MINI_JSON_TOKENS_H
#define MINI_JSON_TOKENS_H

#include "base/buffer.h"

/* Arrays and objects around a value. It also bounds every recursion over JSON and JSONB. */
enum { MINI_JSON_MAX_DEPTH = 256 };

typedef enum mini_json_kind {
  MINI_JSON_END, /* of the text, after its one value */
  MINI_JSON_NULL,
  MINI_JSON_FALSE,
  MINI_JSON_TRUE,
  MINI_JSON_NUMBER,
  MINI_JSON_STRING,
  MINI_JSON_ARRAY,  /* then its values, and MINI_JSON_CLOSE */
  MINI_JSON_OBJECT, /* then a string and a value for each member, and MINI_JSON_CLOSE */
  MINI_JSON_CLOSE
} mini_json_kind;

typedef struct mini_json_token {
  mini_json_kind kind;
  mini_bytes text; /* a number as it is written; a string between its quotes, still escaped */
} mini_json_token;

/* Start with `{.text = text}`. */
typedef struct mini_json_reader {
  mini_bytes text;
  size_t at;
  uint32_t depth; /* of the arrays and objects that are open */
  enum {
    MINI_JSON_AT_START,
    MINI_JSON_AFTER_OPEN,
    MINI_JSON_AFTER_KEY,
    MINI_JSON_AFTER_VALUE
  } state;
  bool in_object[MINI_JSON_MAX_DEPTH];
} mini_json_reader;

/* Text that is not JSON gives MINI_CORRUPT with the position, and too deep a value MINI_LIMIT. */
mini_status mini_json_next(mini_json_reader *reader, mini_json_token *out, mini_error *err);

/* Passes over the rest of the value that begins with `first`, the token that was read last. */
mini_status mini_json_skip(mini_json_reader *reader, mini_json_token first, mini_error *err);

/* Appends the UTF-8 that the text of a string token stands for. It may hold NULs. */
mini_status mini_json_unescape(mini_bytes text, mini_buffer *out);

/* Appends UTF-8 as a JSON string, with its quotes and no more escapes than it needs. */
mini_status mini_json_quote(mini_bytes text, mini_buffer *out);

/* Reads the text of a number token, if it is nothing but digits and fits. */
bool mini_json_uint64(mini_bytes text, uint64_t *out);

#endif
