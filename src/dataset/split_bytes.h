/* The bytes of a split: the number of their layout, which is 1; varints for the version, the
 * fingerprint, the filter's digest and the size of the branch; the branch; for each range, varints
 * for the rows before it and in it; and the CRC-32C of all that. */
#ifndef MINI_DATASET_SPLIT_BYTES_H
#define MINI_DATASET_SPLIT_BYTES_H

#include "base/buffer.h"

enum { MINI_MAX_SPLIT_RANGES = 16 };

typedef struct mini_split_contents {
  uint64_t version;
  uint64_t fingerprint;
  uint64_t filter;   /* the digest of the one that it was pruned by */
  mini_bytes branch; /* empty for the main one */
  /* Physical rows, counted through all the fragments; ascending, disjoint and not empty. */
  mini_range ranges[MINI_MAX_SPLIT_RANGES];
  size_t range_count;
} mini_split_contents;

/* Tells filters apart by their text and flags. It is 0 only for NULL. */
mini_status mini_split_filter_digest(mini_context *context, const mini_filter *filter,
                                     uint64_t *out);

mini_status mini_split_encode(uint32_t cpu, const mini_split_contents *contents, mini_buffer *out);

/* The branch points into `bytes`. Anything but a whole split is MINI_INVALID_ARGUMENT. */
mini_status mini_split_decode(uint32_t cpu, mini_bytes bytes, mini_split_contents *out,
                              mini_error *err);

#endif
