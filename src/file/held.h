/* The batches that a writer holds and has not encoded yet. They are checked, but not copied. */
#ifndef MINI_FILE_HELD_H
#define MINI_FILE_HELD_H

#include "arrow/view.h"

typedef struct mini_held_batch {
  struct ArrowArray array;
  mini_view *views; /* the first is the whole batch */
} mini_held_batch;

typedef struct mini_held {
  mini_buffer batches; /* mini_held_batch */
  mini_arena views;
  uint64_t rows;
  uint64_t data_bytes;
  uint64_t bytes; /* with what it costs to hold them */
} mini_held;

static inline size_t mini_held_count(const mini_held *held) {
  return held->batches.size / sizeof(mini_held_batch);
}

static inline const mini_view *mini_held_view(const mini_held *held, size_t batch) {
  return ((const mini_held_batch *)held->batches.data)[batch].views;
}

/* Takes over a batch, on failure too, and views it. It is not yet checked or counted. */
mini_status mini_held_add(mini_held *held, const mini_field *schema, struct ArrowArray *batch,
                          mini_error *err);

/* Checks the last batch and counts it, or lets it go if it is empty. `packed` is as for
 * mini_view_check(). */
mini_status mini_held_check(mini_held *held, const mini_field **packed, mini_error *err);

/* Releases the batches, and frees all memory. */
void mini_held_clear(mini_held *held);

#endif
