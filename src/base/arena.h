/* Memory that dies together. One thread may use an arena at a time. */
#ifndef MINI_BASE_ARENA_H
#define MINI_BASE_ARENA_H

#include "base/context.h"

typedef struct mini_arena {
  mini_context *context;
  struct mini_slab *slabs;
  uint8_t *next;
  uint64_t room;
  uint64_t bytes;     /* held in all */
  mini_status status; /* why the last call that gave NULL did */
} mini_arena;

static inline mini_arena mini_arena_empty(mini_context *context) {
  return (mini_arena){.context = context};
}

/* Room for `size` bytes, aligned to 16 and followed by MINI_SLACK readable bytes; or NULL. */
void *mini_arena_alloc(mini_arena *arena, uint64_t size);

/* The same, zeroed, for `count` items. */
void *mini_arena_array(mini_arena *arena, uint64_t count, size_t item_size);

/* A copy of `size` bytes with a NUL after them; or NULL. */
void *mini_arena_copy(mini_arena *arena, const void *data, uint64_t size);

/* Why a call gave NULL: `if (!block) return mini_arena_failure(arena);` */
static inline mini_status mini_arena_failure(const mini_arena *arena) {
  return arena->status == MINI_MEMORY_LIMIT ? MINI_MEMORY_LIMIT : MINI_NO_MEMORY;
}

/* Leaves the arena empty and usable. Harmless on a zeroed one, and on one that lies in itself. */
void mini_arena_free(mini_arena *arena);

/* For a result that the host ends: moves all that the arena holds, and a reference to its context,
 * into the owner that it gives; or gives NULL. The second call frees that, and accepts NULL. */
void *mini_arena_hand_over(mini_arena *arena);
void mini_arena_take_back(void *owner);

#endif
