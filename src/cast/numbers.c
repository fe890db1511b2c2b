/* Every type here but the floats is an integer that counts some unit, such as hundredths or days.
 */
#include "cast/numbers.h"

#include <float.h>
#include <math.h>

#include "arrow/schema_format.h"

#define LARGEST_INT128 ((((mini_int128)1 << 126) - 1) * 2 + 1)

/* ---- Units ---- */

typedef enum quantity { NO_QUANTITY, AMOUNT, INSTANT, LOCAL_TIME, TIME_OF_DAY, DURATION } quantity;

enum { SECONDS_PER_DAY = 86400 };

static quantity quantity_of(const mini_field *field) {
  if (field->kind != MINI_KIND_FIXED || field->number == MINI_NUMBER_NONE) return NO_QUANTITY;
  if (field->format[0] != 't') return AMOUNT;
  switch (field->format[1]) {
    case 's': return field->format[strlen("tss:")] ? INSTANT : LOCAL_TIME;
    case 'd': return LOCAL_TIME;
    case 't': return TIME_OF_DAY;
    default: return DURATION;
  }
}

bool mini_numbers_agree(const mini_field *from, const mini_field *to) {
  if (quantity_of(from) == NO_QUANTITY || quantity_of(from) != quantity_of(to)) return false;
  if (strcmp(to->format, "tdm") == 0) return from->format[1] == 'd'; /* it holds only whole days */
  return !(from->number == MINI_NUMBER_FLOAT && to->number == MINI_NUMBER_DECIMAL) &&
         !(from->number == MINI_NUMBER_DECIMAL && to->number == MINI_NUMBER_FLOAT);
}

/* Of a decimal, or of a second. */
static int32_t decimal_places(const mini_field *field) {
  if (field->format[0] != 't') return field->number == MINI_NUMBER_DECIMAL ? field->scale : 0;
  char unit = field->format[2];
  return unit == 'm' ? 3 : unit == 'u' ? 6 : unit == 'n' ? 9 : 0;
}

static mini_int128 seconds_in_unit(const mini_field *field) {
  return strcmp(field->format, "tdD") == 0 ? SECONDS_PER_DAY : 1;
}

/* `factor` * 10^`power`, or the largest integer if that is less. No power below 0 counts. */
static mini_int128 scaled(mini_int128 factor, int32_t power) {
  for (; power > 0; power--) {
    if (factor > LARGEST_INT128 / 10) return LARGEST_INT128;
    factor *= 10;
  }
  return factor;
}

mini_number_cast mini_number_cast_for(const mini_field *from, const mini_field *to) {
  int32_t power = decimal_places(to) - decimal_places(from);
  mini_number_cast cast = {.from = from,
                           .to = to,
                           .multiplier = scaled(seconds_in_unit(from), power),
                           .divisor = scaled(seconds_in_unit(to), -power)};
  cast.largest_given = (LARGEST_INT128 - 1) / cast.multiplier;
  if (to->number == MINI_NUMBER_DECIMAL) {
    cast.most = scaled(1, mini_decimal_precision(to)) - 1;
    cast.least = -cast.most;
  } else {
    bool is_signed = to->number == MINI_NUMBER_SIGNED;
    cast.most = ((mini_int128)1 << (8 * to->width - is_signed)) - 1;
    cast.least = is_signed ? -cast.most - 1 : 0;
  }
  return cast;
}

/* ---- Floats ---- */

enum { HALF_FRACTION_BITS = 10, HALF_SIGN = 0x8000, HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00 };

/* A half is a whole number of its smallest steps. From 2^10 steps on, each exponent doubles them.
 */
#define HALF_STEP 0x1p-24

static double load_half(uint16_t bits) {
  uint32_t size = bits & (HALF_SIGN - 1U);
  uint32_t exponent = size >> HALF_FRACTION_BITS;
  uint32_t doublings = exponent ? exponent - 1 : 0;
  uint64_t steps = (uint64_t)(size - (doublings << HALF_FRACTION_BITS)) << doublings;
  double value = (double)steps * HALF_STEP;
  if (size >= HALF_INFINITY) value = size == HALF_INFINITY ? (double)INFINITY : (double)NAN;
  return bits & HALF_SIGN ? -value : value;
}

/* A half near `value`, and the very one if there is such. */
static uint16_t to_half(double value) {
  if (isnan(value)) return HALF_NAN;
  uint64_t sign = signbit(value) ? HALF_SIGN : 0;
  double size = sign ? -value : value;
  if (size >= 0x1p16) return (uint16_t)(sign | HALF_INFINITY);
  uint64_t steps = (uint64_t)(size / HALF_STEP);
  uint64_t doublings = mini_bit_length(steps >> (HALF_FRACTION_BITS + 1));
  return (uint16_t)(sign | ((doublings << HALF_FRACTION_BITS) + (steps >> doublings)));
}

static double load_float(const uint8_t *at, size_t width) {
  if (width == 2) return load_half(mini_load16(at));
  float single = 0;
  double value = 0;
  memcpy(width == 4 ? (void *)&single : (void *)&value, at, width);
  return width == 4 ? (double)single : value;
}

static bool store_float(double value, size_t width, uint8_t *to) {
  if (width == 2) {
    mini_store16(to, to_half(value));
  } else if (width == 4) {
    float single = value > (double)FLT_MAX    ? INFINITY
                   : value < -(double)FLT_MAX ? -INFINITY
                                              : (float)value;
    memcpy(to, &single, sizeof single);
  } else {
    memcpy(to, &value, sizeof value);
  }
  return isnan(value) || load_float(to, width) == value;
}

/* ---- Integers ---- */

static bool load_integer(const mini_field *field, const uint8_t *at, mini_int128 *out) {
  size_t width = field->width;
  if (field->number == MINI_NUMBER_FLOAT) {
    double value = load_float(at, width);
    if (!(value >= -0x1p64 && value <= 0x1p64)) return false;
    *out = (mini_int128)value;
    return (double)*out == value;
  }
  if (width <= 8) {
    *out = mini_load_uint(at, width);
    bool negative = field->number != MINI_NUMBER_UNSIGNED && at[width - 1] >> 7;
    if (negative) *out -= (mini_int128)1 << (8 * width);
    return true;
  }
  memcpy(out, at, sizeof *out);
  uint64_t sign = *out < 0 ? UINT64_MAX : 0;
  return width == 16 || (mini_load64(at + 16) == sign && mini_load64(at + 24) == sign);
}

static void store_integer(mini_int128 value, size_t width, uint8_t *to) {
  if (width <= 8) {
    mini_store_uint(to, width, (uint64_t)value);
    return;
  }
  memcpy(to, &value, sizeof value);
  if (width == 32) memset(to + sizeof value, value < 0 ? 0xff : 0, 16);
}

bool mini_cast_number(const mini_number_cast *cast, const uint8_t *from, uint8_t *to) {
  bool to_float = cast->to->number == MINI_NUMBER_FLOAT;
  if (to_float && cast->from->number == MINI_NUMBER_FLOAT) {
    return store_float(load_float(from, cast->from->width), cast->to->width, to);
  }
  mini_int128 value;
  if (!load_integer(cast->from, from, &value)) return false;
  if (to_float) {
    return (mini_int128)(double)value == value && store_float((double)value, cast->to->width, to);
  }
  if (value > cast->largest_given || value < -cast->largest_given) return false;
  value *= cast->multiplier;
  if (cast->divisor != 1) {
    if (value % cast->divisor != 0) return false;
    value /= cast->divisor;
  }
  store_integer(value, cast->to->width, to);
  return value >= cast->least && value <= cast->most;
}
