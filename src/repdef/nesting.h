/* The fields on the path to a leaf, and what a page's levels mean for each of them.
 *
 * An entry is a pair of levels. Its definition level names the outermost thing on the path that is
 * null or empty, or is 0; codes are handed out from the leaf outwards, page by page. Its repetition
 * level is the depth of the outermost list that begins there. An entry is *visible*, and owns a
 * slot among the page's values, unless a list on its path is null, empty or under a null.
 *
 * A fixed list of N structs is no list here. Instead every entry that reaches it, invisible ones
 * too, is written N times, once for each element, and each time with the same repetition level. */
#ifndef MINI_REPDEF_NESTING_H
#define MINI_REPDEF_NESTING_H

#include "arrow/field.h"
#include "meta/layout.h"

typedef struct mini_layer {
  bool is_list;
  uint16_t depth;      /* lists from the leaf out to here, this one included */
  uint16_t base;       /* the highest code of the layers inside */
  uint16_t null_code;  /* 0 if the page declares none */
  uint16_t empty_code; /* likewise */
  uint16_t reach;      /* the highest code at which this layer still has a slot */
  uint64_t spread;     /* entries for each slot: over 1 from a fixed list of structs outwards */
} mini_layer;

typedef struct mini_nesting {
  const mini_layer *layers; /* the leaf's first */
  const uint8_t *kinds;     /* MINI_LAYER_* of each */
  size_t count;
  uint16_t max_rep;
  uint16_t max_def;
} mini_nesting;

/* The number of fields from `leaf` out to its top-level field. */
size_t mini_nesting_depth(const mini_field *leaf);

/* How many of a page's "rows" each row of the file takes: 1, but for fixed lists of structs. */
uint64_t mini_nesting_spread(const mini_field *leaf);

/* Numbers the `count` layers that a page declares, which must suit the path to `leaf`; else
 * MINI_CORRUPT. `kinds` must outlive the result. */
mini_status mini_nesting_create(const mini_field *leaf, const uint8_t *kinds, size_t count,
                                mini_arena *arena, mini_nesting *out, mini_error *err);

static inline uint16_t mini_nesting_max_visible(const mini_nesting *nesting) {
  return nesting->layers[0].reach;
}

static inline uint64_t mini_nesting_row_spread(const mini_nesting *nesting) {
  return nesting->layers[nesting->count - 1].spread;
}

#endif
