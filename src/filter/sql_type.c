#include "filter/sql_type.h"

#include "base/error.h"
#include "filter/ascii.h"
#include "filter/filter.h"
#include "filter/temporal.h"
#include "kernels/utf8.h"
#include "stats/loose.h"

#define TYPE(spelling, kind) \
  { .name = #spelling, .type = MINI_TYPE_##kind }
#define SIZED(spelling, kind, bytes) \
  { .name = #spelling, .type = MINI_TYPE_##kind, .width = (bytes) }
#define UNSIGNED(spelling, bytes) \
  { .name = #spelling, .type = MINI_TYPE_INTEGER, .width = (bytes), .is_unsigned = true }

static const mini_sql_type types[] = {SIZED(tinyint, INTEGER, 1), SIZED(smallint, INTEGER, 2),
                                      SIZED(int, INTEGER, 4),     SIZED(integer, INTEGER, 4),
                                      SIZED(bigint, INTEGER, 8),  UNSIGNED(utinyint, 1),
                                      UNSIGNED(usmallint, 2),     UNSIGNED(uinteger, 4),
                                      UNSIGNED(ubigint, 8),       SIZED(float, FLOAT, 4),
                                      SIZED(real, FLOAT, 4),      SIZED(double, FLOAT, 8),
                                      TYPE(decimal, DECIMAL),     TYPE(numeric, DECIMAL),
                                      TYPE(boolean, BOOL),        TYPE(bool, BOOL),
                                      TYPE(string, STRING),       TYPE(varchar, STRING),
                                      TYPE(text, STRING),         TYPE(binary, BINARY),
                                      TYPE(varbinary, BINARY),    TYPE(blob, BINARY),
                                      TYPE(bytea, BINARY),        TYPE(uuid, UUID),
                                      TYPE(date, DATE),           TYPE(timestamp, TIMESTAMP),
                                      TYPE(datetime, TIMESTAMP),  TYPE(timestamptz, INSTANT),
                                      TYPE(time, TIME),           TYPE(interval, DURATION)};

bool mini_sql_type_named(mini_bytes name, mini_sql_type *out) {
  for (size_t i = 0; i < MINI_COUNT_OF(types); i++) {
    if (!mini_is_word(name, types[i].name)) continue;
    *out = types[i];
    return true;
  }
  return false;
}

mini_status mini_literal_to_uuid(mini_arena *arena, mini_literal *literal, mini_error *err) {
  uint8_t *bytes = mini_arena_alloc(arena, MINI_UUID_BYTES);
  if (!bytes) return mini_arena_failure(arena);
  if (!mini_parse_uuid(mini_trim(literal->text), bytes)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "'%.*s' is not a valid UUID",
                     MINI_EXCERPT(literal->text));
  }
  literal->type = MINI_TYPE_BINARY;
  literal->text = (mini_bytes){bytes, MINI_UUID_BYTES};
  return MINI_OK;
}

static mini_status parse_number(mini_bytes text, mini_arena *arena, mini_literal *out,
                                mini_error *err) {
  mini_bytes rest = mini_trim(text);
  bool negative = mini_skip(&rest, '-');
  if (!negative) mini_skip(&rest, '+');
  if (mini_is_word(rest, "nan")) {
    *out = (mini_literal){.type = MINI_TYPE_FLOAT, .magnitude = MINI_NAN};
  } else if (mini_is_word(rest, "inf") || mini_is_word(rest, "infinity")) {
    *out = (mini_literal){.type = MINI_TYPE_FLOAT, .magnitude = MINI_INFINITE};
  } else if (rest.size > 0 && mini_number_length(rest) == rest.size) {
    MINI_TRY(mini_number_parse(rest, arena, out, err));
  } else {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "'%.*s' is not a number", MINI_EXCERPT(text));
  }
  if (negative) mini_number_negate(out);
  return MINI_OK;
}

/* Makes a string a literal of the kind that `type` asks for. */
static mini_status parse_string(mini_type type, mini_arena *arena, mini_literal *literal,
                                mini_error *err) {
  mini_bytes text = literal->text;
  if (mini_type_is_number(type)) return parse_number(text, arena, literal, err);
  if (mini_type_is_temporal(type)) return mini_temporal_parse(text, type, literal, err);
  if (type == MINI_TYPE_UUID) return mini_literal_to_uuid(arena, literal, err);
  if (type != MINI_TYPE_BOOL) return MINI_OK;
  bool truth = mini_is_word(mini_trim(text), "true");
  *literal = (mini_literal){.type = MINI_TYPE_BOOL, .truth = truth};
  if (truth || mini_is_word(mini_trim(text), "false")) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "'%.*s' is neither true nor false",
                   MINI_EXCERPT(text));
}

static bool holds_integer(const mini_sql_type *cast, const mini_literal *number) {
  mini_wide wide;
  bool exact = false;
  if (!mini_number_floor(number, 0, &wide, &exact) || !exact || !mini_wide_fits(&wide, 2)) {
    return false;
  }
  mini_int128 value = 0;
  memcpy(&value, &wide, sizeof value);
  mini_int128 stop = (mini_int128)1 << (8 * cast->width - !cast->is_unsigned);
  return value < stop && value >= (cast->is_unsigned ? 0 : -stop);
}

static bool holds_number(const mini_sql_type *cast, const mini_literal *number) {
  if (cast->type == MINI_TYPE_INTEGER) return holds_integer(cast, number);
  if (cast->type == MINI_TYPE_FLOAT) return mini_number_survives(number, cast->width);
  if (number->magnitude != MINI_FINITE) return false;
  if (cast->parameter_count == 0 || mini_number_is_zero(number)) return true;
  int64_t scale = cast->parameters[1];
  return number->exponent + scale >= 0 &&
         mini_number_whole_digits(number) + scale <= cast->parameters[0];
}

static bool holds_time(const mini_sql_type *cast, const mini_literal *literal) {
  if (cast->type == MINI_TYPE_DATE) {
    return literal->type != MINI_TYPE_INSTANT && literal->time % MINI_DAY == 0;
  }
  if (cast->parameter_count == 0 || cast->parameters[0] >= MINI_TIME_SCALE) return true;
  return literal->time % mini_power_of_ten(MINI_TIME_SCALE - cast->parameters[0]) == 0;
}

static bool holds_bytes(const mini_sql_type *cast, mini_bytes text, uint32_t cpu) {
  if (cast->type == MINI_TYPE_UUID) return text.size == MINI_UUID_BYTES;
  bool is_string = cast->type == MINI_TYPE_STRING;
  size_t length = 0;
  for (size_t i = 0; i < text.size; i++) length += !is_string || (text.data[i] & 0xc0) != 0x80;
  if (cast->parameter_count > 0 && length > (size_t)cast->parameters[0]) return false;
  return !is_string || mini_utf8_valid(cpu, text.data, text.size);
}

static mini_status check_parameters(const mini_sql_type *cast, mini_error *err) {
  unsigned most = 0;
  switch (cast->type) {
    case MINI_TYPE_DECIMAL: most = 2; break;
    case MINI_TYPE_STRING:
    case MINI_TYPE_BINARY:
    case MINI_TYPE_TIMESTAMP:
    case MINI_TYPE_INSTANT:
    case MINI_TYPE_TIME: most = 1; break;
    default: break;
  }
  if (cast->parameter_count <= most) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "the type %s takes %s in parentheses", cast->name,
                   most ? "one number" : "nothing");
}

/* The type that a literal of type `from` has after the cast. Whether a timestamp has a zone is for
 * its text to say, and a UUID is just bytes. */
static mini_type result_type(mini_type to, mini_type from) {
  if (to == MINI_TYPE_UUID) return MINI_TYPE_BINARY;
  if (to != MINI_TYPE_TIMESTAMP && to != MINI_TYPE_INSTANT) return to;
  return from == MINI_TYPE_INSTANT ? from : MINI_TYPE_TIMESTAMP;
}

mini_status mini_literal_cast(const mini_sql_type *cast, mini_arena *arena, mini_literal *literal,
                              mini_error *err) {
  MINI_TRY(check_parameters(cast, err));
  if (literal->type == MINI_TYPE_NULL) return MINI_OK;
  mini_type to = cast->type;
  if (literal->type == MINI_TYPE_STRING) MINI_TRY(parse_string(to, arena, literal, err));
  mini_type from = literal->type;
  bool holds = true;
  if (mini_type_is_number(from) && mini_type_is_number(to)) {
    holds = holds_number(cast, literal);
  } else if (mini_type_is_bytes(from) && mini_type_is_bytes(to)) {
    holds = holds_bytes(cast, literal->text, arena->context->cpu);
  } else if (mini_type_has_date(from) ? mini_type_has_date(to) : from == to) {
    holds = from == MINI_TYPE_BOOL || holds_time(cast, literal);
  } else {
    return mini_fail(err, MINI_UNSUPPORTED, "%s cannot be cast to %s", mini_type_phrase(from),
                     cast->name);
  }
  if (!holds) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the cast to %s would change the value %s",
                     cast->name, mini_literal_excerpt(literal).text);
  }
  literal->type = (uint8_t)result_type(to, from);
  if (to == MINI_TYPE_INTEGER && mini_number_is_zero(literal)) literal->negative = false;
  return MINI_OK;
}
