/* The statistics that an open file gives of whole columns. */
#include "support/checks.h"

enum { ROWS = 20000 };

#define COLUMNS "id=l!~i text=u~a1 xs=+l~1(item=i~a0)"

static void a_column_is_summed_up_once(void **state) {
  (void)state;
  sample s;
  sample_make(&s, COLUMNS, ROWS, NULL);
  uint64_t opening = counters_of(s.file).round_trips;
  mini_column_statistics first = MINI_INIT(mini_column_statistics);
  mini_column_statistics again = MINI_INIT(mini_column_statistics);
  SUCCEEDS(mini_file_statistics, s.file, 1, NULL, &first);
  SUCCEEDS(mini_file_statistics, s.file, 1, NULL, &again);
  assert_true(counters_of(s.file).round_trips <= opening + 1);
  assert_string_equal(first.path, "text");
  assert_ptr_equal(first.max.as_bytes.data, again.max.as_bytes.data);
  assert_true(first.values == ROWS && first.nulls > 0 && first.nulls < ROWS && first.bytes > 0);
  SUCCEEDS(mini_file_statistics, s.file, 0, NULL, &first);
  assert_true(first.exact && first.nulls == 0 && first.min.kind == MINI_VALUE_INT);
  assert_in_range(first.max.as_int - first.min.as_int, ROWS - 1000,
                  ROWS + 1000); /* steps of 0 to 2 */
  FAILS(MINI_NOT_FOUND, "no statistics for column 2", mini_file_statistics, s.file, 2, NULL,
        &first);
  FAILS(MINI_INVALID_ARGUMENT, "no column 3", mini_file_statistics, s.file, 3, NULL, &first);
  sample_free(&s);
}

static void every_allocation_may_fail(void **state) {
  (void)state;
  sample s;
  sample_make(&s, COLUMNS, ROWS, NULL);
  counted_memory memory = {0};
  mini_context *context = counted_context(&memory, 1);
  uint64_t failing = 0;
  for (mini_status status = MINI_NO_MEMORY; status == MINI_NO_MEMORY;) {
    mini_column_statistics found = MINI_INIT(mini_column_statistics);
    sample_open(&s, 0, context);
    fuse_set(&memory.fuse, ++failing, false);
    status = mini_file_statistics(s.file, 1, NULL, &found, NULL);
    assert_true(status == MINI_OK || status == MINI_NO_MEMORY);
    fuse_set(&memory.fuse, 0, false);
    SUCCEEDS(mini_file_statistics, s.file, 1, NULL, &found);
    assert_int_equal(found.values, ROWS);
  }
  assert_true(failing > 3);
  sample_free(&s);
  mini_context_release(context);
  assert_int_equal(memory.held, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_column_is_summed_up_once),
                                     cmocka_unit_test(every_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
