#include "codec/distinct.h"

#include "codec/hash.h"
#include "codec/value_kernels.h"

/* ---- The guess ----------------------------------------------------------------------------- */

enum { HASHED_END_BYTES = 128, STAGED_SAMPLES = 32 };

/* A long value is judged by its two ends; a false match only costs a needless search. */
static uint64_t sample_hash(mini_bytes value) {
  if (value.size <= 2 * (size_t)HASHED_END_BYTES) return mini_hash_bytes(value.data, value.size);
  return mini_hash_mix(
      mini_hash_bytes(value.data, HASHED_END_BYTES) + value.size,
      mini_hash_bytes(value.data + value.size - HASHED_END_BYTES, HASHED_END_BYTES));
}

/* Finds some samples, from number `first` on, together, so that their cache misses overlap. */
static void fetch_samples(const mini_view *values, uint64_t first, mini_bytes *out) {
  for (uint64_t i = 0; i < STAGED_SAMPLES; i++) {
    uint64_t slot = (mini_hash_mix(mini_hash_mix(first + i, 0), 0) >> 32) * values->length >> 32;
    out[i] = mini_view_bytes(values, slot);
    __builtin_prefetch(out[i].data);
  }
}

/* Samples at random places, so that the order of the values does not matter. Those seen once and
 * twice tell how many were not seen at all (the Chao estimator), also if a few are very common. */
static mini_status estimate(mini_workspace *work, const mini_view *values, uint64_t samples,
                            uint64_t *items) {
  *items = 0;
  /* Each slot is a fingerprint with, in its low two bits, how often it was seen, up to 3. */
  uint64_t mask = mini_floor_pow2(samples) * 8 - 1;
  mini_buffer *table = &work->scratch[MINI_SCRATCH_TRIAL];
  table->size = 0;
  MINI_TRY(mini_buffer_append_zeros(table, (mask + 1) * sizeof(uint32_t)));
  uint32_t *slots = (uint32_t *)(void *)table->data;
  uint64_t at_least[4] = {0}; /* [i]: the values seen more than i times */
  mini_bytes staged[STAGED_SAMPLES];
  for (uint64_t i = 0; i < samples; i++) {
    if (i % STAGED_SAMPLES == 0) fetch_samples(values, i, staged);
    uint64_t hash = sample_hash(staged[i % STAGED_SAMPLES]);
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
  *items = at_least[0] + once * once / (2 * twice + 2);
  return MINI_OK;
}

mini_status mini_distinct_may_be_few(mini_workspace *work, const mini_view *values, uint64_t most,
                                     bool *few) {
  uint64_t samples = 64;
  while (samples * samples < 64 * most) samples += samples / 8;
  uint64_t items = 0;
  /* With a lower limit the search itself would end as soon. */
  if (most > samples) MINI_TRY(estimate(work, values, samples, &items));
  /* A few hundred common values among unique ones make the guess too low. Where a search in vain
   * would be dear, a larger sample sees those too often to be misled. */
  uint64_t limit = most + most / 4;
  if (items <= limit && items > most / 4 && most > 16 * samples) {
    MINI_TRY(estimate(work, values, 4 * samples, &items));
  }
  *few = items <= limit;
  return MINI_OK;
}

/* ---- The search ---------------------------------------------------------------------------- */

enum {
  MOST_KEY_WORDS = 4,
  MOST_KEY_BYTES = 8 * MOST_KEY_WORDS,
  FIRST_SLOT_BITS = 12,
  ROOMY_SLOT_BITS = 16, /* smaller tables stay in cache, and are kept emptier */
  MOST_UNSALTED_ITEMS = 8192,
  STAGED_VALUES = 128,
  WIDEST_DIRECT_RANGE = 1 << 18
};

/* Values are compared by keys of 1, 2 or 4 words: the bytes, filled with zeros, and in the last
 * byte the size if that varies. A value that is too long for a key has its hash there instead. */
typedef struct finder {
  const mini_view *values;
  const uint8_t *data; /* of the first value, if `same_size` */
  const uint8_t *end;  /* of the values' bytes, past which nothing may be read */
  uint64_t longest;
  size_t key_words;
  /* Each slot is 0 or an item's number plus 1. If `direct`, a value less `least` is its slot. */
  mini_buffer slots;
  uint64_t least;
  uint64_t salt;       /* of the slots; 0 while the table is small and its searches are short */
  uint64_t secret;     /* not 0, and different from run to run */
  uint64_t collisions; /* since room was last made */
  /* By slot value. Key 0 repeats the first item's, which no search that meets an empty slot has. */
  mini_buffer keys;
  mini_buffer firsts; /* u32: where each item first appears */
  uint32_t count;
  unsigned slot_bits;
  bool same_size;
  bool direct;
  /* Either of these makes a quick look for known values a waste. */
  bool mostly_long; /* for a key */
  bool mostly_new;  /* of late */
} finder;

static inline uint32_t *u32s(const mini_buffer *buffer) { return (uint32_t *)(void *)buffer->data; }
static inline uint64_t *keys_of(const finder *f) { return (uint64_t *)(void *)f->keys.data; }

/* Without a salt it is quickest. With one, nobody can choose keys that collide. No number depends
 * on which it is. */
MINI_INLINE uint64_t hash_of(const uint64_t *key, size_t words, uint64_t salt) {
  static const uint64_t factors[MOST_KEY_WORDS] = {0x9e3779b97f4a7c15, 0xd6e8feb86659fd93,
                                                   0xa0761d6478bd642f, 0x8ebc6af09c88c6e3};
  uint64_t hash = 0;
  if (!salt) {
    for (size_t i = 0; i < words; i++) hash += key[i] * factors[i];
    return hash;
  }
  hash = mini_hash_mix(key[0] ^ salt, words > 1 ? key[1] ^ salt : 0);
  if (words > 2) hash = mini_hash_mix(key[2] ^ salt, key[3] ^ hash);
  return hash * factors[0];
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

MINI_INLINE void make_key(const finder *f, mini_bytes value, size_t words, uint64_t *key) {
  if (words == MOST_KEY_WORDS && value.size + !f->same_size > MOST_KEY_BYTES) {
    memset(key, 0xff, MOST_KEY_BYTES);
    key[0] = mini_hash_salted(value.data, value.size, f->secret);
  } else if (MINI_LIKELY((size_t)(f->end - value.data) >= 8 * words)) {
    load_key(value.data, value.size, f->same_size, words, key);
  } else {
    uint8_t padded[MOST_KEY_BYTES] = {0};
    mini_copy(padded, value.data, value.size);
    load_key(padded, value.size, f->same_size, words, key);
  }
}

/* Whether the key may be a hash, so that the values themselves have to be compared too. */
MINI_INLINE bool is_partial(const uint64_t *key, size_t words) {
  return words == MOST_KEY_WORDS && key[words - 1] == UINT64_MAX;
}

/* Numbers the value at `slot`, and enters it if it is new. The search starts at `at`. */
MINI_INLINE uint32_t number_key(finder *f, size_t slot, const uint64_t *key, size_t words,
                                uint64_t at) {
  uint32_t *slots = u32s(&f->slots);
  uint32_t *firsts = u32s(&f->firsts);
  uint64_t *keys = keys_of(f);
  for (; slots[at]; at = (at + 1) & mini_low_bits(f->slot_bits)) {
    uint32_t known = slots[at] - 1;
    if (same_key(keys + slots[at] * words, key, words) &&
        (!is_partial(key, words) || mini_bytes_equal(mini_view_bytes(f->values, slot),
                                                     mini_view_bytes(f->values, firsts[known])))) {
      return known;
    }
    f->collisions++;
  }
  if (f->count == 0) memcpy(keys, key, 8 * words);
  firsts[f->count] = (uint32_t)slot;
  slots[at] = ++f->count;
  memcpy(keys + f->count * words, key, 8 * words);
  return f->count - 1;
}

/* Only for a table without a salt, as is number_known(). */
MINI_INLINE uint32_t number_one(finder *f, size_t slot, size_t words) {
  uint64_t key[MOST_KEY_WORDS] = {0};
  make_key(f, mini_view_bytes(f->values, slot), words, key);
  return number_key(f, slot, key, words, hash_of(key, words, 0) >> (64 - f->slot_bits));
}

/* In a large table each step of a search misses the cache. So every step is taken for many values
 * before the next, and their waits overlap. `offset` is as for number_known(). */
MINI_INLINE void number_staged(finder *f, size_t start, size_t count, size_t words, size_t offset,
                               uint32_t *restrict numbers) {
  const finder fixed = *f; /* a copy can stay in registers */
  const mini_view *values = f->values;
  const uint8_t *ends = offset ? values->offsets + (values->offset + start + 1) * offset : NULL;
  const uint8_t *data = offset ? values->data : f->data;
  const uint32_t *slots = u32s(&f->slots);
  uint64_t keys[STAGED_VALUES * MOST_KEY_WORDS];
  uint32_t homes[STAGED_VALUES];
  uint64_t from = offset ? mini_load(ends - offset, offset) : start * f->longest;
  for (size_t i = 0; i < count; i++) {
    uint64_t size = offset ? mini_load(ends + i * offset, offset) - from : fixed.longest;
    make_key(&fixed, (mini_bytes){data + from, size}, words, keys + i * words);
    homes[i] = (uint32_t)(hash_of(keys + i * words, words, fixed.salt) >> (64 - fixed.slot_bits));
    from += size;
  }
  const uint64_t *items = keys_of(f);
  for (size_t i = 0; i < count; i++) {
    numbers[i] = slots[homes[i]];
    if (words > 1) __builtin_prefetch(items + numbers[i] * words);
  }
  for (size_t i = 0; i < count && words == MOST_KEY_WORDS && f->longest >= MOST_KEY_BYTES; i++) {
    if (!numbers[i]) continue;
    mini_bytes item = mini_view_bytes(values, u32s(&f->firsts)[numbers[i] - 1]);
    __builtin_prefetch(item.data);
    __builtin_prefetch(item.data + item.size);
  }
  /* Values that are new, long, or not in their first slot are searched for in order. */
  uint8_t unsettled[STAGED_VALUES] = {0};
  size_t left = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t *key = keys + i * words;
    unsettled[left] = (uint8_t)i;
    left += !same_key(items + numbers[i] * words, key, words) || is_partial(key, words);
    numbers[i]--;
  }
  for (size_t j = 0; j < left; j++) {
    size_t i = unsettled[j];
    numbers[i] = number_key(f, start + i, keys + i * words, words, homes[i]);
  }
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
    uint32_t found = slots[hash_of(key, words, 0) >> shift];
    if (!same_key(keys + found * words, key, words)) break;
    numbers[i] = found - 1;
  }
  return i;
}

/* Never before the first item is in, since key 0 is not set until then. */
static bool is_worth_staging(const finder *f) {
  return f->count > 0 && (f->salt || f->mostly_long || f->mostly_new);
}

#define FOR_OFFSETS(loop, WORDS, f, start, count, numbers)                     \
  ((f)->same_size                   ? loop(f, start, count, WORDS, 0, numbers) \
   : (f)->values->field->width == 4 ? loop(f, start, count, WORDS, 4, numbers) \
                                    : loop(f, start, count, WORDS, 8, numbers))

/* These are kept from being inlined, so that the quick loop has the registers to itself. */
#define DEFINE_NUMBERING(WORDS)                                                                  \
  __attribute__((noinline)) static size_t number_known##WORDS(const finder *f, size_t start,     \
                                                              size_t count, uint32_t *numbers) { \
    return FOR_OFFSETS(number_known, WORDS, f, start, count, numbers);                           \
  }                                                                                              \
  __attribute__((noinline)) static void number_hashed##WORDS(finder *f, size_t start,            \
                                                             size_t count, uint32_t *numbers) {  \
    bool staged = is_worth_staging(f);                                                           \
    for (size_t i = 0; i < count && staged; i += STAGED_VALUES) {                                \
      size_t some = mini_min(STAGED_VALUES, count - i);                                          \
      FOR_OFFSETS(number_staged, WORDS, f, start + i, some, numbers + i);                        \
    }                                                                                            \
    for (size_t i = 0; i < count && !staged; i++) {                                              \
      i += number_known##WORDS(f, start + i, count - i, numbers + i);                            \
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
  bool grow = f->count + more >= size || f->count * emptiness > size;
  bool add_salt = !f->salt && (f->count > MOST_UNSALTED_ITEMS || f->collisions > MINI_GROUP);
  f->collisions = 0;
  if (!grow && !add_salt) return MINI_OK;

  if (grow) f->slot_bits = size ? f->slot_bits + 2 : FIRST_SLOT_BITS;
  if (add_salt) f->salt = f->secret;
  f->slots.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&f->slots, sizeof(uint32_t) << f->slot_bits));
  uint32_t *slots = u32s(&f->slots);
  for (uint32_t i = 1; i <= f->count; i++) {
    uint64_t at =
        hash_of(keys_of(f) + i * f->key_words, f->key_words, f->salt) >> (64 - f->slot_bits);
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
              .secret = mini_hash_mix((uintptr_t)&empty, (uintptr_t)last.data) | 1,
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
  f.mostly_long =
      key_bytes > MOST_KEY_BYTES && (uint64_t)(f.end - f.data) / values->length >= MOST_KEY_BYTES;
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
