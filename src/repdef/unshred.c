/* Every question about an entry compares one of its levels with a constant, so the answers for a
 * block of entries come from a vector kernel as a mask, and the rest is arithmetic on words. */
#include "repdef/unshred.h"

#include "base/error.h"
#include "repdef/masks.h"

enum { BLOCK_WORDS = 64, BLOCK_ENTRIES = 64 * BLOCK_WORDS };

typedef struct mask {
  uint64_t words[BLOCK_WORDS + 1];
} mask;

typedef struct block {
  mini_workspace *work;
  uint32_t cpu;
  const uint16_t *rep;
  const uint16_t *def;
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

static uint64_t whole_word(const block *self, size_t word) {
  return mini_low_bits(self->count - 64 * word);
}

static void set_all(const block *self, mask *out) {
  for (size_t i = 0; i < self->words; i++) out->words[i] = whole_word(self, i);
}

static void at_most(const block *self, const uint16_t *levels, uint16_t most, mask *out) {
  if (levels) {
    self->work->kernels->levels_at_most(levels, self->count, most, out->words);
  } else {
    set_all(self, out);
  }
}

static void def_at_most(const block *self, uint16_t most, mask *out) {
  at_most(self, most < self->max_def ? self->def : NULL, most, out);
}

static uint64_t count_of(const block *self, const mask *bits) {
  return mini_mask_count(self->cpu, bits->words, self->words);
}

static mini_status check_range(const block *self, const uint16_t *levels, uint16_t most,
                               const char *which) {
  if (!levels) return MINI_OK;
  mask in_range;
  at_most(self, levels, most, &in_range);
  if (count_of(self, &in_range) == self->count) return MINI_OK;
  return mini_fail(self->work->err, MINI_CORRUPT, "a %s level is above %u, the page's highest",
                   which, most);
}

/* Narrows `slots` to the entries at which a list of depth `depth` or more begins. */
static void keep_starts(const block *self, uint16_t depth, mask *slots) {
  if (depth == 0) return;
  mask lower;
  at_most(self, self->rep, (uint16_t)(depth - 1), &lower);
  for (size_t i = 0; i < self->words; i++) slots->words[i] &= ~lower.words[i];
}

/* Keeps the first of every `spread` slots, of which `seen` have gone before. */
static void thin_out(const block *self, const mask *slots, uint64_t spread, uint64_t seen,
                     mask *out) {
  for (size_t i = 0; i < self->words; i++) {
    out->words[i] = 0;
    for (uint64_t word = slots->words[i]; word; word &= word - 1) {
      if (seen++ % spread == 0) out->words[i] |= word & -word;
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
    mini_mask_compress(self->cpu, valid->words, slots->words, self->words, packed.words);
    valid = &packed;
  }
  if (mini_mask_count(self->cpu, valid->words, mini_ceil_div(count, 64)) == count) valid = NULL;
  return mini_validity_append(&array->validity, valid ? (uint8_t *)valid->words : NULL, 0, count);
}

static mini_status append_slots(const block *self, const mini_layer *layer, const mask *slots,
                                mini_array *array) {
  uint64_t count = count_of(self, slots);
  if (layer->reach - layer->base == (layer->empty_code != 0) || !self->def) {
    return mini_validity_append(&array->validity, NULL, 0, count);
  }
  mask valid;
  def_at_most(self, layer->base, &valid);
  return append_validity(self, layer, slots, count, &valid, array);
}

/* An entry that goes on with a list must be inside it, and so must the one before. */
static mini_status check_continuations(const block *self, const mini_layer *layer,
                                       const mask *inside) {
  mask continues;
  at_most(self, self->rep, (uint16_t)(layer->depth - 1), &continues);
  uint64_t stray = 0;
  uint64_t carry = 1;
  for (size_t i = 0; i < self->words; i++) {
    uint64_t word = inside->words[i];
    stray |= continues.words[i] & ~(word & (word << 1 | carry));
    carry = word >> 63;
  }
  if (stray == 0) return MINI_OK;
  return mini_fail(self->work->err, MINI_CORRUPT,
                   "the levels go on with a list that is null or empty");
}

/* Appends the offsets of the lists that begin at `slots`, which then becomes the slots of their
 * items. The array's last offset always closes its last list, and moves on when that list goes on.
 */
static mini_status append_offsets(const block *self, const mini_layer *layer, mask *slots,
                                  mini_array *array) {
  mask items;
  def_at_most(self, layer->base, &items);
  MINI_TRY(check_continuations(self, layer, &items));
  keep_starts(self, (uint16_t)(layer->depth - 1), &items);
  uint64_t lists = count_of(self, slots);
  MINI_TRY(mini_array_reserve_offsets(array, lists));
  size_t width = array->field->width;
  uint8_t *last = mini_buffer_end(&array->offsets) - width;
  uint64_t first = mini_load(last, width);
  uint64_t end = first + count_of(self, &items);
  MINI_TRY(mini_array_check_reach(array, end));
  mini_mask_offsets(self->cpu, slots->words, items.words, self->words, first, width, last);
  mini_store(last + lists * width, width, end);
  array->offsets.size += lists * width;
  memcpy(slots->words, items.words, self->words * sizeof(uint64_t));
  return MINI_OK;
}

/* The slots so far of the first layer inside `array` that is not spread. */
static uint64_t spread_entries(const mini_layer *layer, const mini_array *array) {
  for (; layer->spread > 1; layer--) array = array->children;
  return array->validity.count;
}

static mini_status append_layer(const block *self, const mini_layer *layer, mask *slots,
                                mini_array *array) {
  if (layer->spread > 1) {
    mask thinned;
    thin_out(self, slots, layer->spread, spread_entries(layer, array), &thinned);
    MINI_TRY(append_slots(self, layer, &thinned, array));
  } else {
    MINI_TRY(append_slots(self, layer, slots, array));
  }
  return layer->is_list ? append_offsets(self, layer, slots, array) : MINI_OK;
}

static mini_status unshred_block(const block *self, const mini_nesting *nesting, size_t outermost,
                                 mini_array *array) {
  MINI_TRY(check_range(self, self->rep, nesting->max_rep, "repetition"));
  MINI_TRY(check_range(self, self->def, nesting->max_def, "definition"));
  const mini_layer *layer = &nesting->layers[outermost];
  mask slots;
  def_at_most(self, layer->reach, &slots);
  keep_starts(self, layer->depth, &slots);
  for (; layer > nesting->layers; layer--, array = array->children) {
    MINI_TRY(append_layer(self, layer, &slots, array));
    array->length = array->validity.count;
  }
  return append_slots(self, layer, &slots, array);
}

mini_status mini_unshred(mini_workspace *work, const mini_nesting *nesting, const uint16_t *rep,
                         const uint16_t *def, uint64_t count, mini_array *leaf) {
  size_t outermost = 0;
  mini_array *array = leaf;
  for (; owns_parent(array); array = array->parent) outermost++;
  if (outermost == 0 && !rep && !def) return mini_validity_append(&leaf->validity, NULL, 0, count);
  block self = {.work = work, .cpu = work->context->cpu, .max_def = nesting->max_def};
  for (uint64_t done = 0; done < count; done += BLOCK_ENTRIES) {
    self.rep = rep ? rep + done : NULL;
    self.def = def ? def + done : NULL;
    self.count = mini_min(BLOCK_ENTRIES, count - done);
    self.words = mini_ceil_div(self.count, 64);
    MINI_TRY(unshred_block(&self, nesting, outermost, array));
  }
  return MINI_OK;
}
