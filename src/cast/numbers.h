/* Exact casts among integers, floats and decimals, and among the units of one kind of time. */
#ifndef MINI_CAST_NUMBERS_H
#define MINI_CAST_NUMBERS_H

#include "arrow/view.h"

/* Whether values of the two types can be equal. An instant, which has a zone, never equals a time
 * without one. A float is not compared with a decimal: 0.1 is a different number in each. */
bool mini_numbers_agree(const mini_field *from, const mini_field *to);

__extension__ typedef __int128 mini_int128;

/* A value is multiplied and divided by these, and must then be whole and within the bounds. */
typedef struct mini_number_cast {
  const mini_field *from;
  const mini_field *to;
  mini_int128 multiplier;
  mini_int128 divisor;
  mini_int128 largest_given; /* that can be multiplied */
  mini_int128 least;
  mini_int128 most;
} mini_number_cast;

mini_number_cast mini_number_cast_for(const mini_field *from, const mini_field *to);

/* False if `to` cannot hold the value exactly, or if it is a decimal of over 38 digits. */
bool mini_cast_number(const mini_number_cast *cast, const uint8_t *from, uint8_t *to);

#endif
