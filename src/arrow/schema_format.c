#include "arrow/schema_format.h"

#include <stdio.h>

#include "base/error.h"
#include "kernels/utf8.h"

/* The most common come first. */
static const mini_simple_type simple_types[] = {
    {"l", "int64", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"g", "double", MINI_KIND_FIXED, MINI_NUMBER_FLOAT, 8},
    {"u", "string", MINI_KIND_BINARY, MINI_NUMBER_NONE, 4},
    {"i", "int32", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 4},
    {"f", "float", MINI_KIND_FIXED, MINI_NUMBER_FLOAT, 4},
    {"b", "bool", MINI_KIND_BOOL, MINI_NUMBER_NONE, 0},
    {"+s", "struct", MINI_KIND_STRUCT, MINI_NUMBER_NONE, 0},
    {"+l", "list", MINI_KIND_LIST, MINI_NUMBER_NONE, 4},
    {"+l", "list.struct", MINI_KIND_LIST, MINI_NUMBER_NONE, 4},
    {"+L", "large_list", MINI_KIND_LIST, MINI_NUMBER_NONE, 8},
    {"+L", "large_list.struct", MINI_KIND_LIST, MINI_NUMBER_NONE, 8},
    {"+m", "map", MINI_KIND_LIST, MINI_NUMBER_NONE, 4},
    {"U", "large_string", MINI_KIND_BINARY, MINI_NUMBER_NONE, 8},
    {"z", "binary", MINI_KIND_BINARY, MINI_NUMBER_NONE, 4},
    {"Z", "large_binary", MINI_KIND_BINARY, MINI_NUMBER_NONE, 8},
    {"c", "int8", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 1},
    {"s", "int16", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 2},
    {"C", "uint8", MINI_KIND_FIXED, MINI_NUMBER_UNSIGNED, 1},
    {"S", "uint16", MINI_KIND_FIXED, MINI_NUMBER_UNSIGNED, 2},
    {"I", "uint32", MINI_KIND_FIXED, MINI_NUMBER_UNSIGNED, 4},
    {"L", "uint64", MINI_KIND_FIXED, MINI_NUMBER_UNSIGNED, 8},
    {"e", "halffloat", MINI_KIND_FIXED, MINI_NUMBER_FLOAT, 2},
    {"n", "null", MINI_KIND_NULL, MINI_NUMBER_NONE, 0},
    {"tdD", "date32:day", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 4},
    {"tdm", "date64:ms", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"tts", "time32:s", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 4},
    {"ttm", "time32:ms", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 4},
    {"ttu", "time64:us", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"ttn", "time64:ns", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"tDs", "duration:s", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"tDm", "duration:ms", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"tDu", "duration:us", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
    {"tDn", "duration:ns", MINI_KIND_FIXED, MINI_NUMBER_SIGNED, 8},
};

/* Lance has no name for these: see arrow/original.h. */
static const mini_simple_type unnamed_types[] = {
    {"tiM", NULL, MINI_KIND_FIXED, MINI_NUMBER_NONE, 4},
    {"tiD", NULL, MINI_KIND_FIXED, MINI_NUMBER_NONE, 8},
    {"tin", NULL, MINI_KIND_FIXED, MINI_NUMBER_NONE, 16},
    {"+vl", NULL, MINI_KIND_LIST, MINI_NUMBER_NONE, 4},
    {"+vL", NULL, MINI_KIND_LIST, MINI_NUMBER_NONE, 8},
    {"+r", NULL, MINI_KIND_STRUCT, MINI_NUMBER_NONE, 0},
};

const mini_simple_type *mini_simple_type_by_format(const char *format) {
  for (size_t i = 0; i < MINI_COUNT_OF(simple_types); i++) {
    const mini_simple_type *type = &simple_types[i];
    if (type->format[0] == format[0] && strcmp(type->format, format) == 0) return type;
  }
  return NULL;
}

const mini_simple_type *mini_simple_type_by_name(mini_bytes logical_type) {
  for (size_t i = 0; i < MINI_COUNT_OF(simple_types) && logical_type.size > 0; i++) {
    const uint8_t *name = (const uint8_t *)simple_types[i].logical_type;
    if (name[0] != logical_type.data[0]) continue;
    mini_bytes candidate = {name, strlen(simple_types[i].logical_type)};
    if (mini_bytes_equal(candidate, logical_type)) return &simple_types[i];
  }
  return NULL;
}

void mini_simple_type_apply(const mini_simple_type *type, mini_field *field) {
  field->format = type->format;
  field->kind = type->kind;
  field->number = type->number;
  field->width = type->width;
  field->utf8 = type->format[0] == 'u' || type->format[0] == 'U';
  field->map = type->kind == MINI_KIND_LIST && type->format[1] == 'm';
}

bool mini_parse_int32(const char **text, int32_t *out) {
  const char *at = *text;
  bool negative = *at == '-';
  if (negative || *at == '+') at++;
  const char *digits = at;
  int64_t value = 0;
  for (; *at >= '0' && *at <= '9'; at++) {
    value = 10 * value + (*at - '0');
    if (value > (int64_t)INT32_MAX + negative) return false;
  }
  if (at == digits) return false;
  *out = (int32_t)(negative ? -value : value);
  *text = at;
  return true;
}

int32_t mini_decimal_precision(const mini_field *field) {
  const char *text = field->format + strlen("d:");
  int32_t precision = 0;
  return mini_parse_int32(&text, &precision) ? precision : 0;
}

static bool skip(const char **text, const char *prefix) {
  size_t size = strlen(prefix);
  if (strncmp(*text, prefix, size) != 0) return false;
  *text += size;
  return true;
}

static mini_status malformed(const char *format, mini_error *err) {
  return mini_fail(err, MINI_INVALID_ARGUMENT, "\"%.80s\" is not a valid Arrow format string",
                   format);
}

/* "d:precision,scale" or "d:precision,scale,bits". */
static mini_status parse_decimal(const char *format, mini_field *field, mini_format_text *spare,
                                 mini_error *err) {
  const char *rest = format + strlen("d:");
  int32_t precision;
  int32_t bits = 128;
  if (!mini_parse_int32(&rest, &precision) || !skip(&rest, ",") ||
      !mini_parse_int32(&rest, &field->scale) ||
      (skip(&rest, ",") && !mini_parse_int32(&rest, &bits)) || *rest) {
    return malformed(format, err);
  }
  int32_t most_digits = bits == 32 ? 9 : bits == 64 ? 18 : bits == 128 ? 38 : bits == 256 ? 76 : 0;
  if (precision < 1 || precision > most_digits) return malformed(format, err);
  if (field->scale < INT8_MIN || field->scale > INT8_MAX) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "Lance files cannot hold a decimal of scale %" PRId32
                     "; cast it to a scale from -128 to 127, or to string",
                     field->scale);
  }
  (void)snprintf(spare->text, sizeof spare->text, "d:%d,%d,%d", (int)precision, (int)field->scale,
                 (int)bits);
  if (bits == 128) *strrchr(spare->text, ',') = '\0';
  field->format = spare->text;
  field->kind = MINI_KIND_FIXED;
  field->number = MINI_NUMBER_DECIMAL;
  field->width = (uint32_t)bits / 8;
  return MINI_OK;
}

/* "w:bytes" or "+w:items". */
static mini_status parse_fixed_size(const char *format, mini_field *field, mini_format_text *spare,
                                    mini_error *err) {
  const char *rest = strchr(format, ':') + 1;
  int32_t size;
  if (!mini_parse_int32(&rest, &size) || size < 0 || *rest) return malformed(format, err);
  bool list = format[0] == '+';
  (void)snprintf(spare->text, sizeof spare->text, "%sw:%d", list ? "+" : "", (int)size);
  field->format = spare->text;
  field->kind = list ? MINI_KIND_FIXED_LIST : MINI_KIND_FIXED;
  field->width = (uint32_t)size;
  return MINI_OK;
}

/* "ts", a letter for the unit, a colon and perhaps a time zone. */
static mini_status parse_timestamp(const char *format, mini_field *field, mini_error *err) {
  if (!format[2] || !strchr("smun", format[2]) || format[3] != ':' ||
      !mini_utf8_valid(0, (const uint8_t *)format, strlen(format))) {
    return malformed(format, err);
  }
  field->format = format;
  field->kind = MINI_KIND_FIXED;
  field->number = MINI_NUMBER_SIGNED;
  field->width = 8;
  return MINI_OK;
}

mini_status mini_format_parse(const char *format, mini_field *field, mini_format_text *spare,
                              mini_error *err) {
  field->view = strcmp(format, "vu") == 0 || strcmp(format, "vz") == 0;
  const mini_simple_type *simple = mini_simple_type_by_format(format + field->view);
  if (simple) {
    mini_simple_type_apply(simple, field);
    return MINI_OK;
  }
  const char *rest = format;
  if (skip(&rest, "ts")) return parse_timestamp(format, field, err);
  if (skip(&rest, "d:")) return parse_decimal(format, field, spare, err);
  if (skip(&rest, "w:") || skip(&rest, "+w:")) return parse_fixed_size(format, field, spare, err);
  for (size_t i = 0; i < MINI_COUNT_OF(unnamed_types); i++) {
    if (strcmp(format, unnamed_types[i].format) != 0) continue;
    mini_simple_type_apply(&unnamed_types[i], field);
    return MINI_OK;
  }
  if (skip(&rest, "+ud:") || skip(&rest, "+us:")) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "Lance files cannot hold the type %s_union; cast it to a struct with a "
                     "nullable field for each member",
                     format[2] == 'd' ? "dense" : "sparse");
  }
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the Arrow format string \"%.80s\" names no type that libmini knows", format);
}
