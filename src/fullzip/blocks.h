/* Fetches parts of a full-zip page's buffers, widened to whole checksummed blocks and checked. */
#ifndef MINI_FULLZIP_BLOCKS_H
#define MINI_FULLZIP_BLOCKS_H

#include "page/stored_page.h"

/* One buffer, for the length of one read. */
typedef struct mini_blocks {
  mini_read_worker *worker;
  mini_extent buffer;
  uint64_t block_bytes;     /* 1 when nothing is checked */
  const uint8_t *checksums; /* NULL when nothing is checked, or in a plan */
  mini_buffer *scratch;
  mini_range held; /* what was last fetched, which serves again if it can */
  const uint8_t *held_data;
} mini_blocks;

/* Checks that a page has as many block checksums as it needs. */
mini_status mini_blocks_check_layout(const mini_stored_page *stored, mini_error *err);

/* Sets up `blocks[0]` for the entries and `blocks[1]` for the index, if the page has one. */
mini_status mini_blocks_open(mini_read_worker *worker, const mini_stored_page *stored,
                             bool planning, mini_blocks *blocks);

/* `bytes` lie inside the buffer. The result has MINI_SLACK behind it. */
mini_status mini_blocks_fetch(mini_blocks *blocks, mini_range bytes, const uint8_t **out);
mini_status mini_blocks_fetch_into(mini_blocks *blocks, mini_range bytes, uint8_t *into);
mini_status mini_blocks_fetch_later(const mini_blocks *blocks, mini_range bytes);

#endif
