/* The pieces are a list of mini_read, ascending, of which none lies inside another. Pieces from
 * different rounds may overlap, but their ends ascend too, so one binary search finds a range. */
#include "io/fetch.h"

#include "base/error.h"
#include "io/page_cache_hints.h"

static const uint8_t no_bytes[MINI_SLACK];

void mini_fetcher_init(mini_fetcher *fetcher, mini_context *context, mini_input *input,
                       mini_requester *requester) {
  *fetcher = (mini_fetcher){.input = input,
                            .context = context,
                            .requester = requester,
                            .gathering = !mini_input_is_local(input),
                            .wanted = mini_buffer_empty(context),
                            .pieces = mini_buffer_empty(context)};
}

void mini_fetcher_clear(mini_fetcher *fetcher) {
  while (fetcher->trips) {
    mini_round_trip *trip = fetcher->trips;
    fetcher->trips = trip->older;
    mini_operation_abandon(&trip->operation);
  }
  fetcher->wanted.size = fetcher->pieces.size = fetcher->fetched_bytes = 0;
}

void mini_fetcher_free(mini_fetcher *fetcher) {
  mini_fetcher_clear(fetcher);
  mini_buffer_free(&fetcher->wanted);
  mini_buffer_free(&fetcher->pieces);
}

static uint64_t read_end(const mini_read *read) { return read->offset + read->size; }

static const uint8_t *find_at_hand(const mini_fetcher *fetcher, uint64_t offset, uint64_t size) {
  if (size == 0) return no_bytes;
  const mini_read *pieces = (const mini_read *)fetcher->pieces.data;
  size_t low = 0;
  size_t high = fetcher->pieces.size / sizeof *pieces;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (pieces[middle].offset <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == 0 || offset + size > read_end(&pieces[low - 1])) return NULL;
  const uint8_t *found = pieces[low - 1].into + (offset - pieces[low - 1].offset);
  const mini_round_trip *newest = fetcher->trips;
  bool from_newest = (uintptr_t)found - (uintptr_t)newest->bytes < newest->size;
  return !from_newest || mini_round_trip_has(newest, (mini_range){offset, offset + size}) ? found
                                                                                          : NULL;
}

static mini_status want(mini_fetcher *fetcher, uint64_t offset, uint64_t size) {
  if (fetcher->sealed) return MINI_PENDING;
  return mini_ranges_push(&fetcher->wanted, (mini_range){offset, offset + size});
}

/* Sets `*at_hand` to the range's bytes, or to NULL if the caller is to read them on the spot. */
static mini_status locate(mini_fetcher *fetcher, uint64_t offset, uint64_t size,
                          const uint8_t **at_hand, mini_error *err) {
  MINI_TRY(mini_input_check(fetcher->input, offset, size, err));
  *at_hand = find_at_hand(fetcher, offset, size);
  if (*at_hand || !fetcher->gathering) return MINI_OK;
  MINI_TRY(want(fetcher, offset, size));
  return MINI_PENDING;
}

/* Asking the page cache makes a read a little dearer, and a cold file misses at nearly every read.
 * So only a scan's first read asks, and then one in a few. */
static bool is_time_to_ask(const mini_fetcher *fetcher) {
  enum { READS_PER_QUESTION = 8 };
  uint64_t reads = atomic_load_explicit(&fetcher->requester->traffic.reads, memory_order_relaxed);
  return reads % READS_PER_QUESTION == 0 && mini_input_has_page_cache(fetcher->input);
}

static mini_status read_on_the_spot(mini_fetcher *fetcher, mini_read read, mini_error *err) {
  const mini_miss_handler *handler = fetcher->on_miss;
  if (handler && is_time_to_ask(fetcher)) {
    if (mini_input_read_cached(fetcher->input, fetcher->requester, read)) return MINI_OK;
    handler->missed(handler->state);
  }
  return mini_input_read(fetcher->input, fetcher->requester, read, err);
}

mini_status mini_fetch(mini_fetcher *fetcher, uint64_t offset, uint64_t size, mini_buffer *scratch,
                       mini_bytes *out, mini_error *err) {
  const uint8_t *data = NULL;
  MINI_TRY(locate(fetcher, offset, size, &data, err));
  if (!data) {
    MINI_TRY(mini_buffer_reset(scratch, size));
    MINI_TRY(read_on_the_spot(fetcher, (mini_read){offset, size, scratch->data}, err));
    scratch->size = size;
    data = scratch->data;
  }
  *out = (mini_bytes){data, size};
  return MINI_OK;
}

mini_status mini_fetch_into(mini_fetcher *fetcher, uint64_t offset, uint64_t size, uint8_t *into,
                            mini_error *err) {
  const uint8_t *at_hand = NULL;
  MINI_TRY(locate(fetcher, offset, size, &at_hand, err));
  if (!at_hand) return read_on_the_spot(fetcher, (mini_read){offset, size, into}, err);
  mini_copy(into, at_hand, size);
  return MINI_OK;
}

mini_status mini_fetch_later(mini_fetcher *fetcher, uint64_t offset, uint64_t size,
                             mini_error *err) {
  MINI_TRY(mini_input_check(fetcher->input, offset, size, err));
  if (!fetcher->gathering || find_at_hand(fetcher, offset, size)) return MINI_OK;
  return want(fetcher, offset, size);
}

/* Merges the ranges of the newest round trip into the pieces, which have room. */
static void add_pieces(mini_fetcher *fetcher, const mini_range *fresh, size_t fresh_count) {
  uint8_t *end = fetcher->trips->bytes + fetcher->trips->size; /* they lie back to back */
  mini_read *pieces = (mini_read *)fetcher->pieces.data;
  size_t old_count = fetcher->pieces.size / sizeof *pieces;
  size_t count = old_count + fresh_count;
  while (fresh_count > 0) {
    mini_read *to = &pieces[old_count + fresh_count - 1];
    mini_range last = fresh[fresh_count - 1];
    /* On a tie the fresh piece goes first: it was wanted, so it is the longer. */
    if (old_count > 0 && pieces[old_count - 1].offset >= last.start) {
      *to = pieces[--old_count];
    } else {
      end -= mini_range_size(last);
      *to = (mini_read){last.start, mini_range_size(last), end};
      fresh_count--;
    }
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept == 0 || read_end(&pieces[i]) > read_end(&pieces[kept - 1])) pieces[kept++] = pieces[i];
  }
  fetcher->pieces.size = kept * sizeof *pieces;
}

/* Gaps are fetched too: across many columns, those of one row can add up to a whole file. */
static uint64_t widest_gap(const mini_fetcher *fetcher) {
  enum { GAP_WHEN_SHORT_OF_MEMORY = 4096 };
  uint64_t gap = fetcher->input->source.coalesce_gap;
  bool short_of_memory = fetcher->requester && fetcher->requester->short_of_memory;
  return short_of_memory ? mini_min(gap, GAP_WHEN_SHORT_OF_MEMORY) : gap;
}

uint64_t mini_fetcher_wanted_bytes(mini_fetcher *fetcher) {
  mini_range *ranges = (mini_range *)fetcher->wanted.data;
  size_t count =
      mini_ranges_coalesce(ranges, fetcher->wanted.size / sizeof *ranges, widest_gap(fetcher));
  fetcher->wanted.size = count * sizeof *ranges;
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; i++) bytes += mini_range_size(ranges[i]);
  return bytes;
}

mini_status mini_fetcher_start(mini_fetcher *fetcher) {
  if (mini_fetcher_wanted_bytes(fetcher) == 0) return MINI_OK;
  const mini_range *ranges = (const mini_range *)fetcher->wanted.data;
  size_t count = fetcher->wanted.size / sizeof *ranges;
  fetcher->wanted.size = 0;
  MINI_TRY(mini_buffer_reserve(&fetcher->pieces, count * sizeof(mini_read)));
  mini_round_trip *trip = NULL;
  MINI_TRY(mini_round_trip_create(fetcher->input, fetcher->requester, ranges, count, &trip));
  trip->older = fetcher->trips;
  fetcher->trips = trip;
  fetcher->fetched_bytes += trip->size;
  add_pieces(fetcher, ranges, count);
  mini_round_trip_start(trip);
  return MINI_OK;
}

mini_status mini_fetcher_result(const mini_fetcher *fetcher, mini_error *err) {
  if (!fetcher->trips) return MINI_OK;
  return mini_input_locate(fetcher->input, mini_operation_result(&fetcher->trips->operation, err),
                           err);
}

mini_status mini_fetcher_round(mini_fetcher *fetcher, const mini_cancel *cancel, mini_error *err) {
  mini_status status = mini_fetcher_start(fetcher);
  if (status == MINI_OK && fetcher->trips)
    status = mini_operation_await(&fetcher->trips->operation, cancel, err);
  if (status != MINI_OK) mini_fetcher_clear(fetcher);
  return status;
}
