/* Cuts a batch into pieces for the converter.
 *
 * A few runs or dictionary keys can stand for far more bytes than they take, so a piece has a
 * budget, and one that passes it is tried again with half the rows. A value that does not fit is
 * tracked down in the same way, until its row stands alone. The steps then need not know rows. */
#include "arrow/import.h"
#include "base/error.h"
#include "cast/convert.h"

/* A quarter of the writer's usual buffer, so that a piece adds little to what it holds. */
enum { PIECE_BYTES = 8 << 20, PIECES_IN_MEMORY_LIMIT = 16 };

/* The host's batch, which lives for as long as any piece of it. */
typedef struct shared_batch {
  mini_arena arena; /* holds this and the views */
  atomic_uint_fast64_t references;
  struct ArrowArray array;
  mini_view *views;
} shared_batch;

typedef struct piece {
  mini_arena arena; /* holds this and its arrays */
  shared_batch *batch;
} piece;

static void release_batch(shared_batch *batch) {
  if (atomic_fetch_sub_explicit(&batch->references, 1, memory_order_acq_rel) != 1) return;
  mini_context *context = batch->arena.context;
  batch->array.release(&batch->array);
  mini_arena_free(&batch->arena);
  mini_context_release(context);
}

static void release_piece(struct ArrowArray *array) {
  piece *self = array->private_data;
  shared_batch *batch = self->batch;
  array->release = NULL;
  mini_arena_free(&self->arena);
  release_batch(batch);
}

static mini_status share_batch(const mini_cast *cast, struct ArrowArray *array,
                               shared_batch **out) {
  mini_arena arena = mini_arena_empty(cast->arena.context);
  shared_batch *batch = mini_arena_array(&arena, 1, sizeof *batch);
  mini_view *views = mini_arena_array(&arena, cast->root.from->node_count, sizeof *views);
  if (!batch || !views) {
    mini_status status = mini_arena_failure(&arena);
    mini_arena_free(&arena);
    array->release(array);
    return status;
  }
  mini_context_retain(arena.context);
  atomic_init(&batch->references, 1);
  batch->arena = arena;
  batch->views = views;
  batch->array = *array;
  array->release = NULL;
  *out = batch;
  return MINI_OK;
}

typedef struct cutter {
  const mini_cast *cast;
  shared_batch *batch;
  uint64_t budget;
  uint64_t start; /* of the next piece */
  uint64_t rows;  /* to try in it */
  bool seeks_bad_row;
} cutter;

static mini_status make_piece(const cutter *self, mini_converter *converter,
                              struct ArrowArray *out) {
  piece *made = mini_arena_alloc(converter->arena, sizeof *made);
  if (!made) return mini_arena_failure(converter->arena);
  mini_cast_source source = {&self->batch->array, self->batch->views};
  MINI_TRY(mini_convert(converter, &self->cast->root, source,
                        (mini_picks){.start = self->start, .count = self->rows}, out));
  *made = (piece){*converter->arena, self->batch};
  atomic_fetch_add_explicit(&self->batch->references, 1, memory_order_relaxed);
  out->private_data = made;
  out->release = release_piece;
  return MINI_OK;
}

static mini_status next_piece(cutter *self, uint64_t first_row, struct ArrowArray *out,
                              mini_error *err) {
  for (self->rows = mini_min(self->rows, self->batch->views->length - self->start);;
       self->rows /= 2) {
    mini_arena arena = mini_arena_empty(self->cast->arena.context);
    mini_converter converter = {&arena, self->rows > 1 ? self->budget : UINT64_MAX, false, err};
    mini_status status = make_piece(self, &converter, out);
    if (status == MINI_OK) {
      self->start += self->rows;
      if (arena.bytes < self->budget / 4 && !self->seeks_bad_row) self->rows *= 2;
      return MINI_OK;
    }
    mini_arena_free(&arena);
    if (status != MINI_TOO_BIG && !converter.blames_row) return status;
    if (self->rows <= 1) {
      mini_error_locate(err, status, "row %" PRIu64, first_row + self->start);
      return status;
    }
    self->seeks_bad_row |= converter.blames_row;
    mini_error_clear(err);
  }
}

mini_status mini_cast_batch(const mini_cast *cast, struct ArrowArray *batch, uint64_t first_row,
                            mini_cast_consumer *consume, void *state, mini_error *err) {
  if (!cast) return consume(state, batch);
  uint64_t limit = cast->arena.context->memory_limit;
  cutter self = {.cast = cast, .budget = PIECE_BYTES, .rows = UINT64_MAX};
  if (limit) self.budget = mini_min(self.budget, limit / PIECES_IN_MEMORY_LIMIT);
  MINI_TRY(share_batch(cast, batch, &self.batch));
  mini_view *views = self.batch->views;
  mini_status status = mini_view_import(cast->root.from, &self.batch->array, views, err);
  while (status == MINI_OK && self.start < views->length) {
    struct ArrowArray made;
    status = next_piece(&self, first_row, &made, err);
    if (status == MINI_OK) status = consume(state, &made);
  }
  release_batch(self.batch);
  return status;
}
