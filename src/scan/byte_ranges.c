/* Lists the bytes that the rest of a lone file's scan will read, for a host that prefetches. */
#include "base/error.h"
#include "scan/file_table.h"
#include "scan/scan.h"

static mini_status remaining_rows(const mini_scan *scan, mini_rowset *set) {
  const mini_driver *driver = &scan->driver;
  const mini_take *take = scan->take;
  if (take) {
    MINI_TRY(mini_sort_keys((const uint64_t *)take->keys.data + take->given,
                            take->count - take->given, &set->runs));
    set->rows = mini_rows_in(&set->runs);
    return MINI_OK;
  }
  if (driver->position.quota.give == 0 || driver->position.fragment > 0) return MINI_OK;
  return mini_rowset_cut(set, driver->selection, (mini_range){driver->position.row, UINT64_MAX});
}

static mini_status cover_zones(const mini_assembly *operand, mini_read_worker *worker) {
  if (!operand->direct || worker->catalog->format == MINI_FORMAT_2_0) return MINI_OK;
  mini_column *column = NULL;
  uint32_t index = mini_field_stored(operand->readers->parts->field)->column;
  MINI_TRY(mini_catalog_column(worker->catalog, index, &column, worker->work.err));
  if (column->statistics_buffer == 0) return MINI_OK;
  mini_extent zones = column->buffers[column->statistics_buffer - 1];
  return mini_fetch_later(worker->fetcher, zones.offset, zones.size, worker->work.err);
}

/* Pages are opened afresh, since those in the file's cache may be gone when the scan comes to them.
 */
static mini_status cover(mini_table *table, mini_rows rows, mini_read_worker *worker,
                         mini_fetcher *fetcher, mini_cache_owner *pages) {
  size_t operands = 0;
  if (table->condition) mini_condition_operands(table->condition, &operands);
  MINI_TRY(mini_cache_create(fetcher->context, 0, &pages->cache));
  for (size_t i = 0; i <= operands; i++) {
    const mini_assembly *assembly = &mini_file_table_fragment(table)->assemblies[i];
    mini_reader_attach(assembly->readers, worker, fetcher, pages);
    MINI_TRY(mini_reader_cover(assembly->readers, worker, rows));
    MINI_TRY(cover_zones(assembly, worker));
  }
  return MINI_OK;
}

static mini_status list_ranges(mini_scan *scan, mini_fetcher *fetcher, mini_error *err) {
  mini_table *table = scan->driver.table;
  mini_cache_owner pages = {0};
  mini_rowset rows = mini_rowset_empty(fetcher->context);
  mini_read_worker worker;
  mini_read_worker_init(&worker, fetcher->context);
  worker.pins = mini_pins_empty(fetcher->context);
  worker.work.err = err;
  worker.work.allowance = mini_sizing_allowance(table);
  mini_status status = remaining_rows(scan, &rows);
  if (status == MINI_OK && rows.rows.count)
    status = cover(table, rows.rows, &worker, fetcher, &pages);
  mini_read_worker_free(&worker);
  mini_cache_leave(&pages);
  mini_cache_release(pages.cache);
  mini_rowset_free(&rows);
  return status;
}

mini_status mini_scan_byte_ranges(mini_scan *scan, mini_ranges *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = (mini_ranges){0};
  if (!scan->driver.table->file)
    return mini_fail(err, MINI_UNSUPPORTED,
                     "a dataset's scan reads many files, and so has no byte ranges");
  mini_input *input = scan->driver.table->file->input;
  mini_fetcher fetcher;
  mini_fetcher_init(&fetcher, scan->driver.context, input, NULL);
  fetcher.gathering = true;
  mini_status status = list_ranges(scan, &fetcher, err);
  uint64_t gap =
      mini_max(input->source.coalesce_gap, mini_input_is_local(input) ? MINI_LOCAL_GAP_BYTES : 0);
  mini_buffer *wanted = &fetcher.wanted;
  wanted->size = mini_ranges_coalesce((mini_range *)wanted->data, mini_rows_in(wanted).count, gap) *
                 sizeof(mini_range);
  status = mini_ranges_finish(status, wanted, out);
  mini_fetcher_free(&fetcher);
  return mini_error_end(err, status);
}
