/* The Writer type. */
#include "native.h"

#include <unistd.h>

typedef struct writer {
  PyObject base;
  mini_writer *writer; /* NULL once closed */
  pid_t owner;         /* a child of fork() must neither write to the file nor discard it */
  bool busy;
  atomic_bool stop;
} writer;

/* From ((key, value), ...). The caller frees `options->hints`. */
static bool read_hints(PyObject *pairs, mini_writer_options *options) {
  options->hint_count = (size_t)PyTuple_Size(pairs);
  mini_hint *hints = mini_py_calloc(options->hint_count, sizeof *hints);
  options->hints = hints;
  bool ok = hints != NULL;
  for (size_t i = 0; ok && i < options->hint_count; i++)
    ok = PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "ss", &hints[i].key,
                          &hints[i].value);
  return ok;
}

int mini_py_to_writer_options(PyObject *tuple, void *out) {
  mini_writer_options *options = out;
  PyObject *hints;
  return PyArg_ParseTuple(tuple, "O!O&O&IIiI", &PyTuple_Type, &hints, mini_py_to_u64,
                          &options->buffer_bytes, mini_py_to_u64, &options->page_bytes,
                          &options->format, &options->compression, &options->compression_level,
                          &options->flags) &&
         read_hints(hints, options);
}

/* `target` is a path as bytes, or a function that appends bytes. */
static bool open_sink(PyObject *target, mini_context *context, bool sync, mini_sink *out) {
  if (!PyBytes_Check(target)) {
    *out = mini_py_sink(target);
    return true;
  }
  const char *path;
  if (!PyArg_Parse(target, "y", &path)) return false;
  *out = MINI_INIT(mini_sink);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_sink_to_path(context, path, sync ? MINI_SINK_SYNC : 0, out, &err));
  return mini_py_ok(status, &err);
}

static bool open_writer(writer *self, PyObject *args, mini_writer_options *options) {
  PyObject *target, *capsule;
  int sync;
  if (!PyArg_ParseTuple(args, "OOO&O&p", &target, &capsule, mini_py_to_context, &options->context,
                        mini_py_to_writer_options, options, &sync))
    return false;
  const struct ArrowSchema *schema = mini_py_schema_in(capsule);
  mini_sink sink;
  if (!schema || !open_sink(target, options->context, sync, &sink)) return false;
  options->cancel = mini_py_cancel_on_signal(&self->stop);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_writer_open(&sink, schema, options, &self->writer, &err));
  return mini_py_ok(status, &err);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  PyObject *self = PyType_GenericAlloc(type, 0);
  if (!self) return NULL;
  ((writer *)self)->owner = getpid();
  mini_writer_options options = MINI_INIT(mini_writer_options);
  if (!open_writer((writer *)self, args, &options)) Py_CLEAR(self);
  free((void *)options.hints);
  return self;
}

/* Releasing the borrowed batches may run Python code, which must not see a pending exception. */
static void end_writer(writer *self) {
  mini_writer *ending = self->writer;
  self->writer = NULL;
  if (!ending || self->owner != getpid()) return;
  PyObject *pending = PyErr_Occurred() ? mini_py_fetch() : NULL;
  MINI_PY_UNLOCKED(mini_writer_close(ending));
  if (pending) mini_py_restore(pending);
}

static void dealloc(writer *self) {
  end_writer(self);
  mini_py_free_object(&self->base);
}

static bool is_idle(const writer *self) {
  return !self->busy ||
         mini_py_refuse(MINI_INVALID_ARGUMENT, "the writer is in use: it takes one call at a time");
}

static bool is_usable(const writer *self) {
  if (!self->writer) return mini_py_refuse(MINI_INVALID_ARGUMENT, "the writer is closed");
  if (self->owner != getpid())
    return mini_py_refuse(MINI_INVALID_ARGUMENT, "the writer belongs to another process");
  return is_idle(self);
}

/* begin() and end() go around a call of the library, which then runs without the GIL. */
static PyThreadState *begin(writer *self) {
  if (!is_usable(self)) return NULL;
  self->busy = true;
  self->stop = false;
  return PyEval_SaveThread();
}

static PyObject *end(writer *self, PyThreadState *thread, mini_status status,
                     const mini_error *err) {
  PyEval_RestoreThread(thread);
  self->busy = false;
  return mini_py_ok(status, err) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *write_array(writer *self, PyObject *pair) {
  const struct ArrowSchema *schema;
  struct ArrowArray batch;
  if (!is_usable(self) || !mini_py_move_batch(pair, &schema, &batch)) return NULL;
  PyThreadState *thread = begin(self);
  mini_error err;
  return end(self, thread, mini_writer_write(self->writer, &batch, schema, &err), &err);
}

static PyObject *write_stream(writer *self, PyObject *capsule) {
  struct ArrowArrayStream *stream = mini_py_stream_in(capsule);
  PyThreadState *thread = stream ? begin(self) : NULL;
  if (!thread) return NULL;
  mini_error err;
  return end(self, thread, mini_writer_write_stream(self->writer, stream, &err), &err);
}

static PyObject *run(writer *self, mini_status (*step)(mini_writer *, mini_error *)) {
  PyThreadState *thread = begin(self);
  if (!thread) return NULL;
  mini_error err;
  return end(self, thread, step(self->writer, &err), &err);
}

static PyObject *flush(writer *self, PyObject *unused) {
  (void)unused;
  return run(self, mini_writer_flush);
}

static PyObject *finish(writer *self, PyObject *unused) {
  (void)unused;
  return run(self, mini_writer_finish);
}

static PyObject *set_metadata(writer *self, PyObject *args) {
  const char *key, *value;
  PyThreadState *thread = PyArg_ParseTuple(args, "ss", &key, &value) ? begin(self) : NULL;
  if (!thread) return NULL;
  mini_error err;
  return end(self, thread, mini_writer_set_metadata(self->writer, key, value, &err), &err);
}

static PyObject *add_buffer(writer *self, PyObject *data) {
  Py_buffer view;
  if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) return NULL;
  PyThreadState *thread = begin(self);
  PyObject *done = NULL;
  uint32_t index = 0;
  if (thread) {
    mini_error err;
    mini_status status =
        mini_writer_add_buffer(self->writer, view.buf, (size_t)view.len, &index, &err);
    done = end(self, thread, status, &err);
  }
  PyBuffer_Release(&view);
  if (!done) return NULL;
  Py_DECREF(done);
  return PyLong_FromUnsignedLong(index);
}

static PyObject *info(writer *self, PyObject *unused) {
  (void)unused;
  if (!is_usable(self)) return NULL;
  mini_writer_info out = MINI_INIT(mini_writer_info);
  mini_writer_describe(self->writer, &out);
  return Py_BuildValue("KKKKK", (mini_py_u64)out.rows, (mini_py_u64)out.written_bytes,
                       (mini_py_u64)out.buffered_bytes, (mini_py_u64)out.estimated_bytes,
                       (mini_py_u64)out.columns);
}

static PyObject *statistics(writer *self, PyObject *number) {
  uint32_t column;
  mini_column_statistics out = MINI_INIT(mini_column_statistics);
  mini_error err;
  if (!mini_py_to_u32(number, &column) || !is_usable(self) ||
      !mini_py_ok(mini_writer_statistics(self->writer, column, &out, &err), &err))
    return NULL;
  return mini_py_from_statistics(&out);
}

static PyObject *close_writer(writer *self, PyObject *unused) {
  (void)unused;
  if (!is_idle(self)) return NULL;
  end_writer(self);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"write_array", MINI_PY_METHOD(write_array), METH_O, NULL},
    {"write_stream", MINI_PY_METHOD(write_stream), METH_O, NULL},
    {"flush", MINI_PY_METHOD(flush), METH_NOARGS, NULL},
    {"finish", MINI_PY_METHOD(finish), METH_NOARGS, NULL},
    {"set_metadata", MINI_PY_METHOD(set_metadata), METH_VARARGS, NULL},
    {"add_buffer", MINI_PY_METHOD(add_buffer), METH_O, NULL},
    {"info", MINI_PY_METHOD(info), METH_NOARGS, NULL},
    {"statistics", MINI_PY_METHOD(statistics), METH_O, NULL},
    {"close", MINI_PY_METHOD(close_writer), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, (void *)create},
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {0, NULL},
};

PyType_Spec mini_py_writer_spec = {"libmini._native.Writer", sizeof(writer), 0, Py_TPFLAGS_DEFAULT,
                                   slots};
