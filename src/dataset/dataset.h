/* An open dataset: one version. All but its cache is only read once it is open. */
#ifndef MINI_DATASET_DATASET_H
#define MINI_DATASET_DATASET_H

#include "dataset/cache.h"
#include "dataset/schema.h"
#include "dataset/split_bytes.h"
#include "dataset/versions.h"
#include "io/fetch_group.h"
#include "page/cache.h"

struct mini_dataset {
  atomic_uint_fast64_t references;
  mini_context *context; /* the repository's */
  mini_repository *repository;
  const char *branch; /* NULL: the main one */
  const char *root;   /* see dataset/versions.h */
  mini_version_entry entry;
  bool pinned; /* it was asked for by a number, a tag or a split, and not as the latest */
  mini_manifest manifest;
  mini_dataset_fields fields;
  /* For each fragment and for the end, the rows before it: those that are left, and all. */
  uint64_t *live_before;
  uint64_t *physical_before;
  uint64_t max_decoded_bytes; /* as for its largest data file */
  mini_fragment_cache cache;  /* a slot for each data file, and then one for each fragment */
  mini_cache *pages;          /* shared by its data files */
  mini_buffer manifest_file;
  mini_arena arena;
};

/* Opens a version of a repository. `checkout` is the caller's, and it and `cancel` may be NULL. */
mini_status mini_dataset_open_at(mini_repository *repository, const mini_checkout *checkout,
                                 const mini_cancel *cancel, mini_dataset **out, mini_error *err);

/* Opens the version whose manifest file is at hand, in a buffer of the repository's context. It
 * takes that over, on failure too, and leaves it empty. The result is not `pinned`. */
mini_status mini_dataset_from_manifest(mini_repository *repository, const char *branch,
                                       const mini_version_entry *entry, mini_buffer *file,
                                       const mini_cancel *cancel, mini_dataset **out,
                                       mini_error *err);

/* Sets `out` to the root of a branch, which may be NULL, after checking its name. */
mini_status mini_branch_root(const mini_repository *repository, const char *branch, mini_place *out,
                             mini_error *err);

/* Where a file of the dataset lies. `relative` starts at the root, or at the base of that id. */
mini_status mini_dataset_locate(const mini_dataset *dataset, int64_t base, const char *relative,
                                mini_place *out, mini_error *err);
mini_status mini_data_file_place(const mini_dataset *dataset, const mini_data_file *file,
                                 mini_place *out, mini_error *err);

/* The same for a path that starts at the folder of the data files. */
mini_status mini_data_folder_place(const mini_dataset *dataset, int64_t base, const char *relative,
                                   mini_place *out, mini_error *err);

/* The path of a deletion file from its root or base; it must not be inline. */
mini_status mini_deletion_file_path(const mini_fragment_entry *fragment, mini_place *out,
                                    mini_error *err);
mini_status mini_deletion_file_place(const mini_dataset *dataset,
                                     const mini_fragment_entry *fragment, mini_place *out,
                                     mini_error *err);

/* As mini_group_open(), but gives a reference. The group does not keep a local object open, and if
 * descriptors run out, the dataset first gives up those in its cache. */
mini_status mini_dataset_open_object(mini_dataset *dataset, const mini_place *place, uint64_t size,
                                     uint64_t flags, mini_fetch_group *group, mini_input **out,
                                     mini_error *err);

/* A fetcher for an object that is read once: the group's, or for a local one `spare`, which needs
 * no freeing and does not keep the object open. */
mini_status mini_brief_fetcher(mini_fetch_group *group, mini_input *input, mini_context *context,
                               mini_fetcher *spare, mini_fetcher **out);

/* These put the manifest's path before the message of a failure, and give `status`. */
mini_status mini_locate_fragment(const mini_dataset *dataset, const mini_fragment_entry *fragment,
                                 mini_status status, mini_error *err);
mini_status mini_locate_manifest(const mini_repository *repository, const char *root,
                                 const mini_version_entry *entry, mini_status status,
                                 mini_error *err);

static inline bool mini_dataset_has_stable_ids(const mini_dataset *dataset) {
  return dataset->manifest.reader_flags & MINI_FEATURE_STABLE_ROW_IDS;
}

/* For a caller that may block: runs `step` for each fragment, as mini_run_fetching() does, until it
 * has given MINI_OK. Many fragments share each round. `cancel` may be NULL. */
typedef mini_status (*mini_fragment_step)(void *state, size_t fragment, mini_fetch_group *group,
                                          mini_error *err);
mini_status mini_for_each_fragment(const mini_dataset *dataset, const mini_cancel *cancel,
                                   mini_fragment_step step, void *state, mini_error *err);

uint64_t mini_dataset_fingerprint(const mini_dataset *dataset);

/* MINI_INVALID_ARGUMENT unless the split was made of this very version. */
mini_status mini_check_split(const mini_dataset *dataset, const mini_split_contents *split,
                             mini_error *err);

/* Scans the rows that are left of some fragments, given by their ascending numbers in the manifest.
 * With `as_stored`, JSON stays JSONB and no type is restored from a field's metadata. */
mini_status mini_dataset_scan_fragments(mini_dataset *dataset, const size_t *fragments,
                                        size_t count, const mini_read_options *options,
                                        bool as_stored, mini_scan **out, mini_error *err);

#endif
