/* The input chooses a schema, its data and the writer's options. What is not refused must verify,
 * and come back the same from a scan and from a take. */
#include "base/common.h"
#include "support/tables.h"

enum { BATCH_BYTES = 40000 };

static mini_error err;

static void must_succeed(mini_status status) { insist(status == MINI_OK, err.message); }

static mini_writer_options choose_writing(dice *d) {
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.format = dice_roll(d, 2) ? MINI_FORMAT_2_1 : MINI_FORMAT_2_2;
  options.compression = dice_roll(d, MINI_COMPRESSION_FSST + 1);
  options.flags = dice_roll(d, 4);
  options.buffer_bytes = dice_roll(d, 2);
  options.page_bytes = dice_roll(d, 4) * 2000;
  return options;
}

static mini_read_options choose_reading(dice *d, uint64_t rows) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.batch_rows = dice_roll(d, 2) * (1 + rows / (2 + dice_roll(d, 5)));
  options.batch_bytes = dice_roll(d, 2) * 20000;
  options.read_ahead_bytes = dice_roll(d, 2) * 5000;
  options.flags = dice_roll(d, 2) ? MINI_READ_DICTIONARIES : 0;
  return options;
}

static void read_back(const table_file *written, dice *d) {
  memory_source source = {.bytes = memory_sink_bytes(&written->sink)};
  mini_file *file = NULL;
  must_succeed(
      memory_source_open(&source, dice_roll(d, 2) ? MINI_SOURCE_LOCAL : 0, NULL, &file, &err));
  insist(mini_file_rows(file) == written->rows, "the file has all the rows");
  must_succeed(mini_file_verify(file, NULL, &err));
  mini_read_options options = choose_reading(d, written->rows);
  mini_scan *scan = NULL;
  must_succeed(mini_file_scan(file, &options, &scan, &err));
  must_succeed(table_check_scan(written, scan, &err));
  uint64_t rows[8];
  size_t count = written->rows ? 1 + dice_roll(d, MINI_COUNT_OF(rows)) : 0;
  for (size_t i = 0; i < count; i++) rows[i] = dice_roll(d, (uint32_t)written->rows);
  must_succeed(mini_file_take(file, rows, count, &options, &scan, &err));
  must_succeed(table_check_scan(written, scan, &err));
  mini_file_close(file);
}

/* About the bytes in one slot, with those of its children. */
static uint64_t weight_of(const struct ArrowSchema *schema) {
  table_type type = table_type_of(schema->format);
  bool wide = strchr(table_styles(schema), 'w');
  uint64_t inside = 0;
  for (int64_t i = 0; i < schema->n_children; i++) inside += weight_of(schema->children[i]);
  if (type.kind == 'l') return 4 + inside * (wide ? 100 : 2);
  if (type.kind == 'z' || type.kind == 'v') return wide ? 400 : 16;
  return 1 + (uint64_t)type.width * mini_max(inside, 1);
}

/* The fuzzer is drawn to large tables, which are slow and show little that is new. */
static uint64_t most_rows(const char *description) {
  struct ArrowSchema schema;
  table_schema(description, &schema);
  uint64_t weight = weight_of(&schema);
  schema.release(&schema);
  return BATCH_BYTES / weight;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  dice d = {.bytes = {data, size}};
  mini_writer_options options = choose_writing(&d);
  int batches = 1 + (int)dice_roll(&d, 3);
  int64_t rows = dice_roll(&d, 2U << dice_roll(&d, 12));
  char description[TABLE_DESCRIPTION_SIZE];
  table_random_description(&d, description);
  uint64_t most = most_rows(description);
  if (most == 0) return 0;
  rows %= (int64_t)most + 1;
  table_file written = {0};
  mini_status status = table_write(&written, description, batches, rows, &d, &options, &err);
  if (status != MINI_UNSUPPORTED) {
    must_succeed(status);
    read_back(&written, &d);
  }
  table_file_free(&written);
  return 0;
}
