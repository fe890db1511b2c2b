/* The writer's own copies of the dictionaries of one Arrow dictionary field.
 *
 * Batch after batch usually brings the same dictionary, or the same with more entries at its end.
 * One copy then serves them all, and grows in place. Its address therefore tells later steps which
 * rows share a dictionary. */
#ifndef MINI_WRITE_DICTIONARIES_H
#define MINI_WRITE_DICTIONARIES_H

#include "arrow/array.h"
#include "primitive/gather.h"

typedef struct mini_dictionary_copy {
  mini_array *array;
  mini_view view;
  struct mini_dictionary_copy *older;
} mini_dictionary_copy;

/* Ready when zeroed, but for `field`. */
typedef struct mini_dictionaries {
  const mini_field *field;
  mini_dictionary_copy *latest;
  mini_view source; /* the host's memory that `latest` was last matched with; it may be gone */
  mini_stored_entries stored;
} mini_dictionaries;

/* Checks the dictionary of `keys`, and points `keys` at a copy of it. `slots` of the keys have been
 * checked. With `source_intact`, the memory of the batch before is still as it was. `*added` grows
 * by the bytes that were copied. */
mini_status mini_dictionaries_take(mini_context *context, mini_dictionaries *self, mini_view *keys,
                                   mini_range slots, bool source_intact, uint64_t *added,
                                   mini_error *err);

/* The bytes of the latest copy. */
uint64_t mini_dictionaries_size(const mini_dictionaries *self);

/* Frees the copies that only encoded rows needed. The second function frees all. */
void mini_dictionaries_trim(mini_context *context, mini_dictionaries *self);
void mini_dictionaries_free(mini_context *context, mini_dictionaries *self);

#endif
