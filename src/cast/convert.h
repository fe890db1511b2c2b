/* Running a cast's steps.
 *
 * Each step is given *picks*: which slots of its source make up its result. A struct hands its
 * picks on to its members, a list turns them into picks of its items, and a dictionary or run ends
 * into picks of their values. So no step knows what lies above it, and values are copied once, at
 * the leaves. Where the picks are one range and the type is already right, nothing is copied at
 * all.
 *
 * The source has had only its shape checked, so each step checks the offsets that it follows. */
#ifndef MINI_CAST_CONVERT_H
#define MINI_CAST_CONVERT_H

#include "arrow/view.h"
#include "cast/plan.h"

typedef struct mini_picks {
  uint64_t count;
  uint64_t start;        /* of a range, or what to add to each of `slots` */
  const uint64_t *slots; /* NULL for a range */
  /* A bit for each pick, or NULL for all. The others are null, or under a null, and their slots
   * mean nothing. */
  const uint8_t *valid;
} mini_picks;

static inline bool mini_pick_is_valid(const mini_picks *picks, uint64_t i) {
  return !picks->valid || mini_bit(picks->valid, i);
}

static inline uint64_t mini_pick_slot(const mini_picks *picks, uint64_t i) {
  return picks->start + (picks->slots ? picks->slots[i] : i);
}

/* One of the host's arrays. */
typedef struct mini_cast_source {
  const struct ArrowArray *array;
  const mini_view *view;
} mini_cast_source;

/* The making of one piece. */
typedef struct mini_converter {
  mini_arena *arena; /* holds all that is made */
  uint64_t budget;   /* for the arena; past it comes MINI_TOO_BIG */
  bool blames_row;   /* the failure lies in the value of some row, and not in the whole batch */
  mini_error *err;
} mini_converter;

/* Fills `out` with an array of `step->to`. */
mini_status mini_convert(mini_converter *self, const mini_cast_step *step, mini_cast_source source,
                         mini_picks picks, struct ArrowArray *out);

/* ---- For the steps themselves ---- */

/* Zeroed room for `count` items. */
mini_status mini_convert_alloc(mini_converter *self, uint64_t count, uint64_t size, void *out);

/* The same, as the next buffer of `array`. */
mini_status mini_convert_buffer(mini_converter *self, struct ArrowArray *array, uint64_t count,
                                uint64_t size, uint8_t **out);

/* Fails for a value, with the message that has just been set. */
mini_status mini_convert_refuse(mini_converter *self, const mini_cast_step *step);

/* The steps that have no others inside. `out` has its length and validity, which are those of
 * `picks`, and every valid pick is inside `view`. */
mini_status mini_convert_leaf(mini_converter *self, const mini_cast_step *step,
                              const mini_view *view, const mini_picks *picks,
                              struct ArrowArray *out);

/* Gives `array` the structs of `count` children. */
mini_status mini_convert_children(mini_converter *self, struct ArrowArray *array, uint32_t count);

/* Starts an array with the length and validity of `picks`. */
mini_status mini_convert_begin(mini_converter *self, const mini_picks *picks,
                               struct ArrowArray *out);

#endif
