/* The StagedFile type: the library's path sink, for bytes that Python code makes or commits. */
#include "native.h"

#include <unistd.h>

typedef struct staged {
  PyObject base;
  mini_sink sink; /* without callbacks once closed */
  pid_t owner;    /* a child of fork() must not discard the file */
} staged;

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *keywords) {
  (void)keywords;
  const char *path;
  int sync;
  if (!PyArg_ParseTuple(args, "yp", &path, &sync)) return NULL;
  PyObject *object = PyType_GenericAlloc(type, 0);
  if (!object) return NULL;
  staged *self = (staged *)object;
  self->sink = MINI_INIT(mini_sink);
  self->owner = getpid();
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status =
                       mini_sink_to_path(NULL, path, sync ? MINI_SINK_SYNC : 0, &self->sink, &err));
  if (!mini_py_ok(status, &err)) Py_CLEAR(object);
  return object;
}

static void end_sink(staged *self) {
  if (self->sink.close && self->owner == getpid()) self->sink.close(self->sink.state);
  self->sink = MINI_INIT(mini_sink);
}

static void dealloc(staged *self) {
  end_sink(self);
  mini_py_free_object(&self->base);
}

/* Takes the sink out for a call without the GIL, so that no other thread can use or close it. */
static bool borrow(staged *self, mini_sink *out) {
  *out = self->sink;
  self->sink = MINI_INIT(mini_sink);
  return out->write || mini_py_refuse(MINI_INVALID_ARGUMENT, "the file is closed or in use");
}

static PyObject *write_bytes(staged *self, PyObject *data) {
  Py_buffer view;
  if (PyObject_GetBuffer(data, &view, PyBUF_SIMPLE) < 0) return NULL;
  mini_bytes piece = {view.buf, (size_t)view.len};
  mini_sink sink;
  bool ok = borrow(self, &sink);
  if (ok) {
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status = sink.write(sink.state, &piece, 1, &err));
    self->sink = sink;
    ok = mini_py_ok(status, &err);
  }
  PyBuffer_Release(&view);
  return ok ? PyLong_FromSize_t(piece.size) : NULL;
}

static PyObject *commit(staged *self, PyObject *unused) {
  (void)unused;
  mini_sink sink;
  if (!borrow(self, &sink)) return NULL;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = sink.commit(sink.state, &err); sink.close(sink.state));
  return mini_py_ok(status, &err) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *discard(staged *self, PyObject *unused) {
  (void)unused;
  end_sink(self);
  Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"write", MINI_PY_METHOD(write_bytes), METH_O, NULL},
    {"commit", MINI_PY_METHOD(commit), METH_NOARGS, NULL},
    {"discard", MINI_PY_METHOD(discard), METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_new, (void *)create},
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {0, NULL},
};

PyType_Spec mini_py_staged_spec = {"libmini._native.StagedFile", sizeof(staged), 0,
                                   Py_TPFLAGS_DEFAULT, slots};
