/* A string's key is its first 7 bytes, big-endian, and then its length up to 8. Keys sort as the
 * strings do, and are equal for different strings only if both have 8 bytes or more. A pass over
 * the keys, free of branches, picks the few strings that must be compared in full. */
#include "stats/extremes.h"

enum { KEY_BYTES = 8 };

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

/* Reads KEY_BYTES, however short the string is. */
MINI_INLINE uint64_t key_at(const uint8_t *at, uint64_t size) {
  static const uint64_t masks[KEY_BYTES + 1] = {0,
                                                0xff,
                                                0xffff,
                                                0xffffff,
                                                0xffffffff,
                                                0xffffffffff,
                                                0xffffffffffff,
                                                0xffffffffffffff,
                                                0xffffffffffffff};
  size = mini_min(size, KEY_BYTES);
  return __builtin_bswap64(mini_load64(at) & masks[size]) | size;
}

static uint64_t key_of(mini_bytes string) {
  uint8_t padded[KEY_BYTES] = {0};
  mini_copy(padded, string.data, mini_min(string.size, KEY_BYTES));
  return key_at(padded, string.size);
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

typedef struct candidates {
  uint64_t low; /* a bit for each string that may be below the minimum so far */
  uint64_t high;
} candidates;

MINI_INLINE candidates screen_word(const mini_view *view, uint64_t slot, mini_bytes min,
                                   mini_bytes max, size_t width) {
  /* A tie with a long bound settles nothing, so it must pass too. */
  uint64_t below = key_of(min) + (min.size >= KEY_BYTES);
  uint64_t above = key_of(max) - (max.size >= KEY_BYTES);
  candidates found = {0, 0};
  uint64_t end = start_of(view, slot + 64, width);
  for (uint64_t i = 64; i-- > 0;) {
    uint64_t start = start_of(view, slot + i, width);
    uint64_t key = key_at(view->data + start, end - start);
    found.low = 2 * found.low + (key < below);
    found.high = 2 * found.high + (above < key);
    end = start;
  }
  return found;
}

MINI_INLINE void scan(const mini_view *view, mini_bytes *min_out, mini_bytes *max_out,
                      size_t width) {
  mini_bytes min = string_at(view, mini_first_valid(view), width);
  mini_bytes max = min;
  uint64_t data_end = start_of(view, view->length, width);
  for (uint64_t slot = 0; slot < view->length; slot += 64) {
    uint64_t valid = mini_valid_word(view, slot);
    candidates found = {valid, valid};
    /* The host's bytes have no slack behind them, so the last strings get no keys. */
    if (valid && slot + 64 <= view->length &&
        start_of(view, slot + 63, width) + KEY_BYTES <= data_end) {
      found = screen_word(view, slot, min, max, width);
    }
    for (uint64_t bits = found.low & valid; bits; bits &= bits - 1) {
      mini_bytes string = string_at(view, slot + mini_lowest_bit(bits), width);
      if (is_less(string, min)) min = string;
    }
    for (uint64_t bits = found.high & valid; bits; bits &= bits - 1) {
      mini_bytes string = string_at(view, slot + mini_lowest_bit(bits), width);
      if (is_less(max, string)) max = string;
    }
  }
  *min_out = min;
  *max_out = max;
}

void mini_extremes_of_strings(const mini_view *values, mini_bytes *min, mini_bytes *max) {
  if (!values->data) { /* a host need not allocate bytes for empty strings */
    *min = *max = (mini_bytes){0};
  } else if (values->field->kind == MINI_KIND_FIXED) {
    scan(values, min, max, 0);
  } else if (values->field->width == 4) {
    scan(values, min, max, 4);
  } else {
    scan(values, min, max, 8);
  }
}
