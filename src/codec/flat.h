/* Values just as Arrow holds them: booleans as bits, and other fixed-width values back to back. */
#ifndef MINI_CODEC_FLAT_H
#define MINI_CODEC_FLAT_H

#include "codec/common.h"

/* These take fields, views and arrays of MINI_KIND_BOOL and MINI_KIND_FIXED. */
static inline uint64_t mini_flat_bits(const mini_field *field) {
  return field->kind == MINI_KIND_BOOL ? 1 : 8 * (uint64_t)field->width;
}

static inline uint64_t mini_flat_size(uint64_t count, uint64_t bits) {
  uint64_t total = mini_mul(count, bits);
  return total == UINT64_MAX ? total : mini_bytes_for_bits(total);
}

/* Whether `codec` is a flat one for `field`, which may be of any kind. Booleans may be bytes. */
bool mini_flat_suits(const mini_codec *codec, const mini_field *field);

/* Appends `slots` to `out`, beginning a new byte. */
mini_status mini_flat_encode(const mini_view *values, mini_range slots, mini_buffer *out);

/* Appends values [start, start + count), of `bits` each. */
mini_status mini_flat_decode(const uint8_t *values, uint64_t bits, uint64_t start, uint64_t count,
                             mini_array *out);

/* Appends `count` values to a MINI_KIND_FIXED array, or keys to a dictionary, for the caller to
 * fill. MINI_SLACK bytes behind them may be written too. */
static inline mini_status mini_flat_extend(mini_array *out, uint64_t count, uint8_t **bytes) {
  uint64_t size = mini_mul(count, out->field->width);
  MINI_TRY(mini_buffer_reserve(&out->data, size));
  *bytes = mini_buffer_end(&out->data);
  out->data.size += size;
  out->length += count;
  return MINI_OK;
}

#endif
