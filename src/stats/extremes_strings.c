/* Strings are screened 64 at a time by keys, and only the few that may be a new minimum or maximum
 * are compared in full.
 *
 * A key is 7 bytes of a string, big-endian, and then its length from there, up to 8. It is taken
 * behind the prefix that the minimum and maximum so far share, as URLs or dates do. Keys sort as
 * the strings do, and are equal for different strings only if both have that length of 8. */
#include "base/cpu.h"
#include "stats/extremes.h"

enum { KEY_BYTES = 8, SHORTEST_PREFIX = 4, LONGEST_PREFIX = MINI_BOUND_BYTES - KEY_BYTES };

typedef struct bounds {
  mini_bytes min;
  mini_bytes max;
  /* Worked out from those two: */
  size_t prefix_size;
  uint8_t prefix[LONGEST_PREFIX];
  uint64_t min_key;
  uint64_t max_key;
} bounds;

/* `width` is that of an offset, or 0 for values of a fixed size. */
MINI_INLINE uint64_t start_of(const mini_view *view, uint64_t slot, size_t width) {
  slot += view->offset;
  return width ? mini_load(view->offsets + slot * width, width) : slot * view->field->width;
}

MINI_INLINE mini_bytes string_at(const mini_view *view, uint64_t slot, size_t width) {
  uint64_t start = start_of(view, slot, width);
  uint64_t size = mini_min(start_of(view, slot + 1, width) - start, MINI_BOUND_BYTES + 1);
  return (mini_bytes){view->data + start, size};
}

/* `word` is 8 bytes, big-endian, of which `size` belong to the string. */
MINI_INLINE uint64_t make_key(uint64_t word, uint32_t size) {
  uint32_t kept = size < KEY_BYTES - 1 ? size : KEY_BYTES - 1;
  uint64_t dropped = 63 - 8 * kept;
  return ((word >> 1 >> dropped) << dropped << 1) | (size < KEY_BYTES ? size : KEY_BYTES);
}

static uint64_t key_of(mini_bytes string, size_t skip) {
  uint8_t padded[KEY_BYTES] = {0};
  size_t size = mini_min(string.size - skip, KEY_BYTES);
  memcpy(padded, string.data + skip, size);
  return make_key(__builtin_bswap64(mini_load64(padded)), (uint32_t)size);
}

static void prepare_keys(bounds *b) {
  size_t most = mini_min(mini_min(b->min.size, b->max.size), LONGEST_PREFIX);
  size_t size = 0;
  while (size < most && b->min.data[size] == b->max.data[size]) size++;
  b->prefix_size = size < SHORTEST_PREFIX ? 0 : size;
  memcpy(b->prefix, b->min.data, b->prefix_size);
  b->min_key = key_of(b->min, b->prefix_size);
  b->max_key = key_of(b->max, b->prefix_size);
}

MINI_INLINE bool is_less(mini_bytes a, mini_bytes b) {
  size_t shared = mini_min(a.size, b.size);
  if (shared < 8) return mini_compare_bytes(a, b) < 0;
  size_t at = 0;
  while (at + 8 < shared && mini_load64(a.data + at) == mini_load64(b.data + at)) at += 8;
  at = mini_min(at, shared - 8);
  uint64_t left = __builtin_bswap64(mini_load64(a.data + at));
  uint64_t right = __builtin_bswap64(mini_load64(b.data + at));
  return left != right ? left < right : a.size < b.size;
}

/* A bit for each of 64 strings that lacks the prefix. */
MINI_INLINE uint64_t lack_prefix(const mini_view *view, uint64_t slot, const bounds *b,
                                 size_t width) {
  size_t size = b->prefix_size;
  size_t last = (size - 1) / 8 * 8;
  uint64_t last_mask = mini_low_bits(8 * (size - last));
  uint64_t lacking = 0;
  for (uint64_t i = 64; i-- > 0;) {
    uint64_t start = start_of(view, slot + i, width);
    const uint8_t *string = view->data + start;
    uint64_t differs = (mini_load64(string + last) ^ mini_load64(b->prefix + last)) & last_mask;
    for (size_t at = 0; at < last; at += 8) {
      differs |= mini_load64(string + at) ^ mini_load64(b->prefix + at);
    }
    differs |= start_of(view, slot + i + 1, width) - start < size;
    lacking = 2 * lacking + (differs != 0);
  }
  return lacking;
}

/* Loads and arithmetic have a loop each, so that the second vectorises. */
MINI_INLINE void load_keys(const mini_view *view, uint64_t slot, size_t skip,
                           uint64_t *restrict keys, size_t width) {
  const uint8_t *data = view->data + skip;
#pragma GCC unroll 4
  for (uint64_t i = 0; i < 64; i++) {
    keys[i] = __builtin_bswap64(mini_load64(data + start_of(view, slot + i, width)));
  }
  for (uint64_t i = 0; i < 64; i++) {
    uint64_t size = start_of(view, slot + i + 1, width) - start_of(view, slot + i, width) - skip;
    keys[i] = make_key(keys[i], (uint32_t)(width == 8 ? mini_min(size, KEY_BYTES) : size));
  }
}

MINI_INLINE uint64_t keys_equal_to(const uint64_t *keys, uint64_t key) {
  uint64_t found = 0;
  for (uint64_t i = 0; i < 64; i++) found |= (uint64_t)(keys[i] == key) << i;
  /* Short strings with one key are one string. */
  return (key & 0xff) < KEY_BYTES ? found & (0 - found) : found;
}

typedef struct candidates {
  uint64_t low; /* a bit for each string that may be below the minimum so far */
  uint64_t high;
} candidates;

MINI_INLINE candidates screen(const mini_view *view, uint64_t slot, uint64_t valid, const bounds *b,
                              size_t width) {
  if (b->prefix_size && (lack_prefix(view, slot, b, width) & valid))
    return (candidates){valid, valid};
  uint64_t keys[64];
  load_keys(view, slot, b->prefix_size, keys, width);
  /* A null gets a key that is never a candidate, unless the minimum is long. */
  for (uint64_t nulls = ~valid; nulls; nulls &= nulls - 1)
    keys[mini_lowest_bit(nulls)] = b->min_key;
  /* A tie with a long bound settles nothing, so it must pass too. */
  uint64_t below = b->min_key + ((b->min_key & 0xff) == KEY_BYTES);
  uint64_t above = b->max_key - ((b->max_key & 0xff) == KEY_BYTES);
  uint64_t outside = 0;
  for (uint64_t i = 0; i < 64; i++) outside |= (uint64_t)(keys[i] < below) | (keys[i] > above);
  if (!outside) return (candidates){0, 0};
  uint64_t least = UINT64_MAX;
  uint64_t greatest = 0;
  for (uint64_t i = 0; i < 64; i++) {
    least = mini_min(least, keys[i]);
    greatest = mini_max(greatest, keys[i]);
  }
  return (candidates){least < below ? keys_equal_to(keys, least) & valid : 0,
                      greatest > above ? keys_equal_to(keys, greatest) & valid : 0};
}

MINI_INLINE void try_candidates(const mini_view *view, uint64_t slot, candidates found, bounds *b,
                                size_t width) {
  bool moved = false;
  for (uint64_t bits = found.low; bits; bits &= bits - 1) {
    mini_bytes string = string_at(view, slot + mini_lowest_bit(bits), width);
    if (!is_less(string, b->min)) continue;
    b->min = string;
    moved = true;
  }
  for (uint64_t bits = found.high; bits; bits &= bits - 1) {
    mini_bytes string = string_at(view, slot + mini_lowest_bit(bits), width);
    if (!is_less(b->max, string)) continue;
    b->max = string;
    moved = true;
  }
  if (moved) prepare_keys(b);
}

MINI_INLINE void scan_width(const mini_view *view, bounds *b, size_t width) {
  b->min = b->max = string_at(view, mini_first_valid(view), width);
  prepare_keys(b);
  uint64_t data_end = start_of(view, view->length, width);
  for (uint64_t slot = 0; slot < view->length; slot += 64) {
    uint64_t valid = mini_valid_word(view, slot);
    /* The host's bytes have no slack behind them, so the last strings get no keys. */
    bool has_room = slot + 64 <= view->length &&
                    start_of(view, slot + 63, width) + b->prefix_size + KEY_BYTES <= data_end;
    candidates found = {valid, valid};
    if (valid && has_room) found = screen(view, slot, valid, b, width);
    try_candidates(view, slot, found, b, width);
  }
}

MINI_INLINE void scan(mini_view view, bounds *b) {
  if (view.field->kind == MINI_KIND_FIXED) {
    scan_width(&view, b, 0);
  } else if (view.field->width == 4) {
    scan_width(&view, b, 4);
  } else {
    scan_width(&view, b, 8);
  }
}

static void scan_portably(const mini_view *view, bounds *b) { scan(*view, b); }

#if MINI_X86_64
MINI_TARGET_AVX2 static void scan_avx2(const mini_view *view, bounds *b) { scan(*view, b); }
#else
#define scan_avx2 scan_portably
#endif

void mini_extremes_of_strings(uint32_t cpu, const mini_view *values, mini_bytes *min,
                              mini_bytes *max) {
  bounds b = {0};
  /* A host need not allocate bytes for empty strings. */
  if (values->data) (cpu & MINI_CPU_AVX2 ? scan_avx2 : scan_portably)(values, &b);
  *min = b.min;
  *max = b.max;
}
