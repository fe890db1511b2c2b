/* Bit-packing of words in groups of 1,024, each of 128 bytes for every bit that is kept.
 *
 * Inline:      one word that holds the number of bits, then one whole group.
 * Out of line: whole groups, then the rest as one more group, or unpacked if that is no larger. */
#ifndef MINI_CODEC_BITPACK_H
#define MINI_CODEC_BITPACK_H

#include "codec/common.h"

static inline uint64_t mini_group_bytes(uint64_t bits) { return MINI_GROUP / 8 * bits; }

/* `count` is at most MINI_GROUP. */
mini_status mini_inline_pack(const mini_workspace *work, const uint8_t *words, uint64_t count,
                             size_t width, mini_buffer *out);
mini_status mini_inline_check(mini_bytes packed, uint64_t count, size_t width, mini_error *err);

/* Writes words [start, start + count) of a buffer that passed the check. */
void mini_inline_unpack(const mini_workspace *work, const uint8_t *packed, size_t width,
                        uint64_t start, uint64_t count, uint8_t *out);

uint64_t mini_bitpack_size(uint64_t count, size_t width, uint64_t bits);
mini_status mini_bitpack_encode(const mini_workspace *work, const uint8_t *words, uint64_t count,
                                size_t width, unsigned bits, mini_buffer *out);
mini_status mini_bitpack_check(mini_bytes packed, uint64_t count, size_t width, uint64_t bits,
                               mini_error *err);
void mini_bitpack_decode(const mini_workspace *work, mini_bytes packed, uint64_t count,
                         size_t width, unsigned bits, uint8_t *out);

#endif
