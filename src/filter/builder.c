/* Makes filters. Every term passes through here, whether it was parsed or given by a call, so this
 * is where the limits are kept. They bound each later recursion over the tree. */
#include "base/versioned.h"
#include "filter/filter.h"

static const mini_operator operators[] = {
    [MINI_EQUAL] = {"=", MINI_INFIX, 2, 2},
    [MINI_NOT_EQUAL] = {"!=", MINI_INFIX, 2, 2},
    [MINI_LESS] = {"<", MINI_INFIX, 2, 2},
    [MINI_LESS_EQUAL] = {"<=", MINI_INFIX, 2, 2},
    [MINI_GREATER] = {">", MINI_INFIX, 2, 2},
    [MINI_GREATER_EQUAL] = {">=", MINI_INFIX, 2, 2},
    [MINI_IN] = {"IN", MINI_INFIX, 2, 2},
    [MINI_IS_NULL] = {"IS NULL", MINI_POSTFIX, 1, 1},
    [MINI_IS_NOT_NULL] = {"IS NOT NULL", MINI_POSTFIX, 1, 1},
    [MINI_AND] = {"AND", MINI_INFIX, 0, UINT32_MAX},
    [MINI_OR] = {"OR", MINI_INFIX, 0, UINT32_MAX},
    [MINI_NOT] = {"NOT", MINI_PREFIX, 1, 1},
    [MINI_IS_TRUE] = {"IS TRUE", MINI_POSTFIX, 1, 1},
    [MINI_IS_FALSE] = {"IS FALSE", MINI_POSTFIX, 1, 1},
    [MINI_IS_DISTINCT] = {"IS DISTINCT FROM", MINI_INFIX, 2, 2},
    [MINI_BETWEEN] = {"BETWEEN", MINI_INFIX, 3, 3},
    [MINI_LIKE] = {"LIKE", MINI_INFIX, 2, 3},
    [MINI_STARTS_WITH] = {"starts_with", MINI_FUNCTION, 2, 2},
    [MINI_ENDS_WITH] = {"ends_with", MINI_FUNCTION, 2, 2},
    [MINI_CONTAINS] = {"contains", MINI_FUNCTION, 2, 2},
    [MINI_IS_NAN] = {"isnan", MINI_FUNCTION, 1, 1},
    [MINI_ARRAY_LENGTH] = {"array_length", MINI_FUNCTION, 1, 1},
    [MINI_ARRAY_HAS] = {"array_has", MINI_FUNCTION, 2, 2},
    [MINI_ARRAY_HAS_ANY] = {"array_has_any", MINI_FUNCTION, 2, 2},
    [MINI_ARRAY_HAS_ALL] = {"array_has_all", MINI_FUNCTION, 2, 2},
    [MINI_ADD] = {"+", MINI_INFIX, 2, 2},
    [MINI_SUBTRACT] = {"-", MINI_INFIX, 2, 2},
    [MINI_MULTIPLY] = {"*", MINI_INFIX, 2, 2},
    [MINI_DIVIDE] = {"/", MINI_INFIX, 2, 2},
    [MINI_REMAINDER] = {"%", MINI_INFIX, 2, 2},
    [MINI_NEGATE] = {"-", MINI_PREFIX, 1, 1}};

const mini_operator *mini_operator_of(int32_t op) {
  return op > 0 && (size_t)op < MINI_COUNT_OF(operators) ? &operators[op] : NULL;
}

mini_status mini_filter_locate(mini_error *err, mini_status status, uint32_t position) {
  if (status == MINI_NO_MEMORY || status == MINI_MEMORY_LIMIT) return status;
  if (position) {
    mini_error_locate(err, status, "filter, at position %" PRIu32, position);
  } else {
    mini_error_locate(err, status, "filter");
  }
  return status;
}

/* ---- Terms ---- */

static bool is_chain(int32_t op) { return op == MINI_AND || op == MINI_OR; }

static mini_status keep(mini_filter_builder *b, mini_term term, mini_term **out) {
  *out = mini_arena_alloc(&b->filter->arena, sizeof term);
  if (!*out) return mini_arena_failure(&b->filter->arena);
  **out = term;
  return MINI_OK;
}

static mini_status past_limit(mini_filter_builder *b, uint32_t position, int limit,
                              const char *what) {
  return mini_filter_fail(&b->error, MINI_LIMIT, position, "there are more than %d %s", limit,
                          what);
}

/* Gives `term` a copy of its arguments, and its measures. */
static mini_status keep_with(mini_filter_builder *b, mini_term term, mini_term *const *arguments,
                             size_t count, mini_term **out) {
  uint64_t terms = 1;
  uint64_t values = 0;
  term.depth = 1;
  for (size_t i = 0; i < count; i++) {
    bool joins = is_chain(term.op) && arguments[i]->op == term.op;
    term.depth = (uint32_t)mini_max(term.depth, arguments[i]->depth + !joins);
    terms += arguments[i]->terms;
    values += arguments[i]->values;
  }
  if (term.depth > MINI_FILTER_MAX_DEPTH) {
    return past_limit(b, term.position, MINI_FILTER_MAX_DEPTH, "levels of nesting");
  }
  if (terms > MINI_FILTER_MAX_TERMS) {
    return past_limit(b, term.position, MINI_FILTER_MAX_TERMS, "terms; use IN for many values");
  }
  if (values > MINI_FILTER_MAX_VALUES) {
    return past_limit(b, term.position, MINI_FILTER_MAX_VALUES, "values in lists");
  }
  term.terms = (uint32_t)terms;
  term.values = (uint32_t)values;
  term.count = (uint32_t)count;
  if (count > 0) {
    term.arguments = mini_arena_copy(&b->filter->arena, arguments, count * sizeof(mini_term *));
    if (!term.arguments) return mini_arena_failure(&b->filter->arena);
  }
  return keep(b, term, out);
}

mini_status mini_term_name(mini_filter_builder *builder, mini_term *parent, const char *name,
                           mini_spelling spelling, uint32_t position, mini_term **out) {
  if (parent && parent->op != MINI_TERM_NAME) {
    return mini_filter_fail(&builder->error, MINI_INVALID_ARGUMENT, position,
                            "only a column has members, and %s is none",
                            mini_term_excerpt(parent).text);
  }
  mini_term term = {.op = MINI_TERM_NAME, .position = position, .spelling = spelling, .name = name};
  return keep_with(builder, term, &parent, parent != NULL, out);
}

mini_status mini_term_literal(mini_filter_builder *builder, mini_literal literal, mini_term **out) {
  mini_term term = {
      .op = MINI_TERM_LITERAL, .position = literal.position, .count = 1, .depth = 1, .terms = 1};
  term.literals = mini_arena_copy(&builder->filter->arena, &literal, sizeof literal);
  return term.literals ? keep(builder, term, out) : mini_arena_failure(&builder->filter->arena);
}

mini_status mini_term_list(mini_filter_builder *builder, const mini_literal *literals, size_t count,
                           uint32_t position, mini_term **out) {
  if (count > MINI_FILTER_MAX_VALUES) {
    return past_limit(builder, position, MINI_FILTER_MAX_VALUES, "values in lists");
  }
  mini_term term = {
      .op = MINI_TERM_LIST, .position = position, .depth = 1, .terms = 1, .literals = literals};
  term.count = term.values = (uint32_t)count;
  return keep(builder, term, out);
}

/* A list is the second argument of the operators that take one, and stands nowhere else. */
static mini_status check_lists(mini_filter_builder *b, int32_t op, mini_term *const *arguments,
                               size_t count, uint32_t position) {
  bool takes_list = op == MINI_IN || op == MINI_ARRAY_HAS_ANY || op == MINI_ARRAY_HAS_ALL;
  for (size_t i = 0; i < count; i++) {
    bool is_list = arguments[i]->op == MINI_TERM_LIST;
    if (is_list == (takes_list && i == 1)) continue;
    return mini_filter_fail(&b->error, MINI_UNSUPPORTED, position, "%s %s", operators[op].name,
                            is_list ? "cannot take a list there; lists follow IN, or are the "
                                      "second argument of array_has_any or array_has_all"
                                    : "needs a list of literals, such as ['a', 'b']");
  }
  return MINI_OK;
}

mini_status mini_term_apply(mini_filter_builder *builder, int32_t op, mini_term *const *arguments,
                            size_t count, uint32_t position, mini_term **out) {
  const mini_operator *known = mini_operator_of(op);
  if (!known) {
    return mini_filter_fail(&builder->error, MINI_UNSUPPORTED, position,
                            "the operator %d is unknown", op);
  }
  if (count < known->least || count > known->most) {
    return mini_filter_fail(&builder->error, MINI_INVALID_ARGUMENT, position,
                            "%s takes %" PRIu32 "%s argument%s, but was given %zu", known->name,
                            known->least, known->most > known->least ? " or 3" : "",
                            known->most > 1 ? "s" : "", count);
  }
  MINI_TRY(check_lists(builder, op, arguments, count, position));
  if (is_chain(op) && count < 2) {
    mini_literal neutral = {.type = MINI_TYPE_BOOL, .truth = op == MINI_AND};
    if (count == 0) return mini_term_literal(builder, neutral, out);
    *out = arguments[0];
    return MINI_OK;
  }
  return keep_with(builder, (mini_term){.op = op, .position = position}, arguments, count, out);
}

/* ---- Finishing ---- */

static mini_status push_reversed(mini_buffer *stack, const mini_term *chain) {
  for (size_t i = chain->count; i-- > 0;) {
    MINI_TRY(mini_buffer_append(stack, &chain->arguments[i], sizeof(mini_term *)));
  }
  return MINI_OK;
}

/* Replaces the links of a chain by their own arguments. A chain that was built two at a time is as
 * deep as it is long, so this keeps a stack of its own. */
static mini_status flatten_chain(mini_term *chain, mini_arena *arena, mini_buffer *stack,
                                 mini_buffer *flat) {
  flat->size = 0;
  MINI_TRY(push_reversed(stack, chain));
  while (stack->size > 0) {
    stack->size -= sizeof(mini_term *);
    mini_term *next = *(mini_term **)mini_buffer_end(stack);
    MINI_TRY(next->op == chain->op ? push_reversed(stack, next)
                                   : mini_buffer_append(flat, &next, sizeof(mini_term *)));
  }
  if (flat->size == chain->count * sizeof(mini_term *)) return MINI_OK;
  chain->count = (uint32_t)(flat->size / sizeof(mini_term *));
  chain->arguments = mini_arena_copy(arena, flat->data, flat->size);
  return chain->arguments ? MINI_OK : mini_arena_failure(arena);
}

static mini_status flatten(mini_term *term, mini_arena *arena, mini_buffer *stack,
                           mini_buffer *flat) {
  if (is_chain(term->op)) MINI_TRY(flatten_chain(term, arena, stack, flat));
  for (size_t i = 0; term->arguments && i < term->count; i++) {
    MINI_TRY(flatten(term->arguments[i], arena, stack, flat));
  }
  return MINI_OK;
}

static const mini_literal *find_quoted_string(const mini_term *term) {
  const mini_literal *found = NULL;
  for (size_t i = 0; i < term->count && !found; i++) {
    if (term->arguments) {
      found = find_quoted_string(term->arguments[i]);
    } else if (term->literals[i].double_quoted) {
      found = &term->literals[i];
    }
  }
  return found;
}

mini_status mini_filter_refuse_quoted_strings(const mini_filter *filter, mini_error *err) {
  const mini_literal *found = find_quoted_string(filter->root);
  if (!found) return MINI_OK;
  return mini_filter_fail(err, MINI_INVALID_ARGUMENT, found->position,
                          "%s in double quotes could be a string or a column; put a string in "
                          "single quotes, and a column in backticks",
                          mini_literal_excerpt(found).text);
}

static mini_status term_of(mini_filter_builder *b, mini_expr expr, mini_term **out) {
  if (expr == 0 || expr > b->terms.size / sizeof(mini_term *)) {
    return mini_filter_fail(&b->error, MINI_INVALID_ARGUMENT, 0,
                            "%" PRIu32 " is not an expression of this builder", expr);
  }
  *out = ((mini_term **)b->terms.data)[expr - 1];
  return MINI_OK;
}

static mini_status finish(mini_filter_builder *b, mini_expr condition) {
  mini_term *root = NULL;
  MINI_TRY(term_of(b, condition, &root));
  if (root->op == MINI_TERM_LIST) {
    return mini_filter_fail(&b->error, MINI_INVALID_ARGUMENT, root->position,
                            "a list is not a condition");
  }
  mini_filter *filter = b->filter;
  mini_buffer stack = mini_buffer_empty(filter->arena.context);
  mini_buffer flat = mini_buffer_empty(filter->arena.context);
  mini_status status = flatten(root, &filter->arena, &stack, &flat);
  mini_buffer_free(&stack);
  mini_buffer_free(&flat);
  filter->root = root;
  if (status != MINI_OK || !(filter->flags & MINI_FILTER_STRICT_QUOTES)) return status;
  return mini_filter_refuse_quoted_strings(filter, &b->error);
}

/* ---- The public calls ---- */

static mini_status create(mini_context *context, uint32_t flags, mini_filter_builder **out) {
  mini_status status = MINI_OK;
  mini_arena arena = mini_arena_empty(context);
  mini_filter *filter = mini_arena_array(&arena, 1, sizeof *filter);
  if (!filter) return mini_arena_failure(&arena);
  *out = mini_alloc_zeroed(context, sizeof **out, &status);
  if (!*out) {
    mini_arena_free(&arena);
    return status;
  }
  atomic_init(&filter->references, 1);
  filter->arena = arena;
  filter->flags = flags;
  (*out)->filter = filter;
  (*out)->terms = mini_buffer_empty(context);
  return MINI_OK;
}

mini_status mini_filter_builder_create(mini_context *context, uint32_t flags,
                                       mini_filter_builder **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_context *own = NULL;
  mini_status status = mini_check_flags(
      flags, MINI_FILTER_UNORDERED_NAN | MINI_FILTER_STRICT_QUOTES, "a filter", err);
  if (status == MINI_OK) status = mini_context_or_default(context, &own);
  if (status == MINI_OK) status = create(own, flags, out);
  if (status != MINI_OK) mini_context_release(own);
  return mini_error_end(err, status);
}

mini_status mini_filter_builder_finish(mini_filter_builder *builder, mini_expr condition,
                                       mini_filter **out, mini_error *err) {
  mini_status status = builder->status == MINI_OK ? finish(builder, condition) : builder->status;
  *out = status == MINI_OK ? mini_filter_retain(builder->filter) : NULL;
  mini_error_end(&builder->error, status);
  if (err) *err = builder->error;
  mini_filter_builder_discard(builder);
  return status;
}

void mini_filter_builder_discard(mini_filter_builder *builder) {
  if (!builder) return;
  mini_filter *filter = builder->filter;
  mini_buffer_free(&builder->terms);
  mini_free(filter->arena.context, builder, sizeof *builder);
  mini_filter_release(filter);
}

mini_filter *mini_filter_retain(mini_filter *filter) {
  atomic_fetch_add_explicit(&filter->references, 1, memory_order_relaxed);
  return filter;
}

void mini_filter_release(mini_filter *filter) {
  if (!filter || atomic_fetch_sub_explicit(&filter->references, 1, memory_order_acq_rel) > 1)
    return;
  mini_context *context = filter->arena.context;
  mini_arena_free(&filter->arena);
  mini_context_release(context);
}

uint32_t mini_filter_flags(const mini_filter *filter) { return filter->flags; }

mini_status mini_filter_parse(mini_context *context, const char *text, uint32_t flags,
                              mini_filter **out, mini_error *err) {
  mini_filter_builder *builder = NULL;
  *out = NULL;
  MINI_TRY(mini_filter_builder_create(context, flags, &builder, err));
  return mini_filter_builder_finish(builder, mini_expr_parse(builder, text), out, err);
}

/* Numbers a term that was made with `status`, or keeps the failure. */
static mini_expr publish(mini_filter_builder *b, mini_status status, mini_term *const *term) {
  if (status == MINI_OK && b->terms.size / sizeof(mini_term *) == UINT32_MAX) status = MINI_LIMIT;
  if (status == MINI_OK) status = mini_buffer_append(&b->terms, term, sizeof(mini_term *));
  b->status = status;
  return status == MINI_OK ? (mini_expr)(b->terms.size / sizeof(mini_term *)) : 0;
}

static mini_status is_null(mini_filter_builder *b, const char *what) {
  return mini_filter_fail(&b->error, MINI_INVALID_ARGUMENT, 0, "%s is NULL", what);
}

static mini_status make_name(mini_filter_builder *b, mini_term *parent, const char *name,
                             mini_term **out) {
  if (!name) return is_null(b, "a name");
  const char *copy = mini_arena_copy(&b->filter->arena, name, strlen(name));
  if (!copy) return mini_arena_failure(&b->filter->arena);
  bool is_path = !parent && strpbrk(name, ".`");
  return mini_term_name(b, parent, copy, is_path ? MINI_NAME_PATH : MINI_NAME_EXACT, 0, out);
}

mini_expr mini_expr_column(mini_filter_builder *builder, const char *path) {
  mini_term *term = NULL;
  if (builder->status != MINI_OK) return 0;
  return publish(builder, make_name(builder, NULL, path, &term), &term);
}

mini_expr mini_expr_member(mini_filter_builder *builder, mini_expr parent, const char *name) {
  mini_term *term = NULL;
  if (builder->status != MINI_OK) return 0;
  mini_status status = term_of(builder, parent, &term);
  if (status == MINI_OK) status = make_name(builder, term, name, &term);
  return publish(builder, status, &term);
}

static mini_status convert(mini_filter_builder *b, const mini_value *value, mini_literal *out) {
  if (!value) return is_null(b, "a pointer to values");
  mini_status status = mini_literal_from_value(value, &b->filter->arena, out, &b->error);
  return mini_filter_locate(&b->error, status, 0);
}

mini_expr mini_expr_value(mini_filter_builder *builder, const mini_value *value) {
  mini_term *term = NULL;
  if (builder->status != MINI_OK) return 0;
  mini_literal literal;
  mini_status status = convert(builder, value, &literal);
  if (status == MINI_OK) status = mini_term_literal(builder, literal, &term);
  return publish(builder, status, &term);
}

mini_expr mini_expr_int(mini_filter_builder *builder, int64_t value) {
  return mini_expr_value(builder, &(mini_value){.kind = MINI_VALUE_INT, .as_int = value});
}

mini_expr mini_expr_double(mini_filter_builder *builder, double value) {
  return mini_expr_value(builder, &(mini_value){.kind = MINI_VALUE_DOUBLE, .as_double = value});
}

mini_expr mini_expr_string(mini_filter_builder *builder, const char *data, size_t size) {
  mini_value value = {.kind = MINI_VALUE_STRING, .as_bytes = {(const uint8_t *)data, size}};
  return mini_expr_value(builder, &value);
}

static mini_status make_list(mini_filter_builder *b, const mini_value *values, size_t count,
                             mini_term **out) {
  MINI_TRY(mini_term_list(b, NULL, count, 0, out));
  mini_literal *literals = mini_arena_alloc(&b->filter->arena, count * sizeof *literals);
  if (!literals) return mini_arena_failure(&b->filter->arena);
  for (size_t i = 0; i < count; i++) MINI_TRY(convert(b, values ? &values[i] : NULL, &literals[i]));
  (*out)->literals = literals;
  return MINI_OK;
}

mini_expr mini_expr_list(mini_filter_builder *builder, const mini_value *values, size_t count) {
  mini_term *term = NULL;
  if (builder->status != MINI_OK) return 0;
  return publish(builder, make_list(builder, values, count, &term), &term);
}

static mini_status make_operation(mini_filter_builder *b, int32_t op, const mini_expr *arguments,
                                  size_t count, mini_term **out) {
  if (count > 0 && !arguments) return is_null(b, "a pointer to arguments");
  mini_term **terms = mini_arena_array(&b->filter->arena, count, sizeof(mini_term *));
  if (!terms) return mini_arena_failure(&b->filter->arena);
  for (size_t i = 0; i < count; i++) MINI_TRY(term_of(b, arguments[i], &terms[i]));
  return mini_term_apply(b, op, terms, count, 0, out);
}

mini_expr mini_expr_apply(mini_filter_builder *builder, int32_t op, const mini_expr *arguments,
                          size_t count) {
  mini_term *term = NULL;
  if (builder->status != MINI_OK) return 0;
  return publish(builder, make_operation(builder, op, arguments, count, &term), &term);
}

mini_expr mini_expr_unary(mini_filter_builder *builder, int32_t op, mini_expr a) {
  return mini_expr_apply(builder, op, &a, 1);
}

mini_expr mini_expr_binary(mini_filter_builder *builder, int32_t op, mini_expr a, mini_expr b) {
  return mini_expr_apply(builder, op, (mini_expr[]){a, b}, 2);
}

mini_expr mini_expr_parse(mini_filter_builder *builder, const char *text) {
  mini_term *term = NULL;
  if (builder->status != MINI_OK) return 0;
  mini_status status = text ? mini_term_parse(builder, text, &term) : is_null(builder, "the text");
  return publish(builder, status, &term);
}
