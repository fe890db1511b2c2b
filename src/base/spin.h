/* A lock for what can be done without, and is held for a few stores. Taking it never waits long: it
 * gives up instead, so a child process works even if fork() caught the lock held. */
#ifndef MINI_BASE_SPIN_H
#define MINI_BASE_SPIN_H

#include <stdatomic.h>
#include <stdbool.h>

static inline bool mini_try_lock(atomic_bool *locked) {
  enum { TRIES = 20000 }; /* some microseconds */
  for (int i = 0; i < TRIES; i++) {
    if (!atomic_load_explicit(locked, memory_order_relaxed) &&
        !atomic_exchange_explicit(locked, true, memory_order_acquire)) {
      return true;
    }
  }
  return false;
}

static inline void mini_unlock(atomic_bool *locked) {
  atomic_store_explicit(locked, false, memory_order_release);
}

#endif
