/* Tags and branches: the small JSON files under `_refs/`. Reading and listing may block. */
#ifndef MINI_DATASET_REFS_H
#define MINI_DATASET_REFS_H

#include "dataset/repository.h"

typedef enum mini_ref_kind { MINI_REF_TAG, MINI_REF_BRANCH } mini_ref_kind;

enum { MINI_MAX_REF_BYTES = 1 << 20 }; /* of one file; Lance's have a few hundred */

/* MINI_INVALID_ARGUMENT for a name that Lance would not give, and that is not safe in a path. */
mini_status mini_check_ref_name(mini_ref_kind kind, const char *name, mini_error *err);

/* Sets `version` and `branch`: what a tag marks, or where a branch began. */
mini_status mini_ref_parse(mini_ref_kind kind, mini_bytes json, mini_arena *arena,
                           mini_dataset_entry *out, mini_error *err);

/* Checks a tag's name, and gives its file. */
mini_status mini_tag_place(const mini_repository *repository, const char *name, mini_place *out,
                           mini_error *err);

mini_status mini_read_tag(const mini_repository *repository, const char *name,
                          const mini_cancel *cancel, mini_arena *arena, mini_dataset_entry *out,
                          mini_error *err);

/* Fills `out`, an empty buffer, with a mini_dataset_entry for each, by name. The text lies in
 * `arena`. One that cannot be read fails the whole list. */
mini_status mini_list_refs(const mini_repository *repository, mini_ref_kind kind,
                           const mini_cancel *cancel, mini_arena *arena, mini_buffer *out,
                           mini_error *err);

/* Sorts a buffer of mini_dataset_entry by name. */
mini_status mini_sort_entries(mini_buffer *entries);

/* The version in a branch's `latest_version_hint.json`, which is read as a tag is. */
mini_status mini_read_version_hint(const mini_repository *repository, const char *root,
                                   const mini_cancel *cancel, uint64_t *out, mini_error *err);

#endif
