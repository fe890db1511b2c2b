/* Methods of Dataset that change it. */
#include "dataset.h"

bool mini_py_change_init(mini_py_change *out, PyObject *settings) {
  *out = (mini_py_change){.options = MINI_INIT(mini_change_options),
                          .files = MINI_INIT(mini_writer_options),
                          .report = MINI_INIT(mini_change_report)};
  mini_change_options *options = &out->options;
  options->files = &out->files;
  options->report = &out->report;
  options->cancel = mini_py_cancel_on_signal(&out->stop);
  return PyArg_ParseTuple(settings, "O&O&zO&O&I", mini_py_to_context, &options->context,
                          mini_py_to_writer_options, &out->files, &options->message, mini_py_to_u64,
                          &options->max_rows_per_file, mini_py_to_u32, &options->max_attempts,
                          &options->flags);
}

void mini_py_change_free(mini_py_change *change) { free((void *)change->files.hints); }

PyObject *mini_py_finish_change(mini_status status, mini_dataset *changed,
                                const mini_py_change *change, const mini_error *err) {
  PyObject *dataset = mini_py_finish_dataset(status, changed, err);
  if (!dataset) return NULL;
  const mini_change_report *report = &change->report;
  return Py_BuildValue("N(KKKKKK)", dataset, (mini_py_u64)report->version,
                       (mini_py_u64)report->rows_added, (mini_py_u64)report->rows_updated,
                       (mini_py_u64)report->rows_deleted, (mini_py_u64)report->fragments_added,
                       (mini_py_u64)report->fragments_removed);
}

/* As _changes.py numbers them. */
typedef enum operation {
  APPEND,
  UPSERT,
  ADD_COLUMNS,
  ADD_NULL_COLUMNS,
  DELETE,
  DELETE_ADDRESSES,
  DROP_COLUMNS,
  RENAME_COLUMNS,
  COMPACT,
  RESTORE
} operation;

/* Each operation uses a few of these. */
typedef struct operands {
  PyObject *streams; /* an iterator of at least one capsule; borrowed */
  PyObject *capsule; /* the current one, which holds `stream` */
  struct ArrowArrayStream *stream;
  const struct ArrowSchema *schema;
  const mini_filter *filter;
  mini_py_rows addresses;
  mini_py_strings names; /* to rename: the old ones, and then as many new ones */
} operands;

/* Leaves `stream` NULL at the end, and on failure. */
static bool advance(operands *self) {
  Py_CLEAR(self->capsule);
  self->capsule = PyIter_Next(self->streams);
  self->stream = self->capsule ? mini_py_stream_in(self->capsule) : NULL;
  return !PyErr_Occurred();
}

static mini_status next_stream(void *state, struct ArrowArrayStream **out, mini_error *err) {
  operands *self = state;
  PyGILState_STATE gil = PyGILState_Ensure();
  bool ok = advance(self);
  if (!ok) mini_py_hold(err);
  PyGILState_Release(gil);
  *out = self->stream;
  return ok ? MINI_OK : MINI_CANCELLED;
}

static bool read_operand(operation op, PyObject *object, operands *out) {
  switch (op) {
    case APPEND:
    case UPSERT:
    case ADD_COLUMNS: out->streams = object; return advance(out);
    case ADD_NULL_COLUMNS: out->schema = mini_py_schema_in(object); return out->schema != NULL;
    case DELETE: return mini_py_to_filter(object, (void *)&out->filter);
    case DELETE_ADDRESSES: return mini_py_read_rows(object, MINI_PY_IDS, &out->addresses);
    default: return true;
  }
}

static mini_status apply(mini_dataset *dataset, operation op, const operands *with,
                         const mini_change_options *options, mini_dataset **out, mini_error *err) {
  const char *const *names = with->names.items;
  size_t count = with->names.count;
  switch (op) {
    case APPEND: return mini_dataset_append(dataset, with->stream, options, out, err);
    case UPSERT: return mini_dataset_upsert(dataset, with->stream, names, count, options, out, err);
    case ADD_COLUMNS: return mini_dataset_add_columns(dataset, with->stream, options, out, err);
    case ADD_NULL_COLUMNS:
      return mini_dataset_add_null_columns(dataset, with->schema, options, out, err);
    case DELETE: return mini_dataset_delete(dataset, with->filter, options, out, err);
    case DELETE_ADDRESSES:
      return mini_dataset_delete_addresses(dataset, with->addresses.items, with->addresses.count,
                                           options, out, err);
    case DROP_COLUMNS: return mini_dataset_drop_columns(dataset, names, count, options, out, err);
    case RENAME_COLUMNS:
      return mini_dataset_rename_columns(dataset, names, names + count / 2, count / 2, options, out,
                                         err);
    case COMPACT: return mini_dataset_compact(dataset, options, out, err);
    case RESTORE: return mini_dataset_restore(dataset, options, out, err);
  }
  *err = (mini_error){.message = "there is no such operation"};
  return MINI_INVALID_ARGUMENT;
}

/* change(operation, operand, names, settings) */
PyObject *mini_py_dataset_change(PyObject *self, PyObject *args) {
  int op;
  PyObject *operand, *settings, *result = NULL;
  operands with = {0};
  mini_py_change change = {0};
  if (PyArg_ParseTuple(args, "iOO&O", &op, &operand, mini_py_to_strings, &with.names, &settings) &&
      mini_py_change_init(&change, settings) && read_operand((operation)op, operand, &with)) {
    change.options.next_stream = next_stream;
    change.options.next_stream_state = &with;
    mini_dataset *dataset = mini_py_dataset_of(self), *changed = NULL;
    mini_error err;
    mini_status status;
    MINI_PY_UNLOCKED(status =
                         apply(dataset, (operation)op, &with, &change.options, &changed, &err));
    result = mini_py_finish_change(status, changed, &change, &err);
  }
  PyObject *raised = result ? NULL : mini_py_fetch(); /* a capsule's release may run Python code */
  Py_XDECREF(with.capsule);
  if (raised) mini_py_restore(raised);
  mini_py_change_free(&change);
  free((void *)with.names.items);
  free(with.addresses.items);
  return result;
}

/* tag(name, is_removal) */
PyObject *mini_py_dataset_tag(PyObject *self, PyObject *args) {
  const char *name;
  int is_removal;
  if (!PyArg_ParseTuple(args, "sp", &name, &is_removal)) return NULL;
  mini_dataset *dataset = mini_py_dataset_of(self);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status = is_removal ? mini_dataset_remove_tag(dataset, name, &err)
                                       : mini_dataset_tag(dataset, name, &err));
  return mini_py_ok(status, &err) ? Py_NewRef(Py_None) : NULL;
}

static void note_removal(void *paths, const char *path, uint64_t bytes) {
  (void)bytes;
  PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *text = PyUnicode_DecodeFSDefault(path);
  if (!text || PyList_Append(paths, text) < 0) mini_py_hold(NULL);
  Py_XDECREF(text);
  PyGILState_Release(gil);
}

/* cleanup(seconds, dry_run) gives the members of a CleanupReport. */
PyObject *mini_py_dataset_cleanup(PyObject *self, PyObject *args) {
  uint64_t seconds;
  int dry_run;
  if (!PyArg_ParseTuple(args, "O&p", mini_py_to_u64, &seconds, &dry_run)) return NULL;
  PyObject *paths = PyList_New(0);
  if (!paths) return NULL;
  atomic_bool stop = false;
  mini_cleanup_options options = MINI_INIT(mini_cleanup_options);
  options.cancel = mini_py_cancel_on_signal(&stop);
  options.older_than_seconds = &seconds;
  options.removed = note_removal;
  options.state = paths;
  options.flags = dry_run ? MINI_CLEANUP_DRY_RUN : 0;
  mini_cleanup_report report = MINI_INIT(mini_cleanup_report);
  mini_error err;
  mini_status status;
  MINI_PY_UNLOCKED(status =
                       mini_dataset_cleanup(mini_py_dataset_of(self), &options, &report, &err));
  if (!mini_py_ok(status, &err)) {
    Py_DECREF(paths);
    return NULL;
  }
  return Py_BuildValue("KKKKN", (mini_py_u64)report.versions_kept,
                       (mini_py_u64)report.versions_removed, (mini_py_u64)report.files_removed,
                       (mini_py_u64)report.bytes_removed, paths);
}
