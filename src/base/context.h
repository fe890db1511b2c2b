/* The context, and the one door through which all memory comes. Inside the library a context is
 * never NULL. */
#ifndef MINI_BASE_CONTEXT_H
#define MINI_BASE_CONTEXT_H

#include <stdatomic.h>

#include "base/common.h"

struct mini_context {
  mini_allocator allocator; /* zeroed for the C library's */
  mini_executor executor;
  uint64_t memory_limit;
  uint64_t reuse_bytes;
  uint32_t threads; /* at least 1 */
  uint32_t cpu;     /* MINI_CPU_* */
  atomic_uint_fast64_t references;
  atomic_uint_fast64_t held;
  atomic_uint_fast64_t peak;
  /* A block is idle from when it is freed for reuse until it is taken or handed back. These count
   * the two events, and so only grow. */
  atomic_uint_fast64_t idle_begun;
  atomic_uint_fast64_t idle_ended;
  atomic_uint_fast64_t cached; /* idle in its caches, if it has a limit: page/cache.h */
  struct mini_reuse *reuse;
  struct mini_regions *regions;     /* for fresh blocks, unless the allocator is the host's */
  _Atomic(struct mini_pool *) pool; /* the context's own threads, once they are needed */
  struct mini_context *pool_owner;  /* retained; NULL unless it uses another context's threads */
};

/* A new reference to `context`, or a new default context if it is NULL. */
mini_status mini_context_or_default(mini_context *context, mini_context **out);

/* A block aligned to 16 bytes, or to 64 from 1 KiB up. On failure it gives NULL and sets `*status`
 * to MINI_NO_MEMORY or MINI_MEMORY_LIMIT; on success it leaves `*status` alone. */
void *mini_alloc(mini_context *context, uint64_t size, mini_status *status);
void *mini_alloc_zeroed(mini_context *context, uint64_t size, mini_status *status);

/* The status that a failed allocation left, in a form that static analysis knows for a failure. */
static inline mini_status mini_alloc_failure(mini_status status) {
  return status == MINI_MEMORY_LIMIT ? MINI_MEMORY_LIMIT : MINI_NO_MEMORY;
}

/* The same as mini_alloc() for a caller that can use spare room: it sets `*size` to what the block
 * has, and frees it with that. A kept block of up to twice the size will do, so that sizes which
 * vary from batch to batch do not leave a block of every size behind. */
void *mini_alloc_at_least(mini_context *context, uint64_t *size, mini_status *status);

/* `size` is what was asked for. `block` may be NULL. */
void mini_free(mini_context *context, void *block, uint64_t size);

/* Hands the blocks kept for reuse back to the allocator. Unlike mini_context_trim(), it leaves
 * their pages with the process, and so is quick. */
void mini_free_kept(mini_context *context);

/* The room that a request for `size` bytes really gets, and that may be asked for at no more cost.
 */
uint64_t mini_alloc_size(uint64_t size);

/* For libraries that free without telling the size, which is then kept in front of the block. */
void *mini_alloc_sized(mini_context *context, uint64_t size, mini_status *status);
void mini_free_sized(mini_context *context, void *block);

#endif
