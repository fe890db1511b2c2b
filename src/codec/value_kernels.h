/* Loops over words (values of 1, 2, 4 or 8 bytes) and offsets, one table for each instruction set.
 * They allocate nothing, need no alignment, and stay inside their arguments unless they say so. */
#ifndef MINI_CODEC_VALUE_KERNELS_H
#define MINI_CODEC_VALUE_KERNELS_H

#include "codec/workspace.h"

typedef struct mini_word_counts {
  uint64_t any;     /* the OR of the words */
  uint64_t changes; /* words that differ from the one before */
} mini_word_counts;

typedef struct mini_extremes {
  int64_t least;
  int64_t most;
} mini_extremes;

typedef struct mini_value_kernels {
  /* `count` is at least 1. */
  mini_word_counts (*count)(const uint8_t *words, size_t count, size_t width);
  mini_extremes (*extremes)(const uint8_t *words, size_t count, size_t width); /* as signed */
  uint64_t (*any)(const uint8_t *words, size_t count, size_t width);           /* their OR */
  /* flags[i] is 1 if words i and i + 1 differ, else 0. It reads count + 1 words. */
  void (*mark_changes)(const uint8_t *words, size_t count, size_t width, uint8_t *flags);
  /* Writes `runs` runs, and up to MINI_SLACK bytes more. */
  void (*fill_runs)(const uint8_t *words, const uint8_t *lengths, size_t runs, size_t width,
                    uint8_t *out);
  uint64_t (*sum_bytes)(const uint8_t *bytes, size_t count);
  /* Copies words to 32 bits, and gives the largest. */
  uint64_t (*widen)(const uint8_t *words, size_t count, size_t width, uint32_t *out);
  void (*narrow)(const uint32_t *numbers, size_t count, size_t width, uint8_t *out);

  /* The rest take widths of 4 and 8. Byte j of word i is at planes[j * stride + i]. */
  void (*split)(const uint8_t *words, size_t count, size_t width, uint8_t *planes);
  void (*unsplit)(const uint8_t *planes, size_t stride, size_t count, size_t width, uint8_t *words);
  /* These read count + 1 offsets, and tell whether they never decrease. The second also writes all
   * but the first to `out`, with `shift` added. */
  bool (*ordered)(const uint8_t *offsets, size_t count, size_t width);
  bool (*rebase)(const uint8_t *offsets, size_t count, size_t width, uint64_t shift, uint8_t *out);
  /* The shortest and longest of `count` strings, at least 1, whose offsets are in order. */
  mini_extremes (*lengths)(const uint8_t *offsets, size_t count, size_t width);
  /* Writes first, first + step, first + 2 * step, ... */
  void (*ramp)(uint64_t first, uint64_t step, size_t count, size_t width, uint8_t *out);
} mini_value_kernels;

/* `cpu` is a mask of MINI_CPU_*. */
const mini_value_kernels *mini_value_kernels_for(uint32_t cpu);

static inline const mini_value_kernels *mini_loops(const mini_workspace *work) {
  return mini_value_kernels_for(work->context->cpu);
}

#endif
