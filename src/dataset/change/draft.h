/* The next manifest, while an operation edits it. It starts as a copy of the latest version but for
 * the fragments, which the operation puts in one by one, in ascending order of id. */
#ifndef MINI_DATASET_CHANGE_DRAFT_H
#define MINI_DATASET_CHANGE_DRAFT_H

#include "dataset/change/change.h"

typedef struct mini_draft {
  mini_change *change;
  mini_dataset *latest; /* NULL if the dataset is being created */
  uint64_t version;
  uint64_t read_version; /* what the transaction says that the work was based on */
  mini_bytes carried;    /* the Manifest that gives the config, the bases and the like */
  mini_bytes schema;     /* a Schema message */
  mini_bytes indices;    /* optional: the IndexSection */
  uint64_t reader_flags;
  uint64_t writer_flags;
  uint32_t format;      /* MINI_FORMAT_* for new files */
  uint64_t next_row_id; /* this and the next two never fall */
  int64_t max_fragment_id;
  int64_t max_field_id; /* -1 if the manifest has none, as it has not unless ids are unique */
  mini_packer fragments;
  bool has_deletions;
  mini_transaction_kind kind; /* of the transaction's operation */
  mini_packer operation;      /* and its content */
  mini_arena arena;           /* for what the members above point to */
} mini_draft;

void mini_draft_begin(mini_draft *draft, mini_change *change, mini_dataset *latest);
void mini_draft_free(mini_draft *draft);

/* Takes all but the fragments from a manifest. Counters that are higher already stay. */
void mini_draft_adopt(mini_draft *draft, const mini_manifest *manifest);

static inline bool mini_draft_has_stable_ids(const mini_draft *draft) {
  return draft->reader_flags & MINI_FEATURE_STABLE_ROW_IDS;
}

static inline void mini_draft_set_feature(mini_draft *draft, uint64_t feature) {
  draft->reader_flags |= feature;
  draft->writer_flags |= feature;
}

void mini_draft_clear_indices(mini_draft *draft);

/* Notes the highest field id of a new schema. */
void mini_draft_use_field_id(mini_draft *draft, int32_t id);

/* Puts a fragment in as it is; and all those of a manifest. */
void mini_draft_keep(mini_draft *draft, const mini_fragment_entry *fragment);
void mini_draft_keep_all(mini_draft *draft, const mini_manifest *manifest);

/* Begins to put in a fragment, without its fields numbered `replaced`. The caller puts others in
 * `fragments`, and gives the result to mini_put_end(). */
size_t mini_draft_begin_edit(mini_draft *draft, const mini_fragment_entry *fragment,
                             uint32_t replaced);

/* A fragment that has been written, and has no id yet. */
typedef struct mini_new_fragment {
  mini_bytes file; /* its one DataFile */
  uint64_t rows;
} mini_new_fragment;

/* Puts a DataFragment as a transaction gives a new one: without an id or row ids. */
void mini_put_new_fragment(mini_packer *to, uint32_t number, const mini_new_fragment *fragment);

/* Gives a fragment the next id and puts it in. With stable row ids, `lineage` points for each
 * mini_lineage to the rows' values, and is moved past them; or it is NULL for new rows, which take
 * the next ids. `*out`, unless NULL, is the DataFragment, and is valid until the next is put in. */
mini_status mini_draft_add(mini_draft *draft, const mini_new_fragment *fragment, uint64_t **lineage,
                           mini_bytes *out);

/* Appends the whole manifest file to `out`. */
void mini_draft_serialize(const mini_draft *draft, mini_bytes transaction,
                          const char *transaction_name, mini_packer *out);

#endif
