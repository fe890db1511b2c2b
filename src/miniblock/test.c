/* Applies a value test to an open chunk, decoding as little as its codec allows:
 *
 *   dictionary indices    looked up in the verdicts on the dictionary, and never in its items
 *   runs                  one test for each, whose result is then repeated
 *   packed numbers        unpacked at their own width, a group at a time, into the first cache
 *   plain values          tested where they lie
 *   FSST                  undone only for the rows that are still in question
 *
 * The last way also serves a costly test when few rows are in question. */
#include "codec/chunk_pick.h"
#include "miniblock/decode.h"

/* With under one row in this many still in question, those are picked out before they are tested.
 */
enum { ROWS_WORTH_PICKING = 4 };

typedef struct tester {
  const mini_open_chunk *chunk;
  mini_workspace *work;
  const mini_chunk_decoder *decoder;
  const mini_page_test *page;
  const mini_verdicts *verdicts;
} tester;

/* Up to MINI_GROUP numbers or indices. */
static mini_status test_words(const tester *self, const uint8_t *words, size_t count,
                              uint64_t *passed) {
  if (!self->verdicts) {
    mini_view values = {.field = self->page->decoded->field, .length = count, .data = words};
    self->page->test->run(self->page->test, &values, passed);
    return MINI_OK;
  }
  uint64_t items = self->verdicts->dictionary->array.length;
  _Alignas(64) uint32_t numbers[MINI_GROUP + MINI_SLACK / sizeof(uint32_t)];
  MINI_TRY(mini_dictionary_check(self->work, words, self->decoder->width, count, items, numbers));
  self->work->kernels->look_up_bits(numbers, count, (const uint64_t *)self->verdicts->passed.data,
                                    items, passed);
  return MINI_OK;
}

static mini_status test_groups(const tester *self, mini_range values, uint64_t *passed) {
  mini_runs runs = mini_chunk_runs(self->decoder, &self->chunk->values);
  mini_word_scratch scratch;
  for (uint64_t start = values.start; start < values.stop; start += MINI_GROUP) {
    size_t count = mini_min(values.stop - start, MINI_GROUP);
    const uint8_t *words = mini_chunk_words(self->work, self->decoder, &self->chunk->values, &runs,
                                            start, count, &scratch);
    MINI_TRY(test_words(self, words, count, passed + (start - values.start) / 64));
  }
  return MINI_OK;
}

/* Writes a byte for each run, 1 if it passes, and counts those that do. */
static mini_status flag_runs(const tester *self, const mini_runs *runs, uint8_t *flags,
                             uint64_t *passing) {
  memset(flags, 0, runs->lengths.size);
  for (uint64_t start = 0; start < runs->lengths.size; start += MINI_GROUP) {
    size_t count = mini_min(runs->lengths.size - start, MINI_GROUP);
    uint64_t passed[MINI_GROUP / 64];
    uint32_t positions[MINI_GROUP + 4];
    MINI_TRY(test_words(self, runs->words + start * runs->width, count, passed));
    mini_mask_trim(passed, count);
    size_t found = self->work->kernels->mask_positions(passed, mini_ceil_div(count, 64), positions);
    for (size_t i = 0; i < found; i++) flags[start + positions[i]] = 1;
    *passing += found;
  }
  return MINI_OK;
}

/* The flags take the place of the runs' values, and are decoded as those would be. */
static mini_status test_runs(const tester *self, mini_range values, uint64_t *passed) {
  mini_runs runs = mini_chunk_runs(self->decoder, &self->chunk->values);
  mini_buffer *flags = &self->chunk->worker->masks;
  uint64_t passing = 0;
  MINI_TRY(mini_buffer_reset(flags, runs.lengths.size));
  MINI_TRY(flag_runs(self, &runs, flags->data, &passing));
  if (passing == 0 || passing == runs.lengths.size) {
    memset(passed, passing ? 0xff : 0, mini_ceil_div(mini_range_size(values), 64) * sizeof *passed);
    return MINI_OK;
  }
  runs = (mini_runs){.words = flags->data, .lengths = runs.lengths, .width = 1};
  for (uint64_t start = values.start; start < values.stop; start += MINI_GROUP) {
    size_t count = mini_min(values.stop - start, MINI_GROUP);
    uint8_t each[MINI_GROUP + MINI_SLACK];
    mini_rle_decode(self->work, &runs, start, count, each);
    self->work->kernels->in_range(each, count, 1, 1, 0, passed + (start - values.start) / 64);
  }
  return MINI_OK;
}

static mini_status test_picked(const tester *self, mini_range values, const uint64_t *keep,
                               uint64_t kept, uint64_t *passed) {
  const mini_chunk *chunk = &self->chunk->values;
  mini_array *decoded = self->page->decoded;
  if (kept == mini_range_size(values)) {
    MINI_TRY(mini_chunk_decode(self->work, self->decoder, chunk, values.start, kept, decoded));
    mini_page_test_decoded(self->page, passed);
    return MINI_OK;
  }
  uint64_t of_picked[MINI_WINDOW_WORDS];
  MINI_TRY(mini_chunk_pick(self->work, self->decoder, chunk, values, keep, decoded));
  mini_page_test_decoded(self->page, of_picked);
  self->work->kernels->mask_expand(of_picked, keep, mini_ceil_div(mini_range_size(values), 64),
                                   passed);
  return MINI_OK;
}

/* Only the bits of `passed` that are set in `keep`, which `kept` are, have to be right. */
static mini_status test_values(const tester *self, mini_range values, const uint64_t *keep,
                               uint64_t kept, uint64_t *passed) {
  const mini_field *field = self->page->decoded->field;
  const mini_value_test *test = self->page->test;
  if (self->decoder->core->kind == MINI_CODEC_RLE) return test_runs(self, values, passed);
  if (self->verdicts) return test_groups(self, values, passed);
  if (!test->cheap && kept * ROWS_WORTH_PICKING < mini_range_size(values)) {
    return test_picked(self, values, keep, kept, passed);
  }
  if (self->decoder->has_words && field->kind == MINI_KIND_FIXED)
    return test_groups(self, values, passed);
  mini_view plain;
  MINI_TRY(mini_chunk_view(self->work, self->decoder, &self->chunk->values, field, values, &plain));
  if (!plain.data) return test_picked(self, values, keep, kept, passed);
  test->run(test, &plain, passed);
  return MINI_OK;
}

/* Without lists, any definition level but 0 is a null: of the value, or of a struct around it. */
static void heed_nulls(const tester *self, mini_range values, uint64_t *passed) {
  assert(values.start == 0); /* a chunk that has levels is one window */
  uint64_t valid[MINI_WINDOW_WORDS];
  mini_planes_at_most(self->work->kernels, &self->chunk->def, values.stop, 0, valid);
  uint64_t for_nulls = self->page->test->null_passes ? UINT64_MAX : 0;
  for (uint64_t i = 0; i < mini_ceil_div(mini_range_size(values), 64); i++) {
    passed[i] = (passed[i] & valid[i]) | (for_nulls & ~valid[i]);
  }
}

static mini_status test_window(const tester *self, mini_rows rows, mini_range window) {
  uint64_t keep[MINI_WINDOW_WORDS];
  uint64_t passed[MINI_WINDOW_WORDS];
  uint64_t words = mini_ceil_div(mini_range_size(window), 64);
  memset(passed, 0, (words + 1) * sizeof *passed); /* most windows use little of the room */
  mini_rows_to_mask(rows, window, keep);
  uint64_t kept = self->work->kernels->mask_count(keep, words);
  if (kept == 0) return MINI_OK;
  uint64_t first = self->chunk->place->first_row;
  mini_range values = {window.start - first, window.stop - first};
  MINI_TRY(test_values(self, values, keep, kept, passed));
  if (self->chunk->def.words) heed_nulls(self, values, passed);
  for (uint64_t i = 0; i < words; i++) keep[i] &= ~passed[i];
  mini_page_test_reject_some(self->page, window, keep);
  return MINI_OK;
}

mini_status mini_miniblock_test_chunk(const mini_open_chunk *chunk, mini_rows rows,
                                      const mini_page_test *test, const mini_verdicts *verdicts) {
  assert(!chunk->rep.words);
  tester self = {chunk, &chunk->worker->work, chunk->reader->decoder, test, verdicts};
  mini_range held = mini_chunk_rows(chunk->place);
  for (mini_range window = {held.start, held.start};
       mini_rows_next_window(&rows, held.stop, MINI_WINDOW_ROWS, &window);) {
    MINI_TRY(test_window(&self, rows, window));
  }
  return MINI_OK;
}
