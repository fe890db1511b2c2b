/* Kernels for AArch64, as in kernels.h. */
#ifndef MINI_KERNELS_NEON_H
#define MINI_KERNELS_NEON_H

#include "kernels/kernels.h"

void mini_neon_levels_with_bit(const uint16_t *levels, size_t count, unsigned bit, uint64_t *bits);
void mini_neon_levels_at_most(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits);
void mini_neon_in_range(const uint8_t *words, size_t count, size_t width, uint64_t low,
                        uint64_t span, uint64_t *bits);
void mini_neon_compact(const uint8_t *words, size_t count, const uint64_t *keep, size_t width,
                       uint8_t *out);

#endif
