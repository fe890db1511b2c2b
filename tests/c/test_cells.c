/* Single values of a batch, and the calls for a file or a dataset alike. The tests of the command
 * hold every type's values against pyarrow's. */
#include "support/checks.h"

enum { ROWS = 300 };

typedef struct held_batch {
  struct ArrowSchema schema;
  struct ArrowArray batch;
} held_batch;

static held_batch read_all(const mini_readable *from, uint32_t flags) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.flags = flags;
  mini_scan *scan = NULL;
  held_batch held;
  SUCCEEDS(mini_readable_scan, from, &options, &scan);
  SUCCEEDS(mini_scan_schema, scan, &held.schema);
  SUCCEEDS(mini_scan_next, scan, &held.batch);
  assert_int_equal(held.batch.length, ROWS);
  mini_scan_close(scan);
  return held;
}

static void release(held_batch *held) {
  held->batch.release(&held->batch);
  held->schema.release(&held->schema);
}

/* Gives how many of the values were strings too long to lie inside a view. */
static size_t assert_same_cells(const mini_cell *a, const mini_cell *b) {
  mini_value left = mini_cell_value(a);
  mini_value right = mini_cell_value(b);
  assert_true(left.kind == MINI_VALUE_NONE || left.kind == mini_value_kind(a->schema));
  assert_true(left.kind == right.kind && left.as_int == right.as_int &&
              left.as_uint == right.as_uint);
  assert_int_equal(left.as_bytes.size, right.as_bytes.size);
  if (left.as_bytes.size)
    assert_memory_equal(left.as_bytes.data, right.as_bytes.data, left.as_bytes.size);
  size_t long_strings = left.as_bytes.size > 12;
  bool nested = left.kind == MINI_VALUE_LIST || left.kind == MINI_VALUE_STRUCT;
  for (uint64_t i = 0; nested && i < left.as_uint; i++) {
    mini_cell children[] = {mini_cell_child(a, i), mini_cell_child(b, i)};
    long_strings += assert_same_cells(&children[0], &children[1]);
  }
  return long_strings;
}

static void views_and_dictionaries_give_the_plain_values(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "tag=u~f1 text=u~a1 wide=z~aw1 xs=+l~1(item=+s~1(a=i~m1 b=+l~s1(item=u~f1)))",
              ROWS, NULL);
  mini_readable from = {.file = s.file};
  held_batch plain = read_all(&from, 0);
  static const uint32_t forms[] = {MINI_READ_VIEWS, MINI_READ_DICTIONARIES};
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    held_batch other = read_all(&from, forms[i]);
    assert_string_not_equal(other.schema.children[0]->format, "u");
    size_t long_strings = 0;
    for (uint64_t row = 0; row < ROWS; row++) {
      long_strings += assert_same_cells(&(mini_cell){&other.schema, &other.batch, row},
                                        &(mini_cell){&plain.schema, &plain.batch, row});
    }
    assert_true(long_strings > 0);
    release(&other);
  }
  release(&plain);
  sample_free(&s);
}

static void assert_prints(mini_value value, const char *expected) {
  char text[MINI_VALUE_TEXT_SIZE];
  assert_int_equal(mini_value_print(&value, text, sizeof text), strlen(expected));
  assert_string_equal(text, expected);
}

static void a_hosts_own_values_print(void **state) {
  (void)state;
  mini_value price = {
      .kind = MINI_VALUE_DECIMAL, .scale = 3, .as_bytes = {(const uint8_t *)"\xfb", 1}};
  assert_prints(price, "-0.005");
  assert_prints((mini_value){.kind = MINI_VALUE_INSTANT, .scale = 1, .as_int = -1},
                "1969-12-31T23:59:59.9Z");
  assert_prints((mini_value){.kind = MINI_VALUE_TIMESTAMP, .as_int = INT64_MIN},
                "-292277022657-01-27T08:29:52");
  assert_prints((mini_value){.kind = MINI_VALUE_DATE, .as_int = INT64_MAX}, "");
  assert_prints((mini_value){.kind = MINI_VALUE_TIME, .scale = 64}, "");
  assert_prints((mini_value){.kind = MINI_VALUE_DECIMAL}, "");
  assert_prints((mini_value){.kind = MINI_VALUE_INT, .as_int = 7}, "");
  char brief[3];
  assert_int_equal(mini_value_print(&price, brief, sizeof brief), 6);
  assert_string_equal(brief, "-0");

  uint8_t least[32] = {[31] = 0x80};
  mini_value longest = {
      .kind = MINI_VALUE_DECIMAL, .scale = -78, .as_bytes = {least, sizeof least}};
  assert_int_equal(mini_value_print(&longest, NULL, 0), 1 + 77 + 78);
}

static void a_failed_open_leaves_nothing_to_close(void **state) {
  (void)state;
  mini_readable found;
  FAILS(MINI_NOT_FOUND, "No such file", mini_readable_open_path, MINI_TEST_DATA "/none", NULL,
        &found);
  assert_true(!found.file && !found.dataset);
  FAILS(MINI_NOT_FOUND, "no dataset", mini_readable_open_path, MINI_TEST_DATA, NULL, &found);
  FAILS(MINI_INVALID_ARGUMENT, "NULL", mini_readable_open_path, NULL, NULL, &found);
  assert_true(!found.file && !found.dataset);
  mini_readable_close(&found);
  mini_readable_close(NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(views_and_dictionaries_give_the_plain_values),
                                     cmocka_unit_test(a_hosts_own_values_print),
                                     cmocka_unit_test(a_failed_open_leaves_nothing_to_close)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
