/* Finds rows by their addresses or stable ids. The results are *physical keys*: they count all the
 * rows of all the fragments, deleted ones included. An unknown row is MINI_INVALID_ARGUMENT. */
#ifndef MINI_DATASET_KEYS_H
#define MINI_DATASET_KEYS_H

#include "dataset/dataset.h"

/* It reads nothing, and so gives the key of a deleted row too. `keys` may be `addresses`. */
mini_status mini_keys_of_addresses(const mini_dataset *dataset, const uint64_t *addresses,
                                   size_t count, mini_arena *scratch, uint64_t *keys,
                                   mini_error *err);

/* It may block. Of `options` it uses `context`, `cancel` and `user_data`. */
mini_status mini_keys_of_ids(mini_dataset *dataset, const uint64_t *ids, size_t count,
                             const mini_read_options *options, mini_arena *scratch, uint64_t *keys,
                             mini_error *err);

#endif
