/* Builds one batch out of slots of several others, in any order. */
#ifndef MINI_SCAN_GATHER_H
#define MINI_SCAN_GATHER_H

#include "arrow/array.h"

/* Consecutive slots of one source. */
typedef struct mini_pick {
  uint64_t source;
  mini_range slots; /* not empty */
} mini_pick;

typedef struct mini_gathering {
  mini_array *const *sources; /* trees of the same field as the result */
  size_t source_count;
  const mini_pick *picks;
  size_t pick_count;
  bool may_share; /* the sources' files are still open, so their dictionaries may be passed on */
} mini_gathering;

/* Fills `out`, an empty tree. MINI_TOO_BIG asks for fewer picks: they are past its budget, its
 * offsets or a dictionary's keys, or they mix ordered dictionaries. */
mini_status mini_gather_batch(const mini_gathering *gathering, const mini_cancel *cancel,
                              mini_array *out, mini_error *err);

#endif
