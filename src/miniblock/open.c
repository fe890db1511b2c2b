/* Builds a page's chunk table, from what its layout has inline or else from its buffers. */
#include "base/cursor.h"
#include "base/error.h"
#include "miniblock/chunk.h"
#include "miniblock/table.h"

static mini_status check_layout(const mini_read_worker *worker, const mini_stored_page *stored) {
  const mini_miniblock_layout *layout = &stored->layout.miniblock;
  mini_error *err = worker->work.err;
  bool lists = stored->nesting.max_rep > 0;
  if (!layout->large_chunks && worker->catalog->format == MINI_FORMAT_2_2) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "the page has the draft of format 2.2 that pylance 1.0 wrote, and later "
                     "releases refuse; rewrite the file as 2.1 with the release that wrote it");
  }
  if (layout->large_chunks != (worker->catalog->format == MINI_FORMAT_2_2)) {
    return mini_fail(err, MINI_CORRUPT, "the page's chunk size does not suit the file's version");
  }
  if ((layout->rep != NULL) != lists || layout->rep_index_depth != lists) {
    return mini_fail(err, MINI_CORRUPT, "the page's repetition levels do not suit its layers");
  }
  if (!lists && layout->items != stored->page->rows) {
    return mini_fail(err, MINI_CORRUPT, "the page has %" PRIu64 " values for %" PRIu64 " rows",
                     layout->items, stored->page->rows);
  }
  if (layout->value_buffers == 0 || layout->value_buffers > MINI_MAX_VALUE_BUFFERS) {
    return mini_fail(err, MINI_CORRUPT, "the page claims %" PRIu64 " value buffers in a chunk",
                     layout->value_buffers);
  }
  return mini_page_expect_buffers(stored, 2U + (layout->dictionary != NULL) + lists, err);
}

/* A buffer that the layout may repeat. Verifying reads it regardless, and compares the two. */
static mini_status load(mini_read_worker *worker, const mini_stored_page *stored, uint32_t index,
                        mini_bytes inlined, const char *what, mini_bytes *out) {
  *out = inlined;
  if (inlined.size && !worker->verifying) return MINI_OK;
  MINI_TRY(mini_page_fetch_buffer(worker, stored, index, what, out));
  if (inlined.size == 0 || mini_bytes_equal(inlined, *out)) return MINI_OK;
  return mini_fail(worker->work.err, MINI_CORRUPT, "%s differs from its inline copy", what);
}

static mini_status place_chunks(mini_miniblock_reader *self, mini_bytes words, mini_error *err) {
  const mini_miniblock_layout *layout = &self->stored->layout.miniblock;
  size_t width = mini_chunk_word_bytes(layout);
  uint64_t offset = 0;
  uint64_t value = 0;
  for (uint64_t i = 0; i < self->chunk_count; i++) {
    uint64_t word = mini_load_uint(words.data + i * width, width);
    self->chunks[i] = (mini_chunk_place){offset, value, value, false};
    offset += ((word >> 4) + 1) * MINI_CHUNK_ALIGN;
    if (i + 1 < self->chunk_count) value += (uint64_t)1 << (word & 15);
  }
  self->chunks[self->chunk_count] = (mini_chunk_place){offset, layout->items, layout->items, false};
  uint64_t size = self->stored->page->buffers[MINI_CHUNKS_BUFFER].size;
  if (offset <= size && value <= layout->items) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "the chunk table needs %" PRIu64 " bytes and %" PRIu64
                   " values, where the page has %" PRIu64 " and %" PRIu64,
                   offset, value, size, layout->items);
}

static mini_status load_words(mini_read_worker *worker, mini_miniblock_reader *self,
                              mini_arena *arena) {
  const mini_miniblock_layout *layout = &self->stored->layout.miniblock;
  mini_bytes words;
  MINI_TRY(load(worker, self->stored, MINI_WORDS_BUFFER, layout->inline_chunk_meta,
                "the chunk table", &words));
  self->chunk_count = words.size / mini_chunk_word_bytes(layout);
  uint64_t most = self->stored->page->buffers[MINI_CHUNKS_BUFFER].size / MINI_CHUNK_ALIGN;
  if (self->chunk_count == 0 || self->chunk_count > most ||
      words.size % mini_chunk_word_bytes(layout)) {
    return mini_fail(worker->work.err, MINI_CORRUPT,
                     "the chunk table has %zu bytes, which cannot be right", words.size);
  }
  self->chunks = mini_arena_alloc(arena, (self->chunk_count + 1) * sizeof *self->chunks);
  if (!self->chunks) return mini_arena_failure(arena);
  return place_chunks(self, words, worker->work.err);
}

/* Takes one chunk's entry off either form of the index, as `ends << 1 | goes on`. */
static bool next_index_entry(mini_bytes *index, bool inlined, uint64_t *entry) {
  if (inlined) return mini_cursor_varint(index, entry) && *entry >> 1 <= UINT32_MAX;
  uint64_t ends;
  uint64_t trailer;
  if (!mini_cursor_uint(index, 8, &ends) || !mini_cursor_uint(index, 8, &trailer)) return false;
  *entry = ends << 1 | (trailer != 0);
  return ends <= UINT32_MAX;
}

static bool place_rows(mini_miniblock_reader *self, mini_bytes index, bool inlined) {
  uint64_t ended = 0;
  bool goes_on = false;
  for (uint64_t i = 0; i < self->chunk_count; i++) {
    self->chunks[i].first_row = ended + goes_on;
    self->chunks[i].has_preamble = goes_on;
    uint64_t entry;
    if (!next_index_entry(&index, inlined, &entry) || (goes_on && entry == 0)) return false;
    ended += entry >> 1;
    goes_on = entry & 1;
  }
  /* Some writers leave the last row open, and count it or not. */
  uint64_t rows = self->stored->page->rows;
  self->chunks[self->chunk_count].first_row = rows;
  return index.size == 0 && (ended == rows || ended + goes_on == rows) &&
         self->chunks[self->chunk_count - 1].first_row <= rows;
}

static bool same_index(mini_bytes stored, mini_bytes inlined) {
  uint64_t a;
  uint64_t b;
  while (stored.size && inlined.size) {
    if (!next_index_entry(&stored, false, &a) || !next_index_entry(&inlined, true, &b) || a != b)
      return false;
  }
  return stored.size == inlined.size;
}

static mini_status load_rep_index(mini_read_worker *worker, mini_miniblock_reader *self) {
  const mini_stored_page *stored = self->stored;
  mini_bytes index = stored->layout.miniblock.inline_rep_index;
  bool inlined = index.size && !worker->verifying;
  if (!inlined) {
    mini_bytes copy = index;
    MINI_TRY(mini_page_fetch_buffer(worker, stored, stored->page->buffer_count - 1,
                                    "the repetition index", &index));
    if (copy.size && !same_index(index, copy)) {
      return mini_fail(worker->work.err, MINI_CORRUPT,
                       "the repetition index differs from its inline copy");
    }
  }
  if (place_rows(self, index, inlined)) return MINI_OK;
  return mini_fail(worker->work.err, MINI_CORRUPT,
                   "the repetition index does not add up to %" PRIu64 " rows in %" PRIu64 " chunks",
                   stored->page->rows, self->chunk_count);
}

static mini_status create_decoder(mini_read_worker *worker, mini_miniblock_reader *self,
                                  mini_arena *arena) {
  const mini_miniblock_layout *layout = &self->stored->layout.miniblock;
  mini_chunk_format format = {.codec = layout->values,
                              .buffer_count = (uint32_t)layout->value_buffers,
                              .dictionary_codec = layout->dictionary,
                              .dictionary_items = layout->dictionary_items};
  if (layout->dictionary) {
    MINI_TRY(load(worker, self->stored, MINI_DICTIONARY_BUFFER, layout->inline_dictionary,
                  "the dictionary", &format.dictionary));
  }
  return mini_chunk_decoder_create(&worker->work, self->stored->field, &format, arena,
                                   &self->decoder);
}

/* Asks at once for all the buffers that opening will need, so that they share a round trip. */
static mini_status ask_for_buffers(mini_read_worker *worker, const mini_stored_page *stored) {
  const mini_miniblock_layout *layout = &stored->layout.miniblock;
  const mini_page *page = stored->page;
  for (uint32_t i = 0; i < page->buffer_count; i++) {
    mini_bytes inlined = layout->inline_rep_index;
    if (i == MINI_WORDS_BUFFER) inlined = layout->inline_chunk_meta;
    if (i == MINI_DICTIONARY_BUFFER && layout->dictionary) inlined = layout->inline_dictionary;
    if (i == MINI_CHUNKS_BUFFER || (inlined.size && !worker->verifying)) continue;
    MINI_TRY(mini_fetch_later(worker->fetcher, page->buffers[i].offset, page->buffers[i].size,
                              worker->work.err));
  }
  return MINI_OK;
}

mini_status mini_miniblock_open(mini_read_worker *worker, const mini_stored_page *stored,
                                mini_arena *arena, mini_miniblock_reader **out) {
  MINI_TRY(check_layout(worker, stored));
  if (worker->fetcher->gathering) MINI_TRY(ask_for_buffers(worker, stored));
  mini_miniblock_reader *self = *out = mini_arena_array(arena, 1, sizeof *self);
  if (!self) return mini_arena_failure(arena);
  self->stored = stored;
  MINI_TRY(load_words(worker, self, arena));
  if (stored->nesting.max_rep) MINI_TRY(load_rep_index(worker, self));
  self->chunks_per_row = (double)self->chunk_count / (double)mini_max(stored->page->rows, 1);
  return create_decoder(worker, self, arena);
}

void mini_miniblock_close(mini_miniblock_reader *reader) {
  if (reader) mini_chunk_decoder_free(reader->decoder);
}

mini_shared_array *mini_miniblock_dictionary(const mini_miniblock_reader *reader) {
  return mini_chunk_decoder_dictionary(reader->decoder);
}
