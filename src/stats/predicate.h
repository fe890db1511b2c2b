/* Which zones of a column a predicate rules out. */
#ifndef MINI_STATS_PREDICATE_H
#define MINI_STATS_PREDICATE_H

#include "base/buffer.h"
#include "stats/order.h"

/* A predicate that has been checked against its field. */
typedef struct mini_zone_filter {
  mini_order order;
  int32_t op;
  const mini_value *values; /* those that are not doubles, ascending, then the doubles, ascending */
  size_t value_count;
  size_t double_count;
} mini_zone_filter;

/* Refuses a predicate that makes no sense for `field`. The filter points into `arena`, and to the
 * predicate's values. */
mini_status mini_zone_filter_prepare(const mini_predicate *predicate, const mini_field *field,
                                     mini_arena *arena, mini_zone_filter *out, mini_error *err);

/* Appends to `excluded` a mini_range for each run of rows that cannot match. `zones` are untrusted,
 * and must cover exactly `rows`. */
mini_status mini_zone_filter_exclude(const mini_zone_filter *filter, mini_bytes zones,
                                     uint64_t rows, mini_buffer *excluded, mini_error *err);

#endif
