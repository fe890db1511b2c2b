#include "base/reuse.h"

#include "base/spin.h"

#ifdef MINI_ASAN
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)(at), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)(at), (void)(size))
#endif

typedef struct mini_ring ring;

static ring *class_of(mini_reuse *reuse, uint64_t size) {
  assert(size >= MINI_REUSE_MIN_BYTES);
  unsigned bits = mini_bit_length(size);
  size_t doublings = bits - mini_bit_length(MINI_REUSE_MIN_BYTES);
  return &reuse->by_class[doublings * 4 + ((size >> (bits - 3)) & 3)];
}

static bool is_empty(const ring *head) { return !head->older || head->older == head; }

static void link_newest(ring *head, ring *node) {
  if (!head->older) head->older = head->newer = head;
  *node = (ring){.newer = head, .older = head->older};
  head->older->newer = node;
  head->older = node;
}

static void unlink_node(ring *node) {
  node->newer->older = node->older;
  node->older->newer = node->newer;
}

static void *remove_block(mini_reuse *reuse, mini_kept *kept) {
  unlink_node(&kept->by_class);
  unlink_node(&kept->by_age);
  atomic_fetch_sub_explicit(&reuse->bytes, kept->size, memory_order_relaxed);
  ASAN_UNPOISON_MEMORY_REGION(kept, kept->size);
  return kept;
}

void *mini_reuse_take(mini_reuse *reuse, uint64_t *size, uint64_t most) {
  if (!mini_try_lock(&reuse->locked)) return NULL;
  ring *head = class_of(reuse, *size);
  for (const ring *last = class_of(reuse, most); head < last && is_empty(head);) head++;
  /* The newest block is the likeliest to be in cache. */
  mini_kept *block = is_empty(head) ? NULL : remove_block(reuse, (mini_kept *)head->older);
  mini_unlock(&reuse->locked);
  if (block) *size = block->size;
  return block;
}

bool mini_reuse_keep(mini_reuse *reuse, void *block, uint64_t size) {
  mini_kept *kept = block;
  kept->size = size; /* takes any page fault outside the lock */
  if (!mini_try_lock(&reuse->locked)) return false;
  ASAN_POISON_MEMORY_REGION(kept + 1, size - sizeof *kept);
  kept->kept_at = reuse->clock += size;
  link_newest(class_of(reuse, size), &kept->by_class);
  link_newest(&reuse->by_age, &kept->by_age);
  atomic_fetch_add_explicit(&reuse->bytes, size, memory_order_relaxed);
  mini_unlock(&reuse->locked);
  return true;
}

void *mini_reuse_evict(mini_reuse *reuse, uint64_t bound, uint64_t age, uint64_t *size) {
  if (atomic_load_explicit(&reuse->bytes, memory_order_relaxed) <= bound) return NULL;
  if (!mini_try_lock(&reuse->locked)) return NULL;
  void *block = NULL;
  if (!is_empty(&reuse->by_age)) {
    mini_kept *oldest = (mini_kept *)((char *)reuse->by_age.newer - offsetof(mini_kept, by_age));
    *size = oldest->size;
    if (reuse->clock - oldest->kept_at >= age) block = remove_block(reuse, oldest);
  }
  mini_unlock(&reuse->locked);
  return block;
}
