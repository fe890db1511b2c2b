/* Finding the least and greatest of a zone's valid values, of which there is at least one. This is
 * on the write path of every column. */
#ifndef MINI_STATS_EXTREMES_H
#define MINI_STATS_EXTREMES_H

#include "arrow/view.h"
#include "stats/zone.h"

/* The validity of up to 64 slots from `slot` on. Bits past the end of the view are 0. */
static inline uint64_t mini_valid_word(const mini_view *view, uint64_t slot) {
  uint64_t count = mini_min(64, view->length - slot);
  return view->validity ? mini_bits_word(view->validity, view->offset + slot, count)
                        : mini_low_bits(count);
}

static inline uint64_t mini_first_valid(const mini_view *view) {
  if (!view->validity) return 0;
  return mini_bits_find(view->validity, view->offset, view->offset + view->length, true) -
         view->offset;
}

static inline unsigned mini_lowest_bit(uint64_t word) { return (unsigned)__builtin_ctzll(word); }

/* Of numbers of up to 8 bytes. The bounds mean nothing if every valid value is NaN. */
typedef struct mini_number_extremes {
  uint64_t min; /* in the low bytes, as the column holds them */
  uint64_t max;
  uint64_t nans;
} mini_number_extremes;

mini_number_extremes mini_extremes_of_numbers(uint32_t cpu, mini_order order,
                                              const mini_view *values);

/* Of decimals of 16 or 32 bytes. Gives false unless all fit in 8, as they mostly do. */
bool mini_extremes_of_small_decimals(uint32_t cpu, const mini_view *values, int64_t *min,
                                     int64_t *max);

/* Of strings and binary values, fixed-size ones too. Only their first MINI_BOUND_BYTES + 1 bytes
 * count, and no more are given. */
void mini_extremes_of_strings(uint32_t cpu, const mini_view *values, mini_bytes *min,
                              mini_bytes *max);

#endif
