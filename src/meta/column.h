/* Where a column's pages lie: Lance's ColumnMetadata and Page, and our additions, as plain structs.
 */
#ifndef MINI_META_COLUMN_H
#define MINI_META_COLUMN_H

#include <stdatomic.h>

#include "base/common.h"

/* Bytes of the file. Those that come from parsing are inside it. */
typedef struct mini_extent {
  uint64_t offset;
  uint64_t size;
} mini_extent;

typedef struct mini_page {
  uint64_t first_row; /* the sum of `rows` over the pages before; never overflows */
  uint64_t rows;      /* Page.length */
  uint64_t priority;  /* only written */
  const mini_extent *buffers;
  uint32_t buffer_count;
  mini_bytes encoding; /* the serialised Any, parsed when the page is first read */
  /* Ours, as Page fields 1000 to 1002; absent in files from other writers. */
  const uint32_t *checksums; /* NULL, or a CRC32C for each buffer; 0 for one checked in pieces */
  uint64_t decoded_bytes;    /* about the size of its Arrow data; 0 if unknown */
  mini_extent blobs; /* a blob page's values: their size, and how far before the page's first
                        buffer they start, so that no absolute offset is stored */
  atomic_uint_fast64_t items_end; /* of a list in format 2.0: 1 + the items up to the page's end,
                                     or 0 until src/v2_0 has added them up; never stored */
} mini_page;

typedef struct mini_column {
  uint32_t index;
  mini_page *pages; /* those of 0 rows included */
  uint64_t page_count;
  uint64_t rows; /* the sum over the pages */
  const mini_extent *buffers;
  uint32_t buffer_count;
  bool blob_encoding; /* format 2.0: the column's encoding is `blob` */
  /* Ours. */
  uint32_t statistics_buffer; /* 1 + the number of the column buffer that holds them, or 0 */
  uint32_t statistics_checksum;
} mini_column;

/* The page that holds `row`, which is below column->rows. */
uint64_t mini_column_find_page(const mini_column *column, uint64_t row);

/* The bytes that a page takes in the file, blobs included. */
uint64_t mini_page_size(const mini_page *page);

#endif
