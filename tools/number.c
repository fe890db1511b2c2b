#include "number.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint64_t load_unsigned(const uint8_t *at, size_t width) {
  uint64_t value = 0;
  memcpy(&value, at, width);
  return value;
}

int64_t load_signed(const uint8_t *at, size_t width) {
  int64_t value = at[width - 1] & 0x80 ? -1 : 0;
  memcpy(&value, at, width);
  return value;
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

void add_float(text *out, const uint8_t *at, size_t width, const char *quote) {
  uint64_t sign_bit = (uint64_t)1 << (8 * width - 1);
  uint64_t infinity = sign_bit - ((uint64_t)1 << format_of(width).fraction_bits);
  uint64_t bits = load_unsigned(at, width);
  const char *sign = bits & sign_bit ? "-" : "";
  bits &= ~sign_bit;
  if (bits > infinity) {
    text_format(out, "%sNaN%s", quote, quote);
  } else if (bits == infinity) {
    text_format(out, "%s%sInfinity%s", quote, sign, quote);
  } else if (bits == 0) {
    text_format(out, "%s0.0", sign);
  } else {
    text_add(out, sign);
    add_scientific(out, shortest(bits, width));
  }
}

/* ---- Decimals ------------------------------------------------------------------------------ */

enum { MOST_DIGITS = 78 }; /* of 2^256 */

static void negate(uint32_t *limbs, size_t count) {
  uint64_t carry = 1;
  for (size_t i = 0; i < count; i++) {
    carry += (uint32_t)~limbs[i];
    limbs[i] = (uint32_t)carry;
    carry >>= 32;
  }
}

/* As spell(), for an integer of several limbs, which it uses up. */
static char *spell_limbs(uint32_t *limbs, size_t count, char *end) {
  while (count > 2) {
    if (limbs[count - 1] == 0) {
      count--;
      continue;
    }
    uint64_t rest = 0;
    for (size_t i = count; i-- > 0;) {
      rest = rest << 32 | limbs[i];
      limbs[i] = (uint32_t)(rest / 10);
      rest %= 10;
    }
    *--end = (char)('0' + rest);
  }
  return spell((uint64_t)limbs[1] << 32 | limbs[0], end);
}

void add_decimal(text *out, const uint8_t *at, size_t width, int32_t scale) {
  uint32_t limbs[8] = {0};
  memcpy(limbs, at, width);
  if (at[width - 1] & 0x80) {
    text_add(out, "-");
    negate(limbs, width / 4);
  }
  char room[MOST_DIGITS + 1] = {0};
  const char *digits = spell_limbs(limbs, width / 4, room + MOST_DIGITS);
  if (magnitude(scale) > MOST_DIGITS) { /* the file would decide how many zeros we print */
    text_format(out, "%se%+" PRId64, digits, -(int64_t)scale);
  } else if (scale > 0) {
    add_with_point(out, digits, (size_t)scale);
  } else {
    text_add(out, digits);
    if (digits[0] != '0') text_repeat(out, "0", (size_t)magnitude(scale));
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
