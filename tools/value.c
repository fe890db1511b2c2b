#include "value.h"

#include <stdlib.h>
#include <string.h>

#include "number.h"
#include "unicode.h"

/* The type that a value is printed as: that of a dictionary's values, or else its own. */
static const struct ArrowSchema *type_of_values(const struct ArrowSchema *field) {
  return field->dictionary ? type_of_values(field->dictionary) : field;
}

json_keys json_keys_of(const struct ArrowSchema *field) {
  const struct ArrowSchema *type = type_of_values(field);
  json_keys keys = {.child_count = (size_t)type->n_children};
  add_escaped(&keys.own, field->name ? field->name : "", ESCAPE_JSON);
  text_add(&keys.own, ":");
  keys.children = resize(NULL, keys.child_count, sizeof(json_keys));
  for (size_t i = 0; i < keys.child_count; i++) keys.children[i] = json_keys_of(type->children[i]);
  if (keys.child_count == 1 && strcmp(type->format, "+m") == 0) {
    const json_keys *entry = keys.children;
    for (size_t i = 0; i < entry->child_count; i++) text_free(&entry->children[i].own);
  }
  return keys;
}

void json_keys_free(json_keys *keys) {
  for (size_t i = 0; i < keys->child_count; i++) json_keys_free(&keys->children[i]);
  free(keys->children);
  text_free(&keys->own);
}

bool may_be_cut(const struct ArrowSchema *field) {
  int32_t kind = mini_value_kind(field);
  return kind == MINI_VALUE_STRING || kind == MINI_VALUE_BYTES || kind == MINI_VALUE_LIST ||
         kind == MINI_VALUE_STRUCT;
}

/* Whether a reader could take the bare string for something else, or miss part of it. */
static bool needs_quotes(const char *string, size_t size) {
  if (size == 0 || (size == 4 && memcmp(string, "null", 4) == 0)) return true;
  return string[0] == '"' || string[0] == ' ' || string[size - 1] == ' ';
}

static void add_string(text *out, mini_bytes bytes, value_style style) {
  const char *string = (const char *)bytes.data;
  bool json = style == VALUE_JSON || needs_quotes(string, bytes.size);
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
static void add_spelled(text *out, const mini_value *value, const char *quote) {
  char spelled[MINI_VALUE_TEXT_SIZE];
  text_add(out, quote);
  if (value->kind == MINI_VALUE_BYTES) {
    add_hex(out, value->as_bytes);
  } else {
    text_add_bytes(out, spelled, mini_value_print(value, spelled, sizeof spelled));
  }
  text_add(out, quote);
}

static size_t width_of_float(const struct ArrowSchema *field) {
  char letter = type_of_values(field)->format[0];
  return letter == 'e' ? 2 : letter == 'f' ? 4 : 8;
}

static void add_scalar(text *out, const mini_value *value, const struct ArrowSchema *field,
                       value_style style) {
  const char *quote = style == VALUE_JSON ? "\"" : "";
  switch (value->kind) {
    case MINI_VALUE_NONE: text_add(out, "null"); break;
    case MINI_VALUE_BOOL: text_add(out, value->as_int ? "true" : "false"); break;
    case MINI_VALUE_INT: add_signed(out, value->as_int); break;
    case MINI_VALUE_UINT: add_unsigned(out, value->as_uint); break;
    case MINI_VALUE_DOUBLE: add_float(out, value->as_double, width_of_float(field), quote); break;
    case MINI_VALUE_STRING: add_string(out, value->as_bytes, style); break;
    default: add_spelled(out, value, quote); break;
  }
}

void add_cell(text *out, const mini_cell *cell, const json_keys *keys, value_style style) {
  mini_value value = mini_cell_value(cell);
  bool is_struct = value.kind == MINI_VALUE_STRUCT;
  if (!is_struct && value.kind != MINI_VALUE_LIST) {
    add_scalar(out, &value, cell->schema, style);
    return;
  }
  bool named = is_struct && (keys->child_count == 0 || keys->children[0].own.size > 0);
  text_add(out, named ? "{" : "[");
  for (uint64_t i = 0; i < value.as_uint && !text_is_full(out); i++) {
    mini_cell child = mini_cell_child(cell, i);
    const json_keys *inner = &keys->children[is_struct ? i : 0];
    if (i > 0) text_add(out, ",");
    if (named) text_add_bytes(out, inner->own.data, inner->own.size);
    add_cell(out, &child, inner, VALUE_JSON);
  }
  text_add(out, named ? "}" : "]");
}

/* Statistics give a boolean or a time as a bare integer, and a string as bytes. The integer's low
 * bytes are what an array of the field's type would hold, so it is read as an array of one row. */
void add_bound(text *out, const mini_value *bound, const struct ArrowSchema *field,
               value_style style) {
  mini_value value = *bound;
  int32_t kind = mini_value_kind(field);
  if (value.kind == MINI_VALUE_BYTES && kind == MINI_VALUE_STRING) value.kind = kind;
  if (value.kind == MINI_VALUE_INT && kind != MINI_VALUE_INT) {
    struct ArrowArray one = {.length = 1, .buffers = (const void *[]){NULL, &bound->as_int}};
    value = mini_cell_value(&(mini_cell){type_of_values(field), &one, 0});
  }
  add_scalar(out, &value, field, style);
}
