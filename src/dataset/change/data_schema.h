/* The fields that new data files are written with. Nothing checks a file once it is committed, and
 * Lance would read one of other types as garbage, so these are always a manifest's own. */
#ifndef MINI_DATASET_CHANGE_DATA_SCHEMA_H
#define MINI_DATASET_CHANGE_DATA_SCHEMA_H

#include "dataset/change/change.h"

typedef struct mini_data_schema {
  mini_bytes message;        /* a Schema */
  mini_parsed_schema fields; /* that message, parsed */
  const mini_field *written; /* the same less the columns that libmini cannot write */
  uint32_t format;           /* MINI_FORMAT_* of the files */
  bool keeps_order;          /* see dataset/order_note.h */
} mini_data_schema;

/* All of these put what they make in the change's arena. */

/* From a Schema message, which is copied. */
mini_status mini_data_schema_parse(mini_change *change, mini_bytes message, uint32_t format,
                                   bool keeps_order, mini_data_schema *out);

/* For more rows of a dataset. */
mini_status mini_data_schema_of(mini_change *change, const mini_dataset *dataset,
                                mini_data_schema *out);

/* For new columns, whose ids follow `last_id`. */
mini_status mini_data_schema_new(mini_change *change, const struct ArrowSchema *schema,
                                 uint32_t format, int64_t last_id, mini_data_schema *out);

/* The format of the files that a change adds to a dataset; or, with `replaces`, of all its files.
 * `dataset` is NULL if there is none yet. */
mini_status mini_choose_format(const mini_change *change, const mini_dataset *dataset,
                               bool replaces, uint32_t *out);

/* Whether files of `schema` are read rightly as the first columns of `root`, with nulls for others.
 * With `whole` there may be no others. */
bool mini_data_schema_fits(const mini_data_schema *schema, const mini_field *root, bool whole);

/* ---- Fields ---- */

/* Refuses the names that a file may have and a dataset may not. The tree's names are indexed. */
mini_status mini_check_field_names(const mini_field *root, mini_error *err);

/* The first field, `field` itself or one below it, for which `test` is true; or NULL. */
const mini_field *mini_field_search(const mini_field *field, bool (*test)(const mini_field *));

/* The root of the fields that a scan's batches have. */
mini_status mini_fields_of_scan(mini_scan *scan, mini_arena *arena, mini_field **out,
                                mini_error *err);

/* Puts a Schema message without the fields for which `dropped`, a flag for each, is set. */
void mini_put_schema_without(mini_packer *to, mini_bytes schema, const bool *dropped);

#endif
