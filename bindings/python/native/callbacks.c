/* Sources and sinks over Python objects. Bytes are copied at the border, so that Python code never
 * holds a view of the library's memory. request.c has the sources that do not block. */
#include "native.h"

enum { WRITE_BYTES = 4 << 20 }; /* the most that a sink is handed at once */

static void drop_callable(void *state) { mini_py_drop(state); }

static mini_status leave_python(bool ok, PyGILState_STATE gil, mini_error *err) {
  if (!ok) mini_py_hold(err);
  PyGILState_Release(gil);
  return ok ? MINI_OK : MINI_IO;
}

bool mini_py_check_length(const mini_read *read, Py_ssize_t size) {
  return (uint64_t)size == read->size ||
         mini_py_refuse(MINI_IO, "the source gave %zd bytes for a read of %llu at offset %llu",
                        size, (mini_py_u64)read->size, (mini_py_u64)read->offset);
}

static bool copy_answer(PyObject *answers, size_t index, const mini_read *read) {
  PyObject *answer = PySequence_GetItem(answers, (Py_ssize_t)index);
  if (!answer) return false;
  Py_buffer view;
  int failed = PyObject_GetBuffer(answer, &view, PyBUF_SIMPLE);
  Py_DECREF(answer);
  if (failed) return false;
  Py_ssize_t size = view.len;
  if ((uint64_t)size == read->size) memcpy(read->into, view.buf, read->size);
  PyBuffer_Release(&view);
  return mini_py_check_length(read, size);
}

/* Calls read([(start, stop), ...]), which gives the bytes of each range. */
static bool call_read(PyObject *read, const mini_read *reads, size_t count) {
  mini_range *ranges = mini_py_calloc(count, sizeof *ranges);
  if (!ranges) return false;
  for (size_t i = 0; i < count; i++)
    ranges[i] = (mini_range){reads[i].offset, reads[i].offset + reads[i].size};
  PyObject *answers = PyObject_CallFunction(read, "N", mini_py_range_list(ranges, count));
  free(ranges);
  bool ok = answers != NULL;
  for (size_t i = 0; ok && i < count; i++) ok = copy_answer(answers, i, &reads[i]);
  Py_XDECREF(answers);
  return ok;
}

static mini_status source_read(void *state, const mini_read *reads, size_t count, mini_error *err) {
  if (!Py_IsInitialized()) return MINI_IO;
  PyGILState_STATE gil = PyGILState_Ensure();
  return leave_python(call_read(state, reads, count), gil, err);
}

static void source_submit(void *state, mini_request *request) {
  if (!Py_IsInitialized()) {
    for (size_t i = 0, count = request->count; i < count; i++)
      mini_request_done(request, i, MINI_IO, NULL);
    return;
  }
  PyGILState_STATE gil = PyGILState_Ensure();
  mini_py_submit_reads(state, request);
  PyGILState_Release(gil);
}

static void source_cancel(void *state, mini_request *request) {
  (void)state;
  if (!Py_IsInitialized()) return;
  PyGILState_STATE gil = PyGILState_Ensure();
  mini_py_cancel_reads(request);
  PyGILState_Release(gil);
}

static bool callable_source(PyObject *description, mini_source *out) {
  PyObject *read, *submit;
  *out = MINI_INIT(mini_source);
  if (!PyArg_ParseTuple(description, "OOO&O&O&", &read, &submit, mini_py_to_u64, &out->size,
                        mini_py_to_u64, &out->coalesce_gap, mini_py_to_u64, &out->max_read_bytes))
    return false;
  if (read != Py_None) {
    out->read = source_read;
  } else {
    out->submit = source_submit;
    out->cancel = source_cancel;
  }
  out->state = Py_NewRef(read != Py_None ? read : submit);
  out->close = drop_callable;
  return true;
}

bool mini_py_call_write(PyObject *write, const mini_bytes *pieces, size_t count) {
  size_t left = 0, used = 0; /* `used` counts into the first of `pieces` */
  for (size_t i = 0; i < count; i++) left += pieces[i].size;
  while (left > 0) {
    size_t size = left < WRITE_BYTES ? left : WRITE_BYTES;
    PyObject *block = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!block) return false;
    char *into = PyBytes_AsString(block);
    for (size_t filled = 0; filled < size;) {
      while (used == pieces->size) pieces++, used = 0;
      size_t step = pieces->size - used < size - filled ? pieces->size - used : size - filled;
      memcpy(into + filled, pieces->data + used, step);
      filled += step;
      used += step;
    }
    PyObject *result = PyObject_CallFunction(write, "N", block);
    if (!result) return false;
    Py_DECREF(result);
    left -= size;
  }
  return true;
}

static mini_status sink_write(void *state, const mini_bytes *pieces, size_t count,
                              mini_error *err) {
  PyGILState_STATE gil = PyGILState_Ensure();
  return leave_python(mini_py_call_write(state, pieces, count), gil, err);
}

mini_sink mini_py_sink(PyObject *write) {
  mini_sink sink = MINI_INIT(mini_sink);
  sink.state = Py_NewRef(write);
  sink.write = sink_write;
  sink.close = drop_callable;
  return sink;
}

/* The library's memory source, with a view that pins the bytes for as long as it is open. */
typedef struct pinned {
  mini_source inner;
  PyObject *view;
} pinned;

static mini_status pinned_read(void *state, const mini_read *reads, size_t count, mini_error *err) {
  const pinned *self = state;
  return self->inner.read(self->inner.state, reads, count, err);
}

static void pinned_close(void *state) {
  pinned *self = state;
  if (self->inner.close) self->inner.close(self->inner.state);
  mini_py_drop(self->view);
  free(self);
}

static bool pin(pinned *self, PyObject *object, mini_context *context) {
  self->view = PyMemoryView_FromObject(object);
  Py_buffer bytes;
  if (!self->view || PyObject_GetBuffer(self->view, &bytes, PyBUF_SIMPLE) < 0) return false;
  mini_error err;
  self->inner = MINI_INIT(mini_source);
  mini_status status =
      mini_source_from_memory(context, bytes.buf, (size_t)bytes.len, &self->inner, &err);
  PyBuffer_Release(&bytes);
  return mini_py_ok(status, &err);
}

bool mini_py_to_source(PyObject *object, mini_context *context, mini_source *out) {
  if (PyTuple_Check(object)) return callable_source(object, out);
  pinned *self = mini_py_calloc(1, sizeof *self);
  if (!self) return false;
  if (!pin(self, object, context)) {
    pinned_close(self);
    return false;
  }
  *out = self->inner;
  out->state = self;
  out->read = pinned_read;
  out->close = pinned_close;
  return true;
}
