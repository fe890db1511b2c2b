/* Puts one column's encoded pages into the file, in order, and gathers its metadata. */
#ifndef MINI_PRIMITIVE_COLUMN_WRITER_H
#define MINI_PRIMITIVE_COLUMN_WRITER_H

#include "choice/sizes.h"
#include "io/sink.h"
#include "meta/tail.h"
#include "primitive/encode.h"

/* What all of a file's columns write to. */
typedef struct mini_destination {
  mini_output output;
  mini_inlining inlining;
  /* Gathered so far: */
  uint64_t metadata_bytes;
  uint64_t statistics_bytes;
  mini_buffer scratch;
} mini_destination;

typedef struct mini_column_writer {
  mini_column_settings settings;
  mini_column_draft *draft;
  mini_buffer zones;
  uint64_t rows;
  uint64_t bytes;
  uint64_t values;
  uint64_t nulls;
} mini_column_writer;

mini_status mini_column_write(mini_workspace *work, mini_column_writer *column,
                              const mini_encoded *encoded, mini_destination *to);

/* Writes the statistics, where they can serve for pruning. */
mini_status mini_column_finish(mini_workspace *work, mini_column_writer *column,
                               mini_destination *to);

#endif
