/* Compaction rewrites groups of fragments as new ones, without their deleted rows.
 *
 * An index holds the addresses of the rows that it covers, and libmini cannot rewrite one. So a
 * fragment that any index covers is left alone, and no new fragment is ever entered in an index. */
#include "base/bits.h"
#include "dataset/change/addition.h"
#include "dataset/change/deleter.h"
#include "dataset/change/features.h"
#include "dataset/change/fragment_writer.h"
#include "dataset/deletions.h"
#include "dataset/roaring.h"
#include "dataset/sequence.h"
#include "meta/storage.h"

enum { REWRITE_GROUPS = 3, GROUP_OLD = 1, GROUP_NEW = 2 };

/* A fragment is rewritten for its deleted rows alone once they are over one in this many, as in
 * Lance. Sooner would copy much to save little. */
enum { DELETED_SHARE = 10 };

typedef struct group {
  mini_range old;     /* places in `chosen` */
  mini_range written; /* numbers of its new fragments */
} group;

typedef struct compaction {
  mini_change *change;
  mini_dataset *base;
  size_t *chosen; /* ascending numbers of the base's fragments */
  size_t chosen_count;
  group *groups;
  size_t group_count;
  mini_data_schema schema;
  mini_fragment_writer files;
} compaction;

static const mini_fragment_entry *chosen_at(const compaction *self, size_t place) {
  return &self->base->manifest.fragments[self->chosen[place]];
}

static uint64_t live_rows(const mini_fragment_entry *fragment) {
  return fragment->physical_rows - fragment->deleted_rows;
}

/* Gives a bit for each fragment id up to the highest, set if an index covers it. */
static mini_status find_indexed(mini_draft *draft, const uint8_t **out) {
  uint64_t limit = (uint64_t)(draft->max_fragment_id + 1);
  *out = NULL;
  if (draft->indices.size == 0) return MINI_OK;
  uint64_t *bits = mini_arena_array(&draft->arena, mini_ceil_div(limit, 64), sizeof *bits);
  if (!bits) return mini_arena_failure(&draft->arena);
  *out = (const uint8_t *)bits;
  mini_bytes rest = draft->indices;
  for (mini_index_entry index; mini_next_index(&rest, &index);) {
    if (index.fragments.size == 0 || mini_bytes_spell(index.name, "__lance_frag_reuse")) {
      return mini_fail(draft->change->err, MINI_UNSUPPORTED,
                       "cannot compact the dataset: the index \"%.*s\" hides which fragments are "
                       "indexed; compact it with Lance",
                       (int)mini_min(index.name.size, 200), (const char *)index.name.data);
    }
    MINI_TRY(mini_roaring_mark(index.fragments, limit, bits, draft->change->err));
  }
  return MINI_OK;
}

/* ---- Planning ---- */

static bool has_many_deleted(const mini_fragment_entry *fragment) {
  return fragment->deleted_rows * DELETED_SHARE > fragment->physical_rows;
}

/* Makes a group of the fragments from place `start` on, unless rewriting them would gain nothing.
 */
static void end_group(compaction *self, size_t start) {
  size_t count = self->chosen_count - start;
  if (count > 1 || (count == 1 && has_many_deleted(chosen_at(self, start)))) {
    self->groups[self->group_count++].old = (mini_range){start, self->chosen_count};
  } else {
    self->chosen_count = start;
  }
}

/* A group fits one new fragment, unless it is a single old one that is longer. */
static void choose_groups(compaction *self, const uint8_t *indexed) {
  const mini_manifest *manifest = &self->base->manifest;
  uint64_t target = self->change->options.max_rows_per_file;
  size_t start = 0;
  uint64_t rows = 0;
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    const mini_fragment_entry *fragment = &manifest->fragments[i];
    if (indexed && mini_bit(indexed, fragment->id)) continue;
    if (2 * live_rows(fragment) > target && !has_many_deleted(fragment)) continue;
    if (rows + live_rows(fragment) > target) {
      end_group(self, start);
      start = self->chosen_count;
      rows = 0;
    }
    self->chosen[self->chosen_count++] = i;
    rows += live_rows(fragment);
  }
  end_group(self, start);
}

static mini_status plan(compaction *self) {
  mini_change *change = self->change;
  size_t count = self->base->manifest.fragment_count;
  self->chosen = mini_arena_array(&change->arena, count, sizeof *self->chosen);
  self->groups = mini_arena_array(&change->arena, count, sizeof *self->groups);
  if (!self->chosen || !self->groups) return mini_arena_failure(&change->arena);
  mini_draft base;
  mini_draft_begin(&base, change, self->base);
  const uint8_t *indexed = NULL;
  mini_status status = find_indexed(&base, &indexed);
  if (status == MINI_OK) choose_groups(self, indexed);
  mini_draft_free(&base);
  return status;
}

/* ---- Rewriting ---- */

/* A scan's threads decode several batches ahead, and back off if they meet a memory limit. The
 * writer shares that limit and cannot back off, so under one the batches are kept small. */
enum { BATCH_SHARE_OF_LIMIT = 64, MOST_BATCH_BYTES = 16 << 20 };

static mini_status copy_rows(compaction *self, mini_scan *scan) {
  for (;;) {
    struct ArrowArray batch;
    MINI_TRY(mini_scan_next(scan, &batch, self->change->err));
    if (!batch.release) return mini_fragment_writer_end_file(&self->files);
    MINI_TRY(mini_fragment_writer_consume(&self->files, &batch));
  }
}

static mini_status rewrite_group(compaction *self, group *next) {
  mini_read_options options = mini_change_reading(self->change);
  options.batch_bytes =
      mini_min(options.context->memory_limit / BATCH_SHARE_OF_LIMIT, MOST_BATCH_BYTES);
  mini_scan *scan = NULL;
  MINI_TRY(mini_dataset_scan_fragments(self->base, self->chosen + next->old.start,
                                       mini_range_size(next->old), &options, true, &scan,
                                       self->change->err));
  next->written.start = mini_fragments_written(&self->files);
  mini_status status = copy_rows(self, scan);
  next->written.stop = mini_fragments_written(&self->files);
  mini_scan_close(scan);
  return status;
}

static mini_status rewrite(compaction *self) {
  mini_change *change = self->change;
  const mini_field *blob =
      mini_field_search(self->base->fields.recorded.root, mini_field_marked_blob);
  if (blob) {
    return mini_fail(change->err, MINI_UNSUPPORTED,
                     "cannot compact the dataset: \"%s\" holds blobs; compact it with Lance",
                     mini_field_path(blob).text);
  }
  change->files.flags |= MINI_WRITE_IMMUTABLE_BATCHES;
  MINI_TRY(mini_data_schema_of(change, self->base, &self->schema));
  MINI_TRY(mini_fragment_writer_init(&self->files, change, &self->schema));
  for (size_t i = 0; i < self->group_count; i++) MINI_TRY(rewrite_group(self, &self->groups[i]));
  return MINI_OK;
}

/* ---- The commit ---- */

/* Appends the ids or versions of a fragment's live rows, and moves `*out` past them. */
static mini_status copy_lineage(const compaction *self, size_t place, mini_lineage kind,
                                uint64_t **out) {
  mini_change *change = self->change;
  const mini_fragment_entry *fragment = chosen_at(self, place);
  uint64_t rows = fragment->physical_rows;
  mini_live_rows *live = NULL;
  MINI_TRY(mini_live_rows_load(self->base, self->chosen[place], &change->options.cancel, &live,
                               change->err));
  mini_sequence sequence = {.segments = mini_buffer_empty(change->context)};
  mini_status status =
      mini_sequence_parse(kind, fragment->lineage[kind], rows, &sequence, change->err);
  if (status == MINI_OK) {
    mini_sequence_read(&sequence, (mini_range){0, rows}, *out);
    const uint64_t *all = *out;
    for (uint64_t row = 0; row < rows; row++) {
      if (!live || mini_bit(live->bits.data, row)) *(*out)++ = all[row];
    }
  }
  mini_sequence_free(&sequence);
  mini_live_rows_release(live);
  return status;
}

static mini_status gather_lineage(const compaction *self, mini_range old, mini_arena *arena,
                                  uint64_t **lineage) {
  uint64_t live = 0;
  uint64_t room = 0;
  for (size_t i = old.start; i < old.stop; i++) {
    room = mini_max(room, live + chosen_at(self, i)->physical_rows);
    live += live_rows(chosen_at(self, i));
  }
  for (mini_lineage kind = 0; kind < MINI_LINEAGE_KINDS; kind++) {
    uint64_t *end = lineage[kind] = mini_arena_alloc(arena, room * sizeof(uint64_t));
    if (!end) return mini_arena_failure(arena);
    for (size_t i = old.start; i < old.stop; i++) MINI_TRY(copy_lineage(self, i, kind, &end));
  }
  return MINI_OK;
}

static mini_status put_group(const compaction *self, const group *next, mini_draft *draft) {
  mini_arena arena = mini_arena_empty(self->change->context);
  uint64_t *lineage[MINI_LINEAGE_KINDS] = {0};
  mini_status status =
      mini_draft_has_stable_ids(draft) ? gather_lineage(self, next->old, &arena, lineage) : MINI_OK;
  size_t begun = mini_put_begin(&draft->operation, REWRITE_GROUPS);
  for (size_t i = next->old.start; i < next->old.stop; i++)
    mini_put_bytes(&draft->operation, GROUP_OLD, chosen_at(self, i)->message);
  for (size_t i = next->written.start; i < next->written.stop && status == MINI_OK; i++) {
    mini_bytes added = {0};
    status = mini_draft_add(draft, mini_fragment_written(&self->files, i), lineage, &added);
    mini_put_bytes(&draft->operation, GROUP_NEW, added);
  }
  mini_put_end(&draft->operation, begun);
  mini_arena_free(&arena);
  return status;
}

static bool is_unchanged(const mini_fragment_entry *old, const mini_fragment_entry *now) {
  return mini_same_files(old, now) && old->deleted_rows == now->deleted_rows &&
         old->deletions.id == now->deletions.id;
}

/* Puts the latest version's other fragments in the draft. */
static mini_status remove_chosen(const compaction *self, mini_draft *draft) {
  const mini_manifest *latest = &draft->latest->manifest;
  const uint8_t *indexed = NULL;
  MINI_TRY(find_indexed(draft, &indexed));
  size_t place = 0;
  for (size_t i = 0; i < latest->fragment_count; i++) {
    const mini_fragment_entry *now = &latest->fragments[i];
    const mini_fragment_entry *old = place < self->chosen_count ? chosen_at(self, place) : NULL;
    if (old && old->id == now->id && is_unchanged(old, now) &&
        !(indexed && mini_bit(indexed, now->id))) {
      place++;
    } else {
      mini_draft_keep(draft, now);
    }
  }
  self->change->report.fragments_removed = place;
  if (place == self->chosen_count) return MINI_OK;
  return mini_fail(self->change->err, MINI_CONFLICT,
                   "another writer changed or indexed fragment %" PRIu64 " during its compaction",
                   chosen_at(self, place)->id);
}

static mini_status apply(void *state, mini_draft *draft) {
  const compaction *self = state;
  mini_change *change = self->change;
  if (!mini_data_schema_fits(&self->schema, draft->latest->fields.recorded.root, true) ||
      mini_draft_has_stable_ids(draft) != mini_dataset_has_stable_ids(self->base)) {
    return mini_fail(change->err, MINI_CONFLICT,
                     "another writer changed the dataset's columns during its compaction");
  }
  MINI_TRY(mini_draft_admit_format(draft, self->schema.format,
                                   change->options.flags & MINI_CHANGE_MIXED_FORMATS));
  MINI_TRY(remove_chosen(self, draft));
  for (size_t i = 0; i < self->group_count; i++) MINI_TRY(put_group(self, &self->groups[i], draft));
  return MINI_OK;
}

static mini_status compact(mini_change *change, mini_dataset *dataset, const void *arguments,
                           mini_dataset **out) {
  (void)arguments;
  compaction self = {.change = change, .base = dataset};
  MINI_TRY(plan(&self));
  if (self.group_count == 0) {
    *out = mini_dataset_retain(dataset);
    return MINI_OK;
  }
  mini_transaction operation =
      mini_transaction_on(dataset, OPERATION_REWRITE, OPERATIONS_REPLACING | OPERATIONS(MERGE));
  operation.state = &self;
  operation.apply = apply;
  mini_status status = rewrite(&self);
  if (status == MINI_OK) status = mini_commit(change, &operation, out);
  mini_fragment_writer_free(&self.files);
  return status;
}

mini_status mini_dataset_compact(mini_dataset *dataset, const mini_change_options *options,
                                 mini_dataset **out, mini_error *err) {
  return mini_change_run(dataset, options, compact, NULL, out, err);
}
