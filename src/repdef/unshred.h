/* From levels to Arrow nesting. */
#ifndef MINI_REPDEF_UNSHRED_H
#define MINI_REPDEF_UNSHRED_H

#include "arrow/array.h"
#include "codec/workspace.h"
#include "repdef/nesting.h"

/* Where a page's rows go. The two differ when values need converting on the way. */
typedef struct mini_target {
  mini_array *leaf;    /* gets the nesting */
  mini_array *values;  /* gets the values */
  uint64_t later_rows; /* that later pages will add, so that room is made once; may be left 0 */
} mini_target;

/* Appends what `count` entries say to the leaf's validity, and to the validity and offsets of the
 * ancestors that it *owns*: those to which it leads through first children only. Each ancestor has
 * one owner, so the leaves of a batch may be decoded on different threads.
 *
 * The entries may begin and end inside a row, if the first call begins one. `rep` or `def` is NULL
 * for all zeros, and otherwise has 64 readable levels behind it. They are untrusted. */
mini_status mini_unshred(mini_workspace *work, const mini_nesting *nesting, const uint16_t *rep,
                         const uint16_t *def, uint64_t count, mini_array *leaf);

/* Gives MINI_CORRUPT if a level is above `most`. `levels` may be NULL; `which` names their kind. */
mini_status mini_levels_check(const mini_workspace *work, const uint16_t *levels, uint64_t count,
                              uint16_t most, const char *which);

/* The outermost array that `leaf` owns. */
mini_array *mini_outermost_owned(mini_array *leaf);

#endif
