#include "codec/packed_struct.h"

#include "codec/fixed_list.h"

mini_status mini_packed_describe(const mini_field *field, mini_arena *arena, const mini_codec **out,
                                 mini_error *err) {
  mini_packed_field *fields = mini_arena_array(arena, field->child_count, sizeof *fields);
  if (!fields) return mini_arena_failure(arena);
  mini_codec codec = {
      .kind = MINI_CODEC_PACKED, .fields = fields, .field_count = field->child_count};
  for (uint32_t i = 0; i < field->child_count; i++) {
    uint64_t width = mini_list_plain_width(&field->children[i]);
    if (width == UINT64_MAX) {
      return mini_fail(err, MINI_UNSUPPORTED,
                       "field \"%s\" of a packed struct does not have a fixed width in bytes",
                       mini_field_path(&field->children[i]).text);
    }
    fields[i].bits = 8 * width;
    codec.bits += fields[i].bits;
  }
  *out = NULL;
  return mini_codec_wrap(arena, codec, out);
}

bool mini_packed_suits(const mini_codec *codec, const mini_field *field) {
  if (field->kind != MINI_KIND_STRUCT || codec->field_count != field->child_count) return false;
  uint64_t bits = 0;
  for (uint32_t i = 0; i < field->child_count; i++) {
    if (codec->fields[i].bits != mini_mul(mini_list_plain_width(&field->children[i]), 8)) {
      return false;
    }
    bits = mini_add(bits, codec->fields[i].bits);
  }
  return bits == codec->bits && bits != UINT64_MAX;
}

MINI_INLINE void copy_each(const uint8_t *from, size_t from_step, uint8_t *to, size_t to_step,
                           size_t count, size_t width) {
  for (size_t i = 0; i < count; i++) memcpy(to + i * to_step, from + i * from_step, width);
}

static void copy_field(const uint8_t *from, size_t from_step, uint8_t *to, size_t to_step,
                       size_t count, size_t width) {
  if (mini_is_word(width)) {
    MINI_FOR_WIDTH(width, copy_each(from, from_step, to, to_step, count, W));
  } else if (width) {
    copy_each(from, from_step, to, to_step, count, width);
  }
}

mini_status mini_packed_encode(const mini_codec *codec, const mini_view *values, uint64_t start,
                               uint64_t count, mini_buffer *out) {
  uint64_t row = codec->bits / 8;
  MINI_TRY(mini_buffer_reserve(out, mini_mul(count, row)));
  if (count == 0) return MINI_OK;
  uint8_t *at = mini_buffer_end(out);
  for (size_t i = 0; i < codec->field_count; i++) {
    uint64_t width = codec->fields[i].bits / 8;
    const uint8_t *items = mini_list_items(&values->children[i], values->offset + start);
    copy_field(items, width, at, row, count, width);
    at += width;
  }
  out->size += count * row;
  return MINI_OK;
}

mini_status mini_packed_decode(const mini_codec *codec, const uint8_t *rows, uint64_t count,
                               mini_array *out) {
  for (size_t i = 0; i < codec->field_count; i++) {
    uint64_t width = codec->fields[i].bits / 8;
    uint8_t *items;
    MINI_TRY(mini_validity_append(&out->children[i].validity, NULL, 0, count));
    MINI_TRY(mini_list_extend(&out->children[i], count, &items));
    copy_field(rows, codec->bits / 8, items, width, count, width);
    rows += width;
  }
  out->length += count;
  return MINI_OK;
}
