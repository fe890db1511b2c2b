/* Steps through the protobuf messages of a manifest. There is no checksum, so a known field of the
 * wrong wire type is taken for damage, and not passed over as an unknown one would be. */
#ifndef MINI_DATASET_MESSAGE_H
#define MINI_DATASET_MESSAGE_H

#include "base/error.h"
#include "meta/wire.h"

#define MINI_MEMBER(number) ((uint32_t)1 << (number))

typedef struct mini_message {
  mini_bytes rest;
  uint32_t varints;  /* a MINI_MEMBER() for each field that must be one */
  uint32_t payloads; /* and for each that must be MINI_WIRE_BYTES */
  bool malformed;
} mini_message;

static inline mini_message mini_message_begin(mini_bytes bytes, uint32_t varints,
                                              uint32_t payloads) {
  return (mini_message){.rest = bytes, .varints = varints, .payloads = payloads};
}

/* False at the end, and once the message is found to be malformed. */
MINI_INLINE bool mini_message_next(mini_message *message, mini_wire_field *out) {
  if (message->malformed || message->rest.size == 0) return false;
  if (mini_wire_next(&message->rest, out)) {
    uint32_t member = out->number < 32 ? MINI_MEMBER(out->number) : 0;
    uint32_t wrong = (out->type == MINI_WIRE_VARINT ? 0 : message->varints) |
                     (out->type == MINI_WIRE_BYTES ? 0 : message->payloads);
    if (!(member & wrong)) return true;
  }
  message->malformed = true;
  return false;
}

/* After the last field. `name` is the message's, such as "DataFile". */
static inline mini_status mini_message_end(const mini_message *message, const char *name,
                                           mini_error *err) {
  return message->malformed ? mini_fail(err, MINI_CORRUPT, "a %s message is malformed", name)
                            : MINI_OK;
}

#endif
