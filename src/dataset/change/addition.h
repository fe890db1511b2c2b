/* Commits fragments that have been written: as a new dataset, after its rows, or in their place. */
#ifndef MINI_DATASET_CHANGE_ADDITION_H
#define MINI_DATASET_CHANGE_ADDITION_H

#include "dataset/change/commit.h"
#include "dataset/change/data_schema.h"

typedef struct mini_addition {
  uint32_t mode;         /* MINI_MODE_* */
  bool stable_row_ids;   /* were asked for */
  bool mixed_formats;    /* were agreed to */
  uint64_t read_version; /* 0 if there was no dataset */
  mini_dataset *base;    /* that version, or NULL if it is not open */
  /* What the files were written with. Workers may have had several; a new schema is the first. */
  const mini_data_schema *schemas;
  size_t schema_count;
  const mini_new_fragment *fragments;
  size_t fragment_count;
  /* The files were written long ago or elsewhere. They may be gone, or be committed already. */
  bool unverified;
} mini_addition;

/* Refuses an addition that cannot follow `latest`, which may be NULL, whatever its files are. */
mini_status mini_addition_check_mode(const mini_addition *addition, const mini_dataset *latest,
                                     mini_error *err);

mini_status mini_addition_commit(mini_change *change, const mini_addition *addition,
                                 mini_dataset **out);

/* Sets the flag that files of `format` need, if they are not in the dataset's. That is
 * MINI_CONFLICT unless it is set or `agreed`. */
mini_status mini_draft_admit_format(mini_draft *draft, uint32_t format, bool agreed);

#endif
