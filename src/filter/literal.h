/* The values that a filter holds. A literal keeps all that was written: a number is its decimal
 * digits, of any length, and a time is finer than any column's. Rounding happens only where a
 * literal meets a column (domain.h). */
#ifndef MINI_FILTER_LITERAL_H
#define MINI_FILTER_LITERAL_H

#include "base/arena.h"

__extension__ typedef __int128 mini_int128;
__extension__ typedef unsigned __int128 mini_uint128;

enum {
  MINI_EXACT_DIGITS = 38, /* every number of this many digits fits a mini_int128 */
  MINI_TIME_SCALE = 18    /* a literal's time is in units of 10^-18 seconds */
};

/* What a literal or a column is, as far as comparing it goes. */
typedef enum mini_type {
  MINI_TYPE_NULL,
  MINI_TYPE_BOOL,
  MINI_TYPE_INTEGER,
  MINI_TYPE_DECIMAL, /* of a literal: written with a point or an exponent */
  MINI_TYPE_FLOAT,   /* of a literal: cast to a float, infinite or NaN */
  MINI_TYPE_STRING,
  MINI_TYPE_BINARY,
  MINI_TYPE_UUID,
  MINI_TYPE_DATE,
  MINI_TYPE_TIMESTAMP, /* without a zone */
  MINI_TYPE_INSTANT,   /* a timestamp with a zone or an offset */
  MINI_TYPE_TIME,
  MINI_TYPE_DURATION,
  MINI_TYPE_LIST,
  MINI_TYPE_OPAQUE /* it can only be tested for null */
} mini_type;

static inline bool mini_type_is_number(mini_type type) {
  return type >= MINI_TYPE_INTEGER && type <= MINI_TYPE_FLOAT;
}
static inline bool mini_type_is_bytes(mini_type type) {
  return type >= MINI_TYPE_STRING && type <= MINI_TYPE_UUID;
}
static inline bool mini_type_has_date(mini_type type) {
  return type >= MINI_TYPE_DATE && type <= MINI_TYPE_INSTANT;
}
static inline bool mini_type_is_temporal(mini_type type) {
  return type >= MINI_TYPE_DATE && type <= MINI_TYPE_DURATION;
}

/* For messages: "a string". */
const char *mini_type_phrase(mini_type type);

typedef enum mini_magnitude { MINI_FINITE, MINI_INFINITE, MINI_NAN } mini_magnitude;

typedef struct mini_literal {
  union {
    /* A string's bytes, or a number's digits without zeros at either end: 0 has none. */
    mini_bytes text;
    mini_int128 time; /* see MINI_TIME_SCALE; a date is its midnight */
    bool truth;
  };
  int32_t exponent;  /* a number is its digits times 10^exponent */
  uint32_t position; /* as in mini_term */
  uint8_t type;      /* mini_type */
  uint8_t magnitude; /* mini_magnitude */
  bool negative;     /* never set for 0 or NaN, unless it is a zero with a point */
  bool double_quoted;
} mini_literal;

/* Checks a host's value and copies it. */
mini_status mini_literal_from_value(const mini_value *value, mini_arena *arena, mini_literal *out,
                                    mini_error *err);

/* The length of the number, without a sign, that `text` starts with; 0 if there is none. */
size_t mini_number_length(mini_bytes text);
/* `text` is such a number, whole. */
mini_status mini_number_parse(mini_bytes text, mini_arena *arena, mini_literal *out,
                              mini_error *err);
/* `coefficient` / 10^`scale`. */
mini_status mini_number_from_exact(mini_int128 coefficient, int32_t scale, mini_type type,
                                   mini_arena *arena, mini_literal *out);
/* The shortest decimal that reads back as `value`. */
mini_status mini_number_from_double(double value, mini_arena *arena, mini_literal *out);
void mini_number_negate(mini_literal *number);

static inline bool mini_number_is_zero(const mini_literal *number) {
  return number->magnitude == MINI_FINITE && number->text.size == 0;
}

/* How many digits a finite number has before its point; not above 0 if it is less than 1. */
static inline int64_t mini_number_whole_digits(const mini_literal *number) {
  return (int64_t)number->text.size + number->exponent;
}

/* Below, at or above 0. NaN equals itself and is the greatest. */
int mini_number_compare(const mini_literal *a, const mini_literal *b);

/* An integer of 320 bits in two's complement, least significant limb first. */
enum { MINI_WIDE_LIMBS = 5 };
typedef struct mini_wide {
  uint64_t limbs[MINI_WIDE_LIMBS];
} mini_wide;

/* Whether the value fits a signed integer of `limbs` limbs. */
bool mini_wide_fits(const mini_wide *wide, size_t limbs);

/* `number` times 10^`scale`, rounded down; `*exact` says whether that lost nothing. It gives false
 * if the number is not finite, or the result would have more digits than any decimal. */
bool mini_number_floor(const mini_literal *number, int32_t scale, mini_wide *out, bool *exact);

/* The bits, less the sign, of the nearest float of `width` bytes. */
uint64_t mini_number_round(const mini_literal *number, size_t width);
/* That float, sign included. */
double mini_number_to_double(const mini_literal *number, size_t width);
/* Whether that float, written with as many digits as the number has, is the number. */
bool mini_number_survives(const mini_literal *number, size_t width);

/* The value of a float of 2, 4 or 8 bytes. */
double mini_float_load(const uint8_t *at, size_t width);

static inline uint64_t mini_float_infinity(size_t width) {
  return width == 2 ? 0x7c00 : width == 4 ? 0x7f800000 : 0x7ff0000000000000;
}

static inline mini_int128 mini_power_of_ten(int64_t power) {
  assert(power >= 0 && power <= MINI_EXACT_DIGITS);
  mini_int128 result = 1;
  while (power-- > 0) result *= 10;
  return result;
}

/* Division that rounds down. `divisor` is positive. */
static inline mini_int128 mini_floor_div(mini_int128 value, mini_int128 divisor) {
  return value / divisor - (value % divisor < 0);
}

#endif
