/* Zones as bytes, and many zones as one. */
#include "stats/zone.h"

#include "base/cursor.h"
#include "base/error.h"
#include "stats/statistics.h"

enum {
  HAS_MIN = 1,
  HAS_MAX = 2,
  MIN_IS_CUT = 4,
  MAX_IS_CUT = 8,
  HAS_NULLS = 16,
  HAS_NANS = 32,
  KNOWN_FLAGS = 63
};

static uint8_t *put_bound(mini_order order, mini_bound bound, uint8_t *at) {
  if (!bound.known) return at;
  assert(bound.bytes.size <= MINI_BOUND_BYTES);
  if (order.kind == MINI_ORDER_BYTES) *at++ = (uint8_t)bound.bytes.size;
  mini_copy(at, bound.bytes.data, bound.bytes.size);
  return at + bound.bytes.size;
}

mini_status mini_zone_write(mini_order order, const mini_zone *zone, mini_buffer *out) {
  uint8_t bytes[1 + 3 * 10 + 2 * (1 + MINI_BOUND_BYTES)];
  bytes[0] = (uint8_t)((zone->min.known ? HAS_MIN : 0) | (zone->max.known ? HAS_MAX : 0) |
                       (zone->min.cut ? MIN_IS_CUT : 0) | (zone->max.cut ? MAX_IS_CUT : 0) |
                       (zone->nulls ? HAS_NULLS : 0) | (zone->nans ? HAS_NANS : 0));
  uint8_t *at = mini_put_varint(bytes + 1, zone->values);
  if (zone->nulls) at = mini_put_varint(at, zone->nulls);
  if (zone->nans) at = mini_put_varint(at, zone->nans);
  at = put_bound(order, zone->min, at);
  at = put_bound(order, zone->max, at);
  return mini_buffer_append(out, bytes, (size_t)(at - bytes));
}

static bool take_bound(mini_order order, mini_bytes *rest, mini_bound *bound) {
  if (!bound->known) return true;
  uint64_t size = order.width;
  if (order.kind == MINI_ORDER_BYTES && !mini_cursor_uint(rest, 1, &size)) return false;
  return order.kind != MINI_ORDER_NONE && size <= MINI_BOUND_BYTES &&
         mini_cursor_bytes(rest, size, &bound->bytes);
}

static bool take_zone(mini_order order, mini_bytes *rest, mini_zone *zone) {
  uint64_t flags = 0;
  if (!mini_cursor_uint(rest, 1, &flags) || flags > KNOWN_FLAGS) return false;
  *zone = (mini_zone){.min = {.known = flags & HAS_MIN, .cut = flags & MIN_IS_CUT},
                      .max = {.known = flags & HAS_MAX, .cut = flags & MAX_IS_CUT}};
  return mini_cursor_varint(rest, &zone->values) &&
         (!(flags & HAS_NULLS) || mini_cursor_varint(rest, &zone->nulls)) &&
         (!(flags & HAS_NANS) || mini_cursor_varint(rest, &zone->nans)) &&
         take_bound(order, rest, &zone->min) && take_bound(order, rest, &zone->max);
}

mini_status mini_zone_read(mini_order order, mini_bytes *rest, uint64_t most_values, mini_zone *out,
                           mini_error *err) {
  size_t left = rest->size;
  if (!take_zone(order, rest, out)) {
    return mini_fail(err, MINI_CORRUPT, "the statistics are malformed %zu bytes before their end",
                     left);
  }
  if (out->values == 0 || out->values > most_values || out->nulls > out->values ||
      out->nans > out->values - out->nulls) {
    return mini_fail(err, MINI_CORRUPT,
                     "the statistics claim %" PRIu64 " values, %" PRIu64 " nulls and %" PRIu64
                     " NaNs where %" PRIu64 " rows are left",
                     out->values, out->nulls, out->nans, most_values);
  }
  return MINI_OK;
}

mini_status mini_zone_next(mini_zone_cursor *cursor, mini_error *err) {
  uint64_t row = cursor->rows.stop;
  if (cursor->rest.size == 0) {
    return mini_fail(err, MINI_CORRUPT, "the statistics cover %" PRIu64 " rows of %" PRIu64, row,
                     cursor->total);
  }
  MINI_TRY(mini_zone_read(cursor->order, &cursor->rest, cursor->total - row, &cursor->zone, err));
  cursor->rows = (mini_range){row, row + cursor->zone.values};
  if (cursor->rows.stop < cursor->total || cursor->rest.size == 0) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "the statistics go on past the column's %" PRIu64 " rows",
                   cursor->total);
}

/* `outward` is -1 for a minimum and 1 for a maximum. An unknown bound is the widest of all. */
static mini_bound wider(mini_order order, mini_bound a, mini_bound b, int outward) {
  if (!a.known || !b.known) return (mini_bound){0};
  int lead = outward * mini_order_compare(order, a.bytes, b.bytes);
  return lead > 0 || (lead == 0 && !a.cut) ? a : b;
}

static mini_status fold(mini_order order, mini_bytes zones, mini_zone *total, mini_error *err) {
  *total = (mini_zone){0};
  while (zones.size > 0) {
    mini_zone zone;
    MINI_TRY(mini_zone_read(order, &zones, UINT64_MAX - total->values, &zone, err));
    if (mini_zone_ordered(&zone) > 0) {
      bool first = mini_zone_ordered(total) == 0;
      total->min = first ? zone.min : wider(order, total->min, zone.min, -1);
      total->max = first ? zone.max : wider(order, total->max, zone.max, 1);
    }
    total->values += zone.values;
    total->nulls += zone.nulls;
    total->nans += zone.nans;
  }
  return MINI_OK;
}

mini_status mini_zones_fold(const mini_field *field, mini_buffer *zones, mini_error *err) {
  if (zones->size == 0) return MINI_OK;
  mini_order order = mini_order_of(field);
  mini_zone total;
  MINI_TRY(fold(order, mini_buffer_bytes(zones), &total, err));
  zones->size = 0;
  return mini_zone_write(order, &total, zones);
}

static mini_status export_bound(mini_order order, mini_bound bound, mini_arena *arena,
                                mini_value *out) {
  *out = bound.known ? mini_order_value(order, bound.bytes) : (mini_value){0};
  if (!out->as_bytes.data) return MINI_OK;
  out->as_bytes.data = mini_arena_copy(arena, bound.bytes.data, bound.bytes.size);
  return out->as_bytes.data ? MINI_OK : mini_arena_failure(arena);
}

mini_status mini_zones_summarize(const mini_field *field, mini_bytes zones, mini_arena *arena,
                                 mini_column_statistics *out, mini_error *err) {
  mini_order order = mini_order_of(field);
  mini_zone total;
  MINI_TRY(fold(order, zones, &total, err));
  out->values = total.values;
  out->nulls = total.nulls;
  out->nans = total.nans;
  out->exact = total.min.known && total.max.known && !total.min.cut && !total.max.cut;
  MINI_TRY(export_bound(order, total.min, arena, &out->min));
  return export_bound(order, total.max, arena, &out->max);
}
