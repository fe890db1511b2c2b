/* A mini_store over a Store of _stores.py. The library handles some of a store's failures itself,
 * such as a commit that loses a race, so they go through mini_py_fail() and are raised only if the
 * call fails with them. */
#include "native.h"

typedef struct store {
  PyObject *object;
  PyObject *location; /* a str or None, which keeps the text alive */
} store;

/* Ends a callback, whose Python call gave `result`. */
static mini_status leave(PyObject *result, PyGILState_STATE gil, mini_error *err) {
  mini_status status = result ? MINI_OK : mini_py_fail(err);
  Py_XDECREF(result);
  PyGILState_Release(gil);
  return status;
}

PyObject *mini_py_open_arguments(const mini_open_request *request) {
  return Py_BuildValue("NNN", PyUnicode_DecodeFSDefault(request->path),
                       mini_py_from_size(request->size),
                       PyBool_FromLong((request->flags & MINI_OPEN_WHOLE) != 0));
}

static mini_status store_open(void *state, const mini_open_request *request, mini_source *out,
                              mini_error *err) {
  if (!Py_IsInitialized()) return MINI_IO;
  PyGILState_STATE gil = PyGILState_Ensure();
  const store *self = state;
  /* A lone tuple is taken for the arguments. */
  PyObject *source =
      PyObject_CallMethod(self->object, "open", "N", mini_py_open_arguments(request));
  if (source && !mini_py_to_source(source, NULL, out)) Py_CLEAR(source);
  return leave(source, gil, err);
}

static void store_submit_open(void *state, mini_open_request *request) {
  if (!Py_IsInitialized()) {
    mini_open_request_done(request, MINI_IO, NULL, NULL);
    return;
  }
  PyGILState_STATE gil = PyGILState_Ensure();
  mini_py_submit_open(((const store *)state)->object, request);
  PyGILState_Release(gil);
}

/* From (name, size or None, modified_ns, is_folder). */
static bool visit(PyObject *item, const mini_list_request *request, bool *wants_more) {
  mini_store_entry entry = MINI_INIT(mini_store_entry);
  PyObject *name, *size;
  long long modified;
  int is_folder;
  if (!PyArg_ParseTuple(item, "O&OLp", PyUnicode_FSConverter, &name, &size, &modified, &is_folder))
    return false;
  entry.name = PyBytes_AsString(name);
  entry.size = MINI_SIZE_UNKNOWN;
  entry.modified_ns = modified;
  entry.is_folder = (uint64_t)is_folder;
  bool ok = size == Py_None || mini_py_to_u64(size, &entry.size);
  if (ok) *wants_more = request->visit(request->visitor, &entry) == 0;
  Py_DECREF(name);
  return ok;
}

static mini_status store_list(void *state, const mini_list_request *request, mini_error *err) {
  if (!Py_IsInitialized()) return MINI_IO;
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *entries = PyObject_CallMethod(((const store *)state)->object, "list", "N",
                                          PyUnicode_DecodeFSDefault(request->folder));
  for (bool wants_more = true; entries && wants_more;) {
    PyObject *item = PyIter_Next(entries);
    if (!item || !visit(item, request, &wants_more)) wants_more = false;
    Py_XDECREF(item);
    if (PyErr_Occurred()) Py_CLEAR(entries);
  }
  return leave(entries, gil, err);
}

/* ---- Its sinks: objects with write(), commit() and close() ---- */

static mini_status sink_write(void *state, const mini_bytes *pieces, size_t count,
                              mini_error *err) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *write = PyObject_GetAttrString(state, "write");
  if (write && !mini_py_call_write(write, pieces, count)) Py_CLEAR(write);
  return leave(write, gil, err);
}

static mini_status sink_commit(void *state, mini_error *err) {
  PyGILState_STATE gil = PyGILState_Ensure();
  mini_status status = leave(PyObject_CallMethod(state, "commit", NULL), gil, err);
  return status == MINI_CANCELLED ? MINI_OUTCOME_UNKNOWN : status;
}

static void sink_close(void *state) {
  if (!Py_IsInitialized()) return;
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *raised = PyErr_Occurred() ? mini_py_fetch() : NULL;
  PyObject *result = PyObject_CallMethod(state, "close", NULL);
  mini_error err;
  if (!result) (void)mini_py_fail(&err);
  Py_XDECREF(result);
  Py_DECREF((PyObject *)state);
  if (raised) mini_py_restore(raised);
  PyGILState_Release(gil);
}

static mini_status store_create(void *state, const mini_create_request *request, mini_sink *out,
                                mini_error *err) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *sink = PyObject_CallMethod(
      ((const store *)state)->object, "create", "NN", PyUnicode_DecodeFSDefault(request->path),
      PyBool_FromLong((request->flags & MINI_CREATE_IF_ABSENT) != 0));
  if (sink) {
    out->state = Py_NewRef(sink);
    out->write = sink_write;
    out->commit = sink_commit;
    out->close = sink_close;
  }
  return leave(sink, gil, err);
}

static mini_status store_remove(void *state, const char *path, mini_error *err) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *object = ((const store *)state)->object;
  return leave(PyObject_CallMethod(object, "remove", "N", PyUnicode_DecodeFSDefault(path)), gil,
               err);
}

static mini_status store_reach(void *state, const char *location, mini_store *out,
                               mini_error *err) {
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *found = PyObject_CallMethod(((const store *)state)->object, "reach", "N",
                                        PyUnicode_DecodeFSDefault(location));
  if (found && !mini_py_to_store(found, NULL, NULL, out)) Py_CLEAR(found);
  return leave(found, gil, err);
}

/* For the library's own store, which by itself reaches no URL. */
static mini_status local_reach(void *state, const char *location, mini_store *out,
                               mini_error *err) {
  (void)state;
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *module = PyImport_ImportModule("libmini._stores");
  PyObject *found =
      module ? PyObject_CallMethod(module, "store_for", "N", PyUnicode_DecodeFSDefault(location))
             : NULL;
  Py_XDECREF(module);
  if (found && !mini_py_to_store(found, NULL, NULL, out)) Py_CLEAR(found);
  return leave(found, gil, err);
}

static bool local_store(PyObject *bytes, mini_context *context, const mini_paths *allow_paths,
                        mini_store *out) {
  const char *path;
  mini_error err;
  if (!PyArg_Parse(bytes, "y", &path) ||
      !mini_py_ok(mini_store_from_path(context, path, allow_paths, out, &err), &err))
    return false;
  for (size_t i = 0; allow_paths && i < allow_paths->count; i++)
    if (allow_paths->items[i][0] != '/') out->reach = local_reach;
  return true;
}

static void store_close(void *state) {
  store *self = state;
  mini_py_drop(self->object);
  mini_py_drop(self->location);
  free(self);
}

bool mini_py_to_store(PyObject *object, mini_context *context, const mini_paths *allow_paths,
                      mini_store *out) {
  *out = MINI_INIT(mini_store);
  if (PyBytes_Check(object)) return local_store(object, context, allow_paths, out);
  PyObject *traits = PyObject_CallMethod(object, "traits", NULL);
  int can_list;
  bool ok = traits && PyArg_ParseTuple(traits, "O&zp", mini_py_to_u64, &out->flags, &out->location,
                                       &can_list);
  store *self = ok ? mini_py_calloc(1, sizeof *self) : NULL;
  if (self) {
    *self = (store){Py_NewRef(object), Py_NewRef(PyTuple_GetItem(traits, 1))};
    out->state = self;
    out->open = store_open;
    out->submit_open = store_submit_open;
    out->list = can_list ? store_list : NULL;
    out->create = store_create;
    out->remove = store_remove;
    out->reach = store_reach;
    out->close = store_close;
  }
  Py_XDECREF(traits);
  return self != NULL;
}
