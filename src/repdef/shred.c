/* Flattens the nesting above one leaf into repetition and definition levels, as in Melnik et al.,
 * "Dremel: Interactive Analysis of Web-Scale Datasets" (2010), with Lance's numbering.
 *
 * The result is a sequence of entries: one for each value of the leaf, and one for each null or
 * empty list. The latter own no value and are called invisible. An entry's repetition level says
 * how many lists begin at it. Its definition level is 0 for a value, and else the code of the
 * outermost layer that is null or empty there.
 *
 * The paper walks record by record. This works on whole Arrow arrays, in four steps:
 *
 *  1. Survey. Find which layers have nulls, give each its codes, and bound the sizes.
 *  2. Merge nulls. The path from the top to the leaf is cut into stretches, each ending in a list
 * or in the leaf. Within a stretch the layers line up slot for slot, so their bitmaps become one
 * array of codes (null_codes.c).
 *  3. Walk the lists, outermost first, to lay out the entries. Levels are first cleared, as 0 is
 * right for every item of a list but its first, so the work is by list and not by value. Values are
 * not copied: the walk notes the runs of slots that the page will need.
 *  4. Put the codes of the leaf's stretch into the visible entries, make the bitmaps that later
 * steps count in, and plan the pages (plan.c).
 *
 * Without lists, step 3 falls away and the codes of step 2 are the definition levels. */
#include "repdef/shred.h"

#include "choice/old_readers.h"
#include "repdef/null_codes.h"

enum {
  BLOCK = 64,             /* lists walked at a time; also the room behind an array of levels */
  SPARSE_BLOCK = 8,       /* the same within a block that has hardly any items */
  MOST_INNER_LISTS = 1024 /* of a block of lists of lists, for add_two_levels() */
};

/* One list of the path and the stretch that ends in it, within one segment. The stages lie in an
 * array, innermost first. */
typedef struct stage {
  mini_stretch stretch;
  const mini_view *list;
  uint64_t shift;        /* from a slot of the stretch's outer layer to a slot of the list */
  const uint16_t *codes; /* for the list's slots from `first` on; NULL if none is null */
  uint64_t first;
  uint16_t depth;
  uint16_t empty_code;
} stage;

typedef struct shredder {
  const mini_shred_request *request;
  mini_levels *out;
  size_t depth;
  const mini_view *views[MINI_MAX_DEPTH]; /* of the current segment; the leaf's first */
  mini_range slots[MINI_MAX_DEPTH];       /* that its rows cover, hidden ones included */
  mini_stretch leaf_stretch;
  uint16_t *rep;
  uint16_t *def;
  uint16_t *value_codes; /* NULL if the leaf's stretch declares no nulls */
  mini_range run;        /* slots of that stretch's outer layer, not yet listed */
  uint64_t gap_start;    /* the current run of invisible entries starts here or later */
  uint64_t longest_gap;
} shredder;

const mini_view *mini_view_of(const mini_view *batch, const mini_field *field) {
  if (field == batch->field) return batch;
  return &mini_view_of(batch, field->parent)->children[field - field->parent->children];
}

static void enter_segment(shredder *self, const mini_segment *segment) {
  const mini_field *fields[MINI_MAX_DEPTH];
  const mini_field *field = self->request->leaf;
  for (size_t i = 0; i < self->depth; i++, field = field->parent) fields[i] = field;
  const mini_view *view = segment->batch;
  mini_range slots = segment->rows;
  for (size_t i = self->depth; i-- > 0;) {
    if (view->field != fields[i]) {
      slots = slots.start < slots.stop ? mini_view_child_range(view, slots) : (mini_range){0, 0};
      view = &view->children[fields[i] - view->field->children];
    }
    self->views[i] = view;
    self->slots[i] = slots;
  }
}

/* Numbers the layers, and bounds the values and the entries. */
static mini_status survey(shredder *self, mini_workspace *work, mini_arena *arena, uint64_t *values,
                          uint64_t *entries) {
  bool has_nulls[MINI_MAX_DEPTH] = {false};
  for (size_t s = 0; s < self->request->segment_count; s++) {
    enter_segment(self, &self->request->segments[s]);
    uint64_t spread = 1;
    for (size_t i = 0; i < self->depth; i++) {
      const mini_field *field = self->views[i]->field;
      uint64_t count = mini_range_size(self->slots[i]);
      /* In a field that is not nullable, any null is hidden by an outer one. */
      if (!has_nulls[i] && (field->nullable || field->kind == MINI_KIND_NULL)) {
        has_nulls[i] = mini_view_may_have_nulls(self->views[i], self->slots[i]);
      }
      if (i > 0 && field->kind == MINI_KIND_FIXED_LIST) spread = mini_mul(spread, field->width);
      if (i == 0) *values += count;
      if (i == 0 || field->kind == MINI_KIND_LIST)
        *entries = mini_add(*entries, mini_mul(count, spread));
    }
  }
  uint8_t *kinds = mini_arena_alloc(arena, self->depth);
  if (!kinds) return mini_arena_failure(arena);
  mini_choose_layers(self->request->leaf, self->depth, has_nulls, self->request->declare_all_nulls,
                     kinds);
  return mini_nesting_create(self->request->leaf, kinds, self->depth, arena, &self->out->nesting,
                             work->err);
}

/* The stretch whose inner layer is `inner`. */
static mini_stretch stretch_from(const shredder *self, size_t inner) {
  const mini_layer *layers = self->out->nesting.layers;
  size_t outer = inner;
  while (outer + 1 < self->depth && !layers[outer + 1].is_list) outer++;
  return (mini_stretch){layers, self->views, inner, outer};
}

static mini_status end_run(shredder *self) {
  if (self->run.start == self->run.stop) return MINI_OK;
  mini_levels *out = self->out;
  mini_value_run run = {self->views[0], mini_stretch_inner_slots(&self->leaf_stretch, self->run)};
  if (self->value_codes) {
    mini_stretch_null_codes(&self->leaf_stretch, self->run, self->value_codes + out->values);
  }
  out->values += mini_range_size(run.slots);
  self->run.start = self->run.stop;
  return mini_buffer_append(&out->runs, &run, sizeof run);
}

static inline mini_status add_values(shredder *self, uint64_t start, uint64_t stop) {
  if (MINI_UNLIKELY(start != self->run.stop)) {
    MINI_TRY(end_run(self));
    self->run.start = start;
  }
  self->run.stop = stop;
  return MINI_OK;
}

/* All that the plan costs a dense column: a bound on the gaps, from where each block of lists that
 * holds a value begins and ends. */
static inline void note_values_between(shredder *self, uint64_t start, uint64_t stop) {
  self->longest_gap = mini_max(self->longest_gap, stop - self->gap_start);
  self->gap_start = start;
}

/* Lists that are all null or empty. */
MINI_INLINE void add_invisible(shredder *self, const stage *at, uint64_t slot, uint64_t count) {
  uint16_t *restrict rep = self->rep + self->out->count;
  uint16_t *restrict def = self->def + self->out->count;
  uint16_t depth = at->depth;
  uint16_t empty = at->empty_code;
  for (uint64_t i = 0; i < count; i++) rep[i] = depth;
  if (at->codes) {
    const uint16_t *restrict codes = at->codes + (slot - at->first);
    for (uint64_t i = 0; i < count; i++) def[i] = codes[i] ? codes[i] : empty;
  } else {
    for (uint64_t i = 0; i < count; i++) def[i] = empty;
  }
  self->out->count += count;
}

/* Null lists have items after all, which have to be left out. */
static mini_status add_values_around_nulls(shredder *self, const stage *at, mini_range slots) {
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    if (at->codes[slot - at->first]) continue;
    MINI_TRY(
        add_values(self, mini_view_offset(at->list, slot), mini_view_offset(at->list, slot + 1)));
  }
  return MINI_OK;
}

/* Clears the next entries just before they are written, so that they are still in cache then. */
static inline void clear_entries(shredder *self, uint64_t count) {
  memset(self->rep + self->out->count, 0, count * sizeof *self->rep);
  memset(self->def + self->out->count, 0, count * sizeof *self->def);
}

/* Innermost lists, whose entries have been cleared. Only the first entry of each list is written,
 * and without a branch, since empty lists come at random.
 *
 * `places` may be NULL. Otherwise it says how many entries to leave free before each list, and is
 * overwritten with where each list begins. */
MINI_INLINE mini_status add_innermost(shredder *self, const stage *at, mini_range slots,
                                      size_t width, uint64_t *restrict places) {
  const uint8_t *offsets = at->list->offsets + at->list->offset * width;
  uint16_t *restrict rep = self->rep;
  uint16_t *restrict def = self->def;
  const uint16_t *codes = at->codes ? at->codes + (slots.start - at->first) : NULL;
  uint16_t empty_code = at->empty_code;
  uint64_t first_entry = self->out->count;
  uint64_t entry = first_entry;
  uint64_t first_item = mini_load_uint(offsets + slots.start * width, width);
  uint64_t item = first_item;
  uint64_t hidden = 0;
  for (uint64_t i = 0; i < mini_range_size(slots); i++) {
    uint64_t length = mini_load_uint(offsets + (slots.start + i + 1) * width, width) - item;
    item += length;
    uint16_t code = codes ? codes[i] : 0;
    uint64_t shown = length & ((uint64_t)(code != 0) - 1);
    hidden += length - shown;
    if (places) places[i] = entry += places[i];
    rep[entry] = 1;
    def[entry] = (uint16_t)(code + ((code | length) == 0) * empty_code);
    entry += shown + (shown == 0);
  }
  self->out->count = entry;
  if (item - first_item > hidden) note_values_between(self, first_entry, entry);
  if (MINI_UNLIKELY(hidden)) return add_values_around_nulls(self, at, slots);
  return add_values(self, first_item, item);
}

static inline uint64_t items_in(const stage *at, mini_range slots) {
  return mini_view_offset(at->list, slots.stop) - mini_view_offset(at->list, slots.start);
}

/* Most of a sparse block's lists lie in stretches without any item, which are quick to fill. */
MINI_INLINE mini_status add_innermost_block(shredder *self, const stage *at, mini_range slots,
                                            size_t width) {
  uint64_t items = items_in(at, slots);
  clear_entries(self, mini_range_size(slots) + items);
  if (items > BLOCK / 8 || mini_range_size(slots) < BLOCK)
    return add_innermost(self, at, slots, width, NULL);
  for (uint64_t slot = slots.start; slot < slots.stop; slot += SPARSE_BLOCK) {
    mini_range some = {slot, slot + SPARSE_BLOCK};
    if (items_in(at, some)) {
      MINI_TRY(add_innermost(self, at, some, width, NULL));
    } else {
      add_invisible(self, at, slot, SPARSE_BLOCK);
    }
  }
  return MINI_OK;
}

/* Up to a block of lists, each with its length and the level that it has if that is 0. */
typedef struct outer_lists {
  size_t count;
  uint16_t lengths[BLOCK];
  uint16_t codes[BLOCK];
} outer_lists;

/* For lists of at most MOST_INNER_LISTS items. Gives false if a null one has any. */
MINI_INLINE bool list_outer(const stage *at, mini_range slots, size_t width,
                            outer_lists *restrict out) {
  const uint8_t *offsets = at->list->offsets + (at->list->offset + slots.start) * width;
  uint16_t empty_code = at->empty_code;
  size_t count = out->count = mini_range_size(slots);
  memset(out->codes, 0, sizeof out->codes);
  if (at->codes) memcpy(out->codes, at->codes + (slots.start - at->first), sizeof out->codes);
  uint16_t hidden = 0;
  for (size_t i = 0; i < count; i++) {
    uint16_t length = (uint16_t)(mini_load_uint(offsets + (i + 1) * width, width) -
                                 mini_load_uint(offsets + i * width, width));
    uint16_t code = out->codes[i];
    hidden |= code ? length : 0;
    out->lengths[i] = length;
    out->codes[i] = code ? code : empty_code;
  }
  return hidden == 0;
}

/* Lists of innermost lists. The inner ones are laid out in one go, with an entry left free for each
 * outer one that is empty. Then, going backwards, each outer list begins with its first inner one,
 * or else just before the next outer one. No branch depends on a length. */
__attribute__((noinline)) static mini_status add_two_levels(shredder *self, const stage *inner,
                                                            mini_range lists,
                                                            const outer_lists *outer) {
  uint64_t places[MOST_INNER_LISTS + 1];
  memset(places, 0, (mini_range_size(lists) + 1) * sizeof *places);
  uint64_t item = 0;
  for (uint64_t i = 0, empties = 0; i < outer->count; item += outer->lengths[i++]) {
    bool empty = outer->lengths[i] == 0;
    places[item] = empties += empty;
    empties &= 0 - (uint64_t)empty;
  }
  clear_entries(self, outer->count + item + items_in(inner, lists));
  MINI_TRY(inner->list->field->width == 4 ? add_innermost(self, inner, lists, 4, places)
                                          : add_innermost(self, inner, lists, 8, places));
  uint64_t entry = self->out->count += places[item];
  uint64_t unused = entry; /* takes the codes of lists that are not empty */
  uint16_t *restrict rep = self->rep;
  uint16_t *restrict def = self->def;
  for (size_t i = outer->count; i-- > 0;) {
    uint64_t length = outer->lengths[i];
    item -= length;
    uint64_t first = places[item];
    __asm__("" : "+r"(first)); /* so that it is chosen by a move, and not by a branch */
    entry = length ? first : entry - 1;
    rep[entry] = 2;
    def[length ? unused : entry] = outer->codes[i];
  }
  return MINI_OK;
}

static mini_status walk(shredder *self, const stage *at, mini_range slots);

static mini_status add_outer(shredder *self, const stage *at, mini_range slots) {
  outer_lists outer;
  if (at->depth == 2 && items_in(at, slots) <= MOST_INNER_LISTS &&
      (at->list->field->width == 4 ? list_outer(at, slots, 4, &outer)
                                   : list_outer(at, slots, 8, &outer))) {
    uint64_t first = mini_view_offset(at->list, slots.start) + at[-1].shift;
    return add_two_levels(self, at - 1, (mini_range){first, first + items_in(at, slots)}, &outer);
  }
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    uint64_t entry = self->out->count;
    mini_range items = {mini_view_offset(at->list, slot), mini_view_offset(at->list, slot + 1)};
    uint16_t code = at->codes ? at->codes[slot - at->first] : 0;
    if (code || items.start == items.stop) {
      self->def[entry] = code ? code : at->empty_code;
      self->out->count++;
    } else {
      const stage *inner = at - 1;
      MINI_TRY(
          walk(self, inner, (mini_range){items.start + inner->shift, items.stop + inner->shift}));
    }
    self->rep[entry] = at->depth; /* the outermost list that begins here has the last word */
  }
  return MINI_OK;
}

static mini_status walk(shredder *self, const stage *at, mini_range slots) {
  for (uint64_t slot = slots.start; slot < slots.stop; slot += BLOCK) {
    mini_range block = {slot, mini_min(slot + BLOCK, slots.stop)};
    if (items_in(at, block) == 0) {
      add_invisible(self, at, slot, mini_range_size(block));
    } else if (at->depth > 1) {
      MINI_TRY(add_outer(self, at, block));
    } else if (at->list->field->width == 4) {
      MINI_TRY(add_innermost_block(self, at, block, 4));
    } else {
      MINI_TRY(add_innermost_block(self, at, block, 8));
    }
  }
  return MINI_OK;
}

static void add_copies(shredder *self, uint16_t rep, uint16_t def, uint64_t count) {
  for (; count > 0; count--) {
    self->rep[self->out->count] = rep;
    self->def[self->out->count++] = def;
  }
}

/* One list that has a fixed list of structs inside it. That is rare, so it goes item by item. */
static mini_status add_spread_list(shredder *self, const stage *at, uint64_t slot, uint16_t rep) {
  uint64_t spread = at->stretch.layers[at->stretch.inner].spread;
  mini_range items = mini_view_child_range(at->list, (mini_range){slot, slot + 1});
  uint16_t code = at->codes ? at->codes[slot - at->first] : 0;
  if (code || items.start == items.stop) {
    add_copies(self, rep, code ? code : at->empty_code, spread);
    return MINI_OK;
  }
  for (uint64_t item = items.start; item < items.stop; item++, rep = (uint16_t)(at->depth - 1)) {
    if (at->depth == 1) {
      add_copies(self, rep, 0, spread);
      continue;
    }
    mini_range lists = mini_stretch_inner_slots(&at[-1].stretch, (mini_range){item, item + 1});
    for (uint64_t list = lists.start; list < lists.stop; list++) {
      MINI_TRY(add_spread_list(self, at - 1, list, rep));
    }
  }
  return at->depth == 1 ? add_values(self, items.start, items.stop) : MINI_OK;
}

static mini_status prepare_stage(shredder *self, size_t list, mini_arena *scratch, stage *out) {
  mini_stretch stretch = stretch_from(self, list);
  const mini_layer *layer = &stretch.layers[list];
  *out = (stage){.stretch = stretch,
                 .list = self->views[list],
                 .shift = self->slots[list].start - self->slots[stretch.outer].start,
                 .first = self->slots[list].start,
                 .depth = layer->depth,
                 .empty_code = layer->empty_code};
  bool has_nulls = false;
  for (size_t i = list; i <= stretch.outer; i++) {
    has_nulls |= stretch.layers[i].null_code && self->views[i]->validity;
  }
  uint64_t count = mini_range_size(self->slots[list]);
  if (!has_nulls || count == 0) return MINI_OK;
  uint16_t *codes = mini_arena_alloc(scratch, (count + BLOCK) * sizeof *codes);
  if (!codes) return mini_arena_failure(scratch);
  mini_stretch_null_codes(&stretch, self->slots[stretch.outer], codes);
  out->codes = codes;
  return MINI_OK;
}

static mini_status walk_lists(shredder *self, mini_arena *scratch) {
  const mini_nesting *nesting = &self->out->nesting;
  stage *stages = mini_arena_alloc(scratch, nesting->max_rep * sizeof *stages);
  if (!stages) return mini_arena_failure(scratch);
  size_t outermost = 0;
  for (size_t i = 0; i < self->depth; i++) {
    if (!nesting->layers[i].is_list) continue;
    MINI_TRY(prepare_stage(self, i, scratch, &stages[nesting->layers[i].depth - 1]));
    outermost = i;
  }
  const stage *top = &stages[nesting->max_rep - 1];
  mini_range slots = self->slots[outermost];
  if (nesting->layers[outermost].spread == 1) return walk(self, top, slots);
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    MINI_TRY(add_spread_list(self, top, slot, top->depth));
  }
  return MINI_OK;
}

static mini_status shred_segment(shredder *self, const mini_segment *segment) {
  enter_segment(self, segment);
  if (self->out->nesting.max_rep == 0) {
    self->run = self->slots[self->depth - 1];
    return end_run(self);
  }
  mini_arena scratch = mini_arena_empty(self->out->memory.context);
  mini_status status = walk_lists(self, &scratch);
  mini_arena_free(&scratch);
  return status == MINI_OK ? end_run(self) : status;
}

static mini_status allocate_levels(shredder *self, uint64_t values, uint64_t entries) {
  mini_arena *memory = &self->out->memory;
  const mini_nesting *nesting = &self->out->nesting;
  if (mini_nesting_max_visible(nesting) > 0) {
    self->value_codes = mini_arena_alloc(memory, mini_mul(values + BLOCK, sizeof(uint16_t)));
    if (!self->value_codes) return mini_arena_failure(memory);
  }
  self->def = self->value_codes;
  if (nesting->max_rep == 0) return MINI_OK;
  entries = mini_add(entries, BLOCK);
  self->rep = mini_arena_alloc(memory, mini_mul(entries, sizeof(uint16_t)));
  self->def = self->rep ? mini_arena_alloc(memory, entries * sizeof(uint16_t)) : NULL;
  return self->def ? MINI_OK : mini_arena_failure(memory);
}

static uint64_t *mask_at_most(mini_workspace *work, mini_levels *out, const uint16_t *levels,
                              uint64_t count, uint16_t most) {
  uint64_t *bits = mini_arena_alloc(&out->memory, mini_ceil_div(count, 64) * 8);
  if (bits) work->kernels->levels_at_most(levels, count, most, bits);
  return bits;
}

/* Until now a visible entry has had the definition level 0. */
static void merge_value_codes(shredder *self) {
  const uint16_t *code = self->value_codes;
  uint16_t *def = self->def;
  for (uint64_t entry = 0; entry < self->out->count; entry++) {
    bool visible = def[entry] == 0;
    def[entry] |= (uint16_t)(*code & -(int)visible);
    code += visible;
  }
}

static mini_status make_masks(shredder *self, mini_workspace *work) {
  mini_levels *out = self->out;
  if (self->value_codes) {
    const uint8_t *valid = (uint8_t *)mask_at_most(work, out, self->value_codes, out->values, 0);
    if (!valid) return mini_arena_failure(&out->memory);
    if (mini_bits_find(valid, 0, out->values, false) < out->values) out->valid = valid;
  }
  if (!self->rep) return MINI_OK;
  out->visible = (uint8_t *)mask_at_most(work, out, self->def, out->count, 0);
  uint64_t *starts =
      mask_at_most(work, out, self->rep, out->count, (uint16_t)(out->nesting.max_rep - 1));
  if (!out->visible || !starts) return mini_arena_failure(&out->memory);
  for (uint64_t word = 0; word < mini_ceil_div(out->count, 64); word++)
    starts[word] = ~starts[word];
  out->starts = (uint8_t *)starts;
  if (self->value_codes && out->valid) merge_value_codes(self);
  return MINI_OK;
}

static mini_status make_plan(shredder *self) {
  const mini_shred_request *request = self->request;
  mini_levels *out = self->out;
  out->budget = request->budget(&out->nesting, request->budget_state);
  if (self->rep) note_values_between(self, out->count, out->count);
  mini_plan_input input = {.starts = out->starts,
                           .visible = out->visible,
                           .levels = out->count,
                           .values = out->values,
                           .starts_per_row = mini_nesting_row_spread(&out->nesting),
                           .longest_gap = mini_min(self->longest_gap, out->count - out->values),
                           .budget = out->budget};
  for (size_t s = 0; s < request->segment_count; s++) {
    input.rows += mini_range_size(request->segments[s].rows);
  }
  return mini_plan_pages(&input, &out->plan);
}

mini_status mini_shred(mini_workspace *work, const mini_shred_request *request, mini_arena *arena,
                       mini_levels *out) {
  *out = (mini_levels){.plan.pieces = mini_buffer_empty(work->context),
                       .runs = mini_buffer_empty(work->context),
                       .memory = mini_arena_empty(work->context)};
  shredder self = {.request = request, .out = out, .depth = mini_nesting_depth(request->leaf)};
  uint64_t values = 0;
  uint64_t entries = 0;
  MINI_TRY(survey(&self, work, arena, &values, &entries));
  MINI_TRY(allocate_levels(&self, values, entries));
  self.leaf_stretch = stretch_from(&self, 0);
  for (size_t s = 0; s < request->segment_count; s++) {
    MINI_TRY(shred_segment(&self, &request->segments[s]));
  }
  if (self.rep) {
    clear_entries(&self, BLOCK); /* masks are made of whole words */
  } else {
    out->count = out->values;
  }
  assert(out->values <= values && out->values <= out->count && out->count <= entries);
  out->rep = self.rep;
  out->def = self.def;
  MINI_TRY(make_masks(&self, work));
  return make_plan(&self);
}

void mini_levels_free(mini_levels *levels) {
  mini_buffer_free(&levels->plan.pieces);
  mini_buffer_free(&levels->runs);
  mini_arena_free(&levels->memory);
}
