#include <stdio.h>

#include "arrow/schema.h"
#include "arrow/schema_format.h"
#include "base/error.h"
#include "base/utf8.h"

/* What a reader takes unless told otherwise, so that every file we write opens. */
enum { MAX_IMPORT_DEPTH = 64 };

static const char *name_of(const struct ArrowSchema *schema) {
  return schema->name ? schema->name : "";
}

static const struct ArrowSchema *child_of(const struct ArrowSchema *schema, uint32_t i) {
  return schema->dictionary ? schema->dictionary : schema->children[i];
}

static mini_status locate(const mini_field *field, mini_status status, mini_error *err) {
  if (status == MINI_OK) return MINI_OK;
  if (field->parent) mini_error_locate(err, status, "field \"%s\"", mini_field_path(field).text);
  return status;
}

static mini_status check_pointers(const struct ArrowSchema *schema, mini_error *err) {
  if (!schema->format) return mini_fail(err, MINI_INVALID_ARGUMENT, "its format is NULL");
  if (schema->n_children < 0 || schema->n_children > INT32_MAX ||
      (schema->n_children > 0 && !schema->children)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "it claims %" PRId64 " children but lacks them",
                     schema->n_children);
  }
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (schema->children[i]) continue;
    return mini_fail(err, MINI_INVALID_ARGUMENT, "its child %" PRId64 " is NULL", i);
  }
  return MINI_OK;
}

/* Sets the type and `child_count` of `field` from one node; see mini_format_parse(). */
static mini_status read_type(const struct ArrowSchema *schema, mini_field *field,
                             mini_format_text *spare, mini_error *err) {
  MINI_TRY(check_pointers(schema, err));
  MINI_TRY(mini_format_parse(schema->format, field, spare, err));
  int64_t wanted = field->kind == MINI_KIND_LIST || field->kind == MINI_KIND_FIXED_LIST;
  if (field->kind != MINI_KIND_STRUCT && schema->n_children != wanted) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "the format \"%.80s\" takes %" PRId64 " children, not %" PRId64,
                     schema->format, wanted, schema->n_children);
  }
  field->child_count = (uint32_t)schema->n_children;
  if (!schema->dictionary) return MINI_OK;
  if (field->format[1] || !strchr("csilCSIL", field->format[0])) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "a dictionary's keys must be integers, not \"%.80s\"", schema->format);
  }
  field->kind = MINI_KIND_DICTIONARY;
  field->child_count = 1;
  return MINI_OK;
}

static mini_status check_root(const struct ArrowSchema *schema, mini_error *err) {
  if (!schema || !schema->release) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the schema is NULL or has been released");
  }
  if (schema->format && strcmp(schema->format, "+s") == 0) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "the schema must be a struct of the columns (\"+s\"), not \"%.80s\"",
                   schema->format ? schema->format : "");
}

/* ---- Importing ---- */

static mini_status import_bytes(const char **at, mini_arena *arena, mini_bytes *out,
                                mini_error *err) {
  uint32_t size = mini_load32(*at);
  if (size > INT32_MAX) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a metadata entry has a negative length");
  }
  *out = (mini_bytes){mini_arena_copy(arena, *at + 4, size), size};
  *at += 4 + (size_t)size;
  return out->data ? MINI_OK : mini_arena_failure(arena);
}

/* An int32 count, then each key and value as an int32 length and its bytes. */
static mini_status import_metadata(const char *at, mini_field *field, mini_arena *arena,
                                   mini_error *err) {
  uint32_t count = at ? mini_load32(at) : 0;
  if (count == 0) return MINI_OK;
  if (count > INT32_MAX) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the metadata has a negative number of entries");
  }
  field->metadata = mini_arena_array(arena, count, sizeof *field->metadata);
  if (!field->metadata) return mini_arena_failure(arena);
  field->metadata_count = count;
  at += 4;
  for (uint32_t i = 0; i < count; i++) {
    MINI_TRY(import_bytes(&at, arena, &field->metadata[i].key, err));
    MINI_TRY(import_bytes(&at, arena, &field->metadata[i].value, err));
  }
  return MINI_OK;
}

/* Producers differ in the flags that they put where Arrow leaves no choice: a map's entries and
 * keys are never null, and a dictionary's values always may be. */
static bool is_nullable(const struct ArrowSchema *schema, const mini_field *field) {
  const mini_field *parent = field->parent;
  if (!parent || parent->map) return false;
  if (parent->parent && parent->parent->map && field == parent->children) return false;
  return parent->kind == MINI_KIND_DICTIONARY || (schema->flags & ARROW_FLAG_NULLABLE);
}

static mini_status import_node(const struct ArrowSchema *schema, mini_field *field, uint32_t depth,
                               mini_arena *arena, mini_error *err) {
  if (!mini_utf8_valid(0, (const uint8_t *)field->name, strlen(field->name))) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "its name is not valid UTF-8");
  }
  if (depth > MAX_IMPORT_DEPTH) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "it is nested more than %d deep; flatten it, or serialise it as binary",
                     MAX_IMPORT_DEPTH);
  }
  mini_format_text spare;
  MINI_TRY(read_type(schema, field, &spare, err));
  field->format = mini_arena_copy(arena, field->format, strlen(field->format));
  if (!field->format) return mini_arena_failure(arena);
  if (field->parent && field->parent->map &&
      (field->kind != MINI_KIND_STRUCT || field->child_count != 2)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "a map's entries must be a struct of a key and a value");
  }
  field->nullable = is_nullable(schema, field);
  field->ordered = (schema->dictionary && (schema->flags & ARROW_FLAG_DICTIONARY_ORDERED)) ||
                   (field->map && (schema->flags & ARROW_FLAG_MAP_KEYS_SORTED));
  return import_metadata(schema->metadata, field, arena, err);
}

static mini_status import_tree(const struct ArrowSchema *schema, mini_field *field, uint32_t depth,
                               mini_arena *arena, mini_error *err) {
  const char *name = field->parent ? name_of(schema) : "";
  field->id = -1;
  field->name = mini_arena_copy(arena, name, strlen(name));
  if (!field->name) return mini_arena_failure(arena);
  MINI_TRY(locate(field, import_node(schema, field, depth, arena, err), err));
  if (field->child_count == 0) return MINI_OK;
  field->children = mini_arena_array(arena, field->child_count, sizeof *field->children);
  if (!field->children) return mini_arena_failure(arena);
  for (uint32_t i = 0; i < field->child_count; i++) {
    field->children[i].parent = field;
    MINI_TRY(import_tree(child_of(schema, i), &field->children[i], depth + 1, arena, err));
  }
  return MINI_OK;
}

mini_status mini_schema_import(const struct ArrowSchema *schema, mini_arena *arena,
                               mini_field **out, mini_error *err) {
  *out = NULL;
  MINI_TRY(check_root(schema, err));
  mini_field *root = mini_arena_array(arena, 1, sizeof *root);
  if (!root) return mini_arena_failure(arena);
  MINI_TRY(import_tree(schema, root, 0, arena, err));
  mini_field_link(root);
  MINI_TRY(mini_field_index_names(root, arena));
  *out = root;
  return MINI_OK;
}

/* ---- Matching ---- */

typedef struct type_text {
  char text[128];
} type_text;

static type_text describe_type(const mini_field *field) {
  const mini_simple_type *simple = mini_simple_type_by_format(field->format);
  type_text out;
  (void)snprintf(out.text, sizeof out.text, "%s%s%.80s%s",
                 field->kind == MINI_KIND_DICTIONARY ? "a dictionary with keys of " : "",
                 simple ? "" : "the Arrow type ", simple ? simple->logical_type : field->format,
                 field->view ? "_view" : "");
  return out;
}

static mini_status match_node(const mini_field *field, const struct ArrowSchema *schema,
                              mini_error *err) {
  const mini_field *parent = field->parent;
  bool named =
      parent && parent->kind == MINI_KIND_STRUCT && !(parent->parent && parent->parent->map);
  if (named && strcmp(field->name, name_of(schema)) != 0) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the batch has \"%.80s\" in its place",
                     name_of(schema));
  }
  mini_field given = {0};
  mini_format_text spare;
  if (read_type(schema, &given, &spare, err) != MINI_OK) return MINI_INVALID_ARGUMENT;
  if (given.kind != field->kind || given.view != field->view ||
      strcmp(given.format, field->format) != 0) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the batch has %s, but the schema has %s",
                     describe_type(&given).text, describe_type(field).text);
  }
  if (given.child_count == field->child_count) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "the batch has %" PRIu32 " fields, but the schema has %" PRIu32,
                   given.child_count, field->child_count);
}

static mini_status match_tree(const mini_field *field, const struct ArrowSchema *schema,
                              mini_error *err) {
  MINI_TRY(locate(field, match_node(field, schema, err), err));
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(match_tree(&field->children[i], child_of(schema, i), err));
  }
  return MINI_OK;
}

mini_status mini_schema_match(const mini_field *root, const struct ArrowSchema *schema,
                              mini_error *err) {
  MINI_TRY(check_root(schema, err));
  return match_tree(root, schema, err);
}
