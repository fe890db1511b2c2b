/* The C library converts exactly in both directions, and the only part of its text that follows the
 * locale is the decimal point. So it is never given one, and the one that it prints is passed over.
 *
 * Short numbers need no library. An integer below 2^53 and a power of ten up to 10^22 are both
 * exact as doubles, so one multiplication or division rounds correctly (Clinger, "How to Read
 * Floating Point Numbers Accurately", 1990). */
#include "base/double_text.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static const double powers_of_ten[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                       1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

enum { TEXT_BYTES = 64 };

double mini_digits_to_double(mini_digits number) {
  uint64_t places = (uint64_t)llabs(number.exponent);
  if (number.digits >> DBL_MANT_DIG == 0 && places < MINI_COUNT_OF(powers_of_ten)) {
    double digits = (double)number.digits;
    return number.exponent < 0 ? digits / powers_of_ten[places] : digits * powers_of_ten[places];
  }
  char text[TEXT_BYTES];
  (void)snprintf(text, sizeof text, "%" PRIu64 "e%" PRId32, number.digits, number.exponent);
  return strtod(text, NULL);
}

static mini_digits trimmed(mini_digits number) {
  if (number.digits == 0) return (mini_digits){0, 0};
  for (; number.digits % 10 == 0; number.digits /= 10) number.exponent++;
  return number;
}

/* Exactly `count` digits. */
static mini_digits print_digits(double value, int count) {
  char text[TEXT_BYTES];
  (void)snprintf(text, sizeof text, "%.*e", count - 1, value);
  const char *exponent = strrchr(text, 'e');
  mini_digits number = {(uint64_t)(text[0] - '0'), (int32_t)strtol(exponent + 1, NULL, 10)};
  for (const char *at = exponent - (count - 1); at < exponent; at++, number.exponent--) {
    number.digits = 10 * number.digits + (uint64_t)(*at - '0');
  }
  return number;
}

mini_digits mini_double_rounded(double value, int count) {
  assert(value >= 0 && value <= DBL_MAX && count >= 1 && count <= MINI_DOUBLE_DIGITS);
  return trimmed(print_digits(value, count));
}

/* At most one number of DBL_DIG digits reads back as a given normal double, so any that does is the
 * answer. This guesses it by scaling, which serves most numbers that people write. */
static bool guess_short(double value, mini_digits *out) {
  size_t places = 0;
  while (places + 1 < MINI_COUNT_OF(powers_of_ten) &&
         value * powers_of_ten[places + 1] < powers_of_ten[DBL_DIG]) {
    places++;
  }
  double scaled = value * powers_of_ten[places];
  if (scaled >= powers_of_ten[DBL_DIG]) return false;
  *out = (mini_digits){(uint64_t)(scaled + 0.5), -(int32_t)places};
  return mini_digits_to_double(*out) == value;
}

mini_digits mini_double_shortest(double value) {
  mini_digits number;
  if (guess_short(value, &number)) return trimmed(number);
  for (int count = value < DBL_MIN ? 1 : DBL_DIG; count < MINI_DOUBLE_DIGITS; count++) {
    number = print_digits(value, count);
    double read = mini_digits_to_double(number);
    /* The gap above a power of two is twice the gap below, so the farther number may still do. */
    if (read < value && mini_load64(&value) << (65 - DBL_MANT_DIG) == 0) {
      number.digits++;
      read = mini_digits_to_double(number);
    }
    if (read == value) return trimmed(number);
  }
  return mini_double_rounded(value, MINI_DOUBLE_DIGITS);
}
