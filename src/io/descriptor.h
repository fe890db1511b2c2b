/* File descriptors: what the ready-made sources and sinks share. */
#ifndef MINI_IO_DESCRIPTOR_H
#define MINI_IO_DESCRIPTOR_H

#include "base/common.h"

/* A descriptor is the whole state of some sources and sinks, which then need no memory. */
static inline void *mini_fd_to_state(int fd) {
  return (void *)(intptr_t)fd; /* NOLINT(performance-no-int-to-ptr): never dereferenced */
}
static inline int mini_fd_from_state(const void *state) { return (int)(intptr_t)state; }

/* openat() with O_CLOEXEC and O_NOCTTY, tried again if a signal interrupts it. */
int mini_fd_open(int directory, const char *path, int flags, unsigned mode);

/* Fills `read` whole. The end of the file is a failure. */
mini_status mini_fd_read(int fd, mini_read read, mini_error *err);

/* The `read` of a ready-made source whose state is a descriptor. */
mini_status mini_fd_source_read(void *state, const mini_read *reads, size_t count, mini_error *err);

/* Writes all of `pieces`, waiting for room if the descriptor does not block. */
mini_status mini_fd_write(int fd, const mini_bytes *pieces, size_t count, mini_error *err);

/* fsync(), with the reason for `false` in errno. What cannot be synced, such as a pipe, has nothing
 * to sync. */
bool mini_fd_sync(int fd);

/* Checks a public function's `out`, a struct that begins with its size, for room for `size` bytes.
 */
mini_status mini_check_out_struct(const void *out, size_t size, const char *name, mini_error *err);

#endif
