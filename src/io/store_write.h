/* Creating and removing the objects of a store that has those callbacks. Failures name the path. */
#ifndef MINI_IO_STORE_WRITE_H
#define MINI_IO_STORE_WRITE_H

#include "io/store.h"

/* `flags` are MINI_CREATE_*, and `size` may be MINI_SIZE_UNKNOWN. The sink is not yet checked. */
mini_status mini_store_create(mini_shared_store *store, const char *path, uint64_t size,
                              uint64_t flags, mini_sink *out, mini_error *err);

/* Creates a whole object. `*sent` tells whether a failure came so late that the object may exist.
 * The store's MINI_ALREADY_EXISTS and MINI_OUTCOME_UNKNOWN are passed on. */
mini_status mini_store_put(mini_shared_store *store, const char *path, mini_bytes bytes,
                           uint64_t flags, bool *sent, mini_error *err);

/* One that is not there counts as removed. */
mini_status mini_store_remove(mini_shared_store *store, const char *path, mini_error *err);

/* The same where an object that stays does no harm, and another failure is to be reported. */
void mini_store_try_remove(mini_shared_store *store, const char *path);

#endif
