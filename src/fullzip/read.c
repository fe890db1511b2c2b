/* Reads a full-zip page, whose rows lie one after another, each with its own levels and values.
 *
 * A row's bytes are found by multiplying if all rows have one size, and otherwise in the page's
 * index. Rows are fetched a span at a time, and parsed into batches of levels and pointers to
 * values. The levels then go to src/repdef, and the values to their codec. Only the wanted rows are
 * fetched, widened to the blocks that their checksums cover. Plain vectors have no levels and no
 * codec, and are read straight into the output. */
#include "base/cursor.h"
#include "base/error.h"
#include "codec/value_codec.h"
#include "fullzip/blocks.h"
#include "fullzip/fullzip.h"

enum {
  SPAN_BYTES = 256 * 1024, /* fetched at a time, so that it is still in cache when it is checked */
  SPAN_ROWS = 4096,
  BATCH_ENTRIES = 256
};

struct mini_fullzip_reader {
  const mini_stored_page *stored;
  mini_value_decoder *decoder;
  size_t word_bytes;
  uint64_t width;     /* of a value, or of its length */
  size_t index_width; /* 0 without an index */
};

static mini_status check_buffers(mini_fullzip_reader *self, mini_error *err) {
  const mini_stored_page *stored = self->stored;
  const mini_page *page = stored->page;
  if (stored->layout.fullzip.variable || stored->nesting.max_rep) {
    MINI_TRY(mini_page_expect_buffers(stored, 2, err));
    uint64_t size = page->buffers[MINI_ROW_INDEX_BUFFER].size;
    uint64_t width = self->index_width = size / mini_add(page->rows, 1);
    if (width && width <= 8 && (width & (width - 1)) == 0 && size % (page->rows + 1) == 0)
      return MINI_OK;
    return mini_fail(err, MINI_CORRUPT,
                     "an index of %" PRIu64 " bytes does not suit %" PRIu64 " rows", size,
                     page->rows);
  }
  if (page->buffer_count != 2)
    MINI_TRY(mini_page_expect_buffers(stored, 1, err)); /* may be indexed */
  uint64_t size = page->buffers[MINI_ZIPPED_BUFFER].size;
  if (mini_mul(page->rows, self->word_bytes + self->width) == size) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "%" PRIu64 " rows of %" PRIu64 " bytes do not make the page's %" PRIu64 " bytes",
                   page->rows, self->word_bytes + self->width, size);
}

mini_status mini_fullzip_open(mini_read_worker *worker, const mini_stored_page *stored,
                              mini_arena *arena, mini_fullzip_reader **out) {
  const mini_fullzip_layout *layout = &stored->layout.fullzip;
  mini_error *err = worker->work.err;
  if (layout->rep_bits > 16 || layout->def_bits > 16 ||
      (stored->nesting.max_rep && !layout->rep_bits) || layout->bits % 8 ||
      (layout->variable && layout->bits != 32 && layout->bits != 64)) {
    return mini_fail(err, MINI_CORRUPT,
                     "the page claims %u + %u bits of levels and %u of each value",
                     layout->rep_bits, layout->def_bits, layout->bits);
  }
  mini_fullzip_reader *self = *out = mini_arena_alloc(arena, sizeof *self);
  if (!self) return mini_arena_failure(arena);
  *self = (mini_fullzip_reader){
      .stored = stored, .word_bytes = mini_control_word_bytes(layout), .width = layout->bits / 8};
  MINI_TRY(check_buffers(self, err));
  MINI_TRY(mini_blocks_check_layout(stored, err));
  return mini_value_decoder_create(stored->field, layout->values, layout->variable, self->width,
                                   arena, &self->decoder, err);
}

/* One read of one page. */
typedef struct unzipper {
  mini_read_worker *worker;
  const mini_fullzip_reader *reader;
  const mini_target *target;
  mini_blocks blocks[2];
  const uint8_t *index; /* from row `index_row` on */
  uint64_t index_row;
  uint64_t rows_done;
  uint64_t rows_in_all; /* 0 if the target held values before */
  /* Entries that are parsed, and not yet appended. */
  size_t entries;
  size_t value_count;
  uint16_t rep[BATCH_ENTRIES + 64];
  uint16_t def[BATCH_ENTRIES + 64];
  mini_bytes values[BATCH_ENTRIES];
} unzipper;

static mini_status load_index(unzipper *self, mini_range rows) {
  size_t width = self->reader->index_width;
  if (width == 0) return MINI_OK;
  self->index_row = rows.start;
  return mini_blocks_fetch(&self->blocks[MINI_ROW_INDEX_BUFFER],
                           (mini_range){rows.start * width, (rows.stop + 1) * width}, &self->index);
}

static uint64_t offset_of(const unzipper *self, uint64_t row) {
  const mini_fullzip_reader *reader = self->reader;
  if (reader->index_width == 0) return row * (reader->word_bytes + reader->width);
  return mini_load_uint(self->index + (row - self->index_row) * reader->index_width,
                        reader->index_width);
}

static mini_status bytes_of(const unzipper *self, mini_range rows, mini_range *out) {
  *out = (mini_range){offset_of(self, rows.start), offset_of(self, rows.stop)};
  if (out->start <= out->stop && out->stop <= self->blocks[MINI_ZIPPED_BUFFER].buffer.size)
    return MINI_OK;
  return mini_fail(self->worker->work.err, MINI_CORRUPT,
                   "the row index gives bytes %" PRIu64 " to %" PRIu64
                   ", which the page does not have",
                   out->start, out->stop);
}

static mini_status flush(unzipper *self) {
  const mini_fullzip_layout *layout = &self->reader->stored->layout.fullzip;
  mini_workspace *work = &self->worker->work;
  size_t entries = self->entries;
  size_t values = self->value_count;
  self->entries = self->value_count = 0;
  memset(self->rep + entries, 0, 64 * sizeof *self->rep); /* kernels read whole words of levels */
  memset(self->def + entries, 0, 64 * sizeof *self->def);
  MINI_TRY(mini_unshred(work, &self->reader->stored->nesting, layout->rep_bits ? self->rep : NULL,
                        layout->def_bits ? self->def : NULL, entries, self->target->leaf));
  if (values == 0) return MINI_OK;
  return mini_values_decode(work, self->reader->decoder, self->values, values,
                            self->target->values);
}

static bool take_value(const mini_fullzip_reader *reader, mini_bytes *rest, bool valid,
                       mini_bytes *out) {
  uint64_t size = reader->width;
  if (reader->stored->layout.fullzip.variable) {
    size = 0;
    if (valid && !mini_cursor_uint(rest, reader->width, &size)) return false;
  }
  if (!mini_cursor_bytes(rest, size, out)) return false;
  if (!valid) *out = (mini_bytes){NULL, 0};
  return true;
}

static bool parse_entry(unzipper *self, mini_bytes *rest, bool starts_row) {
  const mini_stored_page *stored = self->reader->stored;
  uint32_t def_bits = stored->layout.fullzip.def_bits;
  uint64_t word = 0;
  if (!mini_cursor_uint(rest, self->reader->word_bytes, &word)) return false;
  uint64_t rep = word >> def_bits;
  uint16_t def = (uint16_t)(word & mini_low_bits(def_bits));
  if (starts_row ? rep != stored->nesting.max_rep : rep >= stored->nesting.max_rep) return false;
  self->rep[self->entries] = (uint16_t)rep;
  self->def[self->entries++] = def;
  return def > mini_nesting_max_visible(&stored->nesting) ||
         take_value(self->reader, rest, def == 0, &self->values[self->value_count++]);
}

static mini_status parse_row(unzipper *self, mini_bytes rest) {
  bool first = true;
  do {
    if (self->entries == BATCH_ENTRIES) MINI_TRY(flush(self));
    if (!parse_entry(self, &rest, first)) {
      return mini_fail(self->worker->work.err, MINI_CORRUPT,
                       "the entries do not line up with the rows");
    }
    first = false;
  } while (rest.size);
  return MINI_OK;
}

static mini_status read_span(unzipper *self, mini_range rows) {
  mini_range span;
  const uint8_t *data = NULL;
  MINI_TRY(bytes_of(self, rows, &span));
  MINI_TRY(mini_blocks_fetch(&self->blocks[MINI_ZIPPED_BUFFER], span, &data));
  for (uint64_t row = rows.start; row < rows.stop; row++) {
    mini_range bytes;
    MINI_TRY(bytes_of(self, (mini_range){row, row + 1}, &bytes));
    /* Past the span, a later row would have to run backwards. */
    if (bytes.stop > span.stop) return bytes_of(self, (mini_range){row + 1, rows.stop}, &bytes);
    MINI_TRY(
        parse_row(self, (mini_bytes){data + (bytes.start - span.start), mini_range_size(bytes)}));
  }
  return flush(self);
}

/* At most SPAN_ROWS. */
static mini_status read_some_rows(unzipper *self, mini_range rows) {
  const mini_stored_page *stored = self->reader->stored;
  mini_error *err = self->worker->work.err;
  MINI_TRY(mini_page_locate(stored, rows, load_index(self, rows), err));
  for (mini_range span = {rows.start, rows.start}; span.start < rows.stop; span.start = span.stop) {
    MINI_TRY(mini_check_cancel(&self->worker->cancel));
    uint64_t start = offset_of(self, span.start);
    span.stop++;
    while (span.stop < rows.stop && offset_of(self, span.stop + 1) - start <= SPAN_BYTES)
      span.stop++;
    MINI_TRY(mini_page_locate(stored, span, read_span(self, span), err));
    self->rows_done += mini_range_size(span);
    MINI_TRY(mini_array_anticipate(self->target->values, self->rows_done, self->rows_in_all));
  }
  return MINI_OK;
}

/* Plain vectors are read straight into the output. */
static mini_status read_verbatim(unzipper *self, mini_rows rows) {
  const mini_fullzip_reader *reader = self->reader;
  mini_read_worker *worker = self->worker;
  mini_blocks *blocks = &self->blocks[MINI_ZIPPED_BUFFER];
  uint64_t count = mini_rows_total(rows);
  uint8_t *out = NULL;
  MINI_TRY(mini_values_extend(reader->decoder, count, self->target->values, &out));
  MINI_TRY(
      mini_unshred(&worker->work, &reader->stored->nesting, NULL, NULL, count, self->target->leaf));
  uint64_t step = mini_ceil_div(SPAN_BYTES, blocks->block_bytes) * blocks->block_bytes;
  for (size_t i = 0; i < rows.count; i++) {
    uint64_t stop = rows.ranges[i].stop * reader->width;
    for (uint64_t at = rows.ranges[i].start * reader->width; at < stop;) {
      mini_range bytes = {at, mini_min(stop, mini_add(at - at % blocks->block_bytes, step))};
      MINI_TRY(mini_check_cancel(&worker->cancel));
      mini_status status = mini_blocks_fetch_into(blocks, bytes, out);
      if (status != MINI_OK) {
        mini_range held = {bytes.start / reader->width, mini_ceil_div(bytes.stop, reader->width)};
        return mini_page_locate(reader->stored, held, status, worker->work.err);
      }
      out += mini_range_size(bytes);
      at = bytes.stop;
    }
  }
  return MINI_OK;
}

static mini_status plan_reads(unzipper *self, mini_rows rows) {
  bool pending = false;
  for (size_t i = 0; i < rows.count; i++) {
    mini_status status = load_index(self, rows.ranges[i]);
    mini_range bytes;
    if (status == MINI_OK) status = bytes_of(self, rows.ranges[i], &bytes);
    if (status == MINI_OK)
      status = mini_blocks_fetch_later(&self->blocks[MINI_ZIPPED_BUFFER], bytes);
    MINI_TRY(mini_defer_pending(status, &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

mini_status mini_fullzip_read(mini_read_worker *worker, const mini_fullzip_reader *reader,
                              mini_rows rows, const mini_target *target) {
  unzipper self; /* large, and filled in as it goes */
  self.worker = worker;
  self.reader = reader;
  self.target = target;
  self.entries = self.value_count = 0;
  MINI_TRY(mini_blocks_open(worker, reader->stored, !target, self.blocks));
  if (!target) return plan_reads(&self, rows);
  if (reader->word_bytes + reader->index_width == 0 && mini_values_are_verbatim(reader->decoder)) {
    return read_verbatim(&self, rows);
  }
  self.rows_done = 0;
  self.rows_in_all = target->values->length ? 0 : mini_rows_total(rows);
  for (size_t i = 0; i < rows.count; i++) {
    for (uint64_t row = rows.ranges[i].start; row < rows.ranges[i].stop; row += SPAN_ROWS) {
      MINI_TRY(
          read_some_rows(&self, (mini_range){row, mini_min(row + SPAN_ROWS, rows.ranges[i].stop)}));
    }
  }
  return MINI_OK;
}
