#include "support/forge.h"

#include "meta/container.h"

enum { DEEPEST = 24 };

typedef struct forger {
  field_editor *edit;
  void *state;
  bool in_column;
} forger;

static bool is_message(mini_bytes rest) {
  mini_wire_field field;
  while (rest.size) {
    if (!mini_wire_next(&rest, &field)) return false;
  }
  return true;
}

static void put(memory_sink *out, const void *data, size_t size) {
  memory_sink_append(out, (mini_bytes){data, size});
}

static void put_varint(memory_sink *out, uint64_t value) {
  uint8_t bytes[10];
  put(out, bytes, (size_t)(mini_put_varint(bytes, value) - bytes));
}

static void put_field(memory_sink *out, const mini_wire_field *field) {
  put_varint(out, (uint64_t)field->number << 3 | field->type);
  if (field->type == MINI_WIRE_VARINT) {
    put_varint(out, field->value);
  } else if (field->type == MINI_WIRE_BYTES) {
    put_varint(out, field->payload.size);
    memory_sink_append(out, field->payload);
  } else {
    put(out, &field->value, field->type == MINI_WIRE_FIXED32 ? 4 : 8);
  }
}

/* Gives whether anything changed. If not, the caller keeps the original, which may have been other
 * bytes that only looked like a message. */
static bool put_message(const forger *self, mini_bytes rest, unsigned depth, memory_sink *out) {
  bool changed = false;
  for (mini_wire_field old; rest.size && mini_wire_next(&rest, &old);) {
    forged_field field = {self->in_column, depth, old, 1};
    self->edit(self->state, &field);
    memory_sink inside = {0};
    bool kept =
        field.wire.payload.data == old.payload.data && field.wire.payload.size == old.payload.size;
    if (kept && depth < DEEPEST && is_message(old.payload) &&
        put_message(self, old.payload, depth + 1, &inside)) {
      field.wire.payload = memory_sink_bytes(&inside);
      kept = false;
    }
    changed |= !kept || field.copies != 1 || field.wire.number != old.number ||
               field.wire.type != old.type || field.wire.value != old.value;
    for (uint64_t i = 0; i < field.copies; i++) put_field(out, &field.wire);
    memory_sink_free(&inside);
  }
  return changed;
}

static mini_extent extent_at(mini_bytes file, uint64_t table, uint64_t index) {
  mini_extent extent;
  memcpy(&extent, file.data + table + index * sizeof extent, sizeof extent);
  return extent;
}

static bool table_is_sound(mini_bytes file, uint64_t table, uint64_t count) {
  if (!mini_extent_ends_by((mini_extent){table, count * sizeof(mini_extent)}, file.size)) {
    return false;
  }
  for (uint64_t i = 0; i < count; i++) {
    if (!mini_extent_ends_by(extent_at(file, table, i), file.size)) return false;
  }
  return true;
}

static mini_extent put_extent(const forger *self, mini_bytes file, mini_extent old,
                              memory_sink *out) {
  uint64_t start = out->size;
  put_message(self, (mini_bytes){file.data + old.offset, old.size}, 0, out);
  return (mini_extent){start, out->size - start};
}

bool forge(mini_bytes file, field_editor *edit, void *state, memory_sink *out) {
  mini_footer old;
  if (file.size < sizeof old) return false;
  memcpy(&old, file.data + file.size - sizeof old, sizeof old);
  if (old.buffer_count == 0 || !table_is_sound(file, old.buffer_table, old.buffer_count) ||
      !table_is_sound(file, old.column_table, old.column_count)) {
    return false;
  }
  mini_extent descriptor = extent_at(file, old.buffer_table, 0);
  put(out, file.data, descriptor.offset);
  descriptor = put_extent(&(forger){edit, state, false}, file, descriptor, out);
  mini_footer footer = old;
  footer.columns_start = out->size;
  memory_sink table = {0};
  for (uint32_t i = 0; i < old.column_count; i++) {
    mini_extent column =
        put_extent(&(forger){edit, state, true}, file, extent_at(file, old.column_table, i), out);
    put(&table, &column, sizeof column);
  }
  footer.column_table = out->size;
  put(out, table.data, table.size);
  memory_sink_free(&table);
  footer.buffer_table = out->size;
  put(out, &descriptor, sizeof descriptor);
  put(out, file.data + old.buffer_table + sizeof descriptor,
      (old.buffer_count - 1) * sizeof descriptor);
  put(out, &footer, sizeof footer);
  return true;
}

void renumber(void *state, forged_field *field) {
  const renumbering *numbers = state;
  if (field->wire.type == MINI_WIRE_VARINT && field->wire.value == numbers->from) {
    field->wire.value = numbers->to;
  }
}

void reword(void *state, forged_field *field) {
  const rewording *words = state;
  mini_bytes from = {(const uint8_t *)words->from, strlen(words->from)};
  if (field->wire.type == MINI_WIRE_BYTES && mini_bytes_equal(field->wire.payload, from)) {
    field->wire.payload = (mini_bytes){(const uint8_t *)words->to, strlen(words->to)};
  }
}
