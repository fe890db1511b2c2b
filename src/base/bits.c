#include "base/bits.h"

/* Baseline x86-64 has no POPCNT, so bits are summed into the bytes of a vector, for as long as
 * those cannot overflow. */
static uint64_t count_pairs_of_words(const uint8_t *bits, uint64_t pairs) {
  typedef uint64_t pair __attribute__((vector_size(16)));
  enum { MOST_PAIRS = UINT8_MAX / 8 };
  uint64_t set = 0;
  while (pairs) {
    pair sums = {0, 0};
    uint64_t step = mini_min(pairs, MOST_PAIRS);
    for (uint64_t i = 0; i < step; i++, bits += sizeof(pair)) {
      pair words;
      memcpy(&words, bits, sizeof words);
      words -= words >> 1 & 0x5555555555555555;
      words = (words & 0x3333333333333333) + (words >> 2 & 0x3333333333333333);
      sums += (words + (words >> 4)) & 0x0f0f0f0f0f0f0f0f;
    }
    sums = (sums & 0x00ff00ff00ff00ff) + (sums >> 8 & 0x00ff00ff00ff00ff);
    set += (sums[0] + sums[1]) * 0x0001000100010001 >> 48;
    pairs -= step;
  }
  return set;
}

uint64_t mini_bits_count(const uint8_t *bits, uint64_t start, uint64_t count) {
  uint64_t stop = start + count;
  uint64_t set = 0;
  if (count >= 256) {
    uint64_t head = -start % 8; /* so that the rest begins at a byte */
    if (head) set = mini_popcount(mini_bits_word(bits, start, head));
    uint64_t pairs = (count - head) / 128;
    set += count_pairs_of_words(bits + (start + head) / 8, pairs);
    start += head + 128 * pairs;
  }
  for (; start < stop; start += 64)
    set += mini_popcount(mini_bits_word(bits, start, mini_min(64, stop - start)));
  return set;
}

uint64_t mini_bits_find(const uint8_t *bits, uint64_t start, uint64_t stop, bool value) {
  uint64_t unwanted = value ? 0 : UINT64_MAX;
  while (start + 64 < stop && mini_bits_load(bits, start) == unwanted) start += 64;
  for (; start < stop; start += 64) {
    uint64_t count = mini_min(64, stop - start);
    uint64_t word = mini_bits_word(bits, start, count);
    if (!value) word = ~word & mini_low_bits(count);
    if (word) return start + (uint64_t)__builtin_ctzll(word);
  }
  return stop;
}

uint64_t mini_bits_select(const uint8_t *bits, uint64_t start, uint64_t stop, uint64_t skip) {
  for (; start < stop; start += 64) {
    uint64_t word = mini_bits_word(bits, start, mini_min(64, stop - start));
    unsigned set = mini_popcount(word);
    if (skip < set) {
      for (; skip > 0; skip--) word &= word - 1;
      return start + (uint64_t)__builtin_ctzll(word);
    }
    skip -= set;
  }
  return stop;
}

static mini_status resize_for_bits(mini_buffer *buffer, uint64_t count) {
  uint64_t size = mini_bytes_for_bits(count);
  MINI_TRY(mini_buffer_reserve(buffer, size - buffer->size));
  buffer->size = size;
  return MINI_OK;
}

mini_status mini_bits_append(mini_buffer *buffer, uint64_t have, const uint8_t *bits,
                             uint64_t start, uint64_t count) {
  MINI_TRY(resize_for_bits(buffer, mini_add(have, count)));
  uint8_t *out = buffer->data + have / 8;
  if (have % 8 && count) { /* top up the last byte, so that the rest is whole bytes */
    uint64_t head = mini_min(count, 8 - have % 8);
    *out++ |= (uint8_t)(mini_bits_word(bits, start, head) << (have % 8));
    start += head;
    count -= head;
  }
  for (; count >= 64; start += 64, count -= 64, out += 8) {
    mini_store64(out, mini_bits_word(bits, start, 64));
  }
  if (count) mini_store64(out, mini_bits_word(bits, start, count));
  return MINI_OK;
}

mini_status mini_bits_append_run(mini_buffer *buffer, uint64_t have, bool value, uint64_t count) {
  uint64_t old_size = buffer->size;
  MINI_TRY(resize_for_bits(buffer, mini_add(have, count)));
  memset(buffer->data + old_size, value ? 0xff : 0, buffer->size - old_size);
  if (!value || count == 0) return MINI_OK;
  if (have % 8) buffer->data[have / 8] |= (uint8_t)(0xff << (have % 8));
  uint64_t spare = (have + count) % 8;
  if (spare) buffer->data[buffer->size - 1] &= (uint8_t)mini_low_bits(spare);
  return MINI_OK;
}

/* Writes out the valid slots that were only counted so far. */
static mini_status materialise(mini_validity *validity) {
  if (validity->nulls) return MINI_OK;
  validity->bits.size = 0;
  return mini_bits_append_run(&validity->bits, 0, true, validity->count);
}

mini_status mini_validity_append(mini_validity *validity, const uint8_t *bits, uint64_t start,
                                 uint64_t count) {
  uint64_t nulls = bits ? count - mini_bits_count(bits, start, count) : 0;
  if (nulls) {
    MINI_TRY(materialise(validity));
    MINI_TRY(mini_bits_append(&validity->bits, validity->count, bits, start, count));
  } else if (validity->nulls) {
    MINI_TRY(mini_bits_append_run(&validity->bits, validity->count, true, count));
  }
  validity->count += count;
  validity->nulls += nulls;
  return MINI_OK;
}

mini_status mini_validity_append_nulls(mini_validity *validity, uint64_t count) {
  if (count == 0) return MINI_OK;
  MINI_TRY(materialise(validity));
  MINI_TRY(mini_bits_append_run(&validity->bits, validity->count, false, count));
  validity->count += count;
  validity->nulls += count;
  return MINI_OK;
}
