/* A checked walk over untrusted bytes. A call that returns false has changed nothing. */
#ifndef MINI_BASE_CURSOR_H
#define MINI_BASE_CURSOR_H

#include "base/common.h"

/* Splits `size` bytes off the front of `rest`. */
static inline bool mini_cursor_bytes(mini_bytes *rest, uint64_t size, mini_bytes *out) {
  if (size > rest->size) return false;
  *out = (mini_bytes){rest->data, size};
  if (size) *rest = (mini_bytes){rest->data + size, rest->size - size};
  return true;
}

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
MINI_INLINE bool mini_cursor_uint(mini_bytes *rest, size_t width, uint64_t *out) {
  mini_bytes word;
  if (!mini_cursor_bytes(rest, width, &word)) return false;
  *out = mini_load_uint(word.data, width);
  return true;
}

/* A protobuf varint. */
static inline bool mini_cursor_varint(mini_bytes *rest, uint64_t *out) {
  uint64_t value = 0;
  for (size_t i = 0; i < rest->size && i < 10; i++) {
    value |= (uint64_t)(rest->data[i] & 0x7f) << (7 * i);
    if (rest->data[i] < 0x80) {
      *rest = (mini_bytes){rest->data + i + 1, rest->size - i - 1};
      *out = value;
      return true;
    }
  }
  return false;
}

/* Writes a varint, of at most 10 bytes, and gives its end. */
static inline uint8_t *mini_put_varint(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

#endif
