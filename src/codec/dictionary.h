/* A page's dictionary: its block of items, and the look-up of indices in it. */
#ifndef MINI_CODEC_DICTIONARY_H
#define MINI_CODEC_DICTIONARY_H

#include "codec/chunk_encoder.h"
#include "codec/common.h"

/* Encodes `items` into `block`, and fills in the dictionary's part of `format`, whose bytes are
 * those of `block`. `index_bytes` is about what the rest of the page takes. */
mini_status mini_dictionary_encode(mini_workspace *work, const mini_chunk_request *request,
                                   const mini_view *items, uint64_t index_bytes, mini_arena *arena,
                                   mini_buffer *block, mini_chunk_format *format);

typedef struct mini_dictionary {
  mini_shared_array *items;
  uint64_t shortest; /* of binary items */
  uint64_t longest;
} mini_dictionary;

/* `field` is the items'. The caller releases `out->items`, after a failure too. */
mini_status mini_dictionary_decode(mini_workspace *work, const mini_field *field,
                                   const mini_chunk_format *format, mini_context *context,
                                   mini_dictionary *out);

/* Checks up to MINI_GROUP indices of `width` bytes, and appends their items to `out`; or the
 * indices themselves, if that is a dictionary array. */
mini_status mini_dictionary_look_up(const mini_workspace *work, const mini_dictionary *dictionary,
                                    const uint8_t *indices, size_t width, size_t count,
                                    mini_array *out);

#endif
