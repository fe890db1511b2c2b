/* The values are taken a group at a time, so that all scratch stays in the first cache. Whatever
 * makes a value larger comes after the picking: a dictionary is looked up, and FSST undone, only
 * for the values that are kept.
 *
 *   words (numbers and indices)   decoded whole and compacted; or, if few are kept, one by one
 *   booleans                      compacted as bits
 *   strings and wide values       gathered by their positions
 *   fixed lists, packed structs   decoded run by run */
#include "codec/chunk_pick.h"

#include "codec/flat.h"
#include "codec/gather.h"
#include "codec/variable.h"

/* Finding one word in a packed group costs about as much as unpacking and compacting this many. */
enum { WORDS_PER_FETCH = 100 };

typedef struct group {
  mini_workspace *work;
  const mini_chunk_decoder *decoder;
  const mini_chunk *chunk;
  mini_runs runs;
  uint64_t start; /* in the chunk */
  size_t count;
  const uint64_t *keep;
  size_t words; /* of `keep` */
  size_t kept;  /* at least 1 */
} group;

/* May write MINI_SLACK bytes too many. */
static void pick_words(group *g, uint8_t *out) {
  const mini_kernels *kernels = g->work->kernels;
  size_t width = g->decoder->width;
  if (g->kept * WORDS_PER_FETCH <= g->count) {
    uint32_t positions[MINI_GROUP / WORDS_PER_FETCH + 4];
    kernels->mask_positions(g->keep, g->words, positions);
    for (size_t i = 0; i < g->kept; i++) {
      mini_chunk_copy_words(g->work, g->decoder, g->chunk, &g->runs, g->start + positions[i], 1,
                            out + i * width);
    }
    return;
  }
  mini_word_scratch scratch;
  const uint8_t *words =
      mini_chunk_words(g->work, g->decoder, g->chunk, &g->runs, g->start, g->count, &scratch);
  kernels->compact(words, g->count, g->keep, width, out);
}

static mini_status pick_numbers(group *g, mini_array *out) {
  uint8_t *words;
  MINI_TRY(mini_flat_extend(out, g->kept, &words));
  pick_words(g, words);
  return MINI_OK;
}

static mini_status pick_indices(group *g, mini_array *out) {
  mini_word_scratch indices;
  pick_words(g, indices.bytes);
  return mini_dictionary_look_up(g->work, &g->decoder->dictionary, indices.bytes, g->decoder->width,
                                 g->kept, out);
}

static mini_status pick_booleans(const group *g, mini_array *out) {
  uint64_t bits[MINI_GROUP / 64];
  uint64_t packed[MINI_GROUP / 64 + 1];
  for (size_t i = 0; i < g->words; i++) {
    bits[i] = mini_bits_load(g->chunk->buffers[0].data, g->start + 64 * i);
  }
  g->work->kernels->mask_compress(bits, g->keep, g->words, packed);
  return mini_flat_decode((const uint8_t *)packed, 1, 0, g->kept, out);
}

static mini_status pick_wide_values(const group *g, mini_array *out) {
  uint32_t positions[MINI_GROUP + 4];
  g->work->kernels->mask_positions(g->keep, g->words, positions);
  if (g->chunk->regular.first) {
    uint8_t *values;
    MINI_TRY(mini_flat_extend(out, g->kept, &values));
    mini_regular_pick(&g->chunk->regular, g->start, positions, g->kept, values);
    return MINI_OK;
  }
  mini_items items = {.data = g->chunk->buffers[0].data + g->start * g->decoder->width};
  return mini_gather(g->work, &items, positions, g->kept, out);
}

static mini_status pick_strings(const group *g, mini_array *out) {
  const mini_kernels *kernels = g->work->kernels;
  mini_strings strings;
  MINI_TRY(mini_variable_strings(g->work, g->chunk->buffers[0], g->chunk->count, g->decoder->width,
                                 (mini_range){g->start, g->start + g->count}, &strings));
  uint32_t positions[MINI_GROUP + 4];
  kernels->mask_positions(g->keep, g->words, positions);
  mini_extremes lengths = kernels->lengths(strings.offsets, strings.count, strings.width);
  mini_items items = {strings.data, strings.offsets, (uint64_t)lengths.least,
                      (uint64_t)lengths.most};
  if (!g->decoder->fsst) return mini_gather(g->work, &items, positions, g->kept, out);

  mini_buffer *codes = &g->work->scratch[MINI_SCRATCH_TRIAL];
  MINI_TRY(mini_buffer_reset(codes, mini_strings_span(&strings, 0, strings.count).size));
  uint8_t offsets[(MINI_GROUP + 1) * sizeof(uint64_t) + MINI_SLACK];
  mini_store64(offsets, 0);
  kernels->gather_strings(&(mini_string_gather){items.offsets, items.data, strings.width,
                                                items.longest, positions, g->kept,
                                                offsets + strings.width, codes->data, 0});
  mini_strings coded = {codes->data, offsets, strings.width, g->kept};
  return mini_fsst_decode(g->decoder->fsst, &coded, out, g->work->err);
}

static mini_status pick_by_runs(const group *g, mini_array *out) {
  for (mini_range run = {0, 0};
       mini_bits_next_run((const uint8_t *)g->keep, g->count, true, &run);) {
    MINI_TRY(mini_chunk_decode(g->work, g->decoder, g->chunk, g->start + run.start,
                               mini_range_size(run), out));
  }
  return MINI_OK;
}

static mini_status pick_group(group *g, mini_array *out) {
  const mini_codec *core = g->decoder->core;
  if (g->decoder->dictionary.items) return pick_indices(g, out);
  if (g->decoder->has_words && out->field->kind == MINI_KIND_FIXED) return pick_numbers(g, out);
  if (core->kind == MINI_CODEC_VARIABLE) return pick_strings(g, out);
  if (core->kind != MINI_CODEC_FLAT) return pick_by_runs(g, out);
  if (core->bits == 1) return pick_booleans(g, out);
  return out->field->kind == MINI_KIND_FIXED ? pick_wide_values(g, out) : pick_by_runs(g, out);
}

mini_status mini_chunk_pick(mini_workspace *work, const mini_chunk_decoder *decoder,
                            const mini_chunk *chunk, mini_range values, const uint64_t *keep,
                            mini_array *out) {
  assert(values.stop <= chunk->count);
  group g = {work, decoder, chunk, mini_chunk_runs(decoder, chunk), values.start, .keep = keep};
  for (; g.start < values.stop; g.start += g.count, g.keep += g.words) {
    g.count = mini_min(values.stop - g.start, MINI_GROUP);
    g.words = mini_ceil_div(g.count, 64);
    g.kept = work->kernels->mask_count(g.keep, g.words);
    if (g.kept) MINI_TRY(pick_group(&g, out));
  }
  return MINI_OK;
}
