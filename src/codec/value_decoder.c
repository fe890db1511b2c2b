#include "base/cursor.h"
#include "codec/fixed_list.h"
#include "codec/general.h"
#include "codec/packed_struct.h"
#include "codec/value_codec.h"

/* Packed structs inside one another; each level keeps a batch of rows on the stack. */
enum { DEEPEST_PACKING = 8, ROWS_AT_ONCE = 64 };

struct mini_value_decoder {
  const mini_codec *codec;
  bool variable;
  bool verbatim;
  uint64_t width;
  mini_fsst_decoder *fsst;
  mini_value_decoder *fields; /* of a variable packed struct */
};

static mini_status prepare(mini_value_decoder *decoder, const mini_field *field, unsigned depth,
                           mini_arena *arena, mini_error *err);

static mini_status prepare_fixed(mini_value_decoder *decoder, const mini_field *field,
                                 mini_error *err) {
  const mini_codec *codec = decoder->codec;
  bool packed = codec->kind == MINI_CODEC_PACKED;
  if (!(packed ? mini_packed_suits(codec, field) : mini_list_suits(codec, field, true))) {
    return mini_codec_misfit_field(err, codec, field);
  }
  uint64_t width = packed ? codec->bits / 8 : mini_list_size(codec, 1, 1);
  if (width != decoder->width) {
    return mini_fail(err, MINI_CORRUPT,
                     "values are said to have %" PRIu64 " bytes, but their codec gives %" PRIu64,
                     decoder->width, width);
  }
  const mini_codec *items = codec;
  while (items->kind == MINI_CODEC_FIXED_LIST && !items->has_validity) items = items->inner;
  decoder->verbatim = items->kind == MINI_CODEC_FLAT && mini_list_plain_width(field) == width;
  return MINI_OK;
}

static mini_status prepare_fields(mini_value_decoder *decoder, const mini_field *field,
                                  unsigned depth, mini_arena *arena, mini_error *err) {
  const mini_codec *codec = decoder->codec;
  if (field->kind != MINI_KIND_STRUCT || codec->field_count != field->child_count) {
    return mini_codec_misfit_field(err, codec, field);
  }
  if (depth == DEEPEST_PACKING) {
    return mini_fail(err, MINI_UNSUPPORTED, "packed structs nest more than %u deep", depth);
  }
  decoder->fields = mini_arena_array(arena, codec->field_count, sizeof *decoder->fields);
  if (!decoder->fields) return mini_arena_failure(arena);
  for (size_t i = 0; i < codec->field_count; i++) {
    const mini_packed_field *part = &codec->fields[i];
    if (part->bits % 8) return mini_codec_misfit(err, codec, "a field that is not whole bytes");
    decoder->fields[i] = (mini_value_decoder){
        .codec = part->codec, .variable = part->variable, .width = part->bits / 8};
    MINI_TRY(prepare(&decoder->fields[i], &field->children[i], depth + 1, arena, err));
  }
  return MINI_OK;
}

static mini_status prepare(mini_value_decoder *decoder, const mini_field *field, unsigned depth,
                           mini_arena *arena, mini_error *err) {
  const mini_codec *codec = decoder->codec;
  if (!decoder->variable) return prepare_fixed(decoder, field, err);
  if (decoder->width != 4 && decoder->width != 8) {
    return mini_fail(err, MINI_CORRUPT, "values have lengths of %" PRIu64 " bytes, not 4 or 8",
                     decoder->width);
  }
  if (codec->kind == MINI_CODEC_VARIABLE_PACKED) {
    return prepare_fields(decoder, field, depth, arena, err);
  }
  /* Lance undoes only the outer codec, so what a second one would mean is not settled. */
  bool wrapped = codec->kind == MINI_CODEC_FSST || codec->kind == MINI_CODEC_GENERAL;
  if (field->kind != MINI_KIND_BINARY ||
      (wrapped ? codec->inner : codec)->kind != MINI_CODEC_VARIABLE) {
    return mini_codec_misfit_field(err, codec, field);
  }
  if (codec->kind != MINI_CODEC_FSST) return MINI_OK;
  return mini_fsst_decoder_create(codec->symbols, arena, &decoder->fsst, err);
}

mini_status mini_value_decoder_create(const mini_field *field, const mini_codec *codec,
                                      bool variable, uint64_t width, mini_arena *arena,
                                      mini_value_decoder **out, mini_error *err) {
  *out = NULL;
  mini_value_decoder *decoder = mini_arena_alloc(arena, sizeof *decoder);
  if (!decoder) return mini_arena_failure(arena);
  *decoder = (mini_value_decoder){.codec = codec, .variable = variable, .width = width};
  MINI_TRY(prepare(decoder, field, 0, arena, err));
  *out = decoder;
  return MINI_OK;
}

/* Splits one field off the front of each row that is not null. */
static mini_status cut_field(const mini_value_decoder *field, mini_bytes *rows, size_t count,
                             mini_bytes *parts, mini_error *err) {
  for (size_t i = 0; i < count; i++) {
    parts[i] = (mini_bytes){NULL, 0};
    if (!rows[i].data) continue;
    uint64_t size = field->width;
    if ((field->variable && !mini_cursor_uint(&rows[i], field->width, &size)) ||
        !mini_cursor_bytes(&rows[i], size, &parts[i])) {
      return mini_fail(err, MINI_CORRUPT, "a packed row ends inside one of its fields");
    }
  }
  return MINI_OK;
}

/* A row is its fields in order, each variable one behind its length. */
static mini_status decode_rows(mini_workspace *work, const mini_value_decoder *decoder,
                               const mini_bytes *values, size_t count, mini_array *out) {
  mini_bytes rows[ROWS_AT_ONCE];
  mini_bytes parts[ROWS_AT_ONCE];
  memcpy(rows, values, count * sizeof *rows);
  for (size_t i = 0; i < decoder->codec->field_count; i++) {
    MINI_TRY(cut_field(&decoder->fields[i], rows, count, parts, work->err));
    MINI_TRY(mini_values_decode(work, &decoder->fields[i], parts, count, &out->children[i]));
    MINI_TRY(mini_validity_append(&out->children[i].validity, NULL, 0, count));
  }
  for (size_t i = 0; i < count; i++) {
    if (rows[i].data && rows[i].size) {
      return mini_fail(work->err, MINI_CORRUPT,
                       "a packed row has %" PRIu64 " bytes after its last field",
                       (uint64_t)rows[i].size);
    }
  }
  out->length += count;
  return MINI_OK;
}

static mini_status copy_verbatim(uint64_t width, const mini_bytes *values, size_t count,
                                 mini_array *out) {
  uint8_t *at;
  MINI_TRY(mini_list_extend(out, count, &at));
  for (size_t i = 0; i < count; i++, at += width) {
    if (values[i].data) {
      memcpy(at, values[i].data, width);
    } else {
      memset(at, 0, width);
    }
  }
  return MINI_OK;
}

static mini_status copy_strings(const mini_bytes *values, size_t count, mini_array *out) {
  uint64_t size = 0;
  for (size_t i = 0; i < count; i++) size = mini_add(size, values[i].data ? values[i].size : 0);
  MINI_TRY(mini_array_check_reach(out, mini_add(out->data.size, size)));
  MINI_TRY(mini_buffer_reserve(&out->data, size));
  MINI_TRY(mini_array_reserve_offsets(out, count));
  size_t width = out->field->width;
  for (size_t i = 0; i < count; i++) {
    if (values[i].data) {
      memcpy(mini_buffer_end(&out->data), values[i].data, values[i].size);
      out->data.size += values[i].size;
    }
    mini_store_uint(mini_buffer_end(&out->offsets), width, out->data.size);
    out->offsets.size += width;
  }
  out->length += count;
  return MINI_OK;
}

static mini_status decode_one(mini_workspace *work, const mini_value_decoder *decoder,
                              mini_bytes value, mini_array *out) {
  const mini_codec *codec = decoder->codec;
  if (!value.data) return mini_array_append_filler(out, 1);
  switch (codec->kind) {
    case MINI_CODEC_FSST: return mini_fsst_decode_one(decoder->fsst, value, out, work->err);
    case MINI_CODEC_GENERAL:
      MINI_TRY(mini_decompress(work, codec->scheme, value, &out->data));
      return mini_array_end_value(out);
    case MINI_CODEC_PACKED: return mini_packed_decode(codec, value.data, 1, out);
    default: return mini_list_decode_one(codec, value.data, out);
  }
}

mini_status mini_values_decode(mini_workspace *work, const mini_value_decoder *decoder,
                               const mini_bytes *values, size_t count, mini_array *out) {
  if (decoder->verbatim) return copy_verbatim(decoder->width, values, count, out);
  if (decoder->codec->kind == MINI_CODEC_VARIABLE) return copy_strings(values, count, out);
  if (decoder->codec->kind == MINI_CODEC_VARIABLE_PACKED) {
    for (size_t done = 0; done < count; done += ROWS_AT_ONCE) {
      MINI_TRY(
          decode_rows(work, decoder, values + done, mini_min(count - done, ROWS_AT_ONCE), out));
    }
    return MINI_OK;
  }
  for (size_t i = 0; i < count; i++) MINI_TRY(decode_one(work, decoder, values[i], out));
  return MINI_OK;
}

bool mini_values_are_verbatim(const mini_value_decoder *decoder) { return decoder->verbatim; }

mini_status mini_values_extend(const mini_value_decoder *decoder, uint64_t count, mini_array *out,
                               uint8_t **bytes) {
  assert(decoder->verbatim);
  (void)decoder;
  return mini_list_extend(out, count, bytes);
}
