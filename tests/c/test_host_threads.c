/* Thread counts, the host's executor, and one file in many threads. The linker sends every call of
 * pthread_create() through the wrapper here. Other threads judge with insist(), not with cmocka. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <sched.h>
#include <time.h>

#include "file/file.h"
#include "fullzip/fullzip.h"
#include "support/checks.h"

enum { ROWS = 3000, MOST_THREADS = 6 };

static atomic_uint threads_started;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
int __real_pthread_create(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);
int __wrap_pthread_create(pthread_t *out, const pthread_attr_t *how, void *(*run)(void *),
                          void *argument);
int __wrap_pthread_create(pthread_t *out, const pthread_attr_t *how, void *(*run)(void *),
                          void *argument) {
  threads_started++;
  return __real_pthread_create(out, how, run, argument);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* A thread of the host's, which is not counted. */
static pthread_t start(void *(*run)(void *), void *argument) {
  pthread_t thread;
  insist(__real_pthread_create(&thread, NULL, run, argument) == 0, "a thread starts");
  return thread;
}

static sample mixed;

static void write_mixed(table_file *table, mini_context *context) {
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = context;
  options.page_bytes = 64 << 10;
  options.buffer_bytes = 1 << 20;
  SUCCEEDS(table_write, table, MIXED_COLUMNS " blob=Z~a1{blob=true}", 3, ROWS / 3,
           &(dice){.seed = 1}, &options);
}

static int make_mixed(void **state) {
  (void)state;
  write_mixed(&mixed.table, NULL);
  return 0;
}

static int free_mixed(void **state) {
  (void)state;
  sample_free(&mixed);
  return 0;
}

/* Writes the same bytes as the calling thread alone did, and reads them back. */
static void write_and_read(mini_context *context) {
  table_file table = {0};
  write_mixed(&table, context);
  assert_int_equal(table.sink.size, mixed.table.sink.size);
  assert_true(memcmp(table.sink.data, mixed.table.sink.data, table.sink.size) == 0);
  table_file_free(&table);
  for (uint64_t flags = 0; flags <= MINI_SOURCE_LOCAL; flags++) {
    sample_open(&mixed, flags, context);
    sample_check_scan(&mixed, NULL);
  }
  mini_file_close(mixed.file);
  mixed.file = NULL;
}

static void no_thread_starts_unasked(void **state) {
  (void)state;
  threads_started = 0;
  write_and_read(NULL);
  mini_context_options options = MINI_INIT(mini_context_options);
  options.flags = MINI_CONTEXT_PORTABLE;
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, &options, &context);
  write_and_read(context);
  mini_context_release(context);
  assert_int_equal(threads_started, 0);
}

static void a_thread_count_is_kept_to_and_changes_no_byte(void **state) {
  (void)state;
  for (uint32_t threads = 2; threads <= 8; threads *= 2) {
    counted_memory memory = {0};
    threads_started = 0;
    mini_context *context = counted_context(&memory, threads);
    assert_int_equal(threads_started, 0);
    write_and_read(context);
    assert_int_equal(threads_started, threads - 1);
    mini_context_release(context);
    assert_int_equal(memory.held, 0);
  }
}

/* ---- Executors ---- */

typedef enum manner { ON_A_THREAD, INSIDE_SUBMIT, AFTER_THE_END, DECLINED } manner;

typedef struct executor {
  manner when;
  size_t count;
  struct submitted {
    void (*task)(void *);
    void *argument;
    pthread_t thread;
  } tasks[1024];
} executor;

static void *run_submitted(void *argument) {
  const struct submitted *submitted = argument;
  submitted->task(submitted->argument);
  return NULL;
}

static int32_t submit(void *state, void (*task)(void *), void *argument) {
  executor *self = state;
  assert_true(self->count < COUNT_OF(self->tasks));
  struct submitted *submitted = &self->tasks[self->count++];
  *submitted = (struct submitted){.task = task, .argument = argument};
  if (self->when == ON_A_THREAD) submitted->thread = start(run_submitted, submitted);
  if (self->when == INSIDE_SUBMIT) task(argument);
  return self->when == DECLINED;
}

static void an_executor_may_run_tasks_at_any_time_or_decline(void **state) {
  (void)state;
  for (manner when = ON_A_THREAD; when <= DECLINED; when++) {
    executor host = {.when = when};
    counted_memory memory = {0};
    mini_context_options options = MINI_INIT(mini_context_options);
    options.allocator = counted_allocator(&memory);
    options.executor = (mini_executor){submit, &host};
    options.threads = 3;
    mini_context *context = NULL;
    threads_started = 0;
    SUCCEEDS(mini_context_create, &options, &context);
    write_and_read(context);
    mini_context_release(context);
    assert_true(host.count > 0);
    assert_true(when != AFTER_THE_END || memory.held > 0);
    for (struct submitted *at = host.tasks; at < host.tasks + host.count; at++) {
      if (when == AFTER_THE_END) at->thread = start(run_submitted, at);
      if (when == AFTER_THE_END || when == ON_A_THREAD) pthread_join(at->thread, NULL);
    }
    assert_int_equal(memory.held, 0);
    assert_int_equal(threads_started, 0);
  }
}

/* ---- A slow sink ---- */

enum { NAP_NANOSECONDS = 1000000 };

static void nap(void) { nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL); }

typedef struct slow_sink {
  mini_sink sink;
  void (*wait)(void *state);
  void *state;
} slow_sink;

static mini_status write_slowly(void *state, const mini_bytes *pieces, size_t count,
                                mini_error *err) {
  const slow_sink *self = state;
  self->wait(self->state);
  return self->sink.write(self->sink.state, pieces, count, err);
}

/* Writes about 16 MiB that cannot be compressed, to a sink that calls `wait` before each write. */
static void write_large_table(const mini_writer_options *options, void (*wait)(void *),
                              void *state) {
  struct ArrowSchema schema;
  struct ArrowArray batch;
  table_schema("a=w:512~a1 b=L!~a", &schema);
  table_batch(&schema, 32768, &(dice){.seed = 1}, &batch);
  memory_sink bytes = {.discards = true};
  slow_sink slow = {memory_sink_of(&bytes), wait, state};
  mini_sink sink = {.struct_size = sizeof sink, .state = &slow, .write = write_slowly};
  mini_writer *writer = NULL;
  SUCCEEDS(mini_writer_open, &sink, &schema, options, &writer);
  SUCCEEDS(mini_writer_write, writer, &batch, &schema);
  SUCCEEDS(mini_writer_finish, writer);
  assert_true(bytes.size > 14 << 20);
  mini_writer_close(writer);
  schema.release(&schema);
}

/* An executor with one thread, which declines a task while that is busy. */
typedef struct lone_worker {
  atomic_bool busy;
  int tasks_run;
  struct submitted current;
} lone_worker;

static void *work_alone(void *state) {
  lone_worker *self = state;
  self->current.task(self->current.argument);
  self->busy = false;
  return NULL;
}

static int32_t submit_to_lone_worker(void *state, void (*task)(void *), void *argument) {
  lone_worker *self = state;
  if (self->busy) return 1;
  if (self->tasks_run++) pthread_join(self->current.thread, NULL);
  self->busy = true;
  self->current = (struct submitted){.task = task, .argument = argument};
  self->current.thread = start(work_alone, self);
  return 0;
}

static void wait_for_lone_worker(void *state) {
  const lone_worker *self = state;
  for (int naps = 0; self->busy; naps++) {
    insist(naps < 60000, "no task holds the host's thread while it waits for the sink");
    nap();
  }
}

static void a_sink_may_need_the_executors_thread(void **state) {
  (void)state;
  lone_worker worker = {0};
  mini_context_options threading = MINI_INIT(mini_context_options);
  threading.executor = (mini_executor){submit_to_lone_worker, &worker};
  threading.threads = 2;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.page_bytes = 256 << 10;
  SUCCEEDS(mini_context_create, &threading, &options.context);
  write_large_table(&options, wait_for_lone_worker, &worker);
  pthread_join(worker.current.thread, NULL);
  mini_context_release(options.context);
  assert_true(worker.tasks_run > 10); /* it was called back as the sink caught up */
}

static void stall(void *state) {
  for (int *naps_left = state; *naps_left > 0; --*naps_left) nap();
}

static mini_context *limited_crowd(uint64_t limit) {
  mini_context_options crowd = MINI_INIT(mini_context_options);
  crowd.threads = 64;
  crowd.memory_limit = limit;
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, &crowd, &context);
  return context;
}

static void many_threads_keep_within_a_limit_that_one_would(void **state) {
  (void)state;
  for (uint64_t limit = 2 << 20; limit <= 16 << 20; limit *= 2) {
    mini_writer_options options = MINI_INIT(mini_writer_options);
    options.context = limited_crowd(limit);
    write_large_table(&options, stall, &(int){100});
    mini_context_release(options.context);
  }
  sample s;
  char *description = many_columns(64, "L!~a{compression=zstd}");
  sample_make(&s, description, 8000, NULL);
  sample_open(&s, MINI_SOURCE_LOCAL, NULL);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = limited_crowd(2 << 20);
  threads_started = 0;
  sample_check_scan(&s, &options);
  assert_int_equal(threads_started, 0); /* the scratch memory of each would not fit */
  mini_context_release(options.context);
  sample_free(&s);
  free(description);
}

/* ---- Damage that only decoding finds ---- */

/* Makes two of a column's first rows end where their page does. */
static void stretch_rows(sample *s, uint32_t index) {
  mini_column *column = NULL;
  SUCCEEDS(mini_catalog_column, &s->file->catalog, index, &column);
  mini_extent entries = column->pages->buffers[MINI_ROW_INDEX_BUFFER];
  size_t width = entries.size / (column->pages->rows + 1);
  uint8_t *stored = s->table.sink.data + entries.offset;
  for (size_t row = 5; row < 7; row++) {
    memcpy(stored + row * width, stored + entries.size - width, width);
  }
}

static void threads_may_all_miss_what_was_fetched(void **state) {
  (void)state;
  enum { COLUMNS = 8 };
  mini_writer_options writing = MINI_INIT(mini_writer_options);
  writing.flags = MINI_WRITE_NO_CHECKSUMS;
  char *description = many_columns(COLUMNS, "z!~aw{structural-encoding=fullzip}");
  sample s;
  sample_make(&s, description, 2000, &writing);
  for (uint32_t i = 0; i < COLUMNS; i++) stretch_rows(&s, i);
  counted_memory memory = {0};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = counted_context(&memory, COLUMNS);
  for (int round = 0; round < 50; round++) {
    mini_scan *scan = NULL;
    struct ArrowArray batch;
    SUCCEEDS(mini_file_scan_ranges, s.file, (&(mini_range){0, 1000}), 1, &options, &scan);
    FAILS(MINI_CORRUPT, "an index points outside", mini_scan_next, scan, &batch);
    mini_scan_close(scan);
  }
  mini_context_release(options.context);
  assert_int_equal(memory.held, 0);
  sample_free(&s);
  free(description);
}

/* ---- Which thread runs a callback ---- */

typedef struct homebound {
  pthread_t home;
  mini_source source;
  mini_sink sink;
} homebound;

static mini_status read_at_home(void *state, const mini_read *reads, size_t count,
                                mini_error *err) {
  const homebound *self = state;
  insist(pthread_equal(pthread_self(), self->home), "a source is called on the caller's thread");
  return self->source.read(self->source.state, reads, count, err);
}

static mini_status write_at_home(void *state, const mini_bytes *pieces, size_t count,
                                 mini_error *err) {
  const homebound *self = state;
  insist(pthread_equal(pthread_self(), self->home), "a sink is called on the caller's thread");
  return self->sink.write(self->sink.state, pieces, count, err);
}

static void sources_and_sinks_stay_on_the_calling_thread(void **state) {
  (void)state;
  counted_memory memory = {0};
  memory_sink bytes = {0};
  homebound home = {.home = pthread_self(), .sink = memory_sink_of(&bytes)};
  mini_writer_options writing = MINI_INIT(mini_writer_options);
  mini_file_options opening = MINI_INIT(mini_file_options);
  writing.context = opening.context = counted_context(&memory, 4);
  writing.page_bytes = 64 << 10;

  memory_source original = {.bytes = memory_sink_bytes(&mixed.table.sink)};
  home.source = memory_source_of(&original, 0);
  mini_source source = {.struct_size = sizeof source,
                        .state = &home,
                        .read = read_at_home,
                        .size = original.bytes.size};
  mini_sink sink = {.struct_size = sizeof sink, .state = &home, .write = write_at_home};
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  mini_writer *writer = NULL;
  struct ArrowSchema schema;
  struct ArrowArrayStream stream;
  SUCCEEDS(mini_file_open, &source, &opening, &file);
  SUCCEEDS(mini_file_verify, file, NULL);
  SUCCEEDS(mini_file_scan, file, NULL, &scan);
  SUCCEEDS(mini_scan_schema, scan, &schema);
  mini_scan_to_stream(scan, &stream);
  SUCCEEDS(mini_writer_open, &sink, &schema, &writing, &writer);
  SUCCEEDS(mini_writer_write_stream, writer, &stream);
  SUCCEEDS(mini_writer_finish, writer);
  assert_true(bytes.size > original.bytes.size / 2);
  mini_writer_close(writer);
  stream.release(&stream);
  schema.release(&schema);
  mini_file_close(file);
  mini_context_release(writing.context);
  memory_sink_free(&bytes);
  assert_int_equal(memory.held, 0);
}

/* ---- One file, many threads ---- */

typedef struct reader {
  mini_file *file; /* a reference of its own */
  dice d;
  counted_memory memory;
} reader;

static mini_status read_somehow(mini_file *file, dice *d, const mini_read_options *options) {
  uint64_t rows[] = {dice_roll(d, ROWS), dice_roll(d, ROWS), dice_roll(d, ROWS - 300)};
  mini_predicate filter = {.column = "real", .op = MINI_IS_NULL};
  mini_scan *scan = NULL;
  mini_ranges ranges = {0};
  mini_status status;
  switch (dice_roll(d, 6)) {
    case 0: status = mini_file_prune(file, &filter, 1, options, &ranges, NULL); break;
    case 1: status = mini_file_split(file, 3, options, &ranges, NULL); break;
    case 2:
      status = mini_file_scan_ranges(file, &(mini_range){rows[2], rows[2] + 300}, 1, options, &scan,
                                     NULL);
      break;
    default: status = mini_file_take(file, rows, COUNT_OF(rows), options, &scan, NULL);
  }
  mini_ranges_free(&ranges);
  return scan ? table_check_scan(&mixed.table, scan, NULL) : status;
}

static void *read_at_random(void *argument) {
  reader *self = argument;
  mini_context *own = counted_context(&self->memory, 2);
  for (int i = 0; i < 16; i++) {
    mini_read_options options = MINI_INIT(mini_read_options);
    options.context = dice_roll(&self->d, 2) ? own : NULL;
    options.flags = dice_roll(&self->d, 2) ? MINI_READ_DICTIONARIES : 0;
    insist(read_somehow(self->file, &self->d, &options) == MINI_OK, "a shared file can be read");
  }
  mini_context_release(own);
  insist(self->memory.held == 0, "the file keeps nothing of a read's context");
  mini_file_close(self->file);
  return NULL;
}

static void one_file_serves_many_threads(void **state) {
  (void)state;
  for (uint64_t round = 0; round < 4; round++) {
    counted_memory memory = {0};
    mini_context_options options = MINI_INIT(mini_context_options);
    options.allocator = counted_allocator(&memory);
    options.threads = 3;
    options.reuse_bytes = 1 << 20;
    mini_file_options opening = MINI_INIT(mini_file_options);
    opening.cache_bytes = round < 2 ? 0 : 20000;
    SUCCEEDS(mini_context_create, &options, &opening.context);
    memory_source source = {.bytes = memory_sink_bytes(&mixed.table.sink)};
    mini_file *file = NULL;
    SUCCEEDS(memory_source_open, &source, round % 2, &opening, &file);
    mini_context_release(opening.context);
    reader readers[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < MOST_THREADS; i++) {
      readers[i] = (reader){.file = mini_file_retain(file), .d.seed = round * MOST_THREADS + i};
      threads[i] = start(read_at_random, &readers[i]);
    }
    mini_file_close(file);
    for (size_t i = 0; i < MOST_THREADS; i++) pthread_join(threads[i], NULL);
    assert_int_equal(source.closes, 1);
    assert_int_equal(memory.held, 0);
  }
}

typedef struct interruption {
  mini_scan *scan;
  atomic_int polls;
  atomic_bool sent;
} interruption;

/* Never asks to stop, but holds the call up in its middle until the other thread has. */
static int32_t wait_for_interruption(void *state) {
  interruption *self = state;
  if (++self->polls < 5) return 0;
  while (!self->sent) sched_yield();
  return 0;
}

static void *interrupt(void *argument) {
  interruption *self = argument;
  while (self->polls < 5) sched_yield();
  mini_scan_cancel(self->scan);
  self->sent = true;
  return NULL;
}

static void another_thread_cancels_a_running_call_for_good(void **state) {
  (void)state;
  counted_memory memory = {0};
  interruption stop = {0};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = counted_context(&memory, 3);
  options.cancel = (mini_cancel){wait_for_interruption, &stop};
  sample_open(&mixed, MINI_SOURCE_LOCAL, NULL);
  SUCCEEDS(mini_file_scan, mixed.file, &options, &stop.scan);
  pthread_t thread = start(interrupt, &stop);
  struct ArrowArray batch;
  FAILS(MINI_CANCELLED, "cancelled", mini_scan_next, stop.scan, &batch);
  pthread_join(thread, NULL);
  FAILS(MINI_CANCELLED, "cancelled", mini_scan_next, stop.scan, &batch);
  mini_scan_close(stop.scan);
  sample_check_scan(&mixed, &options);
  mini_context_release(options.context);
  assert_int_equal(memory.held, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_thread_starts_unasked),
      cmocka_unit_test(a_thread_count_is_kept_to_and_changes_no_byte),
      cmocka_unit_test(an_executor_may_run_tasks_at_any_time_or_decline),
      cmocka_unit_test(a_sink_may_need_the_executors_thread),
      cmocka_unit_test(many_threads_keep_within_a_limit_that_one_would),
      cmocka_unit_test(threads_may_all_miss_what_was_fetched),
      cmocka_unit_test(sources_and_sinks_stay_on_the_calling_thread),
      cmocka_unit_test(one_file_serves_many_threads),
      cmocka_unit_test(another_thread_cancels_a_running_call_for_good),
  };
  return cmocka_run_group_tests(tests, make_mixed, free_mixed);
}
