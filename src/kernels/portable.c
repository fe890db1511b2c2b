/* The kernels for any CPU, in the vectors of 16 bytes that every 64-bit architecture has. */
#include "kernels/crc32c.h"
#include "kernels/neon.h"

static uint64_t extract_bits(uint64_t word, uint64_t keep) {
  if (keep == UINT64_MAX) return word;
  uint64_t packed = 0;
  for (uint64_t bit = 1; keep; keep &= keep - 1, bit <<= 1) {
    if (word & keep & -keep) packed |= bit;
  }
  return packed;
}

static uint64_t deposit_bits(uint64_t word, uint64_t places) {
  if (places == UINT64_MAX) return word;
  uint64_t spread = 0;
  for (; places; places &= places - 1, word >>= 1) spread |= places & -places & -(word & 1);
  return spread;
}

#define KERNEL_TARGET
#define VECTOR_BYTES 16
#define SHIFT_UP(words, count) ((words) << (count))
#define SHIFT_DOWN(words, count) ((words) >> (count))
#define ABOVE(bytes, most) ((byte_vector)((bytes) > (most)))
#define ANY_HIGH_BIT(bytes) (((((vector)(bytes))[0] | ((vector)(bytes))[1]) & HIGH_BITS) != 0)
#define EXTRACT_BITS extract_bits
#define DEPOSIT_BITS deposit_bits
#include "kernels/loops.h"

/* A comparison is made into 64 flags, which vectorises, and these are then gathered into a word. */
MINI_INLINE uint64_t flags_to_word(const uint8_t *flags) {
  uint64_t word = 0;
  for (size_t i = 0; i < 64; i += 8) {
    /* The product gathers the low bits of eight bytes in its top byte. */
    word |= (mini_load64(flags + i) * 0x0102040810204080 >> 56) << i;
  }
  return word;
}

#define DEFINE_IN_RANGE(N)                                                                        \
  MINI_INLINE void in_range##N(const uint8_t *words, size_t count, uint64_t low, uint64_t span,   \
                               uint64_t *bits) {                                                  \
    uint8_t flags[64] = {0};                                                                      \
    for (size_t start = 0; start < count; start += 64, words += 8 * (size_t)(N)) {                \
      size_t step = mini_min(64, count - start);                                                  \
      for (size_t i = 0; i < step; i++) {                                                         \
        flags[i] = (uint##N##_t)(mini_load##N(words + i * ((N) / 8)) - low) <= (uint##N##_t)span; \
      }                                                                                           \
      bits[start / 64] = flags_to_word(flags);                                                    \
    }                                                                                             \
  }
DEFINE_IN_RANGE(8)
DEFINE_IN_RANGE(16)
DEFINE_IN_RANGE(32)
DEFINE_IN_RANGE(64)

static void in_range(const uint8_t *words, size_t count, size_t width, uint64_t low, uint64_t span,
                     uint64_t *bits) {
  WORD(in_range, words, count, low, span, bits);
  mini_mask_trim(bits, count);
}

static void levels_at_most(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits) {
  in_range16((const uint8_t *)levels, mini_round_up(count, 64), 0, most, bits);
  mini_mask_trim(bits, count);
}

static void levels_with_bit(const uint16_t *levels, size_t count, unsigned bit, uint64_t *bits) {
  uint16_t wanted = (uint16_t)(1U << bit);
  for (size_t word = 0; word < mini_ceil_div(count, 64); word++, levels += 64) {
    uint8_t flags[64];
    for (size_t i = 0; i < 64; i++) flags[i] = (levels[i] & wanted) != 0;
    bits[word] = flags_to_word(flags);
  }
}

static void look_up_bits(const uint32_t *numbers, size_t count, const uint64_t *table,
                         uint64_t table_bits, uint64_t *bits) {
  (void)table_bits;
  uint8_t flags[64] = {0};
  for (size_t start = 0; start < count; start += 64) {
    size_t step = mini_min(64, count - start);
    for (size_t i = 0; i < step; i++) {
      flags[i] = table[numbers[start + i] / 64] >> (numbers[start + i] % 64) & 1;
    }
    bits[start / 64] = flags_to_word(flags);
  }
  mini_mask_trim(bits, count);
}

MINI_INLINE void compact_words(const uint8_t *words, size_t count, const uint64_t *keep,
                               uint8_t *out, size_t width) {
  for (size_t start = 0; start < count; start += 64, words += 64 * width) {
    for (uint64_t left = keep[start / 64]; left; left &= left - 1, out += width) {
      mini_store_uint(out, width,
                      mini_load_uint(words + (size_t)__builtin_ctzll(left) * width, width));
    }
  }
}

static void compact(const uint8_t *words, size_t count, const uint64_t *keep, size_t width,
                    uint8_t *out) {
  MINI_FOR_WIDTH(width, compact_words(words, count, keep, out, W));
}

const mini_kernels mini_kernels_portable = {.name = "portable",
                                            SHARED_KERNELS,
                                            OWN_KERNELS,
                                            PLAIN_KERNELS,
                                            .crc32c = mini_crc32c_by_tables};

#if MINI_X86_64
const mini_kernels mini_kernels_sse42 = {.name = "sse4.2",
                                         SHARED_KERNELS,
                                         OWN_KERNELS,
                                         PLAIN_KERNELS,
                                         .crc32c = mini_crc32c_by_instruction};
#elif defined(__aarch64__)
const mini_kernels mini_kernels_neon = {.name = "neon",
                                        SHARED_KERNELS,
                                        PLAIN_KERNELS,
                                        .levels_at_most = mini_neon_levels_at_most,
                                        .levels_with_bit = mini_neon_levels_with_bit,
                                        .compact = mini_neon_compact,
                                        .in_range = mini_neon_in_range,
                                        .look_up_bits = look_up_bits,
                                        .crc32c = mini_crc32c_by_instruction};
#endif
