#include "base/utf8.h"

#include "base/cpu.h"

#if MINI_X86_64
#include <immintrin.h>
#endif

#define HIGH_BITS UINT64_C(0x8080808080808080)

typedef enum text_kind { TEXT_INVALID, TEXT_ASCII, TEXT_MULTIBYTE } text_kind;

/* ---- Portable -------------------------------------------------------------------------------- */

/* Gives a position at most 7 bytes short of the next byte that is not ASCII, or of the end. */
static size_t skip_ascii_words(const uint8_t *data, size_t at, size_t size) {
  for (; size - at >= 32; at += 32) {
    uint64_t any = mini_load64(data + at) | mini_load64(data + at + 8) |
                   mini_load64(data + at + 16) | mini_load64(data + at + 24);
    if (any & HIGH_BITS) break;
  }
  while (size - at >= 8 && !(mini_load64(data + at) & HIGH_BITS)) at += 8;
  return at;
}

static text_kind classify_portable(const uint8_t *data, size_t size) {
  text_kind kind = TEXT_ASCII;
  size_t at = 0;
  while (at < size) {
    at = skip_ascii_words(data, at, size);
    /* The last word overlaps bytes that have been seen. */
    if (size >= 8 && size - at < 8 && !(mini_load64(data + size - 8) & HIGH_BITS)) break;
    for (size_t stop = mini_min(at + 16, size); at < stop;) {
      size_t bytes = mini_utf8_character(data + at, size - at);
      if (bytes == 0) return TEXT_INVALID;
      if (bytes > 1) kind = TEXT_MULTIBYTE;
      at += bytes;
    }
  }
  return kind;
}

/* ---- AVX2 ------------------------------------------------------------------------------------ */

#if MINI_X86_64
/* Whether a byte is in its place follows from the three before it. So blocks are judged each by
 * itself, and may overlap. */
enum { BLOCK = 32, LOOK_BACK = 3, STRIDE = 4 * BLOCK };

MINI_TARGET_AVX2 MINI_INLINE __m256i load(const uint8_t *at) {
  return _mm256_loadu_si256((const __m256i *)(const void *)at);
}

MINI_TARGET_AVX2 MINI_INLINE __m256i all(uint8_t byte) { return _mm256_set1_epi8((char)byte); }

/* Not zero where a byte is above `most`. */
MINI_TARGET_AVX2 MINI_INLINE __m256i above(__m256i bytes, uint8_t most) {
  return _mm256_subs_epu8(bytes, all(most));
}

/* Continuation bytes are the lowest of all as signed numbers; this marks those below `limit`. */
MINI_TARGET_AVX2 MINI_INLINE __m256i continues_below(__m256i bytes, uint8_t limit) {
  return _mm256_cmpgt_epi8(all(limit), bytes);
}

/* Not zero where a byte of the block is out of place. */
MINI_TARGET_AVX2 MINI_INLINE __m256i faults_in_block(const uint8_t *at) {
  __m256i bytes = load(at);
  __m256i before = load(at - 1);
  __m256i owed = above(before, 0xbf) | above(load(at - 2), 0xdf) | above(load(at - 3), 0xef);
  __m256i not_owed = _mm256_cmpeq_epi8(owed, _mm256_setzero_si256());
  __m256i misplaced = _mm256_cmpeq_epi8(not_owed, continues_below(bytes, 0xc0));
  __m256i never_used = above(bytes, 0xf4) | _mm256_cmpeq_epi8(bytes & all(0xfe), all(0xc0));
  /* A second byte below A0 is wrong after E0, and any other after ED; likewise 90, F0 and F4. */
  __m256i wrong_of_three = all(0xed) ^ (continues_below(bytes, 0xa0) & all(0xed ^ 0xe0));
  __m256i wrong_of_four = all(0xf4) ^ (continues_below(bytes, 0x90) & all(0xf4 ^ 0xf0));
  return misplaced | never_used | _mm256_cmpeq_epi8(before, wrong_of_three) |
         _mm256_cmpeq_epi8(before, wrong_of_four);
}

MINI_TARGET_AVX2 MINI_INLINE bool stride_is_ascii(const uint8_t *at) {
  return !_mm256_movemask_epi8(load(at) | load(at + 32) | load(at + 64) | load(at + 96));
}

/* `size` is at least BLOCK. */
MINI_TARGET_AVX2 static bool is_ascii_avx2(const uint8_t *data, size_t size, size_t *clean) {
  size_t at = 0;
  while (size - at >= STRIDE && stride_is_ascii(data + at)) at += STRIDE;
  *clean = at;
  if (size - at >= STRIDE) return false;
  __m256i any = load(data + size - BLOCK);
  for (; size - at > BLOCK; at += BLOCK) any |= load(data + at);
  return !_mm256_movemask_epi8(any);
}

/* `size` is at least BLOCK + LOOK_BACK. */
MINI_TARGET_AVX2 static text_kind classify_avx2(const uint8_t *data, size_t size) {
  size_t at = 0;
  if (is_ascii_avx2(data, size, &at)) return TEXT_ASCII;
  __m256i faults = faults_in_block(data + size - BLOCK);
  if (at == 0) {
    uint8_t padded[LOOK_BACK + BLOCK] = {0};
    memcpy(padded + LOOK_BACK, data, BLOCK);
    faults |= faults_in_block(padded + LOOK_BACK);
    at = BLOCK;
  }
  for (; size - at >= STRIDE; at += STRIDE) {
    if (stride_is_ascii(data + at) && data[at - 1] < 0x80) continue;
    for (size_t i = 0; i < STRIDE; i += BLOCK) faults |= faults_in_block(data + at + i);
  }
  for (; size - at > BLOCK; at += BLOCK) faults |= faults_in_block(data + at);
  bool cut_short = data[size - 1] >= 0xc0 || data[size - 2] >= 0xe0 || data[size - 3] >= 0xf0;
  return cut_short || !_mm256_testz_si256(faults, faults) ? TEXT_INVALID : TEXT_MULTIBYTE;
}
#endif

static text_kind classify(uint32_t cpu, const uint8_t *data, size_t size) {
#if MINI_X86_64
  if (size >= BLOCK + LOOK_BACK && (cpu & MINI_CPU_AVX2)) return classify_avx2(data, size);
#endif
  (void)cpu;
  return classify_portable(data, size);
}

bool mini_utf8_valid(uint32_t cpu, const uint8_t *data, size_t size) {
  return classify(cpu, data, size) != TEXT_INVALID;
}

/* Whether none of the first `count` offsets points into the middle of a character. */
MINI_INLINE bool start_characters(const uint8_t *data, const uint8_t *offsets, size_t width,
                                  uint64_t count) {
  bool inside = false;
  for (uint64_t i = 0; i < count; i++) {
    inside |= (data[mini_load(offsets + i * width, width)] & 0xc0) == 0x80;
  }
  return !inside;
}

bool mini_utf8_strings_valid(uint32_t cpu, const uint8_t *data, const uint8_t *offsets,
                             size_t width, uint64_t count) {
  if (count == 0) return true;
  uint64_t start = mini_load(offsets, width);
  uint64_t stop = mini_load(offsets + count * width, width);
  if (start == stop) return true;
  text_kind kind = classify(cpu, data + start, stop - start);
  if (kind != TEXT_MULTIBYTE) return kind == TEXT_ASCII;
  /* Empty strings at the end point past the data. */
  while (mini_load(offsets + (count - 1) * width, width) == stop) count--;
  return width == 4 ? start_characters(data, offsets, 4, count)
                    : start_characters(data, offsets, 8, count);
}
