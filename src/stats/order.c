#include "stats/order.h"

#include "base/bits.h"

static mini_order_kind order_of_fixed(mini_number number) {
  switch (number) {
    case MINI_NUMBER_SIGNED: return MINI_ORDER_SIGNED;
    case MINI_NUMBER_UNSIGNED: return MINI_ORDER_UNSIGNED;
    case MINI_NUMBER_FLOAT: return MINI_ORDER_FLOAT;
    case MINI_NUMBER_DECIMAL: return MINI_ORDER_DECIMAL;
    default: return MINI_ORDER_BYTES;
  }
}

mini_order mini_order_of(const mini_field *field) {
  if (field->kind == MINI_KIND_DICTIONARY) field = &field->children[0];
  switch (field->kind) {
    case MINI_KIND_BOOL: return (mini_order){.kind = MINI_ORDER_BOOL, .width = 1};
    case MINI_KIND_BINARY: return (mini_order){.kind = MINI_ORDER_BYTES, .utf8 = field->utf8};
    case MINI_KIND_FIXED:
      return (mini_order){order_of_fixed(field->number), field->width, field->scale, false};
    default: return (mini_order){.kind = MINI_ORDER_NONE};
  }
}

int mini_compare_bytes(mini_bytes a, mini_bytes b) {
  size_t shared = mini_min(a.size, b.size);
  int result = shared ? memcmp(a.data, b.data, shared) : 0;
  return result ? result : (a.size > b.size) - (a.size < b.size);
}

/* Little-endian integers of any width, whose top byte is taken after an XOR with `flip`. */
static int compare_integers(const uint8_t *a, const uint8_t *b, size_t width, int flip) {
  for (size_t i = width; i-- > 0; flip = 0) {
    if (a[i] != b[i]) return (a[i] ^ flip) - (b[i] ^ flip);
  }
  return 0;
}

int mini_order_compare(mini_order order, mini_bytes a, mini_bytes b) {
  if (order.kind == MINI_ORDER_BYTES) return mini_compare_bytes(a, b);
  if (order.kind == MINI_ORDER_FLOAT) {
    int64_t left = mini_float_key(mini_load_uint(a.data, order.width), order.width);
    int64_t right = mini_float_key(mini_load_uint(b.data, order.width), order.width);
    return (left > right) - (left < right);
  }
  return compare_integers(a.data, b.data, order.width,
                          order.kind == MINI_ORDER_UNSIGNED ? 0 : 0x80);
}

/* The bits of the double that equals a float with fields of the given sizes. */
static uint64_t widen_float(uint64_t bits, unsigned exponent_bits, unsigned fraction_bits) {
  uint64_t sign = bits >> (exponent_bits + fraction_bits) << 63;
  uint64_t exponent = bits >> fraction_bits & mini_low_bits(exponent_bits);
  uint64_t fraction = (bits & mini_low_bits(fraction_bits)) << (52 - fraction_bits);
  if (exponent == mini_low_bits(exponent_bits)) return sign | (uint64_t)0x7ff << 52 | fraction;
  if (exponent == 0 && fraction == 0) return sign;
  uint64_t widened = exponent + 1023 - mini_low_bits(exponent_bits - 1);
  if (exponent == 0) { /* a denormal: move its leading 1 to where a normal number implies one */
    unsigned shift = 53 - mini_bit_length(fraction);
    fraction = fraction << shift & mini_low_bits(52);
    widened -= shift - 1;
  }
  return sign | widened << 52 | fraction;
}

static double load_float(mini_bytes bound) {
  uint64_t bits = mini_load_uint(bound.data, bound.size);
  if (bound.size == 2) bits = widen_float(bits, 5, 10);
  if (bound.size == 4) bits = widen_float(bits, 8, 23);
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

mini_value mini_order_value(mini_order order, mini_bytes bound) {
  switch (order.kind) {
    case MINI_ORDER_BOOL:
    case MINI_ORDER_SIGNED:
      return (mini_value){
          .kind = MINI_VALUE_INT,
          .as_int = mini_sign_extend(mini_load_uint(bound.data, order.width), order.width)};
    case MINI_ORDER_UNSIGNED:
      return (mini_value){.kind = MINI_VALUE_UINT,
                          .as_uint = mini_load_uint(bound.data, order.width)};
    case MINI_ORDER_FLOAT:
      return (mini_value){.kind = MINI_VALUE_DOUBLE, .as_double = load_float(bound)};
    case MINI_ORDER_DECIMAL:
      return (mini_value){.kind = MINI_VALUE_DECIMAL, .scale = order.scale, .as_bytes = bound};
    case MINI_ORDER_BYTES: return (mini_value){.kind = MINI_VALUE_BYTES, .as_bytes = bound};
    default: return (mini_value){.kind = MINI_VALUE_NONE};
  }
}
