/* The pending rows of one top-level field, as a sequence of parts. A part begins as a view into the
 * host's batch, and may then be replaced by a copy. Small parts are copied onto the end of the one
 * before, so that rows which come one at a time cost no more than their data. */
#ifndef MINI_WRITE_PARTS_H
#define MINI_WRITE_PARTS_H

#include "write/dictionaries.h"

typedef struct mini_part {
  mini_segment segment;        /* its view is of the top-level field */
  struct mini_part_copy *copy; /* NULL while the rows are the host's */
  uint64_t bytes;
  uint64_t slots; /* at all depths */
} mini_part;

typedef struct mini_parts {
  mini_buffer items;               /* mini_part */
  mini_dictionaries *dictionaries; /* for each such field at or below this one, depth first */
  size_t dictionary_count;
} mini_parts;

static inline size_t mini_parts_count(const mini_parts *parts) {
  return parts->items.size / sizeof(mini_part);
}

static inline mini_part *mini_part_at(const mini_parts *parts, size_t i) {
  return (mini_part *)parts->items.data + i;
}

/* `parts` is zeroed. */
mini_status mini_parts_init(mini_parts *parts, const mini_field *field, mini_arena *arena);

/* Appends checked rows, without copying anything but their dictionaries. The rest is as for
 * mini_dictionaries_take(). */
mini_status mini_parts_add(mini_parts *parts, mini_view *view, mini_range rows, bool source_intact,
                           uint64_t *added, mini_error *err);

/* Whether a part is so small that keeping it by itself would cost more than a copy. */
bool mini_part_is_small(const mini_part *part);

/* Replaces part `i`, the last or the one before, by a copy. It leaves the part as it is if it gives
 * MINI_TOO_BIG. */
mini_status mini_parts_copy(mini_parts *parts, size_t i);

/* `leaf` is a dictionary field. */
mini_dictionaries *mini_parts_dictionaries(const mini_parts *parts, const mini_field *leaf);

/* Drops the rows. It keeps what later batches need of the dictionaries, which the second function
 * frees too. */
void mini_parts_clear(mini_parts *parts);
void mini_parts_free(mini_parts *parts);

#endif
