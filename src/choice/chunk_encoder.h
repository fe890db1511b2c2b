/* Encodes one page's values for the mini-block layout: chooses the codec, and perhaps a dictionary,
 * from exact counts, and then writes chunk after chunk.
 *
 * `values` is a leaf of any kind but null, possibly the host's memory and possibly empty:
 *  - Its own validity plays no part: null slots hold zeros or empty strings, or key 0.
 *  - It is not of a view type, whatever its field says: it has offsets.
 *  - A dictionary's values have no nulls, are not empty, and are stored as they are.
 *  - A fixed list's items may have nulls. A struct is a packed one of fixed-width children. */
#ifndef MINI_CHOICE_CHUNK_ENCODER_H
#define MINI_CHOICE_CHUNK_ENCODER_H

#include "choice/hints.h"
#include "codec/chunk_format.h"
#include "codec/distinct.h"

typedef enum mini_chunk_demand {
  MINI_ANY_FORM,
  /* For values that are too wide for chunks: */
  MINI_DICTIONARY_IF_IT_PAYS, /* and else no encoder at all */
  MINI_DICTIONARY_ALWAYS
} mini_chunk_demand;

typedef struct mini_chunk_request {
  const mini_rope *values;
  const mini_hints *hints;
  uint32_t format;
  /* Levels will cut chunks to about this many values, which makes whole bit-packed groups dear;
   * 0 if they will not. */
  uint64_t values_per_chunk;
  mini_chunk_demand demand;
  uint32_t threads; /* that the search for a dictionary may use; 0 counts as 1 */
} mini_chunk_request;

typedef struct mini_chunk_encoder mini_chunk_encoder;

/* The most that the value buffers of a chunk of two values can take, padded, under any codec that
 * may be chosen, if no value has more than `longest` bytes. */
uint64_t mini_chunk_pair_bound(uint64_t longest);

/* The format and its dictionary lie in `arena`, and outlive the encoder. */
mini_status mini_chunk_encoder_create(mini_workspace *work, const mini_chunk_request *request,
                                      mini_arena *arena, mini_chunk_encoder **out,
                                      mini_chunk_format *format);
void mini_chunk_encoder_free(mini_chunk_encoder *encoder); /* accepts NULL; before the arena */

/* Takes the dictionary that the encoder found for itself, if any, when all chunks are encoded. The
 * caller frees it. */
mini_distinct mini_chunk_encoder_take_distinct(mini_chunk_encoder *encoder);

/* How many values the chunk that starts at `start` should hold: all that are left, or a power of
 * two from 2 to 32,768. Its value buffers, padded, are then sure to fit in `room` bytes, which is
 * at least mini_chunk_pair_bound(). Any smaller count may be encoded instead, down to 0. */
uint64_t mini_chunk_encoder_fit(const mini_chunk_encoder *encoder, uint64_t start, uint64_t room);

/* Appends the value buffers of one chunk to `out`, whose size is a multiple of 8, padding each to a
 * multiple of 8 with zeros. Gives their sizes without the padding. */
mini_status mini_chunk_encode(mini_workspace *work, mini_chunk_encoder *encoder, uint64_t start,
                              uint64_t count, mini_buffer *out, uint32_t *sizes);

#endif
