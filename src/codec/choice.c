/* Sizes under the light codecs are counted exactly, and those under general compression are
 * measured on a sample. A codec that is slower to read has to win by a margin. */
#include "codec/choice.h"

#include "codec/bitpack.h"
#include "codec/dictionary.h"
#include "codec/fixed_list.h"
#include "codec/packed_struct.h"
#include "codec/rle.h"
#include "codec/value_kernels.h"

enum {
  CHUNK_BYTES = 4096,
  PLAIN_CHUNK_VALUES = 8192, /* more would make a point read decode many levels */
  LZ4_CHUNK_BYTES = 32 << 10,
  ZSTD_CHUNK_BYTES = 256 << 10,
  QUICK_LZ4_CHUNK_BYTES = 8 << 10, /* where nobody asked for compression */
  SAMPLE_BYTES = 64 << 10,
  FEWEST_FOR_DICTIONARY = 32, /* values */
  DICTIONARY_OVERHEAD = 96,   /* its description, and a page buffer's alignment */
  MOST_INDEX_BITS = 17,
  LARGE_DICTIONARY_BYTES = 2 << 20, /* take over half a millisecond to load */
  NEIGHBOURS = 1024,                /* values, among which a large one's items must repeat */
  FEWEST_FSST_BYTES = 8 << 10
};

/* The share of the other's size that each must stay under. */
static const double PACKING_SHARE = 0.98;
static const double RUNS_SHARE = 0.9;
static const double DICTIONARY_SHARE = 0.9;
static const double NARROW_DICTIONARY_SHARE = 0.8; /* values under 8 bytes unpack much faster */
static const double ASKED_COMPRESSION_SHARE = 0.97;
static const double UNASKED_COMPRESSION_SHARE = 0.6;
static const double FSST_TEXT_SHARE = 0.97;
static const double FSST_BINARY_SHARE = 0.8;

typedef struct chooser {
  mini_workspace *work;
  const mini_chunk_request *request;
  const mini_hints *hints;
  mini_scheme scheme; /* that was asked for, or 0 */
  bool plain;         /* compression=none */
  mini_arena *arena;
  mini_choice *out;
} chooser;

/* ---- Light codecs -------------------------------------------------------------------------- */

static uint64_t with_overhead(uint64_t bytes) {
  return bytes + (bytes / CHUNK_BYTES + 1) * MINI_CHUNK_OVERHEAD;
}

static mini_chunk_form plain_form(const chooser *c, mini_codec core, uint64_t count,
                                  uint64_t bytes) {
  uint64_t target = c->hints->chunk_bytes;
  return (mini_chunk_form){.core = core,
                           .count = count,
                           .target_bytes = target ? target : CHUNK_BYTES,
                           .most_values = target ? MINI_MOST_CHUNK_VALUES : PLAIN_CHUNK_VALUES,
                           .bytes = with_overhead(bytes)};
}

static mini_chunk_form flat_form(const chooser *c, const uint8_t *words, uint64_t count,
                                 size_t width) {
  mini_codec core = {.kind = MINI_CODEC_FLAT, .bits = 8 * width};
  mini_chunk_form form = plain_form(c, core, count, count * width);
  form.words = words;
  return form;
}

static mini_chunk_form string_form(const chooser *c, mini_strings strings) {
  size_t width = c->request->values->field->width;
  uint64_t bytes = mini_strings_span(&strings, 0, strings.count).size + strings.count * width;
  mini_codec core = {.kind = MINI_CODEC_VARIABLE, .bits = 8 * width};
  mini_chunk_form form = plain_form(c, core, strings.count, bytes);
  form.strings = strings;
  return form;
}

/* What groups that take `bytes` in all cost, given that levels may cut them short. */
static uint64_t packed_cost(const chooser *c, uint64_t bytes) {
  uint64_t values = c->request->values_per_chunk;
  return values && values < MINI_GROUP ? bytes * MINI_GROUP / mini_floor_pow2(values) : bytes;
}

static uint64_t runs_cost(uint64_t count, uint64_t changes, size_t width) {
  return with_overhead(mini_runs_bound(count, changes) * (width + 1)) +
         count / MINI_MOST_CHUNK_VALUES * MINI_CHUNK_OVERHEAD;
}

/* The forms that some fixed-width values can take. One that they cannot has a `count` of 0. */
typedef struct candidates {
  mini_chunk_form flat;
  mini_chunk_form packed;
  mini_chunk_form runs;
  uint64_t changes;
} candidates;

static mini_status survey(const chooser *c, const uint8_t *words, uint64_t count, size_t width,
                          candidates *out) {
  *out = (candidates){.flat = flat_form(c, words, count, width), .changes = count};
  if (c->plain || count == 0 || !mini_is_word(width)) return MINI_OK;
  uint64_t groups = mini_ceil_div(count, MINI_GROUP);
  uint64_t *changes = mini_arena_array(&c->out->scratch, groups + 1, sizeof *changes);
  if (!changes) return mini_arena_failure(&c->out->scratch);
  const mini_value_kernels *loops = mini_loops(c->work);
  uint64_t any = 0;
  uint64_t packed = 0;
  for (uint64_t i = 0; i < groups; i++) {
    const uint8_t *group = words + i * MINI_GROUP * width;
    mini_word_counts found =
        loops->count(group, mini_min(count - i * MINI_GROUP, MINI_GROUP), width);
    bool differs = i && mini_load(group, width) != mini_load(group - width, width);
    changes[i + 1] = changes[i] + found.changes + differs;
    any |= found.any;
    packed += 8 + mini_group_bytes(mini_bit_length(found.any)) + MINI_CHUNK_OVERHEAD;
  }
  out->changes = changes[groups];

  out->packed = out->flat;
  out->packed.core.kind = MINI_CODEC_INLINE_BITPACK;
  out->packed.core.packed_bits = mini_bit_length(any);
  out->packed.target_bytes = UINT64_MAX;
  out->packed.most_values = MINI_GROUP;
  out->packed.bytes = packed_cost(c, packed);

  if (c->hints->has_rle_threshold &&
      (double)(out->changes + 1) >= c->hints->rle_threshold * (double)count) {
    return MINI_OK;
  }
  out->runs = out->flat;
  out->runs.core.kind = MINI_CODEC_RLE;
  out->runs.changes = changes;
  out->runs.most_values = MINI_MOST_CHUNK_VALUES;
  out->runs.bytes = runs_cost(count, out->changes, width);
  return MINI_OK;
}

static void prefer(mini_chunk_form *best, const mini_chunk_form *other, double share) {
  if (other->count && other->bytes < mini_scale(best->bytes, share)) *best = *other;
}

static mini_chunk_form lightest(const chooser *c, const candidates *forms) {
  mini_chunk_form best = forms->flat;
  prefer(&best, &forms->packed, PACKING_SHARE);
  prefer(&best, &forms->runs, c->hints->has_rle_threshold ? 1 : RUNS_SHARE);
  return best;
}

/* ---- General compression ------------------------------------------------------------------- */

/* Sets `form->bytes` from a chunk, or part of one, in the middle of the page. */
static mini_status measure(const chooser *c, mini_chunk_form *form) {
  mini_chunk_form sampled = *form;
  sampled.target_bytes = mini_min(form->target_bytes, mini_max(SAMPLE_BYTES, form->bytes / 32));
  if (form->core.kind == MINI_CODEC_INLINE_BITPACK) sampled.target_bytes = UINT64_MAX;
  uint64_t room = c->request->format >= MINI_FORMAT_2_2 ? UINT32_MAX : 30000;
  uint64_t count = mini_form_fit(&sampled, 0, room);
  uint64_t start = (form->count - count) / 2 / MINI_GROUP * MINI_GROUP;
  count = mini_form_fit(&sampled, start, room);

  uint32_t sizes[MINI_MAX_VALUE_BUFFERS];
  mini_buffer *trial = &c->work->scratch[MINI_SCRATCH_TRIAL];
  trial->size = 0;
  MINI_TRY(mini_form_encode(c->work, form, start, count, trial, sizes));
  /* Where values differ in size, the sample's bytes say more about its share than their number. */
  double share = (double)count / (double)form->count;
  if (form->core.kind == MINI_CODEC_VARIABLE || form->core.kind == MINI_CODEC_RLE) {
    uint64_t plain = c->work->scratch[MINI_SCRATCH_CHUNK].size;
    if (form->core.kind == MINI_CODEC_RLE) plain += sizes[1];
    share = (double)with_overhead(plain) / (double)form->bytes;
  }
  form->bytes = mini_scale(trial->size + MINI_CHUNK_OVERHEAD, 1 / share);
  return MINI_OK;
}

/* Puts `form` under the compression that was asked for. */
static mini_status compress_form(const chooser *c, mini_chunk_form *form) {
  if (form->count == 0) return MINI_OK;
  form->scheme = c->scheme;
  form->level = c->hints->compression_level;
  if (form->core.kind != MINI_CODEC_INLINE_BITPACK && !c->hints->chunk_bytes) {
    form->target_bytes = c->scheme == MINI_SCHEME_ZSTD ? ZSTD_CHUNK_BYTES : LZ4_CHUNK_BYTES;
    form->most_values = MINI_MOST_CHUNK_VALUES;
  }
  return measure(c, form);
}

static mini_status try_compressed(const chooser *c, mini_chunk_form form, mini_chunk_form *best) {
  if (!c->scheme) return MINI_OK;
  MINI_TRY(compress_form(c, &form));
  prefer(best, &form, best->scheme ? 1 : ASKED_COMPRESSION_SHARE);
  return MINI_OK;
}

static bool can_split(const chooser *c, size_t width) {
  return c->scheme && c->hints->split != MINI_SWITCH_OFF && (width == 4 || width == 8);
}

static mini_chunk_form split_form(mini_chunk_form flat) {
  flat.core.kind = MINI_CODEC_SPLIT;
  return flat;
}

static mini_status best_of(const chooser *c, const candidates *forms, mini_chunk_form *best) {
  *best = lightest(c, forms);
  if (best->core.kind != MINI_CODEC_FLAT) MINI_TRY(try_compressed(c, *best, best));
  MINI_TRY(try_compressed(c, forms->flat, best));
  if (!can_split(c, forms->flat.core.bits / 8)) return MINI_OK;
  return try_compressed(c, split_form(forms->flat), best);
}

/* Decimals are mostly zeros, which no light codec can drop. */
static mini_status try_quick_lz4(const chooser *c, mini_chunk_form *best) {
  const mini_field *field = c->request->values->field;
  if (c->scheme || c->plain || (field->width != 16 && field->width != 32)) return MINI_OK;
  if (best->bytes < CHUNK_BYTES) return MINI_OK;
  mini_chunk_form form = *best;
  form.scheme = MINI_SCHEME_LZ4;
  if (!c->hints->chunk_bytes) form.target_bytes = QUICK_LZ4_CHUNK_BYTES;
  MINI_TRY(measure(c, &form));
  prefer(best, &form, UNASKED_COMPRESSION_SHARE);
  return MINI_OK;
}

/* ---- Dictionaries -------------------------------------------------------------------------- */

static uint64_t index_cost(const chooser *c, uint64_t count, uint64_t changes, unsigned bits) {
  size_t width = bits <= 8 ? 1 : bits <= 16 ? 2 : 4;
  uint64_t group = 8 + mini_group_bytes(bits) + MINI_CHUNK_OVERHEAD;
  uint64_t packed = packed_cost(c, mini_ceil_div(count, MINI_GROUP) * group);
  return mini_min(mini_min(with_overhead(count * width), packed), runs_cost(count, changes, width));
}

/* The most items, costing `item_cost` each, with which a page stays within `budget`. */
static uint64_t most_items(const chooser *c, uint64_t changes, uint64_t item_cost,
                           uint64_t budget) {
  uint64_t count = c->request->values->length;
  if (c->plain || count < FEWEST_FOR_DICTIONARY || count > UINT32_MAX) return 0;
  uint64_t most = 0;
  for (unsigned bits = 0; bits <= MOST_INDEX_BITS; bits++) {
    uint64_t cost = index_cost(c, count, bits ? changes : 0, bits) + DICTIONARY_OVERHEAD;
    if (cost >= budget) break;
    most = mini_max(most, mini_min((uint64_t)1 << bits, (budget - cost) / item_cost));
  }
  uint64_t divisor = c->hints->dictionary_divisor;
  return mini_min(most, count / (divisor ? divisor : 2));
}

/* What a page with a dictionary may take, if it takes `raw` bytes in Arrow and `other` without. */
static uint64_t dictionary_budget(const chooser *c, uint64_t raw, uint64_t other) {
  double ratio = c->hints->dictionary_size_ratio;
  if (ratio > 0) return mini_min(mini_scale(raw, ratio), other);
  const mini_field *field = c->request->values->field;
  bool narrow = field->kind == MINI_KIND_FIXED && field->width < 8;
  return c->scheme ? other : mini_scale(other, narrow ? NARROW_DICTIONARY_SHARE : DICTIONARY_SHARE);
}

/* Makes `count` indices into `items` the choice. */
static mini_status choose_indices(const chooser *c, const uint8_t *indices, uint64_t count,
                                  size_t width, const mini_view *items) {
  mini_choice *out = c->out;
  candidates forms;
  MINI_TRY(survey(c, indices, count, width, &forms));
  MINI_TRY(best_of(c, &forms, &out->form));
  return mini_dictionary_encode(c->work, c->request, items, out->form.bytes, c->arena, &out->block,
                                &out->format);
}

static bool has_dictionary(const chooser *c) { return c->out->format.dictionary_codec != NULL; }

/* Makes a dictionary the choice if it has at most `most` items, and `most_bytes` of binary ones. */
static mini_status try_dictionary(const chooser *c, uint64_t changes, uint64_t most,
                                  uint64_t most_bytes) {
  const mini_view *values = c->request->values;
  mini_distinct *distinct = &c->out->distinct;
  if (most == 0) return MINI_OK;
  bool few = changes < most;
  if (!few) MINI_TRY(mini_distinct_may_be_few(c->work, values, most, &few));
  if (few) MINI_TRY(mini_distinct_find(c->work, values, most, most_bytes, distinct));
  if (!distinct->items) return MINI_OK;
  mini_view items = mini_array_flat_view(distinct->items);
  return choose_indices(c, distinct->indices.data, values->length, distinct->width, &items);
}

static uint64_t dictionary_page_bytes(const chooser *c) {
  return c->out->form.bytes + c->out->block.size + DICTIONARY_OVERHEAD;
}

static void drop_dictionary(const chooser *c) {
  mini_distinct_free(&c->out->distinct);
  c->out->format = (mini_chunk_format){0};
}

/* Makes `form` the choice, unless the dictionary that was chosen is smaller. */
static void settle(const chooser *c, const mini_chunk_form *form) {
  if (has_dictionary(c) && dictionary_page_bytes(c) < form->bytes) return;
  drop_dictionary(c);
  c->out->form = *form;
}

/* ---- By kind of value ---------------------------------------------------------------------- */

static mini_status choose_fixed(const chooser *c) {
  const mini_view *values = c->request->values;
  size_t width = values->field->width;
  const uint8_t *words = mini_list_items(values, 0);
  mini_chunk_form best = flat_form(c, words, values->length, width);
  if (can_split(c, width) && c->hints->split == MINI_SWITCH_ON) {
    c->out->form = split_form(best);
    return compress_form(c, &c->out->form);
  }
  candidates forms;
  MINI_TRY(survey(c, words, values->length, width, &forms));
  mini_chunk_form light = lightest(c, &forms);
  MINI_TRY(try_quick_lz4(c, &light));
  if (width) {
    /* An item counts double, as a cold point read has to load them all. */
    uint64_t budget = dictionary_budget(c, values->length * width, light.bytes);
    uint64_t item_cost = c->scheme || c->hints->dictionary_size_ratio > 0 ? width : 2 * width;
    uint64_t most = most_items(c, forms.changes, item_cost, budget);
    MINI_TRY(try_dictionary(c, forms.changes, most, UINT64_MAX));
  }
  if (c->request->dictionary_or_nothing) return MINI_OK;
  best = light;
  if (c->scheme) MINI_TRY(best_of(c, &forms, &best));
  settle(c, &best);
  return MINI_OK;
}

mini_status mini_choose_fsst(mini_workspace *work, const mini_strings *strings, bool text,
                             const mini_hints *hints, mini_arena *arena, mini_array **coded,
                             const uint8_t **symbols) {
  uint64_t bytes = mini_strings_span(strings, 0, strings->count).size;
  bool asked = hints->compression == MINI_COMPRESSION_FSST && bytes;
  if (!asked && (hints->compression != MINI_COMPRESSION_AUTO || bytes < FEWEST_FSST_BYTES)) {
    return MINI_OK;
  }
  mini_fsst_encoder *encoder;
  double ratio;
  MINI_TRY(mini_fsst_train(strings, arena, &encoder, &ratio));
  uint64_t offsets = strings->count * strings->width;
  uint64_t size = mini_scale(bytes, ratio) + offsets + MINI_FSST_TABLE_BYTES;
  if (!asked && size > mini_scale(bytes + offsets, text ? FSST_TEXT_SHARE : FSST_BINARY_SHARE)) {
    return MINI_OK;
  }
  *symbols = mini_fsst_table(encoder);
  MINI_TRY(mini_byte_array_create(work->context, 2 * bytes, coded));
  MINI_TRY(mini_buffer_reserve(&(*coded)->data, mini_scale(bytes, ratio * 1.1)));
  return mini_fsst_encode(encoder, strings, *coded);
}

/* A point read of a file just opened loads a page's whole dictionary. So unless a hint asks for
 * smaller files, a large one is only for values that repeat often, as the page's first ones show.
 */
static mini_status limit_dictionary(const chooser *c, uint64_t *budget) {
  const mini_view *values = c->request->values;
  const mini_hints *hints = c->hints;
  if (*budget <= LARGE_DICTIONARY_BYTES || values->length < NEIGHBOURS || c->plain || c->scheme ||
      hints->dictionary_size_ratio > 0 || hints->dictionary_divisor ||
      hints->dictionary_compression) {
    return MINI_OK;
  }
  mini_view first = mini_view_slice(values, 0, NEIGHBOURS);
  mini_distinct found;
  MINI_TRY(mini_distinct_find(c->work, &first, NEIGHBOURS - NEIGHBOURS / 8, UINT64_MAX, &found));
  if (!found.items) *budget = LARGE_DICTIONARY_BYTES;
  mini_distinct_free(&found);
  return MINI_OK;
}

static mini_status choose_strings(const chooser *c) {
  const mini_view *values = c->request->values;
  mini_choice *out = c->out;
  mini_strings strings = mini_strings_of_view(values);
  mini_chunk_form best = string_form(c, strings);
  if (values->length && c->hints->compression != MINI_COMPRESSION_FSST) {
    uint64_t budget = dictionary_budget(c, best.bytes, best.bytes);
    uint64_t item_cost = best.bytes / values->length;
    uint64_t most = most_items(c, values->length, item_cost, budget);
    uint64_t indices = index_cost(c, values->length, values->length, mini_bit_length(most / 2));
    uint64_t most_bytes = mini_min(budget - mini_min(indices, budget / 2), INT32_MAX);
    uint64_t allowed = most_bytes;
    MINI_TRY(limit_dictionary(c, &allowed));
    if (allowed < most_bytes) most = mini_min(most, allowed / item_cost);
    MINI_TRY(try_dictionary(c, values->length, most, allowed));
  }
  if (c->request->dictionary_or_nothing) return MINI_OK;
  MINI_TRY(try_compressed(c, best, &best));
  if (!has_dictionary(c)) {
    MINI_TRY(mini_choose_fsst(c->work, &strings, values->field->utf8, c->hints, &out->scratch,
                              &out->coded, &out->symbols));
  }
  if (out->coded) best = string_form(c, mini_strings_of_array(out->coded));
  settle(c, &best);
  return MINI_OK;
}

/* Booleans, fixed lists and packed structs have only one light form. */
static mini_status choose_other(const chooser *c) {
  const mini_view *values = c->request->values;
  const mini_codec *codec;
  uint64_t bytes;
  if (values->field->kind == MINI_KIND_STRUCT) {
    MINI_TRY(mini_packed_describe(values->field, c->arena, &codec, c->work->err));
    bytes = values->length * (codec->bits / 8);
  } else {
    MINI_TRY(mini_list_describe(values, c->arena, &codec, c->work->err));
    bytes = mini_list_size(codec, values->length, 8);
  }
  mini_chunk_form *form = &c->out->form;
  *form = plain_form(c, *codec, values->length, bytes);
  form->view = values;
  if (mini_form_buffer_count(form) > MINI_MAX_VALUE_BUFFERS) {
    return mini_fail(c->work->err, MINI_UNSUPPORTED,
                     "more than %d nested fixed-size lists have null items",
                     MINI_MAX_VALUE_BUFFERS - 1);
  }
  return try_compressed(c, *form, form);
}

mini_status mini_choose(mini_workspace *work, const mini_chunk_request *request, mini_arena *arena,
                        mini_choice *out) {
  const mini_view *values = request->values;
  uint32_t compression = request->hints->compression;
  chooser c = {.work = work,
               .request = request,
               .hints = request->hints,
               .scheme = mini_scheme_of(compression),
               .plain = compression == MINI_COMPRESSION_NONE,
               .arena = arena,
               .out = out};
  *out = (mini_choice){.scratch = mini_arena_empty(work->context),
                       .block = mini_buffer_empty(work->context)};
  if (values->field->kind == MINI_KIND_DICTIONARY) {
    MINI_TRY(choose_indices(&c, mini_list_items(values, 0), values->length, values->field->width,
                            values->children));
  } else if (values->field->kind == MINI_KIND_FIXED) {
    MINI_TRY(choose_fixed(&c));
  } else if (values->field->kind == MINI_KIND_BINARY) {
    MINI_TRY(choose_strings(&c));
  } else if (!request->dictionary_or_nothing) {
    MINI_TRY(choose_other(&c));
  }
  out->made = !request->dictionary_or_nothing || has_dictionary(&c);
  return MINI_OK;
}

void mini_choice_free(mini_choice *choice) {
  mini_array_free(choice->coded);
  mini_buffer_free(&choice->block);
  mini_distinct_free(&choice->distinct);
  mini_arena_free(&choice->scratch);
  choice->coded = NULL;
}
