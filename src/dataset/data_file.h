/* An open data file, and which of the dataset's fields it holds.
 *
 * The names and ids inside a data file are whatever they were when it was written. Only the
 * manifest tells what its columns mean now: it lists the column of each *unit*, a field that is
 * stored as a whole. The file's field that owns that column stands for the unit, and their
 * ancestors match one for one. */
#ifndef MINI_DATASET_DATA_FILE_H
#define MINI_DATASET_DATA_FILE_H

#include "dataset/dataset.h"
#include "file/file.h"

/* A field of the file that is a unit of the dataset, or lies above one. */
typedef struct mini_binding {
  const mini_field *stored; /* the file's */
  const mini_field *field;  /* the dataset's readable one */
  /* For each child of `stored`, its binding or NULL. NULL for a unit. */
  struct mini_binding **children;
} mini_binding;

typedef struct mini_bound_file {
  mini_cached cached;
  mini_file *file;
  mini_binding root;
  mini_arena arena;
} mini_bound_file;

/* Gives a reference to one of a fragment's files, from the dataset's cache if it can. It may give
 * MINI_PENDING. End it with mini_bound_file_release(), which accepts NULL, before the dataset. */
mini_status mini_bound_file_open(mini_dataset *dataset, const mini_fragment_entry *fragment,
                                 uint32_t number, mini_fetch_group *group, mini_bound_file **out,
                                 mini_error *err);
void mini_bound_file_release(mini_bound_file *bound);

#endif
