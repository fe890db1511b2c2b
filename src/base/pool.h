/* A context's own threads. They start when first needed, and only if it has no executor. */
#ifndef MINI_BASE_POOL_H
#define MINI_BASE_POOL_H

#include "base/context.h"

/* An offer of work, owned by whoever makes it. */
typedef struct mini_offer {
  void (*run)(void *argument);
  void *argument;
  uint32_t wanted; /* threads that may still take it up */
  /* The pool's own: */
  uint32_t running;
  struct mini_pool *pool;
  struct mini_offer *next;
} mini_offer;

/* Lets up to `offer->wanted` idle threads call `run`. Threads that cannot be started are done
 * without, since the caller does the work in any case. */
mini_status mini_pool_offer(mini_context *context, mini_offer *offer);

/* Takes the offer back, and waits for the threads that took it up. */
void mini_pool_withdraw(mini_offer *offer);

/* Ends the threads, if there are any. */
void mini_pool_stop(mini_context *context);

#endif
