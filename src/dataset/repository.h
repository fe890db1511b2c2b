/* What all the versions of a dataset share: its store, the host's options, and the other places
 * that the host lets it lead to. It is immutable and reference-counted. */
#ifndef MINI_DATASET_REPOSITORY_H
#define MINI_DATASET_REPOSITORY_H

#include "base/arena.h"
#include "base/buffer.h"
#include "dataset/location.h"
#include "io/store.h"
#include "meta/catalog.h"

/* A location, and the store that serves all that lies below it. */
typedef struct mini_grant {
  const char *location; /* in the form of dataset/location.h */
  mini_shared_store *store;
} mini_grant;

typedef struct mini_repository {
  atomic_uint_fast64_t references;
  mini_context *context;
  mini_shared_store *store;
  mini_file_options file_options; /* with `context` set */
  mini_limits limits;             /* as for an empty file */
  uint64_t max_metadata_bytes;    /* these two with their defaults filled in */
  uint64_t max_open_files;
  mini_grant *grants; /* the dataset itself, if its location is known, and then `allow_paths` */
  size_t grant_count;
  mini_moved_path *moved_paths;
  size_t moved_path_count;
  mini_arena arena;
} mini_repository;

/* Takes over `store`, and closes it on failure too. `options` are the caller's, and may be NULL;
 * their `checkout` and `cancel` are not used. It does no I/O. */
mini_status mini_repository_create(const mini_store *store, const mini_dataset_options *options,
                                   mini_repository **out, mini_error *err);
mini_repository *mini_repository_retain(mini_repository *repository);
void mini_repository_release(mini_repository *repository); /* accepts NULL */

/* An object or folder of some store, which the repository keeps alive. */
typedef struct mini_place {
  mini_shared_store *store;
  char path[MINI_MAX_PATH];
} mini_place;

/* Appends to the path, or gives MINI_LIMIT. */
mini_status mini_place_append(mini_place *place, mini_error *err, const char *format, ...)
    MINI_PRINTF(3, 4);

/* Where an absolute path or URI from the dataset lies, with `below` after it; MINI_NOT_ALLOWED
 * without the host's consent. `below` is empty or a relative path, and is not percent-decoded. */
mini_status mini_repository_locate(const mini_repository *repository, mini_bytes location,
                                   const char *below, mini_place *out, mini_error *err);

/* Reads a whole object into `out`, an empty buffer, and may block. One of over `max_bytes` is
 * MINI_LIMIT. `size` may be MINI_SIZE_UNKNOWN, and `cancel` NULL. A failure names the path. */
mini_status mini_read_object(mini_shared_store *store, const char *path, uint64_t size,
                             uint64_t max_bytes, const mini_cancel *cancel, mini_buffer *out,
                             mini_error *err);

#endif
