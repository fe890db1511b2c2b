#include "arrow/original.h"
#include "arrow/schema.h"
#include "arrow/schema_format.h"
#include "base/error.h"
#include "kernels/utf8.h"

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
  bool runs = mini_field_is_run_ends(field);
  int64_t wanted = runs ? 2 : field->kind == MINI_KIND_LIST || field->kind == MINI_KIND_FIXED_LIST;
  if ((runs || field->kind != MINI_KIND_STRUCT) && schema->n_children != wanted) {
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

static mini_status too_deep(mini_error *err) {
  return mini_fail(err, MINI_UNSUPPORTED,
                   "it is nested more than %d deep; flatten it, or serialise it as binary",
                   MAX_IMPORT_DEPTH);
}

static mini_status check_place(const mini_field *field, mini_error *err) {
  const mini_field *parent = field->parent;
  if (parent->map && (strcmp(field->format, "+s") != 0 || field->child_count != 2)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "a map's entries must be a struct of a key and a value");
  }
  if (mini_field_is_run_ends(parent) && field == parent->children &&
      (field->kind != MINI_KIND_FIXED || !strchr("sil", field->format[0]))) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "run ends must be int16, int32 or int64");
  }
  return MINI_OK;
}

static mini_status import_node(const struct ArrowSchema *schema, mini_field *field, uint32_t depth,
                               mini_arena *arena, mini_error *err) {
  if (!mini_utf8_valid(0, (const uint8_t *)field->name, strlen(field->name))) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "its name is not valid UTF-8");
  }
  if (depth > MAX_IMPORT_DEPTH) return too_deep(err);
  mini_format_text spare;
  MINI_TRY(read_type(schema, field, &spare, err));
  field->format = mini_arena_copy(arena, field->format, strlen(field->format));
  if (!field->format) return mini_arena_failure(arena);
  if (field->parent) MINI_TRY(check_place(field, err));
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

mini_status mini_schema_import_given(const struct ArrowSchema *schema, mini_arena *arena,
                                     mini_field **out, mini_error *err) {
  *out = NULL;
  MINI_TRY(check_root(schema, err));
  mini_field *root = mini_arena_array(arena, 1, sizeof *root);
  if (!root) return mini_arena_failure(arena);
  MINI_TRY(import_tree(schema, root, 0, arena, err));
  mini_field_link(root);
  *out = root;
  return MINI_OK;
}

/* A stored type may be one level deeper than its original. */
static mini_status check_depth(const mini_field *field, uint32_t depth, mini_error *err) {
  if (depth > MAX_IMPORT_DEPTH) return locate(field->parent, too_deep(err), err);
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(check_depth(&field->children[i], depth + 1, err));
  }
  return MINI_OK;
}

mini_status mini_schema_import(const struct ArrowSchema *schema, mini_arena *arena,
                               mini_field **out, mini_error *err) {
  *out = NULL;
  mini_field *root = NULL;
  MINI_TRY(mini_schema_import_given(schema, arena, &root, err));
  MINI_TRY(mini_schema_store_types(root, arena));
  MINI_TRY(check_depth(root, 0, err));
  MINI_TRY(mini_field_index_names(root, arena));
  *out = root;
  return MINI_OK;
}

/* ---- Matching ---- */

static bool is_stored(const mini_field *field, const struct ArrowSchema *schema, mini_error *err) {
  mini_field given = {0};
  mini_format_text spare;
  bool same = field->original.kind == MINI_ORIGINAL_NONE &&
              read_type(schema, &given, &spare, err) == MINI_OK && given.kind == field->kind &&
              given.view == field->view && given.child_count == field->child_count &&
              strcmp(given.format, field->format) == 0;
  bool named = mini_field_has_named_members(field);
  for (uint32_t i = 0; same && i < field->child_count; i++) {
    const struct ArrowSchema *child = child_of(schema, i);
    same = (!named || strcmp(field->children[i].name, name_of(child)) == 0) &&
           is_stored(&field->children[i], child, err);
  }
  return same;
}

bool mini_schema_is_stored(const mini_field *root, const struct ArrowSchema *schema) {
  mini_error ignored;
  return check_root(schema, &ignored) == MINI_OK && is_stored(root, schema, &ignored);
}
