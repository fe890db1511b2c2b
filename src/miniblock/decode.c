/* Opens a chunk: checks it, splits it into its parts (see chunk.h) and decodes its levels. */
#include "miniblock/decode.h"

#include "base/cursor.h"
#include "base/error.h"
#include "repdef/unshred.h"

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

static bool split_chunk(mini_open_chunk *self, mini_bytes rest, level_blocks *blocks) {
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
    if (!take_padded(&rest, mini_load_uint(at, width), &self->values.buffers[i])) return false;
  }
  return true;
}

static mini_status decode_levels(mini_open_chunk *self, const level_blocks *blocks) {
  const mini_stored_page *stored = self->reader->stored;
  const mini_miniblock_layout *layout = &stored->layout.miniblock;
  mini_read_worker *worker = self->worker;
  self->rep = self->def = (mini_planes){0};
  if (layout->rep) {
    MINI_TRY(mini_planes_decode(&worker->work, layout->rep, blocks->rep, self->entries,
                                mini_rep_limit(&stored->nesting), &worker->masks, &worker->rep,
                                &self->rep));
  }
  if (!layout->def) return MINI_OK;
  return mini_planes_decode(&worker->work, layout->def, blocks->def, self->entries,
                            mini_def_limit(&stored->nesting), &worker->masks, &worker->def,
                            &self->def);
}

static void invert(uint64_t *mask, uint64_t count) {
  for (uint64_t i = 0; i < count / 64; i++) mask[i] = ~mask[i];
  if (count % 64) mask[count / 64] ^= mini_low_bits(count % 64);
}

/* Finds the entries that begin rows and those that own values, and holds them against the table. */
static mini_status map_entries(mini_open_chunk *self) {
  const mini_nesting *nesting = &self->reader->stored->nesting;
  const mini_kernels *kernels = self->worker->work.kernels;
  self->words = mini_ceil_div(self->entries, 64);
  MINI_TRY(mini_buffer_reset(&self->worker->masks, 2 * self->words * sizeof(uint64_t)));
  self->starts = (uint64_t *)self->worker->masks.data;
  self->visible = self->starts + self->words;
  mini_planes_at_most(kernels, &self->rep, self->entries, (uint16_t)(nesting->max_rep - 1),
                      self->starts);
  invert(self->starts, self->entries);
  mini_planes_at_most(kernels, &self->def, self->entries, mini_nesting_max_visible(nesting),
                      self->visible);
  uint64_t rows = kernels->mask_count(self->starts, self->words);
  uint64_t values = kernels->mask_count(self->visible, self->words);
  const mini_chunk_place *place = self->place;
  bool has_preamble = self->entries ? !(self->starts[0] & 1) : place->has_preamble;
  if (rows == place[1].first_row - place->first_row && values == self->values.count &&
      has_preamble == place->has_preamble) {
    return MINI_OK;
  }
  return mini_fail(self->worker->work.err, MINI_CORRUPT,
                   "the chunk's levels (%" PRIu64 " rows, %" PRIu64
                   " values) do not agree with the page's index (%" PRIu64 " and %" PRIu64 ")",
                   rows, values, place[1].first_row - place->first_row, self->values.count);
}

static mini_status check_chunk(mini_open_chunk *self, uint64_t index, mini_bytes bytes) {
  if (!self->worker->checksums || !self->reader->stored->layout.miniblock.chunk_checksums)
    return MINI_OK;
  bytes.size -= MINI_CHUNK_CHECKSUM_BYTES;
  const uint8_t *crc = bytes.data + bytes.size;
  MINI_TRY(mini_check_checksum(self->worker, bytes, (uint32_t)index, mini_load32(crc), "a chunk"));
  uint32_t tag = self->reader->stored->layout.miniblock.tag;
  if (!tag || mini_load32(crc - MINI_CHUNK_TAG_BYTES) == tag) return MINI_OK;
  return mini_refuse_stray(self->worker, "a chunk");
}

static mini_status open_parts(mini_open_chunk *self, mini_bytes bytes) {
  const mini_miniblock_layout *layout = &self->reader->stored->layout.miniblock;
  mini_read_worker *worker = self->worker;
  self->values.count = self->place[1].first_value - self->place->first_value;
  level_blocks blocks = {0};
  if (!split_chunk(self, bytes, &blocks)) {
    return mini_fail(worker->work.err, MINI_CORRUPT, "a chunk's parts overrun its %zu bytes",
                     bytes.size);
  }
  if (!layout->rep && self->entries != self->values.count) {
    return mini_fail(worker->work.err, MINI_CORRUPT,
                     "a chunk has %" PRIu64 " levels for %" PRIu64 " values", self->entries,
                     self->values.count);
  }
  MINI_TRY(decode_levels(self, &blocks));
  if (layout->rep) MINI_TRY(map_entries(self));
  if (self->values.count == 0) return MINI_OK;
  return mini_chunk_open(&worker->work, self->reader->decoder, &self->values);
}

mini_status mini_miniblock_open_chunk(mini_read_worker *worker, const mini_miniblock_reader *reader,
                                      uint64_t index, mini_bytes bytes, mini_open_chunk *out) {
  out->worker = worker;
  out->reader = reader;
  out->place = &reader->chunks[index];
  MINI_TRY(check_chunk(out, index, bytes));
  return open_parts(out, bytes);
}
