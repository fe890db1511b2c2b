/* Checked views of the host's arrays. Faults give MINI_INVALID_ARGUMENT, naming the field. */
#ifndef MINI_ARROW_IMPORT_H
#define MINI_ARROW_IMPORT_H

#include "arrow/view.h"

/* Views a batch, checking only its shape. `views` has room for root->node_count, and the first is
 * the result. */
mini_status mini_view_import(const mini_field *root, const struct ArrowArray *batch,
                             mini_view *views, mini_error *err);

/* The same for an array of any field, which may hold nulls. */
mini_status mini_view_import_array(const mini_field *field, const struct ArrowArray *array,
                                   mini_view *views, mini_error *err);

/* Whether mini_view_bytes() stays inside the buffers for a valid slot of such a view. */
bool mini_view_bytes_are_inside(const mini_view *view, uint64_t slot);

/* Checks all that `slots` reach: offsets, child lengths, dictionary keys, UTF-8, and nulls where
 * the field allows none. What lies under a null is not judged, though offsets must be in order even
 * there. `cpu` is a mask of MINI_CPU_*.
 *
 * A null in a child of a packed struct gives MINI_UNSUPPORTED, with that struct in `*packed`. */
mini_status mini_view_check(uint32_t cpu, const mini_view *view, mini_range slots,
                            const mini_field **packed, mini_error *err);

/* The same, but that it leaves the values of dictionaries unchecked. */
mini_status mini_view_check_rows(uint32_t cpu, const mini_view *view, mini_range slots,
                                 const mini_field **packed, mini_error *err);

#endif
