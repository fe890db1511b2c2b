/* Hands decoded arrays to the host, once they are known to be valid Arrow. */
#ifndef MINI_ARROW_EXPORT_H
#define MINI_ARROW_EXPORT_H

#include "arrow/array.h"

/* The two checks that decoders leave to their caller; each gives MINI_CORRUPT, naming the field. */

/* That the strings in and below `array` are UTF-8. What a null hides is mended instead. */
mini_status mini_array_check_text(mini_array *array, mini_error *err);

/* That lengths agree throughout a batch, and that nulls are only where the schema allows. A null
 * that merely repeats its parent's is dropped from a field that is not nullable. */
mini_status mini_array_check_shape(mini_array *root, mini_error *err);

/* Moves the buffers of a tree into `out`, which keeps their context alive, and gives its arrays
 * their original types. That draws on the tree's budget, so it may give MINI_TOO_BIG. The tree is
 * still the caller's to free, or after a failure to export again. */
mini_status mini_array_export(mini_array *root, struct ArrowArray *out, mini_error *err);

#endif
