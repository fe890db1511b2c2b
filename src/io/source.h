/* A host's source, with counters. It may be used from many threads. */
#ifndef MINI_IO_SOURCE_H
#define MINI_IO_SOURCE_H

#include "base/context.h"

typedef struct mini_input {
  mini_source source;
  atomic_uint_fast64_t round_trips;
  atomic_uint_fast64_t reads;
  atomic_uint_fast64_t bytes;
} mini_input;

/* Checks the host's struct and takes the source over; closes it on failure. */
mini_status mini_input_open(mini_input *input, const mini_source *source, mini_error *err);
void mini_input_close(mini_input *input); /* harmless on a zeroed one */

static inline bool mini_input_is_local(const mini_input *input) {
  return input->source.flags & MINI_SOURCE_LOCAL;
}

/* MINI_CORRUPT unless the range is inside the file. */
mini_status mini_input_check(const mini_input *input, uint64_t offset, uint64_t size,
                             mini_error *err);

/* One round trip for ranges that are ascending, disjoint and not empty, cut at the source's
 * `max_read_bytes` (`context` is for that list). A range outside the file gives MINI_CORRUPT. */
mini_status mini_input_read(mini_input *input, mini_context *context, const mini_read *reads,
                            size_t count, mini_error *err);

#endif
