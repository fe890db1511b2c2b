/* Hosts that were compiled against an older or a newer mini.h, whose structs differ in size. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded" /* a member added later could hide in padding */
#include "mini.h"
#pragma GCC diagnostic pop
/* It would include mini.h without that check. */
#include "support/checks.h"

static sample s;
static struct ArrowSchema schema;
static mini_writer *finished;

static int make_fixtures(void **state) {
  (void)state;
  static memory_sink nowhere = {.discards = true};
  sample_make(&s, "a=l~a1", 100, NULL);
  table_schema("a=l", &schema);
  mini_sink sink = memory_sink_of(&nowhere);
  SUCCEEDS(mini_writer_open, &sink, &schema, NULL, &finished);
  SUCCEEDS(mini_writer_finish, finished);
  return 0;
}

static int free_fixtures(void **state) {
  (void)state;
  mini_writer_close(finished);
  schema.release(&schema);
  sample_free(&s);
  return 0;
}

/* A block of exactly `size` bytes, so that ASan sees any access past it, that begins as `model`. */
static uint8_t *resized(const void *model, size_t model_size, size_t size) {
  uint8_t *block = must_allocate(size < sizeof size ? sizeof size : size);
  memcpy(block, model, size < model_size ? size : model_size);
  memcpy(block, &size, sizeof size);
  return block;
}

/* ---- Structs that the library reads ---- */

static mini_status create_context(const void *options, mini_error *err) {
  mini_context *context = NULL;
  mini_status status = mini_context_create(options, &context, err);
  mini_context_release(context);
  return status;
}

static mini_status open_file(const void *options, mini_error *err) {
  memory_source source = {.bytes = s.source.bytes};
  mini_file *file = NULL;
  mini_status status = memory_source_open(&source, 0, options, &file, err);
  mini_file_close(file);
  assert_int_equal(source.closes, 1);
  return status;
}

static mini_status scan_file(const void *options, mini_error *err) {
  mini_scan *scan = NULL;
  mini_status status = mini_file_scan(s.file, options, &scan, err);
  return scan ? table_check_scan(&s.table, scan, err) : status;
}

static mini_status verify_file(const void *options, mini_error *err) {
  return mini_file_verify(s.file, options, err);
}

static mini_status split_file(const void *options, mini_error *err) {
  mini_ranges ranges;
  mini_status status = mini_file_split(s.file, 2, options, &ranges, err);
  mini_ranges_free(&ranges);
  return status;
}

static mini_status prune_file(const void *options, mini_error *err) {
  mini_ranges ranges;
  mini_status status = mini_file_prune(s.file, NULL, 0, options, &ranges, err);
  mini_ranges_free(&ranges);
  return status;
}

static mini_status write_file(const void *options, mini_error *err) {
  table_file table = {0};
  mini_status status = table_write(&table, "a=l", 1, 9, &(dice){0}, options, err);
  assert_int_equal(table.sink.closes, 1);
  table_file_free(&table);
  return status;
}

static mini_status open_source(const void *source, mini_error *err) {
  mini_file *file = NULL;
  mini_status status = mini_file_open(source, NULL, &file, err);
  mini_file_close(file);
  return status;
}

static mini_status write_to_sink(const void *sink, mini_error *err) {
  mini_writer *writer = NULL;
  mini_status status = mini_writer_open(sink, &schema, NULL, &writer, err);
  if (status == MINI_OK) status = mini_writer_finish(writer, err);
  mini_writer_close(writer);
  return status;
}

typedef mini_status (*reader)(const void *given, mini_error *err);

/* `shortest` is the size that holds the members which have no default. */
static void check_reader(reader call, const void *model, size_t shortest, size_t full) {
  for (size_t size = shortest; size <= full + 16; size += 8) {
    uint8_t *given = resized(model, full, size);
    SUCCEEDS(call, given);
    if (size > full) {
      given[size - 1] = 1;
      FAILS(MINI_UNSUPPORTED, "does not know", call, given);
    }
    free(given);
  }
  uint8_t *unset = resized(model, full, 0);
  FAILS(MINI_INVALID_ARGUMENT, "MINI_INIT", call, unset);
  free(unset);
}

#define CHECK_OPTIONS(call, type)                                  \
  do {                                                             \
    type options = MINI_INIT(type);                                \
    check_reader(call, &options, sizeof(size_t), sizeof options);  \
    options.flags = 1U << 31;                                      \
    FAILS(MINI_INVALID_ARGUMENT, "unknown flags", call, &options); \
  } while (0)

static void options_may_be_shorter_or_longer(void **state) {
  (void)state;
  CHECK_OPTIONS(create_context, mini_context_options);
  CHECK_OPTIONS(open_file, mini_file_options);
  CHECK_OPTIONS(scan_file, mini_read_options);
  CHECK_OPTIONS(verify_file, mini_read_options);
  CHECK_OPTIONS(split_file, mini_read_options);
  CHECK_OPTIONS(prune_file, mini_read_options);
  CHECK_OPTIONS(write_file, mini_writer_options);
}

static mini_status discard(void *state, const mini_bytes *pieces, size_t count, mini_error *err) {
  (void)state, (void)pieces, (void)count, (void)err;
  return MINI_OK;
}

static void so_may_sources_and_sinks(void **state) {
  (void)state;
  mini_source source = memory_source_of(&s.source, 0);
  check_reader(open_source, &source, offsetof(mini_source, coalesce_gap), sizeof source);
  mini_sink sink = {.struct_size = sizeof sink, .write = discard};
  check_reader(write_to_sink, &sink, offsetof(mini_sink, commit), sizeof sink);
}

/* ---- Structs that the library fills ---- */

static void get_counters(void *out) { mini_file_counters(s.file, out); }
static void get_file(void *out) { mini_file_describe(s.file, out); }
static void get_field(void *out) { SUCCEEDS(mini_file_describe_field, s.file, 0, out); }
static void get_column(void *out) { SUCCEEDS(mini_file_describe_column, s.file, 0, out); }
static void get_page(void *out) { SUCCEEDS(mini_file_describe_page, s.file, 0, 0, out); }
static void get_writer(void *out) { mini_writer_describe(finished, out); }
static void get_statistics(void *out) { SUCCEEDS(mini_writer_statistics, finished, 0, out); }

static void get_usage(void *out) {
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, NULL, &context);
  mini_context_memory(context, out);
  mini_context_release(context);
}

static void check_filler(void (*fill)(void *out), size_t full) {
  uint8_t *whole = resized(&full, sizeof full, full);
  fill(whole);
  for (size_t size = sizeof size; size <= full + 16; size += 8) {
    uint8_t *expected = resized(whole, full, size);
    uint8_t *found = resized(&size, sizeof size, size);
    fill(found);
    assert_memory_equal(found, expected, size);
    free(expected);
    free(found);
  }
  free(whole);
}

static void results_fill_as_much_as_both_sides_know(void **state) {
  (void)state;
  check_filler(get_usage, sizeof(mini_memory_usage));
  check_filler(get_file, sizeof(mini_file_info));
  check_filler(get_field, sizeof(mini_field_info));
  check_filler(get_column, sizeof(mini_column_info));
  check_filler(get_page, sizeof(mini_page_info));
  check_filler(get_counters, sizeof(mini_counters));
  check_filler(get_writer, sizeof(mini_writer_info));
  check_filler(get_statistics, sizeof(mini_column_statistics));
}

/* One that could not be closed would leak. */
static void a_ready_made_source_needs_room_for_its_callbacks(void **state) {
  (void)state;
  mini_source source = {0};
  FAILS(MINI_INVALID_ARGUMENT, "MINI_INIT", mini_source_from_memory, NULL, "", 0, &source);
  mini_sink sink = {0};
  FAILS(MINI_INVALID_ARGUMENT, "MINI_INIT", mini_sink_to_fd, NULL, 1, &sink);
  void *longer = resized(&source, sizeof source, sizeof source + 8);
  SUCCEEDS(mini_source_from_memory, NULL, s.source.bytes.data, s.source.bytes.size, longer);
  SUCCEEDS(open_source, longer);
  free(longer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(options_may_be_shorter_or_longer),
      cmocka_unit_test(so_may_sources_and_sinks),
      cmocka_unit_test(results_fill_as_much_as_both_sides_know),
      cmocka_unit_test(a_ready_made_source_needs_room_for_its_callbacks),
  };
  return cmocka_run_group_tests(tests, make_fixtures, free_fixtures);
}
