#include "miniblock/decode.h"

#include "base/cursor.h"
#include "base/error.h"
#include "codec/levels.h"
#include "miniblock/chunk.h"
#include "repdef/masks.h"

typedef struct open_chunk {
  mini_reading *reading;
  const mini_miniblock_reader *reader;
  const mini_chunk_place *place; /* the next one marks its end */
  uint64_t entries;
  const uint16_t *rep;
  const uint16_t *def;
  /* With lists: */
  uint64_t *starts;
  uint64_t *visible;
  size_t words;
  mini_chunk values;
} open_chunk;

typedef struct level_blocks {
  mini_bytes rep;
  mini_bytes def;
} level_blocks;

static bool take_padded(mini_bytes *rest, uint64_t size, mini_bytes *out) {
  mini_bytes padded;
  if (!mini_cursor_bytes(rest, mini_round_up(size, MINI_CHUNK_ALIGN), &padded)) return false;
  *out = (mini_bytes){padded.data, size};
  return true;
}

static bool split_chunk(open_chunk *self, mini_bytes rest, level_blocks *blocks) {
  const mini_miniblock_layout *layout = &self->reader->stored->layout.miniblock;
  mini_bytes header;
  if (!mini_cursor_bytes(&rest, mini_chunk_header_bytes(layout), &header)) return false;
  const uint8_t *at = header.data;
  self->entries = layout->rep || layout->def ? mini_load16(at) : self->values.count;
  at += 2;
  if (layout->rep && !take_padded(&rest, mini_load16(at), &blocks->rep)) return false;
  at += layout->rep ? 2 : 0;
  if (layout->def && !take_padded(&rest, mini_load16(at), &blocks->def)) return false;
  at += layout->def ? 2 : 0;
  size_t width = mini_chunk_word_bytes(layout);
  for (uint64_t i = 0; i < layout->value_buffers; i++, at += width) {
    if (!take_padded(&rest, mini_load(at, width), &self->values.buffers[i])) return false;
  }
  return true;
}

static mini_status decode_levels(open_chunk *self, const mini_codec *codec, mini_bytes block,
                                 mini_buffer *scratch, const uint16_t **out) {
  *out = NULL;
  if (!codec) return MINI_OK;
  MINI_TRY(mini_levels_decode(&self->reading->work, codec, block, self->entries, scratch));
  *out = (const uint16_t *)scratch->data;
  return MINI_OK;
}

static uint32_t cpu_of(const open_chunk *self) { return self->reading->work.context->cpu; }

static void invert(uint64_t *mask, uint64_t count) {
  for (uint64_t i = 0; i < count / 64; i++) mask[i] = ~mask[i];
  if (count % 64) mask[count / 64] ^= mini_low_bits(count % 64);
}

/* Finds the entries that begin rows and those that own values, and holds them against the table. */
static mini_status map_entries(open_chunk *self) {
  const mini_nesting *nesting = &self->reader->stored->nesting;
  const mini_kernels *kernels = self->reading->work.kernels;
  self->words = mini_ceil_div(self->entries, 64);
  MINI_TRY(mini_buffer_reset(&self->reading->masks, 2 * self->words * sizeof(uint64_t)));
  self->starts = (uint64_t *)self->reading->masks.data;
  self->visible = self->starts + self->words;
  kernels->levels_at_most(self->rep, self->entries, (uint16_t)(nesting->max_rep - 1), self->starts);
  invert(self->starts, self->entries);
  /* Without definition levels all are visible, as no repetition level is above UINT16_MAX. */
  kernels->levels_at_most(self->def ? self->def : self->rep, self->entries,
                          self->def ? mini_nesting_max_visible(nesting) : UINT16_MAX,
                          self->visible);
  uint64_t rows = mini_mask_count(cpu_of(self), self->starts, self->words);
  uint64_t values = mini_mask_count(cpu_of(self), self->visible, self->words);
  const mini_chunk_place *place = self->place;
  bool has_preamble = self->entries ? !(self->starts[0] & 1) : place->has_preamble;
  if (rows == place[1].first_row - place->first_row && values == self->values.count &&
      has_preamble == place->has_preamble) {
    return MINI_OK;
  }
  return mini_fail(self->reading->work.err, MINI_CORRUPT,
                   "the chunk's levels (%" PRIu64 " rows, %" PRIu64
                   " values) do not agree with the page's index (%" PRIu64 " and %" PRIu64 ")",
                   rows, values, place[1].first_row - place->first_row, self->values.count);
}

static mini_status check_chunk(open_chunk *self, uint64_t index, mini_bytes bytes) {
  if (!self->reading->checksums || !self->reader->stored->layout.miniblock.chunk_checksums)
    return MINI_OK;
  bytes.size -= MINI_CHUNK_CHECKSUM_BYTES;
  return mini_check_checksum(self->reading, bytes, (uint32_t)index,
                             mini_load32(bytes.data + bytes.size), "a chunk");
}

static mini_status open_parts(open_chunk *self, mini_bytes bytes) {
  const mini_miniblock_layout *layout = &self->reader->stored->layout.miniblock;
  mini_reading *reading = self->reading;
  self->values.count = self->place[1].first_value - self->place->first_value;
  level_blocks blocks = {0};
  if (!split_chunk(self, bytes, &blocks)) {
    return mini_fail(reading->work.err, MINI_CORRUPT, "a chunk's parts overrun its %zu bytes",
                     bytes.size);
  }
  if (!layout->rep && self->entries != self->values.count) {
    return mini_fail(reading->work.err, MINI_CORRUPT,
                     "a chunk has %" PRIu64 " levels for %" PRIu64 " values", self->entries,
                     self->values.count);
  }
  MINI_TRY(decode_levels(self, layout->rep, blocks.rep, &reading->rep, &self->rep));
  MINI_TRY(decode_levels(self, layout->def, blocks.def, &reading->def, &self->def));
  if (self->rep) MINI_TRY(map_entries(self));
  if (self->values.count == 0) return MINI_OK;
  return mini_chunk_open(&reading->work, self->reader->decoder, &self->values);
}

/* The entry at which `row` begins, or the end of the chunk that is nearer to it. */
static uint64_t entry_of(const open_chunk *self, uint64_t row) {
  if (row < self->place->first_row) return 0;
  if (row >= self->place[1].first_row) return self->entries;
  row -= self->place->first_row;
  return self->rep ? mini_mask_select(cpu_of(self), self->starts, self->words, row) : row;
}

static uint64_t values_before(const open_chunk *self, uint64_t entry) {
  if (!self->rep) return entry;
  if (entry == self->entries) return self->values.count;
  return mini_mask_count(cpu_of(self), self->visible, entry / 64) +
         mini_popcount(self->visible[entry / 64] & mini_low_bits(entry % 64));
}

static mini_status append_rows(const open_chunk *self, mini_range rows, const mini_target *target) {
  mini_workspace *work = &self->reading->work;
  uint64_t start = entry_of(self, rows.start);
  uint64_t stop = entry_of(self, rows.stop);
  MINI_TRY(mini_unshred(work, &self->reader->stored->nesting, self->rep ? self->rep + start : NULL,
                        self->def ? self->def + start : NULL, stop - start, target->leaf));
  uint64_t first = values_before(self, start);
  uint64_t count = values_before(self, stop) - first;
  if (count == 0) return MINI_OK;
  return mini_chunk_decode(work, self->reader->decoder, &self->values, first, count,
                           target->values);
}

static mini_status decode(open_chunk *self, uint64_t index, mini_bytes bytes, mini_rows *rows,
                          const mini_target *target) {
  MINI_TRY(check_chunk(self, index, bytes));
  MINI_TRY(open_parts(self, bytes));
  const mini_chunk_place *next = self->place + 1;
  while (rows->count && rows->ranges->start < next->first_row) {
    MINI_TRY(append_rows(self, *rows->ranges, target));
    if (rows->ranges->stop + next->has_preamble > next->first_row) break; /* goes on in the next */
    rows->ranges++;
    rows->count--;
  }
  return MINI_OK;
}

mini_status mini_miniblock_decode(mini_reading *reading, const mini_miniblock_reader *reader,
                                  uint64_t index, mini_bytes bytes, mini_rows *rows,
                                  const mini_target *target) {
  open_chunk self; /* large, and filled in as it is opened */
  self.reading = reading;
  self.reader = reader;
  self.place = &reader->chunks[index];
  mini_status status = decode(&self, index, bytes, rows, target);
  if (status == MINI_OK) return MINI_OK;
  mini_range held = {self.place->first_row - self.place->has_preamble, self.place[1].first_row};
  return mini_page_locate(reader->stored, held, status, reading->work.err);
}
