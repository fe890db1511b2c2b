/* Levels as bit planes: plane b is a mask that holds bit b of every level.
 *
 * A reader only ever compares levels with constants, and picks some out. On planes both are
 * arithmetic on words, 64 levels at a time, and there are seldom more than three planes. */
#ifndef MINI_CODEC_LEVEL_PLANES_H
#define MINI_CODEC_LEVEL_PLANES_H

#include "codec/workspace.h"
#include "meta/codec.h"

enum { MINI_MOST_PLANES = 16 };

/* The bits of a plane past its last level may be anything. */
typedef struct mini_planes {
  uint64_t *words; /* NULL where a page has no such levels, which are then all zeros */
  size_t stride;   /* in words; a plane has at least one to spare */
  unsigned count;
} mini_planes;

/* What a page allows of one kind of levels. */
typedef struct mini_level_limit {
  uint16_t highest;
  const char *kind; /* for messages */
} mini_level_limit;

/* Checks `count` levels, which have 64 readable ones behind them, and slices them into the room
 * that `out` names. */
mini_status mini_planes_slice(const mini_workspace *work, const uint16_t *levels, uint64_t count,
                              mini_level_limit limit, mini_planes *out);

/* Decodes and checks a chunk's block of levels, as mini_levels_decode() does. The planes lie in
 * `room`. It may overwrite `scratch`. */
mini_status mini_planes_decode(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                               uint64_t count, mini_level_limit limit, mini_buffer *scratch,
                               mini_buffer *room, mini_planes *out);

/* Gives the planes of `count` levels from `start` on: in place if `start` begins a word, and else
 * moved to `room`, which has `stride` words for each. */
mini_planes mini_planes_from(const mini_planes *planes, uint64_t start, uint64_t count,
                             uint64_t *room, size_t stride);

/* Writes the mask of those of the first `count` levels that are `most` or less. */
void mini_planes_at_most(const mini_kernels *kernels, const mini_planes *planes, uint64_t count,
                         uint16_t most, uint64_t *mask);

/* Keeps only the levels that `keep`, a mask of `words` words, names. */
void mini_planes_compact(const mini_kernels *kernels, const mini_planes *planes,
                         const uint64_t *keep, size_t words);

#endif
