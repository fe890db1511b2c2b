/* Shares the search for a page's distinct values among threads.
 *
 * Each thread numbers one slice of the page by itself. The slices' items, end to end, are then
 * numbered once more. That finds the page's items in order of first appearance, so the result is
 * what one thread would have made. */
#include "base/tasks.h"
#include "codec/distinct.h"

enum {
  FEWEST_SLICE_BYTES = 256 << 10, /* fewer take less time than waking a thread */
  FEWEST_REPEATS = 8 /* of an item in a slice; with fewer, the second numbering eats the gain */
};

typedef struct shared_search {
  const mini_workspace *work;
  const mini_rope *values;
  mini_distinct_limits limits;
  size_t slice_count;
  mini_distinct *slices;
  mini_strand *strands; /* room for those of `values`, for each slice */
} shared_search;

static mini_status search_slice(void *state, size_t slice, uint32_t thread, mini_error *err) {
  (void)thread;
  (void)err;
  const shared_search *self = state;
  uint64_t length = self->values->length;
  mini_range slots = {length * slice / self->slice_count, length * (slice + 1) / self->slice_count};
  mini_rope some =
      mini_rope_slice(self->values, slots, self->strands + slice * self->values->strand_count);
  return mini_distinct_find(self->work, &some, self->limits, &self->slices[slice]);
}

/* Appends a slice's indices to those of `out`, each replaced by its entry of `map`. */
static void append_mapped(const mini_kernels *kernels, const mini_distinct *slice,
                          const uint8_t *map, mini_distinct *out) {
  uint64_t count = slice->indices.size / slice->width;
  for (uint64_t done = 0; done < count; done += MINI_GROUP) {
    uint32_t numbers[MINI_GROUP + MINI_SLACK];
    size_t step = mini_min(MINI_GROUP, count - done);
    kernels->widen(slice->indices.data + done * slice->width, step, slice->width, numbers);
    kernels->gather_fixed(map, numbers, step, out->width, mini_buffer_end(&out->indices));
    out->indices.size += step * out->width;
  }
}

static mini_status merge_slices(const shared_search *self, mini_buffer *map, mini_distinct *out) {
  for (size_t i = 0; i < self->slice_count; i++) {
    if (!self->slices[i].items) return MINI_OK; /* the page has no fewer */
    self->strands[i].values = mini_array_flat_view(self->slices[i].items);
  }
  mini_rope items = mini_rope_of_strands(self->strands, self->slice_count);
  MINI_TRY(mini_distinct_find(self->work, &items, self->limits, out));
  if (!out->items) return MINI_OK;
  *map = out->indices;
  out->indices = mini_buffer_empty(self->work->context);
  MINI_TRY(mini_buffer_reserve(&out->indices, self->values->length * out->width));
  for (size_t i = 0; i < self->slice_count; i++) {
    append_mapped(self->work->kernels, &self->slices[i],
                  map->data + self->strands[i].first * out->width, out);
  }
  return MINI_OK;
}

static mini_status search_in_slices(shared_search *self, mini_arena *arena, mini_distinct *out) {
  size_t count = self->slice_count;
  self->strands = mini_arena_array(arena, count * self->values->strand_count, sizeof(mini_strand));
  self->slices = mini_arena_array(arena, count, sizeof *self->slices);
  if (!self->strands || !self->slices) return mini_arena_failure(arena);
  mini_tasks tasks = {.count = count,
                      .threads = (uint32_t)mini_min(count, arena->context->threads),
                      .state = self,
                      .run = search_slice};
  mini_buffer map = mini_buffer_empty(arena->context);
  mini_status status = mini_tasks_run(arena->context, &tasks, self->work->err);
  if (status == MINI_OK) status = merge_slices(self, &map, out);
  mini_buffer_free(&map);
  for (size_t i = 0; i < count; i++) mini_distinct_free(&self->slices[i]);
  return status;
}

mini_status mini_distinct_find_shared(const mini_workspace *work, const mini_rope *values,
                                      mini_distinct_limits limits, uint32_t threads,
                                      mini_distinct *out) {
  uint64_t expected = limits.expected ? limits.expected : mini_min(limits.items, values->length);
  uint64_t slices = mini_min(mini_min(threads, mini_rope_size(values) / FEWEST_SLICE_BYTES),
                             values->length / FEWEST_REPEATS / mini_max(expected, 1));
  if (slices < 2) return mini_distinct_find(work, values, limits, out);
  *out = (mini_distinct){0};
  shared_search self = {.work = work, .values = values, .limits = limits, .slice_count = slices};
  mini_arena arena = mini_arena_empty(work->context);
  mini_status status = search_in_slices(&self, &arena, out);
  mini_arena_free(&arena);
  if (status != MINI_OK) mini_distinct_free(out);
  return status;
}
