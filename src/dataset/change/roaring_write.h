/* Writes the form of Roaring bitmap that dataset/roaring.h reads. */
#ifndef MINI_DATASET_CHANGE_ROARING_WRITE_H
#define MINI_DATASET_CHANGE_ROARING_WRITE_H

#include "dataset/change/packer.h"

/* Puts the set of the bits that are set in `count` words, which are at most 2^26. */
void mini_put_roaring(mini_packer *to, const uint64_t *words, uint64_t count);

#endif
