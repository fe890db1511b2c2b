/* A value test as it is applied to the rows of one page, whatever its layout. */
#ifndef MINI_PAGE_PAGE_TEST_H
#define MINI_PAGE_PAGE_TEST_H

#include "arrow/array.h"
#include "page/value_test.h"
#include "page/worker.h"

typedef struct mini_page_test {
  const mini_value_test *test;
  uint64_t *bits;      /* those of rows that fail are cleared */
  uint64_t first_bit;  /* that of the page's row 0; it wraps around if `bits` begins later */
  mini_array *decoded; /* scratch, of the type that the test takes */
} mini_page_test;

/* Clears the bits of `rows`. */
void mini_page_test_reject(const mini_page_test *self, mini_range rows);

/* Clears the bits of those of `rows` that are set in `failed`, whose bit 0 is their first. Only
 * words of `bits` that change are touched. */
void mini_page_test_reject_some(const mini_page_test *self, mini_range rows,
                                const uint64_t *failed);

/* Tests all of `decoded`, heeding its nulls, and then empties it. */
void mini_page_test_decoded(const mini_page_test *self, uint64_t *passed);

/* Which items of a dictionary pass a test. */
typedef struct mini_verdicts {
  const mini_value_test *test;
  mini_shared_array *dictionary; /* retained, so that no other can come to have its address */
  mini_buffer passed;            /* a mask, with room behind it for look_up_bits() */
  uint64_t passing;              /* the bits that are set in it */
} mini_verdicts;

/* Tests a dictionary, unless the worker remembers doing so: a page serves many calls in a row. The
 * result lasts until the next call. */
mini_status mini_verdicts_of(mini_read_worker *worker, const mini_value_test *test,
                             mini_shared_array *dictionary, const mini_verdicts **out);

/* Frees all that the worker remembers. */
void mini_verdicts_forget(mini_read_worker *worker);

#endif
