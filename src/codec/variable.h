/* Strings and binary values behind offsets of 4 or 8 bytes.
 *
 * In a chunk: count + 1 offsets from the start of the buffer, the bytes, and padding to a whole
 * offset. As a block: the offsets' width in bits and the position of the bytes, each as wide as an
 * offset; count + 1 offsets from that position; the bytes. */
#ifndef MINI_CODEC_VARIABLE_H
#define MINI_CODEC_VARIABLE_H

#include "codec/common.h"

/* These write offsets of `width` bytes, whatever those of `strings` are. */
uint64_t mini_variable_size(const mini_strings *strings, uint64_t start, uint64_t count,
                            size_t width);
mini_status mini_variable_encode(const mini_workspace *work, const mini_strings *strings,
                                 uint64_t start, uint64_t count, size_t width, mini_buffer *out);
mini_status mini_variable_encode_block(const mini_workspace *work, const mini_strings *strings,
                                       mini_buffer *out);

mini_status mini_variable_check(mini_bytes buffer, uint64_t count, size_t width, mini_error *err);

/* Views some strings of a checked buffer that holds `total`, and checks their offsets. */
mini_status mini_variable_strings(const mini_workspace *work, mini_bytes buffer, uint64_t total,
                                  size_t width, mini_range some, mini_strings *out);

/* Appends strings [start, start + count) of a checked buffer that holds `total`, with offsets as
 * wide as those of `out`. `fsst` may be NULL. */
mini_status mini_variable_decode(const mini_workspace *work, const mini_fsst_decoder *fsst,
                                 mini_bytes buffer, uint64_t total, uint64_t start, uint64_t count,
                                 mini_array *out);
mini_status mini_variable_decode_block(const mini_workspace *work, mini_bytes block, uint64_t count,
                                       mini_array *out);

#endif
