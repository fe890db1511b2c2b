/* Brings a page's values together, in the form that encoders take. */
#ifndef MINI_PRIMITIVE_GATHER_H
#define MINI_PRIMITIVE_GATHER_H

#include "arrow/rope.h"
#include "repdef/shred.h"

/* The first `count` entries of an Arrow dictionary, which earlier pages of the column have stored.
 */
typedef struct mini_stored_entries {
  const mini_view *entries; /* NULL if there are none */
  uint64_t count;
} mini_stored_entries;

/* Gives the values that `levels` lists, with `levels->valid` as their validity. That is the
 * input itself where it will do; otherwise it is a copy, which is left in `*copy` for the caller to
 * free, after a failure too. Batches with different dictionaries get one that is merged, and a
 * large one may lose the unused entries that are `stored`. */
mini_status mini_gather_values(mini_workspace *work, const mini_field *leaf,
                               const mini_levels *levels, mini_stored_entries stored,
                               mini_arena *arena, mini_array **copy, mini_rope *out);

#endif
