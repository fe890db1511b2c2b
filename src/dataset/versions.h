/* Finding the versions of a dataset, by the names in `_versions/`. All of these may block.
 *
 * A `root` is where a branch lies in the store: "" for the main one, else "tree/<branch>/". */
#ifndef MINI_DATASET_VERSIONS_H
#define MINI_DATASET_VERSIONS_H

#include "dataset/repository.h"

/* A manifest file. */
typedef struct mini_version_entry {
  uint64_t version;
  uint64_t size;       /* or MINI_SIZE_UNKNOWN */
  int64_t modified_ns; /* 0: unknown */
  bool inverted;       /* it is named 2^64 - 1 - version, in 20 digits */
} mini_version_entry;

/* A detached version is outside the history, and opens only by its number. */
static inline bool mini_version_is_detached(uint64_t version) { return version >> 63; }

mini_status mini_manifest_place(const mini_repository *repository, const char *root,
                                const mini_version_entry *entry, mini_place *out, mini_error *err);

/* Fills `out`, an empty buffer, with a mini_version_entry for each version, oldest first, and so
 * the detached ones last. `flags` are MINI_LIST_*. */
mini_status mini_list_versions(const mini_repository *repository, const char *root, uint64_t flags,
                               const mini_cancel *cancel, mini_buffer *out, mini_error *err);

/* MINI_NOT_FOUND if there is no version at all. */
mini_status mini_find_latest(const mini_repository *repository, const char *root,
                             const mini_cancel *cancel, mini_version_entry *out, mini_error *err);

/* Reads the manifest file of `entry` into `out`, an empty buffer. */
mini_status mini_read_manifest(const mini_repository *repository, const char *root,
                               const mini_version_entry *entry, const mini_cancel *cancel,
                               mini_buffer *out, mini_error *err);

/* The same for a version number, or 0 for the latest. It fills in `entry`. */
mini_status mini_read_version(const mini_repository *repository, const char *root, uint64_t version,
                              const mini_cancel *cancel, mini_version_entry *entry,
                              mini_buffer *out, mini_error *err);

#endif
