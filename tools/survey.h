/* All that inspect shows of a file or a dataset. It is gathered first, so that a failure prints
 * nothing. */
#ifndef MINI_TOOLS_SURVEY_H
#define MINI_TOOLS_SURVEY_H

#include "input.h"
#include "value.h"

typedef struct surveyed_field {
  mini_field_info info;
  const struct surveyed_field *parent;
  const struct ArrowSchema *arrow; /* NULL if Arrow has no field for it */
  size_t child_count;
  const mini_column_statistics *statistics; /* NULL if there are none for it */
} surveyed_field;

typedef struct surveyed_column {
  mini_column_info info;
  mini_page_info *pages;
  mini_column_statistics statistics;
} surveyed_column;

typedef struct surveyed_fragment {
  mini_fragment_info info;
  mini_data_file_info *files;
} surveyed_fragment;

typedef struct survey {
  struct ArrowSchema schema;
  surveyed_field *fields;
  uint32_t field_count;
  bool has_statistics;
  /* Of a file: */
  mini_file_info info;
  surveyed_column *columns;
  uint32_t column_count;
  uint64_t *buffer_sizes;
  double column_bytes; /* of all columns; a damaged file's sizes need not add up in 64 bits */
  /* Of a dataset: */
  mini_dataset_info dataset;
  surveyed_fragment *fragments;
  uint64_t fragment_count;
  mini_dataset_entries tags;
  mini_dataset_entries branches;
  mini_dataset_entries indices;
  mini_statistics_list statistics;
  mini_error statistics_failure; /* why there are none, if a data file cannot be read */
} survey;

/* `out` starts zeroed, and must not outlive the input. Call survey_free() either way. */
mini_status survey_input(const input *in, survey *out, mini_error *err);
mini_status survey_file(const input *in, survey *out, mini_error *err); /* without statistics */
void survey_free(survey *found);

/* One of the bounds in `field->statistics`. */
void add_field_bound(text *out, const surveyed_field *field, const mini_value *bound,
                     value_style style);

/* The path of the field that a column stores, unescaped and as --columns takes it. */
text column_path(const survey *found, const surveyed_column *column);

/* A column's part of the bytes of all columns, from 0 to 1. */
double column_share(const survey *found, const surveyed_column *column);

const char *layout_name(uint32_t layout);

void add_file_json(text *out, const survey *found);
void add_dataset_json(text *out, const survey *found);

#endif
