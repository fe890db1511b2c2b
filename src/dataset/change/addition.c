#include "dataset/change/addition.h"

#include "dataset/change/features.h"
#include "dataset/change/field_ids.h"
#include "dataset/change/listing.h"

enum { APPEND_FRAGMENTS = 1 };
enum { OVERWRITE_FRAGMENTS = 1, OVERWRITE_FIELDS = 2, OVERWRITE_METADATA = 3 };

typedef struct adder {
  mini_change *change;
  const mini_addition *addition;
  mini_listing names; /* of the files, if they are unverified */
} adder;

mini_status mini_addition_check_mode(const mini_addition *addition, const mini_dataset *latest,
                                     mini_error *err) {
  if (!latest) return MINI_OK;
  if (addition->mode == MINI_MODE_CREATE) {
    return mini_fail(err, MINI_ALREADY_EXISTS,
                     "there is a dataset there already; append to it or overwrite it");
  }
  if (!addition->stable_row_ids || mini_dataset_has_stable_ids(latest)) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "the dataset has no stable row ids, and only a new one can be given them");
}

mini_status mini_draft_admit_format(mini_draft *draft, uint32_t format, bool agreed) {
  if (format == draft->format) return MINI_OK;
  if (!agreed && !(draft->reader_flags & MINI_FEATURE_MIXED_FORMATS)) {
    return mini_fail(draft->change->err, MINI_CONFLICT,
                     "the new files are of version 2.%u, but the dataset's are now of 2.%u",
                     format % 100, draft->format % 100);
  }
  mini_draft_set_feature(draft, MINI_FEATURE_MIXED_FORMATS);
  return MINI_OK;
}

/* ---- Editing the draft ---- */

static mini_status append(const mini_addition *addition, mini_draft *draft) {
  draft->kind = OPERATION_APPEND;
  for (size_t i = 0; i < addition->schema_count; i++) {
    if (!mini_data_schema_fits(&addition->schemas[i], draft->latest->fields.recorded.root, false)) {
      return mini_fail(draft->change->err, MINI_CONFLICT,
                       "another writer changed the dataset's columns, after this append began");
    }
  }
  mini_draft_keep_all(draft, &draft->latest->manifest);
  return MINI_OK;
}

static mini_status replace(const mini_addition *addition, mini_draft *draft) {
  const mini_data_schema *schema = addition->schemas;
  mini_error *err = draft->change->err;
  for (size_t i = 1; i < addition->schema_count; i++) {
    if (!mini_data_schema_fits(&addition->schemas[i], schema->fields.root, true))
      return mini_fail(err, MINI_INVALID_ARGUMENT, "the tasks wrote different schemas");
  }
  if ((draft->writer_flags & MINI_FEATURE_UNIQUE_FIELD_IDS) &&
      schema->fields.root->children[0].id <= draft->max_field_id) {
    return mini_fail(err, MINI_CONFLICT, "another writer added columns, after this change began");
  }
  if (!draft->latest && addition->stable_row_ids)
    mini_draft_set_feature(draft, MINI_FEATURE_STABLE_ROW_IDS);
  draft->kind = OPERATION_OVERWRITE;
  draft->schema = schema->message;
  draft->format = schema->format;
  mini_draft_clear_indices(draft);
  mini_draft_use_field_id(draft, mini_highest_field_id(schema->message));
  mini_put_each(&draft->operation, OVERWRITE_FIELDS, schema->message, MANIFEST_FIELDS);
  mini_put_each(&draft->operation, OVERWRITE_METADATA, schema->message, MANIFEST_SCHEMA_METADATA);
  if (draft->latest) {
    draft->change->report.rows_deleted = mini_dataset_rows(draft->latest);
    draft->change->report.fragments_removed = draft->latest->manifest.fragment_count;
  }
  return MINI_OK;
}

static mini_status apply(void *state, mini_draft *draft) {
  const mini_addition *addition = ((adder *)state)->addition;
  MINI_TRY(mini_addition_check_mode(addition, draft->latest, draft->change->err));
  bool appends = draft->latest && addition->mode == MINI_MODE_APPEND;
  MINI_TRY(appends ? append(addition, draft) : replace(addition, draft));
  for (size_t i = 0; i < addition->schema_count; i++)
    MINI_TRY(mini_draft_admit_format(draft, addition->schemas[i].format, addition->mixed_formats));
  for (size_t i = 0; i < addition->fragment_count; i++) {
    const mini_new_fragment *fragment = &addition->fragments[i];
    mini_put_new_fragment(&draft->operation, APPEND_FRAGMENTS, fragment);
    MINI_TRY(mini_draft_add(draft, fragment, NULL, NULL));
    draft->change->report.rows_added += fragment->rows;
  }
  return MINI_OK;
}

/* ---- Files that another process wrote ---- */

static mini_bytes name_of(mini_bytes file) { return mini_last_field(file, DATA_FILE_PATH).payload; }

static mini_status list_names(adder *self) {
  mini_arena *arena = &self->change->arena;
  mini_listing *names = &self->names;
  names->items = mini_arena_array(arena, self->addition->fragment_count, sizeof *names->items);
  if (!names->items) return mini_arena_failure(arena);
  for (; names->count < self->addition->fragment_count; names->count++) {
    mini_bytes name = name_of(self->addition->fragments[names->count].file);
    names->items[names->count].name = mini_arena_copy(arena, name.data, name.size);
    if (!names->items[names->count].name) return mini_arena_failure(arena);
  }
  return mini_listing_sort(arena->context, names);
}

static mini_status check_files_exist(adder *self) {
  mini_change *change = self->change;
  mini_arena arena = mini_arena_empty(change->context);
  mini_listing present;
  mini_status status = mini_listing_load(change, "data", 0, &arena, &present);
  for (size_t i = 0; i < self->names.count && status == MINI_OK; i++) {
    const char *name = self->names.items[i].name;
    if (mini_listing_find(&present, mini_text_bytes(name))) continue;
    status = mini_fail(change->err, MINI_NOT_FOUND,
                       "the new file 'data/%.200s' is not there: it was written for another "
                       "dataset, or a cleanup has removed it",
                       name);
  }
  mini_arena_free(&arena);
  return status;
}

static mini_status recognise(void *state, mini_transaction_kind kind, mini_bytes content,
                             bool *found) {
  _Static_assert((int)APPEND_FRAGMENTS == OVERWRITE_FRAGMENTS, "both list their fragments alike");
  adder *self = state;
  if (kind != OPERATION_APPEND && kind != OPERATION_OVERWRITE) return MINI_OK;
  size_t ours = 0;
  for (mini_bytes fragment; mini_next_bytes(&content, APPEND_FRAGMENTS, &fragment);) {
    mini_bytes name = name_of(mini_last_field(fragment, FRAGMENT_FILES).payload);
    ours += mini_listing_find(&self->names, name) != NULL;
  }
  *found = ours > 0;
  if (ours == 0 || ours == self->names.count) return MINI_OK;
  return mini_fail(self->change->err, MINI_INVALID_ARGUMENT,
                   "some of these receipts are committed already, and others are not");
}

mini_status mini_addition_commit(mini_change *change, const mini_addition *addition,
                                 mini_dataset **out) {
  adder self = {change, addition, {0}};
  bool appends = addition->mode == MINI_MODE_APPEND;
  mini_transaction operation = {
      .read_version = addition->read_version,
      .base = addition->base,
      .conflicts = appends ? OPERATIONS_REPLACING : OPERATIONS(OVERWRITE),
      .may_follow_create = addition->mode != MINI_MODE_OVERWRITE, /* as apply() then decides */
      .fresh_fragments = addition->fragment_count,
      .state = &self,
      .apply = apply};
  if (addition->unverified && addition->fragment_count > 0) {
    MINI_TRY(list_names(&self));
    MINI_TRY(check_files_exist(&self));
    operation.recognise = recognise;
  } else if (addition->mode == MINI_MODE_CREATE) {
    operation.conflicts = 0;
  }
  return mini_commit(change, &operation, out);
}
