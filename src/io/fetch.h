/* How decoders get bytes. They name a range, and never call a source themselves.
 *
 * From a local source the range is read on the spot, by whichever thread asks. From any other, a
 * read goes in two steps. First every column is *rehearsed* on the calling thread: ranges that are
 * not at hand are noted and give MINI_PENDING, mini_fetcher_round() fetches them all in one round
 * trip, and that is repeated until nothing is pending. Then the columns are decoded, on any number
 * of threads, from what is at hand. */
#ifndef MINI_IO_FETCH_H
#define MINI_IO_FETCH_H

#include "base/buffer.h"
#include "io/source.h"

/* A local read may span a gap this long, as copying it costs about as much as another read. */
enum { MINI_LOCAL_GAP_BYTES = 4096 };

typedef struct mini_fetcher {
  mini_input *input;
  mini_context *context;
  bool gathering;     /* reads go in rounds; starts as "the source is not local" */
  bool sealed;        /* threads share it, so a range that is not at hand is not noted */
  mini_buffer wanted; /* mini_range, in any order */
  mini_buffer held;   /* what is at hand */
  uint64_t held_bytes;
  struct mini_fetched_block *blocks; /* the memory of each round */
} mini_fetcher;

void mini_fetcher_init(mini_fetcher *fetcher, mini_context *context, mini_input *input);
void mini_fetcher_free(mini_fetcher *fetcher); /* harmless on a zeroed one */

/* Gives `size` bytes at `offset`, followed by MINI_SLACK readable bytes. They lie in `scratch`,
 * which is overwritten, or in the fetcher. A range outside the file gives MINI_CORRUPT, before any
 * allocation. An empty range is always at hand, and has a pointer that is not NULL. */
mini_status mini_fetch(mini_fetcher *fetcher, uint64_t offset, uint64_t size, mini_buffer *scratch,
                       mini_bytes *out, mini_error *err);

/* The same, into the caller's memory. */
mini_status mini_fetch_into(mini_fetcher *fetcher, uint64_t offset, uint64_t size, uint8_t *into,
                            mini_error *err);

/* For a rehearsal that does not need to see the bytes: notes the range unless it is at hand, and
 * gives MINI_OK either way. */
mini_status mini_fetch_later(mini_fetcher *fetcher, uint64_t offset, uint64_t size,
                             mini_error *err);

static inline bool mini_fetcher_has_wants(const mini_fetcher *fetcher) {
  return fetcher->wanted.size != 0;
}

/* Fetches all that is wanted in one round trip, coalesced by the source's gap. Each range that was
 * asked for is then at hand in one piece. Nothing is wanted afterwards, even after a failure. */
mini_status mini_fetcher_round(mini_fetcher *fetcher, mini_error *err);

/* Drops what is at hand and what is wanted. */
void mini_fetcher_clear(mini_fetcher *fetcher);

/* Sorts ranges in place, joins those at most `gap` apart, drops empty ones, and gives the new
 * count. It allocates nothing, which the C library's qsort may. */
size_t mini_ranges_coalesce(mini_range *ranges, size_t count, uint64_t gap);

/* Appends to a buffer of mini_range, lengthening the last one if `range` starts in it or at its
 * end. An empty range is dropped. */
mini_status mini_ranges_push(mini_buffer *ranges, mini_range range);

/* Hands a buffer of mini_range over to the host, leaving it empty. The second form frees the buffer
 * and leaves `out` empty if `status` is a failure, and gives the status that results. */
mini_status mini_ranges_export(mini_buffer *ranges, mini_ranges *out);
mini_status mini_ranges_finish(mini_status status, mini_buffer *ranges, mini_ranges *out);

#endif
