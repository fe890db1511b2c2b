/* The Batches type: a run of decoded batches. */
#include "native.h"

typedef struct batches {
  PyObject base;
  mini_py_decoded *decoded;
  size_t start, stop;
} batches;

/* Takes over a reference to `decoded`. */
static PyObject *create(mini_py_decoded *decoded, size_t start, size_t stop) {
  batches *self = PyObject_New(batches, mini_py_batches_type);
  if (!self) {
    mini_py_decoded_release(decoded);
    return NULL;
  }
  self->decoded = decoded;
  self->start = start;
  self->stop = stop;
  return &self->base;
}

PyObject *mini_py_finish_batches(mini_status status, mini_py_decoded *decoded,
                                 const mini_error *err) {
  if (mini_py_ok(status, err)) return create(decoded, 0, decoded->count);
  mini_py_decoded_release(decoded);
  return NULL;
}

static void dealloc(batches *self) {
  mini_py_decoded_release(self->decoded);
  mini_py_free_object(&self->base);
}

static Py_ssize_t length(batches *self) { return (Py_ssize_t)(self->stop - self->start); }

static const mini_py_batch *batch_at(batches *self, Py_ssize_t index) {
  if (index >= 0 && index < length(self))
    return &self->decoded->batches[self->start + (size_t)index];
  PyErr_SetString(PyExc_IndexError, "no such batch");
  return NULL;
}

static PyObject *item(batches *self, Py_ssize_t index) {
  if (!batch_at(self, index)) return NULL;
  size_t start = self->start + (size_t)index;
  self->decoded->references++;
  return create(self->decoded, start, start + 1);
}

static PyObject *rows(batches *self, PyObject *unused) {
  (void)unused;
  int64_t total = 0;
  for (size_t i = self->start; i < self->stop; i++) total += self->decoded->batches[i].array.length;
  return PyLong_FromLongLong(total);
}

static PyObject *schema(batches *self, PyObject *unused) {
  (void)unused;
  struct ArrowSchema out;
  if (!mini_py_share_schema(self->decoded, &out)) return PyErr_NoMemory();
  return mini_py_schema_capsule(&out);
}

static PyObject *stream(batches *self, PyObject *unused) {
  (void)unused;
  struct ArrowArrayStream out;
  if (!mini_py_share_stream(self->decoded, self->start, self->stop, &out)) return PyErr_NoMemory();
  return mini_py_stream_capsule(&out, mini_py_destroy_stream_capsule);
}

static PyObject *first_array(batches *self, PyObject *unused) {
  (void)unused;
  struct ArrowArray out;
  if (!batch_at(self, 0)) return NULL;
  if (!mini_py_share_array(self->decoded, self->start, &out)) return PyErr_NoMemory();
  return mini_py_array_capsule(&out);
}

/* The row numbers of all the batches, as bytes that hold mini_range structs. */
static PyObject *runs(batches *self, PyObject *unused) {
  (void)unused;
  const mini_py_batch *all = self->decoded->batches;
  size_t count = 0;
  for (size_t i = self->start; i < self->stop; i++) count += all[i].run_count;
  PyObject *packed = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(count * sizeof(mini_range)));
  char *into = packed ? PyBytes_AsString(packed) : NULL;
  for (size_t i = self->start; into && i < self->stop; i++) {
    memcpy(into, all[i].runs, all[i].run_count * sizeof(mini_range));
    into += all[i].run_count * sizeof(mini_range);
  }
  return packed;
}

static PyObject *pandas_metadata(batches *self, PyObject *unused) {
  (void)unused;
  return mini_py_metadata_value(self->decoded->schema.metadata, "pandas");
}

static PyMethodDef methods[] = {
    {"rows", MINI_PY_METHOD(rows), METH_NOARGS, NULL},
    {"schema", MINI_PY_METHOD(schema), METH_NOARGS, NULL},
    {"stream", MINI_PY_METHOD(stream), METH_NOARGS, NULL},
    {"first_array", MINI_PY_METHOD(first_array), METH_NOARGS, NULL},
    {"runs", MINI_PY_METHOD(runs), METH_NOARGS, NULL},
    {"pandas_metadata", MINI_PY_METHOD(pandas_metadata), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {Py_sq_length, (void *)length},
    {Py_sq_item, (void *)item},
    {0, NULL},
};

PyType_Spec mini_py_batches_spec = {"libmini._native.Batches", sizeof(batches), 0,
                                    Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
