/* A table in memory with a column of each kind that filters treat in its own way, and a way to
 * apply filters to it without a file. Its first PLAIN_ROWS rows are listed in table_filtered.c;
 * the others draw on the same values. */
#ifndef MINI_TESTS_TABLE_FILTERED_H
#define MINI_TESTS_TABLE_FILTERED_H

#include "filter/condition.h"

enum { PLAIN_ROWS = 8, FILTERED_ROWS = 150, FILTERED_WORDS = (FILTERED_ROWS + 63) / 64 };

typedef struct filtered_table filtered_table;

/* It aborts if it cannot. */
filtered_table *filtered_table_create(void);
void filtered_table_free(filtered_table *table);
const mini_field *filtered_table_schema(const filtered_table *table);

/* Ways to evaluate, which must all give the same. */
enum {
  WAY_ENCODED = 1, /* the operands take value tests */
  WAY_COSTS = 2,   /* the costs are the other way round */
  WAY_ZONES = 4,   /* statistics drop and accept rows first */
  WAY_SPANS = 8,   /* a few rows at a time */
  WAYS = 16
};

typedef struct row_bits {
  uint64_t words[FILTERED_WORDS + MINI_SLACK / 8];
} row_bits;

static inline bool row_is_set(const row_bits *bits, uint64_t row) {
  return bits->words[row / 64] >> (row % 64) & 1;
}

/* Finds which of the first `rows` rows match. All memory comes from `context`. */
mini_status filtered_table_apply(const filtered_table *table, const mini_filter *filter,
                                 mini_context *context, unsigned way, uint64_t rows, row_bits *out,
                                 mini_error *err);

#endif
