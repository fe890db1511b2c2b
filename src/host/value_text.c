/* Decimals, dates and times as text, for every value that Arrow can hold. */
#include <stdarg.h>
#include <stdio.h>

#include "filter/temporal.h"
#include "stats/number.h"

enum {
  MOST_DIGITS = 78, /* of 2^256 */
  MOST_PLACES = 9   /* of a second */
};

typedef struct spelling {
  char text[MINI_VALUE_TEXT_SIZE];
  size_t size;
} spelling;

static void put(spelling *out, const char *format, ...) MINI_PRINTF(2, 3);
static void put(spelling *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  out->size +=
      (size_t)vsnprintf(out->text + out->size, sizeof out->text - out->size, format, arguments);
  va_end(arguments);
  assert(out->size < sizeof out->text);
}

static uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* ---- Decimals ---- */

enum { LIMBS = MINI_DECIMAL_BYTES / sizeof(uint32_t) };

static void negate(uint32_t *limbs) {
  uint64_t carry = 1;
  for (size_t i = 0; i < LIMBS; i++) {
    carry += (uint32_t)~limbs[i];
    limbs[i] = (uint32_t)carry;
    carry >>= 32;
  }
}

/* Writes the digits so that they end just before `end`, and gives the first. It uses `limbs` up. */
static char *spell_limbs(uint32_t *limbs, char *end) {
  size_t count = LIMBS;
  while (count > 0 && limbs[count - 1] == 0) count--;
  do {
    uint64_t rest = 0;
    for (size_t i = count; i-- > 0;) {
      rest = rest << 32 | limbs[i];
      limbs[i] = (uint32_t)(rest / 10);
      rest %= 10;
    }
    *--end = (char)('0' + rest);
    if (count > 0 && limbs[count - 1] == 0) count--;
  } while (count > 0);
  return end;
}

static void put_scaled(spelling *out, const char *digits, int scale) {
  int count = (int)strlen(digits);
  if (magnitude(scale) > MOST_DIGITS) { /* the file would decide how many zeros we print */
    put(out, "%se%+" PRId64, digits, -(int64_t)scale);
  } else if (scale <= 0) { /* a 0 with a precision of N is N zeros, even if N is 0 */
    put(out, "%s%.*d", digits, digits[0] == '0' ? 0 : -scale, 0);
  } else if (count > scale) {
    put(out, "%.*s.%s", count - scale, digits, digits + count - scale);
  } else {
    put(out, "0.%.*d%s", scale - count, 0, digits);
  }
}

static void put_decimal(spelling *out, mini_bytes bytes, int32_t scale) {
  if (bytes.size == 0 || bytes.size > MINI_DECIMAL_BYTES) return;
  bool negative = bytes.data[bytes.size - 1] & 0x80;
  uint32_t limbs[LIMBS];
  memset(limbs, negative ? 0xff : 0, sizeof limbs);
  memcpy(limbs, bytes.data, bytes.size);
  if (negative) {
    put(out, "-");
    negate(limbs);
  }
  char room[MOST_DIGITS + 1] = {0};
  put_scaled(out, spell_limbs(limbs, room + MOST_DIGITS), scale);
}

/* ---- Dates and times. `places` is the unit, as decimal places of a second. ---- */

static uint64_t ticks_in_second(int places) {
  uint64_t ticks = 1;
  for (int i = 0; i < places; i++) ticks *= 10;
  return ticks;
}

static void put_date(spelling *out, int64_t days) {
  if (magnitude(days) > INT64_MAX / MINI_DAY_SECONDS + 1) return; /* past any timestamp */
  mini_date date = mini_date_of_days(days);
  const char *sign = date.year < 0 ? "-" : date.year > 9999 ? "+" : "";
  put(out, "%s%04" PRIu64 "-%02d-%02d", sign, magnitude(date.year), date.month, date.day);
}

static void put_fraction(spelling *out, int64_t ticks, int places) {
  if (places > 0) put(out, ".%0*" PRIu64, places, magnitude(ticks) % ticks_in_second(places));
}

static void put_time(spelling *out, int64_t ticks, int places) {
  uint64_t seconds = magnitude(ticks) / ticks_in_second(places);
  put(out, "%s%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64, ticks < 0 ? "-" : "", seconds / 3600,
      seconds / 60 % 60, seconds % 60);
  put_fraction(out, ticks, places);
}

static void put_timestamp(spelling *out, int64_t ticks, int places) {
  int64_t day = MINI_DAY_SECONDS * (int64_t)ticks_in_second(places);
  bool borrows = ticks % day < 0;
  put_date(out, ticks / day - borrows);
  put(out, "T");
  put_time(out, ticks % day + (borrows ? day : 0), places);
}

static void put_seconds(spelling *out, const char *before, int64_t ticks, int places) {
  put(out, "%s%" PRIu64, before, magnitude(ticks) / ticks_in_second(places));
  put_fraction(out, ticks, places);
  put(out, "S");
}

/* The parts of an interval do not convert into each other, so each has a sign of its own. */
static void put_parts(spelling *out, int32_t months, int32_t days, int64_t ticks, int places) {
  put(out, "P");
  if (months != 0) put(out, "%" PRId32 "M", months);
  if (days != 0 || (months == 0 && ticks == 0)) put(out, "%" PRId32 "D", days);
  if (ticks != 0) put_seconds(out, ticks < 0 ? "T-" : "T", ticks, places);
}

static void put_interval(spelling *out, mini_bytes bytes) {
  int32_t words[4] = {0};
  mini_copy(words, bytes.data, mini_min(bytes.size, sizeof words));
  if (bytes.size == 4) put_parts(out, words[0], 0, 0, 0);
  if (bytes.size == 8) put_parts(out, 0, words[0], words[1], 3);
  if (bytes.size == 16) put_parts(out, words[0], words[1], (int64_t)mini_load64(&words[2]), 9);
}

static void put_temporal(spelling *out, const mini_value *value) {
  int64_t ticks = value->as_int;
  switch (value->kind) {
    case MINI_VALUE_DATE: put_date(out, ticks); break;
    case MINI_VALUE_TIME: put_time(out, ticks, value->scale); break;
    case MINI_VALUE_TIMESTAMP:
    case MINI_VALUE_INSTANT:
      put_timestamp(out, ticks, value->scale);
      if (value->kind == MINI_VALUE_INSTANT) put(out, "Z");
      break;
    case MINI_VALUE_DURATION:
      put_seconds(out, ticks < 0 ? "-PT" : "PT", ticks, value->scale);
      break;
    case MINI_VALUE_INTERVAL: put_interval(out, value->as_bytes); break;
    default: break;
  }
}

size_t mini_value_print(const mini_value *value, char *into, size_t size) {
  spelling out = {0};
  if (value->kind == MINI_VALUE_DECIMAL) {
    put_decimal(&out, value->as_bytes, value->scale);
  } else if (value->scale >= 0 && value->scale <= MOST_PLACES) {
    put_temporal(&out, value);
  }
  return (size_t)snprintf(into, size, "%s", out.text);
}
