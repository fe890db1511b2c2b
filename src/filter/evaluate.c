/* Applies a plan to a span of rows. Each node is given the rows that are still in question, as a
 * bitmap, and looks at no others: a child of an AND sees those that its elders passed, and a child
 * of an OR those that they did not.
 *
 * A row whose arithmetic fails is neither passed nor dropped. It is marked as failed and stays in
 * question, so that any other condition can still decide it. Only a row that is failed at the very
 * end is an error, and so the order of conditions cannot change the outcome. */
#include "base/sort.h"
#include "filter/decoded.h"
#include "filter/filter.h"

typedef struct evaluation {
  const mini_condition *condition;
  const mini_operands *operands;
  mini_range span;
  size_t words;     /* in a bitmap of the span */
  mini_buffer runs; /* of the rows that the current leaf looks at */
  mini_fault fault;
  mini_error *err;
} evaluation;

/* A node clears in `alive` the rows that it does not pass, but keeps those that fail. If it can
 * fail, it sets `failed` to these; else it leaves `failed` alone. */
static mini_status evaluate(evaluation *e, const mini_node *node, uint64_t *alive,
                            uint64_t *failed);

static size_t bitmap_bytes(const evaluation *e) { return e->words * sizeof(uint64_t); }

/* Room for `count` bitmaps, one after the other. */
static mini_status reserve_bitmaps(const evaluation *e, size_t count, mini_buffer *memory) {
  *memory = mini_buffer_empty(e->operands->context);
  return mini_buffer_append_zeros(memory, count * bitmap_bytes(e));
}

static bool is_empty(const evaluation *e, const uint64_t *bits) {
  for (size_t i = 0; i < e->words; i++) {
    if (bits[i]) return false;
  }
  return true;
}

/* ---- Leaves ---- */

/* `scratch` is three bitmaps. Decoding gives the live rows side by side, so their results are dealt
 * back out to their places. */
static mini_status test_decoded(evaluation *e, const mini_node *node, mini_rows rows,
                                uint64_t *alive, uint64_t *failed, uint64_t *scratch) {
  const mini_kernels *kernels = node->kernels;
  mini_outcome out = {scratch, scratch + e->words, &e->fault};
  uint64_t *passed = scratch + 2 * e->words;
  uint64_t count = kernels->mask_count(alive, e->words);
  MINI_TRY(mini_decode_and_test(e->condition, node, e->operands, rows, count, out, e->err));
  kernels->mask_expand(out.passed, alive, e->words, passed);
  if (node->can_fail) kernels->mask_expand(out.failed, alive, e->words, failed);
  for (size_t i = 0; i < e->words; i++) alive[i] = passed[i] | (node->can_fail ? failed[i] : 0);
  return MINI_OK;
}

static mini_status evaluate_leaf(evaluation *e, const mini_node *node, uint64_t *alive,
                                 uint64_t *failed) {
  mini_rows rows;
  MINI_TRY(mini_rows_from_bits((const uint8_t *)alive, e->span.start, e->span, &e->runs, &rows));
  const mini_operands *operands = e->operands;
  bool done = false;
  if (node->pure) {
    MINI_TRY(operands->test(operands->state, node->operand, &node->test, rows, alive, e->span.start,
                            &done, e->err));
  }
  if (done) return MINI_OK;
  mini_buffer memory;
  MINI_TRY(reserve_bitmaps(e, 3, &memory));
  mini_status status = test_decoded(e, node, rows, alive, failed, (uint64_t *)memory.data);
  mini_buffer_free(&memory);
  return status;
}

/* ---- The order of conditions ---- */

static float cost_of_columns(const float *costs, const mini_scalar *scalar) {
  if (!scalar || scalar->op == MINI_SCALAR_CONSTANT) return 0;
  if (!scalar->sides[0]) return costs[scalar->operand];
  return cost_of_columns(costs, scalar->sides[0]) + cost_of_columns(costs, scalar->sides[1]);
}

static float cost_of_decoding(const float *costs, const mini_node *node) {
  if (node->kind == MINI_NODE_CONSTANT) return 0;
  if (node->pure || (!mini_node_is_group(node) && !node->sides[0])) return costs[node->operand];
  float cost = cost_of_columns(costs, node->sides[0]) + cost_of_columns(costs, node->sides[1]);
  for (size_t i = 0; i < node->child_count; i++) cost += cost_of_decoding(costs, node->children[i]);
  return cost;
}

typedef struct step {
  const mini_node *node;
  float rank;
} step;

static int compare_steps(const void *left, const void *right) {
  float a = ((const step *)left)->rank;
  float b = ((const step *)right)->rank;
  return (a > b) - (a < b);
}

/* Orders a group's children by what each costs for a row that it decides. For independent
 * conditions no order is cheaper (Hellerstein and Stonebraker, 1993). */
static mini_status order_steps(const evaluation *e, const mini_node *group, step *steps) {
  const float least_share = 1e-3F;
  for (size_t i = 0; i < group->child_count; i++) {
    const mini_node *child = group->children[i];
    float decided = group->kind == MINI_NODE_AND ? 1 - child->selectivity : child->selectivity;
    float cost = child->work + cost_of_decoding(e->operands->costs, child);
    steps[i] = (step){child, cost / (decided + least_share)};
  }
  return mini_sort(e->operands->context, steps, group->child_count, sizeof *steps, compare_steps);
}

/* ---- Groups ---- */

/* `scratch` is one bitmap. */
static mini_status evaluate_and(evaluation *e, const mini_node *group, const step *steps,
                                uint64_t *alive, uint64_t *failed, uint64_t *scratch) {
  for (size_t i = 0; i < group->child_count && !is_empty(e, alive); i++) {
    MINI_TRY(evaluate(e, steps[i].node, alive, scratch));
    for (size_t w = 0; group->can_fail && w < e->words; w++) {
      failed[w] = (failed[w] | (steps[i].node->can_fail ? scratch[w] : 0)) & alive[w];
    }
  }
  return MINI_OK;
}

/* `scratch` is three bitmaps. */
static mini_status evaluate_or(evaluation *e, const mini_node *group, const step *steps,
                               uint64_t *alive, uint64_t *failed, uint64_t *scratch) {
  uint64_t *pending = scratch;
  uint64_t *own = scratch + e->words;
  uint64_t *own_failed = scratch + 2 * e->words;
  memcpy(pending, alive, bitmap_bytes(e));
  for (size_t i = 0; i < group->child_count && !is_empty(e, pending); i++) {
    memcpy(own, pending, bitmap_bytes(e));
    MINI_TRY(evaluate(e, steps[i].node, own, own_failed));
    for (size_t w = 0; steps[i].node->can_fail && w < e->words; w++) {
      own[w] &= ~own_failed[w];
      failed[w] |= own_failed[w];
    }
    for (size_t w = 0; w < e->words; w++) pending[w] &= ~own[w];
  }
  for (size_t w = 0; w < e->words; w++) alive[w] &= ~pending[w];
  for (size_t w = 0; group->can_fail && w < e->words; w++) {
    failed[w] &= pending[w];
    alive[w] |= failed[w];
  }
  return MINI_OK;
}

static mini_status evaluate_group(evaluation *e, const mini_node *group, uint64_t *alive,
                                  uint64_t *failed) {
  bool every = group->kind == MINI_NODE_AND;
  size_t step_bytes = group->child_count * sizeof(step);
  mini_buffer memory = mini_buffer_empty(e->operands->context);
  MINI_TRY(mini_buffer_reserve(&memory, step_bytes + (every ? 1 : 3) * bitmap_bytes(e)));
  step *steps = (step *)memory.data;
  uint64_t *scratch = (uint64_t *)(memory.data + step_bytes);
  if (group->can_fail) memset(failed, 0, bitmap_bytes(e));
  mini_status status = order_steps(e, group, steps);
  if (status == MINI_OK) {
    status = (every ? evaluate_and : evaluate_or)(e, group, steps, alive, failed, scratch);
  }
  mini_buffer_free(&memory);
  return status;
}

static mini_status evaluate(evaluation *e, const mini_node *node, uint64_t *alive,
                            uint64_t *failed) {
  if (node->kind == MINI_NODE_CONSTANT) {
    if (!node->null_passes) memset(alive, 0, bitmap_bytes(e));
    return MINI_OK;
  }
  return mini_node_is_group(node) && !node->pure ? evaluate_group(e, node, alive, failed)
                                                 : evaluate_leaf(e, node, alive, failed);
}

/* ---- The whole plan ---- */

/* The fault on record may be that of a row which was decided after all. So the first row that
 * stayed failed is evaluated again, alone. */
static mini_status report_failure(evaluation *e, uint64_t *alive, uint64_t *failed) {
  uint64_t row = mini_bits_find((const uint8_t *)failed, 0, mini_range_size(e->span), true);
  memset(alive, 0, bitmap_bytes(e));
  alive[row / 64] = (uint64_t)1 << (row % 64);
  MINI_TRY(evaluate(e, e->condition->root, alive, failed));
  assert(e->fault.scalar);
  return mini_filter_fail(
      e->err, MINI_INVALID_ARGUMENT, e->fault.scalar->position,
      "%s in a row that no other condition decides",
      e->fault.division_by_zero ? "division by zero" : "the arithmetic overflows 128 bits");
}

mini_status mini_condition_evaluate(const mini_condition *condition, const mini_operands *operands,
                                    mini_range span, uint64_t *alive, mini_error *err) {
  evaluation e = {.condition = condition,
                  .operands = operands,
                  .span = span,
                  .words = mini_ceil_div(mini_range_size(span), 64),
                  .runs = mini_buffer_empty(operands->context),
                  .err = err};
  if (is_empty(&e, alive)) return MINI_OK;
  const mini_node *root = condition->root;
  mini_buffer memory;
  MINI_TRY(reserve_bitmaps(&e, root->can_fail, &memory));
  uint64_t *failed = (uint64_t *)memory.data;
  mini_status status = evaluate(&e, root, alive, failed);
  if (status == MINI_OK && root->can_fail && !is_empty(&e, failed)) {
    status = report_failure(&e, alive, failed);
  }
  mini_buffer_free(&memory);
  mini_buffer_free(&e.runs);
  return status;
}
