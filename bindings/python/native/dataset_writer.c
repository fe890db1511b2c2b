/* Writing a new version of a dataset, and committing what workers wrote. */
#include "dataset.h"

/* Batches come as (schema, array) pairs of capsules, or as stream capsules. */
static bool write_part(mini_dataset_writer *writer, PyObject *part) {
  mini_error err;
  mini_status status;
  if (!PyTuple_Check(part)) {
    struct ArrowArrayStream *stream = mini_py_stream_in(part);
    if (!stream) return false;
    MINI_PY_UNLOCKED(status = mini_dataset_writer_write_stream(writer, stream, &err));
    return mini_py_ok(status, &err);
  }
  const struct ArrowSchema *schema;
  struct ArrowArray batch;
  if (!mini_py_move_batch(part, &schema, &batch)) return false;
  MINI_PY_UNLOCKED(status = mini_dataset_writer_write(writer, &batch, schema, &err));
  return mini_py_ok(status, &err);
}

static bool write_parts(mini_dataset_writer *writer, PyObject *parts) {
  for (;;) {
    PyObject *part = PyIter_Next(parts);
    if (!part) return !PyErr_Occurred();
    bool ok = write_part(writer, part);
    PyObject *raised = ok ? NULL : mini_py_fetch(); /* a capsule's release may run Python code */
    Py_DECREF(part);
    if (!ok) {
      mini_py_restore(raised);
      return false;
    }
  }
}

static PyObject *commit(mini_dataset_writer *writer, const mini_py_change *change) {
  mini_dataset *dataset = NULL;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_dataset_writer_commit(writer, &dataset, &err));
  return mini_py_finish_change(status, dataset, change, &err);
}

static PyObject *finish(mini_dataset_writer *writer, PyObject *number) {
  uint64_t task;
  if (!mini_py_to_u64(number, &task)) return NULL;
  mini_bytes receipt;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_dataset_writer_finish(writer, task, &receipt, &err));
  if (!mini_py_ok(status, &err)) return NULL;
  return PyBytes_FromStringAndSize((const char *)receipt.data, (Py_ssize_t)receipt.size);
}

static PyObject *write_version(mini_py_place *place, uint32_t mode,
                               const struct ArrowSchema *schema, PyObject *parts, PyObject *task,
                               const mini_py_change *change) {
  mini_dataset_writer *writer;
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = mini_dataset_writer_open(&place->store, &place->options, mode, schema,
                                                     &change->options, &writer, &err));
  PyObject *result = NULL;
  if (mini_py_ok(status, &err) && write_parts(writer, parts))
    result = task == Py_None ? commit(writer, change) : finish(writer, task);
  /* Releasing the held batches may run Python code, which must not see a pending exception. */
  PyObject *raised = result ? NULL : mini_py_fetch();
  MINI_PY_UNLOCKED(mini_dataset_writer_close(writer));
  if (raised) mini_py_restore(raised);
  return result;
}

/* write_dataset(place, mode, schema, parts, task, settings) commits the parts, which come from an
 * iterator, and gives (dataset, report). With a task's number it gives a receipt instead. */
PyObject *mini_py_write_dataset(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *where, *capsule, *parts, *task, *settings, *result = NULL;
  uint32_t mode;
  if (!PyArg_ParseTuple(args, "OIOOOO", &where, &mode, &capsule, &parts, &task, &settings))
    return NULL;
  const struct ArrowSchema *schema = mini_py_schema_in(capsule);
  mini_py_change change = {0};
  mini_py_place place = {0};
  if (schema && mini_py_change_init(&change, settings) && mini_py_place_init(&place, where))
    result = write_version(&place, mode, schema, parts, task, &change);
  mini_py_place_free(&place);
  mini_py_change_free(&change);
  return result;
}

static bool read_receipts(PyObject *tuple, mini_bytes *out) {
  for (Py_ssize_t i = 0; i < PyTuple_Size(tuple); i++) {
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(PyTuple_GetItem(tuple, i), &data, &size) < 0) return false;
    out[i] = (mini_bytes){(const uint8_t *)data, (size_t)size};
  }
  return true;
}

/* commit_receipts(place, receipts, settings) gives (dataset, report). */
PyObject *mini_py_commit_receipts(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *where, *tuple, *settings, *result = NULL;
  if (!PyArg_ParseTuple(args, "OO!O", &where, &PyTuple_Type, &tuple, &settings)) return NULL;
  size_t count = (size_t)PyTuple_Size(tuple);
  mini_bytes *receipts = mini_py_calloc(count, sizeof *receipts);
  mini_py_change change = {0};
  mini_py_place place = {0};
  if (receipts && read_receipts(tuple, receipts) && mini_py_change_init(&change, settings) &&
      mini_py_place_init(&place, where)) {
    mini_dataset *dataset = NULL;
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status = mini_dataset_commit_receipts(&place.store, &place.options, receipts,
                                                           count, &change.options, &dataset, &err));
    result = mini_py_finish_change(status, dataset, &change, &err);
  }
  mini_py_place_free(&place);
  mini_py_change_free(&change);
  free(receipts);
  return result;
}
