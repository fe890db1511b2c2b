/* Opening the fragments of a dataset for a scan. */
#include "dataset/table.h"

#include "base/error.h"

/* ---- Which files are needed ---- */

static bool is_in_column(const mini_dataset *dataset, const mini_fragment_entry *fragment,
                         mini_system_column column) {
  return mini_dataset_has_stable_ids(dataset) && (int)column < MINI_LINEAGE_KINDS &&
         fragment->lineage_in_column[column];
}

bool mini_table_wants(const mini_dataset_table *table, const mini_fragment_entry *fragment,
                      const mini_field *field) {
  const mini_dataset_fields *fields = &table->dataset->fields;
  if (!table->wanted[mini_readable_number(fields, field)]) return false;
  mini_system_column column = mini_system_column_of(fields, field);
  return column == MINI_SYSTEM_COLUMNS || is_in_column(table->dataset, fragment, column);
}

static const mini_field *top_level(const mini_field *field) {
  while (field->parent->parent) field = field->parent;
  return field;
}

/* A file that holds any member of a wanted struct has a say in whether that is null. */
static mini_status judge_file(const mini_dataset_table *table, mini_dataset_fragment *self,
                              uint32_t number, const mini_buffer *listed, bool *seen,
                              mini_error *err) {
  const mini_dataset_fields *fields = &table->dataset->fields;
  const mini_file_column *pairs = (const mini_file_column *)listed->data;
  for (size_t i = 0; i < listed->size / sizeof *pairs; i++) {
    const mini_field *field = mini_dataset_field(fields, pairs[i].field_id);
    if (!field || pairs[i].column == -1) continue;
    bool *twice = &seen[mini_readable_number(fields, field)];
    if (*twice && mini_field_is_leaf(field)) {
      return mini_fail(err, MINI_CORRUPT, "\"%s\" is in two columns of its data files",
                       mini_field_path(field).text);
    }
    *twice = true;
    self->needed[number] |= mini_table_wants(table, self->entry, top_level(field));
  }
  return MINI_OK;
}

static mini_status judge_files(const mini_dataset_table *table, mini_dataset_fragment *self,
                               mini_error *err) {
  uint32_t count = self->entry->file_count;
  self->needed = mini_arena_array(&self->arena, count, sizeof *self->needed);
  self->files = mini_arena_array(&self->arena, count, sizeof(mini_bound_file *));
  bool *seen =
      mini_arena_array(&self->arena, table->dataset->fields.readable->node_count, sizeof *seen);
  if (!self->needed || !self->files || !seen) return mini_arena_failure(&self->arena);
  mini_buffer listed = mini_buffer_empty(self->arena.context);
  mini_status status = MINI_OK;
  for (uint32_t i = 0; i < count && status == MINI_OK; i++) {
    status = mini_data_file_columns(&self->entry->files[i], &listed, err);
    if (status == MINI_OK) status = judge_file(table, self, i, &listed, seen, err);
  }
  mini_buffer_free(&listed);
  return status;
}

static mini_status parse_sequences(const mini_dataset_table *table, mini_dataset_fragment *self,
                                   mini_error *err) {
  const mini_dataset_fields *fields = &table->dataset->fields;
  const mini_fragment_entry *entry = self->entry;
  if (!mini_dataset_has_stable_ids(table->dataset)) return MINI_OK;
  for (mini_lineage kind = 0; kind < MINI_LINEAGE_KINDS; kind++) {
    const mini_field *field = mini_system_field(fields, (mini_system_column)kind);
    if (!table->wanted[mini_readable_number(fields, field)] || entry->lineage_in_column[kind])
      continue;
    self->sequences[kind].segments = mini_buffer_empty(self->arena.context);
    MINI_TRY(mini_sequence_parse(kind, entry->lineage[kind], entry->physical_rows,
                                 &self->sequences[kind], err));
  }
  return MINI_OK;
}

/* ---- The table's operations ---- */

static void close_fragment(mini_table *table, mini_fragment *fragment) {
  (void)table;
  mini_dataset_fragment *self = (mini_dataset_fragment *)fragment;
  if (!self) return;
  for (uint32_t i = 0; self->files && i < self->entry->file_count; i++)
    mini_bound_file_release(self->files[i]);
  mini_live_rows_release(self->live);
  for (size_t i = 0; i < MINI_LINEAGE_KINDS; i++) mini_sequence_free(&self->sequences[i]);
  mini_arena arena = self->arena;
  mini_arena_free(&arena);
}

/* All that needs no bytes but the manifest's. */
static mini_status begin_fragment(mini_dataset_table *table, size_t index, mini_fragment **out,
                                  mini_error *err) {
  const mini_fragment_entry *entry = &table->dataset->manifest.fragments[index];
  mini_arena arena = mini_arena_empty(table->arena.context);
  mini_dataset_fragment *self = mini_arena_alloc(&arena, sizeof *self);
  if (!self) return mini_arena_failure(&arena);
  *self =
      (mini_dataset_fragment){.base = {.rows = entry->physical_rows, .address = entry->id << 32},
                              .entry = entry,
                              .arena = arena};
  mini_status status = judge_files(table, self, err);
  if (status == MINI_OK) status = parse_sequences(table, self, err);
  if (status == MINI_OK) *out = &self->base;
  if (status != MINI_OK) close_fragment(&table->base, &self->base);
  return mini_locate_fragment(table->dataset, entry, status, err);
}

static mini_status open_objects(mini_dataset *dataset, size_t index, mini_dataset_fragment *self,
                                mini_fetch_group *group, mini_error *err) {
  bool pending = false;
  for (uint32_t i = 0; i < self->entry->file_count; i++) {
    if (!self->needed[i] || self->files[i]) continue;
    MINI_TRY(mini_defer_pending(
        mini_bound_file_open(dataset, self->entry, i, group, &self->files[i], err), &pending));
  }
  if (!self->live) MINI_TRY(mini_live_rows_open(dataset, index, group, &self->live, err));
  return pending ? MINI_PENDING : MINI_OK;
}

static mini_status open_fragment(mini_table *base, size_t index, mini_fetch_group *group,
                                 mini_fragment **out, mini_error *err) {
  mini_dataset_table *table = (mini_dataset_table *)base;
  if (!*out) MINI_TRY(begin_fragment(table, index, out, err));
  mini_dataset_fragment *self = (mini_dataset_fragment *)*out;
  assert(self);
  MINI_TRY(open_objects(table->dataset, index, self, group, err));
  self->base.live = self->live && self->live->deleted ? self->live->bits.data : NULL;
  self->base.assemblies =
      mini_arena_array(&self->arena, table->projection_count, sizeof(mini_assembly));
  if (!self->base.assemblies) return mini_arena_failure(&self->arena);
  for (size_t i = 0; i < table->projection_count; i++)
    MINI_TRY(mini_make_readers(table, self, i, err));
  return MINI_OK;
}

static void close_table(mini_table *base) {
  mini_dataset_table *table = (mini_dataset_table *)base;
  mini_dataset *dataset = table->dataset;
  mini_arena arena = table->arena;
  mini_context *context = arena.context;
  mini_arena_free(&arena);
  mini_context_release(context);
  mini_dataset_close(dataset);
}

/* ---- Making one ---- */

static bool is_local(const mini_repository *repository) {
  bool local = repository->store->host.flags & MINI_STORE_LOCAL;
  for (size_t i = 0; i < repository->grant_count; i++) {
    const mini_shared_store *store = repository->grants[i].store;
    local &= !store || (store->host.flags & MINI_STORE_LOCAL);
  }
  return local;
}

mini_status mini_dataset_table_create(mini_dataset *dataset, const mini_read_options *options,
                                      mini_key_kind keys, mini_dataset_table **out,
                                      mini_error *err) {
  static const mini_table_ops ops = {.open_fragment = open_fragment,
                                     .close_fragment = close_fragment,
                                     .assemble = mini_dataset_assemble,
                                     .close = close_table};
  *out = NULL;
  mini_arena arena = mini_arena_empty(options->context);
  mini_dataset_table *table = mini_arena_alloc(&arena, sizeof *table);
  if (!table) return mini_arena_failure(&arena);
  mini_context_retain(options->context);
  bool live = keys == MINI_KEYS_LIVE;
  *table = (mini_dataset_table){
      .base = {.ops = &ops,
               .first_keys = live ? dataset->live_before : dataset->physical_before,
               .fragment_count = dataset->manifest.fragment_count,
               .keys_skip_deleted = live,
               .local = is_local(dataset->repository),
               .max_decoded_bytes = dataset->max_decoded_bytes,
               .cache_context = dataset->context,
               .cache = dataset->pages},
      .dataset = mini_dataset_retain(dataset),
      .arena = arena};
  mini_status status = mini_dataset_project(table, options, err);
  if (status == MINI_OK) *out = table;
  if (status != MINI_OK) close_table(&table->base);
  return status;
}
