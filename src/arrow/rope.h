/* The values of a leaf as one sequence, though they may lie in several arrays: its strands.
 *
 * A page usually spans several batches. Most encoders can read its values strand by strand, or a
 * window at a time, which saves copying the whole page together first.
 *
 * A rope of one strand is any view. With more, the values are of MINI_KIND_FIXED, or of
 * MINI_KIND_BINARY with offsets; none is null, and no strand is empty. */
#ifndef MINI_ARROW_ROPE_H
#define MINI_ARROW_ROPE_H

#include "arrow/array.h"

typedef struct mini_strand {
  mini_view values;
  uint64_t first;      /* the values in the strands before */
  uint64_t first_byte; /* and their bytes, without offsets */
} mini_strand;

typedef struct mini_rope {
  const mini_field *field;
  uint64_t length;
  size_t strand_count;
  const mini_strand *strands; /* NULL if there is only one */
  mini_strand only;
} mini_rope;

static inline mini_rope mini_rope_of(const mini_view *values) {
  return (mini_rope){values->field, values->length, 1, NULL, {.values = *values}};
}

/* Of `count` strands, at least 1, whose `values` are set. It fills in the rest of each. */
mini_rope mini_rope_of_strands(mini_strand *strands, size_t count);

/* Of unsigned numbers of 1, 2, 4 or 8 bytes. */
mini_rope mini_rope_of_words(const uint8_t *words, uint64_t count, size_t width);

static inline const mini_strand *mini_rope_strand(const mini_rope *rope, size_t i) {
  return rope->strands ? &rope->strands[i] : &rope->only;
}

static inline const mini_view *mini_rope_whole(const mini_rope *rope) {
  assert(rope->strand_count == 1);
  return &rope->only.values;
}

/* The strand that holds value `slot`; and the last that begins at or before byte `position`. */
const mini_strand *mini_rope_find(const mini_rope *rope, uint64_t slot);
const mini_strand *mini_rope_find_byte(const mini_rope *rope, uint64_t position);

static inline mini_bytes mini_rope_value(const mini_rope *rope, uint64_t slot) {
  const mini_strand *strand = rope->strands ? mini_rope_find(rope, slot) : &rope->only;
  return mini_view_bytes(&strand->values, slot - strand->first);
}

/* The first is as mini_view_size(). The second is for fixed and binary values, without offsets. */
uint64_t mini_rope_size(const mini_rope *rope);
uint64_t mini_rope_value_bytes(const mini_rope *rope);

/* Some of the values, at least one. `strands` has room for as many as `rope` has. */
mini_rope mini_rope_slice(const mini_rope *rope, mini_range slots, mini_strand *strands);

/* Points at some values of a fixed width, end to end. If they span strands it overwrites `spare`
 * with a copy. */
mini_status mini_rope_words(const mini_rope *rope, mini_range slots, mini_buffer *spare,
                            const uint8_t **out);

/* Views some values. If they span strands it overwrites `*spare` with a copy, and creates that
 * array first if it is NULL. The caller frees it, after a failure too. */
mini_status mini_rope_window(mini_context *context, const mini_rope *rope, mini_range slots,
                             mini_array **spare, mini_view *out);

#endif
