#include "write/pending.h"

#include "arrow/import.h"
#include "base/tasks.h"

enum {
  FIELD_OVERHEAD = 256, /* about what one array of a part costs, beyond its data */
  VALUES_WORTH_THREADS = 128 * 1024,
  BYTES_WORTH_THREADS = 1 << 20,
  TASKS_PER_THREAD = 4,
  /* Views that were filtered out of a larger array keep all its strings alive. They are copied if
     those are this many times their own. */
  MOST_PINNED_PER_BYTE = 4
};

typedef struct borrowed_batch {
  struct ArrowArray array;
  mini_view *views; /* the first is the whole batch */
  uint64_t bytes;
} borrowed_batch;

static size_t borrowed_count(const mini_pending *pending) {
  return pending->borrowed.size / sizeof(borrowed_batch);
}

/* Age 0 is the latest. */
static borrowed_batch *batch_of_age(const mini_pending *pending, size_t age) {
  return (borrowed_batch *)mini_buffer_end(&pending->borrowed) - 1 - age;
}

static uint64_t views_size(const mini_pending *pending) {
  return pending->schema->node_count * sizeof(mini_view);
}

static void give_back(mini_pending *pending, size_t age) {
  borrowed_batch *batch = batch_of_age(pending, age);
  batch->array.release(&batch->array);
  mini_free(pending->borrowed.context, batch->views, views_size(pending));
  memmove(batch, batch + 1, age * sizeof *batch);
  pending->borrowed.size -= sizeof *batch;
}

static bool has_views_or_dictionaries(const mini_field *field) {
  bool found = field->view || field->kind == MINI_KIND_DICTIONARY;
  for (uint32_t i = 0; i < field->child_count && !found; i++)
    found = has_views_or_dictionaries(&field->children[i]);
  return found;
}

mini_status mini_pending_init(mini_pending *pending, const mini_field *schema, bool immutable,
                              mini_arena *arena) {
  pending->borrowed = mini_buffer_empty(arena->context);
  pending->immutable = immutable;
  pending->fields = mini_arena_array(arena, schema->child_count, sizeof *pending->fields);
  if (!pending->fields) return mini_arena_failure(arena);
  pending->schema = schema;
  pending->has_views_or_dictionaries = has_views_or_dictionaries(schema);
  for (uint32_t i = 0; i < schema->child_count; i++)
    MINI_TRY(mini_parts_init(&pending->fields[i], &schema->children[i], arena));
  return MINI_OK;
}

mini_status mini_pending_borrow(mini_pending *pending, struct ArrowArray *batch, mini_error *err) {
  borrowed_batch added = {.array = *batch};
  batch->release = NULL;
  mini_status status = mini_buffer_reserve(&pending->borrowed, sizeof added);
  if (status == MINI_OK)
    added.views = mini_alloc(pending->borrowed.context, views_size(pending), &status);
  if (!added.views) {
    added.array.release(&added.array);
    return status;
  }
  MINI_TRY(mini_buffer_append(&pending->borrowed, &added, sizeof added));
  return mini_view_import(pending->schema, &added.array, added.views, err);
}

/* ---- Steps that take each top-level field by itself ------------------------------------------ */

typedef struct step {
  const mini_pending *pending;
  const mini_view *batch;
  mini_range rows; /* of its children */
  size_t age;
  size_t slices; /* of each field, when checking */
  bool copy_all;
  /* Results: */
  _Atomic(const mini_field *) packed;
  atomic_uint_fast64_t data_bytes;
  atomic_uint_fast64_t dictionary_bytes;
  atomic_uint_fast64_t fields_kept_apart;
  atomic_bool still_borrowed;
} step;

static uint32_t threads_for(const mini_pending *pending, const borrowed_batch *batch) {
  bool large = batch->bytes >= BYTES_WORTH_THREADS ||
               mini_mul(batch->views->length, pending->schema->node_count) >= VALUES_WORTH_THREADS;
  return large ? pending->borrowed.context->threads : 1;
}

static mini_status run_step(step *self, uint32_t threads,
                            mini_status (*run)(void *, size_t, uint32_t, mini_error *),
                            mini_error *err) {
  const mini_pending *pending = self->pending;
  self->batch = batch_of_age(pending, self->age)->views;
  self->rows = mini_view_child_range(self->batch, (mini_range){0, self->batch->length});
  mini_tasks tasks = {.count = pending->schema->child_count * mini_max(self->slices, 1),
                      .threads = threads,
                      .state = self,
                      .run = run};
  return mini_tasks_run(pending->borrowed.context, &tasks, err);
}

static mini_status check_slice(void *state, size_t task, uint32_t thread, mini_error *err) {
  (void)thread;
  step *self = state;
  uint64_t each = mini_ceil_div(self->batch->length, self->slices);
  uint64_t start = mini_min(self->rows.start + task % self->slices * each, self->rows.stop);
  mini_range rows = {start, mini_min(start + each, self->rows.stop)};
  const mini_field *packed = NULL;
  mini_status status =
      mini_view_check_rows(self->pending->borrowed.context->cpu,
                           &self->batch->children[task / self->slices], rows, &packed, err);
  if (packed) atomic_store(&self->packed, packed);
  return status;
}

/* The bytes of the batch's strings, if its offsets are right. */
static uint64_t claimed_bytes(const mini_pending *pending, const mini_view *views) {
  uint64_t bytes = 0;
  for (const mini_view *view = views; view < views + pending->schema->node_count; view++) {
    if (view->field->utf8 && view->offsets)
      bytes += mini_view_offset(view, view->length) - mini_view_offset(view, 0);
  }
  return bytes;
}

/* A few heavy fields are checked in slices of rows, so that each thread has a share. */
mini_status mini_pending_check(const mini_pending *pending, const mini_field **packed,
                               mini_error *err) {
  borrowed_batch *batch = batch_of_age(pending, 0);
  batch->bytes = claimed_bytes(pending, batch->views);
  uint32_t threads = threads_for(pending, batch);
  step self = {.pending = pending, .slices = 1};
  if (threads > 1)
    self.slices = mini_ceil_div((uint64_t)threads * TASKS_PER_THREAD,
                                mini_max(pending->schema->child_count, 1));
  mini_status status = run_step(&self, threads, check_slice, err);
  *packed = atomic_load(&self.packed);
  return status;
}

static mini_status add_field(void *state, size_t field, uint32_t thread, mini_error *err) {
  (void)thread;
  step *self = state;
  mini_parts *parts = &self->pending->fields[field];
  bool source_intact = self->pending->unsettled > 0;
  uint64_t added = 0;
  MINI_TRY(
      mini_parts_add(parts, &self->batch->children[field], self->rows, source_intact, &added, err));
  atomic_fetch_add(&self->data_bytes, mini_part_at(parts, mini_parts_count(parts) - 1)->bytes);
  if (added) atomic_fetch_add(&self->dictionary_bytes, added);
  return MINI_OK;
}

static uint64_t dictionary_bytes(const mini_pending *pending) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < pending->schema->child_count; i++) {
    const mini_parts *parts = &pending->fields[i];
    for (size_t d = 0; d < parts->dictionary_count; d++)
      bytes += mini_dictionaries_size(&parts->dictionaries[d]);
  }
  return bytes;
}

/* The first batch's dictionaries are not counted: a large one would end the page by itself, and be
 * written again for the batches that share it. */
mini_status mini_pending_add(mini_pending *pending, mini_error *err) {
  borrowed_batch *batch = batch_of_age(pending, 0);
  if (batch->views->length == 0) {
    give_back(pending, 0);
    return MINI_OK;
  }
  step self = {.pending = pending};
  MINI_TRY(run_step(&self, pending->has_views_or_dictionaries ? threads_for(pending, batch) : 1,
                    add_field, err));
  batch->bytes = self.data_bytes;
  uint64_t bytes = batch->bytes + (pending->rows ? self.dictionary_bytes : 0);
  if (self.dictionary_bytes) pending->dictionary_bytes = dictionary_bytes(pending);
  pending->unsettled++;
  pending->rows += batch->views->length;
  pending->data_bytes += bytes;
  pending->bytes += bytes;
  return MINI_OK;
}

static mini_status settle_field(void *state, size_t field, uint32_t thread, mini_error *err) {
  (void)thread;
  (void)err;
  step *self = state;
  mini_parts *parts = &self->pending->fields[field];
  size_t count = mini_parts_count(parts);
  size_t part = count - 1 - self->age;
  if (self->copy_all || mini_part_is_small(mini_part_at(parts, part))) {
    MINI_TRY(mini_parts_copy(parts, part));
  } else {
    atomic_store(&self->still_borrowed, true);
  }
  if (mini_parts_count(parts) == count)
    atomic_fetch_add(&self->fields_kept_apart, self->batch->children[field].field->node_count);
  return MINI_OK;
}

static bool pins_much_else(const mini_pending *pending, const borrowed_batch *batch) {
  uint64_t pinned = 0;
  for (uint32_t i = 0; i < pending->schema->node_count; i++) {
    const mini_view *view = &batch->views[i];
    for (uint64_t b = 0; b < view->view_buffer_count; b++)
      pinned = mini_add(pinned, mini_load64(view->view_buffer_sizes + 8 * b));
  }
  return pinned / MOST_PINNED_PER_BYTE > batch->bytes;
}

/* An immutable batch is settled only when the next has come. So a file of one batch needs no copy
 * at all, and dictionaries can be known by their address. */
mini_status mini_pending_settle(mini_pending *pending, mini_error *err) {
  size_t age = pending->immutable ? 1 : 0;
  if (pending->unsettled <= age) return MINI_OK;
  step self = {
      .pending = pending,
      .age = age,
      .copy_all = !pending->immutable || pins_much_else(pending, batch_of_age(pending, age))};
  MINI_TRY(run_step(&self, self.copy_all ? threads_for(pending, batch_of_age(pending, age)) : 1,
                    settle_field, err));
  pending->unsettled--;
  pending->bytes += self.fields_kept_apart * FIELD_OVERHEAD;
  if (!self.still_borrowed) give_back(pending, age);
  return MINI_OK;
}

const mini_parts *mini_pending_parts(const mini_pending *pending, const mini_field *leaf) {
  while (leaf->parent != pending->schema) leaf = leaf->parent;
  return &pending->fields[leaf - pending->schema->children];
}

void mini_pending_clear(mini_pending *pending) {
  for (uint32_t i = 0; i < pending->schema->child_count; i++) mini_parts_clear(&pending->fields[i]);
  while (borrowed_count(pending)) give_back(pending, 0);
  mini_buffer_free(&pending->borrowed);
  pending->rows = pending->data_bytes = pending->bytes = pending->unsettled = 0;
}

void mini_pending_free(mini_pending *pending) {
  if (!pending->schema) return;
  mini_pending_clear(pending);
  for (uint32_t i = 0; i < pending->schema->child_count; i++) mini_parts_free(&pending->fields[i]);
}
