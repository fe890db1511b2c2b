/* The ids of a dataset's fields: which are taken, and which field has one. */
#ifndef MINI_DATASET_CHANGE_FIELD_IDS_H
#define MINI_DATASET_CHANGE_FIELD_IDS_H

#include "dataset/change/change.h"

/* The highest id of the fields in a Schema message, or -1. */
int32_t mini_highest_field_id(mini_bytes schema);

/* Raises `*highest` to the ids in what mini_data_file_columns() gave. */
void mini_raise_to_columns(const mini_buffer *columns, int32_t *highest);

/* The highest id that a new field must not take, or -1. That includes the ids of dropped fields
 * which a data file still lists, since their values would appear in the new field. */
mini_status mini_last_field_id(const mini_change *change, const mini_manifest *manifest,
                               int32_t *out);

/* A field's *number* is its place in the Schema message. */
typedef struct mini_field_numbers {
  uint64_t *entries; /* an id times 2^32 plus a number, ascending */
  size_t count;
} mini_field_numbers;

mini_status mini_field_numbers_init(mini_field_numbers *out, const mini_parsed_schema *schema,
                                    mini_arena *arena, mini_error *err);

/* SIZE_MAX if no field has the id. */
size_t mini_field_number(const mini_field_numbers *numbers, int32_t id);

#endif
