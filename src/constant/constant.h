/* The constant layout: a page whose valid values are all the same, or that has none.
 *
 * The value is in the layout, or in a first buffer as `u32 k, k u32 sizes, k Arrow buffers`, or
 * absent. Then come two buffers of levels for the whole page, rep and def, unless every row is the
 * value, or every row of a top-level leaf is null. Levels beside a value are raw; others may have a
 * codec in 2.2. */
#ifndef MINI_CONSTANT_CONSTANT_H
#define MINI_CONSTANT_CONSTANT_H

#include "page/encoded_page.h"
#include "page/page_test.h"
#include "page/stored_page.h"

/* Encodes a piece that has no valid value. */
mini_status mini_all_null_encode(const mini_page_input *input, mini_encoded_page *page);

/* Encodes a piece whose values pass mini_prefers_constant(). */
mini_status mini_constant_encode(const mini_page_input *input, mini_encoded_page *page);

/* Whether a stored page of this layout has a value. */
static inline bool mini_constant_has_value(const mini_layout *layout, const mini_page *page) {
  return layout->constant.has_inline_value || page->buffer_count % 2 == 1;
}

typedef struct mini_constant_reader mini_constant_reader;

/* Opening reads all there is, so a plan has nothing to add. */
mini_status mini_constant_open(mini_read_worker *worker, const mini_stored_page *stored,
                               mini_arena *arena, mini_constant_reader **out);
mini_status mini_constant_read(mini_read_worker *worker, const mini_constant_reader *reader,
                               mini_rows rows, const mini_target *target);

/* Tests the value once. `rows` may have a mask. */
mini_status mini_constant_test(const mini_constant_reader *reader, mini_rows rows,
                               const mini_page_test *test);

#endif
