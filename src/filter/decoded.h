/* Applies a leaf, or a pure group, to columns that had to be decoded for it. */
#ifndef MINI_FILTER_DECODED_H
#define MINI_FILTER_DECODED_H

#include "filter/plan.h"

/* A bit for each of the rows that were asked for, in order. */
typedef struct mini_outcome {
  uint64_t *passed;
  uint64_t *failed;  /* written only for a node that can fail */
  mini_fault *fault; /* receives the cause of a failure */
} mini_outcome;

/* `rows` are `count` in all. */
mini_status mini_decode_and_test(const mini_condition *condition, const mini_node *node,
                                 const mini_operands *operands, mini_rows rows, uint64_t count,
                                 mini_outcome out, mini_error *err);

#endif
