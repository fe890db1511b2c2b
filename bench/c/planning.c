/* Times the structural page plan beside the whole write of the same list column.
 *
 * While it makes the levels, the writer notes the longest gap between values, at one comparison for
 * 64 lists, and with that a dense column needs no search. The comparison cannot be timed alone, so
 * the last figure gives the price of doing without it: a plan that searches every level. */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>

#include "repdef/plan.h"
#include "support/columns.h"

typedef struct job {
  mini_plan_input input;
  mini_plan plan;
} job;

static void make_plan(void *state) {
  job *j = state;
  j->plan.pieces.size = 0;
  must_succeed(mini_plan_pages(&j->input, &j->plan), &(mini_error){0});
}

static void set_bit(uint8_t *bits, uint64_t i) { bits[i / 8] |= (uint8_t)(1 << i % 8); }

static mini_plan_input lay_out(const column *c, uint8_t *starts, uint8_t *visible) {
  const int32_t *offsets = c->nodes[1].buffers[1];
  mini_plan_input input = {.starts = starts,
                           .visible = visible,
                           .values = (uint64_t)offsets[c->rows],
                           .rows = (uint64_t)c->rows,
                           .starts_per_row = 1,
                           .budget = UINT16_MAX};
  uint64_t gap = 0;
  for (int64_t row = 0; row < c->rows; row++) {
    set_bit(starts, input.levels);
    for (int32_t i = offsets[row]; i < offsets[row + 1]; i++) set_bit(visible, input.levels++);
    gap = offsets[row] == offsets[row + 1] ? gap + 1 : 0;
    input.levels += gap != 0;
    input.longest_gap = mini_max(input.longest_gap, gap);
  }
  return input;
}

static void report(column *c) {
  size_t bitmap_bytes = (size_t)(c->rows + c->nodes[2].array.length) / 8 + MINI_SLACK;
  uint8_t *starts = must_allocate(bitmap_bytes);
  uint8_t *visible = must_allocate(bitmap_bytes);
  job j = {lay_out(c, starts, visible), {.pieces = mini_buffer_empty(c->context)}};
  double write = timing_best(column_write, c);
  double plan = timing_best(make_plan, &j);
  j.input.longest_gap = j.input.levels;
  printf("%-18s %9.2f %9.5f%% %17.2f%%\n", c->name, write * 1e3, 100 * plan / write,
         100 * timing_best(make_plan, &j) / write);
  mini_buffer_free(&j.plan.pieces);
  free(starts);
  free(visible);
}

int main(void) {
  printf("%-18s %9s %10s %18s\n", "column", "write ms", "plan", "plan by search");
  for (column_kind kind = COLUMN_LISTS; kind <= COLUMN_SPARSE_LISTS; kind++) {
    column *c = column_create(kind);
    report(c);
    column_free(c);
  }
  return 0;
}
