/* A bound filter: a tree of AND and OR over leaves that look at columns.
 *
 * Only true keeps a row, so the plan has no NOT and no third value. Binding pushes each NOT down to
 * the leaves, and asks of every part either where it is true or where it is false. A leaf then just
 * passes a row or does not, and says beforehand what it does with a null.
 *
 * A part that reads one column and cannot fail is *pure*. The largest pure parts each become one
 * mini_value_test, which the layouts can apply to encoded data. */
#ifndef MINI_FILTER_PLAN_H
#define MINI_FILTER_PLAN_H

#include "filter/condition.h"
#include "filter/matcher.h"
#include "filter/pattern.h"
#include "filter/scalar.h"

typedef enum mini_node_kind {
  MINI_NODE_CONSTANT, /* passes every row if `null_passes`, and else none */
  MINI_NODE_AND,
  MINI_NODE_OR,
  MINI_NODE_SET,      /* a column's value is in `set` */
  MINI_NODE_PATTERN,  /* a column's value matches `pattern` */
  MINI_NODE_COMPUTED, /* the value of `sides[0]` is in `set` */
  MINI_NODE_COMPARE,  /* `sides[0] op sides[1]` */
  MINI_NODE_ANY_ITEM, /* a list has an item in `set` */
  MINI_NODE_ALL_KEYS  /* a list has every key of `set`, which holds nothing but points */
} mini_node_kind;

typedef struct mini_node {
  mini_value_test test; /* first, so that it can find its node; set where `pure` */
  mini_node_kind kind;
  bool null_passes;
  bool negated; /* flips the result for what is not null; a set flips itself instead */
  bool pure;
  bool can_fail;
  bool unordered_nan;
  int32_t op;
  float selectivity; /* a guess at the share of rows that pass */
  float work;        /* for each row, in the time that decoding a byte takes */
  size_t operand;    /* of a pure node, and of a leaf without `sides` */
  struct mini_node **children;
  size_t child_count;
  mini_domain domain; /* of what is looked for in `set` */
  mini_set set;
  const mini_matcher *matcher;
  const mini_pattern *pattern;
  const mini_kernels *kernels;
  const mini_scalar *sides[2];
} mini_node;

struct mini_condition {
  const mini_node *root;
  const mini_field *schema;
  const mini_field *const *operands;
  size_t operand_count;
};

static inline bool mini_node_is_group(const mini_node *node) {
  return node->kind == MINI_NODE_AND || node->kind == MINI_NODE_OR;
}

/* ---- Building: plan.c. These change the nodes that they are given. ---- */

/* Copies a leaf into the arena, and works out `pure` and `can_fail`. */
mini_status mini_plan_leaf(mini_node leaf, mini_arena *arena, mini_node **out);

static inline mini_status mini_plan_constant(bool passes, mini_arena *arena, mini_node **out) {
  return mini_plan_leaf((mini_node){.kind = MINI_NODE_CONSTANT, .null_passes = passes}, arena, out);
}

/* Makes a leaf pass exactly the values that it did not. Nulls fare as before. */
void mini_plan_flip_values(mini_node *leaf);

/* Makes a node pass exactly the rows that it did not, nulls included. */
void mini_plan_complement(mini_node *node);

/* The AND of the nodes if `every`, else their OR, simplified. */
mini_status mini_plan_join(mini_node *const *nodes, size_t count, bool every, mini_arena *arena,
                           mini_node **out);

/* Compiles the sets and the tests of a whole plan, and makes its estimates. */
mini_status mini_plan_finish(mini_node *node, mini_arena *arena);

/* ---- Running on values: plan_run.c ---- */

/* The `run` of every node's test. It also serves a list's node, for its items. */
void mini_plan_run(const mini_value_test *test, const mini_view *values, uint64_t *passed);

/* The rows of a block that a leaf with `sides` passes. `*failed` gets those that had a fault. */
uint64_t mini_plan_run_block(const mini_node *leaf, mini_block *block, uint64_t *failed);

#endif
