/* From levels to Arrow nesting. */
#ifndef MINI_REPDEF_UNSHRED_H
#define MINI_REPDEF_UNSHRED_H

#include "arrow/array.h"
#include "codec/level_planes.h"
#include "repdef/nesting.h"

/* Where a page's rows go. The two differ when values need converting on the way. */
typedef struct mini_target {
  mini_array *leaf;    /* gets the nesting */
  mini_array *values;  /* gets the values */
  uint64_t later_rows; /* that later pages will add, so that room is made once; may be left 0 */
} mini_target;

/* Appends what some entries say to the leaf's validity, and to the validity and offsets of the
 * ancestors that it *owns*: those to which it leads through first children only. Each ancestor has
 * one owner, so the leaves of a batch may be decoded on different threads.
 *
 * The entries may begin and end inside a row, if the first call begins one. */
mini_status mini_unshred_planes(mini_workspace *work, const mini_nesting *nesting,
                                const mini_planes *rep, const mini_planes *def, mini_range entries,
                                mini_array *leaf);

/* The same for plain levels, which are untrusted. `rep` or `def` is NULL for all zeros, and
 * otherwise has 64 readable levels behind it. */
mini_status mini_unshred(mini_workspace *work, const mini_nesting *nesting, const uint16_t *rep,
                         const uint16_t *def, uint64_t count, mini_array *leaf);

static inline mini_level_limit mini_rep_limit(const mini_nesting *nesting) {
  return (mini_level_limit){nesting->max_rep, "repetition"};
}

static inline mini_level_limit mini_def_limit(const mini_nesting *nesting) {
  return (mini_level_limit){nesting->max_def, "definition"};
}

/* The outermost array that `leaf` owns. */
mini_array *mini_outermost_owned(mini_array *leaf);

#endif
