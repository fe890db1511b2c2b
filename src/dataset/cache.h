/* What a dataset keeps of its fragments between reads: open data files and bitmaps of live rows.
 *
 * Each thing has a slot of its own, and is reference-counted, so that one which is evicted lives on
 * while a scan uses it. The least recently used goes first. No call waits long for the lock: it
 * does without the cache instead, so a child process works even if fork() caught the lock held. */
#ifndef MINI_DATASET_CACHE_H
#define MINI_DATASET_CACHE_H

#include "base/arena.h"

/* The first member of what is cached. Its maker sets the first four, with one reference. */
typedef struct mini_cached {
  atomic_uint_fast64_t references;
  void (*destroy)(struct mini_cached *self);
  uint64_t bytes;
  uint64_t files; /* that it keeps open */
  size_t slot;
  struct mini_cached *newer;
  struct mini_cached *older;
} mini_cached;

void mini_cached_release(mini_cached *cached); /* accepts NULL */

typedef struct mini_fragment_cache {
  atomic_bool locked;
  mini_cached **slots;
  mini_cached *newest;
  mini_cached *oldest;
  uint64_t bytes;
  uint64_t files;
  uint64_t max_bytes;
  uint64_t max_files;
} mini_fragment_cache;

mini_status mini_fragment_cache_init(mini_fragment_cache *cache, size_t slots, uint64_t max_bytes,
                                     uint64_t max_files, mini_arena *arena);

/* A new reference, or NULL. */
mini_cached *mini_fragment_cache_find(mini_fragment_cache *cache, size_t slot);

/* Keeps a reference of its own to something new, unless the slot is taken or it is too big. */
void mini_fragment_cache_add(mini_fragment_cache *cache, size_t slot, mini_cached *cached);

/* Drops all that it holds. Harmless on a zeroed one. */
void mini_fragment_cache_clear(mini_fragment_cache *cache);

#endif
