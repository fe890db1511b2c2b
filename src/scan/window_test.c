/* Tests a window's rows against the condition, which gets its operands from here. Threads share a
 * window by whole words of its bitmaps, and each works on a copy of its own words. */
#include "base/bits.h"
#include "base/error.h"
#include "scan/driver.h"

mini_status mini_window_make_bitmaps(mini_window *window) {
  const mini_fragment_unit *fragment = window->fragment;
  uint64_t start = window->bits_start = window->span.start;
  MINI_TRY(mini_bitmap_reset(&window->doubtful, mini_range_size(window->span)));
  MINI_TRY(mini_bitmap_reset(&window->alive, mini_range_size(window->span)));
  uint64_t *doubtful = (uint64_t *)window->doubtful.data;
  uint64_t *alive = (uint64_t *)window->alive.data;
  mini_rows_mark_within(fragment->rows, window->span, start, doubtful);
  mini_rows certain = mini_rows_in(&fragment->certain);
  certain.mask = window->doubtful.data;
  certain.mask_start = start;
  mini_rows_mark_within(certain, window->span, start, alive);
  for (uint64_t i = 0; certain.count && i < window->alive.size / sizeof *alive; i++) {
    doubtful[i] &= ~alive[i];
  }
  window->rows.mask = window->alive.data;
  window->rows.mask_start = start;
  return MINI_OK;
}

typedef struct tester {
  mini_window *window;
  mini_read_worker *worker;
  mini_buffer bits;
  mini_buffer pieces; /* mini_array pointers: for each reader of an operand, then each part */
  mini_budget budget;
  uint64_t most_bytes;
} tester;

static const mini_assembly *assembly_of(const tester *self, size_t operand) {
  return &self->window->fragment->open->assemblies[1 + operand];
}

static mini_status decode_piece(tester *self, const mini_reader *reader, mini_rows rows,
                                mini_array **targets, mini_array **out) {
  mini_driver *driver = self->window->driver;
  MINI_TRY(mini_array_create(driver->context, reader->root, &self->budget, out));
  mini_reader_targets(reader, *out, targets);
  MINI_TRY(mini_driver_attach(driver, reader, self->worker, &self->window->unit.group));
  for (uint32_t part = 0; part < reader->part_count; part++) {
    MINI_TRY(mini_reader_decode(reader, self->worker, part, rows, targets[part]));
  }
  return mini_reader_finish(reader, *out, mini_rows_total(rows), self->worker->work.err);
}

static mini_status decode_operand(void *state, size_t operand, mini_rows rows, mini_array **out,
                                  mini_error *err) {
  tester *self = state;
  const mini_assembly *assembly = assembly_of(self, operand);
  mini_table *table = self->window->driver->table;
  uint64_t nodes = 0;
  for (uint32_t i = 0; i < assembly->reader_count; i++)
    nodes += assembly->readers[i].root->node_count;
  self->pieces.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&self->pieces, 2 * nodes * sizeof(mini_array *)));
  mini_array **pieces = (mini_array **)self->pieces.data;
  mini_sizing_fill_budget(&self->budget, self->most_bytes, nodes + MINI_MAX_DEPTH);
  mini_status status = MINI_OK;
  for (uint32_t i = 0; i < assembly->reader_count && status == MINI_OK; i++) {
    status = decode_piece(self, &assembly->readers[i], rows, pieces + nodes, &pieces[i]);
  }
  mini_assembly_job job = {.fragment = self->window->fragment->open,
                           .projection = 1 + operand,
                           .rows = rows,
                           .pieces = pieces,
                           .context = self->window->driver->context,
                           .budget = &self->budget};
  if (status == MINI_OK) status = table->ops->assemble(table, &job, out, err);
  for (uint32_t i = 0; i < assembly->reader_count; i++) mini_array_free(pieces[i]);
  return status;
}

static mini_status test_operand(void *state, size_t operand, const mini_value_test *test,
                                mini_rows rows, uint64_t *bits, uint64_t bits_start, bool *done,
                                mini_error *err) {
  (void)err; /* it is the worker's */
  tester *self = state;
  const mini_assembly *assembly = assembly_of(self, operand);
  *done = assembly->direct && mini_reader_can_test(assembly->readers);
  if (!*done) return MINI_OK;
  MINI_TRY(mini_driver_attach(self->window->driver, assembly->readers, self->worker,
                              &self->window->unit.group));
  return mini_reader_test(assembly->readers, self->worker, test, rows, bits, bits_start);
}

/* Tests the doubtful ones of some bits, and sets those that pass among the living. */
static mini_status evaluate(tester *self, mini_range bits, uint64_t doubtful) {
  mini_window *window = self->window;
  const mini_driver *driver = window->driver;
  uint64_t first_word = bits.start / 64;
  mini_range span = {window->bits_start + 64 * first_word, window->bits_start + bits.stop};
  MINI_TRY(mini_bitmap_reset(&self->bits, mini_range_size(span)));
  uint64_t *words = (uint64_t *)self->bits.data;
  mini_rows_mark((mini_rows){&bits, 1, window->doubtful.data, 0}, 64 * first_word, words);
  self->most_bytes =
      doubtful == 1 ? driver->table->max_decoded_bytes : driver->sizing.operand_bytes;
  self->worker->work.allowance = mini_sizing_allowance(driver->table);
  mini_operands operands = {self, driver->context, window->fragment->operand_costs, decode_operand,
                            test_operand};
  MINI_TRY(mini_condition_evaluate(driver->table->condition, &operands, span, words,
                                   self->worker->work.err));
  uint64_t *alive = (uint64_t *)window->alive.data + first_word;
  for (uint64_t i = 0; i < self->bits.size / sizeof *words; i++) alive[i] |= words[i];
  return MINI_OK;
}

/* Operands that prove too large are tried again by halves. */
static mini_status test_bits(tester *self, mini_range bits) {
  mini_window *window = self->window;
  uint64_t size = mini_range_size(bits);
  uint64_t doubtful = mini_bits_count(window->doubtful.data, bits.start, size);
  if (doubtful == 0) return MINI_OK;
  double bytes = (double)doubtful * window->fragment->operand_size.decoded;
  bool fits = doubtful == 1 || bytes <= (double)window->driver->sizing.operand_bytes / 2;
  mini_status status = fits ? evaluate(self, bits, doubtful) : MINI_TOO_BIG;
  if (status != MINI_TOO_BIG) return status;
  if (doubtful == 1) {
    uint64_t bit = mini_bits_find(window->doubtful.data, bits.start, bits.stop, true);
    return mini_refuse_row(window->driver->table, window->bits_start + bit, self->worker->work.err);
  }
  MINI_TRY(test_bits(self, (mini_range){bits.start, bits.start + size / 2}));
  return test_bits(self, (mini_range){bits.start + size / 2, bits.stop});
}

mini_status mini_window_test(mini_window *window, mini_read_worker *worker, mini_range bits) {
  assert(bits.start % 64 == 0);
  mini_buffer empty = mini_buffer_empty(window->driver->context);
  tester self = {.window = window, .worker = worker, .bits = empty, .pieces = empty};
  mini_status status = test_bits(&self, bits);
  mini_buffer_free(&self.bits);
  mini_buffer_free(&self.pieces);
  return status;
}
