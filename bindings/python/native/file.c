/* The File type. It has no close(): the file ends with the last reference, so that no thread can
 * close it under another. */
#include "native.h"

bool mini_py_file_options(PyObject *context, PyObject *limits, mini_file_options *out) {
  *out = MINI_INIT(mini_file_options);
  if (!mini_py_to_context(context, (void *)&out->context)) return false;
  return limits == Py_None ||
         PyArg_ParseTuple(limits, "O&O&O&O&O&O&I", mini_py_to_u64, &out->cache_bytes,
                          mini_py_to_u64, &out->max_metadata_bytes, mini_py_to_u64,
                          &out->max_decoded_bytes, mini_py_to_u32, &out->max_columns,
                          mini_py_to_u32, &out->max_schema_depth, mini_py_to_u32,
                          &out->max_message_depth, &out->flags);
}

/* Opens `path`, or `source` if that is NULL. */
static PyObject *open_file(const char *path, const mini_source *source,
                           const mini_file_options *options) {
  mini_file *file;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = path ? mini_file_open_path(path, options, &file, &err)
                                 : mini_file_open(source, options, &file, &err));
  mini_py_file *self =
      mini_py_ok(status, &err) ? PyObject_New(mini_py_file, mini_py_file_type) : NULL;
  if (!self) {
    mini_file_close(file);
    return NULL;
  }
  self->file = file;
  return &self->base;
}

PyObject *mini_py_open_path(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *path, *context, *limits;
  if (!PyArg_ParseTuple(args, "O&OO", PyUnicode_FSConverter, &path, &context, &limits)) return NULL;
  mini_file_options options;
  PyObject *file = NULL;
  if (mini_py_file_options(context, limits, &options))
    file = open_file(PyBytes_AsString(path), NULL, &options);
  Py_DECREF(path);
  return file;
}

PyObject *mini_py_open_source(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *data, *context, *limits;
  mini_file_options options;
  mini_source source;
  if (!PyArg_ParseTuple(args, "OOO", &data, &context, &limits) ||
      !mini_py_file_options(context, limits, &options) ||
      !mini_py_to_source(data, options.context, &source))
    return NULL;
  return open_file(NULL, &source, &options);
}

static void dealloc(PyObject *self) {
  mini_file_close(mini_py_file_of(self));
  mini_py_free_object(self);
}

static PyObject *rows(PyObject *self, PyObject *unused) {
  (void)unused;
  return PyLong_FromUnsignedLongLong(mini_file_rows(mini_py_file_of(self)));
}

static PyObject *schema(PyObject *self, PyObject *unused) {
  (void)unused;
  struct ArrowSchema out;
  mini_error err;
  if (!mini_py_ok(mini_file_schema(mini_py_file_of(self), &out, &err), &err)) return NULL;
  return mini_py_schema_capsule(&out);
}

typedef struct span {
  mini_file *file;
  mini_ranges ranges;
  const uint8_t *bitmap;
} span;

static mini_status scan_span(const void *what, const mini_read_options *options, mini_scan **out,
                             mini_error *err) {
  const span *of = what;
  return of->bitmap
             ? mini_file_scan_bitmap(of->file, *of->ranges.items, of->bitmap, options, out, err)
             : mini_file_scan_ranges(of->file, of->ranges.items, of->ranges.count, options, out,
                                     err);
}

/* scan(columns, options, selection, ranges, bitmap): `ranges` is bytes that hold mini_range
 * structs. With a bitmap there is one range, which the bitmap covers. */
static PyObject *scan(PyObject *self, PyObject *args) {
  PyObject *columns, *options, *selection, *result = NULL;
  span what = {.file = mini_py_file_of(self)};
  Py_ssize_t bitmap_size;
  if (PyArg_ParseTuple(args, "OOOO&z#", &columns, &options, &selection, mini_py_to_ranges,
                       &what.ranges, &what.bitmap, &bitmap_size)) {
    const mini_range *rows = what.ranges.items;
    if (what.bitmap && rows->stop - rows->start > (uint64_t)bitmap_size * 8) {
      mini_py_refuse(MINI_INVALID_ARGUMENT, "the bitmap is shorter than its rows");
    } else {
      result = mini_py_begin_scan(scan_span, &what, columns, options, selection);
    }
  }
  free(what.ranges.owner);
  return result;
}

typedef struct choice {
  mini_file *file;
  mini_py_rows rows;
} choice;

static mini_status take_choice(const void *what, const mini_read_options *options, mini_scan **out,
                               mini_error *err) {
  const choice *of = what;
  return mini_file_take(of->file, of->rows.items, of->rows.count, options, out, err);
}

/* take(rows, columns, options) */
static PyObject *take(PyObject *self, PyObject *const *args, Py_ssize_t count) {
  if (count != 3) return PyErr_Format(PyExc_TypeError, "take() needs 3 arguments");
  choice what = {.file = mini_py_file_of(self)};
  mini_py_reading reading;
  PyObject *result = NULL;
  if (mini_py_reading_init(&reading, args[1], args[2]) &&
      mini_py_read_rows(args[0], mini_file_rows(what.file), &what.rows))
    result = mini_py_read_all(take_choice, &what, reading.options);
  mini_py_reading_free(&reading);
  free(what.rows.items);
  return result;
}

static mini_status verify_all(const void *what, const mini_read_options *options, mini_error *err) {
  return mini_file_verify(mini_py_file_of((PyObject *)what), options, err);
}

static PyObject *verify(PyObject *self, PyObject *args) {
  return mini_py_verify(verify_all, self, args);
}

/* split(columns, parts, filter) */
static PyObject *split(PyObject *self, PyObject *args) {
  PyObject *result = NULL;
  uint64_t parts;
  atomic_bool stop = false;
  mini_py_reading reading;
  if (mini_py_split_arguments(args, &stop, &reading, &parts)) {
    mini_ranges ranges;
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(
        status = mini_file_split(mini_py_file_of(self), parts, &reading.options, &ranges, &err));
    result = mini_py_finish_ranges(status, &ranges, &err);
  }
  mini_py_reading_free(&reading);
  return result;
}

static PyObject *rows_for_bytes(PyObject *self, PyObject *args) {
  mini_range bytes, found;
  if (!PyArg_ParseTuple(args, "O&O&", mini_py_to_u64, &bytes.start, mini_py_to_u64, &bytes.stop))
    return NULL;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_file_rows_for_bytes(mini_py_file_of(self), bytes, &found, &err));
  if (!mini_py_ok(status, &err)) return NULL;
  return Py_BuildValue("KK", (mini_py_u64)found.start, (mini_py_u64)found.stop);
}

static PyObject *read_buffer(PyObject *self, PyObject *number) {
  mini_file *file = mini_py_file_of(self);
  uint32_t index;
  uint64_t size;
  mini_error err;
  if (!mini_py_to_u32(number, &index) ||
      !mini_py_ok(mini_file_buffer_size(file, index, &size, &err), &err))
    return NULL;
  PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
  if (!bytes) return NULL;
  char *into = PyBytes_AsString(bytes);
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_file_read_buffer(file, index, into, size, &err));
  if (!mini_py_ok(status, &err)) Py_CLEAR(bytes);
  return bytes;
}

static PyMethodDef methods[] = {
    {"rows", rows, METH_NOARGS, NULL},
    {"schema", schema, METH_NOARGS, NULL},
    {"scan", scan, METH_VARARGS, NULL},
    {"take", MINI_PY_METHOD(take), METH_FASTCALL, NULL},
    {"prune", mini_py_file_prune, METH_O, NULL},
    {"verify", verify, METH_VARARGS, NULL},
    {"split", split, METH_VARARGS, NULL},
    {"rows_for_bytes", rows_for_bytes, METH_VARARGS, NULL},
    {"read_buffer", read_buffer, METH_O, NULL},
    {"info", mini_py_file_info, METH_NOARGS, NULL},
    {"counters", mini_py_file_counters, METH_NOARGS, NULL},
    {"field", mini_py_file_field, METH_VARARGS, NULL},
    {"column", mini_py_file_column, METH_VARARGS, NULL},
    {"page", mini_py_file_page, METH_VARARGS, NULL},
    {"statistics", mini_py_file_statistics, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyType_Slot slots[] = {
    {Py_tp_dealloc, (void *)dealloc},
    {Py_tp_methods, methods},
    {0, NULL},
};

PyType_Spec mini_py_file_spec = {"libmini._native.File", sizeof(mini_py_file), 0,
                                 Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
