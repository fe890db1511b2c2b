/* Dates and times in the forms of ISO 8601, for every value that Arrow can hold. `places` is the
 * unit, as decimal places of a second: 0, 3, 6 or 9. */
#ifndef MINI_TOOLS_CALENDAR_H
#define MINI_TOOLS_CALENDAR_H

#include "text.h"

void add_date(text *out, int64_t days);
void add_date_of_milliseconds(text *out, int64_t ticks); /* with the time, if it is not midnight */
void add_time(text *out, int64_t ticks, int places);
void add_timestamp(text *out, int64_t ticks, int places);
void add_duration(text *out, int64_t ticks, int places);

#endif
