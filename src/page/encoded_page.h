/* What the three page layouts have in common when writing: their input and their result. */
#ifndef MINI_PAGE_ENCODED_PAGE_H
#define MINI_PAGE_ENCODED_PAGE_H

#include "choice/hints.h"
#include "codec/distinct.h"
#include "repdef/shred.h"

enum { MINI_MAX_PAGE_BUFFERS = 4 };

/* One piece of a plan, to be made into one page. */
typedef struct mini_page_input {
  mini_workspace *work;
  mini_arena *arena; /* lives as long as the result */
  const mini_levels *levels;
  const mini_piece *piece;
  /* The piece's, as a chunk encoder takes them; they outlive the result. For full-zip they are one
   * strand. */
  mini_rope values;
  uint64_t nulls; /* among those */
  const mini_hints *hints;
  uint32_t format;
  bool checksums;
  uint32_t threads;        /* that it may use; 0 counts as 1 */
  mini_distinct *distinct; /* unless NULL, takes any dictionary that is made of the values */
} mini_page_input;

typedef struct mini_encoded_page {
  mini_layout layout;
  uint64_t rows; /* of the file */
  uint64_t decoded_bytes;
  mini_bytes buffers[MINI_MAX_PAGE_BUFFERS];
  uint32_t checksums[MINI_MAX_PAGE_BUFFERS]; /* 0 for a buffer that is checked in pieces */
  uint32_t buffer_count;
  mini_buffer owned[MINI_MAX_PAGE_BUFFERS]; /* for the layout to build buffers in; start empty */
  bool borrows_values;                      /* a buffer is the input's own memory */
} mini_encoded_page;

/* Lists the page's next buffer. One that is `checked_in_pieces` needs no checksum of its own. */
void mini_page_add_buffer(const mini_page_input *input, mini_encoded_page *page, mini_bytes bytes,
                          bool checked_in_pieces);

void mini_encoded_page_free(mini_encoded_page *page);

/* A layout of `kind` with the input's layers. */
mini_layout mini_page_layout(const mini_page_input *input, mini_layout_kind kind);

/* The page's "rows", which under a fixed list of structs are its elements. */
static inline uint64_t mini_page_length(const mini_page_input *input) {
  return mini_range_size(input->piece->rows) * mini_nesting_row_spread(&input->levels->nesting);
}

#endif
