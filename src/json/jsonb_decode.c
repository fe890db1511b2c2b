/* JSONB to text. Each payload must fill its place exactly, so no byte is read twice, and the text
 * is at most a few times as long. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/double_text.h"
#include "base/error.h"
#include "json/jsonb.h"
#include "kernels/utf8.h"

/* These functions give MINI_CORRUPT with no message. */

static mini_status put(mini_buffer *out, const char *text) {
  return mini_buffer_append(out, text, strlen(text));
}

/* ---- Numbers ---- */

enum { UINT64_DIGITS = 20, LOWEST_PLAIN_POWER = -5, HIGHEST_PLAIN_POWER = 15 };

static uint64_t load_big_endian(mini_bytes bytes, bool is_signed) {
  uint64_t value = is_signed && bytes.data[0] >> 7 ? UINT64_MAX : 0;
  for (size_t i = 0; i < bytes.size; i++) value = value << 8 | bytes.data[i];
  return value;
}

/* Gives the first digit; the last is followed by a NUL. */
static const char *spell(uint64_t value, char room[UINT64_DIGITS + 1]) {
  char *at = room + UINT64_DIGITS;
  *at = '\0';
  do {
    *--at = (char)('0' + value % 10);
  } while (value /= 10);
  return at;
}

static mini_status put_integer(mini_bytes bytes, bool is_signed, mini_buffer *out) {
  if (bytes.size == 0 || bytes.size > 8 || mini_floor_pow2(bytes.size) != bytes.size) {
    return MINI_CORRUPT;
  }
  uint64_t value = load_big_endian(bytes, is_signed);
  bool negative = is_signed && value >> 63;
  char room[UINT64_DIGITS + 1];
  if (negative) MINI_TRY(put(out, "-"));
  return put(out, spell(negative ? 0 - value : value, room));
}

/* With no exponent, and a digit on each side of the point. `whole` digits come before it. */
static mini_status put_plain(const char *digits, int whole, mini_buffer *out) {
  int count = (int)strlen(digits);
  char text[2 * UINT64_DIGITS];
  size_t size = 0;
  for (int i = whole > 0 ? 0 : whole - 1; i < count || i <= whole; i++) {
    if (i == whole) text[size++] = '.';
    text[size++] = (char)(i >= 0 && i < count ? digits[i] : '0');
  }
  return mini_buffer_append(out, text, size);
}

static mini_status put_double(double value, mini_buffer *out) {
  if (!(value >= -DBL_MAX && value <= DBL_MAX)) return put(out, "null");
  bool negative = mini_load64(&value) >> 63;
  if (negative) MINI_TRY(put(out, "-"));
  mini_digits number = mini_double_shortest(negative ? -value : value);
  char room[UINT64_DIGITS + 1];
  const char *digits = spell(number.digits, room);
  int power = number.exponent + (int)strlen(digits) - 1;
  if (power >= LOWEST_PLAIN_POWER && power <= HIGHEST_PLAIN_POWER) {
    return put_plain(digits, power + 1, out);
  }
  char text[2 * UINT64_DIGITS];
  (void)snprintf(text, sizeof text, "%c%s%se%+d", digits[0], digits[1] ? "." : "", digits + 1,
                 power);
  return put(out, text);
}

/* Lance prints the integer over the power of ten, both as doubles. */
static mini_status put_decimal(mini_bytes bytes, mini_buffer *out) {
  size_t width = mini_floor_pow2(bytes.size);
  size_t extra = bytes.size - width;
  if (width < 8 || width > 32 || extra == 0 || extra > (width == 8 ? 1 : 2)) return MINI_CORRUPT;
  bool negative = bytes.data[0] >> 7;
  char hex[sizeof "0x" + 64] = "0x"; /* the magnitude, for the C library to round once */
  unsigned carry = negative;
  for (size_t i = width; i-- > 0; carry >>= 8) {
    carry += negative ? bytes.data[i] ^ 0xffU : bytes.data[i];
    hex[2 + 2 * i] = "0123456789abcdef"[carry >> 4 & 15];
    hex[3 + 2 * i] = "0123456789abcdef"[carry & 15];
  }
  double value =
      strtod(hex, NULL) / mini_digits_to_double((mini_digits){1, bytes.data[bytes.size - 1]});
  return put_double(negative ? -value : value, out);
}

static mini_status put_number(mini_bytes payload, mini_buffer *out) {
  if (payload.size == 0) return MINI_CORRUPT;
  mini_bytes rest = {payload.data + 1, payload.size - 1};
  switch (payload.data[0]) {
    case MINI_JSONB_ZERO: return rest.size ? MINI_CORRUPT : put(out, "0");
    case MINI_JSONB_NAN:
    case MINI_JSONB_INFINITY:
    case MINI_JSONB_MINUS_INFINITY: return rest.size ? MINI_CORRUPT : put(out, "null");
    case MINI_JSONB_SIGNED: return put_integer(rest, true, out);
    case MINI_JSONB_UNSIGNED: return put_integer(rest, false, out);
    case MINI_JSONB_DECIMAL: return put_decimal(rest, out);
    case MINI_JSONB_DOUBLE: {
      double value;
      if (rest.size != sizeof value) return MINI_CORRUPT;
      mini_store64(&value, load_big_endian(rest, false));
      return put_double(value, out);
    }
    default: return MINI_CORRUPT;
  }
}

/* ---- Containers ---- */

/* A place among a container's parts. */
typedef struct part_cursor {
  const uint8_t *entry;
  const uint8_t *payload;
} part_cursor;

static uint32_t load_word(const uint8_t *at) { return __builtin_bswap32(mini_load32(at)); }

static uint64_t payload_bytes(const uint8_t *entries, uint64_t count) {
  uint64_t size = 0;
  for (uint64_t i = 0; i < count; i++) size += load_word(entries + 4 * i) & MINI_JSONB_MAX_BYTES;
  return size;
}

static mini_status put_container(mini_bytes bytes, uint32_t depth, mini_buffer *out);

/* Prints the part at the cursor, and steps past it. */
static mini_status put_part(part_cursor *at, uint32_t depth, mini_buffer *out) {
  uint32_t entry = load_word(at->entry);
  mini_bytes payload = {at->payload, entry & MINI_JSONB_MAX_BYTES};
  *at = (part_cursor){at->entry + 4, at->payload + payload.size};
  switch (entry >> MINI_JSONB_TYPE_SHIFT) {
    case MINI_JSONB_NULL: return payload.size ? MINI_CORRUPT : put(out, "null");
    case MINI_JSONB_FALSE: return payload.size ? MINI_CORRUPT : put(out, "false");
    case MINI_JSONB_TRUE: return payload.size ? MINI_CORRUPT : put(out, "true");
    case MINI_JSONB_NUMBER: return put_number(payload, out);
    case MINI_JSONB_CONTAINER: return put_container(payload, depth, out);
    case MINI_JSONB_EXTENSION: return MINI_UNSUPPORTED;
    case MINI_JSONB_STRING:
      if (!mini_utf8_valid(out->context->cpu, payload.data, payload.size)) return MINI_CORRUPT;
      return mini_json_quote(payload, out);
    default: return MINI_CORRUPT;
  }
}

static mini_status put_array(part_cursor items, uint64_t count, uint32_t depth, mini_buffer *out) {
  MINI_TRY(put(out, "["));
  for (uint64_t i = 0; i < count; i++) {
    if (i > 0) MINI_TRY(put(out, ","));
    MINI_TRY(put_part(&items, depth, out));
  }
  return put(out, "]");
}

static mini_status put_object(part_cursor keys, uint64_t count, uint32_t depth, mini_buffer *out) {
  part_cursor values = {keys.entry + 4 * count, keys.payload + payload_bytes(keys.entry, count)};
  MINI_TRY(put(out, "{"));
  for (uint64_t i = 0; i < count; i++) {
    if (load_word(keys.entry) >> MINI_JSONB_TYPE_SHIFT != MINI_JSONB_STRING) return MINI_CORRUPT;
    if (i > 0) MINI_TRY(put(out, ","));
    MINI_TRY(put_part(&keys, depth, out));
    MINI_TRY(put(out, ":"));
    MINI_TRY(put_part(&values, depth, out));
  }
  return put(out, "}");
}

/* `depth` containers lie around this one. */
static mini_status put_container(mini_bytes bytes, uint32_t depth, mini_buffer *out) {
  if (bytes.size < 4) return MINI_CORRUPT;
  uint32_t header = load_word(bytes.data);
  uint32_t kind = header >> MINI_JSONB_KIND_SHIFT;
  uint64_t count = header & ((1U << MINI_JSONB_KIND_SHIFT) - 1);
  uint64_t entries = kind == MINI_JSONB_SCALAR ? 1 : kind == MINI_JSONB_OBJECT ? 2 * count : count;
  uint64_t start = 4 + 4 * entries;
  if (start > bytes.size || payload_bytes(bytes.data + 4, entries) != bytes.size - start) {
    return MINI_CORRUPT;
  }
  if (depth == MINI_JSON_MAX_DEPTH) return MINI_LIMIT;
  part_cursor first = {bytes.data + 4, bytes.data + start};
  switch (kind) {
    case MINI_JSONB_SCALAR: return depth || count ? MINI_CORRUPT : put_part(&first, 1, out);
    case MINI_JSONB_ARRAY: return put_array(first, count, depth + 1, out);
    case MINI_JSONB_OBJECT: return put_object(first, count, depth + 1, out);
    default: return MINI_CORRUPT;
  }
}

static bool is_json_text(mini_bytes text) {
  mini_json_reader reader = {.text = text};
  mini_json_token token;
  mini_error ignored;
  do {
    if (mini_json_next(&reader, &token, &ignored) != MINI_OK) return false;
  } while (token.kind != MINI_JSON_END);
  return true;
}

/* Lance prints no bytes as null, and passes on text that was stored without being encoded. */
mini_status mini_jsonb_to_text(mini_bytes jsonb, mini_buffer *out, mini_error *err) {
  uint64_t start = out->size;
  mini_status status = jsonb.size ? put_container(jsonb, 0, out) : put(out, "null");
  if (status != MINI_OK) out->size = start;
  switch (status) {
    case MINI_LIMIT:
      return mini_fail(err, status, "the JSON nests more than %d deep", MINI_JSON_MAX_DEPTH);
    case MINI_UNSUPPORTED:
      return mini_fail(err, status, "the JSONB holds a type that JSON text lacks");
    case MINI_CORRUPT:
      if (is_json_text(jsonb)) return mini_buffer_append(out, jsonb.data, jsonb.size);
      return mini_fail(err, status, "a value is neither JSONB nor JSON text");
    default: return status;
  }
}
