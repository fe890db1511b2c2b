#include "type.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "number.h"
#include "unicode.h"

/* Arrow's format strings. One that ends in a colon goes on with parameters. */
static const struct {
  const char *format;
  type_kind kind;
  uint8_t width;
  uint8_t scale;
} formats[] = {
    {"n", TYPE_NULL, 0, 0},         {"b", TYPE_BOOL, 0, 0},         {"c", TYPE_SIGNED, 1, 0},
    {"C", TYPE_UNSIGNED, 1, 0},     {"s", TYPE_SIGNED, 2, 0},       {"S", TYPE_UNSIGNED, 2, 0},
    {"i", TYPE_SIGNED, 4, 0},       {"I", TYPE_UNSIGNED, 4, 0},     {"l", TYPE_SIGNED, 8, 0},
    {"L", TYPE_UNSIGNED, 8, 0},     {"e", TYPE_FLOAT, 2, 0},        {"f", TYPE_FLOAT, 4, 0},
    {"g", TYPE_FLOAT, 8, 0},        {"d:", TYPE_DECIMAL, 16, 0},    {"tdD", TYPE_DATE, 4, 0},
    {"tdm", TYPE_DATE, 8, 0},       {"tts", TYPE_TIME, 4, 0},       {"ttm", TYPE_TIME, 4, 3},
    {"ttu", TYPE_TIME, 8, 6},       {"ttn", TYPE_TIME, 8, 9},       {"tss:", TYPE_TIMESTAMP, 8, 0},
    {"tsm:", TYPE_TIMESTAMP, 8, 3}, {"tsu:", TYPE_TIMESTAMP, 8, 6}, {"tsn:", TYPE_TIMESTAMP, 8, 9},
    {"tDs", TYPE_DURATION, 8, 0},   {"tDm", TYPE_DURATION, 8, 3},   {"tDu", TYPE_DURATION, 8, 6},
    {"tDn", TYPE_DURATION, 8, 9},   {"u", TYPE_STRING, 4, 0},       {"U", TYPE_STRING, 8, 0},
    {"z", TYPE_BINARY, 4, 0},       {"Z", TYPE_BINARY, 8, 0},       {"w:", TYPE_FIXED_BINARY, 0, 0},
    {"+w:", TYPE_FIXED_LIST, 0, 0}, {"+l", TYPE_LIST, 4, 0},        {"+L", TYPE_LIST, 8, 0},
    {"+m", TYPE_LIST, 4, 0},        {"+s", TYPE_STRUCT, 0, 0},
};

/* "precision,scale" or "precision,scale,bits" */
static bool parse_decimal(const char *parameters, type *out) {
  const char *comma = strchr(parameters, ',');
  if (!comma) return false;
  char *end = NULL;
  out->scale = (int32_t)strtol(comma + 1, &end, 10);
  if (*end == ',') out->width = strtoul(end + 1, NULL, 10) / 8;
  return out->width == 4 || out->width == 8 || out->width == 16 || out->width == 32;
}

static bool parse_parameters(const char *parameters, type *out) {
  if (out->kind == TYPE_DECIMAL) return parse_decimal(parameters, out);
  if (out->kind == TYPE_TIMESTAMP) {
    out->zoned = parameters[0] != '\0';
  } else {
    out->width = strtoul(parameters, NULL, 10);
  }
  return true;
}

static bool parse_format(const char *format, type *out) {
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    size_t size = strlen(formats[i].format);
    bool has_parameters = formats[i].format[size - 1] == ':';
    if (strncmp(format, formats[i].format, size + !has_parameters) != 0) continue;
    *out = (type){.kind = formats[i].kind, .width = formats[i].width, .scale = formats[i].scale};
    return !has_parameters || parse_parameters(format + size, out);
  }
  return false;
}

mini_status type_parse(const struct ArrowSchema *schema, type *out, mini_error *err) {
  const char *name = schema->name ? schema->name : "";
  *out = (type){0};
  if (!parse_format(schema->format, out)) {
    (void)snprintf(err->message, sizeof err->message,
                   "cannot print the Arrow type \"%.100s\" of field \"%.200s\"", schema->format,
                   name);
    return MINI_UNSUPPORTED;
  }
  add_escaped(&out->key, name, ESCAPE_JSON);
  text_add(&out->key, ":");
  if (schema->dictionary) out->kind = TYPE_DICTIONARY;
  struct ArrowSchema *const *children = schema->dictionary ? &schema->dictionary : schema->children;
  size_t count = schema->dictionary ? 1 : (size_t)schema->n_children;
  out->children = resize(NULL, count, sizeof(type));
  for (size_t i = 0; i < count; i++) {
    out->child_count++;
    mini_status status = type_parse(children[i], &out->children[i], err);
    if (status != MINI_OK) return status;
    if (strcmp(schema->format, "+m") == 0) out->children[i].kind = TYPE_PAIR;
  }
  return MINI_OK;
}

void type_free(type *parsed) {
  for (size_t i = 0; i < parsed->child_count; i++) type_free(&parsed->children[i]);
  free(parsed->children);
  text_free(&parsed->key);
}

const type *type_of_values(const type *of) {
  return of->kind == TYPE_DICTIONARY ? type_of_values(of->children) : of;
}

/* Metadata is a count, then each key and value after its size; all three are 32-bit numbers. */
static size_t take_size(metadata_cursor *cursor) {
  size_t size = load_unsigned((const uint8_t *)cursor->next, 4);
  cursor->next += 4;
  return size;
}

static const char *take_string(metadata_cursor *cursor, size_t *size) {
  *size = take_size(cursor);
  cursor->next += *size;
  return cursor->next - *size;
}

metadata_cursor metadata_of(const struct ArrowSchema *schema) {
  metadata_cursor cursor = {.next = schema ? schema->metadata : NULL};
  if (cursor.next) cursor.left = take_size(&cursor);
  return cursor;
}

bool metadata_next(metadata_cursor *cursor) {
  if (cursor->left == 0) return false;
  cursor->left--;
  cursor->key = take_string(cursor, &cursor->key_size);
  cursor->value = take_string(cursor, &cursor->value_size);
  return true;
}
