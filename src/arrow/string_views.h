/* Strings and binary values that are exported as Arrow's view types.
 *
 * A view is 16 bytes: a length, then either the value itself if it has at most 12 bytes, or its
 * first 4 bytes, the number of a buffer and a place in it. So views can point into a page's
 * dictionary, or into bytes that were just decoded, with no copy.
 *
 * Such a field keeps its plain type inside the library, and its array starts in the plain form. In
 * the *view form* the array's `offsets` hold the views, its `data` is empty, and its `shared` keeps
 * the buffers alive. It can then be looked at as a mini_view, which has no `offsets`, but only the
 * functions here can append to it. Exporting converts whatever is still plain. */
#ifndef MINI_ARROW_STRING_VIEWS_H
#define MINI_ARROW_STRING_VIEWS_H

#include "arrow/array.h"

static inline bool mini_field_gives_views(const mini_field *field) {
  return field->as_views && field->kind == MINI_KIND_BINARY &&
         !(field->parent && field->parent->kind == MINI_KIND_DICTIONARY);
}

static inline bool mini_array_has_views(const mini_array *array) {
  return array->shared && array->field->kind == MINI_KIND_BINARY;
}

/* Puts a binary array in the view form, if it is not. Its text must have been checked. These give
 * MINI_TOO_BIG for a buffer that 32 bits cannot span. After a failure this one can be called again.
 */
mini_status mini_array_make_views(mini_array *array);

/* Appends the values of `strings`, a plain binary array, to an array in the view form. The second
 * form picks them by `count` numbers, which are in range. Both leave the validity alone. */
mini_status mini_array_append_views(mini_array *array, mini_shared_array *strings);
mini_status mini_array_gather_views(mini_array *array, mini_shared_array *strings,
                                    const uint32_t *numbers, uint64_t count);

/* Fills in what a view of an array in the view form has beside its length and validity. */
void mini_views_describe(const mini_array *array, mini_view *view);

/* Gives the list of buffers that Arrow wants, which lies in the array's `shared`, and its length.
 */
const void **mini_views_export(mini_array *array, int64_t *count);

#endif
