/* Every number of up to 8 bytes is mapped to a signed key of its own width, so that one loop for
 * each width serves signed, unsigned and floating-point columns. */
#include "kernels/kernels.h"
#include "stats/extremes.h"

enum { STAGED_VALUES = 512 };

typedef struct key_range {
  const mini_kernels *kernels;
  mini_key_map map;
  int64_t low;
  int64_t high;
  uint64_t nans;
} key_range;

/* `count` is not 0. */
static void widen(key_range *range, const uint8_t *values, size_t count, size_t width) {
  mini_extremes found = range->kernels->key_extremes(values, count, width, range->map);
  if (found.least < range->low) range->low = found.least;
  if (found.most > range->high) range->high = found.most;
}

/* Copies the valid ones of 64 values, some perhaps repeatedly, and gives the number of copies. */
MINI_INLINE size_t stage_word(const uint8_t *values, uint64_t valid, bool whole, uint8_t *to,
                              size_t width) {
  if (whole && mini_popcount(valid) > 32) {
    uint64_t stand_in = mini_load_uint(values + mini_lowest_bit(valid) * width, width);
    memcpy(to, values, 64 * width);
    for (uint64_t nulls = ~valid; nulls; nulls &= nulls - 1) {
      mini_store_uint(to + mini_lowest_bit(nulls) * width, width, stand_in);
    }
    return 64;
  }
  size_t count = 0;
  for (; valid; valid &= valid - 1) {
    memcpy(to + count++ * width, values + mini_lowest_bit(valid) * width, width);
  }
  return count;
}

MINI_INLINE void widen_by_valid(key_range *range, const mini_view *view, size_t width) {
  const uint8_t *values = mini_view_fixed(view, 0);
  if (!view->validity) {
    widen(range, values, view->length, width);
    return;
  }
  uint8_t staged[STAGED_VALUES * 8];
  for (uint64_t slot = 0; slot < view->length;) {
    size_t count = 0;
    for (; slot < view->length && count + 64 <= STAGED_VALUES; slot += 64) {
      count += stage_word(values + slot * width, mini_valid_word(view, slot),
                          slot + 64 <= view->length, staged + count * width, width);
    }
    if (count > 0) widen(range, staged, count, width);
  }
}

/* The second pass over floats, for a zone that turned out to hold NaNs. */
MINI_INLINE void widen_around_nans(key_range *range, const mini_view *view, size_t width) {
  const uint8_t *values = mini_view_fixed(view, 0);
  key_range found = {.low = INT64_MAX, .high = INT64_MIN};
  for (uint64_t slot = 0; slot < view->length; slot += 64) {
    for (uint64_t valid = mini_valid_word(view, slot); valid; valid &= valid - 1) {
      const uint8_t *at = values + (slot + mini_lowest_bit(valid)) * width;
      int64_t key = mini_float_key(mini_load_uint(at, width), width);
      bool is_nan = mini_float_key_is_nan(key, width);
      found.nans += is_nan;
      if ((key < found.low) & !is_nan) found.low = key;
      if ((key > found.high) & !is_nan) found.high = key;
    }
  }
  *range = found;
}

MINI_INLINE void scan_width(key_range *range, const mini_view *view, size_t width) {
  widen_by_valid(range, view, width);
  if (range->map.negative &&
      (mini_float_key_is_nan(range->low, width) || mini_float_key_is_nan(range->high, width))) {
    widen_around_nans(range, view, width);
  }
}

static void scan(key_range *range, const mini_view *view) {
  switch (view->field->width) {
    case 1: widen_by_valid(range, view, 1); break;
    case 2: scan_width(range, view, 2); break;
    case 4: scan_width(range, view, 4); break;
    default: scan_width(range, view, 8);
  }
}

mini_number_extremes mini_extremes_of_numbers(uint32_t cpu, mini_order order,
                                              const mini_view *values) {
  int64_t magnitude = (int64_t)mini_low_bits(8 * (uint64_t)order.width - 1);
  int64_t flip = order.kind == MINI_ORDER_UNSIGNED ? ~magnitude : 0;
  int64_t negative = order.kind == MINI_ORDER_FLOAT ? magnitude : 0;
  key_range range = {mini_kernels_for(cpu), {flip, negative}, INT64_MAX, INT64_MIN, 0};
  scan(&range, values);
  return (mini_number_extremes){(uint64_t)(range.low ^ flip ^ (range.low < 0 ? negative : 0)),
                                (uint64_t)(range.high ^ flip ^ (range.high < 0 ? negative : 0)),
                                range.nans};
}

/* Copies the low 8 bytes of each value, and gives whether that lost nothing. */
MINI_INLINE bool narrow(const uint8_t *restrict values, size_t count, int64_t *restrict to,
                        size_t width) {
  uint64_t lost = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t low = mini_load64(values + i * width);
    for (size_t at = 8; at < width; at += 8)
      lost |= mini_load64(values + i * width + at) + (low >> 63);
    to[i] = (int64_t)low;
  }
  return lost == 0;
}

bool mini_extremes_of_small_decimals(uint32_t cpu, const mini_view *values, int64_t *min,
                                     int64_t *max) {
  enum { BLOCK = 1024 };
  static const mini_field word = {.kind = MINI_KIND_FIXED, .width = 8};
  key_range range = {.kernels = mini_kernels_for(cpu), .low = INT64_MAX, .high = INT64_MIN};
  for (uint64_t slot = 0; slot < values->length; slot += BLOCK) {
    /* The block's own offset is the one that its validity has within a byte. */
    uint64_t first = values->offset + slot;
    int64_t narrowed[BLOCK + 8];
    mini_view block = {&word, mini_min(BLOCK, values->length - slot), first % 8,
                       values->validity ? values->validity + first / 8 : NULL,
                       .data = (const uint8_t *)narrowed};
    const uint8_t *from = mini_view_fixed(values, slot);
    if (!(values->field->width == 16 ? narrow(from, block.length, narrowed + block.offset, 16)
                                     : narrow(from, block.length, narrowed + block.offset, 32))) {
      return false;
    }
    scan(&range, &block);
  }
  *min = range.low;
  *max = range.high;
  return true;
}
