/* Doubles from and to decimal digits, whatever the host's locale. */
#ifndef MINI_BASE_DOUBLE_TEXT_H
#define MINI_BASE_DOUBLE_TEXT_H

#include "base/common.h"

enum { MINI_DOUBLE_DIGITS = 17 }; /* this many tell any two doubles apart */

/* The number `digits` * 10^`exponent`. Those made here have no zero at the end of `digits`, and 0
 * has the exponent 0. */
typedef struct mini_digits {
  uint64_t digits;
  int32_t exponent;
} mini_digits;

/* The nearest double, which may be 0 or infinite. */
double mini_digits_to_double(mini_digits number);

/* `value` is finite and not negative. The first rounds it to `count` significant digits, from 1 to
 * MINI_DOUBLE_DIGITS; the second gives the fewest that read back as `value`. */
mini_digits mini_double_rounded(double value, int count);
mini_digits mini_double_shortest(double value);

#endif
