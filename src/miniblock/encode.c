#include "base/cursor.h"
#include "base/error.h"
#include "choice/levels.h"
#include "kernels/crc32c.h"
#include "miniblock/chunk.h"
#include "miniblock/cut.h"
#include "miniblock/miniblock.h"
#include "page/tag.h"

enum { INLINE_INDEX = 2, REP_INDEX = 3 }; /* owned buffers, beside the words and the chunks */

typedef struct encoder {
  const mini_page_input *input;
  mini_encoded_page *page;
  mini_miniblock_layout *layout;
  mini_chunk_encoder *values;
  mini_cuts cuts;
  uint64_t digest; /* of the chunks so far */
} encoder;

static mini_range chunk_of(const mini_buffer *cuts, uint64_t chunk) {
  const uint64_t *positions = (const uint64_t *)cuts->data;
  return (mini_range){positions[chunk], positions[chunk + 1]};
}

static mini_status choose_level_codec(const encoder *self, const uint16_t *levels,
                                      const mini_codec **out) {
  if (!levels) return MINI_OK;
  mini_level_blocks blocks = {.levels = levels,
                              .cuts = (const uint64_t *)self->cuts.levels.data,
                              .count = mini_cuts_count(&self->cuts),
                              .chunked = true,
                              .format = self->input->format,
                              .hints = self->input->hints};
  return mini_levels_choose(self->input->work, &blocks, self->input->arena, out);
}

/* The plan rules this out. But were it wrong, the file must not be finished. */
static mini_status refuse_chunk(const encoder *self, uint64_t bytes) {
  return mini_fail(self->input->work->err, MINI_UNSUPPORTED,
                   "a chunk would take %" PRIu64 " bytes, more than the format can tell", bytes);
}

/* Appends a block of levels, and writes its size at `*header`, which it moves on. */
static mini_status append_levels(const encoder *self, const mini_codec *codec,
                                 const uint16_t *levels, mini_range entries, uint64_t *header) {
  if (!codec) return MINI_OK;
  mini_buffer *out = &self->page->owned[MINI_CHUNKS_BUFFER];
  uint64_t start = out->size;
  MINI_TRY(mini_levels_encode(self->input->work, codec, levels + entries.start,
                              mini_range_size(entries), out));
  if (out->size - start > UINT16_MAX) return refuse_chunk(self, out->size - start);
  mini_store16(out->data + *header, (uint16_t)(out->size - start));
  *header += 2;
  return mini_buffer_pad(out, MINI_CHUNK_ALIGN);
}

/* The tag is not known yet. So the CRC is taken as far as the tag, while the chunk is in cache, and
 * left in its place for seal_chunks() to go on from. */
static mini_status begin_checksum(encoder *self, uint64_t chunk, uint64_t start) {
  mini_buffer *out = &self->page->owned[MINI_CHUNKS_BUFFER];
  uint32_t cpu = self->input->work->context->cpu;
  uint32_t trailer[] = {0, mini_crc32c(cpu, (uint32_t)chunk, out->data + start, out->size - start)};
  self->digest = mini_tag_digest(self->digest, trailer[1]);
  return mini_buffer_append(out, trailer, sizeof trailer);
}

static void seal_chunks(const encoder *self) {
  uint32_t cpu = self->input->work->context->cpu;
  uint32_t tag = self->layout->tag = mini_tag_of(self->digest);
  mini_bytes words = mini_buffer_bytes(&self->page->owned[MINI_WORDS_BUFFER]);
  size_t width = mini_chunk_word_bytes(self->layout);
  uint8_t *end = self->page->owned[MINI_CHUNKS_BUFFER].data;
  for (size_t at = 0; at < words.size; at += width) {
    end += ((mini_load_uint(words.data + at, width) >> 4) + 1) * MINI_CHUNK_ALIGN;
    uint8_t *crc = end - MINI_CHUNK_CHECKSUM_BYTES;
    mini_store32(crc - MINI_CHUNK_TAG_BYTES, tag);
    mini_store32(crc, mini_crc32c(cpu, mini_load32(crc), &tag, sizeof tag));
  }
}

static mini_status append_word(const encoder *self, uint64_t chunk, uint64_t bytes) {
  uint64_t word = (bytes / MINI_CHUNK_ALIGN - 1) << 4;
  if (chunk + 1 < mini_cuts_count(&self->cuts)) {
    word |= mini_bit_length(mini_range_size(chunk_of(&self->cuts.values, chunk))) - 1;
  }
  size_t width = mini_chunk_word_bytes(self->layout);
  if (word >> (8 * width)) return refuse_chunk(self, bytes);
  return mini_buffer_append(&self->page->owned[MINI_WORDS_BUFFER], &word, width);
}

static mini_status append_chunk(encoder *self, uint64_t chunk) {
  const mini_levels *levels = self->input->levels;
  const mini_miniblock_layout *layout = self->layout;
  mini_range entries = chunk_of(&self->cuts.levels, chunk);
  mini_range values = chunk_of(&self->cuts.values, chunk);
  mini_buffer *out = &self->page->owned[MINI_CHUNKS_BUFFER];
  uint64_t start = out->size;
  MINI_TRY(mini_buffer_append_zeros(out, mini_chunk_header_bytes(layout)));
  if (layout->def) mini_store16(out->data + start, (uint16_t)mini_range_size(entries));
  uint64_t header = start + 2;
  MINI_TRY(append_levels(self, layout->rep, levels->rep, entries, &header));
  MINI_TRY(append_levels(self, layout->def, levels->def, entries, &header));
  uint32_t sizes[MINI_MAX_VALUE_BUFFERS];
  MINI_TRY(mini_chunk_encode(self->input->work, self->values, values.start, mini_range_size(values),
                             out, sizes));
  size_t width = mini_chunk_word_bytes(layout);
  for (uint64_t i = 0; i < layout->value_buffers; i++) {
    mini_store_uint(out->data + header + i * width, width, sizes[i]);
  }
  if (layout->chunk_checksums) MINI_TRY(begin_checksum(self, chunk, start));
  return append_word(self, chunk, out->size - start);
}

/* The first chunks tell roughly how large all will be, which saves growing by steps. */
static mini_status append_chunks(encoder *self) {
  enum { SAMPLE = 4 };
  uint64_t count = mini_cuts_count(&self->cuts);
  mini_buffer *out = &self->page->owned[MINI_CHUNKS_BUFFER];
  for (uint64_t chunk = 0; chunk < count; chunk++) {
    if (chunk == SAMPLE) {
      uint64_t expected = out->size / SAMPLE * count;
      uint64_t plain = mini_rope_size(&self->input->values);
      MINI_TRY(mini_buffer_reserve(out, mini_min(expected + expected / 8, plain + plain / 8)));
    }
    MINI_TRY(append_chunk(self, chunk));
  }
  return MINI_OK;
}

static mini_status append_index_entry(const encoder *self, mini_range entries) {
  const uint8_t *starts = self->input->levels->starts;
  uint64_t begun = mini_bits_count(starts, entries.start, mini_range_size(entries));
  bool goes_on = entries.stop < self->input->piece->levels.stop && !mini_bit(starts, entries.stop);
  uint64_t pair[2] = {begun + !mini_bit(starts, entries.start) - goes_on, 0};
  if (goes_on) {
    uint64_t last =
        begun ? mini_bits_select(starts, entries.start, entries.stop, begun - 1) : entries.start;
    pair[1] = entries.stop - last;
  }
  uint8_t varint[10];
  uint8_t *end = mini_put_varint(varint, pair[0] << 1 | goes_on);
  MINI_TRY(mini_buffer_append(&self->page->owned[INLINE_INDEX], varint, (uint64_t)(end - varint)));
  return mini_buffer_append(&self->page->owned[REP_INDEX], pair, sizeof pair);
}

static mini_status add_rep_index(const encoder *self) {
  for (uint64_t chunk = 0; chunk < mini_cuts_count(&self->cuts); chunk++) {
    MINI_TRY(append_index_entry(self, chunk_of(&self->cuts.levels, chunk)));
  }
  self->layout->rep_index_depth = 1;
  self->layout->inline_rep_index = mini_buffer_bytes(&self->page->owned[INLINE_INDEX]);
  mini_page_add_buffer(self->input, self->page, mini_buffer_bytes(&self->page->owned[REP_INDEX]),
                       false);
  return MINI_OK;
}

static mini_status encode_page(encoder *self, const mini_chunk_format *format) {
  const mini_page_input *input = self->input;
  mini_encoded_page *page = self->page;
  page->layout = mini_page_layout(input, MINI_PAGE_MINIBLOCK);
  mini_miniblock_layout *layout = self->layout = &page->layout.miniblock;
  *layout = (mini_miniblock_layout){.values = format->codec,
                                    .dictionary = format->dictionary_codec,
                                    .dictionary_items = format->dictionary_items,
                                    .value_buffers = format->buffer_count,
                                    .items = input->values.length,
                                    .large_chunks = input->format != MINI_FORMAT_2_1,
                                    .inline_dictionary = format->dictionary,
                                    .chunk_checksums = input->checksums};
  MINI_TRY(mini_cut_chunks(input, self->values, &self->cuts));
  MINI_TRY(choose_level_codec(self, input->levels->rep, &layout->rep));
  MINI_TRY(choose_level_codec(self, input->levels->def, &layout->def));
  MINI_TRY(append_chunks(self));
  if (layout->chunk_checksums) seal_chunks(self);
  /* The layout and buffer 0 share the one copy of the words. */
  layout->inline_chunk_meta = mini_buffer_bytes(&page->owned[MINI_WORDS_BUFFER]);
  mini_page_add_buffer(input, page, layout->inline_chunk_meta, false);
  mini_page_add_buffer(input, page, mini_buffer_bytes(&page->owned[MINI_CHUNKS_BUFFER]), true);
  if (layout->dictionary) mini_page_add_buffer(input, page, format->dictionary, false);
  return layout->rep ? add_rep_index(self) : MINI_OK;
}

mini_status mini_miniblock_encode(const mini_page_input *input, mini_chunk_demand demand,
                                  mini_encoded_page *page) {
  mini_buffer empty = mini_buffer_empty(input->work->context);
  encoder self = {.input = input, .page = page, .cuts = {empty, empty}};
  mini_chunk_request request = {.values = &input->values,
                                .hints = input->hints,
                                .format = input->format,
                                .values_per_chunk = mini_values_per_chunk(input),
                                .demand = demand,
                                .threads = input->threads};
  mini_chunk_format format = {0};
  mini_status status =
      mini_chunk_encoder_create(input->work, &request, input->arena, &self.values, &format);
  if (status == MINI_OK && self.values) status = encode_page(&self, &format);
  if (self.values && input->distinct)
    *input->distinct = mini_chunk_encoder_take_distinct(self.values);
  mini_chunk_encoder_free(self.values);
  mini_buffer_free(&self.cuts.levels);
  mini_buffer_free(&self.cuts.values);
  return status;
}
