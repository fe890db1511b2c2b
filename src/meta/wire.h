/* Steps through the fields of an untrusted protobuf message, in place. */
#ifndef MINI_META_WIRE_H
#define MINI_META_WIRE_H

#include "base/cursor.h"

enum {
  MINI_WIRE_VARINT = 0,
  MINI_WIRE_FIXED64 = 1,
  MINI_WIRE_BYTES = 2,
  MINI_WIRE_FIXED32 = 5,
  MINI_WIRE_MAX_NUMBER = (1 << 29) - 1
};

typedef struct mini_wire_field {
  uint32_t number;
  uint32_t type;
  uint64_t value;
  mini_bytes payload; /* of MINI_WIRE_BYTES */
} mini_wire_field;

/* False at the end and for malformed bytes, after which `rest` is of no use. */
MINI_INLINE bool mini_wire_next(mini_bytes *rest, mini_wire_field *out) {
  uint64_t tag;
  if (!mini_cursor_varint(rest, &tag) || tag >> 3 == 0 || tag >> 3 > MINI_WIRE_MAX_NUMBER)
    return false;
  *out = (mini_wire_field){.number = (uint32_t)(tag >> 3), .type = tag & 7};
  switch (out->type) {
    case MINI_WIRE_VARINT: return mini_cursor_varint(rest, &out->value);
    case MINI_WIRE_FIXED64: return mini_cursor_uint(rest, 8, &out->value);
    case MINI_WIRE_FIXED32: return mini_cursor_uint(rest, 4, &out->value);
    case MINI_WIRE_BYTES:
      return mini_cursor_varint(rest, &out->value) &&
             mini_cursor_bytes(rest, out->value, &out->payload);
    default: return false;
  }
}

#endif
