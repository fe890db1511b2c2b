/* The bytes at the end of a file that are not left to protobuf-c.
 *
 *   descriptor | each column's metadata | column table | global buffer table | footer
 *
 * A table is a run of mini_extent. With checksums, the descriptor and each column's metadata begin
 * with protobuf field 1000 as a fixed32: c5 3e, then a CRC32C. A column's covers the rest of its
 * message; the descriptor's covers the rest of its own, then both tables and the footer. The
 * descriptor also lists the columns' checksums, so that the metadata of two files cannot be mixed.
 */
#ifndef MINI_META_CONTAINER_H
#define MINI_META_CONTAINER_H

#include "kernels/crc32c.h"
#include "meta/column.h"

#define MINI_MAGIC "LANC"
#define MINI_COLUMN_ENCODING_TYPE "lance.encodings.ColumnEncoding"

typedef struct mini_footer {
  uint64_t columns_start; /* of the first column's metadata */
  uint64_t column_table;
  uint64_t buffer_table;
  uint32_t buffer_count;
  uint32_t column_count;
  uint16_t major;
  uint16_t minor;
  char magic[4];
} mini_footer;

static_assert(sizeof(mini_footer) == 40 && sizeof(mini_extent) == 16,
              "both are stored as they are");

enum { MINI_CHECKSUM_TAG = 0x3ec5, MINI_CHECKSUM_FIELD_BYTES = 6 };

static inline bool mini_begins_with_checksum(mini_bytes message) {
  return message.size >= MINI_CHECKSUM_FIELD_BYTES &&
         mini_load16(message.data) == MINI_CHECKSUM_TAG;
}

static inline uint32_t mini_stored_checksum(mini_bytes message) {
  return mini_load32(message.data + 2);
}

/* What the checksum that `message` begins with should be, given the other bytes that it covers. */
static inline uint32_t mini_message_checksum(uint32_t cpu, mini_bytes message, mini_bytes more) {
  uint32_t crc = mini_crc32c(cpu, 0, message.data + MINI_CHECKSUM_FIELD_BYTES,
                             message.size - MINI_CHECKSUM_FIELD_BYTES);
  return more.size ? mini_crc32c(cpu, crc, more.data, more.size) : crc;
}

static inline bool mini_extent_ends_by(mini_extent extent, uint64_t end) {
  return extent.size <= end && extent.offset <= end - extent.size;
}

#endif
