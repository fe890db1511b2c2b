/* The choice of how a full-zip page's values are stored. */
#ifndef MINI_CHOICE_VALUES_H
#define MINI_CHOICE_VALUES_H

#include "choice/hints.h"
#include "codec/value_codec.h"

/* Chooses a codec and applies it. `values` is as for a chunk encoder, but a packed struct may have
 * children of any width. Descriptions lie in `arena`. `has_nulls` rules out what Lance then fails
 * to read. */
mini_status mini_values_encode(mini_workspace *work, const mini_view *values, bool has_nulls,
                               const mini_hints *hints, uint32_t format, mini_arena *arena,
                               mini_stored_values *out);

#endif
