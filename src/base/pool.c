#define _POSIX_C_SOURCE 200809L
#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

typedef struct mini_pool {
  pthread_mutex_t mutex;
  pthread_cond_t offered;
  pthread_cond_t finished;
  mini_offer *offers;
  bool stopping;
  pid_t process; /* threads do not survive fork(), so a child makes a pool of its own */
  struct mini_pool *orphaned; /* the parent's, kept only to be freed */
  uint32_t started;
  pthread_t threads[];
} mini_pool;

static uint64_t pool_size(const mini_context *context) {
  return sizeof(mini_pool) + context->threads * sizeof(pthread_t);
}

static void *serve(void *argument) {
  mini_pool *pool = argument;
  pthread_mutex_lock(&pool->mutex);
  while (!pool->stopping) {
    mini_offer *offer = pool->offers;
    while (offer && offer->wanted == 0) offer = offer->next;
    if (!offer) {
      pthread_cond_wait(&pool->offered, &pool->mutex);
      continue;
    }
    offer->wanted--;
    offer->running++;
    pthread_mutex_unlock(&pool->mutex);
    offer->run(offer->argument);
    pthread_mutex_lock(&pool->mutex);
    if (--offer->running == 0) pthread_cond_broadcast(&pool->finished);
  }
  pthread_mutex_unlock(&pool->mutex);
  return NULL;
}

/* musl's default stack is less than the deepest schema or filter needs. */
static bool start_thread(mini_pool *pool) {
  enum { STACK_BYTES = 2 << 20 };
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  size_t size = 0;
  if (pthread_attr_getstacksize(&attributes, &size) == 0 && size < STACK_BYTES)
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
  int failure = pthread_create(&pool->threads[pool->started], &attributes, serve, pool);
  pthread_attr_destroy(&attributes);
  return failure == 0;
}

/* Signals are the host's business, so our threads block them all. */
static void start_threads(mini_pool *pool, uint32_t count) {
  if (pool->started >= count) return;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  while (pool->started < count && start_thread(pool)) pool->started++;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void destroy_locks(mini_pool *pool) {
  pthread_mutex_destroy(&pool->mutex);
  pthread_cond_destroy(&pool->offered);
  pthread_cond_destroy(&pool->finished);
}

static mini_status find_pool(mini_context *context, mini_pool **out) {
  mini_pool *current = atomic_load(&context->pool);
  pid_t process = getpid();
  *out = current;
  if (current && current->process == process) return MINI_OK;
  mini_status status = MINI_OK;
  mini_pool *fresh = mini_alloc_zeroed(context, pool_size(context), &status);
  if (!fresh) return status;
  pthread_mutex_init(&fresh->mutex, NULL);
  pthread_cond_init(&fresh->offered, NULL);
  pthread_cond_init(&fresh->finished, NULL);
  fresh->process = process;
  fresh->orphaned = current;
  if (atomic_compare_exchange_strong(&context->pool, out, fresh)) {
    *out = fresh;
  } else {
    destroy_locks(fresh);
    mini_free(context, fresh, pool_size(context));
  }
  return MINI_OK;
}

mini_status mini_pool_offer(mini_context *context, mini_offer *offer) {
  mini_pool *pool = NULL;
  MINI_TRY(find_pool(context->pool_owner ? context->pool_owner : context, &pool));
  uint32_t wanted = offer->wanted;
  pthread_mutex_lock(&pool->mutex);
  offer->pool = pool;
  offer->next = pool->offers;
  pool->offers = offer;
  start_threads(pool, wanted);
  pthread_mutex_unlock(&pool->mutex);
  for (uint32_t i = 0; i < wanted; i++) pthread_cond_signal(&pool->offered);
  return MINI_OK;
}

void mini_pool_withdraw(mini_offer *offer) {
  mini_pool *pool = offer->pool;
  pthread_mutex_lock(&pool->mutex);
  mini_offer **link = &pool->offers;
  while (*link != offer) link = &(*link)->next;
  *link = offer->next;
  while (offer->running) pthread_cond_wait(&pool->finished, &pool->mutex);
  pthread_mutex_unlock(&pool->mutex);
}

void mini_pool_stop(mini_context *context) {
  mini_pool *pool = atomic_load(&context->pool);
  if (pool && pool->process == getpid()) {
    pthread_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->offered);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->started; i++) pthread_join(pool->threads[i], NULL);
    destroy_locks(pool);
  }
  while (pool) {
    mini_pool *orphaned = pool->orphaned;
    mini_free(context, pool, pool_size(context));
    pool = orphaned;
  }
}
