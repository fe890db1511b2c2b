/* Bitmaps in Arrow's order: bit i is bit i % 8 of byte i / 8. Reads stay inside the bytes that hold
 * the bits, so these serve the host's buffers too. */
#ifndef MINI_BASE_BITS_H
#define MINI_BASE_BITS_H

#include "base/buffer.h"

static inline bool mini_bit(const uint8_t *bits, uint64_t i) {
  return (bits[i / 8] >> (i % 8)) & 1;
}

static inline void mini_bit_clear(uint8_t *bits, uint64_t i) {
  bits[i / 8] &= (uint8_t) ~(1U << (i % 8));
}

static inline uint64_t mini_bytes_for_bits(uint64_t count) { return mini_ceil_div(count, 8); }

/* The low `count` bits set; `count` is at most 64. */
static inline uint64_t mini_low_bits(uint64_t count) {
  return count >= 64 ? UINT64_MAX : ((uint64_t)1 << count) - 1;
}

/* Baseline x86-64 has no POPCNT, and the compiler's fallback is a call. */
static inline unsigned mini_popcount(uint64_t word) {
#if defined(__POPCNT__) || !defined(__x86_64__)
  return (unsigned)__builtin_popcountll(word);
#else
  word -= (word >> 1) & 0x5555555555555555;
  word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
  word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
  return (unsigned)(word * 0x0101010101010101 >> 56);
#endif
}

/* Bits [start, start + count) as a word; `count` is 1 to 64. */
static inline uint64_t mini_bits_word(const uint8_t *bits, uint64_t start, uint64_t count) {
  const uint8_t *at = bits + start / 8;
  unsigned shift = start % 8;
  uint64_t bytes = (shift + count + 7) / 8;
  uint64_t word = 0;
  if (bytes >= 8) {
    word = mini_load64(at) >> shift;
    if (bytes > 8) word |= (uint64_t)at[8] << (64 - shift);
  } else {
    for (uint64_t i = 0; i < bytes; i++) word |= (uint64_t)at[i] << (8 * i);
    word >>= shift;
  }
  return word & mini_low_bits(count);
}

/* The 64 bits from `start` on, of a bitmap with slack behind it: this reads 9 bytes. */
MINI_INLINE uint64_t mini_bits_load(const uint8_t *bits, uint64_t start) {
  const uint8_t *at = bits + start / 8;
  unsigned shift = start % 8;
  return mini_load64(at) >> shift | (uint64_t)at[8] << 1 << (63 - shift);
}

/* Clears the bits past the first `count` in the last word of a mask. */
static inline void mini_mask_trim(uint64_t *mask, uint64_t count) {
  if (count % 64) mask[count / 64] &= mini_low_bits(count % 64);
}

/* The set bits among [start, start + count). */
uint64_t mini_bits_count(const uint8_t *bits, uint64_t start, uint64_t count);

/* The first bit in [start, stop) that equals `value`, or `stop`. */
uint64_t mini_bits_find(const uint8_t *bits, uint64_t start, uint64_t stop, bool value);

/* The set bit in [start, stop) that has `skip` others before it, or `stop`. */
uint64_t mini_bits_select(const uint8_t *bits, uint64_t start, uint64_t stop, uint64_t skip);

/* The next run of bits that equal `value` in [run->stop, stop); false if there is none. Start with
 * an empty run at the first bit. */
static inline bool mini_bits_next_run(const uint8_t *bits, uint64_t stop, bool value,
                                      mini_range *run) {
  run->start = mini_bits_find(bits, run->stop, stop, value);
  run->stop = mini_bits_find(bits, run->start, stop, !value);
  return run->start < stop;
}

/* Appending to a buffer that holds `have` bits. The spare bits of its last byte stay zero. */
mini_status mini_bits_append(mini_buffer *buffer, uint64_t have, const uint8_t *bits,
                             uint64_t start, uint64_t count);
mini_status mini_bits_append_run(mini_buffer *buffer, uint64_t have, bool value, uint64_t count);

/* A validity bitmap under construction. It takes no memory until the first null. */
typedef struct mini_validity {
  mini_buffer bits; /* meaningful only if `nulls` is not 0 */
  uint64_t count;
  uint64_t nulls;
} mini_validity;

/* Appends bits [start, start + count) of `bits`, or as many valid slots if that is NULL. */
mini_status mini_validity_append(mini_validity *validity, const uint8_t *bits, uint64_t start,
                                 uint64_t count);
mini_status mini_validity_append_nulls(mini_validity *validity, uint64_t count);

/* The bitmap, or NULL if every slot is valid. */
static inline const uint8_t *mini_validity_bits(const mini_validity *validity) {
  return validity->nulls ? validity->bits.data : NULL;
}

#endif
