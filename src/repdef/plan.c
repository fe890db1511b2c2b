#include "repdef/plan.h"

#include "base/bits.h"

static uint64_t count_between(const uint8_t *bits, uint64_t start, uint64_t stop) {
  return mini_bits_count(bits, start, stop - start);
}

/* How far a page that begins at `cut` can be chunked. Any chunk can be divided into chunks of two
 * values, so only those need trying; each ends as late as the next value and the budget allow. */
static uint64_t chunkable_end(const mini_plan_input *in, uint64_t cut) {
  while (in->levels - cut > in->budget) {
    uint64_t limit = cut + in->budget;
    uint64_t values = count_between(in->visible, cut, limit);
    if (values < 2) return limit;
    /* Pairs that end inside the window end at the next value, so they can all be taken at once. */
    cut = mini_bits_select(in->visible, cut, limit, values == 2 ? 2 : (values - 1) / 2 * 2);
  }
  return in->levels;
}

/* The last row boundary at or before `limit`; `from` is one. */
static uint64_t last_boundary(const mini_plan_input *in, uint64_t from, uint64_t limit) {
  if (limit >= in->levels) return in->levels;
  uint64_t later = count_between(in->starts, from + 1, limit + 1);
  return mini_bits_select(in->starts, from, limit + 1, later - later % in->starts_per_row);
}

static uint64_t next_boundary(const mini_plan_input *in, uint64_t from) {
  return mini_bits_select(in->starts, from, in->levels, in->starts_per_row);
}

static bool may_go_unchunked(const mini_plan_input *in, uint64_t start, uint64_t stop) {
  return mini_bits_find(in->starts, start, stop, false) == stop;
}

/* Lengthens a piece without values, up to a row that has one or that is over the budget. */
static uint64_t extend_gap(const mini_plan_input *in, uint64_t stop) {
  uint64_t end = mini_bits_find(in->visible, stop, in->levels, true);
  end = mini_bits_find(in->starts, stop, end, false);
  for (;;) {
    uint64_t further = last_boundary(in, stop, mini_min(stop + in->budget, end));
    if (further == stop) return stop;
    stop = further;
  }
}

static mini_piece piece_after(const mini_plan_input *in, const mini_piece *before, uint64_t stop) {
  uint64_t start = before->levels.stop;
  uint64_t rows = count_between(in->starts, start, stop) / in->starts_per_row;
  uint64_t values = count_between(in->visible, start, stop);
  return (mini_piece){.rows = {before->rows.stop, before->rows.stop + rows},
                      .levels = {start, stop},
                      .values = {before->values.stop, before->values.stop + values}};
}

/* Ends a piece with its last row that has a value, since a piece of none follows anyway. */
static void trim_to_values(const mini_plan_input *in, mini_piece *piece) {
  uint64_t start = piece->levels.start;
  uint64_t last =
      mini_bits_select(in->visible, start, in->levels, mini_range_size(piece->values) - 1);
  uint64_t stop = next_boundary(in, last_boundary(in, start, last));
  if (!may_go_unchunked(in, stop, piece->levels.stop)) return;
  piece->rows.stop -= count_between(in->starts, stop, piece->levels.stop) / in->starts_per_row;
  piece->levels.stop = stop;
}

static mini_piece next_piece(const mini_plan_input *in, mini_piece *before) {
  uint64_t start = before->levels.stop;
  uint64_t stop = last_boundary(in, start, chunkable_end(in, start));
  if (stop == start) {
    mini_piece row = piece_after(in, before, next_boundary(in, start));
    row.over_budget = true;
    return row;
  }
  if (mini_bits_find(in->visible, start, stop, true) == stop && may_go_unchunked(in, start, stop)) {
    if (mini_range_size(before->values) && !before->over_budget) trim_to_values(in, before);
    stop = extend_gap(in, stop);
  }
  return piece_after(in, before, stop);
}

static mini_status add_piece(mini_plan *plan, const mini_piece *piece) {
  if (piece->over_budget) plan->kind = MINI_PLAN_UNSPLITTABLE_OVER_BUDGET;
  return mini_buffer_append(&plan->pieces, piece, sizeof *piece);
}

/* A chunk of two values spans at most three gaps: the first of a page does. */
static bool fits(const mini_plan_input *in) {
  return in->longest_gap <= (in->budget - 2) / 3 || chunkable_end(in, 0) == in->levels;
}

mini_status mini_plan_pages(const mini_plan_input *input, mini_plan *plan) {
  if (fits(input)) {
    plan->kind = MINI_PLAN_FITS;
    return add_piece(plan, &(mini_piece){.rows = {0, input->rows},
                                         .levels = {0, input->levels},
                                         .values = {0, input->values}});
  }
  plan->kind = MINI_PLAN_SPLIT;
  mini_piece piece = next_piece(input, &(mini_piece){0});
  while (piece.levels.stop < input->levels) {
    mini_piece next = next_piece(input, &piece);
    MINI_TRY(add_piece(plan, &piece));
    piece = next;
  }
  return add_piece(plan, &piece);
}
