/* What a scan reads: fragments, each a run of rows whose columns lie in some files. A lone file is
 * a table of one fragment with nothing deleted (scan/file_table.c); src/dataset makes the others.
 *
 * A table is made for one scan, and gives that scan's *projections*: number 0 is its output, and
 * number 1 + i is operand i of its condition, inside the structs around it. */
#ifndef MINI_SCAN_TABLE_H
#define MINI_SCAN_TABLE_H

#include "file/reader.h"
#include "filter/condition.h"
#include "io/fetch_group.h"

/* Where a fragment has one projection. */
typedef struct mini_assembly {
  mini_reader *readers; /* one for each file that has some of it; there may be none */
  uint32_t reader_count;
  /* Of an operand: the one reader's one leaf holds its very values, so that the file's statistics
   * and tests on encoded data apply. */
  bool direct;
} mini_assembly;

/* An open fragment; the first member of a table's own struct. Once open it is only read. */
typedef struct mini_fragment {
  uint64_t rows;    /* physical: deleted ones included */
  uint64_t address; /* of its first row: what a batch's ranges count from */
  const uint8_t
      *live; /* a bit for each physical row, then MINI_SLACK bytes; NULL: none is deleted */
  mini_assembly *assemblies; /* for each projection */
} mini_fragment;

/* One batch of one projection, to be put together. */
typedef struct mini_assembly_job {
  const mini_fragment *fragment;
  size_t projection;
  mini_rows rows; /* physical; not empty */
  /* For each reader, its tree of those rows, checked by mini_array_check_shape(). A table may move
   * buffers out of them, or take one whole and leave NULL; but not before it gives MINI_PENDING. */
  mini_array **pieces;
  mini_context *context;
  mini_budget *budget;     /* for new arrays */
  mini_fetch_group *group; /* for blobs in other objects; NULL for an operand */
} mini_assembly_job;

typedef struct mini_table mini_table;

/* These may be called from any thread, and from several at once. */
typedef struct mini_table_ops {
  /* Opens a fragment, without blocking: see io/fetch_group.h. `*out` starts as NULL. A table may
   * leave a half-open fragment there, and gets it back in the next call or in `close_fragment`. */
  mini_status (*open_fragment)(mini_table *table, size_t index, mini_fetch_group *group,
                               mini_fragment **out, mini_error *err);
  void (*close_fragment)(mini_table *table, mini_fragment *fragment);
  /* Gives a whole, valid tree, whose fields are the table's and so outlive the fragment. It may
   * give MINI_PENDING for the output, or MINI_TOO_BIG to be asked for fewer rows. */
  mini_status (*assemble)(mini_table *table, const mini_assembly_job *job, mini_array **out,
                          mini_error *err);
  void (*close)(mini_table *table);
} mini_table_ops;

/* The first member of a table's own struct. */
struct mini_table {
  const mini_table_ops *ops;
  const mini_field *schema;        /* of the output */
  const mini_condition *condition; /* NULL: every row */
  /* A scan selects rows by *keys*: fragment i has those from `first_keys[i]` up to the next one's.
   * With `keys_skip_deleted` they number its live rows. Otherwise they number its physical rows,
   * and a deleted one is passed over by a scan, and an error in a take. */
  const uint64_t *first_keys; /* fragment_count + 1, ascending from 0 */
  size_t fragment_count;
  bool keys_skip_deleted;
  bool local;                 /* opening a fragment never gives MINI_PENDING */
  uint64_t max_decoded_bytes; /* as in mini_file_options, with the default filled in */
  /* The context of its files and, if it may be trimmed when memory is short, their cache. */
  mini_context *cache_context;
  mini_cache *cache;
  mini_file *file; /* the lone file, or NULL */
};

/* Starts a scan of the keys in `ranges`, which are ascending and disjoint; or a take of `keys`, in
 * their order. Both refuse a key that the table lacks. They take the table over, and close it on
 * failure too. `options` have been through mini_read_options_check() and name a context; their
 * `columns`, `filter`, `blobs` and `flags` have gone into the table. Neither opens a fragment. */
mini_status mini_table_scan(mini_table *table, const mini_range *ranges, size_t count,
                            const mini_read_options *options, mini_scan **out, mini_error *err);
mini_status mini_table_take(mini_table *table, const uint64_t *keys, size_t count,
                            const mini_read_options *options, mini_scan **out, mini_error *err);

/* The rows of an open fragment that the statistics leave possible for the table's condition, and
 * those of them that certainly match, as in mini_condition_prune(). It may give MINI_PENDING. */
mini_status mini_fragment_prune(const mini_table *table, const mini_fragment *fragment,
                                mini_fetch_group *group, mini_buffer *possible,
                                mini_buffer *certain, mini_error *err);

#endif
