/* Hosts disagree on NaN (unordered, or greatest) and on -0.0 (equal to 0.0, or below it). A zone is
 * kept if a row of it could match under any of these. */
#include "stats/predicate.h"

#include <math.h>

#include "base/error.h"
#include "io/fetch.h"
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

/* A merge sort, with room for half of the values in `spare`. */
static void sort_values(mini_value *values, size_t count, mini_value *spare) {
  if (count < 2) return;
  size_t half = count / 2;
  sort_values(values, half, spare);
  sort_values(values + half, count - half, spare);
  memcpy(spare, values, half * sizeof *values);
  for (size_t left = 0, right = half, to = 0; left < half; to++) {
    bool from_right = right < count && compare(&values[right], &spare[left]) < 0;
    values[to] = from_right ? values[right++] : spare[left++];
  }
}

mini_status mini_filter_prepare(const mini_predicate *predicate, const mini_field *field,
                                mini_arena *arena, mini_filter *out, mini_error *err) {
  size_t count = predicate->value_count;
  *out = (mini_filter){mini_order_of(field), predicate->op, predicate->values, count};
  MINI_TRY(check_predicate(predicate, out->order, err));
  /* Some hosts rank an ordered dictionary's values by their places in it, which no bound tells. */
  bool ranks = predicate->op >= MINI_LESS && predicate->op <= MINI_GREATER_EQUAL;
  if (ranks && field->kind == MINI_KIND_DICTIONARY && field->ordered) out->op = MINI_IS_NOT_NULL;
  if (count < 2 || out->order.kind == MINI_ORDER_NONE) return MINI_OK;
  mini_value *sorted = mini_arena_array(arena, mini_add(count, count / 2), sizeof *sorted);
  if (!sorted) return mini_arena_failure(arena);
  memcpy(sorted, predicate->values, count * sizeof *sorted);
  sort_values(sorted, count, sorted + count);
  out->values = sorted;
  return MINI_OK;
}

/* Here and below, a bound that is not known is NULL. */
static bool has_value_between(const mini_filter *filter, const mini_value *min,
                              const mini_value *max) {
  size_t first = 0; /* the first value that is not below `min` */
  for (size_t span = min ? filter->value_count : 0; span > 0; span /= 2) {
    if (compare(&filter->values[first + span / 2], min) < 0) {
      first += span / 2 + 1;
      span--;
    }
  }
  return first < filter->value_count && (!max || compare(&filter->values[first], max) <= 0);
}

static bool span_may_match(const mini_filter *filter, const mini_value *min,
                           const mini_value *max) {
  const mini_value *value = filter->values;
  switch (filter->op) {
    case MINI_NOT_EQUAL:
      return !min || !max || compare_strictly(min, value) != 0 || compare_strictly(max, value) != 0;
    case MINI_LESS: return !min || compare_strictly(min, value) < 0;
    case MINI_LESS_EQUAL: return !min || compare(min, value) <= 0;
    case MINI_GREATER: return !max || compare_strictly(max, value) > 0;
    case MINI_GREATER_EQUAL: return !max || compare(max, value) >= 0;
    default: return has_value_between(filter, min, max);
  }
}

static bool zone_may_match(const mini_filter *filter, const mini_zone *zone) {
  if (filter->op == MINI_IS_NULL) return zone->nulls > 0;
  if (zone->nulls == zone->values) return false;
  if (filter->op == MINI_IS_NOT_NULL || filter->order.kind == MINI_ORDER_NONE) return true;
  if (zone->nans > 0 && filter->order.kind == MINI_ORDER_FLOAT) {
    mini_value nan = {.kind = MINI_VALUE_DOUBLE, .as_double = NAN};
    if (filter->op == MINI_NOT_EQUAL || span_may_match(filter, &nan, &nan)) return true;
  }
  if (mini_zone_ordered(zone) == 0) return false;
  mini_value min = {0};
  mini_value max = {0};
  if (zone->min.known) min = mini_order_value(filter->order, zone->min.bytes);
  if (zone->max.known) max = mini_order_value(filter->order, zone->max.bytes);
  return span_may_match(filter, zone->min.known ? &min : NULL, zone->max.known ? &max : NULL);
}

mini_status mini_filter_exclude(const mini_filter *filter, mini_bytes zones, uint64_t rows,
                                mini_buffer *excluded, mini_error *err) {
  uint64_t row = 0;
  while (zones.size > 0) {
    mini_zone zone;
    MINI_TRY(mini_zone_read(filter->order, &zones, rows - row, &zone, err));
    if (!zone_may_match(filter, &zone)) {
      MINI_TRY(mini_ranges_push(excluded, (mini_range){row, row + zone.values}));
    }
    row += zone.values;
  }
  if (row == rows) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "the statistics cover %" PRIu64 " rows of %" PRIu64, row,
                   rows);
}
