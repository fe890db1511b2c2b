/* Numbered tasks, shared between the calling thread and whatever help the context allows. */
#ifndef MINI_BASE_TASKS_H
#define MINI_BASE_TASKS_H

#include <pthread.h>

#include "base/context.h"

typedef struct mini_tasks {
  size_t count;
  uint32_t threads; /* at most this many, the caller included; at most the context's */
  void *state;
  /* `thread` is below `threads`, and no two tasks that run at once have the same. */
  mini_status (*run)(void *state, size_t task, uint32_t thread, mini_error *err);
  /* May be NULL. Called for each task after it has run: in order, and on the calling thread. */
  mini_status (*collect)(void *state, size_t task, mini_error *err);
  size_t window; /* with `collect`: most tasks begun and not yet collected */
  /* May be NULL. The calling thread polls it while it waits for the others, since some hosts learn
   * of an interrupt only there. */
  const mini_cancel *cancel;
} mini_tasks;

/* The context's threads, or fewer if `bytes_each` for them all is over half its memory limit. */
uint32_t mini_threads_that_fit(const mini_context *context, uint64_t bytes_each);

/* pthread_cond_wait(), but for no longer than a cancellation may go unnoticed. */
void mini_wait_briefly(pthread_cond_t *condition, pthread_mutex_t *mutex);

/* Tasks begin in order, and none begins after a failure. Gives the failure of the lowest task, so
 * the result does not depend on timing. No task is running when it returns. */
mini_status mini_tasks_run(mini_context *context, const mini_tasks *tasks, mini_error *err);

#endif
