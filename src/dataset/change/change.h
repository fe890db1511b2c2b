/* What every change to a dataset works with: its options, and the objects that it has written.
 *
 * Those objects have fresh names, and mean nothing until a manifest names them. So a change that
 * ends without a commit removes them, unless a commit may have been made or may still be. */
#ifndef MINI_DATASET_CHANGE_CHANGE_H
#define MINI_DATASET_CHANGE_CHANGE_H

#include "base/error.h"
#include "dataset/change/packer.h"
#include "dataset/dataset.h"
#include "dataset/numbers.h"

#define MINI_SECOND_NS INT64_C(1000000000)
/* Any cleanup may take a file for a failed write's once no version has named it for this long. */
#define MINI_ABANDONED_NS (MINI_SECOND_NS * 7 * 24 * 3600)

typedef struct mini_change {
  mini_context *context;
  mini_repository *repository;
  const char *branch;          /* NULL: the main one */
  const char *root;            /* see dataset/versions.h */
  mini_change_options options; /* with the defaults filled in, and copies of what they point to */
  mini_writer_options files;
  mini_change_report report;
  uint32_t attempts;   /* at a commit, so far */
  mini_buffer written; /* the `char *` path of each object that is to go if the change fails */
  mini_arena arena;
  mini_error *err;
} mini_change;

/* `change` starts zeroed, and is ended after a failure too. `options` are the caller's. */
mini_status mini_change_begin(mini_change *change, mini_repository *repository, const char *branch,
                              const mini_change_options *options, mini_error *err);

/* The same for a change to an open dataset, which must be the latest version when it was opened,
 * and have only features that a change preserves. */
mini_status mini_change_begin_on(mini_change *change, mini_dataset *dataset,
                                 const mini_change_options *options, mini_error *err);

/* Fills in the caller's report, if there is one. */
void mini_change_tell(const mini_change *change, mini_status status);

void mini_change_end(mini_change *change);

/* Gives a dataset, or NULL, to a caller whose `out` may be NULL. */
static inline void mini_hand_over(mini_dataset *result, mini_dataset **out) {
  if (out) *out = result;
  if (!out) mini_dataset_close(result);
}

/* The last step of a public function: reports, ends the change, and hands its result over. */
mini_status mini_change_conclude(mini_change *change, mini_status status, mini_dataset *result,
                                 mini_dataset **out);

/* The whole of a public function: begins a change, runs `work`, and ends it. `work` gives the
 * resulting version. */
typedef mini_status (*mini_change_work)(mini_change *change, mini_dataset *dataset,
                                        const void *arguments, mini_dataset **out);
mini_status mini_change_run(mini_dataset *dataset, const mini_change_options *options,
                            mini_change_work work, const void *arguments, mini_dataset **out,
                            mini_error *err);

/* The options for reads on behalf of the change. */
mini_read_options mini_change_reading(const mini_change *change);

/* Paths start at the change's root. Both calls note the object as written. */
mini_status mini_change_create(mini_change *change, const char *path, mini_sink *out);
mini_status mini_change_put(mini_change *change, const char *path, mini_bytes bytes);

/* Removes a written object that no manifest will name. */
void mini_change_discard(mini_change *change, const char *path);

/* From now on, what has been written stays. */
static inline void mini_change_keep_files(mini_change *change) { change->written.size = 0; }

/* Where a path that starts at the change's root lies in the store. */
mini_status mini_change_place(const mini_change *change, const char *path, mini_place *out);

/* MINI_UNSUPPORTED unless the store can do all that a commit needs. */
mini_status mini_check_store_writable(const mini_shared_store *store, mini_error *err);

/* MINI_INVALID_ARGUMENT for a dataset that was opened at a given version or tag. */
mini_status mini_check_not_pinned(const mini_dataset *dataset, mini_error *err);

int64_t mini_now_ns(void); /* since 1970 */
mini_status mini_random(void *into, size_t size, mini_error *err);

/* 16 bytes as hyphenated text. */
typedef struct mini_uuid {
  char text[37];
} mini_uuid;
mini_uuid mini_uuid_text(const uint8_t *bytes);

#endif
