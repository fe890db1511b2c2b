/* Decodes only some values of an open chunk, which a mask names. */
#ifndef MINI_CODEC_CHUNK_PICK_H
#define MINI_CODEC_CHUNK_PICK_H

#include "codec/chunk_decoder.h"

/* Appends those of `values` whose bits are set in `keep`, as mini_chunk_decode() would. Bit 0
 * stands for `values.start`, and the spare bits of the last word are clear. */
mini_status mini_chunk_pick(mini_workspace *work, const mini_chunk_decoder *decoder,
                            const mini_chunk *chunk, mini_range values, const uint64_t *keep,
                            mini_array *out);

#endif
