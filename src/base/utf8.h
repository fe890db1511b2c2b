/* One character of UTF-8. Whole texts are checked by kernels/utf8.h. */
#ifndef MINI_BASE_UTF8_H
#define MINI_BASE_UTF8_H

#include "base/common.h"

/* The size of the well-formed character at `at`, or 0 if there is none; `left` is at least 1. */
static inline size_t mini_utf8_character(const uint8_t *at, size_t left) {
  if (at[0] < 0x80) return 1;
  if (at[0] < 0xc2 || at[0] > 0xf4) return 0;
  size_t size = 2 + (size_t)(at[0] >= 0xe0) + (size_t)(at[0] >= 0xf0);
  if (size > left) return 0;
  /* The second byte rules out overlong forms, surrogates and anything past U+10FFFF. */
  uint8_t low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
  uint8_t high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
  if (at[1] < low || at[1] > high) return 0;
  for (size_t i = 2; i < size; i++) {
    if ((at[i] & 0xc0) != 0x80) return 0;
  }
  return size;
}

#endif
