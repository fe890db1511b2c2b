#define _POSIX_C_SOURCE 200809L
#include "base/tasks.h"

#include <time.h>

#include "base/error.h"
#include "base/pool.h"

/* On the heap and counted, because a host's executor may start a helper long after the call. */
typedef struct job {
  mini_context *context;
  atomic_uint references;
  uint64_t size;
  mini_tasks tasks; /* `threads` is at most `count` */
  pthread_t leader;
  pthread_mutex_t mutex; /* guards the rest */
  pthread_cond_t changed;
  size_t next;
  size_t collected;
  size_t running;
  uint32_t invited; /* helpers that the executor was given, and that have not left */
  bool *seats;      /* which thread numbers are taken */
  mini_status status;
  size_t failed_task;
  mini_error *err; /* the caller's; touched only by a thread with a running task */
  bool done[];     /* by task, modulo the window */
} job;

static mini_status run_alone(const mini_tasks *tasks, mini_error *err) {
  for (size_t task = 0; task < tasks->count; task++) {
    MINI_TRY(tasks->run(tasks->state, task, 0, err));
    if (tasks->collect) MINI_TRY(tasks->collect(tasks->state, task, err));
  }
  return MINI_OK;
}

static bool has_work_left(const job *self) {
  return self->status == MINI_OK && self->next < self->tasks.count;
}

static bool may_begin(const job *self) {
  return has_work_left(self) &&
         (!self->tasks.collect || self->next - self->collected < self->tasks.window);
}

static void note_result(job *self, size_t task, mini_status status, const mini_error *err) {
  if (status == MINI_OK || (self->status != MINI_OK && self->failed_task < task)) return;
  self->status = status;
  self->failed_task = task;
  *self->err = *err;
}

/* These two are entered and left with the mutex held. */
static void run_next(job *self, uint32_t thread) {
  size_t task = self->next++;
  self->running++;
  pthread_mutex_unlock(&self->mutex);
  mini_error err;
  mini_status status =
      self->tasks.run(self->tasks.state, task, thread, mini_error_begin(NULL, &err));
  pthread_mutex_lock(&self->mutex);
  note_result(self, task, status, &err);
  if (self->tasks.collect) self->done[task % self->tasks.window] = true;
  self->running--;
  pthread_cond_broadcast(&self->changed);
}

static void collect_next(job *self) {
  size_t task = self->collected;
  self->done[task % self->tasks.window] = false;
  pthread_mutex_unlock(&self->mutex);
  mini_error err;
  mini_status status = self->tasks.collect(self->tasks.state, task, mini_error_begin(NULL, &err));
  pthread_mutex_lock(&self->mutex);
  note_result(self, task, status, &err);
  self->collected++;
  pthread_cond_broadcast(&self->changed);
}

/* Entered and left with the mutex held. With `waiting`, it stays while the window is full. */
static void help(job *self, bool waiting) {
  uint32_t thread = 1;
  while (self->seats[thread]) thread++;
  self->seats[thread] = true;
  while (waiting ? has_work_left(self) : may_begin(self)) {
    if (may_begin(self)) {
      run_next(self, thread);
    } else {
      pthread_cond_wait(&self->changed, &self->mutex);
    }
  }
  self->seats[thread] = false;
}

static void help_from_pool(void *argument) {
  job *self = argument;
  pthread_mutex_lock(&self->mutex);
  help(self, true);
  pthread_mutex_unlock(&self->mutex);
}

static void release_job(job *self) {
  if (atomic_fetch_sub(&self->references, 1) != 1) return;
  mini_context *context = self->context;
  pthread_mutex_destroy(&self->mutex);
  pthread_cond_destroy(&self->changed);
  mini_free(context, self, self->size);
  mini_context_release(context);
}

/* It never waits on the host's thread, which the sink that the leader is in may need. An executor
 * may also run it inside `submit`, where the work is left to the leader. */
static void help_from_executor(void *argument) {
  job *self = argument;
  pthread_mutex_lock(&self->mutex);
  if (!pthread_equal(pthread_self(), self->leader)) help(self, false);
  self->invited--;
  pthread_mutex_unlock(&self->mutex);
  release_job(self);
}

/* Asks the executor, if there is one, for the helpers that are lacking. Entered and left with the
 * mutex held. */
static void invite_helpers(job *self) {
  const mini_executor *executor = &self->context->executor;
  if (!executor->submit) return;
  for (uint32_t lacking = self->tasks.threads - 1 - self->invited; lacking; lacking--) {
    if (!may_begin(self)) return;
    self->invited++;
    atomic_fetch_add(&self->references, 1);
    pthread_mutex_unlock(&self->mutex);
    bool declined = executor->submit(executor->state, help_from_executor, self) != 0;
    pthread_mutex_lock(&self->mutex);
    if (declined) {
      self->invited--;
      atomic_fetch_sub(&self->references, 1);
      return;
    }
  }
}

void mini_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *mutex) {
  enum { WAIT_NANOSECONDS = 10 * 1000 * 1000, NANOSECONDS_A_SECOND = 1000 * 1000 * 1000 };
  struct timespec until;
  clock_gettime(CLOCK_REALTIME, &until);
  until.tv_nsec += WAIT_NANOSECONDS;
  until.tv_sec += until.tv_nsec / NANOSECONDS_A_SECOND;
  until.tv_nsec %= NANOSECONDS_A_SECOND;
  pthread_cond_timedwait(condition, mutex, &until);
}

/* Entered and left with the mutex held. */
static void wait_for_helpers(job *self) {
  if (!self->tasks.cancel || !self->tasks.cancel->requested || self->status != MINI_OK) {
    pthread_cond_wait(&self->changed, &self->mutex);
    return;
  }
  mini_wait_briefly(&self->changed, &self->mutex);
  pthread_mutex_unlock(&self->mutex);
  mini_error err;
  mini_status status = mini_check_cancel(self->tasks.cancel);
  pthread_mutex_lock(&self->mutex);
  note_result(self, self->tasks.count, status, mini_error_begin(NULL, &err));
}

/* Collecting comes first, as no other thread can do it. */
static void lead(job *self) {
  pthread_mutex_lock(&self->mutex);
  invite_helpers(self);
  for (;;) {
    if (self->tasks.collect && self->status == MINI_OK &&
        self->done[self->collected % self->tasks.window]) {
      collect_next(self);
      invite_helpers(self);
    } else if (may_begin(self)) {
      run_next(self, 0);
    } else if (self->running) {
      wait_for_helpers(self);
    } else {
      break;
    }
  }
  pthread_mutex_unlock(&self->mutex);
}

static void lead_with_pool(job *self) {
  mini_offer offer = {.run = help_from_pool, .argument = self, .wanted = self->tasks.threads - 1};
  mini_status status = mini_pool_offer(self->context, &offer);
  if (status != MINI_OK) {
    self->status = status;
    return;
  }
  lead(self);
  mini_pool_withdraw(&offer);
}

uint32_t mini_threads_that_fit(const mini_context *context, uint64_t bytes_each) {
  if (!context->memory_limit) return context->threads;
  return (uint32_t)mini_min(context->threads, mini_max(context->memory_limit / 2 / bytes_each, 1));
}

mini_status mini_tasks_run(mini_context *context, const mini_tasks *tasks, mini_error *err) {
  uint32_t threads = (uint32_t)mini_min(tasks->threads, tasks->count);
  if (threads <= 1) return run_alone(tasks, err);
  mini_status status = MINI_OK;
  size_t window = tasks->collect ? tasks->window : 0;
  uint64_t size = sizeof(job) + window + threads;
  job *self = mini_alloc_zeroed(context, size, &status);
  if (!self) return status;
  self->context = mini_context_retain(context);
  atomic_init(&self->references, 1);
  self->size = size;
  self->tasks = *tasks;
  self->tasks.threads = threads;
  self->seats = self->done + window;
  self->err = err;
  self->leader = pthread_self();
  pthread_mutex_init(&self->mutex, NULL);
  pthread_cond_init(&self->changed, NULL);
  if (context->executor.submit) {
    lead(self);
  } else {
    lead_with_pool(self);
  }
  status = self->status;
  release_job(self);
  return status;
}
