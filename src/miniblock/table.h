/* An open mini-block page: its chunk table and its decoder. */
#ifndef MINI_MINIBLOCK_TABLE_H
#define MINI_MINIBLOCK_TABLE_H

#include "codec/chunk_decoder.h"
#include "miniblock/miniblock.h"

typedef struct mini_chunk_place {
  uint64_t offset; /* within the buffer of chunks */
  uint64_t first_value;
  uint64_t first_row; /* the first row that begins in this chunk or later */
  bool has_preamble;  /* its first entries belong to the row before that */
} mini_chunk_place;

struct mini_miniblock_reader {
  const mini_stored_page *stored;
  mini_chunk_decoder *decoder;
  mini_chunk_place *chunks; /* and one more, which marks the end of the page */
  uint64_t chunk_count;
  double chunks_per_row; /* on average */
};

#endif
