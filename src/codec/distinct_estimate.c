/* Guesses how many distinct values a page has, so that a search in vain is never begun.
 *
 * Values are sampled at random places and counted by fingerprint. If many were seen exactly once
 * and few twice, many more were not seen at all: about once^2 / (2 * twice). That is the estimator
 * of Chao, "Nonparametric estimation of the number of classes in a population" (1984), and it holds
 * up when a few values are very common. By the birthday bound, a sample of 8 * sqrt(n) meets some
 * 32 repeats among n values, which is enough to tell n from twice as many. */
#include "base/hash.h"
#include "codec/distinct.h"

enum { HASHED_END_BYTES = 128 };

/* A long value is judged by its two ends; a false match only costs a needless search. */
static uint64_t sample_hash(mini_bytes value) {
  if (value.size <= 2 * (size_t)HASHED_END_BYTES) return mini_hash_bytes(value.data, value.size);
  return mini_hash_mix(
      mini_hash_bytes(value.data, HASHED_END_BYTES) + value.size,
      mini_hash_bytes(value.data + value.size - HASHED_END_BYTES, HASHED_END_BYTES));
}

/* Finds some samples, from number `first` on, together, so that their cache misses overlap. */
static void fetch_samples(const mini_rope *values, uint64_t first, mini_bytes *out) {
  for (uint64_t i = 0; i < MINI_STAGED_SAMPLES; i++) {
    uint64_t slot = (mini_hash_mix(mini_hash_mix(first + i, 0), 0) >> 32) * values->length >> 32;
    out[i] = mini_rope_value(values, slot);
  }
}

mini_status mini_tally_begin(mini_tally *tally, mini_buffer *table, uint64_t samples) {
  uint64_t slots = mini_floor_pow2(samples) * 8;
  table->size = 0;
  MINI_TRY(mini_buffer_append_zeros(table, slots * sizeof(uint32_t)));
  *tally = (mini_tally){.slots = (uint32_t *)(void *)table->data, .mask = slots - 1};
  return MINI_OK;
}

/* Each slot is a fingerprint with, in its low two bits, how often it was seen, up to 3. */
static void add_one(mini_tally *tally, mini_bytes value) {
  uint64_t hash = sample_hash(value);
  uint32_t *slots = tally->slots;
  uint32_t print = (uint32_t)(hash >> 32) & ~3U;
  uint64_t at = hash & tally->mask;
  while (slots[at] && (slots[at] & ~3U) != print) at = (at + 1) & tally->mask;
  uint32_t seen = slots[at] & 3;
  tally->more_than[seen]++;
  slots[at] = print | (seen + (seen < 3));
}

void mini_tally_add(mini_tally *tally, const mini_bytes *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    __builtin_prefetch(values[i].data);
    if (values[i].size <= HASHED_END_BYTES / 2) continue;
    __builtin_prefetch(values[i].data + HASHED_END_BYTES / 2);
    __builtin_prefetch(values[i].data + values[i].size - HASHED_END_BYTES / 2);
    __builtin_prefetch(values[i].data + values[i].size - 1);
  }
  for (size_t i = 0; i < count; i++) add_one(tally, values[i]);
}

uint64_t mini_tally_estimate(const mini_tally *tally) {
  uint64_t once = tally->more_than[0] - tally->more_than[1];
  uint64_t twice = tally->more_than[1] - tally->more_than[2];
  return tally->more_than[0] + once * once / (2 * twice + 2);
}

/* The places depend only on the number of values, so equal input gives an equal guess. */
static mini_status estimate(mini_workspace *work, const mini_rope *values, uint64_t samples,
                            uint64_t *items) {
  mini_tally tally;
  MINI_TRY(mini_tally_begin(&tally, &work->scratch[MINI_SCRATCH_TRIAL], samples));
  mini_bytes staged[MINI_STAGED_SAMPLES];
  for (uint64_t i = 0; i < samples; i += MINI_STAGED_SAMPLES) {
    if (i == 256 && tally.more_than[0] - tally.more_than[1] < 32)
      break; /* hardly anything is new */
    fetch_samples(values, i, staged);
    mini_tally_add(&tally, staged, mini_min(MINI_STAGED_SAMPLES, samples - i));
  }
  *items = mini_tally_estimate(&tally);
  return MINI_OK;
}

/* Never more than the distinct values, as equal ones have equal fingerprints. */
static mini_status count_prints(mini_workspace *work, const mini_rope *values, uint64_t *items) {
  mini_tally tally;
  MINI_TRY(mini_tally_begin(&tally, &work->scratch[MINI_SCRATCH_TRIAL], values->length));
  for (uint64_t i = 0; i < values->length; i++) add_one(&tally, mini_rope_value(values, i));
  *items = tally.more_than[0];
  return MINI_OK;
}

mini_status mini_distinct_may_be_few(mini_workspace *work, const mini_rope *values, uint64_t most,
                                     bool *few, uint64_t *items) {
  uint64_t samples = 64;
  while (samples * samples < 64 * most) samples += samples / 8;
  uint64_t limit = most + most / 4;
  *items = 0;
  if (most > samples) {
    MINI_TRY(estimate(work, values, samples, items));
  } else if (mini_rope_value_bytes(values) / values->length > 8 * HASHED_END_BYTES &&
             values->length <= 4 * samples) {
    /* With so low a limit the search would end as soon, but that it reads long values whole. */
    MINI_TRY(count_prints(work, values, items));
  }
  /* A few hundred common values among unique ones make the guess too low. Where a search in vain
   * would be dear, a larger sample sees those too often to be misled. */
  if (*items <= limit && *items > most / 4 && most > 16 * samples) {
    MINI_TRY(estimate(work, values, 4 * samples, items));
  }
  *few = *items <= limit;
  return MINI_OK;
}
