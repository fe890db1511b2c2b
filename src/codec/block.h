/* Blocks of fixed-width values: one buffer that is decoded whole, as levels and dictionaries are.
 */
#ifndef MINI_CODEC_BLOCK_H
#define MINI_CODEC_BLOCK_H

#include "codec/common.h"

/* Appends a block under `codec`: flat, out-of-line bit-packing or runs, perhaps compressed once. */
mini_status mini_block_encode(mini_workspace *work, const mini_codec *codec, const uint8_t *values,
                              uint64_t count, mini_buffer *out);

/* Appends the `count` values of a block, of `width` bytes each, leaving room for `spare` more
 * bytes. Nothing is allocated for them until the block is known to hold as many. */
mini_status mini_block_decode(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                              uint64_t count, size_t width, uint64_t spare, mini_buffer *out);

#endif
