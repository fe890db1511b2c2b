#include "repdef/masks.h"

#include "base/cpu.h"

#if MINI_X86_64
#include <immintrin.h>
#endif

MINI_INLINE uint64_t ones(uint64_t word) { return (uint64_t)__builtin_popcountll(word); }

MINI_INLINE uint64_t count(const uint64_t *mask, size_t words) {
  uint64_t set = 0;
  for (size_t i = 0; i < words; i++) set += ones(mask[i]);
  return set;
}

MINI_INLINE uint64_t select_bit(const uint64_t *mask, size_t words, uint64_t skip) {
  for (size_t i = 0; i < words; i++) {
    uint64_t word = mask[i];
    if (skip >= ones(word)) {
      skip -= ones(word);
      continue;
    }
    for (; skip > 0; skip--) word &= word - 1;
    return 64 * i + (uint64_t)__builtin_ctzll(word);
  }
  return 64 * words;
}

static uint64_t extract_bits(uint64_t word, uint64_t keep) {
  if (keep == UINT64_MAX) return word;
  uint64_t packed = 0;
  for (uint64_t bit = 1; keep; keep &= keep - 1, bit <<= 1) {
    if (word & keep & -keep) packed |= bit;
  }
  return packed;
}

MINI_INLINE void compress(const uint64_t *mask, const uint64_t *keep, size_t words, uint64_t *out,
                          uint64_t (*extract)(uint64_t, uint64_t)) {
  uint64_t filled = 0;
  *out = 0;
  for (size_t i = 0; i < words; i++) {
    uint64_t packed = extract(mask[i], keep[i]);
    uint64_t used = filled % 64;
    out[filled / 64] |= packed << used;
    out[filled / 64 + 1] = packed >> 1 >> (63 - used);
    filled += ones(keep[i]);
  }
}

MINI_INLINE void offsets_of_width(const uint64_t *lists, const uint64_t *items, size_t words,
                                  uint64_t first, size_t width, uint8_t *out) {
  for (size_t i = 0; i < words; i++) {
    uint64_t starts = lists[i];
    uint64_t inside = items[i];
    if (starts == UINT64_MAX && inside == 0) { /* the common word of a sparse column */
      for (size_t j = 0; j < 64; j++) mini_store(out + j * width, width, first);
      out += 64 * width;
      continue;
    }
    /* Eight at a time, overshooting, so that the loop's end is easier to predict. */
    uint8_t *at = out;
    out += ones(starts) * width;
    while (starts) {
#pragma GCC unroll 8
      for (size_t j = 0; j < 8; j++, at += width) {
        mini_store(at, width, first + ones(inside & (starts - 1) & ~starts));
        starts &= starts - 1;
      }
    }
    first += ones(inside);
  }
}

MINI_INLINE void offsets(const uint64_t *lists, const uint64_t *items, size_t words, uint64_t first,
                         size_t width, uint8_t *out) {
  if (width == 4) {
    offsets_of_width(lists, items, words, first, 4, out);
  } else {
    offsets_of_width(lists, items, words, first, 8, out);
  }
}

#if MINI_X86_64
MINI_TARGET_AVX2 static uint64_t count_avx2(const uint64_t *mask, size_t words) {
  return count(mask, words);
}

MINI_TARGET_AVX2 static uint64_t select_avx2(const uint64_t *mask, size_t words, uint64_t skip) {
  return select_bit(mask, words, skip);
}

MINI_TARGET_AVX2 static uint64_t extract_avx2(uint64_t word, uint64_t keep) {
  return _pext_u64(word, keep);
}

MINI_TARGET_AVX2 static void compress_avx2(const uint64_t *mask, const uint64_t *keep, size_t words,
                                           uint64_t *out) {
  compress(mask, keep, words, out, extract_avx2);
}

MINI_TARGET_AVX2 static void offsets_avx2(const uint64_t *lists, const uint64_t *items,
                                          size_t words, uint64_t first, size_t width,
                                          uint8_t *out) {
  offsets(lists, items, words, first, width, out);
}
#define PICK(cpu, avx2, portable) ((cpu)&MINI_CPU_AVX2 ? (avx2) : (portable))
#else
#define PICK(cpu, avx2, portable) ((void)(cpu), (portable))
#endif

uint64_t mini_mask_count(uint32_t cpu, const uint64_t *mask, size_t words) {
  return PICK(cpu, count_avx2(mask, words), count(mask, words));
}

uint64_t mini_mask_select(uint32_t cpu, const uint64_t *mask, size_t words, uint64_t skip) {
  return PICK(cpu, select_avx2(mask, words, skip), select_bit(mask, words, skip));
}

void mini_mask_compress(uint32_t cpu, const uint64_t *mask, const uint64_t *keep, size_t words,
                        uint64_t *out) {
  PICK(cpu, compress_avx2(mask, keep, words, out), compress(mask, keep, words, out, extract_bits));
}

void mini_mask_offsets(uint32_t cpu, const uint64_t *lists, const uint64_t *items, size_t words,
                       uint64_t first, size_t width, uint8_t *out) {
  PICK(cpu, offsets_avx2(lists, items, words, first, width, out),
       offsets(lists, items, words, first, width, out));
}
