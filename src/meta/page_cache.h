/* What is worked out once for a page and then only read: its parsed layout, chunk table and
 * dictionary. Decoded rows are never kept.
 *
 * A take hangs such a state on the page itself, for later calls, while the file's `cache_bytes`
 * last. Otherwise, and for every scan, it stays with the cursor until that has passed the page, so
 * a scan's memory does not grow with the file. Two threads may build the same state at once; that
 * wastes a little work and needs no lock. */
#ifndef MINI_META_PAGE_CACHE_H
#define MINI_META_PAGE_CACHE_H

#include "meta/catalog.h"

/* The first member of a reader's own struct. */
typedef struct mini_page_state {
  void (*destroy)(struct mini_page_state *state);
  uint64_t bytes; /* that it holds */
  /* The cache's own: */
  const mini_page *page;
  _Atomic(struct mini_page_state *) below[2];
  atomic_bool used;
} mini_page_state;

/* One cursor's states for one of its columns. Ready when zeroed; may be used from many threads. */
typedef struct mini_page_cache {
  _Atomic(mini_page_state *) states;
} mini_page_cache;

/* The page's state, or NULL. With `shared` false, one that hangs on the page is ignored. */
mini_page_state *mini_page_cache_find(mini_page_cache *cache, mini_page *page, bool shared);

/* Takes over a new state, and gives the one to use. With `share`, it must lie in the catalog's
 * context. */
mini_page_state *mini_page_cache_add(mini_page_cache *cache, mini_catalog *catalog, mini_page *page,
                                     mini_page_state *state, bool share);

/* Only while no other thread uses the cache: frees the states that were not used since the last
 * sweep, or all of them. */
void mini_page_cache_sweep(mini_page_cache *cache);
void mini_page_cache_free(mini_page_cache *cache);

#endif
