/* Decides where a page's chunks begin. */
#ifndef MINI_MINIBLOCK_CUT_H
#define MINI_MINIBLOCK_CUT_H

#include "choice/chunk_encoder.h"
#include "page/encoded_page.h"

/* Each is an array of u64 with one more item than there are chunks. */
typedef struct mini_cuts {
  mini_buffer levels; /* positions among all the levels, not just the piece's */
  mini_buffer values; /* positions among the piece's values */
} mini_cuts;

static inline uint64_t mini_cuts_count(const mini_cuts *cuts) { return cuts->values.size / 8 - 1; }

/* About how many values the levels will let a chunk hold; 0 if they are no hindrance. */
uint64_t mini_values_per_chunk(const mini_page_input *input);

mini_status mini_cut_chunks(const mini_page_input *input, const mini_chunk_encoder *encoder,
                            mini_cuts *cuts);

#endif
