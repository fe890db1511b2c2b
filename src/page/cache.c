/* A hash table with chains, and two rings: the idle entries by age, and each owner's entries.
 *
 * One spin lock guards it all, and is held only for some stores; entries are destroyed outside it.
 * The lock word is the holder's process id. A child of fork() that finds its parent's id there
 * knows that the holder is gone and may have left things half changed. It starts a new, empty
 * generation, and the entries of the old one are never touched or freed. */
#define _POSIX_C_SOURCE 200809L
#include "page/cache.h"

#include <sched.h>
#include <unistd.h>

enum {
  FIRST_BUCKETS = 32,
  FIRST_PINS = 16,
  SPINS_BEFORE_YIELDING = 200,
  SHARE_OF_MEMORY_LIMIT = 8,    /* the rest is for reads */
  BYTES_FOR_PASSING = 128 << 10 /* enough that a small file is not opened again for each scan */
};

struct mini_cache {
  atomic_uint_fast64_t references;
  mini_context *context;
  uint64_t most_idle_bytes;
  atomic_int holder; /* a process id, or 0; guards the rest */
  uint32_t generation;
  uint64_t idle_bytes;
  mini_cache_link idle; /* `next` is the oldest */
  size_t count;
  size_t bucket_count; /* a power of two */
  mini_cache_entry **buckets;
  mini_cache_entry *first_buckets[FIRST_BUCKETS];
};

#define ENTRY_OF(link, member) \
  ((mini_cache_entry *)((uint8_t *)(link)-offsetof(mini_cache_entry, member)))

static void ring_init(mini_cache_link *ring) { *ring = (mini_cache_link){ring, ring}; }

static void ring_append(mini_cache_link *ring, mini_cache_link *link) {
  *link = (mini_cache_link){ring->previous, ring};
  ring->previous->next = link;
  ring->previous = link;
}

static void ring_remove(mini_cache_link *link) {
  link->previous->next = link->next;
  link->next->previous = link->previous;
}

static void start_generation(mini_cache *cache) {
  cache->generation++;
  cache->idle_bytes = cache->count = 0;
  ring_init(&cache->idle);
  memset(cache->first_buckets, 0, sizeof cache->first_buckets);
  cache->buckets = cache->first_buckets;
  cache->bucket_count = FIRST_BUCKETS;
}

static void lock(mini_cache *cache, int process) {
  for (unsigned spins = 0;; spins++) {
    int holder = atomic_load_explicit(&cache->holder, memory_order_relaxed);
    if (holder != process &&
        atomic_compare_exchange_weak_explicit(&cache->holder, &holder, process,
                                              memory_order_acquire, memory_order_relaxed)) {
      if (holder != 0) start_generation(cache);
      return;
    }
    if (spins >= SPINS_BEFORE_YIELDING) sched_yield();
  }
}

static void unlock(mini_cache *cache) {
  atomic_store_explicit(&cache->holder, 0, memory_order_release);
}

mini_status mini_cache_create(mini_context *context, uint64_t idle_bytes, mini_cache **out) {
  mini_status status = MINI_OK;
  mini_cache *cache = *out = mini_alloc_zeroed(context, sizeof *cache, &status);
  if (!cache) return mini_alloc_failure(status);
  atomic_init(&cache->references, 1);
  cache->context = mini_context_retain(context);
  cache->most_idle_bytes = idle_bytes;
  start_generation(cache);
  return MINI_OK;
}

mini_cache *mini_cache_retain(mini_cache *cache) {
  atomic_fetch_add_explicit(&cache->references, 1, memory_order_relaxed);
  return cache;
}

static void free_buckets(mini_cache *cache, mini_cache_entry **buckets, size_t count) {
  if (buckets != cache->first_buckets)
    mini_free(cache->context, buckets, count * sizeof(mini_cache_entry *));
}

void mini_cache_release(mini_cache *cache) {
  if (!cache || atomic_fetch_sub_explicit(&cache->references, 1, memory_order_acq_rel) != 1) return;
  mini_context *context = cache->context;
  free_buckets(cache, cache->buckets, cache->bucket_count);
  mini_free(context, cache, sizeof *cache);
  mini_context_release(context);
}

/* The link that points to the key's entry, or the NULL at the end of its chain. */
static mini_cache_entry **find_link(const mini_cache *cache, const void *key) {
  uint64_t hash = ((uintptr_t)key * 0x9e3779b97f4a7c15) >> 32;
  mini_cache_entry **link = &cache->buckets[hash & (cache->bucket_count - 1)];
  while (*link && (*link)->key != key) link = &(*link)->same_bucket;
  return link;
}

/* `change` may be negative, modulo 2^64. */
static void count_idle(mini_cache *cache, uint64_t change) {
  cache->idle_bytes += change;
  if (cache->context->memory_limit) atomic_fetch_add(&cache->context->cached, change);
}

static void end_idleness(mini_cache_entry *entry) {
  ring_remove(&entry->by_age);
  count_idle(entry->cache, -entry->bytes);
}

static void pin(mini_cache_entry *entry, mini_pins *pins) {
  if (entry->pins++ == 0) end_idleness(entry);
  memcpy(mini_buffer_end(&pins->entries), &entry, sizeof(mini_cache_entry *));
  pins->entries.size += sizeof(mini_cache_entry *);
}

/* Moves an idle entry to a list of those to destroy. */
static void evict(mini_cache_entry *entry, mini_cache_entry **evicted) {
  assert(entry->pins == 0);
  end_idleness(entry);
  ring_remove(&entry->by_owner);
  *find_link(entry->cache, entry->key) = entry->same_bucket;
  entry->cache->count--;
  entry->same_bucket = *evicted;
  *evicted = entry;
}

static void unlock_and_destroy(mini_cache *cache, mini_cache_entry *evicted) {
  unlock(cache);
  while (evicted) {
    mini_cache_entry *entry = evicted;
    evicted = entry->same_bucket;
    entry->destroy(entry);
  }
}

mini_status mini_cache_find(mini_cache_owner *owner, const void *key, mini_pins *pins,
                            mini_cache_entry **out) {
  MINI_TRY(mini_buffer_reserve(&pins->entries,
                               (pins->entries.data ? 1 : FIRST_PINS) * sizeof(mini_cache_entry *)));
  lock(owner->cache, pins->process);
  *out = *find_link(owner->cache, key);
  if (*out) pin(*out, pins);
  unlock(owner->cache);
  return MINI_OK;
}

/* Makes the table `count` buckets long, unless another thread has. The allocator is the host's, and
 * so is called outside the lock. */
static mini_status grow(mini_cache *cache, size_t count, int process) {
  mini_status status = MINI_OK;
  mini_cache_entry **spare =
      mini_alloc_zeroed(cache->context, count * sizeof(mini_cache_entry *), &status);
  if (!spare) return mini_alloc_failure(status);
  lock(cache, process);
  if (count > cache->bucket_count) {
    mini_cache_entry **old = cache->buckets;
    size_t old_count = cache->bucket_count;
    cache->buckets = spare;
    cache->bucket_count = count;
    for (size_t i = 0; i < old_count; i++) {
      while (old[i]) {
        mini_cache_entry *entry = old[i];
        old[i] = entry->same_bucket;
        entry->same_bucket = NULL;
        *find_link(cache, entry->key) = entry;
      }
    }
    spare = old;
    count = old_count;
  }
  unlock(cache);
  free_buckets(cache, spare, count);
  return MINI_OK;
}

static void insert(mini_cache_owner *owner, const void *key, mini_cache_entry *entry) {
  mini_cache *cache = owner->cache;
  if (owner->generation != cache->generation) ring_init(&owner->entries);
  owner->generation = entry->generation = cache->generation;
  entry->key = key;
  entry->cache = cache;
  entry->same_bucket = NULL;
  entry->pins = 0;
  entry->worth_keeping = false;
  ring_append(&owner->entries, &entry->by_owner);
  ring_append(&cache->idle, &entry->by_age);
  count_idle(cache, entry->bytes);
  cache->count++;
}

mini_status mini_cache_add(mini_cache_owner *owner, const void *key, mini_pins *pins,
                           mini_cache_entry **entry) {
  mini_cache *cache = owner->cache;
  mini_cache_entry *fresh = *entry;
  mini_status status = mini_buffer_reserve(&pins->entries, sizeof(mini_cache_entry *));
  size_t buckets_wanted = 0;
  *entry = NULL;
  if (status == MINI_OK) {
    lock(cache, pins->process);
    mini_cache_entry **link = find_link(cache, key);
    if (!*link) insert(owner, key, *link = fresh);
    pin(*entry = *link, pins);
    if (cache->count > 2 * cache->bucket_count) buckets_wanted = 4 * cache->bucket_count;
    unlock(cache);
  }
  if (*entry != fresh) fresh->destroy(fresh);
  return buckets_wanted ? grow(cache, buckets_wanted, pins->process) : status;
}

static bool is_over_bound(const mini_cache *cache) {
  const mini_context *context = cache->context;
  return cache->idle_bytes > cache->most_idle_bytes ||
         (context->memory_limit &&
          atomic_load(&context->cached) > context->memory_limit / SHARE_OF_MEMORY_LIMIT);
}

static void unpin(mini_cache_entry *entry, bool passing, mini_cache_entry **evicted) {
  mini_cache *cache = entry->cache;
  if (entry->generation != cache->generation) return;
  assert(entry->pins > 0);
  entry->worth_keeping |= !passing;
  if (--entry->pins) return;
  ring_append(&cache->idle, &entry->by_age);
  count_idle(cache, entry->bytes);
  if (entry->bytes > cache->most_idle_bytes ||
      (!entry->worth_keeping && cache->idle_bytes > BYTES_FOR_PASSING)) {
    evict(entry, evicted);
  }
  while (cache->idle.next != &cache->idle && is_over_bound(cache)) {
    evict(ENTRY_OF(cache->idle.next, by_age), evicted);
  }
}

void mini_pins_drop(mini_pins *pins, bool passing) {
  mini_cache_entry **entries = (mini_cache_entry **)pins->entries.data;
  size_t count = pins->entries.size / sizeof(mini_cache_entry *);
  for (size_t i = 0; i < count;) {
    mini_cache *cache = entries[i]->cache;
    mini_cache_entry *evicted = NULL;
    lock(cache, pins->process);
    for (; i < count && entries[i]->cache == cache; i++) unpin(entries[i], passing, &evicted);
    unlock_and_destroy(cache, evicted);
  }
  pins->entries.size = 0;
}

mini_pins mini_pins_empty(mini_context *context) {
  return (mini_pins){mini_buffer_empty(context), getpid()};
}

void mini_pins_free(mini_pins *pins, bool passing) {
  mini_pins_drop(pins, passing);
  mini_buffer_free(&pins->entries);
}

void mini_cache_leave(mini_cache_owner *owner) {
  if (owner->generation == 0) return; /* it never added anything */
  mini_cache *cache = owner->cache;
  mini_cache_entry *evicted = NULL;
  lock(cache, getpid());
  while (owner->generation == cache->generation && owner->entries.next != &owner->entries) {
    evict(ENTRY_OF(owner->entries.next, by_owner), &evicted);
  }
  unlock_and_destroy(cache, evicted);
}

void mini_cache_trim(mini_cache *cache) {
  mini_cache_entry *evicted = NULL;
  lock(cache, getpid());
  while (cache->idle.next != &cache->idle) evict(ENTRY_OF(cache->idle.next, by_age), &evicted);
  unlock_and_destroy(cache, evicted);
}
