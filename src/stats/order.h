/* How the values of a column are ordered. A bound is a value's own bytes; a boolean's is one byte.
 */
#ifndef MINI_STATS_ORDER_H
#define MINI_STATS_ORDER_H

#include "arrow/field.h"

typedef enum mini_order_kind {
  MINI_ORDER_NONE,
  MINI_ORDER_BOOL,
  MINI_ORDER_SIGNED,
  MINI_ORDER_UNSIGNED,
  MINI_ORDER_FLOAT, /* -0.0 is below 0.0; NaN is never a bound */
  MINI_ORDER_DECIMAL,
  MINI_ORDER_BYTES
} mini_order_kind;

typedef struct mini_order {
  mini_order_kind kind;
  uint32_t width; /* bytes of a number */
  int32_t scale;
  bool utf8;
} mini_order;

/* The order of a field's values; for a dictionary, of those that its keys stand for. */
mini_order mini_order_of(const mini_field *field);

/* Below, at or above 0, as `a` is less than, equal to or greater than `b`. */
int mini_order_compare(mini_order order, mini_bytes a, mini_bytes b);
int mini_compare_bytes(mini_bytes a, mini_bytes b);

/* A bound as the host sees it. Its bytes, if it has any, are still those of `bound`. */
mini_value mini_order_value(mini_order order, mini_bytes bound);

MINI_INLINE int64_t mini_sign_extend(uint64_t bits, size_t width) {
  unsigned spare = (64 - 8 * (unsigned)width) % 64;
  return (int64_t)(bits << spare) >> spare;
}

/* A signed integer that sorts as the float of `width` bytes does, with NaNs beyond the infinities.
 * Applied to a key, it gives the float's bits back. Integers are used throughout, since a host that
 * flushes denormals to zero would change what floating-point instructions say. */
MINI_INLINE int64_t mini_float_key(uint64_t bits, size_t width) {
  assert(width >= 2);
  int64_t value = mini_sign_extend(bits, width);
  return value ^ (int64_t)((uint64_t)(value >> 63) >> (65 - 8 * width));
}

MINI_INLINE bool mini_float_key_is_nan(int64_t key, size_t width) {
  int64_t infinity = width == 2 ? 0x7c00 : width == 4 ? 0x7f800000 : 0x7ff0000000000000;
  return (key ^ (key >> 63)) > infinity;
}

#endif
