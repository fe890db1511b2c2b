/* Reads a constant page. The runs of levels that the wanted rows cover are written out, a batch at
 * a time, and unshredded like those of any other page; the one value is repeated for their slots.
 */
#include "base/error.h"
#include "constant/runs.h"

enum { BATCH_ENTRIES = 4096 };

/* One read of one page. */
typedef struct expander {
  mini_read_worker *worker;
  const mini_constant_reader *reader;
  const mini_target *target;
  uint16_t *rep; /* entries that are not yet appended */
  uint16_t *def;
  uint64_t entries;
  uint64_t values; /* slots that are not yet appended */
} expander;

static mini_status repeat_bytes(mini_buffer *out, mini_bytes value, uint64_t count) {
  uint64_t size = mini_mul(value.size, count);
  MINI_TRY(mini_buffer_reserve(out, size));
  uint8_t *start = mini_buffer_end(out);
  mini_copy(start, value.data, mini_min(size, value.size));
  for (uint64_t done = value.size; done < size; done *= 2) {
    memcpy(start + done, start, mini_min(done, size - done));
  }
  out->size += size;
  return MINI_OK;
}

static mini_status repeat_offsets(mini_array *out, uint64_t size, uint64_t count) {
  uint64_t end = out->data.size;
  MINI_TRY(mini_array_check_reach(out, mini_add(end, mini_mul(size, count))));
  MINI_TRY(mini_array_reserve_offsets(out, count));
  size_t width = out->field->width;
  uint8_t *at = mini_buffer_end(&out->offsets);
  for (uint64_t i = 0; i < count; i++) mini_store_uint(at + i * width, width, end += size);
  out->offsets.size += count * width;
  return MINI_OK;
}

static mini_status repeat_value(mini_array *out, mini_bytes value, uint64_t count) {
  if (out->field->kind == MINI_KIND_BOOL) {
    MINI_TRY(mini_bits_append_run(&out->data, out->length, value.data[0] & 1, count));
  } else {
    if (out->field->kind == MINI_KIND_BINARY) MINI_TRY(repeat_offsets(out, value.size, count));
    MINI_TRY(repeat_bytes(&out->data, value, count));
  }
  out->length += count;
  return MINI_OK;
}

static mini_status flush_values(expander *self) {
  uint64_t count = self->values;
  self->values = 0;
  if (count == 0) return MINI_OK;
  if (!self->reader->has_value) return mini_array_append_filler(self->target->values, count);
  return repeat_value(self->target->values, self->reader->value, count);
}

static mini_status flush(expander *self) {
  const mini_nesting *nesting = &self->reader->stored->nesting;
  uint64_t count = self->entries;
  self->entries = 0;
  MINI_TRY(mini_check_cancel(&self->worker->cancel));
  MINI_TRY(mini_unshred(&self->worker->work, nesting, nesting->max_rep ? self->rep : NULL,
                        nesting->max_def ? self->def : NULL, count, self->target->leaf));
  return flush_values(self);
}

/* A null gets the value too, unless that is a string, which would take room for nothing. */
static mini_status add_slots(expander *self, uint16_t def, uint64_t count) {
  if (def > mini_nesting_max_visible(&self->reader->stored->nesting)) return MINI_OK;
  if (def && self->reader->has_value && self->target->values->field->kind == MINI_KIND_BINARY) {
    MINI_TRY(flush_values(self));
    return mini_array_append_filler(self->target->values, count);
  }
  self->values += count;
  return MINI_OK;
}

static void fill(uint16_t *levels, uint64_t count, uint16_t level) {
  for (uint64_t i = 0; i < count; i++) levels[i] = level;
}

static mini_status add_entries(expander *self, const mini_level_run *run, uint64_t count) {
  while (count > 0) {
    uint64_t step = mini_min(count, BATCH_ENTRIES - self->entries);
    fill(self->rep + self->entries, step, run->rep);
    fill(self->def + self->entries, step, run->def);
    self->entries += step;
    count -= step;
    MINI_TRY(add_slots(self, run->def, step));
    if (self->entries == BATCH_ENTRIES) MINI_TRY(flush(self));
  }
  return MINI_OK;
}

/* The run in which `row` begins. */
static const mini_level_run *find_run(const mini_constant_reader *reader, uint64_t row) {
  const mini_level_run *run = reader->runs;
  for (uint64_t count = reader->run_count; count > 1;) {
    uint64_t half = count / 2;
    if (run[half].first_row <= row) run += half;
    count -= half;
  }
  return run;
}

static mini_status add_rows(expander *self, mini_range rows) {
  uint16_t max_rep = self->reader->stored->nesting.max_rep;
  for (const mini_level_run *run = find_run(self->reader, rows.start);; run++) {
    if (run->rep != max_rep) {
      MINI_TRY(add_entries(self, run, run->count));
      continue;
    }
    uint64_t start = mini_max(run->first_row, rows.start);
    if (start == rows.stop) return MINI_OK;
    MINI_TRY(add_entries(self, run, mini_min(run[1].first_row, rows.stop) - start));
    if (run[1].first_row > rows.stop) return MINI_OK;
  }
}

mini_status mini_constant_read(mini_read_worker *worker, const mini_constant_reader *reader,
                               mini_rows rows, const mini_target *target) {
  if (!target) return MINI_OK;
  MINI_TRY(mini_buffer_reset(&worker->rep, (BATCH_ENTRIES + 64) * sizeof(uint16_t)));
  MINI_TRY(mini_buffer_reset(&worker->def, (BATCH_ENTRIES + 64) * sizeof(uint16_t)));
  expander self = {.worker = worker,
                   .reader = reader,
                   .target = target,
                   .rep = (uint16_t *)worker->rep.data,
                   .def = (uint16_t *)worker->def.data};
  for (size_t i = 0; i < rows.count; i++) MINI_TRY(add_rows(&self, rows.ranges[i]));
  return flush(&self);
}

mini_status mini_constant_test(const mini_constant_reader *reader, mini_rows rows,
                               const mini_page_test *test) {
  assert(reader->stored->nesting.max_rep == 0);
  uint64_t value_passes = test->test->null_passes; /* without a value, every row is null */
  if (reader->has_value) {
    MINI_TRY(repeat_value(test->decoded, reader->value, 1));
    mini_page_test_decoded(test, &value_passes);
  }
  mini_range span = mini_rows_span(rows);
  for (const mini_level_run *run = find_run(reader, span.start); run->first_row < span.stop;
       run++) {
    if (run->def ? test->test->null_passes : value_passes & 1) continue;
    mini_page_test_reject(test, (mini_range){mini_max(run->first_row, span.start),
                                             mini_min(run[1].first_row, span.stop)});
  }
  return MINI_OK;
}
