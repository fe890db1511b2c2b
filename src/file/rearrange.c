#include "file/rearrange.h"

/* Turns each run of file rows into slots of the sorted batch. */
static mini_status locate_runs(const mini_slice *slice, mini_arena *arena, mini_range **out) {
  mini_rows sorted = mini_slice_rows(slice);
  mini_rows runs = mini_rows_in(&slice->runs);
  uint64_t *firsts = mini_arena_alloc(arena, sorted.count * sizeof *firsts);
  mini_range *slots = *out = mini_arena_alloc(arena, runs.count * sizeof *slots);
  if (!firsts || !slots) return mini_arena_failure(arena);
  uint64_t total = 0;
  for (size_t i = 0; i < sorted.count; total += mini_range_size(sorted.ranges[i++]))
    firsts[i] = total;
  for (size_t i = 0; i < runs.count; i++) {
    size_t found = 0;
    for (size_t count = sorted.count; count > 1; count -= count / 2) {
      if (sorted.ranges[found + count / 2].start <= runs.ranges[i].start) found += count / 2;
    }
    uint64_t start = firsts[found] + (runs.ranges[i].start - sorted.ranges[found].start);
    slots[i] = (mini_range){start, start + mini_range_size(runs.ranges[i])};
  }
  return MINI_OK;
}

/* The child of `from` that stands for the same stored field as child `i` of `to`. */
static mini_array *matching_child(const mini_array *from, const mini_array *to, uint32_t i) {
  const mini_field *stored = to->children[i].field->stored;
  if (from->children[i].field->stored == stored) return &from->children[i];
  return &from->children[stored - stored->parent->children]; /* a packed struct, which is whole */
}

static void move_dictionary(mini_array *from, mini_array *to) {
  mini_array *entries = to->children;
  mini_array empty = *entries;
  *entries = *from->children;
  entries->field = empty.field;
  entries->parent = to;
  *from->children = empty;
  to->shared = from->shared;
  from->shared = NULL;
}

/* Views `from` in the shape of `to`. */
static void view_as(mini_array *from, mini_array *to, mini_view *view, mini_view **unused) {
  *view = mini_array_flat_view(from);
  if (to->field->kind == MINI_KIND_DICTIONARY) {
    move_dictionary(from, to);
    return;
  }
  view->children = *unused;
  *unused += to->field->child_count;
  for (uint32_t i = 0; i < to->field->child_count; i++) {
    view_as(matching_child(from, to, i), &to->children[i], &view->children[i], unused);
  }
}

static mini_status rearrange(mini_array *from, const mini_slice *slice, mini_array *to,
                             mini_arena *arena) {
  mini_range *slots = NULL;
  MINI_TRY(locate_runs(slice, arena, &slots));
  mini_view *views = mini_arena_alloc(arena, to->field->node_count * sizeof *views);
  if (!views) return mini_arena_failure(arena);
  mini_view *unused = views + 1;
  view_as(from, to, views, &unused);
  size_t count = mini_rows_in(&slice->runs).count;
  for (uint32_t column = 0; column < to->field->child_count; column++) {
    for (size_t i = 0; i < count; i++) {
      MINI_TRY(mini_array_append(&to->children[column], &views->children[column], slots[i]));
    }
  }
  to->length = to->validity.count = slice->rows;
  return MINI_OK;
}

mini_status mini_rearrange(mini_array *from, const mini_slice *slice, mini_array *to) {
  mini_arena arena = mini_arena_empty(to->data.context);
  mini_status status = rearrange(from, slice, to, &arena);
  mini_arena_free(&arena);
  return status;
}
