/* The host's allocator and the memory limit. The linker sends every call of the C library's
 * allocator through the wrappers here, the calls of zstd, lz4 and protobuf-c included. */
#include "support/checks.h"

static uint64_t c_allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define COUNT_CALLS(type, name, parameters, arguments) \
  type __real_##name parameters;                       \
  type __wrap_##name parameters;                       \
  type __wrap_##name parameters {                      \
    c_allocations++;                                   \
    return __real_##name arguments;                    \
  }
COUNT_CALLS(void *, malloc, (size_t size), (size))
COUNT_CALLS(void *, calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(void *, realloc, (void *block, size_t size), (block, size))
COUNT_CALLS(void *, aligned_alloc, (size_t align, size_t size), (align, size))
COUNT_CALLS(int, posix_memalign, (void **out, size_t align, size_t size), (out, align, size))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void write_and_finish(memory_sink *bytes, const struct ArrowSchema *schema,
                             struct ArrowArray *batch, const mini_writer_options *options) {
  mini_sink sink = memory_sink_of(bytes);
  mini_writer *writer = NULL;
  SUCCEEDS(mini_writer_open, &sink, schema, options, &writer);
  SUCCEEDS(mini_writer_write, writer, batch, schema);
  SUCCEEDS(mini_writer_set_metadata, writer, "key", "value");
  SUCCEEDS(mini_writer_add_buffer, writer, "bytes", 5, NULL);
  SUCCEEDS(mini_writer_finish, writer);
  mini_writer_close(writer);
}

static void read_in_every_way(mini_file *file) {
  struct ArrowSchema schema;
  SUCCEEDS(mini_file_schema, file, &schema);
  schema.release(&schema);
  mini_scan *scan = NULL;
  mini_ranges ranges;
  SUCCEEDS(mini_file_scan, file, NULL, &scan);
  SUCCEEDS(mini_scan_byte_ranges, scan, &ranges);
  mini_ranges_free(&ranges);
  drain(scan);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.flags = MINI_READ_DICTIONARIES | MINI_READ_FIELD_IDS;
  SUCCEEDS(mini_file_take, file, ((uint64_t[]){900, 3, 3}), 3, &options, &scan);
  drain(scan);
  mini_predicate filter = {"id", 0, MINI_LESS, &(mini_value){.kind = MINI_VALUE_INT, .as_int = 9},
                           1};
  SUCCEEDS(mini_file_prune, file, &filter, 1, NULL, &ranges);
  mini_ranges_free(&ranges);
  SUCCEEDS(mini_file_split, file, 3, NULL, &ranges);
  mini_ranges_free(&ranges);
  SUCCEEDS(mini_file_verify, file, NULL);
}

static void expect_codec(mini_file *file, uint32_t column, const char *name) {
  mini_page_info page = MINI_INIT(mini_page_info);
  SUCCEEDS(mini_file_describe_page, file, column, 0, &page);
  assert_true(strstr(page.values, name) || strstr(page.dictionary, name));
}

static void every_byte_comes_from_the_host(void **state) {
  (void)state;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  table_schema(MIXED_COLUMNS " blob=Z~aw1{blob=true}", &schema);
  table_batch(&schema, 3000, &(dice){.seed = 1}, &batch);
  memory_sink bytes = {.data = must_allocate(8 << 20), .capacity = 8 << 20};
  counted_memory memory = {0};
  c_allocations = 0;

  mini_writer_options writing = MINI_INIT(mini_writer_options);
  mini_file_options opening = MINI_INIT(mini_file_options);
  mini_context *context = writing.context = opening.context = limited_context(&memory, 0, 0);
  write_and_finish(&bytes, &schema, &batch, &writing);
  memory_source remote = {.bytes = memory_sink_bytes(&bytes)};
  mini_source sources[] = {memory_source_of(&remote, 0), MINI_INIT(mini_source)};
  SUCCEEDS(mini_source_from_memory, context, bytes.data, bytes.size, &sources[1]);
  for (size_t i = 0; i < COUNT_OF(sources); i++) {
    mini_file *file = NULL;
    SUCCEEDS(mini_file_open, &sources[i], &opening, &file);
    expect_codec(file, 4, "zstd");
    expect_codec(file, 5, "lz4");
    read_in_every_way(file);
    assert_int_equal(usage_of(context).held, memory.held);
    mini_file_close(file);
  }
  mini_context_release(context);

  assert_true(memory.fuse.calls > 100);
  assert_int_equal(c_allocations, memory.fuse.calls); /* the host's allocator makes one for each */
  assert_int_equal(memory.held, 0);
  memory_sink_free(&bytes);
  schema.release(&schema);
}

static void a_read_is_charged_to_its_own_context_and_results_outlive_it(void **state) {
  (void)state;
  counted_memory engine = {0}, query = {0};
  mini_context *shared = counted_context(&engine, 1);
  sample s;
  sample_make(&s, MIXED_COLUMNS, 3000, NULL);
  sample_open(&s, 0, shared);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = counted_context(&query, 1);
  mini_scan *scan = NULL;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  mini_ranges parts, kept;
  SUCCEEDS(mini_file_scan, s.file, &options, &scan);
  SUCCEEDS(mini_file_split, s.file, 2, &options, &parts);
  SUCCEEDS(mini_file_prune, s.file, NULL, 0, &options, &kept);
  mini_file_close(s.file);
  s.file = NULL;
  SUCCEEDS(mini_scan_schema, scan, &schema);
  SUCCEEDS(mini_scan_next, scan, &batch);
  assert_true(usage_of(shared).peak < query.held / 4);
  mini_context_release(shared);
  mini_context_release(options.context);
  assert_int_equal(s.source.closes, 0);
  mini_scan_close(scan);
  assert_int_equal(s.source.closes, 1);
  assert_int_equal(engine.held, 0);

  assert_int_equal(table_digest(&schema, &batch, 2999), s.table.digests[2999]);
  assert_true(parts.items[1].stop == 3000 && kept.items->stop == 3000);
  struct ArrowArray moved = *batch.children[3];
  batch.children[3]->release = NULL;
  batch.release(&batch);
  assert_null(table_fault(schema.children[3], &moved));
  moved.release(&moved);
  schema.release(&schema);
  mini_ranges_free(&parts);
  mini_ranges_free(&kept);
  assert_int_equal(query.held, 0);
  sample_free(&s);
}

static void a_limit_is_never_passed_and_reads_adapt_to_it(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "id=l!~a text=z~aw1 xs=+l~1(item=g~a1)", 30000, NULL);
  assert_true(s.table.sink.size > 4 << 20);
  for (uint64_t limit = 1 << 10; limit <= 4 << 20; limit *= 4) {
    for (uint64_t flags = 0; flags <= MINI_SOURCE_LOCAL; flags++) {
      sample_open(&s, flags, NULL);
      counted_memory memory = {0};
      mini_read_options options = MINI_INIT(mini_read_options);
      options.context = limited_context(&memory, 4096 + limit, 0);
      mini_scan *scan = NULL;
      mini_status status = mini_file_scan(s.file, &options, &scan, NULL);
      if (status == MINI_OK) status = table_check_scan(&s.table, scan, NULL);
      if (limit >= 1 << 20) assert_int_equal(status, MINI_OK);
      if (limit <= 4 << 10) assert_int_equal(status, MINI_MEMORY_LIMIT);
      assert_true(status == MINI_OK || status == MINI_MEMORY_LIMIT);
      assert_true(usage_of(options.context).peak <= 4096 + limit);
      mini_context_release(options.context);
      assert_int_equal(memory.held, 0);
    }
  }
  sample_free(&s);
}

static void a_scan_goes_on_once_its_batches_are_released(void **state) {
  (void)state;
  enum { ROWS = 200000 };
  sample s;
  sample_make(&s, "id=l!~a", ROWS, NULL);
  counted_memory memory = {0};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = limited_context(&memory, 512 << 10, 0);
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, s.file, &options, &scan);
  struct ArrowArray held[100];
  size_t count = 0;
  uint64_t rows = 0;
  while (mini_scan_next(scan, &held[count], NULL) == MINI_OK) {
    rows += (uint64_t)held[count].length;
    assert_true(held[count].release && ++count < COUNT_OF(held));
  }
  FAILS(MINI_MEMORY_LIMIT, "memory limit", mini_scan_next, scan, &held[count]);
  assert_true(count > 0 && !held[count].release);
  for (size_t i = 0; i < count; i++) held[i].release(&held[i]);
  assert_int_equal(rows + drain(scan), ROWS);
  mini_context_release(options.context);
  assert_int_equal(memory.held, 0);
  sample_free(&s);
}

static void a_spent_limit_and_a_failed_allocator_differ(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "id=l!~a", 50000, NULL);
  for (int limited = 0; limited < 2; limited++) {
    counted_memory memory = {0};
    mini_writer_options writing = MINI_INIT(mini_writer_options);
    mini_file_options opening = MINI_INIT(mini_file_options);
    writing.context = opening.context = limited_context(&memory, limited ? 16 << 10 : 0, 0);
    mini_status status = limited ? MINI_MEMORY_LIMIT : MINI_NO_MEMORY;
    fuse_set(&memory.fuse, limited ? 0 : 2, true);
    memory_source source = {.bytes = s.source.bytes};
    mini_file *file = NULL;
    FAILS(status, mini_status_name(status), memory_source_open, &source, 0, &opening, &file);
    assert_int_equal(source.closes, 1);
    table_file table = {0};
    FAILS(status, mini_status_name(status), table_write, &table, MIXED_COLUMNS, 1, 100, &(dice){0},
          &writing);
    assert_true(table.sink.closes == 1 && !table.sink.committed);
    table_file_free(&table);
    mini_context_release(writing.context);
    assert_int_equal(memory.held, 0);
  }
  sample_free(&s);
}

static void freed_blocks_are_reused_within_their_bound(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "id=l!~a x=g~a1", 50000, NULL);
  counted_memory memory = {0};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = limited_context(&memory, 0, 0);
  uint64_t bare = memory.held;
  sample_check_scan(&s, &options);
  mini_memory_usage first = usage_of(options.context);
  assert_int_equal(first.held, bare + first.reusable);
  sample_check_scan(&s, &options);
  assert_int_equal(usage_of(options.context).held, first.held);
  mini_context_trim(options.context);
  assert_int_equal(memory.held, bare);
  mini_context_release(options.context);

  options.context = limited_context(&memory, 0, first.reusable / 2);
  sample_check_scan(&s, &options);
  assert_in_range(usage_of(options.context).reusable, 1, first.reusable / 2);
  mini_context_release(options.context);
  assert_int_equal(memory.held, 0);
  sample_free(&s);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_byte_comes_from_the_host),
      cmocka_unit_test(a_read_is_charged_to_its_own_context_and_results_outlive_it),
      cmocka_unit_test(a_limit_is_never_passed_and_reads_adapt_to_it),
      cmocka_unit_test(a_scan_goes_on_once_its_batches_are_released),
      cmocka_unit_test(a_spent_limit_and_a_failed_allocator_differ),
      cmocka_unit_test(freed_blocks_are_reused_within_their_bound),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
