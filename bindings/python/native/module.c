/* The module itself, contexts, and small conversions. */
#include "native.h"

PyTypeObject *mini_py_file_type, *mini_py_cursor_type, *mini_py_batches_type, *mini_py_dataset_type,
    *mini_py_request_type;

static const char context_name[] = "libmini.context";

int mini_py_to_context(PyObject *object, void *out) {
  mini_context **context = out;
  *context = object == Py_None ? NULL : PyCapsule_GetPointer(object, context_name);
  return object == Py_None || *context;
}

static bool to_unsigned(PyObject *object, uint64_t most, uint64_t *out) {
  PyObject *number = PyNumber_Index(object);
  if (!number) return false;
  *out = PyLong_AsUnsignedLongLong(number);
  Py_DECREF(number);
  if (!PyErr_Occurred() && *out <= most) return true;
  PyErr_Clear();
  return mini_py_refuse(MINI_INVALID_ARGUMENT, "expected a number from 0 to %llu, not %R",
                        (mini_py_u64)most, object);
}

int mini_py_to_u64(PyObject *object, void *out) { return to_unsigned(object, UINT64_MAX, out); }

int mini_py_to_u32(PyObject *object, void *out) {
  uint64_t wide;
  if (!to_unsigned(object, UINT32_MAX, &wide)) return 0;
  *(uint32_t *)out = (uint32_t)wide;
  return 1;
}

const char *mini_py_text(PyObject *object) {
  if (!PyUnicode_Check(object)) {
    PyErr_Format(PyExc_TypeError, "expected a str, not %R", object);
    return NULL;
  }
  Py_ssize_t size;
  const char *text = PyUnicode_AsUTF8AndSize(object, &size);
  if (!text || strlen(text) == (size_t)size) return text;
  mini_py_refuse(MINI_INVALID_ARGUMENT, "%R holds a NUL character", object);
  return NULL;
}

PyObject *mini_py_str(const char *text) {
  if (!text) text = "";
  return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *mini_py_range_list(const mini_range *ranges, size_t count) {
  PyObject *list = PyList_New((Py_ssize_t)count);
  for (size_t i = 0; list && i < count; i++) {
    PyObject *pair = Py_BuildValue("KK", (mini_py_u64)ranges[i].start, (mini_py_u64)ranges[i].stop);
    if (!pair || PyList_SetItem(list, (Py_ssize_t)i, pair) < 0) Py_CLEAR(list);
  }
  return list;
}

PyObject *mini_py_finish_ranges(mini_status status, mini_ranges *ranges, const mini_error *err) {
  PyObject *list =
      mini_py_ok(status, err) ? mini_py_range_list(ranges->items, ranges->count) : NULL;
  if (status == MINI_OK) mini_ranges_free(ranges);
  return list;
}

void *mini_py_calloc(size_t count, size_t size) {
  void *block = calloc(count ? count : 1, size);
  if (!block) PyErr_NoMemory();
  return block;
}

void mini_py_free_object(PyObject *self) {
  PyTypeObject *type = Py_TYPE(self);
  PyObject_Free(self);
  Py_DECREF((PyObject *)type);
}

static void destroy_context(PyObject *capsule) {
  mini_context_release(PyCapsule_GetPointer(capsule, context_name));
}

static PyObject *create_context(PyObject *module, PyObject *args) {
  (void)module;
  mini_context_options options = MINI_INIT(mini_context_options);
  if (!PyArg_ParseTuple(args, "O&O&O&O&O&", mini_py_to_u32, &options.threads, mini_py_to_u64,
                        &options.memory_limit, mini_py_to_u64, &options.reuse_bytes, mini_py_to_u32,
                        &options.flags, mini_py_to_context, &options.share_threads))
    return NULL;
  mini_context *context;
  mini_error err;
  if (!mini_py_ok(mini_context_create(&options, &context, &err), &err)) return NULL;
  PyObject *capsule = PyCapsule_New(context, context_name, destroy_context);
  if (!capsule) mini_context_release(context);
  return capsule;
}

static PyObject *context_memory(PyObject *module, PyObject *capsule) {
  (void)module;
  mini_context *context = PyCapsule_GetPointer(capsule, context_name);
  if (!context) return NULL;
  mini_memory_usage usage = MINI_INIT(mini_memory_usage);
  mini_context_memory(context, &usage);
  return Py_BuildValue("KKK", (mini_py_u64)usage.held, (mini_py_u64)usage.reusable,
                       (mini_py_u64)usage.peak);
}

static PyObject *context_trim(PyObject *module, PyObject *capsule) {
  (void)module;
  mini_context *context = PyCapsule_GetPointer(capsule, context_name);
  if (!context) return NULL;
  MINI_PY_UNLOCKED(mini_context_trim(context));
  Py_RETURN_NONE;
}

static PyObject *cpu_count(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  return PyLong_FromUnsignedLong(mini_cpu_count());
}

static PyMethodDef functions[] = {
    {"set_error_factory", mini_py_set_error_factory, METH_VARARGS, NULL},
    {"set_main_thread", mini_py_set_main_thread, METH_O, NULL},
    {"create_context", create_context, METH_VARARGS, NULL},
    {"context_memory", context_memory, METH_O, NULL},
    {"context_trim", context_trim, METH_O, NULL},
    {"cpu_count", cpu_count, METH_NOARGS, NULL},
    {"open_path", mini_py_open_path, METH_VARARGS, NULL},
    {"open_source", mini_py_open_source, METH_VARARGS, NULL},
    {"open_dataset", mini_py_open_dataset, METH_O, NULL},
    {"write_dataset", mini_py_write_dataset, METH_VARARGS, NULL},
    {"commit_receipts", mini_py_commit_receipts, METH_VARARGS, NULL},
    {"resubmit_after_fork", mini_py_resubmit_after_fork, METH_NOARGS, NULL},
    {"build_filter", mini_py_build_filter, METH_VARARGS, NULL},
    {"check_filter", mini_py_check_filter, METH_VARARGS, NULL},
    {"create_tally", mini_py_create_tally, METH_NOARGS, NULL},
    {"read_tally", mini_py_read_tally, METH_O, NULL},
    {"pack_mask", mini_py_pack_mask, METH_VARARGS, NULL},
    {"stream_schema", mini_py_stream_schema, METH_O, NULL},
    {"replace_metadata", mini_py_replace_metadata, METH_VARARGS, NULL},
    {"describe_schema", mini_py_describe_schema, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "libmini._native",
    .m_size = -1,
    .m_methods = functions,
};

/* The reference that it gives is never dropped. */
static PyTypeObject *add_type(PyObject *module, PyType_Spec *spec) {
  PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(spec);
  return type && PyModule_AddType(module, type) == 0 ? type : NULL;
}

static bool fill_module(PyObject *module) {
  mini_py_file_type = add_type(module, &mini_py_file_spec);
  if (!mini_py_file_type) return false;
  mini_py_cursor_type = add_type(module, &mini_py_cursor_spec);
  if (!mini_py_cursor_type) return false;
  mini_py_dataset_type = add_type(module, &mini_py_dataset_spec);
  if (!mini_py_dataset_type) return false;
  mini_py_request_type = add_type(module, &mini_py_request_spec);
  if (!mini_py_request_type) return false;
  mini_py_batches_type = add_type(module, &mini_py_batches_spec);
  return mini_py_batches_type && add_type(module, &mini_py_writer_spec) &&
         add_type(module, &mini_py_staged_spec) &&
         PyModule_AddStringConstant(module, "version", mini_version()) == 0;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
  PyObject *module = PyModule_Create(&definition);
  if (module && !fill_module(module)) Py_CLEAR(module);
  return module;
}
