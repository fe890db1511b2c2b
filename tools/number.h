/* Numbers as text. Values are read from memory as Arrow stores them, at any alignment. */
#ifndef MINI_TOOLS_NUMBER_H
#define MINI_TOOLS_NUMBER_H

#include "text.h"

/* `width` is 1, 2, 4 or 8 bytes. */
uint64_t load_unsigned(const uint8_t *at, size_t width);
int64_t load_signed(const uint8_t *at, size_t width);

static inline uint64_t magnitude(int64_t value) {
  return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

void add_unsigned(text *out, uint64_t value);
void add_signed(text *out, int64_t value);

/* A float of 2, 4 or 8 bytes, in the fewest digits that read back as the same float. NaN and the
 * infinities are spelled out, between `quote`s. */
void add_float(text *out, const uint8_t *at, size_t width, const char *quote);

/* A two's complement integer of 4, 8, 16 or 32 bytes, over 10^`scale`, exactly. */
void add_decimal(text *out, const uint8_t *at, size_t width, int32_t scale);

void add_count(text *out, uint64_t count);                       /* "1,234" */
void add_count_of(text *out, uint64_t count, const char *thing); /* "1 row", "1,234 rows" */
void add_size(text *out, uint64_t bytes);                        /* "1.2 KiB" */

#endif
