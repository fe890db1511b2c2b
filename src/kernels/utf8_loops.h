/* UTF-8 validation by blocks of one register. Part of loops.h.
 *
 * Whether a byte is in its place follows from the three before it. So each block is judged by
 * itself, and blocks may overlap. */
#include "kernels/utf8.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)
#define TEXT_STRIDE ((size_t)4 * VECTOR_BYTES)

enum { LOOK_BACK = 3 }; /* the bytes of a character after its first */

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int8_t signed_vector __attribute__((vector_size(VECTOR_BYTES)));

KERNEL_INLINE byte_vector load_bytes(const uint8_t *at) {
  byte_vector bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

/* Continuation bytes are the lowest of all as signed numbers; this marks those below `limit`. */
KERNEL_INLINE byte_vector continues_below(byte_vector bytes, uint8_t limit) {
  return (byte_vector)((signed_vector)bytes < (int8_t)limit);
}

/* Not zero where a byte of the block is out of place. */
KERNEL_INLINE byte_vector text_faults(const uint8_t *at) {
  byte_vector bytes = load_bytes(at);
  byte_vector before = load_bytes(at - 1);
  byte_vector owed =
      ABOVE(before, 0xbf) | ABOVE(load_bytes(at - 2), 0xdf) | ABOVE(load_bytes(at - 3), 0xef);
  byte_vector misplaced = (byte_vector)((byte_vector)(owed == 0) == continues_below(bytes, 0xc0));
  byte_vector never_used = ABOVE(bytes, 0xf4) | (byte_vector)((bytes & 0xfe) == 0xc0);
  /* A second byte below A0 is wrong after E0, and any other after ED; likewise 90, F0 and F4. */
  byte_vector wrong_of_three = 0xed ^ (continues_below(bytes, 0xa0) & (0xed ^ 0xe0));
  byte_vector wrong_of_four = 0xf4 ^ (continues_below(bytes, 0x90) & (0xf4 ^ 0xf0));
  return misplaced | never_used | (byte_vector)(before == wrong_of_three) |
         (byte_vector)(before == wrong_of_four);
}

KERNEL_INLINE bool stride_is_ascii(const uint8_t *at) {
  byte_vector any = load_bytes(at) | load_bytes(at + VECTOR_BYTES) |
                    load_bytes(at + 2 * VECTOR_BYTES) | load_bytes(at + 3 * VECTOR_BYTES);
  return !ANY_HIGH_BIT(any);
}

/* If it is not, the first `*clean` bytes still are. */
KERNEL_INLINE bool is_ascii(const uint8_t *data, size_t size, size_t *clean) {
  size_t at = 0;
  while (size - at >= TEXT_STRIDE && stride_is_ascii(data + at)) at += TEXT_STRIDE;
  *clean = at;
  if (size - at >= TEXT_STRIDE) return false;
  byte_vector any = load_bytes(data + size - VECTOR_BYTES);
  for (; size - at > VECTOR_BYTES; at += VECTOR_BYTES) any |= load_bytes(data + at);
  return !ANY_HIGH_BIT(any);
}

/* `size` is at least VECTOR_BYTES + LOOK_BACK. */
KERNEL mini_text_kind classify_blocks(const uint8_t *data, size_t size) {
  size_t at = 0;
  if (is_ascii(data, size, &at)) return MINI_TEXT_ASCII;
  byte_vector faults = text_faults(data + size - VECTOR_BYTES);
  if (at == 0) {
    uint8_t padded[LOOK_BACK + VECTOR_BYTES] = {0};
    memcpy(padded + LOOK_BACK, data, VECTOR_BYTES);
    faults |= text_faults(padded + LOOK_BACK);
    at = VECTOR_BYTES;
  }
  for (; size - at >= TEXT_STRIDE; at += TEXT_STRIDE) {
    if (stride_is_ascii(data + at) && data[at - 1] < 0x80) continue;
    for (size_t i = 0; i < TEXT_STRIDE; i += VECTOR_BYTES) faults |= text_faults(data + at + i);
  }
  for (; size - at > VECTOR_BYTES; at += VECTOR_BYTES) faults |= text_faults(data + at);
  byte_vector marks = (byte_vector)(faults != 0);
  bool cut_short = data[size - 1] >= 0xc0 || data[size - 2] >= 0xe0 || data[size - 3] >= 0xf0;
  return cut_short || ANY_HIGH_BIT(marks) ? MINI_TEXT_INVALID : MINI_TEXT_MULTIBYTE;
}

static mini_text_kind classify_short(const uint8_t *data, size_t size) {
  uint64_t any = size >= 8 ? mini_load64(data + size - 8) : 0;
  for (size_t at = 0; at + 8 < size; at += 8) any |= mini_load64(data + at);
  if (size >= 8 && !(any & HIGH_BITS)) return MINI_TEXT_ASCII;
  mini_text_kind kind = MINI_TEXT_ASCII;
  for (size_t at = 0; at < size;) {
    size_t bytes = mini_utf8_character(data + at, size - at);
    if (bytes == 0) return MINI_TEXT_INVALID;
    if (bytes > 1) kind = MINI_TEXT_MULTIBYTE;
    at += bytes;
  }
  return kind;
}

KERNEL mini_text_kind classify_text(const uint8_t *data, size_t size) {
  return size < VECTOR_BYTES + LOOK_BACK ? classify_short(data, size) : classify_blocks(data, size);
}
