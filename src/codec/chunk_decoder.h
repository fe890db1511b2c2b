/* Decodes the values of mini-block chunks. All input is untrusted, and has MINI_SLACK behind it. */
#ifndef MINI_CODEC_CHUNK_DECODER_H
#define MINI_CODEC_CHUNK_DECODER_H

#include "arrow/array.h"
#include "codec/chunk_encoder.h"

/* Made once for a page; then only read, by any number of threads. */
typedef struct mini_chunk_decoder mini_chunk_decoder;

/* Checks that the page's codecs suit `field`, a leaf of the file's schema, and decodes the
 * dictionary (checking its UTF-8). Its memory comes from the arena and the arena's context.
 * The codecs' descriptions must outlive it; the dictionary's bytes need not. */
mini_status mini_chunk_decoder_create(mini_workspace *work, const mini_field *field,
                                      const mini_chunk_format *format, mini_arena *arena,
                                      mini_chunk_decoder **out);
void mini_chunk_decoder_free(mini_chunk_decoder *decoder); /* accepts NULL; before the arena */

/* The page's dictionary, or NULL. Of a dictionary field, it has the type of the field's values. */
mini_shared_array *mini_chunk_decoder_dictionary(const mini_chunk_decoder *decoder);

typedef struct mini_chunk {
  uint64_t count; /* values */
  mini_bytes buffers[MINI_MAX_VALUE_BUFFERS];
} mini_chunk;

/* Undoes general compression, into the workspace, and checks the buffers' sizes against the count.
 * The chunk then stays open until the workspace opens another. */
mini_status mini_chunk_open(mini_workspace *work, const mini_chunk_decoder *decoder,
                            mini_chunk *chunk);

/* Appends values [start, start + count) of an open chunk to `out`, decoding no more than it must.
 * It leaves the array's own validity alone, and appends that of any children. Offsets and
 * dictionary indices are checked; UTF-8 is left to the caller, except in a dictionary.
 *
 * `out` has the decoder's field, or is a dictionary array. That gets the page's own indices, at its
 * key width, and needs a page with a dictionary. */
mini_status mini_chunk_decode(mini_workspace *work, const mini_chunk_decoder *decoder,
                              const mini_chunk *chunk, uint64_t start, uint64_t count,
                              mini_array *out);

#endif
