/* A file that is written out of sight, and then takes its place at a path in one step. */
#ifndef MINI_IO_STAGED_FILE_H
#define MINI_IO_STAGED_FILE_H

#include "base/common.h"

enum { MINI_NAME_BYTES = 256 };

typedef struct mini_staged_file {
  int fd;
  int directory; /* held open, so that a later chdir does not matter; -1 for a device or pipe */
  bool sync;
  bool replaces; /* a file was at the path; ours is then private until it is given a mode */
  uint32_t flags;
  uint64_t written;
  uint64_t flushed;  /* bytes that the disk has been told to start on */
  uint64_t reserved; /* bytes of disk asked for ahead of the writes */
  bool reserves;
  char name[MINI_NAME_BYTES];
  char temporary[48]; /* the name that the file has meanwhile; empty while it has none */
} mini_staged_file;

enum {
  MINI_STAGE_NAMED = 1 << 16, /* use a temporary name even where a file can be made without one */
  MINI_STAGE_IN_STORE = 1 << 17, /* set by mini_staged_open_in() */
  MINI_STAGE_IF_ABSENT = 1 << 18 /* in a store: publishing gives MINI_ALREADY_EXISTS, not replace */
};

/* `flags` are MINI_SINK_* and MINI_STAGE_*. Close the file after a failure too. */
mini_status mini_staged_open(mini_staged_file *file, const char *path, uint32_t flags,
                             mini_error *err);
/* The same for an object of a store, called `name` in `directory`, which it takes over. A symbolic
 * link of that name is replaced, not followed, and only MINI_SINK_SYNC makes it durable. */
mini_status mini_staged_open_in(mini_staged_file *file, int directory, const char *name,
                                uint32_t flags, mini_error *err);
mini_status mini_staged_write(mini_staged_file *file, const mini_bytes *pieces, size_t count,
                              mini_error *err);
mini_status mini_staged_publish(mini_staged_file *file, mini_error *err);

/* Discards the file unless it was published. */
void mini_staged_close(mini_staged_file *file);

#endif
