#include "base/cursor.h"
#include "base/error.h"
#include "codec/levels.h"
#include "constant/runs.h"

/* Unwraps the Arrow buffers of an array of one value. */
static bool unwrap_value(const mini_field *field, mini_bytes rest, mini_bytes *out) {
  uint64_t count = 0;
  uint64_t sizes[2] = {0, 0};
  bool binary = field->kind == MINI_KIND_BINARY;
  if (!mini_cursor_uint(&rest, 4, &count) || count != 1U + binary) return false;
  for (uint64_t i = 0; i < count; i++) {
    if (!mini_cursor_uint(&rest, 4, &sizes[i])) return false;
  }
  mini_bytes first;
  if (!mini_cursor_bytes(&rest, sizes[0], &first) || rest.size != sizes[1]) return false;
  *out = first;
  if (!binary) return true;
  uint64_t start = 0;
  uint64_t stop = 0;
  if (!mini_cursor_uint(&first, field->width, &start) ||
      !mini_cursor_uint(&first, field->width, &stop) || start > stop || stop > rest.size) {
    return false;
  }
  *out = (mini_bytes){rest.data + start, stop - start};
  return true;
}

static bool suits_field(const mini_field *field, mini_bytes value, bool inlined) {
  switch (field->kind) {
    case MINI_KIND_BOOL: return value.size == 1;
    case MINI_KIND_FIXED: return value.size == field->width;
    case MINI_KIND_BINARY: return !inlined;
    default: return false;
  }
}

static mini_status load_value(mini_read_worker *worker, mini_constant_reader *self,
                              mini_arena *arena) {
  const mini_stored_page *stored = self->stored;
  bool inlined = stored->layout.constant.has_inline_value;
  mini_bytes value = stored->layout.constant.inline_value;
  bool unwrapped = inlined;
  if (!inlined) {
    MINI_TRY(mini_page_fetch_buffer(worker, stored, 0, "the constant", &value));
    unwrapped = unwrap_value(stored->field, value, &value);
  }
  if (!unwrapped || !suits_field(stored->field, value, inlined)) {
    return mini_fail(worker->work.err, MINI_CORRUPT,
                     "the page's constant does not suit the column's type");
  }
  self->value = (mini_bytes){mini_arena_copy(arena, value.data, value.size), value.size};
  return self->value.data ? MINI_OK : mini_arena_failure(arena);
}

static mini_status add_run(mini_buffer *runs, uint64_t rep, uint64_t def, uint64_t count) {
  mini_level_run run;
  memset(&run, 0, sizeof run); /* tables are compared as bytes */
  run.count = count;
  run.rep = (uint16_t)rep;
  run.def = (uint16_t)def;
  return mini_buffer_append(runs, &run, sizeof run);
}

static mini_status parse_inline_runs(mini_bytes rest, mini_buffer *runs, mini_error *err) {
  while (rest.size) {
    uint64_t rep = 0;
    uint64_t def = 0;
    uint64_t count = 0;
    if (!mini_cursor_varint(&rest, &rep) || !mini_cursor_varint(&rest, &def) ||
        !mini_cursor_varint(&rest, &count) || (rep | def) > UINT16_MAX || count == 0) {
      return mini_fail(err, MINI_CORRUPT, "the page's inline levels are malformed");
    }
    MINI_TRY(add_run(runs, rep, def, count));
  }
  return MINI_OK;
}

static mini_status refuse_levels(const mini_read_worker *worker, uint64_t count) {
  return mini_fail(worker->work.err, MINI_LIMIT,
                   "the page's %" PRIu64 " levels are more than max_decoded_bytes allows", count);
}

static mini_status check_level_count(const mini_read_worker *worker, uint64_t count) {
  bool fits = count <= worker->work.max_decoded_bytes / sizeof(uint16_t);
  return fits ? MINI_OK : refuse_levels(worker, count);
}

/* `*count` comes in as the layout states it. `*out` stays NULL if the buffer holds no levels. */
static mini_status load_levels(mini_read_worker *worker, const mini_stored_page *stored,
                               uint32_t buffer, const mini_codec *codec, mini_buffer *scratch,
                               uint64_t *count, const uint16_t **out) {
  mini_bytes block;
  MINI_TRY(mini_page_fetch_buffer(worker, stored, buffer, "a buffer of levels", &block));
  if (!codec) *count = block.size / sizeof(uint16_t);
  if (*count == 0) return MINI_OK;
  MINI_TRY(check_level_count(worker, *count));
  MINI_TRY(mini_levels_decode(&worker->work, codec, block, *count, scratch));
  *out = (const uint16_t *)scratch->data;
  return MINI_OK;
}

static uint32_t level_pair(const uint16_t *rep, const uint16_t *def, uint64_t entry) {
  return (uint32_t)(rep ? rep[entry] : 0) << 16 | (def ? def[entry] : 0);
}

static mini_status runs_from_buffers(mini_read_worker *worker, const mini_constant_reader *self,
                                     mini_buffer *runs) {
  const mini_stored_page *stored = self->stored;
  const mini_constant_layout *layout = &stored->layout.constant;
  uint32_t first = stored->page->buffer_count - 2;
  const uint16_t *rep = NULL;
  const uint16_t *def = NULL;
  uint64_t reps = layout->rep_count;
  uint64_t defs = layout->def_count;
  MINI_TRY(load_levels(worker, stored, first, layout->rep, &worker->rep, &reps, &rep));
  MINI_TRY(load_levels(worker, stored, first + 1, layout->def, &worker->def, &defs, &def));
  if (rep && def && reps != defs) {
    return mini_fail(worker->work.err, MINI_CORRUPT,
                     "the page has %" PRIu64 " repetition and %" PRIu64 " definition levels", reps,
                     defs);
  }
  uint64_t count = mini_max(reps, defs);
  if (count == 0 && self->has_value)
    return add_run(runs, stored->nesting.max_rep, 0, stored->page->rows);
  for (uint64_t start = 0, stop = 0; start < count; start = stop) {
    uint32_t pair = level_pair(rep, def, start);
    while (stop < count && level_pair(rep, def, stop) == pair) stop++;
    MINI_TRY(add_run(runs, pair >> 16, pair & UINT16_MAX, stop - start));
    if (runs->size > worker->work.max_decoded_bytes) return refuse_levels(worker, count);
  }
  return MINI_OK;
}

static mini_status compare_inline_runs(mini_read_worker *worker, mini_bytes inlined,
                                       const mini_buffer *runs) {
  worker->masks.size = 0;
  MINI_TRY(parse_inline_runs(inlined, &worker->masks, worker->work.err));
  if (mini_bytes_equal(mini_buffer_bytes(runs), mini_buffer_bytes(&worker->masks))) return MINI_OK;
  return mini_fail(worker->work.err, MINI_CORRUPT,
                   "the page's levels differ from their inline copy");
}

static mini_status load_runs(mini_read_worker *worker, const mini_constant_reader *self,
                             mini_buffer *runs) {
  const mini_stored_page *stored = self->stored;
  mini_bytes inlined = stored->layout.constant.inline_runs;
  if (stored->page->buffer_count < 2) {
    if (self->has_value ? stored->nesting.max_rep == 0 : stored->nesting.count == 1) {
      return add_run(runs, 0, !self->has_value, stored->page->rows);
    }
    return mini_fail(worker->work.err, MINI_CORRUPT,
                     "the page lacks the levels that its layers need");
  }
  if (inlined.size && !worker->verifying) return parse_inline_runs(inlined, runs, worker->work.err);
  MINI_TRY(runs_from_buffers(worker, self, runs));
  return inlined.size ? compare_inline_runs(worker, inlined, runs) : MINI_OK;
}

/* Numbers the rows. Entries within rows are bounded here, as those of a null type take no memory.
 */
static mini_status place_rows(const mini_read_worker *worker, mini_constant_reader *self) {
  const mini_nesting *nesting = &self->stored->nesting;
  uint64_t rows = 0;
  uint64_t within_rows = 0;
  bool sound = self->run_count > 0 && self->runs[0].rep == nesting->max_rep;
  for (uint64_t i = 0; i < self->run_count; i++) {
    mini_level_run *run = &self->runs[i];
    run->first_row = rows;
    uint64_t *total = run->rep == nesting->max_rep ? &rows : &within_rows;
    *total = mini_add(*total, run->count);
    sound &= run->rep <= nesting->max_rep && run->def <= nesting->max_def &&
             (self->has_value || run->def);
  }
  self->runs[self->run_count] = (mini_level_run){.first_row = rows, .rep = nesting->max_rep};
  if (sound && rows == self->stored->page->rows) return check_level_count(worker, within_rows);
  return mini_fail(worker->work.err, MINI_CORRUPT,
                   "the levels of a page of %s do not describe its %" PRIu64 " rows",
                   self->has_value ? "one value" : "nulls", self->stored->page->rows);
}

/* Asks at once for all the buffers that opening will need, so that they share a round trip. */
static mini_status ask_for_buffers(mini_read_worker *worker, const mini_stored_page *stored) {
  const mini_page *page = stored->page;
  bool has_runs = stored->layout.constant.inline_runs.size && !worker->verifying;
  for (uint32_t i = 0; i < (has_runs ? page->buffer_count % 2 : page->buffer_count); i++) {
    MINI_TRY(mini_fetch_later(worker->fetcher, page->buffers[i].offset, page->buffers[i].size,
                              worker->work.err));
  }
  return MINI_OK;
}

mini_status mini_constant_open(mini_read_worker *worker, const mini_stored_page *stored,
                               mini_arena *arena, mini_constant_reader **out) {
  uint32_t buffers = stored->page->buffer_count;
  if (buffers > 3 || (stored->layout.constant.has_inline_value && buffers % 2)) {
    return mini_fail(worker->work.err, MINI_CORRUPT, "a constant page cannot have %u buffers",
                     buffers);
  }
  if (worker->fetcher->gathering) MINI_TRY(ask_for_buffers(worker, stored));
  mini_constant_reader *self = *out = mini_arena_array(arena, 1, sizeof *self);
  if (!self) return mini_arena_failure(arena);
  self->stored = stored;
  self->has_value = mini_constant_has_value(&stored->layout, stored->page);
  if (self->has_value) MINI_TRY(load_value(worker, self, arena));
  mini_buffer *runs = &worker->list;
  runs->size = 0;
  MINI_TRY(load_runs(worker, self, runs));
  self->run_count = runs->size / sizeof *self->runs;
  self->runs = mini_arena_alloc(arena, runs->size + sizeof *self->runs);
  if (!self->runs) return mini_arena_failure(arena);
  mini_copy(self->runs, runs->data, runs->size);
  return place_rows(worker, self);
}
