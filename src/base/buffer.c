#include "base/buffer.h"

static bool spend(mini_budget *budget, uint64_t bytes) {
  if (!budget) return true;
  int_fast64_t left = atomic_load_explicit(&budget->left, memory_order_relaxed);
  if (left < 0 || bytes > (uint64_t)left) return false;
  atomic_fetch_sub_explicit(&budget->left, (int_fast64_t)bytes, memory_order_relaxed);
  return true;
}

mini_status mini_buffer_grow(mini_buffer *buffer, uint64_t extra) {
  uint64_t needed = mini_add(buffer->size, extra);
  uint64_t wanted = mini_max(needed, buffer->capacity * 2);
  /* Near the end of a budget, smaller steps are better than a refusal. */
  while (!spend(buffer->budget, wanted - buffer->capacity)) {
    if (wanted == needed) return MINI_TOO_BIG;
    wanted = needed + (wanted - needed) / 2;
  }
  uint64_t block_size = mini_add(wanted, MINI_SLACK);
  mini_status status = MINI_OK;
  uint8_t *data = mini_alloc_at_least(buffer->context, &block_size, &status);
  if (!data) return status;
  /* Rounding up is charged too, or many small steps would each gain a quarter for nothing. */
  if (buffer->budget) {
    atomic_fetch_sub_explicit(&buffer->budget->left,
                              (int_fast64_t)(block_size - MINI_SLACK - wanted),
                              memory_order_relaxed);
  }
  if (buffer->data) {
    memcpy(data, buffer->data, buffer->size);
    mini_free(buffer->context, buffer->data, buffer->capacity + MINI_SLACK);
  }
  buffer->data = data;
  buffer->capacity = block_size - MINI_SLACK;
  return MINI_OK;
}

mini_status mini_buffer_append_zeros(mini_buffer *buffer, uint64_t size) {
  MINI_TRY(mini_buffer_reserve(buffer, size));
  memset(mini_buffer_end(buffer), 0, size);
  buffer->size += size;
  return MINI_OK;
}

void mini_buffer_free(mini_buffer *buffer) {
  if (!buffer->data) return;
  mini_free(buffer->context, buffer->data, buffer->capacity + MINI_SLACK);
  buffer->data = NULL;
  buffer->size = buffer->capacity = 0;
}
