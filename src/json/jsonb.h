/* JSON text from and to JSONB, the binary form in which Lance stores its type `json`.
 *
 * All its integers are big-endian. A value is a container: a u32 header, a u32 entry for each of
 * its parts, and then their payloads in the same order. A header has the container's kind in its
 * top 3 bits and its count in the rest. An object has all its keys first, sorted, and then their
 * values. An entry has a type in its top 4 bits, and the size of its payload in the rest. */
#ifndef MINI_JSON_JSONB_H
#define MINI_JSON_JSONB_H

#include "json/tokens.h"

enum { MINI_JSONB_KIND_SHIFT = 29, MINI_JSONB_TYPE_SHIFT = 28 };

/* What an entry can count. We hold a whole value to it too. */
enum { MINI_JSONB_MAX_BYTES = (1 << MINI_JSONB_TYPE_SHIFT) - 1 };

/* Kinds of container. A lone scalar is wrapped in one, with a count of 0 and one entry. */
enum { MINI_JSONB_SCALAR = 1, MINI_JSONB_OBJECT = 2, MINI_JSONB_ARRAY = 4 };

/* Types of entry. */
enum {
  MINI_JSONB_NULL = 0,
  MINI_JSONB_STRING = 1,
  MINI_JSONB_NUMBER = 2,
  MINI_JSONB_FALSE = 3,
  MINI_JSONB_TRUE = 4,
  MINI_JSONB_CONTAINER = 5,
  MINI_JSONB_EXTENSION = 6 /* a date or the like, which no JSON text gives */
};

/* The first byte of a number's payload. */
enum {
  MINI_JSONB_ZERO = 0x00,
  MINI_JSONB_NAN = 0x10,
  MINI_JSONB_INFINITY = 0x20,
  MINI_JSONB_MINUS_INFINITY = 0x30,
  MINI_JSONB_SIGNED = 0x40, /* these two are followed by 1, 2, 4 or 8 bytes */
  MINI_JSONB_UNSIGNED = 0x50,
  MINI_JSONB_DOUBLE = 0x60,
  MINI_JSONB_DECIMAL = 0x70 /* 8, 16 or 32 bytes, perhaps a byte of precision, and one of scale */
};

/* Appends the text that Lance gives for a value. Bytes that are neither JSONB nor JSON text give
 * MINI_CORRUPT, and too deep a value MINI_LIMIT. */
mini_status mini_jsonb_to_text(mini_bytes jsonb, mini_buffer *out, mini_error *err);

/* Working memory that serves one value after another. */
typedef struct mini_jsonb_encoder {
  mini_buffer nodes;
  mini_buffer payloads;
} mini_jsonb_encoder;

mini_jsonb_encoder mini_jsonb_encoder_empty(mini_context *context);
void mini_jsonb_encoder_free(mini_jsonb_encoder *encoder);

/* Appends the bytes that Lance stores for JSON text. Text that is not JSON, a repeated key, or a
 * number that would come back as another gives MINI_CORRUPT, and too deep or large a value
 * MINI_LIMIT. */
mini_status mini_jsonb_from_text(mini_jsonb_encoder *encoder, mini_bytes text, mini_buffer *out,
                                 mini_error *err);

#endif
