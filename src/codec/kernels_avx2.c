#include "base/cpu.h"
#include "codec/kernels.h"

#if MINI_X86_64
#include <immintrin.h>

#define KERNEL_TARGET MINI_TARGET_AVX2
#define VECTOR_BYTES 32
/* On Intel's cores a count for each word takes one micro-operation, and a shared count two. */
#define EACH(count) _mm256_set1_epi64x((long long)(count))
#define SHIFT_UP(words, count) ((vector)_mm256_sllv_epi64((__m256i)(words), EACH(count)))
#define SHIFT_DOWN(words, count) ((vector)_mm256_srlv_epi64((__m256i)(words), EACH(count)))
#include "codec/kernels_bitpack.h"

/* All ones for each of 16 levels that is at most `most`. */
KERNEL_INLINE __m256i flag_levels(const uint16_t *levels, __m256i most) {
  __m256i some = (__m256i)load_vector((const uint8_t *)levels, 0);
  return _mm256_cmpeq_epi16(_mm256_max_epu16(some, most), most);
}

KERNEL_INLINE uint64_t bits_of_32_levels(const uint16_t *levels, __m256i most) {
  __m256i flags = _mm256_packs_epi16(flag_levels(levels, most), flag_levels(levels + 16, most));
  /* Packing interleaves the halves of its two inputs. */
  return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(flags, 0xd8));
}

KERNEL_TARGET static void levels_at_most(const uint16_t *levels, size_t count, uint16_t most,
                                         uint64_t *bits) {
  __m256i limit = _mm256_set1_epi16((short)most);
  for (size_t start = 0; start < count; start += 64) {
    bits[start / 64] = bits_of_32_levels(levels + start, limit) |
                       bits_of_32_levels(levels + start + 32, limit) << 32;
  }
  if (count % 64) bits[count / 64] &= mini_low_bits(count % 64);
}

const mini_kernels mini_kernels_avx2 = {.name = "avx2",
                                        .pack = {pack8, pack16, pack32, pack64},
                                        .unpack = {unpack8, unpack16, unpack32, unpack64},
                                        .levels_at_most = levels_at_most};
#endif
