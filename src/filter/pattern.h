/* LIKE, and the functions that look for one string in another. */
#ifndef MINI_FILTER_PATTERN_H
#define MINI_FILTER_PATTERN_H

#include "arrow/view.h"
#include "kernels/kernels.h"

/* What lies between two % of a pattern. */
typedef struct mini_segment {
  mini_bytes text;
  const uint8_t *wild; /* NULL, or for each byte of `text` whether it is _ */
} mini_segment;

/* The first segment is tied to the start of a value, and the last to its end. Only these two may be
 * empty. A pattern without % has one. */
typedef struct mini_pattern {
  mini_segment *segments;
  size_t count;
  bool utf8;         /* _ stands for a character, and not for a byte */
  mini_bytes needle; /* the longest run of plain bytes between the first and the last % */
} mini_pattern;

/* `escape` is one character, or none. The pattern lies in `arena`. */
mini_status mini_pattern_like(mini_bytes text, mini_bytes escape, bool utf8, mini_arena *arena,
                              mini_pattern *out, mini_error *err);

/* `op` is MINI_STARTS_WITH, MINI_ENDS_WITH or MINI_CONTAINS. The pattern points to `text`, and into
 * `room`. */
mini_pattern mini_pattern_of_function(int32_t op, mini_bytes text, mini_segment room[3]);

/* It takes time in proportion to the pattern's length times the value's, at most. */
bool mini_pattern_matches(const mini_pattern *pattern, mini_bytes value);

/* As the `run` of a mini_value_test. */
void mini_pattern_run(const mini_pattern *pattern, const mini_kernels *kernels,
                      const mini_view *values, uint64_t *passed);

#endif
