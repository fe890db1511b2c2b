/* All that inspect shows of a file. It is gathered first, so that a failure prints nothing. */
#ifndef MINI_TOOLS_SURVEY_H
#define MINI_TOOLS_SURVEY_H

#include "command.h"

typedef struct surveyed_field {
  mini_field_info info;
  const struct surveyed_field *parent;
  const struct ArrowSchema *arrow; /* NULL if Arrow has no field for it */
  size_t child_count;
} surveyed_field;

typedef struct surveyed_column {
  mini_column_info info;
  mini_page_info *pages;
} surveyed_column;

typedef struct survey {
  mini_file_info info;
  struct ArrowSchema schema;
  surveyed_field *fields;
  surveyed_column *columns;
  uint32_t column_count;
  uint64_t *buffer_sizes;
  double column_bytes; /* of all columns; a damaged file's sizes need not add up in 64 bits */
} survey;

/* `out` starts zeroed, and must not outlive the file. Call survey_free() either way. */
mini_status survey_file(const input *in, survey *out, mini_error *err);
void survey_free(survey *found);

/* The path of the field that a column stores, unescaped and as --columns takes it. */
text column_path(const survey *found, const surveyed_column *column);

/* A column's part of the bytes of all columns, from 0 to 1. */
double column_share(const survey *found, const surveyed_column *column);

const char *layout_name(uint32_t layout);

void add_survey_json(text *out, const survey *found);

#endif
