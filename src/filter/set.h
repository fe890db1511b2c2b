/* A set of keys, as intervals. A comparison with a literal, BETWEEN, IN, starts_with and isnan each
 * make one, and AND, OR and NOT of sets are sets again. So any mixture of these on one column ends
 * as a single set, which zones are judged by and which matcher.h turns into a fast test.
 *
 * A set is a sorted list of *cuts*. A cut lies just before or just after a key, and each one that
 * is passed switches between outside and inside. */
#ifndef MINI_FILTER_SET_H
#define MINI_FILTER_SET_H

#include "filter/domain.h"

typedef struct mini_cut {
  int64_t head;
  const uint8_t *tail;
  uint32_t tail_size;
  bool after;
  bool enters; /* used while sets are joined */
} mini_cut;

typedef struct mini_set {
  const mini_cut *cuts; /* strictly ascending */
  size_t count;
  bool starts_inside; /* whether it holds the keys below the first cut */
} mini_set;

static inline mini_key mini_cut_key(const mini_cut *cut) {
  return (mini_key){cut->head, {cut->tail, cut->tail_size}};
}

/* Whether cuts `i` and `i` + 1 lie on the two sides of one key. */
static inline bool mini_set_has_point_at(const mini_set *set, size_t i) {
  return i + 1 < set->count &&
         mini_key_compare(mini_cut_key(&set->cuts[i]), mini_cut_key(&set->cuts[i + 1])) == 0;
}

/* How many cuts lie below a key. */
static inline size_t mini_set_rank(const mini_set *set, mini_key key) {
  size_t low = 0;
  for (size_t high = set->count; low < high;) {
    size_t middle = low + (high - low) / 2;
    const mini_cut *cut = &set->cuts[middle];
    if (mini_key_compare(key, mini_cut_key(cut)) >= cut->after) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static inline bool mini_set_has_rank(const mini_set *set, size_t rank) {
  return set->starts_inside != (rank & 1);
}

static inline bool mini_set_has(const mini_set *set, mini_key key) {
  return mini_set_has_rank(set, mini_set_rank(set, key));
}

/* The keys k for which `k op place` holds, where `op` is one of the six comparisons. */
mini_status mini_set_compared(int32_t op, mini_place place, mini_arena *arena, mini_set *out);

/* The strings that start with `prefix`, which must outlive the set. */
mini_status mini_set_prefixed(mini_bytes prefix, mini_arena *arena, mini_set *out);

/* Exactly these keys, which may repeat, and whose tails lie in an arena. It reorders them. */
mini_status mini_set_of_keys(mini_key *keys, size_t count, mini_arena *arena, mini_set *out);

/* The keys that are in every one of the sets, or else in any. `out` may be among them. */
mini_status mini_set_join(const mini_set *sets, size_t count, bool every, mini_arena *arena,
                          mini_set *out);

#endif
