/* Loops over words and offsets. Each has a body for each width, since the compiler vectorises only
 * arithmetic in the words' own type. Part of loops.h. */

static inline uint8_t mini_load8(const void *at) { return *(const uint8_t *)at; }
static inline void mini_store8(void *at, uint8_t value) { *(uint8_t *)at = value; }

/* Counters as narrow as the words keep the vectors full, so they are emptied this often. */
enum { COUNTED_AT_ONCE = 224 };

#define DEFINE_WORD_LOOPS(N)                                                                       \
  MINI_INLINE mini_word_counts count##N(const uint8_t *words, size_t count) {                      \
    uint##N##_t any = mini_load##N(words);                                                         \
    uint64_t same = 0;                                                                             \
    for (size_t start = 1; start < count;) {                                                       \
      size_t stop = mini_min(count, start + ((N) == 8 ? COUNTED_AT_ONCE : 32768));                 \
      uint##N##_t equal = 0;                                                                       \
      for (size_t i = start; i < stop; i++) {                                                      \
        uint##N##_t word = mini_load##N(words + i * ((N) / 8));                                    \
        any |= word;                                                                               \
        equal = (uint##N##_t)(equal + (word == mini_load##N(words + (i - 1) * ((N) / 8))));        \
      }                                                                                            \
      same += equal;                                                                               \
      start = stop;                                                                                \
    }                                                                                              \
    return (mini_word_counts){any, count - 1 - same};                                              \
  }                                                                                                \
  MINI_INLINE mini_extremes extremes##N(const uint8_t *words, size_t count) {                      \
    int##N##_t least = INT##N##_MAX;                                                               \
    int##N##_t most = INT##N##_MIN;                                                                \
    for (size_t i = 0; i < count; i++) {                                                           \
      int##N##_t word = (int##N##_t)mini_load##N(words + i * ((N) / 8));                           \
      if (word < least) least = word;                                                              \
      if (word > most) most = word;                                                                \
    }                                                                                              \
    return (mini_extremes){least, most};                                                           \
  }                                                                                                \
  MINI_INLINE uint64_t any##N(const uint8_t *words, size_t count) {                                \
    uint##N##_t any = 0;                                                                           \
    for (size_t i = 0; i < count; i++) any |= mini_load##N(words + i * ((N) / 8));                 \
    return any;                                                                                    \
  }                                                                                                \
  MINI_INLINE uint64_t largest##N(const uint8_t *words, size_t count) {                            \
    uint##N##_t most = 0;                                                                          \
    for (size_t i = 0; i < count; i++) {                                                           \
      uint##N##_t word = mini_load##N(words + i * ((N) / 8));                                      \
      if (word > most) most = word;                                                                \
    }                                                                                              \
    return most;                                                                                   \
  }                                                                                                \
  MINI_INLINE void mark_changes##N(const uint8_t *restrict words, size_t count,                    \
                                   uint8_t *restrict flags) {                                      \
    for (size_t i = 0; i < count; i++) {                                                           \
      flags[i] = mini_load##N(words + i * ((N) / 8)) != mini_load##N(words + (i + 1) * ((N) / 8)); \
    }                                                                                              \
  }                                                                                                \
  MINI_INLINE void fill_runs##N(const uint8_t *restrict words, const uint8_t *restrict lengths,    \
                                size_t runs, uint8_t *restrict out) {                              \
    for (size_t run = 0; run < runs; run++) {                                                      \
      uint##N##_t word = mini_load##N(words + run * ((N) / 8));                                    \
      uint8_t *end = out + (size_t)lengths[run] * ((N) / 8);                                       \
      do {                                                                                         \
        mini_prefetch_output(out);                                                                 \
        for (size_t at = 0; at < MINI_SLACK; at += (N) / 8) mini_store##N(out + at, word);         \
        out += MINI_SLACK;                                                                         \
      } while (out < end);                                                                         \
      out = end;                                                                                   \
    }                                                                                              \
  }                                                                                                \
  MINI_INLINE uint64_t widen##N(const uint8_t *restrict words, size_t count,                       \
                                uint32_t *restrict out) {                                          \
    uint##N##_t most = 0;                                                                          \
    for (size_t i = 0; i < count; i++) {                                                           \
      uint##N##_t word = mini_load##N(words + i * ((N) / 8));                                      \
      if (word > most) most = word;                                                                \
      out[i] = (uint32_t)word;                                                                     \
    }                                                                                              \
    return most;                                                                                   \
  }                                                                                                \
  MINI_INLINE void narrow##N(const uint32_t *restrict numbers, size_t count,                       \
                             uint8_t *restrict out) {                                              \
    for (size_t i = 0; i < count; i++)                                                             \
      mini_store##N(out + i * ((N) / 8), (uint##N##_t)numbers[i]);                                 \
  }

#define DEFINE_WIDE_LOOPS(N)                                                                   \
  MINI_INLINE void split##N(const uint8_t *restrict words, size_t count,                       \
                            uint8_t *restrict planes) {                                        \
    for (size_t byte = 0; byte < (N) / 8; byte++) {                                            \
      for (size_t i = 0; i < count; i++) {                                                     \
        planes[byte * count + i] = (uint8_t)(mini_load##N(words + i * ((N) / 8)) >> 8 * byte); \
      }                                                                                        \
    }                                                                                          \
  }                                                                                            \
  MINI_INLINE void unsplit##N(const uint8_t *restrict planes, size_t stride, size_t count,     \
                              uint8_t *restrict words) {                                       \
    for (size_t i = 0; i < count; i++) {                                                       \
      for (size_t byte = 0; byte < (N) / 8; byte++) {                                          \
        words[i * ((N) / 8) + byte] = planes[byte * stride + i];                               \
      }                                                                                        \
    }                                                                                          \
  }                                                                                            \
  MINI_INLINE bool rebase##N(const uint8_t *restrict offsets, size_t count, uint64_t shift,    \
                             uint8_t *restrict out, bool write) {                              \
    uint##N##_t falls = 0;                                                                     \
    for (size_t i = 0; i < count; i++) {                                                       \
      uint##N##_t end = mini_load##N(offsets + (i + 1) * ((N) / 8));                           \
      falls |= end < mini_load##N(offsets + i * ((N) / 8));                                    \
      if (write) mini_store##N(out + i * ((N) / 8), end + (uint##N##_t)shift);                 \
    }                                                                                          \
    return !falls;                                                                             \
  }                                                                                            \
  MINI_INLINE mini_extremes lengths##N(const uint8_t *offsets, size_t count) {                 \
    uint##N##_t least = UINT##N##_MAX;                                                         \
    uint##N##_t most = 0;                                                                      \
    for (size_t i = 0; i < count; i++) {                                                       \
      const uint8_t *at = offsets + i * ((N) / 8);                                             \
      uint##N##_t length = mini_load##N(at + (N) / 8) - mini_load##N(at);                      \
      if (length < least) least = length;                                                      \
      if (length > most) most = length;                                                        \
    }                                                                                          \
    return (mini_extremes){(int64_t)least, (int64_t)most};                                     \
  }                                                                                            \
  MINI_INLINE void ramp##N(uint64_t first, uint64_t step, size_t count, uint8_t *out) {        \
    uint##N##_t next = (uint##N##_t)first;                                                     \
    for (size_t i = 0; i < count; i++, next += (uint##N##_t)step) {                            \
      mini_store##N(out + i * ((N) / 8), next);                                                \
    }                                                                                          \
  }

DEFINE_WORD_LOOPS(8)
DEFINE_WORD_LOOPS(16)
DEFINE_WORD_LOOPS(32)
DEFINE_WORD_LOOPS(64)
DEFINE_WIDE_LOOPS(32)
DEFINE_WIDE_LOOPS(64)

KERNEL uint64_t sum_bytes(const uint8_t *bytes, size_t count) {
  uint64_t total = 0;
  for (size_t start = 0; start < count; start += 256) {
    size_t stop = mini_min(count, start + 256);
    uint16_t sum = 0;
    for (size_t i = start; i < stop; i++) sum = (uint16_t)(sum + bytes[i]);
    total += sum;
  }
  return total;
}

#define WIDE(loop, ...) (width == 4 ? loop##32(__VA_ARGS__) : loop##64(__VA_ARGS__))
#define WORD(loop, ...) \
  (width == 1 ? loop##8(__VA_ARGS__) : width == 2 ? loop##16(__VA_ARGS__) : WIDE(loop, __VA_ARGS__))

KERNEL mini_word_counts count_words(const uint8_t *words, size_t n, size_t width) {
  return WORD(count, words, n);
}

KERNEL mini_extremes extremes(const uint8_t *words, size_t n, size_t width) {
  return WORD(extremes, words, n);
}

KERNEL uint64_t any(const uint8_t *words, size_t n, size_t width) { return WORD(any, words, n); }

KERNEL uint64_t largest(const uint8_t *words, size_t n, size_t width) {
  return WORD(largest, words, n);
}

KERNEL void mark_changes(const uint8_t *words, size_t n, size_t width, uint8_t *flags) {
  WORD(mark_changes, words, n, flags);
}

KERNEL void fill_runs(const uint8_t *words, const uint8_t *lengths, size_t runs, size_t width,
                      uint8_t *out) {
  WORD(fill_runs, words, lengths, runs, out);
}

KERNEL uint64_t widen(const uint8_t *words, size_t n, size_t width, uint32_t *out) {
  return WORD(widen, words, n, out);
}

KERNEL void narrow(const uint32_t *numbers, size_t n, size_t width, uint8_t *out) {
  WORD(narrow, numbers, n, out);
}

KERNEL void split(const uint8_t *words, size_t n, size_t width, uint8_t *planes) {
  WIDE(split, words, n, planes);
}

KERNEL void unsplit(const uint8_t *planes, size_t stride, size_t n, size_t width, uint8_t *words) {
  WIDE(unsplit, planes, stride, n, words);
}

KERNEL bool ordered(const uint8_t *offsets, size_t n, size_t width) {
  return WIDE(rebase, offsets, n, 0, NULL, false);
}

KERNEL bool rebase(const uint8_t *offsets, size_t n, size_t width, uint64_t shift, uint8_t *out) {
  return WIDE(rebase, offsets, n, shift, out, true);
}

KERNEL mini_extremes lengths(const uint8_t *offsets, size_t n, size_t width) {
  return WIDE(lengths, offsets, n);
}

KERNEL void ramp(uint64_t first, uint64_t step, size_t n, size_t width, uint8_t *out) {
  WIDE(ramp, first, step, n, out);
}
