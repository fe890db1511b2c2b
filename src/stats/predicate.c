/* Hosts disagree on NaN (unordered, or greatest) and on -0.0 (equal to 0.0, or below it). A zone is
 * kept if a row of it could match under any of these, or after the rounding of stats/loose.h. */
#include "stats/predicate.h"

#include <math.h>

#include "base/error.h"
#include "base/sort.h"
#include "io/fetch.h"
#include "stats/loose.h"
#include "stats/number.h"
#include "stats/zone.h"

/* Both are numbers, or both are bytes. */
static int compare(const mini_value *a, const mini_value *b) {
  if (a->kind == MINI_VALUE_BYTES) return mini_compare_bytes(a->as_bytes, b->as_bytes);
  return mini_compare_numbers(a, b);
}

/* The same, with -0.0 below 0. */
static int compare_strictly(const mini_value *a, const mini_value *b) {
  int result = compare(a, b);
  return result ? result : (int)mini_is_negative_zero(b) - (int)mini_is_negative_zero(a);
}

static mini_status check_value(const mini_value *value, mini_order order, mini_error *err) {
  if (value->kind == MINI_VALUE_NONE) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "nothing can be compared with a null; use IS NULL or IS NOT NULL");
  }
  if (value->kind < MINI_VALUE_NONE || value->kind > MINI_VALUE_DECIMAL) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a value has the unknown kind %d", value->kind);
  }
  bool is_bytes = value->kind == MINI_VALUE_BYTES;
  size_t size = value->as_bytes.size;
  if (value->kind == MINI_VALUE_DECIMAL && (size == 0 || size > MINI_DECIMAL_BYTES)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a decimal has %zu bytes, not 1 to 32", size);
  }
  if ((is_bytes || value->kind == MINI_VALUE_DECIMAL) && size > 0 && !value->as_bytes.data) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the %zu bytes of a value are NULL", size);
  }
  if (order.kind == MINI_ORDER_NONE || is_bytes == (order.kind == MINI_ORDER_BYTES)) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "%s",
                   is_bytes ? "it holds numbers, and cannot be compared with a string or bytes"
                            : "it holds strings or bytes, and cannot be compared with a number");
}

static mini_status check_predicate(const mini_predicate *predicate, mini_order order,
                                   mini_error *err) {
  int32_t op = predicate->op;
  size_t count = predicate->value_count;
  if (op < MINI_EQUAL || op > MINI_IS_NOT_NULL) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the operator %d is unknown", op);
  }
  if (op != MINI_IN && count != (op < MINI_IN)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "%s, but was given %zu",
                     op < MINI_IN ? "a comparison takes one value" : "a null test takes no value",
                     count);
  }
  if (count > 0 && !predicate->values) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the list of %zu values is NULL", count);
  }
  for (size_t i = 0; i < count; i++) MINI_TRY(check_value(&predicate->values[i], order, err));
  return MINI_OK;
}

/* Doubles are rounded by a rule of their own, so they are sorted, and searched, after the rest. */
static int compare_values(const void *left, const void *right) {
  const mini_value *a = left;
  const mini_value *b = right;
  int doubles = (a->kind == MINI_VALUE_DOUBLE) - (b->kind == MINI_VALUE_DOUBLE);
  return doubles ? doubles : compare(a, b);
}

static bool is_marked_uuid(const mini_field *field) {
  const mini_bytes *name = mini_field_metadata(field, "ARROW:extension:name");
  return name && mini_compare_bytes(*name, (mini_bytes){(const uint8_t *)"arrow.uuid", 10}) == 0;
}

/* Against a column of 16 bytes, the text of a UUID stands for its bytes. */
static mini_status read_uuid(const mini_field *field, mini_arena *arena, mini_value *value,
                             mini_error *err) {
  if (value->as_bytes.size == MINI_UUID_BYTES) return MINI_OK;
  uint8_t *bytes = mini_arena_array(arena, MINI_UUID_BYTES, 1);
  if (!bytes) return mini_arena_failure(arena);
  if (mini_parse_uuid(value->as_bytes, bytes)) {
    value->as_bytes = (mini_bytes){bytes, MINI_UUID_BYTES};
  } else if (is_marked_uuid(field)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "it holds UUIDs, and a value is neither 16 bytes nor the text of one");
  }
  return MINI_OK;
}

mini_status mini_zone_filter_prepare(const mini_predicate *predicate, const mini_field *field,
                                     mini_arena *arena, mini_zone_filter *out, mini_error *err) {
  size_t count = predicate->value_count;
  *out = (mini_zone_filter){mini_order_of(field), predicate->op, predicate->values, count, 0};
  MINI_TRY(check_predicate(predicate, out->order, err));
  /* Some hosts rank an ordered dictionary's values by their places in it, which no bound tells. */
  bool ranks = predicate->op >= MINI_LESS && predicate->op <= MINI_GREATER_EQUAL;
  if (ranks && field->kind == MINI_KIND_DICTIONARY && field->ordered) out->op = MINI_IS_NOT_NULL;
  if (count == 0 || out->order.kind == MINI_ORDER_NONE) return MINI_OK;
  mini_value *sorted = mini_arena_array(arena, count, sizeof *sorted);
  if (!sorted) return mini_arena_failure(arena);
  memcpy(sorted, predicate->values, count * sizeof *sorted);
  bool may_be_uuids = out->order.kind == MINI_ORDER_BYTES && out->order.width == MINI_UUID_BYTES;
  for (size_t i = 0; i < count; i++) {
    if (may_be_uuids) MINI_TRY(read_uuid(field, arena, &sorted[i], err));
    out->double_count += sorted[i].kind == MINI_VALUE_DOUBLE;
  }
  out->values = sorted;
  return mini_sort(arena->context, sorted, count, sizeof *sorted, compare_values);
}

/* One end of a zone. Here and below, a bound that is not known is NULL. */
typedef struct zone_end {
  mini_value value;
  mini_bytes stored; /* empty for the NaN that stands for a zone's NaNs */
} zone_end;

static bool may_round_to(const mini_zone_filter *filter, const mini_value *value,
                         const zone_end *end) {
  return value->kind != MINI_VALUE_BYTES && end->stored.size > 0 &&
         mini_may_round_to(filter->order, value, end->stored);
}

static bool may_be_at_least(const mini_zone_filter *filter, const mini_value *value,
                            const zone_end *min) {
  return !min || compare(value, &min->value) >= 0 || may_round_to(filter, value, min);
}

static bool may_be_at_most(const mini_zone_filter *filter, const mini_value *value,
                           const zone_end *max) {
  return !max || compare(value, &max->value) <= 0 || may_round_to(filter, value, max);
}

static bool has_value_between(const mini_zone_filter *filter, const mini_value *values,
                              size_t count, const zone_end *min, const zone_end *max) {
  size_t first = 0; /* the first value that is not below `min` */
  for (size_t span = count; span > 0; span /= 2) {
    if (!may_be_at_least(filter, &values[first + span / 2], min)) {
      first += span / 2 + 1;
      span--;
    }
  }
  return first < count && may_be_at_most(filter, &values[first], max);
}

/* Rounding can make two numbers equal, but cannot swap them, so it adds no row to <, > or !=. But
 * against a decimal a double may also stand for its shortest text, on either side of itself. */
static bool may_lie(const mini_zone_filter *filter, const zone_end *end, int side) {
  if (!end || compare_strictly(&end->value, filter->values) * side > 0) return true;
  return filter->order.kind == MINI_ORDER_DECIMAL && may_round_to(filter, filter->values, end);
}

static bool span_may_match(const mini_zone_filter *filter, const zone_end *min,
                           const zone_end *max) {
  const mini_value *values = filter->values;
  size_t others = filter->value_count - filter->double_count;
  switch (filter->op) {
    case MINI_NOT_EQUAL: return may_lie(filter, min, -1) || may_lie(filter, max, 1);
    case MINI_LESS: return may_lie(filter, min, -1);
    case MINI_LESS_EQUAL: return may_be_at_least(filter, values, min);
    case MINI_GREATER: return may_lie(filter, max, 1);
    case MINI_GREATER_EQUAL: return may_be_at_most(filter, values, max);
    default:
      return has_value_between(filter, values, others, min, max) ||
             (filter->double_count > 0 &&
              has_value_between(filter, values + others, filter->double_count, min, max));
  }
}

static bool zone_may_match(const mini_zone_filter *filter, const mini_zone *zone) {
  if (filter->op == MINI_IS_NULL) return zone->nulls > 0;
  if (zone->nulls == zone->values) return false;
  if (filter->op == MINI_IS_NOT_NULL || filter->order.kind == MINI_ORDER_NONE) return true;
  if (zone->nans > 0 && filter->order.kind == MINI_ORDER_FLOAT) {
    zone_end nan = {.value = {.kind = MINI_VALUE_DOUBLE, .as_double = NAN}};
    if (filter->op == MINI_NOT_EQUAL || span_may_match(filter, &nan, &nan)) return true;
  }
  if (mini_zone_ordered(zone) == 0) return false;
  zone_end min = {.stored = zone->min.bytes};
  zone_end max = {.stored = zone->max.bytes};
  if (zone->min.known) min.value = mini_order_value(filter->order, min.stored);
  if (zone->max.known) max.value = mini_order_value(filter->order, max.stored);
  return span_may_match(filter, zone->min.known ? &min : NULL, zone->max.known ? &max : NULL);
}

mini_status mini_zone_filter_exclude(const mini_zone_filter *filter, mini_bytes zones,
                                     uint64_t rows, mini_buffer *excluded, mini_error *err) {
  mini_zone_cursor cursor = mini_zone_cursor_of(filter->order, zones, rows);
  while (cursor.rows.stop < rows) {
    MINI_TRY(mini_zone_next(&cursor, err));
    if (!zone_may_match(filter, &cursor.zone)) MINI_TRY(mini_ranges_push(excluded, cursor.rows));
  }
  return MINI_OK;
}
