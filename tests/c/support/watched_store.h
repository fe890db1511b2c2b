/* A local dataset seen through a store that counts, fails on demand, stands in for one object, and
 * can complete its work later and out of order. Start with a zeroed one, and set what is wanted. */
#ifndef MINI_TESTS_WATCHED_STORE_H
#define MINI_TESTS_WATCHED_STORE_H

#include "support/tables.h"

#define GOLDEN_DATASETS MINI_TEST_DATA "/datasets/lance-15.0.0"

typedef struct watched_store {
  const char *path;
  uint64_t flags; /* MINI_STORE_* */
  bool cannot_list;
  bool submits; /* it has `submit_open` and `submit` in place of `open` and `read` */
  bool defers;  /* and those wait for watched_store_step(), which is for one thread */
  /* Any path that holds this text is served from `replacement`, or is missing if that is NULL. */
  const char *replaced;
  mini_bytes replacement;
  fuse fuse; /* counts opens, round trips and listings */
  atomic_int data_files_opened, open_sources, most_open_sources, open_stores;
  dice dice;
  /* Private: */
  mini_store inner;
  struct deferred *pending;
  size_t pending_count;
} watched_store;

/* It aborts if it is asked for a path that is not plain. */
mini_store watched_store_of(watched_store *self);

/* Completes one open or round trip, chosen by the dice; false if none is pending. */
bool watched_store_step(watched_store *self);

/* Completes all that is pending now, as one round of a network would; false if there is nothing. */
bool watched_store_round(watched_store *self);

#endif
