/* What the files that bind datasets share. */
#ifndef MINI_PY_DATASET_H
#define MINI_PY_DATASET_H

#include "native.h"

/* ---- place.c ---- */

/* The items of a tuple of str or bytes, which must outlive them. Free `items` on failure too. */
typedef struct mini_py_strings {
  const char **items;
  size_t count;
} mini_py_strings;

int mini_py_to_strings(PyObject *tuple, void *out); /* for "O&" */

/* From (version, branch, tag, split), which must outlive `out`. */
int mini_py_to_checkout(PyObject *tuple, void *out); /* for "O&" */

/* Where a dataset lies, and how to open it. */
typedef struct mini_py_place {
  mini_store store; /* for the caller to hand over */
  mini_dataset_options options;
  mini_checkout checkout;
  mini_file_options files;
  mini_py_strings allowed, moved;
  mini_moved_path *moved_paths;
  atomic_bool stop;
} mini_py_place;

/* From the tuple that Place.arguments() makes. Free `out` on failure too. */
bool mini_py_place_init(mini_py_place *out, PyObject *tuple);
void mini_py_place_free(mini_py_place *place);

/* ---- dataset.c ---- */

typedef struct mini_py_dataset {
  PyObject base;
  mini_dataset *dataset;
} mini_py_dataset;

static inline mini_dataset *mini_py_dataset_of(PyObject *self) {
  return ((mini_py_dataset *)self)->dataset;
}

/* Gives the dataset that a call opened as an object, or raises its failure. */
PyObject *mini_py_finish_dataset(mini_status status, mini_dataset *dataset, const mini_error *err);

/* ---- dataset_info.c: methods of Dataset ---- */

PyObject *mini_py_dataset_info(PyObject *self, PyObject *unused);
PyObject *mini_py_dataset_field(PyObject *self, PyObject *number);
PyObject *mini_py_dataset_fragment(PyObject *self, PyObject *number);
PyObject *mini_py_dataset_list(PyObject *self, PyObject *number);

/* ---- changes.c ---- */

typedef struct mini_py_change {
  mini_change_options options;
  mini_writer_options files;
  mini_change_report report;
  atomic_bool stop;
} mini_py_change;

/* From the tuple that change_settings() makes. Free `out` on failure too. */
bool mini_py_change_init(mini_py_change *out, PyObject *settings);
void mini_py_change_free(mini_py_change *change);
/* Gives (dataset, report) for a call that committed, or raises its failure. */
PyObject *mini_py_finish_change(mini_status status, mini_dataset *changed,
                                const mini_py_change *change, const mini_error *err);

/* Methods of Dataset. */
PyObject *mini_py_dataset_change(PyObject *self, PyObject *args);
PyObject *mini_py_dataset_tag(PyObject *self, PyObject *args);
PyObject *mini_py_dataset_cleanup(PyObject *self, PyObject *args);

#endif
