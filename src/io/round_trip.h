/* One round trip to a source, which fetches some ranges into memory of its own. */
#ifndef MINI_IO_ROUND_TRIP_H
#define MINI_IO_ROUND_TRIP_H

#include "io/operation.h"
#include "io/source.h"

typedef struct mini_round_trip {
  mini_operation operation;
  mini_request request; /* the ranges, cut at the source's `max_read_bytes` */
  mini_input *input;
  uint8_t *bytes; /* the ranges back to back, then MINI_SLACK more */
  uint64_t size;
  uint64_t capacity;
  atomic_bool *arrived;          /* for each read */
  struct mini_round_trip *older; /* the owner's */
} mini_round_trip;

/* `ranges` are ascending, disjoint, not empty and inside the file. End it with
 * mini_operation_abandon(). */
mini_status mini_round_trip_create(mini_input *input, mini_requester *requester,
                                   const mini_range *ranges, size_t count, mini_round_trip **out);

/* Hands it to the source's `submit`, or defers it. */
void mini_round_trip_start(mini_round_trip *trip);

/* Whether bytes that it was to fetch have come. Any thread may ask. */
bool mini_round_trip_has(const mini_round_trip *trip, mini_range bytes);

/* Fills one read, and blocks until then. A range outside the file gives MINI_CORRUPT. `requester`
 * may be NULL. */
mini_status mini_input_read(mini_input *input, mini_requester *requester, mini_read read,
                            mini_error *err);

#endif
