/* What is worked out once and then only read: a page's parsed layout, chunk table and dictionary,
 * or a column's statistics. Decoded rows are never kept.
 *
 * Finding or adding an entry *pins* it, and a pinned entry stays. Once its last pin is dropped it
 * is idle, and idle entries are evicted, least recently used first, to keep within the cache's
 * bound. The files of a dataset share one cache, and so one bound. Two threads may build the same
 * entry at once, which only wastes a little work. */
#ifndef MINI_PAGE_CACHE_H
#define MINI_PAGE_CACHE_H

#include "base/buffer.h"

typedef struct mini_cache_link {
  struct mini_cache_link *previous;
  struct mini_cache_link *next;
} mini_cache_link;

/* The first member of what is cached. */
typedef struct mini_cache_entry {
  void (*destroy)(struct mini_cache_entry *entry);
  uint64_t bytes; /* that it holds */
  /* The cache's own: */
  const void *key;
  struct mini_cache *cache;
  struct mini_cache_entry *same_bucket;
  mini_cache_link by_age; /* while it is idle */
  mini_cache_link by_owner;
  bool worth_keeping; /* a read that was not passing has used it */
  uint32_t pins;
  uint32_t generation;
} mini_cache_entry;

/* Reference-counted; may be used from many threads, and after fork(). */
typedef struct mini_cache mini_cache;

/* It keeps at most `idle_bytes` of idle entries. The caches of a context with a memory limit also
 * keep at most an eighth of that together. */
mini_status mini_cache_create(mini_context *context, uint64_t idle_bytes, mini_cache **out);
mini_cache *mini_cache_retain(mini_cache *cache);
void mini_cache_release(mini_cache *cache); /* accepts NULL; all its owners have left */

/* One file's entries in a cache. Ready when zeroed but for `cache`. */
typedef struct mini_cache_owner {
  mini_cache *cache;
  mini_cache_link entries;
  uint32_t generation;
} mini_cache_owner;

/* Destroys the owner's entries, none of which is pinned, since their keys are about to die. */
void mini_cache_leave(mini_cache_owner *owner);

/* Destroys all the idle entries. */
void mini_cache_trim(mini_cache *cache);

/* The pins of one thread or one unit of work. */
typedef struct mini_pins {
  mini_buffer entries; /* mini_cache_entry pointers */
  int process;         /* getpid(), which is too slow to call for each entry */
} mini_pins;

mini_pins mini_pins_empty(mini_context *context);

/* The entry for `key`, pinned; or NULL. */
mini_status mini_cache_find(mini_cache_owner *owner, const void *key, mini_pins *pins,
                            mini_cache_entry **out);

/* Takes over `*entry`, on failure too, and replaces it by the pinned one to use. */
mini_status mini_cache_add(mini_cache_owner *owner, const void *key, mini_pins *pins,
                           mini_cache_entry **entry);

/* Drops the pins. A read that goes through much of a file is `passing`: it will not come back, so
 * its entries may only fill a corner of the cache. They never push out those that takes and short
 * scans use again and again, and a long scan's memory does not grow with the file. */
void mini_pins_drop(mini_pins *pins, bool passing);
void mini_pins_free(mini_pins *pins, bool passing); /* drops them too; leaves them usable */

#endif
