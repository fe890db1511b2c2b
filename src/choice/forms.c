/* Sizes under the light codecs (flat, bit-packed and run-length) are counted exactly, and those
 * under general compression are measured on a sample. A codec that is slower to read has to win by
 * a margin. */
#include "choice/forms.h"

#include "codec/bitpack.h"
#include "codec/rle.h"

/* A point read fetches and decodes a whole chunk. So larger chunks make it slower, and smaller ones
 * cost more in headers and compress less well. */
enum {
  CHUNK_BYTES = 4096,
  PLAIN_CHUNK_VALUES = 8192, /* more would make a point read decode many levels */
  LZ4_CHUNK_BYTES = 32 << 10,
  ZSTD_CHUNK_BYTES = 256 << 10,
  QUICK_LZ4_CHUNK_BYTES = 8 << 10, /* where nobody asked for compression */
  /* Compressed on trial, for each candidate. Smaller samples would understate the gain. */
  SAMPLE_BYTES = 16 << 10,
  MOST_SAMPLES = 8,
  SAMPLED_SHARE = 32 /* of a large page, one part in this many */
};

/* The share of the other's size that each must stay under. Nearer to 1 gives smaller files that are
 * slower to read. */
static const double PACKING_SHARE = 0.98;
static const double RUNS_SHARE = 0.9;
static const double ASKED_COMPRESSION_SHARE = 0.97;
static const double UNASKED_COMPRESSION_SHARE = 0.6;

/* ---- Light codecs -------------------------------------------------------------------------- */

static uint64_t with_overhead(uint64_t bytes) {
  return bytes + (bytes / CHUNK_BYTES + 1) * MINI_CHUNK_OVERHEAD;
}

mini_chunk_form mini_plain_form(const mini_chooser *c, mini_codec core, uint64_t count,
                                uint64_t bytes) {
  uint64_t target = c->hints->chunk_bytes;
  return (mini_chunk_form){.core = core,
                           .count = count,
                           .target_bytes = target ? target : CHUNK_BYTES,
                           .most_values = target ? MINI_MOST_CHUNK_VALUES : PLAIN_CHUNK_VALUES,
                           .bytes = with_overhead(bytes)};
}

mini_chunk_form mini_flat_form(const mini_chooser *c, const mini_rope *words) {
  size_t width = words->field->width;
  mini_codec core = {.kind = MINI_CODEC_FLAT, .bits = 8 * width};
  mini_chunk_form form = mini_plain_form(c, core, words->length, words->length * width);
  form.words = words;
  return form;
}

mini_chunk_form mini_string_form(const mini_chooser *c, mini_strings strings) {
  size_t width = c->request->values->field->width;
  uint64_t bytes = mini_strings_span(&strings, 0, strings.count).size + strings.count * width;
  mini_codec core = {.kind = MINI_CODEC_VARIABLE, .bits = 8 * width};
  mini_chunk_form form = mini_plain_form(c, core, strings.count, bytes);
  form.strings = strings;
  return form;
}

/* What groups that take `bytes` in all cost, given that levels may cut them short. */
static uint64_t packed_cost(const mini_chooser *c, uint64_t bytes) {
  uint64_t values = c->request->values_per_chunk;
  return values && values < MINI_GROUP ? bytes * MINI_GROUP / mini_floor_pow2(values) : bytes;
}

static uint64_t runs_cost(uint64_t count, uint64_t changes, size_t width) {
  return with_overhead(mini_runs_bound(count, changes) * (width + 1)) +
         count / MINI_MOST_CHUNK_VALUES * MINI_CHUNK_OVERHEAD;
}

uint64_t mini_index_cost(const mini_chooser *c, uint64_t count, uint64_t changes, unsigned bits) {
  size_t width = bits <= 8 ? 1 : bits <= 16 ? 2 : 4;
  uint64_t group = 8 + mini_group_bytes(bits) + MINI_CHUNK_OVERHEAD;
  uint64_t packed = packed_cost(c, mini_ceil_div(count, MINI_GROUP) * group);
  return mini_min(mini_min(with_overhead(count * width), packed), runs_cost(count, changes, width));
}

mini_status mini_survey_words(const mini_chooser *c, const mini_rope *words, mini_word_forms *out) {
  uint64_t count = words->length;
  size_t width = words->field->width;
  *out = (mini_word_forms){.flat = mini_flat_form(c, words), .changes = count};
  if (c->plain || count == 0 || !mini_is_word(width)) return MINI_OK;
  uint64_t groups = mini_ceil_div(count, MINI_GROUP);
  uint64_t *changes = mini_arena_array(&c->out->scratch, groups + 1, sizeof *changes);
  if (!changes) return mini_arena_failure(&c->out->scratch);
  const mini_kernels *loops = c->work->kernels;
  uint64_t any = 0;
  uint64_t packed = 0;
  uint64_t last = 0; /* of the group before */
  for (uint64_t i = 0; i < groups; i++) {
    mini_range slots = {i * MINI_GROUP, mini_min((i + 1) * MINI_GROUP, count)};
    const uint8_t *group;
    MINI_TRY(mini_rope_words(words, slots, &c->work->scratch[MINI_SCRATCH_WINDOW], &group));
    mini_word_counts found = loops->count(group, mini_range_size(slots), width);
    bool differs = i && mini_load_uint(group, width) != last;
    last = mini_load_uint(group + (mini_range_size(slots) - 1) * width, width);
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

mini_chunk_form mini_lightest_form(const mini_chooser *c, const mini_word_forms *forms) {
  mini_chunk_form best = forms->flat;
  prefer(&best, &forms->packed, PACKING_SHARE);
  prefer(&best, &forms->runs, c->hints->has_rle_threshold ? 1 : RUNS_SHARE);
  return best;
}

/* ---- General compression ------------------------------------------------------------------- */

/* Where sample `i` of `samples` begins: in the middle of its own equal share of the page. */
static uint64_t sample_start(const mini_chunk_form *form, uint64_t i, uint64_t samples,
                             uint64_t sample_bytes) {
  double half = (double)mini_min(sample_bytes, form->bytes / samples) / (double)form->bytes / 2;
  double place = ((double)i + 0.5) / (double)samples - half;
  if (form->core.kind != MINI_CODEC_VARIABLE)
    return mini_scale(form->count, place) / MINI_GROUP * MINI_GROUP;
  const mini_strings *strings = &form->strings;
  uint64_t bytes = mini_strings_span(strings, 0, strings->count).size;
  return bytes ? mini_strings_find(strings,
                                   mini_strings_offset(strings, 0) + mini_scale(bytes, place))
               : 0;
}

/* Encodes some values on trial. Gives their size, and adds the share of the page that they are. */
static mini_status try_sample(const mini_chooser *c, const mini_chunk_form *form, mini_range values,
                              uint64_t *bytes, double *share) {
  uint32_t sizes[MINI_MAX_VALUE_BUFFERS];
  mini_buffer *trial = &c->work->scratch[MINI_SCRATCH_TRIAL];
  trial->size = 0;
  MINI_TRY(mini_form_encode(c->work, form, values.start, mini_range_size(values), trial, sizes));
  *bytes += trial->size + MINI_CHUNK_OVERHEAD;
  if (form->core.kind != MINI_CODEC_VARIABLE && form->core.kind != MINI_CODEC_RLE) {
    *share += (double)mini_range_size(values) / (double)form->count;
    return MINI_OK;
  }
  /* Where values differ in size, their bytes say more about their share than their number. */
  uint64_t plain = c->work->scratch[MINI_SCRATCH_CHUNK].size;
  if (form->core.kind == MINI_CODEC_RLE) plain += sizes[1];
  *share += (double)with_overhead(plain) / (double)form->bytes;
  return MINI_OK;
}

/* Sets `form->bytes` from samples all over the page, so that no one odd stretch decides. */
static mini_status measure(const mini_chooser *c, mini_chunk_form *form) {
  mini_chunk_form sampled = *form;
  uint64_t each = mini_max(SAMPLE_BYTES, form->bytes / SAMPLED_SHARE / MOST_SAMPLES);
  each = mini_min(form->target_bytes, each);
  if (form->core.kind != MINI_CODEC_INLINE_BITPACK) sampled.target_bytes = each;
  uint64_t samples = mini_min(MOST_SAMPLES, mini_ceil_div(form->bytes, each));
  uint64_t room = c->request->format >= MINI_FORMAT_2_2 ? UINT32_MAX : 30000;
  uint64_t bytes = 0;
  double share = 0;
  mini_range values = {0, 0};
  for (uint64_t i = 0; i < samples; i++) {
    uint64_t start = sample_start(form, i, samples, each);
    if (start < values.stop) continue;
    values = (mini_range){start, start + mini_form_fit(&sampled, start, room)};
    MINI_TRY(try_sample(c, form, values, &bytes, &share));
  }
  form->bytes = mini_scale(bytes, 1 / share);
  return MINI_OK;
}

mini_status mini_compress_form(const mini_chooser *c, mini_chunk_form *form) {
  if (form->count == 0) return MINI_OK;
  form->scheme = c->scheme;
  form->level = c->hints->compression_level;
  if (form->core.kind != MINI_CODEC_INLINE_BITPACK && !c->hints->chunk_bytes) {
    form->target_bytes = c->scheme == MINI_SCHEME_ZSTD ? ZSTD_CHUNK_BYTES : LZ4_CHUNK_BYTES;
    form->most_values = MINI_MOST_CHUNK_VALUES;
  }
  return measure(c, form);
}

mini_status mini_try_compressed(const mini_chooser *c, mini_chunk_form form,
                                mini_chunk_form *best) {
  if (!c->scheme) return MINI_OK;
  MINI_TRY(mini_compress_form(c, &form));
  prefer(best, &form, best->scheme ? 1 : ASKED_COMPRESSION_SHARE);
  return MINI_OK;
}

bool mini_can_split(const mini_chooser *c, size_t width) {
  return c->scheme && c->hints->split != MINI_SWITCH_OFF && (width == 4 || width == 8);
}

mini_chunk_form mini_split_form(mini_chunk_form flat) {
  flat.core.kind = MINI_CODEC_SPLIT;
  return flat;
}

mini_status mini_best_form(const mini_chooser *c, const mini_word_forms *forms,
                           mini_chunk_form *best) {
  *best = mini_lightest_form(c, forms);
  if (best->core.kind != MINI_CODEC_FLAT) MINI_TRY(mini_try_compressed(c, *best, best));
  MINI_TRY(mini_try_compressed(c, forms->flat, best));
  if (!mini_can_split(c, forms->flat.core.bits / 8)) return MINI_OK;
  return mini_try_compressed(c, mini_split_form(forms->flat), best);
}

mini_status mini_try_quick_lz4(const mini_chooser *c, mini_chunk_form *best) {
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
