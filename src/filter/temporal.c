/* The forms that are read:
 *
 *   date       2024-02-29              the year has 4 digits or more, and may have a sign
 *   time       12:00[:00[.123456]]
 *   timestamp  date[( |T)time[ ][Z|UTC|+09|+0900|+09:00]]
 *   duration   -1.5 seconds            or days, hours, minutes, milliseconds, ... */
#include "filter/temporal.h"

#include <stdio.h>

#include "base/error.h"
#include "filter/ascii.h"

enum {
  MOST_YEAR_DIGITS = 12, /* a 64-bit count of seconds reaches that far */
  ERA_YEARS = 400,       /* after which the calendar repeats */
  ERA_DAYS = 146097,
  DAYS_BEFORE_1970 = 719528 /* since the year 0 */
};

static bool is_leap(int64_t year) { return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0); }

static int64_t month_days(int64_t year, int64_t month) {
  static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  return days[month - 1] + (month == 2 && is_leap(year));
}

/* From 1970-01-01 to the first day of `year`. */
static int64_t days_to_year(int64_t year) {
  int64_t era = (int64_t)mini_floor_div(year, ERA_YEARS);
  int64_t rest = year - era * ERA_YEARS;
  int64_t leap_days = (rest + 3) / 4 - (rest + 99) / 100 + (rest > 0);
  return era * ERA_DAYS + 365 * rest + leap_days - DAYS_BEFORE_1970;
}

/* Takes `least` to `most` digits. */
static bool take_digits(mini_bytes *rest, size_t least, size_t most, int64_t *out) {
  size_t count = mini_min(mini_count_digits(*rest, 0), most);
  *out = 0;
  for (size_t i = 0; i < count; i++) *out = 10 * *out + (rest->data[i] - '0');
  *rest = mini_bytes_from(*rest, count);
  return count >= least;
}

static bool take_date(mini_bytes *rest, mini_int128 *out) {
  bool negative = mini_skip(rest, '-');
  if (!negative) mini_skip(rest, '+');
  int64_t year = 0, month = 0, day = 0;
  if (!take_digits(rest, 4, MOST_YEAR_DIGITS, &year) || !mini_skip(rest, '-') ||
      !take_digits(rest, 1, 2, &month) || !mini_skip(rest, '-') || !take_digits(rest, 1, 2, &day)) {
    return false;
  }
  if (negative) year = -year;
  if (month < 1 || month > 12 || day < 1 || day > month_days(year, month)) return false;
  int64_t days = days_to_year(year) + day - 1;
  while (--month > 0) days += month_days(year, month);
  *out = days * MINI_DAY;
  return true;
}

/* Takes a point and its digits, if they are there, as a part of `unit`. */
static bool take_fraction(mini_bytes *rest, mini_int128 unit, mini_int128 *out) {
  *out = 0;
  if (!mini_skip(rest, '.')) return true;
  size_t count = mini_count_digits(*rest, 0);
  for (size_t i = 0; i < count; i++) {
    unit = unit % 10 == 0 ? unit / 10 : 0;
    if (unit == 0 && rest->data[i] != '0') return false;
    *out += unit * (rest->data[i] - '0');
  }
  *rest = mini_bytes_from(*rest, count);
  return count > 0;
}

static bool take_time(mini_bytes *rest, mini_int128 *out) {
  int64_t hour = 0, minute = 0, second = 0;
  *out = 0;
  if (!take_digits(rest, 1, 2, &hour) || !mini_skip(rest, ':') ||
      !take_digits(rest, 2, 2, &minute)) {
    return false;
  }
  if (mini_skip(rest, ':') &&
      !(take_digits(rest, 2, 2, &second) && take_fraction(rest, MINI_SECOND, out))) {
    return false;
  }
  *out += (3600 * hour + 60 * minute + second) * MINI_SECOND;
  return minute < 60 && second < 60 && *out <= MINI_DAY;
}

bool mini_zone_offset(mini_bytes zone, int32_t *seconds) {
  static const char names_of_utc[][16] = {"Z",       "UTC",       "GMT",  "Etc/UTC",
                                          "Etc/GMT", "Universal", "Zulu", "Etc/Universal"};
  *seconds = 0;
  for (size_t i = 0; i < MINI_COUNT_OF(names_of_utc); i++) {
    if (mini_is_word(zone, names_of_utc[i])) return true;
  }
  bool negative = mini_skip(&zone, '-');
  int64_t total = 0;
  if (!(negative || mini_skip(&zone, '+')) || zone.size == 0) return false;
  for (int64_t unit = 3600; unit > 0 && zone.size > 0; unit /= 60) {
    int64_t part = 0;
    if (unit < 3600) mini_skip(&zone, ':');
    if (!take_digits(&zone, 2, 2, &part) || part >= (unit == 3600 ? 24 : 60)) return false;
    total += part * unit;
  }
  *seconds = (int32_t)(negative ? -total : total);
  return zone.size == 0;
}

static bool parse_timestamp(mini_bytes text, mini_literal *out) {
  out->type = MINI_TYPE_DATE;
  if (!take_date(&text, &out->time)) return false;
  if (text.size == 0) return true;
  if (!mini_skip(&text, 'T') && !mini_skip(&text, ' ')) return false;
  text = mini_trim(text);
  mini_int128 time = 0;
  int32_t offset = 0;
  if (!take_time(&text, &time)) return false;
  if (text.size > 0 && !mini_zone_offset(mini_trim(text), &offset)) return false;
  out->type = text.size > 0 ? MINI_TYPE_INSTANT : MINI_TYPE_TIMESTAMP;
  out->time += time - offset * MINI_SECOND;
  return true;
}

static mini_bytes singular(mini_bytes word) {
  if (word.size > 0 && mini_lower(word.data[word.size - 1]) == 's') word.size--;
  return word;
}

/* 0 if `name` is no unit. */
static mini_int128 unit_named(mini_bytes name) {
  static const struct {
    char name[12];
    int64_t nanoseconds;
  } units[] = {{"day", 86400000000000}, {"hour", 3600000000000},  {"minute", 60000000000},
               {"second", 1000000000},  {"millisecond", 1000000}, {"microsecond", 1000},
               {"nanosecond", 1}};
  for (size_t i = 0; i < MINI_COUNT_OF(units); i++) {
    if (mini_is_word(singular(name), units[i].name))
      return (mini_int128)units[i].nanoseconds * 1000000000;
  }
  return 0;
}

bool mini_is_interval_unit(mini_bytes word) {
  static const char longer[][8] = {"week", "month", "quarter", "year"};
  for (size_t i = 0; i < MINI_COUNT_OF(longer); i++) {
    if (mini_is_word(singular(word), longer[i])) return true;
  }
  return unit_named(word) != 0;
}

static bool parse_duration(mini_bytes text, mini_int128 *out) {
  bool negative = mini_skip(&text, '-');
  size_t whole = mini_count_digits(text, 0);
  size_t length = mini_number_length(text);
  mini_int128 unit = unit_named(mini_trim(mini_bytes_from(text, length)));
  if (whole == 0 || unit == 0) return false;
  const mini_int128 longest = ((mini_int128)1 << 63) * MINI_SECOND;
  mini_int128 total = 0;
  for (size_t i = 0; i < whole; i++) {
    total = 10 * total + unit * (text.data[i] - '0');
    if (total > longest) return false;
  }
  mini_bytes rest = {text.data + whole, length - whole};
  mini_int128 fraction = 0;
  if (!take_fraction(&rest, unit, &fraction)) return false;
  total += fraction;
  *out = negative ? -total : total;
  return rest.size == 0 && total <= longest;
}

mini_status mini_temporal_parse(mini_bytes text, mini_type wanted, mini_literal *out,
                                mini_error *err) {
  mini_bytes rest = mini_trim(text);
  const char *example = NULL;
  out->type = (uint8_t)wanted;
  if (wanted == MINI_TYPE_DURATION) {
    if (parse_duration(rest, &out->time)) return MINI_OK;
    example = "duration, such as '90 seconds' or '1.5 days', in one unit up to days";
  } else if (wanted == MINI_TYPE_TIME) {
    if (take_time(&rest, &out->time) && rest.size == 0) return MINI_OK;
    example = "time of day, such as '23:59:59.5'";
  } else {
    if (parse_timestamp(rest, out)) return MINI_OK;
    example = wanted == MINI_TYPE_DATE
                  ? "date, such as '2024-12-31'"
                  : "timestamp, such as '2024-12-31 23:59:59.5' or '2024-12-31 23:59+09:00'";
  }
  return mini_fail(err, MINI_INVALID_ARGUMENT, "'%.*s' is not a valid %s", MINI_EXCERPT(text),
                   example);
}

/* These write at `at`, where there is room, and give the new end. */

mini_date mini_date_of_days(int64_t days) {
  int64_t year = 1970 + (int64_t)mini_floor_div((mini_int128)days * ERA_YEARS, ERA_DAYS) + 1;
  while (days_to_year(year) > days) year--;
  days -= days_to_year(year);
  int64_t month = 1;
  for (; days >= month_days(year, month); month++) days -= month_days(year, month);
  return (mini_date){year, (int)month, (int)days + 1};
}

static char *print_date(char *at, int64_t days) {
  mini_date date = mini_date_of_days(days);
  return at + snprintf(at, 32, "%s%04" PRId64 "-%02d-%02d", date.year < 0 ? "-" : "",
                       date.year < 0 ? -date.year : date.year, date.month, date.day);
}

static char *print_fraction(char *at, mini_int128 time) {
  if (time % MINI_SECOND == 0) return at;
  at += snprintf(at, 24, ".%018" PRId64, (int64_t)(time % MINI_SECOND));
  while (at[-1] == '0') *--at = '\0';
  return at;
}

static char *print_time(char *at, mini_int128 time) {
  int seconds = (int)(time / MINI_SECOND);
  at += snprintf(at, 16, "%02d:%02d:%02d", seconds / 3600, seconds / 60 % 60, seconds % 60);
  return print_fraction(at, time);
}

mini_temporal_text mini_temporal_print(const mini_literal *literal) {
  mini_temporal_text out = {{0}};
  char *at = out.text;
  mini_int128 time = literal->time;
  if (literal->type == MINI_TYPE_DURATION) {
    mini_int128 length = time < 0 ? -time : time;
    at += snprintf(at, 24, "%s%" PRIu64, time < 0 ? "-" : "", (uint64_t)(length / MINI_SECOND));
    memcpy(print_fraction(at, length), " seconds", sizeof " seconds");
    return out;
  }
  if (literal->type != MINI_TYPE_TIME) {
    mini_int128 days = mini_floor_div(time, MINI_DAY);
    at = print_date(at, (int64_t)days);
    if (literal->type == MINI_TYPE_DATE) return out;
    time -= days * MINI_DAY;
    *at++ = ' ';
  }
  at = print_time(at, time);
  if (literal->type == MINI_TYPE_INSTANT) *at = 'Z';
  return out;
}
