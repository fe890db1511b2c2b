/* The description of a codec: Lance's CompressiveEncoding as a plain struct. Parsing checks only
 * its shape (every child is there, every number fits); whether it suits a column is for src/codec.
 */
#ifndef MINI_META_CODEC_H
#define MINI_META_CODEC_H

#include "base/common.h"

typedef enum mini_codec_kind {
  MINI_CODEC_FLAT,           /* bits */
  MINI_CODEC_VARIABLE,       /* bits of an offset */
  MINI_CODEC_CONSTANT,       /* every item is null */
  MINI_CODEC_BITPACK,        /* out of line: bits unpacked, packed_bits */
  MINI_CODEC_INLINE_BITPACK, /* bits unpacked */
  MINI_CODEC_FSST,           /* symbols, inner */
  MINI_CODEC_RLE,            /* bits of a value; lengths are 8 bits */
  MINI_CODEC_SPLIT,          /* byte-stream split: bits */
  MINI_CODEC_GENERAL,        /* scheme, inner */
  MINI_CODEC_FIXED_LIST,     /* items, has_validity, inner */
  MINI_CODEC_PACKED,         /* bits of a row; fields, of which only `bits` counts */
  MINI_CODEC_VARIABLE_PACKED /* fields */
} mini_codec_kind;

typedef enum mini_scheme { MINI_SCHEME_LZ4 = 1, MINI_SCHEME_ZSTD = 2 } mini_scheme;

typedef struct mini_packed_field {
  const struct mini_codec *codec;
  uint64_t bits; /* of a value, or of its length if `variable` */
  bool variable;
} mini_packed_field;

typedef struct mini_codec {
  mini_codec_kind kind;
  mini_scheme scheme;
  uint64_t bits;
  uint64_t packed_bits;
  uint64_t items;
  bool has_validity;
  mini_bytes symbols;
  const struct mini_codec *inner;
  const mini_packed_field *fields;
  size_t field_count;
} mini_codec;

/* Writes a short name such as "zstd(flat(32))", cut to fit; "" if `codec` is NULL. */
void mini_codec_name(const mini_codec *codec, char *text, size_t size);

#endif
