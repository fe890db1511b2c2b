/* The kernels for x86-64 with MINI_CPU_AVX512. */
#include "kernels/crc32c.h"

#if MINI_X86_64
#include <immintrin.h>

#define KERNEL_TARGET MINI_TARGET_AVX512
#define VECTOR_BYTES 64
#define EACH(count) _mm512_set1_epi64((long long)(count))
#define SHIFT_UP(words, count) ((vector)_mm512_sllv_epi64((__m512i)(words), EACH(count)))
#define SHIFT_DOWN(words, count) ((vector)_mm512_srlv_epi64((__m512i)(words), EACH(count)))
#define ABOVE(bytes, most) \
  ((byte_vector)_mm512_subs_epu8((__m512i)(bytes), _mm512_set1_epi8((char)(most))))
#define ANY_HIGH_BIT(bytes) (_mm512_movepi8_mask((__m512i)(bytes)) != 0)
#define EXTRACT_BITS _pext_u64
#define DEPOSIT_BITS _pdep_u64
#include "kernels/loops.h"

KERNEL_INLINE uint64_t lanes_in_range(const uint8_t *at, uint64_t low, uint64_t span,
                                      size_t width) {
  uint64_t all = mini_low_bits(8 * width);
  __m512i lows = EACH((low & all) * (UINT64_MAX / all));
  __m512i spans = EACH((span & all) * (UINT64_MAX / all));
  __m512i words = _mm512_loadu_si512(at);
  switch (width) {
    case 1: return _mm512_cmple_epu8_mask(_mm512_sub_epi8(words, lows), spans);
    case 2: return _mm512_cmple_epu16_mask(_mm512_sub_epi16(words, lows), spans);
    case 4: return _mm512_cmple_epu32_mask(_mm512_sub_epi32(words, lows), spans);
    default: return _mm512_cmple_epu64_mask(_mm512_sub_epi64(words, lows), spans);
  }
}

#define COMPACTED_LANES(width) (VECTOR_BYTES / (width))

/* Compressing straight to memory is microcoded on Zen 4, and a mask that zeroes has a false
 * dependency there. */
KERNEL_INLINE void compact_lanes(const uint8_t *at, uint64_t keep, uint8_t *out, size_t width) {
  __m512i words = _mm512_loadu_si512(at);
  switch (width) {
    case 1: words = _mm512_mask_compress_epi8(words, keep, words); break;
    case 2: words = _mm512_mask_compress_epi16(words, (__mmask32)keep, words); break;
    case 4: words = _mm512_mask_compress_epi32(words, (__mmask16)keep, words); break;
    default: words = _mm512_mask_compress_epi64(words, (__mmask8)keep, words);
  }
  _mm512_storeu_si512(out, words);
}

#include "kernels/lane_loops.h"

/* Two registers hold a table of up to 1,024 bits. */
KERNEL void look_up_bits(const uint32_t *numbers, size_t count, const uint64_t *table,
                         uint64_t table_bits, uint64_t *bits) {
  if (count % 64) bits[count / 64] = 0;
  __m512i first = _mm512_loadu_si512(table);
  __m512i second = _mm512_loadu_si512(table + 8);
  __m512i last = _mm512_set1_epi32((int)(uint32_t)(table_bits - 1));
  for (size_t i = 0; i < count; i += 16) {
    /* What lies past the last number may be anything. */
    __m512i some = _mm512_min_epu32(_mm512_loadu_si512(numbers + i), last);
    __m512i places = _mm512_srli_epi32(some, 5);
    __m512i words = table_bits <= 1024 ? _mm512_permutex2var_epi32(first, places, second)
                                       : _mm512_i32gather_epi32(places, table, 4);
    mini_store16((uint8_t *)bits + i / 8,
                 _mm512_test_epi32_mask(_mm512_rorv_epi32(words, some), _mm512_set1_epi32(1)));
  }
  mini_mask_trim(bits, count);
}

/* Each of 16 entries counts the items before it in a lane of its own, and the lanes of those that
 * begin lists are then moved together. */
KERNEL void mask_offsets_by_lanes(const uint64_t *lists, const uint64_t *items, size_t words,
                                  uint64_t first, size_t width, uint8_t *out) {
  if (width == 8) {
    mask_offsets(lists, items, words, first, width, out);
    return;
  }
  __m512i before = _mm512_setr_epi32(0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023, 2047, 4095, 8191,
                                     16383, 32767);
  __m512i base = _mm512_set1_epi32((int)first);
  __m512i all = _mm512_set1_epi32(UINT16_MAX);
  for (size_t i = 0; i < words; i++) {
    UNROLLED for (size_t part = 0; part < 8; part += 2) {
      __mmask16 starts = mini_load16((const uint8_t *)&lists[i] + part);
      __m512i inside = _mm512_set1_epi16((short)mini_load16((const uint8_t *)&items[i] + part));
      __m512i offsets = _mm512_add_epi32(base, _mm512_popcnt_epi32(inside & before));
      _mm512_storeu_si512(out, _mm512_mask_compress_epi32(offsets, starts, offsets));
      out += ones(starts) * sizeof(uint32_t);
      base = _mm512_add_epi32(base, _mm512_popcnt_epi32(inside & all));
    }
  }
}

/* ---- FSST ------------------------------------------------------------------------------------ */

/* Symbols are written 64 at a time. Byte k of all of them is one look-up in plane k of the table.
 * Interleaving the eight results gives eight registers of eight whole symbols, from which the
 * unused bytes are squeezed out. */
enum { SYMBOLS_AT_ONCE = 64, SYMBOLS_PER_REGISTER = VECTOR_BYTES / MINI_SYMBOL_BYTES };

KERNEL_INLINE __m512i look_up_bytes(const uint8_t *table, __m512i codes) {
  __m512i low = _mm512_permutex2var_epi8((__m512i)load_vector(table, 0), codes,
                                         (__m512i)load_vector(table, 1));
  __m512i high = _mm512_permutex2var_epi8((__m512i)load_vector(table, 2), codes,
                                          (__m512i)load_vector(table, 3));
  return _mm512_mask_blend_epi8(_mm512_movepi8_mask(codes), low, high);
}

/* Interleaving works within lanes of 16 bytes: byte 16 L + 2 r + q of each plane goes to word
 * 2 L + q of register r. */
KERNEL_INLINE void interleave(__m512i *rows) {
  __m512i pairs[8];
  __m512i quads[8];
  UNROLLED for (size_t i = 0; i < 4; i++) {
    pairs[i] = _mm512_unpacklo_epi8(rows[2 * i], rows[2 * i + 1]);
    pairs[4 + i] = _mm512_unpackhi_epi8(rows[2 * i], rows[2 * i + 1]);
  }
  UNROLLED for (size_t i = 0; i < 4; i++) {
    quads[i / 2 * 4 + i % 2] = _mm512_unpacklo_epi16(pairs[2 * i], pairs[2 * i + 1]);
    quads[i / 2 * 4 + i % 2 + 2] = _mm512_unpackhi_epi16(pairs[2 * i], pairs[2 * i + 1]);
  }
  UNROLLED for (size_t i = 0; i < 4; i++) {
    rows[2 * i] = _mm512_unpacklo_epi32(quads[2 * i], quads[2 * i + 1]);
    rows[2 * i + 1] = _mm512_unpackhi_epi32(quads[2 * i], quads[2 * i + 1]);
  }
}

/* Writes the running sums of 64 lengths, from `size` on. A product sums within each word. */
KERNEL_INLINE void store_starts(__m512i lengths, size_t size, uint16_t *starts) {
  __m512i zero = _mm512_setzero_si512();
  __m512i within = _mm512_mullo_epi64(lengths, EACH(0x0101010101010100));
  __m512i totals = _mm512_sad_epu8(lengths, zero);
  __m512i sums = _mm512_alignr_epi64(totals, EACH(size), 7);
  sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, zero, 7));
  sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, zero, 6));
  sums = _mm512_add_epi64(sums, _mm512_alignr_epi64(sums, zero, 4));
  __m512i words =
      _mm512_mullo_epi64(_mm512_setr_epi64(0, 0, 4, 4, 8, 8, 12, 12), EACH(0x0001000100010001));
  __m512i low = _mm512_cvtepu8_epi16(_mm512_castsi512_si256(within));
  __m512i high = _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(within, 1));
  _mm512_storeu_si512(starts, _mm512_add_epi16(low, _mm512_permutexvar_epi16(words, sums)));
  words = _mm512_add_epi16(words, _mm512_set1_epi16(16));
  _mm512_storeu_si512(starts + 32, _mm512_add_epi16(high, _mm512_permutexvar_epi16(words, sums)));
}

KERNEL size_t expand_symbols_by_planes(const mini_symbols *symbols, const uint16_t *tokens,
                                       size_t count, uint16_t *starts, uint8_t *out) {
  if (count < SYMBOLS_AT_ONCE / 2) return expand_symbols(symbols, tokens, count, starts, out);
  byte_vector places;
  for (size_t i = 0; i < VECTOR_BYTES; i++) places[i] = (uint8_t)i;
  __m512i in_order = (__m512i)(places + places);
  __m512i for_interleaving =
      (__m512i)(((places & 14) << 2 | (places & 48) >> 3 | (places & 1)) << 1);
  __m512i one = _mm512_set1_epi8(1);
  __m512i low_bits = _mm512_broadcast_i32x4(_mm_set_epi64x(0xff, 0x7f3f1f0f07030100));
  size_t size = 0;
  for (size_t at = 0; at < count; at += SYMBOLS_AT_ONCE) {
    __m512i first = _mm512_loadu_si512(tokens + at);
    __m512i second = _mm512_loadu_si512(tokens + at + 32);
    __mmask64 literal =
        _mm512_test_epi8_mask(_mm512_permutex2var_epi8(first, in_order | one, second), one);
    __m512i lengths =
        look_up_bytes(symbols->code_lengths, _mm512_permutex2var_epi8(first, in_order, second));
    lengths = _mm512_maskz_mov_epi8(mini_low_bits(count - at),
                                    _mm512_mask_mov_epi8(lengths, literal, one));
    store_starts(lengths, size, starts + at);
    vector used = (vector)_mm512_shuffle_epi8(low_bits, lengths);

    __m512i codes = _mm512_permutex2var_epi8(first, for_interleaving, second);
    literal =
        _mm512_test_epi8_mask(_mm512_permutex2var_epi8(first, for_interleaving | one, second), one);
    __m512i rows[MINI_SYMBOL_BYTES];
    UNROLLED for (size_t i = 0; i < MINI_SYMBOL_BYTES; i++) rows[i] =
        look_up_bytes(symbols->planes[i], codes);
    rows[0] = _mm512_mask_mov_epi8(rows[0], literal, codes);
    interleave(rows);
    UNROLLED for (size_t i = 0; i < SYMBOLS_AT_ONCE / SYMBOLS_PER_REGISTER; i++) {
      _mm512_storeu_si512(out + size, _mm512_mask_compress_epi8(rows[i], used[i], rows[i]));
      size += ones(used[i]);
    }
  }
  starts[count] = (uint16_t)size;
  return size;
}

/* ---- CRC-32C --------------------------------------------------------------------------------- */

/* Folding (Gopal and others, "Fast CRC Computation for Generic Polynomials Using PCLMULQDQ", 2009).
 * Sixteen bytes times x^n, modulo the polynomial, leave the same remainder n bits later in the
 * message. So each register is moved onto later bytes and added to them, until one is left. */
enum { FOLD_REGISTERS = 4, FOLD_BYTES = FOLD_REGISTERS * VECTOR_BYTES };

/* For a distance of n bits the factors are x^(n + 31) and x^(n - 33), one for each half of a lane.
 */
KERNEL_INLINE __m512i fold(__m512i bytes, uint32_t first, uint32_t second, __m512i onto) {
  __m512i factors = _mm512_broadcast_i32x4(_mm_set_epi64x(second, first));
  return _mm512_ternarylogic_epi64(_mm512_clmulepi64_epi128(bytes, factors, 0x00),
                                   _mm512_clmulepi64_epi128(bytes, factors, 0x11), onto, 0x96);
}

KERNEL_INLINE __m512i fold_by_one(__m512i bytes, __m512i onto) {
  return fold(bytes, 0x740eef02, 0x9e4addf8, onto);
}

KERNEL_INLINE __m512i fold_by_four(__m512i bytes, __m512i onto) {
  return fold(bytes, 0xdcb17aa4, 0xb9e02b86, onto);
}

KERNEL uint32_t crc32c(uint32_t crc, const uint8_t *at, size_t size) {
  if (size < 2 * (size_t)FOLD_BYTES) return mini_crc32c_by_instruction(crc, at, size);
  __m512i sums[FOLD_REGISTERS];
  UNROLLED for (size_t i = 0; i < FOLD_REGISTERS; i++) sums[i] = (__m512i)load_vector(at, i);
  sums[0] ^= _mm512_maskz_set1_epi32(1, (int)crc);
  const uint8_t *end = at + size;
  for (at += FOLD_BYTES; end - at >= FOLD_BYTES; at += FOLD_BYTES) {
    UNROLLED for (size_t i = 0; i < FOLD_REGISTERS; i++) {
      sums[i] = fold_by_four(sums[i], (__m512i)load_vector(at, i));
    }
  }
  __m512i sum = fold_by_one(fold_by_one(fold_by_one(sums[0], sums[1]), sums[2]), sums[3]);
  for (; end - at >= VECTOR_BYTES; at += VECTOR_BYTES)
    sum = fold_by_one(sum, _mm512_loadu_si512(at));
  uint64_t rest = 0;
  UNROLLED for (size_t i = 0; i < 8; i++) rest = _mm_crc32_u64(rest, ((vector)sum)[i]);
  return mini_crc32c_by_instruction((uint32_t)rest, at, (size_t)(end - at));
}

const mini_kernels mini_kernels_avx512 = {.name = "avx512",
                                          SHARED_KERNELS,
                                          OWN_KERNELS,
                                          .mask_offsets = mask_offsets_by_lanes,
                                          .expand_symbols = expand_symbols_by_planes,
                                          .crc32c = crc32c};
#endif
