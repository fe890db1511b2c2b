/* Between a literal's digits, of any length, and floats of each width. As in base/double_text.c,
 * the C library converts, and no decimal point is given to it or taken from it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/double_text.h"
#include "filter/ascii.h"
#include "filter/literal.h"
#include "stats/order.h"

/* No double, and no point halfway between two, has more significant digits than this. */
enum { MOST_DIGITS = 770, TEXT_BYTES = MOST_DIGITS + 40 };

double mini_float_load(const uint8_t *at, size_t width) {
  mini_order order = {.kind = MINI_ORDER_FLOAT, .width = (uint32_t)width};
  return mini_order_value(order, (mini_bytes){at, width}).as_double;
}

/* A finite value, without its sign, rounded to `count` digits, which lie in `text`. */
static mini_literal spell(double value, size_t count, char text[TEXT_BYTES]) {
  (void)snprintf(text, TEXT_BYTES, "%.*e", (int)count - 1, value);
  const char *power = strrchr(text, 'e');
  long exponent = strtol(power + 1, NULL, 10);
  size_t size = 0;
  for (const char *at = text; at < power; at++) {
    if (mini_is_digit((uint8_t)*at)) text[size++] = *at;
  }
  while (size > 0 && text[size - 1] == '0') size--;
  return (mini_literal){.type = MINI_TYPE_DECIMAL,
                        .text = {(const uint8_t *)text, size},
                        .exponent = size ? (int32_t)(exponent + 1 - (long)size) : 0};
}

static int compare_magnitudes(mini_literal a, mini_literal b) {
  a.negative = b.negative = false;
  return mini_number_compare(&a, &b);
}

/* The half float nearest to `number`, given the double that is. Rounding twice could only go wrong
 * where the double lies halfway between two half floats, so there the digits decide. */
static uint64_t round_to_half(const mini_literal *number, double nearest) {
  if (nearest >= 65536) return mini_float_infinity(2);
  int64_t exponent = (int64_t)(mini_load64(&nearest) >> 52) - 1023;
  if (exponent < -14) exponent = -14;
  double units = nearest * (double)(1 << 24) / (double)((int64_t)1 << (exponent + 14));
  uint64_t whole = (uint64_t)units;
  double rest = units - (double)whole;
  bool up = rest > 0.5;
  if (rest == 0.5) {
    char text[TEXT_BYTES];
    int side = compare_magnitudes(*number, spell(nearest, 40, text));
    up = side > 0 || (side == 0 && whole % 2 == 1);
  }
  return ((uint64_t)(exponent + 14) << 10) + whole + up;
}

uint64_t mini_number_round(const mini_literal *number, size_t width) {
  if (number->magnitude == MINI_INFINITE) return mini_float_infinity(width);
  if (number->magnitude == MINI_NAN) return ((uint64_t)1 << (8 * width - 1)) - 1;
  if (mini_number_is_zero(number)) return 0;
  char text[TEXT_BYTES];
  size_t count = mini_min(number->text.size, MOST_DIGITS);
  memcpy(text, number->text.data, count);
  if (count < number->text.size) text[count++] = '1'; /* stands for the rest, which is not 0 */
  (void)snprintf(text + count, TEXT_BYTES - count, "e%" PRId64,
                 mini_number_whole_digits(number) - (int64_t)count);
  if (width == 4) {
    float single = strtof(text, NULL);
    return mini_load32(&single);
  }
  double nearest = strtod(text, NULL);
  return width == 2 ? round_to_half(number, nearest) : mini_load64(&nearest);
}

double mini_number_to_double(const mini_literal *number, size_t width) {
  uint64_t bits = mini_number_round(number, width) | (uint64_t)number->negative << (8 * width - 1);
  return mini_float_load((const uint8_t *)&bits, width);
}

bool mini_number_survives(const mini_literal *number, size_t width) {
  if (number->magnitude != MINI_FINITE || mini_number_is_zero(number)) return true;
  double nearest = mini_number_to_double(number, width);
  if (isinf(nearest) || number->text.size > MOST_DIGITS) return false;
  char text[TEXT_BYTES];
  return compare_magnitudes(*number, spell(nearest, number->text.size, text)) == 0;
}

mini_status mini_number_from_double(double value, mini_arena *arena, mini_literal *out) {
  bool negative = signbit(value);
  if (!isfinite(value)) {
    *out = (mini_literal){.type = MINI_TYPE_FLOAT,
                          .magnitude = isnan(value) ? MINI_NAN : MINI_INFINITE,
                          .negative = value < 0};
    return MINI_OK;
  }
  mini_digits shortest = mini_double_shortest(negative ? -value : value);
  MINI_TRY(
      mini_number_from_exact(shortest.digits, -shortest.exponent, MINI_TYPE_DECIMAL, arena, out));
  out->negative = negative;
  return MINI_OK;
}
