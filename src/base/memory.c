/* Allocation: the host's allocator or the C library's, under the limit, with reuse in front. */
#define _DEFAULT_SOURCE /* madvise, nanosleep */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>

#include "base/context.h"
#include "base/reuse.h"
#include "base/versioned.h"

#define HUGE_PAGE_BYTES ((uint64_t)2 << 20)
#define LARGEST_BLOCK ((uint64_t)1 << 46)

enum { SMALL_ALIGN = 16, LARGE_ALIGN = 64, NAP_NANOSECONDS = 250000, MOST_NAPS = 4000 };

static size_t align_for(uint64_t size) {
  return size < MINI_REUSE_MIN_BYTES ? SMALL_ALIGN : LARGE_ALIGN;
}

uint64_t mini_alloc_size(uint64_t size) {
  if (size < MINI_REUSE_MIN_BYTES) return size ? size : 1;
  return size > LARGEST_BLOCK ? size : mini_reuse_round(size);
}

static void *system_allocate(uint64_t size) {
  if (align_for(size) == SMALL_ALIGN) return malloc(size);
  void *block = NULL;
  bool huge = size >= HUGE_PAGE_BYTES;
  if (posix_memalign(&block, huge ? HUGE_PAGE_BYTES : LARGE_ALIGN, size) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  if (huge) (void)madvise(block, size, MADV_HUGEPAGE); /* only advice: failure is harmless */
#endif
  return block;
}

static void release_block(mini_context *context, void *block, uint64_t size) {
  if (context->allocator.release) {
    context->allocator.release(context->allocator.state, block, size, align_for(size));
  } else {
    free(block);
  }
  atomic_fetch_sub_explicit(&context->held, size, memory_order_relaxed);
}

static bool evict_one(mini_context *context, uint64_t bound) {
  if (atomic_load_explicit(&context->reuse->bytes, memory_order_relaxed) <= bound) return false;
  uint64_t size = 0;
  atomic_fetch_add(&context->evicting, 1);
  void *block = mini_reuse_evict(context->reuse, bound, &size);
  if (block) release_block(context, block, size);
  atomic_fetch_sub(&context->evicting, 1);
  return block != NULL;
}

static bool has_room(const mini_context *context, uint64_t size) {
  return atomic_load(&context->held) + size <= context->memory_limit;
}

/* Gives up kept blocks until `size` more bytes fit under the limit. A thread that holds the lock or
 * a block on its way out may have been descheduled, so it is waited for; but only for about a
 * second, since after fork() it may be gone. */
static bool make_room(mini_context *context, uint64_t size) {
  if (size > context->memory_limit) return false;
  for (int naps = 0; naps < MOST_NAPS;) {
    bool none_kept = !atomic_load(&context->reuse->bytes) && !atomic_load(&context->evicting);
    if (has_room(context, size)) return true;
    if (none_kept) return false;
    if (evict_one(context, 0)) continue;
    (void)nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    naps++;
  }
  return false;
}

/* Counts `size` more bytes as held, making room among the kept blocks if the limit demands it. */
static bool claim(mini_context *context, uint64_t size) {
  uint_fast64_t held = atomic_load_explicit(&context->held, memory_order_relaxed);
  do {
    while (context->memory_limit && held + size > context->memory_limit) {
      if (!make_room(context, size)) return false;
      held = atomic_load_explicit(&context->held, memory_order_relaxed);
    }
  } while (!atomic_compare_exchange_weak_explicit(&context->held, &held, held + size,
                                                  memory_order_relaxed, memory_order_relaxed));
  uint_fast64_t peak = atomic_load_explicit(&context->peak, memory_order_relaxed);
  while (peak < held + size && !atomic_compare_exchange_weak(&context->peak, &peak, held + size)) {
  }
  return true;
}

static void *new_block(mini_context *context, uint64_t size) {
  const mini_allocator *host = &context->allocator;
  for (;;) {
    void *block =
        host->allocate ? host->allocate(host->state, size, align_for(size)) : system_allocate(size);
    /* The host's pool may have a limit of its own, which idle blocks must not use up. */
    if (block || !evict_one(context, 0)) return block;
    mini_context_trim(context);
  }
}

void *mini_alloc(mini_context *context, uint64_t size, mini_status *status) {
  if (size > LARGEST_BLOCK) {
    *status = context->memory_limit ? MINI_MEMORY_LIMIT : MINI_NO_MEMORY;
    return NULL;
  }
  size = mini_alloc_size(size);
  void *block = NULL;
  if (size >= MINI_REUSE_MIN_BYTES && context->reuse_bytes) {
    block = mini_reuse_take(context->reuse, &size, size);
    if (block) return block;
  }
  if (!claim(context, size)) {
    *status = MINI_MEMORY_LIMIT;
    return NULL;
  }
  block = new_block(context, size);
  if (!block) {
    atomic_fetch_sub_explicit(&context->held, size, memory_order_relaxed);
    *status = MINI_NO_MEMORY;
  }
  return block;
}

/* A new block will also serve those who used one of over half its size, so that one can go. */
static void drop_outgrown_block(mini_context *context, uint64_t size) {
  uint64_t outgrown = mini_reuse_round(mini_max(size / 2 + 1, MINI_REUSE_MIN_BYTES));
  void *block = mini_reuse_take(context->reuse, &outgrown, size);
  if (block) release_block(context, block, outgrown);
}

void *mini_alloc_at_least(mini_context *context, uint64_t *size, mini_status *status) {
  *size = mini_alloc_size(*size);
  if (*size >= MINI_REUSE_MIN_BYTES && *size <= context->reuse_bytes / 2 &&
      *size <= LARGEST_BLOCK) {
    void *block = mini_reuse_take(context->reuse, size, 2 * *size);
    if (block) return block;
    drop_outgrown_block(context, *size);
  }
  return mini_alloc(context, *size, status);
}

void *mini_alloc_zeroed(mini_context *context, uint64_t size, mini_status *status) {
  void *block = mini_alloc(context, size, status);
  if (block) memset(block, 0, size);
  return block;
}

void mini_free(mini_context *context, void *block, uint64_t size) {
  if (!block) return;
  size = mini_alloc_size(size);
  if (size < MINI_REUSE_MIN_BYTES || size > context->reuse_bytes ||
      !mini_reuse_keep(context->reuse, block, size)) {
    release_block(context, block, size);
    return;
  }
  while (evict_one(context, context->reuse_bytes)) {
  }
}

void *mini_alloc_sized(mini_context *context, uint64_t size, mini_status *status) {
  size = mini_add(size, SMALL_ALIGN);
  uint8_t *block = mini_alloc(context, size, status);
  if (!block) return NULL;
  mini_store64(block, size);
  return block + SMALL_ALIGN;
}

void mini_free_sized(mini_context *context, void *block) {
  if (!block) return;
  uint8_t *start = (uint8_t *)block - SMALL_ALIGN;
  mini_free(context, start, mini_load64(start));
}

void mini_context_trim(mini_context *context) {
  while (context && evict_one(context, 0)) {
  }
}

void mini_context_memory(const mini_context *context, mini_memory_usage *out) {
  mini_memory_usage usage = {0};
  if (context) {
    usage.held = atomic_load(&context->held);
    usage.reusable = atomic_load(&context->reuse->bytes);
    usage.peak = atomic_load(&context->peak);
  }
  mini_versioned_write(out, &usage, sizeof usage);
}
