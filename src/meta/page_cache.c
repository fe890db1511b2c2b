#include "meta/page_cache.h"

/* The states form a binary trie on a hash of their pages' addresses. It grows without a lock or an
 * allocation, and stays shallow however many pages a batch spans. */
typedef _Atomic(mini_page_state *) branch;

/* The branch that holds the page's state, or the empty one where that belongs. */
static branch *descend(mini_page_cache *cache, const mini_page *page, mini_page_state **found) {
  branch *at = &cache->states;
  for (uint64_t path = (uintptr_t)page * 0x9e3779b97f4a7c15;; path <<= 1) {
    *found = atomic_load_explicit(at, memory_order_acquire);
    if (!*found || (*found)->page == page) return at;
    at = &(*found)->below[path >> 63];
  }
}

/* Gives `state`, or the one that another thread added first. */
static mini_page_state *insert(mini_page_cache *cache, mini_page_state *state) {
  atomic_init(&state->below[0], NULL);
  atomic_init(&state->below[1], NULL);
  for (;;) {
    mini_page_state *found = NULL;
    branch *at = descend(cache, state->page, &found);
    if (found) return found;
    if (atomic_compare_exchange_strong(at, &found, state)) return state;
  }
}

mini_page_state *mini_page_cache_find(mini_page_cache *cache, mini_page *page, bool shared) {
  mini_page_state *state = shared ? atomic_load_explicit(&page->state, memory_order_acquire) : NULL;
  if (state) return state;
  descend(cache, page, &state);
  if (state) atomic_store_explicit(&state->used, true, memory_order_relaxed);
  return state;
}

static void return_room(mini_catalog *catalog, uint64_t bytes) {
  atomic_fetch_sub(&catalog->cached_bytes, bytes);
  atomic_fetch_sub(&catalog->context->cached, bytes);
}

/* Nothing evicts a shared state, so together they must leave most of a memory limit to reads. */
static bool claim_room(mini_catalog *catalog, uint64_t bytes) {
  enum { SHARE_OF_LIMIT = 8 };
  uint64_t limit = catalog->context->memory_limit;
  uint64_t in_file = atomic_fetch_add(&catalog->cached_bytes, bytes) + bytes;
  uint64_t in_context = atomic_fetch_add(&catalog->context->cached, bytes) + bytes;
  if (in_file <= catalog->limits.cache_bytes && (!limit || in_context <= limit / SHARE_OF_LIMIT)) {
    return true;
  }
  return_room(catalog, bytes);
  return false;
}

mini_page_state *mini_page_cache_add(mini_page_cache *cache, mini_catalog *catalog, mini_page *page,
                                     mini_page_state *state, bool share) {
  state->page = page;
  atomic_init(&state->used, true);
  if (share && claim_room(catalog, state->bytes)) {
    mini_page_state *earlier = NULL;
    if (atomic_compare_exchange_strong(&page->state, &earlier, state)) return state;
    return_room(catalog, state->bytes);
    state->destroy(state);
    return earlier;
  }
  mini_page_state *kept = insert(cache, state);
  if (kept != state) state->destroy(state);
  return kept;
}

/* Frees the states on a branch that has been cut off, or puts the used ones back. */
static void sort_out(mini_page_cache *cache, mini_page_state *state, bool keep_used) {
  if (!state) return;
  for (size_t i = 0; i < 2; i++) {
    sort_out(cache, atomic_load_explicit(&state->below[i], memory_order_relaxed), keep_used);
  }
  if (keep_used && atomic_exchange_explicit(&state->used, false, memory_order_relaxed)) {
    insert(cache, state);
  } else {
    state->destroy(state);
  }
}

static void drop_states(mini_page_cache *cache, bool keep_used) {
  mini_page_state *root = atomic_load_explicit(&cache->states, memory_order_relaxed);
  atomic_store_explicit(&cache->states, NULL, memory_order_relaxed);
  sort_out(cache, root, keep_used);
}

void mini_page_cache_sweep(mini_page_cache *cache) { drop_states(cache, true); }

void mini_page_cache_free(mini_page_cache *cache) { drop_states(cache, false); }
