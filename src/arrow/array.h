/* An Arrow array under construction, with a child for each of its field's. Decoders append straight
 * to its buffers, which are then exported without a copy.
 *
 * An array's validity and its values grow apart, since levels give the one and a codec the other.
 * Whoever appends values advances `length`; by the end `validity.count` must equal it. */
#ifndef MINI_ARROW_ARRAY_H
#define MINI_ARROW_ARRAY_H

#include "arrow/view.h"

typedef struct mini_array {
  const mini_field *field;
  uint64_t length;
  mini_validity validity; /* of MINI_KIND_NULL: only counted, as if valid */
  mini_buffer offsets;    /* empty, or length + 1 of the field's width, the first being 0 */
  mini_buffer data;       /* bits, values, keys or bytes */
  struct mini_array *parent;
  struct mini_array *children;
  /* A dictionary's values, if they are shared; the child is then empty. For strings, see
   * arrow/string_views.h. */
  struct mini_shared_array *shared;
  /* Of a fixed list of structs: how many entries of its current slot the levels have given. */
  uint32_t elements_seen;
  bool restored; /* see arrow/restore.h */
} mini_array;

/* An empty tree for `field`, whose buffers all draw on `budget` unless that is NULL. */
mini_status mini_array_create(mini_context *context, const mini_field *field, mini_budget *budget,
                              mini_array **out);
void mini_array_free(mini_array *root); /* accepts NULL */

/* Exchanges what two arrays hold themselves. Each keeps its field, its parent and its children. */
void mini_array_swap_contents(mini_array *a, mini_array *b);

/* Empties an array and those below it, keeping their memory. */
void mini_array_clear(mini_array *array);

/* Makes room for `count` more offsets of a binary array or list, after the leading 0. The caller
 * writes them at mini_buffer_end(&array->offsets), and advances that buffer's size. */
mini_status mini_array_reserve_offsets(mini_array *array, uint64_t count);

/* Makes room for `times` as many values again as a leaf holds, if its budget allows. That saves
 * copying them at each doubling. */
mini_status mini_array_reserve_like(mini_array *leaf, double times);

/* Whether `some` rows are enough to judge the size of `all` by. */
static inline bool mini_is_fair_sample(uint64_t some, uint64_t all) { return some > all / 32; }

/* The same for a leaf that holds `done` rows of `total`, if those are a fair sample. */
mini_status mini_array_anticipate(mini_array *leaf, uint64_t done, uint64_t total);

/* MINI_TOO_BIG if the array's offsets cannot reach `end`. */
static inline mini_status mini_array_check_reach(const mini_array *array, uint64_t end) {
  return array->field->width == 4 && end > INT32_MAX ? MINI_TOO_BIG : MINI_OK;
}

/* Appends one value to a MINI_KIND_FIXED or MINI_KIND_BINARY array. Leaves its validity alone. */
mini_status mini_array_append_value(mini_array *array, mini_bytes value);

/* Appends `count` slots of zeros, empty strings or empty lists, to stand under nulls. It leaves the
 * array's own validity alone; the slots of a struct's or fixed list's children are valid. */
mini_status mini_array_append_filler(mini_array *array, uint64_t count);

/* Appends `slots` of a view of the same type, whole: validity, values and children. Of a dictionary
 * only the keys are copied. The second form leaves the array's own validity alone. */
mini_status mini_array_append(mini_array *array, const mini_view *from, mini_range slots);
mini_status mini_array_append_values(mini_array *array, const mini_view *from, mini_range slots);

/* Replaces what lies under the nulls of a leaf by zeros or empty strings, children included. */
void mini_array_blank_nulls(mini_array *array);

/* Views the array as it is now. `views` has room for field->node_count, and the first is the
 * result. The second form is for an array that has no children. */
mini_view *mini_array_view(const mini_array *array, mini_view *views);
mini_view mini_array_flat_view(const mini_array *array);

/* Whether a slot is null, itself or through the structs and fixed lists around it. */
bool mini_array_is_null(const mini_array *array, uint64_t slot);

/* The bytes of Arrow data in the array and below it. */
uint64_t mini_array_size(const mini_array *array);

/* A finished array without children or nulls, held by several owners: a page's dictionary. It keeps
 * its context alive. `array.field` is its own copy, which outlives the file but for what it points
 * to. */
typedef struct mini_shared_array {
  atomic_uint_fast64_t references;
  mini_array array;
  mini_field field;
  mini_buffer parts; /* pointers to other shared arrays, which it holds */
} mini_shared_array;

mini_status mini_shared_array_create(mini_context *context, const mini_field *field,
                                     mini_shared_array **out);
mini_shared_array *mini_shared_array_retain(mini_shared_array *shared);
void mini_shared_array_release(mini_shared_array *shared); /* accepts NULL */

#endif
