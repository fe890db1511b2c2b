/* The guard around protobuf-c, whose unpacker limits neither its recursion nor its memory. */
#ifndef MINI_META_PROTOBUF_H
#define MINI_META_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Unpacks untrusted bytes into `arena`; `*out` is then a message of `type`, which needs no freeing.
 * Each of its runs of bytes is a copy with MINI_SLACK behind it, or has `data` NULL if it is empty.
 * Messages nested more than `max_depth` deep give MINI_LIMIT, and malformed ones MINI_CORRUPT. */
mini_status mini_protobuf_unpack(const ProtobufCMessageDescriptor *type, mini_bytes bytes,
                                 uint32_t max_depth, mini_arena *arena, void **out,
                                 mini_error *err);

/* Gives the value of a serialised Any, in place. Unless it holds a `type_name`, such as
 * "lance.encodings.ArrayEncoding", the result is MINI_UNSUPPORTED. */
mini_status mini_protobuf_open_any(mini_bytes any, const char *type_name, mini_bytes *value,
                                   mini_error *err);

/* Appends a message to `out`: bare, as field `number` of an enclosing one, or inside an Any. */
mini_status mini_protobuf_append(const ProtobufCMessage *message, mini_buffer *out);
mini_status mini_protobuf_append_field(uint32_t number, const ProtobufCMessage *message,
                                       mini_buffer *out);
mini_status mini_protobuf_append_any(const char *type_name, const ProtobufCMessage *message,
                                     mini_buffer *out);

static inline mini_bytes mini_from_binary(ProtobufCBinaryData binary) {
  return (mini_bytes){binary.data, binary.len};
}

/* For packing, which only reads the bytes. */
static inline ProtobufCBinaryData mini_to_binary(mini_bytes bytes) {
  return (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
}

#endif
