/* LZ4 for values of 16 or 32 bytes that differ only in their low bytes, as decimals do.
 *
 * Each value becomes one sequence: its low bytes as literals, and the rest as a match with the
 * value before. Any LZ4 decoder reads that, and since all sequences have one size, it can be
 * written and read many times faster than LZ4 in general. */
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

/* Overwrites `out` with the values, if `stored` is `regular`. Else it is left to mini_decompress().
 */
mini_status mini_regular_decode(mini_bytes stored, uint64_t count, size_t width, mini_buffer *out,
                                bool *regular);

#endif
