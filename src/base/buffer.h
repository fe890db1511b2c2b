/* A growable run of bytes, always with MINI_SLACK more behind its capacity. */
#ifndef MINI_BASE_BUFFER_H
#define MINI_BASE_BUFFER_H

#include "base/context.h"

/* Bytes that several buffers may grow by in all, from several threads, before MINI_TOO_BIG. */
typedef struct mini_budget {
  atomic_int_fast64_t left;
} mini_budget;

typedef struct mini_buffer {
  uint8_t *data; /* NULL until room is first reserved */
  uint64_t size;
  uint64_t capacity;
  mini_context *context;
  mini_budget *budget; /* may be NULL */
} mini_buffer;

static inline mini_buffer mini_buffer_empty(mini_context *context) {
  return (mini_buffer){.context = context};
}

mini_status mini_buffer_grow(mini_buffer *buffer, uint64_t extra);

/* Makes room for `extra` bytes past `size`. Afterwards `data` is not NULL, even if `extra` is 0. */
static inline mini_status mini_buffer_reserve(mini_buffer *buffer, uint64_t extra) {
  if (MINI_LIKELY(buffer->data && extra <= buffer->capacity - buffer->size)) return MINI_OK;
  return mini_buffer_grow(buffer, extra);
}

/* Empties a scratch buffer and makes room for `size` bytes. */
static inline mini_status mini_buffer_reset(mini_buffer *buffer, uint64_t size) {
  buffer->size = 0;
  return mini_buffer_reserve(buffer, size);
}

static inline uint8_t *mini_buffer_end(const mini_buffer *buffer) {
  return buffer->data + buffer->size;
}

static inline mini_bytes mini_buffer_bytes(const mini_buffer *buffer) {
  return (mini_bytes){buffer->data, buffer->size};
}

static inline mini_status mini_buffer_append(mini_buffer *buffer, const void *data, uint64_t size) {
  MINI_TRY(mini_buffer_reserve(buffer, size));
  mini_copy(mini_buffer_end(buffer), data, size);
  buffer->size += size;
  return MINI_OK;
}

mini_status mini_buffer_append_zeros(mini_buffer *buffer, uint64_t size);

/* Appends zeros up to a multiple of `multiple`, a power of two. */
static inline mini_status mini_buffer_pad(mini_buffer *buffer, uint64_t multiple) {
  return mini_buffer_append_zeros(buffer, mini_round_up(buffer->size, multiple) - buffer->size);
}

/* Leaves the buffer empty and usable. Harmless on a zeroed one. */
void mini_buffer_free(mini_buffer *buffer);

#endif
