/* One chunk of a mini-block page, and what a read can do with it. */
#ifndef MINI_MINIBLOCK_DECODE_H
#define MINI_MINIBLOCK_DECODE_H

#include "codec/level_planes.h"
#include "miniblock/chunk.h"
#include "miniblock/table.h"

/* A chunk whose checksum and sizes have been checked, and whose levels are decoded. It lies in the
 * worker's scratch, until that opens another. */
typedef struct mini_open_chunk {
  mini_read_worker *worker;
  const mini_miniblock_reader *reader;
  const mini_chunk_place *place; /* the next one marks its end */
  uint64_t entries;
  mini_planes rep;
  mini_planes def;
  /* With lists, two masks over the entries, of `words` words: */
  uint64_t *starts;  /* those that begin a row */
  uint64_t *visible; /* those that own a value */
  size_t words;
  mini_chunk values;
} mini_open_chunk;

/* Masks on the stack have room for a chunk's levels. A chunk without levels may hold more rows, and
 * is then taken in windows. */
enum {
  MINI_WINDOW_ROWS = MINI_CHUNK_MAX_LEVELS + 1,
  MINI_WINDOW_WORDS = MINI_WINDOW_ROWS / 64 + 2
};

/* The rows of which a chunk holds all or part. */
static inline mini_range mini_chunk_rows(const mini_chunk_place *place) {
  return (mini_range){place->first_row - place->has_preamble, place[1].first_row};
}

/* Opens chunk number `index`, which is `bytes`. */
mini_status mini_miniblock_open_chunk(mini_read_worker *worker, const mini_miniblock_reader *reader,
                                      uint64_t index, mini_bytes bytes, mini_open_chunk *out);

/* In what follows every run of `rows` reaches into the chunk. */

/* Appends what the chunk holds of `rows`. It may overwrite the chunk's levels. */
mini_status mini_miniblock_append(mini_open_chunk *chunk, mini_rows rows,
                                  const mini_target *target);

/* Tests what the chunk, which has no lists, holds of `rows`. `verdicts` are those on the page's
 * dictionary, if it has one. */
mini_status mini_miniblock_test_chunk(const mini_open_chunk *chunk, mini_rows rows,
                                      const mini_page_test *test, const mini_verdicts *verdicts);

#endif
