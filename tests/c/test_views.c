/* Strings as views: from dictionaries, from decoded bytes, and from both in one batch. */
#include "support/checks.h"
#include "support/kernel_aids.h"
#include "support/samples.h"

/* Each batch is a page, and the dice choose for each whether `mixed` gets a dictionary. */
static const char table[] =
    "mixed=u~1 few=U~fw1 bytes=z~a1 coded=u~a1{compression=fsst} keys=c~a1#u~a0 "
    "lists=+l~1(item=u~f1) packed=+s~0{packed=true}(a=u~a0) blob=Z~a0{blob=true}";

static table_file written;

static int write_table(void **state) {
  (void)state;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.format = MINI_FORMAT_2_2;
  options.buffer_bytes = 1;
  return table_write(&written, table, 8, 150, &(dice){.seed = 3}, &options, NULL);
}

static int free_table(void **state) {
  (void)state;
  table_file_free(&written);
  return 0;
}

/* Takes `rows`, or scans if that is NULL. */
static mini_status check_read(const table_file *from, mini_context *context, uint32_t flags,
                              const uint64_t *rows, size_t count) {
  memory_source source = {.bytes = memory_sink_bytes(&from->sink)};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = context;
  options.flags = flags;
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  SUCCEEDS(memory_source_open, &source, MINI_SOURCE_LOCAL, NULL, &file);
  mini_status status = rows ? mini_file_take(file, rows, count, &options, &scan, NULL)
                            : mini_file_scan(file, &options, &scan, NULL);
  mini_file_close(file);
  return status == MINI_OK ? table_check_scan(from, scan, NULL) : status;
}

static void only_plain_strings_change_type(void **state) {
  (void)state;
  memory_source source = {.bytes = memory_sink_bytes(&written.sink)};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.flags = MINI_READ_VIEWS;
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  struct ArrowSchema schema;
  SUCCEEDS(memory_source_open, &source, MINI_SOURCE_LOCAL, NULL, &file);
  SUCCEEDS(mini_file_scan, file, &options, &scan);
  SUCCEEDS(mini_scan_schema, scan, &schema);
  static const char *const formats[] = {"vu", "vu", "vz", "vu", "c", "+l", "+s", "Z"};
  for (size_t i = 0; i < MINI_COUNT_OF(formats); i++)
    assert_string_equal(schema.children[i]->format, formats[i]);
  assert_string_equal(schema.children[4]->dictionary->format, "u");
  assert_string_equal(schema.children[5]->children[0]->format, "vu");
  assert_string_equal(schema.children[6]->children[0]->format, "vu");
  schema.release(&schema);
  mini_scan_close(scan);
  mini_file_close(file);
}

static void scans_and_takes_give_the_values(void **state) {
  (void)state;
  dice d = {.seed = 1};
  for (int pass = 0; pass < cpu_passes(); pass++) {
    mini_context *context = NULL;
    SUCCEEDS(mini_context_create, NULL, &context);
    context->cpu = cpu_for_pass(pass);
    assert_int_equal(check_read(&written, context, MINI_READ_VIEWS, NULL, 0), MINI_OK);
    assert_int_equal(
        check_read(&written, context, MINI_READ_VIEWS | MINI_READ_DICTIONARIES, NULL, 0), MINI_OK);
    uint64_t rows[256];
    for (size_t count = 1; count <= MINI_COUNT_OF(rows); count *= 4) {
      for (size_t i = 0; i < count; i++) rows[i] = dice_roll(&d, (uint32_t)written.rows);
      assert_int_equal(check_read(&written, context, MINI_READ_VIEWS, rows, count), MINI_OK);
    }
    mini_context_release(context);
  }
}

static void every_sample_gives_its_values(void **state) {
  (void)state;
  for (size_t i = 0; i < sample_count(); i++) {
    table_file one = {0};
    SUCCEEDS(sample_write, i, NULL, &one);
    assert_int_equal(check_read(&one, NULL, MINI_READ_VIEWS, NULL, 0), MINI_OK);
    table_file_free(&one);
  }
}

static mini_status scan_as_views(mini_context *context) {
  return check_read(&written, context, MINI_READ_VIEWS, NULL, 0);
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  assert_true(starve(scan_as_views) > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(only_plain_strings_change_type),
                                     cmocka_unit_test(scans_and_takes_give_the_values),
                                     cmocka_unit_test(every_sample_gives_its_values),
                                     cmocka_unit_test(any_allocation_may_fail)};
  return cmocka_run_group_tests(tests, write_table, free_table);
}
