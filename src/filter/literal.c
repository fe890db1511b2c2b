/* Literals from a host's values, and numbers as decimal digits. */
#include "filter/literal.h"

#include "base/error.h"
#include "filter/ascii.h"
#include "filter/temporal.h"
#include "kernels/utf8.h"
#include "stats/number.h"
#include "stats/order.h"

enum {
  MOST_EXPONENT = 1000 * 1000 * 1000, /* leaves room in an int32 for the digits of any text */
  MOST_WIDE_DIGITS = 78               /* of an integer of 256 bits */
};

const char *mini_type_phrase(mini_type type) {
  switch (type) {
    case MINI_TYPE_NULL: return "NULL";
    case MINI_TYPE_BOOL: return "a boolean";
    case MINI_TYPE_INTEGER: return "an integer";
    case MINI_TYPE_DECIMAL: return "a decimal number";
    case MINI_TYPE_FLOAT: return "a float";
    case MINI_TYPE_STRING: return "a string";
    case MINI_TYPE_BINARY: return "a binary value";
    case MINI_TYPE_UUID: return "a UUID";
    case MINI_TYPE_DATE: return "a date";
    case MINI_TYPE_TIMESTAMP: return "a timestamp without a zone";
    case MINI_TYPE_INSTANT: return "a timestamp with a zone";
    case MINI_TYPE_TIME: return "a time of day";
    case MINI_TYPE_DURATION: return "a duration";
    case MINI_TYPE_LIST: return "a list";
    default: return "a value that can only be tested for NULL";
  }
}

static void negate_wide(mini_wide *wide, uint64_t carry) {
  for (size_t i = 0; i < MINI_WIDE_LIMBS; i++) {
    wide->limbs[i] = ~wide->limbs[i] + carry;
    carry &= wide->limbs[i] == 0;
  }
}

bool mini_wide_fits(const mini_wide *wide, size_t limbs) {
  uint64_t sign = 0 - (wide->limbs[limbs - 1] >> 63);
  for (size_t i = limbs; i < MINI_WIDE_LIMBS; i++) {
    if (wide->limbs[i] != sign) return false;
  }
  return true;
}

/* Sets the digits of `out`, which lie in memory that outlives it, less their outer zeros. */
static void set_digits(mini_literal *out, mini_bytes digits, int64_t exponent) {
  while (mini_skip(&digits, '0')) continue;
  for (; digits.size > 0 && digits.data[digits.size - 1] == '0'; digits.size--) exponent++;
  out->text = digits;
  out->exponent = digits.size ? (int32_t)exponent : 0;
}

/* `bytes` are 1 to 32 of little-endian two's complement. */
static mini_status from_bytes(mini_bytes bytes, int32_t scale, mini_type type, mini_arena *arena,
                              mini_literal *out) {
  *out = (mini_literal){.type = (uint8_t)type, .negative = bytes.data[bytes.size - 1] >> 7};
  mini_wide wide;
  memset(&wide, out->negative ? 0xff : 0, sizeof wide);
  memcpy(&wide, bytes.data, bytes.size);
  if (out->negative) negate_wide(&wide, 1);
  uint8_t digits[MOST_WIDE_DIGITS];
  size_t first = sizeof digits;
  while (wide.limbs[1] | wide.limbs[2] | wide.limbs[3]) {
    mini_uint128 rest = 0;
    for (size_t i = 4; i-- > 0; rest %= 10) {
      rest = rest << 64 | wide.limbs[i];
      wide.limbs[i] = (uint64_t)(rest / 10);
    }
    digits[--first] = (uint8_t)('0' + rest);
  }
  for (uint64_t rest = wide.limbs[0]; rest; rest /= 10)
    digits[--first] = (uint8_t)('0' + rest % 10);
  size_t count = sizeof digits - first;
  const uint8_t *copy = mini_arena_copy(arena, digits + first, count);
  if (!copy) return mini_arena_failure(arena);
  set_digits(out, (mini_bytes){copy, count}, -(int64_t)scale);
  return MINI_OK;
}

mini_status mini_number_from_exact(mini_int128 coefficient, int32_t scale, mini_type type,
                                   mini_arena *arena, mini_literal *out) {
  mini_bytes bytes = {(const uint8_t *)&coefficient, sizeof coefficient};
  return from_bytes(bytes, scale, type, arena, out);
}

void mini_number_negate(mini_literal *number) {
  bool has_sign = number->magnitude != MINI_NAN &&
                  !(number->type == MINI_TYPE_INTEGER && mini_number_is_zero(number));
  number->negative = has_sign && !number->negative;
}

size_t mini_number_length(mini_bytes text) {
  size_t size = mini_count_digits(text, 0);
  if (size < text.size && text.data[size] == '.') {
    size_t fraction = mini_count_digits(text, size + 1);
    if (size + fraction > 0) size += 1 + fraction;
  }
  mini_bytes rest = mini_bytes_from(text, size);
  if (size == 0 || !mini_skip(&rest, 'e')) return size;
  if (!mini_skip(&rest, '-')) mini_skip(&rest, '+');
  size_t power = mini_count_digits(rest, 0);
  return power ? text.size - rest.size + power : size;
}

/* `text` is what follows the "e". */
static bool parse_power(mini_bytes text, int64_t *out) {
  bool negative = mini_skip(&text, '-');
  mini_skip(&text, '+');
  int64_t power = 0;
  for (size_t i = 0; i < text.size && power <= MOST_EXPONENT; i++) {
    power = 10 * power + (text.data[i] - '0');
  }
  *out = negative ? -power : power;
  return power <= MOST_EXPONENT;
}

mini_status mini_number_parse(mini_bytes text, mini_arena *arena, mini_literal *out,
                              mini_error *err) {
  size_t whole = mini_count_digits(text, 0);
  *out = (mini_literal){.type = whole == text.size ? MINI_TYPE_INTEGER : MINI_TYPE_DECIMAL};
  mini_bytes rest = mini_bytes_from(text, whole);
  size_t fraction = mini_skip(&rest, '.') ? mini_count_digits(rest, 0) : 0;
  uint8_t *digits = mini_arena_alloc(arena, whole + fraction);
  if (!digits) return mini_arena_failure(arena);
  memcpy(digits, text.data, whole);
  memcpy(digits + whole, rest.data, fraction);
  rest = mini_bytes_from(rest, fraction);
  int64_t power = 0;
  bool in_range = !mini_skip(&rest, 'e') || parse_power(rest, &power);
  if (in_range) set_digits(out, (mini_bytes){digits, whole + fraction}, power - (int64_t)fraction);
  if (in_range && out->exponent >= -MOST_EXPONENT && out->exponent <= MOST_EXPONENT) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "the exponent of %.*s is out of range",
                   MINI_EXCERPT(text));
}

/* 0 for zero, 1 for other finite numbers, 2 for infinity and 3 for NaN, with the number's sign. */
static int rank_of(const mini_literal *number) {
  int rank = mini_number_is_zero(number) ? 0 : 1 + number->magnitude;
  return number->negative ? -rank : rank;
}

int mini_number_compare(const mini_literal *a, const mini_literal *b) {
  int rank = rank_of(a);
  if (rank != rank_of(b) || (rank != 1 && rank != -1)) return rank - rank_of(b);
  int64_t lead = mini_number_whole_digits(a) - mini_number_whole_digits(b);
  if (lead == 0) lead = mini_compare_bytes(a->text, b->text);
  return rank * ((lead > 0) - (lead < 0));
}

bool mini_number_floor(const mini_literal *number, int32_t scale, mini_wide *out, bool *exact) {
  *out = (mini_wide){{0}};
  *exact = true;
  if (mini_number_is_zero(number)) return true;
  int64_t kept = mini_number_whole_digits(number) + scale;
  if (number->magnitude != MINI_FINITE || kept > MOST_WIDE_DIGITS) return false;
  *exact = kept >= (int64_t)number->text.size;
  size_t limbs = kept <= 19 ? 1 : MINI_WIDE_LIMBS;
  for (int64_t i = 0; i < kept; i++) {
    mini_uint128 carry = i < (int64_t)number->text.size ? number->text.data[i] - (unsigned)'0' : 0;
    for (size_t limb = 0; limb < limbs; limb++, carry >>= 64) {
      carry += (mini_uint128)out->limbs[limb] * 10;
      out->limbs[limb] = (uint64_t)carry;
    }
  }
  if (number->negative) negate_wide(out, *exact);
  return true;
}

static mini_status from_decimal(const mini_value *value, mini_arena *arena, mini_literal *out,
                                mini_error *err) {
  size_t size = value->as_bytes.size;
  if (size == 0 || size > MINI_DECIMAL_BYTES) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a decimal has %zu bytes, not 1 to 32", size);
  }
  if (value->scale > MOST_EXPONENT / 2 || value->scale < -MOST_EXPONENT / 2) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a decimal's scale of %d is out of range",
                     value->scale);
  }
  return from_bytes(value->as_bytes, value->scale, MINI_TYPE_DECIMAL, arena, out);
}

static mini_status from_text(const mini_value *value, mini_arena *arena, mini_literal *out,
                             mini_error *err) {
  mini_bytes text = value->as_bytes;
  bool is_string = value->kind == MINI_VALUE_STRING;
  if (text.size > MINI_FILTER_MAX_TEXT) {
    return mini_fail(err, MINI_LIMIT, "a value has %zu bytes, and the limit is %d", text.size,
                     MINI_FILTER_MAX_TEXT);
  }
  if (is_string && text.size && !mini_utf8_valid(arena->context->cpu, text.data, text.size)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the string '%.*s' is not valid UTF-8",
                     MINI_EXCERPT(text));
  }
  out->type = is_string ? MINI_TYPE_STRING : MINI_TYPE_BINARY;
  out->text = (mini_bytes){mini_arena_copy(arena, text.data, text.size), text.size};
  return out->text.data ? MINI_OK : mini_arena_failure(arena);
}

static mini_status from_date(int64_t days, mini_literal *out, mini_error *err) {
  const int64_t most = INT64_MAX / MINI_DAY_SECONDS;
  if (days > most || days < -most) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the date %" PRId64 " is out of range", days);
  }
  out->type = MINI_TYPE_DATE;
  out->time = days * MINI_DAY;
  return MINI_OK;
}

static mini_status from_time(const mini_value *value, mini_type type, mini_literal *out,
                             mini_error *err) {
  if (value->scale < 0 || value->scale > 9) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a time's scale is %d, not 0 to 9", value->scale);
  }
  out->type = (uint8_t)type;
  out->time = value->as_int * mini_power_of_ten(MINI_TIME_SCALE - value->scale);
  if (type != MINI_TYPE_TIME || (out->time >= 0 && out->time <= MINI_DAY)) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "the time of day %" PRId64 " is out of range",
                   value->as_int);
}

mini_status mini_literal_from_value(const mini_value *value, mini_arena *arena, mini_literal *out,
                                    mini_error *err) {
  *out = (mini_literal){.type = MINI_TYPE_NULL};
  int32_t kind = value->kind;
  if ((kind == MINI_VALUE_BYTES || kind == MINI_VALUE_STRING || kind == MINI_VALUE_DECIMAL) &&
      value->as_bytes.size > 0 && !value->as_bytes.data) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the %zu bytes of a value are NULL",
                     value->as_bytes.size);
  }
  switch (kind) {
    case MINI_VALUE_NONE: return MINI_OK;
    case MINI_VALUE_BOOL:
      *out = (mini_literal){.type = MINI_TYPE_BOOL, .truth = value->as_int != 0};
      return MINI_OK;
    case MINI_VALUE_INT:
      return mini_number_from_exact(value->as_int, 0, MINI_TYPE_INTEGER, arena, out);
    case MINI_VALUE_UINT:
      return mini_number_from_exact(value->as_uint, 0, MINI_TYPE_INTEGER, arena, out);
    case MINI_VALUE_DOUBLE: return mini_number_from_double(value->as_double, arena, out);
    case MINI_VALUE_DECIMAL: return from_decimal(value, arena, out, err);
    case MINI_VALUE_BYTES:
    case MINI_VALUE_STRING: return from_text(value, arena, out, err);
    case MINI_VALUE_DATE: return from_date(value->as_int, out, err);
    case MINI_VALUE_TIMESTAMP: return from_time(value, MINI_TYPE_TIMESTAMP, out, err);
    case MINI_VALUE_INSTANT: return from_time(value, MINI_TYPE_INSTANT, out, err);
    case MINI_VALUE_TIME: return from_time(value, MINI_TYPE_TIME, out, err);
    case MINI_VALUE_DURATION: return from_time(value, MINI_TYPE_DURATION, out, err);
    default: return mini_fail(err, MINI_INVALID_ARGUMENT, "a value has the unknown kind %d", kind);
  }
}
