/* Tells which values are among many keys, at a cost that does not grow with their number. */
#ifndef MINI_FILTER_LOOKUP_H
#define MINI_FILTER_LOOKUP_H

#include "filter/domain.h"
#include "kernels/kernels.h"

enum { MINI_LOOKUP_BLOCK = 512 }; /* the most values in a call */

typedef struct mini_lookup mini_lookup;

/* `keys` are ascending, at least one, and outlive the result. It tells them apart by their tails
 * if `by_tail`, and else by their heads. */
mini_status mini_lookup_create(const mini_key *keys, size_t count, bool by_tail, mini_arena *arena,
                               const mini_lookup **out);

/* Each flips the bit of every value that is found. */
void mini_lookup_heads(const mini_lookup *lookup, const int64_t *heads, size_t count,
                       uint64_t *bits);
void mini_lookup_tails(const mini_lookup *lookup, const mini_bytes *tails, size_t count,
                       uint64_t *bits);

#endif
