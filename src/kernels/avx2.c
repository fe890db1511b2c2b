/* The kernels for x86-64 with MINI_CPU_AVX2. */
#include "kernels/crc32c.h"

#if MINI_X86_64
#include <immintrin.h>

#include "kernels/set_bits.h"

#define KERNEL_TARGET MINI_TARGET_AVX2
#define VECTOR_BYTES 32
/* On Intel's cores a count for each word takes one micro-operation, and a shared count two. */
#define EACH(count) _mm256_set1_epi64x((long long)(count))
#define SHIFT_UP(words, count) ((vector)_mm256_sllv_epi64((__m256i)(words), EACH(count)))
#define SHIFT_DOWN(words, count) ((vector)_mm256_srlv_epi64((__m256i)(words), EACH(count)))
#define ABOVE(bytes, most) \
  ((byte_vector)_mm256_subs_epu8((__m256i)(bytes), _mm256_set1_epi8((char)(most))))
#define ANY_HIGH_BIT(bytes) (_mm256_movemask_epi8((__m256i)(bytes)) != 0)
#define EXTRACT_BITS _pext_u64
#define DEPOSIT_BITS _pdep_u64
#include "kernels/loops.h"

/* AVX2 compares only signed numbers, so both sides have their top bits flipped. */
KERNEL_INLINE uint64_t lanes_in_range(const uint8_t *at, uint64_t low, uint64_t span,
                                      size_t width) {
  uint64_t all = mini_low_bits(8 * width);
  uint64_t top = all / 2 + 1;
  __m256i lows = EACH(((low ^ top) & all) * (UINT64_MAX / all));
  __m256i spans = EACH(((span ^ top) & all) * (UINT64_MAX / all));
  __m256i words = (__m256i)load_vector(at, 0);
  int above;
  if (width == 1) {
    above = _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_sub_epi8(words, lows), spans));
  } else if (width == 2) {
    __m256i flags = _mm256_cmpgt_epi16(_mm256_sub_epi16(words, lows), spans);
    above = _mm_movemask_epi8(
        _mm_packs_epi16(_mm256_castsi256_si128(flags), _mm256_extracti128_si256(flags, 1)));
  } else if (width == 4) {
    above = _mm256_movemask_ps((__m256)_mm256_cmpgt_epi32(_mm256_sub_epi32(words, lows), spans));
  } else {
    above = _mm256_movemask_pd((__m256d)_mm256_cmpgt_epi64(_mm256_sub_epi64(words, lows), spans));
  }
  return (uint32_t)above ^ mini_low_bits(VECTOR_BYTES / width);
}

#define COMPACTED_LANES(width) ((width) == 8 ? 4 : 8)

KERNEL_INLINE void compact_lanes(const uint8_t *at, uint64_t keep, uint8_t *out, size_t width) {
  if (width == 8) keep = _pdep_u64(keep, 0x55) * 3; /* each word is two lanes of 4 bytes */
  __m128i order = _mm_cvtsi64_si128((long long)set_bits[keep]);
  if (width == 1) {
    __m128i bytes = _mm_cvtsi64_si128((long long)mini_load64(at));
    mini_store64(out, (uint64_t)_mm_cvtsi128_si64(_mm_shuffle_epi8(bytes, order)));
  } else if (width == 2) {
    __m128i first = _mm_add_epi8(order, order);
    __m128i pairs = _mm_unpacklo_epi8(first, _mm_add_epi8(first, _mm_set1_epi8(1)));
    _mm_storeu_si128((void *)out, _mm_shuffle_epi8(_mm_loadu_si128((const void *)at), pairs));
  } else {
    store_vector(out, 0,
                 (vector)_mm256_permutevar8x32_epi32((__m256i)load_vector(at, 0),
                                                     _mm256_cvtepu8_epi32(order)));
  }
}

#include "kernels/lane_loops.h"

/* Writes the offsets of the lists that begin among 8 entries, and may fill up to 8. `before` has a
 * byte for each entry, which counts the items between `first` and it. */
KERNEL_INLINE void store_offsets(uint64_t before, uint64_t starts, uint64_t first, size_t width,
                                 uint8_t *out) {
  __m128i counts = _mm_shuffle_epi8(_mm_cvtsi64_si128((long long)before),
                                    _mm_cvtsi64_si128((long long)set_bits[starts]));
  if (width == 4) {
    __m256i base = _mm256_set1_epi32((int)(uint32_t)first);
    store_vector(out, 0, (vector)_mm256_add_epi32(_mm256_cvtepu8_epi32(counts), base));
    return;
  }
  store_vector(out, 0, (vector)_mm256_cvtepu8_epi64(counts) + first);
  store_vector(out, 1, (vector)_mm256_cvtepu8_epi64(_mm_srli_si128(counts, 4)) + first);
}

/* The bits of 8 items are spread over bytes, and one product then sums those before each. That pays
 * only in a word of entries that begins many lists, and has any items. */
KERNEL_INLINE void offsets_by_bytes(const uint64_t *lists, const uint64_t *items, size_t words,
                                    uint64_t first, size_t width, uint8_t *out) {
  enum { FEWEST_LISTS = 9 };
  const uint64_t each_byte = 0x0101010101010101;
  for (size_t i = 0; i < words; i++) {
    uint64_t starts = lists[i];
    uint64_t inside = items[i];
    if (ones(starts) < FEWEST_LISTS || (inside == 0 && starts == UINT64_MAX)) {
      mask_offsets(&starts, &inside, 1, first, width, out);
      out += ones(starts) * width;
      first += ones(inside);
      continue;
    }
    uint64_t earlier = 0; /* items of this word */
    UNROLLED for (size_t bit = 0; bit < 64; bit += 8) {
      uint64_t sums = (_pdep_u64(inside >> bit, each_byte) + earlier) * each_byte;
      if (bit % 16 == 0) mini_prefetch_output(out);
      store_offsets(sums << 8 | earlier, starts >> bit & 0xff, first, width, out);
      out += ones(starts >> bit & 0xff) * width;
      earlier += ones(inside >> bit & 0xff);
    }
    first += earlier;
  }
}

KERNEL void mask_offsets_by_bytes(const uint64_t *lists, const uint64_t *items, size_t words,
                                  uint64_t first, size_t width, uint8_t *out) {
  if (width == 4) {
    offsets_by_bytes(lists, items, words, first, 4, out);
  } else {
    offsets_by_bytes(lists, items, words, first, 8, out);
  }
}

KERNEL void look_up_bits(const uint32_t *numbers, size_t count, const uint64_t *table,
                         uint64_t table_bits, uint64_t *bits) {
  if (count % 64) bits[count / 64] = 0;
  __m256i first = (__m256i)load_vector((const uint8_t *)table, 0);
  __m256i last = _mm256_set1_epi32((int)(uint32_t)(table_bits - 1));
  for (size_t i = 0; i < count; i += 8) {
    /* What lies past the last number may be anything. */
    __m256i some = _mm256_min_epu32((__m256i)load_vector((const uint8_t *)(numbers + i), 0), last);
    __m256i places = _mm256_srli_epi32(some, 5);
    __m256i words = table_bits <= 256 ? _mm256_permutevar8x32_epi32(first, places)
                                      : _mm256_i32gather_epi32((const int *)table, places, 4);
    __m256i tops = _mm256_sllv_epi32(words, _mm256_andnot_si256(some, _mm256_set1_epi32(31)));
    ((uint8_t *)bits)[i / 8] = (uint8_t)_mm256_movemask_ps((__m256)tops);
  }
  mini_mask_trim(bits, count);
}

#define AVX2_KERNELS                                                  \
  SHARED_KERNELS, OWN_KERNELS, .mask_offsets = mask_offsets_by_bytes, \
                               .expand_symbols = expand_symbols

const mini_kernels mini_kernels_avx2 = {
    .name = "avx2", AVX2_KERNELS, .crc32c = mini_crc32c_by_instruction};
const mini_kernels mini_kernels_avx2_clmul = {
    .name = "avx2+vpclmulqdq", AVX2_KERNELS, .crc32c = mini_crc32c_by_both};
#endif
