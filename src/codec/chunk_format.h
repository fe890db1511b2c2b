/* How a mini-block page's values are encoded: what its layout has to record. */
#ifndef MINI_CODEC_CHUNK_FORMAT_H
#define MINI_CODEC_CHUNK_FORMAT_H

#include "meta/codec.h"

enum { MINI_MAX_VALUE_BUFFERS = 16 }; /* in one chunk */

typedef struct mini_chunk_format {
  const mini_codec *codec;
  uint32_t buffer_count;
  const mini_codec *dictionary_codec; /* NULL without a dictionary */
  uint64_t dictionary_items;
  mini_bytes dictionary;
} mini_chunk_format;

#endif
