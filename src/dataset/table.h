/* A dataset as a scan's table (scan/table.h).
 *
 * Each projection is a tree of copies of the dataset's fields. When a fragment is opened, each of
 * its files that holds some of that tree gets a reader (readers.c). The arrays that those decode
 * are then merged into one tree, by moving their buffers (assemble.c). What no file holds is null,
 * or is a system column and is computed. */
#ifndef MINI_DATASET_TABLE_H
#define MINI_DATASET_TABLE_H

#include "dataset/data_file.h"
#include "dataset/deletions.h"
#include "dataset/sequence.h"
#include "scan/table.h"

typedef struct mini_dataset_projection {
  mini_field *root;
  mini_field **chosen;       /* for each readable field by its number, its copy here or NULL */
  const mini_field *operand; /* the readable field that a condition reads; NULL for the output */
} mini_dataset_projection;

typedef struct mini_dataset_table {
  mini_table base;
  mini_dataset *dataset;
  mini_dataset_projection *projections;
  size_t projection_count;
  bool *wanted; /* for each readable field, whether any projection has it */
  mini_arena arena;
} mini_dataset_table;

typedef struct mini_dataset_fragment {
  mini_fragment base;
  const mini_fragment_entry *entry;
  mini_live_rows *live;
  bool *needed;                                /* for each data file */
  mini_bound_file **files;                     /* those that are needed, once they are open */
  mini_sequence sequences[MINI_LINEAGE_KINDS]; /* those that are wanted and in the manifest */
  mini_arena arena;
} mini_dataset_fragment;

/* ---- projection.c ---- */

/* Copies and checks a caller's options, as mini_read_options_check() does for a file. */
mini_status mini_dataset_read_options(const mini_dataset *dataset, const mini_read_options *given,
                                      mini_read_options *out, mini_error *err);

/* Sets the table's projections, `wanted`, schema and condition. */
mini_status mini_dataset_project(mini_dataset_table *table, const mini_read_options *options,
                                 mini_error *err);

/* ---- table.c ---- */

typedef enum mini_key_kind { MINI_KEYS_LIVE, MINI_KEYS_PHYSICAL } mini_key_kind;

/* `options` are checked. End the table with its `close`, unless a scan has taken it over. */
mini_status mini_dataset_table_create(mini_dataset *dataset, const mini_read_options *options,
                                      mini_key_kind keys, mini_dataset_table **out,
                                      mini_error *err);

/* Whether the table reads a readable field from a fragment's data files. */
bool mini_table_wants(const mini_dataset_table *table, const mini_fragment_entry *fragment,
                      const mini_field *field);

/* ---- readers.c ---- */

/* Makes a reader for each of the fragment's open files that has some of a projection. In a reader's
 * tree, a field's `id` is the place of its counterpart among the children in the projection, or -1
 * if it is read only for the sake of the structs and lists around it. */
mini_status mini_make_readers(const mini_dataset_table *table, mini_dataset_fragment *fragment,
                              size_t projection, mini_error *err);

/* ---- assemble.c ---- */

mini_status mini_dataset_assemble(mini_table *table, const mini_assembly_job *job, mini_array **out,
                                  mini_error *err);

/* ---- system_columns.c ---- */

/* Fills an empty array with a system column that no data file holds. */
mini_status mini_compute_system_column(const mini_dataset *dataset,
                                       const mini_dataset_fragment *fragment,
                                       mini_system_column column, mini_rows rows, mini_array *out,
                                       mini_error *err);

#endif
