/* Which layout suits a page's values, whatever its levels need. */
#ifndef MINI_CHOICE_LAYOUT_H
#define MINI_CHOICE_LAYOUT_H

#include "arrow/rope.h"
#include "choice/hints.h"

typedef struct mini_column_settings {
  const mini_field *leaf;
  mini_hints hints;
  uint32_t format;
  bool checksums;
  bool statistics;
} mini_column_settings;

/* The most bytes that one value takes in a chunk. For strings the first form is a guess, made
 * before they are gathered, and the second a bound that is exact wherever that matters. */
uint64_t mini_expected_longest(const mini_field *leaf);
uint64_t mini_longest_value(const mini_column_settings *settings, const mini_rope *values);

/* Whether the values, `valid` of which are not null, should go in a full-zip page. */
bool mini_prefers_fullzip(const mini_column_settings *settings, const mini_rope *values,
                          uint64_t valid, bool fits_in_chunks);

/* Whether values that fit no chunk should go in a dictionary, even if none of them repeats. */
bool mini_prefers_keys(const mini_field *leaf);

/* Whether a constant page can hold the values, and is the smallest form for them. */
bool mini_prefers_constant(const mini_column_settings *settings, const mini_rope *values,
                           bool has_levels);

#endif
