/* The full-zip layout: wide values, each stored by itself behind its levels.
 *
 * Buffer 0 has the entries back to back. Each is a control word, rep << def bits | def, of 0, 1, 2
 * or 4 bytes, and then a value:
 *
 *  - Of fixed width: the value, or filler for a visible null; nothing for an invisible entry.
 *  - Of variable width: a length and that many bytes if def is 0; else nothing.
 *
 * With lists or variable widths, buffer 1 has the offset of each row in buffer 0, and then its
 * size, as integers of 1, 2, 4 or 8 bytes. */
#ifndef MINI_FULLZIP_FULLZIP_H
#define MINI_FULLZIP_FULLZIP_H

#include "page/encoded_page.h"
#include "page/stored_page.h"

enum { MINI_ZIPPED_BUFFER = 0, MINI_ROW_INDEX_BUFFER = 1 };

static inline size_t mini_control_word_bytes(const mini_fullzip_layout *layout) {
  uint64_t bits = (uint64_t)layout->rep_bits + layout->def_bits;
  return bits > 16 ? 4 : mini_ceil_div(bits, 8);
}

/* The values must pass mini_values_can_zip(). Block checksums are left in the layout. */
mini_status mini_fullzip_encode(const mini_page_input *input, mini_encoded_page *page);

/* The tag of a page whose block checksums lie outside the metadata. */
uint32_t mini_blocks_tag(uint32_t cpu, mini_bytes checksums);

typedef struct mini_fullzip_reader mini_fullzip_reader;

mini_status mini_fullzip_open(mini_read_worker *worker, const mini_stored_page *stored,
                              mini_arena *arena, mini_fullzip_reader **out);
mini_status mini_fullzip_read(mini_read_worker *worker, const mini_fullzip_reader *reader,
                              mini_rows rows, const mini_target *target);

#endif
