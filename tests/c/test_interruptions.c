/* A cancellation or a failing callback gives its own status, leaks nothing and harms no file. */
#include <errno.h>

#include "support/checks.h"

enum { ROWS = 400 };

static int32_t has_blown(void *state) {
  fuse *f = state;
  return ++f->calls >= f->fail_at && f->fail_at;
}

static void a_scan_that_is_cancelled_at_any_poll_can_go_on(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "id=l~a1 text=u~a1 wide=z~aw1 xs=+l~1(item=i~m1)", ROWS, NULL);
  for (uint64_t variant = 0; variant < 4; variant++) {
    counted_memory memory = {0};
    mini_context *context = counted_context(&memory, variant < 2 ? 1 : 3);
    sample_open(&s, variant % 2, context);
    fuse stop = {0};
    mini_read_options options = MINI_INIT(mini_read_options);
    options.cancel = (mini_cancel){has_blown, &stop};
    uint64_t poll = 1;
    for (bool stopped = true; stopped; poll++) {
      mini_scan *scan = NULL;
      struct ArrowArray batch;
      SUCCEEDS(mini_file_scan, s.file, &options, &scan);
      fuse_set(&stop, poll, true);
      mini_status status = mini_scan_next(scan, &batch, NULL);
      stopped = fuse_has_blown(&stop);
      assert_int_equal(status, stopped ? MINI_CANCELLED : MINI_OK);
      fuse_set(&stop, 0, false);
      if (stopped) {
        SUCCEEDS(table_check_scan, &s.table, scan);
      } else {
        batch.release(&batch);
        mini_scan_close(scan);
      }
    }
    assert_true(poll > 5);
    sample_open(&s, 0, NULL);
    mini_context_release(context);
    assert_int_equal(memory.held, 0);
  }
  sample_free(&s);
}

static void verifying_and_pruning_can_be_cancelled(void **state) {
  (void)state;
  sample s;
  sample_make(&s, MIXED_COLUMNS, ROWS, NULL);
  fuse stop = {0};
  counted_memory memory = {0};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.cancel = (mini_cancel){has_blown, &stop};
  options.context = counted_context(&memory, 1);
  fuse_set(&stop, 3, true);
  FAILS(MINI_CANCELLED, "cancelled", mini_file_verify, s.file, &options);
  mini_predicate filter = {.column = "id", .op = MINI_IS_NULL};
  mini_ranges kept;
  for (uint64_t poll = 1; poll <= 2; poll++) {
    fuse_set(&stop, poll, true);
    FAILS(MINI_CANCELLED, "cancelled", mini_file_prune, s.file, &filter, 1, &options, &kept);
  }
  mini_context_release(options.context);
  assert_int_equal(memory.held, 0);
  SUCCEEDS(mini_file_verify, s.file, NULL);
  sample_free(&s);
}

static void a_writer_that_is_cancelled_at_any_poll_commits_nothing(void **state) {
  (void)state;
  uint64_t poll = 1;
  for (bool stopped = true; stopped; poll++) {
    fuse stop = {.fail_at = poll};
    counted_memory memory = {0};
    mini_writer_options options = MINI_INIT(mini_writer_options);
    options.cancel = (mini_cancel){has_blown, &stop};
    options.context = counted_context(&memory, 1 + poll % 2);
    options.buffer_bytes = 200000;
    table_file table = {0};
    mini_status status =
        table_write(&table, "id=l~a1 wide=z~aw1 tag=u~f1", 3, ROWS, &(dice){0}, &options, NULL);
    stopped = fuse_has_blown(&stop);
    assert_int_equal(status, stopped ? MINI_CANCELLED : MINI_OK);
    assert_true(table.sink.committed == !stopped && table.sink.closes == 1);
    table_file_free(&table);
    mini_context_release(options.context);
    assert_int_equal(memory.held, 0);
  }
  assert_true(poll > 12);
}

typedef struct flaky {
  mini_source inner;
  mini_status failure;
  const char *words; /* may be NULL */
} flaky;

static mini_status read_flaky(void *state, const mini_read *reads, size_t count, mini_error *err) {
  const flaky *self = state;
  if (self->failure == MINI_OK) return self->inner.read(self->inner.state, reads, count, err);
  if (self->words) (void)snprintf(err->message, sizeof err->message, "%s", self->words);
  err->system_error = ETIMEDOUT;
  return self->failure;
}

static void a_source_says_why_it_failed(void **state) {
  (void)state;
  static const struct {
    mini_status given, status;
    const char *said, *message;
  } cases[] = {{MINI_IO, MINI_IO, "503 Slow Down", "503 Slow Down"},
               {MINI_IO, MINI_IO, NULL, "the source failed"},
               {MINI_CANCELLED, MINI_CANCELLED, NULL, "cancelled"},
               {MINI_MEMORY_LIMIT, MINI_MEMORY_LIMIT, "pool spent", "pool spent"},
               {MINI_CORRUPT, MINI_IO, "\x1b[2J\xff", "\\x1b[2J\\xff"},
               {-1, MINI_IO, NULL, "the source failed"},
               {-2, MINI_IO, NULL, "the source failed"}};
  sample s;
  sample_make(&s, MIXED_COLUMNS, ROWS, NULL);
  mini_file_close(s.file);
  for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
    counted_memory memory = {0};
    mini_file_options options = MINI_INIT(mini_file_options);
    options.context = counted_context(&memory, 2);
    flaky host = {.inner = memory_source_of(&s.source, 0), .words = cases[i / 2].said};
    mini_source source = {sizeof source, &host, read_flaky, NULL, host.inner.size, 0, 0,
                          i % 2,         NULL,  NULL};
    SUCCEEDS(mini_file_open, &source, &options, &s.file);
    mini_scan *scan = NULL;
    struct ArrowArray batch;
    SUCCEEDS(mini_file_scan, s.file, NULL, &scan);
    host.failure = cases[i / 2].given;
    FAILS(cases[i / 2].status, cases[i / 2].message, mini_scan_next, scan, &batch);
    assert_int_equal(last_error()->system_error, ETIMEDOUT);
    FAILS(cases[i / 2].status, cases[i / 2].message, mini_file_verify, s.file, NULL);
    host.failure = MINI_OK;
    SUCCEEDS(table_check_scan, &s.table, scan);
    mini_file_close(s.file);
    mini_context_release(options.context);
    assert_int_equal(memory.held, 0);
  }
  table_file_free(&s.table);
}

static void a_failing_sink_is_closed_and_not_committed(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = counted_context(&memory, 3);
  table_file table = {.sink.fuse.fail_at = 1};
  FAILS(MINI_IO, "the fuse has blown", table_write, &table, MIXED_COLUMNS, 2, ROWS, &(dice){0},
        &options);
  assert_true(!table.sink.committed && table.sink.closes == 1 && table.sink.fuse.calls == 1);
  table_file_free(&table);
  mini_context_release(options.context);
  assert_int_equal(memory.held, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_scan_that_is_cancelled_at_any_poll_can_go_on),
      cmocka_unit_test(verifying_and_pruning_can_be_cancelled),
      cmocka_unit_test(a_writer_that_is_cancelled_at_any_poll_commits_nothing),
      cmocka_unit_test(a_source_says_why_it_failed),
      cmocka_unit_test(a_failing_sink_is_closed_and_not_committed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
