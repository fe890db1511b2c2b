/* Run-length coding of words: the value of each run, and its length in one byte.
 *
 * In a chunk these are two buffers, and the last runs may reach past the chunk's count. A block is
 * a u64 with the size of the values, the values, and the lengths. */
#ifndef MINI_CODEC_RLE_H
#define MINI_CODEC_RLE_H

#include "codec/common.h"

enum { MINI_LONGEST_RUN = 255 };

/* The most runs that `count` words can make, if `changes` of them differ from the one before. */
static inline uint64_t mini_runs_bound(uint64_t count, uint64_t changes) {
  return mini_min(count, changes + 1 + count / MINI_LONGEST_RUN);
}

/* Appends the runs' values to `out`. Their lengths lie in the workspace until the next call. */
mini_status mini_rle_encode(mini_workspace *work, const uint8_t *words, uint64_t count,
                            size_t width, mini_buffer *out, mini_bytes *lengths);
mini_status mini_rle_encode_block(mini_workspace *work, const uint8_t *words, uint64_t count,
                                  size_t width, mini_buffer *out);

/* Runs, and a place among them that only moves forward. */
typedef struct mini_runs {
  const uint8_t *words;
  mini_bytes lengths;
  size_t width;
  uint64_t run;
  uint64_t position; /* of that run's first word */
} mini_runs;

mini_status mini_rle_check(const mini_workspace *work, mini_bytes words, mini_bytes lengths,
                           uint64_t count, size_t width);
mini_status mini_rle_open_block(const mini_workspace *work, mini_bytes block, uint64_t count,
                                size_t width, mini_runs *out);

/* Writes words [start, start + count) of checked runs, and up to MINI_SLACK bytes more. `count` is
 * at least 1, and `start` is not before the end of an earlier call. */
void mini_rle_decode(const mini_workspace *work, mini_runs *runs, uint64_t start, uint64_t count,
                     uint8_t *out);

#endif
