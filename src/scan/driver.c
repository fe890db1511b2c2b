/* The caller's loop. It looks at the front of the pipeline, and does the first of these that
 * applies: reports or retries a failure, gives a batch, runs tasks, performs a blocking read, or
 * waits. */
#define _POSIX_C_SOURCE 200809L
#include "scan/driver.h"

#include <unistd.h>

#include "base/error.h"

enum { CUT_WHEN_OVERSPENT = 16 };

mini_status mini_driver_init(mini_driver *driver, void *user_data) {
  return mini_requester_create(driver->context, user_data, &driver->requester);
}

void mini_driver_init_worker(const mini_driver *driver, mini_read_worker *worker) {
  mini_read_worker_init(worker, driver->context);
  worker->cancel = driver->cancel;
  worker->verifying = driver->verifying;
  worker->pins.process = driver->process;
}

/* Pages go in their file's cache, and so in its context. But verifying must not trust earlier
 * calls, and a scan with a context of its own is to take its memory from there. */
mini_status mini_driver_attach(mini_driver *driver, const mini_reader *reader,
                               mini_read_worker *worker, mini_fetch_group *group) {
  mini_fetcher *fetcher = NULL;
  MINI_TRY(mini_group_fetcher(group, reader->file->input, &fetcher));
  mini_reader_attach(reader, worker, fetcher,
                     driver->private_pages.cache ? &driver->private_pages : NULL);
  return MINI_OK;
}

mini_status mini_refuse_row(const mini_table *table, uint64_t row, mini_error *err) {
  return mini_fail(err, MINI_LIMIT,
                   "row %" PRIu64
                   "%s alone is more than its offsets can hold or than "
                   "max_decoded_bytes (%" PRIu64 ") allows",
                   row, table->file ? "" : " of a fragment", table->max_decoded_bytes);
}

static void free_ended(mini_driver *driver) {
  mini_unit *ended = driver->ended.first;
  driver->ended = (mini_unit_list){0};
  mini_units_free(driver, ended);
}

void mini_driver_rewind(mini_driver *driver) {
  mini_pipeline_clear(driver);
  free_ended(driver);
}

void mini_driver_shed(mini_driver *driver) {
  mini_driver_rewind(driver);
  for (uint32_t i = 0; i < driver->worker_count; i++) mini_read_worker_free(&driver->workers[i]);
  if (driver->table->cache && driver->table->cache_context == driver->context)
    mini_cache_trim(driver->table->cache);
  mini_free_kept(driver->context); /* or a buffer may get a kept block of twice its size */
  driver->requester->short_of_memory = true;
}

void mini_driver_select(mini_driver *driver, mini_rows keys, uint64_t count, mini_quota quota) {
  driver->selection = keys;
  driver->selected = count;
  driver->rationed = quota.skip > 0 || quota.give < count;
  driver->position = (mini_position){.quota = {quota.skip, mini_min(quota.give, count)}};
  mini_driver_rewind(driver);
}

/* In a child of fork() the host's threads are gone, with the reads that they owed, and may have
 * left the lock held. So the scan goes on from its position with a new requester. */
static mini_status survive_fork(mini_driver *driver, int process) {
  mini_requester *old = driver->requester;
  mini_requester *fresh = NULL;
  MINI_TRY(mini_requester_create(driver->context, old->user_data, &fresh));
  fresh->traffic = old->traffic;
  driver->process = process;
  for (uint32_t i = 0; i < driver->worker_count; i++) driver->workers[i].pins.process = process;
  mini_driver_rewind(driver);
  driver->requester = fresh;
  driver->waker_set = false;
  mini_requester_release(old);
  return MINI_OK;
}

static void take_back_waker(mini_driver *driver) {
  if (!driver->waker_set) return;
  pthread_mutex_lock(&driver->requester->mutex);
  driver->requester->waker = (mini_waker){0};
  pthread_mutex_unlock(&driver->requester->mutex);
  driver->waker_set = false;
}

mini_status mini_driver_resume(mini_driver *driver) {
  if (!driver->fragments.first && driver->position.quota.give == 0 && !driver->holdable_bytes)
    return MINI_OK; /* it has ended */
  int process = getpid();
  if (driver->process == 0) driver->process = process;
  if (process != driver->process) return survive_fork(driver, process);
  take_back_waker(driver);
  return MINI_OK;
}

void mini_driver_stop(mini_driver *driver) {
  if (!driver->fragments.first) return;
  int process = getpid();
  if (process == driver->process) take_back_waker(driver);
  driver->process = process;
  mini_driver_rewind(driver);
}

void mini_driver_free(mini_driver *driver) {
  for (uint32_t i = 0; i < driver->worker_count; i++) mini_read_worker_free(&driver->workers[i]);
  mini_free(driver->context, driver->workers, driver->worker_count * sizeof *driver->workers);
  mini_cache_leave(&driver->private_pages);
  mini_cache_release(driver->private_pages.cache);
  mini_requester_release(driver->requester);
}

/* The units that hold the position; any may be NULL. */
typedef struct front {
  mini_unit *fragment;
  mini_window *window;
  mini_batch *batch;
} front;

static front front_of(const mini_driver *driver) {
  front found = {.fragment = driver->fragments.first};
  if (found.fragment)
    found.window = (mini_window *)((mini_fragment_unit *)found.fragment)->windows.first;
  if (found.window) found.batch = (mini_batch *)found.window->batches.first;
  return found;
}

static mini_unit *failed_unit(front at) {
  if (at.fragment && at.fragment->failure) return at.fragment;
  if (at.window && at.window->unit.failure) return &at.window->unit;
  return at.batch && at.batch->unit.failure ? &at.batch->unit : NULL;
}

/* ---- Failures. These run without the lock, as no other thread is at work. ---- */

static mini_status retry_smaller(mini_driver *driver, front at, const mini_unit *failed) {
  if (failed->kind == MINI_UNIT_FRAGMENT) return MINI_TOO_BIG; /* for the owner to hold */
  bool is_batch = failed->kind == MINI_UNIT_BATCH;
  assert(at.window && (at.batch || !is_batch));
  uint64_t rows = is_batch ? at.batch->count : at.window->cut_count;
  if (rows == 1) {
    return mini_refuse_row(driver->table, is_batch ? at.batch->span.start : at.window->span.start,
                           driver->err);
  }
  if (is_batch) {
    mini_sizing_batch_too_big(&driver->sizing, rows, at.batch->allowance == 0);
    mini_pipeline_clear_batches(driver);
    free_ended(driver);
  } else {
    driver->sizing.window_cap = mini_max(rows / CUT_WHEN_OVERSPENT, 1);
    mini_driver_rewind(driver);
  }
  return MINI_OK;
}

mini_status mini_driver_ask_for_less(mini_driver *driver) {
  front at = front_of(driver);
  bool again = mini_sizing_ask_for_less(&driver->sizing, at.window ? at.window->cut_count : 0,
                                        at.batch ? at.batch->count : 0);
  mini_driver_shed(driver);
  if (again) return MINI_OK;
  mini_sizing_forgive(&driver->sizing);
  return MINI_MEMORY_LIMIT;
}

/* Gives MINI_OK if another attempt is set up, and else the failure to report. */
static mini_status recover(mini_driver *driver) {
  front at = front_of(driver);
  const mini_unit *failed = driver->failure == MINI_OK ? failed_unit(at) : NULL;
  mini_status status = failed ? failed->failure : driver->failure;
  if (failed && failed->error) *driver->err = *failed->error;
  if (status == MINI_MEMORY_LIMIT && !driver->host_failed) {
    status = mini_driver_ask_for_less(driver);
  } else if (failed && status == MINI_TOO_BIG) {
    status = retry_smaller(driver, at, failed);
  }
  if (status == MINI_OK) {
    mini_error_clear(driver->err);
  } else {
    mini_driver_rewind(driver);
  }
  return status;
}

/* ---- Waiting ---- */

static bool is_pending(mini_unit *unit, void *state) {
  (void)state;
  return unit->io == MINI_IO_PENDING;
}

static bool needs_performing(mini_unit *unit, void *state) {
  return is_pending(unit, state) && mini_group_is_unclaimed(&unit->group);
}

/* There is no task to run, so some unit waits for the host. */
static mini_status await_host(mini_driver *driver, const mini_waker *waker) {
  mini_requester *requester = driver->requester;
  if (driver->reports_seen != requester->reports) return MINI_OK;
  assert(mini_pipeline_find(driver, is_pending, NULL));
  mini_unit *unit = mini_pipeline_find(driver, needs_performing, NULL);
  if (unit) {
    pthread_mutex_unlock(&requester->mutex);
    mini_group_perform(&unit->group);
    pthread_mutex_lock(&requester->mutex);
  } else if (waker) {
    requester->waker = *waker;
    driver->waker_set = true;
    return MINI_NOT_READY;
  } else {
    mini_requester_wait(requester);
  }
  return MINI_OK;
}

/* ---- The loop ---- */

static bool has_ended(const mini_driver *driver) {
  return driver->position.quota.give == 0 ||
         (!driver->fragments.first && driver->failure == MINI_OK);
}

/* Entered and left with the lock held. It stops at a batch, at the end, at a failure that it leaves
 * in the pipeline, or with MINI_NOT_READY. */
static mini_status drive(mini_driver *driver, const mini_waker *waker, mini_batch **out) {
  for (;;) {
    mini_pipeline_advance(driver);
    mini_schedule_serve_host(driver);
    front at = front_of(driver);
    if (has_ended(driver) || driver->failure != MINI_OK || failed_unit(at)) return MINI_OK;
    if (at.batch && at.batch->stage == MINI_BATCH_READY) {
      *out = at.batch;
      return MINI_OK;
    }
    if (mini_schedule_run(driver)) continue;
    MINI_TRY(await_host(driver, waker));
    pthread_mutex_unlock(&driver->requester->mutex);
    mini_status status = mini_check_cancel(&driver->cancel);
    pthread_mutex_lock(&driver->requester->mutex);
    if (driver->failure == MINI_OK) driver->failure = status;
  }
}

static mini_status make_private_cache(mini_driver *driver) {
  bool own_context = !driver->sizing.is_take && driver->context != driver->table->cache_context;
  if (driver->private_pages.cache || !(driver->verifying || own_context)) return MINI_OK;
  return mini_cache_create(driver->context, 0, &driver->private_pages.cache);
}

mini_status mini_driver_next(mini_driver *driver, const mini_waker *waker, mini_batch **out,
                             mini_error *err) {
  *out = NULL;
  if (!driver->fragments.first && driver->position.quota.give == 0)
    return mini_check_cancel(&driver->cancel);
  MINI_TRY(make_private_cache(driver));
  driver->err = err;
  for (;;) {
    mini_status cancelled = mini_check_cancel(&driver->cancel);
    pthread_mutex_lock(&driver->requester->mutex);
    driver->host_failed = false;
    driver->failure = cancelled;
    mini_status status = cancelled == MINI_OK ? drive(driver, waker, out) : MINI_OK;
    pthread_mutex_unlock(&driver->requester->mutex);
    if (status != MINI_OK || *out) return status;
    if (cancelled == MINI_OK && has_ended(driver)) {
      mini_driver_rewind(driver); /* after a limit, reads may still be under way */
      mini_error_clear(err);
      return MINI_OK;
    }
    MINI_TRY(recover(driver));
  }
}

void mini_driver_accept(mini_driver *driver, mini_batch *batch) {
  assert(batch->stage == MINI_BATCH_READY);
  mini_window *window = batch->window;
  batch->stage = MINI_BATCH_GIVEN;
  window->ungiven.start = driver->position.row = batch->span.stop;
  window->ungiven_count -= batch->count;
  driver->position.quota.skip -= window->skipped;
  window->skipped = 0;
  driver->position.quota.give -= batch->count;
  mini_sizing_batch_done(&driver->sizing, batch->count, batch->bytes);
}
