#define _POSIX_C_SOURCE 200809L
#include "io/operation.h"

#include <unistd.h>

#include "base/error.h"

void mini_operation_init(mini_operation *operation, const mini_operation_kind *kind,
                         mini_requester *requester, size_t parts) {
  assert(parts > 0);
  operation->kind = kind;
  operation->requester = mini_requester_retain(requester);
  operation->process = getpid();
  atomic_init(&operation->references, 1);
  atomic_init(&operation->claimed, false);
  atomic_init(&operation->unreported, parts);
  atomic_init(&operation->status, MINI_OK);
}

static void release(mini_operation *operation) {
  if (atomic_fetch_sub_explicit(&operation->references, 1, memory_order_acq_rel) != 1) return;
  mini_requester *requester = operation->requester;
  operation->kind->destroy(operation);
  mini_requester_release(requester);
}

void mini_operation_begin(mini_operation *operation) {
  atomic_store(&operation->claimed, true);
  atomic_fetch_add(&operation->references, 1); /* until the last report */
}

bool mini_operation_perform(mini_operation *operation) {
  if (atomic_exchange(&operation->claimed, true)) return false;
  atomic_fetch_add(&operation->references, 1); /* until the last report */
  operation->kind->perform(operation);
  return true;
}

static void perform_for_pool(void *operation) { mini_operation_perform(operation); }

static void perform_for_executor(void *operation) {
  mini_operation_perform(operation);
  release(operation);
}

/* If no other thread can be had, the operation is simply left for the caller to claim. */
void mini_operation_defer(mini_operation *operation, bool thread_safe) {
  operation->deferred = true;
  mini_context *context = operation->requester->context;
  if (!thread_safe || context->threads == 1) return;
  if (context->executor.submit) {
    atomic_fetch_add(&operation->references, 1);
    if (context->executor.submit(context->executor.state, perform_for_executor, operation) != 0)
      atomic_fetch_sub(&operation->references, 1);
    return;
  }
  operation->offer =
      (mini_offer){.run = perform_for_pool, .argument = operation, .wanted = context->threads - 1};
  if (mini_pool_offer(context, &operation->offer) != MINI_OK) operation->offer.run = NULL;
}

void mini_operation_report(mini_operation *operation, size_t parts, mini_status status,
                           const mini_error *err) {
  mini_requester *requester = operation->requester;
  pthread_mutex_lock(&requester->mutex);
  if (status != MINI_OK && atomic_load(&operation->status) == MINI_OK) {
    if (err) operation->err = *err;
    atomic_store(&operation->status, status);
  }
  size_t before = atomic_fetch_sub(&operation->unreported, parts);
  assert(before >= parts);
  mini_requester_signal(requester);
  pthread_mutex_unlock(&requester->mutex);
  if (before == parts) release(operation);
}

mini_status mini_operation_result(const mini_operation *operation, mini_error *err) {
  bool ended = atomic_load(&operation->unreported) == 0; /* first: a failure is set before this */
  mini_status status = atomic_load(&operation->status);
  if (status != MINI_OK) *err = operation->err;
  return status != MINI_OK || ended ? status : MINI_PENDING;
}

void mini_operation_abandon(mini_operation *operation) {
  if (!operation) return;
  bool pending = atomic_load(&operation->unreported) != 0;
  bool begun = atomic_exchange(&operation->claimed, true);
  if ((pending || operation->offer.run) && operation->process != getpid()) {
    return; /* the threads that share it are gone, and may have left its locks held */
  }
  if (operation->offer.run) mini_pool_withdraw(&operation->offer);
  if (pending && begun && !operation->deferred && operation->kind->cancel)
    operation->kind->cancel(operation);
  release(operation);
}

mini_status mini_operation_await(mini_operation *operation, const mini_cancel *cancel,
                                 mini_error *err) {
  mini_operation_perform(operation);
  mini_requester *requester = operation->requester;
  for (;;) {
    pthread_mutex_lock(&requester->mutex);
    if (mini_operation_result(operation, err) == MINI_PENDING) mini_requester_wait(requester);
    pthread_mutex_unlock(&requester->mutex);
    mini_status status = mini_operation_result(operation, err);
    if (status != MINI_PENDING) return status;
    if (cancel) MINI_TRY(mini_check_cancel(cancel));
  }
}

mini_status mini_host_status(mini_status status, bool from_store, const char *callee,
                             mini_error *err) {
  mini_status ours = mini_error_from_host(err, status, callee);
  bool kept = status == MINI_NOT_FOUND || status == MINI_NOT_ALLOWED || status == MINI_UNSUPPORTED;
  return from_store && kept ? status : ours;
}
