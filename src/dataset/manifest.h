/* A manifest: the schema and the fragments of one version of a dataset.
 *
 * The file ends in a u32 length, the Manifest message, and 16 bytes: the u64 position of that
 * length, two u16 and "LANC". An index section and a transaction may come first, each behind a u32
 * length too.
 *
 * Parsing copies little, since a manifest may list many thousands of fragments of which a read
 * wants one. Every mini_bytes here points into the file's bytes, and each struct keeps the message
 * that it came from, so that a commit can carry over what it does not change. An optional
 * mini_bytes is absent if its `data` is NULL. */
#ifndef MINI_DATASET_MANIFEST_H
#define MINI_DATASET_MANIFEST_H

#include "base/arena.h"
#include "base/buffer.h"

/* Bits of the two words of feature flags. */
enum {
  MINI_FEATURE_DELETIONS = 1 << 0,
  MINI_FEATURE_STABLE_ROW_IDS = 1 << 1,
  MINI_FEATURE_BASE_PATHS = 1 << 4,
  MINI_FEATURE_MIXED_FORMATS = 1 << 8
};

enum { MINI_NO_BASE = -1 }; /* 0 is a real id */

#define MINI_MAX_FRAGMENT_ROWS ((uint64_t)1 << 32)

typedef struct mini_base_path {
  uint32_t id;
  bool is_dataset_root;
  const char *path;
} mini_base_path;

typedef struct mini_data_file {
  mini_bytes message;
  const char *name;       /* checked: it is one part of a path */
  uint64_t size;          /* or MINI_SIZE_UNKNOWN */
  uint64_t metadata_size; /* a hint, or 0 */
  int64_t base;           /* or MINI_NO_BASE */
  uint32_t major;
  uint32_t minor;
} mini_data_file;

typedef struct mini_deletion_file {
  mini_bytes message; /* absent: nothing is deleted */
  mini_bytes path;    /* optional; checked to lie in _deletions/ */
  mini_bytes bitmap;  /* optional: the deleted rows themselves */
  uint64_t read_version;
  uint64_t id;
  int64_t base;
  bool roaring;
} mini_deletion_file;

/* What a dataset with stable row ids records for each physical row. */
typedef enum mini_lineage {
  MINI_LINEAGE_ROW_ID,
  MINI_LINEAGE_CREATED,
  MINI_LINEAGE_UPDATED,
  MINI_LINEAGE_KINDS
} mini_lineage;

/* The field id of the hidden column that may hold it. */
static inline int32_t mini_lineage_field_id(mini_lineage kind) { return -3 - (int32_t)kind; }

typedef struct mini_fragment_entry {
  mini_bytes message;
  uint64_t id; /* below 2^32 */
  /* Old writers leave these two out; an open dataset has then counted them. */
  uint64_t physical_rows; /* at most MINI_MAX_FRAGMENT_ROWS */
  uint64_t deleted_rows;  /* at most `physical_rows`, if that is known */
  mini_data_file *files;
  uint32_t file_count;
  bool rows_recorded; /* the manifest itself gave `physical_rows` */
  bool has_overlays;
  bool lineage_in_column[MINI_LINEAGE_KINDS];
  mini_bytes lineage[MINI_LINEAGE_KINDS]; /* optional; see dataset/sequence.h */
  mini_deletion_file deletions;
} mini_fragment_entry;

typedef struct mini_manifest {
  mini_bytes file;
  mini_bytes message;
  mini_bytes indices;     /* optional: the IndexSection */
  mini_bytes transaction; /* optional: the Transaction, if it is inline */
  mini_bytes schema;      /* a copy of fields 1 and 5, which together make a Schema message */
  uint64_t version;
  int64_t timestamp_ns;
  uint64_t reader_flags;
  uint64_t writer_flags;
  uint64_t next_row_id;
  int64_t max_fragment_id;     /* -1 if absent */
  mini_bytes transaction_file; /* optional; not checked */
  mini_bytes writer_library;   /* optional */
  mini_bytes writer_version;   /* optional */
  const char *writer;          /* those two, with a space between */
  mini_bytes data_format;      /* optional: the file version for new files, such as "2.1" */
  bool has_fragment_tree;
  mini_fragment_entry *fragments;
  size_t fragment_count;
  mini_data_file *files; /* those of all fragments, in order */
  size_t file_count;
  mini_base_path *bases; /* by id */
  size_t base_count;
  mini_key_value *config;
  size_t config_count;
  mini_key_value *metadata;
  size_t metadata_count;
} mini_manifest;

/* Parses a manifest file, which must outlive the result; the rest lies in `arena`. It gives
 * MINI_LIMIT if that would take over `max_bytes`. It refuses no feature: see below. */
mini_status mini_manifest_parse(mini_bytes file, uint64_t max_bytes, mini_arena *arena,
                                mini_manifest *out, mini_error *err);

/* The base of that id, or NULL. */
const mini_base_path *mini_manifest_base(const mini_manifest *manifest, int64_t id);

/* MINI_UNSUPPORTED, with the cause, if a feature or a file format keeps it from being read. */
mini_status mini_manifest_check_readable(const mini_manifest *manifest, mini_error *err);

/* MINI_FORMAT_*, or 0 for any other: of a data file, and for a dataset's new files. */
uint32_t mini_data_file_format(const mini_data_file *file);
uint32_t mini_manifest_format(const mini_manifest *manifest);

/* A field of the dataset, and the stored column of a data file that holds it. */
typedef struct mini_file_column {
  int32_t field_id; /* negative for a tombstone or a hidden column */
  int32_t column;   /* or -1 */
} mini_file_column;

/* Replaces what `out` holds by a mini_file_column for each field that the file lists. */
mini_status mini_data_file_columns(const mini_data_file *file, mini_buffer *out, mini_error *err);

#endif
