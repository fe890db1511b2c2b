/* Takes the host's batches, and passes them on with exactly the types of a data schema. */
#ifndef MINI_DATASET_CHANGE_INTAKE_H
#define MINI_DATASET_CHANGE_INTAKE_H

#include "cast/cast.h"
#include "dataset/change/data_schema.h"

/* The caller sets the first five, and zeroes the rest. */
typedef struct mini_intake {
  mini_change *change;
  const mini_data_schema *schema;
  mini_cast_consumer *consume;
  void *state;
  bool needs_every_field; /* or else a nullable one may be missing */
  mini_cast *cast;
  bool has_enums;
  uint64_t rows; /* taken so far */
} mini_intake;

/* Says what the next batches are. */
mini_status mini_intake_expect(mini_intake *intake, const struct ArrowSchema *given);

/* Takes over the batch, on failure too. */
mini_status mini_intake_batch(mini_intake *intake, struct ArrowArray *batch);

/* Both of the above, for all of a stream. */
mini_status mini_intake_stream(mini_intake *intake, struct ArrowArrayStream *stream);

/* The same for `first`, and for each that the change's `next_stream` then gives. */
mini_status mini_intake_streams(mini_intake *intake, struct ArrowArrayStream *first);

void mini_intake_free(mini_intake *intake);

#endif
