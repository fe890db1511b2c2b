/* Statistics of a column: for each zone, a run of its values, their bounds and how many are null.
 */
#ifndef MINI_STATS_STATISTICS_H
#define MINI_STATS_STATISTICS_H

#include "arrow/rope.h"
#include "base/buffer.h"

/* Appends the serialised zones of `values`, a leaf of any kind, to `zones`. The zones of
 * consecutive runs of a column are simply joined. Here validity counts: it is null wherever the
 * leaf or a struct around it is. `values` may be the host's memory, but is not of a view type. A
 * dictionary's values have no nulls. A type without an order gets counts alone. */
mini_status mini_zones_append(mini_context *context, const mini_rope *values, mini_buffer *zones);

/* The same for values that are also known as `indices`, of `width` bytes each, into `items`. */
mini_status mini_zones_append_indexed(mini_context *context, const mini_rope *values,
                                      const mini_view *items, const uint8_t *indices, size_t width,
                                      mini_buffer *zones);

/* Folds zones into `values`, `nulls`, `nans`, `min`, `max` and `exact`. Bytes lie in `arena`. */
mini_status mini_zones_summarize(const mini_field *field, mini_bytes zones, mini_arena *arena,
                                 mini_column_statistics *out, mini_error *err);

/* Replaces zones by a single one that covers them, for a column whose zones are not stored. */
mini_status mini_zones_fold(const mini_field *field, mini_buffer *zones, mini_error *err);

#endif
