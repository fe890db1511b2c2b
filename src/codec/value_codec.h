/* Codecs that treat each value alone, for the full-zip layout. */
#ifndef MINI_CODEC_VALUE_CODEC_H
#define MINI_CODEC_VALUE_CODEC_H

#include "arrow/array.h"
#include "codec/fsst.h"
#include "codec/workspace.h"
#include "meta/codec.h"

/* A page's values as they are stored. They may be the input itself. */
typedef struct mini_stored_values {
  const mini_codec *codec;
  bool variable;
  uint64_t width;       /* bytes of a value, or of its length prefix if `variable` */
  const uint8_t *fixed; /* unless `variable`: the values, back to back */
  mini_strings strings; /* if `variable` */
  mini_array *owned;    /* for the caller to free with mini_array_free(), after a failure too */
} mini_stored_values;

/* Whether full-zip pages of `format` can hold a leaf: not a dictionary, nor in 2.1 a boolean, nor a
 * fixed list of booleans. */
bool mini_values_can_zip(const mini_field *field, uint32_t format);

/* The encoders. Descriptions of codecs go in `arena`. `values` are as for a chunk encoder. */
mini_status mini_values_encode_fixed(mini_workspace *work, const mini_view *values,
                                     mini_arena *arena, mini_stored_values *out);

/* Compresses each string by itself. The caller frees `*out`, after a failure too. */
mini_status mini_values_compress(mini_workspace *work, const mini_strings *strings,
                                 mini_scheme scheme, int level, mini_array **out);

/* Joins the encoded children of a packed struct, of which some vary in width, row by row. */
mini_status mini_values_pack(mini_workspace *work, const mini_view *values,
                             const mini_stored_values *fields, mini_arena *arena,
                             mini_stored_values *out);

/* Made once for a page; then only read, by any number of threads. */
typedef struct mini_value_decoder mini_value_decoder;

/* Checks that `codec` suits `field`, a leaf of the file's schema, and the layout's `variable` and
 * `width` (as in mini_stored_values). The decoder lies wholly in `arena`, and refers to `codec`. */
mini_status mini_value_decoder_create(const mini_field *field, const mini_codec *codec,
                                      bool variable, uint64_t width, mini_arena *arena,
                                      mini_value_decoder **out, mini_error *err);

/* Appends `count` values to `out`, as mini_chunk_decode() does. Each has MINI_SLACK behind it, and
 * a fixed one has the decoder's width. One whose `data` is NULL is a null, and gets filler. */
mini_status mini_values_decode(mini_workspace *work, const mini_value_decoder *decoder,
                               const mini_bytes *values, size_t count, mini_array *out);

/* Whether fixed values are stored just as Arrow holds them. If so, the second function appends
 * `count` values to `out` and gives their bytes, for the caller to fill. */
bool mini_values_are_verbatim(const mini_value_decoder *decoder);
mini_status mini_values_extend(const mini_value_decoder *decoder, uint64_t count, mini_array *out,
                               uint8_t **bytes);

#endif
