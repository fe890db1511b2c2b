/* A file that is written out of sight, and then takes its place at a path in one step. */
#ifndef MINI_IO_STAGED_FILE_H
#define MINI_IO_STAGED_FILE_H

#include "base/common.h"

enum { MINI_NAME_BYTES = 256 };

typedef struct mini_staged_file {
  int fd;
  int directory; /* held open, so that a later chdir does not matter; -1 for a device or pipe */
  bool sync;
  uint64_t written;
  uint64_t reserved; /* bytes of disk asked for ahead of the writes */
  bool reserves;
  char name[MINI_NAME_BYTES];
  char temporary[48]; /* the name that the file has meanwhile; empty while it has none */
} mini_staged_file;

enum {
  MINI_STAGE_NAMED = 1 << 16 /* use a temporary name even where a file can be made without one */
};

/* `flags` are MINI_SINK_* and MINI_STAGE_*. Close the file after a failure too. */
mini_status mini_staged_open(mini_staged_file *file, const char *path, uint32_t flags,
                             mini_error *err);
mini_status mini_staged_write(mini_staged_file *file, const mini_bytes *pieces, size_t count,
                              mini_error *err);
mini_status mini_staged_publish(mini_staged_file *file, mini_error *err);

/* Discards the file unless it was published. */
void mini_staged_close(mini_staged_file *file);

#endif
