/* Finds the chunks that hold some rows, and fetches them in spans that stay in the CPU's cache. */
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

/* Lists the runs of chunks that are needed. */
static mini_status list_chunks(const mini_miniblock_reader *reader, mini_rows rows,
                               mini_buffer *list) {
  MINI_TRY(mini_buffer_reset(list, rows.count * sizeof(mini_range)));
  mini_range *runs = (mini_range *)list->data;
  size_t count = 0;
  for (size_t i = 0; i < rows.count; i++) {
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
static mini_range span_from(const mini_reading *reading, const mini_miniblock_reader *reader,
                            uint64_t first, const mini_range *runs, const mini_range *end) {
  const mini_chunk_place *chunks = reader->chunks;
  uint64_t limit = chunks[first].offset + SPAN_BYTES;
  uint64_t stop = first + 1;
  for (;; runs++) {
    while (stop < runs->stop && chunks[stop + 1].offset <= limit) stop++;
    if (stop < runs->stop || runs + 1 == end || reading->fetcher->gathering) break;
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

static mini_status read_runs(mini_reading *reading, const mini_miniblock_reader *reader,
                             mini_rows rows, const mini_target *target) {
  const mini_range *run = (const mini_range *)reading->list.data;
  const mini_range *end = run + reading->list.size / sizeof *run;
  mini_array *values = target->values;
  uint64_t expected = values->length + expected_values(reader, rows, target->later_rows);
  mini_range span = {0, 0};
  mini_bytes fetched = {0};
  for (; run < end; run++) {
    for (uint64_t chunk = run->start; chunk < run->stop; chunk++) {
      if (chunk >= span.stop) {
        MINI_TRY(mini_check_cancel(&reading->cancel));
        span = span_from(reading, reader, chunk, run, end);
        mini_extent extent = extent_of(reader, span);
        MINI_TRY(mini_workspace_spend(&reading->work, extent.size));
        MINI_TRY(mini_fetch(reading->fetcher, extent.offset, extent.size, &reading->fetched,
                            &fetched, reading->work.err));
      }
      const mini_chunk_place *place = &reader->chunks[chunk];
      mini_bytes bytes = {fetched.data + (place->offset - reader->chunks[span.start].offset),
                          place[1].offset - place->offset};
      MINI_TRY(mini_miniblock_decode(reading, reader, chunk, bytes, &rows, target));
      if (expected > values->length && values->length >= ROWS_WORTH_RESERVING) {
        MINI_TRY(mini_array_reserve_like(values, (double)expected / (double)values->length - 1));
        expected = 0;
      }
    }
  }
  return MINI_OK;
}

mini_status mini_miniblock_read(mini_reading *reading, const mini_miniblock_reader *reader,
                                mini_rows rows, const mini_target *target) {
  MINI_TRY(list_chunks(reader, rows, &reading->list));
  if (target) return read_runs(reading, reader, rows, target);
  const mini_range *runs = (const mini_range *)reading->list.data;
  for (size_t i = 0; i < reading->list.size / sizeof *runs; i++) {
    mini_extent extent = extent_of(reader, runs[i]);
    MINI_TRY(mini_fetch_later(reading->fetcher, extent.offset, extent.size, reading->work.err));
  }
  return MINI_OK;
}
