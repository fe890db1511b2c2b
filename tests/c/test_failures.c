/* Fails the first allocation, then the second, and so on until a call succeeds; likewise each read
 * and each write. A failure must have its own status, leak nothing, and leave the file usable. */
#include "support/kernel_aids.h"
#include "support/samples.h"

static mini_error err;

static struct { uint64_t allocations, reads, writes; } failed;

/* A call may do without what it was refused, such as room in a cache. */
static void assert_outcome(mini_status status, const fuse *f, mini_status on_failure) {
  if (status == MINI_OK) return;
  if (status != on_failure || !fuse_has_blown(f) || !err.message[0]) {
    fail_msg("at call %" PRIu64 ", %s: %s", f->fail_at, mini_status_name(status), err.message);
  }
}

/* ---- Writing ---- */

typedef mini_status write_call(size_t sample, mini_context *context, table_file *file,
                               mini_error *);

/* Large enough for several writes to the sink. */
static mini_status write_large(size_t format, mini_context *context, table_file *file,
                               mini_error *to) {
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = context;
  options.format = (uint32_t)format;
  options.buffer_bytes = 1;
  return table_write(file, "a=w:64~a0 b=Z~w0a{blob=true}", 3, 1000, &(dice){0}, &options, to);
}

/* Batches that are large enough to be encoded where they lie. The last column is a single page,
 * whose search for a dictionary is shared among threads. */
static const char *const strand_columns[] = {"a=l~m0 b=d:15,2~m0 c=u~a0 d=z~f0", "x=w:64~f0"};

static mini_status write_strands(size_t which, mini_context *context, table_file *file,
                                 mini_error *to) {
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = context;
  return table_write(file, strand_columns[which], 3, 4500, &(dice){0}, &options, to);
}

static void assert_written(mini_status status, table_file *file, const table_file *whole) {
  assert_int_equal(file->sink.closes, 1);
  assert_int_equal(file->sink.committed, status == MINI_OK);
  if (status == MINI_OK) {
    assert_true(mini_bytes_equal(memory_sink_bytes(&file->sink), memory_sink_bytes(&whole->sink)));
  }
  table_file_free(file);
}

static void starve_writer(write_call *write, size_t sample, uint32_t threads,
                          const table_file *whole) {
  for (uint64_t call = 1, blown = true; blown; call++, failed.allocations += blown) {
    counted_memory memory = {0};
    mini_context *context = counted_context(&memory, threads);
    table_file file = {0};
    fuse_set(&memory.fuse, call, sample % 2);
    mini_status status = write(sample, context, &file, &err);
    assert_outcome(status, &memory.fuse, MINI_NO_MEMORY);
    blown = fuse_has_blown(&memory.fuse);
    assert_written(status, &file, whole);
    mini_context_release(context);
    assert_int_equal(memory.held, 0);
  }
}

static void break_sink(write_call *write, size_t sample, const table_file *whole) {
  for (uint64_t call = 1; call <= whole->sink.fuse.calls; call++, failed.writes++) {
    counted_memory memory = {0};
    mini_context *context = counted_context(&memory, 1);
    table_file file = {0};
    fuse_set(&file.sink.fuse, call, false);
    assert_int_equal(write(sample, context, &file, &err), MINI_IO);
    assert_non_null(strstr(err.message, "the fuse has blown"));
    assert_int_equal(file.sink.fuse.calls, call);
    assert_written(MINI_IO, &file, whole);
    mini_context_release(context);
    assert_int_equal(memory.held, 0);
  }
}

static void fail_writing(write_call *write, size_t sample) {
  table_file whole = {0};
  assert_int_equal(write(sample, NULL, &whole, &err), MINI_OK);
  if (write == sample_write) starve_writer(write, sample, 1, &whole);
  break_sink(write, sample, &whole);
  table_file_free(&whole);
}

static void any_allocation_or_write_of_a_writer_may_fail(void **state) {
  (void)state;
  for (size_t i = 0; i < sample_count(); i++) fail_writing(sample_write, i);
  fail_writing(write_large, MINI_FORMAT_2_2);
}

static void any_allocation_may_fail_while_a_page_spans_batches(void **state) {
  (void)state;
  for (size_t i = 0; i < MINI_COUNT_OF(strand_columns); i++) {
    table_file whole = {0};
    assert_int_equal(write_strands(i, NULL, &whole, &err), MINI_OK);
    starve_writer(write_strands, i, 1 + 2 * (uint32_t)i, &whole);
    table_file_free(&whole);
  }
}

static void a_failed_writer_stays_failed(void **state) {
  (void)state;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  table_schema("x=l~a0", &schema);
  memory_sink bytes = {0};
  mini_sink sink = memory_sink_of(&bytes);
  mini_writer *writer = NULL;
  assert_int_equal(mini_writer_open(&sink, &schema, NULL, &writer, &err), MINI_OK);
  table_batch(&schema, 100, &(dice){0}, &batch);
  assert_int_equal(mini_writer_write(writer, &batch, NULL, &err), MINI_OK);
  fuse_set(&bytes.fuse, 1, false); /* the sink would work again afterwards */
  mini_error first;
  assert_int_equal(mini_writer_flush(writer, &first), MINI_IO);

  table_batch(&schema, 100, &(dice){0}, &batch);
  assert_int_equal(mini_writer_write(writer, &batch, NULL, &err), MINI_IO);
  assert_null(batch.release);
  assert_int_equal(mini_writer_flush(writer, NULL), MINI_IO);
  assert_int_equal(mini_writer_add_buffer(writer, "x", 1, NULL, NULL), MINI_IO);
  assert_int_equal(mini_writer_set_metadata(writer, "key", "value", NULL), MINI_IO);
  assert_int_equal(mini_writer_finish(writer, &err), MINI_IO);
  assert_string_equal(err.message, first.message);
  mini_writer_close(writer);
  assert_int_equal(bytes.fuse.calls, 1);
  assert_false(bytes.committed);
  assert_int_equal(bytes.closes, 1);
  memory_sink_free(&bytes);
  schema.release(&schema);
}

/* ---- Reading ---- */

typedef mini_status read_call(const table_file *written, mini_file *file);

static mini_status do_nothing(const table_file *written, mini_file *file) {
  return mini_file_rows(file) == written->rows ? MINI_OK : MINI_CORRUPT;
}

static mini_status scan(const table_file *written, mini_file *file) {
  mini_scan *cursor = NULL;
  mini_read_options options = {.struct_size = sizeof options, .batch_rows = written->rows / 2 + 1};
  MINI_TRY(mini_file_scan(file, &options, &cursor, &err));
  return table_check_scan(written, cursor, &err);
}

static mini_status take(const table_file *written, mini_file *file) {
  const uint64_t rows[] = {written->rows - 1, 0, 1, 0};
  mini_scan *cursor = NULL;
  mini_read_options options = {.struct_size = sizeof options,
                               .flags = MINI_READ_DICTIONARIES | MINI_READ_FIELD_IDS};
  MINI_TRY(mini_file_take(file, rows, MINI_COUNT_OF(rows), &options, &cursor, &err));
  return table_check_scan(written, cursor, &err);
}

static mini_status verify(const table_file *written, mini_file *file) {
  (void)written;
  return mini_file_verify(file, NULL, &err);
}

static mini_status prune(const table_file *written, mini_file *file) {
  mini_ranges kept;
  MINI_TRY(mini_file_prune(file, &(mini_predicate){.op = MINI_IS_NOT_NULL}, 1, NULL, &kept, &err));
  bool inside = kept.count == 0 || kept.items[kept.count - 1].stop <= written->rows;
  mini_ranges_free(&kept);
  return inside ? MINI_OK : MINI_CORRUPT;
}

static mini_status plan(const table_file *written, mini_file *file) {
  (void)written;
  mini_page_info page = MINI_INIT(mini_page_info);
  mini_read_options options = {.struct_size = sizeof options, .blobs = MINI_BLOBS_AS_DESCRIPTORS};
  options.columns = &(mini_columns){.field_ids = &(int32_t){0}, .count = 1};
  mini_ranges ranges;
  mini_scan *cursor = NULL;
  MINI_TRY(mini_file_describe_page(file, 0, 0, &page, &err));
  MINI_TRY(mini_file_split(file, 2, NULL, &ranges, &err));
  mini_ranges_free(&ranges);
  MINI_TRY(mini_file_scan(file, &options, &cursor, &err));
  mini_status status = mini_scan_byte_ranges(cursor, &ranges, &err);
  mini_ranges_free(&ranges);
  mini_scan_close(cursor);
  return status;
}

typedef struct attempt {
  const table_file *written;
  read_call *read; /* with do_nothing(), it is the opening that fails */
  uint64_t source_flags;
  bool fails_source;
  bool stays_blown;
} attempt;

/* Gives whether the call was reached. */
static bool fail_call(attempt a, uint64_t call) {
  counted_memory memory = {0};
  memory_source source = {.bytes = memory_sink_bytes(&a.written->sink)};
  mini_file_options options = {.struct_size = sizeof options,
                               .context = counted_context(&memory, 1)};
  fuse *f = a.fails_source ? &source.fuse : &memory.fuse;
  mini_file *file = NULL;
  fuse_set(f, a.read == do_nothing ? call : 0, a.stays_blown);
  mini_status status = memory_source_open(&source, a.source_flags, &options, &file, &err);
  if (a.read != do_nothing) fuse_set(f, call, a.stays_blown);
  if (status == MINI_OK) status = a.read(a.written, file);
  assert_outcome(status, f, a.fails_source ? MINI_IO : MINI_NO_MEMORY);
  bool blown = fuse_has_blown(f);
  fuse_set(f, 0, false);
  if (file && blown) assert_int_equal(a.read(a.written, file), MINI_OK);
  mini_file_close(file);
  mini_context_release(options.context);
  assert_int_equal(source.closes, 1);
  assert_int_equal(memory.held, 0);
  return blown;
}

static void any_allocation_or_read_of_a_reader_may_fail(void **state) {
  (void)state;
  static read_call *const reads[] = {do_nothing, scan, take, verify, prune, plan};
  for (size_t sample = 0; sample < sample_count(); sample++) {
    table_file written = {0};
    assert_int_equal(sample_write(sample, NULL, &written, &err), MINI_OK);
    for (size_t i = 0; i < 4 * MINI_COUNT_OF(reads); i++) {
      attempt a = {&written, reads[i / 4], i % 2 ? MINI_SOURCE_LOCAL : 0, i / 2 % 2, sample % 2};
      uint64_t *count = a.fails_source ? &failed.reads : &failed.allocations;
      for (uint64_t call = 1; fail_call(a, call); call++) ++*count;
    }
    table_file_free(&written);
  }
  print_message("failed in turn: %" PRIu64 " allocations, %" PRIu64 " reads, %" PRIu64 " writes\n",
                failed.allocations, failed.reads, failed.writes);
}

/* Gives whether the call was reached. */
static bool scan_through_failure(const table_file *written, uint64_t flags, bool fails_source,
                                 uint64_t call) {
  counted_memory memory = {0};
  memory_source source = {.bytes = memory_sink_bytes(&written->sink)};
  mini_file_options options = {.struct_size = sizeof options,
                               .context = counted_context(&memory, 1)};
  mini_read_options reading = {
      .struct_size = sizeof reading, .batch_rows = 7, .read_ahead_bytes = 100};
  mini_file *file = NULL;
  mini_scan *cursor = NULL;
  struct ArrowSchema schema;
  assert_int_equal(memory_source_open(&source, flags, &options, &file, &err), MINI_OK);
  assert_int_equal(mini_file_scan(file, &reading, &cursor, &err), MINI_OK);
  assert_int_equal(mini_scan_schema(cursor, &schema, &err), MINI_OK);
  fuse *f = fails_source ? &source.fuse : &memory.fuse;
  fuse_set(f, call, false);
  for (uint64_t row = 0, failures = 0; row < written->rows;) {
    struct ArrowArray batch;
    failures += mini_scan_next(cursor, &batch, &err) != MINI_OK;
    assert_true(failures <= 1);
    if (!batch.release) continue;
    for (int64_t i = 0; i < batch.length; i++) {
      assert_int_equal(table_digest(&schema, &batch, i), written->digests[row++]);
    }
    batch.release(&batch);
  }
  schema.release(&schema);
  mini_scan_close(cursor);
  mini_file_close(file);
  mini_context_release(options.context);
  return fuse_has_blown(f);
}

static void a_failed_batch_can_be_tried_again(void **state) {
  (void)state;
  table_file written = {0};
  mini_writer_options options = {.struct_size = sizeof options, .buffer_bytes = 1};
  assert_int_equal(
      table_write(&written, "k=i#u xs=+l(item=u{structural-encoding=fullzip}) b=Z{blob=true}", 3,
                  10, &(dice){0}, &options, &err),
      MINI_OK);
  for (int i = 0; i < 4; i++) {
    uint64_t call = 1;
    while (scan_through_failure(&written, i % 2 ? MINI_SOURCE_LOCAL : 0, i / 2, call)) call++;
    assert_true(call > 3);
  }
  table_file_free(&written);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_allocation_or_write_of_a_writer_may_fail),
      cmocka_unit_test(any_allocation_may_fail_while_a_page_spans_batches),
      cmocka_unit_test(a_failed_writer_stays_failed),
      cmocka_unit_test(any_allocation_or_read_of_a_reader_may_fail),
      cmocka_unit_test(a_failed_batch_can_be_tried_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
