/* The stated limits, small files that ask for much, and memory as files grow. */
#include <stdio.h>

#include "support/forge.h"
#include "support/kernel_aids.h"
#include "support/tables.h"

static mini_error err;

static table_file written(const char *description, int pages, int64_t rows) {
  table_file file = {0};
  mini_writer_options options = {.struct_size = sizeof options, .buffer_bytes = 1};
  if (table_write(&file, description, pages, rows, &(dice){0}, &options, &err))
    fail_msg("%s", err.message);
  return file;
}

static uint64_t close_and_give_peak(mini_context *context) {
  mini_memory_usage usage = MINI_INIT(mini_memory_usage);
  mini_context_memory(context, &usage);
  mini_context_release(context);
  return usage.peak;
}

typedef struct outcome {
  mini_status status;
  int64_t rows; /* in the first batch */
  uint64_t peak;
} outcome;

/* Opens a file, lists the bytes that a scan needs, and reads the first batch. */
static outcome first_batch(const memory_sink *bytes, uint64_t flags, mini_file_options options) {
  options.struct_size = sizeof options;
  options.flags = MINI_FILE_NO_CHECKSUMS;
  assert_int_equal(mini_context_create(NULL, &options.context, NULL), MINI_OK);
  memory_source source = {.bytes = memory_sink_bytes(bytes)};
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  mini_ranges ranges = {0};
  struct ArrowArray batch = {0};
  mini_status status = memory_source_open(&source, flags, &options, &file, &err);
  if (status == MINI_OK) status = mini_file_scan(file, NULL, &scan, &err);
  if (status == MINI_OK) status = mini_scan_byte_ranges(scan, &ranges, &err);
  if (status == MINI_OK) status = mini_scan_next(scan, &batch, &err);
  int64_t rows = batch.length;
  if (batch.release) batch.release(&batch);
  mini_ranges_free(&ranges);
  mini_scan_close(scan);
  mini_file_close(file);
  return (outcome){status, rows, close_and_give_peak(options.context)};
}

static void assert_limit(const char *description, int64_t rows, mini_file_options tight,
                         mini_file_options enough, const char *option) {
  table_file file = written(description, 1, rows);
  for (uint64_t local = 0; local < 2; local++) {
    assert_int_equal(first_batch(&file.sink, local, tight).status, MINI_LIMIT);
    if (!strstr(err.message, option)) fail_msg("%s", err.message);
    assert_int_equal(first_batch(&file.sink, local, enough).status, MINI_OK);
  }
  table_file_free(&file);
}

#define LIMIT(option, tight, enough) \
  (mini_file_options){.option = (tight)}, (mini_file_options){.option = (enough)}, #option

static void each_limit_names_its_option_and_can_be_raised(void **state) {
  (void)state;
  assert_limit("a=i b=i c=i", 5, LIMIT(max_columns, 2, 3));
  assert_limit("a=+s(b=+l(c=i))", 5, LIMIT(max_schema_depth, 2, 3));
  assert_limit("a=i", 5, LIMIT(max_metadata_bytes, 200, 1000));
  assert_limit("a=+w:2~0(b=+w:2~0(c=+w:2~0(d=i~a0)))", 5, LIMIT(max_message_depth, 6, 12));
  assert_limit("row=w:100000~a0", 2, LIMIT(max_decoded_bytes, 99999, 100000));
  assert_limit("constant=w:100000~c0", 2, LIMIT(max_decoded_bytes, 99999, 100000));
  assert_limit("chunk=l~i0{compression=zstd}{dict-divisor=9999}{rle-threshold=0}", 4000,
               LIMIT(max_decoded_bytes, 500, 100000));
  assert_limit("levels=+l~0(item=+l~0(item=n))", 4000, LIMIT(max_decoded_bytes, 10000, 1000000));
}

/* ---- Small files that ask for much ---- */

enum { DECODED_BYTES = 256 << 10, MEMORY_CAP = 8 << 20 };

static void forge_in_place(table_file *file, field_editor *edit, void *state) {
  memory_sink forged = {0};
  assert_true(forge(memory_sink_bytes(&file->sink), edit, state, &forged));
  memory_sink_free(&file->sink);
  file->sink = forged;
}

/* Gives the most rows in a first batch. */
static int64_t assert_cheap(table_file *file, mini_status expected) {
  int64_t rows = 0;
  for (uint64_t local = 0; local < 2; local++) {
    outcome found =
        first_batch(&file->sink, local, (mini_file_options){.max_decoded_bytes = DECODED_BYTES});
    if (found.status != expected) fail_msg("%s: %s", mini_status_name(found.status), err.message);
    assert_in_range(found.peak, 0, MEMORY_CAP + 16 * file->sink.size);
    if (found.rows > rows) rows = found.rows;
  }
  table_file_free(file);
  return rows;
}

static renumbering rows_without_end = {77, (uint64_t)1 << 60};

static void any_number_of_rows_comes_in_small_batches(void **state) {
  (void)state;
  table_file file = written("a=l~c0 b=u~c0 c=w:5000~n d=n", 1, 77);
  forge_in_place(&file, renumber, &rows_without_end);
  assert_in_range(assert_cheap(&file, MINI_OK), 1, 65536);
}

/* Depths of fields within a column's metadata. */
enum { IN_COLUMN = 0, IN_PAGE = 1, IN_LAYOUT = 6 };

/* Repeats the one page of each column, with the one row that it has. */
static void repeat_page(void *state, forged_field *field) {
  uint64_t times = *(const uint64_t *)state;
  if (field->depth == IN_LAYOUT && field->wire.number == 1002) field->copies = 0; /* a dictionary */
  if (field->depth != IN_COLUMN || field->wire.number != 2) return;
  *(field->in_column ? &field->copies : &field->wire.value) = times;
}

static void pages_that_share_a_dictionary_do_not_pile_it_up(void **state) {
  (void)state;
  table_file file = written("a=c~0#u~wa0", 1, 1);
  forge_in_place(&file, repeat_page, &(uint64_t){2000});
  assert_in_range(assert_cheap(&file, MINI_OK), 1, 1999);
}

/* Turns an all-null page into one row of 8,193 values that have no bytes. */
static void fill_list(void *state, forged_field *field) {
  static const char layout[] =
      "\x2a\2\1\2"                    /* layers: no nulls */
      "\x32\0"                        /* the value */
      "\xc2\x3e\7\1\0\1\0\0\x80\x40"; /* runs of rep, def and count */
  if (field->in_column && field->depth == IN_LAYOUT - 1 && field->wire.number == 2) {
    field->wire.payload = (mini_bytes){(const uint8_t *)layout, sizeof layout - 1};
  }
  reword(state, field);
}

static void items_that_take_no_memory_still_end_a_batch(void **state) {
  (void)state;
  table_file file = written("a=+L!~w(item=n)", 1, 1);
  forge_in_place(&file, fill_list, &(rewording){"null", "fixed_size_binary:0"});
  forge_in_place(&file, repeat_page, &(uint64_t){2000});
  assert_in_range(assert_cheap(&file, MINI_OK), 1, 1999);
}

static void a_huge_null_is_refused_before_it_is_filled(void **state) {
  (void)state;
  table_file file = written("a=w:3~n", 1, 100);
  forge_in_place(&file, reword,
                 &(rewording){"fixed_size_binary:3", "fixed_size_binary:2000000000"});
  assert_cheap(&file, MINI_LIMIT);
}

/* Makes a blob page's descriptors an all-null page, which has no buffers. */
static void drop_descriptors(void *state, forged_field *field) {
  static const uint8_t all_null[] = {0x12, 3, 0x2a, 1, 3};
  uint32_t number = field->wire.number;
  /* The column's own encoding has a field 2 at this depth too, which is longer. */
  bool is_of_buffers = number >= 1000 || (number <= 2 && field->wire.payload.size < 8);
  if (field->in_column && field->depth == IN_PAGE && is_of_buffers) field->copies = 0;
  if (field->depth == IN_LAYOUT && number == 1)
    field->wire.payload = (mini_bytes){all_null, sizeof all_null};
  renumber(state, field);
}

static void reading_ahead_does_not_expand_all_descriptors(void **state) {
  (void)state;
  table_file file = written("a=Z~a0{blob=true}", 1, 77);
  forge_in_place(&file, drop_descriptors, &rows_without_end);
  assert_in_range(assert_cheap(&file, MINI_OK), 1, 65536);
}

/* ---- Memory as files grow ---- */

enum { BATCH_ROWS = 2048, BUFFER_BYTES = 1 << 20 };

typedef struct peaks {
  uint64_t writing, local_scan, remote_scan;
} peaks;

static void keep_batch(struct ArrowArray *batch) { batch->release = NULL; }

/* The writer holds the host's batches too, so those count. */
static uint64_t write_peak(const char *description, int batches, memory_sink *out) {
  struct ArrowSchema schema;
  struct ArrowArray batch;
  table_schema(description, &schema);
  table_batch(&schema, BATCH_ROWS, &(dice){0}, &batch);
  mini_writer_options options = {.struct_size = sizeof options, .buffer_bytes = BUFFER_BYTES};
  assert_int_equal(mini_context_create(NULL, &options.context, NULL), MINI_OK);
  mini_sink sink = memory_sink_of(out);
  mini_writer *writer = NULL;
  mini_writer_info info = MINI_INIT(mini_writer_info);
  uint64_t most_held = 0;
  assert_int_equal(mini_writer_open(&sink, &schema, &options, &writer, &err), MINI_OK);
  for (int i = 0; i < batches; i++) {
    struct ArrowArray lent = batch;
    lent.release = keep_batch;
    assert_int_equal(mini_writer_write(writer, &lent, NULL, &err), MINI_OK);
    mini_writer_describe(writer, &info);
    most_held = mini_max(most_held, info.buffered_bytes);
  }
  assert_int_equal(mini_writer_finish(writer, &err), MINI_OK);
  mini_writer_close(writer);
  batch.release(&batch);
  schema.release(&schema);
  return most_held + close_and_give_peak(options.context);
}

static uint64_t scan_peak(const memory_sink *bytes, uint64_t flags) {
  mini_file_options options = MINI_INIT(mini_file_options);
  mini_read_options reading = {.struct_size = sizeof reading, .read_ahead_bytes = BUFFER_BYTES};
  assert_int_equal(mini_context_create(NULL, &options.context, NULL), MINI_OK);
  memory_source source = {.bytes = memory_sink_bytes(bytes)};
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  assert_int_equal(memory_source_open(&source, flags, &options, &file, &err), MINI_OK);
  assert_int_equal(mini_file_scan(file, &reading, &scan, &err), MINI_OK);
  for (uint64_t rows = 0; rows < mini_file_rows(file);) {
    struct ArrowArray batch;
    assert_int_equal(mini_scan_next(scan, &batch, &err), MINI_OK);
    rows += (uint64_t)batch.length;
    batch.release(&batch);
  }
  mini_scan_close(scan);
  mini_file_close(file);
  return close_and_give_peak(options.context);
}

/* `groups` times four columns. */
static peaks measure(int groups, int batches) {
  char description[TABLE_DESCRIPTION_SIZE];
  size_t size = 0;
  for (int i = 0; i < groups; i++) {
    size += (size_t)sprintf(description + size, "a%d=l~a0 b%d=g~m1 c%d=u~f0 d%d=+l~1(item=i~a0) ",
                            i, i, i, i);
  }
  memory_sink bytes = {0};
  peaks found = {.writing = write_peak(description, batches, &bytes)};
  found.local_scan = scan_peak(&bytes, MINI_SOURCE_LOCAL);
  found.remote_scan = scan_peak(&bytes, 0);
  memory_sink_free(&bytes);
  return found;
}

static void assert_growth(const char *what, peaks small, peaks large, double share) {
  double ratios[] = {(double)large.writing / (double)small.writing / share,
                     (double)large.local_scan / (double)small.local_scan / share,
                     (double)large.remote_scan / (double)small.remote_scan / share};
  print_message("ten times the %s: writing %.2f, local scan %.2f, remote scan %.2f\n", what,
                ratios[0], ratios[1], ratios[2]);
  for (size_t i = 0; i < MINI_COUNT_OF(ratios); i++) assert_true(ratios[i] <= 1.25);
}

static void ten_times_the_rows_take_little_more_memory(void **state) {
  (void)state;
  assert_growth("rows", measure(1, 100), measure(1, 1000), 1);
}

static void ten_times_the_columns_take_no_more_memory_each(void **state) {
  (void)state;
  assert_growth("columns, per column", measure(5, 10), measure(50, 10), 10);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_limit_names_its_option_and_can_be_raised),
      cmocka_unit_test(any_number_of_rows_comes_in_small_batches),
      cmocka_unit_test(pages_that_share_a_dictionary_do_not_pile_it_up),
      cmocka_unit_test(items_that_take_no_memory_still_end_a_batch),
      cmocka_unit_test(a_huge_null_is_refused_before_it_is_filled),
      cmocka_unit_test(reading_ahead_does_not_expand_all_descriptors),
      cmocka_unit_test(ten_times_the_rows_take_little_more_memory),
      cmocka_unit_test(ten_times_the_columns_take_no_more_memory_each),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
