/* The tasks of a batch. Decoding keeps no position: a batch is just some rows, read afresh from
 * each column. So its parts can be decoded on any threads, and it can be made again with fewer
 * rows. */
#include "arrow/export.h"
#include "scan/driver.h"

static uint64_t most_bytes(const mini_batch *batch) {
  const mini_driver *driver = batch->window->driver;
  return batch->count == 1 ? driver->table->max_decoded_bytes : driver->sizing.most_bytes;
}

/* Plans against the sealed fetchers, which gives MINI_PENDING for bytes that have not come. */
static mini_status look_for_bytes(mini_batch *batch, mini_read_worker *worker) {
  mini_window *window = batch->window;
  for (; batch->next_step < window->fragment->step_count; batch->next_step++) {
    const mini_step *step = &window->fragment->steps[batch->next_step];
    MINI_TRY(mini_driver_attach(window->driver, step->reader, worker, &window->unit.group));
    if (worker->fetcher->gathering)
      MINI_TRY(mini_reader_plan(step->reader, worker, step->part, batch->rows.rows));
  }
  return MINI_OK;
}

mini_status mini_batch_prepare(mini_batch *batch, mini_read_worker *worker, bool arriving) {
  const mini_window *window = batch->window;
  const mini_driver *driver = window->driver;
  if (batch->rows.rows.count == 0)
    MINI_TRY(mini_rowset_cut(&batch->rows, window->rows, batch->span));
  assert(mini_rows_total(batch->rows.rows) == batch->count);
  if (window->fragment->local && atomic_load(&driver->cold)) mini_window_advise(batch->window);
  if (arriving) MINI_TRY(look_for_bytes(batch, worker));
  batch->next_step = 0;
  mini_sizing_fill_budget(&batch->budget, most_bytes(batch), driver->table->schema->node_count);
  const mini_assembly *output = mini_output_of(window->fragment);
  mini_array **targets = batch->targets;
  for (uint32_t i = 0; i < output->reader_count; i++) {
    const mini_reader *reader = &output->readers[i];
    MINI_TRY(mini_array_create(driver->context, reader->root, &batch->budget, &batch->pieces[i]));
    mini_reader_targets(reader, batch->pieces[i], targets);
    targets += reader->part_count;
  }
  return MINI_OK;
}

mini_status mini_batch_decode(mini_batch *batch, mini_read_worker *worker, mini_range steps) {
  mini_window *window = batch->window;
  const mini_reader *attached = NULL;
  for (uint64_t i = steps.start; i < steps.stop; i++) {
    const mini_step *step = &window->fragment->steps[i];
    if (step->reader != attached)
      MINI_TRY(
          mini_driver_attach(window->driver, attached = step->reader, worker, &window->unit.group));
    MINI_TRY(mini_reader_decode(step->reader, worker, step->part, batch->rows.rows,
                                batch->targets[step->target]));
  }
  return MINI_OK;
}

static mini_status put_together(mini_batch *batch, mini_error *err) {
  const mini_fragment_unit *fragment = batch->window->fragment;
  const mini_assembly *output = mini_output_of(fragment);
  const mini_driver *driver = batch->window->driver;
  for (uint32_t i = 0; i < output->reader_count && !batch->checked; i++) {
    MINI_TRY(mini_reader_finish(&output->readers[i], batch->pieces[i], batch->count, err));
  }
  batch->checked = true;
  mini_sizing_fill_budget(&batch->budget, most_bytes(batch), driver->table->schema->node_count);
  mini_assembly_job job = {.fragment = fragment->open,
                           .rows = batch->rows.rows,
                           .pieces = batch->pieces,
                           .context = driver->context,
                           .budget = &batch->budget,
                           .group = &batch->unit.group};
  MINI_TRY(driver->table->ops->assemble(driver->table, &job, &batch->arrays, err));
  mini_group_clear(&batch->unit.group);
  for (uint32_t i = 0; i < output->reader_count; i++) {
    mini_array_free(batch->pieces[i]);
    batch->pieces[i] = NULL;
  }
  return MINI_OK;
}

mini_status mini_batch_assemble(mini_batch *batch, mini_error *err) {
  MINI_TRY(put_together(batch, err));
  assert(batch->arrays->length == batch->count);
  batch->bytes = mini_array_size(batch->arrays);
  if (batch->bytes > most_bytes(batch)) return MINI_TOO_BIG;
  if (batch->window->driver->delivery == MINI_DELIVER_ARRAYS) return MINI_OK;
  mini_status status = mini_array_export(batch->arrays, &batch->out, err);
  mini_array_free(batch->arrays);
  batch->arrays = NULL;
  return status;
}
