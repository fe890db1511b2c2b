#include "codec/choice.h"
#include "codec/fixed_list.h"
#include "codec/general.h"
#include "codec/packed_struct.h"
#include "codec/value_codec.h"
#include "codec/value_kernels.h"

enum {
  LONG_VALUE_BYTES = 32 << 10, /* with one longer than this, Zstandard is the default */
  SAMPLED_VALUES = 8,
  SAMPLED_BYTES = 16 << 10 /* of each */
};

static const double ASKED_COMPRESSION_SHARE = 0.99;
static const double UNASKED_COMPRESSION_SHARE = 0.97;

typedef struct encoding {
  mini_workspace *work;
  const mini_hints *hints;
  bool has_nulls;
  uint32_t format;
  mini_arena *arena;
} encoding;

bool mini_values_can_zip(const mini_field *field, uint32_t format) {
  if (field->kind == MINI_KIND_BOOL) return format >= MINI_FORMAT_2_2;
  if (mini_list_holds_null_type(field)) return true;
  if (field->kind == MINI_KIND_FIXED_LIST) return mini_list_plain_width(field) != UINT64_MAX;
  return field->kind != MINI_KIND_DICTIONARY;
}

/* ---- Fixed width --------------------------------------------------------------------------- */

static mini_status encode_booleans(const encoding *e, const mini_view *values,
                                   mini_stored_values *out) {
  mini_buffer *bytes = &out->owned->data;
  MINI_TRY(mini_buffer_reserve(bytes, values->length));
  for (uint64_t i = 0; i < values->length; i++) {
    bytes->data[bytes->size++] = mini_bit(values->data, values->offset + i);
  }
  out->width = 1;
  return mini_codec_wrap(e->arena, (mini_codec){.kind = MINI_CODEC_FLAT, .bits = 8}, &out->codec);
}

static mini_status zip_list_parts(const mini_view *values, mini_stored_values *out) {
  uint32_t parts = mini_list_part_count(out->codec);
  MINI_TRY(mini_buffer_reserve(&out->owned->data, mini_mul(values->length, out->width)));
  for (uint64_t i = 0; i < values->length; i++) {
    for (uint32_t part = 0; part < parts; part++) {
      MINI_TRY(
          mini_list_encode(out->codec, values, (mini_range){i, i + 1}, part, &out->owned->data));
    }
  }
  return MINI_OK;
}

static mini_status encode_fixed(const encoding *e, const mini_view *values,
                                mini_stored_values *out) {
  mini_kind kind = values->field->kind;
  if (kind != MINI_KIND_BOOL && kind != MINI_KIND_STRUCT) {
    MINI_TRY(mini_list_describe(values, e->arena, &out->codec, e->work->err));
    out->width = mini_list_size(out->codec, 1, 1);
    if (mini_list_part_count(out->codec) == 1) {
      out->fixed = mini_list_items(values, 0);
      return MINI_OK;
    }
  }
  MINI_TRY(mini_byte_array_create(e->work->context, 0, &out->owned));
  if (kind == MINI_KIND_BOOL) {
    MINI_TRY(encode_booleans(e, values, out));
  } else if (kind == MINI_KIND_STRUCT) {
    MINI_TRY(mini_packed_describe(values->field, e->arena, &out->codec, e->work->err));
    out->width = out->codec->bits / 8;
    MINI_TRY(mini_packed_encode(out->codec, values, 0, values->length, &out->owned->data));
  } else {
    MINI_TRY(zip_list_parts(values, out));
  }
  out->fixed = out->owned->data.data;
  return MINI_OK;
}

/* ---- Strings ------------------------------------------------------------------------------- */

/* Compressed ÷ plain size, judged by the strings at evenly spaced bytes. It stops once that is
 * down to `enough` even if the rest do not shrink. */
static mini_status sample_ratio(const encoding *e, const mini_strings *strings, mini_scheme scheme,
                                double enough, double *ratio) {
  uint64_t bytes = mini_strings_span(strings, 0, strings->count).size;
  mini_buffer *trial = &e->work->scratch[MINI_SCRATCH_TRIAL];
  *ratio = 1;
  for (uint64_t i = 0; i<SAMPLED_VALUES && * ratio> enough; i++) {
    uint64_t position = mini_strings_offset(strings, 0) + bytes * (2 * i + 1) / SAMPLED_VALUES / 2;
    mini_bytes value = mini_strings_span(strings, mini_strings_find(strings, position), 1);
    if (value.size > SAMPLED_BYTES) {
      const uint8_t *last = value.data + value.size - SAMPLED_BYTES;
      const uint8_t *here = strings->data + position;
      value = (mini_bytes){here < last ? here : last, SAMPLED_BYTES};
    }
    trial->size = 0;
    MINI_TRY(mini_compress(e->work, scheme, 1, value, trial));
    *ratio += ((double)trial->size / (double)value.size - 1) / SAMPLED_VALUES;
  }
  return MINI_OK;
}

/* The scheme under which to compress each string, or 0. */
static mini_status choose_scheme(const encoding *e, const mini_strings *strings, mini_scheme *out) {
  *out = (mini_scheme)0;
  if (mini_strings_span(strings, 0, strings->count).size == 0) return MINI_OK;
  uint64_t longest =
      (uint64_t)mini_loops(e->work)->lengths(strings->offsets, strings->count, strings->width).most;
  mini_scheme scheme = mini_scheme_of(e->hints->compression);
  double share = scheme ? ASKED_COMPRESSION_SHARE : UNASKED_COMPRESSION_SHARE;
  if (!scheme && (e->hints->compression != MINI_COMPRESSION_AUTO || longest <= LONG_VALUE_BYTES)) {
    return MINI_OK;
  }
  /* Lance fails on a null under LZ4, and an LZ4 block has a limit. */
  if (!scheme || e->has_nulls || longest > INT32_MAX / 2) scheme = MINI_SCHEME_ZSTD;
  double ratio;
  MINI_TRY(sample_ratio(e, strings, scheme, share, &ratio));
  if (ratio <= share) *out = scheme;
  return MINI_OK;
}

static mini_status compress_each(const encoding *e, const mini_strings *strings, mini_scheme scheme,
                                 mini_array **out) {
  MINI_TRY(mini_byte_array_create(e->work->context, UINT64_MAX, out));
  for (uint64_t i = 0; i < strings->count; i++) {
    mini_bytes value = mini_strings_span(strings, i, 1);
    /* Under Zstandard, no bytes stand for no bytes. */
    if (value.size || scheme == MINI_SCHEME_LZ4) {
      MINI_TRY(mini_compress(e->work, scheme, e->hints->compression_level, value, &(*out)->data));
    }
    MINI_TRY(mini_array_end_value(*out));
  }
  return MINI_OK;
}

static mini_status try_fsst(const encoding *e, bool text, mini_stored_values *out) {
  mini_arena scratch = mini_arena_empty(e->work->context);
  const uint8_t *symbols = NULL;
  mini_status status =
      mini_choose_fsst(e->work, &out->strings, text, e->hints, &scratch, &out->owned, &symbols);
  if (status == MINI_OK && symbols) status = mini_codec_add_fsst(e->arena, symbols, &out->codec);
  mini_arena_free(&scratch);
  return status;
}

static mini_status encode_strings(const encoding *e, const mini_view *values,
                                  mini_stored_values *out) {
  out->variable = true;
  out->width = values->field->width;
  out->strings = mini_strings_of_view(values);
  mini_codec variable = {.kind = MINI_CODEC_VARIABLE, .bits = 8 * out->width};
  mini_scheme scheme;
  MINI_TRY(mini_codec_wrap(e->arena, variable, &out->codec));
  MINI_TRY(choose_scheme(e, &out->strings, &scheme));
  if (scheme) {
    MINI_TRY(compress_each(e, &out->strings, scheme, &out->owned));
    MINI_TRY(mini_codec_compress(e->arena, scheme, &out->codec));
  } else {
    MINI_TRY(try_fsst(e, values->field->utf8, out));
  }
  if (out->owned) out->strings = mini_strings_of_array(out->owned);
  return MINI_OK;
}

/* ---- Variable packed structs --------------------------------------------------------------- */

static mini_status encode_field(const encoding *e, const mini_view *values,
                                mini_stored_values *out) {
  if (values->field->kind == MINI_KIND_BINARY) return encode_strings(e, values, out);
  if (mini_list_plain_width(values->field) != UINT64_MAX) return encode_fixed(e, values, out);
  return mini_fail(e->work->err, MINI_UNSUPPORTED,
                   "field \"%s\" has a type that a packed struct cannot hold",
                   mini_field_path(values->field).text);
}

static mini_status append_field(const mini_stored_values *field, uint64_t row, mini_buffer *out) {
  if (!field->variable) {
    return mini_buffer_append(out, field->fixed + row * field->width, field->width);
  }
  mini_bytes value = mini_strings_span(&field->strings, row, 1);
  uint64_t length = value.size;
  MINI_TRY(mini_buffer_append(out, &length, field->width));
  return mini_buffer_append(out, value.data, value.size);
}

/* `fields` is zeroed, with one for each child; the caller frees what they own. */
static mini_status zip_fields(const encoding *e, const mini_view *values,
                              mini_stored_values *fields, mini_stored_values *out) {
  uint32_t count = values->field->child_count;
  mini_packed_field *described = mini_arena_array(e->arena, count, sizeof *described);
  if (!described) return mini_arena_failure(e->arena);
  for (uint32_t i = 0; i < count; i++) {
    mini_view child = mini_view_slice(&values->children[i], values->offset, values->length);
    MINI_TRY(encode_field(e, &child, &fields[i]));
    described[i] = (mini_packed_field){fields[i].codec, 8 * fields[i].width, fields[i].variable};
  }
  MINI_TRY(mini_byte_array_create(e->work->context, UINT64_MAX, &out->owned));
  mini_buffer *rows = &out->owned->data;
  for (uint64_t row = 0; row < values->length; row++) {
    for (uint32_t i = 0; i < count; i++) MINI_TRY(append_field(&fields[i], row, rows));
    MINI_TRY(mini_array_end_value(out->owned));
  }
  out->variable = true;
  out->width = rows->size > UINT32_MAX ? 8 : 4;
  out->strings = mini_strings_of_array(out->owned);
  mini_codec codec = {
      .kind = MINI_CODEC_VARIABLE_PACKED, .fields = described, .field_count = count};
  return mini_codec_wrap(e->arena, codec, &out->codec);
}

static mini_status encode_struct(const encoding *e, const mini_view *values,
                                 mini_stored_values *out) {
  const mini_field *field = values->field;
  bool simple = true;
  for (uint32_t i = 0; i < field->child_count; i++) {
    simple = simple && field->children[i].kind == MINI_KIND_FIXED;
  }
  if (simple || e->format < MINI_FORMAT_2_2) return encode_fixed(e, values, out);
  mini_stored_values *fields = mini_arena_array(e->arena, field->child_count, sizeof *fields);
  if (!fields) return mini_arena_failure(e->arena);
  mini_status status = zip_fields(e, values, fields, out);
  for (uint32_t i = 0; i < field->child_count; i++) mini_array_free(fields[i].owned);
  return status;
}

mini_status mini_values_encode(mini_workspace *work, const mini_view *values, bool has_nulls,
                               const mini_hints *hints, uint32_t format, mini_arena *arena,
                               mini_stored_values *out) {
  encoding e = {work, hints, has_nulls, format, arena};
  *out = (mini_stored_values){0};
  switch (values->field->kind) {
    case MINI_KIND_BINARY: return encode_strings(&e, values, out);
    case MINI_KIND_STRUCT: return encode_struct(&e, values, out);
    default: return encode_fixed(&e, values, out);
  }
}
