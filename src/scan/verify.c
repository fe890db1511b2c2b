/* Checks a whole file. */
#include "base/error.h"
#include "kernels/crc32c.h"
#include "scan/file_table.h"
#include "scan/scan.h"
#include "stats/statistics.h"

enum { PIECE_BYTES = 8 << 20 };

static mini_status read_extent(mini_scan *scan, mini_extent extent, mini_buffer *into,
                               mini_error *err) {
  MINI_TRY(mini_check_cancel(&scan->driver.cancel));
  MINI_TRY(mini_buffer_reset(into, extent.size));
  into->size = extent.size;
  mini_read read = {extent.offset, extent.size, into->data};
  return extent.size ? mini_input_read(scan->driver.table->file->input, NULL, read, err) : MINI_OK;
}

static mini_status verify_global_buffers(mini_scan *scan, mini_buffer *scratch, mini_error *err) {
  const mini_catalog *catalog = &scan->driver.table->file->catalog;
  for (uint32_t i = 1; i < catalog->buffer_count && catalog->has_checksums; i++) {
    mini_extent whole = catalog->buffers[i];
    uint32_t crc = 0;
    for (uint64_t done = 0; done < whole.size; done += PIECE_BYTES) {
      MINI_TRY(read_extent(
          scan, (mini_extent){whole.offset + done, mini_min(PIECE_BYTES, whole.size - done)},
          scratch, err));
      crc = mini_crc32c(scan->driver.context->cpu, crc, scratch->data, scratch->size);
    }
    MINI_TRY(mini_file_check_buffer(scan->driver.table->file, i, crc, err));
  }
  return MINI_OK;
}

static mini_status verify_statistics(mini_scan *scan, const mini_field *leaf, mini_buffer *scratch,
                                     mini_error *err) {
  mini_column *column = NULL;
  MINI_TRY(mini_catalog_column(&scan->driver.table->file->catalog, leaf->column, &column, err));
  if (!column->statistics_buffer) return MINI_OK;
  MINI_TRY(read_extent(scan, column->buffers[column->statistics_buffer - 1], scratch, err));
  if (mini_crc32c(scan->driver.context->cpu, 0, scratch->data, scratch->size) !=
      column->statistics_checksum) {
    return mini_fail(err, MINI_CORRUPT, "its statistics fail their checksum");
  }
  mini_column_statistics summary = {0};
  mini_arena arena = mini_arena_empty(scratch->context);
  mini_status status =
      mini_zones_summarize(leaf, mini_buffer_bytes(scratch), &arena, &summary, err);
  mini_arena_free(&arena);
  MINI_TRY(status);
  if (summary.values == column->rows) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "its statistics cover %" PRIu64 " rows of %" PRIu64,
                   summary.values, column->rows);
}

static mini_status verify(mini_scan *scan, bool all_columns, mini_buffer *scratch,
                          mini_error *err) {
  mini_catalog *catalog = &scan->driver.table->file->catalog;
  const mini_reader *reader = mini_file_table_fragment(scan->driver.table)->assemblies->readers;
  for (size_t i = 0; i < reader->part_count; i++) {
    const mini_field *leaf = mini_field_stored(reader->parts[i].field);
    mini_status status = verify_statistics(scan, leaf, scratch, err);
    if (status == MINI_OK) continue;
    mini_error_locate(err, status, "column \"%s\"", mini_field_path(leaf).text);
    return status;
  }
  if (all_columns) MINI_TRY(mini_catalog_verify(catalog, err));
  MINI_TRY(verify_global_buffers(scan, scratch, err));
  for (bool more = reader->part_count > 0; more;) {
    struct ArrowArray batch;
    MINI_TRY(mini_scan_next(scan, &batch, err));
    more = batch.release != NULL;
    if (more) batch.release(&batch);
  }
  return MINI_OK;
}

mini_status mini_file_verify(mini_file *file, const mini_read_options *options, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options given;
  MINI_TRY(mini_read_options_check(options, file->context, &given, err));
  mini_read_options used = {.struct_size = sizeof used,
                            .context = given.context,
                            .columns = given.columns,
                            .cancel = given.cancel,
                            .user_data = given.user_data,
                            .read_ahead_bytes = given.read_ahead_bytes};
  mini_scan *scan = NULL;
  mini_status status = mini_file_scan(file, &used, &scan, err);
  if (status == MINI_OK) {
    mini_buffer scratch = mini_buffer_empty(scan->driver.context);
    scan->driver.verifying = true;
    status = verify(scan, !given.columns, &scratch, err);
    mini_buffer_free(&scratch);
  }
  mini_scan_close(scan);
  return mini_error_end(err, status);
}
