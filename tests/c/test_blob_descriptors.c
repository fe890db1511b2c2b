/* The blob struct of format 2.2, which only a Lance dataset writes. These files are made by writing
 * a packed struct of the same fields, and then giving it the blob's extension name. */
#include "support/forge.h"
#include "support/kernel_aids.h"
#include "support/samples.h"

enum { KIND, POSITION, SIZE, ROWS = 3 };

static const char payload[] = "abcdefgh";
static mini_error err;

/* Row i is `sizes[i]` bytes from position i of the payload, which starts the file. */
static memory_sink blob_file(const uint8_t kinds[ROWS], const uint64_t sizes[ROWS]) {
  struct ArrowSchema schema;
  struct ArrowArray batch;
  table_schema(
      "b=+s~0{packed=true}{ARROW:extension:name=stand-in}"
      "(kind=C~0 position=L~0 size=L~0 blob_id=I~0 blob_uri=u~0)",
      &schema);
  table_batch(&schema, ROWS, &(dice){0}, &batch);
  struct ArrowArray **parts = batch.children[0]->children;
  batch.offset = batch.children[0]->offset = 0;
  parts[KIND]->offset = parts[POSITION]->offset = parts[SIZE]->offset = 0;
  memcpy((void *)parts[KIND]->buffers[1], kinds, ROWS);
  memcpy((void *)parts[POSITION]->buffers[1], (uint64_t[]){0, 1, 2}, ROWS * sizeof(uint64_t));
  memcpy((void *)parts[SIZE]->buffers[1], sizes, ROWS * sizeof(uint64_t));
  memory_sink plain = {0};
  mini_sink sink = memory_sink_of(&plain);
  mini_writer_options options = {.struct_size = sizeof options, .flags = MINI_WRITE_NO_CHECKSUMS};
  mini_writer *writer = NULL;
  assert_int_equal(mini_writer_open(&sink, &schema, &options, &writer, &err), MINI_OK);
  assert_int_equal(mini_writer_add_buffer(writer, payload, sizeof payload, NULL, &err), MINI_OK);
  assert_int_equal(mini_writer_write(writer, &batch, NULL, &err), MINI_OK);
  assert_int_equal(mini_writer_finish(writer, &err), MINI_OK);
  mini_writer_close(writer);
  schema.release(&schema);
  memory_sink forged = {0};
  assert_true(
      forge(memory_sink_bytes(&plain), reword, &(rewording){"stand-in", "lance.blob.v2"}, &forged));
  memory_sink_free(&plain);
  return forged;
}

static mini_status read_as_bytes(const memory_sink *bytes, uint64_t flags, struct ArrowArray *out) {
  memory_source source = {.bytes = memory_sink_bytes(bytes)};
  mini_read_options options = {.struct_size = sizeof options, .blobs = MINI_BLOBS_AS_BYTES};
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  assert_int_equal(memory_source_open(&source, flags, NULL, &file, &err), MINI_OK);
  assert_int_equal(mini_file_scan(file, &options, &scan, &err), MINI_OK);
  mini_status status = mini_scan_next(scan, out, &err);
  mini_scan_close(scan);
  mini_file_close(file);
  return status;
}

static void values_inside_the_file_are_fetched(void **state) {
  (void)state;
  memory_sink file = blob_file((uint8_t[]){0, 0, 0}, (uint64_t[]){2, 0, 5});
  keep_as_seed(memory_sink_bytes(&file));
  for (uint64_t local = 0; local < 2; local++) {
    struct ArrowArray batch;
    assert_int_equal(read_as_bytes(&file, local, &batch), MINI_OK);
    const int64_t offsets[] = {0, 2, 2, 7};
    assert_memory_equal(batch.children[0]->buffers[1], offsets, sizeof offsets);
    assert_memory_equal(batch.children[0]->buffers[2], "abcdefg", 7);
    batch.release(&batch);
  }
  memory_sink_free(&file);
}

static void assert_refused(memory_sink file, mini_status status, const char *words) {
  for (uint64_t local = 0; local < 2; local++) {
    struct ArrowArray batch;
    assert_int_equal(read_as_bytes(&file, local, &batch), status);
    if (!strstr(err.message, words)) fail_msg("%s", err.message);
  }
  memory_sink_free(&file);
}

static void other_values_are_reported_by_row(void **state) {
  (void)state;
  assert_refused(blob_file((uint8_t[]){0, 3, 0}, (uint64_t[]){1, 9, 1}), MINI_UNSUPPORTED,
                 "rows 1 to 1: the blob lies outside this file (kind 3, position 1, size 9");
  assert_refused(blob_file((uint8_t[]){0, 0, 0}, (uint64_t[]){1, 1, UINT64_MAX}), MINI_CORRUPT,
                 "rows 2 to 2: a blob of 18446744073709551615 bytes");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(values_inside_the_file_are_fetched),
                                     cmocka_unit_test(other_values_are_reported_by_row)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
