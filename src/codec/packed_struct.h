/* Structs of fixed-width fields, stored row by row: a row is its fields back to back. */
#ifndef MINI_CODEC_PACKED_STRUCT_H
#define MINI_CODEC_PACKED_STRUCT_H

#include "codec/common.h"

mini_status mini_packed_describe(const mini_field *field, mini_arena *arena, const mini_codec **out,
                                 mini_error *err);
bool mini_packed_suits(const mini_codec *codec, const mini_field *field);

/* These append `count` rows. */
mini_status mini_packed_encode(const mini_codec *codec, const mini_view *values, uint64_t start,
                               uint64_t count, mini_buffer *out);
mini_status mini_packed_decode(const mini_codec *codec, const uint8_t *rows, uint64_t count,
                               mini_array *out);

#endif
