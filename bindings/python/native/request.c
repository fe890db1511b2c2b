/* The Request type: a round trip, or the opening of an object, that Python finishes in its own
 * time.
 *
 * The library's `submit` makes a Request and hands it to a Python function, which as a rule queues
 * a job for each part. A job fills its part and reports it. The library may cancel in between, and
 * then frees the memory, so every step looks at the part's state first. States change only under
 * the GIL, and reports are made under it, so a fork() never copies one that is half made. */
#include "native.h"

typedef enum part_state {
  WANTED,  /* not reported yet */
  LENT,    /* Python is writing to its memory, so it cannot be reported */
  REPORTED /* the library's structs may be gone */
} part_state;

typedef struct request {
  PyObject base;
  mini_request *reads;        /* one of these two is set */
  mini_open_request *opening; /* it has one part */
  PyObject *key;              /* in `pending` */
  PyObject *submit;
  size_t count, left;
  part_state *states;
} request;

static PyObject *pending; /* Requests with a part left, by the address of the library's struct */

static void dealloc(request *self) {
  Py_XDECREF(self->key);
  Py_XDECREF(self->submit);
  free(self->states);
  mini_py_free_object(&self->base);
}

/* The caller holds a reference to `self`, and no exception is set. */
static void report(request *self, size_t part, mini_status status, const mini_source *source,
                   const mini_error *err) {
  if (self->states[part] == REPORTED) return;
  self->states[part] = REPORTED;
  if (--self->left == 0 && PyDict_DelItem(pending, self->key) < 0) PyErr_Clear();
  if (self->reads) {
    mini_request_done(self->reads, part, status, err);
  } else {
    mini_open_request_done(self->opening, status, source, err);
  }
}

static void report_wanted(request *self, mini_status status, const mini_error *err) {
  for (size_t i = 0; i < self->count; i++)
    if (self->states[i] == WANTED) report(self, i, status, NULL, err);
}

static request *create(void *address, size_t count, PyObject *submit) {
  if (!pending) pending = PyDict_New();
  request *self = pending ? (request *)PyType_GenericAlloc(mini_py_request_type, 0) : NULL;
  if (!self) return NULL;
  self->submit = Py_NewRef(submit);
  self->count = self->left = count;
  self->states = mini_py_calloc(count, sizeof *self->states);
  self->key = self->states ? PyLong_FromVoidPtr(address) : NULL;
  if (self->key && PyDict_SetItem(pending, self->key, &self->base) == 0) return self;
  Py_DECREF(&self->base);
  return NULL;
}

/* Calls submit(request, ...) with `arguments`, and takes over both references. */
static void start(request *self, PyObject *arguments) {
  PyObject *result = arguments ? PyObject_CallObject(self->submit, arguments) : NULL;
  Py_XDECREF(arguments);
  if (!result) {
    mini_error err;
    report_wanted(self, mini_py_fail(&err), &err);
  }
  Py_XDECREF(result);
  Py_DECREF(&self->base);
}

void mini_py_submit_reads(PyObject *submit, mini_request *reads) {
  request *self = create(reads, reads->count, submit);
  if (self) {
    self->reads = reads;
    start(self, PyTuple_Pack(1, &self->base));
    return;
  }
  PyErr_Clear();
  for (size_t i = 0, count = reads->count; i < count; i++)
    mini_request_done(reads, i, MINI_NO_MEMORY, NULL);
}

void mini_py_submit_open(PyObject *submit, mini_open_request *opening) {
  request *self = create(opening, 1, submit);
  if (self) {
    self->opening = opening;
    start(self, PyTuple_Pack(1, &self->base));
    return;
  }
  PyErr_Clear();
  mini_open_request_done(opening, MINI_NO_MEMORY, NULL, NULL);
}

/* A scan is often closed while an exception is on its way out. */
void mini_py_cancel_reads(mini_request *reads) {
  PyObject *raised = PyErr_Occurred() ? mini_py_fetch() : NULL;
  PyObject *key = PyLong_FromVoidPtr(reads);
  PyObject *found = key && pending ? Py_XNewRef(PyDict_GetItem(pending, key)) : NULL;
  PyErr_Clear();
  if (found) report_wanted((request *)found, MINI_CANCELLED, NULL);
  Py_XDECREF(found);
  Py_XDECREF(key);
  if (raised) mini_py_restore(raised);
}

/* The threads that served the pending requests are not in the child, so it starts them again. */
PyObject *mini_py_resubmit_after_fork(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  PyObject *all = pending ? PyDict_Values(pending) : PyList_New(0);
  if (!all) return NULL;
  for (Py_ssize_t i = 0; i < PyList_Size(all); i++) {
    request *self = (request *)Py_NewRef(PyList_GetItem(all, i));
    for (size_t part = 0; part < self->count; part++)
      if (self->states[part] == LENT) self->states[part] = WANTED;
    start(self, PyTuple_Pack(1, &self->base));
  }
  Py_DECREF(all);
  return Py_NewRef(Py_None);
}

/* ---- Methods. One that names a part that has been reported does nothing. ---- */

static bool check_part(const request *self, Py_ssize_t part) {
  if (part >= 0 && (size_t)part < self->count && self->states[part] != LENT) return true;
  PyErr_SetString(PyExc_IndexError, "no such part, or it is being filled");
  return false;
}

static const mini_read *wanted_read(const request *self, Py_ssize_t part) {
  return self->reads && self->states[part] == WANTED ? &self->reads->reads[part] : NULL;
}

static Py_ssize_t length(request *self) { return (Py_ssize_t)self->count; }

/* Whether the caller can be stopped while the library waits for this request. */
static PyObject *is_watched(request *self, PyObject *unused) {
  (void)unused;
  return PyBool_FromLong(self->left == 0 || !self->reads || self->reads->user_data);
}

/* The arguments of a store's open(), or None if the request has been reported. */
static PyObject *target(request *self, PyObject *unused) {
  (void)unused;
  return self->opening && self->left ? mini_py_open_arguments(self->opening) : Py_NewRef(Py_None);
}

/* span(part) gives (start, stop), or None. */
static PyObject *span(request *self, PyObject *number) {
  Py_ssize_t part;
  if (!PyArg_Parse(number, "n", &part) || !check_part(self, part)) return NULL;
  const mini_read *read = wanted_read(self, part);
  if (!read) return Py_NewRef(Py_None);
  return Py_BuildValue("KK", (mini_py_u64)read->offset, (mini_py_u64)read->offset + read->size);
}

/* fill(part, data) copies. */
static PyObject *fill(request *self, PyObject *args) {
  Py_ssize_t part;
  Py_buffer data;
  if (!PyArg_ParseTuple(args, "ny*", &part, &data)) return NULL;
  bool ok = check_part(self, part);
  const mini_read *read = ok ? wanted_read(self, part) : NULL;
  if (read) ok = mini_py_check_length(read, data.len);
  if (read && ok) {
    self->states[part] = LENT;
    MINI_PY_UNLOCKED(memcpy(read->into, data.buf, read->size));
    self->states[part] = WANTED;
  }
  PyBuffer_Release(&data);
  return ok ? Py_NewRef(Py_None) : NULL;
}

/* lend(part, readinto) has the memory filled in place. `readinto` must keep no view of it, so it is
 * only ever a method of pyarrow's own files. */
static PyObject *lend(request *self, PyObject *args) {
  Py_ssize_t part, size = 0;
  PyObject *readinto;
  if (!PyArg_ParseTuple(args, "nO", &part, &readinto) || !check_part(self, part)) return NULL;
  const mini_read *read = wanted_read(self, part);
  if (!read) return Py_NewRef(Py_None);
  self->states[part] = LENT;
  PyObject *view = PyMemoryView_FromMemory((char *)read->into, (Py_ssize_t)read->size, PyBUF_WRITE);
  PyObject *result = PyObject_CallFunction(readinto, "N", view);
  bool ok = result && PyArg_Parse(result, "n", &size) && mini_py_check_length(read, size);
  Py_XDECREF(result);
  self->states[part] = WANTED;
  return ok ? Py_NewRef(Py_None) : NULL;
}

/* done(part) reports a read that has been filled. */
static PyObject *done(request *self, PyObject *number) {
  Py_ssize_t part;
  if (!PyArg_Parse(number, "n", &part) || !check_part(self, part)) return NULL;
  if (self->reads) report(self, (size_t)part, MINI_OK, NULL, NULL);
  return Py_NewRef(Py_None);
}

/* opened(source) ends an opening with what mini_py_to_source() takes. */
static PyObject *opened(request *self, PyObject *description) {
  mini_source source;
  if (self->opening && self->left) {
    if (!mini_py_to_source(description, NULL, &source)) return NULL;
    report(self, 0, MINI_OK, &source, NULL);
  }
  return Py_NewRef(Py_None);
}

/* fail(part, exception) */
static PyObject *fail(request *self, PyObject *args) {
  Py_ssize_t part;
  PyObject *exception;
  if (!PyArg_ParseTuple(args, "nO!", &part, PyExc_BaseException, &exception) ||
      !check_part(self, part))
    return NULL;
  if (self->states[part] == WANTED) {
    mini_error err;
    report(self, (size_t)part, mini_py_describe_failure(exception, &err), NULL, &err);
  }
  return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"is_watched", MINI_PY_METHOD(is_watched), METH_NOARGS, NULL},
    {"target", MINI_PY_METHOD(target), METH_NOARGS, NULL},
    {"span", MINI_PY_METHOD(span), METH_O, NULL},
    {"fill", MINI_PY_METHOD(fill), METH_VARARGS, NULL},
    {"lend", MINI_PY_METHOD(lend), METH_VARARGS, NULL},
    {"done", MINI_PY_METHOD(done), METH_O, NULL},
    {"opened", MINI_PY_METHOD(opened), METH_O, NULL},
    {"fail", MINI_PY_METHOD(fail), METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {Py_sq_length, (void *)length},
    {0, NULL},
};

PyType_Spec mini_py_request_spec = {"libmini._native.Request", sizeof(request), 0,
                                    Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
