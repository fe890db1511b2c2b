/* The structural page plan.
 *
 * A mini-block chunk holds a bounded number of levels, but is cut by values, of which it needs at
 * least two unless it is a page's last. Sparse lists have many levels and few values, so a page may
 * have no legal chunking. The plan says whether it has one, and if not, where to cut it. */
#ifndef MINI_REPDEF_PLAN_H
#define MINI_REPDEF_PLAN_H

#include "base/buffer.h"

typedef enum mini_plan_kind {
  MINI_PLAN_FITS,                    /* one piece */
  MINI_PLAN_SPLIT,                   /* pieces that each fit, or hold no value */
  MINI_PLAN_UNSPLITTABLE_OVER_BUDGET /* as SPLIT, but some pieces are one row that does not fit */
} mini_plan_kind;

/* Whole top-level rows, counted like the rest from the start of what was planned. */
typedef struct mini_piece {
  mini_range rows;
  mini_range levels;
  mini_range values;
  bool over_budget;
} mini_piece;

typedef struct mini_plan {
  mini_plan_kind kind;
  mini_buffer pieces; /* mini_piece */
} mini_plan;

static inline size_t mini_plan_count(const mini_plan *plan) {
  return plan->pieces.size / sizeof(mini_piece);
}

static inline mini_piece *mini_plan_piece(const mini_plan *plan, size_t i) {
  return (mini_piece *)plan->pieces.data + i;
}

typedef struct mini_plan_input {
  const uint8_t *starts;  /* a bit for each entry: its repetition level is the highest */
  const uint8_t *visible; /* a bit for each entry: it owns a value */
  uint64_t levels;
  uint64_t values;
  uint64_t rows;
  uint64_t starts_per_row; /* over 1 under a fixed list of structs */
  uint64_t longest_gap;    /* no run of invisible entries is longer */
  uint64_t budget;         /* levels in a chunk, at least 2 */
} mini_plan_input;

/* Appends the pieces to `plan`, which is empty. Unless a gap is long, that costs nothing, and the
 * bitmaps are not looked at. Each piece with values is as long as it can be, but that it leaves its
 * last rows without values to a following piece that has none. Such a piece passes the budget only
 * if each of its rows is a single entry, since older releases of Lance misread any other all-null
 * page. */
mini_status mini_plan_pages(const mini_plan_input *input, mini_plan *plan);

#endif
