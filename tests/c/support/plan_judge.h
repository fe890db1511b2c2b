/* A brute-force page planner. It tries every legal chunk and works row by row, so it shares no
 * shortcut with src/repdef/plan.c. Include it after cmocka. */
#ifndef MINI_TESTS_PLAN_JUDGE_H
#define MINI_TESTS_PLAN_JUDGE_H

#include <stdlib.h>

#include "repdef/plan.h"
#include "support/tables.h"

enum { MOST_ENTRIES = 1 << 18 };

/* A column's entries, a flag of each kind for each. */
typedef struct outline {
  uint64_t budget;
  uint64_t starts_per_row;
  uint64_t count;
  bool starts[MOST_ENTRIES];
  bool visible[MOST_ENTRIES];
} outline;

static inline void outline_add(outline *column, bool starts, bool visible) {
  insist(column->count < MOST_ENTRIES, "an outline has room");
  column->starts[column->count] = starts;
  column->visible[column->count++] = visible;
}

typedef struct judge {
  const outline *column;
  uint64_t rows;
  uint64_t *row_start;     /* the entry of each row, and the count */
  uint64_t *values_before; /* each entry, and in all */
} judge;

static inline uint64_t judge_values(const judge *j, uint64_t row, uint64_t stop) {
  return j->values_before[j->row_start[stop]] - j->values_before[j->row_start[row]];
}

/* The furthest entry at which a page from `first` can end. Every chunk keeps to the budget, and all
 * but the last hold 2, 4, 8, ... values. */
static inline uint64_t judge_reach(const judge *j, uint64_t first) {
  const outline *column = j->column;
  bool *may_cut = must_allocate(column->count + 1 - first);
  uint64_t reach = first;
  may_cut[0] = true;
  for (uint64_t cut = first; cut <= reach; cut++) {
    if (!may_cut[cut - first]) continue;
    reach = mini_min(cut + column->budget, column->count);
    for (uint64_t end = cut; end <= reach; end++) {
      uint64_t values = j->values_before[end] - j->values_before[cut];
      if (values >= 2 && (values & (values - 1)) == 0) may_cut[end - first] = true;
    }
  }
  free(may_cut);
  return reach;
}

/* Whether the rows may form a page that has no chunks. */
static inline bool judge_is_gap(const judge *j, uint64_t row, uint64_t stop) {
  uint64_t entries = j->row_start[stop] - j->row_start[row];
  return judge_values(j, row, stop) == 0 && entries == (stop - row) * j->column->starts_per_row;
}

/* The rows of the piece from `row` on. A gap takes over the rows without values before it. */
static inline mini_piece judge_next(const judge *j, uint64_t row, mini_piece *before) {
  uint64_t reach = judge_reach(j, j->row_start[row]);
  uint64_t stop = row;
  while (stop < j->rows && j->row_start[stop + 1] <= reach) stop++;
  if (stop == row) return (mini_piece){.rows = {row, row + 1}, .over_budget = true};
  if (!judge_is_gap(j, row, stop)) return (mini_piece){.rows = {row, stop}};
  while (stop < j->rows && judge_is_gap(j, stop, stop + 1) &&
         j->row_start[stop + 1] - j->row_start[stop] <= j->column->budget) {
    stop++;
  }
  if (before && !before->over_budget && judge_values(j, before->rows.start, row)) {
    uint64_t earlier = row;
    while (judge_values(j, earlier - 1, row) == 0) earlier--;
    if (judge_is_gap(j, earlier, row)) row = before->rows.stop = earlier;
  }
  return (mini_piece){.rows = {row, stop}};
}

static inline void judge_piece(const judge *j, const mini_piece *right, const mini_piece *found) {
  mini_range levels = {j->row_start[right->rows.start], j->row_start[right->rows.stop]};
  assert_int_equal(found->rows.start, right->rows.start);
  assert_int_equal(found->rows.stop, right->rows.stop);
  assert_int_equal(found->over_budget, right->over_budget);
  assert_int_equal(found->levels.start, levels.start);
  assert_int_equal(found->levels.stop, levels.stop);
  assert_int_equal(found->values.start, j->values_before[levels.start]);
  assert_int_equal(found->values.stop, j->values_before[levels.stop]);
  bool chunkable = judge_reach(j, levels.start) >= levels.stop;
  assert_true(found->over_budget
                  ? !chunkable
                  : chunkable || judge_is_gap(j, right->rows.start, right->rows.stop));
}

static inline judge judge_of(const outline *column) {
  size_t size = (column->count + 1) * sizeof(uint64_t);
  judge j = {column, 0, must_allocate(size), must_allocate(size)};
  for (uint64_t i = 0, starts = 0; i < column->count; i++) {
    if (column->starts[i] && starts++ % column->starts_per_row == 0) j.row_start[j.rows++] = i;
    j.values_before[i + 1] = j.values_before[i] + column->visible[i];
  }
  j.row_start[j.rows] = column->count;
  return j;
}

/* Fails the test unless `plan` is the one that brute force finds for at least one row. */
static inline void judge_plan(const outline *column, const mini_plan *plan) {
  judge j = judge_of(column);
  mini_piece *pieces = must_allocate(j.rows * sizeof *pieces);
  size_t count = 0;
  bool over_budget = false;
  for (uint64_t row = 0; row < j.rows; row = pieces[count++].rows.stop) {
    pieces[count] = judge_next(&j, row, count ? &pieces[count - 1] : NULL);
    over_budget |= pieces[count].over_budget;
  }
  mini_plan_kind kind = judge_reach(&j, 0) == column->count ? MINI_PLAN_FITS : MINI_PLAN_SPLIT;
  assert_int_equal(plan->kind, over_budget ? MINI_PLAN_UNSPLITTABLE_OVER_BUDGET : kind);
  assert_int_equal(mini_plan_count(plan), count);
  for (size_t i = 0; i < count; i++) judge_piece(&j, &pieces[i], mini_plan_piece(plan, i));
  free(pieces);
  free(j.row_start);
  free(j.values_before);
}

#endif
