/* Numbers as text. */
#ifndef MINI_TOOLS_NUMBER_H
#define MINI_TOOLS_NUMBER_H

#include "text.h"

void add_unsigned(text *out, uint64_t value);
void add_signed(text *out, int64_t value);

/* A float of 2, 4 or 8 bytes, in the fewest digits that read back as the same float. NaN and the
 * infinities are spelled out, between `quote`s. */
void add_float(text *out, double value, size_t width, const char *quote);

void add_count(text *out, uint64_t count);                       /* "1,234" */
void add_count_of(text *out, uint64_t count, const char *thing); /* "1 row", "1,234 rows" */
void add_size(text *out, uint64_t bytes);                        /* "1.2 KiB" */

#endif
