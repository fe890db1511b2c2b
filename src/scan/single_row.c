#include "scan/single_row.h"

#include "arrow/export.h"
#include "base/error.h"
#include "scan/file_table.h"

enum { MOST_PARTS = 64 }; /* more are worth sharing among threads */

static const mini_reader *reader_of(const mini_driver *driver) {
  return mini_file_table_fragment(driver->table)->assemblies->readers;
}

bool mini_is_single_row(const mini_driver *driver) {
  const mini_file *file = driver->table->file;
  return driver->selected == 1 && driver->sizing.is_take && driver->position.quota.give == 1 &&
         file && mini_input_is_local(file->input) && reader_of(driver)->part_count <= MOST_PARTS;
}

static void note_miss(void *driver) { atomic_store(&((mini_driver *)driver)->cold, true); }

/* A miss in the page cache gives MINI_PENDING: the driver can read all the columns at once. */
static mini_status decode(mini_driver *driver, mini_read_worker *worker, mini_array *tree) {
  const mini_reader *reader = reader_of(driver);
  mini_array *targets[MOST_PARTS];
  mini_reader_targets(reader, tree, targets);
  MINI_TRY(mini_buffer_reserve(&worker->pins.entries, reader->part_count * sizeof(void *)));
  for (uint32_t part = 0; part < reader->part_count; part++) {
    if (atomic_load_explicit(&driver->cold, memory_order_relaxed)) return MINI_PENDING;
    MINI_TRY(mini_reader_decode(reader, worker, part, driver->selection, targets[part]));
  }
  return mini_reader_finish(reader, tree, 1, worker->work.err);
}

static mini_status read_row(mini_driver *driver, mini_read_worker *worker, struct ArrowArray *out) {
  mini_table *table = driver->table;
  mini_error *err = worker->work.err;
  mini_budget budget;
  mini_sizing_fill_budget(&budget, table->max_decoded_bytes, table->schema->node_count);
  mini_array *piece = NULL;
  mini_array *whole = NULL;
  mini_assembly_job job = {.pieces = &piece, .context = driver->context, .budget = &budget};
  MINI_TRY(mini_array_create(driver->context, reader_of(driver)->root, &budget, &piece));
  mini_status status = decode(driver, worker, piece);
  if (status == MINI_OK) status = table->ops->assemble(table, &job, &whole, err);
  if (status == MINI_OK && mini_array_size(whole) > table->max_decoded_bytes) status = MINI_TOO_BIG;
  if (status == MINI_OK) status = mini_array_export(whole, out, err);
  mini_array_free(piece);
  mini_array_free(whole);
  return status;
}

mini_status mini_read_single_row(mini_driver *driver, struct ArrowArray *out, mini_error *err) {
  MINI_TRY(mini_check_cancel(&driver->cancel));
  mini_fetcher fetcher;
  mini_fetcher_init(&fetcher, driver->context, driver->table->file->input, driver->requester);
  fetcher.on_miss = &(mini_miss_handler){note_miss, driver};
  mini_read_worker worker;
  mini_driver_init_worker(driver, &worker);
  worker.work.err = err;
  worker.work.allowance = mini_sizing_allowance(driver->table);
  mini_reader_attach(reader_of(driver), &worker, &fetcher, NULL);
  mini_status status = read_row(driver, &worker, out);
  mini_pins_drop(&worker.pins, false);
  mini_read_worker_free(&worker);
  if (status == MINI_OK) driver->position.quota.give = 0;
  if (status > MINI_OK && status != MINI_MEMORY_LIMIT) return status;
  mini_error_clear(err);
  return MINI_OK;
}
