/* Fixed-size lists, nested or not, of flat items. Their parts are a bitmap for each layer whose
 * items may be null, outermost first, and then the items. In a chunk each part is a buffer; a value
 * alone is its parts back to back, each in whole bytes.
 *
 * A flat value counts as a list of no layers, so all of this takes flat codecs and fields too. */
#ifndef MINI_CODEC_FIXED_LIST_H
#define MINI_CODEC_FIXED_LIST_H

#include "codec/common.h"

/* The codec for `values`, with a bitmap only where there is a null. */
mini_status mini_list_describe(const mini_view *values, mini_arena *arena, const mini_codec **out,
                               mini_error *err);

/* Whether `codec` holds values of `field`. Only values stored `alone` may have constant items. */
bool mini_list_suits(const mini_codec *codec, const mini_field *field, bool alone);

uint32_t mini_list_part_count(const mini_codec *codec);

/* The bytes of the parts of `count` values, each padded to a multiple of `padding`. */
uint64_t mini_list_size(const mini_codec *codec, uint64_t count, uint64_t padding);

/* Appends part `part` of `slots` to `out`. */
mini_status mini_list_encode(const mini_codec *codec, const mini_view *values, mini_range slots,
                             uint32_t part, mini_buffer *out);

mini_status mini_list_check(const mini_codec *codec, const mini_bytes *parts, uint64_t count,
                            mini_error *err);

/* Appends values [start, start + count) of checked parts; or one value, of mini_list_size(). */
mini_status mini_list_decode(const mini_codec *codec, const mini_bytes *parts, uint64_t start,
                             uint64_t count, mini_array *out);
mini_status mini_list_decode_one(const mini_codec *codec, const uint8_t *value, mini_array *out);

/* Whether the innermost items have the type null. Such values can only be stored alone. */
bool mini_list_holds_null_type(const mini_field *field);

/* The bytes of a value of `field` if it is nothing but whole-byte items, else UINT64_MAX. The other
 * two are for such fields: they give the items of a view from `slot` on, and append `count` values,
 * with no null item, for the caller to fill. */
uint64_t mini_list_plain_width(const mini_field *field);
const uint8_t *mini_list_items(const mini_view *values, uint64_t slot);
mini_status mini_list_extend(mini_array *out, uint64_t count, uint8_t **bytes);

#endif
