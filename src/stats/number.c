/* Every finite number here is a sign and magnitude * 2^twos * 5^fives. */
#include "stats/number.h"

#include "base/bits.h"

/* Two numbers are multiplied out only if they are of about the same size. The worst case is then
 * the smallest double against a decimal of scale 402: 256 bits times 5^402, under 1,200 bits. */
enum { LIMBS = 48 };

typedef enum rank { MINUS_INFINITY, NEGATIVE, ZERO, POSITIVE, PLUS_INFINITY, NOT_A_NUMBER } rank;

typedef struct number {
  rank rank;
  int64_t twos;
  int64_t fives;
  size_t used; /* limbs, of which the last is not 0 */
  uint32_t limbs[LIMBS];
} number;

static void finish(number *n, size_t limbs, bool negative) {
  for (n->used = limbs; n->used > 0 && n->limbs[n->used - 1] == 0;) n->used--;
  n->rank = n->used == 0 ? ZERO : negative ? NEGATIVE : POSITIVE;
}

static void from_integer(number *n, uint64_t magnitude, bool negative) {
  mini_store64(n->limbs, magnitude);
  finish(n, 2, negative);
}

static void from_double(number *n, uint64_t bits) {
  bool negative = bits >> 63;
  uint64_t exponent = bits >> 52 & 0x7ff;
  uint64_t fraction = bits & mini_low_bits(52);
  from_integer(n, fraction | (uint64_t)(exponent != 0) << 52, negative);
  n->twos = (int64_t)mini_max(exponent, 1) - 1075;
  if (exponent != 0x7ff) return;
  n->rank = fraction ? NOT_A_NUMBER : negative ? MINUS_INFINITY : PLUS_INFINITY;
}

static void from_decimal(number *n, mini_bytes bytes, int32_t scale) {
  enum { DECIMAL_LIMBS = MINI_DECIMAL_BYTES / 4 };
  bool negative = bytes.data[bytes.size - 1] >> 7;
  memset(n->limbs, negative ? 0xff : 0, MINI_DECIMAL_BYTES);
  memcpy(n->limbs, bytes.data, bytes.size);
  uint64_t carry = 1;
  for (size_t i = 0; negative && i < DECIMAL_LIMBS; i++, carry >>= 32) {
    carry += (uint32_t)~n->limbs[i];
    n->limbs[i] = (uint32_t)carry;
  }
  finish(n, DECIMAL_LIMBS, negative);
  n->twos = n->fives = -(int64_t)scale;
}

static void from_value(number *n, const mini_value *value) {
  n->twos = n->fives = 0;
  uint64_t bits = (uint64_t)value->as_int;
  switch (value->kind) {
    case MINI_VALUE_INT:
      from_integer(n, value->as_int < 0 ? 0 - bits : bits, value->as_int < 0);
      break;
    case MINI_VALUE_UINT: from_integer(n, value->as_uint, false); break;
    case MINI_VALUE_DOUBLE: from_double(n, mini_load64(&value->as_double)); break;
    default: from_decimal(n, value->as_bytes, value->scale);
  }
}

/* At most 1 above the logarithm to base 2 of the number's size. */
static double rough_logarithm(const number *n) {
  const double log2_of_5 = 2.321928094887362;
  size_t bits = 32 * (n->used - 1) + mini_bit_length(n->limbs[n->used - 1]);
  return (double)bits + (double)n->twos + log2_of_5 * (double)n->fives;
}

/* Multiplies the magnitude by base^power; does nothing if `power` is negative. */
static void multiply(number *n, uint32_t base, int64_t power) {
  while (power > 0) {
    uint64_t factor = 1;
    for (; power > 0 && factor * base <= UINT32_MAX; power--) factor *= base;
    uint64_t carry = 0;
    for (size_t i = 0; i < n->used; i++, carry >>= 32) {
      carry += n->limbs[i] * factor;
      n->limbs[i] = (uint32_t)carry;
    }
    assert(n->used < LIMBS);
    if (carry) n->limbs[n->used++] = (uint32_t)carry;
  }
}

static int compare_sizes(number *a, number *b) {
  double lead = rough_logarithm(a) - rough_logarithm(b);
  if (lead > 2 || lead < -2) return lead > 0 ? 1 : -1;
  multiply(a, 2, a->twos - b->twos);
  multiply(b, 2, b->twos - a->twos);
  multiply(a, 5, a->fives - b->fives);
  multiply(b, 5, b->fives - a->fives);
  if (a->used != b->used) return a->used > b->used ? 1 : -1;
  for (size_t i = a->used; i-- > 0;) {
    if (a->limbs[i] != b->limbs[i]) return a->limbs[i] > b->limbs[i] ? 1 : -1;
  }
  return 0;
}

int mini_compare_numbers(const mini_value *a, const mini_value *b) {
  number left;
  number right;
  from_value(&left, a);
  from_value(&right, b);
  if (left.rank != right.rank) return left.rank > right.rank ? 1 : -1;
  if (left.rank == POSITIVE) return compare_sizes(&left, &right);
  return left.rank == NEGATIVE ? -compare_sizes(&left, &right) : 0;
}
