/* The metadata of an open file: footer, schema and columns. Once open it may be used from many
 * threads, and takes no lock, so that it survives fork(). */
#ifndef MINI_META_CATALOG_H
#define MINI_META_CATALOG_H

#include "arrow/field.h"
#include "base/buffer.h"
#include "io/fetch.h"
#include "meta/column.h"

/* mini_file_options with the defaults filled in. */
typedef struct mini_limits {
  uint64_t cache_bytes;
  uint64_t metadata_bytes;
  uint64_t decoded_bytes;
  uint32_t columns;
  uint32_t schema_depth;
  uint32_t message_depth;
} mini_limits;

/* Checks `options`, which have been through mini_versioned_read(). */
mini_status mini_limits_init(mini_limits *limits, const mini_file_options *options,
                             uint64_t file_size, mini_error *err);

typedef struct mini_catalog {
  mini_context *context;
  mini_input *input;
  mini_limits limits;
  uint32_t format; /* MINI_FORMAT_* */
  uint64_t rows;
  uint64_t metadata_bytes;
  bool has_checksums;
  bool checking; /* it has checksums, and the host did not switch them off */
  /* For 2.1 and 2.2 every member is set, and the columns are known to number `column_count`. For
   * 2.0, `storage` and `column` are left to src/v2_0. */
  mini_field *schema;
  mini_field **fields; /* those that Lance has a Field for, in the file's order */
  uint32_t field_count;
  uint32_t column_count;
  const mini_field **leaves; /* for 2.1 and 2.2, the field that each column stores; else NULL */
  const mini_extent *column_metadata; /* where each column's metadata lies */
  const mini_extent *buffers;         /* global buffers; number 0 is the schema */
  const uint32_t *buffer_checksums;   /* if has_checksums: for buffers 1 and up, from index 0 */
  const uint32_t *column_checksums;   /* NULL unless the descriptor lists them */
  uint32_t buffer_count;
  atomic_uint_fast64_t columns_parsed;
  /* Private: */
  mini_fetcher *opening; /* only while it is opened */
  mini_arena arena;
  mini_buffer tail;
  uint64_t tail_offset;
  _Atomic(struct mini_parsed_column *) *parsed;
} mini_catalog;

/* Reads and checks the metadata in at most two round trips. If the fetcher is gathering, each gives
 * MINI_PENDING, and the caller closes the catalog and tries again. `tail_hint` is a guess at the
 * metadata's size, or 0. `options` has been through mini_versioned_read(). `context` and the input
 * must outlive the catalog, which the caller closes after a failure too. */
mini_status mini_catalog_open(mini_catalog *catalog, mini_context *context, mini_fetcher *fetcher,
                              uint64_t tail_hint, const mini_file_options *options,
                              mini_error *err);

/* Harmless on a zeroed catalog. */
void mini_catalog_close(mini_catalog *catalog);

/* Gives a column, parsed and checked on first use; after that it costs one atomic load. In 2.1
 * and 2.2 its `rows` are the file's, times the size of each fixed list of structs above it. */
mini_status mini_catalog_column(mini_catalog *catalog, uint32_t index, mini_column **out,
                                mini_error *err);

/* See mini_file_info. */
uint64_t mini_catalog_fingerprint(const mini_catalog *catalog);

/* Checks every checksum over the metadata, even if the catalog is not `checking`. */
mini_status mini_catalog_verify(mini_catalog *catalog, mini_error *err);

#endif
