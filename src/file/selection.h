/* The rows that a scan or a take gives, as runs in the order it gives them. */
#ifndef MINI_FILE_SELECTION_H
#define MINI_FILE_SELECTION_H

#include "base/buffer.h"
#include "codec/reading.h"

typedef struct mini_selection {
  mini_buffer runs; /* mini_range; none is empty */
  uint64_t rows;
  bool shuffled; /* the runs are not ascending and disjoint */
} mini_selection;

/* A place in a selection. */
typedef struct mini_position {
  size_t run;
  uint64_t skip; /* rows of that run */
  uint64_t rows; /* before it, in all */
} mini_position;

/* Each fills an empty selection, and refuses rows that a file of `file_rows` does not have. */
mini_status mini_select_ranges(mini_selection *selection, uint64_t file_rows,
                               const mini_range *ranges, size_t count, mini_error *err);
mini_status mini_select_bitmap(mini_selection *selection, uint64_t file_rows, mini_range rows,
                               const uint8_t *bitmap, mini_error *err);
mini_status mini_select_rows(mini_selection *selection, uint64_t file_rows, const uint64_t *rows,
                             size_t count, mini_error *err);

/* The file row at a position before the end. */
static inline uint64_t mini_selection_row(const mini_selection *selection, mini_position at) {
  return ((const mini_range *)selection->runs.data)[at.run].start + at.skip;
}

/* A part of a selection. */
typedef struct mini_slice {
  mini_buffer runs;   /* in the selection's order */
  mini_buffer sorted; /* of a shuffled selection: the same rows, ascending and each once */
  uint64_t rows;
  mini_position end;
} mini_slice;

/* Takes at most `rows` rows from `start` on, and stops before any file row from `stop_row` up. */
mini_status mini_slice_take(mini_slice *slice, const mini_selection *selection, mini_position start,
                            uint64_t rows, uint64_t stop_row);
void mini_slice_free(mini_slice *slice);

static inline mini_rows mini_rows_in(const mini_buffer *ranges) {
  return (mini_rows){(const mini_range *)ranges->data, ranges->size / sizeof(mini_range)};
}

/* The rows to decode. */
static inline mini_rows mini_slice_rows(const mini_slice *slice) {
  return mini_rows_in(slice->sorted.size ? &slice->sorted : &slice->runs);
}

#endif
