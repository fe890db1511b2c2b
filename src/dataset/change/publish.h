/* The one step that decides a commit, and the steps that must follow it. */
#ifndef MINI_DATASET_CHANGE_PUBLISH_H
#define MINI_DATASET_CHANGE_PUBLISH_H

#include "dataset/change/change.h"

/* Creates an object if it is absent, and finds out what happened even if the store cannot say.
 *   MINI_OK                it holds our bytes
 *   MINI_ALREADY_EXISTS    it is another's
 *   MINI_OUTCOME_UNKNOWN   it may be ours, now or later
 * After any other failure it was not created. `unique` says that nobody else has these bytes. */
mini_status mini_claim(const mini_change *change, const mini_place *place, mini_bytes bytes,
                       bool unique);

/* Claims the manifest of `next`, with the same results and also MINI_CONFLICT. The change keeps its
 * files once that manifest may exist. */
mini_status mini_publish(mini_change *change, const mini_dataset *next);

/* Sets the version hint, or failing that removes it. `flags` are MINI_CREATE_*. */
mini_status mini_update_hint(const mini_change *change, uint64_t version, uint64_t flags);

/* Sleeps, unless the change is cancelled; `cancel` may be NULL. */
mini_status mini_pause(uint64_t nanoseconds, const mini_cancel *cancel);

#endif
