/* Writes the end of a file: schema, column metadata, tables and footer. */
#ifndef MINI_META_TAIL_H
#define MINI_META_TAIL_H

#include "arrow/field.h"
#include "base/buffer.h"
#include "meta/column.h"

/* What is gathered for one column while its pages are written. */
typedef struct mini_column_draft {
  mini_buffer pages;   /* serialised by mini_draft_add_page() */
  mini_buffer buffers; /* mini_extent of each column buffer */
  uint32_t statistics_buffer;
  uint32_t statistics_checksum;
} mini_column_draft;

mini_status mini_draft_add_page(mini_column_draft *draft, const mini_page *page);

typedef struct mini_tail {
  uint32_t format;
  bool checksums;
  uint64_t rows;
  const mini_field *schema; /* through mini_schema_prepare() */
  const mini_column_draft *columns;
  uint32_t column_count;
  const mini_extent *buffers; /* the host's global buffers */
  const uint32_t *buffer_checksums;
  uint32_t buffer_count;
} mini_tail;

/* Fills `out`, which is empty, with all that follows the data. It is to be written at `offset`, a
 * multiple of 64. */
mini_status mini_tail_serialize(const mini_tail *tail, uint64_t offset, mini_buffer *out);

#endif
