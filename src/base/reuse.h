/* Freed blocks kept for reuse, because touching fresh memory costs more than decoding into it.
 *
 * Sizes are rounded to four classes in each doubling. No call here ever waits long for the lock: it
 * gives up instead, so a child process works even if fork() caught the lock held. */
#ifndef MINI_BASE_REUSE_H
#define MINI_BASE_REUSE_H

#include <stdatomic.h>

#include "base/common.h"

enum { MINI_REUSE_MIN_BYTES = 1024, MINI_REUSE_CLASSES = 4 * 52 };

/* Lies in the kept block itself. Each block is on two rings: of its class, and of all by age. */
typedef struct mini_kept {
  struct mini_ring {
    struct mini_ring *newer;
    struct mini_ring *older;
  } by_class, by_age;
  uint64_t size;
  uint64_t kept_at; /* by the clock below */
} mini_kept;

/* Ready when zeroed. */
typedef struct mini_reuse {
  atomic_bool locked;
  atomic_uint_fast64_t bytes;
  uint64_t clock; /* the bytes of all the blocks ever kept, by which their age is told */
  struct mini_ring by_age;
  struct mini_ring by_class[MINI_REUSE_CLASSES];
} mini_reuse;

/* Rounds a size of at least MINI_REUSE_MIN_BYTES up to its class. */
static inline uint64_t mini_reuse_round(uint64_t size) {
  return mini_round_up(size, mini_floor_pow2(size) / 4);
}

/* The sizes given to these are rounded ones. The first gives the smallest block that has from
 * `*size` to `most` bytes, and its size. */
void *mini_reuse_take(mini_reuse *reuse, uint64_t *size, uint64_t most);
bool mini_reuse_keep(mini_reuse *reuse, void *block, uint64_t size);

/* Removes the oldest block if more than `bound` bytes are kept, and `age` or more were kept after
 * it; else gives NULL. */
void *mini_reuse_evict(mini_reuse *reuse, uint64_t bound, uint64_t age, uint64_t *size);

#endif
