/* The loops that turn masks over entries into Arrow's bitmaps and offsets. Masks are `words` long,
 * with their spare bits zero. Each loop has an AVX2 form, chosen by `cpu`, a mask of MINI_CPU_*. */
#ifndef MINI_REPDEF_MASKS_H
#define MINI_REPDEF_MASKS_H

#include "base/common.h"

uint64_t mini_mask_count(uint32_t cpu, const uint64_t *mask, size_t words);

/* The position of the set bit that has `skip` others before it, from word 0; or 64 * `words`. */
uint64_t mini_mask_select(uint32_t cpu, const uint64_t *mask, size_t words, uint64_t skip);

/* Packs the bits of `mask` at which `keep` is set into `out`, which has room for `words` + 1. */
void mini_mask_compress(uint32_t cpu, const uint64_t *mask, const uint64_t *keep, size_t words,
                        uint64_t *out);

/* Writes an offset of `width` bytes for each bit of `lists`: `first`, plus the bits of `items`
 * before it. It may write MINI_SLACK bytes too many. */
void mini_mask_offsets(uint32_t cpu, const uint64_t *lists, const uint64_t *items, size_t words,
                       uint64_t first, size_t width, uint8_t *out);

#endif
