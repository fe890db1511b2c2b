/* UTF-8 validation by blocks, which utf8.c includes once for each instruction set. It takes these,
 * and undefines them:
 *   NAME(name)           makes a name unique
 *   TARGET               the attributes of every function
 *   BLOCK                the size of a register
 *   ABOVE(bytes, most)   a vector that is not zero where a byte is above `most`
 *   ANY_HIGH_BIT(bytes)  whether any byte has its top bit set
 *
 * Whether a byte is in its place follows from the three before it. So each block is judged by
 * itself, and blocks may overlap. */
#define BYTES NAME(bytes)
#define SIGNED NAME(signed_bytes)
#define WORDS NAME(words)
#define STRIDE ((size_t)4 * BLOCK)

typedef uint8_t BYTES __attribute__((vector_size(BLOCK)));
typedef int8_t SIGNED __attribute__((vector_size(BLOCK)));
typedef uint64_t WORDS __attribute__((vector_size(BLOCK)));

TARGET MINI_INLINE BYTES NAME(load)(const uint8_t *at) {
  BYTES bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

/* Continuation bytes are the lowest of all as signed numbers; this marks those below `limit`. */
TARGET MINI_INLINE BYTES NAME(continues_below)(BYTES bytes, uint8_t limit) {
  return (BYTES)((SIGNED)bytes < (int8_t)limit);
}

/* Not zero where a byte of the block is out of place. */
TARGET MINI_INLINE BYTES NAME(faults)(const uint8_t *at) {
  BYTES bytes = NAME(load)(at);
  BYTES before = NAME(load)(at - 1);
  BYTES owed =
      ABOVE(before, 0xbf) | ABOVE(NAME(load)(at - 2), 0xdf) | ABOVE(NAME(load)(at - 3), 0xef);
  BYTES misplaced = (BYTES)((BYTES)(owed == 0) == NAME(continues_below)(bytes, 0xc0));
  BYTES never_used = ABOVE(bytes, 0xf4) | (BYTES)((bytes & 0xfe) == 0xc0);
  /* A second byte below A0 is wrong after E0, and any other after ED; likewise 90, F0 and F4. */
  BYTES wrong_of_three = 0xed ^ (NAME(continues_below)(bytes, 0xa0) & (0xed ^ 0xe0));
  BYTES wrong_of_four = 0xf4 ^ (NAME(continues_below)(bytes, 0x90) & (0xf4 ^ 0xf0));
  return misplaced | never_used | (BYTES)(before == wrong_of_three) |
         (BYTES)(before == wrong_of_four);
}

TARGET MINI_INLINE bool NAME(stride_is_ascii)(const uint8_t *at) {
  BYTES any = NAME(load)(at) | NAME(load)(at + BLOCK) | NAME(load)(at + 2 * BLOCK) |
              NAME(load)(at + 3 * BLOCK);
  return !ANY_HIGH_BIT(any);
}

/* If it is not, the first `*clean` bytes still are. */
TARGET MINI_INLINE bool NAME(is_ascii)(const uint8_t *data, size_t size, size_t *clean) {
  size_t at = 0;
  while (size - at >= STRIDE && NAME(stride_is_ascii)(data + at)) at += STRIDE;
  *clean = at;
  if (size - at >= STRIDE) return false;
  BYTES any = NAME(load)(data + size - BLOCK);
  for (; size - at > BLOCK; at += BLOCK) any |= NAME(load)(data + at);
  return !ANY_HIGH_BIT(any);
}

/* `size` is at least BLOCK + LOOK_BACK. */
TARGET static text_kind NAME(classify)(const uint8_t *data, size_t size) {
  size_t at = 0;
  if (NAME(is_ascii)(data, size, &at)) return TEXT_ASCII;
  BYTES faults = NAME(faults)(data + size - BLOCK);
  if (at == 0) {
    uint8_t padded[LOOK_BACK + BLOCK] = {0};
    memcpy(padded + LOOK_BACK, data, BLOCK);
    faults |= NAME(faults)(padded + LOOK_BACK);
    at = BLOCK;
  }
  for (; size - at >= STRIDE; at += STRIDE) {
    if (NAME(stride_is_ascii)(data + at) && data[at - 1] < 0x80) continue;
    for (size_t i = 0; i < STRIDE; i += BLOCK) faults |= NAME(faults)(data + at + i);
  }
  for (; size - at > BLOCK; at += BLOCK) faults |= NAME(faults)(data + at);
  BYTES marks = (BYTES)(faults != 0);
  bool cut_short = data[size - 1] >= 0xc0 || data[size - 2] >= 0xe0 || data[size - 3] >= 0xf0;
  return cut_short || ANY_HIGH_BIT(marks) ? TEXT_INVALID : TEXT_MULTIBYTE;
}

#undef NAME
#undef TARGET
#undef BLOCK
#undef ABOVE
#undef ANY_HIGH_BIT
#undef BYTES
#undef SIGNED
#undef WORDS
#undef STRIDE
