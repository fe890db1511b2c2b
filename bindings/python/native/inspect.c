/* Methods of File that describe it. Each gives a tuple, which _info.py names. */
#include "native.h"

PyObject *mini_py_file_info(PyObject *self, PyObject *unused) {
  (void)unused;
  mini_file_info info = MINI_INIT(mini_file_info);
  mini_file_describe(mini_py_file_of(self), &info);
  return Py_BuildValue("NKKKIIINKN", mini_py_from_format(info.format), (mini_py_u64)info.rows,
                       (mini_py_u64)info.bytes, (mini_py_u64)info.metadata_bytes, info.fields,
                       info.columns, info.buffers, PyBool_FromLong(info.has_checksums),
                       (mini_py_u64)info.fingerprint, PyBool_FromLong(info.checks_content != 0));
}

PyObject *mini_py_file_counters(PyObject *self, PyObject *unused) {
  (void)unused;
  mini_counters counters = MINI_INIT(mini_counters);
  mini_file_counters(mini_py_file_of(self), &counters);
  return Py_BuildValue("KKKK", (mini_py_u64)counters.round_trips, (mini_py_u64)counters.reads,
                       (mini_py_u64)counters.bytes, (mini_py_u64)counters.columns_parsed);
}

PyObject *mini_py_file_field(PyObject *self, PyObject *args) {
  uint32_t field;
  mini_field_info info = MINI_INIT(mini_field_info);
  mini_error err;
  if (!PyArg_ParseTuple(args, "O&", mini_py_to_u32, &field) ||
      !mini_py_ok(mini_file_describe_field(mini_py_file_of(self), field, &info, &err), &err))
    return NULL;
  return mini_py_from_field(&info);
}

PyObject *mini_py_file_column(PyObject *self, PyObject *args) {
  uint32_t column;
  if (!PyArg_ParseTuple(args, "O&", mini_py_to_u32, &column)) return NULL;
  mini_column_info info = MINI_INIT(mini_column_info);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_file_describe_column(mini_py_file_of(self), column, &info, &err));
  if (!mini_py_ok(status, &err)) return NULL;
  return Py_BuildValue("IKKKN", info.field, (mini_py_u64)info.pages, (mini_py_u64)info.bytes,
                       (mini_py_u64)info.metadata_bytes, PyBool_FromLong(info.has_statistics));
}

static const char *layout_name(uint32_t layout) {
  switch (layout) {
    case MINI_LAYOUT_MINI_BLOCK: return "mini-block";
    case MINI_LAYOUT_FULL_ZIP: return "full-zip";
    case MINI_LAYOUT_ALL_NULL: return "all-null";
    case MINI_LAYOUT_CONSTANT: return "constant";
    case MINI_LAYOUT_BLOB: return "blob";
    case MINI_LAYOUT_ARRAY: return "array";
    default: return "unknown";
  }
}

PyObject *mini_py_file_page(PyObject *self, PyObject *args) {
  uint32_t column;
  uint64_t page;
  if (!PyArg_ParseTuple(args, "O&O&", mini_py_to_u32, &column, mini_py_to_u64, &page)) return NULL;
  mini_file *file = mini_py_file_of(self);
  mini_page_info info = MINI_INIT(mini_page_info);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_file_describe_page(file, column, page, &info, &err));
  if (!mini_py_ok(status, &err)) return NULL;
  return Py_BuildValue("sKKKKKNNNNN", layout_name(info.layout), (mini_py_u64)info.first_row,
                       (mini_py_u64)info.rows, (mini_py_u64)info.bytes, (mini_py_u64)info.chunks,
                       (mini_py_u64)info.dictionary_items, PyBool_FromLong(info.inline_chunk_meta),
                       mini_py_str(info.values), mini_py_str(info.dictionary),
                       mini_py_str(info.repetition), mini_py_str(info.definition));
}

/* Gives None if the file holds no statistics for the column. */
PyObject *mini_py_file_statistics(PyObject *self, PyObject *number) {
  uint32_t column;
  if (!mini_py_to_u32(number, &column)) return NULL;
  mini_column_statistics found = MINI_INIT(mini_column_statistics);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status =
                       mini_file_statistics(mini_py_file_of(self), column, NULL, &found, &err));
  if (status == MINI_NOT_FOUND) return Py_NewRef(Py_None);
  return mini_py_ok(status, &err) ? mini_py_from_statistics(&found) : NULL;
}
