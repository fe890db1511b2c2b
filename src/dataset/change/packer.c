#include "dataset/change/packer.h"

enum { VARINT_BYTES = 10 };

mini_status mini_packer_keep(mini_packer *message, mini_arena *arena, mini_bytes *out) {
  mini_status status = message->status;
  if (status == MINI_OK) {
    mini_bytes built = mini_packer_view(message);
    *out = (mini_bytes){mini_arena_copy(arena, built.data, built.size), built.size};
    if (!out->data) status = mini_arena_failure(arena);
  }
  mini_packer_free(message);
  return status;
}

void mini_put_raw(mini_packer *to, const void *data, size_t size) {
  if (to->status == MINI_OK) to->status = mini_buffer_append(&to->buffer, data, size);
}

void mini_put_zeros(mini_packer *to, size_t size) {
  if (to->status == MINI_OK) to->status = mini_buffer_append_zeros(&to->buffer, size);
}

void mini_put_all(mini_packer *to, const mini_packer *from) {
  if (to->status == MINI_OK) to->status = from->status;
  mini_put_raw(to, from->buffer.data, from->buffer.size);
}

void mini_put_packed(mini_packer *to, uint64_t value) {
  uint8_t bytes[VARINT_BYTES];
  mini_put_raw(to, bytes, (size_t)(mini_put_varint(bytes, value) - bytes));
}

void mini_put_uint(mini_packer *to, uint32_t number, uint64_t value) {
  mini_put_packed(to, (uint64_t)number << 3 | MINI_WIRE_VARINT);
  mini_put_packed(to, value);
}

void mini_put_bytes(mini_packer *to, uint32_t number, mini_bytes bytes) {
  mini_put_packed(to, (uint64_t)number << 3 | MINI_WIRE_BYTES);
  mini_put_packed(to, bytes.size);
  mini_put_raw(to, bytes.data, bytes.size);
}

void mini_put_text(mini_packer *to, uint32_t number, const char *text) {
  mini_put_bytes(to, number, mini_text_bytes(text));
}

size_t mini_put_begin(mini_packer *to, uint32_t number) {
  mini_put_packed(to, (uint64_t)number << 3 | MINI_WIRE_BYTES);
  return to->buffer.size;
}

/* The length goes before the content, which is moved to make room for it. */
void mini_put_end(mini_packer *to, size_t begun) {
  size_t size = to->buffer.size - begun;
  uint8_t length[VARINT_BYTES];
  size_t room = (size_t)(mini_put_varint(length, size) - length);
  mini_put_raw(to, length, room);
  if (to->status != MINI_OK) return;
  memmove(to->buffer.data + begun + room, to->buffer.data + begun, size);
  memcpy(to->buffer.data + begun, length, room);
}

void mini_put_pair(mini_packer *to, uint32_t number, const char *first, const char *second) {
  size_t begun = mini_put_begin(to, number);
  mini_put_text(to, 1, first);
  mini_put_text(to, 2, second);
  mini_put_end(to, begun);
}

void mini_put_each(mini_packer *to, uint32_t as, mini_bytes from, uint32_t number) {
  for (mini_bytes found; mini_next_bytes(&from, number, &found);) mini_put_bytes(to, as, found);
}

void mini_put_except(mini_packer *to, mini_bytes from, mini_range dropped) {
  mini_wire_field field;
  for (const uint8_t *start = from.data; mini_wire_next(&from, &field); start = from.data) {
    if (field.number < dropped.start || field.number >= dropped.stop)
      mini_put_raw(to, start, (size_t)(from.data - start));
  }
}

bool mini_next_bytes(mini_bytes *rest, uint32_t number, mini_bytes *out) {
  for (mini_wire_field field; mini_wire_next(rest, &field);) {
    *out = field.payload;
    if (field.number == number && field.type == MINI_WIRE_BYTES) return true;
  }
  return false;
}

mini_wire_field mini_last_field(mini_bytes message, uint32_t number) {
  mini_wire_field last = {0};
  for (mini_wire_field field; mini_wire_next(&message, &field);) {
    if (field.number == number) last = field;
  }
  return last;
}
