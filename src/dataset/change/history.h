/* Judges what other writers have committed since an operation read the dataset. */
#ifndef MINI_DATASET_CHANGE_HISTORY_H
#define MINI_DATASET_CHANGE_HISTORY_H

#include "dataset/change/commit.h"

typedef struct mini_history {
  uint64_t checked; /* the last version that has been judged */
  uint64_t own;     /* the version that the operation turned out to be already, or 0 */
  bool broken;      /* the dataset was replaced, or may have been: no work may be done again */
} mini_history;

/* Judges the versions after `history->checked`, up to `latest`. */
mini_status mini_history_check(mini_change *change, const mini_transaction *operation,
                               const mini_dataset *latest, mini_history *history);

#endif
