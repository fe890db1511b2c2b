/* How the columns of one version of the file format are read. Formats 2.1 and 2.2 store a column
 * for each leaf, with the nesting in its levels. Format 2.0 gives lists and structs columns of
 * their own. Nothing above this table tells them apart. */
#ifndef MINI_FILE_FORMAT_H
#define MINI_FILE_FORMAT_H

#include "arrow/array.h"
#include "page/value_test.h"
#include "page/worker.h"

typedef struct mini_format {
  /* Whether a field of a projection is a *part*: what is decoded in one call. */
  bool (*is_part)(const mini_field *field);
  /* Appends to `out` the number, as a u32, of each stored column that a projected field needs. */
  mini_status (*list_columns)(const mini_catalog *catalog, const mini_field *field,
                              mini_buffer *out);
  /* Appends rows of a part to `out`, or with NULL plans them (io/fetch.h). */
  mini_status (*read)(mini_read_worker *worker, const mini_field *part, mini_rows rows,
                      mini_array *out);
  /* Plans without ever needing a round: where only a read could tell which bytes matter, it names
   * them all. */
  mini_status (*cover)(mini_read_worker *worker, const mini_field *part, mini_rows rows);
  /* These are NULL where the format cannot: see primitive/read.h. */
  bool (*is_testable)(const mini_field *part);
  mini_status (*test)(mini_read_worker *worker, const mini_field *part, const mini_value_test *test,
                      mini_rows rows, uint64_t *bits, uint64_t bits_start);
  mini_status (*page_end)(mini_catalog *catalog, const mini_field *part, uint64_t row,
                          uint64_t *out, mini_error *err);
} mini_format;

/* Finishes a catalog that has just been opened, and gives its format. */
mini_status mini_format_adopt(mini_catalog *catalog, const mini_format **out, mini_error *err);

#endif
