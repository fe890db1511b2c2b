#include "filter/domain.h"

#include "arrow/original.h"
#include "filter/filter.h"
#include "filter/sql_type.h"
#include "filter/temporal.h"
#include "meta/storage.h"
#include "stats/loose.h"

/* ---- The types of columns ---- */

/* `format` is Arrow's: "t", the kind, the unit, and for a timestamp ":" and its zone. */
static void set_temporal(const char *format, mini_domain *domain) {
  char unit = format[2];
  domain->in_days = unit == 'D';
  domain->scale = 3 * (unit == 'm') + 6 * (unit == 'u') + 9 * (unit == 'n');
  switch (format[1]) {
    case 'd': domain->type = MINI_TYPE_DATE; break;
    case 't': domain->type = MINI_TYPE_TIME; break;
    case 'D': domain->type = MINI_TYPE_DURATION; break;
    case 's':
      domain->zone = format + strlen("tsu:");
      domain->type = domain->zone[0] ? MINI_TYPE_INSTANT : MINI_TYPE_TIMESTAMP;
      break;
    default: domain->type = MINI_TYPE_OPAQUE;
  }
}

static void set_fixed(const mini_field *field, mini_domain *domain) {
  domain->width = field->width;
  domain->is_unsigned = field->number == MINI_NUMBER_UNSIGNED;
  switch (field->number) {
    case MINI_NUMBER_NONE:
      domain->type =
          field->width == MINI_UUID_BYTES && mini_field_has_extension(field, "arrow.uuid")
              ? MINI_TYPE_UUID
              : MINI_TYPE_BINARY;
      break;
    case MINI_NUMBER_FLOAT: domain->type = MINI_TYPE_FLOAT; break;
    case MINI_NUMBER_DECIMAL:
      domain->type = MINI_TYPE_DECIMAL;
      domain->scale = field->scale;
      break;
    default: domain->type = MINI_TYPE_INTEGER;
  }
  if (field->format[0] == 't') set_temporal(field->format, domain);
}

bool mini_field_is_encoded(const mini_field *field) {
  mini_original_kind original = mini_field_original(field);
  return original == MINI_ORIGINAL_INTERVAL || original == MINI_ORIGINAL_EMPTY_STRUCT ||
         original == MINI_ORIGINAL_JSON || mini_field_marked_blob(field) ||
         mini_field_has_extension(field, MINI_EXTENSION_JSON) ||
         mini_field_has_extension(field, MINI_EXTENSION_BFLOAT16);
}

mini_domain mini_domain_of(const mini_field *field) {
  mini_domain domain = {.type = MINI_TYPE_OPAQUE};
  if (mini_field_is_encoded(field)) return domain;
  switch (field->kind) {
    case MINI_KIND_NULL: domain.type = MINI_TYPE_NULL; break;
    case MINI_KIND_BOOL: domain = (mini_domain){.type = MINI_TYPE_BOOL, .width = 1}; break;
    case MINI_KIND_FIXED: set_fixed(field, &domain); break;
    case MINI_KIND_BINARY: domain.type = field->utf8 ? MINI_TYPE_STRING : MINI_TYPE_BINARY; break;
    case MINI_KIND_DICTIONARY:
      domain = mini_domain_of(field->children);
      domain.ranked = field->ordered;
      break;
    case MINI_KIND_FIXED_LIST:
    case MINI_KIND_LIST: domain.type = field->map ? MINI_TYPE_OPAQUE : MINI_TYPE_LIST; break;
    default: break;
  }
  return domain;
}

bool mini_types_comparable(mini_type a, mini_type b) {
  if (a >= MINI_TYPE_LIST || b >= MINI_TYPE_LIST) return false;
  if (mini_type_is_number(a)) return mini_type_is_number(b);
  if (mini_type_is_bytes(a)) {
    bool has_string = a == MINI_TYPE_STRING || b == MINI_TYPE_STRING;
    return mini_type_is_bytes(b) && !(has_string && (a == MINI_TYPE_UUID || b == MINI_TYPE_UUID));
  }
  if (!mini_type_has_date(a)) return a == b;
  return mini_type_has_date(b) && (a == MINI_TYPE_INSTANT) == (b == MINI_TYPE_INSTANT);
}

/* ---- Keys ---- */

static mini_key decimal_key(mini_bytes value, mini_key_room *room) {
  mini_key key = {.head = mini_decimal_head(value.data, value.size)};
  if (key.head != INT64_MIN && key.head != INT64_MAX) return key;
  size_t size = sizeof room->bytes;
  memset(room->bytes, key.head < 0 ? 0xff : 0, size);
  for (size_t i = 0; i < value.size; i++) room->bytes[size - 1 - i] = value.data[i];
  key.tail = (mini_bytes){room->bytes, size};
  return key;
}

mini_key mini_key_of(const mini_domain *domain, mini_bytes value, mini_key_room *room) {
  if (mini_type_is_bytes(domain->type)) {
    uint64_t first = 0;
    mini_copy(&first, value.data, mini_min(value.size, sizeof first));
    return (mini_key){mini_string_head(first, value.size), value};
  }
  assert(value.size == domain->width && value.size > 0);
  if (value.size > 8) return decimal_key(value, room);
  uint64_t bits = mini_load_uint(value.data, value.size);
  if (domain->type == MINI_TYPE_FLOAT) return (mini_key){.head = mini_float_head(bits, value.size)};
  if (domain->is_unsigned) return (mini_key){.head = (int64_t)bits ^ INT64_MIN};
  return (mini_key){.head = mini_sign_extend(bits, value.size)};
}

mini_bytes mini_slot_bytes(const mini_view *view, uint64_t slot) {
  static const uint8_t booleans[] = {0, 1};
  if (view->field->kind != MINI_KIND_BOOL) return mini_view_bytes(view, slot);
  return (mini_bytes){&booleans[mini_bit(view->data, view->offset + slot)], 1};
}

mini_value mini_filter_value_at(const mini_view *view, uint64_t slot) {
  mini_domain domain = mini_domain_of(view->field);
  mini_value value = {.kind = MINI_VALUE_NONE};
  if (!mini_domain_has_keys(&domain) || !mini_view_is_valid(view, slot)) return value;
  if (view->field->kind == MINI_KIND_DICTIONARY) {
    uint64_t key = mini_load_uint(mini_view_fixed(view, slot), view->field->width);
    return mini_filter_value_at(view->children, key);
  }
  value = mini_order_value(mini_order_of(view->field), mini_slot_bytes(view, slot));
  value.scale = domain.scale;
  switch (domain.type) {
    case MINI_TYPE_BOOL: value.kind = MINI_VALUE_BOOL; break;
    case MINI_TYPE_DATE:
      value.kind = domain.in_days ? MINI_VALUE_DATE : MINI_VALUE_TIMESTAMP;
      break;
    case MINI_TYPE_TIMESTAMP: value.kind = MINI_VALUE_TIMESTAMP; break;
    case MINI_TYPE_INSTANT: value.kind = MINI_VALUE_INSTANT; break;
    case MINI_TYPE_TIME: value.kind = MINI_VALUE_TIME; break;
    case MINI_TYPE_DURATION: value.kind = MINI_VALUE_DURATION; break;
    default: break;
  }
  return value;
}

/* ---- Placing literals ---- */

static mini_status give_zone(const mini_domain *domain, mini_literal *literal, mini_error *err) {
  int32_t offset = 0;
  if (!domain->zone) return MINI_OK; /* the other side is a literal too */
  if (!mini_zone_offset((mini_bytes){(const uint8_t *)domain->zone, strlen(domain->zone)},
                        &offset)) {
    literal->type = MINI_TYPE_TIMESTAMP;
    mini_temporal_text time = mini_temporal_print(literal);
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "the column's zone is %.80s, whose rules are not known here, so the time "
                     "needs its offset from UTC, as in '%s+01:00' or '%sZ'",
                     domain->zone, time.text, time.text);
  }
  literal->type = MINI_TYPE_INSTANT;
  literal->time -= offset * MINI_SECOND;
  return MINI_OK;
}

mini_status mini_domain_adapt(const mini_domain *domain, mini_arena *arena, mini_literal *literal,
                              mini_error *err) {
  if (literal->type == MINI_TYPE_STRING) {
    /* Many tools drop the extension type of a UUID. Its text is too long to be 16 bytes itself. */
    uint8_t uuid[MINI_UUID_BYTES];
    if (domain->type == MINI_TYPE_UUID ||
        (domain->type == MINI_TYPE_BINARY && domain->width == MINI_UUID_BYTES &&
         mini_parse_uuid(literal->text, uuid))) {
      return mini_literal_to_uuid(arena, literal, err);
    }
    if (!mini_type_is_temporal(domain->type)) return MINI_OK;
    MINI_TRY(mini_temporal_parse(literal->text, domain->type, literal, err));
  }
  bool lacks_zone = literal->type == MINI_TYPE_DATE || literal->type == MINI_TYPE_TIMESTAMP;
  return domain->type == MINI_TYPE_INSTANT && lacks_zone ? give_zone(domain, literal, err)
                                                         : MINI_OK;
}

static mini_place beyond(bool negative) {
  return (mini_place){.where = negative ? MINI_BELOW_ALL : MINI_ABOVE_ALL};
}

/* `floor` is the literal in the domain's units, rounded down. */
static mini_place place_integer(const mini_domain *domain, mini_int128 floor, bool exact) {
  mini_int128 stop = (mini_int128)1 << (8 * domain->width - !domain->is_unsigned);
  if (floor >= stop || floor < (domain->is_unsigned ? 0 : -stop)) return beyond(floor < 0);
  return (mini_place){.where = exact ? MINI_AT_KEY : MINI_AFTER_KEY,
                      .key.head = (int64_t)floor ^ (domain->is_unsigned ? INT64_MIN : 0)};
}

static mini_place place_exact(const mini_domain *domain, const mini_literal *number,
                              mini_key_room *room) {
  mini_wide floor;
  bool exact = false;
  if (!mini_number_floor(number, domain->scale, &floor, &exact) ||
      !mini_wide_fits(&floor, mini_max(2, domain->width / 8))) {
    return beyond(number->negative);
  }
  if (domain->width > 8) {
    mini_key key = decimal_key((mini_bytes){(const uint8_t *)&floor, domain->width}, room);
    return (mini_place){exact ? MINI_AT_KEY : MINI_AFTER_KEY, key};
  }
  mini_int128 narrow = 0;
  memcpy(&narrow, &floor, sizeof narrow);
  return place_integer(domain, narrow, exact);
}

/* A number that would round to infinity or to zero stays where it is, next to that. */
static mini_place place_float(size_t width, const mini_literal *number) {
  uint64_t magnitude = mini_number_round(number, width);
  mini_place place = {.where = MINI_AT_KEY, .key.head = mini_float_head(magnitude, width)};
  if (number->negative) place.key.head = -place.key.head;
  if (number->magnitude != MINI_FINITE || mini_number_is_zero(number)) return place;
  if (magnitude == 0 || magnitude == mini_float_infinity(width)) {
    place.where = MINI_AFTER_KEY;
    place.key.head -= (magnitude == 0) == number->negative;
  }
  return place;
}

mini_status mini_domain_place(const mini_domain *domain, const mini_literal *literal,
                              mini_arena *arena, mini_place *out) {
  assert(mini_types_comparable(domain->type, literal->type));
  mini_key_room room;
  if (domain->type == MINI_TYPE_BOOL) {
    *out = (mini_place){.where = MINI_AT_KEY, .key.head = literal->truth};
  } else if (domain->type == MINI_TYPE_FLOAT) {
    *out = place_float(domain->width, literal);
  } else if (mini_type_is_number(domain->type)) {
    *out = place_exact(domain, literal, &room);
  } else if (mini_type_is_bytes(domain->type)) {
    *out = (mini_place){MINI_AT_KEY, mini_key_of(domain, literal->text, &room)};
  } else {
    mini_int128 unit =
        domain->in_days ? MINI_DAY : mini_power_of_ten(MINI_TIME_SCALE - domain->scale);
    *out = place_integer(domain, mini_floor_div(literal->time, unit), literal->time % unit == 0);
  }
  mini_bytes *tail = &out->key.tail;
  if (tail->size == 0) {
    tail->data = NULL;
    return MINI_OK;
  }
  tail->data = mini_arena_copy(arena, tail->data, tail->size);
  return tail->data ? MINI_OK : mini_arena_failure(arena);
}
