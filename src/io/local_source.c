/* The ready-made sources. None allocates, so none needs its context. Files are read with pread: a
 * mapping would turn a shrinking file or a bad disk into a signal that kills the host. */
#define _DEFAULT_SOURCE /* fstatat */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/versioned.h"
#include "io/descriptor.h"
#include "io/local.h"

mini_status mini_fd_source_read(void *state, const mini_read *reads, size_t count,
                                mini_error *err) {
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(mini_fd_read(mini_fd_from_state(state), reads[i], err));
  }
  return MINI_OK;
}

static void close_fd(void *state) { (void)close(mini_fd_from_state(state)); }

static mini_status read_memory(void *state, const mini_read *reads, size_t count, mini_error *err) {
  (void)err;
  for (size_t i = 0; i < count; i++) {
    mini_copy(reads[i].into, (const uint8_t *)state + reads[i].offset, reads[i].size);
  }
  return MINI_OK;
}

static bool has_subdirectory(int directory, const char *name) {
  struct stat found;
  return fstatat(directory, name, &found, 0) == 0 && S_ISDIR(found.st_mode);
}

static mini_status refuse_directory(int fd, const char *name, mini_error *err) {
  if (!has_subdirectory(fd, "_versions") && !has_subdirectory(fd, "data")) {
    return mini_fail_system(err, EISDIR, "cannot read '%.400s' as a Lance file", name);
  }
  return mini_fail(err, MINI_UNSUPPORTED,
                   "'%.400s' is a Lance dataset directory, not a file: open it as a dataset, "
                   "since its files under data/ still hold deleted rows",
                   name);
}

static mini_status describe_fd(int fd, const char *name, mini_source *out, mini_error *err) {
  struct stat found;
  if (fstat(fd, &found) != 0) return mini_fail_system(err, errno, "cannot read '%.400s'", name);
  if (S_ISDIR(found.st_mode)) return refuse_directory(fd, name, err);
  if (!S_ISREG(found.st_mode)) {
    return mini_fail_system(
        err, ESPIPE, "'%.400s' is not a regular file, and a Lance file is read from its end", name);
  }
  mini_source source = {.state = mini_fd_to_state(fd),
                        .read = mini_fd_source_read,
                        .size = (uint64_t)found.st_size,
                        .flags = MINI_SOURCE_LOCAL};
  mini_versioned_write(out, &source, sizeof source);
  return MINI_OK;
}

mini_status mini_source_adopt_fd(int fd, const char *name, mini_source *out, mini_error *err) {
  mini_status status = describe_fd(fd, name, out, err);
  if (status == MINI_OK) {
    out->close = close_fd;
  } else {
    (void)close(fd);
  }
  return status;
}

/* Leaves `out` without callbacks, as a failure should. */
static mini_status begin(mini_source *out, mini_error *err) {
  size_t needed = offsetof(mini_source, flags) + sizeof out->flags;
  MINI_TRY(mini_check_out_struct(out, needed, "mini_source", err));
  mini_versioned_write(out, &(mini_source){0}, sizeof *out);
  return MINI_OK;
}

mini_status mini_source_from_path(mini_context *context, const char *path, mini_source *out,
                                  mini_error *err) {
  (void)context;
  mini_error spare;
  err = mini_error_begin(err, &spare);
  MINI_TRY(begin(out, err));
  if (!path) return mini_fail(err, MINI_INVALID_ARGUMENT, "the path is NULL");
  /* Without O_NONBLOCK a FIFO would wait for a writer. Reads of a regular file ignore it. */
  int fd = mini_fd_open(AT_FDCWD, path, O_RDONLY | O_NONBLOCK, 0);
  if (fd < 0) return mini_fail_system(err, errno, "cannot open '%.400s'", path);
  return mini_source_adopt_fd(fd, path, out, err);
}

mini_status mini_source_from_fd(mini_context *context, int fd, mini_source *out, mini_error *err) {
  (void)context;
  mini_error spare;
  err = mini_error_begin(err, &spare);
  MINI_TRY(begin(out, err));
  return describe_fd(fd, "<descriptor>", out, err);
}

mini_status mini_source_from_memory(mini_context *context, const void *data, size_t size,
                                    mini_source *out, mini_error *err) {
  (void)context;
  mini_error spare;
  err = mini_error_begin(err, &spare);
  MINI_TRY(begin(out, err));
  if (!data && size > 0) return mini_fail(err, MINI_INVALID_ARGUMENT, "the data is NULL");
  mini_source source = {
      .state = (void *)data, .read = read_memory, .size = size, .flags = MINI_SOURCE_LOCAL};
  mini_versioned_write(out, &source, sizeof source);
  return MINI_OK;
}
