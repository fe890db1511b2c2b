/* What the parts of a writer share. */
#ifndef MINI_FILE_WRITER_H
#define MINI_FILE_WRITER_H

#include "file/held.h"
#include "primitive/column_writer.h"

struct mini_writer {
  mini_context *context;
  mini_arena arena; /* holds this, the schema and the columns */
  mini_writer_options options;
  uint64_t repeats_page_bytes; /* see mini_page_sizes */
  mini_hints hints;
  mini_field *schema;
  mini_column_writer *columns;
  mini_column_draft *drafts;
  uint32_t column_count;
  mini_held held;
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

/* Encodes the held batches in parallel, writes their pages in order, and releases them. */
mini_status mini_writer_encode_held(mini_writer *writer, mini_error *err);

#endif
