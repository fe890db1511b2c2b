/* Rows that are to be deleted. They are kept apart from the rows that are deleted already, since
 * each attempt at a commit unites them with those of the version that it builds on. */
#ifndef MINI_DATASET_CHANGE_DELETER_H
#define MINI_DATASET_CHANGE_DELETER_H

#include "dataset/change/draft.h"

typedef struct mini_deleter {
  mini_change *change;
  const mini_dataset *from; /* whose rows they are; the caller keeps it open */
  mini_buffer fragments;    /* private */
  mini_buffer bits;         /* of the last fragment, until it is packed */
  uint64_t rows;
  mini_arena arena;
} mini_deleter;

mini_deleter mini_deleter_empty(mini_change *change, const mini_dataset *from);

/* Adds a run of row addresses within one fragment. Runs are ascending and disjoint. */
mini_status mini_deleter_add(mini_deleter *deleter, mini_range addresses);

/* Which fields of a transaction's operation list the fragments that it changes and removes. */
typedef struct mini_deletion_fields {
  uint32_t changed;
  uint32_t removed;
} mini_deletion_fields;

/* Writes deletion files, and puts all that remains of the latest version's fragments in the draft.
 * It gives MINI_CONFLICT if one of the rows is no longer there. */
mini_status mini_deleter_apply(mini_deleter *deleter, mini_draft *draft,
                               mini_deletion_fields fields);

/* MINI_CONFLICT unless each fragment that it touches has the same data files in `latest`. */
mini_status mini_deleter_check_files(const mini_deleter *deleter, const mini_dataset *latest);

/* Removes the files that it wrote, unless the change keeps them. Harmless on a zeroed one. */
void mini_deleter_free(mini_deleter *deleter);

/* The fragment of that id, in a manifest that mini_check_changeable() accepts; or NULL. */
const mini_fragment_entry *mini_find_fragment(const mini_manifest *manifest, uint64_t id);

/* Whether `b`, which may be NULL, has the same data files as `a`. */
bool mini_same_files(const mini_fragment_entry *a, const mini_fragment_entry *b);

#endif
