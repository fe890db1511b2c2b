/* Turns the host's batches into batches of a writer's stored types, without changing a value.
 *
 * Always allowed, at any depth:
 * - an original type for the type that it is stored as (arrow/original.h);
 * - one kind of string, binary or list for another: plain, large, view or fixed-size;
 * - dictionaries, with any keys, and run ends for plain values, and plain values for a dictionary
 *   that is not ordered. */
#ifndef MINI_CAST_CAST_H
#define MINI_CAST_CAST_H

#include "arrow/field.h"

enum {
  /* The rules of an append to a dataset. Columns and members of structs are matched by name, and a
   * nullable one may be missing. Numbers, and times of one kind, may have another type or unit if
   * each value stays exactly what it is. A column of any type will do if it holds only nulls. */
  MINI_CAST_LOSSLESS = 1
};

typedef struct mini_cast mini_cast;

/* Plans the cast of batches of `given`, which stays the caller's, to `target`, a linked tree that
 * must outlive the cast. `*out` is NULL if such batches need no cast, and the calls below accept
 * that. Schemas that cannot agree give MINI_INVALID_ARGUMENT, naming the field. */
mini_status mini_cast_create(mini_context *context, const mini_field *target,
                             const struct ArrowSchema *given, uint32_t flags, mini_cast **out,
                             mini_error *err);
void mini_cast_free(mini_cast *cast);

/* Takes over `piece`, on failure too. It may keep it for longer than the cast lives. */
typedef mini_status mini_cast_consumer(void *state, struct ArrowArray *piece);

/* Takes over `batch`, on failure too, and passes its rows on in order: as one piece, or as several
 * where one would be too large. Pieces share the batch's memory where they can, and it is released
 * with the last of them. Their children cannot be moved out, and they still need mini_view_check().
 *
 * A value that does not fit gives MINI_INVALID_ARGUMENT with its field and its row, counted from
 * `first_row`. Earlier rows may have been passed on by then. */
mini_status mini_cast_batch(const mini_cast *cast, struct ArrowArray *batch, uint64_t first_row,
                            mini_cast_consumer *consume, void *state, mini_error *err);

#endif
