/* Dates, times and durations as text, in the proleptic Gregorian calendar. */
#ifndef MINI_FILTER_TEMPORAL_H
#define MINI_FILTER_TEMPORAL_H

#include "filter/literal.h"

enum { MINI_DAY_SECONDS = 86400 };

/* In the units of a literal's time. */
#define MINI_SECOND ((mini_int128)1000000000000000000)
#define MINI_DAY (MINI_DAY_SECONDS * MINI_SECOND)

/* Sets the type and time of `out` from text. If `wanted` is any of the types with a date, the text
 * decides which of them it is. */
mini_status mini_temporal_parse(mini_bytes text, mini_type wanted, mini_literal *out,
                                mini_error *err);

/* Whether the word is a unit of SQL's intervals, be it one that a duration has or not. */
bool mini_is_interval_unit(mini_bytes word);

/* The seconds by which a zone is ahead of UTC, if it is UTC or a fixed offset. */
bool mini_zone_offset(mini_bytes zone, int32_t *seconds);

typedef struct mini_date {
  int64_t year;
  int month; /* both from 1 */
  int day;
} mini_date;

/* The date that is `days` after 1970-01-01; they are within what 64 bits of seconds can count. */
mini_date mini_date_of_days(int64_t days);

typedef struct mini_temporal_text {
  char text[80];
} mini_temporal_text;

/* Text that mini_temporal_parse() reads as the same literal. */
mini_temporal_text mini_temporal_print(const mini_literal *literal);

#endif
