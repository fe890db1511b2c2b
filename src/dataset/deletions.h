/* The deleted rows of a fragment, as a bitmap of those that are left. */
#ifndef MINI_DATASET_DELETIONS_H
#define MINI_DATASET_DELETIONS_H

#include "dataset/dataset.h"
#include "io/fetch_group.h"

typedef struct mini_live_rows {
  mini_cached cached;
  mini_buffer bits; /* one for each physical row, in whole words; those past the last are clear */
  uint64_t deleted;
} mini_live_rows;

/* Gives a reference, from the dataset's cache if it can; or NULL if the fragment has no deletions.
 * It may give MINI_PENDING. End it with mini_live_rows_release(), which accepts NULL. */
mini_status mini_live_rows_open(mini_dataset *dataset, size_t fragment, mini_fetch_group *group,
                                mini_live_rows **out, mini_error *err);
void mini_live_rows_release(mini_live_rows *live);

/* The same for a caller that may block. `cancel` may be NULL. */
mini_status mini_live_rows_load(mini_dataset *dataset, size_t fragment, const mini_cancel *cancel,
                                mini_live_rows **out, mini_error *err);

#endif
