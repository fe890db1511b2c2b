/* The rows that a writer has been given and has not encoded yet.
 *
 * A batch is first borrowed: viewed, checked and added where it lies. If that fills the buffer it
 * is encoded at once, with no copy. Otherwise it is settled before the host has control again: its
 * rows are copied, and it is released. Batches that the host promises never to change stay borrowed
 * instead, unless they are small or keep much other memory alive. */
#ifndef MINI_WRITE_PENDING_H
#define MINI_WRITE_PENDING_H

#include "write/parts.h"

typedef struct mini_pending {
  const mini_field *schema;
  bool immutable;                 /* MINI_WRITE_IMMUTABLE_BATCHES */
  bool has_views_or_dictionaries; /* without which adding a batch looks at no values */
  mini_parts *fields;             /* for each top-level one */
  mini_buffer borrowed;           /* the host's batches, oldest first */
  size_t unsettled;               /* how many of the latest ones are */
  uint64_t rows;
  uint64_t data_bytes;
  uint64_t bytes;            /* with what it costs to keep them apart */
  uint64_t dictionary_bytes; /* of the dictionaries that the next batch may go on using */
} mini_pending;

/* `pending` is zeroed. `arena` must outlive it. */
mini_status mini_pending_init(mini_pending *pending, const mini_field *schema, bool immutable,
                              mini_arena *arena);

/* Takes over a batch, on failure too, and views it. */
mini_status mini_pending_borrow(mini_pending *pending, struct ArrowArray *batch, mini_error *err);

/* Checks that batch. `packed` is as for mini_view_check(), and the call may then be repeated. */
mini_status mini_pending_check(const mini_pending *pending, const mini_field **packed,
                               mini_error *err);

/* Adds its rows. */
mini_status mini_pending_add(mini_pending *pending, mini_error *err);

/* Ends all use of memory that the host may change. MINI_TOO_BIG means that the rows cannot be
 * copied, and have to be encoded instead. */
mini_status mini_pending_settle(mini_pending *pending, mini_error *err);

/* The parts that hold the rows of a leaf. */
const mini_parts *mini_pending_parts(const mini_pending *pending, const mini_field *leaf);

/* Drops the rows and releases the batches. The second function frees all memory, and is harmless on
 * a zeroed struct and a second time. */
void mini_pending_clear(mini_pending *pending);
void mini_pending_free(mini_pending *pending);

#endif
