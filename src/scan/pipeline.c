/* Begins and ends the driver's units. They form a tree in the order of their rows: fragments, the
 * windows of each, and the batches of each of those. Units end only at its front, and each that
 * ends moves the position. Nothing here blocks or calls the host, but for its allocator. */
#include "base/error.h"
#include "scan/driver.h"

/* Bounds the bitmaps of a window whose rows lie far apart. */
static const uint64_t most_tested_span = (uint64_t)1 << 25;

static void append(mini_unit_list *list, mini_unit *unit) {
  unit->next = NULL;
  *(list->last ? &list->last->next : &list->first) = unit;
  list->last = unit;
  list->count++;
}

static void end_first(mini_driver *driver, mini_unit_list *list) {
  mini_unit *unit = list->first;
  assert(unit->running == 0 && unit->io != MINI_IO_STARTING);
  list->first = unit->next;
  if (--list->count == 0) list->last = NULL;
  driver->wanting -= unit->io == MINI_IO_WANTED;
  append(&driver->ended, unit);
}

static void *begin_unit(mini_driver *driver, mini_unit_kind kind, uint64_t size,
                        mini_unit_list *list) {
  mini_status status = MINI_NO_MEMORY;
  mini_unit *unit = mini_alloc_zeroed(driver->context, size, &status);
  if (!unit) {
    if (driver->failure == MINI_OK) driver->failure = status;
    return NULL;
  }
  unit->kind = kind;
  unit->size = size;
  unit->group = mini_group_empty(driver->requester);
  unit->pins.entries = mini_buffer_empty(driver->context);
  append(list, unit);
  return unit;
}

/* Whether a failure lies in the rows themselves, and so would be met again. */
static bool would_recur(mini_status status) {
  return status == MINI_TOO_BIG || status == MINI_CORRUPT || status == MINI_UNSUPPORTED ||
         status == MINI_LIMIT || status == MINI_INVALID_ARGUMENT || status == MINI_NOT_ALLOWED ||
         status == MINI_MEMORY_LIMIT;
}

void mini_pipeline_fail(mini_driver *driver, mini_unit *unit, uint64_t task, mini_status status,
                        const mini_error *err) {
  if (unit && unit->failure != MINI_OK && unit->failed_task < task && would_recur(status)) return;
  mini_status failure = status;
  if (unit && would_recur(status) && !unit->error && err->message[0])
    unit->error = mini_alloc(driver->context, sizeof *err, &failure);
  if (unit && would_recur(status) && (unit->error || !err->message[0])) {
    unit->failure = status;
    unit->failed_task = task;
    if (unit->error) *unit->error = *err;
  } else if (driver->failure == MINI_OK) {
    driver->failure = status;
    *driver->err = *err;
  }
}

/* ---- Ending ---- */

static void end_batch(mini_driver *driver, mini_window *window) {
  driver->batch_count--;
  driver->batch_bytes -= ((mini_batch *)window->batches.first)->expected_bytes;
  end_first(driver, &window->batches);
}

static void end_window(mini_driver *driver, mini_fragment_unit *fragment) {
  mini_window *window = (mini_window *)fragment->windows.first;
  while (window->batches.first) end_batch(driver, window);
  driver->window_count--;
  driver->window_bytes -= window->bytes;
  end_first(driver, &fragment->windows);
}

/* Ends what is done at the front of a window, and gives whether that is all of it. */
static bool finish_window(mini_driver *driver, mini_window *window) {
  mini_batch *batch = (mini_batch *)window->batches.first;
  if (batch && batch->stage == MINI_BATCH_GIVEN) end_batch(driver, window);
  if (window->stage != MINI_WINDOW_FEEDING || window->ungiven_count || window->unit.failure ||
      window->unit.io == MINI_IO_STARTING) {
    return false;
  }
  mini_quota *quota = &driver->position.quota;
  quota->skip -= window->skipped;
  if (driver->delivery == MINI_DELIVER_COUNT) {
    quota->give -= window->count;
    driver->counted += window->count;
  }
  driver->position.row = window->span.stop;
  mini_sizing_window_done(&driver->sizing, window->bytes);
  return true;
}

static void end_finished_units(mini_driver *driver) {
  mini_fragment_unit *fragment = NULL;
  while ((fragment = (mini_fragment_unit *)driver->fragments.first)) {
    if (driver->position.fragment != fragment->index) driver->position.row = 0;
    driver->position.fragment = fragment->index;
    while (fragment->windows.first) {
      if (!finish_window(driver, (mini_window *)fragment->windows.first)) return;
      end_window(driver, fragment);
    }
    if (fragment->stage != MINI_FRAGMENT_OPEN || fragment->unit.failure ||
        fragment->uncut.start < fragment->uncut.stop) {
      return;
    }
    driver->position.fragment++;
    driver->position.row = 0;
    end_first(driver, &driver->fragments);
  }
}

void mini_pipeline_clear(mini_driver *driver) {
  while (driver->fragments.first) {
    mini_fragment_unit *fragment = (mini_fragment_unit *)driver->fragments.first;
    while (fragment->windows.first) end_window(driver, fragment);
    end_first(driver, &driver->fragments);
  }
  assert(driver->window_count == 0 && driver->batch_count == 0 && driver->wanting == 0);
  driver->next_fragment = driver->position.fragment;
  driver->unrationed = driver->position.quota;
  driver->failure = MINI_OK;
}

void mini_pipeline_clear_batches(mini_driver *driver) {
  for (mini_unit *fragment = driver->fragments.first; fragment; fragment = fragment->next) {
    for (mini_unit *at = ((mini_fragment_unit *)fragment)->windows.first; at; at = at->next) {
      mini_window *window = (mini_window *)at;
      while (window->batches.first) end_batch(driver, window);
      window->uncut = window->ungiven;
      window->uncut_count = window->ungiven_count;
    }
  }
}

/* ---- Beginning ---- */

/* The first fragment from `next_fragment` on that has a selected key, or the count of them. */
static size_t next_selected_fragment(const mini_driver *driver) {
  const mini_table *table = driver->table;
  size_t found = driver->next_fragment;
  if (found >= table->fragment_count) return table->fragment_count;
  size_t run = mini_rows_find(driver->selection, table->first_keys[found]);
  if (run == driver->selection.count) return table->fragment_count;
  uint64_t key = mini_max(driver->selection.ranges[run].start, table->first_keys[found]);
  for (size_t left = table->fragment_count - found; left > 1; left -= left / 2) {
    if (table->first_keys[found + left / 2] <= key) found += left / 2;
  }
  return found;
}

static void begin_fragments(mini_driver *driver) {
  while (
      mini_sizing_allows_fragment(&driver->sizing, driver->fragments.count, driver->table->local)) {
    size_t index = driver->next_fragment = next_selected_fragment(driver);
    if (index == driver->table->fragment_count) return;
    mini_fragment_unit *fragment =
        begin_unit(driver, MINI_UNIT_FRAGMENT, sizeof *fragment, &driver->fragments);
    if (!fragment) return;
    mini_buffer empty = mini_buffer_empty(driver->context);
    fragment->index = index;
    fragment->arena = mini_arena_empty(driver->context);
    fragment->runs = fragment->certain = empty;
    fragment->lingering[0].entries = fragment->lingering[1].entries = empty;
    fragment->uncut.start = index == driver->position.fragment ? driver->position.row : 0;
    driver->next_fragment++;
  }
}

static bool may_begin_window(const mini_driver *driver, const mini_fragment_unit *fragment) {
  if (fragment->uncut.start >= fragment->uncut.stop) return false;
  const mini_window *last = (const mini_window *)fragment->windows.last;
  if (!last && &fragment->unit == driver->fragments.first) return true; /* or nothing would move */
  return (!last || last->sized) &&
         mini_sizing_allows_window(&driver->sizing, driver->window_count, fragment->windows.count,
                                   driver->window_bytes, fragment->local);
}

static bool is_certain(const mini_fragment_unit *fragment, mini_range span) {
  mini_rows certain = mini_rows_in(&fragment->certain);
  size_t run = mini_rows_find(certain, span.start);
  return run < certain.count && certain.ranges[run].start <= span.start &&
         certain.ranges[run].stop >= span.stop;
}

static mini_stride cut_window(const mini_driver *driver, const mini_fragment_unit *fragment,
                              mini_row_size size, uint64_t batch_rows) {
  bool tested = driver->table->condition != NULL;
  uint64_t rows =
      mini_sizing_window_rows(&driver->sizing, size, fragment->local, tested, batch_rows);
  mini_range within = fragment->uncut;
  if (tested) {
    within.start = mini_rows_stride(fragment->rows, within, 1).span.start;
    within.stop = mini_min(within.stop, mini_add(within.start, most_tested_span));
  }
  return mini_rows_stride(fragment->rows, within, rows);
}

static void begin_window(mini_driver *driver, mini_fragment_unit *fragment) {
  mini_row_size size = {fragment->output_size.stored + fragment->operand_size.stored, 0};
  uint64_t batch_rows = mini_sizing_batch_rows(&driver->sizing, fragment->output_size);
  mini_stride stride = cut_window(driver, fragment, size, batch_rows);
  fragment->uncut.start = stride.span.stop;
  if (stride.count == 0) return;
  mini_window *window = begin_unit(driver, MINI_UNIT_WINDOW, sizeof *window, &fragment->windows);
  if (!window) {
    fragment->uncut.start = stride.span.start;
    return;
  }
  bool tested = driver->table->condition && !is_certain(fragment, stride.span);
  window->stage = tested ? MINI_WINDOW_PLANNING_TEST : MINI_WINDOW_TESTED;
  window->driver = driver;
  window->fragment = fragment;
  window->span = stride.span;
  window->rows = fragment->rows;
  window->count = window->cut_count = stride.count;
  window->batch_rows = batch_rows;
  window->most_bytes = mini_sizing_fetch_bytes(&driver->sizing);
  window->sized = fragment->local || (!tested && driver->rationed);
  window->alive = window->doubtful = mini_buffer_empty(driver->context);
  window->on_miss = (mini_miss_handler){mini_window_advise, window};
  window->unit.group.on_miss = &window->on_miss;
  double bytes = (double)stride.count * size.stored;
  window->bytes = bytes < (double)window->most_bytes ? (uint64_t)bytes : window->most_bytes;
  window->bytes = mini_min(window->bytes, UINT64_MAX >> 16); /* so that sums cannot wrap */
  driver->window_bytes += window->bytes;
  driver->window_count++;
}

/* Takes the window's share of the offset and the limit off its rows. */
static void ration(mini_window *window, mini_quota *quota) {
  window->skipped = mini_min(quota->skip, window->count);
  quota->skip -= window->skipped;
  window->count -= window->skipped;
  if (window->skipped)
    window->span.start = mini_rows_stride(window->rows, window->span, window->skipped).span.stop;
  if (window->count > quota->give) {
    window->count = quota->give;
    if (window->count)
      window->span.stop = mini_rows_stride(window->rows, window->span, window->count).span.stop;
  }
  quota->give -= window->count;
}

void mini_window_feed(mini_window *window) {
  bool counting = window->driver->delivery == MINI_DELIVER_COUNT;
  window->stage = MINI_WINDOW_FEEDING;
  window->sized = true;
  window->uncut = window->ungiven = window->span;
  window->uncut_count = window->ungiven_count = counting ? 0 : window->count;
}

/* A local window has nothing to plan, but it needs its fetchers before threads share them. */
static void admit(mini_driver *driver, mini_window *window) {
  if (driver->rationed) ration(window, &driver->unrationed);
  window->stage = MINI_WINDOW_PLANNING;
  if (window->count == 0 || driver->delivery == MINI_DELIVER_COUNT) {
    mini_window_feed(window);
  } else if (window->fragment->local) {
    const mini_assembly *output = mini_output_of(window->fragment);
    for (uint32_t i = 0; i < output->reader_count && driver->failure == MINI_OK; i++) {
      mini_fetcher *fetcher = NULL;
      driver->failure =
          mini_group_fetcher(&window->unit.group, output->readers[i].file->input, &fetcher);
    }
    mini_window_feed(window);
  }
}

static mini_stride cut_batch(const mini_driver *driver, const mini_window *window) {
  const mini_assembly *output = mini_output_of(window->fragment);
  uint64_t rows = mini_sizing_batch_rows(&driver->sizing, window->fragment->output_size);
  if (mini_sizing_rows_are_heavy(&driver->sizing))
    rows = mini_min(rows, window->fragment->shared_rows);
  mini_range within = window->uncut;
  within.start = mini_rows_stride(window->rows, within, 1).span.start;
  for (uint32_t i = 0; i < output->reader_count && !driver->merges_dictionaries; i++) {
    within.stop =
        mini_min(within.stop, mini_reader_dictionary_end(&output->readers[i], within.start));
  }
  if (rows >= window->uncut_count && within.stop == window->uncut.stop)
    return (mini_stride){within, window->uncut_count};
  return mini_rows_stride(window->rows, within, rows);
}

static void begin_batch(mini_driver *driver, mini_window *window) {
  const mini_fragment_unit *fragment = window->fragment;
  uint32_t readers = mini_output_of(fragment)->reader_count;
  uint64_t size =
      sizeof(mini_batch) + ((uint64_t)readers + fragment->step_count) * sizeof(mini_array *);
  mini_batch *batch = begin_unit(driver, MINI_UNIT_BATCH, size, &window->batches);
  if (!batch) return;
  mini_stride stride = cut_batch(driver, window);
  assert(stride.count > 0 && stride.count <= window->uncut_count);
  batch->window = window;
  batch->span = stride.span;
  batch->count = stride.count;
  batch->rows = mini_rowset_empty(driver->context);
  batch->allowance = mini_sizing_allowance(driver->table);
  batch->targets = batch->pieces + readers;
  double row_bytes = driver->sizing.decoded_row_bytes;
  double bytes = (double)stride.count * (row_bytes > 0 ? row_bytes : fragment->output_size.decoded);
  batch->expected_bytes = bytes < (double)UINT32_MAX ? (uint64_t)bytes : UINT32_MAX;
  window->uncut.start = stride.span.stop;
  window->uncut_count -= stride.count;
  driver->batch_count++;
  driver->batch_bytes += batch->expected_bytes;
}

/* ---- Advancing ---- */

/* One pass from the front to the first failure. */
typedef struct pass {
  mini_driver *driver;
  bool arrived;    /* something has been reported since the last pass */
  bool all_tested; /* every row before this point has been, and has had its ration */
  bool all_cut;    /* every row before this point is in a batch */
} pass;

/* Gives false at a failure. */
static bool note_arrivals(const pass *self, mini_unit *unit) {
  if (unit->io == MINI_IO_PENDING && self->arrived) {
    mini_error err;
    mini_status status = mini_group_result(&unit->group, mini_error_begin(NULL, &err));
    if (status == MINI_OK) unit->io = MINI_IO_IDLE;
    if (status > MINI_OK && self->driver->failure == MINI_OK) {
      self->driver->host_failed = true;
      mini_pipeline_fail(self->driver, NULL, 0, status, &err);
    }
  }
  return unit->failure == MINI_OK && self->driver->failure == MINI_OK;
}

static bool advance_window(pass *self, mini_window *window) {
  mini_driver *driver = self->driver;
  if (!note_arrivals(self, &window->unit)) return false;
  if (window->stage == MINI_WINDOW_TESTED && (self->all_tested || !driver->rationed))
    admit(driver, window);
  self->all_tested &= window->stage > MINI_WINDOW_TESTED;
  for (mini_unit *batch = window->batches.first; batch; batch = batch->next) {
    if (!note_arrivals(self, batch)) return false;
  }
  self->all_cut &= window->stage == MINI_WINDOW_FEEDING;
  while (self->all_cut && window->uncut_count && driver->failure == MINI_OK) {
    self->all_cut =
        mini_sizing_allows_batch(&driver->sizing, driver->batch_count, driver->batch_bytes);
    if (self->all_cut) begin_batch(driver, window);
  }
  return driver->failure == MINI_OK;
}

static bool has_reached_limit(const mini_driver *driver) {
  return driver->rationed && driver->unrationed.give == 0;
}

static bool advance_fragment(pass *self, mini_fragment_unit *fragment) {
  mini_driver *driver = self->driver;
  if (!note_arrivals(self, &fragment->unit)) return false;
  bool open = fragment->stage == MINI_FRAGMENT_OPEN;
  for (mini_unit *done = NULL; open;) {
    mini_unit *window = done ? done->next : fragment->windows.first;
    if (window) {
      if (!advance_window(self, (mini_window *)window)) return false;
      done = window;
    } else if (!has_reached_limit(driver) && may_begin_window(driver, fragment)) {
      begin_window(driver, fragment);
      if (driver->failure != MINI_OK) return false;
    } else {
      break;
    }
  }
  if (!open || fragment->uncut.start < fragment->uncut.stop)
    self->all_tested = self->all_cut = false;
  return true;
}

/* A unit may end as soon as it has begun, if it has no rows, and so make room for another. */
void mini_pipeline_advance(mini_driver *driver) {
  size_t ended = 0;
  end_finished_units(driver);
  do {
    if (driver->failure != MINI_OK || driver->position.quota.give == 0) return;
    bool arrived = driver->stopped_short || driver->reports_seen != driver->requester->reports;
    pass self = {driver, arrived, true, true};
    driver->reports_seen = driver->requester->reports;
    mini_unit *fragment = driver->fragments.first;
    while (fragment && advance_fragment(&self, (mini_fragment_unit *)fragment))
      fragment = fragment->next;
    driver->stopped_short = fragment != NULL;
    if (!fragment && !has_reached_limit(driver)) begin_fragments(driver);
    ended = driver->ended.count;
    end_finished_units(driver);
  } while (driver->ended.count != ended);
}

mini_unit *mini_pipeline_find(mini_driver *driver, mini_unit_visitor visit, void *state) {
  for (mini_unit *fragment = driver->fragments.first; fragment; fragment = fragment->next) {
    if (fragment->failure) return NULL;
    if (visit(fragment, state)) return fragment;
    for (mini_unit *window = ((mini_fragment_unit *)fragment)->windows.first; window;
         window = window->next) {
      if (window->failure) return NULL;
      if (visit(window, state)) return window;
      for (mini_unit *batch = ((mini_window *)window)->batches.first; batch; batch = batch->next) {
        if (batch->failure) return NULL;
        if (visit(batch, state)) return batch;
      }
    }
  }
  return NULL;
}
