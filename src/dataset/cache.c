#include "dataset/cache.h"

#include "base/spin.h"

void mini_cached_release(mini_cached *cached) {
  if (cached && atomic_fetch_sub_explicit(&cached->references, 1, memory_order_acq_rel) == 1)
    cached->destroy(cached);
}

mini_status mini_fragment_cache_init(mini_fragment_cache *cache, size_t slots, uint64_t max_bytes,
                                     uint64_t max_files, mini_arena *arena) {
  cache->max_bytes = max_bytes;
  cache->max_files = max_files;
  cache->slots = mini_arena_array(arena, slots, sizeof(mini_cached *));
  return cache->slots ? MINI_OK : mini_arena_failure(arena);
}

static void link_newest(mini_fragment_cache *cache, mini_cached *cached) {
  cached->newer = NULL;
  cached->older = cache->newest;
  *(cache->newest ? &cache->newest->newer : &cache->oldest) = cached;
  cache->newest = cached;
}

static void unlink_cached(mini_fragment_cache *cache, mini_cached *cached) {
  *(cached->newer ? &cached->newer->older : &cache->newest) = cached->older;
  *(cached->older ? &cached->older->newer : &cache->oldest) = cached->newer;
}

/* Takes out the oldest until the rest are within bounds, and gives them, chained by `older`.
 * Closing a file calls the host, so that has to wait until the lock is released. */
static mini_cached *evict(mini_fragment_cache *cache, uint64_t max_bytes, uint64_t max_files) {
  mini_cached *evicted = NULL;
  while (cache->bytes > max_bytes || cache->files > max_files) {
    mini_cached *oldest = cache->oldest;
    assert(oldest);
    unlink_cached(cache, oldest);
    cache->slots[oldest->slot] = NULL;
    cache->bytes -= oldest->bytes;
    cache->files -= oldest->files;
    oldest->older = evicted;
    evicted = oldest;
  }
  return evicted;
}

static void release_evicted(mini_cached *evicted) {
  while (evicted) {
    mini_cached *next = evicted->older;
    mini_cached_release(evicted);
    evicted = next;
  }
}

mini_cached *mini_fragment_cache_find(mini_fragment_cache *cache, size_t slot) {
  if (!mini_try_lock(&cache->locked)) return NULL;
  mini_cached *found = cache->slots[slot];
  if (found) {
    atomic_fetch_add_explicit(&found->references, 1, memory_order_relaxed);
    unlink_cached(cache, found);
    link_newest(cache, found);
  }
  mini_unlock(&cache->locked);
  return found;
}

void mini_fragment_cache_add(mini_fragment_cache *cache, size_t slot, mini_cached *cached) {
  assert(cached->bytes > 0);
  if (cached->bytes > cache->max_bytes || !mini_try_lock(&cache->locked)) return;
  if (!cache->slots[slot]) {
    atomic_fetch_add_explicit(&cached->references, 1, memory_order_relaxed);
    cached->slot = slot;
    cache->slots[slot] = cached;
    cache->bytes += cached->bytes;
    cache->files += cached->files;
    link_newest(cache, cached);
  }
  mini_cached *evicted = evict(cache, cache->max_bytes, cache->max_files);
  mini_unlock(&cache->locked);
  release_evicted(evicted);
}

void mini_fragment_cache_clear(mini_fragment_cache *cache) {
  if (!mini_try_lock(&cache->locked)) return;
  mini_cached *evicted = evict(cache, 0, 0);
  mini_unlock(&cache->locked);
  release_evicted(evicted);
}
