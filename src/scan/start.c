/* Starts scans and takes: checks the rows that the host chose, and applies its offset and limit. */
#include "base/bits.h"
#include "base/error.h"
#include "scan/file_table.h"
#include "scan/scan.h"

static int32_t is_cancelled(void *state) {
  mini_scan *scan = state;
  return atomic_load_explicit(&scan->cancelled, memory_order_relaxed) ||
         mini_check_cancel(&scan->host_cancel) != MINI_OK;
}

static mini_status create(mini_table *table, const mini_read_options *options, bool is_take,
                          mini_scan **out) {
  mini_status status = MINI_NO_MEMORY;
  mini_scan *scan = *out = mini_alloc_zeroed(options->context, sizeof *scan, &status);
  if (!scan) {
    table->ops->close(table);
    return mini_alloc_failure(status);
  }
  mini_driver *driver = &scan->driver;
  driver->table = table;
  driver->context = mini_context_retain(options->context);
  driver->cancel = (mini_cancel){is_cancelled, scan};
  mini_sizing_init(&driver->sizing, table, options, is_take);
  scan->host_cancel = options->cancel;
  scan->runs = scan->mask = scan->last_ranges = mini_buffer_empty(options->context);
  return mini_driver_init(driver, options->user_data);
}

static mini_status publish(mini_status status, mini_scan *scan, mini_scan **out) {
  *out = status == MINI_OK ? scan : NULL;
  if (status != MINI_OK) mini_scan_close(scan);
  return status;
}

static uint64_t key_count(const mini_table *table) {
  return table->first_keys[table->fragment_count];
}

static const char *noun_for(const mini_table *table) { return table->file ? "file" : "dataset"; }

static mini_status check_range(const mini_table *table, mini_range range, mini_error *err) {
  uint64_t keys = key_count(table);
  if (range.start <= range.stop && range.stop <= keys) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "rows %" PRIu64 " to %" PRIu64 " are %s: the %s has %" PRIu64 " rows",
                   range.start, range.stop, range.stop > keys ? "out of range" : "backwards",
                   noun_for(table), keys);
}

static mini_status check_given(const void *items, uint64_t count, mini_error *err) {
  return items || count == 0 ? MINI_OK
                             : mini_fail(err, MINI_INVALID_ARGUMENT, "the rows to read are NULL");
}

static mini_quota quota_of(const mini_read_options *options) {
  return (mini_quota){options->offset, options->limit ? *options->limit : UINT64_MAX};
}

/* Which of `count` rows a quota lets through. */
static mini_range apply_quota(mini_quota quota, uint64_t count) {
  uint64_t start = mini_min(quota.skip, count);
  return (mini_range){start, start + mini_min(quota.give, count - start)};
}

/* Cuts the selection down to its members number `kept.start` to `kept.stop`, in place. */
static void trim(mini_scan *scan, mini_rows *keys, mini_range kept) {
  if (kept.start == kept.stop) {
    keys->count = 0;
    return;
  }
  mini_range span = mini_rows_span(*keys);
  if (kept.start) span.start = mini_rows_stride(*keys, span, kept.start).span.stop;
  span = mini_rows_stride(*keys, span, mini_range_size(kept)).span;
  mini_range *first = (mini_range *)scan->runs.data + mini_rows_find(*keys, span.start);
  mini_range *last = (mini_range *)scan->runs.data + mini_rows_find(*keys, span.stop - 1);
  first->start = span.start;
  last->stop = span.stop;
  keys->ranges = first;
  keys->count = (size_t)(last - first) + 1;
}

/* Where every selected key gives a row, the quota is applied here, and the rest is never touched.
 */
static void select_keys(mini_scan *scan, mini_rows keys, mini_quota quota) {
  const mini_table *table = scan->driver.table;
  uint64_t count = mini_rows_total(keys);
  mini_range kept = apply_quota(quota, count);
  scan->rows = mini_range_size(kept);
  scan->exact = !table->condition && (table->keys_skip_deleted || scan->driver.sizing.is_take);
  if (scan->exact && scan->rows < count) trim(scan, &keys, kept);
  if (scan->exact) {
    count = scan->rows;
    quota = (mini_quota){0, count};
  }
  mini_driver_select(&scan->driver, keys, count, quota);
}

static mini_status copy_ranges(mini_scan *scan, const mini_range *ranges, size_t count,
                               mini_error *err) {
  MINI_TRY(check_given(ranges, count, err));
  uint64_t stop = 0;
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(check_range(scan->driver.table, ranges[i], err));
    if (ranges[i].start == ranges[i].stop) continue;
    if (ranges[i].start < stop) {
      return mini_fail(err, MINI_INVALID_ARGUMENT,
                       "row ranges must be ascending and disjoint, but the one from %" PRIu64
                       " starts before the end of another",
                       ranges[i].start);
    }
    stop = ranges[i].stop;
    MINI_TRY(mini_ranges_push(&scan->runs, ranges[i]));
  }
  return MINI_OK;
}

mini_status mini_table_scan(mini_table *table, const mini_range *ranges, size_t count,
                            const mini_read_options *options, mini_scan **out, mini_error *err) {
  mini_scan *scan = NULL;
  mini_status status = create(table, options, false, &scan);
  if (status == MINI_OK) status = copy_ranges(scan, ranges, count, err);
  if (status == MINI_OK) select_keys(scan, mini_rows_in(&scan->runs), quota_of(options));
  return publish(status, scan, out);
}

static mini_status scan_bitmap(mini_table *table, mini_range span, const uint8_t *bitmap,
                               const mini_read_options *options, mini_scan **out, mini_error *err) {
  mini_scan *scan = NULL;
  mini_status status = create(table, options, false, &scan);
  if (status == MINI_OK) status = copy_ranges(scan, &span, 1, err);
  if (status == MINI_OK) status = check_given(bitmap, mini_range_size(span), err);
  if (status == MINI_OK)
    status = mini_buffer_append(&scan->mask, bitmap, mini_bytes_for_bits(mini_range_size(span)));
  if (status == MINI_OK) {
    mini_rows keys = mini_rows_in(&scan->runs);
    keys.mask = scan->mask.data;
    keys.mask_start = span.start;
    select_keys(scan, keys, quota_of(options));
  }
  return publish(status, scan, out);
}

/* Sets `*ascending` if no key is repeated or out of order. */
static mini_status check_keys(const mini_table *table, const uint64_t *keys, size_t count,
                              bool *ascending, mini_error *err) {
  if (table->condition) return mini_fail(err, MINI_INVALID_ARGUMENT, "a take cannot have a filter");
  MINI_TRY(check_given(keys, count, err));
  *ascending = true;
  for (size_t i = 0; i < count; i++) {
    *ascending &= i == 0 || keys[i - 1] < keys[i];
    if (keys[i] < key_count(table)) continue;
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "row %" PRIu64 " is out of range: the %s has %" PRIu64 " rows", keys[i],
                     noun_for(table), key_count(table));
  }
  return MINI_OK;
}

/* Whether threads gain more by decoding some rows of a lone file in pieces than joining those
 * costs. A failure is left for the read itself to meet. */
static bool wants_pieces(const mini_driver *driver, uint64_t count) {
  if (!driver->table->file || driver->sizing.threads == 1 || driver->sizing.memory_limit)
    return false;
  mini_assembly *output = mini_file_table_fragment(driver->table)->assemblies;
  mini_row_size size = {0, 0};
  return mini_reader_estimate(output->readers, driver->context, &size) == MINI_OK &&
         mini_sizing_shared_rows(&driver->sizing, output, count) < count;
}

/* Ascending rows of one fragment can come from the driver as they are wanted. Others are gathered.
 */
static mini_status select_take(mini_scan *scan, const uint64_t *keys, size_t count,
                               const mini_read_options *options, mini_error *err) {
  mini_driver *driver = &scan->driver;
  bool ascending = false;
  MINI_TRY(check_keys(driver->table, keys, count, &ascending, err));
  mini_range kept = apply_quota(quota_of(options), count);
  count = mini_range_size(kept);
  if (count) keys += kept.start;
  if (count <= 1 ||
      (ascending && driver->table->fragment_count == 1 && !wants_pieces(driver, count))) {
    driver->merges_dictionaries = true;
    MINI_TRY(mini_sort_keys(keys, count, &scan->runs));
    select_keys(scan, mini_rows_in(&scan->runs), (mini_quota){0, count});
    return MINI_OK;
  }
  scan->rows = count;
  scan->exact = true;
  mini_status status = MINI_NO_MEMORY;
  scan->take = mini_alloc(driver->context, sizeof *scan->take, &status);
  return scan->take ? mini_take_init(scan->take, driver, keys, count, options) : status;
}

mini_status mini_table_take(mini_table *table, const uint64_t *keys, size_t count,
                            const mini_read_options *options, mini_scan **out, mini_error *err) {
  mini_scan *scan = NULL;
  mini_status status = create(table, options, true, &scan);
  if (status == MINI_OK) status = select_take(scan, keys, count, options, err);
  return publish(status, scan, out);
}

/* ---- Of a lone file ---- */

static mini_status open_table(mini_file *file, const mini_read_options *given,
                              mini_read_options *options, mini_table **table, mini_scan **out,
                              mini_error *err) {
  *out = NULL;
  MINI_TRY(mini_read_options_check(given, file->context, options, err));
  return mini_file_table_create(file, options, table, err);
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
  mini_read_options ours;
  mini_table *table = NULL;
  mini_status status = open_table(file, options, &ours, &table, out, err);
  if (status == MINI_OK) status = mini_table_scan(table, ranges, count, &ours, out, err);
  return mini_error_end(err, status);
}

mini_status mini_file_scan_bitmap(mini_file *file, mini_range rows, const uint8_t *bitmap,
                                  const mini_read_options *options, mini_scan **out,
                                  mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options ours;
  mini_table *table = NULL;
  mini_status status = open_table(file, options, &ours, &table, out, err);
  if (status == MINI_OK) status = scan_bitmap(table, rows, bitmap, &ours, out, err);
  return mini_error_end(err, status);
}

mini_status mini_file_take(mini_file *file, const uint64_t *rows, size_t count,
                           const mini_read_options *options, mini_scan **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options ours;
  mini_table *table = NULL;
  mini_status status = open_table(file, options, &ours, &table, out, err);
  if (status == MINI_OK) status = mini_table_take(table, rows, count, &ours, out, err);
  return mini_error_end(err, status);
}
