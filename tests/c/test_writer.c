/* What a writer tells and stores besides rows, and the memory that it keeps to. */
#include <math.h>

#include "support/checks.h"
#include "write/writer.h"

/* A writer, its schema and where its bytes go. It must not be moved. */
typedef struct job {
  struct ArrowSchema schema;
  sample s;
  dice d;
  mini_writer *writer;
} job;

static void begin(job *j, const char *description, const mini_writer_options *options) {
  *j = (job){.d.seed = 1};
  table_schema(description, &j->schema);
  mini_sink sink = memory_sink_of(&j->s.table.sink);
  SUCCEEDS(mini_writer_open, &sink, &j->schema, options, &j->writer);
}

static void add_rows(job *j, int64_t rows) {
  struct ArrowArray batch;
  table_batch(&j->schema, rows, &j->d, &batch);
  SUCCEEDS(mini_writer_write, j->writer, &batch, NULL);
  assert_null(batch.release);
}

static void end(job *j) {
  mini_writer_close(j->writer);
  assert_int_equal(j->s.table.sink.closes, 1);
  j->schema.release(&j->schema);
  sample_free(&j->s);
}

static mini_writer_info info_of(const job *j) {
  mini_writer_info info = MINI_INIT(mini_writer_info);
  mini_writer_describe(j->writer, &info);
  return info;
}

static void the_size_so_far_includes_what_is_buffered(void **state) {
  (void)state;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.buffer_bytes = 1 << 20;
  job j;
  begin(&j, "a=l!~a b=l!~m s=u~a1", &options);
  add_rows(&j, 1000);
  assert_int_equal(info_of(&j).written_bytes, 0);
  assert_in_range(info_of(&j).buffered_bytes, 20000, 32000);
  assert_true(info_of(&j).estimated_bytes >= info_of(&j).buffered_bytes);
  for (uint64_t batches = 2; batches <= 100; batches++) {
    add_rows(&j, 1000);
    assert_int_equal(info_of(&j).rows, 1000 * batches);
    assert_int_equal(info_of(&j).written_bytes, j.s.table.sink.size);
    assert_true(info_of(&j).buffered_bytes < options.buffer_bytes);
  }
  mini_writer_info before = info_of(&j);
  assert_true(before.buffered_bytes > options.buffer_bytes / 2);
  SUCCEEDS(mini_writer_flush, j.writer);
  assert_true(info_of(&j).buffered_bytes == 0 && j.s.table.sink.size > before.written_bytes);
  SUCCEEDS(mini_writer_finish, j.writer);
  uint64_t size = j.s.table.sink.size;
  assert_in_range(before.estimated_bytes, size * 97 / 100, size * 103 / 100);
  assert_true(info_of(&j).estimated_bytes == size && info_of(&j).written_bytes == size);
  FAILS(MINI_INVALID_ARGUMENT, "already finished", mini_writer_finish, j.writer);
  end(&j);
}

static void buffers_and_metadata_come_back(void **state) {
  (void)state;
  static uint8_t large[300000], found[sizeof large];
  for (size_t i = 0; i < sizeof large; i++) large[i] = (uint8_t)(i * i >> 3);
  const mini_bytes buffers[] = {{large, 3}, {NULL, 0}, {large, sizeof large}};
  job j;
  begin(&j, "a=l", NULL);
  SUCCEEDS(mini_writer_set_metadata, j.writer, "key", "replaced");
  for (uint32_t i = 0, index = 0; i < COUNT_OF(buffers); i++) {
    SUCCEEDS(mini_writer_add_buffer, j.writer, buffers[i].data, buffers[i].size, &index);
    assert_int_equal(index, i + 1);
    add_rows(&j, 10);
  }
  SUCCEEDS(mini_writer_set_metadata, j.writer, "key", "caf\xc3\xa9");
  SUCCEEDS(mini_writer_finish, j.writer);

  sample_open(&j.s, 0, NULL);
  uint64_t size = 0;
  for (uint32_t i = 0; i < COUNT_OF(buffers); i++) {
    SUCCEEDS(mini_file_buffer_size, j.s.file, i + 1, &size);
    assert_int_equal(size, buffers[i].size);
    SUCCEEDS(mini_file_read_buffer, j.s.file, i + 1, found, size);
    assert_true(memcmp(found, large, size) == 0);
  }
  FAILS(MINI_INVALID_ARGUMENT, "numbered from 1", mini_file_buffer_size, j.s.file, 0, &size);
  FAILS(MINI_INVALID_ARGUMENT, "no global buffer 4", mini_file_buffer_size, j.s.file, 4, &size);
  FAILS(MINI_INVALID_ARGUMENT, "has 3 bytes", mini_file_read_buffer, j.s.file, 1, found, 4);
  struct ArrowSchema schema;
  SUCCEEDS(mini_file_schema, j.s.file, &schema);
  static const char metadata[] = "\1\0\0\0\3\0\0\0key\5\0\0\0caf\xc3\xa9";
  assert_memory_equal(schema.metadata, metadata, sizeof metadata - 1);
  schema.release(&schema);
  end(&j);
}

typedef struct summary {
  uint64_t nulls, nans;
  double min, max;
} summary;

static void summarise(const struct ArrowArray *batch, summary *sum) {
  const struct ArrowArray *column = batch->children[0];
  const uint8_t *validity = column->buffers[0];
  for (int64_t row = 0; row < batch->length; row++) {
    int64_t at = batch->offset + column->offset + row;
    double value = ((const float *)column->buffers[1])[at];
    if (!(validity[at / 8] >> at % 8 & 1)) {
      sum->nulls++;
    } else if (isnan(value)) {
      sum->nans++;
    } else {
      sum->min = fmin(sum->min, value);
      sum->max = fmax(sum->max, value);
    }
  }
}

static mini_column_statistics statistics_of(const job *j, uint32_t column) {
  mini_column_statistics found = MINI_INIT(mini_column_statistics);
  SUCCEEDS(mini_writer_statistics, j->writer, column, &found);
  return found;
}

static void statistics_describe_each_stored_column(void **state) {
  (void)state;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.buffer_bytes = 100000;
  job j;
  begin(&j, "x=f~a1 s=+s!(a.b=u!~aw) v=+l!(item=L!~c)", &options);
  summary sum = {0, 0, INFINITY, -INFINITY};
  for (int i = 0; i < 5; i++) {
    struct ArrowArray batch;
    table_batch(&j.schema, 1000, &j.d, &batch);
    summarise(&batch, &sum);
    SUCCEEDS(mini_writer_write, j.writer, &batch, &j.schema);
  }
  mini_column_statistics found = MINI_INIT(mini_column_statistics);
  FAILS(MINI_INVALID_ARGUMENT, "not finished", mini_writer_statistics, j.writer, 0, &found);
  SUCCEEDS(mini_writer_finish, j.writer);
  FAILS(MINI_INVALID_ARGUMENT, "no column 3", mini_writer_statistics, j.writer, 3, &found);

  found = statistics_of(&j, 0);
  assert_true(found.values == 5000 && found.nulls == sum.nulls && found.exact);
  assert_true(sum.nans > 0 && found.nans == sum.nans);
  assert_true(found.min.as_double == sum.min && found.max.as_double == sum.max);
  found = statistics_of(&j, 1);
  assert_string_equal(found.path, "s.`a.b`");
  assert_true(found.field_id == 2 && found.max.kind == MINI_VALUE_BYTES && !found.exact);
  found = statistics_of(&j, 2);
  assert_true(found.min.kind == MINI_VALUE_UINT && found.min.as_uint == 7 && found.values > 5000);
  sample_open(&j.s, 0, NULL);
  for (uint32_t i = 0; i < info_of(&j).columns; i++) {
    mini_column_info column = MINI_INIT(mini_column_info);
    SUCCEEDS(mini_file_describe_column, j.s.file, i, &column);
    assert_int_equal(statistics_of(&j, i).bytes, column.bytes);
  }
  end(&j);
}

/* The most that the writer held of its own, over `rounds` times its budget of input. */
static uint64_t peak_of(int columns, int rounds, uint64_t budget, uint32_t flags) {
  counted_memory memory = {0};
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = counted_context(&memory, 1);
  options.buffer_bytes = budget;
  options.flags = flags;
  char *description = many_columns(columns, "l!~a");
  job j;
  begin(&j, description, &options);
  free(description);
  j.s.table.sink.discards = true;
  for (int i = 0; i < 4 * rounds; i++) {
    add_rows(&j, (int64_t)budget / 4 / 8 / columns);
    assert_true(info_of(&j).buffered_bytes < budget);
  }
  SUCCEEDS(mini_writer_finish, j.writer);
  end(&j);
  uint64_t peak = usage_of(options.context).peak;
  mini_context_release(options.context);
  return peak;
}

/* Beyond the budget, each column costs only its description and that of its pages. */
static void one_budget_serves_any_number_of_columns(void **state) {
  (void)state;
  enum { BUDGET = 4 << 20 };
  assert_in_range(peak_of(4, 3, BUDGET, MINI_WRITE_IMMUTABLE_BATCHES), 1, BUDGET);
  assert_in_range(peak_of(4, 3, BUDGET, 0), BUDGET * 3 / 4, 2 * BUDGET);
  assert_in_range(peak_of(2000, 3, BUDGET, 0), 1, 2 * BUDGET + 2000 * 2048);
}

static void a_writer_fits_its_pages_to_a_memory_limit(void **state) {
  (void)state;
  mini_context_options limited = MINI_INIT(mini_context_options);
  limited.memory_limit = 4 << 20;
  limited.threads = 2;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.buffer_bytes = 32 << 20;
  SUCCEEDS(mini_context_create, &limited, &options.context);
  job j;
  begin(&j, "a=l~a1 s=u~aw1 xs=+l~1(item=g~a1)", &options);
  for (int i = 0; i < 50; i++) {
    add_rows(&j, i ? 500 : 50000); /* the first is over twice the limit */
    assert_true(info_of(&j).buffered_bytes < limited.memory_limit / 4);
  }
  SUCCEEDS(mini_writer_finish, j.writer);
  end(&j);
  mini_context_release(options.context);
}

/* The real limit is 1 GiB. It is met either among the pages or, by the schema, at the end. */
static void a_file_that_would_not_open_is_not_finished(void **state) {
  (void)state;
  for (int pages = 0; pages < 2; pages++) {
    job j;
    begin(&j, "a=l", NULL);
    j.writer->most_metadata_bytes = 20;
    if (pages) {
      add_rows(&j, 10);
      FAILS(MINI_LIMIT, "write several files", mini_writer_flush, j.writer);
    }
    FAILS(MINI_LIMIT, "metadata passes 20 bytes", mini_writer_finish, j.writer);
    assert_false(j.s.table.sink.committed);
    end(&j);
  }
}

static int releases;

static void count_release(struct ArrowArray *array) {
  releases++;
  array->release = NULL;
}

static void check_releases(uint32_t flags) {
  releases = 0;
  mini_writer_options options = {.struct_size = sizeof options, .flags = flags};
  struct ArrowArray column = {
      3, 0, 0, 2, 0, (const void *[]){NULL, (int32_t[]){1, 2, 3}}, NULL, NULL, count_release, NULL};
  const struct ArrowArray good = {3,
                                  0,
                                  0,
                                  1,
                                  1,
                                  (const void *[]){NULL},
                                  (struct ArrowArray *[]){&column},
                                  NULL,
                                  count_release,
                                  NULL};
  struct ArrowSchema other;
  table_schema("b=i", &other);
  job j;
  begin(&j, "a=i", &options);
  struct ArrowArray batch = good;
  SUCCEEDS(mini_writer_write, j.writer, &batch, NULL);
  assert_int_equal(releases, flags ? 0 : 1);
  SUCCEEDS(mini_writer_flush, j.writer);
  assert_int_equal(releases, 1);
  batch = good;
  SUCCEEDS(mini_writer_write, j.writer, &batch, NULL);
  batch = good;
  FAILS(MINI_INVALID_ARGUMENT, "\"b\"", mini_writer_write, j.writer, &batch, &other);
  assert_int_equal(releases, 3);
  batch = good;
  FAILS(MINI_INVALID_ARGUMENT, "\"b\"", mini_writer_write, j.writer, &batch, NULL);
  FAILS(MINI_INVALID_ARGUMENT, "\"b\"", mini_writer_finish, j.writer);
  assert_false(j.s.table.sink.committed);
  end(&j);
  assert_int_equal(releases, 4);
  other.release(&other);
}

static void a_batch_is_released_once_whatever_happens(void **state) {
  (void)state;
  check_releases(0);
  check_releases(MINI_WRITE_IMMUTABLE_BATCHES);
}

static void a_failing_stream_fails_the_writer(void **state) {
  (void)state;
  sample input;
  sample_make(&input, "a=l~a1", 100, NULL);
  for (int cancelled = 0; cancelled < 2; cancelled++) {
    mini_scan *scan = NULL;
    struct ArrowArrayStream stream;
    SUCCEEDS(mini_file_scan, input.file, NULL, &scan);
    mini_scan_to_stream(scan, &stream);
    fuse_set(&input.source.fuse, 1, true);
    if (cancelled) mini_scan_cancel(scan);
    job j;
    begin(&j, "a=l", NULL);
    mini_status status = cancelled ? MINI_CANCELLED : MINI_IO;
    FAILS(status, "the input stream failed", mini_writer_write_stream, j.writer, &stream);
    FAILS(status, cancelled ? "cancelled" : "the fuse has blown", mini_writer_finish, j.writer);
    stream.release(&stream);
    end(&j);
  }
  sample_free(&input);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_size_so_far_includes_what_is_buffered),
      cmocka_unit_test(buffers_and_metadata_come_back),
      cmocka_unit_test(statistics_describe_each_stored_column),
      cmocka_unit_test(one_budget_serves_any_number_of_columns),
      cmocka_unit_test(a_writer_fits_its_pages_to_a_memory_limit),
      cmocka_unit_test(a_file_that_would_not_open_is_not_finished),
      cmocka_unit_test(a_batch_is_released_once_whatever_happens),
      cmocka_unit_test(a_failing_stream_fails_the_writer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
