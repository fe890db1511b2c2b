#include "base/arena.h"

enum { ALIGN = 16, FIRST_SLAB_BYTES = 1000, LARGEST_SLAB_BYTES = 64 * 1024 };

typedef struct mini_slab {
  struct mini_slab *older;
  uint64_t size;
} mini_slab;

enum { SLAB_OVERHEAD = sizeof(mini_slab) + MINI_SLACK };

static uint8_t *add_slab(mini_arena *arena, uint64_t room) {
  uint64_t size = mini_add(room, SLAB_OVERHEAD);
  mini_slab *slab = mini_alloc(arena->context, size, &arena->status);
  if (!slab) return NULL;
  *slab = (mini_slab){arena->slabs, size};
  arena->slabs = slab;
  arena->bytes += size;
  return (uint8_t *)(slab + 1);
}

void *mini_arena_alloc(mini_arena *arena, uint64_t size) {
  size = mini_add(size, ALIGN - (size != 0)) & ~(uint64_t)(ALIGN - 1);
  if (size > arena->room) {
    uint64_t room = mini_min(mini_max(arena->bytes, FIRST_SLAB_BYTES), LARGEST_SLAB_BYTES);
    room -= SLAB_OVERHEAD;
    /* A large block gets a slab of its own, so the room left in the current one is not lost. */
    if (size > room / 2) return add_slab(arena, size);
    uint8_t *start = add_slab(arena, room);
    if (!start) return NULL;
    arena->next = start;
    arena->room = room;
  }
  void *block = arena->next;
  arena->next += size;
  arena->room -= size;
  return block;
}

void *mini_arena_array(mini_arena *arena, uint64_t count, size_t item_size) {
  uint64_t size = mini_mul(count, item_size);
  void *block = mini_arena_alloc(arena, size);
  if (block) memset(block, 0, size);
  return block;
}

void *mini_arena_copy(mini_arena *arena, const void *data, uint64_t size) {
  uint8_t *copy = mini_arena_alloc(arena, mini_add(size, 1));
  if (!copy) return NULL;
  mini_copy(copy, data, size);
  copy[size] = 0;
  return copy;
}

void mini_arena_free(mini_arena *arena) {
  mini_context *context = arena->context;
  mini_slab *slab = arena->slabs;
  *arena = mini_arena_empty(context);
  while (slab) {
    mini_slab *older = slab->older;
    mini_free(context, slab, slab->size);
    slab = older;
  }
}

void *mini_arena_hand_over(mini_arena *arena) {
  mini_arena *owner = mini_arena_alloc(arena, sizeof *owner);
  if (!owner) return NULL;
  *owner = *arena;
  *arena = mini_arena_empty(mini_context_retain(owner->context));
  return owner;
}

void mini_arena_take_back(void *owner) {
  if (!owner) return;
  mini_arena arena = *(mini_arena *)owner;
  mini_context *context = arena.context;
  mini_arena_free(&arena);
  mini_context_release(context);
}
