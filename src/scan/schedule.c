/* Hands the units' tasks to threads. Each thread takes the lock, claims a task, runs it without the
 * lock, and moves its unit on. No thread waits for another while any task is free.
 *
 * Tasks that *lead* to other work (opening, planning, preparing) go first, so that reads are
 * started early and the threads always have more to do. Among the others the earliest rows go
 * first.
 *
 * The caller's thread begins alone, and asks for help once enough work is in sight. Only it calls a
 * host that is not thread-safe, so only it starts rounds and frees units. */
#include "base/bits.h"
#include "base/error.h"
#include "base/tasks.h"
#include "scan/driver.h"

enum {
  TESTED_ROWS = 65536, /* in a task; a multiple of 64 */
  SCRATCH_BYTES_PER_THREAD = 1 << 20,
  /* Rough costs, to share work out evenly and to tell whether waking another thread pays. */
  NANOSECONDS_PER_CHUNK = 2000,
  ROWS_PER_CHUNK = 1024,
  BYTES_PER_NANOSECOND = 4,
  NANOSECONDS_TO_OPEN = 40000,
  NANOSECONDS_WORTH_A_TASK = 40000,
  NANOSECONDS_WORTH_THREADS = 150000
};

typedef struct task {
  mini_unit *unit;
  int stage;
  mini_range share; /* the steps of a batch, or the bits of a window */
  bool arriving;
  uint64_t allowance;
  uint64_t reports;
} task;

static mini_fragment_unit *as_fragment(mini_unit *unit) { return (mini_fragment_unit *)unit; }
static mini_window *as_window(mini_unit *unit) { return (mini_window *)unit; }
static mini_batch *as_batch(mini_unit *unit) { return (mini_batch *)unit; }

/* ---- Finding a task ---- */

typedef enum urgency { NO_TASK, HEAVY_TASK, LEADING_TASK } urgency;

static uint64_t bits_of(const mini_window *window) {
  return window->span.stop - window->bits_start;
}

static urgency window_urgency(const mini_window *window) {
  switch (window->stage) {
    case MINI_WINDOW_PLANNING_TEST:
    case MINI_WINDOW_PLANNING: return window->unit.running ? NO_TASK : LEADING_TASK;
    case MINI_WINDOW_TESTING: return window->next_test < bits_of(window) ? HEAVY_TASK : NO_TASK;
    default: return NO_TASK;
  }
}

/* While its window's bytes are arriving, a batch looks for its own after each report. That is
 * wasted on one that needs them all. */
static bool may_prepare(const mini_batch *batch) {
  const mini_window *window = batch->window;
  if (window->unit.io == MINI_IO_IDLE) return true;
  return window->unit.io == MINI_IO_PENDING && batch->count < window->count &&
         window->driver->requester->reports >= batch->look_after;
}

static urgency batch_urgency(const mini_batch *batch) {
  if (batch->stage == MINI_BATCH_DECODING)
    return batch->next_step < batch->window->fragment->step_count ? HEAVY_TASK : NO_TASK;
  if (batch->unit.running || batch->stage >= MINI_BATCH_READY) return NO_TASK;
  if (batch->stage == MINI_BATCH_ASSEMBLING) return LEADING_TASK;
  return may_prepare(batch) ? HEAVY_TASK : NO_TASK;
}

static urgency urgency_of(mini_unit *unit) {
  if (unit->io != MINI_IO_IDLE) return NO_TASK;
  if (unit->kind == MINI_UNIT_BATCH) return batch_urgency(as_batch(unit));
  if (unit->kind == MINI_UNIT_WINDOW) return window_urgency(as_window(unit));
  if (unit->running || as_fragment(unit)->stage == MINI_FRAGMENT_OPEN) return NO_TASK;
  return LEADING_TASK;
}

/* About how long a part of `row_bytes` takes. Each run may cost a chunk of its own, and a mask
 * saves little: its chunks are decoded whole. */
static double cost_of_rows(uint64_t count, mini_range span, double parts, double row_bytes) {
  uint64_t chunks = mini_min(count, mini_range_size(span) / ROWS_PER_CHUNK + 1);
  return (double)chunks * parts * NANOSECONDS_PER_CHUNK +
         (double)count * row_bytes / BYTES_PER_NANOSECOND;
}

static double cost_of_unit(mini_unit *unit) {
  if (unit->kind == MINI_UNIT_FRAGMENT) return NANOSECONDS_TO_OPEN;
  if (unit->kind == MINI_UNIT_WINDOW) {
    const mini_window *window = as_window(unit);
    return cost_of_rows(window->cut_count, window->span, 1, window->fragment->operand_size.decoded);
  }
  const mini_batch *batch = as_batch(unit);
  const mini_fragment_unit *fragment = batch->window->fragment;
  if (batch->stage == MINI_BATCH_ASSEMBLING) return 0;
  return cost_of_rows(batch->count, batch->span, fragment->step_count,
                      fragment->output_size.decoded);
}

typedef struct search {
  mini_unit *heavy;
  bool weighing;
  double cost; /* of all that could be run, if `weighing` */
  mini_unit *leading;
} search;

static bool consider(mini_unit *unit, void *state) {
  search *self = state;
  urgency found = urgency_of(unit);
  if (found == HEAVY_TASK && !self->heavy) self->heavy = unit;
  if (found == LEADING_TASK && !self->leading) self->leading = unit;
  if (found != NO_TASK && self->weighing) self->cost += cost_of_unit(unit);
  return self->leading && !self->weighing;
}

/* Light parts are claimed several at a time. */
static mini_range claim_steps(mini_batch *batch, bool alone) {
  const mini_fragment_unit *fragment = batch->window->fragment;
  mini_range steps = {batch->next_step, alone ? fragment->step_count : batch->next_step};
  for (double cost = 0; steps.stop < fragment->step_count && cost < NANOSECONDS_WORTH_A_TASK;) {
    const mini_step *step = &fragment->steps[steps.stop++];
    cost += cost_of_rows(batch->count, batch->span, 1,
                         step->reader->parts[step->part].row_size.decoded);
  }
  batch->next_step = (uint32_t)steps.stop;
  return steps;
}

static task claim(mini_driver *driver, mini_unit *unit, bool alone) {
  task claimed = {.unit = unit, .reports = driver->requester->reports};
  unit->running++;
  driver->running++;
  if (unit->kind == MINI_UNIT_FRAGMENT) {
    claimed.stage = (int)as_fragment(unit)->stage;
  } else if (unit->kind == MINI_UNIT_WINDOW) {
    mini_window *window = as_window(unit);
    claimed.stage = (int)window->stage;
    if (window->stage != MINI_WINDOW_TESTING) return claimed;
    claimed.share =
        (mini_range){window->next_test, mini_min(window->next_test + TESTED_ROWS, bits_of(window))};
    window->next_test = claimed.share.stop;
  } else {
    mini_batch *batch = as_batch(unit);
    claimed.stage = (int)batch->stage;
    claimed.arriving = batch->window->unit.io != MINI_IO_IDLE;
    claimed.allowance = batch->allowance;
    if (batch->stage == MINI_BATCH_DECODING) claimed.share = claim_steps(batch, alone);
  }
  return claimed;
}

/* ---- Running it ---- */

static mini_status run(mini_driver *driver, const task *claimed, mini_read_worker *worker) {
  mini_unit *unit = claimed->unit;
  mini_error *err = worker->work.err;
  MINI_TRY(mini_check_cancel(&driver->cancel));
  if (unit->kind == MINI_UNIT_FRAGMENT) {
    return claimed->stage == MINI_FRAGMENT_OPENING
               ? mini_fragment_open(driver, as_fragment(unit), err)
               : mini_fragment_apply_zones(driver, as_fragment(unit), err);
  }
  if (unit->kind == MINI_UNIT_WINDOW) {
    return claimed->stage == MINI_WINDOW_TESTING
               ? mini_window_test(as_window(unit), worker, claimed->share)
               : mini_window_plan(as_window(unit), worker);
  }
  worker->work.allowance = claimed->allowance;
  switch (claimed->stage) {
    case MINI_BATCH_PREPARING: return mini_batch_prepare(as_batch(unit), worker, claimed->arriving);
    case MINI_BATCH_DECODING: return mini_batch_decode(as_batch(unit), worker, claimed->share);
    default: return mini_batch_assemble(as_batch(unit), err);
  }
}

/* ---- Moving its unit on. Each is given MINI_OK or MINI_PENDING, and gives a failure or MINI_OK.
 */

static mini_status want_round(mini_driver *driver, mini_unit *unit, mini_error *err) {
  if (!mini_group_has_wants(&unit->group)) /* a sealed fetcher lacked what the plan never named */
    return mini_fail(err, MINI_CORRUPT, "an index points outside the rows that it describes");
  unit->io = MINI_IO_WANTED;
  driver->wanting++;
  return MINI_OK;
}

static mini_status move_fragment(mini_driver *driver, mini_fragment_unit *fragment,
                                 mini_status status, mini_error *err) {
  if (status == MINI_PENDING) return want_round(driver, &fragment->unit, err);
  bool prunes = fragment->stage == MINI_FRAGMENT_OPENING && driver->table->condition;
  fragment->stage = prunes ? MINI_FRAGMENT_PRUNING : MINI_FRAGMENT_OPEN;
  driver->sizing.rounds_end_whole |= fragment->blocks_in_background;
  if (fragment->shared_rows < mini_sizing_batch_rows(&driver->sizing, fragment->output_size))
    mini_sizing_share_by_batches(&driver->sizing);
  double row_bytes = fragment->output_size.decoded;
  if (!driver->holdable_bytes || driver->selected == 1 ||
      &fragment->unit != driver->fragments.first ||
      row_bytes * (double)driver->selected <= (double)driver->holdable_bytes) {
    return MINI_OK;
  }
  driver->sizing.decoded_row_bytes = row_bytes;
  return MINI_TOO_BIG;
}

/* Brings the books up to date with a plan, which may have given rows back. */
static void note_plan(mini_driver *driver, mini_window *window) {
  if (window->shortened) {
    window->shortened = false;
    window->fragment->uncut.start = window->span.stop;
    window->count = window->cut_count =
        mini_rows_stride(window->fragment->rows, window->span, UINT64_MAX).count;
  }
  if (window->fragment->local) return;
  driver->window_bytes += window->planned_bytes - window->bytes;
  window->bytes = window->planned_bytes;
}

static mini_status move_window(mini_driver *driver, mini_window *window, mini_status status,
                               mini_error *err) {
  mini_unit *unit = &window->unit;
  if (window->stage == MINI_WINDOW_TESTING) {
    if (status == MINI_PENDING) return want_round(driver, unit, err);
    if (unit->running || window->next_test < bits_of(window)) return MINI_OK;
    window->count = mini_bits_count(window->alive.data, 0, bits_of(window));
    window->stage = MINI_WINDOW_TESTED;
    return MINI_OK;
  }
  note_plan(driver, window);
  if (status == MINI_OK && window->stage == MINI_WINDOW_PLANNING) mini_window_feed(window);
  if (status == MINI_OK && window->stage == MINI_WINDOW_PLANNING_TEST) {
    window->stage = MINI_WINDOW_TESTING;
    window->sized = true;
  }
  bool wants = status == MINI_PENDING || mini_group_has_wants(&unit->group);
  return wants ? want_round(driver, unit, err) : MINI_OK;
}

static mini_status move_batch(mini_driver *driver, const task *done, mini_status status,
                              mini_error *err) {
  mini_batch *batch = as_batch(done->unit);
  bool all_claimed = batch->next_step == batch->window->fragment->step_count;
  if (status == MINI_PENDING && batch->stage == MINI_BATCH_PREPARING) {
    batch->look_after = done->reports + 1;
  } else if (status == MINI_PENDING) {
    return want_round(driver, &batch->unit, err);
  } else if (batch->stage == MINI_BATCH_ASSEMBLING) {
    batch->stage = MINI_BATCH_READY;
  } else if (batch->unit.running == 0 && batch->unit.failure == MINI_OK) {
    batch->stage = all_claimed ? MINI_BATCH_ASSEMBLING : MINI_BATCH_DECODING;
  }
  return MINI_OK;
}

/* The unit keeps the pages that its task used. A plan depends on that: a page that it found open
 * must still be so when the rows are decoded, since its bytes are not fetched. */
static mini_status hand_over_pins(mini_read_worker *worker, mini_unit *unit) {
  mini_buffer *from = &worker->pins.entries;
  mini_buffer *to = &unit->pins.entries;
  if (from->size == 0) return MINI_OK;
  if (to->size == 0) {
    mini_buffer spare = *to;
    *to = *from;
    *from = spare;
    return MINI_OK;
  }
  mini_status status = mini_buffer_append(to, from->data, from->size);
  if (status == MINI_OK) from->size = 0;
  mini_pins_drop(&worker->pins, true);
  return status;
}

static void finish(mini_driver *driver, const task *done, mini_read_worker *worker,
                   mini_status status) {
  mini_unit *unit = done->unit;
  mini_error *err = worker->work.err;
  unit->running--;
  driver->running--;
  if (unit->kind == MINI_UNIT_BATCH && done->stage == MINI_BATCH_DECODING) {
    mini_batch *batch = as_batch(unit);
    batch->allowance -= mini_min(batch->allowance, done->allowance - worker->work.allowance);
  }
  mini_status pinned = hand_over_pins(worker, unit);
  bool moves = status == MINI_OK || status == MINI_PENDING;
  if (moves && pinned != MINI_OK) {
    status = pinned;
  } else if (moves && unit->kind == MINI_UNIT_FRAGMENT) {
    status = move_fragment(driver, as_fragment(unit), status, err);
  } else if (moves && unit->kind == MINI_UNIT_WINDOW) {
    status = move_window(driver, as_window(unit), status, err);
  } else if (moves) {
    status = move_batch(driver, done, status, err);
  }
  if (status != MINI_OK) mini_pipeline_fail(driver, unit, done->share.start, status, err);
  bool only_decoded = unit->kind == MINI_UNIT_BATCH && unit->io == MINI_IO_IDLE;
  if (!only_decoded || driver->reports_seen != driver->requester->reports)
    mini_pipeline_advance(driver);
  if (driver->idle) pthread_cond_broadcast(&driver->requester->changed);
}

/* ---- The threads ---- */

static bool is_wanting(mini_unit *unit, void *state) {
  (void)state;
  return unit->io == MINI_IO_WANTED;
}

/* What only the caller's thread may do; gives whether there was any. */
static bool serve_host(mini_driver *driver) {
  pthread_mutex_t *lock = &driver->requester->mutex;
  mini_unit *ended = driver->ended.first;
  mini_unit *wanting = NULL;
  if (ended) {
    driver->ended = (mini_unit_list){0};
    pthread_mutex_unlock(lock);
    mini_units_free(driver, ended);
    pthread_mutex_lock(lock);
  } else if (driver->wanting && driver->failure == MINI_OK &&
             (wanting = mini_pipeline_find(driver, is_wanting, NULL))) {
    wanting->io = MINI_IO_STARTING;
    driver->wanting--;
    pthread_mutex_unlock(lock);
    mini_status status = mini_group_start(&wanting->group);
    pthread_mutex_lock(lock);
    wanting->io = MINI_IO_PENDING;
    mini_error err;
    if (status != MINI_OK)
      mini_pipeline_fail(driver, wanting, 0, status, mini_error_begin(NULL, &err));
    driver->reports_seen = driver->requester->reports - 1; /* it may have ended already */
    mini_pipeline_advance(driver);
    if (driver->idle) pthread_cond_broadcast(&driver->requester->changed);
  }
  return ended || wanting;
}

void mini_schedule_serve_host(mini_driver *driver) {
  while (serve_host(driver)) {
  }
}

typedef enum role { ALONE, ALONE_UNTIL_WORTH_THREADS, CALLER, HELPER } role;

/* Runs tasks until there are none, and none is running that could make more; or, in the one role,
 * until help would pay. Gives true in that case. */
static bool work(mini_driver *driver, mini_read_worker *worker, role as, bool *worked) {
  pthread_mutex_t *lock = &driver->requester->mutex;
  for (;;) {
    if (as != HELPER) mini_schedule_serve_host(driver);
    search found = {.weighing = as == ALONE_UNTIL_WORTH_THREADS};
    if (driver->failure == MINI_OK && driver->position.quota.give)
      mini_pipeline_find(driver, consider, &found);
    if (found.cost >= NANOSECONDS_WORTH_THREADS) return true;
    mini_unit *unit = found.leading ? found.leading : found.heavy;
    if (!unit && driver->running == 0) return false;
    if (!unit) {
      driver->idle++;
      pthread_cond_wait(&driver->requester->changed, lock);
      driver->idle--;
      if (driver->reports_seen != driver->requester->reports) mini_pipeline_advance(driver);
      continue;
    }
    task claimed = claim(driver, unit, as < CALLER);
    pthread_mutex_unlock(lock);
    mini_error err;
    worker->work.err = mini_error_begin(NULL, &err);
    mini_status status = run(driver, &claimed, worker);
    pthread_mutex_lock(lock);
    finish(driver, &claimed, worker, status);
    worker->work.err = NULL;
    *worked = true;
  }
}

static mini_status join_in(void *state, size_t index, uint32_t thread, mini_error *err) {
  (void)index, (void)err;
  mini_driver *driver = state;
  bool worked = false;
  pthread_mutex_lock(&driver->requester->mutex);
  work(driver, &driver->workers[thread], thread == 0 ? CALLER : HELPER, &worked);
  pthread_mutex_unlock(&driver->requester->mutex);
  return MINI_OK;
}

static mini_status make_workers(mini_driver *driver, uint32_t count) {
  if (count <= driver->worker_count) return MINI_OK;
  mini_status status = MINI_OK;
  mini_read_worker *workers = mini_alloc(driver->context, count * sizeof *workers, &status);
  if (!workers) return mini_alloc_failure(status);
  mini_copy(workers, driver->workers, driver->worker_count * sizeof *workers);
  mini_free(driver->context, driver->workers, driver->worker_count * sizeof *workers);
  for (uint32_t i = driver->worker_count; i < count; i++)
    mini_driver_init_worker(driver, &workers[i]);
  driver->workers = workers;
  driver->worker_count = count;
  return MINI_OK;
}

static mini_status work_together(mini_driver *driver, uint32_t threads) {
  MINI_TRY(make_workers(driver, threads));
  mini_tasks tasks = {.count = threads, .threads = threads, .state = driver, .run = join_in};
  mini_error unused;
  pthread_mutex_unlock(&driver->requester->mutex);
  mini_status status = mini_tasks_run(driver->context, &tasks, mini_error_begin(NULL, &unused));
  pthread_mutex_lock(&driver->requester->mutex);
  return status;
}

bool mini_schedule_run(mini_driver *driver) {
  uint32_t threads =
      driver->sizing.frugal ? 1 : mini_threads_that_fit(driver->context, SCRATCH_BYTES_PER_THREAD);
  bool worked = false;
  mini_status status = make_workers(driver, 1);
  if (status == MINI_OK &&
      work(driver, driver->workers, threads > 1 ? ALONE_UNTIL_WORTH_THREADS : ALONE, &worked)) {
    status = work_together(driver, threads);
    worked = true;
  }
  assert(driver->running == 0);
  if (driver->failure == MINI_OK) driver->failure = status;
  return worked || status != MINI_OK;
}
