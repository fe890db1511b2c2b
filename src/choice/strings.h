/* How strings are coded one by one: with FSST, under general compression, or not at all. */
#ifndef MINI_CHOICE_STRINGS_H
#define MINI_CHOICE_STRINGS_H

#include "choice/hints.h"
#include "codec/common.h"

/* Whether a string is long enough for Zstandard to be the default. */
bool mini_is_long_string(uint64_t bytes);

/* Codes `strings` with FSST if that is asked for or pays; else it leaves `*coded` NULL. The caller
 * frees that, after a failure too. The table lies in `arena`. */
mini_status mini_choose_fsst(mini_workspace *work, const mini_rope *strings,
                             const mini_hints *hints, mini_arena *arena, mini_array **coded,
                             const uint8_t **symbols);

typedef struct mini_string_scheme {
  mini_scheme scheme; /* or 0 */
  bool are_noise;     /* a sample did not shrink under it, so FSST need not be tried */
} mini_string_scheme;

/* The scheme under which to compress each string of a full-zip page. */
mini_status mini_choose_string_scheme(mini_workspace *work, const mini_strings *strings,
                                      bool has_nulls, const mini_hints *hints,
                                      mini_string_scheme *out);

#endif
