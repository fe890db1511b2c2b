/* A dataset's fields: as its manifest has them, and as a read can ask for them. */
#ifndef MINI_DATASET_SCHEMA_H
#define MINI_DATASET_SCHEMA_H

#include "dataset/manifest.h"
#include "meta/schema.h"

/* The columns that every dataset has beside its own. The first three are the mini_lineage. */
typedef enum mini_system_column {
  MINI_SYSTEM_ROW_ID = MINI_LINEAGE_ROW_ID,
  MINI_SYSTEM_CREATED = MINI_LINEAGE_CREATED,
  MINI_SYSTEM_UPDATED = MINI_LINEAGE_UPDATED,
  MINI_SYSTEM_ADDRESS,
  MINI_SYSTEM_POSITION,
  MINI_SYSTEM_COLUMNS
} mini_system_column;

typedef struct mini_dataset_fields {
  mini_parsed_schema recorded; /* the manifest's; `storage` is what its metadata asks for */
  /* A copy in which a blob of format 2.2 has the children of its descriptor, and the system columns
   * follow the top-level fields. Its nodes lie side by side, with the root first. */
  const mini_field *readable;
  const mini_field **by_id; /* the nodes of `readable` that have an id, ascending */
  size_t id_count;
} mini_dataset_fields;

mini_status mini_dataset_fields_init(mini_dataset_fields *out, const mini_manifest *manifest,
                                     const mini_file_options *options, mini_arena *arena,
                                     mini_error *err);

/* The readable field that a data file means by `id`, hidden columns included; or NULL. */
const mini_field *mini_dataset_field(const mini_dataset_fields *fields, int32_t id);

static inline size_t mini_readable_number(const mini_dataset_fields *fields,
                                          const mini_field *field) {
  return (size_t)(field - fields->readable);
}

static inline const mini_field *mini_system_field(const mini_dataset_fields *fields,
                                                  mini_system_column column) {
  return &fields->readable->children[fields->recorded.root->child_count + column];
}

/* Which system column a readable field is, or MINI_SYSTEM_COLUMNS. */
static inline mini_system_column mini_system_column_of(const mini_dataset_fields *fields,
                                                       const mini_field *field) {
  const mini_field *first = mini_system_field(fields, MINI_SYSTEM_ROW_ID);
  bool is_system = field >= first && field < first + MINI_SYSTEM_COLUMNS;
  return is_system ? (mini_system_column)(field - first) : MINI_SYSTEM_COLUMNS;
}

#endif
