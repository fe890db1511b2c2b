/* A local directory, and the only way to what lies in it: one that no symbolic link can lead out of
 * without the host's consent. */
#ifndef MINI_IO_LOCAL_ROOT_H
#define MINI_IO_LOCAL_ROOT_H

#include "base/arena.h"

typedef struct mini_local_root {
  const char *path; /* absolute, so that a later chdir does not matter */
  const char **allowed;
  size_t allowed_count;
} mini_local_root;

/* Copies the paths into `arena`, and touches no file. */
mini_status mini_local_root_init(mini_local_root *root, const char *path, const mini_paths *allowed,
                                 mini_arena *arena, mini_error *err);

/* These take a path as a store does, and give a descriptor, MINI_NOT_FOUND or MINI_NOT_ALLOWED. */

/* Opens a file or a folder for reading; "" is the root itself. It never waits for a FIFO. */
mini_status mini_local_open(const mini_local_root *root, const char *path, int *fd,
                            mini_error *err);

/* Opens the folder that `path` lies in, and gives its last part. With `make`, missing folders are
 * made, durably. */
mini_status mini_local_open_parent(const mini_local_root *root, const char *path, bool make,
                                   int *fd, const char **name, mini_error *err);

#endif
