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
    if (i == 255 && at_least[0] - at_least[1] < 32) return MINI_OK; /* hardly anything is new */
  }
  uint64_t once = at_least[0] - at_least[1];
  uint64_t twice = at_least[1] - at_least[2];
  *few = at_least[0] + once * once / (2 * twice + 2) <= most + most / 4;
  return MINI_OK;
}

/* ---- The search ---------------------------------------------------------------------------- */

enum {
  MOST_KEY_WORDS = 4,
  MOST_KEY_BYTES = 8 * MOST_KEY_WORDS,
  FIRST_SLOT_BITS = 12,
  ROOMY_SLOT_BITS = 16, /* smaller tables stay in cache, and are kept emptier */
  WIDEST_DIRECT_RANGE = 1 << 18
};

/* Values are compared by keys of 1, 2 or 4 words: the bytes, filled with zeros, and in the last
 * byte the size if that varies. A value that is too long for a key has its hash there instead. */
typedef struct finder {
  const mini_view *values;
  const uint8_t *data; /* of the first value, if `same_size` */
  const uint8_t *end;  /* of the values' bytes, past which nothing may be read */
  bool same_size;
  uint64_t longest;
  size_t key_words;
  /* Each slot is 0 or an item's number plus 1. If `direct`, a value less `least` is its slot. */
  mini_buffer slots;
  unsigned slot_bits;
  bool direct;
  uint64_t least;
  /* By slot value. Key 0 repeats the first item's, which no search that meets an empty slot has. */
  mini_buffer keys;
  mini_buffer firsts; /* u32: where each item first appears */
  uint32_t count;
  bool mostly_new; /* of late, so that a quick look for known values is a waste */
} finder;

static inline uint32_t *u32s(const mini_buffer *buffer) { return (uint32_t *)(void *)buffer->data; }
static inline uint64_t *keys_of(const finder *f) { return (uint64_t *)(void *)f->keys.data; }

MINI_INLINE uint64_t hash_of(const uint64_t *key, size_t words) {
  static const uint64_t factors[MOST_KEY_WORDS] = {0x9e3779b97f4a7c15, 0xd6e8feb86659fd93,
                                                   0xa0761d6478bd642f, 0x8ebc6af09c88c6e3};
  uint64_t hash = 0;
  for (size_t i = 0; i < words; i++) hash += key[i] * factors[i];
  return hash;
}

/* Reads `words` whole words. */
MINI_INLINE void load_key(const uint8_t *value, size_t size, bool same_size, size_t words,
                          uint64_t *key) {
  static const uint64_t masks[2 * MOST_KEY_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                     UINT64_MAX};
  const uint8_t *mask = (const uint8_t *)masks + MOST_KEY_BYTES - size;
  for (size_t i = 0; i < words; i++)
    key[i] = mini_load64(value + 8 * i) & mini_load64(mask + 8 * i);
  if (!same_size) key[words - 1] |= (uint64_t)size << 56;
}

MINI_INLINE bool same_key(const uint64_t *a, const uint64_t *b, size_t words) {
  uint64_t difference = 0;
  for (size_t i = 0; i < words; i++) difference |= a[i] ^ b[i];
  return difference == 0;
}

/* Numbers any value, and enters it if it is new. */
MINI_INLINE uint32_t number_one(finder *f, size_t slot, size_t words) {
  mini_bytes value = mini_view_bytes(f->values, slot);
  uint64_t key[MOST_KEY_WORDS] = {0};
  bool whole = value.size + !f->same_size <= MOST_KEY_BYTES;
  if (!whole) {
    key[words - 1] = UINT64_MAX;
    key[0] = mini_hash_bytes(value.data, value.size);
  } else if ((size_t)(f->end - value.data) >= 8 * words) {
    load_key(value.data, value.size, f->same_size, words, key);
  } else {
    uint8_t padded[MOST_KEY_BYTES] = {0};
    mini_copy(padded, value.data, value.size);
    load_key(padded, value.size, f->same_size, words, key);
  }
  uint32_t *slots = u32s(&f->slots);
  uint32_t *firsts = u32s(&f->firsts);
  uint64_t *keys = keys_of(f);
  uint64_t at = hash_of(key, words) >> (64 - f->slot_bits);
  for (; slots[at]; at = (at + 1) & mini_low_bits(f->slot_bits)) {
    uint32_t known = slots[at] - 1;
    if (same_key(keys + slots[at] * words, key, words) &&
        (whole || mini_bytes_equal(value, mini_view_bytes(f->values, firsts[known])))) {
      return known;
    }
  }
  if (f->count == 0) memcpy(keys, key, 8 * words);
  firsts[f->count] = (uint32_t)slot;
  slots[at] = ++f->count;
  memcpy(keys + f->count * words, key, 8 * words);
  return f->count - 1;
}

/* Numbers values for as long as each is short, known, in the slot that its hash names, and not near
 * the end; gives how many. `offset` is the width of their offsets, or 0 if all have the same size.
 */
MINI_INLINE size_t number_known(const finder *f, size_t start, size_t count, size_t words,
                                size_t offset, uint32_t *restrict numbers) {
  const mini_view *values = f->values;
  const uint8_t *data = offset ? values->data : f->data;
  const uint8_t *ends = offset ? values->offsets + (values->offset + start + 1) * offset : NULL;
  const uint32_t *slots = u32s(&f->slots);
  const uint64_t *keys = keys_of(f);
  unsigned shift = 64 - f->slot_bits;
  uint64_t size = f->longest;
  uint64_t from = offset ? mini_load(ends - offset, offset) : start * size;
  uint64_t bytes = (uint64_t)(f->end - data);
  if (f->count == 0 || bytes < 8 * words || (!offset && size > MOST_KEY_BYTES)) return 0;
  size_t i = 0;
  for (; i < count && from <= bytes - 8 * words; i++, from += size) {
    if (offset) size = mini_load(ends + i * offset, offset) - from;
    if (offset && words == MOST_KEY_WORDS && size >= MOST_KEY_BYTES) break;
    uint64_t key[MOST_KEY_WORDS] = {0};
    load_key(data + from, size, !offset, words, key);
    uint32_t found = slots[hash_of(key, words) >> shift];
    if (!same_key(keys + found * words, key, words)) break;
    numbers[i] = found - 1;
  }
  return i;
}

/* Each pair is kept from being inlined, so that the quick loop has the registers to itself. */
#define DEFINE_NUMBERING(WORDS)                                                                  \
  __attribute__((noinline)) static size_t number_known##WORDS(const finder *f, size_t start,     \
                                                              size_t count, uint32_t *numbers) { \
    if (f->same_size) return number_known(f, start, count, WORDS, 0, numbers);                   \
    if (f->values->field->width == 4) return number_known(f, start, count, WORDS, 4, numbers);   \
    return number_known(f, start, count, WORDS, 8, numbers);                                     \
  }                                                                                              \
  __attribute__((noinline)) static void number_hashed##WORDS(finder *f, size_t start,            \
                                                             size_t count, uint32_t *numbers) {  \
    for (size_t i = 0; i < count; i++) {                                                         \
      if (!f->mostly_new) i += number_known##WORDS(f, start + i, count - i, numbers + i);        \
      if (i < count) numbers[i] = number_one(f, start + i, WORDS);                               \
    }                                                                                            \
  }
DEFINE_NUMBERING(1)
DEFINE_NUMBERING(2)
DEFINE_NUMBERING(4)

MINI_INLINE void number_direct(finder *f, size_t start, size_t count, size_t width,
                               uint32_t *restrict numbers) {
  const uint8_t *words = f->data + start * width;
  uint32_t *slots = u32s(&f->slots);
  uint64_t least = f->least;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    uint64_t at = (mini_load(words + i * width, width) - least) & mini_low_bits(8 * width);
    uint32_t found = slots[at];
    if (MINI_UNLIKELY(!found)) {
      u32s(&f->firsts)[f->count] = (uint32_t)(start + i);
      found = slots[at] = ++f->count;
    }
    numbers[i] = found - 1;
  }
}

static void number_values(finder *f, size_t start, size_t count, uint32_t *numbers) {
  if (f->direct) {
    MINI_FOR_WIDTH(f->longest, number_direct(f, start, count, W, numbers));
  } else if (f->key_words == 1) {
    number_hashed1(f, start, count, numbers);
  } else if (f->key_words == 2) {
    number_hashed2(f, start, count, numbers);
  } else {
    number_hashed4(f, start, count, numbers);
  }
}

/* Makes sure that `more` new items fit. */
static mini_status make_room(finder *f, size_t more) {
  f->firsts.size = f->count * sizeof(uint32_t);
  MINI_TRY(mini_buffer_reserve(&f->firsts, more * sizeof(uint32_t)));
  if (f->direct) return MINI_OK;
  size_t key_bytes = f->key_words * sizeof(uint64_t);
  f->keys.size = f->count ? (f->count + 1) * key_bytes : 0;
  MINI_TRY(mini_buffer_reserve(&f->keys, (more + 1) * key_bytes));
  uint64_t size = f->slots.size / sizeof(uint32_t);
  uint64_t emptiness = f->slot_bits < ROOMY_SLOT_BITS ? 32 : 4;
  if (f->count + more < size && f->count * emptiness <= size) return MINI_OK;

  f->slot_bits = size ? f->slot_bits + 2 : FIRST_SLOT_BITS;
  f->slots.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&f->slots, sizeof(uint32_t) << f->slot_bits));
  uint32_t *slots = u32s(&f->slots);
  for (uint32_t i = 1; i <= f->count; i++) {
    uint64_t at = hash_of(keys_of(f) + i * f->key_words, f->key_words) >> (64 - f->slot_bits);
    while (slots[at]) at = (at + 1) & mini_low_bits(f->slot_bits);
    slots[at] = i;
  }
  return MINI_OK;
}

/* Words that lie close together need no hashing. */
static mini_status try_direct(const mini_workspace *work, finder *f) {
  uint64_t total = f->values->length;
  if (!f->same_size || !mini_is_word(f->longest)) return MINI_OK;
  uint64_t widest = mini_min(WIDEST_DIRECT_RANGE, 4 * total + 256);
  uint64_t range = 0;
  /* The first group alone rules most columns out. */
  for (uint64_t count = mini_min(total, MINI_GROUP);; count = total) {
    mini_extremes found = mini_loops(work)->extremes(f->data, count, f->longest);
    f->least = (uint64_t)found.least;
    range = (uint64_t)found.most - f->least;
    if (range >= widest) return MINI_OK;
    if (count == total) break;
  }
  f->direct = true;
  return mini_buffer_append_zeros(&f->slots, (range + 1) * sizeof(uint32_t));
}

static finder finder_for(const mini_workspace *work, const mini_view *values) {
  mini_buffer empty = mini_buffer_empty(work->context);
  mini_bytes last = mini_view_bytes(values, values->length - 1);
  finder f = {.values = values,
              .data = mini_view_bytes(values, 0).data,
              .end = last.data + last.size,
              .same_size = true,
              .longest = values->field->width,
              .slots = empty,
              .keys = empty,
              .firsts = empty};
  if (values->field->kind == MINI_KIND_BINARY) {
    mini_strings strings = mini_strings_of_view(values);
    mini_extremes sizes = mini_loops(work)->lengths(strings.offsets, strings.count, strings.width);
    f.same_size = sizes.least == sizes.most;
    f.longest = (uint64_t)sizes.most;
  }
  uint64_t key_bytes = f.longest + !f.same_size;
  f.key_words = key_bytes <= 8 ? 1 : key_bytes <= 16 ? 2 : MOST_KEY_WORDS;
  return f;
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

static mini_status gather_items(mini_context *context, const finder *f, uint64_t bytes,
                                mini_distinct *out) {
  MINI_TRY(mini_array_create(context, f->values->field, NULL, &out->items));
  mini_array *items = out->items;
  size_t offset = items->field->kind == MINI_KIND_BINARY ? items->field->width : 0;
  MINI_TRY(mini_buffer_reserve(&items->data, bytes));
  if (offset) MINI_TRY(mini_array_reserve_offsets(items, f->count));
  for (uint32_t i = 0; i < f->count; i++) {
    mini_bytes item = mini_view_bytes(f->values, u32s(&f->firsts)[i]);
    mini_copy(mini_buffer_end(&items->data), item.data, item.size);
    items->data.size += item.size;
    if (offset) mini_store(mini_buffer_end(&items->offsets), offset, items->data.size);
    items->offsets.size += offset;
  }
  items->length = f->count;
  return MINI_OK;
}

static mini_status search(mini_workspace *work, finder *f, uint64_t most, uint64_t most_bytes,
                          mini_distinct *out) {
  MINI_TRY(try_direct(work, f));
  const mini_view *values = f->values;
  uint64_t offset = values->field->kind == MINI_KIND_BINARY ? values->field->width : 0;
  uint64_t bytes = 0;
  size_t step = 64; /* short at first, in case the values are long and the limits low */
  for (uint64_t done = 0; done < values->length; done += step) {
    _Alignas(32) uint32_t numbers[MINI_GROUP];
    step = mini_min(mini_min(2 * step, MINI_GROUP), values->length - done);
    uint32_t known = f->count;
    MINI_TRY(make_room(f, step));
    number_values(f, done, step, numbers);
    f->mostly_new = f->count - known > step / 4;
    for (; known < f->count; known++) {
      bytes += mini_view_bytes(values, u32s(&f->firsts)[known]).size + offset;
    }
    if (f->count > most || bytes > most_bytes) return MINI_OK;
    MINI_TRY(append_indices(work, f, numbers, done, step, out));
  }
  return gather_items(work->context, f, bytes, out);
}

mini_status mini_distinct_find(mini_workspace *work, const mini_view *values, uint64_t most,
                               uint64_t most_bytes, mini_distinct *out) {
  finder f = finder_for(work, values);
  *out = (mini_distinct){.indices = mini_buffer_empty(work->context)};
  mini_status status = search(work, &f, most, most_bytes, out);
  mini_buffer_free(&f.slots);
  mini_buffer_free(&f.keys);
  mini_buffer_free(&f.firsts);
  if (status != MINI_OK || !out->items) mini_distinct_free(out);
  return status;
}

void mini_distinct_free(mini_distinct *distinct) {
  mini_array_free(distinct->items);
  mini_buffer_free(&distinct->indices);
  distinct->items = NULL;
}
