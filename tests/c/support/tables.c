/* Dice, and whole files: writing one, and checking what is read from it. */
#include "support/tables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void insist(bool holds, const char *words) {
  if (holds) return;
  fprintf(stderr, "broken: %s\n", words);
  abort();
}

void *must_allocate(size_t size) {
  void *block = calloc(size ? size : 1, 1);
  if (!block) abort();
  return block;
}

uint32_t dice_roll(dice *d, uint32_t sides) {
  d->seed = d->seed * 6364136223846793005U + 1442695040888963407U;
  if (d->bytes.size == 0) return (uint32_t)(d->seed >> 32) % sides;
  uint32_t value = 0;
  for (uint32_t reach = sides - 1; reach && d->bytes.size; reach >>= 8, d->bytes.size--) {
    value = value << 8 | *d->bytes.data++;
  }
  return value % sides;
}

mini_status table_write(table_file *file, const char *description, int batches, int64_t rows,
                        dice *d, const mini_writer_options *options, mini_error *err) {
  struct ArrowSchema schema;
  table_schema(description, &schema);
  file->digests = must_allocate((size_t)(batches * rows) * sizeof(uint64_t));
  mini_sink sink = memory_sink_of(&file->sink);
  mini_writer *writer = NULL;
  mini_status status = mini_writer_open(&sink, &schema, options, &writer, err);
  for (int i = 0; i < batches && status == MINI_OK; i++) {
    struct ArrowArray batch;
    table_batch(&schema, rows, d, &batch);
    for (int64_t row = 0; row < rows; row++) {
      file->digests[file->rows++] = table_digest(&schema, &batch, row);
    }
    status = mini_writer_write(writer, &batch, &schema, err);
  }
  if (status == MINI_OK) status = mini_writer_finish(writer, err);
  mini_writer_close(writer);
  schema.release(&schema);
  return status;
}

void table_file_free(table_file *file) {
  memory_sink_free(&file->sink);
  free(file->digests);
  *file = (table_file){0};
}

static void check_batch(const table_file *file, const mini_scan *scan,
                        const struct ArrowSchema *schema, const struct ArrowArray *batch) {
  const char *fault = table_fault(schema, batch);
  insist(!fault, fault);
  size_t count = 0;
  const mini_range *runs = mini_scan_batch_ranges(scan, &count);
  int64_t slot = 0;
  for (size_t i = 0; i < count; i++) {
    for (uint64_t row = runs[i].start; row < runs[i].stop; row++) {
      insist(row < file->rows && slot < batch->length, "row numbers lie in the file and the batch");
      insist(table_digest(schema, batch, slot++) == file->digests[row], "a row is as written");
    }
  }
  insist(slot == batch->length, "every row of a batch has a number");
}

mini_status table_check_scan(const table_file *file, mini_scan *scan, mini_error *err) {
  struct ArrowSchema schema;
  uint64_t rows = 0;
  mini_status status = mini_scan_schema(scan, &schema, err);
  while (status == MINI_OK) {
    struct ArrowArray batch;
    status = mini_scan_next(scan, &batch, err);
    if (!batch.release) break;
    check_batch(file, scan, &schema, &batch);
    rows += (uint64_t)batch.length;
    batch.release(&batch);
  }
  insist(status != MINI_OK || rows == mini_scan_rows(scan), "a scan gives all its rows");
  if (schema.release) schema.release(&schema);
  mini_scan_close(scan);
  return status;
}
