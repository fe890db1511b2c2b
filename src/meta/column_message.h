/* Parses one column's metadata. */
#ifndef MINI_META_COLUMN_MESSAGE_H
#define MINI_META_COLUMN_MESSAGE_H

#include "meta/catalog.h"

/* One block holds this and all that the column points to. */
typedef struct mini_parsed_column {
  mini_column column;
  uint64_t size;
} mini_parsed_column;

/* The result lies in the catalog's context, and points into `bytes`. Its `index` is left to the
 * caller. */
mini_status mini_column_parse(const mini_catalog *catalog, mini_bytes bytes,
                              mini_parsed_column **out, mini_error *err);

/* Also frees the states that hang on its pages. Accepts NULL. */
void mini_parsed_column_free(mini_context *context, mini_parsed_column *parsed);

#endif
