/* Turns rows of one leaf into pages: makes levels and a plan, and picks a layout for each piece. It
 * does no I/O and shares nothing, so any number of calls may run at once. */
#ifndef MINI_PRIMITIVE_ENCODE_H
#define MINI_PRIMITIVE_ENCODE_H

#include "arrow/array.h"
#include "repdef/page.h"

typedef struct mini_column_settings {
  const mini_field *leaf;
  mini_hints hints;
  uint32_t format;
  bool checksums;
  bool statistics;
} mini_column_settings;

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
  mini_view values;
  mini_array *copy;
} mini_encoded;

/* `first_row` is the file's, for messages. The caller frees `out`, after a failure too. */
mini_status mini_encode_pages(mini_workspace *work, const mini_column_settings *settings,
                              const mini_segment *segments, size_t segment_count,
                              uint64_t first_row, mini_encoded *out);
void mini_encoded_free(mini_encoded *encoded); /* harmless on a zeroed one, and a second time */

#endif
