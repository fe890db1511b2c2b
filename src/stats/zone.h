/* One zone, and its bytes:
 *
 *   flags   u8: 1 has a minimum, 2 has a maximum, 4 and 8 these are cut, 16 has nulls, 32 has NaNs
 *   values  varint, at least 1
 *   nulls   varint, if flagged
 *   nans    varint, if flagged
 *   min     if flagged: a number's own bytes, or a u8 size and that many bytes
 *   max     the same */
#ifndef MINI_STATS_ZONE_H
#define MINI_STATS_ZONE_H

#include "base/buffer.h"
#include "stats/order.h"

enum { MINI_ZONE_VALUES = 8192, MINI_BOUND_BYTES = 64 };

typedef struct mini_bound {
  bool known;
  bool cut; /* it is not one of the values, but lies beyond them */
  mini_bytes bytes;
} mini_bound;

typedef struct mini_zone {
  uint64_t values; /* nulls and NaNs included */
  uint64_t nulls;
  uint64_t nans;
  mini_bound min; /* of the other values */
  mini_bound max;
} mini_zone;

/* The values that are neither null nor NaN. */
static inline uint64_t mini_zone_ordered(const mini_zone *zone) {
  return zone->values - zone->nulls - zone->nans;
}

/* Appends a zone, whose bounds are at most MINI_BOUND_BYTES long. They may lie in the spare room of
 * `out`. */
mini_status mini_zone_write(mini_order order, const mini_zone *zone, mini_buffer *out);

/* Takes a zone of at most `most_values` off the front of untrusted bytes; its bounds lie in them.
 */
mini_status mini_zone_read(mini_order order, mini_bytes *rest, uint64_t most_values, mini_zone *out,
                           mini_error *err);

/* A place among the untrusted zones of a column, which must cover exactly its rows. */
typedef struct mini_zone_cursor {
  mini_order order;
  mini_bytes rest;
  uint64_t total;  /* rows of the column */
  mini_zone zone;  /* zeroed before the first */
  mini_range rows; /* of `zone` */
} mini_zone_cursor;

static inline mini_zone_cursor mini_zone_cursor_of(mini_order order, mini_bytes zones,
                                                   uint64_t rows) {
  return (mini_zone_cursor){.order = order, .rest = zones, .total = rows};
}

/* Moves to the next zone. There is one as long as `rows` ends before `total`. */
mini_status mini_zone_next(mini_zone_cursor *cursor, mini_error *err);

#endif
