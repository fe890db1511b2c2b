#include "calendar.h"

#include <inttypes.h>

#include "number.h"

enum { DAY_SECONDS = 24 * 60 * 60 };

static uint64_t ticks_in_second(int places) {
  uint64_t ticks = 1;
  for (int i = 0; i < places; i++) ticks *= 10;
  return ticks;
}

/* Takes whole periods out of `*value`, leaving it at 0 or above, and returns their number. */
static int64_t take_periods(int64_t *value, int64_t period) {
  int64_t count = *value / period;
  *value %= period;
  if (*value >= 0) return count;
  *value += period;
  return count - 1;
}

/* As take_periods(), where the fourth period is longer by a leap day. */
static int64_t take_up_to_three(int64_t *days, int64_t period) {
  int64_t count = *days / period < 3 ? *days / period : 3;
  *days -= count * period;
  return count;
}

void add_date(text *out, int64_t days) {
  /* Counting from 1 March 2000 puts every leap day at the very end of its period. */
  static const int month_days[] = {31, 30, 31, 30, 31, 31, 30, 31, 30, 31, 31, 29};
  days -= 11017;
  int64_t year = 2000 + 400 * take_periods(&days, 146097);
  year += 100 * take_up_to_three(&days, 36524);
  year += 4 * take_periods(&days, 1461);
  year += take_up_to_three(&days, 365);
  int month = 0;
  for (; month < 11 && days >= month_days[month]; month++) days -= month_days[month];
  if (month >= 10) year++;
  if (year < 0 || year > 9999) text_add(out, year < 0 ? "-" : "+");
  text_format(out, "%04" PRIu64 "-%02d-%02" PRId64, magnitude(year), (month + 2) % 12 + 1,
              days + 1);
}

void add_date_of_milliseconds(text *out, int64_t ticks) {
  int64_t day = (int64_t)DAY_SECONDS * 1000;
  if (ticks % day == 0) {
    add_date(out, ticks / day);
  } else {
    add_timestamp(out, ticks, 3);
  }
}

static void add_fraction(text *out, int64_t ticks, int places) {
  if (places == 0) return;
  text_format(out, ".%0*" PRIu64, places, magnitude(ticks) % ticks_in_second(places));
}

void add_time(text *out, int64_t ticks, int places) {
  uint64_t seconds = magnitude(ticks) / ticks_in_second(places);
  text_format(out, "%s%02" PRIu64 ":%02" PRIu64 ":%02" PRIu64, ticks < 0 ? "-" : "", seconds / 3600,
              seconds / 60 % 60, seconds % 60);
  add_fraction(out, ticks, places);
}

void add_timestamp(text *out, int64_t ticks, int places) {
  add_date(out, take_periods(&ticks, DAY_SECONDS * (int64_t)ticks_in_second(places)));
  text_add(out, "T");
  add_time(out, ticks, places);
}

void add_duration(text *out, int64_t ticks, int places) {
  text_add(out, ticks < 0 ? "-PT" : "PT");
  add_unsigned(out, magnitude(ticks) / ticks_in_second(places));
  add_fraction(out, ticks, places);
  text_add(out, "S");
}
