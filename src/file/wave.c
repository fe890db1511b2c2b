/* Decodes a wave of batches: sizes them, shares their columns out among threads, and checks them.
 */
#include "arrow/export.h"
#include "base/error.h"
#include "base/tasks.h"
#include "file/rearrange.h"
#include "file/scan.h"
#include "primitive/read.h"

enum {
  DEFAULT_SCAN_ROWS = 65536,
  /* Without a limit from the host a batch aims at a size, and is tried again only if far over it.
   */
  SCAN_TARGET_BYTES = 16 << 20,
  TAKE_TARGET_BYTES = 64 << 20,
  TARGET_BYTES_PER_PART = 256 << 10, /* so that wide tables do not get slivers of each column */
  LARGEST_TARGET_BYTES = 256 << 20,
  TOLERATED_OVERSHOOT = 4,
  BUDGET_BYTES_PER_ARRAY = 4096, /* what is reserved and never filled */
  BATCHES_PER_WAVE = 4,
  TASKS_PER_THREAD = 16,
  SCRATCH_BYTES_PER_THREAD = 1 << 20,
  /* Rough costs, to tell whether waking another thread pays. */
  NANOSECONDS_PER_RANGE = 2000,
  BYTES_PER_NANOSECOND = 4,
  NANOSECONDS_WORTH_THREADS = 150000
};

typedef struct byte_limits {
  uint64_t target;
  uint64_t most;
} byte_limits;

static byte_limits limits_of(const mini_scan *scan) {
  uint64_t asked = scan->options.batch_bytes;
  if (asked) return (byte_limits){asked - asked / 8, asked};
  uint64_t target =
      mini_max(scan->is_take ? TAKE_TARGET_BYTES : SCAN_TARGET_BYTES,
               mini_min(scan->part_count * TARGET_BYTES_PER_PART, LARGEST_TARGET_BYTES));
  if (scan->context->memory_limit) target = mini_min(target, scan->context->memory_limit / 16);
  target = mini_min(target, scan->file->catalog.limits.decoded_bytes / TOLERATED_OVERSHOOT);
  return (byte_limits){target, target * TOLERATED_OVERSHOOT};
}

static uint64_t rows_per_batch(const mini_scan *scan) {
  uint64_t rows = scan->options.batch_rows;
  if (rows == 0) rows = scan->is_take ? UINT64_MAX : DEFAULT_SCAN_ROWS;
  rows = mini_min(mini_min(rows, scan->row_cap), INT64_MAX);
  double fitting = (double)limits_of(scan).target / scan->row_size.decoded;
  if (scan->row_size.decoded > 0 && fitting < (double)rows) rows = mini_max((uint64_t)fitting, 1);
  return rows;
}

/* A scan's batch ends where a dictionary does, so that it can share that and need not merge. */
static mini_status dictionary_end(mini_scan *scan, mini_position start, uint64_t *out,
                                  mini_error *err) {
  mini_catalog *catalog = &scan->file->catalog;
  *out = UINT64_MAX;
  if (scan->is_take || catalog->format == MINI_FORMAT_2_0) return MINI_OK;
  for (size_t i = 0; i < scan->part_count; i++) {
    if (scan->parts[i].field->kind != MINI_KIND_DICTIONARY) continue;
    uint64_t end = 0;
    MINI_TRY(mini_column_page_end(catalog, scan->parts[i].field,
                                  mini_selection_row(&scan->selection, start), &end, err));
    *out = mini_min(*out, end);
  }
  return MINI_OK;
}

static void find_targets(const mini_scan *scan, mini_array *array, mini_array **targets,
                         size_t *count) {
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    if (array->children[i].field == scan->parts[*count].field) {
      targets[(*count)++] = &array->children[i];
    } else {
      find_targets(scan, &array->children[i], targets, count);
    }
  }
}

static uint64_t most_bytes(const mini_scan *scan, const mini_batch *batch) {
  return batch->slice.rows == 1 ? scan->file->catalog.limits.decoded_bytes : limits_of(scan).most;
}

/* Buffers grow by doubling, so the budget for their capacity is looser than the limit on their
 * size. */
static void fill_budget(const mini_scan *scan, mini_batch *batch) {
  uint64_t most = most_bytes(scan, batch);
  uint64_t spare = mini_min(most, LARGEST_TARGET_BYTES) +
                   (uint64_t)scan->projection.decoded->node_count * BUDGET_BYTES_PER_ARRAY;
  atomic_init(&batch->budget.left, (int_fast64_t)mini_min(mini_add(most, spare), INT64_MAX));
}

static mini_status prepare_batch(mini_scan *scan, mini_batch *batch, mini_position start,
                                 uint64_t rows, mini_error *err) {
  uint64_t stop_row = 0;
  MINI_TRY(dictionary_end(scan, start, &stop_row, err));
  MINI_TRY(mini_slice_take(&batch->slice, &scan->selection, start, rows, stop_row));
  if (!batch->targets)
    batch->targets = mini_arena_alloc(&scan->arena, scan->part_count * sizeof(mini_array *));
  if (!batch->targets) return mini_arena_failure(&scan->arena);
  fill_budget(scan, batch);
  atomic_init(&batch->parts_done, 0);
  MINI_TRY(
      mini_array_create(scan->context, scan->projection.decoded, &batch->budget, &batch->arrays));
  size_t found = 0;
  find_targets(scan, batch->arrays, batch->targets, &found);
  return MINI_OK;
}

/* Several batches at once keep threads busy when one column outweighs the rest. */
static mini_status make_room_for_batches(mini_scan *scan, uint64_t rows) {
  if (scan->batches) return MINI_OK;
  const mini_context *context = scan->context;
  uint64_t capacity = mini_max(BATCHES_PER_WAVE, context->threads);
  if (scan->part_count >= (size_t)context->threads * TASKS_PER_THREAD * BATCHES_PER_WAVE)
    capacity = 1;
  if (context->memory_limit)
    capacity = mini_min(capacity, context->memory_limit / 4 / mini_max(limits_of(scan).target, 1));
  capacity = mini_min(capacity, mini_ceil_div(scan->selection.rows, rows));
  if (context->threads == 1 || capacity == 0) capacity = 1;
  scan->batches = mini_arena_array(&scan->arena, capacity, sizeof *scan->batches);
  if (!scan->batches) return mini_arena_failure(&scan->arena);
  scan->batch_capacity = capacity;
  for (size_t i = 0; i < capacity; i++) {
    scan->batches[i].slice.runs = scan->batches[i].slice.sorted = mini_buffer_empty(scan->context);
  }
  return MINI_OK;
}

static mini_status prepare_wave(mini_scan *scan, mini_error *err) {
  if (scan->selection.rows > 1) MINI_TRY(mini_scan_estimate(scan));
  uint64_t rows = rows_per_batch(scan);
  uint64_t end = scan->selection.rows;
  if (scan->fetcher.gathering) {
    if (scan->fetched_rows <= scan->position.rows) MINI_TRY(mini_scan_read_ahead(scan, rows, err));
    end = scan->fetched_rows;
  }
  MINI_TRY(make_room_for_batches(scan, rows));
  size_t most = scan->short_of_memory ? 1 : scan->batch_capacity;
  for (mini_position at = scan->position; at.rows < end && scan->batch_count < most;) {
    mini_batch *batch = &scan->batches[scan->batch_count++];
    MINI_TRY(prepare_batch(scan, batch, at, mini_min(rows, end - at.rows), err));
    at = batch->slice.end;
  }
  return MINI_OK;
}

typedef struct wave {
  mini_scan *scan;
  size_t parts_per_task;
  size_t tasks_per_batch;
} wave;

static mini_status decode_parts(void *state, size_t task, uint32_t thread, mini_error *err) {
  const wave *self = state;
  mini_scan *scan = self->scan;
  mini_batch *batch = &scan->batches[task / self->tasks_per_batch];
  size_t first = task % self->tasks_per_batch * self->parts_per_task;
  size_t stop = mini_min(first + self->parts_per_task, scan->part_count);
  mini_reading *reading = &scan->readings[thread];
  reading->work.err = err;
  for (size_t i = first; i < stop; i++) {
    size_t part = scan->part_order[i];
    MINI_TRY(mini_scan_read_part(scan, reading, part, mini_slice_rows(&batch->slice),
                                 batch->targets[part]));
  }
  atomic_fetch_add_explicit(&batch->parts_done, stop - first, memory_order_relaxed);
  return MINI_OK;
}

static bool is_worth_threads(const mini_scan *scan) {
  double cost = 0;
  for (size_t i = 0; i < scan->batch_count; i++) {
    const mini_slice *slice = &scan->batches[i].slice;
    cost +=
        (double)mini_slice_rows(slice).count * (double)scan->part_count * NANOSECONDS_PER_RANGE +
        (double)slice->rows * scan->row_size.decoded / BYTES_PER_NANOSECOND;
  }
  return cost >= NANOSECONDS_WORTH_THREADS;
}

static mini_status decode_batches(mini_scan *scan, mini_error *err) {
  uint32_t threads = mini_threads_that_fit(scan->context, SCRATCH_BYTES_PER_THREAD);
  if (threads > 1 && !is_worth_threads(scan)) threads = 1;
  wave self = {
      .scan = scan,
      .parts_per_task = mini_max(1, scan->part_count / ((size_t)threads * TASKS_PER_THREAD))};
  self.tasks_per_batch = mini_ceil_div(scan->part_count, self.parts_per_task);
  mini_tasks tasks = {
      .count = scan->batch_count * self.tasks_per_batch, .state = &self, .run = decode_parts};
  tasks.threads = (uint32_t)mini_max(1, mini_min(threads, tasks.count));
  MINI_TRY(mini_scan_readings(scan, tasks.threads, err));
  scan->fetcher.sealed = true; /* a damaged index can lead outside what was rehearsed */
  mini_status status = mini_tasks_run(scan->context, &tasks, err);
  scan->fetcher.sealed = false;
  return status;
}

static mini_status put_in_order(mini_scan *scan, mini_batch *batch) {
  mini_array *sorted = batch->arrays;
  fill_budget(scan, batch);
  mini_status status =
      mini_array_create(scan->context, scan->projection.shown, &batch->budget, &batch->arrays);
  if (status == MINI_OK) status = mini_rearrange(sorted, &batch->slice, batch->arrays);
  mini_array_free(sorted);
  return status;
}

static mini_status finish_batch(mini_scan *scan, mini_batch *batch, uint64_t *bytes,
                                mini_error *err) {
  batch->arrays->length += mini_rows_total(mini_slice_rows(&batch->slice));
  MINI_TRY(mini_array_check_shape(batch->arrays, err));
  if (scan->selection.shuffled || scan->projection.shown != scan->projection.decoded) {
    MINI_TRY(put_in_order(scan, batch));
  }
  *bytes = mini_array_size(batch->arrays);
  return *bytes <= most_bytes(scan, batch) ? MINI_OK : MINI_TOO_BIG;
}

static void drop_batches_from(mini_scan *scan, size_t first) {
  for (size_t i = first; i < scan->batch_count; i++) {
    mini_array_free(scan->batches[i].arrays);
    scan->batches[i].arrays = NULL;
  }
  scan->batch_count = first;
}

/* Keeps the batches before the first that failed. That one is met again in the next wave, so its
 * status matters only if it is the first; but a failure that may not recur is reported at once. */
static mini_status keep_finished(mini_scan *scan, mini_status status, mini_error *err) {
  bool will_recur = status == MINI_TOO_BIG || status == MINI_CORRUPT ||
                    status == MINI_UNSUPPORTED || status == MINI_LIMIT;
  size_t kept = 0;
  for (; kept < scan->batch_count && (status == MINI_OK || will_recur); kept++) {
    mini_batch *batch = &scan->batches[kept];
    if (atomic_load(&batch->parts_done) < scan->part_count) break;
    uint64_t bytes = 0;
    mini_status finished = finish_batch(scan, batch, &bytes, err);
    if (finished != MINI_OK) {
      status = finished;
      if (status == MINI_NO_MEMORY || status == MINI_MEMORY_LIMIT) kept = 0;
      break;
    }
    scan->row_size.decoded = (double)bytes / (double)batch->slice.rows;
  }
  if (status == MINI_TOO_BIG && kept < scan->batch_count) {
    scan->row_cap = mini_max(1, scan->batches[kept].slice.rows / 2);
    mini_scan_retreat(scan, &scan->row_cap);
  } else if (status == MINI_OK) {
    scan->row_cap = mini_mul(scan->row_cap, 2);
  }
  drop_batches_from(scan, kept);
  if (kept == 0) return status;
  mini_error_clear(err);
  return MINI_OK;
}

/* Rows may be far larger than the average, or need many dictionaries at once. So a spent limit is
 * reported only once a single row has met it with nothing else held. */
static bool ask_for_less(mini_scan *scan, size_t batches, uint64_t rows, bool *afresh,
                         mini_error *err) {
  if (batches == 0 || (batches == 1 && rows == 1)) {
    if (*afresh && scan->window_rows <= 1) return false;
    *afresh = true;
    mini_scan_let_go(scan);
    scan->window_cap = mini_max(scan->window_rows / 4, 1);
    scan->window_rows = 0;
  } else if (batches == 1) {
    scan->row_cap = rows / 2;
  }
  scan->short_of_memory = true;
  mini_error_clear(err);
  return true;
}

typedef struct attempts {
  bool again;  /* the last one failed, but a smaller one may not */
  bool afresh; /* one has begun with nothing held */
} attempts;

static mini_status try_wave(mini_scan *scan, attempts *so_far, mini_error *err) {
  scan->batch_count = scan->next_batch = 0;
  so_far->again = false;
  mini_status status = prepare_wave(scan, err);
  size_t batches = scan->batch_count;
  if (status != MINI_OK) {
    drop_batches_from(scan, 0);
    uint64_t rows = mini_min(rows_per_batch(scan), scan->selection.rows - scan->position.rows);
    if (status == MINI_MEMORY_LIMIT)
      so_far->again = ask_for_less(scan, batches, rows, &so_far->afresh, err);
    return status;
  }
  status = keep_finished(scan, decode_batches(scan, err), err);
  if (status == MINI_TOO_BIG) so_far->again = scan->batches->slice.rows > 1;
  if (status == MINI_MEMORY_LIMIT)
    so_far->again = ask_for_less(scan, batches, scan->batches->slice.rows, &so_far->afresh, err);
  for (size_t i = 0; i < scan->part_count && !scan->fetcher.gathering; i++) {
    mini_page_cache_sweep(&scan->parts[i].cache);
  }
  return status;
}

mini_status mini_scan_decode_wave(mini_scan *scan, mini_error *err) {
  mini_status status = MINI_OK;
  uint64_t row_cap = scan->row_cap;
  for (attempts so_far = {.again = true}; so_far.again;) status = try_wave(scan, &so_far, err);
  if (status == MINI_OK) return MINI_OK;
  if (status == MINI_MEMORY_LIMIT) { /* the host may free memory before it calls again */
    scan->row_cap = row_cap;
    scan->window_cap = UINT64_MAX;
    scan->short_of_memory = false;
  }
  scan->fetched_rows = 0;
  mini_fetcher_clear(&scan->fetcher);
  if (status == MINI_PENDING)
    return mini_fail(err, MINI_CORRUPT, "an index points outside the rows that it describes");
  return status == MINI_TOO_BIG ? mini_scan_refuse_row(scan, err) : status;
}
