/* A source that does not block, and that delays, reorders and fails its reads by a seed. Its reads
 * are completed either by the test, one at a time, or by threads of its own. */
#ifndef MINI_TESTS_SIMULATED_H
#define MINI_TESTS_SIMULATED_H

#include <pthread.h>

#include "support/tables.h"

typedef struct simulated_read {
  mini_request *request;
  size_t index;
  bool cancelled;
} simulated_read;

/* Start with a zeroed one, and set `bytes` and what else is wanted before simulated_start(). */
typedef struct simulated {
  mini_bytes bytes;
  dice dice;
  uint64_t max_read_bytes;
  bool in_order;            /* complete the oldest read first */
  bool ignores_cancel;      /* as a host may */
  atomic_uint failure_odds; /* one read in this many fails; 0: none */
  atomic_bool stalled;      /* its threads complete only what is cancelled */
  atomic_uint failures, cancels, closes;
  /* Private: */
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  simulated_read *pending;
  size_t count, capacity;
  pthread_t threads[4];
  size_t thread_count;
  bool stopping;
} simulated;

void simulated_start(simulated *self, size_t threads);
void simulated_stop(simulated *self); /* completes all that is pending first */

mini_source simulated_source(simulated *self);

/* Opens it as a file, completing the reads of that itself if it has no threads. */
mini_file *simulated_open(simulated *self, mini_context *context);

/* Completes one pending read; false if there is none. */
bool simulated_step(simulated *self);

/* The reads that are pending; with a `user_data`, only those of requests that carry it. */
size_t simulated_pending(simulated *self, const void *user_data);

#endif
