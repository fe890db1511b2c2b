/* When a page gets a dictionary, and how its block of items is stored.
 *
 * The search for distinct values is given a limit: the most items with which the dictionary and its
 * indices would still beat the page's other form. It stops there, so a column of unique values
 * costs little. All of the policy's constants are here. */
#include "choice/dictionary.h"

#include "choice/old_readers.h"
#include "choice/strings.h"
#include "codec/bitpack.h"
#include "codec/block.h"
#include "codec/dictionary.h"
#include "codec/fixed_list.h"
#include "codec/general.h"

enum {
  FEWEST_FOR_DICTIONARY = 32, /* short values; fewer could not pay for the overhead */
  DICTIONARY_OVERHEAD = 96,   /* its description, and a page buffer's alignment */
  MOST_INDEX_BITS = 17,       /* more items miss the cache, in the search and in every look-up */
  /* A point read of a file just opened loads a page's whole dictionary. */
  SMALL_DICTIONARY_BYTES = 1024,    /* below it, one is not worth compressing */
  LARGE_DICTIONARY_BYTES = 2 << 20, /* take over half a millisecond to load */
  NEIGHBOURS = 1024,                /* values, among which a large one's items must repeat */
  /* Wide strings that are a few values many times over get large pages, since every page would
     store their dictionary again. */
  FEWEST_REPEATS = 8,
  MOST_REPEATED_BYTES = 4 << 20,
  MOST_REPEATED_ITEMS = 3000, /* more repeat too seldom among NEIGHBOURS */
  /* Fewer among MINI_COLUMN_SAMPLES values mean some 250,000 distinct ones, or runs. */
  FEWEST_SAMPLED_REPEATS = 8,
  /* Readers like every page of an Arrow dictionary field to have the same entries. That is given up
     only for this much saving on a page. */
  FEWEST_PRUNED_BYTES = 1 << 20
};

/* The share of the other form's size that a page with a dictionary must stay under. */
static const double DICTIONARY_SHARE = 0.9;
static const double NARROW_DICTIONARY_SHARE = 0.8; /* values under 8 bytes unpack much faster */

bool mini_may_get_dictionary(const mini_field *leaf, const mini_hints *hints) {
  return leaf->storage != MINI_STORED_BLOB && hints->layout != MINI_WANT_FULLZIP &&
         hints->compression != MINI_COMPRESSION_NONE && hints->compression != MINI_COMPRESSION_FSST;
}

bool mini_pruning_pays(const mini_field *leaf, uint64_t bytes, uint64_t saved) {
  return !leaf->ordered && saved >= FEWEST_PRUNED_BYTES && saved >= bytes / 2;
}

/* Among many nulls the sample is thin, and says little unless it shows repeats. */
bool mini_repeats_deserve_large_pages(const mini_tally *sample, uint64_t count,
                                      uint64_t average_bytes) {
  uint64_t most = mini_min(count / FEWEST_REPEATS, MOST_REPEATED_BYTES / average_bytes);
  return sample->more_than[1] > sample->more_than[0] / FEWEST_REPEATS &&
         mini_tally_estimate(sample) <= mini_min(most, MOST_REPEATED_ITEMS);
}

bool mini_seems_unique(const mini_tally *sample) {
  return sample->more_than[1] < FEWEST_SAMPLED_REPEATS;
}

/* ---- The block of items -------------------------------------------------------------------- */

static bool clearly_smaller(uint64_t size, uint64_t before, uint64_t index_bytes) {
  return before > SMALL_DICTIONARY_BYTES && size <= before - before / 8 &&
         before - size >= (before + index_bytes) / 50;
}

/* Bit-packs a flat block of words if that pays. */
static mini_status try_packing(mini_workspace *work, const mini_view *items, uint64_t index_bytes,
                               mini_arena *arena, mini_buffer *block, const mini_codec **codec) {
  size_t width = items->field->width;
  if (items->field->kind != MINI_KIND_FIXED || !mini_is_word(width)) return MINI_OK;
  const uint8_t *words = mini_list_items(items, 0);
  unsigned bits = mini_bit_length(work->kernels->any(words, items->length, width) | 1);
  if (!clearly_smaller(mini_bitpack_size(items->length, width, bits), block->size, index_bytes)) {
    return MINI_OK;
  }
  mini_codec packed = {.kind = MINI_CODEC_BITPACK, .bits = 8 * width, .packed_bits = bits};
  *codec = NULL;
  block->size = 0;
  MINI_TRY(mini_codec_wrap(arena, packed, codec));
  return mini_block_encode(work, *codec, words, items->length, block);
}

static mini_status try_compression(mini_workspace *work, const mini_hints *hints, uint64_t items,
                                   uint64_t index_bytes, mini_arena *arena, mini_buffer *block,
                                   const mini_codec **codec) {
  mini_scheme scheme = mini_scheme_of(hints->dictionary_compression);
  int level = hints->dictionary_compression_level;
  if (!scheme) {
    scheme = mini_scheme_of(hints->compression);
    if (!level) level = hints->compression_level;
  }
  bool asked = scheme != 0;
  if (!asked) {
    if ((*codec)->kind == MINI_CODEC_BITPACK) return MINI_OK;
    if (!clearly_smaller(block->size / 4, block->size, index_bytes)) return MINI_OK;
    scheme = mini_is_long_string(block->size / items) ? MINI_SCHEME_ZSTD : MINI_SCHEME_LZ4;
  }
  if (block->size > INT32_MAX / 2) return MINI_OK; /* LZ4 has a limit */
  mini_buffer *trial = &work->scratch[MINI_SCRATCH_TRIAL];
  trial->size = 0;
  MINI_TRY(mini_compress(work, scheme, level, mini_buffer_bytes(block), trial));
  if (asked ? trial->size >= block->size
            : !clearly_smaller(trial->size, block->size, index_bytes)) {
    return MINI_OK;
  }
  block->size = 0;
  MINI_TRY(mini_buffer_append(block, trial->data, trial->size));
  return mini_codec_compress(arena, scheme, codec);
}

/* Encodes `items` into `block`, and fills in the dictionary's part of `format`. `index_bytes` is
 * about what the rest of the page takes. */
static mini_status encode_block(mini_workspace *work, const mini_chunk_request *request,
                                const mini_view *items, uint64_t index_bytes, mini_arena *arena,
                                mini_buffer *block, mini_chunk_format *format) {
  const mini_hints *hints = request->hints;
  uint32_t wanted =
      hints->dictionary_compression ? hints->dictionary_compression : hints->compression;
  const mini_codec *codec = NULL;
  MINI_TRY(mini_buffer_reset(block, 0));
  MINI_TRY(mini_dictionary_encode(work, items, arena, block, &codec));
  if (wanted != MINI_COMPRESSION_NONE) {
    if (mini_readers_take_packed_dictionaries(request->format) && !mini_scheme_of(wanted)) {
      MINI_TRY(try_packing(work, items, index_bytes, arena, block, &codec));
    }
    MINI_TRY(try_compression(work, hints, items->length, index_bytes, arena, block, &codec));
  }
  format->dictionary_codec = codec;
  format->dictionary_items = items->length;
  format->dictionary = mini_buffer_bytes(block);
  return MINI_OK;
}

/* ---- Whether to have one ------------------------------------------------------------------- */

/* The most items, costing `item_cost` each, with which a page stays within `budget`. */
static uint64_t most_items(const mini_chooser *c, uint64_t changes, uint64_t item_cost,
                           uint64_t budget) {
  uint64_t count = c->request->values->length;
  bool too_few = count < FEWEST_FOR_DICTIONARY && item_cost < SMALL_DICTIONARY_BYTES;
  if (c->plain || too_few || count > UINT32_MAX) return 0;
  uint64_t most = 0;
  for (unsigned bits = 0; bits <= MOST_INDEX_BITS; bits++) {
    uint64_t cost = mini_index_cost(c, count, bits ? changes : 0, bits) + DICTIONARY_OVERHEAD;
    if (cost >= budget) break;
    most = mini_max(most, mini_min((uint64_t)1 << bits, (budget - cost) / item_cost));
  }
  uint64_t divisor = c->hints->dictionary_divisor;
  return mini_min(most, count / (divisor ? divisor : 2));
}

/* What a page with a dictionary may take, if it takes `raw` bytes in Arrow and `other` without. */
static uint64_t dictionary_budget(const mini_chooser *c, uint64_t raw, uint64_t other) {
  double ratio = c->hints->dictionary_size_ratio;
  if (ratio > 0) return mini_min(mini_scale(raw, ratio), other);
  const mini_field *field = c->request->values->field;
  bool narrow = field->kind == MINI_KIND_FIXED && field->width < 8;
  return c->scheme ? other : mini_scale(other, narrow ? NARROW_DICTIONARY_SHARE : DICTIONARY_SHARE);
}

mini_status mini_choose_indices(const mini_chooser *c, mini_rope indices, const mini_view *items) {
  mini_choice *out = c->out;
  mini_word_forms forms;
  out->indices = indices;
  MINI_TRY(mini_survey_words(c, &out->indices, &forms));
  MINI_TRY(mini_best_form(c, &forms, &out->form));
  return encode_block(c->work, c->request, items, out->form.bytes, c->arena, &out->block,
                      &out->format);
}

/* Makes a dictionary the choice if it has at most `most` items, and `most_bytes` of binary ones. */
static mini_status try_dictionary(const mini_chooser *c, uint64_t changes, uint64_t most,
                                  uint64_t most_bytes) {
  const mini_rope *values = c->request->values;
  mini_distinct *distinct = &c->out->distinct;
  if (most == 0) return MINI_OK;
  mini_distinct_limits limits = {.items = most, .bytes = most_bytes};
  bool few = changes < most;
  if (!few) MINI_TRY(mini_distinct_may_be_few(c->work, values, most, &few, &limits.expected));
  if (few)
    MINI_TRY(mini_distinct_find_shared(c->work, values, limits, c->request->threads, distinct));
  if (!distinct->items) return MINI_OK;
  mini_view items = mini_array_flat_view(distinct->items);
  return mini_choose_indices(
      c, mini_rope_of_words(distinct->indices.data, values->length, distinct->width), &items);
}

/* Unless a hint asks for smaller files, a large dictionary is only for values that repeat often, as
 * the page's first ones show.
 */
static mini_status limit_dictionary(const mini_chooser *c, uint64_t *budget) {
  const mini_rope *values = c->request->values;
  const mini_hints *hints = c->hints;
  if (*budget <= LARGE_DICTIONARY_BYTES || values->length < NEIGHBOURS || c->plain || c->scheme ||
      hints->dictionary_size_ratio > 0 || hints->dictionary_divisor ||
      hints->dictionary_compression) {
    return MINI_OK;
  }
  mini_view window;
  MINI_TRY(mini_rope_window(c->work->context, values, (mini_range){0, NEIGHBOURS}, &c->out->joined,
                            &window));
  mini_rope first = mini_rope_of(&window);
  mini_distinct_limits limits = {.items = NEIGHBOURS - NEIGHBOURS / 8, .bytes = UINT64_MAX};
  mini_distinct found;
  MINI_TRY(mini_distinct_find(c->work, &first, limits, &found));
  if (!found.items) *budget = LARGE_DICTIONARY_BYTES;
  mini_distinct_free(&found);
  return MINI_OK;
}

mini_status mini_try_fixed_dictionary(const mini_chooser *c, uint64_t changes,
                                      uint64_t other_bytes) {
  const mini_rope *values = c->request->values;
  size_t width = values->field->width;
  /* An item counts double, as a cold point read has to load them all. */
  uint64_t budget = dictionary_budget(c, values->length * width, other_bytes);
  uint64_t item_cost = c->scheme || c->hints->dictionary_size_ratio > 0 ? width : 2 * width;
  uint64_t most = most_items(c, changes, item_cost, budget);
  return try_dictionary(c, changes, most, UINT64_MAX);
}

mini_status mini_try_string_dictionary(const mini_chooser *c, uint64_t plain_bytes) {
  const mini_rope *values = c->request->values;
  if (values->length == 0 || c->hints->compression == MINI_COMPRESSION_FSST) return MINI_OK;
  uint64_t budget = dictionary_budget(c, plain_bytes, plain_bytes);
  uint64_t item_cost = plain_bytes / values->length;
  uint64_t most = most_items(c, values->length, item_cost, budget);
  uint64_t indices = mini_index_cost(c, values->length, values->length, mini_bit_length(most / 2));
  uint64_t most_bytes = mini_min(budget - mini_min(indices, budget / 2), INT32_MAX);
  uint64_t allowed = most_bytes;
  MINI_TRY(limit_dictionary(c, &allowed));
  if (allowed < most_bytes) most = mini_min(most, allowed / item_cost);
  return try_dictionary(c, values->length, most, allowed);
}

mini_status mini_force_dictionary(const mini_chooser *c) {
  return try_dictionary(c, 0, UINT64_MAX, UINT64_MAX);
}

static uint64_t dictionary_page_bytes(const mini_chooser *c) {
  return c->out->form.bytes + c->out->block.size + DICTIONARY_OVERHEAD;
}

static void drop_dictionary(const mini_chooser *c) {
  mini_distinct_free(&c->out->distinct);
  c->out->format = (mini_chunk_format){0};
}

void mini_settle_form(const mini_chooser *c, const mini_chunk_form *form) {
  if (mini_has_dictionary(c) && dictionary_page_bytes(c) < form->bytes) return;
  drop_dictionary(c);
  c->out->form = *form;
}
