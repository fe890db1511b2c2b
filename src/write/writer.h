/* What the parts of a writer share. */
#ifndef MINI_WRITE_WRITER_H
#define MINI_WRITE_WRITER_H

#include "cast/cast.h"
#include "choice/sizes.h"
#include "primitive/column_writer.h"
#include "write/pending.h"

struct mini_writer {
  mini_context *context;
  mini_arena arena; /* holds this, the schema and the columns */
  mini_writer_options options;
  mini_write_sizes sizes;
  uint64_t most_metadata_bytes;
  mini_hints hints;
  mini_field *schema;
  mini_cast *cast; /* from the schema that it was opened with */
  mini_column_writer *columns;
  mini_column_draft *drafts;
  uint32_t column_count;
  mini_pending pending;
  mini_destination to;
  mini_buffer buffers; /* mini_extent of each global buffer */
  mini_buffer buffer_checksums;
  uint64_t encoded_rows;
  uint64_t encoded_bytes;             /* of Arrow data */
  uint64_t page_bytes;                /* that those became */
  mini_column_statistics *statistics; /* once finished */
  mini_status failure;
  mini_error error;
};

/* Sets up a writer for each of the schema's `count` columns, before any page is written. */
mini_status mini_writer_set_columns(mini_writer *writer, uint32_t count, mini_error *err);

/* Fails if a file with so much metadata would not open under the default limits. */
mini_status mini_writer_check_metadata(const mini_writer *writer, uint64_t bytes, mini_error *err);

/* Encodes the pending rows in parallel, writes their pages in order, and drops them. */
mini_status mini_writer_encode_pending(mini_writer *writer, mini_error *err);

#endif
