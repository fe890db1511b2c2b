/* Decodes the values of mini-block chunks. All input is untrusted, and has MINI_SLACK behind it. */
#ifndef MINI_CODEC_CHUNK_DECODER_H
#define MINI_CODEC_CHUNK_DECODER_H

#include "arrow/array.h"
#include "codec/dictionary.h"
#include "codec/regular_lz4.h"
#include "codec/rle.h"
#include "codec/workspace.h"

/* Made once for a page; then only read, by any number of threads. */
typedef struct mini_chunk_decoder {
  const mini_codec *codec;
  const mini_codec *core; /* what lies under general compression and FSST */
  size_t width;           /* bytes of the core's word, offset or row */
  bool has_words;         /* the core holds numbers or indices of 1, 2, 4 or 8 bytes */
  mini_fsst_decoder *fsst;
  mini_dictionary dictionary; /* without one, its `items` is NULL */
} mini_chunk_decoder;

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
  mini_regular regular; /* set by opening; if it is one, the buffer stays compressed */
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

/* Views `values` of an open chunk as `field`, if they are stored just as Arrow holds them. If not,
 * the view's `data` is NULL. */
mini_status mini_chunk_view(const mini_workspace *work, const mini_chunk_decoder *decoder,
                            const mini_chunk *chunk, const mini_field *field, mini_range values,
                            mini_view *out);

/* ---- For a decoder that `has_words` ---- */

/* A place in an open chunk, from which the next two functions move forward. It has runs only if the
 * chunk is run-length coded. */
mini_runs mini_chunk_runs(const mini_chunk_decoder *decoder, const mini_chunk *chunk);

/* Writes words [start, start + count), and up to MINI_SLACK bytes more. */
void mini_chunk_copy_words(const mini_workspace *work, const mini_chunk_decoder *decoder,
                           const mini_chunk *chunk, mini_runs *runs, uint64_t start, uint64_t count,
                           uint8_t *out);

typedef struct mini_word_scratch {
  _Alignas(64) uint8_t bytes[MINI_GROUP * sizeof(uint64_t) + MINI_SLACK];
} mini_word_scratch;

/* Gives up to MINI_GROUP words: where they lie if they are plain, else decoded into `scratch`. */
const uint8_t *mini_chunk_words(const mini_workspace *work, const mini_chunk_decoder *decoder,
                                const mini_chunk *chunk, mini_runs *runs, uint64_t start,
                                size_t count, mini_word_scratch *scratch);

#endif
