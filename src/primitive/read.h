/* Reads one leaf column of format 2.1 or 2.2, page by page. */
#ifndef MINI_PRIMITIVE_READ_H
#define MINI_PRIMITIVE_READ_H

#include "arrow/array.h"
#include "page/value_test.h"
#include "page/worker.h"

/* Appends `rows` of `field`, a leaf of the file or of a projection, to `out` and to the ancestors
 * that it owns (repdef/unshred.h). Strings are checked to be UTF-8. With `out` NULL it is a
 * plan (io/fetch.h), which gives MINI_PENDING until it has named all that a real read would
 * fetch. */
mini_status mini_column_read(mini_read_worker *worker, const mini_field *field, mini_rows rows,
                             mini_array *out);

/* Whether mini_column_test() can serve a leaf of the file: one with a plain value for each row. */
bool mini_column_is_testable(const mini_field *field);

/* Clears the bit of each of `rows` whose value does not pass. Bit i stands for row `bits_start +
 * i`. It needs the same bytes as a read of those rows, and only clear bits lie between them. */
mini_status mini_column_test(mini_read_worker *worker, const mini_field *field,
                             const mini_value_test *test, mini_rows rows, uint64_t *bits,
                             uint64_t bits_start);

/* Plans without ever needing a round: where a read is needed to tell which bytes of a page
 * matter, it names them all. */
mini_status mini_column_cover(mini_read_worker *worker, const mini_field *field, mini_rows rows);

/* Names all of a page's bytes to the fetcher, with `blobs` its values too. */
mini_status mini_page_cover(mini_read_worker *worker, const mini_page *page, bool blobs);

/* The first row past the page that holds `row`. */
mini_status mini_column_page_end(mini_catalog *catalog, const mini_field *field, uint64_t row,
                                 uint64_t *out, mini_error *err);

#endif
