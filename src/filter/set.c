#include "filter/set.h"

#include "base/sort.h"

static mini_cut cut_at(mini_key key, bool after) {
  return (mini_cut){key.head, key.tail.data, (uint32_t)key.tail.size, after, false};
}

static mini_status keep(const mini_cut *cuts, size_t count, mini_arena *arena, mini_set *out) {
  out->count = count;
  out->cuts = mini_arena_copy(arena, cuts, count * sizeof *cuts);
  return out->cuts ? MINI_OK : mini_arena_failure(arena);
}

mini_status mini_set_compared(int32_t op, mini_place place, mini_arena *arena, mini_set *out) {
  mini_cut cuts[] = {cut_at(place.key, false), cut_at(place.key, true)};
  if (op == MINI_EQUAL || op == MINI_NOT_EQUAL) {
    out->starts_inside = op == MINI_NOT_EQUAL;
    return keep(cuts, place.where == MINI_AT_KEY ? 2 : 0, arena, out);
  }
  bool holds_below = op == MINI_LESS || op == MINI_LESS_EQUAL;
  out->starts_inside = holds_below != (place.where == MINI_BELOW_ALL);
  bool key_is_below = place.where == MINI_AFTER_KEY || op == MINI_LESS_EQUAL || op == MINI_GREATER;
  bool within = place.where == MINI_AT_KEY || place.where == MINI_AFTER_KEY;
  return keep(&cuts[key_is_below], within, arena, out);
}

mini_status mini_set_prefixed(mini_bytes prefix, mini_arena *arena, mini_set *out) {
  const mini_domain strings = {.type = MINI_TYPE_BINARY};
  mini_key_room unused;
  mini_cut cuts[2] = {cut_at(mini_key_of(&strings, prefix, &unused), false)};
  *out = (mini_set){.starts_inside = prefix.size == 0};
  if (prefix.size == 0) return MINI_OK;
  /* The first string past them all is the prefix with its last byte raised, if any can be. */
  size_t size = prefix.size;
  while (size > 0 && prefix.data[size - 1] == 0xff) size--;
  if (size == 0) return keep(cuts, 1, arena, out);
  uint8_t *past = mini_arena_copy(arena, prefix.data, size);
  if (!past) return mini_arena_failure(arena);
  past[size - 1]++;
  cuts[1] = cut_at(mini_key_of(&strings, (mini_bytes){past, size}, &unused), false);
  return keep(cuts, 2, arena, out);
}

/* ---- Sorting keys in linear time ---- */

enum {
  FEWEST_FOR_RADIX = 256, /* below this, clearing the counts costs more than merging */
  DEEPEST_RADIX = 256     /* bytes of a tail, past which keys that still agree are merged */
};

static inline int compare_keys(const void *a, const void *b) {
  return mini_key_compare(*(const mini_key *)a, *(const mini_key *)b);
}

static inline uint8_t digit_of(const mini_key *key, unsigned shift) {
  return (uint8_t)((uint64_t)(key->head ^ INT64_MIN) >> shift);
}

/* A radix sort, least significant byte first, that skips the bytes in which no two heads differ. */
static void sort_by_heads(mini_key *keys, size_t count, mini_key *spare) {
  uint64_t differing = 0;
  for (size_t i = 0; i < count; i++) differing |= (uint64_t)(keys[i].head ^ keys[0].head);
  mini_key *from = keys;
  mini_key *to = spare;
  for (unsigned shift = 0; shift < 64; shift += 8) {
    if ((uint8_t)(differing >> shift) == 0) continue;
    uint32_t starts[257] = {0};
    for (size_t i = 0; i < count; i++) starts[digit_of(&from[i], shift) + 1]++;
    for (size_t digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++) to[starts[digit_of(&from[i], shift)]++] = from[i];
    mini_key *filled = to;
    to = from;
    from = filled;
  }
  if (from != keys) memcpy(keys, from, count * sizeof *keys);
}

/* Gives each key the 8 bytes of its tail from `depth` on as its head. False if none has any. */
static bool advance_heads(mini_key *keys, size_t count, size_t depth) {
  bool any = false;
  for (size_t i = 0; i < count; i++) {
    size_t left = keys[i].tail.size > depth ? keys[i].tail.size - depth : 0;
    keys[i].head = mini_string_head(left ? mini_load64(keys[i].tail.data + depth) : 0, left);
    any |= left > 0;
  }
  return any;
}

/* Keys with equal heads are sorted in turn by the bytes of their tails from `depth` on, which stand
 * in for their heads meanwhile. */
static mini_status sort_keys(mini_context *context, mini_key *keys, size_t count, size_t depth,
                             mini_key *spare) {
  if (count < FEWEST_FOR_RADIX || depth > DEEPEST_RADIX) {
    return mini_sort(context, keys, count, sizeof *keys, compare_keys);
  }
  sort_by_heads(keys, count, spare);
  for (size_t first = 0, stop = 1; first < count; first = stop++) {
    int64_t head = keys[first].head;
    while (stop < count && keys[stop].head == head) stop++;
    if (stop - first == 1) continue;
    bool goes_on = advance_heads(keys + first, stop - first, depth);
    MINI_TRY(sort_keys(context, keys + first, stop - first, goes_on ? depth + 8 : SIZE_MAX, spare));
    for (size_t i = first; i < stop; i++) keys[i].head = head;
  }
  return MINI_OK;
}

mini_status mini_set_of_keys(mini_key *keys, size_t count, mini_arena *arena, mini_set *out) {
  _Static_assert(sizeof(mini_key) <= 2 * sizeof(mini_cut), "the cuts' room serves the sort first");
  mini_cut *cuts = mini_arena_alloc(arena, 2 * count * sizeof *cuts);
  if (!cuts) return mini_arena_failure(arena);
  MINI_TRY(sort_keys(arena->context, keys, count, 0, (mini_key *)cuts));
  *out = (mini_set){.cuts = cuts};
  for (size_t i = 0; i < count; i++) {
    if (i > 0 && mini_key_compare(keys[i - 1], keys[i]) == 0) continue;
    cuts[out->count++] = cut_at(keys[i], false);
    cuts[out->count++] = cut_at(keys[i], true);
  }
  return MINI_OK;
}

/* ---- Joining sets ---- */

static inline int compare_cuts(const void *left, const void *right) {
  const mini_cut *a = left;
  const mini_cut *b = right;
  int order = mini_key_compare(mini_cut_key(a), mini_cut_key(b));
  return order ? order : a->after - b->after;
}

/* Walks the sorted cuts of several sets, counting how many sets it is `inside`. It keeps, at the
 * front, the cuts at which that count crosses `needed`, and gives their number. */
static size_t sweep(mini_cut *cuts, size_t count, size_t inside, size_t needed) {
  size_t kept = 0;
  bool held = inside >= needed;
  for (size_t i = 0; i < count; i++) {
    inside = cuts[i].enters ? inside + 1 : inside - 1;
    if (i + 1 < count && compare_cuts(&cuts[i], &cuts[i + 1]) == 0) continue;
    if (held != (inside >= needed)) cuts[kept++] = cuts[i];
    held = inside >= needed;
  }
  return kept;
}

mini_status mini_set_join(const mini_set *sets, size_t count, bool every, mini_arena *arena,
                          mini_set *out) {
  size_t total = 0;
  for (size_t i = 0; i < count; i++) total += sets[i].count;
  mini_cut *cuts = mini_arena_alloc(arena, total * sizeof *cuts);
  if (!cuts) return mini_arena_failure(arena);
  size_t inside = 0;
  mini_cut *next = cuts;
  for (size_t i = 0; i < count; i++) {
    inside += sets[i].starts_inside;
    for (size_t j = 0; j < sets[i].count; j++, next++) {
      *next = sets[i].cuts[j];
      next->enters = mini_set_has_rank(&sets[i], j + 1);
    }
  }
  MINI_TRY(mini_sort(arena->context, cuts, total, sizeof *cuts, compare_cuts));
  size_t needed = every ? count : 1;
  *out = (mini_set){cuts, sweep(cuts, total, inside, needed), inside >= needed};
  return MINI_OK;
}
