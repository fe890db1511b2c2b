/* Keeps the dictionaries of one data file within the range of their keys.
 *
 * Lance reads a batch that spans pages by merging their dictionaries, and fails if the distinct
 * entries are more than the keys can number. It never merges across fragments. So the distinct
 * entries of each field with keys of 8 or 16 bits are counted, and a file ends before they pass. */
#ifndef MINI_DATASET_CHANGE_KEY_BUDGET_H
#define MINI_DATASET_CHANGE_KEY_BUDGET_H

#include "arrow/view.h"

typedef struct mini_key_budget {
  struct mini_key_count *counts; /* one for each such field, depth first */
  size_t count;
} mini_key_budget;

/* `budget` starts zeroed, and is freed after a failure too. */
mini_status mini_key_budget_init(mini_key_budget *budget, const mini_field *root,
                                 mini_arena *arena);

/* Counts the dictionaries of a batch. Sets `*full` to a field that now has too many, or to NULL. */
mini_status mini_key_budget_add(mini_key_budget *budget, const mini_view *batch,
                                const mini_field **full, mini_error *err);

void mini_key_budget_reset(mini_key_budget *budget);
void mini_key_budget_free(mini_key_budget *budget);

#endif
