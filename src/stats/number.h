/* Exact comparison of integers, doubles and decimals with each other. */
#ifndef MINI_STATS_NUMBER_H
#define MINI_STATS_NUMBER_H

#include "base/common.h"

enum { MINI_DECIMAL_BYTES = 32 };

/* Compares two numeric values: below, at or above 0. NaN equals itself and is greater than all
 * else, and -0.0 equals 0. */
int mini_compare_numbers(const mini_value *a, const mini_value *b);

static inline bool mini_is_negative_zero(const mini_value *value) {
  return value->kind == MINI_VALUE_DOUBLE && mini_load64(&value->as_double) == (uint64_t)1 << 63;
}

#endif
