/* Arrow schemas from the library, parsed once so that printing a value parses nothing. */
#ifndef MINI_TOOLS_TYPE_H
#define MINI_TOOLS_TYPE_H

#include "mini.h"
#include "text.h"

typedef enum type_kind {
  TYPE_NULL,
  TYPE_BOOL,
  TYPE_SIGNED,
  TYPE_UNSIGNED,
  TYPE_FLOAT,
  TYPE_DECIMAL,
  TYPE_DATE,
  TYPE_TIME,
  TYPE_TIMESTAMP,
  TYPE_DURATION,
  TYPE_STRING,
  TYPE_BINARY,
  TYPE_FIXED_BINARY,
  TYPE_DICTIONARY, /* its one child is the type of the values */
  TYPE_LIST,
  TYPE_FIXED_LIST,
  TYPE_STRUCT,
  TYPE_PAIR /* the struct in a map, which is a list of these */
} type_kind;

typedef struct type {
  type_kind kind;
  int32_t scale; /* decimal places, of a decimal or of a second */
  size_t width;  /* bytes of a value, offset or key; items in a fixed list */
  bool zoned;    /* of a timestamp */
  text key;      /* the field's name as a JSON string, and a colon */
  struct type *children;
  size_t child_count;
} type;

/* Fails on a type that only a later library returns. Call type_free() either way. */
mini_status type_parse(const struct ArrowSchema *schema, type *out, mini_error *err);
void type_free(type *parsed);

/* The type that a value is printed as: that of a dictionary's values, or else its own. */
const type *type_of_values(const type *of);

/* Walks the metadata of a field or schema. Neither keys nor values end in a NUL. */
typedef struct metadata_cursor {
  const char *next;
  size_t left;
  const char *key;
  size_t key_size;
  const char *value;
  size_t value_size;
} metadata_cursor;

metadata_cursor metadata_of(const struct ArrowSchema *schema); /* which may be NULL */
bool metadata_next(metadata_cursor *cursor);

#endif
