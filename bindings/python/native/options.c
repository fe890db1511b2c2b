/* The options of a scan, a take or a verification. */
#include "native.h"

static bool read_names(mini_py_reading *out, PyObject *columns) {
  if (PyUnicode_Check(columns)) {
    PyErr_Format(PyExc_TypeError, "columns must be a list of names, such as [%R]", columns);
    return false;
  }
  out->names = PySequence_Tuple(columns); /* a list could change once the GIL is released */
  if (!out->names) return false;
  out->columns.count = (size_t)PyTuple_Size(out->names);
  const char **names = mini_py_calloc(out->columns.count, sizeof *names);
  out->columns.names = names;
  if (!names) return false;
  for (size_t i = 0; i < out->columns.count; i++) {
    names[i] = mini_py_text(PyTuple_GetItem(out->names, (Py_ssize_t)i));
    if (!names[i]) return false;
  }
  return true;
}

static bool read_field_ids(mini_py_reading *out, PyObject *tuple) {
  Py_ssize_t count = PyTuple_Size(tuple);
  int32_t *ids = count < 0 ? NULL : mini_py_calloc((size_t)count, sizeof *ids);
  if (!ids) return false;
  out->columns = (mini_columns){.field_ids = ids, .count = (size_t)count};
  for (Py_ssize_t i = 0; i < count; i++)
    if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "i", &ids[i])) return false;
  return true;
}

bool mini_py_reading_init(mini_py_reading *out, PyObject *columns, PyObject *options) {
  *out = (mini_py_reading){.options = MINI_INIT(mini_read_options)};
  mini_read_options *read = &out->options;
  PyObject *field_ids = Py_None;
  if (options != Py_None &&
      !PyArg_ParseTuple(options, "O&OO&O&O&II", mini_py_to_context, &read->context, &field_ids,
                        mini_py_to_u64, &read->batch_rows, mini_py_to_u64, &read->batch_bytes,
                        mini_py_to_u64, &read->read_ahead_bytes, &read->blobs, &read->flags))
    return false;
  if (columns == Py_None && field_ids == Py_None) return true;
  if (columns != Py_None && field_ids != Py_None)
    return mini_py_refuse(MINI_INVALID_ARGUMENT, "give columns or field_ids, not both");
  read->columns = &out->columns;
  return columns != Py_None ? read_names(out, columns) : read_field_ids(out, field_ids);
}

void mini_py_reading_free(mini_py_reading *reading) {
  free((void *)reading->columns.names);
  free((void *)reading->columns.field_ids);
  Py_XDECREF(reading->names);
}

int mini_py_to_ranges(PyObject *packed, void *out) {
  char *data;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(packed, &data, &size) < 0) return 0;
  size_t count = (size_t)size / sizeof(mini_range);
  mini_range *copy = mini_py_calloc(count, sizeof *copy); /* a copy is aligned */
  if (!copy) return 0;
  memcpy(copy, data, count * sizeof *copy);
  *(mini_ranges *)out = (mini_ranges){copy, count, copy};
  return 1;
}

bool mini_py_split_arguments(PyObject *args, atomic_bool *stop, mini_py_reading *out,
                             uint64_t *parts) {
  *out = (mini_py_reading){0};
  PyObject *columns, *filter;
  if (!PyArg_ParseTuple(args, "OO&O", &columns, mini_py_to_u64, parts, &filter) ||
      !mini_py_reading_init(out, columns, Py_None))
    return false;
  mini_py_watch_signals(&out->options, stop);
  return mini_py_to_filter(filter, (void *)&out->options.filter);
}

PyObject *mini_py_verify(mini_py_verifier *verify, const void *what, PyObject *args) {
  PyObject *columns, *options;
  if (!PyArg_ParseTuple(args, "OO", &columns, &options)) return NULL;
  mini_py_reading reading;
  bool ok = mini_py_reading_init(&reading, columns, options);
  if (ok) {
    atomic_bool stop = false;
    mini_py_watch_signals(&reading.options, &stop);
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status = verify(what, &reading.options, &err));
    ok = mini_py_ok(status, &err);
  }
  mini_py_reading_free(&reading);
  return ok ? Py_NewRef(Py_None) : NULL;
}
