/* Turns levels back into Arrow's validity bitmaps and list offsets; nesting.h says what they mean.
 *
 * The layers of the path are visited from the leaf outwards. For each there are two questions about
 * an entry: whether the layer has a slot there, and whether that slot is valid. Both only compare a
 * level with a constant. So the answers for a block of entries come from the levels' planes as
 * masks, and the rest is arithmetic on words, with no loop over entries:
 *
 *   validity   the mask of valid entries, compressed by the mask of slots
 *   offsets    for each slot of a list, the slots of the layer inside it that come before */
#include "repdef/unshred.h"

#include "base/error.h"

enum { BLOCK_WORDS = 64, BLOCK_ENTRIES = 64 * BLOCK_WORDS, PLANE_WORDS = BLOCK_WORDS + 1 };

typedef struct mask {
  uint64_t words[PLANE_WORDS];
  uint64_t ones; /* counted only in masks of slots */
} mask;

typedef struct block {
  mini_workspace *work;
  mini_planes rep;
  mini_planes def;
  size_t count;
  size_t words;
  uint16_t max_def;
} block;

static bool owns_parent(const mini_array *array) {
  return array->parent && array->parent->parent && array->parent->children == array;
}

mini_array *mini_outermost_owned(mini_array *leaf) {
  while (owns_parent(leaf)) leaf = leaf->parent;
  return leaf;
}

static void at_most(const block *self, const mini_planes *levels, uint16_t most, mask *out) {
  mini_planes_at_most(self->work->kernels, levels, self->count, most, out->words);
}

static void def_at_most(const block *self, uint16_t most, mask *out) {
  at_most(self, &self->def, most < self->max_def ? most : UINT16_MAX, out);
}

/* Narrows `slots` to the entries at which a list of depth `depth` or more begins. */
static void keep_starts(const block *self, uint16_t depth, mask *slots) {
  if (depth == 0) return;
  mask lower;
  at_most(self, &self->rep, (uint16_t)(depth - 1), &lower);
  for (size_t i = 0; i < self->words; i++) slots->words[i] &= ~lower.words[i];
}

/* Each slot of a fixed list of structs, and of all around it, comes once for each element. This
 * drops all but the first from `counted`. */
static void drop_later_elements(const block *self, const mini_layer *layer, mini_array *array,
                                mask *counted) {
  keep_starts(self, layer->depth, counted);
  for (size_t i = 0; i < self->words; i++) {
    for (uint64_t word = counted->words[i]; word; word &= word - 1) {
      if (array->elements_seen != 0) counted->words[i] &= ~(word & -word);
      if (++array->elements_seen == array->field->width) array->elements_seen = 0;
    }
  }
}

/* `valid` starts as the entries at which nothing in or around the layer is null or empty. */
static mini_status append_validity(const block *self, const mini_layer *layer, const mask *slots,
                                   uint64_t count, mask *valid, mini_array *array) {
  if (layer->empty_code) {
    mask below;
    mask through;
    def_at_most(self, (uint16_t)(layer->empty_code - 1), &below);
    def_at_most(self, layer->empty_code, &through);
    for (size_t i = 0; i < self->words; i++) valid->words[i] |= through.words[i] & ~below.words[i];
  }
  mask packed;
  if (count < self->count) {
    self->work->kernels->mask_compress(valid->words, slots->words, self->words, packed.words);
    valid = &packed;
  }
  if (self->work->kernels->mask_count(valid->words, mini_ceil_div(count, 64)) == count)
    valid = NULL;
  return mini_validity_append(&array->validity, valid ? (uint8_t *)valid->words : NULL, 0, count);
}

static mini_status append_slots(const block *self, const mini_layer *layer, const mask *slots,
                                mini_array *array) {
  uint64_t count = slots->ones;
  if (layer->reach - layer->base == (layer->empty_code != 0) || !self->def.words) {
    return mini_validity_append(&array->validity, NULL, 0, count);
  }
  mask valid;
  def_at_most(self, layer->base, &valid);
  return append_validity(self, layer, slots, count, &valid, array);
}

/* An entry that goes on with a list must be inside it, and so must the one before. */
static mini_status check_continuations(const block *self, const mini_layer *layer) {
  mask inside;
  def_at_most(self, layer->base, &inside);
  mask continues;
  at_most(self, &self->rep, (uint16_t)(layer->depth - 1), &continues);
  uint64_t stray = 0;
  uint64_t carry = 1;
  for (size_t i = 0; i < self->words; i++) {
    uint64_t word = inside.words[i];
    stray |= continues.words[i] & ~(word & (word << 1 | carry));
    carry = word >> 63;
  }
  if (stray == 0) return MINI_OK;
  return mini_fail(self->work->err, MINI_CORRUPT,
                   "the levels go on with a list that is null or empty");
}

/* The array's last offset always closes its last list, and moves on when that list goes on. */
static mini_status append_offsets(const block *self, const mask *slots, const mask *items,
                                  mini_array *array) {
  uint64_t lists = slots->ones;
  MINI_TRY(mini_array_reserve_offsets(array, lists));
  size_t width = array->field->width;
  uint8_t *last = mini_buffer_end(&array->offsets) - width;
  uint64_t first = mini_load_uint(last, width);
  uint64_t end = first + items->ones;
  MINI_TRY(mini_array_check_reach(array, end));
  self->work->kernels->mask_offsets(slots->words, items->words, self->words, first, width, last);
  mini_store_uint(last + lists * width, width, end);
  array->offsets.size += lists * width;
  return MINI_OK;
}

/* The entries at which a layer has a slot. `counted` is NULL until a layer is spread. */
static void find_slots(const block *self, const mini_layer *layer, const mask *counted,
                       mask *slots) {
  def_at_most(self, layer->reach, slots);
  keep_starts(self, layer->depth, slots);
  for (size_t i = 0; counted && layer->spread > 1 && i < self->words; i++)
    slots->words[i] &= counted->words[i];
  slots->ones = self->work->kernels->mask_count(slots->words, self->words);
}

static mini_status unshred_block(const block *self, const mini_nesting *nesting,
                                 mini_array *array) {
  const mini_layer *layer = nesting->layers;
  mask first_elements;
  mask *counted = NULL;
  mask both[2];
  mask *slots = &both[0];
  find_slots(self, layer, counted, slots);
  MINI_TRY(append_slots(self, layer, slots, array));
  while (owns_parent(array)) {
    array = array->parent;
    layer++;
    const mask *inner = slots;
    bool spreads = layer->spread > layer[-1].spread;
    if (spreads && !counted) {
      counted = &first_elements;
      def_at_most(self, UINT16_MAX, counted);
    }
    if (spreads) drop_later_elements(self, layer, array, counted);
    if (spreads || layer->is_list) {
      slots = &both[slots == both];
      find_slots(self, layer, counted, slots);
    }
    MINI_TRY(append_slots(self, layer, slots, array));
    array->length = array->validity.count;
    if (!layer->is_list) continue;
    MINI_TRY(check_continuations(self, layer));
    MINI_TRY(append_offsets(self, slots, inner, array));
  }
  return MINI_OK;
}

static block block_at(mini_workspace *work, const mini_nesting *nesting, uint64_t start,
                      uint64_t stop) {
  size_t count = mini_min(BLOCK_ENTRIES, stop - start);
  return (block){
      .work = work, .count = count, .words = mini_ceil_div(count, 64), .max_def = nesting->max_def};
}

mini_status mini_unshred_planes(mini_workspace *work, const mini_nesting *nesting,
                                const mini_planes *rep, const mini_planes *def, mini_range entries,
                                mini_array *leaf) {
  MINI_TRY(mini_workspace_spend(work, mini_range_size(entries)));
  if (!rep->words && !def->words && !owns_parent(leaf))
    return mini_validity_append(&leaf->validity, NULL, 0, mini_range_size(entries));
  uint64_t room[2][MINI_MOST_PLANES * PLANE_WORDS];
  for (uint64_t start = entries.start; start < entries.stop; start += BLOCK_ENTRIES) {
    block self = block_at(work, nesting, start, entries.stop);
    self.rep = mini_planes_from(rep, start, self.count, room[0], PLANE_WORDS);
    self.def = mini_planes_from(def, start, self.count, room[1], PLANE_WORDS);
    MINI_TRY(unshred_block(&self, nesting, leaf));
  }
  return MINI_OK;
}

mini_status mini_unshred(mini_workspace *work, const mini_nesting *nesting, const uint16_t *rep,
                         const uint16_t *def, uint64_t count, mini_array *leaf) {
  MINI_TRY(mini_workspace_spend(work, count));
  uint64_t room[2][MINI_MOST_PLANES * PLANE_WORDS];
  for (uint64_t start = 0; start < count; start += BLOCK_ENTRIES) {
    block self = block_at(work, nesting, start, count);
    self.rep = (mini_planes){.words = rep ? room[0] : NULL, .stride = PLANE_WORDS};
    self.def = (mini_planes){.words = def ? room[1] : NULL, .stride = PLANE_WORDS};
    if (rep)
      MINI_TRY(
          mini_planes_slice(work, rep + start, self.count, mini_rep_limit(nesting), &self.rep));
    if (def)
      MINI_TRY(
          mini_planes_slice(work, def + start, self.count, mini_def_limit(nesting), &self.def));
    MINI_TRY(unshred_block(&self, nesting, leaf));
  }
  return MINI_OK;
}
