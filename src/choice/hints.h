/* What the user asks of a column's encoding. A hint yields where it would be unsafe or impossible.
 */
#ifndef MINI_CHOICE_HINTS_H
#define MINI_CHOICE_HINTS_H

#include "arrow/field.h"
#include "meta/codec.h"

typedef enum mini_wanted_layout {
  MINI_WANT_ANY_LAYOUT,
  MINI_WANT_MINIBLOCK,
  MINI_WANT_FULLZIP
} mini_wanted_layout;

typedef enum mini_switch { MINI_SWITCH_AUTO, MINI_SWITCH_OFF, MINI_SWITCH_ON } mini_switch;

/* Zero always means that nothing was asked. */
typedef struct mini_hints {
  mini_wanted_layout layout; /* structural-encoding */
  uint32_t compression;      /* MINI_COMPRESSION_* */
  int compression_level;
  mini_switch split; /* bss */
  bool has_rle_threshold;
  double rle_threshold;
  uint64_t dictionary_divisor;     /* dict-divisor */
  double dictionary_size_ratio;    /* dict-size-ratio */
  uint32_t dictionary_compression; /* dict-values-compression: MINI_COMPRESSION_* */
  int dictionary_compression_level;
  uint64_t chunk_bytes; /* minichunk-size */
} mini_hints;

/* Applies a writer's option; an unknown key or a bad value gives MINI_INVALID_ARGUMENT. */
mini_status mini_hints_set(mini_hints *hints, const char *key, const char *value, mini_error *err);

/* Applies the `lance-encoding:` metadata of a leaf's ancestors and then its own. Unknown keys are
 * passed over, and so are values that Lance passes over; one that it refuses is refused. */
mini_status mini_hints_for_field(mini_hints *hints, const mini_field *leaf, mini_error *err);

/* The scheme that a MINI_COMPRESSION_* names, or 0. */
static inline mini_scheme mini_scheme_of(uint32_t compression) {
  if (compression == MINI_COMPRESSION_ZSTD) return MINI_SCHEME_ZSTD;
  return compression == MINI_COMPRESSION_LZ4 ? MINI_SCHEME_LZ4 : (mini_scheme)0;
}

static inline uint64_t mini_scale(uint64_t size, double factor) {
  return (uint64_t)((double)size * factor);
}

#endif
