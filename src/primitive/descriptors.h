/* The descriptors of the blob layout: a packed struct<position, size> for each value.
 *
 * A value lies at `position` in the file. With size 0 it is empty if the position is 0, and
 * otherwise null, with its definition level in bits 16 to 31 of the position.
 *
 * With checksums, a value that is not empty is followed by its CRC32C, and by a seal that ties that
 * to its page and its place. */
#ifndef MINI_PRIMITIVE_DESCRIPTORS_H
#define MINI_PRIMITIVE_DESCRIPTORS_H

#include "arrow/field.h"
#include "kernels/crc32c.h"

enum { MINI_BLOB_DEF_SHIFT = 16, MINI_BLOB_CHECKSUM_BYTES = 4, MINI_BLOB_SEAL_BYTES = 4 };

static inline uint32_t mini_blob_seal(uint32_t cpu, uint32_t tag, uint32_t crc, uint64_t position) {
  uint32_t sealed[] = {crc, (uint32_t)position, (uint32_t)(position >> 32)};
  return mini_crc32c(cpu, tag, sealed, sizeof sealed);
}

/* A table whose one column is descriptors. It points into itself, so it must not be moved. */
typedef struct mini_descriptor_schema {
  mini_field root;
  mini_field descriptor;
  mini_field parts[2];
} mini_descriptor_schema;

void mini_descriptor_schema_init(mini_descriptor_schema *schema);

#endif
