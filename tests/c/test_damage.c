/* Damaged files of ours give an error or the right data, and say where the damage is. */
#include <stdio.h>

#include "support/kernel_aids.h"
#include "support/samples.h"

static mini_error err;

static bool is_refusal(mini_status status) {
  if (status == MINI_OK) return false;
  if (status == MINI_CORRUPT || status == MINI_LIMIT || status == MINI_UNSUPPORTED) return true;
  fail_msg("%s: %s", mini_status_name(status), err.message);
  return true;
}

/* Each of these aborts on a wrong row. */

static mini_status scan(const table_file *written, mini_file *file) {
  mini_scan *cursor = NULL;
  MINI_TRY(mini_file_scan(file, NULL, &cursor, &err));
  assert_int_equal(mini_scan_rows(cursor), written->rows);
  return table_check_scan(written, cursor, &err);
}

static mini_status take(const table_file *written, mini_file *file, uint64_t row) {
  mini_scan *cursor = NULL;
  MINI_TRY(mini_file_take(file, &row, 1, NULL, &cursor, &err));
  return table_check_scan(written, cursor, &err);
}

/* The number of rows in which the first field may be null. */
static mini_status prune(mini_file *file, uint64_t *rows) {
  mini_ranges kept;
  MINI_TRY(mini_file_prune(file, &(mini_predicate){.op = MINI_IS_NULL}, 1, NULL, &kept, &err));
  *rows = 0;
  for (size_t i = 0; i < kept.count; i++) *rows += mini_range_size(kept.items[i]);
  mini_ranges_free(&kept);
  return MINI_OK;
}

typedef struct victim {
  table_file written;
  memory_source source;
  mini_file_options options;
  uint64_t kept_rows;
} victim;

static void prepare(victim *v) {
  v->source.bytes = memory_sink_bytes(&v->written.sink);
  v->options = MINI_INIT(mini_file_options);
  assert_int_equal(mini_context_create(NULL, &v->options.context, NULL), MINI_OK);
  mini_file *file = NULL;
  assert_int_equal(memory_source_open(&v->source, 0, &v->options, &file, &err), MINI_OK);
  assert_int_equal(prune(file, &v->kept_rows), MINI_OK);
  mini_file_close(file);
}

static void dismiss(victim *v) {
  mini_context_release(v->options.context);
  table_file_free(&v->written);
}

static void for_each_sample(void (*attack)(victim *)) {
  for (size_t i = 0; i < sample_count(); i++) {
    victim v = {0};
    assert_int_equal(sample_write(i, NULL, &v.written, &err), MINI_OK);
    prepare(&v);
    attack(&v);
    dismiss(&v);
  }
}

static void flip(victim *v, size_t bit) {
  v->written.sink.data[bit / 8] ^= (uint8_t)(1 << bit % 8);
}

static struct { uint64_t flips, refused, cuts; } tally;

/* Every flip is scanned. One in each byte also goes through the other calls, and verifying must
 * refuse whatever any of them does. */
static bool read_flipped(victim *v, size_t bit) {
  mini_file *file = NULL;
  uint64_t flags = bit % 3 ? MINI_SOURCE_LOCAL : 0;
  if (is_refusal(memory_source_open(&v->source, flags, &v->options, &file, &err))) return true;
  bool refused = is_refusal(scan(&v->written, file));
  if (bit % 8 == bit / 8 % 8) {
    uint64_t kept_rows = v->kept_rows;
    bool any = is_refusal(take(&v->written, file, bit % v->written.rows));
    any |= is_refusal(prune(file, &kept_rows));
    assert_int_equal(kept_rows, v->kept_rows);
    assert_true(is_refusal(mini_file_verify(file, NULL, &err)) || !(any || refused));
  }
  mini_file_close(file);
  return refused;
}

static void flip_every_bit(victim *v) {
  for (size_t bit = 0; bit < 8 * v->source.bytes.size; bit++, tally.flips++) {
    flip(v, bit);
    tally.refused += read_flipped(v, bit);
    flip(v, bit);
  }
}

static void no_flipped_bit_gives_wrong_data(void **state) {
  (void)state;
  for_each_sample(flip_every_bit);
  print_message("%zu files: %" PRIu64 " flipped bits, %" PRIu64 " refused, the rest harmless\n",
                sample_count(), tally.flips, tally.refused);
}

static void cut_at_every_byte(victim *v) {
  mini_bytes whole = v->source.bytes;
  for (size_t lost = 1; lost <= whole.size; lost++, tally.cuts++) {
    mini_file *file = NULL;
    v->source.bytes = (mini_bytes){whole.data, whole.size - lost};
    assert_int_equal(memory_source_open(&v->source, 0, &v->options, &file, &err), MINI_CORRUPT);
    v->source.bytes.data += lost; /* the start is missing instead */
    assert_int_equal(memory_source_open(&v->source, 0, &v->options, &file, &err), MINI_CORRUPT);
  }
}

static void every_truncation_is_refused(void **state) {
  (void)state;
  for_each_sample(cut_at_every_byte);
  print_message("%" PRIu64 " truncations at each end, all refused\n", tally.cuts);
}

static void walk(mini_file *file) {
  mini_scan *cursor = NULL;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  assert_int_equal(mini_file_scan(file, NULL, &cursor, &err), MINI_OK);
  assert_int_equal(mini_scan_schema(cursor, &schema, &err), MINI_OK);
  if (!is_refusal(mini_scan_next(cursor, &batch, &err)) && batch.release) {
    const char *fault = table_fault(&schema, &batch);
    if (fault) fail_msg("%s", fault);
    batch.release(&batch);
  }
  schema.release(&schema);
  mini_scan_close(cursor);
}

static void flip_unchecked(victim *v) {
  v->options.flags = MINI_FILE_NO_CHECKSUMS;
  v->options.max_decoded_bytes = 1 << 20;
  for (size_t byte = 0; byte < v->source.bytes.size; byte++) {
    size_t bit = 8 * byte + dice_roll(&(dice){.seed = byte * byte}, 8);
    mini_file *file = NULL;
    flip(v, bit);
    if (!is_refusal(memory_source_open(&v->source, byte % 2, &v->options, &file, &err))) walk(file);
    mini_file_close(file);
    flip(v, bit);
  }
}

static void without_checksums_damage_gives_valid_arrow(void **state) {
  (void)state;
  for_each_sample(flip_unchecked);
}

/* ---- Where the damage is ---- */

enum { PAGE_ROWS = 2000 };

static mini_status drain(mini_file *file, const char *column) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.columns = &(mini_columns){.names = &column, .count = 1};
  mini_scan *cursor = NULL;
  MINI_TRY(mini_file_scan(file, &options, &cursor, &err));
  struct ArrowArray batch;
  mini_status status;
  while ((status = mini_scan_next(cursor, &batch, &err)) == MINI_OK && batch.release) {
    batch.release(&batch);
  }
  mini_scan_close(cursor);
  return status;
}

/* The middle of the largest stretch of bytes that the second page of column x needs. */
static size_t find_target(victim *v) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.columns = &(mini_columns){.names = (const char *[]){"x"}, .count = 1};
  mini_file *file = NULL;
  mini_scan *cursor = NULL;
  mini_ranges needed;
  mini_range page = {PAGE_ROWS, 2 * PAGE_ROWS};
  mini_range largest = {0, 0};
  assert_int_equal(memory_source_open(&v->source, 0, NULL, &file, &err), MINI_OK);
  assert_int_equal(mini_file_scan_ranges(file, &page, 1, &options, &cursor, &err), MINI_OK);
  assert_int_equal(mini_scan_byte_ranges(cursor, &needed, &err), MINI_OK);
  for (size_t i = 0; i < needed.count; i++) {
    if (mini_range_size(needed.items[i]) > mini_range_size(largest)) largest = needed.items[i];
  }
  mini_ranges_free(&needed);
  mini_scan_close(cursor);
  mini_file_close(file);
  return largest.start + mini_range_size(largest) / 2;
}

/* The first and the last row that the message names. */
static mini_range blamed_rows(void) {
  static const char start[] = "column \"x\": page 1: rows ";
  const char *found = strstr(err.message, start);
  if (!found || !strstr(err.message, "fails its checksum")) {
    fail_msg("%s", err.message);
    return (mini_range){0, 0};
  }
  char *end = NULL;
  uint64_t first = strtoull(found + strlen(start), &end, 10);
  return (mini_range){first, strtoull(end + strlen(" to "), NULL, 10)};
}

static void locate_damage(const char *description) {
  victim v = {0};
  mini_writer_options writing = {.struct_size = sizeof writing, .buffer_bytes = 1};
  assert_int_equal(table_write(&v.written, description, 3, PAGE_ROWS, &(dice){0}, &writing, &err),
                   MINI_OK);
  prepare(&v);
  flip(&v, 8 * find_target(&v));
  mini_file *file = NULL;
  assert_int_equal(memory_source_open(&v.source, MINI_SOURCE_LOCAL, NULL, &file, &err), MINI_OK);
  assert_int_equal(drain(file, "x"), MINI_CORRUPT);
  mini_range blamed = blamed_rows();
  assert_true(PAGE_ROWS <= blamed.start && blamed.start <= blamed.stop &&
              blamed.stop < 2 * PAGE_ROWS);
  bool is_among_them = false;
  for (uint64_t row = blamed.start; row <= blamed.stop && !is_among_them; row++) {
    is_among_them = take(&v.written, file, row) == MINI_CORRUPT;
  }
  assert_true(is_among_them);
  assert_int_equal(take(&v.written, file, PAGE_ROWS - 1), MINI_OK);
  assert_int_equal(take(&v.written, file, 2 * PAGE_ROWS), MINI_OK);
  assert_int_equal(drain(file, "other"), MINI_OK);
  mini_file_close(file);

  v.options.flags = MINI_FILE_NO_CHECKSUMS;
  assert_int_equal(memory_source_open(&v.source, 0, &v.options, &file, &err), MINI_OK);
  assert_true(drain(file, "x") == MINI_OK || !strstr(err.message, "checksum"));
  assert_int_equal(mini_file_verify(file, NULL, &err), MINI_CORRUPT);
  assert_in_range(blamed_rows().start, PAGE_ROWS, 2 * PAGE_ROWS - 1);
  mini_file_close(file);
  dismiss(&v);
}

static void a_bad_checksum_names_its_column_page_and_rows(void **state) {
  (void)state;
  locate_damage("other=i x=l~a0");
  locate_damage("other=i x=u~a1{compression=zstd}");
  locate_damage("other=i x=w:300~a0");
  locate_damage("other=i x=z~w1{structural-encoding=fullzip}{compression=none}");
  locate_damage("other=i x=Z~w0a{blob=true}");
}

/* A read uses the copy in the metadata, so only verifying sees damage to the buffer that Lance
 * reads. Some flipped bit must give `words`. */
static void assert_verifying_finds(const char *description, const char *words) {
  victim v = {0};
  mini_writer_options writing = {.struct_size = sizeof writing, .flags = MINI_WRITE_NO_CHECKSUMS};
  assert_int_equal(table_write(&v.written, description, 1, 60, &(dice){0}, &writing, &err),
                   MINI_OK);
  prepare(&v);
  mini_file *file = NULL;
  assert_int_equal(memory_source_open(&v.source, 0, NULL, &file, &err), MINI_OK);
  bool found = false;
  for (size_t bit = 0; bit < 8 * v.source.bytes.size && !found; bit += 8) {
    flip(&v, bit);
    found = is_refusal(mini_file_verify(file, NULL, &err)) && strstr(err.message, words);
    if (found) assert_int_equal(scan(&v.written, file), MINI_OK);
    flip(&v, bit);
  }
  if (!found) fail_msg("no damage to %s gives \"%s\"", description, words);
  mini_file_close(file);
  dismiss(&v);
}

static void verifying_compares_inline_copies(void **state) {
  (void)state;
  assert_verifying_finds("x=l~a0", "the chunk table differs from its inline copy");
  assert_verifying_finds("x=l~f0", "the dictionary differs from its inline copy");
  assert_verifying_finds("x=+l(item=l~a0)", "the repetition index differs from its inline copy");
  assert_verifying_finds("x=+s~1(y=n)", "the page's levels differ from their inline copy");
}

static void global_buffers_are_checked(void **state) {
  (void)state;
  struct ArrowSchema schema;
  table_schema("x=i", &schema);
  victim v = {0};
  mini_sink sink = memory_sink_of(&v.written.sink);
  mini_writer *writer = NULL;
  assert_int_equal(mini_writer_open(&sink, &schema, NULL, &writer, &err), MINI_OK);
  assert_int_equal(mini_writer_add_buffer(writer, "index", 5, NULL, &err), MINI_OK);
  assert_int_equal(mini_writer_finish(writer, &err), MINI_OK);
  mini_writer_close(writer);
  schema.release(&schema);
  prepare(&v);
  mini_file *file = NULL;
  char read[5];
  assert_int_equal(memory_source_open(&v.source, 0, NULL, &file, &err), MINI_OK);
  assert_int_equal(mini_file_verify(file, NULL, &err), MINI_OK);
  for (size_t bit = 0; bit < 8 * sizeof read; bit++) {
    flip(&v, bit);
    assert_int_equal(mini_file_read_buffer(file, 1, read, sizeof read, &err), MINI_CORRUPT);
    assert_int_equal(mini_file_verify(file, NULL, &err), MINI_CORRUPT);
    assert_non_null(strstr(err.message, "global buffer 1"));
    flip(&v, bit);
  }
  mini_file_close(file);
  dismiss(&v);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_flipped_bit_gives_wrong_data),
      cmocka_unit_test(every_truncation_is_refused),
      cmocka_unit_test(without_checksums_damage_gives_valid_arrow),
      cmocka_unit_test(a_bad_checksum_names_its_column_page_and_rows),
      cmocka_unit_test(verifying_compares_inline_copies),
      cmocka_unit_test(global_buffers_are_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
