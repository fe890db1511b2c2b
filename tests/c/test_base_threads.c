/* Tasks, a context's own threads, and its memory under contention. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/reuse.h"
#include "base/tasks.h"
#include "support/checks.h"

enum { TASKS = 200, THREADS = 4, WINDOW = 3 };

typedef struct ledger {
  pthread_t caller;
  size_t fail_run_from, fail_collect_at;
  bool collecting;
  int runs[TASKS]; /* plain, so that ThreadSanitizer sees a hand-over that is not ordered */
  bool busy[THREADS];
  atomic_size_t collected;
} ledger;

static mini_status run(void *state, size_t task, uint32_t thread, mini_error *err) {
  ledger *l = state;
  insist(thread < THREADS && !l->busy[thread], "a running task has a thread number of its own");
  insist(!l->collecting || task < l->collected + WINDOW, "tasks keep to the window");
  l->busy[thread] = true;
  l->runs[task]++;
  if (task % 16 == 0 || task == l->fail_run_from) sched_yield();
  l->busy[thread] = false;
  return task < l->fail_run_from ? MINI_OK : mini_fail(err, MINI_CORRUPT, "task %zu", task);
}

static mini_status collect(void *state, size_t task, mini_error *err) {
  ledger *l = state;
  insist(pthread_equal(pthread_self(), l->caller), "the caller collects");
  insist(task == l->collected++ && l->runs[task] == 1, "tasks are collected in order, once run");
  return task == l->fail_collect_at ? mini_fail(err, MINI_IO, "collecting %zu", task) : MINI_OK;
}

static mini_status run_all(mini_context *context, ledger *l, mini_error *err) {
  l->caller = pthread_self();
  mini_tasks tasks = {TASKS, context->threads, l, run, l->collecting ? collect : NULL, WINDOW,
                      NULL};
  return mini_tasks_run(context, &tasks, mini_error_begin(err, NULL));
}

static void tasks_run_once_and_the_lowest_failure_wins(void **state) {
  (void)state;
  for (uint32_t round = 0; round < 24; round++) {
    counted_memory memory = {0};
    mini_context *context = counted_context(&memory, 1 + round % THREADS);
    bool collecting = round / THREADS % 2;
    ledger l = {.fail_run_from = TASKS, .fail_collect_at = TASKS, .collecting = collecting};
    SUCCEEDS(run_all, context, &l);
    for (size_t i = 0; i < TASKS; i++) assert_int_equal(l.runs[i], 1);
    assert_int_equal(l.collected, collecting ? TASKS : 0);

    l = (ledger){.fail_run_from = 77, .fail_collect_at = TASKS, .collecting = collecting};
    FAILS(MINI_CORRUPT, "task 77", run_all, context, &l);
    assert_true(l.runs[77 + THREADS] == 0 && l.collected <= 77);
    l = (ledger){.fail_run_from = TASKS, .fail_collect_at = 50, .collecting = true};
    FAILS(MINI_IO, "collecting 50", run_all, context, &l);
    assert_int_equal(l.collected, 51);
    mini_context_release(context);
    assert_int_equal(memory.held, 0);
  }
}

static void in_threads(void *(*body)(void *), void *argument) {
  pthread_t threads[THREADS];
  for (size_t i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, body, argument), 0);
  for (size_t i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}

static void *run_several_times(void *context) {
  for (int i = 0; i < 6; i++) {
    ledger l = {.fail_run_from = TASKS, .fail_collect_at = TASKS, .collecting = true};
    mini_error err;
    insist(run_all(context, &l, &err) == MINI_OK && l.collected == TASKS, "all tasks are done");
  }
  return NULL;
}

static void callers_share_a_pool(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_context *context = counted_context(&memory, 3);
  in_threads(run_several_times, context);
  mini_context_release(context);
  assert_int_equal(memory.held, 0);
}

static void contexts_share_threads_and_not_memory(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_context *owner = counted_context(&memory, 3);
  mini_context_options options = MINI_INIT(mini_context_options);
  options.share_threads = owner;
  options.threads = 8;
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, &options, &context);
  mini_context_release(owner);
  assert_int_equal(context->threads, 3);
  in_threads(run_several_times, context);
  assert_null(context->pool);
  assert_non_null(owner->pool);
  mini_context_release(context);
  assert_int_equal(memory.held, 0);
}

/* Ends only once every thread is in it. */
static mini_status meet(void *arrived, size_t task, uint32_t thread, mini_error *err) {
  (void)task, (void)err;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, NULL, &blocked);
  insist(sigismember(&blocked, SIGINT) == (thread != 0), "signals go to the host's threads");
  ++*(atomic_int *)arrived;
  while (*(atomic_int *)arrived < THREADS) sched_yield();
  return MINI_OK;
}

static void threads_work_at_once_and_take_no_signals(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_context *context = counted_context(&memory, THREADS);
  atomic_int arrived = 0;
  mini_tasks tasks = {.count = THREADS, .threads = THREADS, .state = &arrived, .run = meet};
  SUCCEEDS(mini_tasks_run, context, &tasks);
  assert_int_equal(arrived, THREADS);
  mini_context_release(context);
}

enum { LARGEST = 64 << 10, ROOM_FOR_ALL = THREADS * LARGEST + 4096 };

static void *churn(void *context) {
  static atomic_uint seed;
  dice d = {.seed = ++seed};
  for (int i = 0; i < 20000; i++) {
    uint64_t size = 4096 + dice_roll(&d, LARGEST - 4096);
    mini_status status = MINI_OK;
    uint8_t *block = mini_alloc(context, size, &status);
    insist(block, "memory that is only kept for reuse never makes a request fail");
    block[0] = block[size - 1] = 1;
    mini_free(context, block, size);
  }
  return NULL;
}

static void a_limit_that_fits_what_is_in_use_is_never_spent(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_context *context = limited_context(&memory, ROOM_FOR_ALL, 0);
  in_threads(churn, context);
  assert_true(usage_of(context).peak <= ROOM_FOR_ALL);
  mini_context_release(context);
  assert_int_equal(memory.held, 0);
}

/* A host's pool with that same limit. */
static void *allocate_within_limit(void *held, size_t size, size_t align) {
  size_t expected = *(atomic_size_t *)held;
  do {
    if (expected + size > ROOM_FOR_ALL) return NULL;
  } while (!atomic_compare_exchange_weak((atomic_size_t *)held, &expected, expected + size));
  return aligned_alloc(align, mini_round_up(size, align));
}

static void release_within_limit(void *held, void *block, size_t size, size_t align) {
  (void)align;
  free(block);
  *(atomic_size_t *)held -= size;
}

static void a_hosts_pool_that_fits_what_is_in_use_is_never_spent(void **state) {
  (void)state;
  atomic_size_t held = 0;
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = (mini_allocator){
      .state = &held, .allocate = allocate_within_limit, .release = release_within_limit};
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, &options, &context);
  in_threads(churn, context);
  mini_context_release(context);
  assert_int_equal(held, 0);
}

static void *unlock_later(void *reuse) {
  nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  ((mini_reuse *)reuse)->locked = false;
  return NULL;
}

static void a_request_at_the_limit_waits_for_a_descheduled_lock_holder(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_context *context = limited_context(&memory, 100000, 0);
  mini_status status = MINI_OK;
  mini_free(context, mini_alloc(context, 65536, &status), 65536);
  context->reuse->locked = true;
  pthread_t holder;
  assert_int_equal(pthread_create(&holder, NULL, unlock_later, context->reuse), 0);
  mini_free(context, mini_alloc(context, 81920, &status), 81920);
  pthread_join(holder, NULL);
  mini_context_release(context);
  assert_int_equal(status, MINI_OK);
}

static void trimming_waits_for_a_descheduled_lock_holder(void **state) {
  (void)state;
  counted_memory memory = {0};
  mini_context *context = limited_context(&memory, 0, 0);
  mini_status status = MINI_OK;
  mini_free(context, mini_alloc(context, 65536, &status), 65536);
  context->reuse->locked = true;
  pthread_t holder;
  assert_int_equal(pthread_create(&holder, NULL, unlock_later, context->reuse), 0);
  mini_context_trim(context);
  pthread_join(holder, NULL);
  assert_int_equal(usage_of(context).reusable, 0);
  mini_context_release(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tasks_run_once_and_the_lowest_failure_wins),
      cmocka_unit_test(callers_share_a_pool),
      cmocka_unit_test(contexts_share_threads_and_not_memory),
      cmocka_unit_test(threads_work_at_once_and_take_no_signals),
      cmocka_unit_test(a_request_at_the_limit_waits_for_a_descheduled_lock_holder),
      cmocka_unit_test(trimming_waits_for_a_descheduled_lock_holder),
      cmocka_unit_test(a_limit_that_fits_what_is_in_use_is_never_spent),
      cmocka_unit_test(a_hosts_pool_that_fits_what_is_in_use_is_never_spent),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
