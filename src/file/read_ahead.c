/* Rehearses a scan, to fetch what it will need in few round trips or to list it for the host. */
#include "base/error.h"
#include "file/scan.h"
#include "primitive/read.h"

enum { DEFAULT_READ_AHEAD_BYTES = 64 << 20, CUT_AT_THE_LIMIT = 4 };

static uint64_t budget_of(const mini_scan *scan) {
  if (scan->options.read_ahead_bytes) return scan->options.read_ahead_bytes;
  uint64_t budget = scan->is_take ? UINT64_MAX : DEFAULT_READ_AHEAD_BYTES;
  return scan->context->memory_limit ? mini_min(budget, scan->context->memory_limit / 4) : budget;
}

static uint64_t merge_wanted(mini_fetcher *fetcher, uint64_t gap) {
  mini_range *ranges = (mini_range *)fetcher->wanted.data;
  size_t count = mini_ranges_coalesce(ranges, mini_rows_in(&fetcher->wanted).count, gap);
  fetcher->wanted.size = count * sizeof *ranges;
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; i++) bytes += mini_range_size(ranges[i]);
  return bytes;
}

/* Runs rounds until all is at hand. If that would take more than `most` bytes, it stops and gives
 * MINI_TOO_BIG, with the size so far in `*bytes`. */
static mini_status fetch_rows(mini_scan *scan, mini_rows rows, uint64_t most, uint64_t *bytes,
                              mini_error *err) {
  mini_fetcher *fetcher = &scan->fetcher;
  for (bool pending = true; pending;) {
    pending = false;
    for (size_t i = 0; i < scan->part_count; i++) {
      MINI_TRY(
          mini_defer_pending(mini_scan_read_part(scan, scan->readings, i, rows, NULL), &pending));
    }
    if (!mini_fetcher_has_wants(fetcher)) return pending ? MINI_PENDING : MINI_OK;
    *bytes = fetcher->held_bytes + merge_wanted(fetcher, fetcher->input->source.coalesce_gap);
    if (*bytes > most) return MINI_TOO_BIG;
    MINI_TRY(mini_fetcher_round(fetcher, err));
  }
  return MINI_OK;
}

/* A little under the budget, in whole batches where there is room for one. */
static uint64_t rows_for(double bytes_per_row, uint64_t budget, uint64_t batch_rows,
                         uint64_t left) {
  assert(batch_rows > 0);
  double fitting = 0.9 * (double)budget / bytes_per_row;
  if (bytes_per_row <= 0 || fitting >= (double)left) return left;
  uint64_t rows = mini_max((uint64_t)fitting, 1);
  return rows > batch_rows ? rows - rows % batch_rows : rows;
}

static mini_status try_rows(mini_scan *scan, uint64_t rows, uint64_t most, mini_slice *slice,
                            uint64_t *bytes, mini_error *err) {
  scan->fetcher.wanted.size = *bytes = 0;
  MINI_TRY(mini_slice_take(slice, &scan->selection, scan->position, rows, UINT64_MAX));
  MINI_TRY(mini_scan_readings(scan, 1, err));
  return fetch_rows(scan, mini_slice_rows(slice), most, bytes, err);
}

/* A chunk or a dictionary is fetched whole, however few rows need it. So where the first row alone
 * needs much of the budget, this raises it, lest the same bytes be fetched for each row. */
static mini_status allow_for_first_row(mini_scan *scan, uint64_t *most, mini_slice *slice,
                                       mini_error *err) {
  uint64_t bytes = 0;
  mini_status status = try_rows(scan, 1, 0, slice, &bytes, err);
  *most = mini_max(*most, mini_mul(bytes, 2));
  if (status != MINI_TOO_BIG && status != MINI_MEMORY_LIMIT) return status;
  mini_error_clear(err);
  return MINI_OK;
}

/* Rows may be larger than the average, and are then tried again in smaller numbers. */
static mini_status fetch_window(mini_scan *scan, uint64_t batch_rows, mini_slice *slice,
                                mini_error *err) {
  uint64_t most = budget_of(scan);
  uint64_t left = mini_min(scan->selection.rows - scan->position.rows, scan->window_cap);
  uint64_t rows = rows_for(scan->row_size.stored, most, batch_rows, left);
  bool afresh = false; /* no state is left from the window before */
  for (int narrowings = 0;;) {
    uint64_t bytes = 0;
    mini_status status = try_rows(scan, rows, rows > 1 ? most : UINT64_MAX, slice, &bytes, err);
    if (status == MINI_MEMORY_LIMIT && (rows > 1 || !afresh)) {
      afresh = true;
      mini_error_clear(err);
      mini_scan_let_go(scan);
      rows = mini_ceil_div(rows, CUT_AT_THE_LIMIT);
      continue;
    }
    if (status != MINI_TOO_BIG) return status;
    if (rows == 1) return mini_scan_refuse_row(scan, err);
    if (mini_scan_retreat(scan, &rows)) {
      rows = mini_min(rows, batch_rows);
      continue;
    }
    if (narrowings++ == 0) MINI_TRY(allow_for_first_row(scan, &most, slice, err));
    if (narrowings == 1 && bytes <= most) continue;
    /* Skew defeats a guess from the average, so a second try is cut by half at least. */
    rows =
        rows_for((double)bytes / (double)rows, most, batch_rows, narrowings > 1 ? rows / 2 : rows);
  }
}

mini_status mini_scan_read_ahead(mini_scan *scan, uint64_t batch_rows, mini_error *err) {
  mini_fetcher_clear(&scan->fetcher);
  for (size_t i = 0; i < scan->part_count; i++) mini_page_cache_sweep(&scan->parts[i].cache);
  mini_buffer empty = mini_buffer_empty(scan->context);
  mini_slice slice = {.runs = empty, .sorted = empty};
  mini_status status = fetch_window(scan, batch_rows, &slice, err);
  if (status == MINI_OK) {
    scan->fetched_rows = slice.end.rows;
    scan->window_rows = slice.rows;
    scan->window_cap = mini_mul(scan->window_cap, 2);
  }
  mini_slice_free(&slice);
  return status;
}

/* In 2.0 nearly every read depends on another, so whole columns are listed. */
static mini_status cover_old_columns(mini_scan *scan, mini_reading *reading) {
  mini_buffer *columns = &reading->list;
  MINI_TRY(mini_projection_columns(scan->file, scan->projection.decoded, columns));
  for (uint64_t at = 0; at < columns->size; at += sizeof(uint32_t)) {
    mini_column *column = NULL;
    MINI_TRY(mini_catalog_column(reading->catalog, mini_load32(columns->data + at), &column,
                                 reading->work.err));
    for (uint64_t i = 0; i < column->page_count; i++) {
      MINI_TRY(mini_page_cover(reading, &column->pages[i], column->blob_encoding));
    }
  }
  return MINI_OK;
}

static mini_status cover(mini_scan *scan, mini_reading *reading, mini_slice *slice) {
  MINI_TRY(mini_slice_take(slice, &scan->selection, scan->position, UINT64_MAX, UINT64_MAX));
  if (slice->rows == 0) return MINI_OK;
  if (reading->catalog->format == MINI_FORMAT_2_0) return cover_old_columns(scan, reading);
  for (size_t i = 0; i < scan->part_count; i++) {
    MINI_TRY(mini_column_cover(reading, scan->parts[i].field, mini_slice_rows(slice)));
  }
  return MINI_OK;
}

static uint64_t longest_gap_read(const mini_input *input) {
  return mini_max(input->source.coalesce_gap,
                  mini_input_is_local(input) ? MINI_LOCAL_GAP_BYTES : 0);
}

mini_status mini_scan_byte_ranges(mini_scan *scan, mini_ranges *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_fetcher fetcher;
  mini_fetcher_init(&fetcher, scan->context, &scan->file->input);
  fetcher.gathering = true;
  mini_page_cache cache = {NULL};
  mini_reading reading;
  mini_reading_init(&reading, scan->context, &scan->file->catalog);
  reading.fetcher = &fetcher;
  reading.cache = &cache;
  reading.work.err = err;
  reading.work.allowance = mini_scan_allowance(scan);
  mini_buffer empty = mini_buffer_empty(scan->context);
  mini_slice slice = {.runs = empty, .sorted = empty};
  mini_status status = cover(scan, &reading, &slice);
  merge_wanted(&fetcher, longest_gap_read(&scan->file->input));
  status = mini_ranges_finish(status, &fetcher.wanted, out);
  mini_slice_free(&slice);
  mini_page_cache_free(&cache);
  mini_reading_free(&reading);
  mini_fetcher_free(&fetcher);
  return mini_error_end(err, status);
}
