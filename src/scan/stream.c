/* A scan as an Arrow stream. */
#include <errno.h>

#include "scan/scan.h"

static int errno_for(mini_status status) {
  switch (status) {
    case MINI_OK: return 0;
    case MINI_INVALID_ARGUMENT: return EINVAL;
    case MINI_UNSUPPORTED: return ENOSYS;
    case MINI_NO_MEMORY:
    case MINI_MEMORY_LIMIT: return ENOMEM;
    case MINI_NOT_FOUND: return ENOENT;
    case MINI_NOT_ALLOWED: return EACCES;
    case MINI_LIMIT: return EOVERFLOW;
    case MINI_CANCELLED: return ECANCELED;
    default: return EIO;
  }
}

/* Room for the message is found only when there is one, since most streams never fail. */
static int report(mini_scan *scan, mini_status status, const mini_error *err) {
  scan->stream_status = status;
  if (status == MINI_OK) return 0;
  mini_status ignored = MINI_OK;
  if (!scan->stream_error)
    scan->stream_error = mini_alloc(scan->driver.context, sizeof *err, &ignored);
  if (scan->stream_error) *scan->stream_error = *err;
  return errno_for(status);
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  mini_error err;
  return report(stream->private_data, mini_scan_schema(stream->private_data, out, &err), &err);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  mini_error err;
  return report(stream->private_data, mini_scan_next(stream->private_data, out, &err), &err);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  const mini_scan *scan = stream->private_data;
  if (scan->stream_status == MINI_OK) return NULL;
  return scan->stream_error ? scan->stream_error->message : mini_status_name(scan->stream_status);
}

static void release(struct ArrowArrayStream *stream) {
  mini_scan_close(stream->private_data);
  stream->release = NULL;
}

void mini_scan_to_stream(mini_scan *scan, struct ArrowArrayStream *out) {
  *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, scan};
}
