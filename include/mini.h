/* libmini reads and writes Lance, a columnar format: single files, and versioned datasets of them.
 * Data goes in and out as Arrow. docs/c.md is a tour, and docs/glossary.md explains the terms.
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
 *  - Lists that the library makes hold such structs by pointers. A struct without `struct_size` is
 *    a plain value, and never changes.
 *  - Handles and `out` pointers must not be NULL, unless a comment says otherwise.
 *  - Functions that close, release or free accept NULL.
 *  - The library has no global state, starts no thread unasked, never prints, never aborts on bad
 *    input and reads no environment variable.
 *  - A call or a task needs at most 256 KiB of stack, in an optimised build.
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
#define MINI_VERSION_MINOR 1
#define MINI_VERSION_PATCH 0

/* The version of the library that is linked, as "1.1.0". */
MINI_API const char *mini_version(void);

/* Versions of the file format. 2.0 can be read but not written. */
enum { MINI_FORMAT_2_0 = 200, MINI_FORMAT_2_1 = 201, MINI_FORMAT_2_2 = 202 };

/* ---- Errors -------------------------------------------------------------------------------- */

typedef int32_t mini_status;
enum {
  MINI_OK = 0,
  MINI_INVALID_ARGUMENT = 1, /* the call is wrong: an unknown column, malformed Arrow data, ... */
  MINI_CORRUPT = 2,          /* the file is damaged, or is no Lance file */
  MINI_UNSUPPORTED = 3,      /* valid, but beyond this library or this format version */
  MINI_NO_MEMORY = 4,        /* the allocator returned NULL */
  MINI_IO = 5,               /* a source, a sink or an input stream failed */
  MINI_LIMIT = 6,            /* past a limit of mini_file_options, or of filters */
  MINI_CANCELLED = 7,
  MINI_MEMORY_LIMIT = 8,     /* the context's memory limit is spent */
  MINI_NOT_READY = 9,        /* no failure: mini_scan_poll() is waiting for reads */
  MINI_NOT_FOUND = 10,       /* no such dataset, version, tag, branch or object in a store */
  MINI_ALREADY_EXISTS = 11,  /* a path, dataset or tag that had to be new is not */
  MINI_CONFLICT = 12,        /* another writer's commit came first, and this one was not made */
  MINI_OUTCOME_UNKNOWN = 13, /* a store cannot tell whether a write took effect */
  MINI_NOT_ALLOWED = 14 /* a dataset leads outside its directory, and the host has not consented */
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
  /* May be NULL. Another context, whose threads run the new one's work too. Many contexts, each
   * with a memory limit, then need only one set of threads. It is retained. `executor` must then be
   * zeroed, and `threads` is at most the other context's; 0: the same. */
  struct mini_context *share_threads;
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

/* Hands the blocks kept for reuse back to the allocator and, if that is the C library's, on to the
 * system. */
MINI_API void mini_context_trim(mini_context *context);

/* The number of CPUs that this process may run on, or its control group's CPU quota if that is
 * less: a natural value for `threads`. */
MINI_API uint32_t mini_cpu_count(void);

/* ---- Sources and sinks --------------------------------------------------------------------- */

typedef struct mini_read {
  uint64_t offset;
  uint64_t size; /* never 0 */
  uint8_t *into;
} mini_read;

enum {
  /* A read costs about as much as copying its bytes, and `read` may be called from any thread, from
   * several at once. Each thread then reads short ranges just before it decodes them. Without this
   * flag, requests are gathered into few round trips, and `read` is called only from a thread that
   * is inside a call to the library; several such threads call it at once only if the host uses one
   * file from several threads. */
  MINI_SOURCE_LOCAL = 1,
  /* `read` is slow, but may be called from any thread, from several at once. A scan then has its
   * other threads fetch too. */
  MINI_SOURCE_THREAD_SAFE = 2
};

/* A round trip that a source completes in its own time. It belongs to the library. It stays valid,
 * as does the memory that its reads point to, until its last read is reported, even if the scan and
 * the file are closed first. */
typedef struct mini_request {
  size_t struct_size;
  const mini_read *reads; /* as for a source's `read` */
  size_t count;           /* never 0 */
  void *user_data;        /* from the options of the scan that it serves, or NULL */
} mini_request;

/* Reports read number `index` as filled, or as failed with a status and perhaps a message; `err`
 * may be NULL. Report each read exactly once, in any order, from any thread, even inside `submit`.
 * The last report may wake a scan or close the source, so hold no lock that those need. */
MINI_API void mini_request_done(mini_request *request, size_t index, mini_status status,
                                const mini_error *err);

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
  /* May be NULL; if it is set, `read` may be NULL. Starts a round trip, of which any number may be
   * pending. It is called as `read` would be, and reports through mini_request_done(). It may
   * report before it returns, so a source that blocks can use it to see each request's `user_data`.
   * A local source's `read` is preferred to it. */
  void (*submit)(void *state, mini_request *request);
  /* May be NULL. The request is no longer wanted: report its reads soon, as MINI_CANCELLED if they
   * are not done. It is called as `submit` is, at most once for a request. It may run at the same
   * time as the last report; `request` stays valid until it returns. */
  void (*cancel)(void *state, mini_request *request);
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
 * whole or not at all, and until then an older file stays as it was. The new file gets the older
 * one's access rights. If the older one is read-only or part of a dataset, the path is refused. A
 * descriptor, which may be a pipe, stays the caller's. */
MINI_API mini_status mini_sink_to_path(mini_context *context, const char *path, uint32_t flags,
                                       mini_sink *out, mini_error *err);
MINI_API mini_status mini_sink_to_fd(mini_context *context, int fd, mini_sink *out,
                                     mini_error *err);

/* ---- Stores -------------------------------------------------------------------------------- */

#define MINI_SIZE_UNKNOWN UINT64_MAX

enum {
  MINI_OPEN_WHOLE = 1 /* it will all be read at once, so a store may as well fetch it now */
};

/* An object that a store is asked to open. */
typedef struct mini_open_request {
  size_t struct_size;
  const char *path;
  uint64_t size;   /* as the dataset records it, which saves asking; or MINI_SIZE_UNKNOWN */
  uint64_t flags;  /* MINI_OPEN_* */
  void *user_data; /* from the options of the scan that it serves, or NULL */
} mini_open_request;

/* Ends a request that a store's `submit_open` was given, once, from any thread: with MINI_OK and a
 * source that the library takes over, or with a failure and NULL. `err` may be NULL. */
MINI_API void mini_open_request_done(mini_open_request *request, mini_status status,
                                     const mini_source *source, const mini_error *err);

/* An object or a folder, as a store lists it. */
typedef struct mini_store_entry {
  size_t struct_size;
  const char *name;    /* the last part of its path */
  uint64_t size;       /* of an object, or MINI_SIZE_UNKNOWN */
  int64_t modified_ns; /* when an object was written, since 1970 in UTC; 0: unknown */
  uint64_t is_folder;  /* 0 or 1 */
} mini_store_entry;

enum {
  MINI_LIST_DETAILS = 1 /* `modified_ns` and `size` are needed; else give them only if it is free */
};

/* A folder that a store is asked to list. */
typedef struct mini_list_request {
  size_t struct_size;
  const char *folder; /* with no `/` at its end; "" is the top */
  uint64_t flags;     /* MINI_LIST_* */
  /* Call it for each entry, one call at a time, before `list` returns. It copies what it needs.
   * Non-zero means that no more are wanted: return MINI_OK. */
  int32_t (*visit)(void *visitor, const mini_store_entry *entry);
  void *visitor;
} mini_list_request;

enum {
  /* If the path is taken, change nothing and give MINI_ALREADY_EXISTS, at the latest from the
   * sink's `commit`. Of writers that race, exactly one must succeed. */
  MINI_CREATE_IF_ABSENT = 1,
  MINI_CREATE_NO_SYNC = 2 /* it need not survive a crash of the machine */
};

/* An object that a store is asked to create. */
typedef struct mini_create_request {
  size_t struct_size;
  const char *path;
  uint64_t size;  /* of all that will be written, or MINI_SIZE_UNKNOWN */
  uint64_t flags; /* MINI_CREATE_* */
} mini_create_request;

enum {
  /* Opening costs about as much as a system call, and may be done from any thread, from several at
   * once. Its sources are MINI_SOURCE_LOCAL. */
  MINI_STORE_LOCAL = 1,
  /* `open` is slow, but may be called from any thread, from several at once. */
  MINI_STORE_THREAD_SAFE = 2,
  /* `list` gives objects in ascending order of their names' bytes, as S3 does. Finding the latest
   * version can then stop early. */
  MINI_STORE_SORTED = 4,
  /* `create` honours MINI_CREATE_IF_ABSENT. Without this, nothing is committed to the store. */
  MINI_STORE_CREATES_IF_ABSENT = 8
};

/* Where a dataset's objects lie. Paths are relative to the dataset, with `/` between their parts,
 * none of which is empty, `.` or `..`. Failure is reported as for a source, and a path that is not
 * there is MINI_NOT_FOUND. Unless the flags say otherwise, callbacks are called only from a thread
 * that is inside a call to the library; several such threads call them at once only if the host
 * uses the dataset from several threads. */
typedef struct mini_store {
  size_t struct_size;
  void *state;
  uint64_t flags; /* MINI_STORE_* */
  /* Fills in `out`, which is zeroed but for its `struct_size`. A store that is told the size need
   * not look for the object: the source's `read` may give MINI_NOT_FOUND instead. */
  mini_status (*open)(void *state, const mini_open_request *request, mini_source *out,
                      mini_error *err);
  /* May be NULL; if it is set, `open` may be NULL. Opens without blocking, and reports through
   * mini_open_request_done(). */
  void (*submit_open)(void *state, mini_open_request *request);
  /* May be NULL. Called once, last: after every source and sink from the store is closed. */
  void (*close)(void *state);
  /* Lists what lies directly in a folder. One that is not there is empty, or MINI_NOT_FOUND. NULL
   * suits a store that cannot list, such as a web server: the latest version is then found from
   * the dataset's hint, and nothing can be listed or changed. */
  mini_status (*list)(void *state, const mini_list_request *request, mini_error *err);
  /* May be NULL, as may `remove`, if the store is only read. Fills in `out` as `open` does, and
   * makes any folder that is needed. The object appears whole, in place of any other, when the
   * sink's `commit` succeeds, and is then durable. A `commit` that cannot tell whether it took
   * effect gives MINI_OUTCOME_UNKNOWN. */
  mini_status (*create)(void *state, const mini_create_request *request, mini_sink *out,
                        mini_error *err);
  /* Removes an object or an empty folder. One that is not there is MINI_OK or MINI_NOT_FOUND. */
  mini_status (*remove)(void *state, const char *path, mini_error *err);
  /* May be NULL. The dataset's absolute path or URI, such as "s3://bucket/table", without
   * credentials. A branch names the dataset's own files by it; without it, they would seem to lie
   * outside the dataset. It must stay valid until `close`. */
  const char *location;
  /* May be NULL. Fills in `out` with a store for `location`, which is always one of the host's own
   * `allow_paths`; it is asked to open the path "" if the location is itself an object. This is
   * called as a dataset is opened, and should do no I/O. With NULL, local paths are served by
   * mini_store_from_path(), and others cannot be read. */
  mini_status (*reach)(void *state, const char *location, struct mini_store *out, mini_error *err);
} mini_store;

/* Directories, files or URIs. Each stands for itself and for all that lies below it. */
typedef struct mini_paths {
  const char *const *items;
  size_t count;
} mini_paths;

/* The ready-made store: a local directory, which need not exist yet. A symbolic link inside it is
 * followed only to a place inside it or in `allow_paths`, which may be NULL; any other gives
 * MINI_NOT_ALLOWED. `out->struct_size` must be set. Hand the result to a call that takes it over,
 * or call its `close`. */
MINI_API mini_status mini_store_from_path(mini_context *context, const char *path,
                                          const mini_paths *allow_paths, mini_store *out,
                                          mini_error *err);

/* ---- Open files ---------------------------------------------------------------------------- */

enum {
  MINI_FILE_NO_CHECKSUMS = 1 /* do not check checksums, except in mini_file_verify() */
};

typedef struct mini_file_options {
  size_t struct_size;
  mini_context *context; /* holds the metadata, and serves calls that name no context */
  uint64_t cache_bytes;  /* opened pages and statistics kept between reads; 0: 64 MiB. A context's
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

/* Reads the metadata; that of each column is parsed when the column is first used. Takes over
 * `source`, and closes it on failure too.
 *
 * It makes at most two round trips. A third is possible only if the schema takes over 256 KiB and
 * there are also over 16,000 global buffers, or over 1,000 in a local source. */
MINI_API mini_status mini_file_open(const mini_source *source, const mini_file_options *options,
                                    mini_file **out, mini_error *err);
/* The same with mini_source_from_path(). A path that is not there gives MINI_IO, with ENOENT. */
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
  uint64_t round_trips;    /* calls of the source's `read` or `submit` */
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
  MINI_READ_FIELD_IDS = 2,
  /* Strings and binary values come back as string_view and binary_view, which Polars and DuckDB
   * take without a copy. Blobs, extension types and the values of dictionaries keep their types. */
  MINI_READ_VIEWS = 4,
  /* A type that Lance lacks, such as an interval, comes back as the type that it is stored as, with
   * the metadata that notes the original. JSON columns come back as JSONB, in a dataset too. */
  MINI_READ_STORED_TYPES = 16,
  /* A file's JSON columns, which Lance stores as JSONB, come back as `arrow.json` text. A dataset's
   * always do. */
  MINI_READ_JSON_TEXT = 32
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

typedef struct mini_filter mini_filter; /* see "Filters" */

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
  const mini_filter *filter; /* only the rows for which it is true; NULL: all. Not for a take */
  uint64_t offset;           /* rows to pass over, after the filter */
  const uint64_t *limit;     /* most rows to give, after the offset; NULL: all */
  void *user_data;           /* the host's: each request that this read makes carries it */
} mini_read_options;

/* A cursor that yields batches. One thread may use it at a time, but any may cancel it. */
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

/* The number of rows that the scan yields in all; with a filter, an upper bound. */
MINI_API uint64_t mini_scan_rows(const mini_scan *scan);

/* Gives the next batch, a struct array that the caller releases and that may outlive the scan, the
 * file and the context. At the end `out->release` is NULL. A batch is never empty, and ends early
 * where a 32-bit offset or a dictionary key would overflow. After a failure the scan has not moved,
 * so the call may be tried again. */
MINI_API mini_status mini_scan_next(mini_scan *scan, struct ArrowArray *out, mini_error *err);

/* `wake` is called from any thread. It must return soon, and must not call the library. */
typedef struct mini_waker {
  void (*wake)(void *state);
  void *state;
} mini_waker;

/* As mini_scan_next(), but in place of waiting for a source's `submit` or a store's `submit_open`
 * it gives MINI_NOT_READY. The waker is then called once, when another poll can go on, perhaps
 * before this one has returned. It is not called once the next call on the scan has returned. */
MINI_API mini_status mini_scan_poll(mini_scan *scan, const mini_waker *waker,
                                    struct ArrowArray *out, mini_error *err);

/* Counts the rows that the scan has yet to give, and so ends it. It reads only what the filter
 * needs. After a failure the scan has not moved. */
MINI_API mini_status mini_scan_count(mini_scan *scan, uint64_t *out, mini_error *err);

/* What this scan has asked of its sources so far. `columns_parsed` is 0. */
MINI_API void mini_scan_counters(const mini_scan *scan, mini_counters *out);

/* The row numbers of the batch that the scan last gave, as ranges in the batch's order; for a
 * dataset, the row addresses. They are valid until the next batch is asked for. */
MINI_API const mini_range *mini_scan_batch_ranges(const mini_scan *scan, size_t *count);

/* Byte ranges that cover all that the rest of the scan will read, for a host that prefetches. It
 * reads nothing, and so lists a page whole where only a read could tell which part is needed. */
MINI_API mini_status mini_scan_byte_ranges(mini_scan *scan, mini_ranges *out, mini_error *err);

/* Makes the running call of mini_scan_next(), and every later one, return MINI_CANCELLED. It may be
 * called from any thread or a signal handler, and so runs none of the host's callbacks. Pending
 * reads are cancelled by the thread that waits for them, by the next poll, or as the scan
 * closes. */
MINI_API void mini_scan_cancel(mini_scan *scan);

/* Wraps the scan as an Arrow stream, which takes it over. Statuses become errno values. Until the
 * stream is released, `scan` still serves mini_scan_batch_ranges() and mini_scan_cancel(). */
MINI_API void mini_scan_to_stream(mini_scan *scan, struct ArrowArrayStream *out);

MINI_API void mini_scan_close(mini_scan *scan);

/* Cuts the rows into `parts` ranges, to be scanned in parallel, or into one for each row if there
 * are fewer rows. The chosen columns take a similar number of bytes in each. With a filter, only
 * the rows that the statistics leave possible are shared out. Of `options` it uses `context`,
 * `columns`, `filter` and `cancel`. */
MINI_API mini_status mini_file_split(mini_file *file, size_t parts,
                                     const mini_read_options *options, mini_ranges *out,
                                     mini_error *err);

/* The rows that belong to a byte range, for engines that split files by bytes. Byte ranges that
 * tile the file give row ranges that tile its rows. */
MINI_API mini_status mini_file_rows_for_bytes(mini_file *file, mini_range bytes, mini_range *out,
                                              mini_error *err);

/* Reads and decodes everything, and checks every checksum. It also compares what the metadata holds
 * a copy of, such as a chunk table, with the original. Of `options` it uses `context`, `columns`,
 * `cancel` and `read_ahead_bytes`. */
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

/* ---- Filters ------------------------------------------------------------------------------- */

/* A filter is a condition that gives exactly the rows for which it is true; docs/filters.md has its
 * language and rules. It is immutable and reference-counted, may be used from many threads at once,
 * and belongs to no schema: names and types are checked wherever it is used. A call that is given
 * a filter keeps what it needs, so the filter may be released as soon as the call returns. */

enum {
  /* NaN is unordered, as in IEEE 754: of the six comparisons only MINI_NOT_EQUAL holds for it, and
   * it is in no list. By default NaN equals NaN and is greater than every other number. */
  MINI_FILTER_UNORDERED_NAN = 1,
  /* Text in double quotes is an error where it would be read as a string. Deleting rows always
   * applies this rule. */
  MINI_FILTER_STRICT_QUOTES = 2
};

/* Past these limits a call returns MINI_LIMIT. */
enum {
  MINI_FILTER_MAX_TEXT = 256 << 20, /* bytes */
  MINI_FILTER_MAX_TERMS = 1 << 20,  /* operators, columns and values outside lists */
  MINI_FILTER_MAX_VALUES = 1 << 26, /* in all lists together */
  MINI_FILTER_MAX_DEPTH = 200       /* nesting; a chain of AND, or of OR, is one level */
};

/* Parses text such as "delay > 120 AND origin = 'SFO'". `context` may be NULL, and `flags` are
 * MINI_FILTER_*. Bad text gives MINI_INVALID_ARGUMENT, and SQL that the language lacks gives
 * MINI_UNSUPPORTED, with the position and the cause. */
MINI_API mini_status mini_filter_parse(mini_context *context, const char *text, uint32_t flags,
                                       mini_filter **out, mini_error *err);
MINI_API mini_filter *mini_filter_retain(mini_filter *filter); /* returns `filter` */
MINI_API void mini_filter_release(mini_filter *filter);

/* Tells, without reading, whether a filter can be applied to rows of `schema`, a struct of the
 * top-level fields. If not, it gives what a scan would: MINI_INVALID_ARGUMENT for an unknown column
 * or types that do not match, or MINI_UNSUPPORTED. `used` is NULL, or has a byte for each top-level
 * field, which is set to 1 if the filter reads the field or a part of it, and else to 0. */
MINI_API mini_status mini_filter_check(const mini_filter *filter, const struct ArrowSchema *schema,
                                       uint8_t *used, mini_error *err);
/* The same for the schema of a file. */
MINI_API mini_status mini_file_check_filter(mini_file *file, const mini_filter *filter,
                                            uint8_t *used, mini_error *err);

/* Writes text that, parsed with the same flags, gives a filter with the same meaning. Like snprintf
 * it writes at most `size` bytes, a NUL included, and returns the length of the whole text. */
MINI_API size_t mini_filter_print(const mini_filter *filter, char *into, size_t size);
MINI_API uint32_t mini_filter_flags(const mini_filter *filter);

/* Further kinds of mini_value, which filters and cells have but mini_file_prune() does not take. In
 * a filter MINI_VALUE_NONE is NULL, and an integer is only a number: booleans and times need their
 * own kinds. A double stands for the shortest decimal number that rounds to it, such as 0.1. */
enum {
  MINI_VALUE_BOOL = 6, /* `as_int`: 0 is false */
  /* `as_bytes`, UTF-8. Unlike MINI_VALUE_BYTES it is parsed where it meets a date, time or UUID. */
  MINI_VALUE_STRING = 7,
  MINI_VALUE_DATE = 8, /* `as_int` days since 1970-01-01 */
  /* These four are `as_int` / 10^`scale` seconds, with a scale of 0 to 9 whatever the column's. */
  MINI_VALUE_TIMESTAMP = 9, /* since 1970-01-01 00:00, on a clock without a zone */
  MINI_VALUE_INSTANT = 10,  /* since 1970-01-01 00:00 UTC */
  MINI_VALUE_TIME = 11,     /* since midnight */
  MINI_VALUE_DURATION = 12
};

/* A filter's operators, with their arguments. Those of mini_predicate serve too: the six
 * comparisons (a, b), MINI_IN (a, list), MINI_IS_NULL (a) and MINI_IS_NOT_NULL (a). For NOT IN, IS
 * NOT TRUE and the like, put MINI_NOT around the plain form. */
enum {
  MINI_AND = 10, /* any number; of none it is true */
  MINI_OR = 11,  /* any number; of none it is false */
  MINI_NOT = 12,
  MINI_IS_TRUE = 13,
  MINI_IS_FALSE = 14,
  MINI_IS_DISTINCT = 15, /* (a, b) */
  MINI_BETWEEN = 16,     /* (a, low, high), both ends included */
  MINI_LIKE = 17,        /* (a, pattern) or (a, pattern, escape); an empty escape is none */
  MINI_STARTS_WITH = 18, /* (a, b), as are the next two */
  MINI_ENDS_WITH = 19,
  MINI_CONTAINS = 20,
  MINI_IS_NAN = 21,
  MINI_ARRAY_LENGTH = 22,
  MINI_ARRAY_HAS = 23,     /* (a, value) */
  MINI_ARRAY_HAS_ANY = 24, /* (a, list) */
  MINI_ARRAY_HAS_ALL = 25, /* (a, list) */
  MINI_ADD = 26,           /* (a, b), as are the next four */
  MINI_SUBTRACT = 27,
  MINI_MULTIPLY = 28,
  MINI_DIVIDE = 29, /* of integers, it truncates */
  MINI_REMAINDER = 30,
  MINI_NEGATE = 31
};

/* Builds a filter by calls, on one thread at a time:
 *
 *   mini_expr late = mini_expr_binary(b, MINI_GREATER, mini_expr_column(b, "delay"),
 *                                     mini_expr_int(b, 120));
 *   status = mini_filter_builder_finish(b, late, &filter, err);
 *
 * The mini_expr_* calls copy what they are given and need no checks: the builder keeps the first
 * failure, and finishing reports it. */
typedef struct mini_filter_builder mini_filter_builder;

/* A part of a filter. It belongs to its builder, and may be used any number of times, or never. A
 * call that failed gives 0, which is no expression. */
typedef uint32_t mini_expr;

/* `context` may be NULL, and `flags` are MINI_FILTER_*. */
MINI_API mini_status mini_filter_builder_create(mini_context *context, uint32_t flags,
                                                mini_filter_builder **out, mini_error *err);
/* Makes `condition` a filter. It ends the builder, on failure too. */
MINI_API mini_status mini_filter_builder_finish(mini_filter_builder *builder, mini_expr condition,
                                                mini_filter **out, mini_error *err);
/* Ends a builder that is not to be finished. */
MINI_API void mini_filter_builder_discard(mini_filter_builder *builder);

/* A column, by a name or path as in mini_columns. */
MINI_API mini_expr mini_expr_column(mini_filter_builder *builder, const char *path);
/* The member with exactly this name of a struct, which is a column or a member. */
MINI_API mini_expr mini_expr_member(mini_filter_builder *builder, mini_expr parent,
                                    const char *name);

MINI_API mini_expr mini_expr_value(mini_filter_builder *builder, const mini_value *value);
/* Short for values of three common kinds. */
MINI_API mini_expr mini_expr_int(mini_filter_builder *builder, int64_t value);
MINI_API mini_expr mini_expr_double(mini_filter_builder *builder, double value);
MINI_API mini_expr mini_expr_string(mini_filter_builder *builder, const char *data, size_t size);
/* A list of values, which may be empty, for MINI_IN and the array functions. */
MINI_API mini_expr mini_expr_list(mini_filter_builder *builder, const mini_value *values,
                                  size_t count);

/* An operator applied to its arguments; the other two are short for one argument and two. */
MINI_API mini_expr mini_expr_apply(mini_filter_builder *builder, int32_t op,
                                   const mini_expr *arguments, size_t count);
MINI_API mini_expr mini_expr_unary(mini_filter_builder *builder, int32_t op, mini_expr a);
MINI_API mini_expr mini_expr_binary(mini_filter_builder *builder, int32_t op, mini_expr a,
                                    mini_expr b);

/* Text as mini_filter_parse() takes it, to be combined with other expressions. */
MINI_API mini_expr mini_expr_parse(mini_filter_builder *builder, const char *text);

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
  /* A hash of the file's metadata, to tell whether a path still holds the same file. Without
   * `checks_content`, files that differ only in their values may share it. Not cryptographic. */
  uint64_t fingerprint;
  uint64_t checks_content; /* 1 if checksums tie all data to the metadata, as from libmini 1.1 on */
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

/* ---- Reading datasets ---------------------------------------------------------------------- */

/* An open dataset is one version. It is immutable and reference-counted, may be used from many
 * threads at once, and keeps working after fork() if its store does. No failed call harms it. */
typedef struct mini_dataset mini_dataset;

/* Which version to open. Zeroed, it is the latest of the main branch. */
typedef struct mini_checkout {
  size_t struct_size;
  uint64_t version;   /* 0: the latest */
  const char *branch; /* NULL or "main": the main one */
  const char *tag;    /* in place of `version`; a tag knows its branch */
  mini_bytes split;   /* in place of all three: a split's token, for the version it was made of */
} mini_checkout;

/* Where a dataset names `from`, or anything below it, `to` is read instead. */
typedef struct mini_moved_path {
  const char *from;
  const char *to;
} mini_moved_path;

typedef struct mini_dataset_options {
  size_t struct_size;
  mini_context *context;         /* holds the metadata, and serves calls that name no context */
  const mini_checkout *checkout; /* NULL: the latest version of the main branch */
  /* For its data files; NULL: the defaults. `cache_bytes` is for all of them together, the limits
   * hold for the manifest too, and `context` is not used. */
  const mini_file_options *files;
  mini_cancel cancel; /* for this call */
  /* Clones, branches and blobs can name files anywhere. Reading one that is neither inside the
   * dataset nor in these gives MINI_NOT_ALLOWED. */
  mini_paths allow_paths;
  /* The first that fits is used, and its result must be allowed like any other path. */
  const mini_moved_path *moved_paths;
  size_t moved_path_count;
  uint64_t max_open_files; /* kept open between reads; 0: 64 of a local store, else 1,024 */
} mini_dataset_options;

/* Lists the versions and reads one manifest; fragments are opened when they are first read. It may
 * block. Gives MINI_NOT_FOUND if there is no such dataset, version, tag or branch, and
 * MINI_UNSUPPORTED for a version that has a feature or a file format that this library lacks.
 * Takes over `store`, and closes it on failure too. */
MINI_API mini_status mini_dataset_open(const mini_store *store, const mini_dataset_options *options,
                                       mini_dataset **out, mini_error *err);
/* The same with mini_store_from_path() and the options' `allow_paths`. */
MINI_API mini_status mini_dataset_open_path(const char *path, const mini_dataset_options *options,
                                            mini_dataset **out, mini_error *err);
/* Opens another version, with the same store and options. A NULL `checkout` is the latest version
 * of the branch that `dataset` is on. */
MINI_API mini_status mini_dataset_checkout(mini_dataset *dataset, const mini_checkout *checkout,
                                           mini_dataset **out, mini_error *err);
MINI_API mini_dataset *mini_dataset_retain(mini_dataset *dataset); /* returns `dataset` */
/* Drops one reference. Scans hold their own, so a dataset may be closed before them. */
MINI_API void mini_dataset_close(mini_dataset *dataset);

MINI_API uint64_t mini_dataset_version(const mini_dataset *dataset);

/* The rows that are not deleted. It reads nothing. */
MINI_API uint64_t mini_dataset_rows(const mini_dataset *dataset);

/* The Arrow schema, as mini_file_schema() gives a file's. A blob column of format 2.2 has the type
 * that writers pass in; mini_scan_schema() tells what a read makes of it. */
MINI_API mini_status mini_dataset_schema(mini_dataset *dataset, struct ArrowSchema *out,
                                         mini_error *err);

/* A dataset is read through the same options and the same mini_scan as a file. A batch's ranges are
 * row addresses, mini_scan_byte_ranges() gives MINI_UNSUPPORTED, and MINI_BLOBS_AS_BYTES also
 * fetches values that lie in other objects. JSON comes as text, unless MINI_READ_STORED_TYPES is
 * set. Starting a scan reads nothing, except that MINI_READ_DICTIONARIES goes by the first
 * fragment.
 *
 * Beside the schema's columns, `columns` and `filter` may name these, which are uint64:
 *   _rowoffset   the row's position in a scan of this version, from 0
 *   _rowaddr     its fragment's id times 2^32, plus its place in that fragment
 *   _rowid       its stable id if the dataset has those, else its address
 *   _row_created_at_version, _row_last_updated_at_version   only with stable ids
 * These flags of mini_read_options add two of them after the other columns. */
enum { MINI_READ_ROW_ID = 256, MINI_READ_ROW_ADDRESS = 512 };

/* Tells, without reading, whether a scan could apply the filter: see mini_filter_check(). `used`
 * has no bytes for the columns above. */
MINI_API mini_status mini_dataset_check_filter(mini_dataset *dataset, const mini_filter *filter,
                                               uint8_t *used, mini_error *err);

/* Every row that is not deleted. */
MINI_API mini_status mini_dataset_scan(mini_dataset *dataset, const mini_read_options *options,
                                       mini_scan **out, mini_error *err);
/* The rows at the positions in `ranges`, which must be ascending, disjoint and in the dataset. */
MINI_API mini_status mini_dataset_scan_ranges(mini_dataset *dataset, const mini_range *ranges,
                                              size_t count, const mini_read_options *options,
                                              mini_scan **out, mini_error *err);

enum {
  MINI_TAKE_POSITIONS = 0, /* values of _rowoffset */
  MINI_TAKE_ADDRESSES = 1, /* of _rowaddr */
  MINI_TAKE_IDS = 2        /* of _rowid */
};

/* The given rows in the given order; any order, and repeats, will do. `by` is a MINI_TAKE_*. A row
 * that is unknown or deleted is MINI_INVALID_ARGUMENT, from this call or from the scan. Finding
 * stable ids may read, and so block. */
MINI_API mini_status mini_dataset_take(mini_dataset *dataset, uint32_t by, const uint64_t *rows,
                                       size_t count, const mini_read_options *options,
                                       mini_scan **out, mini_error *err);

/* Reads and decodes every row, and checks each data file as mini_file_verify() does, each set of
 * deleted rows, and the row ids. Of `options` it uses `context`, `columns`, `cancel` and
 * `read_ahead_bytes`.
 */
MINI_API mini_status mini_dataset_verify(mini_dataset *dataset, const mini_read_options *options,
                                         mini_error *err);

/* Some rows of a scan, for another thread, process or machine. */
typedef struct mini_split {
  size_t struct_size;
  mini_bytes token;         /* names a version and some of its rows, but no path or credential */
  uint64_t estimated_rows;  /* before the filter is tested on each */
  uint64_t estimated_bytes; /* bytes that are stored for them, in the chosen columns */
} mini_split;

/* Splits made by the library, in scan order. End them with mini_splits_free(). */
typedef struct mini_splits {
  const mini_split *const *items;
  size_t count;
  void *owner; /* the library's */
} mini_splits;

/* Cuts a scan into at most `parts` splits of similar cost. With a filter, rows that the statistics
 * rule out are left out, and there may be no split at all. Only with a filter does it open
 * fragments, and so block. Of `options` it uses `context`, `columns`, `filter` and `cancel`. */
MINI_API mini_status mini_dataset_split(mini_dataset *dataset, size_t parts,
                                        const mini_read_options *options, mini_splits *out,
                                        mini_error *err);
MINI_API void mini_splits_free(mini_splits *splits);

/* The rows of a split, given by its token. That holds neither the columns nor the filter, so
 * `options` give them again. A split of another dataset or version, or planned with another filter,
 * is MINI_INVALID_ARGUMENT. */
MINI_API mini_status mini_dataset_scan_split(mini_dataset *dataset, mini_bytes token,
                                             const mini_read_options *options, mini_scan **out,
                                             mini_error *err);

/* Strings in the structs below are as the dataset has them: escape them before printing. Those that
 * a `describe` call gives are valid as long as the dataset is open. It reads nothing. */

typedef struct mini_key_value {
  const char *key;
  const char *value;
} mini_key_value;

typedef struct mini_dataset_info {
  size_t struct_size;
  uint64_t version;
  const char *branch;   /* NULL on the main one */
  int64_t timestamp_ns; /* of the commit, since 1970 in UTC */
  const char *writer;   /* the library that committed it, such as "lance 15.0.0"; or "" */
  uint64_t fingerprint; /* of the manifest: it tells a dataset from one made later in its place */
  uint64_t rows;
  uint64_t deleted_rows;
  uint64_t fragments;
  uint64_t data_files;
  uint64_t bytes;                 /* of the data files whose size the manifest records */
  const mini_key_value *metadata; /* the table's own; the schema has metadata too */
  size_t metadata_count;
  const mini_key_value *config;
  size_t config_count;
  uint32_t format;         /* MINI_FORMAT_* for new files; 0 if it is another */
  uint32_t fields;         /* at every depth */
  uint32_t stable_row_ids; /* 0 or 1 */
  uint32_t reserved;
} mini_dataset_info;

MINI_API void mini_dataset_describe(const mini_dataset *dataset, mini_dataset_info *out);

/* Fields are numbered as for mini_file_describe_field(). */
MINI_API mini_status mini_dataset_describe_field(const mini_dataset *dataset, uint32_t field,
                                                 mini_field_info *out, mini_error *err);

typedef struct mini_fragment_info {
  size_t struct_size;
  uint64_t id;
  uint64_t first_row; /* the position of its first row that is not deleted */
  uint64_t rows;      /* that are not deleted */
  uint64_t deleted_rows;
  uint64_t data_files;
  uint64_t bytes; /* of those whose size the manifest records */
} mini_fragment_info;

/* Fragments are numbered from 0, in scan order. */
MINI_API mini_status mini_dataset_describe_fragment(const mini_dataset *dataset, uint64_t fragment,
                                                    mini_fragment_info *out, mini_error *err);

typedef struct mini_data_file_info {
  size_t struct_size;
  const char *name;
  const char *base; /* the path or URI that it lies under; NULL: the dataset or its branch */
  uint64_t bytes;   /* or MINI_SIZE_UNKNOWN */
  uint32_t format;  /* MINI_FORMAT_* */
  uint32_t reserved;
} mini_data_file_info;

MINI_API mini_status mini_dataset_describe_data_file(const mini_dataset *dataset, uint64_t fragment,
                                                     uint64_t file, mini_data_file_info *out,
                                                     mini_error *err);

/* What mini_dataset_list() lists, and the members that it fills in. The rest are 0 or NULL. */
enum {
  MINI_DATASET_VERSIONS = 1, /* of this branch, oldest first: `version` */
  MINI_DATASET_HISTORY = 2,  /* the same, reading each manifest for `timestamp_ns`, `rows`,
                                `operation` and `message` */
  MINI_DATASET_TAGS = 3,     /* by name: `name`, and the `version` and `branch` that it marks */
  MINI_DATASET_BRANCHES = 4, /* by name: `name`, and the `version` and `branch` where it began */
  MINI_DATASET_INDICES = 5 /* of this version, by name: `name`, and the `version` it was made of */
};

typedef struct mini_dataset_entry {
  size_t struct_size;
  const char *name;
  const char *branch; /* NULL: the main one */
  uint64_t version;
  int64_t timestamp_ns;
  uint64_t rows;         /* MINI_SIZE_UNKNOWN if the manifest does not tell */
  const char *operation; /* such as "append" or "delete"; NULL if the manifest does not tell */
  const char *message;   /* that was kept with the commit, or NULL; it may hold any bytes but 0 */
} mini_dataset_entry;

/* A list made by the library. End it with mini_dataset_entries_free(). */
typedef struct mini_dataset_entries {
  const mini_dataset_entry *const *items;
  size_t count;
  void *owner; /* the library's */
} mini_dataset_entries;

/* `what` is a MINI_DATASET_*. Indices come from the manifest. For the others it asks the store how
 * things stand now, and so may block. `cancel` may be NULL. */
MINI_API mini_status mini_dataset_list(mini_dataset *dataset, uint32_t what,
                                       const mini_cancel *cancel, mini_dataset_entries *out,
                                       mini_error *err);
MINI_API void mini_dataset_entries_free(mini_dataset_entries *entries);

/* ---- A file or a dataset ------------------------------------------------------------------- */

/* For a host that reads both alike. One member is set, by the host or by the call below; use it for
 * all that only a file or only a dataset has. These calls link the code that reads datasets. */
typedef struct mini_readable {
  mini_file *file;
  mini_dataset *dataset;
} mini_readable;

/* Opens a directory as a dataset, and any other path as a file, with the options' `context` and
 * `files`. A path that is not there gives MINI_NOT_FOUND, and a `checkout` that chooses a version
 * of a file MINI_INVALID_ARGUMENT. */
MINI_API mini_status mini_readable_open_path(const char *path, const mini_dataset_options *options,
                                             mini_readable *out, mini_error *err);
/* Closes the member that is set, if any, and zeroes both. */
MINI_API void mini_readable_close(mini_readable *readable);

/* Each is the file's or the dataset's call of that name. A take is by position, and JSON comes as
 * text from a file too, unless MINI_READ_STORED_TYPES is set. */
MINI_API uint64_t mini_readable_rows(const mini_readable *readable);
MINI_API mini_status mini_readable_check_filter(const mini_readable *readable,
                                                const mini_filter *filter, uint8_t *used,
                                                mini_error *err);
MINI_API mini_status mini_readable_scan(const mini_readable *readable,
                                        const mini_read_options *options, mini_scan **out,
                                        mini_error *err);
MINI_API mini_status mini_readable_scan_ranges(const mini_readable *readable,
                                               const mini_range *ranges, size_t count,
                                               const mini_read_options *options, mini_scan **out,
                                               mini_error *err);
MINI_API mini_status mini_readable_take(const mini_readable *readable, const uint64_t *rows,
                                        size_t count, const mini_read_options *options,
                                        mini_scan **out, mini_error *err);

/* ---- Values of a batch --------------------------------------------------------------------- */

/* For a host that works row by row, and has no Arrow library. These calls allocate nothing and
 * check nothing: they are for the batches of a scan, with the schema of that scan. */

/* A row of an array. `(mini_cell){&schema, &batch, row}` is a row of a batch, which is a struct. */
typedef struct mini_cell {
  const struct ArrowSchema *schema;
  const struct ArrowArray *array;
  uint64_t row; /* from 0, without the array's offset */
} mini_cell;

/* Kinds of mini_value that only a cell has. */
enum {
  MINI_VALUE_INTERVAL = 13, /* `as_bytes`, as Arrow has them: their size tells which interval */
  MINI_VALUE_LIST = 14,     /* `as_uint` items; a map is a list of structs of a key and a value */
  MINI_VALUE_STRUCT = 15    /* `as_uint` members */
};

/* The kind of a field's values that are not null: those of a filter's values, or of the three
 * above. A dictionary has the kind of its values, and an extension type that of its storage. */
MINI_API int32_t mini_value_kind(const struct ArrowSchema *field);

/* The value of a cell, which is MINI_VALUE_NONE for a null. Its bytes lie in the batch, and their
 * pointer is never NULL. A date64 that is not a midnight is a MINI_VALUE_TIMESTAMP. */
MINI_API mini_value mini_cell_value(const mini_cell *cell);

/* An item of a list or a member of a struct; `index` is below the `as_uint` of the cell's value. */
MINI_API mini_cell mini_cell_child(const mini_cell *cell, uint64_t index);

enum { MINI_VALUE_TEXT_SIZE = 192 }; /* holds any text of mini_value_print() */

/* Writes a value that C has no type for, in ASCII: a decimal exactly, as "12.50", and a date, time,
 * timestamp, instant, duration or interval as in ISO 8601, with `scale` digits after the point. Any
 * other value gives "". `into`, `size` and the result are as for mini_filter_print(). */
MINI_API size_t mini_value_print(const mini_value *value, char *into, size_t size);

/* ---- Writing ------------------------------------------------------------------------------- */

enum {
  MINI_COMPRESSION_AUTO = 0, /* light codecs, and general compression only where it clearly pays */
  MINI_COMPRESSION_NONE = 1,
  MINI_COMPRESSION_LZ4 = 2,
  MINI_COMPRESSION_ZSTD = 3,
  MINI_COMPRESSION_FSST = 4
};

enum {
  MINI_WRITE_NO_CHECKSUMS = 1,
  MINI_WRITE_NO_STATISTICS = 2,
  /* A promise that no batch's memory changes before its `release` is called. The writer may then
   * keep a batch in place of copying it, and release it on the thread of some later call. */
  MINI_WRITE_IMMUTABLE_BATCHES = 4
};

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
  /* Rows are buffered until they take this many bytes, over all columns, and are then encoded. It
   * is never more than 1/4 of the context's memory limit.
   *
   * 0: 32 MiB, or 128 KiB for each column if that is more, up to 512 MiB. Without a memory limit,
   * that default also grows to the size of the batches' dictionaries, and to that of 8 rows of
   * immutable batches, within the same bound. */
  uint64_t buffer_bytes;
  /* About the most bytes of Arrow data that go into one page. 0: 8 MiB, or 1/32 of the context's
   * memory limit if that is less.
   *
   * Each page stores its own dictionary. So if this is 0 and there is no memory limit, a column
   * whose rows share a large dictionary gets pages of up to 128 MiB, which store it less often. */
  uint64_t page_bytes;
  uint32_t format;           /* MINI_FORMAT_2_1 or MINI_FORMAT_2_2; 0: 2.2 */
  uint32_t compression;      /* MINI_COMPRESSION_* */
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

/* Checks a batch, a struct array, and appends it. The writer takes it over, on failure too. It is
 * encoded or copied, and released, before the call returns, so its memory may then be used again;
 * but see MINI_WRITE_IMMUTABLE_BATCHES.
 *
 * `schema` is the batch's own. Its names and types must be the writer's, except that a string,
 * binary or list may be of another kind (large, view or fixed-size), and any field may differ in
 * being dictionary or run-end encoded. If it is NULL, the writer's schema is assumed, and only the
 * batch's shape can be checked. */
MINI_API mini_status mini_writer_write(mini_writer *writer, struct ArrowArray *batch,
                                       const struct ArrowSchema *schema, mini_error *err);

/* Writes every batch of `stream`, which stays the caller's. Each is treated as above before the
 * next is asked for. */
MINI_API mini_status mini_writer_write_stream(mini_writer *writer, struct ArrowArrayStream *stream,
                                              mini_error *err);

/* Encodes the buffered rows. It ends every column's page: use it sparingly. */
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
  uint64_t buffered_bytes;  /* Arrow data that is not yet encoded */
  uint64_t estimated_bytes; /* the size of the file if it were finished now; exact once it is */
  uint32_t columns;         /* stored columns */
  uint32_t reserved;
} mini_writer_info;

MINI_API void mini_writer_describe(const mini_writer *writer, mini_writer_info *out);

/* Writes the buffered rows and the metadata, and commits the sink. */
MINI_API mini_status mini_writer_finish(mini_writer *writer, mini_error *err);

/* Ends the writer. A file that was not finished is discarded. */
MINI_API void mini_writer_close(mini_writer *writer);

/* ---- Statistics ---------------------------------------------------------------------------- */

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

/* The statistics of a stored column, once the file is finished. Pointers in them are valid until
 * the writer is closed. */
MINI_API mini_status mini_writer_statistics(const mini_writer *writer, uint32_t column,
                                            mini_column_statistics *out, mini_error *err);

/* The same for an open file, in one round trip at most; pointers are valid as long as it is open.
 * It gives MINI_NOT_FOUND if the file holds no statistics for the column: see `has_statistics` in
 * mini_column_info. Of `options` it uses `context` and `cancel`. */
MINI_API mini_status mini_file_statistics(mini_file *file, uint32_t column,
                                          const mini_read_options *options,
                                          mini_column_statistics *out, mini_error *err);

/* Statistics made by the library. End them with mini_statistics_list_free(). */
typedef struct mini_statistics_list {
  const mini_column_statistics *const *items;
  size_t count;
  void *owner; /* the library's */
} mini_statistics_list;

/* The same for those of a dataset's chosen columns that have statistics in every data file, in the
 * schema's order. Deleted rows count until a compaction drops them, and `exact` is 0 if there are
 * any. It opens every fragment, and so may block. Of `options` it uses `context`, `columns` and
 * `cancel`. */
MINI_API mini_status mini_dataset_statistics(mini_dataset *dataset,
                                             const mini_read_options *options,
                                             mini_statistics_list *out, mini_error *err);
MINI_API void mini_statistics_list_free(mini_statistics_list *list);

/* ---- Changing datasets --------------------------------------------------------------------- */

/* A change writes new files and commits them as the next version. An open dataset never changes:
 * `*out` is the new version, which the caller closes, and `out` may be NULL. A change that finds
 * nothing to do commits nothing, and gives the version that it looked at.
 *
 * A commit that returned MINI_OK is durable. One that loses a race is rebased and tried again; it
 * gives MINI_CONFLICT if that cannot be done, and always after another writer's overwrite or
 * restore. After MINI_OUTCOME_UNKNOWN the version that the message names is whole or absent, and no
 * file was removed. After any other failure nothing was committed.
 *
 * A dataset that was opened at a given version or tag can only be restored and tagged. One with a
 * feature that a change would not preserve gives MINI_UNSUPPORTED. These calls block, and any
 * number may run at once on one dataset. Streams and schemas stay the caller's. */

enum {
  /* A dataset that this change creates gives each row an id that outlasts upserts and compaction.
   */
  MINI_CHANGE_STABLE_ROW_IDS = 1,
  /* New files may have another format than the dataset's, as they must if that is 2.0. Lance before
   * release 12 can then no longer open it. */
  MINI_CHANGE_MIXED_FORMATS = 2
};

/* What a change did. */
typedef struct mini_change_report {
  size_t struct_size;
  uint64_t version; /* that was committed, or 0; after MINI_OUTCOME_UNKNOWN, the one in doubt */
  uint64_t rows_added;
  uint64_t rows_updated; /* by an upsert; they count as neither added nor deleted */
  uint64_t rows_deleted;
  uint64_t fragments_added;
  uint64_t fragments_removed;
} mini_change_report;

typedef struct mini_change_options {
  size_t struct_size;
  mini_context *context; /* for the work's memory and threads; NULL: the dataset's */
  mini_cancel cancel;    /* not heeded once the new version may exist */
  /* How data files are written; may be NULL. Its `context` and `cancel` are not used. A `format` of
   * 0 means the dataset's own: 2.2 for a new dataset, and 2.1 for one of format 2.0. */
  const mini_writer_options *files;
  const char *message;        /* kept with the commit; may be NULL */
  mini_change_report *report; /* NULL, or filled in by the call that commits; set `struct_size` */
  uint64_t max_rows_per_file; /* most rows in a new fragment, below 2^32; 0: 1,048,576 */
  uint32_t max_attempts;      /* most tries to commit, if other writers come first; 0: 100 */
  uint32_t flags;             /* MINI_CHANGE_* */
  /* May be NULL. Lets a call that takes a stream and an open dataset take batches of several
   * schemas. When a stream has ended, it sets `*out` to the next, which stays the host's, or to
   * NULL. */
  mini_status (*next_stream)(void *state, struct ArrowArrayStream **out, mini_error *err);
  void *next_stream_state;
} mini_change_options;

enum {
  MINI_MODE_CREATE = 0,   /* MINI_ALREADY_EXISTS if there is a dataset */
  MINI_MODE_APPEND = 1,   /* this and the next create the dataset if there is none */
  MINI_MODE_OVERWRITE = 2 /* replaces the rows and the schema; older versions stay */
};

/* Streams rows into a new version. One thread may use it at a time. Once a call has failed, every
 * later one fails the same way. */
typedef struct mini_dataset_writer mini_dataset_writer;

/* `mode` is a MINI_MODE_*, and `schema` describes the batches. `open_options` are those of
 * mini_dataset_open(), with no checkout but of a branch. Takes over `store`, and closes it on
 * failure too. `options->report` must outlive the writer.
 *
 * An append matches columns by name at every depth. It fills in nullable ones that are missing,
 * and accepts a column of nulls or a cast that changes no value; any other difference is refused.
 */
MINI_API mini_status mini_dataset_writer_open(const mini_store *store,
                                              const mini_dataset_options *open_options,
                                              uint32_t mode, const struct ArrowSchema *schema,
                                              const mini_change_options *options,
                                              mini_dataset_writer **out, mini_error *err);
/* The same for a local directory, which is made if need be. */
MINI_API mini_status mini_dataset_writer_open_path(const char *path,
                                                   const mini_dataset_options *open_options,
                                                   uint32_t mode, const struct ArrowSchema *schema,
                                                   const mini_change_options *options,
                                                   mini_dataset_writer **out, mini_error *err);

/* As mini_writer_write(), but a batch's own `schema` may differ as an append's may. With NULL it is
 * the schema that was last given. */
MINI_API mini_status mini_dataset_writer_write(mini_dataset_writer *writer,
                                               struct ArrowArray *batch,
                                               const struct ArrowSchema *schema, mini_error *err);
MINI_API mini_status mini_dataset_writer_write_stream(mini_dataset_writer *writer,
                                                      struct ArrowArrayStream *stream,
                                                      mini_error *err);

/* Finishes the files and commits them. */
MINI_API mini_status mini_dataset_writer_commit(mini_dataset_writer *writer, mini_dataset **out,
                                                mini_error *err);

/* For a worker, in place of a commit: finishes the files and gives a receipt for them, to be passed
 * to mini_dataset_commit_receipts(). It is a few bytes, holds no credentials, and is valid until
 * the writer is closed.
 *
 * Each task of a job has its own `task` number, and keeps it when it is retried. All tasks open
 * their writers with the same mode and options. They use the same schema too, unless they append to
 * a dataset that exists. */
MINI_API mini_status mini_dataset_writer_finish(mini_dataset_writer *writer, uint64_t task,
                                                mini_bytes *receipt, mini_error *err);

/* Ends the writer. Files that were neither committed nor given a receipt are removed. */
MINI_API void mini_dataset_writer_close(mini_dataset_writer *writer);

/* Commits the files of one or more receipts as one version, in order of task, within 7 days of
 * their writing. Of several receipts for one task the last counts. Receipts that are already
 * committed are not committed again, so the call may be repeated after any failure. The other
 * arguments are as for mini_dataset_writer_open(). */
MINI_API mini_status mini_dataset_commit_receipts(const mini_store *store,
                                                  const mini_dataset_options *open_options,
                                                  const mini_bytes *receipts, size_t count,
                                                  const mini_change_options *options,
                                                  mini_dataset **out, mini_error *err);

/* Appends the rows of a stream, as a writer of MINI_MODE_APPEND does. */
MINI_API mini_status mini_dataset_append(mini_dataset *dataset, struct ArrowArrayStream *rows,
                                         const mini_change_options *options, mini_dataset **out,
                                         mini_error *err);

/* Deletes the rows of this version for which `filter`, which must not be NULL, is true. If another
 * writer has moved or deleted some of them, it starts again from the latest version. */
MINI_API mini_status mini_dataset_delete(mini_dataset *dataset, const mini_filter *filter,
                                         const mini_change_options *options, mini_dataset **out,
                                         mini_error *err);
/* Deletes rows of this version by address; any order, and repeats, will do. If another writer has
 * moved or deleted one of them, the result is MINI_CONFLICT. */
MINI_API mini_status mini_dataset_delete_addresses(mini_dataset *dataset, const uint64_t *addresses,
                                                   size_t count, const mini_change_options *options,
                                                   mini_dataset **out, mini_error *err);

/* Each of `rows`, which hold every column, replaces the row of the latest version that has the same
 * values in the top-level columns `keys`, or is added if there is none. A key that is null, is
 * given twice or matches several rows is refused. */
MINI_API mini_status mini_dataset_upsert(mini_dataset *dataset, struct ArrowArrayStream *rows,
                                         const char *const *keys, size_t key_count,
                                         const mini_change_options *options, mini_dataset **out,
                                         mini_error *err);

/* Adds top-level columns. `columns` has one row for each row of this version, in scan order. */
MINI_API mini_status mini_dataset_add_columns(mini_dataset *dataset,
                                              struct ArrowArrayStream *columns,
                                              const mini_change_options *options,
                                              mini_dataset **out, mini_error *err);
/* Adds the fields of `schema`, which are nullable, as null in every row. It writes no data. */
MINI_API mini_status mini_dataset_add_null_columns(mini_dataset *dataset,
                                                   const struct ArrowSchema *schema,
                                                   const mini_change_options *options,
                                                   mini_dataset **out, mini_error *err);

/* `names` are as in mini_columns, and may lead into structs. A dropped column's indices go too. */
MINI_API mini_status mini_dataset_drop_columns(mini_dataset *dataset, const char *const *names,
                                               size_t count, const mini_change_options *options,
                                               mini_dataset **out, mini_error *err);
/* Gives the field `names[i]`, which may be a path, the plain name `new_names[i]`. All the fields
 * are renamed at once. */
MINI_API mini_status mini_dataset_rename_columns(mini_dataset *dataset, const char *const *names,
                                                 const char *const *new_names, size_t count,
                                                 const mini_change_options *options,
                                                 mini_dataset **out, mini_error *err);

/* Joins fragments of under half `max_rows_per_file` rows, and rewrites those of which over a tenth
 * is deleted. Their rows move to the end of the scan order. Fragments in an index are left alone.
 */
MINI_API mini_status mini_dataset_compact(mini_dataset *dataset, const mini_change_options *options,
                                          mini_dataset **out, mini_error *err);

/* Commits this version's rows, schema and indices again, as the latest version. */
MINI_API mini_status mini_dataset_restore(mini_dataset *dataset, const mini_change_options *options,
                                          mini_dataset **out, mini_error *err);

/* Names this version, which a cleanup then keeps. A name has letters, digits and `.-_`; one that is
 * taken gives MINI_ALREADY_EXISTS. Removing one that is not there gives MINI_NOT_FOUND. */
MINI_API mini_status mini_dataset_tag(mini_dataset *dataset, const char *name, mini_error *err);
MINI_API mini_status mini_dataset_remove_tag(mini_dataset *dataset, const char *name,
                                             mini_error *err);

enum {
  MINI_CLEANUP_DRY_RUN = 1 /* report what would be removed, and remove nothing */
};

typedef struct mini_cleanup_options {
  size_t struct_size;
  mini_cancel cancel;
  /* A version is kept if it was the latest within this many seconds; NULL: 14 days. */
  const uint64_t *older_than_seconds;
  /* May be NULL. Told of each object that is removed, on the calling thread. */
  void (*removed)(void *state, const char *path, uint64_t bytes);
  void *state;
  uint64_t flags; /* MINI_CLEANUP_* */
} mini_cleanup_options;

typedef struct mini_cleanup_report {
  size_t struct_size;
  uint64_t versions_kept;
  uint64_t versions_removed;
  uint64_t files_removed; /* of every kind, manifests included */
  uint64_t bytes_removed;
} mini_cleanup_report;

/* Removes old versions, other than the latest and the tagged ones, and the files that only they
 * name. A file that no version names goes once it is 7 days old. `report` may be NULL; after a
 * failure it tells what was removed before. */
MINI_API mini_status mini_dataset_cleanup(mini_dataset *dataset,
                                          const mini_cleanup_options *options,
                                          mini_cleanup_report *report, mini_error *err);

#ifdef __cplusplus
}
#endif

#endif /* MINI_H */
