/* Single values in both directions, and pruning, which takes them. */
#include "native.h"

PyObject *mini_py_from_value(const mini_value *value) {
  const char *data = value->as_bytes.data ? (const char *)value->as_bytes.data : "";
  Py_ssize_t size = (Py_ssize_t)value->as_bytes.size;
  switch (value->kind) {
    case MINI_VALUE_INT: return PyLong_FromLongLong(value->as_int);
    case MINI_VALUE_UINT: return PyLong_FromUnsignedLongLong(value->as_uint);
    case MINI_VALUE_DOUBLE: return PyFloat_FromDouble(value->as_double);
    case MINI_VALUE_BYTES: return PyBytes_FromStringAndSize(data, size);
    case MINI_VALUE_DECIMAL: return Py_BuildValue("y#i", data, size, value->scale);
    default: Py_RETURN_NONE;
  }
}

PyObject *mini_py_from_format(uint32_t format) {
  return format ? PyUnicode_FromFormat("%u.%u", format / 100, format % 100) : Py_NewRef(Py_None);
}

PyObject *mini_py_from_size(uint64_t size) {
  return size == MINI_SIZE_UNKNOWN ? Py_NewRef(Py_None) : PyLong_FromUnsignedLongLong(size);
}

PyObject *mini_py_from_field(const mini_field_info *info) {
  return Py_BuildValue("NNiiIN", mini_py_str(info->name), mini_py_str(info->type), info->id,
                       info->parent_id, info->depth, PyBool_FromLong(info->nullable));
}

PyObject *mini_py_from_statistics(const mini_column_statistics *found) {
  return Py_BuildValue("NiKKKKNNN", mini_py_str(found->path), found->field_id,
                       (mini_py_u64)found->bytes, (mini_py_u64)found->values,
                       (mini_py_u64)found->nulls, (mini_py_u64)found->nans,
                       mini_py_from_value(&found->min), mini_py_from_value(&found->max),
                       PyBool_FromLong(found->exact));
}

static bool to_integer(PyObject *object, mini_value *out) {
  int overflow;
  out->as_int = PyLong_AsLongLongAndOverflow(object, &overflow);
  out->kind = overflow ? MINI_VALUE_UINT : MINI_VALUE_INT;
  return !overflow || mini_py_to_u64(object, &out->as_uint);
}

bool mini_py_to_value(PyObject *object, mini_value *out) {
  if (PyLong_Check(object)) return to_integer(object, out);
  if (PyFloat_Check(object)) {
    *out = (mini_value){.kind = MINI_VALUE_DOUBLE, .as_double = PyFloat_AsDouble(object)};
    return true;
  }
  PyObject *bytes = object;
  out->kind = PyTuple_Check(object) ? MINI_VALUE_DECIMAL : MINI_VALUE_BYTES;
  if (PyTuple_Check(object) && !PyArg_ParseTuple(object, "Si", &bytes, &out->scale)) return false;
  char *data;
  Py_ssize_t size;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) < 0) return false;
  out->as_bytes = (mini_bytes){(const uint8_t *)data, (size_t)size};
  return true;
}

/* From (name or field id, operator, (value, ...)). The caller frees `out->values`. */
static bool to_predicate(PyObject *object, mini_predicate *out) {
  PyObject *column, *operands;
  if (!PyArg_ParseTuple(object, "OiO!", &column, &out->op, &PyTuple_Type, &operands)) return false;
  if (PyLong_Check(column)) {
    if (!PyArg_Parse(column, "i", &out->field_id)) return false;
  } else {
    out->column = mini_py_text(column);
    if (!out->column) return false;
  }
  out->value_count = (size_t)PyTuple_Size(operands);
  mini_value *values = mini_py_calloc(out->value_count, sizeof *values);
  out->values = values;
  bool ok = values != NULL;
  for (size_t i = 0; ok && i < out->value_count; i++)
    ok = mini_py_to_value(PyTuple_GetItem(operands, (Py_ssize_t)i), &values[i]);
  return ok;
}

PyObject *mini_py_file_prune(PyObject *self, PyObject *predicates) {
  Py_ssize_t count = PyTuple_Size(predicates);
  mini_predicate *all = count < 0 ? NULL : mini_py_calloc((size_t)count, sizeof *all);
  if (!all) return NULL;
  bool ok = true;
  for (Py_ssize_t i = 0; ok && i < count; i++)
    ok = to_predicate(PyTuple_GetItem(predicates, i), &all[i]);
  PyObject *result = NULL;
  if (ok) {
    mini_file *file = mini_py_file_of(self);
    mini_ranges ranges;
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status = mini_file_prune(file, all, (size_t)count, NULL, &ranges, &err));
    result = mini_py_finish_ranges(status, &ranges, &err);
  }
  for (Py_ssize_t i = 0; i < count; i++) free((void *)all[i].values);
  free(all);
  return result;
}
