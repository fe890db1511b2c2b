#include "meta/logical_type.h"

#include <stdarg.h>
#include <stdio.h>

#include "arrow/schema_format.h"
#include "base/error.h"
#include "kernels/utf8.h"
#include "meta/storage.h"

/* Arrow spells each unit by its first letter. */
static const char *const time_units[] = {"s", "ms", "us", "ns"};

#define NO_ZONE "-"

MINI_PRINTF(3, 4)
static mini_status print(mini_arena *arena, const char **out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  if (size < 0) return MINI_NO_MEMORY; /* it would pass 2 GiB */
  char *text = mini_arena_alloc(arena, (uint64_t)size + 1);
  if (!text) return mini_arena_failure(arena);
  va_start(arguments, format);
  (void)vsnprintf(text, (size_t)size + 1, format, arguments);
  va_end(arguments);
  *out = text;
  return MINI_OK;
}

/* ---- Naming ---- */

static mini_status name_fixed(const mini_field *field, mini_arena *arena, const char **out) {
  if (field->number == MINI_NUMBER_DECIMAL) {
    return print(arena, out, "decimal:%" PRIu32 ":%" PRId32 ":%" PRId32, 8 * field->width,
                 mini_decimal_precision(field), field->scale);
  }
  if (field->number == MINI_NUMBER_NONE) {
    return print(arena, out, "fixed_size_binary:%" PRIu32, field->width);
  }
  size_t unit = 0;
  while (unit + 1 < MINI_COUNT_OF(time_units) && time_units[unit][0] != field->format[2]) unit++;
  const char *zone = field->format + strlen("tss:");
  return print(arena, out, "timestamp:%s:%s", time_units[unit], *zone ? zone : NO_ZONE);
}

static mini_status name_type(const mini_field *field, mini_arena *arena, const char **out) {
  const mini_simple_type *simple = mini_simple_type_by_format(field->format);
  const mini_field *child = field->children;
  const char *inner = MINI_EXTENSION_BFLOAT16;
  switch (field->kind) {
    case MINI_KIND_DICTIONARY:
      MINI_TRY(name_type(child, arena, &inner));
      return print(arena, out, "dict:%s:%s:false", inner, simple->logical_type);
    case MINI_KIND_FIXED_LIST:
      if (strcmp(child->format, "w:2") != 0 || !mini_field_has_extension(child, inner)) {
        MINI_TRY(name_type(child, arena, &inner));
      }
      return print(arena, out, "fixed_size_list:%s:%" PRIu32, inner, field->width);
    case MINI_KIND_LIST:
      if (field->map || child->kind != MINI_KIND_STRUCT) break;
      return print(arena, out, "%s.struct", simple->logical_type);
    default: break;
  }
  if (!simple) return name_fixed(field, arena, out);
  *out = simple->logical_type;
  return MINI_OK;
}

mini_status mini_logical_type_name(mini_field *field, mini_arena *arena) {
  if (mini_field_is_large_binary(field) && mini_field_has_extension(field, MINI_EXTENSION_JSON)) {
    field->logical_type = "json";
    return MINI_OK;
  }
  return name_type(field, arena, &field->logical_type);
}

/* ---- Parsing ---- */

/* These functions give MINI_CORRUPT, with no message, for a name that makes no sense. */

static bool take_prefix(mini_bytes *text, const char *prefix) {
  size_t size = strlen(prefix);
  if (text->size < size || memcmp(text->data, prefix, size) != 0) return false;
  *text = (mini_bytes){text->data + size, text->size - size};
  return true;
}

/* Splits off what follows the last colon. What comes before it may hold others. */
static bool take_last(mini_bytes *text, mini_bytes *last) {
  for (size_t i = text->size; i-- > 0;) {
    if (text->data[i] != ':') continue;
    *last = (mini_bytes){text->data + i + 1, text->size - i - 1};
    text->size = i;
    return true;
  }
  return false;
}

/* For "%.*s", of text that has been found to be shorter than 2 GiB. */
#define TEXT(bytes) (int)(bytes).size, (const char *)(bytes).data

/* Going through Arrow's spelling means that only types which Arrow accepts are exported. */
static mini_status apply_format(const char *format, mini_field *field, mini_arena *arena) {
  mini_format_text spare;
  mini_error ignored;
  if (mini_format_parse(format, field, &spare, &ignored) != MINI_OK) return MINI_CORRUPT;
  if (field->format != spare.text) return MINI_OK;
  return print(arena, &field->format, "%s", spare.text);
}

static mini_status parse_sized(const char *prefix, mini_bytes size, mini_field *field,
                               mini_arena *arena) {
  const char *format;
  MINI_TRY(print(arena, &format, "%s%.*s", prefix, TEXT(size)));
  return apply_format(format, field, arena);
}

/* "bits:precision:scale" */
static mini_status parse_decimal(mini_bytes rest, mini_field *field, mini_arena *arena) {
  mini_bytes precision;
  mini_bytes scale;
  if (!take_last(&rest, &scale) || !take_last(&rest, &precision)) return MINI_CORRUPT;
  const char *format;
  MINI_TRY(print(arena, &format, "d:%.*s,%.*s,%.*s", TEXT(precision), TEXT(scale), TEXT(rest)));
  MINI_TRY(apply_format(format, field, arena));
  return field->width >= 16 ? MINI_OK : MINI_CORRUPT;
}

/* "unit:zone", or in the oldest files just the unit. */
static mini_status parse_timestamp(mini_bytes rest, mini_field *field, mini_arena *arena) {
  for (size_t i = 0; i < MINI_COUNT_OF(time_units); i++) {
    if (!take_prefix(&rest, time_units[i])) continue;
    if (rest.size > 0 && !take_prefix(&rest, ":")) break;
    if (mini_text_is(&rest, NO_ZONE)) rest.size = 0;
    const char *format;
    MINI_TRY(print(arena, &format, "ts%c:%.*s", time_units[i][0], TEXT(rest)));
    return apply_format(format, field, arena);
  }
  return MINI_CORRUPT;
}

static mini_status parse_type(mini_bytes name, uint32_t depth_left, mini_field *field,
                              mini_arena *arena);

static mini_status parse_inner(mini_bytes type, const char *name, uint32_t depth_left,
                               mini_field *field, mini_arena *arena) {
  if (depth_left == 0) return MINI_LIMIT;
  mini_field *inner = mini_arena_alloc(arena, sizeof *inner);
  if (!inner) return mini_arena_failure(arena);
  *inner = (mini_field){
      .name = name, .nullable = true, .storage = MINI_STORED_INSIDE, .id = -1, .parent = field};
  field->children = inner;
  field->child_count = 1;
  return parse_type(type, depth_left - 1, inner, arena);
}

/* "item:size" */
static mini_status parse_fixed_list(mini_bytes rest, uint32_t depth_left, mini_field *field,
                                    mini_arena *arena) {
  mini_bytes size;
  if (!take_last(&rest, &size)) return MINI_CORRUPT;
  MINI_TRY(parse_sized("+w:", size, field, arena));
  if (field->width == 0) return MINI_CORRUPT;
  if (mini_text_is(&rest, "struct")) return MINI_OK;
  MINI_TRY(parse_inner(rest, "item", depth_left, field, arena));
  const mini_field *item = field->children;
  /* No codec holds strings here, but Lance writes such a column while it has only nulls. */
  bool fixed = item->kind == MINI_KIND_NULL || item->kind == MINI_KIND_BOOL ||
               item->kind == MINI_KIND_BINARY ||
               (item->kind == MINI_KIND_FIXED && item->width > 0) ||
               (item->kind == MINI_KIND_FIXED_LIST && item->child_count > 0);
  return fixed ? MINI_OK : MINI_CORRUPT;
}

/* "values:keys:ordered", of which Lance ignores the last. */
static mini_status parse_dictionary(mini_bytes rest, uint32_t depth_left, mini_field *field,
                                    mini_arena *arena) {
  mini_bytes ordered;
  mini_bytes keys;
  if (!take_last(&rest, &ordered) || !take_last(&rest, &keys)) return MINI_CORRUPT;
  const mini_simple_type *key = mini_simple_type_by_name(keys);
  if (!key || !strchr("csilCSIL", key->format[0])) return MINI_CORRUPT;
  mini_simple_type_apply(key, field);
  field->kind = MINI_KIND_DICTIONARY;
  MINI_TRY(parse_inner(rest, "", depth_left, field, arena));
  const mini_field *values = field->children;
  bool plain = values->kind == MINI_KIND_NULL || values->kind == MINI_KIND_BOOL ||
               values->kind == MINI_KIND_BINARY ||
               (values->kind == MINI_KIND_FIXED && values->width > 0);
  return plain ? MINI_OK : MINI_CORRUPT;
}

static mini_status imply(mini_field *field, const char *key, const char *value, mini_arena *arena) {
  return mini_field_metadata(field, key) ? MINI_OK
                                         : mini_field_set_metadata(field, key, value, arena);
}

static mini_status parse_type(mini_bytes name, uint32_t depth_left, mini_field *field,
                              mini_arena *arena) {
  const mini_simple_type *simple = mini_simple_type_by_name(name);
  if (simple) {
    mini_simple_type_apply(simple, field);
    return MINI_OK;
  }
  if (take_prefix(&name, "timestamp:")) return parse_timestamp(name, field, arena);
  if (take_prefix(&name, "decimal:")) return parse_decimal(name, field, arena);
  if (take_prefix(&name, "fixed_size_binary:")) return parse_sized("w:", name, field, arena);
  if (take_prefix(&name, "fixed_size_list:"))
    return parse_fixed_list(name, depth_left, field, arena);
  if (take_prefix(&name, "dict:")) return parse_dictionary(name, depth_left, field, arena);
  if (mini_text_is(&name, "json")) {
    MINI_TRY(imply(field, MINI_KEY_EXTENSION_NAME, MINI_EXTENSION_JSON, arena));
    return apply_format("Z", field, arena);
  }
  if (mini_text_is(&name, "blob")) {
    MINI_TRY(imply(field, MINI_KEY_BLOB, "true", arena));
    return apply_format("Z", field, arena);
  }
  if (!mini_text_is(&name, MINI_EXTENSION_BFLOAT16)) return MINI_CORRUPT;
  MINI_TRY(imply(field, MINI_KEY_EXTENSION_NAME, MINI_EXTENSION_BFLOAT16, arena));
  MINI_TRY(imply(field, MINI_KEY_EXTENSION_METADATA, "", arena));
  return apply_format("w:2", field, arena);
}

mini_status mini_logical_type_parse(mini_bytes name, uint32_t depth_left, mini_field *field,
                                    mini_arena *arena, mini_error *err) {
  const mini_simple_type *simple = mini_simple_type_by_name(name);
  if (simple) {
    field->logical_type = simple->logical_type;
    mini_simple_type_apply(simple, field);
    return MINI_OK;
  }
  if (name.size == 0 || name.size > INT32_MAX || memchr(name.data, 0, name.size) ||
      !mini_utf8_valid(0, name.data, name.size)) {
    return mini_fail(err, MINI_CORRUPT, "the name of its type is missing, or is not text");
  }
  field->logical_type = mini_arena_copy(arena, name.data, name.size);
  if (!field->logical_type) return mini_arena_failure(arena);
  mini_status status = parse_type(name, depth_left, field, arena);
  if (status != MINI_CORRUPT) return status;
  return mini_fail(err, MINI_UNSUPPORTED, "the type \"%.120s\" is not one that libmini can read",
                   field->logical_type);
}
