/* Calls that break the rules of mini.h get a status, and a message that names the cause. */
#include <errno.h>

#include "support/kernel_aids.h"
#include "support/tables.h"

static mini_error err;

static void assert_refused(mini_status status, mini_status expected, const char *words) {
  if (status != expected || !strstr(err.message, words)) {
    fail_msg("%s: \"%s\" lacks \"%s\"", mini_status_name(status), err.message, words);
  }
}

static void assert_not_opened(const struct ArrowSchema *schema, mini_writer_options options,
                              mini_status expected, const char *words) {
  memory_sink bytes = {0};
  mini_sink sink = memory_sink_of(&bytes);
  mini_writer *writer = NULL;
  options.struct_size = sizeof options;
  assert_refused(mini_writer_open(&sink, schema, &options, &writer, &err), expected, words);
  assert_null(writer);
  assert_int_equal(bytes.closes, 1);
}

static void bad_writer_options_are_refused(void **state) {
  (void)state;
  struct ArrowSchema schema;
  table_schema("x=i", &schema);
  assert_not_opened(&schema, (mini_writer_options){.format = MINI_FORMAT_2_0}, MINI_UNSUPPORTED,
                    "version 2.0 cannot be written");
  assert_not_opened(&schema, (mini_writer_options){.compression = 9}, MINI_INVALID_ARGUMENT,
                    "compression number 9");
  assert_not_opened(&schema, (mini_writer_options){.hint_count = 1}, MINI_INVALID_ARGUMENT,
                    "hint 0 lacks");
  assert_not_opened(&schema,
                    (mini_writer_options){.hints = &(mini_hint){"bss", "yes"}, .hint_count = 1},
                    MINI_INVALID_ARGUMENT, "bss must be");
  schema.release(&schema);
  assert_not_opened(&schema, (mini_writer_options){0}, MINI_INVALID_ARGUMENT, "NULL or released");
}

static void malformed_schemas_are_refused(void **state) {
  (void)state;
  struct ArrowSchema schema;
  table_schema("x=+s(y=i)", &schema);
  struct ArrowSchema *field = schema.children[0];
  const struct ArrowSchema sound = *field;
  const mini_writer_options usual = {0};
  field->children = NULL;
  assert_not_opened(&schema, usual, MINI_INVALID_ARGUMENT, "\"x\": it claims 1 children");
  field->children = (struct ArrowSchema *[]){NULL};
  assert_not_opened(&schema, usual, MINI_INVALID_ARGUMENT, "\"x\": its child 0 is NULL");
  *field = sound;
  field->metadata = (const char *)(int32_t[]){-1};
  assert_not_opened(&schema, usual, MINI_INVALID_ARGUMENT, "negative number of entries");
  field->metadata = (const char *)(int32_t[]){1, -1};
  assert_not_opened(&schema, usual, MINI_INVALID_ARGUMENT, "negative length");
  schema.release(&schema);
}

typedef mini_status writer_call(mini_writer *writer);

static mini_status write_no_batch(mini_writer *writer) {
  return mini_writer_write(writer, NULL, NULL, &err);
}
static mini_status write_no_stream(mini_writer *writer) {
  return mini_writer_write_stream(writer, NULL, &err);
}
static mini_status set_bytes(mini_writer *writer) {
  return mini_writer_set_metadata(writer, "key", "\xff", &err);
}
static mini_status add_no_buffer(mini_writer *writer) {
  return mini_writer_add_buffer(writer, NULL, 1, NULL, &err);
}

static void assert_ends_writer(writer_call *call, const char *words) {
  struct ArrowSchema schema;
  table_schema("x=i", &schema);
  memory_sink bytes = {0};
  mini_sink sink = memory_sink_of(&bytes);
  mini_writer *writer = NULL;
  assert_int_equal(mini_writer_open(&sink, &schema, NULL, &writer, &err), MINI_OK);
  assert_refused(call(writer), MINI_INVALID_ARGUMENT, words);
  assert_refused(mini_writer_finish(writer, &err), MINI_INVALID_ARGUMENT, words);
  mini_writer_close(writer);
  assert_false(bytes.committed);
  schema.release(&schema);
}

static void a_wrong_call_ends_a_writer(void **state) {
  (void)state;
  assert_ends_writer(write_no_batch, "the batch is NULL");
  assert_ends_writer(write_no_stream, "the stream is NULL");
  assert_ends_writer(set_bytes, "must be UTF-8");
  assert_ends_writer(add_no_buffer, "the buffer is NULL");
}

static int stream_error(mini_file *file, mini_read_options options) {
  mini_scan *scan = NULL;
  struct ArrowArrayStream stream;
  struct ArrowArray batch;
  options.struct_size = sizeof options;
  assert_int_equal(mini_file_scan(file, &options, &scan, &err), MINI_OK);
  mini_scan_to_stream(scan, &stream);
  int code = stream.get_next(&stream, &batch);
  assert_null(batch.release);
  assert_non_null(stream.get_last_error(&stream));
  stream.release(&stream);
  return code;
}

static int32_t always(void *state) { return state == NULL; }

static void reads_name_what_is_wrong(void **state) {
  (void)state;
  table_file written = {0};
  assert_int_equal(table_write(&written, "x=w:100000~a0", 1, 2, &(dice){0}, NULL, &err), MINI_OK);
  memory_source source = {.bytes = memory_sink_bytes(&written.sink)};
  mini_file_options limits = {.struct_size = sizeof limits, .max_decoded_bytes = 50000};
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  mini_ranges ranges;
  assert_int_equal(memory_source_open(&source, 0, &limits, &file, &err), MINI_OK);
  mini_read_options options = {.struct_size = sizeof options, .blobs = 3};
  assert_refused(mini_file_scan(file, &options, &scan, &err), MINI_INVALID_ARGUMENT,
                 "way number 3");
  options = MINI_INIT(mini_read_options);
  options.columns = &(mini_columns){.names = (const char *[]){NULL}, .count = 1};
  assert_refused(mini_file_scan(file, &options, &scan, &err), MINI_INVALID_ARGUMENT,
                 "name 0 is NULL");
  assert_refused(mini_file_prune(file, NULL, 1, NULL, &ranges, &err), MINI_INVALID_ARGUMENT,
                 "1 predicates is NULL");

  assert_int_equal(stream_error(file, (mini_read_options){0}), EOVERFLOW);
  assert_int_equal(stream_error(file, (mini_read_options){.cancel.requested = always}), ECANCELED);
  fuse_set(&source.fuse, 1, true);
  assert_int_equal(stream_error(file, (mini_read_options){0}), EIO);
  mini_file_close(file);
  table_file_free(&written);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bad_writer_options_are_refused),
      cmocka_unit_test(malformed_schemas_are_refused),
      cmocka_unit_test(a_wrong_call_ends_a_writer),
      cmocka_unit_test(reads_name_what_is_wrong),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
