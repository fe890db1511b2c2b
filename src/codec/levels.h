/* Repetition or definition levels as blocks: one for each chunk, or one for an all-null page. Level
 * arrays have room for 64 more levels behind them, which may be read and, in output, overwritten.
 */
#ifndef MINI_CODEC_LEVELS_H
#define MINI_CODEC_LEVELS_H

#include "base/arena.h"
#include "codec/workspace.h"
#include "meta/codec.h"

/* The size of `count` levels of at most `highest`, bit-packed, but at least 128. No block that is
 * written under mini_levels_choose() with `chunked` is larger, so chunks can be planned before it
 * is called. In 2.2, which has room to spare, a block may instead take up to 65,535 bytes. */
uint64_t mini_levels_bound(uint64_t count, uint16_t highest);

/* Appends one block, without padding. */
mini_status mini_levels_encode(mini_workspace *work, const mini_codec *codec,
                               const uint16_t *levels, uint64_t count, mini_buffer *out);

/* Decodes one block of `count` levels, under any codec that Lance's readers accept; NULL means raw.
 * `out` is overwritten, and has room for 64 more. A `count` that the block could not hold is
 * refused before any allocation, where the codec allows that to be seen. It leaves alone any
 * scratch that an open mini_chunk uses. */
mini_status mini_levels_decode(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                               uint64_t count, mini_buffer *out);

#endif
