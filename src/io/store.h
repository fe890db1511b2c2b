/* A host's store. It is reference-counted, and may be used from many threads. */
#ifndef MINI_IO_STORE_H
#define MINI_IO_STORE_H

#include "base/context.h"

typedef struct mini_shared_store {
  atomic_uint_fast64_t references;
  mini_context *context;
  mini_store host;
} mini_shared_store;

/* Checks the host's struct and takes the store over; closes it on failure. */
mini_status mini_shared_store_create(mini_context *context, const mini_store *store,
                                     mini_shared_store **out, mini_error *err);
mini_shared_store *mini_shared_store_retain(mini_shared_store *store); /* accepts NULL */
void mini_shared_store_release(mini_shared_store *store);              /* accepts NULL */

/* Closes a host's store, whose struct has not been checked and may be NULL. */
void mini_store_discard(const mini_store *store);

/* Lists a folder, and may block. One that is not there is empty. `flags` are MINI_LIST_*, and
 * `cancel` may be NULL. `visit` sets `*stop` if it wants no more; its failure ends the listing. */
typedef mini_status (*mini_store_visit)(void *state, const mini_store_entry *entry, bool *stop,
                                        mini_error *err);
mini_status mini_store_list(mini_shared_store *store, const char *folder, uint64_t flags,
                            mini_store_visit visit, void *state, const mini_cancel *cancel,
                            mini_error *err);

#endif
