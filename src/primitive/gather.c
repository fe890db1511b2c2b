#include "primitive/gather.h"

#include "codec/interner.h"

typedef struct runs {
  const mini_value_run *items;
  size_t count;
} runs;

static bool needs_no_copy(const mini_view *view, bool is_leaf) {
  const mini_field *field = view->field;
  if (field->view || field->kind == MINI_KIND_DICTIONARY || field->kind == MINI_KIND_STRUCT)
    return false;
  if (!is_leaf && view->validity) return false;
  return field->child_count == 0 || needs_no_copy(view->children, false);
}

static mini_status reserve_for(mini_array *array, runs all, uint64_t values) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < all.count && !array->field->view; i++) {
    bytes += mini_view_size(all.items[i].leaf, all.items[i].slots);
  }
  if (array->field->kind == MINI_KIND_BINARY) MINI_TRY(mini_array_reserve_offsets(array, values));
  while (array->field->kind == MINI_KIND_FIXED_LIST) array = array->children;
  return array->field->kind == MINI_KIND_STRUCT ? MINI_OK
                                                : mini_buffer_reserve(&array->data, bytes);
}

/* Maps the keys of one batch's dictionary to those of the page's. */
typedef struct merger {
  mini_array *keys;
  mini_interner interner;
  const mini_view *entries; /* that `map` is for */
  mini_buffer map;          /* a u64 for each entry */
  bool same_keys;
} merger;

/* The first dictionary is kept as it is, repeats and order and all, but for its nulls. */
static mini_status map_entries(merger *self, const mini_view *entries) {
  mini_array *merged = self->keys->children;
  bool first = !self->entries;
  self->entries = entries;
  self->same_keys = true;
  if (first && mini_view_nulls(entries, (mini_range){0, entries->length}) == 0) {
    return mini_array_append(merged, entries, (mini_range){0, entries->length});
  }
  MINI_TRY(mini_buffer_reset(&self->map, entries->length * sizeof(uint64_t)));
  uint64_t *map = (uint64_t *)self->map.data;
  for (uint64_t i = 0; i < entries->length; i++) {
    map[i] = 0;
    if (mini_view_nulls(entries, (mini_range){i, i + 1}) == 0) {
      map[i] = merged->length;
      MINI_TRY(first ? mini_array_append(merged, entries, (mini_range){i, i + 1})
                     : mini_intern(&self->interner, entries, i, &map[i]));
    }
    self->same_keys &= map[i] == i;
  }
  return MINI_OK;
}

/* A key under a null may be anything. */
static void remap_keys(const merger *self, uint64_t start) {
  size_t width = self->keys->field->width;
  const uint64_t *map = (const uint64_t *)self->map.data;
  for (uint64_t slot = start; slot < self->keys->length; slot++) {
    uint8_t *at = self->keys->data.data + slot * width;
    uint64_t key = mini_load(at, width);
    mini_store(at, width, key < self->entries->length ? map[key] : 0);
  }
}

static bool is_same_dictionary(const mini_view *a, const mini_view *b) {
  if (a->length == b->length && a->offset == b->offset && a->data == b->data &&
      a->offsets == b->offsets && a->validity == b->validity &&
      a->view_buffers == b->view_buffers) {
    return true;
  }
  return mini_view_equal(a, b);
}

static mini_status append_keys(merger *self, runs all) {
  for (size_t i = 0; i < all.count; i++) {
    const mini_view *entries = all.items[i].leaf->children;
    if (self->entries && is_same_dictionary(self->entries, entries)) {
      self->entries = entries;
    } else {
      MINI_TRY(map_entries(self, entries));
    }
    uint64_t start = self->keys->length;
    MINI_TRY(mini_array_append_values(self->keys, all.items[i].leaf, all.items[i].slots));
    if (!self->same_keys) remap_keys(self, start);
  }
  mini_array *merged = self->keys->children;
  if (merged->length) return MINI_OK;
  /* Even the key under a null must point at an entry. */
  MINI_TRY(mini_validity_append(&merged->validity, NULL, 0, 1));
  return mini_array_append_filler(merged, 1);
}

static mini_status append_runs(mini_array *array, runs all) {
  if (array->field->kind == MINI_KIND_DICTIONARY) {
    merger self = {.keys = array, .map = mini_buffer_empty(array->data.context)};
    mini_interner_init(&self.interner, array->children);
    mini_status status = append_keys(&self, all);
    mini_interner_free(&self.interner);
    mini_buffer_free(&self.map);
    return status;
  }
  for (size_t i = 0; i < all.count; i++) {
    MINI_TRY(mini_array_append_values(array, all.items[i].leaf, all.items[i].slots));
  }
  return MINI_OK;
}

mini_status mini_gather_values(const mini_field *leaf, const mini_levels *levels, mini_arena *arena,
                               mini_array **copy, mini_view *out) {
  runs all = {(const mini_value_run *)levels->runs.data,
              levels->runs.size / sizeof(mini_value_run)};
  if (all.count == 1 && !levels->valid && needs_no_copy(all.items->leaf, true)) {
    *out = mini_view_slice(all.items->leaf, all.items->slots.start, levels->values);
    out->validity = NULL;
    return MINI_OK;
  }
  mini_view *views = mini_arena_alloc(arena, leaf->node_count * sizeof *views);
  if (!views) return mini_arena_failure(arena);
  MINI_TRY(mini_array_create(arena->context, leaf, NULL, copy));
  MINI_TRY(reserve_for(*copy, all, levels->values));
  MINI_TRY(append_runs(*copy, all));
  MINI_TRY(mini_validity_append(&(*copy)->validity, levels->valid, 0, levels->values));
  mini_array_blank_nulls(*copy);
  *out = *mini_array_view(*copy, views);
  return MINI_OK;
}
