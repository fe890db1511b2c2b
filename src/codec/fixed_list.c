#include "codec/fixed_list.h"

#include "codec/flat.h"

static bool is_layer(const mini_codec *codec) { return codec->kind == MINI_CODEC_FIXED_LIST; }

static uint64_t item_bits(const mini_codec *codec) {
  return codec->kind == MINI_CODEC_FLAT ? codec->bits : 0;
}

static mini_status describe(const mini_view *values, mini_range slots, mini_arena *arena,
                            const mini_codec **out, mini_error *err) {
  const mini_field *field = values->field;
  if (field->kind == MINI_KIND_BOOL || field->kind == MINI_KIND_FIXED) {
    mini_codec flat = {.kind = MINI_CODEC_FLAT, .bits = mini_flat_bits(field)};
    return mini_codec_wrap(arena, flat, out);
  }
  if (field->kind == MINI_KIND_NULL) {
    return mini_codec_wrap(arena, (mini_codec){.kind = MINI_CODEC_CONSTANT}, out);
  }
  if (field->kind != MINI_KIND_FIXED_LIST) {
    return mini_fail(err, MINI_UNSUPPORTED, "field \"%s\" cannot be stored with a fixed width",
                     mini_field_path(field).text);
  }
  mini_range items = mini_view_child_range(values, slots);
  MINI_TRY(describe(values->children, items, arena, out, err));
  /* Lance divides by a value's size, and items of type null have no bytes but their bitmap. */
  bool bitmap = field->children->kind == MINI_KIND_NULL || mini_view_nulls(values->children, items);
  mini_codec layer = {.kind = MINI_CODEC_FIXED_LIST, .items = field->width, .has_validity = bitmap};
  return mini_codec_wrap(arena, layer, out);
}

mini_status mini_list_describe(const mini_view *values, mini_arena *arena, const mini_codec **out,
                               mini_error *err) {
  *out = NULL;
  return describe(values, (mini_range){0, values->length}, arena, out, err);
}

bool mini_list_suits(const mini_codec *codec, const mini_field *field, bool alone) {
  bool nested = field->kind == MINI_KIND_FIXED_LIST;
  for (; is_layer(codec); codec = codec->inner, field = field->children) {
    if (field->kind != MINI_KIND_FIXED_LIST || codec->items != field->width) return false;
  }
  if (codec->kind == MINI_CODEC_CONSTANT) return alone && nested;
  return mini_flat_suits(codec, field);
}

uint32_t mini_list_part_count(const mini_codec *codec) {
  uint32_t parts = 1;
  for (; is_layer(codec); codec = codec->inner) parts += codec->has_validity;
  return parts;
}

static uint64_t padded_size(uint64_t count, uint64_t bits, uint64_t padding) {
  return mini_mul(mini_ceil_div(mini_flat_size(count, bits), padding), padding);
}

uint64_t mini_list_size(const mini_codec *codec, uint64_t count, uint64_t padding) {
  uint64_t size = 0;
  for (; is_layer(codec); codec = codec->inner) {
    count = mini_mul(count, codec->items);
    if (codec->has_validity) size = mini_add(size, padded_size(count, 1, padding));
  }
  return mini_add(size, padded_size(count, item_bits(codec), padding));
}

static mini_status append_validity(const mini_view *items, mini_range slots, mini_buffer *out) {
  uint64_t count = mini_range_size(slots);
  if (items->field->kind == MINI_KIND_NULL) {
    return mini_buffer_append_zeros(out, mini_bytes_for_bits(count));
  }
  return mini_bits_append(out, 8 * out->size, items->validity, items->offset + slots.start, count);
}

mini_status mini_list_encode(const mini_codec *codec, const mini_view *values, mini_range slots,
                             uint32_t part, mini_buffer *out) {
  if (slots.start == slots.stop) return MINI_OK;
  for (; is_layer(codec); codec = codec->inner) {
    slots = mini_view_child_range(values, slots);
    values = values->children;
    if (codec->has_validity && part-- == 0) return append_validity(values, slots, out);
  }
  return codec->kind == MINI_CODEC_CONSTANT ? MINI_OK : mini_flat_encode(values, slots, out);
}

static mini_status check_part(mini_bytes part, const char *what, uint64_t count, uint64_t bits,
                              mini_error *err) {
  uint64_t needed = mini_flat_size(count, bits);
  return part.size >= needed ? MINI_OK : mini_wrong_size(err, what, part.size, count, needed);
}

mini_status mini_list_check(const mini_codec *codec, const mini_bytes *parts, uint64_t count,
                            mini_error *err) {
  for (; is_layer(codec); codec = codec->inner) {
    count = mini_mul(count, codec->items);
    if (codec->has_validity) MINI_TRY(check_part(*parts++, "a validity", count, 1, err));
  }
  return check_part(*parts, "a flat", count, item_bits(codec), err);
}

static mini_status append_null_items(mini_array *items, uint64_t count) {
  MINI_TRY(mini_array_append_filler(items, count));
  return mini_validity_append_nulls(&items->validity, count);
}

mini_status mini_list_decode(const mini_codec *codec, const mini_bytes *parts, uint64_t start,
                             uint64_t count, mini_array *out) {
  for (; is_layer(codec); codec = codec->inner) {
    out->length += count;
    out = out->children;
    start = mini_mul(start, codec->items);
    count = mini_mul(count, codec->items);
    const uint8_t *bitmap = codec->has_validity ? parts++->data : NULL;
    MINI_TRY(mini_validity_append(&out->validity, bitmap, start, count));
  }
  return mini_flat_decode(parts->data, codec->bits, start, count, out);
}

mini_status mini_list_decode_one(const mini_codec *codec, const uint8_t *value, mini_array *out) {
  if (codec->kind == MINI_CODEC_CONSTANT) {
    out->length++;
    return append_null_items(out->children, out->field->width);
  }
  uint64_t count = 1;
  for (; is_layer(codec); codec = codec->inner) {
    out->length += count;
    out = out->children;
    count = mini_mul(count, codec->items);
    if (codec->inner->kind == MINI_CODEC_CONSTANT) return append_null_items(out, count);
    MINI_TRY(mini_validity_append(&out->validity, codec->has_validity ? value : NULL, 0, count));
    if (codec->has_validity) value += mini_bytes_for_bits(count);
  }
  return mini_flat_decode(value, codec->bits, 0, count, out);
}

bool mini_list_holds_null_type(const mini_field *field) {
  if (field->kind != MINI_KIND_FIXED_LIST) return false;
  return field->children->kind == MINI_KIND_NULL || mini_list_holds_null_type(field->children);
}

uint64_t mini_list_plain_width(const mini_field *field) {
  uint64_t items = 1;
  for (; field->kind == MINI_KIND_FIXED_LIST; field = field->children) {
    items = mini_mul(items, field->width);
  }
  return field->kind == MINI_KIND_FIXED ? mini_mul(items, field->width) : UINT64_MAX;
}

const uint8_t *mini_list_items(const mini_view *values, uint64_t slot) {
  for (; values->field->kind == MINI_KIND_FIXED_LIST; values = values->children) {
    slot = (values->offset + slot) * values->field->width;
  }
  /* Without data there are no bytes to read, and any address will do. */
  return values->data ? mini_view_fixed(values, slot) : (const uint8_t *)values;
}

mini_status mini_list_extend(mini_array *out, uint64_t count, uint8_t **bytes) {
  while (out->field->kind == MINI_KIND_FIXED_LIST) {
    out->length += count;
    count = mini_mul(count, out->field->width);
    out = out->children;
    MINI_TRY(mini_validity_append(&out->validity, NULL, 0, count));
  }
  return mini_flat_extend(out, count, bytes);
}
