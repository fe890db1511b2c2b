/* The portable kernels, and the choice of a table. */
#include "codec/kernels.h"

#include "base/cpu.h"

#define KERNEL_TARGET
#define VECTOR_BYTES 16
#define SHIFT_UP(words, count) ((words) << (count))
#define SHIFT_DOWN(words, count) ((words) >> (count))
#include "codec/kernels_bitpack.h"

static void levels_at_most(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits) {
  for (size_t start = 0; start < count; start += 64) {
    uint8_t flags[64];
    for (size_t i = 0; i < 64; i++) flags[i] = levels[start + i] <= most;
    uint64_t word = 0;
    for (size_t i = 0; i < 64; i += 8) {
      /* The product gathers the low bits of eight bytes in its top byte. */
      word |= (mini_load64(flags + i) * 0x0102040810204080 >> 56) << i;
    }
    bits[start / 64] = word & mini_low_bits(count - start);
  }
}

static const mini_kernels portable = {.name = "portable",
                                      .pack = {pack8, pack16, pack32, pack64},
                                      .unpack = {unpack8, unpack16, unpack32, unpack64},
                                      .levels_at_most = levels_at_most};

const mini_kernels *mini_kernels_for(uint32_t cpu) {
#if MINI_X86_64
  if (cpu & MINI_CPU_AVX2) return &mini_kernels_avx2;
#endif
  (void)cpu;
  return &portable;
}
