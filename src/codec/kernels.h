/* The inner loops, one table for each instruction set. Kernels check nothing and allocate nothing.
 * Pointers need no alignment. The portable table defines the right answer.
 *
 * Arrays of four are indexed by mini_width_index(): values of 1, 2, 4 and 8 bytes. */
#ifndef MINI_CODEC_KERNELS_H
#define MINI_CODEC_KERNELS_H

#include "base/common.h"

enum { MINI_GROUP = 1024 }; /* values that are bit-packed together */

static inline unsigned mini_width_index(size_t bytes) { return (unsigned)__builtin_ctzll(bytes); }

typedef struct mini_kernels {
  const char *name;
  /* One group, from or to 128 * `bits` bytes; `bits` is 0 to the width. Packing cuts each value to
   * its low `bits`. Nothing outside the group is touched. */
  void (*pack[4])(const uint8_t *values, unsigned bits, uint8_t *packed);
  void (*unpack[4])(const uint8_t *packed, unsigned bits, uint8_t *values);
  /* Sets bit i of `bits` exactly if levels[i] <= `most`. It writes whole words, with the spare bits
   * of the last one zero, and may read to the end of that word's 64 levels. */
  void (*levels_at_most)(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits);
} mini_kernels;

extern const mini_kernels mini_kernels_avx2; /* on x86-64 only */

/* `cpu` is a mask of MINI_CPU_*. */
const mini_kernels *mini_kernels_for(uint32_t cpu);

#endif
