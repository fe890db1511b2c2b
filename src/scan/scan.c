/* The calls on a scan that has been started. */
#include "scan/scan.h"

#include "arrow/schema.h"
#include "base/error.h"
#include "base/versioned.h"
#include "scan/single_row.h"

void mini_scan_close(mini_scan *scan) {
  if (!scan) return;
  mini_context *context = scan->driver.context;
  mini_driver_stop(&scan->driver);
  if (scan->take) mini_take_free(scan->take);
  mini_free(context, scan->take, sizeof *scan->take);
  mini_driver_free(&scan->driver);
  scan->driver.table->ops->close(scan->driver.table);
  mini_buffer_free(&scan->runs);
  mini_buffer_free(&scan->mask);
  mini_buffer_free(&scan->last_ranges);
  mini_free(context, scan->stream_error, sizeof *scan->stream_error);
  mini_free(context, scan, sizeof *scan);
  mini_context_release(context);
}

mini_status mini_scan_schema(mini_scan *scan, struct ArrowSchema *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  out->release = NULL;
  return mini_error_end(err,
                        mini_schema_export(scan->driver.context, scan->driver.table->schema, out));
}

uint64_t mini_scan_rows(const mini_scan *scan) { return scan->rows; }

/* The most runs that a batch's rows can form. */
static uint64_t most_runs(const mini_batch *batch) {
  mini_rows rows = batch->rows.rows;
  if (!rows.mask) return rows.count;
  /* Listing them reserves room for all the runs of a word ahead. */
  return mini_min(batch->count, mini_range_size(batch->span) - batch->count + 1) + 32;
}

/* Gets a batch, and room for its ranges, which reading ahead may have taken. */
static mini_status next_with_room(mini_scan *scan, const mini_waker *waker, mini_batch **out,
                                  mini_error *err) {
  for (;;) {
    MINI_TRY(mini_driver_next(&scan->driver, waker, out, err));
    if (!*out) return MINI_OK;
    mini_status status =
        mini_buffer_reset(&scan->last_ranges, most_runs(*out) * sizeof(mini_range));
    if (status != MINI_MEMORY_LIMIT) return status;
    MINI_TRY(mini_driver_ask_for_less(&scan->driver));
  }
}

static mini_status next_from_driver(mini_scan *scan, const mini_waker *waker,
                                    struct ArrowArray *out, mini_error *err) {
  mini_batch *batch = NULL;
  MINI_TRY(mini_driver_resume(&scan->driver));
  if (mini_is_single_row(&scan->driver) && !scan->driver.fragments.first) {
    MINI_TRY(mini_read_single_row(&scan->driver, out, err));
    scan->gave_single_row = out->release != NULL;
    if (scan->gave_single_row) return MINI_OK;
  }
  MINI_TRY(next_with_room(scan, waker, &batch, err));
  if (!batch) return MINI_OK;
  *out = batch->out;
  batch->out.release = NULL;
  mini_driver_accept(&scan->driver, batch);
  scan->last = batch;
  return MINI_OK;
}

static void forget_last_batch(mini_scan *scan) {
  scan->last = NULL;
  scan->last_listed = scan->gave_single_row = false;
  scan->last_ranges.size = 0;
}

mini_status mini_scan_poll(mini_scan *scan, const mini_waker *waker, struct ArrowArray *out,
                           mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  out->release = NULL;
  forget_last_batch(scan);
  return mini_error_end(err, scan->take
                                 ? mini_take_next(scan->take, waker, &scan->last_ranges, out, err)
                                 : next_from_driver(scan, waker, out, err));
}

mini_status mini_scan_next(mini_scan *scan, struct ArrowArray *out, mini_error *err) {
  return mini_scan_poll(scan, NULL, out, err);
}

static mini_status count_by_testing(mini_driver *driver, uint64_t *out, mini_error *err) {
  mini_position before = driver->position;
  driver->delivery = MINI_DELIVER_COUNT;
  driver->counted = 0;
  mini_batch *none = NULL;
  mini_status status = mini_driver_next(driver, NULL, &none, err);
  assert(!none);
  driver->delivery = MINI_DELIVER_EXPORTED;
  *out = status == MINI_OK ? driver->counted : 0;
  if (status != MINI_OK) driver->position = before;
  mini_driver_rewind(driver);
  return status;
}

mini_status mini_scan_count(mini_scan *scan, uint64_t *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_driver *driver = &scan->driver;
  forget_last_batch(scan);
  *out = 0;
  mini_status status = mini_driver_resume(driver);
  if (status == MINI_OK) status = mini_check_cancel(&driver->cancel);
  if (status != MINI_OK) return mini_error_end(err, status);
  mini_driver_rewind(driver);
  if (!scan->exact) return mini_error_end(err, count_by_testing(driver, out, err));
  *out = scan->take ? mini_take_skip_all(scan->take) : driver->position.quota.give;
  driver->position.quota.give = 0;
  return MINI_OK;
}

void mini_scan_counters(const mini_scan *scan, mini_counters *out) {
  mini_counters counters = mini_traffic_counters(&scan->driver.requester->traffic);
  mini_versioned_write(out, &counters, sizeof counters);
}

/* Nothing here can fail, since the room is there. */
static void list_last_ranges(mini_scan *scan) {
  mini_buffer *list = &scan->last_ranges;
  if (scan->take)
    list->size = mini_take_last_ranges(scan->take, (mini_range *)list->data) * sizeof(mini_range);
  if (!scan->last) return;
  mini_rows rows = scan->last->rows.rows;
  mini_status status = rows.mask
                           ? mini_rows_unmask(rows, list, &rows)
                           : mini_buffer_append(list, rows.ranges, rows.count * sizeof(mini_range));
  assert(status == MINI_OK);
  (void)status;
  uint64_t address = scan->last->window->fragment->open->address;
  for (mini_range *run = (mini_range *)list->data; run < (mini_range *)mini_buffer_end(list);
       run++) {
    *run = (mini_range){address + run->start, address + run->stop};
  }
}

const mini_range *mini_scan_batch_ranges(const mini_scan *scan, size_t *count) {
  *count = 1;
  if (scan->gave_single_row) return scan->driver.selection.ranges;
  mini_scan *self = (mini_scan *)scan; /* one thread uses it at a time */
  if (!self->last_listed) list_last_ranges(self);
  self->last_listed = true;
  *count = self->last_ranges.size / sizeof(mini_range);
  return *count ? (const mini_range *)self->last_ranges.data : NULL;
}

void mini_scan_cancel(mini_scan *scan) { atomic_store(&scan->cancelled, true); }
