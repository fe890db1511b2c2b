/* The keys of an upsert's rows, numbered in their order, and the search for them in a dataset.
 * Memory follows the keys: the dataset's own only stream past. */
#ifndef MINI_DATASET_CHANGE_KEY_SET_H
#define MINI_DATASET_CHANGE_KEY_SET_H

#include "codec/interner.h"
#include "dataset/change/change.h"

typedef struct mini_key_set {
  mini_change *change;
  const mini_field **fields; /* top-level ones */
  size_t field_count;
  mini_view *columns; /* for each of those, in the batch at hand */
  mini_field bytes;   /* the type of `keys` */
  mini_array *keys;   /* each as one run of bytes */
  mini_interner interner;
  mini_buffer scratch;
} mini_key_set;

/* `set` starts zeroed, stays where it is, and is freed after a failure too. */
mini_status mini_key_set_init(mini_key_set *set, mini_change *change, const mini_field *root,
                              const char *const *names, size_t count);
void mini_key_set_free(mini_key_set *set);

/* Adds the keys of a batch of `root`, and refuses one that is null or repeated. */
mini_status mini_key_set_add(mini_key_set *set, const mini_view *batch);

typedef struct mini_key_match {
  uint64_t address; /* of a row of the dataset */
  uint64_t key;     /* the number of its key */
} mini_key_match;

/* Appends a mini_key_match for each row of some fragments, given as mini_dataset_scan_fragments()
 * takes them, that has one of the keys. There is at least one key. It stops early once there are
 * more matches than keys, as some key then has several. */
mini_status mini_key_set_search(mini_key_set *set, mini_dataset *dataset, const size_t *fragments,
                                size_t count, mini_buffer *matches);

#endif
