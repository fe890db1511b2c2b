/* What the parts of the binder share:
 *   bind_name.c    finds columns
 *   bind_value.c   types the sides of conditions: literals, columns and arithmetic
 *   bind_leaf.c    comparisons, IN, patterns and the tests of lists
 *   bind.c         logic, and the calls of condition.h */
#ifndef MINI_FILTER_BINDER_H
#define MINI_FILTER_BINDER_H

#include "filter/filter.h"
#include "filter/plan.h"

typedef struct mini_binder {
  const mini_field *schema;
  mini_arena *arena;
  mini_buffer operands; /* a mini_field pointer for each */
  bool unordered_nan;
  uint64_t steps_left;
  mini_error *err;
} mini_binder;

/* A term that gives a value. */
typedef struct mini_side {
  mini_literal literal;
  const mini_term *term;
  mini_scalar *scalar; /* of a column, or of arithmetic on one */
  mini_domain domain;  /* of a literal or a condition, only the type */
  bool is_literal;     /* arithmetic on literals gives a literal too */
} mini_side;

static inline bool mini_side_is_column(const mini_side *side) {
  return side->scalar && side->scalar->op == MINI_SCALAR_COLUMN;
}

static inline const mini_field *mini_binder_operand(const mini_binder *b, size_t operand) {
  return ((const mini_field *const *)b->operands.data)[operand];
}

/* Counts work. A condition that is compared with another is bound twice, for where it is true and
 * where it is false, so without a limit nesting them would take exponential time. */
mini_status mini_binder_spend(mini_binder *b, uint64_t steps, uint32_t position);

/* Finds the field that a name means, and gives its place among the operands. */
mini_status mini_bind_name(mini_binder *b, const mini_term *name, size_t *operand);

/* Refuses a string in double quotes that also names a column. */
mini_status mini_bind_check_quotes(mini_binder *b, const mini_literal *literal);

/* Refuses a string that names a column as the subject of a test that has only literals. SQL finds
 * 'status' != 'keep' true of every row, which is never what was meant, least of all in a delete. */
mini_status mini_bind_check_subject(mini_binder *b, const mini_term *subject);

/* A term that is itself a condition only gets the type MINI_TYPE_BOOL, and is not looked into. */
mini_status mini_bind_side(mini_binder *b, const mini_term *term, mini_side *out);

mini_status mini_scalar_keep(mini_binder *b, mini_scalar scalar, mini_scalar **out);

/* Fails because `op` cannot take this side; it `needs` something else. */
mini_status mini_bind_wrong_type(mini_binder *b, int32_t op, const mini_side *side,
                                 const char *needs);
mini_status mini_bind_mismatch(mini_binder *b, const mini_side *left, const mini_side *right,
                               uint32_t position);

/* Each of these gives a node that passes the rows for which something is true if `truth`, and else
 * those for which it is false. */

/* `op` is one of the six comparisons. Neither side is a condition. */
mini_status mini_bind_comparison(mini_binder *b, int32_t op, mini_side left, mini_side right,
                                 uint32_t position, bool truth, mini_node **out);
mini_status mini_bind_in(mini_binder *b, mini_side side, const mini_term *list, bool truth,
                         mini_node **out);
/* LIKE, and the functions that give a boolean. */
mini_status mini_bind_function(mini_binder *b, const mini_term *term, bool truth, mini_node **out);

/* Passes the rows in which a side that is no condition is null. */
mini_status mini_bind_null_test(mini_binder *b, const mini_side *side, mini_node **out);

#endif
