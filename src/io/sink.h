/* A host's sink, with its position. Small pieces are gathered, so that the sink sees few calls. */
#ifndef MINI_IO_SINK_H
#define MINI_IO_SINK_H

#include "base/buffer.h"

typedef struct mini_output {
  mini_sink sink;
  uint64_t position;   /* bytes appended so far, `pending` included */
  mini_buffer pending; /* not yet handed to the sink */
} mini_output;

/* Checks the host's struct and takes the sink over; closes it on failure. `context` is only stored,
 * and may be set later in `pending`. */
mini_status mini_output_open(mini_output *output, mini_context *context, const mini_sink *sink,
                             mini_error *err);

/* Appends bytes, which are free again when the call returns. Only the end of large ones is copied.
 */
mini_status mini_output_append(mini_output *output, mini_bytes bytes, mini_error *err);

/* Appends a buffer of the file: zeros up to a multiple of 64, then `bytes`, whose place it gives.
 */
mini_status mini_output_buffer(mini_output *output, mini_bytes bytes, uint64_t *offset,
                               mini_error *err);

/* Hands what is pending to the sink. The second form then commits it. */
mini_status mini_output_flush(mini_output *output, mini_error *err);
mini_status mini_output_commit(mini_output *output, mini_error *err);

void mini_output_close(mini_output *output); /* harmless on a zeroed one, and a second time */

#endif
