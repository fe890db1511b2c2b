/* Strings are screened 64 at a time by keys, and only the few that may be a new minimum or maximum
 * are compared in full. See kernels/string_keys.h. */
#include "kernels/kernels.h"
#include "stats/extremes.h"

enum { SHORTEST_PREFIX = 4, LONGEST_PREFIX = MINI_BOUND_BYTES - MINI_KEY_BYTES };

typedef struct bounds {
  const mini_kernels *kernels;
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
  return width ? mini_load_uint(view->offsets + slot * width, width) : slot * view->field->width;
}

MINI_INLINE mini_bytes string_at(const mini_view *view, uint64_t slot, size_t width) {
  uint64_t start = start_of(view, slot, width);
  uint64_t size = mini_min(start_of(view, slot + 1, width) - start, MINI_BOUND_BYTES + 1);
  return (mini_bytes){view->data + start, size};
}

static uint64_t key_of(mini_bytes string, size_t skip) {
  uint8_t padded[MINI_KEY_BYTES] = {0};
  size_t size = mini_min(string.size - skip, MINI_KEY_BYTES);
  memcpy(padded, string.data + skip, size);
  return mini_string_key(__builtin_bswap64(mini_load64(padded)), (uint32_t)size);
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

MINI_INLINE mini_candidates screen(const mini_view *view, uint64_t slot, uint64_t valid,
                                   const bounds *b, size_t width) {
  mini_string_block block = {view->data, NULL, width, view->field->width};
  if (width) {
    block.offsets = view->offsets + (view->offset + slot) * width;
  } else {
    block.data += start_of(view, slot, width);
  }
  mini_string_bounds keys = {b->prefix, b->prefix_size, b->min_key, b->max_key};
  return b->kernels->screen_strings(&block, valid, &keys);
}

MINI_INLINE void try_candidates(const mini_view *view, uint64_t slot, mini_candidates found,
                                bounds *b, size_t width) {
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
  /* In sorted data the last string is the other bound, and without it each would be a candidate. */
  if (mini_view_is_valid(view, view->length - 1))
    try_candidates(view, view->length - 1, (mini_candidates){1, 1}, b, width);
  uint64_t data_end = start_of(view, view->length, width);
  for (uint64_t slot = 0; slot < view->length; slot += 64) {
    uint64_t valid = mini_valid_word(view, slot);
    /* The host's bytes have no slack behind them, so the last strings get no keys. */
    bool has_room = slot + 64 <= view->length &&
                    start_of(view, slot + 63, width) + b->prefix_size + MINI_KEY_BYTES <= data_end;
    mini_candidates found = {valid, valid};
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

void mini_extremes_of_strings(uint32_t cpu, const mini_view *values, mini_bytes *min,
                              mini_bytes *max) {
  bounds b = {.kernels = mini_kernels_for(cpu)};
  /* A host need not allocate bytes for empty strings. */
  if (values->data) scan(*values, &b);
  *min = b.min;
  *max = b.max;
}
