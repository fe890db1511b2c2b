/* Listing the versions, tags, branches and indices of a dataset. */
#include "dataset/dataset.h"
#include "dataset/message.h"
#include "dataset/numbers.h"
#include "dataset/refs.h"

typedef struct lister {
  const mini_dataset *dataset;
  const mini_cancel *cancel;
  mini_arena arena;    /* becomes the result's */
  mini_buffer entries; /* mini_dataset_entry */
  mini_buffer versions;
  mini_buffer file;
  mini_error *err;
} lister;

/* ---- Versions ---- */

/* A Transaction has one member from number 100 up, which is its operation. */
static const char *operation_of(mini_bytes transaction) {
  static const char names[][20] = {
      "append",         "delete",  "overwrite",     "create index",
      "rewrite",        "merge",   "restore",       "reserve fragments",
      "update",         "project", "update config", "replace data",
      "update the log", "clone",   "update bases",  "overlay"};
  for (mini_wire_field field; mini_wire_next(&transaction, &field);) {
    if (field.number - OPERATION_APPEND < MINI_COUNT_OF(names))
      return names[field.number - OPERATION_APPEND];
  }
  return NULL;
}

/* A property is a pair: its key is member 1, and its value member 2. */
static mini_status copy_message(lister *self, mini_bytes transaction, const char **out) {
  for (mini_wire_field property; mini_wire_next(&transaction, &property);) {
    if (property.number != TRANSACTION_PROPERTIES || property.type != MINI_WIRE_BYTES) continue;
    mini_bytes key = {0};
    mini_bytes value = {0};
    for (mini_wire_field member; mini_wire_next(&property.payload, &member);) {
      if (member.type != MINI_WIRE_BYTES) continue;
      if (member.number == 1) key = member.payload;
      if (member.number == 2) value = member.payload;
    }
    if (!mini_text_is(&key, MINI_KEY_COMMIT_MESSAGE)) continue;
    *out = mini_arena_copy(&self->arena, value.data, value.size);
    return *out ? MINI_OK : mini_arena_failure(&self->arena);
  }
  return MINI_OK;
}

static uint64_t recorded_rows(const mini_manifest *manifest) {
  uint64_t rows = 0;
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    const mini_fragment_entry *fragment = &manifest->fragments[i];
    if (!fragment->rows_recorded || (fragment->deletions.message.data && !fragment->deleted_rows))
      return MINI_SIZE_UNKNOWN;
    rows += fragment->physical_rows - fragment->deleted_rows;
  }
  return manifest->has_fragment_tree ? MINI_SIZE_UNKNOWN : rows;
}

static mini_status read_details(lister *self, const mini_version_entry *version,
                                mini_dataset_entry *out) {
  const mini_repository *repository = self->dataset->repository;
  const char *root = self->dataset->root;
  MINI_TRY(mini_read_manifest(repository, root, version, self->cancel, &self->file, self->err));
  mini_arena scratch = mini_arena_empty(repository->context);
  mini_manifest manifest;
  mini_status status =
      mini_manifest_parse(mini_buffer_bytes(&self->file), repository->max_metadata_bytes, &scratch,
                          &manifest, self->err);
  if (status == MINI_OK) {
    out->timestamp_ns = manifest.timestamp_ns;
    out->rows = recorded_rows(&manifest);
    out->operation = operation_of(manifest.transaction);
    status = copy_message(self, manifest.transaction, &out->message);
  }
  mini_arena_free(&scratch);
  return mini_locate_manifest(repository, root, version, status, self->err);
}

static mini_status list_versions(lister *self, bool details) {
  const mini_dataset *dataset = self->dataset;
  MINI_TRY(mini_list_versions(dataset->repository, dataset->root, 0, self->cancel, &self->versions,
                              self->err));
  const mini_version_entry *versions = (const mini_version_entry *)self->versions.data;
  for (size_t i = 0; i < self->versions.size / sizeof *versions; i++) {
    if (mini_version_is_detached(versions[i].version)) break;
    mini_dataset_entry entry = {.version = versions[i].version};
    mini_status status = details ? read_details(self, &versions[i], &entry) : MINI_OK;
    if (status == MINI_NOT_FOUND) { /* a cleanup has just removed it */
      mini_error_clear(self->err);
      continue;
    }
    MINI_TRY(status);
    MINI_TRY(mini_buffer_append(&self->entries, &entry, sizeof entry));
  }
  return MINI_OK;
}

/* ---- Indices ---- */

/* Those whose names begin so are Lance's own bookkeeping. */
#define SYSTEM_PREFIX "__lance_"

static mini_status note_index(lister *self, mini_bytes bytes) {
  mini_bytes name = {0};
  mini_dataset_entry entry = {0};
  mini_message message =
      mini_message_begin(bytes, MINI_MEMBER(INDEX_DATASET_VERSION), MINI_MEMBER(INDEX_NAME));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == INDEX_NAME) name = field.payload;
    if (field.number == INDEX_DATASET_VERSION) entry.version = field.value;
  }
  MINI_TRY(mini_message_end(&message, "IndexMetadata", self->err));
  if (name.size == 0) return mini_fail(self->err, MINI_CORRUPT, "an index has no name");
  entry.name = mini_arena_copy(&self->arena, name.data, name.size);
  if (!entry.name) return mini_arena_failure(&self->arena);
  if (strncmp(entry.name, SYSTEM_PREFIX, strlen(SYSTEM_PREFIX)) == 0) return MINI_OK;
  return mini_buffer_append(&self->entries, &entry, sizeof entry);
}

/* An index that has grown has several parts under one name, of which the latest stands for all. */
static void join_parts(mini_buffer *list) {
  mini_dataset_entry *entries = (mini_dataset_entry *)list->data;
  size_t kept = 0;
  for (size_t i = 0; i < list->size / sizeof *entries; i++) {
    if (kept == 0 || strcmp(entries[kept - 1].name, entries[i].name) != 0)
      entries[kept++] = entries[i];
    entries[kept - 1].version = mini_max(entries[kept - 1].version, entries[i].version);
  }
  list->size = kept * sizeof *entries;
}

static mini_status list_indices(lister *self) {
  mini_message message =
      mini_message_begin(self->dataset->manifest.indices, 0, MINI_MEMBER(SECTION_INDICES));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == SECTION_INDICES) MINI_TRY(note_index(self, field.payload));
  }
  MINI_TRY(mini_sort_entries(&self->entries));
  join_parts(&self->entries);
  return mini_message_end(&message, "IndexSection", self->err);
}

/* ---- The result ---- */

static mini_status collect(lister *self, uint32_t what) {
  const mini_dataset *dataset = self->dataset;
  switch (what) {
    case MINI_DATASET_VERSIONS:
    case MINI_DATASET_HISTORY: return list_versions(self, what == MINI_DATASET_HISTORY);
    case MINI_DATASET_TAGS:
    case MINI_DATASET_BRANCHES:
      return mini_list_refs(dataset->repository,
                            what == MINI_DATASET_TAGS ? MINI_REF_TAG : MINI_REF_BRANCH,
                            self->cancel, &self->arena, &self->entries, self->err);
    case MINI_DATASET_INDICES:
      return mini_locate_manifest(dataset->repository, dataset->root, &dataset->entry,
                                  list_indices(self), self->err);
    default:
      return mini_fail(self->err, MINI_INVALID_ARGUMENT, "a dataset has no list number %" PRIu32,
                       what);
  }
}

static mini_status publish(lister *self, mini_dataset_entries *out) {
  size_t count = self->entries.size / sizeof(mini_dataset_entry);
  mini_dataset_entry *entries =
      mini_arena_copy(&self->arena, self->entries.data, self->entries.size);
  const mini_dataset_entry **items = mini_arena_array(&self->arena, count, sizeof(void *));
  void *owner = entries && items ? mini_arena_hand_over(&self->arena) : NULL;
  if (!owner) return mini_arena_failure(&self->arena);
  for (size_t i = 0; i < count; i++) {
    entries[i].struct_size = sizeof *entries;
    items[i] = &entries[i];
  }
  *out = (mini_dataset_entries){items, count, owner};
  return MINI_OK;
}

mini_status mini_dataset_list(mini_dataset *dataset, uint32_t what, const mini_cancel *cancel,
                              mini_dataset_entries *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = (mini_dataset_entries){0};
  mini_buffer empty = mini_buffer_empty(dataset->context);
  lister self = {dataset, cancel, mini_arena_empty(dataset->context), empty, empty, empty, err};
  mini_status status = collect(&self, what);
  if (status == MINI_OK) status = publish(&self, out);
  mini_buffer_free(&self.entries);
  mini_buffer_free(&self.versions);
  mini_buffer_free(&self.file);
  mini_arena_free(&self.arena);
  return mini_error_end(err, status);
}

void mini_dataset_entries_free(mini_dataset_entries *entries) {
  if (!entries) return;
  mini_arena_take_back(entries->owner);
  *entries = (mini_dataset_entries){0};
}
