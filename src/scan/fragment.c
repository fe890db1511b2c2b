/* The tasks of a fragment: opening it, finding its selected rows, and pruning them. */
#include "base/bits.h"
#include "base/error.h"
#include "file/zones.h"
#include "scan/driver.h"

/* Turns runs that number the live rows into physical ones, which may span deleted rows. */
static mini_status skip_deleted_rows(const mini_fragment *open, mini_buffer *runs,
                                     mini_error *err) {
  mini_range *run = (mini_range *)runs->data;
  uint64_t row = 0;
  uint64_t live_before = 0;
  for (; run < (mini_range *)mini_buffer_end(runs); run++) {
    uint64_t first = mini_bits_select(open->live, row, open->rows, run->start - live_before);
    uint64_t last = mini_bits_select(open->live, first, open->rows, mini_range_size(*run) - 1);
    if (last == open->rows)
      return mini_fail(err, MINI_CORRUPT, "a fragment has fewer live rows than its dataset says");
    live_before = run->stop;
    row = last + 1;
    *run = (mini_range){first, row};
  }
  return MINI_OK;
}

static mini_status refuse_deleted_rows(const mini_fragment *open, mini_rows rows, mini_error *err) {
  for (size_t i = 0; i < rows.count; i++) {
    uint64_t row = mini_bits_find(open->live, rows.ranges[i].start, rows.ranges[i].stop, false);
    if (row == rows.ranges[i].stop) continue;
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the row at address %" PRIu64 " is deleted",
                     open->address + row);
  }
  return MINI_OK;
}

static mini_status select_rows(const mini_driver *driver, mini_fragment_unit *fragment,
                               mini_error *err) {
  const mini_table *table = driver->table;
  const mini_fragment *open = fragment->open;
  fragment->rows = driver->selection;
  if (table->file) return MINI_OK; /* its keys are its rows */
  assert(!driver->selection.mask);
  mini_range keys = {table->first_keys[fragment->index], table->first_keys[fragment->index + 1]};
  MINI_TRY(mini_runs_clip(driver->selection, keys, keys.start, &fragment->runs));
  fragment->rows = mini_rows_in(&fragment->runs);
  assert(mini_rows_span(fragment->rows).stop <= open->rows);
  if (!open->live) return MINI_OK;
  if (!table->keys_skip_deleted && driver->sizing.is_take)
    return refuse_deleted_rows(open, fragment->rows, err);
  fragment->rows.mask = open->live;
  return table->keys_skip_deleted ? skip_deleted_rows(open, &fragment->runs, err) : MINI_OK;
}

static size_t operand_count(const mini_table *table) {
  size_t count = 0;
  if (table->condition) mini_condition_operands(table->condition, &count);
  return count;
}

/* One row needs no sizing, and is the read that can least afford the time. */
static mini_status weigh(const mini_driver *driver, mini_fragment_unit *fragment,
                         mini_assembly *assembly, mini_row_size *total) {
  for (uint32_t i = 0; i < assembly->reader_count; i++) {
    mini_reader *reader = &assembly->readers[i];
    fragment->local &= mini_input_is_local(reader->file->input);
    const mini_source *source = &reader->file->input->source;
    fragment->blocks_in_background |= !source->submit && source->flags == MINI_SOURCE_THREAD_SAFE;
    if (driver->selected > 1) MINI_TRY(mini_reader_estimate(reader, driver->context, total));
  }
  return MINI_OK;
}

static mini_status weigh_operands(const mini_driver *driver, mini_fragment_unit *fragment) {
  size_t count = operand_count(driver->table);
  if (count == 0) return MINI_OK;
  fragment->operand_costs = mini_arena_array(&fragment->arena, count, sizeof(float));
  if (!fragment->operand_costs) return mini_arena_failure(&fragment->arena);
  for (size_t i = 0; i < count; i++) {
    mini_row_size size = {0, 0};
    MINI_TRY(weigh(driver, fragment, &fragment->open->assemblies[1 + i], &size));
    fragment->operand_costs[i] = (float)size.decoded;
    fragment->operand_size.stored += size.stored;
    fragment->operand_size.decoded += size.decoded;
  }
  return MINI_OK;
}

enum { WEIGHTS = 32 };

static unsigned weight_of(const mini_part *part) {
  double bytes = part->row_size.decoded + part->row_size.stored;
  return bytes < (double)INT32_MAX ? mini_bit_length((uint64_t)bytes) : WEIGHTS - 1;
}

/* Heavy parts go first, so that no thread is left alone with one at the end. It is a counting sort
 * on the number of bits in a row's size, since a table may have a million columns. */
static mini_status list_steps(mini_fragment_unit *fragment) {
  const mini_assembly *output = mini_output_of(fragment);
  uint32_t ends[WEIGHTS + 1] = {0}; /* of the steps of each weight or more */
  for (uint32_t r = 0; r < output->reader_count; r++) {
    const mini_reader *reader = &output->readers[r];
    for (uint32_t i = 0; i < reader->part_count; i++) ends[weight_of(&reader->parts[i])]++;
  }
  for (size_t weight = WEIGHTS; weight-- > 0;) ends[weight] += ends[weight + 1];
  uint32_t target = fragment->step_count = ends[0];
  fragment->steps = mini_arena_alloc(&fragment->arena, target * sizeof(mini_step));
  if (!fragment->steps) return mini_arena_failure(&fragment->arena);
  for (uint32_t r = output->reader_count; r-- > 0;) {
    const mini_reader *reader = &output->readers[r];
    for (uint32_t i = reader->part_count; i-- > 0;) {
      fragment->steps[--ends[weight_of(&reader->parts[i])]] = (mini_step){reader, i, --target};
    }
  }
  return MINI_OK;
}

static void judge_passing(const mini_driver *driver, mini_fragment_unit *fragment) {
  enum { SHARE_THAT_IS_PASSING = 8 };
  mini_rows runs = {.ranges = fragment->rows.ranges, .count = fragment->rows.count};
  fragment->passing = !driver->sizing.is_take &&
                      mini_rows_total(runs) > fragment->open->rows / SHARE_THAT_IS_PASSING;
}

mini_status mini_fragment_open(mini_driver *driver, mini_fragment_unit *fragment, mini_error *err) {
  mini_table *table = driver->table;
  MINI_TRY(table->ops->open_fragment(table, fragment->index, &fragment->unit.group, &fragment->open,
                                     err));
  mini_group_clear(&fragment->unit.group);
  MINI_TRY(select_rows(driver, fragment, err));
  fragment->uncut.stop = mini_rows_span(fragment->rows).stop;
  fragment->local = true;
  judge_passing(driver, fragment);
  fragment->shared_rows = UINT64_MAX;
  MINI_TRY(weigh_operands(driver, fragment));
  if (driver->delivery == MINI_DELIVER_COUNT) return MINI_OK;
  MINI_TRY(weigh(driver, fragment, fragment->open->assemblies, &fragment->output_size));
  /* A take that goes straight to the host is promised in one batch. */
  if (!driver->sizing.is_take || driver->delivery == MINI_DELIVER_ARRAYS) {
    fragment->shared_rows =
        mini_sizing_shared_rows(&driver->sizing, mini_output_of(fragment), driver->selected);
  }
  return list_steps(fragment);
}

static mini_status find_zones(const mini_assembly *operand, mini_fetch_group *group,
                              mini_pins *pins, mini_bytes *out, mini_error *err) {
  if (!operand->direct || operand->readers->part_count != 1) return MINI_OK;
  mini_file *file = operand->readers->file;
  mini_fetcher *fetcher = NULL;
  MINI_TRY(mini_group_fetcher(group, file->input, &fetcher));
  const mini_field *leaf = mini_field_stored(operand->readers->parts->field);
  return mini_input_locate(file->input, mini_file_zones(file, leaf, fetcher, pins, out, err), err);
}

static mini_status find_all_zones(const mini_fragment *fragment, size_t count,
                                  mini_fetch_group *group, mini_pins *pins, mini_bytes *zones,
                                  mini_error *err) {
  bool pending = false;
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(mini_defer_pending(
        find_zones(&fragment->assemblies[1 + i], group, pins, &zones[i], err), &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

/* Zones that were cached may be evicted while others are fetched, and then cost another round.
 * Those that were fetched stay in the group, so the rounds end. */
mini_status mini_fragment_prune(const mini_table *table, const mini_fragment *fragment,
                                mini_fetch_group *group, mini_buffer *possible,
                                mini_buffer *certain, mini_error *err) {
  size_t count = operand_count(table);
  mini_buffer zones = mini_buffer_empty(possible->context);
  mini_pins pins = mini_pins_empty(possible->context);
  mini_status status = mini_buffer_append_zeros(&zones, count * sizeof(mini_bytes));
  mini_bytes *list = (mini_bytes *)zones.data;
  if (status == MINI_OK) status = find_all_zones(fragment, count, group, &pins, list, err);
  if (status == MINI_OK)
    status = mini_condition_prune(table->condition, list, fragment->rows, possible, certain, err);
  mini_pins_free(&pins, false);
  mini_buffer_free(&zones);
  return status;
}

static mini_status keep_possible(mini_fragment_unit *fragment, mini_rows possible) {
  mini_buffer kept = mini_buffer_empty(fragment->runs.context);
  mini_status status = MINI_OK;
  for (size_t i = 0; i < possible.count && status == MINI_OK; i++) {
    status = mini_runs_clip(fragment->rows, possible.ranges[i], 0, &kept);
  }
  mini_buffer_free(&fragment->runs);
  fragment->runs = kept;
  fragment->rows.ranges = (const mini_range *)kept.data;
  fragment->rows.count = kept.size / sizeof(mini_range);
  return status;
}

mini_status mini_fragment_apply_zones(mini_driver *driver, mini_fragment_unit *fragment,
                                      mini_error *err) {
  mini_buffer possible = mini_buffer_empty(driver->context);
  mini_status status = mini_fragment_prune(driver->table, fragment->open, &fragment->unit.group,
                                           &possible, &fragment->certain, err);
  if (status == MINI_OK) status = keep_possible(fragment, mini_rows_in(&possible));
  if (status == MINI_OK) mini_group_clear(&fragment->unit.group);
  judge_passing(driver, fragment);
  mini_buffer_free(&possible);
  return status;
}
