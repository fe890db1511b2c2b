#include "base/utf8.h"

#include "base/cpu.h"

#if MINI_X86_64
#include <immintrin.h>
#endif

#define HIGH_BITS UINT64_C(0x8080808080808080)

typedef enum text_kind { TEXT_INVALID, TEXT_ASCII, TEXT_MULTIBYTE } text_kind;

enum { LOOK_BACK = 3 }; /* the bytes of a character after its first */

#define NAME(name) name##_portable
#define TARGET
#define BLOCK 16
#define ABOVE(bytes, most) ((BYTES)((bytes) > (most)))
#define ANY_HIGH_BIT(bytes) (((((WORDS)(bytes))[0] | ((WORDS)(bytes))[1]) & HIGH_BITS) != 0)
#include "base/utf8_blocks.h"

#if MINI_X86_64
#define NAME(name) name##_avx2
#define TARGET MINI_TARGET_AVX2
#define BLOCK 32
#define ABOVE(bytes, most) \
  ((BYTES)_mm256_subs_epu8((__m256i)(bytes), _mm256_set1_epi8((char)(most))))
#define ANY_HIGH_BIT(bytes) (_mm256_movemask_epi8((__m256i)(bytes)) != 0)
#include "base/utf8_blocks.h"
#endif

static text_kind classify_short(const uint8_t *data, size_t size) {
  uint64_t any = size >= 8 ? mini_load64(data + size - 8) : 0;
  for (size_t at = 0; at + 8 < size; at += 8) any |= mini_load64(data + at);
  if (size >= 8 && !(any & HIGH_BITS)) return TEXT_ASCII;
  text_kind kind = TEXT_ASCII;
  for (size_t at = 0; at < size;) {
    size_t bytes = mini_utf8_character(data + at, size - at);
    if (bytes == 0) return TEXT_INVALID;
    if (bytes > 1) kind = TEXT_MULTIBYTE;
    at += bytes;
  }
  return kind;
}

static text_kind classify(uint32_t cpu, const uint8_t *data, size_t size) {
  if (size < sizeof(bytes_portable) + LOOK_BACK) return classify_short(data, size);
#if MINI_X86_64
  if (size >= sizeof(bytes_avx2) + LOOK_BACK && (cpu & MINI_CPU_AVX2))
    return classify_avx2(data, size);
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
