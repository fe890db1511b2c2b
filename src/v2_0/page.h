/* Reading one page of format 2.0.
 *
 * Each function that reads is given rows, counted in the values of its own node, and appends them
 * to `out`. With `out` NULL it plans: it asks for what it would fetch, and looks only at bytes
 * that tell where other bytes are. */
#ifndef MINI_V2_0_PAGE_H
#define MINI_V2_0_PAGE_H

#include "arrow/array.h"
#include "base/error.h"
#include "codec/fsst.h"
#include "codec/interner.h"
#include "meta/array_encoding.h"
#include "page/worker.h"

/* What is kept of a page between reads. */
typedef struct mini_v2_state {
  mini_cache_entry base;
  mini_arena arena; /* holds the state itself */
  mini_node root;
  bool loaded; /* if not, a plan is waiting for bytes, and what follows is missing */
  struct mini_v2_expansion *expansions;
  mini_fsst_decoder *fsst;
  mini_array *dictionary;               /* a null, and then the page's items */
  _Atomic(mini_shared_array *) entries; /* its items but the null ones, once a batch shares them */
} mini_v2_state;

typedef struct mini_v2_page {
  mini_read_worker *worker;
  mini_error *err;
  const mini_field *field; /* the file's own, never a projection */
  mini_page *page;
  mini_v2_state *state;
} mini_v2_page;

/* What a column's pages must hold. */
typedef enum mini_v2_role {
  MINI_V2_VALUES, /* the field's values, whole */
  MINI_V2_ENDS,   /* where lists end, or strings that are stored as lists */
  MINI_V2_BYTES,  /* the bytes of such strings */
  MINI_V2_BLOBS   /* descriptors */
} mini_v2_role;

static inline uint64_t mini_v2_count(mini_rows rows) {
  uint64_t count = 0;
  for (size_t i = 0; i < rows.count; i++) count = mini_add(count, mini_range_size(rows.ranges[i]));
  return count;
}

static inline mini_rows mini_v2_rows(const mini_buffer *ranges) { return mini_rows_in(ranges); }

static inline mini_buffer mini_v2_scratch(const mini_v2_page *page) {
  return mini_buffer_empty(page->worker->work.context);
}

/* ---- check.c ---- */

/* Holds the page's tree against its field and its buffers. The readers rely on that. */
mini_status mini_v2_check(const mini_v2_page *page, mini_v2_role role);

/* The bytes of one value of a field that can be packed. */
uint64_t mini_v2_packed_width(const mini_field *field);

/* ---- state.c ---- */

/* Sets `page->state`. It may turn out not `loaded`, and can then serve only a plan. */
mini_status mini_v2_open_page(mini_v2_page *page, mini_v2_role role);
void mini_v2_close_page(mini_v2_page *page); /* after a failure too */

/* The items of a list column that lie before one of its pages, which may be the one past the last.
 */
mini_status mini_v2_items_before(mini_read_worker *worker, mini_column *column, uint64_t page,
                                 uint64_t *out);

/* ---- flat.c ---- */

/* Appends the values of `bits` each from a node's buffer. Here rows may be empty or overlap.
 * `have` counts the bits in `out`, and matters only if `bits` is 1. */
mini_status mini_v2_copy(const mini_v2_page *page, const mini_node *node, uint64_t bits,
                         mini_rows rows, mini_buffer *out, uint64_t have);

/* Appends bytes from anywhere in the file, in any order. */
mini_status mini_v2_copy_from_file(mini_read_worker *worker, mini_rows bytes, mini_buffer *out);

/* ---- ends.c ---- */

/* For a list or binary node: appends offsets and validity to `out`, and to `inside` the ranges of
 * items or bytes that they span, counted from `base`. */
mini_status mini_v2_read_ends(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                              uint64_t base, mini_array *out, mini_buffer *inside);

/* ---- values.c ---- */

/* For any node but a list, a struct header or a dictionary. */
mini_status mini_v2_read_values(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                                mini_array *out);

/* ---- dictionary.c ---- */

/* For a dictionary page; `out` is a binary or dictionary array. `merged` is over the latter's
 * values. */
mini_status mini_v2_read_dictionary(const mini_v2_page *page, mini_rows rows, mini_array *out,
                                    mini_interner *merged);

/* For any other page, when `out` is a dictionary array. */
mini_status mini_v2_read_as_keys(const mini_v2_page *page, mini_rows rows, mini_array *out,
                                 mini_interner *merged);

/* ---- blob.c ---- */

/* `out` is a binary array, or a struct of position and size. `as_bytes` tells which. */
mini_status mini_v2_read_blobs(const mini_v2_page *page, mini_rows rows, bool as_bytes,
                               mini_array *out);

#endif
