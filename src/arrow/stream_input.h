/* Pulls from a host's Arrow stream, and turns its failures into statuses. */
#ifndef MINI_ARROW_STREAM_INPUT_H
#define MINI_ARROW_STREAM_INPUT_H

#include "base/common.h"

/* It comes first, and refuses a stream that is NULL or released. */
mini_status mini_stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out,
                               mini_error *err);

/* At the end `out->release` is NULL. */
mini_status mini_stream_next(struct ArrowArrayStream *stream, const mini_cancel *cancel,
                             struct ArrowArray *out, mini_error *err);

#endif
