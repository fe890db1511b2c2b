/* Makes the leaves of a plan. Whatever compares a value with literals becomes a set. */
#include "filter/binder.h"
#include "filter/temporal.h"

static mini_status never(mini_binder *b, mini_node **out) {
  return mini_plan_constant(false, b->arena, out);
}

/* `leaf` passes the values for which something is true. */
static mini_status keep_leaf(mini_binder *b, mini_node leaf, bool truth, mini_node **out) {
  if (!truth) mini_plan_flip_values(&leaf);
  return mini_plan_leaf(leaf, b->arena, out);
}

/* A leaf that looks for a side, which is no literal, in a set. */
static mini_node set_leaf(const mini_side *side, mini_set set) {
  mini_node leaf = {.kind = MINI_NODE_SET, .domain = side->domain, .set = set};
  if (mini_side_is_column(side)) {
    leaf.operand = side->scalar->operand;
  } else {
    leaf.kind = MINI_NODE_COMPUTED;
    leaf.sides[0] = side->scalar;
  }
  return leaf;
}

mini_status mini_bind_null_test(mini_binder *b, const mini_side *side, mini_node **out) {
  if (side->is_literal || side->domain.type == MINI_TYPE_NULL) {
    return mini_plan_constant(side->domain.type == MINI_TYPE_NULL, b->arena, out);
  }
  mini_node leaf = set_leaf(side, (mini_set){.starts_inside = false});
  leaf.null_passes = true;
  return mini_plan_leaf(leaf, b->arena, out);
}

/* ---- Types ---- */

static const char *advice_for(mini_type a, mini_type b) {
  if (a == MINI_TYPE_LIST) return "; array_has looks for an item";
  if (a == MINI_TYPE_BOOL && b < MINI_TYPE_LIST) return "; write TRUE or FALSE";
  if (mini_type_is_number(a) && b == MINI_TYPE_STRING)
    return "; a number has no quotes, and a string has";
  if (mini_type_has_date(a) && mini_type_is_number(b)) return "; put a date in single quotes";
  if (a == MINI_TYPE_INSTANT && mini_type_has_date(b)) return "; both need a zone, or neither";
  return NULL;
}

mini_status mini_bind_mismatch(mini_binder *b, const mini_side *left, const mini_side *right,
                               uint32_t position) {
  mini_type first = left->domain.type;
  mini_type second = right->domain.type;
  const char *advice = advice_for(first, second);
  if (!advice && second != MINI_TYPE_BOOL) advice = advice_for(second, first);
  bool is_opaque = first >= MINI_TYPE_LIST || second >= MINI_TYPE_LIST;
  return mini_filter_fail(b->err, is_opaque ? MINI_UNSUPPORTED : MINI_INVALID_ARGUMENT, position,
                          "type mismatch: cannot compare %s, %s, with %s, %s%s",
                          mini_term_excerpt(left->term).text, mini_type_phrase(first),
                          mini_term_excerpt(right->term).text, mini_type_phrase(second),
                          advice ? advice : "");
}

/* Makes a literal that is not NULL comparable with `side`, or fails. */
static mini_status adapt(mini_binder *b, const mini_side *side, mini_literal *literal) {
  mini_literal written = *literal;
  mini_status status = mini_domain_adapt(&side->domain, b->arena, literal, b->err);
  MINI_TRY(mini_filter_locate(b->err, status, written.position));
  if (mini_types_comparable(side->domain.type, literal->type)) return MINI_OK;
  mini_term term = {.op = MINI_TERM_LITERAL, .literals = &written};
  mini_side other = {.term = &term, .domain.type = literal->type};
  return mini_bind_mismatch(b, side, &other, written.position);
}

static bool is_nan(const mini_literal *literal) {
  return mini_type_is_number(literal->type) && literal->magnitude == MINI_NAN;
}

/* ---- Comparisons ---- */

/* The operator that gives the same with its sides exchanged. */
static int32_t mirrored(int32_t op) {
  switch (op) {
    case MINI_LESS: return MINI_GREATER;
    case MINI_LESS_EQUAL: return MINI_GREATER_EQUAL;
    case MINI_GREATER: return MINI_LESS;
    case MINI_GREATER_EQUAL: return MINI_LESS_EQUAL;
    default: return op;
  }
}

static int order_of_literals(const mini_literal *a, const mini_literal *b) {
  if (a->type == MINI_TYPE_BOOL) return a->truth - b->truth;
  if (mini_type_is_number(a->type)) return mini_number_compare(a, b);
  if (mini_type_is_bytes(a->type)) return mini_compare_bytes(a->text, b->text);
  return (a->time > b->time) - (a->time < b->time);
}

static mini_status compare_literals(mini_binder *b, int32_t op, const mini_side *left,
                                    mini_literal right, bool *holds) {
  MINI_TRY(mini_bind_check_subject(b, left->term));
  mini_side own = *left;
  if (own.literal.type == MINI_TYPE_STRING && mini_type_is_temporal(right.type)) {
    mini_status status = mini_temporal_parse(own.literal.text, right.type, &own.literal, b->err);
    MINI_TRY(mini_filter_locate(b->err, status, own.literal.position));
    own.domain.type = own.literal.type;
  }
  MINI_TRY(adapt(b, &own, &right));
  bool unordered = b->unordered_nan && (is_nan(&own.literal) || is_nan(&right));
  *holds = unordered ? op == MINI_NOT_EQUAL
                     : mini_order_satisfies(op, order_of_literals(&own.literal, &right));
  return MINI_OK;
}

static mini_status nan_set(mini_binder *b, int32_t op, const mini_domain *floats, mini_set *out) {
  mini_place nan = {.where = MINI_AT_KEY, .key.head = mini_nan_head(floats->width)};
  return mini_set_compared(op, nan, b->arena, out);
}

static mini_status compared_set(mini_binder *b, int32_t op, const mini_side *side,
                                mini_literal literal, mini_set *out) {
  mini_place place;
  MINI_TRY(adapt(b, side, &literal));
  if (b->unordered_nan && is_nan(&literal)) {
    *out = (mini_set){.starts_inside = op == MINI_NOT_EQUAL};
    return MINI_OK;
  }
  MINI_TRY(mini_domain_place(&side->domain, &literal, b->arena, &place));
  MINI_TRY(mini_set_compared(op, place, b->arena, out));
  bool reaches_nan = op == MINI_GREATER || op == MINI_GREATER_EQUAL;
  if (!b->unordered_nan || !reaches_nan || side->domain.type != MINI_TYPE_FLOAT) return MINI_OK;
  mini_set both[2] = {*out};
  MINI_TRY(nan_set(b, MINI_LESS, &side->domain, &both[1]));
  return mini_set_join(both, 2, true, b->arena, out);
}

/* A column in UTC holds the same numbers as one without a zone would. */
static mini_type type_beside(const mini_domain *own, const mini_domain *other) {
  int32_t offset = 1;
  if (own->type == MINI_TYPE_INSTANT && other->type != MINI_TYPE_INSTANT &&
      mini_zone_offset((mini_bytes){(const uint8_t *)own->zone, strlen(own->zone)}, &offset) &&
      offset == 0) {
    return MINI_TYPE_TIMESTAMP;
  }
  return own->type;
}

static mini_status compare_scalars(mini_binder *b, int32_t op, const mini_side *left,
                                   const mini_side *right, bool truth, mini_node **out) {
  mini_node leaf = {.kind = MINI_NODE_COMPARE,
                    .op = op,
                    .unordered_nan = b->unordered_nan,
                    .sides = {left->scalar, right->scalar}};
  return keep_leaf(b, leaf, truth, out);
}

static mini_status refuse_ranked(mini_binder *b, int32_t op, const mini_side *side,
                                 uint32_t position) {
  if (!side->domain.ranked || op == MINI_EQUAL || op == MINI_NOT_EQUAL) return MINI_OK;
  return mini_filter_fail(b->err, MINI_UNSUPPORTED, position,
                          "%s is an ordered dictionary, whose order is not that of its values; "
                          "list the values that you want with IN",
                          mini_term_excerpt(side->term).text);
}

mini_status mini_bind_comparison(mini_binder *b, int32_t op, mini_side left, mini_side right,
                                 uint32_t position, bool truth, mini_node **out) {
  if (left.is_literal && !right.is_literal) {
    return mini_bind_comparison(b, mirrored(op), right, left, position, truth, out);
  }
  if (left.domain.type == MINI_TYPE_NULL || right.domain.type == MINI_TYPE_NULL)
    return never(b, out);
  MINI_TRY(refuse_ranked(b, op, &left, position));
  MINI_TRY(refuse_ranked(b, op, &right, position));
  if (left.is_literal) {
    bool holds = false;
    MINI_TRY(compare_literals(b, op, &left, right.literal, &holds));
    return mini_plan_constant(holds == truth, b->arena, out);
  }
  if (right.is_literal) {
    mini_set set;
    MINI_TRY(compared_set(b, op, &left, right.literal, &set));
    return keep_leaf(b, set_leaf(&left, set), truth, out);
  }
  if (!mini_types_comparable(type_beside(&left.domain, &right.domain),
                             type_beside(&right.domain, &left.domain))) {
    return mini_bind_mismatch(b, &left, &right, position);
  }
  return compare_scalars(b, op, &left, &right, truth, out);
}

/* ---- Lists of literals ---- */

typedef struct listed {
  mini_set set; /* the values that the side can equal */
  bool has_null;
  bool has_foreign; /* a value that the side cannot equal */
  bool has_side;    /* of a side that is a literal: it is in the list */
} listed;

static mini_status list_value(mini_binder *b, const mini_side *side, mini_literal literal,
                              mini_buffer *keys, listed *out) {
  MINI_TRY(mini_bind_check_quotes(b, &literal));
  if (literal.type == MINI_TYPE_NULL) {
    out->has_null = true;
    return MINI_OK;
  }
  mini_place place = {.where = MINI_ABOVE_ALL};
  if (side->domain.type != MINI_TYPE_NULL && side->is_literal) {
    bool equal = false;
    MINI_TRY(compare_literals(b, MINI_EQUAL, side, literal, &equal));
    out->has_side |= equal;
  } else if (side->domain.type != MINI_TYPE_NULL) {
    MINI_TRY(adapt(b, side, &literal));
    MINI_TRY(mini_domain_place(&side->domain, &literal, b->arena, &place));
  }
  if (place.where == MINI_AT_KEY && !(b->unordered_nan && is_nan(&literal))) {
    return mini_buffer_append(keys, &place.key, sizeof place.key);
  }
  out->has_foreign = true;
  return MINI_OK;
}

static mini_status list_values(mini_binder *b, const mini_side *side, const mini_literal *literals,
                               size_t count, listed *out) {
  *out = (listed){.has_null = false};
  mini_buffer keys = mini_buffer_empty(b->arena->context);
  mini_status status = mini_binder_spend(b, count, side->term->position);
  for (size_t i = 0; i < count && status == MINI_OK; i++) {
    status = list_value(b, side, literals[i], &keys, out);
  }
  if (status == MINI_OK) {
    status =
        mini_set_of_keys((mini_key *)keys.data, keys.size / sizeof(mini_key), b->arena, &out->set);
  }
  mini_buffer_free(&keys);
  return status;
}

mini_status mini_bind_in(mini_binder *b, mini_side side, const mini_term *list, bool truth,
                         mini_node **out) {
  listed values;
  if (list->count == 0) return mini_plan_constant(!truth, b->arena, out);
  MINI_TRY(list_values(b, &side, list->literals, list->count, &values));
  /* With a NULL in the list, a value that is not found gives NULL: it is never false. */
  if (side.domain.type == MINI_TYPE_NULL || (values.has_null && !truth)) return never(b, out);
  if (side.is_literal) return mini_plan_constant(values.has_side == truth, b->arena, out);
  return keep_leaf(b, set_leaf(&side, values.set), truth, out);
}

/* ---- Functions ---- */

static mini_status needs_literal(mini_binder *b, const mini_term *term, const mini_side *side) {
  return mini_filter_fail(b->err, MINI_UNSUPPORTED, side->term->position,
                          "%s needs a literal here, but %s is none",
                          mini_operator_of(term->op)->name, mini_term_excerpt(side->term).text);
}

static mini_status bind_items(mini_binder *b, const mini_term *term, const mini_side *sides,
                              bool truth, mini_node **out) {
  if (sides[0].domain.type != MINI_TYPE_LIST) {
    return mini_bind_wrong_type(b, term->op, &sides[0], "a column of lists");
  }
  size_t operand = sides[0].scalar->operand;
  mini_side item = {.term = sides[0].term,
                    .domain = mini_domain_of(mini_binder_operand(b, operand)->children)};
  if (item.domain.type >= MINI_TYPE_LIST) {
    return mini_filter_fail(b->err, MINI_UNSUPPORTED, term->position,
                            "the items of %s cannot be compared",
                            mini_term_excerpt(item.term).text);
  }
  listed values;
  if (term->op == MINI_ARRAY_HAS) {
    if (!sides[1].is_literal) return needs_literal(b, term, &sides[1]);
    MINI_TRY(list_values(b, &item, &sides[1].literal, 1, &values));
  } else {
    MINI_TRY(
        list_values(b, &item, term->arguments[1]->literals, term->arguments[1]->count, &values));
  }
  mini_node leaf = {
      .kind = MINI_NODE_ANY_ITEM, .operand = operand, .domain = item.domain, .set = values.set};
  if (term->op == MINI_ARRAY_HAS_ALL && values.has_foreign) {
    leaf.set.count = 0; /* no list has them all, and none has an item of the empty set */
  } else if (term->op == MINI_ARRAY_HAS_ALL) {
    leaf.kind = MINI_NODE_ALL_KEYS;
  }
  return keep_leaf(b, leaf, truth, out);
}

static mini_status bind_is_nan(mini_binder *b, const mini_side *side, bool truth, mini_node **out) {
  if (!mini_type_is_number(side->domain.type)) {
    return mini_bind_wrong_type(b, MINI_IS_NAN, side, "a number");
  }
  if (side->is_literal) return mini_plan_constant(is_nan(&side->literal) == truth, b->arena, out);
  mini_set set = {.starts_inside = false};
  if (side->domain.type == MINI_TYPE_FLOAT) MINI_TRY(nan_set(b, MINI_EQUAL, &side->domain, &set));
  return keep_leaf(b, set_leaf(side, set), truth, out);
}

static mini_status copy_text(mini_binder *b, const mini_side *side, mini_bytes *out) {
  mini_bytes text = side->literal.text;
  *out = (mini_bytes){mini_arena_copy(b->arena, text.data, text.size), text.size};
  return out->data ? MINI_OK : mini_arena_failure(b->arena);
}

static mini_status make_pattern(mini_binder *b, const mini_term *term, const mini_side *sides,
                                mini_pattern *out) {
  if (term->op != MINI_LIKE) {
    mini_bytes text;
    MINI_TRY(copy_text(b, &sides[1], &text));
    mini_segment *room = mini_arena_array(b->arena, 3, sizeof *room);
    if (!room) return mini_arena_failure(b->arena);
    *out = mini_pattern_of_function(term->op, text, room);
    return MINI_OK;
  }
  mini_bytes escape =
      term->count > 2 ? sides[2].literal.text : (mini_bytes){(const uint8_t *)"\\", 1};
  bool utf8 = sides[0].domain.type == MINI_TYPE_STRING;
  mini_status status =
      mini_pattern_like(sides[1].literal.text, escape, utf8, b->arena, out, b->err);
  return mini_filter_locate(b->err, status, sides[1].term->position);
}

/* A pattern that is a whole value, or a prefix, is a set. Any other that starts with plain bytes is
 * joined with the set of that prefix, which zones can be judged by. */
static mini_status bind_pattern(mini_binder *b, const mini_side *side, const mini_pattern *pattern,
                                bool truth, mini_node **out) {
  const mini_segment *first = pattern->segments;
  mini_literal prefix = {.type = MINI_TYPE_BINARY, .text = first->text};
  if (first->wild) {
    prefix.text.size = 0;
    while (!first->wild[prefix.text.size]) prefix.text.size++;
  }
  bool is_value = !first->wild && pattern->count == 1;
  bool is_prefix = !first->wild && pattern->count == 2 && first[1].text.size == 0;
  mini_set set;
  MINI_TRY(is_value ? compared_set(b, MINI_EQUAL, side, prefix, &set)
                    : mini_set_prefixed(prefix.text, b->arena, &set));
  if (is_value || is_prefix) return keep_leaf(b, set_leaf(side, set), truth, out);
  mini_node leaf = {.kind = MINI_NODE_PATTERN,
                    .operand = side->scalar->operand,
                    .domain = side->domain,
                    .pattern = mini_arena_copy(b->arena, pattern, sizeof *pattern)};
  if (!leaf.pattern) return mini_arena_failure(b->arena);
  if (prefix.text.size == 0) return keep_leaf(b, leaf, truth, out);
  mini_node *both[2] = {NULL, NULL};
  MINI_TRY(keep_leaf(b, set_leaf(side, set), truth, &both[0]));
  MINI_TRY(keep_leaf(b, leaf, truth, &both[1]));
  return mini_plan_join(both, 2, truth, b->arena, out);
}

static mini_status bind_search(mini_binder *b, const mini_term *term, mini_side *sides, bool truth,
                               mini_node **out) {
  for (size_t i = 0; i < term->count; i++) {
    mini_type type = sides[i].domain.type;
    if (type != MINI_TYPE_STRING && type != MINI_TYPE_BINARY) {
      return mini_bind_wrong_type(b, term->op, &sides[i], "strings");
    }
    if (term->op == MINI_LIKE && i > 0 && !sides[i].is_literal) {
      return needs_literal(b, term, &sides[i]);
    }
  }
  if (sides[1].is_literal) {
    mini_pattern pattern;
    MINI_TRY(make_pattern(b, term, sides, &pattern));
    if (!sides[0].is_literal) return bind_pattern(b, &sides[0], &pattern, truth, out);
    MINI_TRY(mini_bind_check_subject(b, sides[0].term));
    bool matches = mini_pattern_matches(&pattern, sides[0].literal.text);
    return mini_plan_constant(matches == truth, b->arena, out);
  }
  if (sides[0].is_literal) {
    mini_scalar constant = {.op = MINI_SCALAR_CONSTANT, .form = MINI_FORM_BYTES};
    MINI_TRY(copy_text(b, &sides[0], &constant.bytes));
    MINI_TRY(mini_scalar_keep(b, constant, &sides[0].scalar));
  }
  return compare_scalars(b, term->op, &sides[0], &sides[1], truth, out);
}

mini_status mini_bind_function(mini_binder *b, const mini_term *term, bool truth, mini_node **out) {
  mini_side sides[3] = {{.term = NULL}};
  bool has_null = false;
  for (size_t i = 0; i < term->count; i++) {
    MINI_TRY(mini_bind_side(b, term->arguments[i], &sides[i]));
    has_null |= sides[i].domain.type == MINI_TYPE_NULL;
  }
  if (has_null) return never(b, out);
  switch (term->op) {
    case MINI_IS_NAN: return bind_is_nan(b, &sides[0], truth, out);
    case MINI_ARRAY_HAS:
    case MINI_ARRAY_HAS_ANY:
    case MINI_ARRAY_HAS_ALL: return bind_items(b, term, sides, truth, out);
    default: return bind_search(b, term, sides, truth, out);
  }
}
