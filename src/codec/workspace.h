/* What one thread needs to encode or decode: kernels, scratch memory and compressor state. Making
 * one allocates nothing, since every take does it. */
#ifndef MINI_CODEC_WORKSPACE_H
#define MINI_CODEC_WORKSPACE_H

#include "base/buffer.h"
#include "kernels/kernels.h"

enum { MINI_CODEC_SCRATCH_BUFFERS = 6 };

typedef struct mini_workspace {
  mini_context *context;
  const mini_kernels *kernels;
  mini_error *err;            /* set by whoever starts a task */
  uint64_t max_decoded_bytes; /* of one decompressed block; past it, MINI_LIMIT */
  uint64_t allowance;         /* see mini_workspace_spend(); at first there is no end to it */
  const mini_cancel *cancel;  /* polled while compressing; may be NULL */
  /* For src/codec alone. */
  mini_buffer scratch[MINI_CODEC_SCRATCH_BUFFERS];
  struct mini_compressors *compressors;
} mini_workspace;

void mini_workspace_init(mini_workspace *work, mini_context *context, uint64_t max_decoded_bytes);
void mini_workspace_free(mini_workspace *work); /* harmless on a zeroed one */

/* Counts work that the size of the output does not bound: bytes fetched, decompressed or kept for a
 * page, and levels. Each piece of it is within max_decoded_bytes, but a small file can put any
 * number of pieces into one batch. Past the allowance, which is then 0, it gives MINI_TOO_BIG. */
static inline mini_status mini_workspace_spend(mini_workspace *work, uint64_t bytes) {
  work->allowance -= mini_min(bytes, work->allowance);
  return MINI_LIKELY(work->allowance) ? MINI_OK : MINI_TOO_BIG;
}

#endif
