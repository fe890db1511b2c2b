/* The Cursor type: one pass over a scan, batch by batch or as an Arrow stream. */
#include "native.h"

#include <errno.h>

/* Owned by a cursor, or else by a stream and its capsule together. */
typedef struct pass {
  atomic_int references;
  mini_scan *scan;
  atomic_bool stop;
  mini_py_tally *tally;
  mini_counters counted; /* this pass's share of `tally` */
  /* The stream's failure. `status` is set last, since the capsule may end on another thread. */
  _Atomic mini_status status;
  mini_error err;
  _Atomic(PyObject *) exception; /* what a source or a signal handler raised, if one did */
} pass;

typedef struct cursor {
  PyObject base;
  pass *pass; /* NULL while a call runs without the GIL, and once a stream has taken it */
} cursor;

static void pass_release(pass *self) {
  if (!self || --self->references > 0) return;
  mini_scan_close(self->scan);
  mini_py_tally_release(self->tally);
  mini_py_drop(self->exception);
  free(self);
}

/* ---- As a stream: these run on any thread, as a rule without the GIL ---- */

/* A consumer turns our failure into an error of its own, which a caller may well catch. Ctrl-C must
 * not end there, so it is raised again. */
static void repeat_interrupt(PyObject *exception) {
  if (exception && PyErr_GivenExceptionMatches(exception, PyExc_KeyboardInterrupt))
    PyErr_SetInterrupt();
}

static int stream_result(pass *self, mini_status status, const mini_error *err) {
  PyObject *exception = mini_py_take_held();
  if (status == MINI_OK && !exception) return 0;
  self->err = status == MINI_OK ? (mini_error){.message = "interrupted"} : *err;
  if (exception && self->references == 1) { /* the capsule is gone, and cannot raise it */
    PyGILState_STATE gil = PyGILState_Ensure();
    repeat_interrupt(exception);
    PyGILState_Release(gil);
  }
  self->exception = exception;
  if (status == MINI_OK) status = MINI_CANCELLED;
  self->status = status;
  switch (status) {
    case MINI_IO: return EIO;
    case MINI_NOT_FOUND: return ENOENT;
    case MINI_NOT_ALLOWED: return EACCES;
    case MINI_CANCELLED: return ECANCELED;
    case MINI_UNSUPPORTED: return ENOSYS;
    case MINI_NO_MEMORY:
    case MINI_MEMORY_LIMIT: return ENOMEM;
    default: return EINVAL;
  }
}

static int stream_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  pass *self = stream->private_data;
  if (self->status != MINI_OK) return EIO;
  mini_error err;
  return stream_result(self, mini_scan_schema(self->scan, out, &err), &err);
}

static int stream_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  pass *self = stream->private_data;
  *out = (struct ArrowArray){0};
  if (self->status != MINI_OK) return EIO;
  mini_error err;
  int code = stream_result(self, mini_scan_next(self->scan, out, &err), &err);
  mini_py_tally_update(self->tally, self->scan, &self->counted);
  if (code != 0 && out->release) out->release(out);
  return code;
}

static const char *stream_error(struct ArrowArrayStream *stream) {
  const pass *self = stream->private_data;
  return self->status == MINI_OK ? NULL : self->err.message;
}

static void stream_release(struct ArrowArrayStream *stream) {
  pass *self = stream->private_data;
  mini_scan_close(self->scan);
  self->scan = NULL;
  pass_release(self);
  stream->release = NULL;
}

/* ---- The stream's capsule ---- */

static bool quotes(PyObject *exception, const char *message) {
  PyObject *text = PyObject_Str(exception);
  const char *utf8 = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
  bool found = utf8 && strstr(utf8, message);
  Py_XDECREF(text);
  PyErr_Clear();
  return found;
}

/* The stream interface carries only an errno and a message, from which a consumer makes its own
 * exception. pyarrow.table() drops the capsule while that exception is on its way out, which is the
 * one chance to put the true one in its place. Debug builds of Python forbid a destructor that. */
static void restore_failure(pass *self) {
  PyObject *theirs = PyErr_Occurred() ? mini_py_fetch() : NULL;
  if (theirs && !PySys_GetObject("gettotalrefcount") && quotes(theirs, self->err.message)) {
    Py_DECREF(theirs);
    PyObject *ours = atomic_exchange(&self->exception, NULL);
    if (ours) {
      mini_py_restore(ours);
    } else {
      mini_py_raise(self->status, &self->err);
    }
    return;
  }
  repeat_interrupt(self->exception);
  if (theirs) mini_py_restore(theirs);
}

static void destroy_capsule(PyObject *capsule) {
  pass *self = PyCapsule_GetContext(capsule);
  mini_py_destroy_stream_capsule(capsule);
  if (self->status != MINI_OK) restore_failure(self);
  pass_release(self);
}

/* ---- The type ---- */

static pass *borrow(cursor *self) {
  pass *borrowed = self->pass;
  self->pass = NULL;
  if (borrowed) {
    borrowed->stop = false;
  } else {
    mini_py_refuse(MINI_INVALID_ARGUMENT, "this pass over the scan is in use elsewhere");
  }
  return borrowed;
}

static void give_back(cursor *self, pass *borrowed) {
  mini_py_tally_update(borrowed->tally, borrowed->scan, &borrowed->counted);
  self->pass = borrowed;
}

static PyObject *stream(cursor *self, PyObject *unused) {
  (void)unused;
  pass *state = borrow(self);
  if (!state) return NULL;
  struct ArrowArrayStream out = {stream_schema, stream_next, stream_error, stream_release, state};
  PyObject *capsule = mini_py_stream_capsule(&out, destroy_capsule);
  if (!capsule) return NULL;
  state->references++;
  PyCapsule_SetContext(capsule, state);
  return capsule;
}

static PyObject *decode(cursor *self, PyObject *limit) {
  uint64_t most = UINT64_MAX;
  if (limit != Py_None && !mini_py_to_u64(limit, &most)) return NULL;
  pass *state = borrow(self);
  if (!state) return NULL;
  mini_py_decoded *decoded;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_py_decode(state->scan, most, &decoded, &err));
  give_back(self, state);
  return mini_py_finish_batches(status, decoded, &err);
}

static PyObject *byte_ranges(cursor *self, PyObject *unused) {
  (void)unused;
  pass *state = borrow(self);
  if (!state) return NULL;
  mini_ranges ranges;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_scan_byte_ranges(state->scan, &ranges, &err));
  give_back(self, state);
  return mini_py_finish_ranges(status, &ranges, &err);
}

static PyObject *count(cursor *self, PyObject *unused) {
  (void)unused;
  pass *state = borrow(self);
  if (!state) return NULL;
  uint64_t found;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_scan_count(state->scan, &found, &err));
  give_back(self, state);
  return mini_py_ok(status, &err) ? PyLong_FromUnsignedLongLong(found) : NULL;
}

static PyObject *rows(cursor *self, PyObject *unused) {
  (void)unused;
  self->pass = borrow(self);
  return self->pass ? PyLong_FromUnsignedLongLong(mini_scan_rows(self->pass->scan)) : NULL;
}

static void dealloc(cursor *self) {
  pass_release(self->pass);
  mini_py_free_object(&self->base);
}

static bool read_selection(PyObject *selection, pass *state, uint64_t *limit,
                           mini_read_options *options) {
  PyObject *most, *tally;
  if (!PyArg_ParseTuple(selection, "O&O&OO", mini_py_to_filter, &options->filter, mini_py_to_u64,
                        &options->offset, &most, &tally))
    return false;
  options->limit = most == Py_None ? NULL : limit;
  state->tally = mini_py_tally_retain(tally);
  return state->tally && (most == Py_None || mini_py_to_u64(most, limit));
}

PyObject *mini_py_begin_scan(mini_py_scanner *begin, const void *what, PyObject *columns,
                             PyObject *options, PyObject *selection) {
  cursor *result = (cursor *)PyType_GenericAlloc(mini_py_cursor_type, 0);
  if (!result) return NULL;
  pass *state = result->pass = mini_py_calloc(1, sizeof *state);
  if (state) state->references = 1;
  mini_py_reading reading = {0};
  uint64_t limit;
  bool ok = state && mini_py_reading_init(&reading, columns, options) &&
            read_selection(selection, state, &limit, &reading.options);
  if (ok) {
    mini_error err;
    mini_status status;
    mini_py_watch_signals(&reading.options, &state->stop);
    MINI_PY_UNLOCKED(status = begin(what, &reading.options, &state->scan, &err));
    ok = mini_py_ok(status, &err);
  }
  mini_py_reading_free(&reading);
  if (ok) return &result->base;
  Py_DECREF(&result->base);
  return NULL;
}

PyObject *mini_py_read_all(mini_py_scanner *begin, const void *what, mini_read_options options) {
  atomic_bool stop = false;
  mini_py_watch_signals(&options, &stop);
  mini_py_decoded *decoded = NULL;
  mini_scan *scan;
  mini_error err;
  PyThreadState *thread = PyEval_SaveThread();
  mini_status status = begin(what, &options, &scan, &err);
  if (status == MINI_OK) status = mini_py_decode(scan, SIZE_MAX, &decoded, &err);
  mini_scan_close(scan);
  PyEval_RestoreThread(thread);
  return mini_py_finish_batches(status, decoded, &err);
}

static PyMethodDef methods[] = {
    {"rows", MINI_PY_METHOD(rows), METH_NOARGS, NULL},
    {"count", MINI_PY_METHOD(count), METH_NOARGS, NULL},
    {"decode", MINI_PY_METHOD(decode), METH_O, NULL},
    {"stream", MINI_PY_METHOD(stream), METH_NOARGS, NULL},
    {"byte_ranges", MINI_PY_METHOD(byte_ranges), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {0, NULL},
};

PyType_Spec mini_py_cursor_spec = {"libmini._native.Cursor", sizeof(cursor), 0,
                                   Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
