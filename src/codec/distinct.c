/* Numbers a page's values in order of first appearance.
 *
 * The method is a hash table with linear probing. A slot holds an item's number, and the items'
 * keys lie in an array of their own, so that the table stays small. Values go through it a group at
 * a time. Between groups the table is grown, the limits are checked, and one of four loops is
 * picked for the next group:
 *
 *  - Direct. Integers within a narrow range index the table themselves, with no hash and no key.
 *  - Known. While the table is in cache and most values are repeats, a tight loop takes each value
 * that is found in its first slot. It hands any other to the full search, and goes on.
 *  - Staged. In a large table each step of a search misses the cache. So all of 128 values are
 * hashed, then all their slots loaded, then all their keys compared, and the misses overlap.
 *  - Long. Long values go one by one while the table is small. Where they mostly repeat the one
 * before, comparing with that saves hashing them.
 *
 * A key is the value itself, padded to 1, 2 or 4 words, so comparing needs no call and no branch.
 * Only a value over 31 bytes has a hash and an address for a key, and is then compared in full as
 * well. Either way the keys are all that is needed to list the items at the end. As that comparison
 * reads a long value anyway, its hash only skims the two ends. If the values prove to differ only
 * between those, the search starts again, and hashes them whole.
 *
 * The hash is one multiplication for each word of the key. Chosen input could make that collide, so
 * a large table gets factors that differ from run to run. If searches still grow long, the table is
 * rebuilt under a salted hash that mixes well. The numbers never depend on the hash, so the output
 * is the same. */
#include "codec/distinct.h"

#include "base/hash.h"

enum {
  VALUES_PER_FALSE_MATCH = 8, /* with more false matches, skimming is given up */
  MOST_KEY_WORDS = 4,
  MOST_KEY_BYTES = 8 * MOST_KEY_WORDS,
  FIRST_SLOT_BITS = 12,         /* room for a whole group of new values */
  ROOMY_SLOT_BITS = 16,         /* smaller tables stay in cache, and are kept emptier */
  MOST_CACHED_ITEMS = 8192,     /* past it the table leaves the cache, and staging pays */
  MOST_KNOWN_WORDS = 512,       /* with more, so many miss their first slot that staging pays */
  STAGED_VALUES = 128,          /* their keys must stay in the first-level cache */
  WIDEST_DIRECT_RANGE = 1 << 18 /* a table of 1 MiB; a wider one is slower than hashing */
};

/* Values are compared by keys of 1, 2 or 4 words: the bytes, filled with zeros, and in the last
 * byte the size if that varies. The key of a value that is too long for that has these words: */
enum { LONG_HASH, LONG_SIZE, LONG_ADDRESS, LONG_MARK /* all ones */ };

typedef struct finder {
  const mini_kernels *kernels;
  const mini_view *values; /* the strand that is being numbered */
  const uint8_t *data;     /* of its first value */
  const uint8_t *end;      /* of its bytes, past which nothing may be read */
  uint64_t longest;
  size_t key_words;
  /* Each slot is 0 or an item's number plus 1. If `direct`, a value less `least` is its slot. */
  mini_buffer slots;
  uint64_t least;
  uint64_t salt;                    /* of the slots; 0 while their searches are short */
  uint64_t factors[MOST_KEY_WORDS]; /* of the hash, while there is no salt */
  uint64_t secret;                  /* not 0, and different from run to run */
  uint64_t collisions;              /* since room was last made */
  /* By slot value. Key 0 repeats the first item's, which no search that meets an empty slot has. */
  mini_buffer keys;
  uint64_t expected;      /* items; the table is made large enough at once */
  uint64_t false_matches; /* of long values with the same hash */
  uint64_t most_false_matches;
  uint32_t count;
  unsigned slot_bits;
  bool same_size;
  bool direct;
  bool skims;       /* long values, when it hashes them */
  bool mostly_runs; /* of late */
  /* Any of these makes a quick look for known values a waste. */
  bool large;
  bool mostly_long; /* for a key */
  bool mostly_new;  /* of late */
} finder;

static inline bool is_misled(const finder *f) {
  return f->skims && f->false_matches > f->most_false_matches;
}

static inline uint32_t *u32s(const mini_buffer *buffer) { return (uint32_t *)(void *)buffer->data; }
static inline uint64_t *keys_of(const finder *f) { return (uint64_t *)(void *)f->keys.data; }

static const uint64_t usual_factors[MOST_KEY_WORDS] = {0x9e3779b97f4a7c15, 0xd6e8feb86659fd93,
                                                       0xa0761d6478bd642f, 0x8ebc6af09c88c6e3};

/* `salt` is the finder's, as a constant where that is known to be 0. */
MINI_INLINE uint64_t hash_of(const finder *f, const uint64_t *key, size_t words, uint64_t salt) {
  uint64_t hash = 0;
  if (MINI_LIKELY(!salt)) {
    for (size_t i = 0; i < words; i++) hash += key[i] * f->factors[i];
    return hash;
  }
  hash = mini_hash_mix(key[0] ^ salt, words > 1 ? key[1] ^ salt : 0);
  if (words > 2) hash = mini_hash_mix(key[2] ^ salt, key[3] ^ hash);
  return hash * usual_factors[0];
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

typedef uint64_t word_pair __attribute__((vector_size(16)));

MINI_INLINE word_pair pair_at(const void *bytes, size_t at) {
  word_pair pair;
  memcpy(&pair, (const uint8_t *)bytes + at, sizeof pair);
  return pair;
}

/* Not zero if the 32 bytes from `at` on differ. */
MINI_INLINE word_pair difference_at(const void *a, const void *b, size_t at) {
  return (pair_at(a, at) ^ pair_at(b, at)) | (pair_at(a, at + 16) ^ pair_at(b, at + 16));
}

MINI_INLINE bool same_key(const uint64_t *a, const uint64_t *b, size_t words) {
  uint64_t difference = 0;
  for (size_t i = 0; i < words; i++) difference |= a[i] ^ b[i];
  return difference == 0;
}

/* Up to twice a key's size, a value is covered by its first and its last MOST_KEY_BYTES. */
MINI_INLINE bool same_long_values(mini_bytes a, mini_bytes b) {
  if (a.size != b.size) return false;
  if (a.size > 2 * (size_t)MOST_KEY_BYTES) return memcmp(a.data, b.data, a.size) == 0;
  word_pair difference =
      difference_at(a.data, b.data, 0) | difference_at(a.data, b.data, a.size - MOST_KEY_BYTES);
  return (difference[0] | difference[1]) == 0;
}

enum { HASH_LANES = 4, HASH_STEP = 16 * HASH_LANES };

MINI_INLINE void mix_step(uint64_t *lanes, const uint8_t *front, const uint8_t *back,
                          uint64_t salt) {
  const uint8_t *pairs[HASH_LANES] = {front, front + 16, back, back + 16};
  for (size_t i = 0; i < HASH_LANES; i++)
    lanes[i] = mini_hash_mix(mini_load64(pairs[i]) ^ salt, mini_load64(pairs[i] + 8) ^ lanes[i]);
}

/* A hash waits for each multiplication before it starts the next, so four go side by side. The last
 * step overlaps the one before, or in a value of under a step, itself. With `skim` only the first
 * and the last step are taken. */
MINI_INLINE uint64_t hash_long(mini_bytes value, bool skim, uint64_t salt) {
  uint64_t lanes[HASH_LANES] = {salt, salt + 1, salt + 2, value.size ^ salt};
  for (size_t at = 0; at + HASH_STEP < value.size; at += skim ? value.size : HASH_STEP)
    mix_step(lanes, value.data + at, value.data + at + HASH_STEP / 2, salt);
  const uint8_t *end = value.data + value.size;
  mix_step(lanes, end - mini_min(value.size, HASH_STEP), end - HASH_STEP / 2, salt);
  return mini_hash_mix(lanes[0] + lanes[1], lanes[2] + lanes[3]);
}

MINI_INLINE void make_key(const finder *f, mini_bytes value, size_t words, uint64_t *key) {
  if (words == MOST_KEY_WORDS && value.size + !f->same_size > MOST_KEY_BYTES) {
    key[LONG_HASH] = hash_long(value, f->skims, f->secret);
    key[LONG_SIZE] = value.size;
    key[LONG_ADDRESS] = (uintptr_t)value.data;
    key[LONG_MARK] = UINT64_MAX;
  } else if (MINI_LIKELY((size_t)(f->end - value.data) >= 8 * words)) {
    load_key(value.data, value.size, f->same_size, words, key);
  } else {
    uint8_t padded[MOST_KEY_BYTES] = {0};
    mini_copy(padded, value.data, value.size);
    load_key(padded, value.size, f->same_size, words, key);
  }
}

MINI_INLINE bool is_long(const finder *f, const uint64_t *key, size_t words) {
  return words == MOST_KEY_WORDS &&
         (f->same_size ? f->longest > MOST_KEY_BYTES : key[LONG_MARK] == UINT64_MAX);
}

static inline mini_bytes long_value(const uint64_t *key) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return (mini_bytes){(const uint8_t *)(uintptr_t)key[LONG_ADDRESS], key[LONG_SIZE]};
}

/* The slot at which the search for a key starts. */
MINI_INLINE uint32_t home_of(const finder *f, const uint64_t *key, size_t words) {
  uint64_t hash = is_long(f, key, words) ? key[LONG_HASH] : hash_of(f, key, words, f->salt);
  return (uint32_t)(hash >> (64 - f->slot_bits));
}

/* Once skimming has misled too often, the search is void, and any answer will do to end it. */
MINI_INLINE bool same_value(finder *f, const uint64_t *item, const uint64_t *key, size_t words) {
  if (!is_long(f, key, words)) return same_key(item, key, words);
  if (item[LONG_HASH] != key[LONG_HASH] || item[LONG_MARK] != UINT64_MAX) return false;
  if (is_misled(f) || same_long_values(long_value(item), long_value(key))) return true;
  f->false_matches++;
  return false;
}

/* Numbers a value, and enters it if it is new. The search starts at `at`. */
MINI_INLINE uint32_t number_key(finder *f, const uint64_t *key, size_t words, uint64_t at) {
  uint32_t *slots = u32s(&f->slots);
  uint64_t *keys = keys_of(f);
  for (; slots[at]; at = (at + 1) & mini_low_bits(f->slot_bits)) {
    if (same_value(f, keys + slots[at] * words, key, words)) return slots[at] - 1;
    f->collisions++;
  }
  if (f->count == 0) memcpy(keys, key, 8 * words);
  slots[at] = ++f->count;
  memcpy(keys + f->count * words, key, 8 * words);
  return f->count - 1;
}

MINI_INLINE uint32_t number_one(finder *f, size_t slot, size_t words) {
  uint64_t key[MOST_KEY_WORDS] = {0};
  make_key(f, mini_view_bytes(f->values, slot), words, key);
  return number_key(f, key, words, home_of(f, key, words));
}

/* Takes each step of the search for all the values before the next. `offset` is as for
 * number_known(). */
MINI_INLINE void number_staged(finder *f, size_t start, size_t count, size_t words, size_t offset,
                               uint32_t *restrict numbers) {
  assert(count <= STAGED_VALUES && f->count > 0);
  const finder fixed = *f; /* a copy can stay in registers */
  const mini_view *values = f->values;
  const uint8_t *ends = offset ? values->offsets + (values->offset + start + 1) * offset : NULL;
  const uint8_t *data = offset ? values->data : f->data;
  const uint32_t *slots = u32s(&f->slots);
  uint64_t keys[STAGED_VALUES * MOST_KEY_WORDS];
  uint32_t homes[STAGED_VALUES];
  uint64_t from = offset ? mini_load_uint(ends - offset, offset) : start * f->longest;
  for (size_t i = 0; i < count; i++) {
    uint64_t size = offset ? mini_load_uint(ends + i * offset, offset) - from : fixed.longest;
    make_key(&fixed, (mini_bytes){data + from, size}, words, keys + i * words);
    homes[i] = home_of(&fixed, keys + i * words, words);
    from += size;
  }
  const uint64_t *items = keys_of(f);
  for (size_t i = 0; i < count; i++) {
    numbers[i] = slots[homes[i]];
    if (words > 1) __builtin_prefetch(items + numbers[i] * words);
  }
  for (size_t i = 0; i < count && words == MOST_KEY_WORDS && f->longest >= MOST_KEY_BYTES; i++) {
    if (!is_long(&fixed, items + numbers[i] * words, words)) continue;
    mini_bytes item = long_value(items + numbers[i] * words);
    __builtin_prefetch(item.data);
    __builtin_prefetch(item.data + item.size);
  }
  /* Values that are new, long, or not in their first slot are searched for in order. */
  uint8_t unsettled[STAGED_VALUES] = {0};
  size_t left = 0;
  for (size_t i = 0; i < count; i++) {
    const uint64_t *key = keys + i * words;
    unsettled[left] = (uint8_t)i;
    left += !same_key(items + numbers[i] * words, key, words) || is_long(&fixed, key, words);
    numbers[i]--;
  }
  for (size_t j = 0; j < left; j++) {
    size_t i = unsettled[j];
    numbers[i] = number_key(f, keys + i * words, words, homes[i]);
  }
}

/* The same for values of `width` bytes, which are their own keys. A value takes so few steps that
 * the CPU overlaps the misses by itself, as long as no branch depends on them. */
MINI_INLINE void number_staged_words(finder *f, size_t start, size_t count, size_t width,
                                     uint32_t *restrict numbers) {
  const finder fixed = *f;
  const uint8_t *words = f->data + start * width;
  const uint32_t *slots = u32s(&f->slots);
  const uint64_t *items = keys_of(f);
  uint8_t missed[MINI_GROUP + MINI_SLACK];
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    uint64_t key = mini_load_uint(words + i * width, width);
    numbers[i] = slots[home_of(&fixed, &key, 1)];
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++)
    missed[i] = items[numbers[i]--] != mini_load_uint(words + i * width, width);
  uint64_t unsettled[MINI_GROUP / 64];
  uint32_t places[MINI_GROUP + 4];
  f->kernels->in_range(missed, count, 1, 1, 0, unsettled);
  size_t left = f->kernels->mask_positions(unsettled, mini_ceil_div(count, 64), places);
  for (size_t j = 0; j < left; j++) {
    uint64_t key = mini_load_uint(words + places[j] * width, width);
    numbers[places[j]] = number_key(f, &key, 1, home_of(&fixed, &key, 1));
  }
}

/* One by one, for values that are mostly long. The arguments are as for number_known(). */
MINI_INLINE void number_long(finder *f, size_t start, size_t count, size_t words, size_t offset,
                             uint32_t *restrict numbers) {
  const finder fixed = *f;
  const mini_view *values = f->values;
  const uint8_t *ends = offset ? values->offsets + (values->offset + start + 1) * offset : NULL;
  const uint8_t *data = offset ? values->data : f->data;
  uint64_t from = offset ? mini_load_uint(ends - offset, offset) : start * f->longest;
  mini_bytes before = {NULL, 0};
  for (size_t i = 0; i < count; i++, from += before.size) {
    mini_bytes value = {data + from,
                        offset ? mini_load_uint(ends + i * offset, offset) - from : fixed.longest};
    if (fixed.mostly_runs && before.size >= MOST_KEY_BYTES && same_long_values(before, value)) {
      numbers[i] = numbers[i - 1];
      continue;
    }
    uint64_t key[MOST_KEY_WORDS];
    make_key(&fixed, value, words, key);
    numbers[i] = number_key(f, key, words, home_of(&fixed, key, words));
    before = value;
  }
}

/* Numbers values for as long as each is short, known, in the slot that its hash names, and not near
 * the end; gives how many. The table has no salt. `offset` is the width of their offsets, or 0 if
 * all have the same size. */
MINI_INLINE size_t number_known(const finder *f, size_t start, size_t count, size_t words,
                                size_t offset, uint32_t *restrict numbers) {
  const mini_view *values = f->values;
  const uint8_t *data = offset ? values->data : f->data;
  const uint8_t *ends = offset ? values->offsets + (values->offset + start + 1) * offset : NULL;
  const uint32_t *slots = u32s(&f->slots);
  const uint64_t *keys = keys_of(f);
  unsigned shift = 64 - f->slot_bits;
  uint64_t size = f->longest;
  uint64_t from = offset ? mini_load_uint(ends - offset, offset) : start * size;
  uint64_t bytes = (uint64_t)(f->end - data);
  const finder fixed = *f; /* a copy can stay in registers */
  assert(!f->salt);
  if (f->count == 0 || bytes < 8 * words || (!offset && size > MOST_KEY_BYTES)) return 0;
  size_t i = 0;
  for (; i < count && from <= bytes - 8 * words; i++, from += size) {
    if (offset) size = mini_load_uint(ends + i * offset, offset) - from;
    if (offset && words == MOST_KEY_WORDS && size >= MOST_KEY_BYTES) break;
    uint64_t key[MOST_KEY_WORDS] = {0};
    load_key(data + from, size, !offset, words, key);
    uint32_t found = slots[hash_of(&fixed, key, words, 0) >> shift];
    if (!same_key(keys + found * words, key, words)) break;
    numbers[i] = found - 1;
  }
  return i;
}

/* Never before the first item is in, since key 0 is not set until then. */
static bool is_worth_staging(const finder *f) {
  return f->count > 0 && (f->salt || f->large || f->mostly_new);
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
    uint64_t word = mini_load_uint(words + i * width, width);
    uint64_t at = (word - least) & mini_low_bits(8 * width);
    uint32_t found = slots[at];
    if (MINI_UNLIKELY(!found)) {
      found = slots[at] = ++f->count;
      keys_of(f)[found] = word;
    }
    numbers[i] = found - 1;
  }
}

static void number_values(finder *f, size_t start, size_t count, uint32_t *numbers) {
  if (f->direct) {
    MINI_FOR_WIDTH(f->longest, number_direct(f, start, count, W, numbers));
  } else if (f->same_size && mini_is_word(f->longest) &&
             (f->count > MOST_KNOWN_WORDS || is_worth_staging(f))) {
    MINI_FOR_WIDTH(f->longest, number_staged_words(f, start, count, W, numbers));
  } else if (f->mostly_long && (f->mostly_runs || !f->large)) {
    FOR_OFFSETS(number_long, MOST_KEY_WORDS, f, start, count, numbers);
  } else if (f->key_words == 1) {
    number_hashed1(f, start, count, numbers);
  } else if (f->key_words == 2) {
    number_hashed2(f, start, count, numbers);
  } else {
    number_hashed4(f, start, count, numbers);
  }
}

static bool is_crowded(uint64_t items, unsigned slot_bits) {
  return items * (slot_bits < ROOMY_SLOT_BITS ? 32 : 4) > (uint64_t)1 << slot_bits;
}

/* Makes sure that `more` new items fit. */
static mini_status make_room(finder *f, size_t more) {
  size_t key_bytes = f->key_words * sizeof(uint64_t);
  f->keys.size = f->count ? (f->count + 1) * key_bytes : 0;
  MINI_TRY(mini_buffer_reserve(&f->keys, (more + 1) * key_bytes));
  if (f->direct) return MINI_OK;
  uint64_t size = f->slots.size / sizeof(uint32_t);

  /* The first values go into a small table, which sets key 0. */
  uint64_t items = f->count ? mini_max(f->count, f->expected) : 0;
  bool grow = f->count + more >= size || is_crowded(items, f->slot_bits);
  bool now_large = !f->large && items > MOST_CACHED_ITEMS;
  bool add_salt = !f->salt && f->collisions > MINI_GROUP;
  f->collisions = 0;
  if (!grow && !now_large && !add_salt) return MINI_OK;

  if (grow && size) f->slot_bits += f->slot_bits < ROOMY_SLOT_BITS + 2 ? 2 : 1;
  while (is_crowded(items, f->slot_bits)) f->slot_bits++;
  if (add_salt) f->salt = f->secret;
  f->large |= now_large;
  for (size_t i = 0; i < MOST_KEY_WORDS; i++)
    f->factors[i] = f->large ? mini_hash_mix(f->secret, usual_factors[i]) | 1 : usual_factors[i];
  f->slots.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&f->slots, sizeof(uint32_t) << f->slot_bits));
  uint32_t *slots = u32s(&f->slots);
  for (uint32_t i = 1; i <= f->count; i++) {
    uint64_t at = home_of(f, keys_of(f) + i * f->key_words, f->key_words);
    while (slots[at]) at = (at + 1) & mini_low_bits(f->slot_bits);
    slots[at] = i;
  }
  return MINI_OK;
}

/* The extremes of values that are words of `word_bytes`; or, if that is 0, of strings' sizes. */
static mini_extremes extremes_of(const mini_kernels *kernels, const mini_rope *values,
                                 size_t word_bytes) {
  mini_extremes all = {INT64_MAX, INT64_MIN};
  for (size_t i = 0; i < values->strand_count; i++) {
    const mini_view *strand = &mini_rope_strand(values, i)->values;
    size_t width = strand->field->width;
    mini_extremes found =
        word_bytes
            ? kernels->extremes(mini_view_bytes(strand, 0).data, strand->length, word_bytes)
            : kernels->lengths(strand->offsets + strand->offset * width, strand->length, width);
    if (found.least < all.least) all.least = found.least;
    if (found.most > all.most) all.most = found.most;
  }
  return all;
}

/* Words that lie close together need no hashing. */
static mini_status try_direct(const mini_workspace *work, finder *f, const mini_rope *values) {
  if (!f->same_size || !mini_is_word(f->longest)) return MINI_OK;
  uint64_t widest = mini_min(WIDEST_DIRECT_RANGE, 4 * values->length + 256);
  /* The first group alone rules most columns out. */
  const mini_view *first = &mini_rope_strand(values, 0)->values;
  mini_extremes found = work->kernels->extremes(mini_view_bytes(first, 0).data,
                                                mini_min(first->length, MINI_GROUP), f->longest);
  if ((uint64_t)found.most - (uint64_t)found.least >= widest) return MINI_OK;
  found = extremes_of(work->kernels, values, f->longest);
  uint64_t range = (uint64_t)found.most - (uint64_t)found.least;
  if (range >= widest) return MINI_OK;
  f->least = (uint64_t)found.least;
  f->direct = true;
  return mini_buffer_append_zeros(&f->slots, (range + 1) * sizeof(uint32_t));
}

static finder finder_for(const mini_workspace *work, const mini_rope *values, uint64_t expected) {
  mini_buffer empty = mini_buffer_empty(work->context);
  finder f = {
      .kernels = work->kernels,
      .values = &mini_rope_strand(values, 0)->values,
      .same_size = true,
      .longest = values->field->width,
      .slots = empty,
      .secret = mini_hash_mix((uintptr_t)&empty, (uintptr_t)mini_rope_value(values, 0).data) | 1,
      .keys = empty,
      .expected = expected,
      .slot_bits = FIRST_SLOT_BITS};
  if (values->field->kind == MINI_KIND_BINARY) {
    mini_extremes sizes = extremes_of(work->kernels, values, 0);
    f.same_size = sizes.least == sizes.most;
    f.longest = (uint64_t)sizes.most;
  }
  uint64_t key_bytes = f.longest + !f.same_size;
  f.key_words = key_bytes <= 8 ? 1 : key_bytes <= 16 ? 2 : MOST_KEY_WORDS;
  f.mostly_long = key_bytes > MOST_KEY_BYTES &&
                  mini_rope_value_bytes(values) / values->length >= MOST_KEY_BYTES;
  return f;
}

static void enter_strand(finder *f, const mini_view *strand) {
  mini_bytes last = mini_view_bytes(strand, strand->length - 1);
  f->values = strand;
  f->data = mini_view_bytes(strand, 0).data;
  f->end = last.data + last.size;
}

/* Item `i`. Unless it is long, it lies in its key. */
static inline mini_bytes item_at(const finder *f, uint32_t i) {
  const uint64_t *key = keys_of(f) + (i + 1) * f->key_words;
  if (is_long(f, key, f->key_words)) return long_value(key);
  return (mini_bytes){(const uint8_t *)key,
                      f->same_size ? f->longest : key[f->key_words - 1] >> 56};
}

/* Appends indices, first widening the earlier ones if there are now too many items. */
static mini_status append_indices(const mini_workspace *work, const finder *f,
                                  const uint32_t *numbers, size_t count, uint64_t total,
                                  mini_distinct *out) {
  size_t width = mini_index_width(f->count);
  mini_buffer *indices = &out->indices;
  if (width != out->width) {
    uint64_t have = out->width ? indices->size / out->width : 0;
    MINI_TRY(mini_buffer_reserve(indices, total * width - indices->size));
    for (uint64_t i = have; i-- > 0;) {
      mini_store_uint(indices->data + i * width, width,
                      mini_load_uint(indices->data + i * out->width, out->width));
    }
    out->width = width;
    indices->size = have * width;
  }
  work->kernels->narrow(numbers, count, width, mini_buffer_end(indices));
  indices->size += count * width;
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
    mini_bytes item = item_at(f, i);
    if (item.size <= MOST_KEY_BYTES) { /* a key has slack behind it, and a long value no fewer */
      memcpy(mini_buffer_end(&items->data), item.data, MOST_KEY_BYTES);
    } else {
      memcpy(mini_buffer_end(&items->data), item.data, item.size);
    }
    items->data.size += item.size;
    if (offset) mini_store_uint(mini_buffer_end(&items->offsets), offset, items->data.size);
    items->offsets.size += offset;
  }
  items->length = f->count;
  return MINI_OK;
}

/* The bytes, with any offsets, of the items from number `first` on. */
static uint64_t bytes_from(const finder *f, uint32_t first) {
  const mini_field *field = f->values->field;
  uint64_t bytes =
      field->kind == MINI_KIND_BINARY ? (uint64_t)(f->count - first) * field->width : 0;
  if (f->same_size) return bytes + (f->count - first) * f->longest;
  for (uint32_t i = first; i < f->count; i++) bytes += item_at(f, i).size;
  return bytes;
}

static mini_status search(const mini_workspace *work, finder *f, const mini_rope *values,
                          mini_distinct_limits limits, mini_distinct *out) {
  MINI_TRY(try_direct(work, f, values));
  uint64_t bytes = 0;
  size_t most_step = 64; /* short at first, in case the values are long and the limits low */
  for (size_t i = 0; i < values->strand_count; i++) {
    enter_strand(f, &mini_rope_strand(values, i)->values);
    for (uint64_t done = 0, step = 0; done < f->values->length; done += step) {
      _Alignas(32) uint32_t numbers[MINI_GROUP];
      most_step = mini_min(2 * most_step, MINI_GROUP);
      step = mini_min(most_step, f->values->length - done);
      uint32_t known = f->count;
      f->most_false_matches += step / VALUES_PER_FALSE_MATCH;
      MINI_TRY(make_room(f, step));
      number_values(f, done, step, numbers);
      assert(f->direct || f->count < f->slots.size / sizeof(uint32_t)); /* a search can end */
      f->mostly_new = f->count - known > step / 4;
      f->mostly_runs =
          f->mostly_long &&
          f->kernels->count((const uint8_t *)numbers, step, sizeof *numbers).changes < step / 4;
      bytes += bytes_from(f, known);
      if (f->count > limits.items || bytes > limits.bytes || is_misled(f)) return MINI_OK;
      MINI_TRY(append_indices(work, f, numbers, step, values->length, out));
    }
  }
  return gather_items(work->context, f, bytes, out);
}

/* `*skim` says whether to, and is left true if that misled the search. */
static mini_status attempt(const mini_workspace *work, const mini_rope *values,
                           mini_distinct_limits limits, bool *skim, mini_distinct *out) {
  finder f = finder_for(work, values, mini_min(limits.expected, limits.items));
  f.skims = *skim;
  *out = (mini_distinct){.indices = mini_buffer_empty(work->context)};
  mini_status status = search(work, &f, values, limits, out);
  *skim = is_misled(&f);
  mini_buffer_free(&f.slots);
  mini_buffer_free(&f.keys);
  if (status != MINI_OK || !out->items) mini_distinct_free(out);
  return status;
}

mini_status mini_distinct_find(const mini_workspace *work, const mini_rope *values,
                               mini_distinct_limits limits, mini_distinct *out) {
  assert(values->length > 0 && values->length <= UINT32_MAX);
  bool skim = true;
  MINI_TRY(attempt(work, values, limits, &skim, out));
  return skim ? attempt(work, values, limits, &(bool){false}, out) : MINI_OK;
}

void mini_distinct_free(mini_distinct *distinct) {
  mini_array_free(distinct->items);
  mini_buffer_free(&distinct->indices);
  distinct->items = NULL;
}
