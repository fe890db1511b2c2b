#include "codec/workspace.h"

#include "codec/general.h"

void mini_workspace_init(mini_workspace *work, mini_context *context, uint64_t max_decoded_bytes) {
  *work = (mini_workspace){.context = context,
                           .kernels = mini_kernels_for(context->cpu),
                           .max_decoded_bytes = max_decoded_bytes,
                           .allowance = UINT64_MAX};
  for (size_t i = 0; i < MINI_CODEC_SCRATCH_BUFFERS; i++) {
    work->scratch[i] = mini_buffer_empty(context);
  }
}

void mini_workspace_free(mini_workspace *work) {
  for (size_t i = 0; i < MINI_CODEC_SCRATCH_BUFFERS; i++) mini_buffer_free(&work->scratch[i]);
  mini_compressors_free(work);
}
