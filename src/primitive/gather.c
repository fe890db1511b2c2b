#include "primitive/gather.h"

#include "choice/dictionary.h"
#include "codec/distinct.h"
#include "codec/interner.h"

enum {
  /* Runs that are shorter on average are copied together, as too many chunks would span two. */
  FEWEST_STRAND_BYTES = 16 << 10,
  SEARCH_BYTES_PER_ENTRY = 16,
  /* Repeats are dropped on the way once the joined entries pass a multiple of the distinct ones, so
   * that memory follows those, and few entries are searched twice. */
  JOINED_PER_DISTINCT = 4,
  JOINED_SLACK_BYTES = 1 << 20
};

typedef struct runs {
  const mini_value_run *items;
  size_t count;
} runs;

static bool needs_no_copy(const mini_view *view, bool is_leaf) {
  const mini_field *field = view->field;
  if ((field->view && !view->offsets) || field->kind == MINI_KIND_DICTIONARY ||
      field->kind == MINI_KIND_STRUCT)
    return false;
  if (!is_leaf && view->validity) return false;
  return field->child_count == 0 || needs_no_copy(view->children, false);
}

static uint64_t size_of(runs all) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < all.count; i++) {
    bytes += mini_view_size(all.items[i].leaf, all.items[i].slots);
  }
  return bytes;
}

static bool can_stay_in_place(runs all) {
  if (all.count <= 1) return all.count == 1 && needs_no_copy(all.items->leaf, true);
  mini_kind kind = all.items->leaf->field->kind;
  if (kind != MINI_KIND_FIXED && kind != MINI_KIND_BINARY) return false;
  for (size_t i = 0; i < all.count; i++) {
    if (!needs_no_copy(all.items[i].leaf, true)) return false;
  }
  return size_of(all) / all.count >= FEWEST_STRAND_BYTES;
}

static mini_status view_in_place(runs all, mini_arena *arena, mini_rope *out) {
  mini_strand *strands = mini_arena_alloc(arena, all.count * sizeof *strands);
  if (!strands) return mini_arena_failure(arena);
  for (size_t i = 0; i < all.count; i++) {
    mini_value_run run = all.items[i];
    strands[i].values = mini_view_slice(run.leaf, run.slots.start, mini_range_size(run.slots));
    strands[i].values.validity = NULL;
  }
  *out = mini_rope_of_strands(strands, all.count);
  return MINI_OK;
}

static mini_status reserve_for(mini_array *array, runs all, uint64_t values) {
  uint64_t bytes = size_of(all);
  if (array->field->kind == MINI_KIND_BINARY) MINI_TRY(mini_array_reserve_offsets(array, values));
  while (array->field->kind == MINI_KIND_FIXED_LIST) array = array->children;
  return array->field->kind == MINI_KIND_STRUCT ? MINI_OK
                                                : mini_buffer_reserve(&array->data, bytes);
}

/* Maps the keys of one batch's dictionary to those of the page's. The dictionaries are joined end
 * to end, and their repeats dropped in bulk; pages are cut so that the keys reach that far. */
typedef struct merger {
  mini_array *keys;
  mini_interner interner;   /* for the kinds of entry that cannot be searched in bulk */
  const mini_view *entries; /* that `map` is for */
  mini_buffer map;          /* a u64 for each entry */
  uint64_t settled_keys;    /* these point at distinct entries, which keep their places */
  uint64_t settled_weight;  /* of those entries */
  bool same_keys;
  bool joined; /* there was more than one dictionary */
} merger;

static bool can_search(const mini_field *entries) {
  return entries->kind == MINI_KIND_BINARY || (entries->kind == MINI_KIND_FIXED && entries->width);
}

/* A page's only dictionary is kept as it is, repeats and order and all, but for its nulls. */
static mini_status map_entries(merger *self, const mini_view *entries) {
  mini_array *merged = self->keys->children;
  mini_range all = {0, entries->length};
  self->joined = self->entries != NULL;
  self->entries = entries;
  bool appended = !self->joined || can_search(entries->field);
  bool whole = appended && mini_view_nulls(entries, all) == 0;
  self->same_keys = whole && merged->length == 0;
  if (self->same_keys) return mini_array_append(merged, entries, all);
  MINI_TRY(mini_buffer_reset(&self->map, entries->length * sizeof(uint64_t)));
  uint64_t *map = (uint64_t *)self->map.data;
  if (whole) {
    for (uint64_t i = 0; i < entries->length; i++) map[i] = merged->length + i;
    return mini_array_append(merged, entries, all);
  }
  for (uint64_t i = 0; i < entries->length; i++) {
    map[i] = 0;
    if (mini_view_nulls(entries, (mini_range){i, i + 1})) continue;
    map[i] = merged->length;
    MINI_TRY(appended ? mini_array_append(merged, entries, (mini_range){i, i + 1})
                      : mini_intern(&self->interner, entries, i, &map[i]));
  }
  return MINI_OK;
}

/* A key under a null may be anything. */
MINI_INLINE void remap(mini_bytes map, uint8_t *keys, uint64_t count, size_t width) {
  uint64_t entries = map.size / sizeof(uint64_t);
  for (uint64_t i = 0; i < count; i++) {
    uint64_t key = mini_load_uint(keys + i * width, width);
    mini_store_uint(keys + i * width, width, key < entries ? mini_load64(map.data + 8 * key) : 0);
  }
}

static void remap_keys(const merger *self, uint64_t start, uint64_t entries) {
  mini_array *keys = self->keys;
  mini_bytes map = {self->map.data, entries * sizeof(uint64_t)};
  MINI_FOR_WIDTH(keys->field->width,
                 remap(map, keys->data.data + start * W, keys->length - start, W));
}

static uint64_t weight_of(const mini_array *entries) {
  return entries->data.size + entries->length * SEARCH_BYTES_PER_ENTRY;
}

static void swap_entries(merger *self, mini_array *other) {
  mini_array *merged = self->keys->children;
  mini_array old = *merged;
  *merged = *other;
  *other = old;
  merged->parent = self->keys;
}

/* Leaves the joined entries in `distinct`, for the caller to free. */
static mini_status keep_distinct(mini_workspace *work, merger *self, mini_distinct *distinct) {
  mini_array *merged = self->keys->children;
  mini_view joined = mini_array_flat_view(merged);
  assert(joined.length <= mini_field_key_capacity(self->keys->field));
  mini_rope all = mini_rope_of(&joined);
  MINI_TRY(
      mini_distinct_find(work, &all, (mini_distinct_limits){UINT64_MAX, UINT64_MAX, 0}, distinct));
  MINI_TRY(mini_buffer_reset(&self->map, joined.length * sizeof(uint64_t)));
  uint64_t *map = (uint64_t *)self->map.data;
  for (uint64_t i = 0; i < joined.length; i++) {
    map[i] = mini_load_uint(distinct->indices.data + i * distinct->width, distinct->width);
  }
  remap_keys(self, self->settled_keys, joined.length);
  swap_entries(self, distinct->items);
  return mini_validity_append(&merged->validity, NULL, 0, merged->length);
}

/* Spoils `map`. */
static mini_status drop_repeats(mini_workspace *work, merger *self) {
  const mini_array *merged = self->keys->children;
  if (!self->joined || merged->length == 0 || !can_search(merged->field)) return MINI_OK;
  mini_distinct distinct = {0};
  mini_status status = keep_distinct(work, self, &distinct);
  mini_distinct_free(&distinct);
  self->settled_keys = self->keys->length;
  self->settled_weight = weight_of(merged);
  return status;
}

static mini_status append_keys(mini_workspace *work, merger *self, runs all) {
  mini_array *merged = self->keys->children;
  for (size_t i = 0; i < all.count; i++) {
    const mini_view *entries = all.items[i].leaf->children;
    if (entries != self->entries) {
      if (weight_of(merged) > JOINED_PER_DISTINCT * self->settled_weight + JOINED_SLACK_BYTES)
        MINI_TRY(drop_repeats(work, self));
      MINI_TRY(map_entries(self, entries));
    }
    uint64_t start = self->keys->length;
    MINI_TRY(mini_array_append_values(self->keys, all.items[i].leaf, all.items[i].slots));
    if (!self->same_keys) remap_keys(self, start, entries->length);
  }
  if (merged->length) return drop_repeats(work, self);
  /* Even the key under a null must point at an entry. */
  MINI_TRY(mini_validity_append(&merged->validity, NULL, 0, 1));
  return mini_array_append_filler(merged, 1);
}

/* Sets `map` to 1 for each entry that the page needs: it is used, or not stored yet. */
static mini_status mark_needed(merger *self, mini_stored_entries stored, uint64_t count) {
  MINI_TRY(mini_buffer_reset(&self->map, count * sizeof(uint64_t)));
  uint64_t *needed = (uint64_t *)self->map.data;
  bool same_places = !self->joined && self->same_keys && self->entries == stored.entries;
  for (uint64_t i = 0; i < count; i++) needed[i] = !same_places || i >= stored.count;
  for (uint64_t i = 0; i < stored.count && !same_places; i++) {
    uint64_t entry = count;
    if (mini_view_is_valid(stored.entries, i))
      MINI_TRY(mini_intern(&self->interner, stored.entries, i, &entry));
    if (entry < count) needed[entry] = 0;
  }
  size_t width = self->keys->field->width;
  for (uint64_t i = 0; i < self->keys->length; i++) {
    uint64_t key = mini_load_uint(self->keys->data.data + i * width, width);
    if (key < count) needed[key] = 1;
  }
  needed[0] = 1; /* for the keys under nulls */
  return MINI_OK;
}

/* Copies the marked entries to `kept`, and turns the marks into their new keys. */
static mini_status keep_marked(const mini_view *entries, uint64_t *marks, mini_array *kept) {
  for (uint64_t i = 0; i < entries->length; i++) {
    if (!marks[i]) continue;
    marks[i] = kept->length;
    MINI_TRY(mini_array_append_value(kept, mini_view_bytes(entries, i)));
  }
  return mini_validity_append(&kept->validity, NULL, 0, kept->length);
}

static mini_status prune_into(merger *self, mini_stored_entries stored, mini_array *spare) {
  mini_array *merged = self->keys->children;
  uint64_t count = merged->length;
  uint64_t bytes = mini_array_size(merged);
  MINI_TRY(mark_needed(self, stored, count)); /* which may append others */
  mini_view entries = mini_array_flat_view(merged);
  entries.length = count;
  MINI_TRY(keep_marked(&entries, (uint64_t *)self->map.data, spare));
  if (mini_pruning_pays(self->keys->field, bytes, bytes - mini_array_size(spare))) {
    remap_keys(self, 0, count);
  } else {
    if (merged->length == count) return MINI_OK;
    mini_array_clear(spare);
    MINI_TRY(mini_array_append(spare, &entries, (mini_range){0, count}));
  }
  swap_entries(self, spare);
  return MINI_OK;
}

/* Leaves out the entries that the page does not need, if they are many. */
static mini_status prune(merger *self, mini_stored_entries stored) {
  const mini_array *merged = self->keys->children;
  uint64_t bytes = mini_array_size(merged);
  if (!stored.entries || !can_search(merged->field) ||
      !mini_pruning_pays(self->keys->field, bytes, bytes))
    return MINI_OK;
  mini_array *spare = NULL;
  mini_status status = mini_array_create(merged->data.context, merged->field, NULL, &spare);
  if (status == MINI_OK) status = prune_into(self, stored, spare);
  mini_array_free(spare);
  return status;
}

static mini_status append_runs(mini_workspace *work, mini_array *array, runs all,
                               mini_stored_entries stored) {
  if (array->field->kind == MINI_KIND_DICTIONARY) {
    merger self = {.keys = array, .map = mini_buffer_empty(array->data.context)};
    mini_interner_init(&self.interner, array->children);
    mini_status status = append_keys(work, &self, all);
    if (status == MINI_OK) status = prune(&self, stored);
    mini_interner_free(&self.interner);
    mini_buffer_free(&self.map);
    return status;
  }
  for (size_t i = 0; i < all.count; i++) {
    MINI_TRY(mini_array_append_values(array, all.items[i].leaf, all.items[i].slots));
  }
  return MINI_OK;
}

mini_status mini_gather_values(mini_workspace *work, const mini_field *leaf,
                               const mini_levels *levels, mini_stored_entries stored,
                               mini_arena *arena, mini_array **copy, mini_rope *out) {
  runs all = {(const mini_value_run *)levels->runs.data,
              levels->runs.size / sizeof(mini_value_run)};
  if (!levels->valid && can_stay_in_place(all)) return view_in_place(all, arena, out);
  mini_view *views = mini_arena_alloc(arena, leaf->node_count * sizeof *views);
  if (!views) return mini_arena_failure(arena);
  MINI_TRY(mini_array_create(arena->context, leaf, NULL, copy));
  MINI_TRY(reserve_for(*copy, all, levels->values));
  MINI_TRY(append_runs(work, *copy, all, stored));
  MINI_TRY(mini_validity_append(&(*copy)->validity, levels->valid, 0, levels->values));
  mini_array_blank_nulls(*copy);
  *out = mini_rope_of(mini_array_view(*copy, views));
  return MINI_OK;
}
