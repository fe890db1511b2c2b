/* Puts a decoded batch into the order and the shape that were asked for. */
#ifndef MINI_FILE_REARRANGE_H
#define MINI_FILE_REARRANGE_H

#include "arrow/array.h"
#include "file/selection.h"

/* Appends to `to` the rows of `slice` in its own order, from `from`, which holds them sorted. `to`
 * may have fewer fields. Dictionaries are moved, not copied. */
mini_status mini_rearrange(mini_array *from, const mini_slice *slice, mini_array *to);

#endif
