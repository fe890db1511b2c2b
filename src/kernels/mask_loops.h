/* Loops that turn masks over entries into Arrow's bitmaps and offsets. Part of loops.h. */

MINI_INLINE uint64_t ones(uint64_t word) { return (uint64_t)__builtin_popcountll(word); }

/* Numbers are compared from the lowest bit up, and each bit that differs overrules those before.
 * Until `most` has a zero, no level can be above it. */
KERNEL void planes_at_most(const uint64_t *planes, size_t stride, unsigned count, size_t words,
                           uint16_t most, uint64_t *restrict bits) {
  unsigned first = (unsigned)__builtin_ctz(~(unsigned)most);
  for (size_t i = 0; i < words; i++) bits[i] = ~planes[first * stride + i];
  for (unsigned bit = first + 1; bit < count; bit++) {
    const uint64_t *plane = planes + bit * stride;
    if (most >> bit & 1) {
      for (size_t i = 0; i < words; i++) bits[i] |= ~plane[i];
    } else {
      for (size_t i = 0; i < words; i++) bits[i] &= ~plane[i];
    }
  }
}

KERNEL uint64_t mask_count(const uint64_t *mask, size_t words) {
  uint64_t set = 0;
  for (size_t i = 0; i < words; i++) set += ones(mask[i]);
  return set;
}

KERNEL uint64_t mask_select(const uint64_t *mask, size_t words, uint64_t skip) {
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

KERNEL void mask_compress(const void *mask, const uint64_t *keep, size_t words, uint64_t *out) {
  uint64_t filled = 0;
  uint64_t last = 0; /* the word of `out` that is being filled */
  for (size_t i = 0; i < words; i++) {
    uint64_t packed = EXTRACT_BITS(mini_load64((const uint8_t *)mask + 8 * i), keep[i]);
    uint64_t used = filled % 64;
    uint64_t count = ones(keep[i]);
    out[filled / 64] = last |= packed << used;
    last = used + count < 64 ? last : packed >> 1 >> (63 - used);
    filled += count;
  }
  out[filled / 64] = last;
}

KERNEL void mask_expand(const void *bits, const uint64_t *places, size_t words, uint64_t *out) {
  uint64_t used = 0;
  for (size_t i = 0; i < words; i++) {
    uint64_t place = places[i];
    out[i] = DEPOSIT_BITS(mini_bits_load(bits, used), place);
    used += ones(place);
  }
}

KERNEL_INLINE void offsets_of_width(const uint64_t *lists, const uint64_t *items, size_t words,
                                    uint64_t first, size_t width, uint8_t *out) {
  for (size_t i = 0; i < words; i++) {
    uint64_t starts = lists[i];
    uint64_t inside = items[i];
    if (starts == UINT64_MAX && inside == 0) { /* the common word of a sparse column */
      vector same = (vector){0} + (width == 4 ? (uint32_t)first * (uint64_t)0x100000001 : first);
      UNROLLED for (size_t at = 0; at < 64 * width; at += VECTOR_BYTES) {
        if (at % MINI_CACHE_LINE_BYTES == 0) mini_prefetch_output(out + at);
        store_vector(out + at, 0, same);
      }
      out += 64 * width;
      continue;
    }
    /* Eight at a time, overshooting, so that the loop's end is easier to predict. */
    uint8_t *at = out;
    out += ones(starts) * width;
    while (starts) {
#pragma GCC unroll 8
      for (size_t j = 0; j < 8; j++, at += width) {
        mini_store_uint(at, width, first + ones(inside & (starts - 1) & ~starts));
        starts &= starts - 1;
      }
    }
    first += ones(inside);
  }
}

KERNEL inline void mask_offsets(const uint64_t *lists, const uint64_t *items, size_t words,
                                uint64_t first, size_t width, uint8_t *out) {
  if (width == 4) {
    offsets_of_width(lists, items, words, first, 4, out);
  } else {
    offsets_of_width(lists, items, words, first, 8, out);
  }
}
