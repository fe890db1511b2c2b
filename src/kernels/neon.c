/* NEON is AArch64's baseline, so the compiler vectorises the portable loops with it. Here are those
 * that it cannot: turning lanes into bits, and moving lanes by bits. Their table is in portable.c.
 */
#include "kernels/neon.h"

#ifdef __aarch64__
#include <arm_neon.h>

#include "base/bits.h"
#include "kernels/set_bits.h"

/* All ones in each word of one register that is in range. */
MINI_INLINE uint8x16_t compare(const uint8_t *at, uint64_t low, uint64_t span, size_t width) {
  uint8x16_t bytes = vld1q_u8(at);
  switch (width) {
    case 1: return (uint8x16_t)(bytes - (uint8_t)low <= (uint8_t)span);
    case 2: return (uint8x16_t)((uint16x8_t)bytes - (uint16_t)low <= (uint16_t)span);
    case 4: return (uint8x16_t)((uint32x4_t)bytes - (uint32_t)low <= (uint32_t)span);
    default: return (uint8x16_t)((uint64x2_t)bytes - low <= span);
  }
}

/* A byte for each of 16 words. Dropping every other byte of two registers halves their lanes. */
MINI_INLINE uint8x16_t flag_16(const uint8_t *at, uint64_t low, uint64_t span, size_t width) {
  uint8x16_t flags[8];
#pragma GCC unroll 8
  for (size_t i = 0; i < width; i++) flags[i] = compare(at + 16 * i, low, span, width);
#pragma GCC unroll 3
  for (size_t left = width / 2; left > 0; left /= 2) {
#pragma GCC unroll 4
    for (size_t i = 0; i < left; i++) flags[i] = vuzp1q_u8(flags[2 * i], flags[2 * i + 1]);
  }
  return flags[0];
}

/* Each flag keeps the bit of its place in a byte, and three rounds of pairwise sums join eight. */
MINI_INLINE uint64_t flags_to_word(const uint8x16_t *flags) {
  uint8x16_t places = (uint8x16_t)vdupq_n_u64(0x8040201008040201);
  uint8x16_t sums = vpaddq_u8(vpaddq_u8(flags[0] & places, flags[1] & places),
                              vpaddq_u8(flags[2] & places, flags[3] & places));
  return ((uint64x2_t)vpaddq_u8(sums, sums))[0];
}

MINI_INLINE uint64_t test_64(const uint8_t *at, uint64_t low, uint64_t span, size_t width) {
  uint8x16_t flags[4];
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; i++) flags[i] = flag_16(at + 16 * width * i, low, span, width);
  return flags_to_word(flags);
}

MINI_INLINE void in_range(const uint8_t *words, size_t count, uint64_t low, uint64_t span,
                          uint64_t *bits, size_t width) {
  for (; count >= 64; count -= 64, words += 64 * width) *bits++ = test_64(words, low, span, width);
  if (count == 0) return;
  uint8_t last[64 * sizeof(uint64_t)] = {0};
  memcpy(last, words, count * width);
  *bits = test_64(last, low, span, width) & mini_low_bits(count);
}

void mini_neon_in_range(const uint8_t *words, size_t count, size_t width, uint64_t low,
                        uint64_t span, uint64_t *bits) {
  MINI_FOR_WIDTH(width, in_range(words, count, low, span, bits, W));
}

void mini_neon_levels_at_most(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits) {
  in_range((const uint8_t *)levels, mini_round_up(count, 64), 0, most, bits, sizeof *levels);
  mini_mask_trim(bits, count);
}

void mini_neon_levels_with_bit(const uint16_t *levels, size_t count, unsigned bit, uint64_t *bits) {
  uint16x8_t wanted = vdupq_n_u16((uint16_t)(1U << bit));
  for (size_t word = 0; word < mini_ceil_div(count, 64); word++) {
    uint8x16_t flags[4];
#pragma GCC unroll 4
    for (size_t i = 0; i < 4; i++, levels += 16) {
      flags[i] = vuzp1q_u8((uint8x16_t)vtstq_u16(vld1q_u16(levels), wanted),
                           (uint8x16_t)vtstq_u16(vld1q_u16(levels + 8), wanted));
    }
    bits[word] = flags_to_word(flags);
  }
}

/* Copies those of 8 words of up to 4 bytes whose bits are set, and fills up to 8. One look-up in
 * all their bytes gives each register of the result. */
MINI_INLINE void compact_8(const uint8_t *at, uint8_t keep, uint8_t *out, size_t width) {
  uint8x8_t order = vld1_u8((const uint8_t *)&set_bits[keep]);
  if (width == 1) {
    vst1_u8(out, vtbl1_u8(vld1_u8(at), order));
    return;
  }
  uint16x8_t lanes = vmovl_u8(order);
  if (width == 2) {
    vst1q_u8(out, vqtbl1q_u8(vld1q_u8(at), (uint8x16_t)(lanes * 0x0202 + 0x0100)));
    return;
  }
  uint8x16x2_t words = {{vld1q_u8(at), vld1q_u8(at + 16)}};
  uint32x4_t first = vmovl_u16(vget_low_u16(lanes)) * 0x04040404 + 0x03020100;
  uint32x4_t second = vmovl_high_u16(lanes) * 0x04040404 + 0x03020100;
  vst1q_u8(out, vqtbl2q_u8(words, (uint8x16_t)first));
  vst1q_u8(out + 16, vqtbl2q_u8(words, (uint8x16_t)second));
}

MINI_INLINE void compact(const uint8_t *words, size_t count, const uint8_t *keep, uint8_t *out,
                         size_t width) {
  for (size_t i = 0; i < mini_ceil_div(count, 8); i++, words += 8 * width) {
    uint8_t some = keep[i];
    compact_8(words, some, out, width);
    out += mini_popcount(some) * width;
  }
}

void mini_neon_compact(const uint8_t *words, size_t count, const uint64_t *keep, size_t width,
                       uint8_t *out) {
  switch (width) {
    case 1: compact(words, count, (const uint8_t *)keep, out, 1); break;
    case 2: compact(words, count, (const uint8_t *)keep, out, 2); break;
    case 4: compact(words, count, (const uint8_t *)keep, out, 4); break;
    default:
      mini_kernels_portable.compact(words, count, keep, width, out); /* two lanes gain nothing */
  }
}
#endif
