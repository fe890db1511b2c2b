/* How decoders get the bytes of one source. They name a range, and never call the source
 * themselves.
 *
 * From a local source the range is read on the spot, by whichever thread asks. From any other, a
 * read goes in two steps. First it is *planned*: the decoder runs with no output, and the ranges
 * that are not at hand are noted. Where it has to see them to go on, it gives MINI_PENDING. One
 * round trip fetches all that was noted, and that is repeated until the plan is whole. Then the
 * fetcher is sealed, and any number of threads decode from what is at hand. */
#ifndef MINI_IO_FETCH_H
#define MINI_IO_FETCH_H

#include "base/buffer.h"
#include "io/round_trip.h"

/* A local read may span a gap this long, as copying it costs about as much as another read. */
enum { MINI_LOCAL_GAP_BYTES = 8192 };

/* Told when a local file's bytes are not in the page cache, before they are waited for. */
typedef struct mini_miss_handler {
  void (*missed)(void *state);
  void *state;
} mini_miss_handler;

typedef struct mini_fetcher {
  mini_input *input;
  mini_context *context;
  mini_requester *requester; /* may be NULL if it is not gathering */
  bool gathering;            /* reads go in rounds; starts as "the source is not local" */
  bool sealed;               /* threads share it, so a range that is not at hand is not noted */
  const mini_miss_handler *on_miss; /* may be NULL */
  mini_buffer wanted;               /* mini_range, in any order */
  mini_buffer pieces;               /* mini_read: what is at hand or on its way */
  uint64_t fetched_bytes;           /* in the pieces */
  mini_round_trip *trips;           /* newest first; only that one may be pending */
} mini_fetcher;

/* The caller keeps `input` and `requester` alive. */
void mini_fetcher_init(mini_fetcher *fetcher, mini_context *context, mini_input *input,
                       mini_requester *requester);
void mini_fetcher_free(mini_fetcher *fetcher); /* harmless on a zeroed one */

/* Gives `size` bytes at `offset`, followed by MINI_SLACK readable bytes. They lie in `scratch`,
 * which is overwritten, or in the fetcher. A range outside the file gives MINI_CORRUPT, before any
 * allocation. An empty range is always at hand, and has a pointer that is not NULL. */
mini_status mini_fetch(mini_fetcher *fetcher, uint64_t offset, uint64_t size, mini_buffer *scratch,
                       mini_bytes *out, mini_error *err);

/* The same, into the caller's memory. */
mini_status mini_fetch_into(mini_fetcher *fetcher, uint64_t offset, uint64_t size, uint8_t *into,
                            mini_error *err);

/* For a plan that does not need to see the bytes: notes the range unless it is at hand, and gives
 * MINI_OK either way. A sealed fetcher gives MINI_PENDING in place of noting it. */
mini_status mini_fetch_later(mini_fetcher *fetcher, uint64_t offset, uint64_t size,
                             mini_error *err);

static inline bool mini_fetcher_has_wants(const mini_fetcher *fetcher) {
  return fetcher->wanted.size != 0;
}

/* Joins what is wanted by the source's gap, and gives the bytes that a round would fetch. */
uint64_t mini_fetcher_wanted_bytes(mini_fetcher *fetcher);

/* Starts one round trip for all that is wanted, if anything is. Each range that was asked for is
 * then at hand, in one piece, as soon as its reads have come. Nothing is wanted afterwards. */
mini_status mini_fetcher_start(mini_fetcher *fetcher);

/* How the last round trip stands: as mini_operation_result(), or MINI_OK if there is none. */
mini_status mini_fetcher_result(const mini_fetcher *fetcher, mini_error *err);

/* Both, blocking. After a failure nothing is at hand. `cancel` may be NULL. */
mini_status mini_fetcher_round(mini_fetcher *fetcher, const mini_cancel *cancel, mini_error *err);

/* In a plan one missing range must not hide the next, or each would cost a round trip. This notes a
 * MINI_PENDING in `*pending`, and lets the caller go on. */
static inline mini_status mini_defer_pending(mini_status status, bool *pending) {
  if (status != MINI_PENDING) return status;
  *pending = true;
  return MINI_OK;
}

/* Drops what is at hand and what is wanted, and cancels what is on its way. */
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
