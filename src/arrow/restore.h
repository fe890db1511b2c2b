/* Gives arrays their original types back, just before they are exported: see arrow/original.h. */
#ifndef MINI_ARROW_RESTORE_H
#define MINI_ARROW_RESTORE_H

#include "arrow/array.h"

/* Rewrites each array of a whole, valid tree that has an original type, and marks it `restored`.
 * Such an array keeps its field, but its buffers are those of the original type. A value that does
 * not fit that type gives MINI_CORRUPT. After any failure the call can be made again. It also
 * puts strings that are exported as views in that form. */
mini_status mini_array_restore(mini_array *root, mini_error *err);

#endif
