/* Classes of ASCII characters. Those of <ctype.h> depend on the locale. */
#ifndef MINI_FILTER_ASCII_H
#define MINI_FILTER_ASCII_H

#include "base/common.h"

static inline bool mini_is_digit(uint32_t c) { return c >= '0' && c <= '9'; }
static inline uint32_t mini_lower(uint32_t c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; }
static inline bool mini_is_letter(uint32_t c) {
  return mini_lower(c) >= 'a' && mini_lower(c) <= 'z';
}
static inline bool mini_is_space(uint32_t c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

/* The value of a hexadecimal digit, or -1. */
static inline int mini_hex_digit(uint32_t c) {
  if (mini_is_digit(c)) return (int)(c - '0');
  return mini_lower(c) >= 'a' && mini_lower(c) <= 'f' ? (int)(mini_lower(c) - 'a' + 10) : -1;
}

/* Whether `text` is `word`, in any case. */
static inline bool mini_is_word(mini_bytes text, const char *word) {
  size_t i = 0;
  while (i < text.size && word[i] && mini_lower(text.data[i]) == mini_lower((uint8_t)word[i])) i++;
  return i == text.size && !word[i];
}

static inline mini_bytes mini_bytes_from(mini_bytes text, size_t start) {
  return start ? (mini_bytes){text.data + start, text.size - start} : text;
}

static inline mini_bytes mini_trim(mini_bytes text) {
  while (text.size > 0 && mini_is_space(text.data[0])) text = mini_bytes_from(text, 1);
  while (text.size > 0 && mini_is_space(text.data[text.size - 1])) text.size--;
  return text;
}

/* Takes `c`, in either case, off the front of `*rest` if it is there. */
static inline bool mini_skip(mini_bytes *rest, char c) {
  if (rest->size == 0 || mini_lower(rest->data[0]) != mini_lower((uint8_t)c)) return false;
  *rest = mini_bytes_from(*rest, 1);
  return true;
}

/* How many digits `text` has from `start` on. */
static inline size_t mini_count_digits(mini_bytes text, size_t start) {
  size_t stop = start;
  while (stop < text.size && mini_is_digit(text.data[stop])) stop++;
  return stop - start;
}

/* The two arguments of "%.*s" for text in a message. */
#define MINI_EXCERPT(bytes) (int)mini_min((bytes).size, 80), (const char *)(bytes).data

#endif
