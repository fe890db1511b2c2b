/* Builds a symbol table in rounds. Each codes some of a sample with the table so far, and counts
 * codes and pairs of adjacent codes. The next table holds the best of the symbols that were used
 * and of those that joining a pair would make. */
#include "base/bits.h"
#include "codec/fsst_table.h"

enum {
  LEAST_SAMPLE_BYTES = 16 * 1024,
  MOST_SAMPLE_BYTES = 32 * 1024, /* no count then passes 16 bits */
  PIECE_BYTES = 32, /* small, since neighbours in sorted data tell little that is new */
  MOST_PAIRS = 3072,
  MOST_CANDIDATES = MOST_PAIRS + 2 * 256,
  INDEX_BITS = 13,
  CODES_PER_RARE_ESCAPE = 100,
  ROUNDS = 7,
  TRIAL_ROUNDS = 3
};

/* Bytes that code no better than this after the trial rounds are noise, such as compressed data. */
static const double HOPELESS_RATIO = 0.99;

typedef struct symbol {
  uint64_t bytes;
  uint32_t gain;
  uint32_t length;
} symbol;

typedef struct trainer {
  mini_fsst_encoder *encoder;
  symbol symbols[256];
  size_t symbol_count;

  uint8_t text[MOST_SAMPLE_BYTES + MINI_FSST_LONGEST];
  uint8_t reach[MOST_SAMPLE_BYTES];
  size_t size;

  uint16_t uses[256];                        /* by code */
  uint16_t escapes[256];                     /* by byte */
  uint16_t pair_uses[256 * 256];             /* by 256 * the first code + the second */
  uint16_t pairs[MOST_SAMPLE_BYTES / 2 + 1]; /* those that were seen twice or more */
  size_t pair_count;

  symbol candidates[MOST_CANDIDATES];
  size_t candidate_count;
  uint16_t index[1 << INDEX_BITS]; /* a hash table of candidates' numbers, from 1 */
  uint16_t order[2][MOST_CANDIDATES];
} trainer;

/* ---- The sample ------------------------------------------------------------------------------ */

/* `start` lies in string `first`. */
static void add_piece(trainer *t, const mini_strings *strings, uint64_t first, uint64_t start,
                      uint64_t stop) {
  if (start >= stop) return;
  uint8_t *reach = t->reach + t->size;
  memcpy(t->text + t->size, strings->data + start, stop - start);
  t->size += stop - start;
  for (uint64_t i = first + 1; start < stop; i++) {
    uint64_t end = mini_min(mini_strings_offset(strings, i), stop);
    for (; start < end; start++) *reach++ = (uint8_t)mini_min(end - start, MINI_FSST_LONGEST);
  }
}

/* The string that holds the byte at `position`. Strings mostly have similar sizes, so that a guess
 * in proportion comes close, and the search widens from there without leaving the cache. */
static uint64_t find_string(const mini_strings *strings, uint64_t position) {
  uint64_t base = mini_strings_offset(strings, 0);
  double share =
      (double)(position - base) / (double)(mini_strings_offset(strings, strings->count) - base);
  uint64_t low = mini_min((uint64_t)((double)strings->count * share), strings->count - 1);
  uint64_t high = low + 1;
  for (uint64_t step = 16; mini_strings_offset(strings, low) > position; step *= 4) {
    high = low;
    low -= mini_min(low, step);
  }
  for (uint64_t step = 16; mini_strings_offset(strings, high) <= position; step *= 4) {
    low = high;
    high = mini_min(high + step, strings->count);
  }
  mini_strings near = {NULL, strings->offsets + low * strings->width, strings->width, high - low};
  return low + mini_strings_find(&near, position);
}

/* Moves a position in string `i` back to that string's start, if that is near. */
static uint64_t snap(const mini_strings *strings, uint64_t i, uint64_t position) {
  uint64_t start = mini_strings_offset(strings, i);
  return position - start < PIECE_BYTES ? start : position;
}

static void add_piece_at(trainer *t, const mini_strings *strings, uint64_t position) {
  uint64_t first = find_string(strings, position);
  uint64_t start = snap(strings, first, position);
  uint64_t stop = mini_strings_offset(strings, strings->count);
  if (position + PIECE_BYTES < stop) {
    uint64_t last = first;
    while (mini_strings_offset(strings, last + 1) <= position + PIECE_BYTES) last++;
    stop = snap(strings, last, position + PIECE_BYTES);
  }
  add_piece(t, strings, first, start, mini_min(stop, start + MOST_SAMPLE_BYTES - t->size));
}

/* Takes a piece from each of many equal stretches, in an order that spreads any part of the sample
 * over the whole input. */
static void take_sample(trainer *t, const mini_rope *values) {
  uint64_t total = mini_rope_value_bytes(values);
  if (total <= LEAST_SAMPLE_BYTES) {
    for (size_t i = 0; i < values->strand_count; i++) {
      mini_strings all = mini_strings_of_view(&mini_rope_strand(values, i)->values);
      add_piece(t, &all, 0, mini_strings_offset(&all, 0), mini_strings_offset(&all, all.count));
    }
    return;
  }
  /* A large sample codes about 2% smaller, which repays its time only on a large page. */
  uint64_t pieces =
      (total < 64 * MOST_SAMPLE_BYTES ? LEAST_SAMPLE_BYTES : MOST_SAMPLE_BYTES) / PIECE_BYTES;
  uint64_t stretch = total / pieces;
  for (uint64_t i = 0; i < pieces; i++) {
    uint64_t jitter = ((i + 1) * 0x9e3779b97f4a7c15 >> 32) % (stretch - PIECE_BYTES + 1);
    uint64_t at = i * 157 % pieces * stretch + jitter;
    const mini_strand *strand = mini_rope_find_byte(values, at);
    mini_strings strings = mini_strings_of_view(&strand->values);
    add_piece_at(t, &strings, mini_strings_offset(&strings, 0) + at - strand->first_byte);
  }
}

/* ---- Counting -------------------------------------------------------------------------------- */

typedef struct walk {
  size_t at;
  size_t before; /* the last code; an escape joins with nothing, so it also stands for "none" */
} walk;

MINI_INLINE void count_match(trainer *t, const mini_fsst_encoder *encoder, walk *one,
                             size_t *pair_count) {
  size_t reach = t->reach[one->at];
  uint64_t word = mini_load64(t->text + one->at);
  size_t match = mini_fsst_match(encoder, word, reach);
  size_t code = match & 0xff;
  size_t pair = 256 * one->before + code;
  t->uses[code]++;
  if (code == MINI_FSST_ESCAPE) t->escapes[word & 0xff]++;
  t->pairs[*pair_count] = (uint16_t)pair;
  *pair_count += ++t->pair_uses[pair] == 2;
  one->at += match >> 8;
  bool last = t->reach[one->at - 1] == 1;
  one->before = code | (size_t)last * MINI_FSST_ESCAPE;
}

/* Codes about `size` bytes of the sample, and gives the ratio. It walks from the start and from the
 * middle at once, since each match waits for the one before. */
static double count_uses(trainer *t, size_t size) {
  memset(t->uses, 0, sizeof t->uses);
  memset(t->escapes, 0, sizeof t->escapes);
  memset(t->pair_uses, 0, sizeof t->pair_uses);
  const mini_fsst_encoder *encoder = t->encoder;
  size_t middle = t->size / 2;
  size_t first_stop = size / 2;
  size_t second_stop = middle + size - first_stop;
  walk first = {0, MINI_FSST_ESCAPE};
  walk second = {middle, MINI_FSST_ESCAPE};
  size_t pair_count = 0;
  while (first.at < first_stop || second.at < second_stop) {
    if (first.at < first_stop) count_match(t, encoder, &first, &pair_count);
    if (second.at < second_stop) count_match(t, encoder, &second, &pair_count);
  }
  t->pair_count = pair_count;
  size_t plain = first.at + second.at - middle;
  size_t coded = t->uses[MINI_FSST_ESCAPE];
  for (size_t code = 0; code < 256; code++) coded += t->uses[code];
  t->encoder->rare_escapes = t->uses[MINI_FSST_ESCAPE] < coded / CODES_PER_RARE_ESCAPE;
  return plain ? (double)coded / (double)plain : 1;
}

/* ---- Choosing -------------------------------------------------------------------------------- */

static void propose(trainer *t, symbol candidate) {
  size_t slot = (candidate.bytes + candidate.length) * 0x9e3779b97f4a7c15 >> (64 - INDEX_BITS);
  for (; t->index[slot]; slot = (slot + 1) % MINI_COUNT_OF(t->index)) {
    symbol *known = &t->candidates[t->index[slot] - 1];
    if (known->bytes == candidate.bytes && known->length == candidate.length) {
      known->gain += candidate.gain;
      return;
    }
  }
  if (t->candidate_count == MOST_CANDIDATES) return;
  t->candidates[t->candidate_count++] = candidate;
  t->index[slot] = (uint16_t)t->candidate_count;
}

/* A symbol is worth the bytes that it covered. A single byte is worth more: it is the fallback for
 * all that begin with it, and without it they cost an escape. */
static void propose_used(trainer *t) {
  t->candidate_count = 0;
  memset(t->index, 0, sizeof t->index);
  for (size_t byte = 0; byte < 256; byte++) {
    if (t->escapes[byte]) propose(t, (symbol){byte, 8U * t->escapes[byte], 1});
  }
  for (size_t code = 0; code < t->symbol_count; code++) {
    symbol used = t->symbols[code];
    uint32_t uses = t->uses[code];
    if (uses == 0) continue;
    propose(t, (symbol){used.bytes & 0xff, 2 * uses, 1});
    propose(t, (symbol){used.bytes, uses * used.length, used.length});
  }
}

/* A pair's count loses one, as a rare pair is mostly luck, and its length gains two, so that it
 * gets a trial. In the last round no trial follows, and it is worth half. */
static void propose_pairs(trainer *t, bool last_round) {
  for (size_t i = 0; i < t->pair_count; i++) {
    size_t pair = t->pairs[i];
    if (pair / 256 == MINI_FSST_ESCAPE || pair % 256 == MINI_FSST_ESCAPE) continue;
    symbol left = t->symbols[pair / 256];
    symbol right = t->symbols[pair % 256];
    if (left.length == MINI_FSST_LONGEST) continue;
    uint32_t length = (uint32_t)mini_min(left.length + right.length, MINI_FSST_LONGEST);
    uint64_t bytes = left.bytes | right.bytes << (8 * left.length);
    if (bytes >> (8 * (length - 1)) == MINI_FSST_FILLER) continue;
    uint32_t gain = (t->pair_uses[pair] - 1U) * (length + 2);
    propose(t, (symbol){bytes, gain >> last_round, length});
  }
}

/* One pass of a stable radix sort, by falling gain. */
static void sort_by_digit(const trainer *t, unsigned shift, const uint16_t *from, uint16_t *to) {
  uint16_t places[256 + 1] = {0};
  uint8_t digits[MOST_CANDIDATES];
  for (size_t i = 0; i < t->candidate_count; i++) {
    digits[i] = (uint8_t) ~(mini_min(t->candidates[from[i]].gain, UINT16_MAX) >> shift);
    places[digits[i] + 1]++;
  }
  for (size_t digit = 0; digit < 256; digit++) places[digit + 1] += places[digit];
  for (size_t i = 0; i < t->candidate_count; i++) to[places[digits[i]]++] = from[i];
}

static uint16_t match_for(size_t code, size_t length) { return (uint16_t)(code | length << 8); }

static void index_short_symbols(trainer *t) {
  uint16_t *matches = t->encoder->short_matches;
  for (size_t byte = 0; byte < 256; byte++) matches[byte] = match_for(MINI_FSST_ESCAPE, 1);
  for (size_t code = 0; code < t->symbol_count; code++) {
    if (t->symbols[code].length == 1) matches[t->symbols[code].bytes] = match_for(code, 1);
  }
  for (size_t second = 1; second < 256; second++) {
    memcpy(matches + 256 * second, matches, 256 * sizeof *matches);
  }
  for (size_t code = 0; code < t->symbol_count; code++) {
    if (t->symbols[code].length == 2) matches[t->symbols[code].bytes] = match_for(code, 2);
  }
}

/* Makes the table of the best candidates that find their slot free. */
static void choose_symbols(trainer *t) {
  for (size_t i = 0; i < t->candidate_count; i++) t->order[0][i] = (uint16_t)i;
  sort_by_digit(t, 0, t->order[0], t->order[1]);
  sort_by_digit(t, 8, t->order[1], t->order[0]);
  mini_fsst_encoder *encoder = t->encoder;
  memset(encoder->masks, 0, sizeof encoder->masks);
  memset(encoder->bytes, 0xff, sizeof encoder->bytes);
  t->symbol_count = 0;
  for (size_t i = 0; i < t->candidate_count && t->symbol_count < MINI_FSST_ESCAPE; i++) {
    symbol best = t->candidates[t->order[0][i]];
    if (best.length > 2) {
      size_t slot = mini_fsst_slot(best.bytes);
      if (encoder->masks[slot]) continue;
      encoder->masks[slot] = mini_low_bits(8 * (uint64_t)best.length);
      encoder->bytes[slot] = best.bytes;
      encoder->long_matches[slot] = match_for(t->symbol_count, best.length);
    }
    t->symbols[t->symbol_count++] = best;
  }
  index_short_symbols(t);
}

static void store_table(const trainer *t, uint8_t *stored) {
  stored[0] = (uint8_t)t->symbol_count;
  stored[MINI_FSST_SWITCH_AT] = 1;
  mini_store32(stored + MINI_FSST_MAGIC_AT, MINI_FSST_MAGIC);
  uint8_t *symbols = stored + MINI_FSST_SYMBOLS_AT;
  for (size_t code = 0; code < t->symbol_count; code++) {
    mini_store64(symbols + MINI_FSST_LONGEST * code, t->symbols[code].bytes);
    symbols[MINI_FSST_LONGEST * t->symbol_count + code] = (uint8_t)t->symbols[code].length;
  }
}

/* Gives the ratio of the last table but one. The last is better, but judging it on the very text
 * that it was fitted to would flatter it. */
static double train(trainer *t) {
  for (size_t i = 0; i < t->size; i += 1 + t->size / 2048) t->escapes[t->text[i]]++;
  propose_used(t);
  choose_symbols(t);
  double ratio = 1;
  for (size_t round = 1; round <= ROUNDS; round++) {
    ratio = count_uses(t, t->size * round / ROUNDS);
    if (round == TRIAL_ROUNDS && ratio > HOPELESS_RATIO) break;
    propose_used(t);
    propose_pairs(t, round == ROUNDS);
    choose_symbols(t);
  }
  return ratio;
}

mini_status mini_fsst_train(const mini_rope *strings, mini_arena *arena, mini_fsst_encoder **out,
                            double *ratio) {
  *out = NULL;
  mini_fsst_encoder *encoder = mini_arena_array(arena, 1, sizeof *encoder);
  if (!encoder) return mini_arena_failure(arena);
  for (size_t i = 0; i <= MINI_FSST_LONGEST; i++) encoder->fillers[i] = ~mini_low_bits(8 * i);
  mini_status status = MINI_OK;
  trainer *t = mini_alloc_zeroed(arena->context, sizeof *t, &status);
  if (!t) return status;
  t->encoder = encoder;
  take_sample(t, strings);
  *ratio = train(t);
  store_table(t, encoder->stored);
  mini_free(arena->context, t, sizeof *t);
  *out = encoder;
  return MINI_OK;
}
