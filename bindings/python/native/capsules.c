/* The Arrow PyCapsule protocol, in both directions. */
#include "native.h"

static const char schema_name[] = "arrow_schema";
static const char array_name[] = "arrow_array";
static const char stream_name[] = "arrow_array_stream";

static void destroy_schema_capsule(PyObject *capsule) {
  struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, schema_name);
  if (schema->release) schema->release(schema);
  free(schema);
}

static void destroy_array_capsule(PyObject *capsule) {
  struct ArrowArray *array = PyCapsule_GetPointer(capsule, array_name);
  if (array->release) array->release(array);
  free(array);
}

void mini_py_destroy_stream_capsule(PyObject *capsule) {
  struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
  if (stream->release) stream->release(stream);
  free(stream);
}

static PyObject *wrap_copy(const void *from, size_t size, const char *name,
                           PyCapsule_Destructor destroy) {
  void *copy = malloc(size);
  if (!copy) return PyErr_NoMemory();
  memcpy(copy, from, size);
  PyObject *capsule = PyCapsule_New(copy, name, destroy);
  if (!capsule) free(copy);
  return capsule;
}

PyObject *mini_py_schema_capsule(struct ArrowSchema *schema) {
  PyObject *capsule = wrap_copy(schema, sizeof *schema, schema_name, destroy_schema_capsule);
  if (!capsule) schema->release(schema);
  return capsule;
}

PyObject *mini_py_array_capsule(struct ArrowArray *array) {
  PyObject *capsule = wrap_copy(array, sizeof *array, array_name, destroy_array_capsule);
  if (!capsule) array->release(array);
  return capsule;
}

PyObject *mini_py_stream_capsule(struct ArrowArrayStream *stream, PyCapsule_Destructor destroy) {
  PyObject *capsule = wrap_copy(stream, sizeof *stream, stream_name, destroy);
  if (!capsule) stream->release(stream);
  return capsule;
}

static void *refuse_used(const char *name) {
  mini_py_refuse(MINI_INVALID_ARGUMENT, "the %s capsule has been consumed already", name);
  return NULL;
}

struct ArrowSchema *mini_py_schema_in(PyObject *capsule) {
  struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, schema_name);
  return !schema || schema->release ? schema : refuse_used(schema_name);
}

struct ArrowArray *mini_py_array_in(PyObject *capsule) {
  struct ArrowArray *array = PyCapsule_GetPointer(capsule, array_name);
  return !array || array->release ? array : refuse_used(array_name);
}

struct ArrowArrayStream *mini_py_stream_in(PyObject *capsule) {
  struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
  return !stream || stream->release ? stream : refuse_used(stream_name);
}

bool mini_py_move_batch(PyObject *pair, const struct ArrowSchema **schema, struct ArrowArray *out) {
  PyObject *first, *second;
  if (!PyArg_ParseTuple(pair, "OO", &first, &second)) return false;
  *schema = mini_py_schema_in(first);
  struct ArrowArray *array = *schema ? mini_py_array_in(second) : NULL;
  if (!array) return false;
  *out = *array;
  array->release = NULL;
  return true;
}

bool mini_py_refuse_stream(struct ArrowArrayStream *stream, int code) {
  const char *message = stream->get_last_error(stream);
  return mini_py_refuse(MINI_IO, "the input stream failed: %s", message ? message : strerror(code));
}

PyObject *mini_py_stream_schema(PyObject *module, PyObject *capsule) {
  (void)module;
  struct ArrowArrayStream *stream = mini_py_stream_in(capsule);
  if (!stream) return NULL;
  struct ArrowSchema schema;
  int code;
  MINI_PY_UNLOCKED(code = stream->get_schema(stream, &schema));
  if (code == 0) return mini_py_schema_capsule(&schema);
  mini_py_refuse_stream(stream, code);
  return NULL;
}

static int32_t next_int32(const char **at) {
  int32_t value;
  memcpy(&value, *at, sizeof value);
  *at += sizeof value;
  return value;
}

static PyObject *next_bytes(const char **at) {
  int32_t size = next_int32(at);
  *at += size;
  return PyBytes_FromStringAndSize(*at - size, size);
}

/* Arrow packs metadata as a count, then each key and value behind its length. A key may repeat, so
 * the result is a list of pairs. */
static PyObject *describe_metadata(const char *at) {
  PyObject *entries = PyList_New(0);
  for (int32_t left = at ? next_int32(&at) : 0; entries && left > 0; left--) {
    PyObject *key = next_bytes(&at);
    PyObject *value = key ? next_bytes(&at) : NULL;
    PyObject *pair = value ? PyTuple_Pack(2, key, value) : NULL;
    if (!pair || PyList_Append(entries, pair) < 0) Py_CLEAR(entries);
    Py_XDECREF(pair);
    Py_XDECREF(key);
    Py_XDECREF(value);
  }
  return entries;
}

PyObject *mini_py_metadata_value(const char *at, const char *key) {
  for (int32_t left = at ? next_int32(&at) : 0; left > 0; left--) {
    size_t size = (size_t)next_int32(&at);
    bool found = size == strlen(key) && memcmp(at, key, size) == 0;
    at += size;
    if (found) return next_bytes(&at);
    size = (size_t)next_int32(&at);
    at += size;
  }
  return Py_NewRef(Py_None);
}

/* (name, format, metadata, children), with a dictionary's format being that of its values. */
static PyObject *describe(const struct ArrowSchema *schema) {
  if (Py_EnterRecursiveCall(" in an Arrow schema")) return NULL;
  PyObject *children = PyList_New(schema->n_children);
  for (Py_ssize_t i = 0; children && i < schema->n_children; i++) {
    PyObject *child = describe(schema->children[i]);
    if (!child || PyList_SetItem(children, i, child) < 0) Py_CLEAR(children);
  }
  Py_LeaveRecursiveCall();
  if (!children) return NULL;
  const char *format = schema->dictionary ? schema->dictionary->format : schema->format;
  return Py_BuildValue("NsNN", mini_py_str(schema->name), format,
                       describe_metadata(schema->metadata), children);
}

PyObject *mini_py_describe_schema(PyObject *module, PyObject *capsule) {
  (void)module;
  const struct ArrowSchema *schema = mini_py_schema_in(capsule);
  return schema ? describe(schema) : NULL;
}
