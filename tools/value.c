#include "value.h"

#include <string.h>

#include "calendar.h"
#include "number.h"
#include "unicode.h"

/* A place in an array; `index` includes the array's offset. */
typedef struct slot {
  const type *type;
  const struct ArrowArray *array;
  size_t index;
} slot;

static void add_value(text *out, slot value, bool quoted);

static slot slot_at(const type *of, const struct ArrowArray *array, size_t row) {
  return (slot){of, array, (size_t)array->offset + row};
}

static slot child_at(slot parent, size_t child, size_t row) {
  return slot_at(&parent.type->children[child], parent.array->children[child], row);
}

static bool bit_at(const void *bitmap, size_t index) {
  return ((const uint8_t *)bitmap)[index / 8] >> (index % 8) & 1;
}

static bool is_null(slot value) {
  if (value.type->kind == TYPE_NULL) return true;
  const void *validity = value.array->buffers[0];
  return validity && !bit_at(validity, value.index);
}

/* The value, key or first offset of the slot. */
static const uint8_t *bytes_at(slot value) {
  return (const uint8_t *)value.array->buffers[1] + value.index * value.type->width;
}

static int64_t signed_at(slot value) { return load_signed(bytes_at(value), value.type->width); }

static uint64_t unsigned_at(slot value) {
  return load_unsigned(bytes_at(value), value.type->width);
}

/* Where the items of a list, or the bytes of a string, lie. */
static mini_range extent_of(slot value) {
  size_t width = value.type->width;
  if (value.type->kind == TYPE_FIXED_LIST || value.type->kind == TYPE_FIXED_BINARY) {
    return (mini_range){value.index * width, (value.index + 1) * width};
  }
  return (mini_range){unsigned_at(value), load_unsigned(bytes_at(value) + width, width)};
}

static mini_bytes contents_of(slot value) {
  mini_range extent = extent_of(value);
  if (extent.start == extent.stop) return (mini_bytes){(const uint8_t *)"", 0};
  const uint8_t *data = value.array->buffers[value.type->kind == TYPE_FIXED_BINARY ? 1 : 2];
  return (mini_bytes){data + extent.start, extent.stop - extent.start};
}

/* Whether a reader could take the bare string for something else, or miss part of it. */
static bool needs_quotes(const char *string, size_t size) {
  if (size == 0 || (size == 4 && memcmp(string, "null", 4) == 0)) return true;
  return string[0] == '"' || string[0] == ' ' || string[size - 1] == ' ';
}

static void add_string(text *out, mini_bytes bytes, bool quoted) {
  const char *string = (const char *)bytes.data;
  bool json = quoted || needs_quotes(string, bytes.size);
  add_escaped_bytes(out, string, bytes.size, json ? ESCAPE_JSON : ESCAPE_PLAIN);
}

static void add_hex(text *out, mini_bytes bytes) {
  static const char digits[] = "0123456789abcdef";
  for (size_t i = 0; i < bytes.size && !text_is_full(out); i++) {
    char pair[] = {digits[bytes.data[i] >> 4], digits[bytes.data[i] & 15]};
    text_add_bytes(out, pair, sizeof pair);
  }
}

/* A value that JSON has no type for, and whose spelling needs no escape. */
static void add_spelled(text *out, slot value) {
  const type *of = value.type;
  switch (of->kind) {
    case TYPE_DECIMAL: add_decimal(out, bytes_at(value), of->width, of->scale); break;
    case TYPE_DATE:
      (of->width == 4 ? add_date : add_date_of_milliseconds)(out, signed_at(value));
      break;
    case TYPE_TIME: add_time(out, signed_at(value), of->scale); break;
    case TYPE_TIMESTAMP:
      add_timestamp(out, signed_at(value), of->scale);
      if (of->zoned) text_add(out, "Z");
      break;
    case TYPE_DURATION: add_duration(out, signed_at(value), of->scale); break;
    default: add_hex(out, contents_of(value)); break;
  }
}

static void add_list(text *out, slot list) {
  mini_range items = extent_of(list);
  text_add(out, "[");
  for (size_t i = items.start; i < items.stop && !text_is_full(out); i++) {
    if (i > items.start) text_add(out, ",");
    add_value(out, child_at(list, 0, i), true);
  }
  text_add(out, "]");
}

static void add_members(text *out, slot parent) {
  bool named = parent.type->kind == TYPE_STRUCT;
  text_add(out, named ? "{" : "[");
  for (size_t i = 0; i < parent.type->child_count && !text_is_full(out); i++) {
    slot member = child_at(parent, i, parent.index);
    if (i > 0) text_add(out, ",");
    if (named) text_add_bytes(out, member.type->key.data, member.type->key.size);
    add_value(out, member, true);
  }
  text_add(out, named ? "}" : "]");
}

static void add_value(text *out, slot value, bool quoted) {
  if (is_null(value)) {
    text_add(out, "null");
    return;
  }
  const type *of = value.type;
  const char *quote = quoted ? "\"" : "";
  switch (of->kind) {
    case TYPE_BOOL:
      text_add(out, bit_at(value.array->buffers[1], value.index) ? "true" : "false");
      break;
    case TYPE_SIGNED: add_signed(out, signed_at(value)); break;
    case TYPE_UNSIGNED: add_unsigned(out, unsigned_at(value)); break;
    case TYPE_FLOAT: add_float(out, bytes_at(value), of->width, quote); break;
    case TYPE_STRING: add_string(out, contents_of(value), quoted); break;
    case TYPE_DICTIONARY: /* a valid key is never negative, so its sign does not matter */
      add_value(out, slot_at(of->children, value.array->dictionary, unsigned_at(value)), quoted);
      break;
    case TYPE_LIST:
    case TYPE_FIXED_LIST: add_list(out, value); break;
    case TYPE_STRUCT:
    case TYPE_PAIR: add_members(out, value); break;
    default:
      text_add(out, quote);
      add_spelled(out, value);
      text_add(out, quote);
      break;
  }
}

void add_json_value(text *out, const type *of, const struct ArrowArray *array, size_t row) {
  add_value(out, slot_at(of, array, row), true);
}

void add_plain_value(text *out, const type *of, const struct ArrowArray *array, size_t row) {
  add_value(out, slot_at(of, array, row), false);
}
