/* On whose behalf sources and stores are called: one scan, or one blocking call. It counts what is
 * asked, and is where the host's threads signal that something has arrived.
 *
 * It is reference-counted, because an operation that is still pending keeps it past the scan's end.
 * Its mutex also guards the scan's driver, so that one wait serves for bytes and for other threads.
 */
#ifndef MINI_IO_REQUESTER_H
#define MINI_IO_REQUESTER_H

#include <pthread.h>

#include "base/context.h"

typedef struct mini_traffic {
  atomic_uint_fast64_t round_trips;
  atomic_uint_fast64_t reads;
  atomic_uint_fast64_t bytes;
} mini_traffic;

static inline void mini_traffic_add(mini_traffic *traffic, uint64_t reads, uint64_t bytes) {
  atomic_fetch_add_explicit(&traffic->round_trips, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&traffic->reads, reads, memory_order_relaxed);
  atomic_fetch_add_explicit(&traffic->bytes, bytes, memory_order_relaxed);
}

static inline mini_counters mini_traffic_counters(const mini_traffic *traffic) {
  return (mini_counters){.round_trips = atomic_load(&traffic->round_trips),
                         .reads = atomic_load(&traffic->reads),
                         .bytes = atomic_load(&traffic->bytes)};
}

typedef struct mini_requester {
  atomic_uint_fast64_t references;
  mini_context *context;
  void *user_data; /* the host's */
  mini_traffic traffic;
  bool short_of_memory;  /* it has met the memory limit, so reads are not joined over wide gaps */
  pthread_mutex_t mutex; /* guards the rest */
  pthread_cond_t changed;
  uint64_t reports; /* of reads and opens so far: a change means that work may be able to go on */
  mini_waker waker; /* to be called at the next report, if set */
} mini_requester;

mini_status mini_requester_create(mini_context *context, void *user_data, mini_requester **out);
mini_requester *mini_requester_retain(mini_requester *requester);
void mini_requester_release(mini_requester *requester); /* accepts NULL */

/* These two are called with the mutex held. */

/* Counts a report, and wakes whoever waits or polls. */
void mini_requester_signal(mini_requester *requester);

/* Waits for a change, but only for some milliseconds: a request to cancel signals nothing, since it
 * may come from a signal handler or a callback, and so has to be looked for. */
void mini_requester_wait(mini_requester *requester);

#endif
