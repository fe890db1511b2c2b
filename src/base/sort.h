/* A stable merge sort. The C library's qsort may allocate behind the context's back. */
#ifndef MINI_BASE_SORT_H
#define MINI_BASE_SORT_H

#include "base/buffer.h"

/* Below, at or above 0, as `a` is less than, equal to or greater than `b`. */
typedef int (*mini_comparison)(const void *a, const void *b);

/* Merges the sorted runs [0, half) and [half, count). Runs that are already in order cost one
 * comparison, so sorted input takes linear time. */
MINI_INLINE void mini_merge(uint8_t *items, size_t half, size_t count, size_t size,
                            mini_comparison compare, uint8_t *spare) {
  if (compare(items + (half - 1) * size, items + half * size) <= 0) return;
  memcpy(spare, items, half * size);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool from_right = right < count && compare(items + right * size, spare + left * size) < 0;
    memcpy(items + to * size, from_right ? items + right * size : spare + left * size, size);
    right += from_right;
    left += !from_right;
  }
}

/* Inlined, so that `size` and `compare` are constants. */
MINI_INLINE mini_status mini_sort(mini_context *context, void *items, size_t count, size_t size,
                                  mini_comparison compare) {
  if (count < 2) return MINI_OK;
  mini_buffer spare = mini_buffer_empty(context);
  MINI_TRY(mini_buffer_reserve(&spare, mini_floor_pow2(count - 1) * size));
  for (size_t run = 1; run < count; run *= 2) {
    for (size_t first = 0; first + run < count; first += 2 * run) {
      mini_merge((uint8_t *)items + first * size, run, mini_min(2 * run, count - first), size,
                 compare, spare.data);
    }
  }
  mini_buffer_free(&spare);
  return MINI_OK;
}

static inline int mini_compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

/* For items that are a uint64_t, or begin with one. */
static inline int mini_compare_leading_u64(const void *a, const void *b) {
  return mini_compare(mini_load64(a), mini_load64(b));
}

/* The first of some ascending numbers that is not below `value`, or `count`. */
static inline size_t mini_lower_bound(const uint64_t *numbers, size_t count, uint64_t value) {
  size_t low = 0;
  while (count > 0) {
    size_t half = count / 2;
    bool below = numbers[low + half] < value;
    low += below ? half + 1 : 0;
    count = below ? count - half - 1 : half;
  }
  return low;
}

#endif
