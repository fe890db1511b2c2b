/* Keys by which strings are screened, 64 at a time, for a new minimum or maximum.
 *
 * A key is 7 bytes of a string, big-endian, and then its length from there, up to 8. It is taken
 * behind the prefix that the minimum and maximum so far share, as URLs or dates do. Keys sort as
 * the strings do, and are equal for different strings only if both have that length of 8. */
#ifndef MINI_KERNELS_STRING_KEYS_H
#define MINI_KERNELS_STRING_KEYS_H

#include "base/common.h"

enum { MINI_KEY_BYTES = 8 };

typedef struct mini_string_block {
  const uint8_t *data;
  const uint8_t *offsets; /* 65 of `width` bytes */
  size_t width;           /* 4 or 8; or 0 for values of `size` bytes each, which begin at `data` */
  size_t size;
} mini_string_block;

typedef struct mini_string_bounds {
  const uint8_t *prefix; /* readable to a multiple of 8 bytes */
  size_t prefix_size;
  uint64_t min_key;
  uint64_t max_key;
} mini_string_bounds;

typedef struct mini_candidates {
  uint64_t low; /* a bit for each string that may be below the minimum so far */
  uint64_t high;
} mini_candidates;

/* `word` is 8 bytes, big-endian, of which `size` belong to the string. */
MINI_INLINE uint64_t mini_string_key(uint64_t word, uint32_t size) {
  uint32_t kept = size < MINI_KEY_BYTES - 1 ? size : MINI_KEY_BYTES - 1;
  uint64_t dropped = 63 - 8 * kept;
  return ((word >> 1 >> dropped) << dropped << 1) | (size < MINI_KEY_BYTES ? size : MINI_KEY_BYTES);
}

#endif
