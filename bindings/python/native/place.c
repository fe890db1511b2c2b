/* Where a dataset lies, and the options for opening it. */
#include "dataset.h"

int mini_py_to_strings(PyObject *tuple, void *out) {
  mini_py_strings *strings = out;
  Py_ssize_t count = PyTuple_Size(tuple);
  strings->items = count < 0 ? NULL : mini_py_calloc((size_t)count, sizeof *strings->items);
  if (!strings->items) return 0;
  strings->count = (size_t)count;
  for (Py_ssize_t i = 0; i < count; i++) {
    PyObject *item = PyTuple_GetItem(tuple, i);
    if (!PyBytes_Check(item)) strings->items[i] = mini_py_text(item);
    if (PyBytes_Check(item) && !PyArg_Parse(item, "y", &strings->items[i])) return 0;
    if (!strings->items[i]) return 0;
  }
  return 1;
}

int mini_py_to_checkout(PyObject *tuple, void *out) {
  mini_checkout *checkout = out;
  *checkout = MINI_INIT(mini_checkout);
  const char *split;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(tuple, "O&zzz#", mini_py_to_u64, &checkout->version, &checkout->branch,
                        &checkout->tag, &split, &size))
    return 0;
  checkout->split = (mini_bytes){(const uint8_t *)split, (size_t)size};
  return 1;
}

/* `moved` holds each old path and then its new one. */
static bool pair_up(mini_py_place *place) {
  size_t count = place->moved.count / 2;
  place->moved_paths = mini_py_calloc(count, sizeof *place->moved_paths);
  if (!place->moved_paths) return false;
  for (size_t i = 0; i < count; i++)
    place->moved_paths[i] =
        (mini_moved_path){place->moved.items[2 * i], place->moved.items[2 * i + 1]};
  place->options.moved_paths = place->moved_paths;
  place->options.moved_path_count = count;
  return true;
}

bool mini_py_place_init(mini_py_place *out, PyObject *tuple) {
  *out = (mini_py_place){.options = MINI_INIT(mini_dataset_options)};
  mini_dataset_options *options = &out->options;
  PyObject *store, *context, *limits;
  if (!PyArg_ParseTuple(tuple, "OOOO&O&O&O&", &store, &context, &limits, mini_py_to_strings,
                        &out->allowed, mini_py_to_strings, &out->moved, mini_py_to_u64,
                        &options->max_open_files, mini_py_to_checkout, &out->checkout) ||
      !mini_py_file_options(context, limits, &out->files) || !pair_up(out))
    return false;
  options->context = out->files.context;
  options->files = &out->files;
  options->checkout = &out->checkout;
  options->allow_paths = (mini_paths){out->allowed.items, out->allowed.count};
  options->cancel = mini_py_cancel_on_signal(&out->stop);
  return mini_py_to_store(store, options->context, &options->allow_paths, &out->store);
}

void mini_py_place_free(mini_py_place *place) {
  free((void *)place->allowed.items);
  free((void *)place->moved.items);
  free(place->moved_paths);
}
