/* Turns a filter's logic into a plan (plan.h).
 *
 * bind() gives the rows for which a term is true, or those for which it is false; for the others it
 * is null. NOT exchanges the two, and AND is false where any part is. All else that takes booleans
 * is spelled out in these: `a = b` is true where both are true or both are false, and `a IS NULL`
 * where `a` is neither. */
#include "arrow/schema.h"
#include "filter/binder.h"

/* What binding may take, in steps, for each term and value of a filter, and in any case. A plain
 * filter takes 1 or 2 for each. */
enum { STEPS_PER_TERM = 8, SPARE_STEPS = 1 << 16 };

mini_status mini_binder_spend(mini_binder *b, uint64_t steps, uint32_t position) {
  if (steps > b->steps_left) {
    return mini_filter_fail(b->err, MINI_LIMIT, position,
                            "there are too many levels of nesting in which one condition is "
                            "compared with another");
  }
  b->steps_left -= steps;
  return MINI_OK;
}

static mini_status bind(mini_binder *b, const mini_term *term, bool truth, mini_node **out);

static mini_status join_two(mini_binder *b, mini_node *left, mini_node *right, bool every,
                            mini_node **out) {
  return mini_plan_join((mini_node *[]){left, right}, 2, every, b->arena, out);
}

/* Whether the side is a condition of its own, and not just a value. */
static bool is_condition(const mini_side *side) { return !side->is_literal && !side->scalar; }

/* Here and below, functions that keep sides on the stack are not inlined into the recursion. */
#define NO_INLINE __attribute__((noinline))

/* A column or a literal that stands as a condition. */
NO_INLINE static mini_status bind_value(mini_binder *b, const mini_term *term, bool truth,
                                        mini_node **out) {
  mini_side side;
  MINI_TRY(mini_bind_side(b, term, &side));
  if (side.domain.type != MINI_TYPE_BOOL && side.domain.type != MINI_TYPE_NULL) {
    return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, term->position,
                            "type mismatch: a condition is needed, but %s is %s",
                            mini_term_excerpt(term).text, mini_type_phrase(side.domain.type));
  }
  mini_side yes = {.term = term,
                   .domain.type = MINI_TYPE_BOOL,
                   .is_literal = true,
                   .literal = {.type = MINI_TYPE_BOOL, .truth = true}};
  return mini_bind_comparison(b, MINI_EQUAL, side, yes, term->position, truth, out);
}

static mini_status bind_chain(mini_binder *b, const mini_term *term, bool truth, mini_node **out) {
  mini_node **parts = mini_arena_array(b->arena, term->count, sizeof(mini_node *));
  if (!parts) return mini_arena_failure(b->arena);
  for (size_t i = 0; i < term->count; i++) MINI_TRY(bind(b, term->arguments[i], truth, &parts[i]));
  return mini_plan_join(parts, term->count, (term->op == MINI_AND) == truth, b->arena, out);
}

/* Passes the rows for which a condition is not null. */
static mini_status bind_known(mini_binder *b, const mini_term *term, mini_node **out) {
  mini_node *parts[2] = {NULL, NULL};
  MINI_TRY(bind(b, term, true, &parts[0]));
  MINI_TRY(bind(b, term, false, &parts[1]));
  return mini_plan_join(parts, 2, false, b->arena, out);
}

NO_INLINE static mini_status bind_is_null(mini_binder *b, const mini_term *term, mini_node **out) {
  mini_side side;
  MINI_TRY(mini_bind_side(b, term, &side));
  if (!is_condition(&side)) return mini_bind_null_test(b, &side, out);
  MINI_TRY(bind_known(b, term, out));
  mini_plan_complement(*out);
  return MINI_OK;
}

/* The OR, over each pair of values that gives `truth`, of the two sides having them. */
static mini_status compare_booleans(mini_binder *b, int32_t op, const mini_term *left,
                                    const mini_term *right, bool truth, mini_node **out) {
  mini_node *pairs[4];
  size_t count = 0;
  for (int pair = 0; pair < 4; pair++) {
    if (mini_order_satisfies(op, pair / 2 - pair % 2) != truth) continue;
    mini_node *both[2] = {NULL, NULL};
    MINI_TRY(bind(b, left, pair / 2, &both[0]));
    MINI_TRY(bind(b, right, pair % 2, &both[1]));
    MINI_TRY(mini_plan_join(both, 2, true, b->arena, &pairs[count++]));
  }
  return mini_plan_join(pairs, count, false, b->arena, out);
}

static bool is_boolean(const mini_side *side) {
  return side->domain.type == MINI_TYPE_BOOL || side->domain.type == MINI_TYPE_NULL;
}

/* Leaves `*out` NULL if the sides are booleans that have to be spelled out. */
NO_INLINE static mini_status compare_values(mini_binder *b, int32_t op, const mini_term *term,
                                            size_t other, bool truth, mini_node **out) {
  mini_side left;
  mini_side right;
  *out = NULL;
  MINI_TRY(mini_bind_side(b, term->arguments[0], &left));
  MINI_TRY(mini_bind_side(b, term->arguments[other], &right));
  bool are_booleans = is_boolean(&left) && is_boolean(&right);
  if (is_condition(&left) || is_condition(&right)) {
    return are_booleans ? MINI_OK : mini_bind_mismatch(b, &left, &right, term->position);
  }
  if (are_booleans && !left.is_literal && !right.is_literal) return MINI_OK;
  return mini_bind_comparison(b, op, left, right, term->position, truth, out);
}

/* Compares the first argument of `term` with the `other`. */
static mini_status bind_comparison(mini_binder *b, int32_t op, const mini_term *term, size_t other,
                                   bool truth, mini_node **out) {
  MINI_TRY(compare_values(b, op, term, other, truth, out));
  if (*out) return MINI_OK;
  return compare_booleans(b, op, term->arguments[0], term->arguments[other], truth, out);
}

static mini_status bind_between(mini_binder *b, const mini_term *term, bool truth,
                                mini_node **out) {
  mini_node *ends[2] = {NULL, NULL};
  MINI_TRY(bind_comparison(b, MINI_GREATER_EQUAL, term, 1, truth, &ends[0]));
  MINI_TRY(bind_comparison(b, MINI_LESS_EQUAL, term, 2, truth, &ends[1]));
  return mini_plan_join(ends, 2, truth, b->arena, out);
}

/* Passes the rows in which two sides are equal, or both null. */
static mini_status bind_same(mini_binder *b, const mini_term *term, mini_node **out) {
  mini_node *equal = NULL;
  mini_node *nulls[2] = {NULL, NULL};
  MINI_TRY(bind_comparison(b, MINI_EQUAL, term, 1, true, &equal));
  MINI_TRY(bind_is_null(b, term->arguments[0], &nulls[0]));
  MINI_TRY(bind_is_null(b, term->arguments[1], &nulls[1]));
  MINI_TRY(mini_plan_join(nulls, 2, true, b->arena, out));
  return join_two(b, equal, *out, false, out);
}

/* A condition IN a list of booleans. `*verdicts` gets a bit for false and one for true, each set if
 * that value gives `truth`. */
NO_INLINE static mini_status judge_booleans(mini_binder *b, const mini_term *term, bool truth,
                                            unsigned *verdicts) {
  for (unsigned value = 0; value < 2; value++) {
    mini_side side = {.term = term->arguments[0],
                      .domain.type = MINI_TYPE_BOOL,
                      .is_literal = true,
                      .literal = {.type = MINI_TYPE_BOOL, .truth = value}};
    mini_node *constant = NULL;
    MINI_TRY(mini_bind_in(b, side, term->arguments[1], truth, &constant));
    *verdicts |= (unsigned)constant->null_passes << value;
  }
  return MINI_OK;
}

static mini_status bind_in(mini_binder *b, const mini_term *term, bool truth, mini_node **out) {
  mini_side side;
  MINI_TRY(mini_bind_side(b, term->arguments[0], &side));
  if (!is_condition(&side)) return mini_bind_in(b, side, term->arguments[1], truth, out);
  unsigned verdicts = 0;
  MINI_TRY(judge_booleans(b, term, truth, &verdicts));
  /* It is bound even where it cannot matter, so that its names and types are checked. */
  MINI_TRY(verdicts == 3 ? bind_known(b, side.term, out) : bind(b, side.term, verdicts == 2, out));
  if (verdicts != 0 && term->arguments[1]->count > 0) return MINI_OK;
  return mini_plan_constant(verdicts != 0, b->arena, out);
}

/* The operators that are never null: false is simply the complement of true. */
static mini_status bind_definite(mini_binder *b, const mini_term *term, bool truth,
                                 mini_node **out) {
  int32_t op = term->op;
  if (op == MINI_IS_DISTINCT) {
    MINI_TRY(bind_same(b, term, out));
  } else if (op == MINI_IS_NULL || op == MINI_IS_NOT_NULL) {
    MINI_TRY(mini_bind_check_subject(b, term->arguments[0]));
    MINI_TRY(bind_is_null(b, term->arguments[0], out));
  } else {
    MINI_TRY(bind(b, term->arguments[0], op == MINI_IS_TRUE, out));
  }
  bool found_opposite = op == MINI_IS_DISTINCT || op == MINI_IS_NOT_NULL;
  if (found_opposite == truth) mini_plan_complement(*out);
  return MINI_OK;
}

static mini_status bind(mini_binder *b, const mini_term *term, bool truth, mini_node **out) {
  MINI_TRY(mini_binder_spend(b, 1, term->position));
  int32_t op = term->op;
  if (mini_op_compares(op)) return bind_comparison(b, op, term, 1, truth, out);
  if (op < 0 || op == MINI_ARRAY_LENGTH || mini_op_is_arithmetic(op)) {
    return bind_value(b, term, truth, out);
  }
  switch (op) {
    case MINI_AND:
    case MINI_OR: return bind_chain(b, term, truth, out);
    case MINI_NOT: return bind(b, term->arguments[0], !truth, out);
    case MINI_BETWEEN: return bind_between(b, term, truth, out);
    case MINI_IN: return bind_in(b, term, truth, out);
    case MINI_IS_NULL:
    case MINI_IS_NOT_NULL:
    case MINI_IS_TRUE:
    case MINI_IS_FALSE:
    case MINI_IS_DISTINCT: return bind_definite(b, term, truth, out);
    default: return mini_bind_function(b, term, truth, out);
  }
}

static mini_status bind_all(mini_binder *b, const mini_term *term, const mini_condition **out) {
  mini_node *root = NULL;
  MINI_TRY(bind(b, term, true, &root));
  MINI_TRY(mini_plan_finish(root, b->arena));
  mini_condition condition = {
      .root = root,
      .schema = b->schema,
      .operands = mini_arena_copy(b->arena, b->operands.data, b->operands.size),
      .operand_count = b->operands.size / sizeof(mini_field *)};
  if (condition.operands) *out = mini_arena_copy(b->arena, &condition, sizeof condition);
  return *out ? MINI_OK : mini_arena_failure(b->arena);
}

mini_status mini_condition_bind(const mini_filter *filter, const mini_field *schema,
                                mini_arena *arena, const mini_condition **out, mini_error *err) {
  const mini_term *root = filter->root;
  mini_binder b = {
      .schema = schema,
      .arena = arena,
      .operands = mini_buffer_empty(arena->context),
      .unordered_nan = filter->flags & MINI_FILTER_UNORDERED_NAN,
      .steps_left = SPARE_STEPS + STEPS_PER_TERM * ((uint64_t)root->terms + root->values),
      .err = err};
  *out = NULL;
  mini_status status = bind_all(&b, root, out);
  mini_buffer_free(&b.operands);
  return status;
}

const mini_field *const *mini_condition_operands(const mini_condition *condition, size_t *count) {
  *count = condition->operand_count;
  return condition->operands;
}

mini_status mini_condition_check(const mini_filter *filter, const mini_field *schema, uint8_t *used,
                                 mini_error *err) {
  mini_arena arena = mini_arena_empty(filter->arena.context);
  const mini_condition *condition = NULL;
  mini_status status = mini_condition_bind(filter, schema, &arena, &condition, err);
  if (used) memset(used, 0, schema->child_count);
  for (size_t i = 0; used && condition && i < condition->operand_count; i++) {
    const mini_field *top = condition->operands[i];
    while (top->parent != schema) top = top->parent;
    used[top - schema->children] = 1;
  }
  mini_arena_free(&arena);
  return status;
}

mini_status mini_filter_check(const mini_filter *filter, const struct ArrowSchema *schema,
                              uint8_t *used, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_arena arena = mini_arena_empty(filter->arena.context);
  mini_field *root = NULL;
  mini_status status = mini_schema_import(schema, &arena, &root, err);
  if (status == MINI_OK) status = mini_condition_check(filter, root, used, err);
  mini_arena_free(&arena);
  return mini_error_end(err, status);
}
