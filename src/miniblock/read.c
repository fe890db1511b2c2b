/* Walks the chunks of a page that hold some rows.
 *
 * The rows are first turned into runs of chunks, by the page's chunk table. That is all that
 * planning needs. A read or a test then fetches those in spans that stay in the CPU's second cache,
 * and opens one chunk after another. */
#include "base/error.h"
#include "miniblock/chunk.h"
#include "miniblock/decode.h"

enum { SPAN_BYTES = 128 * 1024, ROWS_WORTH_RESERVING = 64 };

/* The first chunk, from `low` on, in which `row` begins; the chunk count if it is past the end.
 * Chunks mostly hold as many rows each, and a search from where that puts the row misses the cache
 * once, where a binary search would at every step. */
static uint64_t chunk_of_row(const mini_miniblock_reader *reader, uint64_t low, uint64_t row) {
  const mini_chunk_place *ends = reader->chunks + 1;
  uint64_t high = reader->chunk_count; /* the answer is from `low` to this */
  if (low == high || ends[low].first_row > row) return low;
  double guess = (double)row * reader->chunks_per_row;
  uint64_t at = guess < (double)high ? mini_max((uint64_t)guess, low) : high - 1;
  for (uint64_t step = 1; low < high; step *= 2) {
    if (at < low || at >= high) at = low + (high - low) / 2;
    bool later = ends[at].first_row <= row;
    low = later ? at + 1 : low;
    high = later ? high : at;
    at = later ? at + step : at - step;
  }
  return low;
}

static mini_range chunks_of_rows(const mini_miniblock_reader *reader, uint64_t low,
                                 mini_range rows) {
  uint64_t first = chunk_of_row(reader, low, rows.start);
  uint64_t after = chunk_of_row(reader, first, rows.stop);
  const mini_chunk_place *place = &reader->chunks[after];
  bool holds_some =
      after < reader->chunk_count && (place->first_row < rows.stop || place->has_preamble);
  return (mini_range){first, after + holds_some};
}

/* Leaves out the chunks in which the mask keeps no row. */
static mini_status list_masked_chunks(const mini_miniblock_reader *reader, mini_rows rows,
                                      mini_buffer *list) {
  MINI_TRY(mini_buffer_reset(list, 0));
  uint64_t low = 0;
  for (size_t i = 0; i < rows.count; i++) {
    mini_rows one = {&rows.ranges[i], 1, rows.mask, rows.mask_start};
    mini_range run = chunks_of_rows(reader, low, rows.ranges[i]);
    for (uint64_t chunk = run.start; chunk < run.stop; chunk++) {
      if (!mini_rows_any_in(one, mini_chunk_rows(&reader->chunks[chunk]))) continue;
      MINI_TRY(mini_ranges_push(list, (mini_range){chunk, chunk + 1}));
    }
    low = run.stop - 1;
  }
  return MINI_OK;
}

/* Lists the runs of chunks that are needed. */
static mini_status list_chunks(const mini_miniblock_reader *reader, mini_rows rows,
                               mini_buffer *list) {
  if (rows.mask) return list_masked_chunks(reader, rows, list);
  MINI_TRY(mini_buffer_reset(list, rows.count * sizeof(mini_range)));
  mini_range *runs = (mini_range *)list->data;
  size_t count = 0;
  for (size_t i = 0; i < rows.count; i++) {
    if (count && rows.ranges[i].stop < reader->chunks[runs[count - 1].stop].first_row) continue;
    mini_range run = chunks_of_rows(reader, count ? runs[count - 1].stop - 1 : 0, rows.ranges[i]);
    if (count && run.start <= runs[count - 1].stop) {
      runs[count - 1].stop = run.stop;
    } else {
      runs[count++] = run;
    }
  }
  list->size = count * sizeof(mini_range);
  return MINI_OK;
}

static mini_extent extent_of(const mini_miniblock_reader *reader, mini_range chunks) {
  uint64_t start = reader->chunks[chunks.start].offset;
  return (mini_extent){reader->stored->page->buffers[MINI_CHUNKS_BUFFER].offset + start,
                       reader->chunks[chunks.stop].offset - start};
}

/* The chunks to fetch in one go, from `first`, which is in the first of `runs`. */
static mini_range span_from(const mini_read_worker *worker, const mini_miniblock_reader *reader,
                            uint64_t first, const mini_range *runs, const mini_range *end) {
  const mini_chunk_place *chunks = reader->chunks;
  uint64_t limit = chunks[first].offset + SPAN_BYTES;
  uint64_t stop = first + 1;
  for (;; runs++) {
    while (stop < runs->stop && chunks[stop + 1].offset <= limit) stop++;
    if (stop < runs->stop || runs + 1 == end || worker->fetcher->gathering) break;
    uint64_t next = runs[1].start;
    if (chunks[next].offset - chunks[stop].offset > MINI_LOCAL_GAP_BYTES ||
        chunks[next + 1].offset > limit)
      break;
    stop = next + 1;
  }
  return (mini_range){first, stop};
}

/* About how many values `rows` hold, and those of later pages; 0 if too few to bother. */
static uint64_t expected_values(const mini_miniblock_reader *reader, mini_rows rows,
                                uint64_t later_rows) {
  uint64_t count = mini_rows_total(rows);
  if (count < ROWS_WORTH_RESERVING) return 0;
  if (mini_is_fair_sample(count, count + later_rows)) count += later_rows;
  if (reader->stored->nesting.max_rep == 0) return count;
  mini_range all = {rows.ranges[0].start, rows.ranges[rows.count - 1].stop};
  mini_range chunks = chunks_of_rows(reader, 0, all);
  uint64_t values =
      reader->chunks[chunks.stop].first_value - reader->chunks[chunks.start].first_value;
  values = mini_min(values, mini_range_size(chunks) * MINI_CHUNK_MAX_LEVELS); /* not yet checked */
  return (uint64_t)((double)values * (double)count / (double)mini_range_size(all));
}

/* One read or test of one page. */
typedef struct walk {
  mini_read_worker *worker;
  const mini_miniblock_reader *reader;
  mini_rows rows;  /* the runs that are not finished */
  mini_range span; /* the chunks that are in `fetched` */
  mini_bytes fetched;
  /* Of a read: */
  const mini_target *target;
  uint64_t expected; /* values that the target will hold, until room is made for them; then 0 */
  /* Of a test: */
  const mini_page_test *test;
  const mini_verdicts *verdicts;
} walk;

/* Gives the runs that reach into a chunk, and drops those that end in it from the walk. */
static mini_rows take_rows(walk *self, const mini_chunk_place *place) {
  const mini_chunk_place *next = place + 1;
  uint64_t first = mini_chunk_rows(place).start;
  for (; self->rows.count && self->rows.ranges->stop <= first; self->rows.count--)
    self->rows.ranges++;
  mini_rows some = self->rows;
  size_t count = 0;
  while (count < some.count && some.ranges[count].start < next->first_row) count++;
  some.count = count;
  bool goes_on = count && some.ranges[count - 1].stop + next->has_preamble > next->first_row;
  self->rows.ranges += count - goes_on;
  self->rows.count -= count - goes_on;
  return some;
}

/* `chunk` is in the first of `runs`. */
static mini_status fetch_chunk(walk *self, uint64_t chunk, const mini_range *runs,
                               mini_bytes *out) {
  mini_read_worker *worker = self->worker;
  const mini_chunk_place *chunks = self->reader->chunks;
  if (chunk >= self->span.stop) {
    MINI_TRY(mini_check_cancel(&worker->cancel));
    self->span = span_from(worker, self->reader, chunk, runs,
                           (const mini_range *)mini_buffer_end(&worker->list));
    mini_extent extent = extent_of(self->reader, self->span);
    MINI_TRY(mini_workspace_spend(&worker->work, extent.size));
    MINI_TRY(mini_fetch(worker->fetcher, extent.offset, extent.size, &worker->fetched,
                        &self->fetched, worker->work.err));
  }
  *out = (mini_bytes){self->fetched.data + (chunks[chunk].offset - chunks[self->span.start].offset),
                      chunks[chunk + 1].offset - chunks[chunk].offset};
  return MINI_OK;
}

/* Once there are enough values to judge their size by, makes room for all that are expected. */
static mini_status anticipate(walk *self) {
  mini_array *values = self->target->values;
  if (self->expected <= values->length || values->length < ROWS_WORTH_RESERVING) return MINI_OK;
  double times = (double)self->expected / (double)values->length - 1;
  self->expected = 0;
  return mini_array_reserve_like(values, times);
}

static mini_status use_chunk(walk *self, uint64_t index, mini_bytes bytes, mini_rows rows) {
  mini_open_chunk chunk;
  MINI_TRY(mini_miniblock_open_chunk(self->worker, self->reader, index, bytes, &chunk));
  if (self->test) return mini_miniblock_test_chunk(&chunk, rows, self->test, self->verdicts);
  MINI_TRY(mini_miniblock_append(&chunk, rows, self->target));
  return anticipate(self);
}

static mini_status walk_chunks(walk *self) {
  const mini_buffer *list = &self->worker->list;
  const mini_range *end = (const mini_range *)mini_buffer_end(list);
  for (const mini_range *run = (const mini_range *)list->data; run < end; run++) {
    for (uint64_t index = run->start; index < run->stop; index++) {
      const mini_chunk_place *place = &self->reader->chunks[index];
      mini_range held = mini_chunk_rows(place);
      mini_rows rows = take_rows(self, place);
      mini_bytes bytes;
      MINI_TRY(fetch_chunk(self, index, run, &bytes));
      mini_status status = use_chunk(self, index, bytes, rows);
      if (status != MINI_OK)
        return mini_page_locate(self->reader->stored, held, status, self->worker->work.err);
    }
  }
  return MINI_OK;
}

mini_status mini_miniblock_test(mini_read_worker *worker, const mini_miniblock_reader *reader,
                                mini_rows rows, const mini_page_test *test) {
  walk self = {.worker = worker, .reader = reader, .rows = rows, .test = test};
  mini_shared_array *dictionary = mini_miniblock_dictionary(reader);
  if (dictionary) {
    MINI_TRY(mini_verdicts_of(worker, test->test, dictionary, &self.verdicts));
    /* If all items and any nulls fare alike, the chunks have nothing to add. */
    bool nullable = reader->stored->layout.miniblock.def != NULL;
    uint64_t passing = self.verdicts->passing + (nullable && test->test->null_passes);
    if (passing == 0) mini_page_test_reject(test, mini_rows_span(rows));
    if (passing == 0 || passing == dictionary->array.length + nullable) return MINI_OK;
  }
  MINI_TRY(list_chunks(reader, rows, &worker->list));
  return walk_chunks(&self);
}

mini_status mini_miniblock_read(mini_read_worker *worker, const mini_miniblock_reader *reader,
                                mini_rows rows, const mini_target *target) {
  MINI_TRY(list_chunks(reader, rows, &worker->list));
  if (target) {
    uint64_t expected = target->values->length + expected_values(reader, rows, target->later_rows);
    return walk_chunks(&(walk){worker, reader, rows, .target = target, .expected = expected});
  }
  const mini_range *runs = (const mini_range *)worker->list.data;
  for (size_t i = 0; i < worker->list.size / sizeof *runs; i++) {
    mini_extent extent = extent_of(reader, runs[i]);
    MINI_TRY(mini_fetch_later(worker->fetcher, extent.offset, extent.size, worker->work.err));
  }
  return MINI_OK;
}
