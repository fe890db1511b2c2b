/* General-purpose compression as Lance frames it: LZ4 as a u32 size and a raw block, Zstandard as a
 * u64 size and a frame. All memory comes from the workspace's context. */
#ifndef MINI_CODEC_GENERAL_H
#define MINI_CODEC_GENERAL_H

#include "codec/workspace.h"
#include "meta/codec.h"

/* The most that `size` bytes can grow to, framing included. */
uint64_t mini_compress_bound(mini_scheme scheme, uint64_t size);

/* Appends the compressed form of `plain` to `out`. `level` is Zstandard's; 0 is its default. */
mini_status mini_compress(mini_workspace *work, mini_scheme scheme, int level, mini_bytes plain,
                          mini_buffer *out);

/* Appends the decompressed bytes to `out`. A size that the input could not possibly give is
 * MINI_CORRUPT, and one over work->max_decoded_bytes MINI_LIMIT, both before any allocation. Empty
 * input gives nothing; a bare Zstandard frame is taken too. */
mini_status mini_decompress(mini_workspace *work, mini_scheme scheme, mini_bytes stored,
                            mini_buffer *out);

void mini_compressors_free(mini_workspace *work);

#endif
