/* Writes out FSST's symbols, one store for each. Part of loops.h. */

enum { TOKENS_AT_ONCE = 4 };

/* The starts are stored together: stores that alternate between two arrays take twice as long. */
MINI_INLINE size_t expand_tokens(const mini_symbols *symbols, const uint16_t *tokens,
                                 uint16_t *starts, size_t first, size_t count, uint8_t *out,
                                 size_t size) {
  uint64_t bytes[TOKENS_AT_ONCE];
  uint64_t lengths[TOKENS_AT_ONCE];
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    bytes[i] = symbols->bytes[tokens[first + i]];
    lengths[i] = symbols->lengths[tokens[first + i]];
  }
  uint64_t packed = 0;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) {
    packed |= (uint64_t)size << 16 * i;
    mini_store64(out + size, bytes[i]);
    size += lengths[i];
  }
  mini_store64(starts + first, packed);
  return size;
}

KERNEL size_t expand_symbols(const mini_symbols *symbols, const uint16_t *tokens, size_t count,
                             uint16_t *starts, uint8_t *out) {
  size_t size = 0;
  size_t at = 0;
  for (; count - at >= TOKENS_AT_ONCE; at += TOKENS_AT_ONCE) {
    mini_prefetch_output(out + size);
    size = expand_tokens(symbols, tokens, starts, at, TOKENS_AT_ONCE, out, size);
  }
  for (; at < count; at++) size = expand_tokens(symbols, tokens, starts, at, 1, out, size);
  starts[count] = (uint16_t)size;
  return size;
}
