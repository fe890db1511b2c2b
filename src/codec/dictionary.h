/* A page's dictionary: its block of items, and the look-up of indices in it. */
#ifndef MINI_CODEC_DICTIONARY_H
#define MINI_CODEC_DICTIONARY_H

#include "codec/chunk_format.h"
#include "codec/common.h"

/* Appends `items` to `block` in their plain form, and describes that in `arena`. */
mini_status mini_dictionary_encode(mini_workspace *work, const mini_view *items, mini_arena *arena,
                                   mini_buffer *block, const mini_codec **codec);

typedef struct mini_dictionary {
  mini_shared_array *items;
  uint64_t shortest; /* of binary items */
  uint64_t longest;
} mini_dictionary;

/* `field` is the items'. The caller releases `out->items`, after a failure too. */
mini_status mini_dictionary_decode(mini_workspace *work, const mini_field *field,
                                   const mini_chunk_format *format, mini_context *context,
                                   mini_dictionary *out);

/* Copies indices of `width` bytes to `numbers`, and checks that they are below `limit`. */
mini_status mini_dictionary_check(const mini_workspace *work, const uint8_t *indices, size_t width,
                                  size_t count, uint64_t limit, uint32_t *numbers);

/* Checks up to MINI_GROUP indices of `width` bytes, and appends their items to `out`; or the
 * indices themselves, if that is a dictionary array. */
mini_status mini_dictionary_look_up(const mini_workspace *work, const mini_dictionary *dictionary,
                                    const uint8_t *indices, size_t width, size_t count,
                                    mini_array *out);

#endif
