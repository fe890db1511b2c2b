/* What is at hand is a list of mini_read, ascending, of which none lies inside another. Pieces from
 * different rounds may overlap, but their ends ascend too, so one binary search finds a range. */
#include "io/fetch.h"

#include "base/error.h"

typedef struct mini_fetched_block {
  struct mini_fetched_block *next;
  uint64_t size; /* of the allocation */
  uint8_t bytes[];
} mini_fetched_block;

static const uint8_t no_bytes[MINI_SLACK];

void mini_fetcher_init(mini_fetcher *fetcher, mini_context *context, mini_input *input) {
  *fetcher = (mini_fetcher){.input = input,
                            .context = context,
                            .gathering = !mini_input_is_local(input),
                            .wanted = mini_buffer_empty(context),
                            .held = mini_buffer_empty(context)};
}

void mini_fetcher_clear(mini_fetcher *fetcher) {
  while (fetcher->blocks) {
    mini_fetched_block *block = fetcher->blocks;
    fetcher->blocks = block->next;
    mini_free(fetcher->context, block, block->size);
  }
  fetcher->wanted.size = fetcher->held.size = fetcher->held_bytes = 0;
}

void mini_fetcher_free(mini_fetcher *fetcher) {
  mini_fetcher_clear(fetcher);
  mini_buffer_free(&fetcher->wanted);
  mini_buffer_free(&fetcher->held);
}

static uint64_t read_end(const mini_read *read) { return read->offset + read->size; }

static const uint8_t *find_held(const mini_fetcher *fetcher, uint64_t offset, uint64_t size) {
  if (size == 0) return no_bytes;
  const mini_read *pieces = (const mini_read *)fetcher->held.data;
  size_t low = 0;
  size_t high = fetcher->held.size / sizeof *pieces;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (pieces[middle].offset <= offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low == 0 || offset + size > read_end(&pieces[low - 1])) return NULL;
  return pieces[low - 1].into + (offset - pieces[low - 1].offset);
}

static mini_status want(mini_fetcher *fetcher, uint64_t offset, uint64_t size) {
  if (fetcher->sealed) return MINI_OK;
  return mini_ranges_push(&fetcher->wanted, (mini_range){offset, offset + size});
}

/* Sets `*held` to the range's bytes, or to NULL if the caller is to read them on the spot. */
static mini_status locate(mini_fetcher *fetcher, uint64_t offset, uint64_t size,
                          const uint8_t **held, mini_error *err) {
  MINI_TRY(mini_input_check(fetcher->input, offset, size, err));
  *held = find_held(fetcher, offset, size);
  if (*held || !fetcher->gathering) return MINI_OK;
  MINI_TRY(want(fetcher, offset, size));
  return MINI_PENDING;
}

mini_status mini_fetch(mini_fetcher *fetcher, uint64_t offset, uint64_t size, mini_buffer *scratch,
                       mini_bytes *out, mini_error *err) {
  const uint8_t *data = NULL;
  MINI_TRY(locate(fetcher, offset, size, &data, err));
  if (!data) {
    MINI_TRY(mini_buffer_reset(scratch, size));
    mini_read read = {offset, size, scratch->data};
    MINI_TRY(mini_input_read(fetcher->input, fetcher->context, &read, 1, err));
    scratch->size = size;
    data = scratch->data;
  }
  *out = (mini_bytes){data, size};
  return MINI_OK;
}

mini_status mini_fetch_into(mini_fetcher *fetcher, uint64_t offset, uint64_t size, uint8_t *into,
                            mini_error *err) {
  const uint8_t *held = NULL;
  MINI_TRY(locate(fetcher, offset, size, &held, err));
  if (held) {
    mini_copy(into, held, size);
    return MINI_OK;
  }
  mini_read read = {.offset = offset, .size = size};
  read.into = into;
  return mini_input_read(fetcher->input, fetcher->context, &read, 1, err);
}

mini_status mini_fetch_later(mini_fetcher *fetcher, uint64_t offset, uint64_t size,
                             mini_error *err) {
  MINI_TRY(mini_input_check(fetcher->input, offset, size, err));
  if (find_held(fetcher, offset, size)) return MINI_OK;
  return want(fetcher, offset, size);
}

/* Merges a round's reads into what is at hand, which has room for them. */
static void hold(mini_fetcher *fetcher, const mini_read *fresh, size_t fresh_count) {
  mini_read *pieces = (mini_read *)fetcher->held.data;
  size_t old_count = fetcher->held.size / sizeof *pieces;
  size_t count = old_count + fresh_count;
  while (fresh_count > 0) {
    size_t to = old_count + fresh_count - 1;
    /* On a tie the fresh piece goes first: it was wanted, so it is the longer. */
    bool old_last = old_count > 0 && pieces[old_count - 1].offset >= fresh[fresh_count - 1].offset;
    pieces[to] = old_last ? pieces[--old_count] : fresh[--fresh_count];
  }
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (kept == 0 || read_end(&pieces[i]) > read_end(&pieces[kept - 1])) pieces[kept++] = pieces[i];
  }
  fetcher->held.size = kept * sizeof *pieces;
}

/* `reads` has room for `count`. */
static mini_status fetch_ranges(mini_fetcher *fetcher, const mini_range *ranges, size_t count,
                                mini_read *reads, mini_error *err) {
  MINI_TRY(mini_buffer_reserve(&fetcher->held, count * sizeof *reads));
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; i++) bytes += mini_range_size(ranges[i]);
  mini_status status = MINI_OK;
  uint64_t block_size = mini_add(bytes, sizeof(mini_fetched_block) + MINI_SLACK);
  mini_fetched_block *block = mini_alloc_at_least(fetcher->context, &block_size, &status);
  if (!block) return status;
  uint8_t *into = block->bytes;
  for (size_t i = 0; i < count; i++) {
    reads[i] = (mini_read){ranges[i].start, mini_range_size(ranges[i]), into};
    into += reads[i].size;
  }
  status = mini_input_read(fetcher->input, fetcher->context, reads, count, err);
  if (status != MINI_OK) {
    mini_free(fetcher->context, block, block_size);
    return status;
  }
  block->size = block_size;
  block->next = fetcher->blocks;
  fetcher->blocks = block;
  fetcher->held_bytes += bytes;
  hold(fetcher, reads, count);
  return MINI_OK;
}

mini_status mini_fetcher_round(mini_fetcher *fetcher, mini_error *err) {
  mini_range *ranges = (mini_range *)fetcher->wanted.data;
  size_t count = mini_ranges_coalesce(ranges, fetcher->wanted.size / sizeof *ranges,
                                      fetcher->input->source.coalesce_gap);
  fetcher->wanted.size = 0;
  if (count == 0) return MINI_OK;
  mini_status status = MINI_OK;
  mini_read *reads = mini_alloc(fetcher->context, count * sizeof *reads, &status);
  if (!reads) return status;
  status = fetch_ranges(fetcher, ranges, count, reads, err);
  mini_free(fetcher->context, reads, count * sizeof *reads);
  return status;
}
