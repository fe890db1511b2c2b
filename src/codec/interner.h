/* Numbers distinct values in order of first appearance, gathering them in an array. */
#ifndef MINI_CODEC_INTERNER_H
#define MINI_CODEC_INTERNER_H

#include "arrow/array.h"

typedef struct mini_interner {
  mini_array *values; /* the caller's: bool, fixed or binary, without nulls */
  mini_buffer slots;
  uint64_t indexed; /* how many of `values` are in `slots` */
  uint64_t salt;    /* of the hash; no number depends on it */
} mini_interner;

/* Allocates nothing. Values that are in the array already, or are appended to it later by others,
 * keep their numbers, repeats and all. */
void mini_interner_init(mini_interner *interner, mini_array *values);
void mini_interner_free(mini_interner *interner); /* harmless on a zeroed one */

/* The number of slot `slot` of `from`, which is appended, as valid, if it is new. */
mini_status mini_intern(mini_interner *interner, const mini_view *from, uint64_t slot,
                        uint64_t *number);

/* The same for a value's bytes. */
mini_status mini_intern_bytes(mini_interner *interner, mini_bytes value, uint64_t *number);

/* Looks a value up among those that were interned, of which there is at least one. `known` is a
 * view of them all. */
bool mini_interner_find(const mini_interner *interner, const mini_view *known, mini_bytes value,
                        uint64_t *number);

#endif
