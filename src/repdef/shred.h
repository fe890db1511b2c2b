/* From Arrow nesting to levels, and in the same pass the structural page plan. */
#ifndef MINI_REPDEF_SHRED_H
#define MINI_REPDEF_SHRED_H

#include "arrow/view.h"
#include "codec/workspace.h"
#include "repdef/nesting.h"
#include "repdef/plan.h"

/* Rows of one batch, or of just the top-level field that holds the leaf. They have been checked. */
typedef struct mini_segment {
  const mini_view *batch;
  mini_range rows;
} mini_segment;

/* Slots of a leaf array that go into the page. */
typedef struct mini_value_run {
  const mini_view *leaf;
  mini_range slots;
} mini_value_run;

typedef struct mini_shred_request {
  const mini_field *leaf;
  const mini_segment *segments;
  size_t segment_count;
  /* Declare nulls for every nullable field, and not only where the page has some. */
  bool declare_all_nulls;
  /* The most levels that a chunk can hold under the given numbering. */
  uint64_t (*budget)(const mini_nesting *nesting, const void *state);
  const void *budget_state;
} mini_shred_request;

typedef struct mini_levels {
  mini_nesting nesting;
  uint64_t count;  /* entries */
  uint64_t values; /* the visible ones */
  /* NULL where the nesting has no such levels. */
  const uint16_t *rep;
  const uint16_t *def;
  /* With lists, a bit for each entry, as in mini_plan_input; else NULL. */
  const uint8_t *starts;
  const uint8_t *visible;
  const uint8_t *valid; /* a bit for each value; NULL if none is null */
  uint64_t budget;      /* what the plan was made for */
  mini_plan plan;
  mini_buffer runs; /* mini_value_run */
  mini_arena memory;
} mini_levels;

/* The nesting lies in `arena`. The caller frees `out`, after a failure too. */
mini_status mini_shred(mini_workspace *work, const mini_shred_request *request, mini_arena *arena,
                       mini_levels *out);
void mini_levels_free(mini_levels *levels);

/* The view of `field` within that of a batch or of any field above it. */
const mini_view *mini_view_of(const mini_view *batch, const mini_field *field);

#endif
