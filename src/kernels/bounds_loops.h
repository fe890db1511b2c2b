/* Loops that find the bounds of numbers and strings, for statistics. Part of loops.h. */

enum { LANE_BYTES = 64 };

/* The lanes are independent, which lets the compiler keep them in two vectors for each bound. */
#define DEFINE_KEY_EXTREMES(bits)                                                            \
  MINI_INLINE int##bits##_t key##bits(const uint8_t *at, int##bits##_t flip,                 \
                                      int##bits##_t negative) {                              \
    int##bits##_t value = (int##bits##_t)mini_load_uint(at, (bits) / 8);                     \
    return (int##bits##_t)(value ^ flip ^ ((value >> ((bits)-1)) & negative));               \
  }                                                                                          \
  MINI_INLINE void key_extremes##bits(const uint8_t *values, size_t count, mini_key_map map, \
                                      mini_extremes *range) {                                \
    enum { WIDTH = (bits) / 8, LANES = LANE_BYTES / WIDTH };                                 \
    int##bits##_t flip = (int##bits##_t)map.flip;                                            \
    int##bits##_t negative = (int##bits##_t)map.negative;                                    \
    int##bits##_t low[LANES];                                                                \
    int##bits##_t high[LANES];                                                               \
    for (size_t j = 0; j < LANES; j++) low[j] = high[j] = key##bits(values, flip, negative); \
    for (; count >= LANES; count -= LANES, values += LANE_BYTES) {                           \
      _Pragma("GCC unroll 1") for (size_t j = 0; j < LANES; j++) {                           \
        int##bits##_t key = key##bits(values + j * WIDTH, flip, negative);                   \
        low[j] = (int##bits##_t)(key < low[j] ? key : low[j]);                               \
        high[j] = (int##bits##_t)(key > high[j] ? key : high[j]);                            \
      }                                                                                      \
    }                                                                                        \
    for (size_t j = 0; j < LANES; j++) {                                                     \
      include_key(range, low[j]);                                                            \
      include_key(range, high[j]);                                                           \
    }                                                                                        \
    for (size_t j = 0; j < count; j++) {                                                     \
      include_key(range, key##bits(values + j * WIDTH, flip, negative));                     \
    }                                                                                        \
  }

MINI_INLINE void include_key(mini_extremes *range, int64_t key) {
  range->least = key < range->least ? key : range->least;
  range->most = key > range->most ? key : range->most;
}

DEFINE_KEY_EXTREMES(8)
DEFINE_KEY_EXTREMES(16)
DEFINE_KEY_EXTREMES(32)
DEFINE_KEY_EXTREMES(64)

KERNEL mini_extremes key_extremes(const uint8_t *words, size_t count, size_t width,
                                  mini_key_map map) {
  mini_extremes range = {INT64_MAX, INT64_MIN};
  switch (width) {
    case 1: key_extremes8(words, count, map, &range); break;
    case 2: key_extremes16(words, count, map, &range); break;
    case 4: key_extremes32(words, count, map, &range); break;
    default: key_extremes64(words, count, map, &range);
  }
  return range;
}

MINI_INLINE uint64_t string_start(mini_string_block strings, uint64_t i, size_t width) {
  return width ? mini_load_uint(strings.offsets + i * width, width) : i * strings.size;
}

/* A bit for each of 64 strings that lacks the prefix. */
MINI_INLINE uint64_t lack_prefix(mini_string_block strings, const mini_string_bounds *b,
                                 size_t width) {
  size_t size = b->prefix_size;
  size_t last = (size - 1) / 8 * 8;
  uint64_t last_mask = mini_low_bits(8 * (size - last));
  uint64_t lacking = 0;
  for (uint64_t i = 64; i-- > 0;) {
    uint64_t start = string_start(strings, i, width);
    const uint8_t *string = strings.data + start;
    uint64_t differs = (mini_load64(string + last) ^ mini_load64(b->prefix + last)) & last_mask;
    for (size_t at = 0; at < last; at += 8) {
      differs |= mini_load64(string + at) ^ mini_load64(b->prefix + at);
    }
    differs |= string_start(strings, i + 1, width) - start < size;
    lacking = 2 * lacking + (differs != 0);
  }
  return lacking;
}

/* Loads and arithmetic have a loop each, so that the second vectorises. */
MINI_INLINE void load_keys(mini_string_block strings, size_t skip, uint64_t *restrict keys,
                           size_t width) {
  const uint8_t *data = strings.data + skip;
#pragma GCC unroll 4
  for (uint64_t i = 0; i < 64; i++) {
    keys[i] = __builtin_bswap64(mini_load64(data + string_start(strings, i, width)));
  }
  for (uint64_t i = 0; i < 64; i++) {
    uint64_t size = string_start(strings, i + 1, width) - string_start(strings, i, width) - skip;
    keys[i] =
        mini_string_key(keys[i], (uint32_t)(width == 8 ? mini_min(size, MINI_KEY_BYTES) : size));
  }
}

MINI_INLINE uint64_t keys_equal_to(const uint64_t *keys, uint64_t key) {
  uint64_t found = 0;
  for (uint64_t i = 0; i < 64; i++) found |= (uint64_t)(keys[i] == key) << i;
  /* Short strings with one key are one string. */
  return (key & 0xff) < MINI_KEY_BYTES ? found & (0 - found) : found;
}

MINI_INLINE mini_candidates screen(mini_string_block strings, uint64_t valid,
                                   const mini_string_bounds *b, size_t width) {
  if (b->prefix_size && (lack_prefix(strings, b, width) & valid))
    return (mini_candidates){valid, valid};
  uint64_t keys[64];
  load_keys(strings, b->prefix_size, keys, width);
  /* A null gets a key that is never a candidate, unless the minimum is long. */
  for (uint64_t nulls = ~valid; nulls; nulls &= nulls - 1)
    keys[__builtin_ctzll(nulls)] = b->min_key;
  /* A tie with a long bound settles nothing, so it must pass too. */
  uint64_t below = b->min_key + ((b->min_key & 0xff) == MINI_KEY_BYTES);
  uint64_t above = b->max_key - ((b->max_key & 0xff) == MINI_KEY_BYTES);
  uint64_t outside = 0;
  for (uint64_t i = 0; i < 64; i++) outside |= (uint64_t)(keys[i] < below) | (keys[i] > above);
  if (!outside) return (mini_candidates){0, 0};
  uint64_t least = UINT64_MAX;
  uint64_t greatest = 0;
  for (uint64_t i = 0; i < 64; i++) {
    least = mini_min(least, keys[i]);
    greatest = mini_max(greatest, keys[i]);
  }
  return (mini_candidates){least < below ? keys_equal_to(keys, least) & valid : 0,
                           greatest > above ? keys_equal_to(keys, greatest) & valid : 0};
}

KERNEL mini_candidates screen_strings(const mini_string_block *strings, uint64_t valid,
                                      const mini_string_bounds *bounds) {
  if (strings->width == 0) return screen(*strings, valid, bounds, 0);
  return strings->width == 4 ? screen(*strings, valid, bounds, 4)
                             : screen(*strings, valid, bounds, 8);
}
