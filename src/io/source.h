/* A host's source, with counters. It is reference-counted, and may be used from many threads. */
#ifndef MINI_IO_SOURCE_H
#define MINI_IO_SOURCE_H

#include "io/requester.h"
#include "io/store.h"

typedef struct mini_input {
  atomic_uint_fast64_t references;
  mini_context *context;
  mini_source source;
  mini_traffic traffic;
  mini_shared_store *store; /* that it came from, which is closed after it; or NULL */
  char name[];              /* its path in that store, for messages; or empty */
} mini_input;

/* Checks the host's struct and takes the source over; closes it on failure. `store` and `name` may
 * be NULL. */
mini_status mini_input_create(mini_context *context, const mini_source *source,
                              mini_shared_store *store, const char *name, mini_input **out,
                              mini_error *err);
mini_input *mini_input_retain(mini_input *input);
void mini_input_release(mini_input *input); /* accepts NULL */

/* Closes a host's source, whose struct has not been checked and may be NULL. */
void mini_source_discard(const mini_source *source);

static inline bool mini_input_is_local(const mini_input *input) {
  return input->source.flags & MINI_SOURCE_LOCAL;
}

/* Counts one round trip, for the input and for `requester` unless that is NULL. */
static inline void mini_input_count(mini_input *input, mini_requester *requester, size_t reads,
                                    uint64_t bytes) {
  mini_traffic_add(&input->traffic, reads, bytes);
  if (requester) mini_traffic_add(&requester->traffic, reads, bytes);
}

/* Puts the input's name, if it has one, before the message of a failure. Gives `status`. */
mini_status mini_input_locate(const mini_input *input, mini_status status, mini_error *err);

/* MINI_CORRUPT unless the range is inside the file. */
mini_status mini_input_check(const mini_input *input, uint64_t offset, uint64_t size,
                             mini_error *err);

#endif
