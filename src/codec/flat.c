#include "codec/flat.h"

bool mini_flat_suits(const mini_codec *codec, const mini_field *field) {
  if (codec->kind != MINI_CODEC_FLAT) return false;
  if (field->kind == MINI_KIND_BOOL) return codec->bits == 1 || codec->bits == 8;
  return field->kind == MINI_KIND_FIXED && codec->bits == mini_flat_bits(field);
}

mini_status mini_flat_encode(const mini_view *values, mini_range slots, mini_buffer *out) {
  uint64_t count = mini_range_size(slots);
  if (count == 0 || mini_flat_bits(values->field) == 0) return MINI_OK;
  if (values->field->kind == MINI_KIND_BOOL) {
    return mini_bits_append(out, 8 * out->size, values->data, values->offset + slots.start, count);
  }
  return mini_buffer_append(out, mini_view_fixed(values, slots.start),
                            count * values->field->width);
}

static mini_status decode_byte_booleans(const uint8_t *bytes, uint64_t count, mini_array *out) {
  for (uint64_t done = 0; done < count; done += 64) {
    uint64_t step = mini_min(count - done, 64);
    uint64_t word = 0;
    for (uint64_t i = 0; i < step; i++) word |= (uint64_t)(bytes[done + i] != 0) << i;
    MINI_TRY(mini_bits_append(&out->data, out->length, (const uint8_t *)&word, 0, step));
    out->length += step;
  }
  return MINI_OK;
}

mini_status mini_flat_decode(const uint8_t *values, uint64_t bits, uint64_t start, uint64_t count,
                             mini_array *out) {
  if (count == 0) return MINI_OK;
  if (out->field->kind != MINI_KIND_BOOL) {
    uint8_t *bytes;
    MINI_TRY(mini_flat_extend(out, count, &bytes));
    if (bits) memcpy(bytes, values + start * (bits / 8), count * (bits / 8));
    return MINI_OK;
  }
  if (bits == 8) return decode_byte_booleans(values + start, count, out);
  MINI_TRY(mini_bits_append(&out->data, out->length, values, start, count));
  out->length += count;
  return MINI_OK;
}
