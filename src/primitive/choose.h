/* Which layout suits a page's values, whatever its levels need. */
#ifndef MINI_PRIMITIVE_CHOOSE_H
#define MINI_PRIMITIVE_CHOOSE_H

#include "primitive/encode.h"

/* The most bytes that one value takes in a chunk. For strings the first form is a guess, made
 * before they are gathered, and the second a bound that is exact wherever that matters. */
uint64_t mini_expected_longest(const mini_field *leaf);
uint64_t mini_longest_value(const mini_column_settings *settings, const mini_view *values);

/* Whether the values, `valid` of which are not null, should go in a full-zip page. */
bool mini_prefers_fullzip(const mini_column_settings *settings, const mini_view *values,
                          uint64_t valid, bool fits_in_chunks);

#endif
