/* What the three page layouts have in common when reading: a page of the file, and its buffers. */
#ifndef MINI_PAGE_STORED_PAGE_H
#define MINI_PAGE_STORED_PAGE_H

#include "page/worker.h"
#include "repdef/unshred.h"

/* Each layout has an `open` function, which gives a reader that lies in the page's arena and is
 * then only read, by any number of threads; and a `read` function. That takes rows counted from the
 * start of the page, and with a NULL target only plans them (io/fetch.h). */
typedef struct mini_stored_page {
  const mini_field *field; /* a leaf of the file's schema */
  const mini_column *column;
  const mini_page *page;
  mini_layout layout;
  mini_nesting nesting;
} mini_stored_page;

/* Checks that the page has `count` buffers. */
mini_status mini_page_expect_buffers(const mini_stored_page *stored, uint32_t count,
                                     mini_error *err);

/* Fetches a whole buffer into the worker's scratch, and checks its checksum. `what` names it. */
mini_status mini_page_fetch_buffer(mini_read_worker *worker, const mini_stored_page *stored,
                                   uint32_t index, const char *what, mini_bytes *out);

/* Gives MINI_CORRUPT for a piece that does not bear its page's tag. */
mini_status mini_refuse_stray(mini_read_worker *worker, const char *what);

/* Gives MINI_CORRUPT, naming `what`, unless the CRC32C of `bytes` from `seed` is `expected`. */
mini_status mini_check_checksum(mini_read_worker *worker, mini_bytes bytes, uint32_t seed,
                                uint32_t expected, const char *what);

/* Puts the file rows that `rows` of the page stand for before the message of a failure. */
mini_status mini_page_locate(const mini_stored_page *stored, mini_range rows, mini_status status,
                             mini_error *err);

#endif
