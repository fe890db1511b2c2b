/* An upsert writes all its rows to new fragments as they stream in, and keeps only their keys. The
 * rows that those replace are then deleted in the same commit.
 *
 * The new files hold whole rows and no row ids, so they serve every attempt. Each attempt finds the
 * keys in the version that it builds on, and derives the deletions and the row ids from that alone.
 * A key that another writer added meanwhile is therefore replaced, and not doubled. Only fragments
 * that an earlier attempt has not seen with the same files are read again. */
#include "base/bits.h"
#include "base/sort.h"
#include "dataset/change/addition.h"
#include "dataset/change/deleter.h"
#include "dataset/change/fragment_writer.h"
#include "dataset/change/intake.h"
#include "dataset/change/key_set.h"
#include "dataset/deletions.h"
#include "dataset/sequence.h"

enum { UPDATE_REMOVED = 1, UPDATE_CHANGED = 2, UPDATE_NEW = 3, UPDATE_FIELDS = 6 };

#define UNMATCHED UINT64_MAX

typedef struct upsert {
  mini_change *change;
  mini_data_schema schema;
  mini_fragment_writer files;
  mini_key_set keys;
  mini_dataset *searched; /* the version that `matches` are of; NULL at first */
  mini_buffer matches;    /* mini_key_match, by address */
  mini_deleter replaced;
} upsert;

static mini_status consume(void *state, struct ArrowArray *batch) {
  upsert *self = state;
  MINI_TRY(mini_fragment_writer_hold(&self->files, batch));
  MINI_TRY(mini_key_set_add(&self->keys, self->files.views));
  return mini_fragment_writer_put_all(&self->files);
}

/* ---- Finding the rows to replace ---- */

static mini_key_match *matches_of(const upsert *self, size_t *count) {
  *count = self->matches.size / sizeof(mini_key_match);
  return (mini_key_match *)(void *)self->matches.data;
}

/* A column's values can be replaced by moving its id to a new file, but not without one. */
static bool was_searched(const upsert *self, const mini_fragment_entry *fragment) {
  return fragment && self->searched &&
         mini_same_files(fragment, mini_find_fragment(&self->searched->manifest, fragment->id));
}

/* Keeps the matches that still hold in `latest`. */
static mini_status revise_matches(upsert *self, mini_dataset *latest) {
  mini_change *change = self->change;
  size_t count = 0;
  size_t kept = 0;
  mini_key_match *matches = matches_of(self, &count);
  for (size_t i = 0; i < count;) {
    uint64_t id = matches[i].address >> 32;
    const mini_fragment_entry *fragment = mini_find_fragment(&latest->manifest, id);
    bool holds = was_searched(self, fragment);
    mini_live_rows *live = NULL;
    if (holds) {
      MINI_TRY(mini_live_rows_load(latest, (size_t)(fragment - latest->manifest.fragments),
                                   &change->options.cancel, &live, change->err));
    }
    for (; i < count && matches[i].address >> 32 == id; i++) {
      uint64_t row = matches[i].address & UINT32_MAX;
      if (holds && row < fragment->physical_rows && (!live || mini_bit(live->bits.data, row)))
        matches[kept++] = matches[i];
    }
    mini_live_rows_release(live);
  }
  self->matches.size = kept * sizeof *matches;
  return MINI_OK;
}

static mini_status check_one_row_each(const upsert *self, mini_arena *arena) {
  bool *seen = mini_arena_array(arena, self->keys.keys->length, sizeof *seen);
  if (!seen) return mini_arena_failure(arena);
  size_t count = 0;
  const mini_key_match *matches = matches_of(self, &count);
  for (size_t i = 0; i < count; i++) {
    if (seen[matches[i].key]) {
      return mini_fail(self->change->err, MINI_INVALID_ARGUMENT,
                       "row %" PRIu64 ": its key matches several rows of the dataset",
                       matches[i].key);
    }
    seen[matches[i].key] = true;
  }
  return MINI_OK;
}

static mini_status match_keys(upsert *self, mini_draft *draft) {
  mini_dataset *latest = draft->latest;
  MINI_TRY(revise_matches(self, latest));
  size_t *unseen = mini_arena_array(&draft->arena, latest->manifest.fragment_count, sizeof *unseen);
  if (!unseen) return mini_arena_failure(&draft->arena);
  size_t count = 0;
  for (size_t i = 0; i < latest->manifest.fragment_count; i++) {
    if (!was_searched(self, &latest->manifest.fragments[i])) unseen[count++] = i;
  }
  MINI_TRY(mini_key_set_search(&self->keys, latest, unseen, count, &self->matches));
  mini_dataset_close(self->searched);
  self->searched = mini_dataset_retain(latest);
  mini_key_match *matches = matches_of(self, &count);
  MINI_TRY(
      mini_sort(self->change->context, matches, count, sizeof *matches, mini_compare_leading_u64));
  return check_one_row_each(self, &draft->arena);
}

static mini_status delete_matches(upsert *self, mini_draft *draft) {
  self->replaced = mini_deleter_empty(self->change, self->searched);
  size_t count = 0;
  const mini_key_match *matches = matches_of(self, &count);
  for (size_t i = 0; i < count; i++) {
    uint64_t address = matches[i].address;
    MINI_TRY(mini_deleter_add(&self->replaced, (mini_range){address, address + 1}));
  }
  self->change->report.rows_updated = count;
  self->change->report.rows_added = self->keys.keys->length - count;
  return mini_deleter_apply(&self->replaced, draft,
                            (mini_deletion_fields){UPDATE_CHANGED, UPDATE_REMOVED});
}

/* ---- Stable row ids ---- */

/* Sets `values[key]`, for each key that matches, to what its old row has. */
static mini_status inherit(const upsert *self, mini_lineage kind, uint64_t *values) {
  size_t count = 0;
  const mini_key_match *matches = matches_of(self, &count);
  mini_sequence sequence = {.segments = mini_buffer_empty(self->change->context)};
  mini_status status = MINI_OK;
  for (size_t i = 0; i < count && status == MINI_OK; i++) {
    uint64_t id = matches[i].address >> 32;
    uint64_t row = matches[i].address & UINT32_MAX;
    if (i == 0 || matches[i - 1].address >> 32 != id) {
      const mini_fragment_entry *old = mini_find_fragment(&self->searched->manifest, id);
      status = mini_sequence_parse(kind, old->lineage[kind], old->physical_rows, &sequence,
                                   self->change->err);
    }
    if (status == MINI_OK)
      mini_sequence_read(&sequence, (mini_range){row, row + 1}, &values[matches[i].key]);
  }
  mini_sequence_free(&sequence);
  return status;
}

static mini_status make_lineage(const upsert *self, mini_draft *draft, uint64_t **lineage) {
  uint64_t rows = self->keys.keys->length;
  for (size_t kind = 0; kind < MINI_LINEAGE_KINDS; kind++) {
    lineage[kind] = mini_arena_array(&draft->arena, rows, sizeof(uint64_t));
    if (!lineage[kind]) return mini_arena_failure(&draft->arena);
    uint64_t fresh = kind == MINI_LINEAGE_ROW_ID ? UNMATCHED : draft->version;
    for (uint64_t i = 0; i < rows; i++) lineage[kind][i] = fresh;
  }
  uint64_t *ids = lineage[MINI_LINEAGE_ROW_ID];
  MINI_TRY(inherit(self, MINI_LINEAGE_ROW_ID, ids));
  for (uint64_t i = 0; i < rows; i++) {
    if (ids[i] == UNMATCHED) ids[i] = draft->next_row_id++;
  }
  return inherit(self, MINI_LINEAGE_CREATED, lineage[MINI_LINEAGE_CREATED]);
}

/* ---- The commit ---- */

static mini_status add_fragments(const upsert *self, mini_draft *draft) {
  uint64_t *lineage[MINI_LINEAGE_KINDS] = {0};
  if (mini_draft_has_stable_ids(draft)) MINI_TRY(make_lineage(self, draft, lineage));
  for (size_t i = 0; i < mini_fragments_written(&self->files); i++) {
    const mini_new_fragment *fragment = mini_fragment_written(&self->files, i);
    mini_put_new_fragment(&draft->operation, UPDATE_NEW, fragment);
    MINI_TRY(mini_draft_add(draft, fragment, lineage, NULL));
  }
  return MINI_OK;
}

static mini_status apply(void *state, mini_draft *draft) {
  upsert *self = state;
  mini_change *change = self->change;
  mini_deleter_free(&self->replaced);
  if (!mini_data_schema_fits(&self->schema, draft->latest->fields.recorded.root, true)) {
    return mini_fail(change->err, MINI_CONFLICT,
                     "another writer changed the dataset's columns, after this upsert began");
  }
  MINI_TRY(mini_draft_admit_format(draft, self->schema.format,
                                   change->options.flags & MINI_CHANGE_MIXED_FORMATS));
  draft->read_version = draft->latest->manifest.version;
  MINI_TRY(match_keys(self, draft));
  MINI_TRY(delete_matches(self, draft));
  MINI_TRY(add_fragments(self, draft));
  size_t begun = mini_put_begin(&draft->operation, UPDATE_FIELDS);
  for (uint32_t i = 0; i < self->schema.fields.field_count; i++)
    mini_put_packed(&draft->operation, (uint64_t)self->schema.fields.fields[i]->id);
  mini_put_end(&draft->operation, begun);
  return MINI_OK;
}

typedef struct upsert_arguments {
  struct ArrowArrayStream *rows;
  const char *const *keys;
  size_t key_count;
} upsert_arguments;

static mini_status write_rows(upsert *self, const mini_dataset *dataset,
                              const upsert_arguments *given) {
  mini_change *change = self->change;
  MINI_TRY(mini_data_schema_of(change, dataset, &self->schema));
  MINI_TRY(
      mini_key_set_init(&self->keys, change, self->schema.written, given->keys, given->key_count));
  MINI_TRY(mini_fragment_writer_init(&self->files, change, &self->schema));
  mini_intake intake = {.change = change,
                        .schema = &self->schema,
                        .consume = consume,
                        .state = self,
                        .needs_every_field = true};
  mini_status status = mini_intake_streams(&intake, given->rows);
  mini_intake_free(&intake);
  return status == MINI_OK ? mini_fragment_writer_end_file(&self->files) : status;
}

static mini_status run(mini_change *change, mini_dataset *dataset, const void *arguments,
                       mini_dataset **out) {
  upsert self = {.change = change, .matches = mini_buffer_empty(change->context)};
  mini_status status = write_rows(&self, dataset, arguments);
  if (status == MINI_OK && mini_fragments_written(&self.files) == 0) {
    *out = mini_dataset_retain(dataset);
  } else if (status == MINI_OK) {
    mini_transaction operation =
        mini_transaction_on(dataset, OPERATION_UPDATE, OPERATIONS_REPLACING);
    operation.fresh_fragments = mini_fragments_written(&self.files);
    operation.state = &self;
    operation.apply = apply;
    status = mini_commit(change, &operation, out);
  }
  mini_deleter_free(&self.replaced);
  mini_buffer_free(&self.matches);
  mini_dataset_close(self.searched);
  mini_key_set_free(&self.keys);
  mini_fragment_writer_free(&self.files);
  return status;
}

mini_status mini_dataset_upsert(mini_dataset *dataset, struct ArrowArrayStream *rows,
                                const char *const *keys, size_t key_count,
                                const mini_change_options *options, mini_dataset **out,
                                mini_error *err) {
  return mini_change_run(dataset, options, run, &(upsert_arguments){rows, keys, key_count}, out,
                         err);
}
