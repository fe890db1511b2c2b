/* Each cut of a set switches between outside and inside, so membership is a parity, and the cuts
 * can be dealt out to several tests whose results are XORed:
 *
 *  - *Points*, the pairs of cuts around a single key, are looked up (lookup.h) if they are many.
 *  - The other cuts are the *outline*. Taken in pairs they are ranges, and for numbers each range
 *    is one pass of a vector kernel over a block that is in cache.
 *  - Strings take a pass for each cut. An outline of many cuts is searched by halves instead.
 *
 * A float is tested by its bits, as an integer: a range of floats is a range of positive bit
 * patterns, one of negative ones, and perhaps one of negative NaNs. A wide decimal is tested by the
 * head of its key, and again on its own in the rare case that the head does not tell. */
#include "filter/matcher.h"

#include "filter/lookup.h"

enum {
  /* Up to so many passes over a block cost less than a lookup, or than a search by halves. */
  MOST_POINT_PASSES = 6,
  MOST_STRING_PASSES = 4,
  MOST_OUTLINE_CUTS = 64,
  BLOCK = MINI_LOOKUP_BLOCK,
  BLOCK_WORDS = BLOCK / 64
};

/* As the kernel `in_range` takes it. */
typedef struct word_range {
  uint64_t low;
  uint64_t span;
} word_range;

struct mini_matcher {
  const mini_kernels *kernels;
  mini_domain domain;
  mini_set outline;
  const mini_key *points; /* those that the outline lacks */
  size_t point_count;
  const mini_lookup *heads; /* of the points without a tail, or NULL */
  const mini_lookup *tails; /* of the others, or NULL */
  /* Of numbers: the outline once more, unless it has too many cuts. */
  word_range *ranges;
  size_t range_count;
  bool inverted; /* the answer for a number in none of the ranges */
};

/* ---- Compiling ---- */

static bool is_wide(const mini_matcher *m) { return m->domain.width > 8; }

static mini_status split_points(mini_matcher *m, const mini_set *set, size_t count,
                                mini_arena *arena) {
  mini_key *points = mini_arena_alloc(arena, count * sizeof *points);
  mini_cut *cuts = mini_arena_alloc(arena, (set->count - 2 * count) * sizeof *cuts);
  if (!points || !cuts) return mini_arena_failure(arena);
  m->points = points;
  m->outline = (mini_set){cuts, 0, set->starts_inside};
  for (size_t i = 0; i < set->count; i++) {
    if (mini_set_has_point_at(set, i)) {
      points[m->point_count++] = mini_cut_key(&set->cuts[i++]);
    } else {
      cuts[m->outline.count++] = set->cuts[i];
    }
  }
  return MINI_OK;
}

/* Only the least and greatest numbers have tails, so those without lie together. */
static mini_status index_numbers(mini_matcher *m, mini_arena *arena) {
  size_t first = 0;
  size_t stop = m->point_count;
  while (first < stop && m->points[first].tail.size) first++;
  while (first < stop && m->points[stop - 1].tail.size) stop--;
  if (first < stop) {
    MINI_TRY(mini_lookup_create(m->points + first, stop - first, false, arena, &m->heads));
  }
  size_t wide = m->point_count - (stop - first);
  if (wide == 0) return MINI_OK;
  mini_key *ends = mini_arena_alloc(arena, wide * sizeof *ends);
  if (!ends) return mini_arena_failure(arena);
  memcpy(ends, m->points, first * sizeof *ends);
  memcpy(ends + first, m->points + stop, (wide - first) * sizeof *ends);
  return mini_lookup_create(ends, wide, true, arena, &m->tails);
}

static void add_words(mini_matcher *m, uint64_t low, uint64_t high) {
  m->ranges[m->range_count++] = (word_range){low, high - low};
}

static void add_floats(mini_matcher *m, int64_t low, int64_t high) {
  int64_t nan = mini_nan_head(m->domain.width);
  uint64_t sign = (uint64_t)1 << (8 * m->domain.width - 1);
  if (high >= 0) add_words(m, low > 0 ? (uint64_t)low : 0, high == nan ? sign - 1 : (uint64_t)high);
  if (low <= 0) add_words(m, sign | (high < 0 ? (uint64_t)-high : 0), sign | (uint64_t)-low);
  if (high == nan) add_words(m, sign | (uint64_t)nan, sign | (sign - 1));
}

static int64_t greatest_head(const mini_domain *domain) {
  size_t bits = 8 * mini_min(domain->width, 8);
  if (domain->type == MINI_TYPE_FLOAT) return mini_nan_head(domain->width);
  if (domain->is_unsigned) return (int64_t)mini_low_bits(bits) ^ INT64_MIN;
  return (int64_t)mini_low_bits(bits - 1);
}

static mini_status make_ranges(mini_matcher *m, mini_arena *arena) {
  const mini_cut *cuts = m->outline.cuts;
  size_t count = m->outline.count;
  if (count > MOST_OUTLINE_CUTS) return MINI_OK;
  m->ranges = mini_arena_array(arena, count / 2 + 3, sizeof *m->ranges);
  if (!m->ranges) return mini_arena_failure(arena);
  m->inverted = m->outline.starts_inside;
  mini_int128 most = greatest_head(&m->domain);
  uint64_t flip = m->domain.is_unsigned ? (uint64_t)1 << 63 : 0;
  for (size_t i = 0; i < count; i += 2) {
    mini_int128 low = (mini_int128)cuts[i].head + cuts[i].after;
    mini_int128 high = i + 1 < count ? (mini_int128)cuts[i + 1].head - !cuts[i + 1].after : most;
    if (low > high) continue;
    if (m->domain.type == MINI_TYPE_FLOAT) {
      add_floats(m, (int64_t)low, (int64_t)high);
    } else {
      add_words(m, (uint64_t)low ^ flip, (uint64_t)high ^ flip);
    }
  }
  return MINI_OK;
}

mini_status mini_matcher_create(const mini_domain *domain, const mini_set *set, mini_arena *arena,
                                const mini_matcher **out) {
  mini_matcher *m = mini_arena_alloc(arena, sizeof *m);
  if (!m) return mini_arena_failure(arena);
  *m = (mini_matcher){
      .kernels = mini_kernels_for(arena->context->cpu), .domain = *domain, .outline = *set};
  *out = m;
  if (!mini_domain_has_keys(domain) || domain->type == MINI_TYPE_BOOL) return MINI_OK;
  size_t points = 0;
  for (size_t i = 0; i < set->count; i++) points += mini_set_has_point_at(set, i);
  if (mini_type_is_bytes(domain->type)) {
    MINI_TRY(split_points(m, set, points, arena));
    if (points <= MOST_STRING_PASSES) return MINI_OK;
    return mini_lookup_create(m->points, points, true, arena, &m->tails);
  }
  if (points > MOST_POINT_PASSES) {
    MINI_TRY(split_points(m, set, points, arena));
    MINI_TRY(index_numbers(m, arena));
  }
  return make_ranges(m, arena);
}

bool mini_matcher_is_cheap(const mini_matcher *m) {
  return m->ranges && m->range_count <= MOST_POINT_PASSES && m->point_count == 0 && !is_wide(m);
}

/* ---- Numbers ---- */

static void fill(uint64_t *bits, size_t count, bool value) {
  memset(bits, value ? 0xff : 0, mini_ceil_div(count, 64) * sizeof *bits);
}

static inline void flip_if(uint64_t *bits, size_t i, bool condition) {
  bits[i / 64] ^= (uint64_t)condition << (i % 64);
}

MINI_INLINE void load_heads_of_width(const mini_domain *domain, const uint8_t *at, size_t count,
                                     int64_t *restrict heads, size_t width) {
  if (width > 8) {
    for (size_t i = 0; i < count; i++) heads[i] = mini_decimal_head(at + i * width, width);
  } else if (width > 1 && domain->type == MINI_TYPE_FLOAT) {
    for (size_t i = 0; i < count; i++) {
      heads[i] = mini_float_head(mini_load_uint(at + i * width, width), width);
    }
  } else if (domain->is_unsigned) {
    for (size_t i = 0; i < count; i++) {
      heads[i] = (int64_t)mini_load_uint(at + i * width, width) ^ INT64_MIN;
    }
  } else {
    for (size_t i = 0; i < count; i++) {
      heads[i] = mini_sign_extend(mini_load_uint(at + i * width, width), width);
    }
  }
}

static void load_heads(const mini_domain *domain, const uint8_t *at, size_t count, int64_t *heads) {
  switch (domain->width) {
    case 1: load_heads_of_width(domain, at, count, heads, 1); break;
    case 2: load_heads_of_width(domain, at, count, heads, 2); break;
    case 4: load_heads_of_width(domain, at, count, heads, 4); break;
    case 8: load_heads_of_width(domain, at, count, heads, 8); break;
    case 16: load_heads_of_width(domain, at, count, heads, 16); break;
    default: load_heads_of_width(domain, at, count, heads, 32);
  }
}

static void test_ranges(const mini_matcher *m, const uint8_t *words, size_t count, size_t width,
                        uint64_t *passed) {
  fill(passed, count, m->inverted);
  for (size_t i = 0; i < m->range_count; i++) {
    uint64_t inside[BLOCK_WORDS];
    m->kernels->in_range(words, count, width, m->ranges[i].low, m->ranges[i].span, inside);
    for (size_t word = 0; word * 64 < count; word++) passed[word] ^= inside[word];
  }
}

/* Decides again for each decimal whose head is an end of the range. */
static void retest_huge(const mini_matcher *m, const uint8_t *numbers, const int64_t *heads,
                        size_t count, uint64_t *passed) {
  uint64_t huge[BLOCK_WORDS];
  size_t width = m->domain.width;
  m->kernels->in_range((const uint8_t *)heads, count, 8, INT64_MAX, 1, huge);
  for (size_t word = 0; word * 64 < count; word++) {
    for (uint64_t left = huge[word]; left; left &= left - 1) {
      unsigned bit = (unsigned)__builtin_ctzll(left);
      mini_key_room room;
      mini_bytes number = {numbers + (64 * word + bit) * width, width};
      mini_key key = mini_key_of(&m->domain, number, &room);
      uint64_t inside = mini_set_has(&m->outline, key);
      if (m->tails) mini_lookup_tails(m->tails, &key.tail, 1, &inside);
      passed[word] = (passed[word] & ~((uint64_t)1 << bit)) | inside << bit;
    }
  }
}

static void test_number_block(const mini_matcher *m, const uint8_t *numbers, size_t count,
                              uint64_t *passed) {
  int64_t heads[BLOCK + MINI_SLACK / 8];
  if (is_wide(m) || m->heads || !m->ranges) load_heads(&m->domain, numbers, count, heads);
  if (!m->ranges) {
    fill(passed, count, false);
    for (size_t i = 0; i < count; i++) {
      flip_if(passed, i, mini_set_has(&m->outline, (mini_key){.head = heads[i]}));
    }
  } else if (is_wide(m)) {
    test_ranges(m, (const uint8_t *)heads, count, 8, passed);
  } else {
    test_ranges(m, numbers, count, m->domain.width, passed);
  }
  if (m->heads) mini_lookup_heads(m->heads, heads, count, passed);
  if (is_wide(m)) retest_huge(m, numbers, heads, count, passed);
}

void mini_matcher_run_numbers(const mini_matcher *m, const uint8_t *numbers, size_t count,
                              uint64_t *passed) {
  for (size_t at = 0; at < count; at += BLOCK) {
    test_number_block(m, numbers + at * m->domain.width, mini_min(BLOCK, count - at),
                      passed + at / 64);
  }
}

/* ---- Strings and booleans ---- */

/* The slack behind a buffer lets 8 bytes be read of any string that is not empty. */
static inline uint64_t first_bytes(mini_bytes string) {
  return string.size ? mini_load64(string.data) : 0;
}

/* Sizes and first bytes are compared without a branch; the rest only where those agree. */
static void flip_equal(mini_bytes wanted, const mini_bytes *strings, size_t count,
                       uint64_t *passed) {
  uint64_t mask = mini_low_bits(8 * mini_min(wanted.size, 8));
  uint64_t first = first_bytes(wanted);
  for (size_t at = 0; at < count; at += 64, strings += 64) {
    uint64_t equal = 0;
    for (size_t i = 0; i < mini_min(64, count - at); i++) {
      uint64_t difference =
          (strings[i].size ^ wanted.size) | ((first_bytes(strings[i]) ^ first) & mask);
      equal |= (uint64_t)(difference == 0) << i;
    }
    for (uint64_t left = wanted.size > 8 ? equal : 0; left; left &= left - 1) {
      unsigned i = (unsigned)__builtin_ctzll(left);
      flip_if(&equal, i, !mini_bytes_equal(strings[i], wanted));
    }
    passed[at / 64] ^= equal;
  }
}

/* Whether a string lies above a cut, comparing 8 bytes at a time. Strings that share a long prefix,
 * as URLs do, leave the loop at the same step, which a processor predicts. */
static inline bool is_above(mini_bytes string, const mini_cut *cut) {
  size_t shared = mini_min(string.size, cut->tail_size);
  size_t at = 0;
  while (at + 8 < shared && mini_load64(string.data + at) == mini_load64(cut->tail + at)) at += 8;
  int64_t own = mini_string_head(shared ? mini_load64(string.data + at) : 0, shared - at);
  int64_t bound = mini_string_head(shared ? mini_load64(cut->tail + at) : 0, shared - at);
  bool is_longer = string.size >= (size_t)cut->tail_size + cut->after;
  return (own > bound) | ((own == bound) & is_longer);
}

static void flip_above(const mini_cut *cut, const mini_bytes *strings, size_t count,
                       uint64_t *passed) {
  for (size_t at = 0; at < count; at += 64) {
    uint64_t above = 0;
    for (size_t i = mini_min(64, count - at); i-- > 0;)
      above = 2 * above + is_above(strings[at + i], cut);
    passed[at / 64] ^= above;
  }
}

static void test_outline(const mini_set *outline, const mini_bytes *strings, size_t count,
                         uint64_t *passed) {
  fill(passed, count, outline->starts_inside);
  if (outline->count <= MOST_STRING_PASSES) {
    for (size_t i = 0; i < outline->count; i++)
      flip_above(&outline->cuts[i], strings, count, passed);
    return;
  }
  for (size_t i = 0; i < count; i++) {
    mini_key key = {mini_string_head(first_bytes(strings[i]), strings[i].size), strings[i]};
    flip_if(passed, i, mini_set_rank(outline, key) & 1);
  }
}

static void test_string_block(const mini_matcher *m, mini_view values, uint64_t *passed) {
  mini_bytes strings[BLOCK];
  mini_field type = *values.field; /* a copy, which the compiler knows that no store changes */
  values.field = &type;
  size_t count = values.length;
  for (size_t i = 0; i < count; i++) strings[i] = mini_view_bytes(&values, i);
  test_outline(&m->outline, strings, count, passed);
  if (m->tails) {
    mini_lookup_tails(m->tails, strings, count, passed);
    return;
  }
  for (size_t i = 0; i < m->point_count; i++) flip_equal(m->points[i].tail, strings, count, passed);
}

static void test_booleans(const mini_matcher *m, const mini_view *values, uint64_t *passed) {
  uint64_t if_false = 0 - (uint64_t)mini_set_has(&m->outline, (mini_key){.head = 0});
  uint64_t if_true = 0 - (uint64_t)mini_set_has(&m->outline, (mini_key){.head = 1});
  for (uint64_t at = 0; at < values->length; at += 64) {
    uint64_t word =
        mini_bits_word(values->data, values->offset + at, mini_min(64, values->length - at));
    passed[at / 64] = (word & if_true) | (~word & if_false);
  }
}

void mini_matcher_run(const mini_matcher *m, const mini_view *values, uint64_t *passed) {
  if (values->length == 0) return;
  if (m->outline.count == 0 && m->point_count == 0) {
    fill(passed, values->length, m->outline.starts_inside);
  } else if (m->domain.type == MINI_TYPE_BOOL) {
    test_booleans(m, values, passed);
  } else if (mini_type_is_bytes(m->domain.type)) {
    for (uint64_t at = 0; at < values->length; at += BLOCK) {
      mini_view block = mini_view_slice(values, at, mini_min(BLOCK, values->length - at));
      test_string_block(m, block, passed + at / 64);
    }
  } else {
    assert(values->field->width == m->domain.width);
    mini_matcher_run_numbers(m, mini_view_fixed(values, 0), values->length, passed);
  }
}
