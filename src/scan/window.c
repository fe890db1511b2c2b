/* Plans a window's reads. The plan is run once for each round: the first may find that it needs
 * chunk tables, the second the chunks, and a third the blobs that those point to.
 *
 * A window is cut by the average size of a row, but its own rows may be far larger. So as long as
 * no later window depends on where it ends, one whose round is over budget gives rows back. */
#include "base/error.h"
#include "scan/driver.h"

enum { CUT_WHEN_OVERSPENT = 16 };

mini_rows mini_window_rows(const mini_window *window, bool operands) {
  mini_rows rows = window->rows;
  if (operands) rows.mask = window->doubtful.data;
  return rows;
}

static mini_status plan_reader(mini_window *window, const mini_reader *reader, mini_rows rows,
                               mini_read_worker *worker, mini_fetch_group *group, bool *pending) {
  MINI_TRY(mini_driver_attach(window->driver, reader, worker, group));
  if (!worker->fetcher->gathering) return MINI_OK;
  for (uint32_t part = 0; part < reader->part_count && rows.count; part++) {
    MINI_TRY(mini_defer_pending(mini_reader_plan(reader, worker, part, rows), pending));
  }
  return MINI_OK;
}

/* The projections of the window's operands, or else of its output. */
static mini_range projections_of(const mini_window *window, bool operands) {
  size_t count = 0;
  if (operands) mini_condition_operands(window->driver->table->condition, &count);
  return operands ? (mini_range){1, 1 + count} : (mini_range){0, 1};
}

mini_status mini_window_plan_rows(mini_window *window, bool operands, mini_rows rows,
                                  mini_read_worker *worker, mini_fetch_group *group) {
  mini_range projections = projections_of(window, operands);
  worker->work.allowance = mini_sizing_allowance(window->driver->table);
  bool pending = false;
  for (uint64_t i = projections.start; i < projections.stop; i++) {
    const mini_assembly *assembly = &window->fragment->open->assemblies[i];
    for (uint32_t r = 0; r < assembly->reader_count; r++) {
      MINI_TRY(plan_reader(window, &assembly->readers[r], rows, worker, group, &pending));
    }
  }
  return pending ? MINI_PENDING : MINI_OK;
}

typedef struct planner {
  mini_window *window;
  mini_read_worker *worker;
  bool operands;
  mini_rowset rows;
  uint64_t fetched; /* by the rounds before */
} planner;

/* Plans the rows up to `stop` afresh, and gives the bytes that their round would fetch. */
static mini_status try_rows(planner *self, uint64_t stop, uint64_t *bytes) {
  mini_window *window = self->window;
  mini_fetch_group *group = &window->unit.group;
  mini_group_drop_wants(group);
  mini_pins_drop(&self->worker->pins, true);
  mini_range span = {window->span.start, stop};
  MINI_TRY(mini_rowset_cut(&self->rows, mini_window_rows(window, self->operands), span));
  mini_status status =
      mini_window_plan_rows(window, self->operands, self->rows.rows, self->worker, group);
  *bytes = mini_group_planned_bytes(group) - self->fetched;
  return status;
}

/* Where the window would end with its first `count` rows. */
static uint64_t stop_after(const planner *self, uint64_t count) {
  return mini_rows_stride(self->window->fragment->rows, self->window->span, count).span.stop;
}

/* No window can do without what its first row needs, such as a dictionary, so that comes on top of
 * the budget. */
static mini_status allow_for_first_row(planner *self, uint64_t *most) {
  uint64_t bytes = 0;
  mini_status status = try_rows(self, stop_after(self, 1), &bytes);
  *most = mini_add(*most, bytes);
  return status > MINI_OK ? status : MINI_OK;
}

static mini_status plan_within_budget(planner *self, uint64_t most) {
  mini_window *window = self->window;
  const mini_driver *driver = window->driver;
  uint64_t batch_rows = window->batch_rows;
  for (unsigned cuts = 0;; cuts++) {
    uint64_t bytes = 0;
    mini_status status = try_rows(self, window->span.stop, &bytes);
    if (status > MINI_OK || (status != MINI_TOO_BIG && bytes <= most)) return status;
    uint64_t count = mini_rows_stride(window->fragment->rows, window->span, UINT64_MAX).count;
    if (count == 1 && status != MINI_TOO_BIG) return status;
    if (count == 1)
      return mini_refuse_row(driver->table, window->span.start, self->worker->work.err);
    if (status == MINI_TOO_BIG) {
      count = mini_min(mini_max(count / CUT_WHEN_OVERSPENT, 1), batch_rows);
    } else {
      if (cuts == 0) MINI_TRY(allow_for_first_row(self, &most));
      /* Skew defeats a guess from the average, so a second cut is by half at least. */
      if (bytes > most) {
        count = mini_rows_that_fit((double)bytes / (double)count, most - most / 8, batch_rows,
                                   cuts ? count / 2 : count);
      }
    }
    window->span.stop = stop_after(self, count);
    window->shortened = true;
  }
}

/* A window that cannot be shortened leaves a spent allowance to the driver, which starts over with
 * a smaller one. */
static mini_status plan(planner *self) {
  mini_window *window = self->window;
  mini_group_seal(&window->unit.group, false);
  self->fetched = mini_group_planned_bytes(&window->unit.group);
  uint64_t bytes = 0;
  mini_status status = window->sized ? try_rows(self, window->span.stop, &bytes)
                                     : plan_within_budget(self, window->most_bytes);
  window->planned_bytes = mini_group_planned_bytes(&window->unit.group);
  return status;
}

mini_status mini_window_plan(mini_window *window, mini_read_worker *worker) {
  planner self = {.window = window,
                  .worker = worker,
                  .operands = window->stage == MINI_WINDOW_PLANNING_TEST,
                  .rows = mini_rowset_empty(window->driver->context)};
  if (self.operands && !window->alive.data) MINI_TRY(mini_window_make_bitmaps(window));
  mini_status status = window->fragment->local
                           ? mini_window_plan_rows(window, self.operands, self.rows.rows, worker,
                                                   &window->unit.group)
                           : plan(&self);
  mini_rowset_free(&self.rows);
  if (status == MINI_OK) mini_group_seal(&window->unit.group, true);
  return status;
}
