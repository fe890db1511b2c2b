/* The ready-made sinks. */
#include <unistd.h>

#include "base/context.h"
#include "base/error.h"
#include "base/versioned.h"
#include "io/descriptor.h"
#include "io/local.h"
#include "io/replace.h"

typedef struct path_sink {
  mini_context *context;
  mini_staged_file file;
} path_sink;

static mini_status write_fd(void *state, const mini_bytes *pieces, size_t count, mini_error *err) {
  return mini_fd_write(mini_fd_from_state(state), pieces, count, err);
}

static mini_status write_path(void *state, const mini_bytes *pieces, size_t count,
                              mini_error *err) {
  return mini_staged_write(&((path_sink *)state)->file, pieces, count, err);
}

static mini_status commit_path(void *state, mini_error *err) {
  return mini_staged_publish(&((path_sink *)state)->file, err);
}

static void close_path(void *state) {
  path_sink *sink = state;
  mini_context *context = sink->context;
  mini_staged_close(&sink->file);
  mini_free(context, sink, sizeof *sink);
  mini_context_release(context);
}

/* Leaves `out` without callbacks, as a failure should. */
static mini_status begin(mini_sink *out, mini_error *err) {
  size_t needed = offsetof(mini_sink, close) + sizeof out->close;
  MINI_TRY(mini_check_out_struct(out, needed, "mini_sink", err));
  mini_versioned_write(out, &(mini_sink){0}, sizeof *out);
  return MINI_OK;
}

/* `status` is that of opening the sink's file. */
static mini_status hand_over(mini_status status, path_sink *sink, mini_sink *out) {
  if (status != MINI_OK) {
    close_path(sink);
    return status;
  }
  mini_sink made = {.state = sink, .write = write_path, .commit = commit_path, .close = close_path};
  mini_versioned_write(out, &made, sizeof made);
  return MINI_OK;
}

static mini_status open_path(mini_context *context, const char *path, uint32_t flags,
                             mini_sink *out, mini_error *err) {
  MINI_TRY(begin(out, err));
  if (!path) return mini_fail(err, MINI_INVALID_ARGUMENT, "the path is NULL");
  MINI_TRY(mini_check_flags(flags, MINI_SINK_SYNC, "the sink", err));
  MINI_TRY(mini_context_or_default(context, &context));
  mini_status status = MINI_OK;
  path_sink *sink = mini_alloc(context, sizeof *sink, &status);
  if (!sink) {
    mini_context_release(context);
    return status;
  }
  sink->context = context;
  status = mini_staged_open(&sink->file, path, flags, err);
  if (status == MINI_OK && sink->file.replaces) {
    status = mini_prepare_replacement(context, &sink->file, path, err);
  }
  return hand_over(status, sink, out);
}

mini_status mini_sink_in_folder(mini_context *context, int folder, const char *name, uint32_t flags,
                                mini_sink *out, mini_error *err) {
  mini_status status = MINI_OK;
  path_sink *sink = mini_alloc(context, sizeof *sink, &status);
  if (!sink) {
    (void)close(folder);
    return status;
  }
  sink->context = mini_context_retain(context);
  return hand_over(mini_staged_open_in(&sink->file, folder, name, flags, err), sink, out);
}

mini_status mini_sink_to_path(mini_context *context, const char *path, uint32_t flags,
                              mini_sink *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  return mini_error_end(err, open_path(context, path, flags, out, err));
}

mini_status mini_sink_to_fd(mini_context *context, int fd, mini_sink *out, mini_error *err) {
  (void)context;
  mini_error spare;
  err = mini_error_begin(err, &spare);
  MINI_TRY(begin(out, err));
  if (fd < 0) return mini_fail(err, MINI_INVALID_ARGUMENT, "%d is not a file descriptor", fd);
  out->state = mini_fd_to_state(fd);
  out->write = write_fd;
  return MINI_OK;
}
