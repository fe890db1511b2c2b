/* libmini: reads and writes Lance columnar files.
 *
 * This header is the whole interface. It compiles as C99 and as C++11, before or after Arrow's
 * own abi.h, and only ever grows.
 *
 * Rules that hold throughout:
 *  - A call that can fail returns a mini_status and, unless `err` is NULL, says why in `err`. After
 *    a failure an `out` handle is NULL, `out` ranges are empty, and an `out` Arrow struct has no
 *    release callback.
 *  - A struct that begins with `struct_size` may gain members. Zero it, set `struct_size` to its
 *    sizeof (MINI_INIT does both), then set what you need: zero always means the default. A
 *    pointer to options may be NULL. Options, and what they point to, are read during the call
 *    only, unless a comment says otherwise. An older library refuses a member that it does not know
 *    unless it is zero (MINI_UNSUPPORTED), and fills in a result only as far as both sides know it.
 *  - Handles and `out` pointers must not be NULL, unless a comment says otherwise.
 *  - Functions that close, release or free accept NULL.
 *  - The library has no global state, starts no thread unasked, never prints, never aborts on bad
 *    input and reads no environment variable.
 *  - Strings are UTF-8 and end in a NUL. Row and byte ranges are half-open. */
#ifndef MINI_H
#define MINI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The Arrow C Data and C Stream interfaces, as their specification declares them. */

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif /* ARROW_C_DATA_INTERFACE */

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *out);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *out);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};

#endif /* ARROW_C_STREAM_INTERFACE */

#if defined(__GNUC__)
#define MINI_API __attribute__((visibility("default")))
#else
#define MINI_API
#endif

/* A zeroed struct with its size set: `mini_read_options options = MINI_INIT(mini_read_options);` */
#ifdef __cplusplus
#define MINI_INIT(type)                    \
  ([] {                                    \
    type mini_init_ = type();              \
    mini_init_.struct_size = sizeof(type); \
    return mini_init_;                     \
  }())
#else
#define MINI_INIT(type) ((type){.struct_size = sizeof(type)})
#endif

/* ---- Version ------------------------------------------------------------------------------- */

#define MINI_VERSION_MAJOR 1
#define MINI_VERSION_MINOR 0
#define MINI_VERSION_PATCH 0

/* The version of the library that is linked, as "1.0.0". */
MINI_API const char *mini_version(void);

/* Versions of the file format. 2.0 can be read but not written. */
enum { MINI_FORMAT_2_0 = 200, MINI_FORMAT_2_1 = 201, MINI_FORMAT_2_2 = 202 };

/* ---- Errors -------------------------------------------------------------------------------- */

typedef int32_t mini_status;
enum {
  MINI_OK = 0,
  MINI_INVALID_ARGUMENT = 1, /* the call is wrong: an unknown column, malformed Arrow data, ... */
  MINI_CORRUPT = 2,          /* the file is damaged, or is no Lance file */
  MINI_UNSUPPORTED = 3,      /* well-formed, but this library or this format version cannot */
  MINI_NO_MEMORY = 4,        /* the allocator returned NULL */
  MINI_IO = 5,               /* a source, a sink or an input stream failed */
  MINI_LIMIT = 6,            /* the file is past one of the limits in mini_file_options */
  MINI_CANCELLED = 7,
  MINI_MEMORY_LIMIT = 8 /* the context's memory limit is spent */
};

typedef struct mini_error {
  int32_t system_error; /* the errno behind a MINI_IO, or 0 */
  char message[1020];   /* valid UTF-8; control characters from the file are escaped */
} mini_error;

/* A short fixed description of `status`, such as "corrupt file". */
MINI_API const char *mini_status_name(mini_status status);

/* ---- Small shared types -------------------------------------------------------------------- */

typedef struct mini_bytes {
  const uint8_t *data;
  size_t size;
} mini_bytes;

/* Rows or bytes from `start` up to, not including, `stop`. */
typedef struct mini_range {
  uint64_t start;
  uint64_t stop;
} mini_range;

/* Ranges made by the library, ascending and disjoint. End them with mini_ranges_free(). */
typedef struct mini_ranges {
  const mini_range *items;
  size_t count;
  void *owner; /* the library's */
} mini_ranges;

MINI_API void mini_ranges_free(mini_ranges *ranges);

/* Lets the host stop a long call, which then returns MINI_CANCELLED. `requested` returns non-zero
 * to stop. It is polled often, only while a call runs, from any thread that works for that call and
 * from several at once. `state` must outlive the scan or writer that was given it. */
typedef struct mini_cancel {
  int32_t (*requested)(void *state);
  void *state;
} mini_cancel;

/* ---- Contexts: memory and threads ---------------------------------------------------------- */

/* Both functions may be called from any thread, and from several at once. `state` must stay valid
 * until the last block is released, which exported arrays can put off past mini_context_release().
 * The last block is the context itself. */
typedef struct mini_allocator {
  void *(*allocate)(void *state, size_t size, size_t align); /* NULL on failure; align <= 64 */
  void (*release)(void *state, void *block, size_t size, size_t align);
  void *state;
} mini_allocator;

/* The host's thread pool. `submit` returns 0 if it will call `task(argument)` exactly once, on any
 * thread and at any later time, or non-zero to decline. The calling thread always shares the work
 * and never waits for a task that has not begun, and no task waits for a sink, so a busy pool
 * cannot deadlock. A task that begins late returns at once, but keeps the context alive until then.
 * `submit` is called from threads that are inside a call to the library; it may run the task
 * itself, but must not wait for another thread to finish it. `state` must stay valid as long as a
 * file, scan or writer needs it. */
typedef struct mini_executor {
  int32_t (*submit)(void *state, void (*task)(void *argument), void *argument);
  void *state;
} mini_executor;

enum {
  MINI_CONTEXT_NO_REUSE = 1, /* hand every freed block straight back to the allocator */
  MINI_CONTEXT_PORTABLE = 2  /* use no instruction beyond the platform's baseline */
};

typedef struct mini_context_options {
  size_t struct_size;
  mini_allocator allocator; /* zeroed: the C library's */
  mini_executor executor;   /* zeroed: threads of the context's own, if `threads` is over 1 */
  uint64_t memory_limit;    /* most bytes held from the allocator at once; 0: no limit */
  uint64_t reuse_bytes;     /* most freed bytes kept for reuse; 0: 64 MiB */
  uint32_t threads; /* most threads in one call, the caller's included; 0: 1, or with an executor
                       the number of CPUs */
  uint32_t flags;   /* MINI_CONTEXT_* */
} mini_context_options;

/* A context is reference-counted and may be used from many threads at once. Files, scans, writers
 * and exported arrays each keep theirs alive. Wherever a context may be named, NULL means the C
 * library's allocator and the calling thread alone. A context keeps working after fork(); but if
 * other threads were using it at that moment, what it held then may stay held in the child. */
typedef struct mini_context mini_context;

MINI_API mini_status mini_context_create(const mini_context_options *options, mini_context **out,
                                         mini_error *err);
MINI_API mini_context *mini_context_retain(mini_context *context); /* returns `context` */
MINI_API void mini_context_release(mini_context *context);

typedef struct mini_memory_usage {
  size_t struct_size;
  uint64_t held;     /* bytes now held from the allocator, `reusable` included */
  uint64_t reusable; /* freed bytes kept for reuse */
  uint64_t peak;     /* the most that `held` has been */
} mini_memory_usage;

MINI_API void mini_context_memory(const mini_context *context, mini_memory_usage *out);

/* Hands the blocks kept for reuse back to the allocator. */
MINI_API void mini_context_trim(mini_context *context);

/* The number of CPUs that this process may run on: a natural value for `threads`. */
MINI_API uint32_t mini_cpu_count(void);

/* ---- Sources and sinks --------------------------------------------------------------------- */

typedef struct mini_read {
  uint64_t offset;
  uint64_t size; /* never 0 */
  uint8_t *into;
} mini_read;

enum {
  /* A read costs about as much as copying its bytes, and `read` may be called from any thread, from
   * several at once. Each thread then reads small pieces just before it decodes them. Without this
   * flag, requests are gathered into few round trips, and `read` is called only from a thread that
   * is inside a call to the library; several such threads call it at once only if the host uses one
   * file from several threads. */
  MINI_SOURCE_LOCAL = 1
};

/* Where a file's bytes come from. One call of `read` is one round trip: it fills every one of
 * `reads`, which are ascending, disjoint and inside the file, in any order or concurrently. To fail
 * it returns MINI_IO, and may write to `err`, which is never NULL. MINI_CANCELLED, MINI_NO_MEMORY
 * and MINI_MEMORY_LIMIT reach the caller as they are; any other failure becomes MINI_IO. */
typedef struct mini_source {
  size_t struct_size;
  void *state;
  mini_status (*read)(void *state, const mini_read *reads, size_t count, mini_error *err);
  void (*close)(void *state); /* may be NULL; called once, by whichever thread ends the file */
  uint64_t size;              /* of the file, in bytes */
  uint64_t coalesce_gap;      /* ranges at most this far apart become one; 0: only if they touch */
  uint64_t max_read_bytes;    /* longer ranges are cut, to be fetched concurrently; 0: never */
  uint64_t flags;             /* MINI_SOURCE_* */
} mini_source;

/* Ready-made sources, all MINI_SOURCE_LOCAL. `out->struct_size` must be set. Hand the result to
 * mini_file_open(), or call its `close`. A descriptor or block of memory stays the caller's, and
 * must outlive the source. */
MINI_API mini_status mini_source_from_path(mini_context *context, const char *path,
                                           mini_source *out, mini_error *err);
MINI_API mini_status mini_source_from_fd(mini_context *context, int fd, mini_source *out,
                                         mini_error *err);
MINI_API mini_status mini_source_from_memory(mini_context *context, const void *data, size_t size,
                                             mini_source *out, mini_error *err);

/* Where a file's bytes go. Every callback runs on the thread that called the writer. Failure is
 * reported as for a source. */
typedef struct mini_sink {
  size_t struct_size;
  void *state;
  /* Appends all of `pieces`, in order. They are valid during the call only. */
  mini_status (*write)(void *state, const mini_bytes *pieces, size_t count, mini_error *err);
  /* May be NULL. The file is complete: publish it. */
  mini_status (*commit)(void *state, mini_error *err);
  /* May be NULL. Called once, last. Unless `commit` succeeded, discard what was written. */
  void (*close)(void *state);
} mini_sink;

enum {
  MINI_SINK_SYNC = 1 /* make a new file durable too; one that replaces another always is */
};

/* Ready-made sinks; `out->struct_size` must be set. A path is written atomically: the file appears
 * whole or not at all, and until then an older file stays as it was. A descriptor, which may be a
 * pipe, stays the caller's. */
MINI_API mini_status mini_sink_to_path(mini_context *context, const char *path, uint32_t flags,
                                       mini_sink *out, mini_error *err);
MINI_API mini_status mini_sink_to_fd(mini_context *context, int fd, mini_sink *out,
                                     mini_error *err);

/* ---- Open files ---------------------------------------------------------------------------- */

enum {
  MINI_FILE_NO_CHECKSUMS = 1 /* do not check checksums, except in mini_file_verify() */
};

typedef struct mini_file_options {
  size_t struct_size;
  mini_context *context; /* holds the metadata, and serves calls that name no context */
  uint64_t cache_bytes;  /* chunk tables and dictionaries kept between takes; 0: 64 MiB. A context's
                            files together keep at most 1/8 of its memory limit */
  /* Past these limits a call returns MINI_LIMIT. */
  uint64_t max_metadata_bytes; /* 0: 1 GiB */
  uint64_t max_decoded_bytes;  /* of one row, chunk or dictionary; 0: 1 GiB, or 16 times the size
                                  of the file if that is more */
  uint32_t max_columns;        /* 0: 1,000,000 */
  uint32_t max_schema_depth;   /* nesting of fields; 0: 64; at most 128 */
  uint32_t max_message_depth;  /* nesting of protobuf messages; 0: 64; at most 256 */
  uint32_t flags;              /* MINI_FILE_* */
} mini_file_options;

/* An open file is immutable, reference-counted, and may be used from many threads at once. No
 * failed call harms it. */
typedef struct mini_file mini_file;

/* Reads the metadata, in at most two round trips; a column's share is parsed when first used. (A
 * third is possible only with both over 16,000 global buffers, or 1,000 from a local source, and a
 * schema of over 256 KiB.) Takes over `source`, and closes it on failure too. */
MINI_API mini_status mini_file_open(const mini_source *source, const mini_file_options *options,
                                    mini_file **out, mini_error *err);
MINI_API mini_status mini_file_open_path(const char *path, const mini_file_options *options,
                                         mini_file **out, mini_error *err);
MINI_API mini_file *mini_file_retain(mini_file *file); /* returns `file` */
/* Drops one reference. Scans hold their own, so a file may be closed before them. */
MINI_API void mini_file_close(mini_file *file);

MINI_API uint64_t mini_file_rows(const mini_file *file);

/* The Arrow schema: a struct of the top-level fields, with the file's metadata. The caller
 * releases it. */
MINI_API mini_status mini_file_schema(mini_file *file, struct ArrowSchema *out, mini_error *err);

/* What was asked of the source since the file was opened, by all threads. */
typedef struct mini_counters {
  size_t struct_size;
  uint64_t round_trips;    /* calls of the source's `read` */
  uint64_t reads;          /* ranges in those calls */
  uint64_t bytes;          /* bytes in those ranges */
  uint64_t columns_parsed; /* columns whose metadata has been parsed */
} mini_counters;

MINI_API void mini_file_counters(const mini_file *file, mini_counters *out);

/* Global buffers hold the host's own bytes. They are numbered from 1, as Lance numbers them. */
MINI_API mini_status mini_file_buffer_size(const mini_file *file, uint32_t index, uint64_t *out,
                                           mini_error *err);
/* Reads a whole global buffer; `size` must be its size. */
MINI_API mini_status mini_file_read_buffer(mini_file *file, uint32_t index, void *into,
                                           uint64_t size, mini_error *err);

/* ---- Scans and takes ----------------------------------------------------------------------- */

/* The columns to read, by `names` or by `field_ids` (the other is NULL). A count of 0 reads no
 * column, which counts rows.
 *
 * A name is first tried whole as a top-level name, and then as a path such as "point.x". Backticks
 * quote a part that holds a dot, and are doubled inside one. A list's item may be named or passed
 * over: "events.item.kind" or "events.kind". A nested field comes back inside its parents, which
 * hold just the chosen children (and a map its keys). Fields are in the order of first mention. */
typedef struct mini_columns {
  const char *const *names;
  const int32_t *field_ids;
  size_t count;
} mini_columns;

enum {
  /* String and binary columns whose rows lie mostly in dictionary pages come back as Arrow
   * dictionaries with int32 keys. The choice is the same for every scan of a file. */
  MINI_READ_DICTIONARIES = 1,
  /* Each field of the schema carries its id as the metadata `lance:field_id`, which a writer
   * takes up again. */
  MINI_READ_FIELD_IDS = 2
};

enum {
  /* What the file's schema says: bytes for a large_binary blob field, and for a blob of format 2.2
   * struct<kind, position, size, blob_id, blob_uri>. */
  MINI_BLOBS_AS_STORED = 0,
  /* large_binary. A value that lies outside the file is never fetched: it gives MINI_UNSUPPORTED,
   * with its descriptor in the message. */
  MINI_BLOBS_AS_BYTES = 1,
  /* struct<position, size>, or the struct of format 2.2. No value is fetched. */
  MINI_BLOBS_AS_DESCRIPTORS = 2
};

typedef struct mini_read_options {
  size_t struct_size;
  mini_context *context;       /* for this read's memory and threads; NULL: the file's */
  const mini_columns *columns; /* NULL: all */
  mini_cancel cancel;
  uint64_t batch_rows;       /* most rows in a batch; 0: 65,536 for a scan, all for a take */
  uint64_t batch_bytes;      /* most bytes of Arrow data in a batch of more than one row; 0: chosen
                                from the number of columns */
  uint64_t read_ahead_bytes; /* about the most to fetch at once from a source that is not local;
                                0: 64 MiB for a scan, all for a take */
  uint32_t blobs;            /* MINI_BLOBS_* */
  uint32_t flags;            /* MINI_READ_* */
} mini_read_options;

/* A cursor that yields batches. One thread may use it at a time; mini_scan_cancel() excepted. */
typedef struct mini_scan mini_scan;

/* Every row. */
MINI_API mini_status mini_file_scan(mini_file *file, const mini_read_options *options,
                                    mini_scan **out, mini_error *err);
/* The rows of `ranges`, which must be ascending, disjoint and inside the file. */
MINI_API mini_status mini_file_scan_ranges(mini_file *file, const mini_range *ranges, size_t count,
                                           const mini_read_options *options, mini_scan **out,
                                           mini_error *err);
/* Row `rows.start + i` for each set bit i of `bitmap`, least significant bit first as in Arrow. */
MINI_API mini_status mini_file_scan_bitmap(mini_file *file, mini_range rows, const uint8_t *bitmap,
                                           const mini_read_options *options, mini_scan **out,
                                           mini_error *err);
/* The given rows in the given order; any order, and repeats, will do. */
MINI_API mini_status mini_file_take(mini_file *file, const uint64_t *rows, size_t count,
                                    const mini_read_options *options, mini_scan **out,
                                    mini_error *err);

/* The schema of the batches. The caller releases it. */
MINI_API mini_status mini_scan_schema(mini_scan *scan, struct ArrowSchema *out, mini_error *err);

/* The number of rows that the scan yields in all. */
MINI_API uint64_t mini_scan_rows(const mini_scan *scan);

/* Gives the next batch, a struct array that the caller releases and that may outlive the scan, the
 * file and the context. At the end `out->release` is NULL. A batch is never empty, and ends early
 * where a 32-bit offset or a dictionary key would overflow. After a failure the scan has not moved,
 * so the call may be tried again. */
MINI_API mini_status mini_scan_next(mini_scan *scan, struct ArrowArray *out, mini_error *err);

/* The file row numbers of the batch that mini_scan_next() last gave, as runs in the batch's order.
 * They are valid until it is next called. */
MINI_API const mini_range *mini_scan_batch_ranges(const mini_scan *scan, size_t *count);

/* Byte ranges that cover all that the rest of the scan will read, for a host that prefetches. It
 * reads nothing, and so lists a page whole where only a read could tell which part is needed. */
MINI_API mini_status mini_scan_byte_ranges(mini_scan *scan, mini_ranges *out, mini_error *err);

/* Makes the running call of mini_scan_next(), and every later one, return MINI_CANCELLED. It may be
 * called from any thread or a signal handler. */
MINI_API void mini_scan_cancel(mini_scan *scan);

/* Wraps the scan as an Arrow stream, which takes it over. Statuses become errno values. Until the
 * stream is released, `scan` still serves mini_scan_batch_ranges() and mini_scan_cancel(). */
MINI_API void mini_scan_to_stream(mini_scan *scan, struct ArrowArrayStream *out);

MINI_API void mini_scan_close(mini_scan *scan);

/* Cuts the rows into `parts` ranges, or one for each row if there are fewer, in which the columns
 * take a similar number of bytes. Of `options` it uses `context` and `columns`. */
MINI_API mini_status mini_file_split(mini_file *file, size_t parts,
                                     const mini_read_options *options, mini_ranges *out,
                                     mini_error *err);

/* The rows that belong to a byte range, for engines that split files by bytes. Byte ranges that
 * tile the file give row ranges that tile its rows. */
MINI_API mini_status mini_file_rows_for_bytes(mini_file *file, mini_range bytes, mini_range *out,
                                              mini_error *err);

/* Reads and decodes everything, and checks every checksum and each copy that the file holds of an
 * index. Of `options` it uses `context`, `columns`, `cancel` and `read_ahead_bytes`. */
MINI_API mini_status mini_file_verify(mini_file *file, const mini_read_options *options,
                                      mini_error *err);

/* ---- Pruning ------------------------------------------------------------------------------- */

enum {
  MINI_VALUE_NONE = 0,   /* no value */
  MINI_VALUE_INT = 1,    /* `as_int`; also booleans (0, 1), and times in the column's own unit */
  MINI_VALUE_UINT = 2,   /* `as_uint` */
  MINI_VALUE_DOUBLE = 3, /* `as_double` */
  MINI_VALUE_BYTES = 4,  /* `as_bytes`: a string or binary value */
  MINI_VALUE_DECIMAL = 5 /* `as_bytes`, 1 to 32 of little-endian two's complement, / 10^`scale` */
};

/* One value. Numbers of any kind may be compared with a numeric column of any type. */
typedef struct mini_value {
  int32_t kind; /* MINI_VALUE_* */
  int32_t scale;
  int64_t as_int;
  uint64_t as_uint;
  double as_double;
  mini_bytes as_bytes;
} mini_value;

enum {
  MINI_EQUAL = 1, /* the six comparisons take one value */
  MINI_NOT_EQUAL = 2,
  MINI_LESS = 3,
  MINI_LESS_EQUAL = 4,
  MINI_GREATER = 5,
  MINI_GREATER_EQUAL = 6,
  MINI_IN = 7,      /* any number of values */
  MINI_IS_NULL = 8, /* no value; a field is null wherever a struct around it is */
  MINI_IS_NOT_NULL = 9
};

typedef struct mini_predicate {
  const char *column; /* a name or path as in mini_columns; NULL: use `field_id` */
  int32_t field_id;
  int32_t op; /* MINI_EQUAL, ... */
  const mini_value *values;
  size_t value_count;
} mini_predicate;

/* The row ranges that may hold a row for which every predicate is true. A matching row is never
 * dropped, whether the host's NaN is unordered or greatest and whether its -0.0 equals 0.0 or not;
 * the host still filters exactly. Without statistics, as in files from Lance and for fields in
 * lists, every row is kept. It takes one round trip.
 * Of `options` it uses `context` and `cancel`. */
MINI_API mini_status mini_file_prune(mini_file *file, const mini_predicate *predicates,
                                     size_t count, const mini_read_options *options,
                                     mini_ranges *out, mini_error *err);

/* ---- Looking inside a file ----------------------------------------------------------------- */

/* Strings in these structs are valid as long as the file is open, and are as the file has them:
 * escape them before printing. Set `struct_size` before each call. */

typedef struct mini_file_info {
  size_t struct_size;
  uint64_t rows;
  uint64_t bytes;
  uint64_t metadata_bytes;
  uint32_t format;        /* MINI_FORMAT_* */
  uint32_t fields;        /* at every depth */
  uint32_t columns;       /* stored columns: as a rule, one for each leaf field */
  uint32_t buffers;       /* global buffers of the host's, numbered 1 to this */
  uint32_t has_checksums; /* 0 or 1 */
  uint32_t reserved;
} mini_file_info;

MINI_API void mini_file_describe(const mini_file *file, mini_file_info *out);

typedef struct mini_field_info {
  size_t struct_size;
  const char *name;
  const char *type; /* as Lance spells it: "int32", "list", "timestamp:us:UTC" */
  int32_t id;
  int32_t parent_id; /* -1 at the top level */
  uint32_t depth;    /* 0 at the top level */
  uint32_t nullable; /* 0 or 1 */
} mini_field_info;

/* Fields are numbered from 0, depth first, parents before their children. */
MINI_API mini_status mini_file_describe_field(const mini_file *file, uint32_t field,
                                              mini_field_info *out, mini_error *err);

typedef struct mini_column_info {
  size_t struct_size;
  uint64_t pages;
  uint64_t bytes; /* of its pages and statistics, and of blobs where the file tells */
  uint64_t metadata_bytes;
  uint32_t field;          /* the number of the field that it stores */
  uint32_t has_statistics; /* 0 or 1 */
} mini_column_info;

MINI_API mini_status mini_file_describe_column(mini_file *file, uint32_t column,
                                               mini_column_info *out, mini_error *err);

enum {
  MINI_LAYOUT_MINI_BLOCK = 1,
  MINI_LAYOUT_FULL_ZIP = 2,
  MINI_LAYOUT_ALL_NULL = 3,
  MINI_LAYOUT_CONSTANT = 4,
  MINI_LAYOUT_BLOB = 5,
  MINI_LAYOUT_ARRAY = 6 /* every page of format 2.0 */
};

typedef struct mini_page_info {
  size_t struct_size;
  uint64_t first_row; /* in format 2.0, a column inside a list counts items, not rows */
  uint64_t rows;
  uint64_t bytes;
  uint64_t chunks;            /* of a mini-block page */
  uint64_t dictionary_items;  /* 0 without a dictionary */
  uint32_t layout;            /* MINI_LAYOUT_* */
  uint32_t inline_chunk_meta; /* 1 if the chunk table came with the metadata */
  /* Codecs, such as "zstd(flat(32))"; empty where the page has no such part. */
  char values[192];
  char dictionary[64];
  char repetition[64];
  char definition[64];
} mini_page_info;

MINI_API mini_status mini_file_describe_page(mini_file *file, uint32_t column, uint64_t page,
                                             mini_page_info *out, mini_error *err);

/* ---- Writing ------------------------------------------------------------------------------- */

enum {
  MINI_COMPRESSION_AUTO = 0, /* light codecs, and general compression only where it clearly pays */
  MINI_COMPRESSION_NONE = 1,
  MINI_COMPRESSION_LZ4 = 2,
  MINI_COMPRESSION_ZSTD = 3,
  MINI_COMPRESSION_FSST = 4
};

enum { MINI_WRITE_NO_CHECKSUMS = 1, MINI_WRITE_NO_STATISTICS = 2 };

/* A `lance-encoding:` key less that prefix, and its value: {"structural-encoding", "fullzip"}. */
typedef struct mini_hint {
  const char *key;
  const char *value;
} mini_hint;

typedef struct mini_writer_options {
  size_t struct_size;
  mini_context *context;
  mini_cancel cancel;
  const mini_hint *hints; /* for every column; a field's own metadata overrides them */
  size_t hint_count;
  uint64_t buffer_bytes; /* batches are held until they pass this size, however many columns there
                            are, and then encoded; 0: 32 MiB, or 1/4 of the context's memory limit
                            if that is less */
  uint64_t page_bytes;   /* about the most Arrow data in a page; 0: 8 MiB, or 1/32 of the context's
                            memory limit if that is less. With neither, a few long strings
                            many times over get up to 128 MiB, to share one dictionary */
  uint32_t format;       /* MINI_FORMAT_2_1 or MINI_FORMAT_2_2; 0: 2.2 */
  uint32_t compression;  /* MINI_COMPRESSION_* */
  int32_t compression_level; /* of zstd; 0: its default */
  uint32_t flags;            /* MINI_WRITE_* */
} mini_writer_options;

/* One thread may use a writer at a time. Once a call has failed, every later one fails the same way
 * and the file cannot be finished. The same batches and options give the same bytes, at any thread
 * count. */
typedef struct mini_writer mini_writer;

/* `schema` is a struct of the top-level fields, and stays the caller's. A type that the format
 * cannot hold is refused here. Takes over `sink`, and closes it on failure too. */
MINI_API mini_status mini_writer_open(const mini_sink *sink, const struct ArrowSchema *schema,
                                      const mini_writer_options *options, mini_writer **out,
                                      mini_error *err);
/* The same with mini_sink_to_path() and no flags. */
MINI_API mini_status mini_writer_open_path(const char *path, const struct ArrowSchema *schema,
                                           const mini_writer_options *options, mini_writer **out,
                                           mini_error *err);

/* Checks a batch, a struct array, and appends it. The writer takes it over, on failure too: it is
 * not copied, but released, on the thread of some later call, once its rows are encoded. If the
 * batch's own `schema` is given, its names and types must be the writer's; with NULL only the
 * batch's shape can be checked. */
MINI_API mini_status mini_writer_write(mini_writer *writer, struct ArrowArray *batch,
                                       const struct ArrowSchema *schema, mini_error *err);

/* Writes every batch of `stream`, which stays the caller's. */
MINI_API mini_status mini_writer_write_stream(mini_writer *writer, struct ArrowArrayStream *stream,
                                              mini_error *err);

/* Encodes and releases the batches held so far. It ends every column's page: use it sparingly. */
MINI_API mini_status mini_writer_flush(mini_writer *writer, mini_error *err);

/* Adds an entry to the schema's metadata, or replaces one. */
MINI_API mini_status mini_writer_set_metadata(mini_writer *writer, const char *key,
                                              const char *value, mini_error *err);

/* Writes a global buffer and gives its number; `index` may be NULL. */
MINI_API mini_status mini_writer_add_buffer(mini_writer *writer, const void *data, size_t size,
                                            uint32_t *index, mini_error *err);

typedef struct mini_writer_info {
  size_t struct_size;
  uint64_t rows;
  uint64_t written_bytes;   /* handed to the sink */
  uint64_t buffered_bytes;  /* Arrow data that is held and not yet encoded */
  uint64_t estimated_bytes; /* the size of the file if it were finished now; exact once it is */
  uint32_t columns;         /* stored columns */
  uint32_t reserved;
} mini_writer_info;

MINI_API void mini_writer_describe(const mini_writer *writer, mini_writer_info *out);

/* Writes what is held and the metadata, and commits the sink. */
MINI_API mini_status mini_writer_finish(mini_writer *writer, mini_error *err);

/* Pointers in it are valid until the writer is closed. */
typedef struct mini_column_statistics {
  size_t struct_size;
  const char *path; /* as mini_columns takes it */
  uint64_t bytes;   /* in the file */
  uint64_t values;  /* slots, null ones included; inside a list they are not rows */
  uint64_t nulls;
  uint64_t nans;
  /* Bounds on the values that are neither null nor NaN. They are MINI_VALUE_NONE if there is no
   * such value, if the type has no order, or under MINI_WRITE_NO_STATISTICS. */
  mini_value min;
  mini_value max;
  int32_t field_id;
  uint32_t exact; /* 1 if both bounds are values of the column; long strings are cut short */
} mini_column_statistics;

/* The statistics of a stored column, once the file is finished. */
MINI_API mini_status mini_writer_statistics(const mini_writer *writer, uint32_t column,
                                            mini_column_statistics *out, mini_error *err);

/* Ends the writer. A file that was not finished is discarded. */
MINI_API void mini_writer_close(mini_writer *writer);

#ifdef __cplusplus
}
#endif

#endif /* MINI_H */
