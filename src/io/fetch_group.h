/* All that one unit of work wants or holds, from any number of sources and stores.
 *
 * Work that needs bytes is written as straight-line code that can be run again. It names what it
 * needs through the group. What is local comes on the spot. Anything else is noted, and gives
 * MINI_PENDING. The code should then go on to name all else that it can (mini_defer_pending()), and
 * return MINI_PENDING. Its caller starts one round for all that was noted, and runs the code again
 * once that has ended. One thread may use a group at a time. */
#ifndef MINI_IO_FETCH_GROUP_H
#define MINI_IO_FETCH_GROUP_H

#include "io/fetch.h"
#include "io/store.h"

typedef struct mini_fetch_group {
  mini_requester *requester;
  const mini_miss_handler *on_miss; /* for its fetchers; may be NULL */
  /* Private: */
  struct mini_group_entry *entries; /* oldest first */
  struct mini_group_entry *newest;
  struct mini_group_entry *index;
} mini_fetch_group;

/* The caller keeps `requester` alive. */
static inline mini_fetch_group mini_group_empty(mini_requester *requester) {
  return (mini_fetch_group){.requester = requester};
}

/* Drops all that it holds, cancels what is pending, and leaves it empty. */
void mini_group_clear(mini_fetch_group *group);

/* The group's fetcher for `input`, which the group then keeps alive. Threads may share the group if
 * they only ask for fetchers that it has, and those are sealed. */
mini_status mini_group_fetcher(mini_fetch_group *group, mini_input *input, mini_fetcher **out);

/* Opens an object of a store, or gives MINI_PENDING. Asked again for the same path, it gives the
 * same result, which may be a failure that names the path. The input is the group's: retain it to
 * keep it. Its `name` is the path. `size` and `flags` are as in mini_open_request. */
mini_status mini_group_open(mini_fetch_group *group, mini_shared_store *store, const char *path,
                            uint64_t size, uint64_t flags, mini_input **out, mini_error *err);

/* Opens an object outside any group, and blocks until then. `requester` may be NULL. */
mini_status mini_store_open_input(mini_shared_store *store, mini_requester *requester,
                                  const char *path, uint64_t size, uint64_t flags, mini_input **out,
                                  mini_error *err);

/* ---- For whoever runs the rounds ---- */

void mini_group_seal(mini_fetch_group *group, bool sealed);
bool mini_group_has_wants(const mini_fetch_group *group);

/* The bytes that it would hold after another round. */
uint64_t mini_group_planned_bytes(mini_fetch_group *group);

/* Forgets what is wanted, and keeps what is at hand. */
void mini_group_drop_wants(mini_fetch_group *group);

/* Starts a round for all that is wanted. It calls the host, so it is for the library's caller. */
mini_status mini_group_start(mini_fetch_group *group);

/* MINI_PENDING until the round has ended, or the failure of a read as soon as there is one. */
mini_status mini_group_result(const mini_fetch_group *group, mini_error *err);

void mini_group_each_fetcher(mini_fetch_group *group, void (*visit)(mini_fetcher *fetcher));

/* Whether the round has a blocking operation that no thread has begun. */
bool mini_group_is_unclaimed(const mini_fetch_group *group);

/* Performs one blocking operation of the round that no thread has begun; false if there is none. */
bool mini_group_perform(mini_fetch_group *group);

/* Starts a round and blocks until it has ended. `cancel` may be NULL. */
mini_status mini_group_round(mini_fetch_group *group, const mini_cancel *cancel, mini_error *err);

/* For a caller that may block: runs `work` with a new group, and rounds, until it gives anything
 * but MINI_PENDING. `cancel` may be NULL. */
typedef mini_status (*mini_fetching_work)(void *state, mini_fetch_group *group, mini_error *err);
mini_status mini_run_fetching(mini_context *context, const mini_cancel *cancel,
                              mini_fetching_work work, void *state, mini_error *err);

#endif
