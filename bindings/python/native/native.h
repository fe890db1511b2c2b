/* What the files of the extension module libmini._native share. The module is a thin layer over
 * mini.h; the package around it holds the documented interface. Unless a comment says otherwise a
 * function needs the GIL, and one that gives NULL or false has set an exception. */
#ifndef MINI_PY_NATIVE_H
#define MINI_PY_NATIVE_H

/* First, since Python.h sets the feature macros of the system's headers. */
#include "stable_abi.h"
/* Then the rest. */
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "mini.h"

typedef unsigned long long mini_py_u64; /* as the "K" format takes it */

/* ---- module.c ---- */

extern PyTypeObject *mini_py_file_type, *mini_py_cursor_type, *mini_py_batches_type,
    *mini_py_dataset_type, *mini_py_request_type;
extern PyType_Spec mini_py_file_spec, mini_py_cursor_spec, mini_py_batches_spec,
    mini_py_writer_spec, mini_py_staged_spec, mini_py_dataset_spec, mini_py_request_spec;

/* Converters for the "O&" format: to mini_context * (None is NULL), uint64_t and uint32_t. */
int mini_py_to_context(PyObject *object, void *out);
int mini_py_to_u64(PyObject *object, void *out);
int mini_py_to_u32(PyObject *object, void *out);

/* The UTF-8 of a str that holds no NUL, valid as long as the str. */
const char *mini_py_text(PyObject *object);
/* A str from text out of a file, whatever its bytes. */
PyObject *mini_py_str(const char *text);
PyObject *mini_py_range_list(const mini_range *ranges, size_t count);
/* Gives the ranges that a call made as a list, or raises its failure. Frees them. */
PyObject *mini_py_finish_ranges(mini_status status, mini_ranges *ranges, const mini_error *err);
/* Zeroed room for `count` items, to be given to free(). */
void *mini_py_calloc(size_t count, size_t size);
/* The last step of a tp_dealloc. */
void mini_py_free_object(PyObject *self);

/* ---- errors.c ---- */

enum { MINI_PY_ROW_OUT_OF_RANGE = -1 }; /* a status of the binding's own */

PyObject *mini_py_set_error_factory(PyObject *module, PyObject *args);
PyObject *mini_py_set_main_thread(PyObject *module, PyObject *ident);

void mini_py_raise(mini_status status, const mini_error *err);
/* Raises the library's exception for `status`, and gives false. Formats as PyErr_Format does. */
bool mini_py_refuse(mini_status status, const char *format, ...);
/* To follow every call of the library. If it failed, or Python code that it ran did, raises that
 * and gives false. */
bool mini_py_ok(mini_status status, const mini_error *err);

/* Clears the current exception and gives it. */
PyObject *mini_py_fetch(void);
/* Makes `exception` the current one, and takes over the reference. */
void mini_py_restore(PyObject *exception);
/* For callbacks: clears the current exception, describes it in `err` unless that is NULL, and holds
 * it for this thread's next mini_py_ok() or mini_py_take_held(). */
void mini_py_hold(mini_error *err);
/* For callbacks that may run on any thread, or whose failure the library may handle itself. It
 * gives the status for an exception and describes it in `err`; a call that fails with that raises
 * it. */
mini_status mini_py_describe_failure(PyObject *exception, mini_error *err);
/* The same for the current exception, which it clears. Ctrl-C and its kin are held instead. */
mini_status mini_py_fail(mini_error *err);
PyObject *mini_py_take_held(void);   /* may give NULL; needs no GIL */
void mini_py_drop(PyObject *object); /* Py_XDECREF from any thread; needs no GIL */

/* A mini_cancel that stops a call when a signal handler raises. Clear `*stop` before each call. */
mini_cancel mini_py_cancel_on_signal(atomic_bool *stop);
/* Gives a read that mini_cancel, and `user_data` by which a source knows that its reader can be
 * stopped while it waits. */
void mini_py_watch_signals(mini_read_options *options, atomic_bool *stop);

/* ---- capsules.c ---- */

/* Each moves its argument into a capsule, or releases it on failure. */
PyObject *mini_py_schema_capsule(struct ArrowSchema *schema);
PyObject *mini_py_array_capsule(struct ArrowArray *array);
PyObject *mini_py_stream_capsule(struct ArrowArrayStream *stream, PyCapsule_Destructor destroy);
void mini_py_destroy_stream_capsule(PyObject *capsule);

/* Each gives the live struct inside a capsule. */
struct ArrowSchema *mini_py_schema_in(PyObject *capsule);
struct ArrowArray *mini_py_array_in(PyObject *capsule);
struct ArrowArrayStream *mini_py_stream_in(PyObject *capsule);

/* Takes the array out of a (schema, array) pair of capsules. The schema stays the pair's. */
bool mini_py_move_batch(PyObject *pair, const struct ArrowSchema **schema, struct ArrowArray *out);

bool mini_py_refuse_stream(struct ArrowArrayStream *stream, int code); /* raises its last error */
PyObject *mini_py_stream_schema(PyObject *module, PyObject *capsule);
PyObject *mini_py_describe_schema(PyObject *module, PyObject *capsule);
PyObject *mini_py_replace_metadata(PyObject *module, PyObject *args); /* in metadata.c */
/* The value of `key` in Arrow's packed metadata as bytes, or None. */
PyObject *mini_py_metadata_value(const char *at, const char *key);

/* ---- decoded.c: needs no GIL ---- */

typedef struct mini_py_batch {
  struct ArrowArray array;
  mini_range *runs; /* its file row numbers */
  size_t run_count;
} mini_py_batch;

/* Decoded batches that can be exported any number of times, with no copy of their data. */
typedef struct mini_py_decoded {
  atomic_size_t references;
  struct ArrowSchema schema;
  mini_py_batch *batches;
  size_t count, capacity;
} mini_py_decoded;

/* Decodes up to `most` batches. *out is set on failure too, and is the caller's to release. */
mini_status mini_py_decode(mini_scan *scan, size_t most, mini_py_decoded **out, mini_error *err);
void mini_py_decoded_release(mini_py_decoded *decoded);

/* Each gives false, with no exception set, if memory ran out. */
bool mini_py_share_schema(mini_py_decoded *decoded, struct ArrowSchema *out);
bool mini_py_share_array(mini_py_decoded *decoded, size_t batch, struct ArrowArray *out);
bool mini_py_share_stream(mini_py_decoded *decoded, size_t start, size_t stop,
                          struct ArrowArrayStream *out);

/* ---- batches.c ---- */

/* Gives what mini_py_decode() made as a Batches object, or raises its failure. */
PyObject *mini_py_finish_batches(mini_status status, mini_py_decoded *decoded,
                                 const mini_error *err);

/* ---- rows.c ---- */

typedef struct mini_py_rows {
  uint64_t *items; /* the caller frees it, on failure too */
  size_t count;
} mini_py_rows;

#define MINI_PY_IDS UINT64_MAX /* in place of a number of rows: these are ids, and have no end */

/* Row numbers from a sequence, a buffer or Arrow data. Negative ones count from the end. */
bool mini_py_read_rows(PyObject *object, uint64_t file_rows, mini_py_rows *out);
PyObject *mini_py_pack_mask(PyObject *module, PyObject *args);

/* ---- options.c ---- */

typedef struct mini_py_reading {
  mini_read_options options;
  mini_columns columns;
  PyObject *names; /* keeps the strings in `columns` alive */
} mini_py_reading;

/* `columns` is None or names; `options` is None or the tuple that _options.py makes. Free `out` on
 * failure too. */
bool mini_py_reading_init(mini_py_reading *out, PyObject *columns, PyObject *options);
void mini_py_reading_free(mini_py_reading *reading);

/* For "O&": from bytes that hold mini_range structs. The caller gives `owner` to free(). */
int mini_py_to_ranges(PyObject *packed, void *out);
/* From (columns, parts, filter). Free `out` on failure too. */
bool mini_py_split_arguments(PyObject *args, atomic_bool *stop, mini_py_reading *out,
                             uint64_t *parts);

/* Runs verify(columns, options) on `what`, without the GIL. */
typedef mini_status mini_py_verifier(const void *what, const mini_read_options *options,
                                     mini_error *err);
PyObject *mini_py_verify(mini_py_verifier *verify, const void *what, PyObject *args);

/* ---- filter.c ---- */

int mini_py_to_filter(PyObject *object, void *out); /* for "O&"; None is NULL */
PyObject *mini_py_build_filter(PyObject *module, PyObject *args);
PyObject *mini_py_check_filter(PyObject *module, PyObject *args);

/* ---- tally.c ---- */

typedef struct mini_py_tally mini_py_tally;

PyObject *mini_py_create_tally(PyObject *module, PyObject *unused);
PyObject *mini_py_read_tally(PyObject *module, PyObject *capsule);
mini_py_tally *mini_py_tally_retain(PyObject *capsule);
/* These two need no GIL. `counted` is what has been added for this scan so far. */
void mini_py_tally_update(mini_py_tally *tally, const mini_scan *scan, mini_counters *counted);
void mini_py_tally_release(mini_py_tally *tally);

/* ---- cursor.c ---- */

/* Begins a scan of `what`. It runs without the GIL. */
typedef mini_status mini_py_scanner(const void *what, const mini_read_options *options,
                                    mini_scan **out, mini_error *err);

/* A Cursor. `selection` is (filter, offset, limit, tally). */
PyObject *mini_py_begin_scan(mini_py_scanner *begin, const void *what, PyObject *columns,
                             PyObject *options, PyObject *selection);
/* Runs a whole scan, and gives its Batches. */
PyObject *mini_py_read_all(mini_py_scanner *begin, const void *what, mini_read_options options);

/* ---- callbacks.c ---- */

/* From an object with bytes, or from (read, submit, size, coalesce_gap, max_read_bytes) with one of
 * the two functions None. A source or a sink holds its object until it is closed. */
bool mini_py_to_source(PyObject *object, mini_context *context, mini_source *out);
mini_sink mini_py_sink(PyObject *write);
/* Calls write(bytes) with the pieces joined, then cut to a few megabytes. */
bool mini_py_call_write(PyObject *write, const mini_bytes *pieces, size_t count);
/* Refuses an answer of another size than was asked for. */
bool mini_py_check_length(const mini_read *read, Py_ssize_t size);

/* ---- request.c: these set no exception ---- */

/* Each calls submit(Request), and sees to it that the library's request is reported. */
void mini_py_submit_reads(PyObject *submit, mini_request *reads);
void mini_py_submit_open(PyObject *submit, mini_open_request *opening);
void mini_py_cancel_reads(mini_request *reads);
PyObject *mini_py_resubmit_after_fork(PyObject *module, PyObject *unused);

/* ---- store.c ---- */

/* From a local path as bytes, or from a Store. */
bool mini_py_to_store(PyObject *object, mini_context *context, const mini_paths *allow_paths,
                      mini_store *out);
PyObject *mini_py_open_arguments(const mini_open_request *request); /* (path, size, is_whole) */

/* ---- the rest ---- */

/* `limits` is None or the tuple that _options.py makes. */
bool mini_py_file_options(PyObject *context, PyObject *limits, mini_file_options *out);
/* For "O&": from the tuple that _options.py makes. The caller frees the options' `hints`. */
int mini_py_to_writer_options(PyObject *tuple, void *out);

typedef struct mini_py_file {
  PyObject base;
  mini_file *file;
} mini_py_file;

static inline mini_file *mini_py_file_of(PyObject *self) { return ((mini_py_file *)self)->file; }

PyObject *mini_py_open_path(PyObject *module, PyObject *args);
PyObject *mini_py_open_dataset(PyObject *module, PyObject *tuple);
PyObject *mini_py_write_dataset(PyObject *module, PyObject *args);
PyObject *mini_py_commit_receipts(PyObject *module, PyObject *args);
PyObject *mini_py_open_source(PyObject *module, PyObject *args);

/* Methods of File. */
PyObject *mini_py_file_prune(PyObject *self, PyObject *predicates);
PyObject *mini_py_file_info(PyObject *self, PyObject *unused);
PyObject *mini_py_file_counters(PyObject *self, PyObject *unused);
PyObject *mini_py_file_field(PyObject *self, PyObject *args);
PyObject *mini_py_file_column(PyObject *self, PyObject *args);
PyObject *mini_py_file_page(PyObject *self, PyObject *args);
PyObject *mini_py_file_statistics(PyObject *self, PyObject *number);

/* None, an int, a float, bytes, or for a decimal (bytes, scale). */
PyObject *mini_py_from_value(const mini_value *value);
/* The reverse, but not for None. Bytes stay the object's. */
bool mini_py_to_value(PyObject *object, mini_value *out);
PyObject *mini_py_from_format(uint32_t format); /* "2.1", or None for 0 */
PyObject *mini_py_from_size(uint64_t size);     /* None if it is unknown */
/* The members of a FieldInfo but for its path, and those of a ColumnStatistics. */
PyObject *mini_py_from_field(const mini_field_info *info);
PyObject *mini_py_from_statistics(const mini_column_statistics *found);

/* Runs a statement with the GIL released. */
#define MINI_PY_UNLOCKED(statement)              \
  do {                                           \
    PyThreadState *saved_ = PyEval_SaveThread(); \
    statement;                                   \
    PyEval_RestoreThread(saved_);                \
  } while (0)

/* Tables of methods and slots hold every function as one type. */
#define MINI_PY_METHOD(function) ((PyCFunction)(void (*)(void))(function))

#endif
