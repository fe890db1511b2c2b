/* Builds a protobuf message, mostly from pieces of others that must keep every byte.
 *
 * A failure to allocate sticks in `status`, and later calls then do nothing. So a message is built
 * by plain statements, and checked once. Messages that are copied from have been parsed before. */
#ifndef MINI_DATASET_CHANGE_PACKER_H
#define MINI_DATASET_CHANGE_PACKER_H

#include "base/arena.h"
#include "base/buffer.h"
#include "meta/wire.h"

typedef struct mini_packer {
  mini_buffer buffer;
  mini_status status;
} mini_packer;

static inline mini_packer mini_packer_empty(mini_context *context) {
  return (mini_packer){.buffer = mini_buffer_empty(context)};
}

static inline mini_bytes mini_packer_view(const mini_packer *message) {
  return mini_buffer_bytes(&message->buffer);
}

static inline void mini_packer_free(mini_packer *message) { mini_buffer_free(&message->buffer); }

/* Moves the bytes into `arena` and frees the message, whose status it gives. */
mini_status mini_packer_keep(mini_packer *message, mini_arena *arena, mini_bytes *out);

/* Without a tag: bytes as they are, zeros, all of another message, and one varint of a packed
 * field. */
void mini_put_raw(mini_packer *to, const void *data, size_t size);
void mini_put_zeros(mini_packer *to, size_t size);
void mini_put_all(mini_packer *to, const mini_packer *from);
void mini_put_packed(mini_packer *to, uint64_t value);

/* A field, which is written even if it is 0 or empty. */
void mini_put_uint(mini_packer *to, uint32_t number, uint64_t value);
void mini_put_bytes(mini_packer *to, uint32_t number, mini_bytes bytes);
void mini_put_text(mini_packer *to, uint32_t number, const char *text);

/* A message of two strings, as an entry of a map is. */
void mini_put_pair(mini_packer *to, uint32_t number, const char *first, const char *second);

/* What is put between these two calls becomes the content of field `number`. They nest. */
size_t mini_put_begin(mini_packer *to, uint32_t number);
void mini_put_end(mini_packer *to, size_t begun);

/* Copies the fields of `from` that have the number `number` and hold bytes, as fields `as`. */
void mini_put_each(mini_packer *to, uint32_t as, mini_bytes from, uint32_t number);

/* Copies the fields of `from` whose numbers are outside `dropped`. */
void mini_put_except(mini_packer *to, mini_bytes from, mini_range dropped);
static inline mini_range mini_only(uint32_t number) { return (mini_range){number, number + 1}; }

/* ---- Looking into a message ---- */

/* Steps to the next field that has the number `number` and holds bytes. */
bool mini_next_bytes(mini_bytes *rest, uint32_t number, mini_bytes *out);

/* The last field of that number; its `number` is 0 if there is none. */
mini_wire_field mini_last_field(mini_bytes message, uint32_t number);

static inline mini_bytes mini_text_bytes(const char *text) {
  return (mini_bytes){(const uint8_t *)text, strlen(text)};
}

static inline bool mini_bytes_spell(mini_bytes bytes, const char *text) {
  return mini_bytes_equal(bytes, mini_text_bytes(text));
}

#endif
