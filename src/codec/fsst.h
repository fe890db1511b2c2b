/* FSST: strings as one-byte codes, each standing for 1 to 8 bytes. `offsets` always has count + 1
 * entries of `width` bytes (4 or 8), in order, which are positions in `data`. */
#ifndef MINI_CODEC_FSST_H
#define MINI_CODEC_FSST_H

#include "arrow/rope.h"
#include "base/arena.h"

enum { MINI_FSST_TABLE_BYTES = 2312 };

typedef struct mini_strings {
  const uint8_t *data;
  const uint8_t *offsets;
  size_t width;
  uint64_t count;
} mini_strings;

typedef struct mini_fsst_encoder mini_fsst_encoder;

/* Builds a table from a sample of `strings`; the same input gives the same table. Strings may be
 * the host's, with no slack behind them. `ratio` is coded ÷ plain bytes, on the sample. */
mini_status mini_fsst_train(const mini_rope *strings, mini_arena *arena, mini_fsst_encoder **out,
                            double *ratio);

/* The table as the file stores it: MINI_FSST_TABLE_BYTES that live as long as the encoder. */
const uint8_t *mini_fsst_table(const mini_fsst_encoder *encoder);

/* Appends the coded strings to `coded`, a binary array with offsets of either width. */
mini_status mini_fsst_encode(const mini_fsst_encoder *encoder, const mini_strings *strings,
                             mini_array *coded);

typedef struct mini_fsst_decoder mini_fsst_decoder;

/* Checks a stored table. One that is switched off gives a decoder that copies. */
mini_status mini_fsst_decoder_create(mini_bytes table, mini_arena *arena, mini_fsst_decoder **out,
                                     mini_error *err);

/* Appends the decoded strings to the binary array `out`, reserving little more than they need. The
 * coded data has MINI_SLACK behind it. An unknown code, or an escape at the end of a string, gives
 * MINI_CORRUPT. The second form is for one string. */
mini_status mini_fsst_decode(const mini_fsst_decoder *decoder, const mini_strings *coded,
                             mini_array *out, mini_error *err);
mini_status mini_fsst_decode_one(const mini_fsst_decoder *decoder, mini_bytes coded,
                                 mini_array *out, mini_error *err);

#endif
