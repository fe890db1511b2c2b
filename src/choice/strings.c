#include "choice/strings.h"

#include "codec/general.h"
#include "meta/limits.h"

enum {
  FEWEST_FSST_BYTES = 8 << 10, /* fewer would not pay for the symbol table */
  LONG_VALUE_BYTES = 32 << 10, /* with one longer than this, Zstandard is the default */
  SAMPLED_VALUES = 8,
  SAMPLED_BYTES = 16 << 10 /* of each */
};

/* The share of the plain size that each must stay under. Binary values that shrink little are
 * usually compressed already, and are read faster as they are. */
static const double FSST_TEXT_SHARE = 0.97;
static const double FSST_BINARY_SHARE = 0.8;
static const double ASKED_COMPRESSION_SHARE = 0.99;
static const double UNASKED_COMPRESSION_SHARE = 0.97;

bool mini_is_long_string(uint64_t bytes) { return bytes > LONG_VALUE_BYTES; }

mini_status mini_choose_fsst(mini_workspace *work, const mini_rope *strings,
                             const mini_hints *hints, mini_arena *arena, mini_array **coded,
                             const uint8_t **symbols) {
  uint64_t bytes = mini_rope_value_bytes(strings);
  bool asked = hints->compression == MINI_COMPRESSION_FSST && bytes;
  if (!asked && (hints->compression != MINI_COMPRESSION_AUTO || bytes < FEWEST_FSST_BYTES)) {
    return MINI_OK;
  }
  mini_fsst_encoder *encoder;
  double ratio;
  MINI_TRY(mini_fsst_train(strings, arena, &encoder, &ratio));
  uint64_t offsets = strings->length * strings->field->width;
  double share = strings->field->utf8 ? FSST_TEXT_SHARE : FSST_BINARY_SHARE;
  uint64_t size = mini_scale(bytes, ratio) + offsets + MINI_FSST_TABLE_BYTES;
  if (!asked && size > mini_scale(bytes + offsets, share)) return MINI_OK;
  *symbols = mini_fsst_table(encoder);
  MINI_TRY(mini_byte_array_create(work->context, 2 * bytes, coded));
  MINI_TRY(mini_buffer_reserve(&(*coded)->data, mini_scale(bytes, ratio * 1.1)));
  MINI_TRY(mini_array_reserve_offsets(*coded, strings->length));
  for (size_t i = 0; i < strings->strand_count; i++) {
    mini_strings strand = mini_strings_of_view(&mini_rope_strand(strings, i)->values);
    MINI_TRY(mini_fsst_encode(encoder, &strand, *coded));
  }
  return MINI_OK;
}

/* Compressed ÷ plain size, judged by the strings at evenly spaced bytes. It stops once that is
 * down to `enough` even if the rest do not shrink. */
static mini_status sample_ratio(mini_workspace *work, const mini_strings *strings,
                                mini_scheme scheme, double enough, double *ratio) {
  uint64_t bytes = mini_strings_span(strings, 0, strings->count).size;
  mini_buffer *trial = &work->scratch[MINI_SCRATCH_TRIAL];
  *ratio = 1;
  for (uint64_t i = 0; enough < *ratio && i < SAMPLED_VALUES; i++) {
    uint64_t position = mini_strings_offset(strings, 0) + bytes * (2 * i + 1) / SAMPLED_VALUES / 2;
    mini_bytes value = mini_strings_span(strings, mini_strings_find(strings, position), 1);
    if (value.size > SAMPLED_BYTES) {
      const uint8_t *last = value.data + value.size - SAMPLED_BYTES;
      const uint8_t *here = strings->data + position;
      value = (mini_bytes){here < last ? here : last, SAMPLED_BYTES};
    }
    trial->size = 0;
    MINI_TRY(mini_compress(work, scheme, 1, value, trial));
    *ratio += ((double)trial->size / (double)value.size - 1) / SAMPLED_VALUES;
  }
  return MINI_OK;
}

mini_status mini_choose_string_scheme(mini_workspace *work, const mini_strings *strings,
                                      bool has_nulls, const mini_hints *hints,
                                      mini_string_scheme *out) {
  *out = (mini_string_scheme){0};
  uint64_t bytes = mini_strings_span(strings, 0, strings->count).size;
  if (bytes == 0) return MINI_OK;
  uint64_t longest =
      (uint64_t)work->kernels->lengths(strings->offsets, strings->count, strings->width).most;
  mini_scheme scheme = mini_scheme_of(hints->compression);
  double share = scheme ? ASKED_COMPRESSION_SHARE : UNASKED_COMPRESSION_SHARE;
  if (!scheme && (hints->compression != MINI_COMPRESSION_AUTO || !mini_is_long_string(longest))) {
    return MINI_OK;
  }
  /* A reader would refuse, by default, to decompress more. */
  if (longest > MINI_DEFAULT_DECODED_BYTES) return MINI_OK;
  /* Lance fails on a null under LZ4. */
  if (!scheme || has_nulls) scheme = MINI_SCHEME_ZSTD;
  double ratio;
  MINI_TRY(sample_ratio(work, strings, scheme, share, &ratio));
  if (ratio <= share) out->scheme = scheme;
  /* Short strings among long ones can spoil the sample, and yet gain from FSST. */
  out->are_noise = !out->scheme && bytes / strings->count >= SAMPLED_BYTES;
  return MINI_OK;
}
