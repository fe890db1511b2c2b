/* The metadata of an Arrow field or schema. */
#ifndef MINI_TOOLS_METADATA_H
#define MINI_TOOLS_METADATA_H

#include <stdbool.h>

#include "mini.h"

/* Walks its entries. Neither keys nor values end in a NUL. */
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
