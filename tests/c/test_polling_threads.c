/* Reads that do not block: polling, overlap, failure and cancellation, against a simulated source.
 */
#define _POSIX_C_SOURCE 200809L
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/checks.h"
#include "support/simulated.h"

enum { BATCHES = 12, BATCH_ROWS = 500, ROWS = BATCHES * BATCH_ROWS };

static int write_table(void **state) {
  table_file *table = *state = must_allocate(sizeof *table);
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.buffer_bytes = 128 << 10;
  return table_write(
      table,
      "n=l!~a0 odd=b!~a0 tag=u~f1 wide=z~aw1 key=c~a1#u xs=+l~1(item=i~m1) blob=Z~a1{blob=true}",
      BATCHES, BATCH_ROWS, &(dice){.seed = 5}, &options, NULL);
}

static int free_table(void **state) {
  table_file_free(*state);
  free(*state);
  return 0;
}

/* A scan, and what it has given. */
typedef struct reader {
  const table_file *table;
  mini_scan *scan;
  struct ArrowSchema schema;
  uint64_t rows;
  uint64_t order; /* a hash of the row numbers, in their order */
  atomic_int wakes;
  bool ended;
} reader;

static void wake(void *state) { ((reader *)state)->wakes++; }

static void begin_reading(reader *r, const table_file *table, mini_scan *scan) {
  *r = (reader){.table = table, .scan = scan};
  SUCCEEDS(mini_scan_schema, scan, &r->schema);
}

static void end_reading(reader *r) {
  mini_scan_close(r->scan);
  r->schema.release(&r->schema);
}

static void check_batch(reader *r, struct ArrowArray *batch) {
  assert_null(table_fault(&r->schema, batch));
  size_t count = 0;
  const mini_range *runs = mini_scan_batch_ranges(r->scan, &count);
  int64_t slot = 0;
  for (size_t i = 0; i < count; i++) {
    for (uint64_t row = runs[i].start; row < runs[i].stop; row++, slot++) {
      assert_int_equal(table_digest(&r->schema, batch, slot), r->table->digests[row]);
      r->order = r->order * 1000003 + row + 1;
    }
  }
  assert_int_equal(slot, batch->length);
  r->rows += (uint64_t)slot;
  batch->release(batch);
}

static mini_status read_once(reader *r, bool polls) {
  struct ArrowArray batch;
  mini_status status = polls ? mini_scan_poll(r->scan, &(mini_waker){wake, r}, &batch, last_error())
                             : mini_scan_next(r->scan, &batch, last_error());
  r->ended = status == MINI_OK && !batch.release;
  if (status != MINI_OK) assert_null(batch.release);
  if (batch.release) check_batch(r, &batch);
  return status;
}

static void one_thread_drives_64_scans_whose_reads_are_all_in_flight(void **state) {
  enum { SCANS = 64 };
  const table_file *table = *state;
  simulated source = {.bytes = memory_sink_bytes(&table->sink), .max_read_bytes = 30000};
  simulated_start(&source, 0);
  mini_file *file = simulated_open(&source, NULL);
  mini_counters opened = counters_of(file);
  static reader readers[SCANS];
  for (size_t i = 0; i < SCANS; i++) {
    mini_read_options options = MINI_INIT(mini_read_options);
    options.user_data = &readers[i];
    mini_scan *scan = NULL;
    SUCCEEDS(mini_file_scan_ranges, file, (&(mini_range){80 * i, 80 * i + 500}), 1, &options,
             &scan);
    begin_reading(&readers[i], table, scan);
    assert_int_equal(read_once(&readers[i], true), MINI_NOT_READY);
  }
  for (size_t i = 0; i < SCANS; i++) assert_true(simulated_pending(&source, &readers[i]) > 0);

  while (simulated_step(&source)) { /* a scan is polled again only once it has been woken */
    for (reader *r = readers; r < readers + SCANS; r++) {
      int wakes = atomic_exchange(&r->wakes, 0);
      assert_in_range(wakes, 0, 1);
      while (wakes && !r->ended && read_once(r, true) == MINI_OK) {
      }
    }
  }
  uint64_t bytes = opened.bytes;
  for (reader *r = readers; r < readers + SCANS; r++) {
    assert_true(r->ended && r->rows == 500);
    mini_counters own = MINI_INIT(mini_counters);
    mini_scan_counters(r->scan, &own);
    assert_in_range(own.round_trips, 1, 3);
    bytes += own.bytes;
    end_reading(r);
  }
  assert_int_equal(bytes, counters_of(file).bytes);
  mini_file_close(file);
  simulated_stop(&source);
  assert_int_equal(source.closes, 1);
}

static void batches_come_while_later_reads_are_pending(void **state) {
  const table_file *table = *state;
  simulated source = {
      .bytes = memory_sink_bytes(&table->sink), .max_read_bytes = 8000, .in_order = true};
  simulated_start(&source, 0);
  mini_file *file = simulated_open(&source, NULL);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.batch_rows = BATCH_ROWS;
  options.read_ahead_bytes = 2 * table->sink.size;
  options.columns = &(mini_columns){(const char *[]){"n", "xs"}, NULL, 2};
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, file, &options, &scan);
  reader r = {0};
  struct ArrowArray batch;
  while (mini_scan_poll(scan, &(mini_waker){wake, &r}, &batch, NULL) == MINI_NOT_READY) {
    assert_true(simulated_step(&source));
  }
  assert_int_equal(batch.length, BATCH_ROWS);
  batch.release(&batch);
  mini_counters own = MINI_INIT(mini_counters);
  mini_scan_counters(scan, &own);
  assert_int_equal(own.round_trips, 1);
  assert_true(simulated_pending(&source, NULL) > own.reads / 2);
  mini_scan_close(scan);
  mini_file_close(file);
  simulated_stop(&source);
}

static void the_next_window_is_asked_for_before_this_one_has_come(void **state) {
  const table_file *table = *state;
  simulated source = {.bytes = memory_sink_bytes(&table->sink)};
  simulated_start(&source, 0);
  mini_file *file = simulated_open(&source, NULL);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.read_ahead_bytes = 16000;
  options.columns = &(mini_columns){(const char *[]){"n"}, NULL, 1};
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, file, &options, &scan);
  reader r = {0};
  struct ArrowArray batch;
  assert_int_equal(mini_scan_poll(scan, &(mini_waker){wake, &r}, &batch, NULL), MINI_NOT_READY);
  mini_counters own = MINI_INIT(mini_counters);
  mini_scan_counters(scan, &own);
  assert_int_equal(own.round_trips, 2);
  mini_scan_close(scan);
  mini_file_close(file);
  simulated_stop(&source);
}

/* Starts a random kind of read. The same dice give the same rows. */
static mini_scan *start_any(mini_file *file, dice *d, bool sized_at_random) {
  mini_read_options options = MINI_INIT(mini_read_options);
  uint64_t batch_rows = 1 + dice_roll(d, 1500);
  uint64_t read_ahead = 20000 + dice_roll(d, 900000);
  uint64_t batch_bytes = dice_roll(d, 3) ? 0 : 5000 + dice_roll(d, 100000);
  if (sized_at_random)
    options = (mini_read_options){sizeof options, .batch_rows = batch_rows,
                                  .read_ahead_bytes = read_ahead, .batch_bytes = batch_bytes};
  uint64_t limit = dice_roll(d, ROWS / 2);
  if (dice_roll(d, 3) == 0) options.limit = &limit;
  if (dice_roll(d, 3) == 0) options.offset = dice_roll(d, ROWS / 3);
  uint64_t rows[400];
  uint8_t mask[ROWS / 8];
  for (size_t i = 0; i < COUNT_OF(rows); i++) rows[i] = dice_roll(d, ROWS);
  for (size_t i = 0; i < sizeof mask; i++)
    mask[i] = (uint8_t)(i % 97 < 50 ? dice_roll(d, 256) : i % 40 == 0);
  uint32_t kind = dice_roll(d, 3);
  mini_filter *filter = NULL;
  if (kind && dice_roll(d, 2))
    SUCCEEDS(mini_filter_parse, NULL, "odd AND (n % 3 <> 0 OR tag IS NULL)", 0, &filter);
  options.filter = filter;
  mini_scan *scan = NULL;
  if (kind == 0) SUCCEEDS(mini_file_take, file, rows, COUNT_OF(rows), &options, &scan);
  if (kind == 1)
    SUCCEEDS(mini_file_scan_bitmap, file, (mini_range){0, ROWS}, mask, &options, &scan);
  if (kind == 2) SUCCEEDS(mini_file_scan, file, &options, &scan);
  mini_filter_release(filter);
  return scan;
}

/* Goes on after each failure, which must leave the scan where it was. Gives their number. */
static unsigned read_to_the_end(reader *r, simulated *source, bool polls) {
  unsigned failures = 0;
  while (!r->ended) {
    r->wakes = 0;
    mini_status status = read_once(r, polls);
    while (status == MINI_NOT_READY && r->wakes == 0) sched_yield();
    if (status == MINI_OK || status == MINI_NOT_READY) continue;
    check_call(status, MINI_IO, "simulated failure", __FILE__, __LINE__);
    if (++failures == 5) source->failure_odds = 0;
  }
  return failures;
}

static void delayed_reordered_and_failed_reads_give_the_same_rows(void **state) {
  const table_file *table = *state;
  memory_source plain = {.bytes = memory_sink_bytes(&table->sink)};
  mini_file *local = NULL;
  SUCCEEDS(memory_source_open, &plain, MINI_SOURCE_LOCAL, NULL, &local);
  unsigned failures = 0;
  for (uint64_t seed = 0; seed < 48; seed++) {
    reader expected;
    begin_reading(&expected, table, start_any(local, &(dice){.seed = seed}, false));
    while (!expected.ended) assert_int_equal(read_once(&expected, false), MINI_OK);

    counted_memory memory = {0};
    mini_context *context = counted_context(&memory, 1 + (uint32_t)(seed % 3));
    simulated source = {
        .bytes = plain.bytes, .dice.seed = seed, .max_read_bytes = seed % 4 * 20000};
    simulated_start(&source, 2);
    mini_file *file = simulated_open(&source, context);
    source.failure_odds = seed % 5 < 2 ? 40 : 0;
    reader r;
    begin_reading(&r, table, start_any(file, &(dice){.seed = seed}, true));
    failures += read_to_the_end(&r, &source, seed % 2);
    assert_int_equal(r.rows, expected.rows);
    assert_int_equal(r.order, expected.order);
    end_reading(&r);
    end_reading(&expected);
    mini_file_close(file);
    mini_context_release(context);
    simulated_stop(&source);
    assert_int_equal(source.closes, 1);
    assert_int_equal(memory.held, 0);
  }
  assert_true(failures > 10);
  mini_file_close(local);
}

typedef struct canceller {
  simulated *source;
  mini_scan *scan;
} canceller;

static void *cancel_once_pending(void *state) {
  canceller *self = state;
  while (simulated_pending(self->source, NULL) == 0) sched_yield();
  mini_scan_cancel(self->scan);
  return NULL;
}

static void cancelling_reaches_a_read_that_would_never_end(void **state) {
  const table_file *table = *state;
  simulated source = {.bytes = memory_sink_bytes(&table->sink)};
  simulated_start(&source, 1);
  mini_file *file = simulated_open(&source, NULL);
  source.stalled = true;
  canceller other = {&source, NULL};
  SUCCEEDS(mini_file_scan, file, NULL, &other.scan);
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, cancel_once_pending, &other), 0);
  struct ArrowArray batch;
  FAILS(MINI_CANCELLED, "", mini_scan_next, other.scan, &batch);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_true(source.cancels > 0);
  mini_scan_close(other.scan);

  source.stalled = false;
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, file, NULL, &scan);
  SUCCEEDS(table_check_scan, table, scan);
  mini_file_close(file);
  simulated_stop(&source);
}

static void reads_may_outlive_the_scan_the_file_and_the_context(void **state) {
  const table_file *table = *state;
  counted_memory memory = {0};
  mini_context *context = counted_context(&memory, 1);
  simulated source = {.bytes = memory_sink_bytes(&table->sink), .ignores_cancel = true};
  simulated_start(&source, 0);
  mini_file *file = simulated_open(&source, context);
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, file, NULL, &scan);
  reader r;
  begin_reading(&r, table, scan);
  assert_int_equal(read_once(&r, true), MINI_NOT_READY);
  end_reading(&r);
  mini_file_close(file);
  mini_context_release(context);
  assert_true(source.cancels > 0 && source.closes == 0 && memory.held > 0);
  simulated_stop(&source);
  assert_true(r.wakes == 0 && source.closes == 1 && memory.held == 0);
}

/* A blocking source whose first read lasts until a second has begun. */
typedef struct slow {
  mini_bytes bytes;
  atomic_int begun;
  atomic_bool armed;
} slow;

static mini_status read_slowly(void *state, const mini_read *reads, size_t count, mini_error *err) {
  (void)err;
  slow *self = state;
  if (self->armed) self->begun++;
  while (self->begun == 1) sched_yield();
  for (size_t i = 0; i < count; i++)
    memcpy(reads[i].into, self->bytes.data + reads[i].offset, reads[i].size);
  return MINI_OK;
}

static void a_thread_safe_source_is_read_by_two_threads_at_once(void **state) {
  const table_file *table = *state;
  slow host = {.bytes = memory_sink_bytes(&table->sink)};
  mini_source source = {sizeof source, &host, read_slowly, .size = host.bytes.size,
                        .flags = MINI_SOURCE_THREAD_SAFE};
  counted_memory memory = {0};
  mini_file_options opening = {sizeof opening, .context = counted_context(&memory, 2)};
  mini_file *file = NULL;
  SUCCEEDS(mini_file_open, &source, &opening, &file);
  host.armed = true;
  mini_read_options options = MINI_INIT(mini_read_options);
  options.read_ahead_bytes = 16000;
  options.columns = &(mini_columns){(const char *[]){"n"}, NULL, 1};
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, file, &options, &scan);
  assert_int_equal(drain(scan), ROWS);
  mini_file_close(file);
  mini_context_release(opening.context);
  assert_int_equal(memory.held, 0);
}

/* The child's source has lost the parent's reads, as one with threads would. */
static void a_scan_with_pending_reads_goes_on_in_a_child_process(void **state) {
  const table_file *table = *state;
  simulated source = {.bytes = memory_sink_bytes(&table->sink)};
  simulated_start(&source, 0);
  mini_file *file = simulated_open(&source, NULL);
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, file, NULL, &scan);
  reader r;
  begin_reading(&r, table, scan);
  assert_int_equal(read_once(&r, true), MINI_NOT_READY);
  pid_t child = fork();
  if (child == 0) source.count = 0;
  while (!r.ended && (read_once(&r, true) == MINI_OK || simulated_step(&source))) {
  }
  if (child == 0) _exit(r.rows != ROWS);
  int status = 1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_int_equal(r.rows, ROWS);
  end_reading(&r);
  mini_file_close(file);
  simulated_stop(&source);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_thread_drives_64_scans_whose_reads_are_all_in_flight),
      cmocka_unit_test(batches_come_while_later_reads_are_pending),
      cmocka_unit_test(the_next_window_is_asked_for_before_this_one_has_come),
      cmocka_unit_test(delayed_reordered_and_failed_reads_give_the_same_rows),
      cmocka_unit_test(cancelling_reaches_a_read_that_would_never_end),
      cmocka_unit_test(reads_may_outlive_the_scan_the_file_and_the_context),
      cmocka_unit_test(a_thread_safe_source_is_read_by_two_threads_at_once),
      cmocka_unit_test(a_scan_with_pending_reads_goes_on_in_a_child_process),
  };
  return cmocka_run_group_tests(tests, write_table, free_table);
}
