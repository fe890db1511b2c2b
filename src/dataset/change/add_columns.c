/* New columns get one more data file in each fragment, or none if they are all null.
 *
 * A file must have every physical row of its fragment, but values are given only for the rows that
 * are left. A deleted row is never read, so it gets a copy of some row of the batch at hand. That
 * is valid for any type, and for a field that forbids nulls. */
#include "arrow/stream_input.h"
#include "base/bits.h"
#include "dataset/change/addition.h"
#include "dataset/change/field_ids.h"
#include "dataset/change/fragment_writer.h"
#include "dataset/change/intake.h"
#include "dataset/change/lineage.h"
#include "dataset/change/order_check.h"
#include "dataset/change/pandas_note.h"
#include "dataset/deletions.h"

enum { MERGE_FRAGMENTS = 1, MERGE_FIELDS = 2, MERGE_METADATA = 3, MERGE_KEEPS_NULLABILITY = 4 };

typedef struct widening {
  mini_change *change;
  mini_dataset *base;
  mini_data_schema schema; /* of the new columns alone */
  mini_fragment_writer files;
  /* Where the next value goes. */
  size_t fragment;
  uint64_t row;         /* physical */
  mini_live_rows *live; /* of that fragment, once it has a row; NULL if none is deleted */
} widening;

static bool is_empty(const mini_fragment_entry *fragment) {
  return fragment->deleted_rows == fragment->physical_rows;
}

/* ---- Writing the files ---- */

static mini_status wrong_count(const widening *self, const char *how) {
  return mini_fail(self->change->err, MINI_INVALID_ARGUMENT,
                   "the new columns have %s rows than the dataset's %" PRIu64, how,
                   mini_dataset_rows(self->base));
}

/* Moves past the fragments that have no row left, and so get no file. */
static const mini_fragment_entry *current_fragment(widening *self) {
  const mini_manifest *manifest = &self->base->manifest;
  for (; self->fragment < manifest->fragment_count; self->fragment++) {
    if (!is_empty(&manifest->fragments[self->fragment]))
      return &manifest->fragments[self->fragment];
  }
  return NULL;
}

/* The end of the run of rows that are left, or deleted, from the current one on. */
static uint64_t run_end(const widening *self, uint64_t stop, bool live) {
  if (!self->live) return live ? stop : self->row;
  return mini_bits_find(self->live->bits.data, self->row, stop, !live);
}

static mini_status put_rows(widening *self, uint64_t start, uint64_t count) {
  self->row += count;
  return mini_fragment_writer_put(&self->files, (mini_range){start, start + count});
}

static mini_status fill_deleted(widening *self, uint64_t rows) {
  for (uint64_t end = run_end(self, rows, false); self->row < end;)
    MINI_TRY(put_rows(self, 0, mini_min(end - self->row, self->files.views->length)));
  return MINI_OK;
}

static mini_status check_keys(widening *self) {
  const mini_field *full = NULL;
  MINI_TRY(mini_key_budget_add(&self->files.keys, self->files.views, &full, self->change->err));
  if (!full) return MINI_OK;
  return mini_fail(self->change->err, MINI_UNSUPPORTED,
                   "field \"%s\" has more distinct values in one fragment than its keys can "
                   "number; cast it to a dictionary with wider keys",
                   mini_field_path(full).text);
}

/* Puts the current batch, from `*next` on, until it or the current fragment ends. */
static mini_status fill_fragment(widening *self, uint64_t rows, uint64_t *next) {
  mini_change *change = self->change;
  if (self->row == 0) {
    MINI_TRY(mini_live_rows_load(self->base, self->fragment, &change->options.cancel, &self->live,
                                 change->err));
  }
  MINI_TRY(check_keys(self));
  MINI_TRY(fill_deleted(self, rows));
  uint64_t length = self->files.views->length;
  while (self->row < rows && *next < length) {
    uint64_t count = run_end(self, mini_min(rows, self->row + length - *next), true) - self->row;
    MINI_TRY(put_rows(self, *next, count));
    *next += count;
    MINI_TRY(fill_deleted(self, rows));
  }
  if (self->row < rows) return MINI_OK;
  mini_live_rows_release(self->live);
  self->live = NULL;
  self->row = 0;
  self->fragment++;
  return mini_fragment_writer_end_file(&self->files);
}

static mini_status consume(void *state, struct ArrowArray *batch) {
  widening *self = state;
  MINI_TRY(mini_fragment_writer_hold(&self->files, batch));
  for (uint64_t next = 0; next < self->files.views->length;) {
    const mini_fragment_entry *fragment = current_fragment(self);
    if (!fragment) return wrong_count(self, "more");
    MINI_TRY(fill_fragment(self, fragment->physical_rows, &next));
  }
  mini_fragment_writer_drop(&self->files);
  return MINI_OK;
}

static mini_status write_files(widening *self, struct ArrowArrayStream *columns) {
  MINI_TRY(mini_fragment_writer_init(&self->files, self->change, &self->schema));
  mini_intake intake = {
      .change = self->change, .schema = &self->schema, .consume = consume, .state = self};
  mini_status status = mini_intake_streams(&intake, columns);
  mini_intake_free(&intake);
  return status == MINI_OK && current_fragment(self) ? wrong_count(self, "fewer") : status;
}

/* ---- The commit ---- */

static void put_fragments(const widening *self, mini_draft *draft) {
  const mini_manifest *manifest = &draft->latest->manifest;
  size_t next = 0;
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    const mini_fragment_entry *fragment = &manifest->fragments[i];
    if (next == mini_fragments_written(&self->files) || is_empty(fragment)) {
      mini_draft_keep(draft, fragment);
      continue;
    }
    const mini_new_fragment *added = mini_fragment_written(&self->files, next++);
    assert(added->rows == fragment->physical_rows);
    size_t begun = mini_draft_begin_edit(draft, fragment, FRAGMENT_UPDATED_AT);
    mini_put_bytes(&draft->fragments, FRAGMENT_FILES, added->file);
    if (mini_draft_has_stable_ids(draft))
      mini_put_one_version(&draft->fragments, FRAGMENT_UPDATED_AT, draft->version, added->rows);
    mini_put_end(&draft->fragments, begun);
  }
}

static mini_status widen_schema(const widening *self, mini_draft *draft) {
  mini_packer packer = mini_packer_empty(self->change->context);
  mini_put_raw(&packer, draft->schema.data, draft->schema.size);
  mini_put_each(&packer, MANIFEST_FIELDS, self->schema.message, MANIFEST_FIELDS);
  MINI_TRY(mini_packer_keep(&packer, &draft->arena, &draft->schema));
  mini_draft_use_field_id(draft, mini_highest_field_id(draft->schema));
  return MINI_OK;
}

static const mini_field *required_column(const mini_field *root) {
  for (uint32_t i = 0; i < root->child_count; i++) {
    if (!root->children[i].nullable) return &root->children[i];
  }
  return NULL;
}

/* The history allows no commit that changes the fragments. This makes sure of it. */
static bool has_same_rows(const mini_manifest *a, const mini_manifest *b) {
  bool same = a->fragment_count == b->fragment_count;
  for (size_t i = 0; same && i < a->fragment_count; i++) {
    same = a->fragments[i].id == b->fragments[i].id &&
           a->fragments[i].physical_rows == b->fragments[i].physical_rows &&
           a->fragments[i].deleted_rows == b->fragments[i].deleted_rows;
  }
  return same;
}

static const char *name_if_present(const void *root, const char *name) {
  const mini_field *field = NULL;
  return mini_field_find_child(root, name, &field) ? name : NULL;
}

static mini_status apply(void *state, mini_draft *draft) {
  const widening *self = state;
  mini_change *change = self->change;
  if (!has_same_rows(&self->base->manifest, &draft->latest->manifest))
    return mini_fail(change->err, MINI_CONFLICT, "another writer changed the rows meanwhile");
  if (mini_fragments_written(&self->files) > 0) {
    MINI_TRY(mini_draft_admit_format(draft, self->schema.format,
                                     change->options.flags & MINI_CHANGE_MIXED_FORMATS));
  }
  mini_renaming renaming = {draft->latest->fields.recorded.root, name_if_present, true};
  MINI_TRY(mini_edit_pandas_note(&draft->schema, renaming, &draft->arena));
  MINI_TRY(widen_schema(self, draft));
  put_fragments(self, draft);
  MINI_TRY(draft->fragments.status);
  mini_packer *to = &draft->operation;
  mini_put_each(to, MERGE_FRAGMENTS, mini_packer_view(&draft->fragments), MANIFEST_FRAGMENTS);
  mini_put_each(to, MERGE_FIELDS, draft->schema, MANIFEST_FIELDS);
  mini_put_each(to, MERGE_METADATA, draft->schema, MANIFEST_SCHEMA_METADATA);
  if (!required_column(self->schema.written)) mini_put_uint(to, MERGE_KEEPS_NULLABILITY, 1);
  return MINI_OK;
}

/* ---- The calls ---- */

static mini_status choose_fields(widening *self, const struct ArrowSchema *given, uint32_t format) {
  int32_t last_id = -1;
  MINI_TRY(mini_last_field_id(self->change, &self->base->manifest, &last_id));
  MINI_TRY(mini_data_schema_new(self->change, given, format, last_id, &self->schema));
  const mini_field *root = self->schema.written;
  for (uint32_t i = 0; i < root->child_count; i++) {
    const mini_field *twin = NULL;
    if (mini_field_find_child(self->base->fields.recorded.root, root->children[i].name, &twin)) {
      return mini_fail(self->change->err, MINI_INVALID_ARGUMENT,
                       "the dataset already has a column \"%.200s\"", twin->name);
    }
  }
  return MINI_OK;
}

static mini_status commit_columns(widening *self, mini_dataset **out) {
  mini_transaction operation = mini_transaction_on(
      self->base, OPERATION_MERGE, ~(OPERATIONS(CREATE_INDEX) | OPERATIONS(RESERVE_FRAGMENTS)));
  if (mini_fragments_written(&self->files) > 0 &&
      mini_field_search(self->schema.written, mini_is_ordered_dictionary))
    operation.fresh_fragments = self->base->manifest.fragment_count;
  operation.state = self;
  operation.apply = apply;
  return mini_commit(self->change, &operation, out);
}

static mini_status add_values(mini_change *change, mini_dataset *dataset, const void *arguments,
                              mini_dataset **out) {
  struct ArrowArrayStream *columns = (struct ArrowArrayStream *)arguments;
  widening self = {.change = change, .base = dataset};
  uint32_t format = 0;
  struct ArrowSchema given;
  MINI_TRY(mini_choose_format(change, dataset, false, &format));
  MINI_TRY(mini_stream_schema(columns, &given, change->err));
  mini_status status = choose_fields(&self, &given, format);
  if (given.release) given.release(&given);
  if (status == MINI_OK) status = write_files(&self, columns);
  if (status == MINI_OK) status = commit_columns(&self, out);
  mini_live_rows_release(self.live);
  mini_fragment_writer_free(&self.files);
  return status;
}

static mini_status add_nulls(mini_change *change, mini_dataset *dataset, const void *schema,
                             mini_dataset **out) {
  widening self = {.change = change, .base = dataset};
  MINI_TRY(choose_fields(&self, schema, mini_manifest_format(&dataset->manifest)));
  const mini_field *required = required_column(self.schema.written);
  if (!required) return commit_columns(&self, out);
  return mini_fail(change->err, MINI_INVALID_ARGUMENT,
                   "the column \"%.200s\" is not nullable, and so needs values", required->name);
}

mini_status mini_dataset_add_columns(mini_dataset *dataset, struct ArrowArrayStream *columns,
                                     const mini_change_options *options, mini_dataset **out,
                                     mini_error *err) {
  return mini_change_run(dataset, options, add_values, columns, out, err);
}

mini_status mini_dataset_add_null_columns(mini_dataset *dataset, const struct ArrowSchema *schema,
                                          const mini_change_options *options, mini_dataset **out,
                                          mini_error *err) {
  return mini_change_run(dataset, options, add_nulls, schema, out, err);
}
