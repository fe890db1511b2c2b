/* Allocation: the host's allocator or the C library's, under the limit, with reuse in front. */
#define _DEFAULT_SOURCE /* madvise, nanosleep */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/context.h"
#include "base/huge_pages.h"
#include "base/reuse.h"
#include "base/versioned.h"

#define HUGE_PAGE_BYTES ((uint64_t)2 << 20)
#define LARGEST_BLOCK ((uint64_t)1 << 46)

enum {
  SMALL_ALIGN = 16,
  LARGE_ALIGN = 64,
  NAP_NANOSECONDS = 250000,
  MOST_ATTEMPTS = 4000,
  STALE_ROUNDS = 2
};

static size_t align_for(uint64_t size) {
  return size < MINI_REUSE_MIN_BYTES ? SMALL_ALIGN : LARGE_ALIGN;
}

uint64_t mini_alloc_size(uint64_t size) {
  if (size < MINI_REUSE_MIN_BYTES) return size ? size : 1;
  return size > LARGEST_BLOCK ? size : mini_reuse_round(size);
}

/* A huge page takes long to clear and cannot be counted against a limit, so a context gets them
 * only once it holds a few. Without reuse, the C library's own recycling is worth more. */
static bool wants_regions(const mini_context *context) {
  return context->reuse_bytes && !context->memory_limit &&
         atomic_load_explicit(&context->held, memory_order_relaxed) >= HUGE_PAGE_BYTES;
}

static void *system_allocate(mini_context *context, uint64_t size) {
  if (align_for(size) == SMALL_ALIGN) return malloc(size);
  if (mini_suits_regions(size))
    return mini_regions_allocate(wants_regions(context) ? context->regions : NULL, size);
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
  } else if (mini_suits_regions(size)) {
    mini_regions_release(block, size);
  } else {
    free(block);
  }
  atomic_fetch_sub(&context->held, size);
}

static void *take_kept(mini_context *context, uint64_t *size, uint64_t most) {
  void *block = mini_reuse_take(context->reuse, size, most);
  if (block) atomic_fetch_add(&context->idle_ended, 1);
  return block;
}

static void release_idle(mini_context *context, void *block, uint64_t size) {
  release_block(context, block, size);
  atomic_fetch_add(&context->idle_ended, 1);
}

/* Gives the size of the block that went, or 0. */
static uint64_t evict_one(mini_context *context, uint64_t bound, uint64_t age) {
  uint64_t size = 0;
  void *block = mini_reuse_evict(context->reuse, bound, age, &size);
  if (!block) return 0;
  release_idle(context, block, size);
  return size;
}

/* A new block takes the place of those that lay unused while all that is held came round several
 * times. Otherwise a long scan would gather blocks of every size that it needed once. */
static void evict_stale(mini_context *context, uint64_t size) {
  uint64_t age = STALE_ROUNDS * atomic_load_explicit(&context->held, memory_order_relaxed);
  for (uint64_t gone = 1; size && gone; size -= mini_min(size, gone)) {
    gone = evict_one(context, 0, age);
  }
}

/* Counts `size` more bytes as held, if the limit allows it. */
static bool claim(mini_context *context, uint64_t size) {
  uint_fast64_t held = atomic_load(&context->held);
  do {
    if (context->memory_limit && held + size > context->memory_limit) return false;
  } while (!atomic_compare_exchange_weak(&context->held, &held, held + size));
  uint_fast64_t peak = atomic_load_explicit(&context->peak, memory_order_relaxed);
  while (peak < held + size && !atomic_compare_exchange_weak(&context->peak, &peak, held + size)) {
  }
  return true;
}

static mini_status try_new_block(mini_context *context, uint64_t size, void **out) {
  if (!claim(context, size)) return MINI_MEMORY_LIMIT;
  const mini_allocator *host = &context->allocator;
  *out = host->allocate ? host->allocate(host->state, size, align_for(size))
                        : system_allocate(context, size);
  if (*out) return MINI_OK;
  atomic_fetch_sub(&context->held, size);
  return MINI_NO_MEMORY;
}

/* Gives up kept blocks: enough for our own limit, or all of them if the allocator refused, since
 * its limit is not known. A thread that holds the lock or a block on its way out may have been
 * descheduled, so it is given time. */
static void make_room(mini_context *context, uint64_t size, mini_status refusal) {
  while (refusal == MINI_NO_MEMORY || atomic_load(&context->held) + size > context->memory_limit) {
    if (evict_one(context, 0, 0)) continue;
    if (atomic_load(&context->idle_ended) != atomic_load(&context->idle_begun))
      (void)nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    return;
  }
}

/* A refusal stands only if no block was idle at any moment of the attempt, as other threads keep
 * and evict blocks all the while. The attempts end after about a second, since after fork() the
 * thread that is waited for may be gone. */
static mini_status new_block(mini_context *context, uint64_t size, void **out) {
  if (context->memory_limit && size > context->memory_limit) return MINI_MEMORY_LIMIT;
  for (int attempt = 1;; attempt++) {
    uint64_t ended_before = atomic_load(&context->idle_ended);
    mini_status status = try_new_block(context, size, out);
    if (status == MINI_OK || attempt == MOST_ATTEMPTS) return status;
    if (atomic_load(&context->idle_begun) == ended_before) return status;
    make_room(context, size, status);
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
    block = take_kept(context, &size, size);
    if (block) return block;
    evict_stale(context, size);
  }
  mini_status outcome = new_block(context, size, &block);
  if (outcome != MINI_OK) *status = outcome;
  return block;
}

/* A new block will also serve those who used one of over half its size, so that one can go. */
static void drop_outgrown_block(mini_context *context, uint64_t size) {
  uint64_t outgrown = mini_reuse_round(mini_max(size / 2 + 1, MINI_REUSE_MIN_BYTES));
  void *block = mini_reuse_take(context->reuse, &outgrown, size);
  if (block) release_idle(context, block, outgrown);
}

void *mini_alloc_at_least(mini_context *context, uint64_t *size, mini_status *status) {
  *size = mini_alloc_size(*size);
  if (*size >= MINI_REUSE_MIN_BYTES && *size <= context->reuse_bytes / 2 &&
      *size <= LARGEST_BLOCK) {
    void *block = take_kept(context, size, 2 * *size);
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
  if (size < MINI_REUSE_MIN_BYTES || size > context->reuse_bytes) {
    release_block(context, block, size);
    return;
  }
  atomic_fetch_add(&context->idle_begun, 1);
  if (!mini_reuse_keep(context->reuse, block, size)) release_idle(context, block, size);
  while (evict_one(context, context->reuse_bytes, 0)) {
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

void mini_free_kept(mini_context *context) {
  mini_regions_close(context->regions);
  for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
    make_room(context, 0, MINI_NO_MEMORY);
    if (atomic_load(&context->reuse->bytes) == 0) return;
  }
}

/* free() returns only the top of a heap to the system, and on glibc malloc_trim() returns all but
 * the tops of other threads' heaps. So the kept blocks' pages are discarded one block at a time. */
void mini_context_trim(mini_context *context) {
  if (!context) return;
  bool is_libc = !context->allocator.allocate;
  uint64_t size = 0;
  for (void *block; is_libc && (block = mini_reuse_evict(context->reuse, 0, 0, &size));) {
    mini_discard_pages(block, size);
    release_idle(context, block, size);
  }
  mini_free_kept(context);
#ifdef __GLIBC__
  if (is_libc) (void)malloc_trim(0); /* for what was freed without being kept */
#endif
}

void mini_context_memory(const mini_context *context, mini_memory_usage *out) {
  mini_memory_usage usage = {0};
  if (context) {
    usage.held = atomic_load(&context->held);
    /* Other threads may be at work between the loads. */
    usage.reusable = mini_min(atomic_load(&context->reuse->bytes), usage.held);
    usage.peak = mini_max(atomic_load(&context->peak), usage.held);
  }
  mini_versioned_write(out, &usage, sizeof usage);
}
