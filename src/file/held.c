#include "file/held.h"

#include "arrow/import.h"
#include "base/tasks.h"

enum {
  NODE_OVERHEAD = 256, /* a guess at what one array costs its producer and us, beyond its data */
  VALUES_WORTH_THREADS = 128 * 1024
};

mini_status mini_held_add(mini_held *held, const mini_field *schema, struct ArrowArray *batch,
                          mini_error *err) {
  size_t count = mini_held_count(held);
  mini_held_batch added = {*batch,
                           mini_arena_alloc(&held->views, schema->node_count * sizeof(mini_view))};
  batch->release = NULL;
  mini_status status = added.views ? mini_buffer_append(&held->batches, &added, sizeof added)
                                   : mini_arena_failure(&held->views);
  if (status != MINI_OK) {
    added.array.release(&added.array);
    return status;
  }
  return mini_view_import(schema, &added.array, count ? mini_held_view(held, count - 1) : NULL,
                          added.views, err);
}

typedef struct checking {
  const mini_view *batch;
  uint32_t cpu;
  bool first; /* of those held */
  _Atomic(const mini_field *) packed;
  atomic_uint_fast64_t data_bytes;
} checking;

static uint64_t new_dictionary_bytes(const mini_view *view) {
  const mini_view *children = view->children;
  if (view->field->kind == MINI_KIND_DICTIONARY) {
    return children->repeated ? 0 : mini_view_size(children, (mini_range){0, children->length});
  }
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < view->field->child_count; i++)
    bytes += new_dictionary_bytes(&children[i]);
  return bytes;
}

/* The first batch's dictionaries are not counted: a large one that every batch shares would
 * otherwise end a page, and be written again, after each. */
static mini_status check_column(void *state, size_t column, uint32_t thread, mini_error *err) {
  (void)thread;
  checking *self = state;
  const mini_view *view = &self->batch->children[column];
  mini_range slots = mini_view_child_range(self->batch, (mini_range){0, self->batch->length});
  const mini_field *packed = NULL;
  mini_status status = mini_view_check(self->cpu, view, slots, &packed, err);
  if (packed) atomic_store(&self->packed, packed);
  if (status != MINI_OK) return status;
  atomic_fetch_add(&self->data_bytes,
                   mini_view_size(view, slots) + (self->first ? 0 : new_dictionary_bytes(view)));
  return MINI_OK;
}

static void drop_last(mini_held *held) {
  held->batches.size -= sizeof(mini_held_batch);
  mini_held_batch *last = (mini_held_batch *)mini_buffer_end(&held->batches);
  last->array.release(&last->array);
}

mini_status mini_held_check(mini_held *held, const mini_field **packed, mini_error *err) {
  mini_context *context = held->batches.context;
  size_t count = mini_held_count(held);
  checking self = {
      .batch = mini_held_view(held, count - 1), .cpu = context->cpu, .first = count == 1};
  const mini_field *schema = self.batch->field;
  bool large = mini_mul(self.batch->length, schema->node_count) >= VALUES_WORTH_THREADS;
  mini_tasks tasks = {.count = schema->child_count,
                      .threads = large ? context->threads : 1,
                      .state = &self,
                      .run = check_column};
  mini_status status = mini_tasks_run(context, &tasks, err);
  *packed = atomic_load(&self.packed);
  if (status != MINI_OK) return status;
  held->bytes += (uint64_t)schema->node_count * NODE_OVERHEAD;
  if (self.batch->length == 0) {
    drop_last(held);
    return MINI_OK;
  }
  held->rows += self.batch->length;
  held->data_bytes += self.data_bytes;
  held->bytes += self.data_bytes;
  return MINI_OK;
}

void mini_held_clear(mini_held *held) {
  mini_held_batch *batches = (mini_held_batch *)held->batches.data;
  for (size_t i = 0; i < mini_held_count(held); i++) batches[i].array.release(&batches[i].array);
  mini_buffer_free(&held->batches);
  mini_arena_free(&held->views);
  held->rows = held->data_bytes = held->bytes = 0;
}
