/* Loops for instruction sets that can turn lanes into bits, and move lanes by bits. Their files
 * include this after loops.h, having defined:
 *   lanes_in_range(at, low, span, width)   a bit for each word of one register, as in_range() gives
 *   COMPACTED_LANES(width)                 how many words the next one takes
 *   compact_lanes(at, keep, out, width)    copies those whose bits are set, and may fill the rest
 */

KERNEL_INLINE void in_range_words(const uint8_t *words, size_t count, uint64_t low, uint64_t span,
                                  uint64_t *bits, size_t width) {
  size_t lanes = VECTOR_BYTES / width;
  size_t whole = count / 64;
  for (size_t i = 0; i < whole; i++, words += 64 * width) {
    uint64_t word = 0;
    UNROLLED for (size_t lane = 0; lane < 64; lane += lanes) {
      word |= lanes_in_range(words + lane * width, low, span, width) << lane;
    }
    bits[i] = word;
  }
  if (count % 64 == 0) return;
  bits[whole] = 0;
  for (size_t lane = 0; lane < count % 64; lane += lanes) {
    bits[whole] |= lanes_in_range(words + lane * width, low, span, width) << lane;
  }
  mini_mask_trim(bits, count);
}

KERNEL void in_range(const uint8_t *words, size_t count, size_t width, uint64_t low, uint64_t span,
                     uint64_t *bits) {
  MINI_FOR_WIDTH(width, in_range_words(words, count, low, span, bits, W));
}

KERNEL void levels_at_most(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits) {
  in_range_words((const uint8_t *)levels, mini_round_up(count, 64), 0, most, bits, sizeof *levels);
  mini_mask_trim(bits, count);
}

/* The bit is shifted to the sign, which survives packing two registers into one. That leaves the
 * middle quarters in each other's place. Registers of 32 bytes serve both instruction sets. */
KERNEL void levels_with_bit(const uint16_t *levels, size_t count, unsigned bit, uint64_t *bits) {
  __m128i shift = _mm_cvtsi32_si128((int)(15 - bit));
  for (size_t i = 0; i < 2 * mini_ceil_div(count, 64); i++, levels += 32) {
    __m256i first = _mm256_sll_epi16(_mm256_loadu_si256((const void *)levels), shift);
    __m256i second = _mm256_sll_epi16(_mm256_loadu_si256((const void *)(levels + 16)), shift);
    __m256i signs = _mm256_permute4x64_epi64(_mm256_packs_epi16(first, second), 0xd8);
    mini_store32((uint8_t *)bits + 4 * i, (uint32_t)_mm256_movemask_epi8(signs));
  }
}

/* Where 64 words take many registers, a few of them are quicker to copy one by one. Their number is
 * fixed, so that no branch depends on it; the copies that are too many come last. */
enum { FEW_WORDS = 6, MANY_STEPS = 8 };

KERNEL_INLINE void compact_few(const uint8_t *words, uint64_t keep, uint8_t *out, size_t width) {
  UNROLLED for (size_t i = 0; i < FEW_WORDS; i++, keep &= keep - 1) {
    size_t at = (size_t)__builtin_ctzll(keep | (uint64_t)1 << 63);
    mini_store_uint(out + i * width, width, mini_load_uint(words + at * width, width));
  }
}

KERNEL_INLINE void compact_words(const uint8_t *words, size_t count, const uint64_t *keep,
                                 uint8_t *out, size_t width) {
  size_t lanes = COMPACTED_LANES(width);
  for (; count >= 64; count -= 64, keep++) {
    uint64_t word = *keep;
    if (64 / lanes >= MANY_STEPS && ones(word) <= FEW_WORDS) {
      if (word) compact_few(words, word, out, width);
      out += ones(word) * width;
      words += 64 * width;
      continue;
    }
    UNROLLED for (size_t lane = 0; lane < 64; lane += lanes, words += lanes * width) {
      uint64_t some = word >> lane & mini_low_bits(lanes);
      if (lane * width % MINI_CACHE_LINE_BYTES == 0) mini_prefetch_output(out);
      compact_lanes(words, some, out, width);
      out += ones(some) * width;
    }
  }
  for (size_t lane = 0; lane < count; lane += lanes, words += lanes * width) {
    uint64_t some = *keep >> lane & mini_low_bits(lanes);
    compact_lanes(words, some, out, width);
    out += ones(some) * width;
  }
}

KERNEL void compact(const uint8_t *words, size_t count, const uint64_t *keep, size_t width,
                    uint8_t *out) {
  MINI_FOR_WIDTH(width, compact_words(words, count, keep, out, W));
}
