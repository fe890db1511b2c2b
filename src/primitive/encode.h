/* Turns rows of one leaf into pages: makes levels and a plan, and picks a layout for each piece. It
 * does no I/O and shares nothing, so any number of calls may run at once. */
#ifndef MINI_PRIMITIVE_ENCODE_H
#define MINI_PRIMITIVE_ENCODE_H

#include "arrow/array.h"
#include "choice/layout.h"
#include "page/encoded_page.h"
#include "primitive/gather.h"

/* It may point into the batches, which must outlive it. */
typedef struct mini_encoded {
  mini_arena arena;
  mini_encoded_page *pages; /* none for a blob column, whose descriptors need file positions */
  size_t page_count;
  mini_buffer zones;
  uint64_t value_count;
  uint64_t null_count;
  /* Kept only for a blob column, or while a page borrows them. */
  mini_levels levels;
  mini_rope values;
  mini_array *copy;
  /* Of a blob column with checksums: a CRC of each value, and the page's tag. */
  uint32_t *blob_checksums;
  uint32_t blob_tag;
} mini_encoded;

/* Segments that have the same dictionary share one view of it. */
typedef struct mini_page_rows {
  const mini_segment *segments;
  size_t segment_count;
  uint64_t first_row;         /* in the file, for messages */
  mini_stored_entries stored; /* of a dictionary field */
  uint32_t threads;           /* of the context, that the call may use; 0 counts as 1 */
} mini_page_rows;

/* The caller frees `out`, after a failure too. */
mini_status mini_encode_pages(mini_workspace *work, const mini_column_settings *settings,
                              const mini_page_rows *rows, mini_encoded *out);
void mini_encoded_free(mini_encoded *encoded); /* harmless on a zeroed one, and a second time */

/* For the pages of a struct without fields. */
mini_layout mini_empty_struct_layout(void);

#endif
