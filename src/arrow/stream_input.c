#include "arrow/stream_input.h"

#include <errno.h>

#include "base/error.h"

static mini_status check_code(struct ArrowArrayStream *stream, int code, mini_error *err) {
  if (code == 0) return MINI_OK;
  const char *reason = stream->get_last_error ? stream->get_last_error(stream) : NULL;
  if (!reason) return mini_fail_system(err, code, "the input stream failed");
  return mini_fail(err, code == ECANCELED ? MINI_CANCELLED : MINI_IO, "the input stream failed: %s",
                   reason);
}

mini_status mini_stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out,
                               mini_error *err) {
  *out = (struct ArrowSchema){0};
  if (!stream || !stream->release)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the stream is NULL or released");
  return check_code(stream, stream->get_schema(stream, out), err);
}

mini_status mini_stream_next(struct ArrowArrayStream *stream, const mini_cancel *cancel,
                             struct ArrowArray *out, mini_error *err) {
  *out = (struct ArrowArray){0};
  MINI_TRY(mini_check_cancel(cancel));
  return check_code(stream, stream->get_next(stream, out), err);
}
