/* Makes an operation the next version of a dataset, whatever other writers do meanwhile. */
#ifndef MINI_DATASET_CHANGE_COMMIT_H
#define MINI_DATASET_CHANGE_COMMIT_H

#include "dataset/change/draft.h"

/* A set of operations. */
#define OPERATIONS(kind) (1U << (OPERATION_##kind - OPERATION_APPEND))
#define OPERATIONS_REPLACING (OPERATIONS(OVERWRITE) | OPERATIONS(RESTORE))

typedef struct mini_transaction {
  mini_transaction_kind kind;
  /* The version that the work was based on: its number, 0 for none, and itself if it is open. */
  uint64_t read_version;
  mini_dataset *base;
  /* Other writers' operations that it cannot follow. With none, the history is not even read. */
  uint32_t conflicts;
  bool may_follow_create; /* but if there was no dataset, another may have made it */
  size_t fresh_fragments; /* how many, at the end, get the host's values; see order_check.h */
  void *state;
  /* Edits the draft, once for each attempt, or gives MINI_CONFLICT. */
  mini_status (*apply)(void *state, mini_draft *draft);
  /* May be NULL. Sets `*found` if another's operation, given by its content, is this very one. */
  mini_status (*recognise)(void *state, mini_transaction_kind kind, mini_bytes content,
                           bool *found);
  /* May be NULL. Set along with a MINI_CONFLICT to the latest version, which the caller closes, if
   * the work may be done again from there. */
  mini_dataset **redo_from;
} mini_transaction;

/* The usual start of one. */
static inline mini_transaction mini_transaction_on(mini_dataset *base, mini_transaction_kind kind,
                                                   uint32_t conflicts) {
  return (mini_transaction){.kind = kind,
                            .read_version = base ? base->manifest.version : 0,
                            .base = base,
                            .conflicts = conflicts};
}

mini_status mini_commit(mini_change *change, const mini_transaction *operation, mini_dataset **out);

/* Opens the latest version, if it can be changed; `*out` is NULL if there is no dataset. `known`,
 * which may be NULL, is given again if it is that version. */
mini_status mini_open_latest(mini_change *change, mini_dataset *known, mini_dataset **out);

/* MINI_NOT_FOUND unless the store still holds this very version. */
mini_status mini_check_still_there(mini_change *change, const mini_dataset *dataset);

#endif
