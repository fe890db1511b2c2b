#include "number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

/* Writes the digits so that they end just before `end`, and returns the first. */
static char *spell(uint64_t value, char *end) {
  do {
    *--end = (char)('0' + value % 10);
    value /= 10;
  } while (value > 0);
  return end;
}

void add_unsigned(text *out, uint64_t value) {
  char digits[21] = {0};
  text_add(out, spell(value, digits + 20));
}

void add_signed(text *out, int64_t value) {
  if (value < 0) text_add(out, "-");
  add_unsigned(out, magnitude(value));
}

/* Adds `digits` with the decimal point `places` from their end. */
static void add_with_point(text *out, const char *digits, size_t places) {
  size_t count = strlen(digits);
  size_t whole = count > places ? count - places : 0;
  text_add_bytes(out, digits, whole);
  text_add(out, whole ? "." : "0.");
  text_repeat(out, "0", places - (count - whole));
  text_add(out, digits + whole);
}

/* ---- Floats -------------------------------------------------------------------------------- */

typedef struct float_format {
  unsigned fraction_bits;
  int safe_digits; /* a decimal this short survives the trip through a normal float */
  int full_digits; /* this many tell any two floats apart */
} float_format;

static float_format format_of(size_t width) {
  if (width == 2) return (float_format){10, 3, 5};
  return width == 4 ? (float_format){23, 6, 9} : (float_format){52, 15, 17};
}

typedef struct scientific {
  uint64_t digits;
  int exponent; /* of the last digit */
} scientific;

/* The value of positive `bits`. For a half, infinity counts as the next power of two. */
static double value_of(uint64_t bits, size_t width) {
  if (width == 2) {
    uint64_t exponent = bits >> 10;
    uint64_t steps = exponent ? (0x400 | (bits & 0x3ff)) << (exponent - 1) : bits;
    return (double)steps * 0x1p-24;
  }
  float single;
  double value;
  memcpy(&single, &bits, sizeof single);
  memcpy(&value, &bits, sizeof value);
  return width == 4 ? (double)single : value;
}

static bool reads_back(scientific number, uint64_t bits, size_t width) {
  char spelled[40];
  (void)snprintf(spelled, sizeof spelled, "%" PRIu64 "e%d", number.digits, number.exponent);
  double value = value_of(bits, width);
  if (width == 4) return (double)strtof(spelled, NULL) == value;
  double read = strtod(spelled, NULL);
  if (width == 8) return read == value;
  double low = (value_of(bits - 1, width) + value) / 2;
  double high = (value_of(bits + 1, width) + value) / 2;
  return bits & 1 ? low < read && read < high : low <= read && read <= high; /* ties go to even */
}

static scientific round_to_digits(double value, int count) {
  char spelled[40];
  (void)snprintf(spelled, sizeof spelled, "%.*e", count - 1, value);
  scientific number = {0};
  const char *at = spelled;
  for (; *at != 'e'; at++) {
    if (*at != '.') number.digits = number.digits * 10 + (uint64_t)(*at - '0');
  }
  number.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
  return number;
}

/* The shortest decimal for finite, positive `bits`, but for zeros at its end. */
static scientific shortest(uint64_t bits, size_t width) {
  float_format format = format_of(width);
  double value = value_of(bits, width);
  if (width == 8 && value < 1e9) { /* prices and the like need no search */
    uint64_t millionths = (uint64_t)(value * 1e6 + 0.5);
    if ((double)millionths / 1e6 == value) return (scientific){millionths, -6};
  }
  bool normal = bits >> format.fraction_bits != 0;
  bool power_of_two = bits << (64 - format.fraction_bits) == 0;
  for (int count = normal ? format.safe_digits : 1; count < format.full_digits; count++) {
    scientific number = round_to_digits(value, count);
    if (reads_back(number, bits, width)) return number;
    /* Floats lie twice as far apart above a power of two, so the farther decimal may still do. */
    number.digits++;
    if (power_of_two && reads_back(number, bits, width)) return number;
  }
  return round_to_digits(value, format.full_digits);
}

static void add_scientific(text *out, scientific number) {
  for (; number.digits % 10 == 0; number.digits /= 10) number.exponent++;
  char room[21] = {0};
  const char *digits = spell(number.digits, room + 20);
  int leading = number.exponent + (int)strlen(digits) - 1;
  if (leading < -4 || leading >= 16) {
    text_format(out, "%c%s%se%+03d", digits[0], digits[1] ? "." : "", digits + 1, leading);
  } else if (number.exponent < 0) {
    add_with_point(out, digits, (size_t)magnitude(number.exponent));
  } else {
    text_add(out, digits);
    text_repeat(out, "0", (size_t)number.exponent);
    text_add(out, ".0");
  }
}

/* The inverse of value_of(), for a finite value that a float of this width holds. */
static uint64_t bits_of(double value, size_t width) {
  uint64_t bits = 0;
  if (width == 2) {
    uint64_t steps = (uint64_t)(value * 0x1p24);
    for (; steps >= 0x800; steps /= 2) bits += 0x400;
    return bits + steps;
  }
  if (width == 4) memcpy(&bits, &(float){(float)value}, width);
  if (width == 8) memcpy(&bits, &value, width);
  return bits;
}

void add_float(text *out, double value, size_t width, const char *quote) {
  const char *sign = signbit(value) ? "-" : "";
  if (isnan(value)) {
    text_format(out, "%sNaN%s", quote, quote);
  } else if (isinf(value)) {
    text_format(out, "%s%sInfinity%s", quote, sign, quote);
  } else if (value == 0) {
    text_format(out, "%s0.0", sign);
  } else {
    text_add(out, sign);
    add_scientific(out, shortest(bits_of(fabs(value), width), width));
  }
}

/* ---- For people ---------------------------------------------------------------------------- */

void add_count(text *out, uint64_t count) {
  if (count < 1000) {
    add_unsigned(out, count);
    return;
  }
  add_count(out, count / 1000);
  text_format(out, ",%03" PRIu64, count % 1000);
}

void add_count_of(text *out, uint64_t count, const char *thing) {
  add_count(out, count);
  text_format(out, " %s%s", thing, count == 1 ? "" : "s");
}

void add_size(text *out, uint64_t bytes) {
  if (bytes < 1024) {
    text_format(out, "%" PRIu64 " B", bytes);
    return;
  }
  const char *prefix = "KMGTPE";
  double size = (double)bytes / 1024;
  for (; size >= 1023.95; prefix++) size /= 1024;
  text_format(out, "%.1f %ciB", size, *prefix);
}
