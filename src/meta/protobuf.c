#include "meta/protobuf.h"

#include "base/error.h"
#include "meta/wire.h"

enum { ANY_TYPE_URL = 1, ANY_VALUE = 2 };

/* What unpacking costs. protobuf-c notes each field of a message before it parses any: the first
 * few on its stack, and the rest in slabs that double. Two bytes can thus take a few hundred, while
 * the densest messages that mean something take about 30 for each of theirs. */
enum {
  NOTES_ON_STACK = 16,
  NOTE_COST = 64,
  FIELD_COST = 16,
  UNKNOWN_FIELD_COST = 48,
  ALLOWED_COST = 64 * 1024,
  ALLOWED_COST_PER_BYTE = 48
};

static mini_status malformed(const ProtobufCMessageDescriptor *type, mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "a %s message is malformed", type->short_name);
}

typedef struct survey {
  uint32_t max_depth;
  uint64_t cost;
  mini_error *err;
} survey;

/* Fields are sorted by number, and most messages number theirs from 1 without a gap. */
static const ProtobufCFieldDescriptor *find_field(const ProtobufCMessageDescriptor *type,
                                                  uint32_t number) {
  if (number <= type->n_fields && type->fields[number - 1].id == number) {
    return &type->fields[number - 1];
  }
  return protobuf_c_message_descriptor_get_field(type, number);
}

static mini_status survey_message(survey *s, const ProtobufCMessageDescriptor *type,
                                  mini_bytes rest, uint32_t depth) {
  if (depth > s->max_depth) {
    return mini_fail(s->err, MINI_LIMIT,
                     "protobuf messages nest more than %" PRIu32 " deep (max_message_depth)",
                     s->max_depth);
  }
  assert(type->n_fields <= 64);
  uint64_t seen = 0;
  s->cost += type->sizeof_message;
  for (uint64_t count = 0; rest.size > 0; count++) {
    mini_wire_field field;
    if (!mini_wire_next(&rest, &field)) return malformed(type, s->err);
    const ProtobufCFieldDescriptor *known = find_field(type, field.number);
    s->cost += known ? FIELD_COST : UNKNOWN_FIELD_COST;
    if (count >= NOTES_ON_STACK) s->cost += NOTE_COST;
    if (!known || known->type != PROTOBUF_C_TYPE_MESSAGE) continue;
    /* No writer splits a message in parts, and merging them takes quadratic time and memory. */
    uint64_t bit = (uint64_t)(known->label != PROTOBUF_C_LABEL_REPEATED) << (known - type->fields);
    if (field.type != MINI_WIRE_BYTES || (seen & bit)) return malformed(type, s->err);
    seen |= bit;
    MINI_TRY(survey_message(s, known->descriptor, field.payload, depth + 1));
  }
  return MINI_OK;
}

typedef struct arena_allocator {
  mini_arena *arena;
  bool failed;
} arena_allocator;

static void *allocate(void *state, size_t size) {
  arena_allocator *allocator = state;
  void *block = mini_arena_alloc(allocator->arena, size);
  if (!block) allocator->failed = true;
  return block;
}

static void leave_to_arena(void *state, void *block) {
  (void)state;
  (void)block;
}

mini_status mini_protobuf_unpack(const ProtobufCMessageDescriptor *type, mini_bytes bytes,
                                 uint32_t max_depth, mini_arena *arena, void **out,
                                 mini_error *err) {
  survey s = {.max_depth = max_depth, .err = err};
  *out = NULL;
  MINI_TRY(survey_message(&s, type, bytes, 1));
  if (s.cost > ALLOWED_COST + ALLOWED_COST_PER_BYTE * bytes.size) {
    return mini_fail(err, MINI_CORRUPT,
                     "a %s message of %zu bytes is mostly empty fields, which would take %" PRIu64
                     " bytes of memory",
                     type->short_name, bytes.size, s.cost);
  }
  arena_allocator state = {.arena = arena};
  ProtobufCAllocator allocator = {allocate, leave_to_arena, &state};
  *out = protobuf_c_message_unpack(type, &allocator, bytes.size, bytes.data);
  if (state.failed) return mini_arena_failure(arena);
  return *out ? MINI_OK : malformed(type, err);
}

mini_status mini_protobuf_open_any(mini_bytes any, const char *type_name, mini_bytes *value,
                                   mini_error *err) {
  mini_bytes url = {0};
  *value = (mini_bytes){0};
  while (any.size > 0) {
    mini_wire_field field;
    if (!mini_wire_next(&any, &field))
      return mini_fail(err, MINI_CORRUPT, "an encoding is malformed");
    if (field.number == ANY_TYPE_URL) url = field.payload;
    if (field.number == ANY_VALUE) *value = field.payload;
  }
  if (url.size == 0) return mini_fail(err, MINI_CORRUPT, "an encoding does not name its type");
  /* A host may come before the slash. */
  size_t size = strlen(type_name);
  if (url.size > size && url.data[url.size - size - 1] == '/' &&
      memcmp(url.data + url.size - size, type_name, size) == 0) {
    return MINI_OK;
  }
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the encoding is a \"%.*s\", but this format version has \"/%s\"",
                   (int)mini_min(url.size, 80), (const char *)url.data, type_name);
}

static mini_status append_header(uint32_t number, uint64_t size, mini_buffer *out) {
  uint8_t header[20];
  uint8_t *end = mini_put_varint(mini_put_varint(header, number << 3 | MINI_WIRE_BYTES), size);
  return mini_buffer_append(out, header, (uint64_t)(end - header));
}

static mini_status append_packed(const ProtobufCMessage *message, size_t size, mini_buffer *out) {
  MINI_TRY(mini_buffer_reserve(out, size));
  out->size += protobuf_c_message_pack(message, mini_buffer_end(out));
  return MINI_OK;
}

mini_status mini_protobuf_append(const ProtobufCMessage *message, mini_buffer *out) {
  return append_packed(message, protobuf_c_message_get_packed_size(message), out);
}

mini_status mini_protobuf_append_field(uint32_t number, const ProtobufCMessage *message,
                                       mini_buffer *out) {
  size_t size = protobuf_c_message_get_packed_size(message);
  MINI_TRY(append_header(number, size, out));
  return append_packed(message, size, out);
}

mini_status mini_protobuf_append_any(const char *type_name, const ProtobufCMessage *message,
                                     mini_buffer *out) {
  size_t size = strlen(type_name);
  MINI_TRY(append_header(ANY_TYPE_URL, 1 + size, out));
  MINI_TRY(mini_buffer_append(out, "/", 1));
  MINI_TRY(mini_buffer_append(out, type_name, size));
  return mini_protobuf_append_field(ANY_VALUE, message, out);
}
