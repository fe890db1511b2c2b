#include "kernels/utf8.h"

#include "kernels/kernels.h"

bool mini_utf8_valid(uint32_t cpu, const uint8_t *data, size_t size) {
  return mini_kernels_for(cpu)->classify_text(data, size) != MINI_TEXT_INVALID;
}

/* Whether none of the first `count` offsets points into the middle of a character. */
MINI_INLINE bool start_characters(const uint8_t *data, const uint8_t *offsets, size_t width,
                                  uint64_t count) {
  bool inside = false;
  for (uint64_t i = 0; i < count; i++) {
    inside |= (data[mini_load_uint(offsets + i * width, width)] & 0xc0) == 0x80;
  }
  return !inside;
}

bool mini_utf8_strings_valid(uint32_t cpu, const uint8_t *data, const uint8_t *offsets,
                             size_t width, uint64_t count) {
  if (count == 0) return true;
  uint64_t start = mini_load_uint(offsets, width);
  uint64_t stop = mini_load_uint(offsets + count * width, width);
  if (start == stop) return true;
  mini_text_kind kind = mini_kernels_for(cpu)->classify_text(data + start, stop - start);
  if (kind != MINI_TEXT_MULTIBYTE) return kind == MINI_TEXT_ASCII;
  /* Empty strings at the end point past the data. */
  while (mini_load_uint(offsets + (count - 1) * width, width) == stop) count--;
  return width == 4 ? start_characters(data, offsets, 4, count)
                    : start_characters(data, offsets, 8, count);
}
