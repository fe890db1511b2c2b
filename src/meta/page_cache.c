#include "meta/page_cache.h"

mini_page_state *mini_page_cache_find(mini_page_cache *cache, mini_page *page, bool shared) {
  mini_page_state *state = shared ? atomic_load_explicit(&page->state, memory_order_acquire) : NULL;
  if (state) return state;
  state = atomic_load_explicit(&cache->states, memory_order_acquire);
  while (state && state->page != page) state = state->next;
  if (state) atomic_store_explicit(&state->used, true, memory_order_relaxed);
  return state;
}

static bool claim_room(mini_catalog *catalog, uint64_t bytes) {
  if (atomic_fetch_add(&catalog->cached_bytes, bytes) + bytes <= catalog->limits.cache_bytes) {
    return true;
  }
  atomic_fetch_sub(&catalog->cached_bytes, bytes);
  return false;
}

mini_page_state *mini_page_cache_add(mini_page_cache *cache, mini_catalog *catalog, mini_page *page,
                                     mini_page_state *state, bool share) {
  state->page = page;
  atomic_init(&state->used, true);
  if (share && claim_room(catalog, state->bytes)) {
    mini_page_state *earlier = NULL;
    if (atomic_compare_exchange_strong(&page->state, &earlier, state)) return state;
    atomic_fetch_sub(&catalog->cached_bytes, state->bytes);
    state->destroy(state);
    return earlier;
  }
  mini_page_state *head = atomic_load(&cache->states);
  do {
    state->next = head;
  } while (!atomic_compare_exchange_weak(&cache->states, &head, state));
  return state;
}

static void drop_states(mini_page_cache *cache, bool keep_used) {
  mini_page_state *state = atomic_load_explicit(&cache->states, memory_order_relaxed);
  mini_page_state *kept = NULL;
  while (state) {
    mini_page_state *next = state->next;
    if (keep_used && atomic_exchange_explicit(&state->used, false, memory_order_relaxed)) {
      state->next = kept;
      kept = state;
    } else {
      state->destroy(state);
    }
    state = next;
  }
  atomic_store_explicit(&cache->states, kept, memory_order_relaxed);
}

void mini_page_cache_sweep(mini_page_cache *cache) { drop_states(cache, true); }

void mini_page_cache_free(mini_page_cache *cache) { drop_states(cache, false); }
