/* What one thread needs to encode or decode: kernels, scratch memory and compressor state. Making
 * one allocates nothing, since every take does it. */
#ifndef MINI_CODEC_WORKSPACE_H
#define MINI_CODEC_WORKSPACE_H

#include "base/buffer.h"
#include "codec/kernels.h"

enum { MINI_CODEC_SCRATCH_BUFFERS = 6 };

typedef struct mini_workspace {
  mini_context *context;
  const mini_kernels *kernels;
  mini_error *err;            /* set by whoever starts a task */
  uint64_t max_decoded_bytes; /* of one decompressed block; past it, MINI_LIMIT */
  /* For src/codec alone. */
  mini_buffer scratch[MINI_CODEC_SCRATCH_BUFFERS];
  struct mini_compressors *compressors;
} mini_workspace;

void mini_workspace_init(mini_workspace *work, mini_context *context, uint64_t max_decoded_bytes);
void mini_workspace_free(mini_workspace *work); /* harmless on a zeroed one */

#endif
