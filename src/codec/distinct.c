#include "codec/distinct.h"

#include "codec/hash.h"
#include "codec/value_kernels.h"

/* ---- The guess ----------------------------------------------------------------------------- */

enum { HASHED_END_BYTES = 128 };

/* A long value is judged by its two ends; a false match only costs a needless search. */
static uint64_t sample_hash(mini_bytes value) {
  if (value.size <= 2 * (size_t)HASHED_END_BYTES) return mini_hash_bytes(value.data, value.size);
  return mini_hash_mix(
      mini_hash_bytes(value.data, HASHED_END_BYTES) + value.size,
      mini_hash_bytes(value.data + value.size - HASHED_END_BYTES, HASHED_END_BYTES));
}

/* Samples at random places, so that the order of the values does not matter. Those seen once and
 * twice tell how many were not seen at all (the Chao estimator), also if a few are very common. */
mini_status mini_distinct_may_be_few(mini_workspace *work, const mini_view *values, uint64_t most,
                                     bool *few) {
  uint64_t samples = 64;
  while (samples * samples < 64 * most) samples += samples / 8;
  *few = true;
  if (most <= samples) return MINI_OK; /* the search itself would end as soon */

  /* Each slot is a fingerprint with, in its low two bits, how often it was seen, up to 3. */
  uint64_t mask = mini_floor_pow2(samples) * 8 - 1;
  mini_buffer *table = &work->scratch[MINI_SCRATCH_TRIAL];
  table->size = 0;
  MINI_TRY(mini_buffer_append_zeros(table, (mask + 1) * sizeof(uint32_t)));
  uint32_t *slots = (uint32_t *)(void *)table->data;
  uint64_t at_least[4] = {0}; /* [i]: the values seen more than i times */
  for (uint64_t i = 0; i < samples; i++) {
    uint64_t slot = (mini_hash_mix(mini_hash_mix(i, 0), 0) >> 32) * values->length >> 32;
    uint64_t hash = sample_hash(mini_view_bytes(values, slot));
    uint32_t print = (uint32_t)(hash >> 32) & ~3U;
    uint64_t at = hash & mask;
    while (slots[at] && (slots[at] & ~3U) != print) at = (at + 1) & mask;
    uint32_t seen = slots[at] & 3;
    at_least[seen]++;
    slots[at] = print | (seen + (seen < 3));
  }
  uint64_t once = at_least[0] - at_least[1];
  uint64_t twice = at_least[1] - at_least[2];
  *few = at_least[0] + once * once / (2 * twice + 2) <= most + most / 4;
  return MINI_OK;
}

/* ---- The search ---------------------------------------------------------------------------- */

enum {
  KEY_BYTES = 16,
  FIRST_SLOT_BITS = 12,
  ROOMY_SLOT_BITS = 16, /* smaller tables stay in cache, and are kept emptier */
  WIDEST_DIRECT_RANGE = 1 << 18
};

/* A value of up to KEY_BYTES is its own key, filled with zeros. A longer one has its hash. */
typedef struct entry {
  uint64_t low;
  uint64_t high;
  uint32_t size;
  uint32_t first; /* the slot where it first appears */
} entry;

typedef struct finder {
  const mini_view *values;
  const uint8_t *end; /* of the values' bytes, past which nothing may be read */
  /* Each slot is 0 or an entry's number plus 1. If `direct`, a value less `least` is its slot. */
  mini_buffer slots;
  unsigned slot_bits;
  bool direct;
  uint64_t least;
  mini_buffer entries;
  uint32_t count;
  uint64_t bytes; /* of binary entries */
} finder;

static inline entry *entries_of(const finder *f) { return (entry *)(void *)f->entries.data; }
static inline uint32_t *slots_of(const finder *f) { return (uint32_t *)(void *)f->slots.data; }

MINI_INLINE uint64_t home_of(entry key, unsigned slot_bits) {
  uint64_t hash = mini_hash_mix(key.low, key.high + key.size) * 0x9e3779b97f4a7c15;
  return hash >> (64 - slot_bits);
}

MINI_INLINE entry key_of(mini_bytes value, const uint8_t *end) {
  static const uint8_t masks[2 * KEY_BYTES] = {255, 255, 255, 255, 255, 255, 255, 255,
                                               255, 255, 255, 255, 255, 255, 255, 255};
  entry key = {.size = (uint32_t)value.size};
  if (value.size > KEY_BYTES) {
    key.low = mini_hash_bytes(value.data, value.size);
  } else if (MINI_LIKELY(end - value.data >= KEY_BYTES)) {
    const uint8_t *mask = masks + KEY_BYTES - value.size;
    key.low = mini_load64(value.data) & mini_load64(mask);
    key.high = mini_load64(value.data + 8) & mini_load64(mask + 8);
  } else {
    uint8_t padded[KEY_BYTES] = {0};
    mini_copy(padded, value.data, value.size);
    key.low = mini_load64(padded);
    key.high = mini_load64(padded + 8);
  }
  return key;
}

MINI_INLINE entry key_of_fixed(const uint8_t *value, size_t width) {
  if (width == KEY_BYTES) return (entry){mini_load64(value), mini_load64(value + 8), KEY_BYTES, 0};
  return (entry){mini_load(value, width), 0, (uint32_t)width, 0};
}

/* Numbers values [start, start + count). `fixed` is their width if that is a word's or KEY_BYTES,
 * else 0; `offset` is the width of their offsets, if they have any. */
MINI_INLINE void number_hashed(finder *f, size_t start, size_t count, size_t fixed, size_t offset,
                               uint32_t *restrict numbers) {
  const mini_view *values = f->values;
  const uint8_t *data = values->data;
  const uint8_t *offsets = values->offsets;
  const uint8_t *end = f->end;
  size_t width = fixed ? fixed : values->field->width;
  size_t first = values->offset + start;
  uint32_t *slots = slots_of(f);
  entry *entries = entries_of(f);
  unsigned slot_bits = f->slot_bits;
  for (size_t i = 0; i < count; i++) {
    mini_bytes value = {NULL, width};
    if (offset) {
      uint64_t from = mini_load(offsets + (first + i) * offset, offset);
      value =
          (mini_bytes){data + from, mini_load(offsets + (first + i + 1) * offset, offset) - from};
    } else {
      value.data = data + (first + i) * width;
    }
    entry key = fixed ? key_of_fixed(value.data, fixed) : key_of(value, end);
    for (uint64_t at = home_of(key, slot_bits);; at = (at + 1) & mini_low_bits(slot_bits)) {
      uint32_t found = slots[at];
      if (MINI_UNLIKELY(!found)) {
        key.first = (uint32_t)(start + i);
        entries[f->count] = key;
        numbers[i] = f->count++;
        slots[at] = f->count;
        if (offset) f->bytes += value.size + offset;
        break;
      }
      const entry *known = &entries[found - 1];
      if (MINI_LIKELY(known->low == key.low && ((fixed && fixed <= 8) || known->high == key.high) &&
                      (fixed || known->size == key.size) &&
                      (fixed || value.size <= KEY_BYTES ||
                       mini_bytes_equal(value, mini_view_bytes(values, known->first))))) {
        numbers[i] = found - 1;
        break;
      }
    }
  }
}

MINI_INLINE void number_direct(finder *f, size_t start, size_t count, size_t width,
                               uint32_t *restrict numbers) {
  const uint8_t *words = mini_view_fixed(f->values, start);
  uint32_t *slots = slots_of(f);
  uint64_t least = f->least;
  for (size_t i = 0; i < count; i++) {
    uint64_t at = (mini_load(words + i * width, width) - least) & mini_low_bits(8 * width);
    if (MINI_UNLIKELY(!slots[at])) {
      entries_of(f)[f->count++] = (entry){.first = (uint32_t)(start + i)};
      slots[at] = f->count;
    }
    numbers[i] = slots[at] - 1;
  }
}

static void number_values(finder *f, size_t start, size_t count, uint32_t *numbers) {
  size_t width = f->values->field->width;
  if (f->direct) {
    MINI_FOR_WIDTH(width, number_direct(f, start, count, W, numbers));
  } else if (f->values->field->kind == MINI_KIND_BINARY && width == 4) {
    number_hashed(f, start, count, 0, 4, numbers);
  } else if (f->values->field->kind == MINI_KIND_BINARY) {
    number_hashed(f, start, count, 0, 8, numbers);
  } else if (width == 4) {
    number_hashed(f, start, count, 4, 0, numbers);
  } else if (width == 8) {
    number_hashed(f, start, count, 8, 0, numbers);
  } else if (width == KEY_BYTES) {
    number_hashed(f, start, count, KEY_BYTES, 0, numbers);
  } else {
    number_hashed(f, start, count, 0, 0, numbers);
  }
}

/* Makes sure that `more` new entries fit. */
static mini_status make_room(finder *f, size_t more) {
  f->entries.size = f->count * sizeof(entry);
  MINI_TRY(mini_buffer_reserve(&f->entries, more * sizeof(entry)));
  if (f->direct) return MINI_OK;
  uint64_t slots = f->slots.size / sizeof(uint32_t);
  uint64_t emptiness = f->slot_bits < ROOMY_SLOT_BITS ? 16 : 2;
  if (f->count + more < slots && f->count * emptiness <= slots) return MINI_OK;
  f->slot_bits = slots ? f->slot_bits + 2 : FIRST_SLOT_BITS;
  f->slots.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&f->slots, sizeof(uint32_t) << f->slot_bits));
  for (uint32_t i = 0; i < f->count; i++) {
    uint64_t at = home_of(entries_of(f)[i], f->slot_bits);
    while (slots_of(f)[at]) at = (at + 1) & mini_low_bits(f->slot_bits);
    slots_of(f)[at] = i + 1;
  }
  return MINI_OK;
}

/* Words that lie close together need no hashing. */
static mini_status try_direct(const mini_workspace *work, finder *f) {
  const mini_view *values = f->values;
  size_t width = values->field->width;
  if (values->field->kind != MINI_KIND_FIXED || !mini_is_word(width)) return MINI_OK;
  uint64_t widest = mini_min(WIDEST_DIRECT_RANGE, 4 * values->length + 256);
  uint64_t range = 0;
  /* The first group alone rules most columns out. */
  for (uint64_t count = mini_min(values->length, MINI_GROUP);; count = values->length) {
    mini_extremes found = mini_loops(work)->extremes(mini_view_fixed(values, 0), count, width);
    f->least = (uint64_t)found.least;
    range = (uint64_t)found.most - f->least;
    if (range >= widest) return MINI_OK;
    if (count == values->length) break;
  }
  f->direct = true;
  return mini_buffer_append_zeros(&f->slots, (range + 1) * sizeof(uint32_t));
}

/* Appends indices, first widening the `have` earlier ones if there are now too many items. */
static mini_status append_indices(const mini_workspace *work, const finder *f,
                                  const uint32_t *numbers, uint64_t have, size_t count,
                                  mini_distinct *out) {
  size_t width = f->count <= 1 << 8 ? 1 : f->count <= 1 << 16 ? 2 : 4;
  mini_buffer *indices = &out->indices;
  if (width != out->width) {
    MINI_TRY(mini_buffer_reserve(indices, f->values->length * width - indices->size));
    for (uint64_t i = have; i-- > 0;) {
      mini_store(indices->data + i * width, width,
                 mini_load(indices->data + i * out->width, out->width));
    }
    out->width = width;
  }
  mini_loops(work)->narrow(numbers, count, width, indices->data + have * width);
  indices->size = (have + count) * width;
  return MINI_OK;
}

static mini_status gather_items(mini_context *context, const finder *f, mini_distinct *out) {
  const mini_field *field = f->values->field;
  MINI_TRY(mini_array_create(context, field, NULL, &out->items));
  MINI_TRY(mini_buffer_reserve(&out->items->data, f->bytes + (uint64_t)f->count * field->width));
  for (uint32_t i = 0; i < f->count; i++) {
    mini_bytes item = mini_view_bytes(f->values, entries_of(f)[i].first);
    MINI_TRY(mini_array_append_value(out->items, item));
  }
  return MINI_OK;
}

static mini_status search(mini_workspace *work, finder *f, uint64_t most, uint64_t most_bytes,
                          mini_distinct *out) {
  MINI_TRY(try_direct(work, f));
  uint64_t total = f->values->length;
  size_t step = 64; /* short at first, in case the values are long and the limits low */
  for (uint64_t done = 0; done < total; done += step, step = mini_min(2 * step, MINI_GROUP)) {
    _Alignas(32) uint32_t numbers[MINI_GROUP];
    step = mini_min(step, total - done);
    MINI_TRY(make_room(f, step));
    number_values(f, done, step, numbers);
    if (f->count > most || f->bytes > most_bytes) return MINI_OK;
    MINI_TRY(append_indices(work, f, numbers, done, step, out));
  }
  return gather_items(work->context, f, out);
}

mini_status mini_distinct_find(mini_workspace *work, const mini_view *values, uint64_t most,
                               uint64_t most_bytes, mini_distinct *out) {
  mini_buffer empty = mini_buffer_empty(work->context);
  mini_bytes last = mini_view_bytes(values, values->length - 1);
  finder f = {.values = values, .end = last.data + last.size, .slots = empty, .entries = empty};
  *out = (mini_distinct){.indices = empty};
  mini_status status = search(work, &f, most, most_bytes, out);
  mini_buffer_free(&f.slots);
  mini_buffer_free(&f.entries);
  if (status != MINI_OK || !out->items) mini_distinct_free(out);
  return status;
}

void mini_distinct_free(mini_distinct *distinct) {
  mini_array_free(distinct->items);
  mini_buffer_free(&distinct->indices);
  distinct->items = NULL;
}
