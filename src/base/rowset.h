/* Some rows of a span, as runs or as a bitmap, whichever suits their density.
 *
 * Every set has runs. In a sparse set they are exactly its rows. A dense set would need a run for
 * every few rows, so it has long runs that cover its rows, and a mask that says which of the
 * covered rows belong to it. Code that only locates rows, such as the planning of reads, can go by
 * the runs alone. Code that decodes picks the runs out of a chunk, or decodes the chunk once and
 * compacts it by the mask. */
#ifndef MINI_BASE_ROWSET_H
#define MINI_BASE_ROWSET_H

#include "base/buffer.h"

/* A view of a row set. */
typedef struct mini_rows {
  const mini_range *ranges; /* ascending, disjoint and not empty */
  size_t count;
  /* NULL, or a bitmap in Arrow's order in which bit i stands for row `mask_start + i`. It covers
   * every run, and MINI_SLACK readable bytes follow it. Bits outside the runs mean nothing. A view
   * that counts rows from a later origin, such as a page's start, lets `mask_start` wrap around. */
  const uint8_t *mask;
  uint64_t mask_start;
} mini_rows;

/* The runs in a buffer of mini_range. */
static inline mini_rows mini_rows_in(const mini_buffer *ranges) {
  return (mini_rows){.ranges = (const mini_range *)ranges->data,
                     .count = ranges->size / sizeof(mini_range)};
}

/* From the first run's start to the last one's stop. There is at least one run. */
static inline mini_range mini_rows_span(mini_rows rows) {
  assert(rows.count > 0);
  return (mini_range){rows.ranges[0].start, rows.ranges[rows.count - 1].stop};
}

uint64_t mini_rows_total_masked(mini_rows rows);

static inline uint64_t mini_rows_total(mini_rows rows) {
  if (rows.mask) return mini_rows_total_masked(rows);
  uint64_t total = 0;
  for (size_t i = 0; i < rows.count; i++) total += mini_range_size(rows.ranges[i]);
  return total;
}

/* The same rows without a mask. If they had one, the runs lie in `scratch`, which is overwritten.
 */
mini_status mini_rows_unmask(mini_rows rows, mini_buffer *scratch, mini_rows *out);

/* Sets the bit of each row in a bitmap whose bit i stands for row `start + i`. */
void mini_rows_mark(mini_rows rows, uint64_t start, uint64_t *bits);

/* Writes a mask over `span` in whole words, with the bits of those of `rows` that lie in it. */
void mini_rows_to_mask(mini_rows rows, mini_range span, uint64_t *mask);

/* Whether any of `rows` lies in `span`, which every run reaches into. */
bool mini_rows_any_in(mini_rows rows, mini_range span);

/* Moves `window` on to the next stretch of at most `most` rows below `stop` that a run reaches
 * into, and drops the runs before it. Gives false if there is none. Start with an empty window. It
 * begins where the last one ended, unless that would leave it without a run. */
bool mini_rows_next_window(mini_rows *rows, uint64_t stop, uint64_t most, mini_range *window);

/* Replaces the runs in `runs` by a set of the rows of `span` whose bits are set, in the form that
 * suits it. `*out` may point to `bits`, which is a mask as above, starting at row `bits_start`. */
mini_status mini_rows_from_bits(const uint8_t *bits, uint64_t bits_start, mini_range span,
                                mini_buffer *runs, mini_rows *out);

#endif
