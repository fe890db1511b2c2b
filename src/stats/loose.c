#include "stats/loose.h"

#include "stats/number.h"

/* A host turns a decimal into a double in several steps, each of which may round. */
enum { DECIMAL_ROUNDING_STEPS = 8 };

/* The float that is `steps` places above the one in `bytes`, or below it if negative. The two zeros
 * count as one place, and the infinities are the ends. */
static mini_value nearby_float(mini_bytes bytes, int steps) {
  int64_t key = mini_float_key(mini_load_uint(bytes.data, bytes.size), bytes.size);
  int direction = steps < 0 ? -1 : 1;
  if (key == 0 || key == -1) key = steps < 0 ? -1 : 0;
  for (; steps != 0 && !mini_float_key_is_nan(key + direction, bytes.size); steps -= direction) {
    key += direction;
  }
  uint8_t bits[8];
  mini_store64(bits, (uint64_t)mini_float_key((uint64_t)key, bytes.size));
  mini_order order = {.kind = MINI_ORDER_FLOAT, .width = (uint32_t)bytes.size};
  return mini_order_value(order, (mini_bytes){bits, bytes.size});
}

/* Whether `number` is less than `steps` places from the float in `bytes`. */
static bool is_near(const mini_value *number, mini_bytes bytes, int steps) {
  int64_t key = mini_float_key(mini_load_uint(bytes.data, bytes.size), bytes.size);
  if (mini_float_key_is_nan(key, bytes.size)) return false;
  mini_value below = nearby_float(bytes, -steps);
  mini_value above = nearby_float(bytes, steps);
  return mini_compare_numbers(&below, number) < 0 && mini_compare_numbers(number, &above) < 0;
}

bool mini_may_round_to(mini_order order, const mini_value *value, mini_bytes bound) {
  if (order.kind == MINI_ORDER_FLOAT) return is_near(value, bound, 1);
  if (value->kind != MINI_VALUE_DOUBLE) return false;
  mini_value exact = mini_order_value(order, bound);
  mini_bytes bytes = {(const uint8_t *)&value->as_double, sizeof value->as_double};
  return is_near(&exact, bytes, order.kind == MINI_ORDER_DECIMAL ? DECIMAL_ROUNDING_STEPS : 1);
}

static int hex_digit(uint8_t letter) {
  if (letter >= '0' && letter <= '9') return letter - '0';
  letter |= 0x20;
  return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

bool mini_parse_uuid(mini_bytes text, uint8_t out[MINI_UUID_BYTES]) {
  static const char urn[] = "urn:uuid:";
  if (text.size < (size_t)2 * MINI_UUID_BYTES) return false;
  if (memcmp(text.data, urn, sizeof urn - 1) == 0) {
    text = (mini_bytes){text.data + sizeof urn - 1, text.size - (sizeof urn - 1)};
  } else if (text.data[0] == '{' && text.data[text.size - 1] == '}') {
    text = (mini_bytes){text.data + 1, text.size - 2};
  }
  memset(out, 0, MINI_UUID_BYTES);
  unsigned digits = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] == '-') continue;
    int digit = hex_digit(text.data[i]);
    if (digit < 0 || digits == 2 * MINI_UUID_BYTES) return false;
    out[digits / 2] |= (uint8_t)(digits % 2 ? digit : digit << 4);
    digits++;
  }
  return digits == 2 * MINI_UUID_BYTES;
}
