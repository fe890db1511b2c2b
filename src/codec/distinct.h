/* Finds the distinct values of a page, for its dictionary, and gives up early if they are many. */
#ifndef MINI_CODEC_DISTINCT_H
#define MINI_CODEC_DISTINCT_H

#include "codec/common.h"

/* Ready when zeroed. */
typedef struct mini_distinct {
  mini_array *items;   /* in order of first appearance; NULL if there were too many */
  mini_buffer indices; /* one for each value */
  size_t width;        /* of an index: the least of 1, 2 and 4 that will do */
} mini_distinct;

static inline size_t mini_index_width(uint64_t items) {
  return items <= 1 << 8 ? 1 : items <= 1 << 16 ? 2 : 4;
}

typedef struct mini_distinct_limits {
  uint64_t items;
  uint64_t bytes;    /* of the items, with any offsets */
  uint64_t expected; /* a guess at the items, or 0. It changes only the speed. */
} mini_distinct_limits;

/* Counts sampled values, to estimate how many distinct ones they were drawn from. */
typedef struct mini_tally {
  uint32_t *slots;
  uint64_t mask;
  uint64_t more_than[4]; /* [i]: the values seen more than i times */
} mini_tally;

/* Overwrites `table`, which then has room for twice `samples`. */
mini_status mini_tally_begin(mini_tally *tally, mini_buffer *table, uint64_t samples);

/* Values are best added about this many at a time, so that their cache misses overlap. */
enum { MINI_STAGED_SAMPLES = 32 };
void mini_tally_add(mini_tally *tally, const mini_bytes *values, size_t count);

uint64_t mini_tally_estimate(const mini_tally *tally);

/* These take 1 to UINT32_MAX values of MINI_KIND_FIXED or MINI_KIND_BINARY. */

/* Guesses from a small sample whether there may be no more than `most` distinct values, and how
 * many there are. `*items` is 0 if a sample would have cost as much as the search. */
mini_status mini_distinct_may_be_few(mini_workspace *work, const mini_rope *values, uint64_t most,
                                     bool *few, uint64_t *items);

/* Gives up past either limit. */
mini_status mini_distinct_find(const mini_workspace *work, const mini_rope *values,
                               mini_distinct_limits limits, mini_distinct *out);

/* The same, on up to `threads` of the context's where that pays. */
mini_status mini_distinct_find_shared(const mini_workspace *work, const mini_rope *values,
                                      mini_distinct_limits limits, uint32_t threads,
                                      mini_distinct *out);

void mini_distinct_free(mini_distinct *distinct);

#endif
