/* The life of a scan, and its public calls. */
#include "file/scan.h"

#include "arrow/export.h"
#include "arrow/schema.h"
#include "base/error.h"
#include "primitive/read.h"
#include "v2_0/reader.h"

enum {
  PASSES_OVER_A_BYTE = 4,          /* a dictionary is fetched, decompressed, unpacked and kept */
  ALLOWANCE_PER_FIELD = 128 << 10, /* one row costs a chunk and a page's state in every column */
  RETREAT_DIVISOR = 16
};

static void list_parts(mini_scan *scan, const mini_field *field) {
  for (uint32_t i = 0; i < field->child_count; i++) {
    const mini_field *child = &field->children[i];
    if (mini_field_is_leaf(child) || scan->file->catalog.format == MINI_FORMAT_2_0) {
      scan->part_order[scan->part_count] = (uint32_t)scan->part_count;
      scan->parts[scan->part_count++].field = child;
    } else {
      list_parts(scan, child);
    }
  }
}

mini_status mini_scan_create(mini_file *file, const mini_read_options *options, bool is_take,
                             mini_scan **out, mini_error *err) {
  mini_read_options ours;
  MINI_TRY(mini_file_read_options(file, options, &ours, err));
  mini_context *context = ours.context;
  mini_arena arena = mini_arena_empty(context);
  mini_scan *scan = *out = mini_arena_array(&arena, 1, sizeof *scan);
  if (!scan) return mini_arena_failure(&arena);
  scan->file = mini_file_retain(file);
  scan->context = mini_context_retain(context);
  scan->arena = arena;
  scan->options = ours;
  scan->is_take = is_take;
  scan->selection.runs = mini_buffer_empty(context);
  scan->row_cap = scan->window_cap = UINT64_MAX;
  mini_fetcher_init(&scan->fetcher, context, &file->input);
  MINI_TRY(mini_project(file, &ours, &scan->arena, &scan->projection, err));
  scan->options.columns = NULL; /* the caller's, and no longer to be read */
  uint32_t most_parts = scan->projection.decoded->node_count;
  scan->parts = mini_arena_array(&scan->arena, most_parts, sizeof *scan->parts);
  scan->part_order = mini_arena_array(&scan->arena, most_parts, sizeof *scan->part_order);
  if (!scan->parts || !scan->part_order) return mini_arena_failure(&scan->arena);
  list_parts(scan, scan->projection.decoded);
  return MINI_OK;
}

static void drop_states(mini_scan *scan) {
  for (size_t i = 0; i < scan->part_count; i++) mini_page_cache_free(&scan->parts[i].cache);
}

void mini_scan_close(mini_scan *scan) {
  if (!scan) return;
  for (size_t i = 0; i < scan->batch_capacity; i++) {
    mini_array_free(scan->batches[i].arrays);
    mini_slice_free(&scan->batches[i].slice);
  }
  drop_states(scan);
  for (uint32_t i = 0; i < scan->reading_count; i++) mini_reading_free(&scan->readings[i]);
  mini_fetcher_free(&scan->fetcher);
  mini_buffer_free(&scan->selection.runs);
  mini_context *context = scan->context;
  mini_file *file = scan->file;
  mini_free(context, scan->stream_error, sizeof *scan->stream_error);
  mini_arena_free(&scan->arena);
  mini_file_close(file);
  mini_context_release(context);
}

static int32_t is_cancelled(void *state) {
  mini_scan *scan = state;
  return atomic_load_explicit(&scan->cancelled, memory_order_relaxed) ||
         mini_check_cancel(&scan->options.cancel) != MINI_OK;
}

mini_status mini_scan_readings(mini_scan *scan, uint32_t threads, mini_error *err) {
  if (threads > scan->reading_count) {
    mini_reading *readings = mini_arena_alloc(&scan->arena, threads * sizeof *readings);
    if (!readings) return mini_arena_failure(&scan->arena);
    mini_copy(readings, scan->readings, scan->reading_count * sizeof *readings);
    scan->readings = readings;
  }
  mini_catalog *catalog = &scan->file->catalog;
  for (; scan->reading_count < threads; scan->reading_count++) {
    mini_reading *reading = &scan->readings[scan->reading_count];
    mini_reading_init(reading, scan->context, catalog);
    reading->fetcher = &scan->fetcher;
    reading->cancel = (mini_cancel){is_cancelled, scan};
    reading->checksums |= scan->verifying && catalog->has_checksums;
    reading->verifying = scan->verifying;
    reading->share_state = scan->is_take;
  }
  for (uint32_t i = 0; i < scan->reading_count; i++) {
    scan->readings[i].work.allowance = mini_scan_allowance(scan);
  }
  scan->readings->work.err = err;
  return MINI_OK;
}

uint64_t mini_scan_allowance(const mini_scan *scan) {
  return mini_add(mini_mul(scan->file->catalog.limits.decoded_bytes, PASSES_OVER_A_BYTE),
                  (uint64_t)scan->projection.decoded->node_count * ALLOWANCE_PER_FIELD);
}

void mini_scan_let_go(mini_scan *scan) {
  drop_states(scan);
  for (uint32_t i = 0; i < scan->reading_count; i++) mini_reading_free(&scan->readings[i]);
  mini_fetcher_clear(&scan->fetcher);
  scan->fetched_rows = 0;
  mini_context_trim(scan->context); /* or a buffer may get a kept block of twice its size */
}

bool mini_scan_retreat(mini_scan *scan, uint64_t *rows) {
  bool spent = false;
  for (uint32_t i = 0; i < scan->reading_count; i++) spent |= !scan->readings[i].work.allowance;
  if (!spent) return false;
  drop_states(scan);
  scan->fetched_rows = 0; /* what the states were made of may no longer be at hand */
  *rows = mini_max(*rows / RETREAT_DIVISOR, 1);
  return true;
}

mini_status mini_scan_refuse_row(const mini_scan *scan, mini_error *err) {
  return mini_fail(err, MINI_LIMIT,
                   "row %" PRIu64
                   " alone is more than its offsets can hold or than max_decoded_bytes (%" PRIu64
                   ") allows",
                   mini_selection_row(&scan->selection, scan->position),
                   scan->file->catalog.limits.decoded_bytes);
}

mini_status mini_scan_read_part(mini_scan *scan, mini_reading *reading, size_t part, mini_rows rows,
                                mini_array *out) {
  const mini_field *field = scan->parts[part].field;
  reading->cache = &scan->parts[part].cache;
  MINI_TRY(mini_check_cancel(&reading->cancel));
  if (reading->catalog->format != MINI_FORMAT_2_0)
    return mini_column_read(reading, field, rows, out);
  MINI_TRY(mini_v2_0_read(reading, field, rows, out));
  return out ? mini_array_check_text(out, reading->work.err) : MINI_OK;
}

static mini_status publish(mini_status status, mini_scan *scan, mini_scan **out, mini_error *err) {
  *out = status == MINI_OK ? scan : NULL;
  if (status != MINI_OK) mini_scan_close(scan);
  return mini_error_end(err, status);
}

mini_status mini_file_scan(mini_file *file, const mini_read_options *options, mini_scan **out,
                           mini_error *err) {
  return mini_file_scan_ranges(file, &(mini_range){0, file->catalog.rows}, 1, options, out, err);
}

mini_status mini_file_scan_ranges(mini_file *file, const mini_range *ranges, size_t count,
                                  const mini_read_options *options, mini_scan **out,
                                  mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_scan *scan = NULL;
  mini_status status = mini_scan_create(file, options, false, &scan, err);
  if (status == MINI_OK)
    status = mini_select_ranges(&scan->selection, file->catalog.rows, ranges, count, err);
  return publish(status, scan, out, err);
}

mini_status mini_file_scan_bitmap(mini_file *file, mini_range rows, const uint8_t *bitmap,
                                  const mini_read_options *options, mini_scan **out,
                                  mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_scan *scan = NULL;
  mini_status status = mini_scan_create(file, options, false, &scan, err);
  if (status == MINI_OK)
    status = mini_select_bitmap(&scan->selection, file->catalog.rows, rows, bitmap, err);
  return publish(status, scan, out, err);
}

mini_status mini_file_take(mini_file *file, const uint64_t *rows, size_t count,
                           const mini_read_options *options, mini_scan **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_scan *scan = NULL;
  mini_status status = mini_scan_create(file, options, true, &scan, err);
  if (status == MINI_OK)
    status = mini_select_rows(&scan->selection, file->catalog.rows, rows, count, err);
  return publish(status, scan, out, err);
}

mini_status mini_scan_schema(mini_scan *scan, struct ArrowSchema *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  out->release = NULL;
  return mini_error_end(err, mini_schema_export(scan->context, scan->projection.shown, out));
}

uint64_t mini_scan_rows(const mini_scan *scan) { return scan->selection.rows; }

void mini_scan_advance(mini_scan *scan) {
  mini_batch *batch = &scan->batches[scan->next_batch++];
  mini_array_free(batch->arrays);
  batch->arrays = NULL;
  scan->last = &batch->slice;
  scan->position = batch->slice.end;
}

/* The decoding may have left no room for Arrow's structs. */
static mini_status export_batch(mini_scan *scan, struct ArrowArray *out) {
  mini_array *arrays = scan->batches[scan->next_batch].arrays;
  mini_status status = mini_array_export(arrays, out);
  if (status != MINI_MEMORY_LIMIT) return status;
  mini_scan_let_go(scan);
  return mini_array_export(arrays, out);
}

static mini_status next(mini_scan *scan, struct ArrowArray *out, mini_error *err) {
  scan->last = NULL;
  if (is_cancelled(scan)) return MINI_CANCELLED;
  if (scan->position.rows == scan->selection.rows) return MINI_OK;
  if (scan->next_batch == scan->batch_count) MINI_TRY(mini_scan_decode_wave(scan, err));
  MINI_TRY(export_batch(scan, out));
  mini_scan_advance(scan);
  return MINI_OK;
}

mini_status mini_scan_next(mini_scan *scan, struct ArrowArray *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  out->release = NULL;
  return mini_error_end(err, next(scan, out, err));
}

const mini_range *mini_scan_batch_ranges(const mini_scan *scan, size_t *count) {
  mini_rows rows = scan->last ? mini_rows_in(&scan->last->runs) : (mini_rows){0};
  *count = rows.count;
  return rows.ranges;
}

void mini_scan_cancel(mini_scan *scan) { atomic_store(&scan->cancelled, true); }
