/* Copies values out by their numbers: the items of a dictionary, or some values of a chunk. */
#ifndef MINI_CODEC_GATHER_H
#define MINI_CODEC_GATHER_H

#include "codec/common.h"

/* Values as Arrow holds them, in the type of the array that they go to. Both buffers have
 * MINI_SLACK behind them. */
typedef struct mini_items {
  const uint8_t *data;
  /* Of binary values: */
  const uint8_t *offsets; /* in order */
  uint64_t shortest;
  uint64_t longest;
} mini_items;

/* Appends up to MINI_GROUP values to a boolean, fixed or binary array. The numbers are in range. */
mini_status mini_gather(const mini_workspace *work, const mini_items *items,
                        const uint32_t *numbers, size_t count, mini_array *out);

#endif
