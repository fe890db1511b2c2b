/* A number for each physical row of a fragment, as a manifest holds them: the rows' stable ids, or
 * the versions in which they were created or last updated. They are read without being expanded. */
#ifndef MINI_DATASET_SEQUENCE_H
#define MINI_DATASET_SEQUENCE_H

#include "dataset/manifest.h"

typedef struct mini_sequence {
  mini_buffer segments; /* private; they point into the message */
  uint64_t rows;
} mini_sequence;

/* Replaces what `out` holds, which starts as `{.segments = mini_buffer_empty(context)}`. It must
 * have exactly `rows` numbers. Versions whose message is absent are all 1. */
mini_status mini_sequence_parse(mini_lineage kind, mini_bytes message, uint64_t rows,
                                mini_sequence *out, mini_error *err);
void mini_sequence_free(mini_sequence *sequence); /* harmless on a zeroed one */

/* Writes the numbers of `rows`, which lie within the sequence. */
void mini_sequence_read(const mini_sequence *sequence, mini_range rows, uint64_t *out);

/* Calls `found` for each row that has one of `ids`, which are ascending and distinct; `index` is
 * its place among them. A failure of `found` ends the search. */
typedef mini_status (*mini_sequence_hit)(void *state, size_t index, uint64_t row);
mini_status mini_sequence_find(const mini_sequence *sequence, const uint64_t *ids, size_t count,
                               mini_sequence_hit found, void *state);

#endif
