/* UTF-8 validation. Nothing here reads outside the given bytes. */
#ifndef MINI_KERNELS_UTF8_H
#define MINI_KERNELS_UTF8_H

#include "base/utf8.h"

/* `cpu` is a mask of MINI_CPU_*. */
bool mini_utf8_valid(uint32_t cpu, const uint8_t *data, size_t size);

/* Whether each of `count` strings is valid by itself. `offsets` has count + 1 entries of `width`
 * bytes (4 or 8), which the caller has found to be in order and inside `data`. */
bool mini_utf8_strings_valid(uint32_t cpu, const uint8_t *data, const uint8_t *offsets,
                             size_t width, uint64_t count);

#endif
