/* Stepping through a row set (base/rowset.h), and cutting pieces out of it. */
#ifndef MINI_SCAN_SELECTION_H
#define MINI_SCAN_SELECTION_H

#include "base/rowset.h"

/* The first run that ends after `row`, or `rows.count`. */
size_t mini_rows_find(mini_rows rows, uint64_t row);

/* Some consecutive members of a set. */
typedef struct mini_stride {
  mini_range span; /* starts with the first of them */
  uint64_t count;
} mini_stride;

/* The first `most` members that lie `within`. If there are fewer, the span ends with `within`. */
mini_stride mini_rows_stride(mini_rows rows, mini_range within, uint64_t most);

/* A row set with its memory. Its mask may also be that of the set that it was cut from. */
typedef struct mini_rowset {
  mini_rows rows;
  mini_buffer runs;
  mini_buffer bits;
} mini_rowset;

static inline mini_rowset mini_rowset_empty(mini_context *context) {
  return (mini_rowset){.runs = mini_buffer_empty(context), .bits = mini_buffer_empty(context)};
}

void mini_rowset_free(mini_rowset *set);

/* Makes `set` the members of `from` that lie `within`, in the form that suits their density. */
mini_status mini_rowset_cut(mini_rowset *set, mini_rows from, mini_range within);

/* Appends the runs of `from`, clipped to `within` and counted from `origin`; ignores its mask. */
mini_status mini_runs_clip(mini_rows from, mini_range within, uint64_t origin, mini_buffer *out);

/* Makes `bits` a zeroed bitmap of whole words for `count` rows. */
mini_status mini_bitmap_reset(mini_buffer *bits, uint64_t count);

/* Sets the bit of each member of `from` that lies `within`. Bit i is row `start + i`. */
void mini_rows_mark_within(mini_rows from, mini_range within, uint64_t start, uint64_t *bits);

#endif
