/* Numbers that lie close together are a bitmap with a bit for each possible value, which answers
 * exactly. Other keys go in a hash table with linear probing.
 *
 * A table of 100,000 keys is too big for the fast caches, and probing it mispredicts branches. So a
 * *screen* stands in front: a bitmap, far smaller, with the bit of each key's hash set. Most values
 * that are not keys stop there, without a branch. The slots of the others are prefetched together,
 * and only then probed.
 *
 * The hash of a head is a bijection, so the table holds the hashes alone. Hashes are salted, so
 * that nobody can choose keys that collide. */
#include "filter/lookup.h"

#include "base/hash.h"

enum {
  SCREEN_BITS_PER_KEY = 32, /* at least; lets under 1 value in 30 through for nothing */
  MOST_SCREEN_SHIFT = 31,
  /* An exact bitmap is used if it takes no more than the table would, or than 128 KiB. */
  DENSE_BITS_PER_KEY = 256,
  SMALL_BITMAP_BITS = 1 << 20,
  BITMAP_SLACK = 128, /* what the kernel may read past a bitmap */
  BLOCK_WORDS = MINI_LOOKUP_BLOCK / 64
};

struct mini_lookup {
  const mini_kernels *kernels;
  uint64_t *bitmap;
  uint64_t bitmap_bits;
  int64_t first; /* the head of an exact bitmap's bit 0; its last bit is clear */
  /* The rest are for hashing. */
  uint64_t *hashes; /* NULL if the bitmap is exact. 0 marks an empty slot */
  uint32_t *owners; /* for each slot, the number of its key; only if tails are compared */
  const mini_key *keys;
  uint64_t salt;
  unsigned screen_shift;
  unsigned slot_shift;
  bool has_zero; /* a head whose hash is 0 */
};

static inline uint64_t hash_head(const mini_lookup *lookup, int64_t head) {
  uint64_t mixed = ((uint64_t)head ^ lookup->salt) * 0x9e3779b97f4a7c15;
  return (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
}

static inline uint64_t hash_tail(const mini_lookup *lookup, mini_bytes tail) {
  return mini_hash_salted(tail.data, tail.size, lookup->salt) | 1;
}

static void set_bit(uint64_t *bits, uint64_t i) { bits[i / 64] |= (uint64_t)1 << (i % 64); }

static uint64_t next_slot(const mini_lookup *lookup, uint64_t slot) {
  return (slot + 1) & (UINT64_MAX >> lookup->slot_shift);
}

static mini_status make_bitmap(mini_lookup *lookup, uint64_t bits, mini_arena *arena) {
  lookup->bitmap_bits = bits;
  lookup->bitmap = mini_arena_array(arena, bits / 8 + 8 + BITMAP_SLACK, 1);
  return lookup->bitmap ? MINI_OK : mini_arena_failure(arena);
}

static mini_status make_table(mini_lookup *lookup, size_t count, bool by_tail, mini_arena *arena) {
  unsigned slot_bits = mini_bit_length(2 * count);
  unsigned screen_bits = mini_bit_length(SCREEN_BITS_PER_KEY * count - 1);
  if (screen_bits > MOST_SCREEN_SHIFT) screen_bits = MOST_SCREEN_SHIFT;
  assert(slot_bits > 0);
  lookup->slot_shift = 64 - slot_bits;
  lookup->screen_shift = 64 - screen_bits;
  MINI_TRY(make_bitmap(lookup, (uint64_t)1 << screen_bits, arena));
  lookup->hashes = mini_arena_array(arena, (uint64_t)1 << slot_bits, sizeof(uint64_t));
  if (by_tail) lookup->owners = mini_arena_array(arena, (uint64_t)1 << slot_bits, sizeof(uint32_t));
  if (!lookup->hashes || (by_tail && !lookup->owners)) return mini_arena_failure(arena);
  lookup->salt = mini_hash_mix((uintptr_t)lookup, (uintptr_t)&count); /* differ from run to run */
  for (size_t i = 0; i < count; i++) {
    const mini_key *key = &lookup->keys[i];
    uint64_t hash = by_tail ? hash_tail(lookup, key->tail) : hash_head(lookup, key->head);
    set_bit(lookup->bitmap, hash >> lookup->screen_shift);
    uint64_t slot = hash >> lookup->slot_shift;
    while (lookup->hashes[slot]) slot = next_slot(lookup, slot);
    lookup->hashes[slot] = hash;
    if (by_tail) lookup->owners[slot] = (uint32_t)i;
    lookup->has_zero |= hash == 0;
  }
  return MINI_OK;
}

mini_status mini_lookup_create(const mini_key *keys, size_t count, bool by_tail, mini_arena *arena,
                               const mini_lookup **out) {
  mini_lookup *lookup = mini_arena_array(arena, 1, sizeof *lookup);
  if (!lookup) return mini_arena_failure(arena);
  *lookup = (mini_lookup){
      .kernels = mini_kernels_for(arena->context->cpu), .first = keys[0].head, .keys = keys};
  *out = lookup;
  uint64_t span = (uint64_t)keys[count - 1].head - (uint64_t)keys[0].head;
  uint64_t most = mini_min(mini_max(DENSE_BITS_PER_KEY * count, SMALL_BITMAP_BITS), INT32_MAX - 2);
  if (by_tail || span > most) return make_table(lookup, count, by_tail, arena);
  MINI_TRY(make_bitmap(lookup, span + 2, arena));
  for (size_t i = 0; i < count; i++) {
    set_bit(lookup->bitmap, (uint64_t)keys[i].head - (uint64_t)lookup->first);
  }
  return MINI_OK;
}

/* `tail` is NULL for a head. */
MINI_INLINE bool probe(const mini_lookup *lookup, uint64_t hash, const mini_bytes *tail) {
  for (uint64_t slot = hash >> lookup->slot_shift; lookup->hashes[slot];
       slot = next_slot(lookup, slot)) {
    if (lookup->hashes[slot] != hash) continue;
    if (!tail || mini_bytes_equal(*tail, lookup->keys[lookup->owners[slot]].tail)) return true;
  }
  return hash == 0 && lookup->has_zero;
}

MINI_INLINE void find_hashes(const mini_lookup *lookup, const uint64_t *hashes,
                             const mini_bytes *tails, size_t count, uint64_t *bits) {
  uint32_t numbers[MINI_LOOKUP_BLOCK + MINI_SLACK];
  uint64_t screened[BLOCK_WORDS];
  for (size_t i = 0; i < count; i++) numbers[i] = (uint32_t)(hashes[i] >> lookup->screen_shift);
  lookup->kernels->look_up_bits(numbers, count, lookup->bitmap, lookup->bitmap_bits, screened);
  size_t candidates = lookup->kernels->mask_positions(screened, mini_ceil_div(count, 64), numbers);
  for (size_t i = 0; i < candidates; i++) {
    __builtin_prefetch(&lookup->hashes[hashes[numbers[i]] >> lookup->slot_shift]);
  }
  for (size_t i = 0; i < candidates; i++) {
    size_t at = numbers[i];
    bits[at / 64] ^= (uint64_t)probe(lookup, hashes[at], tails ? &tails[at] : NULL) << (at % 64);
  }
}

static void find_in_bitmap(const mini_lookup *lookup, const int64_t *heads, size_t count,
                           uint64_t *bits) {
  uint32_t numbers[MINI_LOOKUP_BLOCK + MINI_SLACK];
  uint64_t found[BLOCK_WORDS];
  for (size_t i = 0; i < count; i++) {
    uint64_t distance = (uint64_t)heads[i] - (uint64_t)lookup->first;
    numbers[i] = (uint32_t)mini_min(distance, lookup->bitmap_bits - 1);
  }
  lookup->kernels->look_up_bits(numbers, count, lookup->bitmap, lookup->bitmap_bits, found);
  for (size_t i = 0; i < mini_ceil_div(count, 64); i++) bits[i] ^= found[i];
}

void mini_lookup_heads(const mini_lookup *lookup, const int64_t *heads, size_t count,
                       uint64_t *bits) {
  assert(count <= MINI_LOOKUP_BLOCK && !lookup->owners);
  if (count == 0) return;
  if (!lookup->hashes) {
    find_in_bitmap(lookup, heads, count, bits);
    return;
  }
  uint64_t hashes[MINI_LOOKUP_BLOCK];
  for (size_t i = 0; i < count; i++) hashes[i] = hash_head(lookup, heads[i]);
  find_hashes(lookup, hashes, NULL, count, bits);
}

void mini_lookup_tails(const mini_lookup *lookup, const mini_bytes *tails, size_t count,
                       uint64_t *bits) {
  assert(count <= MINI_LOOKUP_BLOCK && lookup->owners);
  if (count == 0) return;
  uint64_t hashes[MINI_LOOKUP_BLOCK];
  for (size_t i = 0; i < count; i++) hashes[i] = hash_tail(lookup, tails[i]);
  find_hashes(lookup, hashes, tails, count, bits);
}
