/* LZ4 for values of 16 or 32 bytes that differ only in their low bytes, as decimals do.
 * Any LZ4 decoder reads the result. */
#ifndef MINI_CODEC_REGULAR_LZ4_H
#define MINI_CODEC_REGULAR_LZ4_H

#include "codec/common.h"

static inline bool mini_regular_suits(mini_scheme scheme, const mini_codec *inner) {
  return scheme == MINI_SCHEME_LZ4 && inner->kind == MINI_CODEC_FLAT &&
         (inner->bits == 128 || inner->bits == 256);
}

/* How many low bytes of each value must be kept: 1 to 8, or 0 if the values cannot take this form.
 */
size_t mini_regular_kept_bytes(const uint8_t *values, uint64_t count, size_t width);

/* Appends a block that is framed as by mini_compress(). */
mini_status mini_regular_encode(const uint8_t *values, uint64_t count, size_t width, size_t kept,
                                mini_buffer *out);

/* Decimals of both signs have two kinds of high bytes, so each is matched with the last of its own
 * sign. That is as quick to write, but is read as any other LZ4 block. These two are as above. */
size_t mini_signed_kept_bytes(const uint8_t *values, uint64_t count, size_t width);
mini_status mini_signed_encode(const uint8_t *values, uint64_t count, size_t width, size_t kept,
                               mini_buffer *out);

/* A block that is known to be regular. Its values are read where they lie, with no need to expand
 * the others. */
typedef struct mini_regular {
  const uint8_t *first; /* NULL: the block is not regular, and is left to mini_decompress() */
  const uint8_t *last;
  uint64_t count;
  size_t width;
  size_t kept;
  size_t step; /* from one value's low bytes to the next one's */
} mini_regular;

/* Checks every byte of `stored` that is not a value's. MINI_SLACK follows it. */
mini_regular mini_regular_open(mini_bytes stored, uint64_t count, size_t width);

/* Writes values [start, start + count); or the values at `start` plus each of `count` ascending
 * positions. `count` is at least 1. */
void mini_regular_read(const mini_regular *block, uint64_t start, uint64_t count, uint8_t *out);
void mini_regular_pick(const mini_regular *block, uint64_t start, const uint32_t *positions,
                       size_t count, uint8_t *out);

#endif
