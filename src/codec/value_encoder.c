#include "codec/fixed_list.h"
#include "codec/general.h"
#include "codec/packed_struct.h"
#include "codec/value_codec.h"

bool mini_values_can_zip(const mini_field *field, uint32_t format) {
  if (field->kind == MINI_KIND_BOOL) return format >= MINI_FORMAT_2_2;
  if (mini_list_holds_null_type(field)) return true;
  if (field->kind == MINI_KIND_FIXED_LIST) return mini_list_plain_width(field) != UINT64_MAX;
  return field->kind != MINI_KIND_DICTIONARY;
}

/* ---- Fixed width --------------------------------------------------------------------------- */

static mini_status encode_booleans(mini_arena *arena, const mini_view *values,
                                   mini_stored_values *out) {
  mini_buffer *bytes = &out->owned->data;
  MINI_TRY(mini_buffer_reserve(bytes, values->length));
  for (uint64_t i = 0; i < values->length; i++) {
    bytes->data[bytes->size++] = mini_bit(values->data, values->offset + i);
  }
  out->width = 1;
  return mini_codec_wrap(arena, (mini_codec){.kind = MINI_CODEC_FLAT, .bits = 8}, &out->codec);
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

mini_status mini_values_encode_fixed(mini_workspace *work, const mini_view *values,
                                     mini_arena *arena, mini_stored_values *out) {
  mini_kind kind = values->field->kind;
  if (kind != MINI_KIND_BOOL && kind != MINI_KIND_STRUCT) {
    MINI_TRY(mini_list_describe(values, arena, &out->codec, work->err));
    out->width = mini_list_size(out->codec, 1, 1);
    if (mini_list_part_count(out->codec) == 1) {
      out->fixed = mini_list_items(values, 0);
      return MINI_OK;
    }
  }
  MINI_TRY(mini_byte_array_create(work->context, 0, &out->owned));
  if (kind == MINI_KIND_BOOL) {
    MINI_TRY(encode_booleans(arena, values, out));
  } else if (kind == MINI_KIND_STRUCT) {
    MINI_TRY(mini_packed_describe(values->field, arena, &out->codec, work->err));
    out->width = out->codec->bits / 8;
    MINI_TRY(mini_packed_encode(out->codec, values, 0, values->length, &out->owned->data));
  } else {
    MINI_TRY(zip_list_parts(values, out));
  }
  out->fixed = out->owned->data.data;
  return MINI_OK;
}

/* ---- Strings ------------------------------------------------------------------------------- */

mini_status mini_values_compress(mini_workspace *work, const mini_strings *strings,
                                 mini_scheme scheme, int level, mini_array **out) {
  MINI_TRY(mini_byte_array_create(work->context, UINT64_MAX, out));
  for (uint64_t i = 0; i < strings->count; i++) {
    mini_bytes value = mini_strings_span(strings, i, 1);
    /* Under Zstandard, no bytes stand for no bytes. */
    if (value.size || scheme == MINI_SCHEME_LZ4) {
      MINI_TRY(mini_compress(work, scheme, level, value, &(*out)->data));
    }
    MINI_TRY(mini_array_end_value(*out));
  }
  return MINI_OK;
}

/* ---- Variable packed structs --------------------------------------------------------------- */

static mini_status append_field(const mini_stored_values *field, uint64_t row, mini_buffer *out) {
  if (!field->variable) {
    return mini_buffer_append(out, field->fixed + row * field->width, field->width);
  }
  mini_bytes value = mini_strings_span(&field->strings, row, 1);
  uint64_t length = value.size;
  MINI_TRY(mini_buffer_append(out, &length, field->width));
  return mini_buffer_append(out, value.data, value.size);
}

mini_status mini_values_pack(mini_workspace *work, const mini_view *values,
                             const mini_stored_values *fields, mini_arena *arena,
                             mini_stored_values *out) {
  uint32_t count = values->field->child_count;
  mini_packed_field *described = mini_arena_array(arena, count, sizeof *described);
  if (!described) return mini_arena_failure(arena);
  for (uint32_t i = 0; i < count; i++) {
    described[i] = (mini_packed_field){fields[i].codec, 8 * fields[i].width, fields[i].variable};
  }
  MINI_TRY(mini_byte_array_create(work->context, UINT64_MAX, &out->owned));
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
  return mini_codec_wrap(arena, codec, &out->codec);
}
