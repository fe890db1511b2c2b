/* The Dataset type: opening and reading. Like a File, it ends with its last reference. */
#include "dataset.h"

PyObject *mini_py_finish_dataset(mini_status status, mini_dataset *dataset, const mini_error *err) {
  mini_py_dataset *self =
      mini_py_ok(status, err) ? PyObject_New(mini_py_dataset, mini_py_dataset_type) : NULL;
  if (!self) {
    mini_dataset_close(dataset);
    return NULL;
  }
  self->dataset = dataset;
  return &self->base;
}

/* open_dataset(place) */
PyObject *mini_py_open_dataset(PyObject *module, PyObject *tuple) {
  (void)module;
  mini_py_place place;
  PyObject *result = NULL;
  if (mini_py_place_init(&place, tuple)) {
    mini_dataset *dataset;
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status = mini_dataset_open(&place.store, &place.options, &dataset, &err));
    result = mini_py_finish_dataset(status, dataset, &err);
  }
  mini_py_place_free(&place);
  return result;
}

static PyObject *checkout(PyObject *self, PyObject *tuple) {
  mini_checkout wanted;
  if (!mini_py_to_checkout(tuple, &wanted)) return NULL;
  mini_dataset *other;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_dataset_checkout(mini_py_dataset_of(self), &wanted, &other, &err));
  return mini_py_finish_dataset(status, other, &err);
}

static void dealloc(PyObject *self) {
  mini_dataset_close(mini_py_dataset_of(self));
  mini_py_free_object(self);
}

static PyObject *rows(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyLong_FromUnsignedLongLong(mini_dataset_rows(mini_py_dataset_of(self)));
}

static PyObject *version(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyLong_FromUnsignedLongLong(mini_dataset_version(mini_py_dataset_of(self)));
}

static PyObject *schema(PyObject *self, PyObject *unused) {
  (void)unused;
  struct ArrowSchema out;
  mini_error err;
  mini_status status = mini_dataset_schema(mini_py_dataset_of(self), &out, &err);
  return mini_py_ok(status, &err) ? mini_py_schema_capsule(&out) : NULL;
}

typedef struct share {
  mini_dataset *dataset;
  mini_ranges ranges;
  mini_bytes split;
} share;

static mini_status scan_share(const void *what, const mini_read_options *options, mini_scan **out,
                              mini_error *err) {
  const share *of = what;
  if (of->split.data) return mini_dataset_scan_split(of->dataset, of->split, options, out, err);
  return mini_dataset_scan_ranges(of->dataset, of->ranges.items, of->ranges.count, options, out,
                                  err);
}

/* scan(columns, options, selection, ranges, split): a split, unless None, stands for the ranges. */
static PyObject *scan(PyObject *self, PyObject *args) {
  PyObject *columns, *options, *selection, *result = NULL;
  share what = {.dataset = mini_py_dataset_of(self)};
  const char *split;
  Py_ssize_t size;
  if (PyArg_ParseTuple(args, "OOOO&z#", &columns, &options, &selection, mini_py_to_ranges,
                       &what.ranges, &split, &size)) {
    what.split = (mini_bytes){(const uint8_t *)split, (size_t)size};
    result = mini_py_begin_scan(scan_share, &what, columns, options, selection);
  }
  free(what.ranges.owner);
  return result;
}

typedef struct choice {
  mini_dataset *dataset;
  uint32_t by;
  mini_py_rows rows;
} choice;

static mini_status take_choice(const void *what, const mini_read_options *options, mini_scan **out,
                               mini_error *err) {
  const choice *of = what;
  return mini_dataset_take(of->dataset, of->by, of->rows.items, of->rows.count, options, out, err);
}

/* take(by, rows, columns, options) */
static PyObject *take(PyObject *self, PyObject *args) {
  choice what = {.dataset = mini_py_dataset_of(self)};
  PyObject *wanted, *columns, *options, *result = NULL;
  if (!PyArg_ParseTuple(args, "IOOO", &what.by, &wanted, &columns, &options)) return NULL;
  uint64_t bound = what.by == MINI_TAKE_POSITIONS ? mini_dataset_rows(what.dataset) : MINI_PY_IDS;
  mini_py_reading reading;
  if (mini_py_reading_init(&reading, columns, options) &&
      mini_py_read_rows(wanted, bound, &what.rows))
    result = mini_py_read_all(take_choice, &what, reading.options);
  mini_py_reading_free(&reading);
  free(what.rows.items);
  return result;
}

static mini_status verify_all(const void *what, const mini_read_options *options, mini_error *err) {
  return mini_dataset_verify(mini_py_dataset_of((PyObject *)what), options, err);
}

static PyObject *verify(PyObject *self, PyObject *args) {
  return mini_py_verify(verify_all, self, args);
}

static PyObject *split_list(const mini_splits *splits) {
  PyObject *list = PyList_New((Py_ssize_t)splits->count);
  for (size_t i = 0; list && i < splits->count; i++) {
    const mini_split *split = splits->items[i];
    PyObject *item =
        Py_BuildValue("y#KK", (const char *)split->token.data, (Py_ssize_t)split->token.size,
                      (mini_py_u64)split->estimated_rows, (mini_py_u64)split->estimated_bytes);
    if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) < 0) Py_CLEAR(list);
  }
  return list;
}

/* split(columns, parts, filter) gives (token, rows, size) for each. */
static PyObject *split(PyObject *self, PyObject *args) {
  PyObject *result = NULL;
  uint64_t parts;
  atomic_bool stop = false;
  mini_py_reading reading;
  if (mini_py_split_arguments(args, &stop, &reading, &parts)) {
    mini_dataset *dataset = mini_py_dataset_of(self);
    mini_splits splits;
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status = mini_dataset_split(dataset, parts, &reading.options, &splits, &err));
    if (mini_py_ok(status, &err)) result = split_list(&splits);
    if (status == MINI_OK) mini_splits_free(&splits);
  }
  mini_py_reading_free(&reading);
  return result;
}

/* statistics(columns) gives a tuple for each of them that has any. */
static PyObject *statistics(PyObject *self, PyObject *columns) {
  PyObject *result = NULL;
  atomic_bool stop = false;
  mini_py_reading reading;
  mini_statistics_list found = {0};
  if (mini_py_reading_init(&reading, columns, Py_None)) {
    mini_dataset *dataset = mini_py_dataset_of(self);
    mini_error err;
    mini_status status;
    mini_py_watch_signals(&reading.options, &stop);
    MINI_PY_UNLOCKED(status = mini_dataset_statistics(dataset, &reading.options, &found, &err));
    if (mini_py_ok(status, &err)) result = PyList_New((Py_ssize_t)found.count);
  }
  for (size_t i = 0; result && i < found.count; i++) {
    PyObject *item = mini_py_from_statistics(found.items[i]);
    if (!item || PyList_SetItem(result, (Py_ssize_t)i, item) < 0) Py_CLEAR(result);
  }
  mini_statistics_list_free(&found);
  mini_py_reading_free(&reading);
  return result;
}

static PyMethodDef methods[] = {
    {"checkout", checkout, METH_O, NULL},
    {"rows", rows, METH_NOARGS, NULL},
    {"version", version, METH_NOARGS, NULL},
    {"schema", schema, METH_NOARGS, NULL},
    {"scan", scan, METH_VARARGS, NULL},
    {"take", take, METH_VARARGS, NULL},
    {"verify", verify, METH_VARARGS, NULL},
    {"split", split, METH_VARARGS, NULL},
    {"statistics", statistics, METH_O, NULL},
    {"info", mini_py_dataset_info, METH_NOARGS, NULL},
    {"field", mini_py_dataset_field, METH_O, NULL},
    {"fragment", mini_py_dataset_fragment, METH_O, NULL},
    {"entries", mini_py_dataset_list, METH_O, NULL},
    {"change", mini_py_dataset_change, METH_VARARGS, NULL},
    {"tag", mini_py_dataset_tag, METH_VARARGS, NULL},
    {"cleanup", mini_py_dataset_cleanup, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {0, NULL},
};

PyType_Spec mini_py_dataset_spec = {"libmini._native.Dataset", sizeof(mini_py_dataset), 0,
                                    Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
