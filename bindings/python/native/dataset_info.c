/* Methods of Dataset that describe it. They give tuples, which _info.py names. */
#include "dataset.h"

static PyObject *str_or_none(const char *text) {
  return text ? mini_py_str(text) : Py_NewRef(Py_None);
}

static PyObject *to_dict(const mini_key_value *pairs, size_t count) {
  PyObject *dict = PyDict_New();
  for (size_t i = 0; dict && i < count; i++) {
    PyObject *key = mini_py_str(pairs[i].key);
    PyObject *value = key ? mini_py_str(pairs[i].value) : NULL;
    if (!value || PyDict_SetItem(dict, key, value) < 0) Py_CLEAR(dict);
    Py_XDECREF(key);
    Py_XDECREF(value);
  }
  return dict;
}

PyObject *mini_py_dataset_info(PyObject *self, PyObject *unused) {
  (void)unused;
  mini_dataset_info info = MINI_INIT(mini_dataset_info);
  mini_dataset_describe(mini_py_dataset_of(self), &info);
  return Py_BuildValue(
      "LKNNKKKKKKNNNIN", (long long)info.timestamp_ns, (mini_py_u64)info.version,
      str_or_none(info.branch), mini_py_str(info.writer), (mini_py_u64)info.fingerprint,
      (mini_py_u64)info.rows, (mini_py_u64)info.deleted_rows, (mini_py_u64)info.fragments,
      (mini_py_u64)info.data_files, (mini_py_u64)info.bytes,
      to_dict(info.metadata, info.metadata_count), to_dict(info.config, info.config_count),
      mini_py_from_format(info.format), info.fields, PyBool_FromLong(info.stable_row_ids));
}

PyObject *mini_py_dataset_field(PyObject *self, PyObject *number) {
  uint32_t field;
  mini_field_info info = MINI_INIT(mini_field_info);
  mini_error err;
  if (!mini_py_to_u32(number, &field) ||
      !mini_py_ok(mini_dataset_describe_field(mini_py_dataset_of(self), field, &info, &err), &err))
    return NULL;
  return mini_py_from_field(&info);
}

static PyObject *data_file(const mini_dataset *dataset, uint64_t fragment, uint64_t file) {
  mini_data_file_info info = MINI_INIT(mini_data_file_info);
  mini_error err;
  if (!mini_py_ok(mini_dataset_describe_data_file(dataset, fragment, file, &info, &err), &err))
    return NULL;
  return Py_BuildValue("NNNN", mini_py_str(info.name), str_or_none(info.base),
                       mini_py_from_size(info.bytes), mini_py_from_format(info.format));
}

PyObject *mini_py_dataset_fragment(PyObject *self, PyObject *number) {
  const mini_dataset *dataset = mini_py_dataset_of(self);
  uint64_t fragment;
  mini_fragment_info info = MINI_INIT(mini_fragment_info);
  mini_error err;
  if (!mini_py_to_u64(number, &fragment) ||
      !mini_py_ok(mini_dataset_describe_fragment(dataset, fragment, &info, &err), &err))
    return NULL;
  PyObject *files = PyList_New((Py_ssize_t)info.data_files);
  for (uint64_t i = 0; files && i < info.data_files; i++) {
    PyObject *file = data_file(dataset, fragment, i);
    if (!file || PyList_SetItem(files, (Py_ssize_t)i, file) < 0) Py_CLEAR(files);
  }
  return Py_BuildValue("KKKKKN", (mini_py_u64)info.id, (mini_py_u64)info.first_row,
                       (mini_py_u64)info.rows, (mini_py_u64)info.deleted_rows,
                       (mini_py_u64)info.bytes, files);
}

static PyObject *entry_list(const mini_dataset_entries *entries) {
  PyObject *list = PyList_New((Py_ssize_t)entries->count);
  for (size_t i = 0; list && i < entries->count; i++) {
    const mini_dataset_entry *entry = entries->items[i];
    PyObject *item = Py_BuildValue("NKNLNNN", mini_py_str(entry->name), (mini_py_u64)entry->version,
                                   str_or_none(entry->branch), (long long)entry->timestamp_ns,
                                   mini_py_from_size(entry->rows), str_or_none(entry->operation),
                                   str_or_none(entry->message));
    if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
  }
  return list;
}

/* entries(what) gives (name, version, branch, timestamp_ns, rows, operation, message) for each. */
PyObject *mini_py_dataset_list(PyObject *self, PyObject *number) {
  uint32_t what;
  if (!mini_py_to_u32(number, &what)) return NULL;
  atomic_bool stop = false;
  mini_cancel cancel = mini_py_cancel_on_signal(&stop);
  mini_dataset_entries entries;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status =
                       mini_dataset_list(mini_py_dataset_of(self), what, &cancel, &entries, &err));
  PyObject *list = mini_py_ok(status, &err) ? entry_list(&entries) : NULL;
  if (status == MINI_OK) mini_dataset_entries_free(&entries);
  return list;
}
