/* The bytes of blobs of format 2.2, which may lie in the data file, beside it, or anywhere else. */
#ifndef MINI_DATASET_BLOBS_H
#define MINI_DATASET_BLOBS_H

#include "arrow/array.h"
#include "dataset/dataset.h"

/* Some descriptors, and the data file that they came from. */
typedef struct mini_blob_job {
  mini_dataset *dataset;
  const mini_data_file *entry;
  mini_input *input;
  const mini_array *descriptors;
  mini_fetch_group *group;
} mini_blob_job;

/* Adds the bytes of the values to `*total`. Like the next, it gives MINI_PENDING until it has what
 * it needs. */
mini_status mini_blobs_measure(const mini_blob_job *job, uint64_t *total, mini_error *err);

/* Sees that the values are at hand. */
mini_status mini_blobs_plan(const mini_blob_job *job, mini_error *err);

/* Then appends them to `out`, a binary array, whose validity it leaves alone. */
mini_status mini_blobs_read(const mini_blob_job *job, mini_array *out, mini_error *err);

#endif
