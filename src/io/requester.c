#include "io/requester.h"

#include "base/tasks.h"

mini_status mini_requester_create(mini_context *context, void *user_data, mini_requester **out) {
  mini_status status = MINI_OK;
  mini_requester *self = *out = mini_alloc_zeroed(context, sizeof *self, &status);
  if (!self) return mini_alloc_failure(status);
  atomic_init(&self->references, 1);
  self->context = mini_context_retain(context);
  self->user_data = user_data;
  pthread_mutex_init(&self->mutex, NULL);
  pthread_cond_init(&self->changed, NULL);
  return MINI_OK;
}

mini_requester *mini_requester_retain(mini_requester *requester) {
  atomic_fetch_add_explicit(&requester->references, 1, memory_order_relaxed);
  return requester;
}

void mini_requester_release(mini_requester *requester) {
  if (!requester || atomic_fetch_sub_explicit(&requester->references, 1, memory_order_acq_rel) != 1)
    return;
  mini_context *context = requester->context;
  pthread_mutex_destroy(&requester->mutex);
  pthread_cond_destroy(&requester->changed);
  mini_free(context, requester, sizeof *requester);
  mini_context_release(context);
}

/* The waker is called under the mutex, so that it cannot be called once the scan has taken it back.
 */
void mini_requester_signal(mini_requester *requester) {
  requester->reports++;
  pthread_cond_broadcast(&requester->changed);
  mini_waker waker = requester->waker;
  requester->waker = (mini_waker){0};
  if (waker.wake) waker.wake(waker.state);
}

void mini_requester_wait(mini_requester *requester) {
  mini_wait_briefly(&requester->changed, &requester->mutex);
}
