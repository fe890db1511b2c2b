#include "dataset/data_file.h"

#include "base/error.h"

/* ---- Binding ---- */

static bool is_unit(const mini_field *stored) {
  return stored->storage != MINI_STORED_NESTED || stored->child_count == 0;
}

static bool same_node(const mini_field *a, const mini_field *b) {
  return a->kind == b->kind && a->width == b->width && strcmp(a->format, b->format) == 0;
}

static bool same_type(const mini_field *a, const mini_field *b) {
  if (!same_node(a, b) || a->child_count != b->child_count) return false;
  for (uint32_t i = 0; i < a->child_count; i++) {
    if (!same_type(&a->children[i], &b->children[i])) return false;
  }
  return true;
}

static bool is_blob(const mini_field *field) {
  return field->storage == MINI_STORED_BLOB || field->storage == MINI_STORED_BLOB_V2;
}

/* One column can have blobs of both forms, in files of different formats. */
static bool holds_unit(const mini_field *stored, const mini_field *field) {
  return (is_blob(stored) && is_blob(field)) || same_type(stored, field);
}

static const char *type_name(const mini_field *field) {
  return field->logical_type ? field->logical_type : field->format;
}

static mini_status mismatch(const mini_field *stored, const mini_field *field, mini_error *err) {
  return mini_fail(err, MINI_CORRUPT,
                   "the manifest says that it holds \"%s\" (%.80s) where it has \"%s\" (%.80s), of "
                   "another type or nesting",
                   mini_field_path(field).text, type_name(field), mini_field_path(stored).text,
                   type_name(stored));
}

/* Finds or makes the binding of `stored`, and those above it. Gives NULL if they do not match. */
static mini_status bind_path(mini_bound_file *self, const mini_field *stored,
                             const mini_field *field, mini_binding **out) {
  *out = !stored->parent && !field->parent ? &self->root : NULL;
  if (!stored->parent || !field->parent) return MINI_OK;
  mini_binding *parent = NULL;
  MINI_TRY(bind_path(self, stored->parent, field->parent, &parent));
  if (!parent || !same_node(parent->stored, parent->field) || is_blob(parent->field))
    return MINI_OK;
  if (!parent->children) {
    parent->children =
        mini_arena_array(&self->arena, parent->stored->child_count, sizeof(mini_binding *));
    if (!parent->children) return mini_arena_failure(&self->arena);
  }
  mini_binding **slot = &parent->children[stored - parent->stored->children];
  if (!*slot) {
    *slot = mini_arena_alloc(&self->arena, sizeof **slot);
    if (!*slot) return mini_arena_failure(&self->arena);
    **slot = (mini_binding){.stored = stored, .field = field};
  }
  if ((*slot)->field == field) *out = *slot;
  return MINI_OK;
}

/* The field that each stored column belongs to; NULL for the second column of an old string. */
static mini_status find_owners(mini_bound_file *self, const mini_field *const **out) {
  const mini_catalog *catalog = &self->file->catalog;
  *out = catalog->leaves;
  if (*out) return MINI_OK;
  const mini_field **owners =
      mini_arena_array(&self->arena, catalog->column_count, sizeof(mini_field *));
  if (!owners) return mini_arena_failure(&self->arena);
  for (uint32_t i = 0; i < catalog->field_count; i++) {
    const mini_field *field = catalog->fields[i];
    if (field->storage != MINI_STORED_INSIDE) owners[field->column] = field;
  }
  *out = owners;
  return MINI_OK;
}

static size_t depth_of(const mini_field *field) {
  return field->parent ? 1 + depth_of(field->parent) : 0;
}

/* A list or struct may be listed too: in format 2.0 with a column of its own, and by some writers
 * with that of its first member. So may the members of a packed struct. */
static bool is_listed_in_passing(const mini_field *stored, const mini_field *field) {
  bool nested = field->storage == MINI_STORED_NESTED || field->storage == MINI_STORED_PACKED;
  if (depth_of(stored) < depth_of(field)) return stored->storage == MINI_STORED_PACKED;
  return nested && (!is_unit(stored) || depth_of(stored) > depth_of(field));
}

static mini_status bind_columns(mini_bound_file *self, const mini_dataset_fields *fields,
                                const mini_buffer *listed, mini_error *err) {
  const mini_catalog *catalog = &self->file->catalog;
  self->root = (mini_binding){.stored = catalog->schema, .field = fields->readable};
  const mini_field *const *owners = NULL;
  MINI_TRY(find_owners(self, &owners));
  const mini_file_column *pairs = (const mini_file_column *)listed->data;
  for (size_t i = 0; i < listed->size / sizeof *pairs; i++) {
    const mini_field *field = mini_dataset_field(fields, pairs[i].field_id);
    uint32_t column = (uint32_t)pairs[i].column;
    if (!field || pairs[i].column == -1) continue;
    const mini_field *stored = column < catalog->column_count ? owners[column] : NULL;
    if (!stored) {
      return mini_fail(err, MINI_CORRUPT,
                       "the manifest puts \"%s\" in column %" PRId32 ", but the file has %" PRIu32,
                       mini_field_path(field).text, pairs[i].column, catalog->column_count);
    }
    if (is_listed_in_passing(stored, field)) continue;
    mini_binding *binding = NULL;
    if (is_unit(stored) && holds_unit(stored, field))
      MINI_TRY(bind_path(self, stored, field, &binding));
    if (!binding) return mismatch(stored, field, err);
  }
  return MINI_OK;
}

static mini_status bind(mini_bound_file *self, const mini_dataset *dataset,
                        const mini_fragment_entry *fragment, const mini_data_file *entry,
                        mini_error *err) {
  uint64_t rows = self->file->catalog.rows;
  if (fragment->physical_rows ? rows != fragment->physical_rows : rows > MINI_MAX_FRAGMENT_ROWS) {
    return mini_fail(err, MINI_CORRUPT, "it has %" PRIu64 " rows, but its fragment has %" PRIu64,
                     rows, fragment->physical_rows);
  }
  mini_buffer listed = mini_buffer_empty(dataset->context);
  mini_status status = mini_data_file_columns(entry, &listed, err);
  if (status == MINI_OK) status = bind_columns(self, &dataset->fields, &listed, err);
  mini_buffer_free(&listed);
  return status;
}

/* ---- Opening ---- */

static void destroy(mini_cached *cached) {
  mini_bound_file *self = (mini_bound_file *)cached;
  mini_file_close(self->file);
  mini_arena arena = self->arena;
  mini_arena_free(&arena);
}

/* Parsed columns come later, and take about this many times the bytes of their metadata. */
enum { PARSED_GROWTH = 3 };

static uint64_t memory_of(const mini_bound_file *self) {
  const mini_catalog *catalog = &self->file->catalog;
  return self->arena.bytes + catalog->arena.bytes + catalog->tail.capacity +
         PARSED_GROWTH * catalog->metadata_bytes;
}

static mini_status open_file(mini_dataset *dataset, const mini_data_file *entry,
                             mini_fetch_group *group, mini_file **out, mini_error *err) {
  mini_place place;
  MINI_TRY(mini_data_file_place(dataset, entry, &place, err));
  mini_input *input = NULL;
  MINI_TRY(mini_dataset_open_object(dataset, &place, entry->size, 0, group, &input, err));
  mini_status status = mini_file_open_input(input, &dataset->repository->file_options,
                                            dataset->pages, entry->metadata_size, group, out, err);
  mini_input_release(input);
  return status;
}

mini_status mini_bound_file_open(mini_dataset *dataset, const mini_fragment_entry *fragment,
                                 uint32_t number, mini_fetch_group *group, mini_bound_file **out,
                                 mini_error *err) {
  const mini_data_file *entry = &fragment->files[number];
  size_t slot = (size_t)(entry - dataset->manifest.files);
  *out = (mini_bound_file *)mini_fragment_cache_find(&dataset->cache, slot);
  if (*out) return MINI_OK;
  mini_file *file = NULL;
  MINI_TRY(open_file(dataset, entry, group, &file, err));
  mini_arena arena = mini_arena_empty(dataset->context);
  mini_bound_file *self = mini_arena_alloc(&arena, sizeof *self);
  if (!self) {
    mini_file_close(file);
    return mini_arena_failure(&arena);
  }
  *self = (mini_bound_file){
      .cached = {.references = 1, .destroy = destroy, .files = 1}, .file = file, .arena = arena};
  mini_status status =
      mini_input_locate(file->input, bind(self, dataset, fragment, entry, err), err);
  if (status != MINI_OK) {
    destroy(&self->cached);
    return status;
  }
  self->cached.bytes = memory_of(self);
  mini_fragment_cache_add(&dataset->cache, slot, &self->cached);
  *out = self;
  return MINI_OK;
}

void mini_bound_file_release(mini_bound_file *bound) { mini_cached_release((mini_cached *)bound); }
