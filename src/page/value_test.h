/* A condition on one column's values, in the form that the layouts can apply to encoded data: once
 * to a page's dictionary, once to a run, and to a chunk while it is in cache. src/filter makes
 * them. A test depends on the value alone, and no value makes it fail. */
#ifndef MINI_PAGE_VALUE_TEST_H
#define MINI_PAGE_VALUE_TEST_H

#include "arrow/view.h"

typedef struct mini_value_test {
  /* Writes a bit for each slot of `values`, set where the value passes, as whole words. `values`
   * has the column's type, or for a dictionary column that of its values. Its validity is ignored,
   * and MINI_SLACK readable bytes follow its buffers. It may be called from many threads at once.
   */
  void (*run)(const struct mini_value_test *test, const mini_view *values, uint64_t *passed);
  bool null_passes; /* a value is null wherever a struct around it is */
  /* Testing a whole chunk costs less than picking out a quarter of it, as it does for a few ranges
   * of numbers. */
  bool cheap;
} mini_value_test;

#endif
