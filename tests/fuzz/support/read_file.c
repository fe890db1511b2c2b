#include <stdlib.h>

#include "base/common.h"
#include "support/files.h"
#include "support/tables.h"

enum {
  DECODED_BYTES = 1 << 20,
  /* What a file of some kilobytes may cost under that limit. */
  MEMORY_CAP = 64 << 20,
  /* A small file may rightly hold any number of rows, so only the first are read. */
  MOST_BATCHES = 3,
  MOST_POLLS = 200,
  MOST_FIELDS = 4
};

static mini_error err;

static bool succeeds(mini_status status) {
  insist(status == MINI_OK || status == MINI_CORRUPT || status == MINI_UNSUPPORTED ||
             status == MINI_LIMIT || status == MINI_CANCELLED,
         err.message);
  insist(status == MINI_OK || err.message[0], "a failure has a message");
  return status == MINI_OK;
}

/* For calls with names and values that may not suit the file. */
static bool is_accepted(mini_status status) {
  return status != MINI_INVALID_ARGUMENT && succeeds(status);
}

static void judge_ranges(mini_ranges ranges, uint64_t end) {
  uint64_t reached = 0;
  for (size_t i = 0; i < ranges.count; i++) {
    mini_range range = ranges.items[i];
    insist(reached <= range.start && range.start < range.stop && range.stop <= end,
           "ranges are ascending, disjoint and inside the file");
    reached = range.stop;
  }
  mini_ranges_free(&ranges);
}

static void judge_batches(mini_scan *scan) {
  struct ArrowSchema schema;
  struct ArrowArray batch;
  insist(mini_scan_schema(scan, &schema, &err) == MINI_OK, "a scan has a schema");
  for (int i = 0; i < MOST_BATCHES && succeeds(mini_scan_next(scan, &batch, &err)) && batch.release;
       i++) {
    const char *fault = table_fault(&schema, &batch);
    insist(!fault, fault);
    insist(batch.length > 0, "a batch is never empty");
    batch.release(&batch);
  }
  schema.release(&schema);
  mini_scan_close(scan);
}

static void scan_all(mini_file *file, size_t size, mini_read_options options) {
  mini_scan *scan = NULL;
  mini_ranges ranges;
  options.struct_size = sizeof options;
  if (!is_accepted(mini_file_scan(file, &options, &scan, &err))) return;
  if (options.flags && succeeds(mini_scan_byte_ranges(scan, &ranges, &err))) {
    judge_ranges(ranges, size);
  }
  judge_batches(scan);
}

static void take_some(mini_file *file, mini_read_options options) {
  uint64_t count = mini_file_rows(file);
  const uint64_t rows[] = {count - 1, count / 3, 0, count / 3};
  mini_scan *scan = NULL;
  options.struct_size = sizeof options;
  if (count &&
      is_accepted(mini_file_take(file, rows, MINI_COUNT_OF(rows), &options, &scan, &err))) {
    judge_batches(scan);
  }
}

static void prune(mini_file *file, int32_t field_id) {
  static const mini_value values[] = {
      {.kind = MINI_VALUE_INT, .as_int = 7},
      {.kind = MINI_VALUE_BYTES, .as_bytes = {(uint8_t *)"the", 3}}};
  for (size_t i = 0; i < MINI_COUNT_OF(values); i++) {
    mini_predicate predicates[] = {{NULL, field_id, MINI_LESS, &values[i], 1},
                                   {NULL, field_id, MINI_IS_NOT_NULL, NULL, 0}};
    mini_ranges ranges;
    if (is_accepted(mini_file_prune(file, predicates, 2, NULL, &ranges, &err))) {
      judge_ranges(ranges, mini_file_rows(file));
    }
  }
}

/* Gives the last field. */
static mini_field_info describe(mini_file *file) {
  mini_file_info info = MINI_INIT(mini_file_info);
  mini_field_info field = MINI_INIT(mini_field_info);
  mini_column_info column = MINI_INIT(mini_column_info);
  mini_page_info page = MINI_INIT(mini_page_info);
  mini_file_describe(file, &info);
  for (uint32_t i = 0; i < info.columns; i++) {
    if (!succeeds(mini_file_describe_column(file, i, &column, &err))) continue;
    insist(column.field < info.fields, "a column stores a field");
    if (column.pages) succeeds(mini_file_describe_page(file, i, column.pages - 1, &page, &err));
  }
  for (uint32_t i = 0; i < info.fields; i++) {
    insist(mini_file_describe_field(file, i, &field, &err) == MINI_OK && field.name && field.type,
           "a field has a name and a type");
    if (i < MOST_FIELDS) prune(file, field.id);
  }
  mini_ranges ranges;
  if (succeeds(mini_file_split(file, 3, NULL, &ranges, &err))) judge_ranges(ranges, info.rows);
  mini_range rows;
  if (succeeds(mini_file_rows_for_bytes(file, (mini_range){1, info.bytes / 2}, &rows, &err))) {
    insist(rows.start <= rows.stop && rows.stop <= info.rows, "bytes give rows of the file");
  }
  return field;
}

static int32_t is_tired(void *polls) { return ++*(int *)polls > MOST_POLLS; }

static void read_locally(mini_file *file, size_t size) {
  mini_field_info last = describe(file);
  scan_all(file, size, (mini_read_options){0});
  take_some(file,
            (mini_read_options){.columns = &(mini_columns){&last.name, NULL, last.name != NULL}});
  take_some(file, (mini_read_options){.columns = &(mini_columns){NULL, &last.id, 1},
                                      .blobs = MINI_BLOBS_AS_DESCRIPTORS});
  mini_read_options options = MINI_INIT(mini_read_options);
  options.cancel = (mini_cancel){is_tired, &(int){0}};
  succeeds(mini_file_verify(file, &options, &err));
}

static void read_remotely(mini_file *file, size_t size) {
  scan_all(file, size,
           (mini_read_options){.batch_rows = 5,
                               .blobs = MINI_BLOBS_AS_BYTES,
                               .flags = MINI_READ_DICTIONARIES | MINI_READ_FIELD_IDS});
  take_some(file, (mini_read_options){0});
}

static bool read_file(mini_bytes bytes, bool local) {
  mini_context_options settings = MINI_INIT(mini_context_options);
  settings.flags = MINI_CONTEXT_NO_REUSE | (local ? 0 : MINI_CONTEXT_PORTABLE);
  settings.memory_limit = MEMORY_CAP;
  mini_file_options options = MINI_INIT(mini_file_options);
  options.flags = MINI_FILE_NO_CHECKSUMS;
  options.max_decoded_bytes = DECODED_BYTES;
  insist(mini_context_create(&settings, &options.context, NULL) == MINI_OK, "a context is made");
  memory_source source = {.bytes = bytes};
  mini_file *file = NULL;
  bool opened =
      succeeds(memory_source_open(&source, local ? MINI_SOURCE_LOCAL : 0, &options, &file, &err));
  if (opened) (local ? read_locally : read_remotely)(file, bytes.size);
  mini_file_close(file);
  mini_context_release(options.context);
  return opened;
}

void fuzz_file(const uint8_t *data, size_t size, uint8_t minor) {
  const uint8_t version[] = {2, 0, minor, 0};
  uint8_t *copy = must_allocate(size);
  mini_copy(copy, data, size);
  if (size >= 8) memcpy(copy + size - 8, version, sizeof version);
  if (read_file((mini_bytes){copy, size}, true)) read_file((mini_bytes){copy, size}, false);
  free(copy);
}
