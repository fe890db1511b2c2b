/* Gives types to the sides of conditions.
 *
 * Arithmetic is exact, in 128 bits, as long as both sides are integers or decimals, except that
 * dividing decimals is done in doubles. With a float on either side it is done in the wider of the
 * floats, and in at least 32 bits. A bound on each exact result is worked out from the widths of
 * the columns. Where that shows that nothing can overflow, the condition can be pure. */
#include "filter/binder.h"

mini_status mini_bind_wrong_type(mini_binder *b, int32_t op, const mini_side *side,
                                 const char *needs) {
  mini_type type = side->domain.type;
  bool is_standard =
      type == MINI_TYPE_OPAQUE || (mini_op_is_arithmetic(op) && mini_type_is_temporal(type));
  return mini_filter_fail(b->err, is_standard ? MINI_UNSUPPORTED : MINI_INVALID_ARGUMENT,
                          side->term->position, "%s needs %s, but %s is %s",
                          mini_operator_of(op)->name, needs, mini_term_excerpt(side->term).text,
                          mini_type_phrase(type));
}

mini_status mini_scalar_keep(mini_binder *b, mini_scalar scalar, mini_scalar **out) {
  uint32_t left = scalar.sides[0] ? scalar.sides[0]->registers : 0;
  uint32_t right = scalar.sides[1] ? scalar.sides[1]->registers : 0;
  scalar.registers = left == right ? left + 1 : (uint32_t)mini_max(left, right);
  for (size_t i = 0; i < 2; i++) scalar.can_fail |= scalar.sides[i] && scalar.sides[i]->can_fail;
  if (scalar.bits > MINI_EXACT_BITS) scalar.bits = MINI_EXACT_BITS;
  *out = mini_arena_alloc(b->arena, sizeof scalar);
  if (!*out) return mini_arena_failure(b->arena);
  **out = scalar;
  return MINI_OK;
}

static mini_domain exact_domain(mini_type type, int64_t scale) {
  return (mini_domain){.type = type, .width = sizeof(mini_int128), .scale = (int32_t)scale};
}

/* A constant that is not yet given its value, or an operation without its arguments. */
static mini_scalar real_scalar(int32_t op, uint32_t width) {
  return (mini_scalar){
      .op = op, .domain = {.type = MINI_TYPE_FLOAT, .width = width}, .form = MINI_FORM_REAL};
}

/* ---- Columns and literals ---- */

static mini_status bind_column(mini_binder *b, const mini_term *term, mini_side *out) {
  mini_scalar column = {.op = MINI_SCALAR_COLUMN, .position = term->position};
  MINI_TRY(mini_bind_name(b, term, &column.operand));
  column.domain = out->domain = mini_domain_of(mini_binder_operand(b, column.operand));
  column.form = column.domain.type == MINI_TYPE_FLOAT ? MINI_FORM_REAL : MINI_FORM_EXACT;
  if (mini_type_is_bytes(column.domain.type) || column.domain.width > sizeof(mini_int128)) {
    column.form = MINI_FORM_BYTES;
  }
  column.bits = 8 * (uint32_t)mini_min(column.domain.width, sizeof(mini_int128));
  return mini_scalar_keep(b, column, &out->scalar);
}

static void set_literal(mini_side *side, mini_literal literal) {
  literal.position = side->term->position;
  *side = (mini_side){
      .term = side->term, .domain.type = literal.type, .is_literal = true, .literal = literal};
}

static mini_status bind_length(mini_binder *b, const mini_term *term, mini_side *out) {
  mini_side list;
  MINI_TRY(mini_bind_side(b, term->arguments[0], &list));
  if (list.domain.type == MINI_TYPE_NULL) {
    set_literal(out, (mini_literal){.type = MINI_TYPE_NULL});
    return MINI_OK;
  }
  if (list.domain.type != MINI_TYPE_LIST) return mini_bind_wrong_type(b, term->op, &list, "a list");
  assert(list.scalar); /* only a column is a list */
  out->domain = exact_domain(MINI_TYPE_INTEGER, 0);
  mini_scalar length = {
      .op = MINI_ARRAY_LENGTH, .domain = out->domain, .operand = list.scalar->operand, .bits = 64};
  return mini_scalar_keep(b, length, &out->scalar);
}

/* ---- Exact arithmetic ---- */

static int64_t scale_of(const mini_side *side) {
  if (!side->is_literal) return side->domain.scale;
  return side->literal.exponent < 0 ? -(int64_t)side->literal.exponent : 0;
}

/* A literal with more digits than 128 bits hold is taken as a double. */
static bool is_exact(const mini_side *side) {
  if (side->domain.type == MINI_TYPE_FLOAT) return false;
  return !side->is_literal ||
         (scale_of(side) <= MINI_EXACT_DIGITS &&
          mini_number_whole_digits(&side->literal) + scale_of(side) <= MINI_EXACT_DIGITS);
}

static mini_status exact_constant(mini_binder *b, mini_int128 value, int64_t scale,
                                  mini_scalar **out) {
  mini_scalar constant = {
      .op = MINI_SCALAR_CONSTANT, .domain = exact_domain(MINI_TYPE_DECIMAL, scale), .exact = value};
  for (mini_uint128 rest = mini_magnitude_of(value); rest; rest >>= 1) constant.bits++;
  return mini_scalar_keep(b, constant, out);
}

static mini_status make_exact(mini_binder *b, const mini_side *side, mini_scalar **out) {
  if (side->is_literal) {
    mini_wide wide;
    bool lossless = false;
    mini_int128 value = 0;
    mini_number_floor(&side->literal, (int32_t)scale_of(side), &wide, &lossless);
    memcpy(&value, &wide, sizeof value);
    return exact_constant(b, value, scale_of(side), out);
  }
  assert(side->scalar);
  *out = side->scalar;
  if ((*out)->form == MINI_FORM_BYTES) { /* a decimal of 256 bits */
    (*out)->form = MINI_FORM_EXACT;
    (*out)->can_fail = true;
  }
  return MINI_OK;
}

/* Fills in `bits` and `can_fail` of an operation whose arguments are in place. */
static mini_status keep_exact(mini_binder *b, mini_scalar scalar, mini_scalar **out) {
  const mini_scalar *right = scalar.sides[1];
  assert(scalar.sides[0] && (right || scalar.op == MINI_NEGATE));
  scalar.bits = scalar.sides[0]->bits;
  if (scalar.op == MINI_ADD || scalar.op == MINI_SUBTRACT) {
    scalar.bits = (uint32_t)mini_max(scalar.bits, right->bits) + 1;
  } else if (scalar.op == MINI_MULTIPLY) {
    scalar.bits += right->bits;
  } else if (right) {
    scalar.can_fail = right->op != MINI_SCALAR_CONSTANT || right->exact == 0;
    if (scalar.op == MINI_REMAINDER) scalar.bits = (uint32_t)mini_min(scalar.bits, right->bits);
  }
  scalar.can_fail |= scalar.bits >= MINI_EXACT_BITS;
  return mini_scalar_keep(b, scalar, out);
}

static mini_status rescale(mini_binder *b, int64_t scale, uint32_t position, mini_scalar **scalar) {
  int64_t power = scale - (*scalar)->domain.scale;
  if (power == 0) return MINI_OK;
  mini_scalar product = {.op = MINI_MULTIPLY,
                         .position = position,
                         .domain = exact_domain(MINI_TYPE_DECIMAL, scale),
                         .sides = {*scalar}};
  mini_int128 value = 0;
  if ((*scalar)->op == MINI_SCALAR_CONSTANT &&
      mini_exact_multiply((*scalar)->exact, mini_power_of_ten(power), &value)) {
    return exact_constant(b, value, scale, scalar);
  }
  MINI_TRY(exact_constant(b, mini_power_of_ten(power), power, &product.sides[1]));
  return keep_exact(b, product, scalar);
}

/* Here and below, the one argument of a negation is both of `sides`. */
static mini_status bind_exact(mini_binder *b, const mini_term *term, const mini_side sides[2],
                              mini_scalar **out) {
  int64_t left = scale_of(&sides[0]);
  int64_t right = scale_of(&sides[1]);
  int64_t scale = left > right ? left : right;
  if (term->op == MINI_MULTIPLY) scale = left + right;
  bool integers =
      sides[0].domain.type == MINI_TYPE_INTEGER && sides[1].domain.type == MINI_TYPE_INTEGER;
  mini_scalar result = {
      .op = term->op,
      .position = term->position,
      .domain = exact_domain(integers ? MINI_TYPE_INTEGER : MINI_TYPE_DECIMAL, scale)};
  for (size_t i = 0; i < term->count; i++) {
    MINI_TRY(make_exact(b, &sides[i], &result.sides[i]));
    if (term->op != MINI_MULTIPLY) MINI_TRY(rescale(b, scale, term->position, &result.sides[i]));
  }
  return keep_exact(b, result, out);
}

static bool stays_exact(int32_t op, const mini_side sides[2]) {
  const int64_t most_scale = 1000; /* far past any decimal's; it keeps sums of scales in range */
  if (!is_exact(&sides[0]) || !is_exact(&sides[1])) return false;
  if (op == MINI_DIVIDE) {
    return sides[0].domain.type == MINI_TYPE_INTEGER && sides[1].domain.type == MINI_TYPE_INTEGER;
  }
  int64_t sum = scale_of(&sides[0]) + scale_of(&sides[1]);
  int64_t gap = scale_of(&sides[0]) - scale_of(&sides[1]);
  if (op == MINI_MULTIPLY) return sum <= most_scale && sum >= -most_scale;
  return gap <= MINI_EXACT_DIGITS && gap >= -MINI_EXACT_DIGITS;
}

/* ---- Floats ---- */

/* A literal meets a float in that float's `width`, unless that makes it infinite or zero. */
static double round_literal(const mini_literal *number, uint32_t width) {
  uint64_t magnitude = mini_number_round(number, width);
  bool degenerates = magnitude == 0 || magnitude == mini_float_infinity(width);
  return mini_number_to_double(number, degenerates ? 8 : width);
}

static mini_status bind_real(mini_binder *b, const mini_term *term, const mini_side sides[2],
                             mini_scalar **out) {
  uint32_t width = 0;
  for (size_t i = 0; i < 2; i++) {
    if (sides[i].domain.type != MINI_TYPE_FLOAT) continue;
    width = (uint32_t)mini_max(width, sides[i].domain.width); /* a literal has none */
  }
  if (width == 0) width = 8;
  mini_scalar result = real_scalar(term->op, (uint32_t)mini_max(width, 4));
  for (size_t i = 0; i < term->count; i++) {
    result.sides[i] = sides[i].scalar;
    if (sides[i].scalar && sides[i].scalar->form == MINI_FORM_REAL) continue;
    mini_scalar converted = real_scalar(MINI_SCALAR_TO_REAL, result.domain.width);
    if (sides[i].is_literal) {
      converted.op = MINI_SCALAR_CONSTANT;
      converted.real = round_literal(&sides[i].literal, width);
    } else {
      MINI_TRY(make_exact(b, &sides[i], &converted.sides[0]));
    }
    MINI_TRY(mini_scalar_keep(b, converted, &result.sides[i]));
  }
  return mini_scalar_keep(b, result, out);
}

/* ---- Arithmetic ---- */

/* Makes arithmetic on literals a literal. If it fails it stays, as an error for a row to reach. Not
 * inlined, so that its vectors do not enlarge the frames of the recursion. */
__attribute__((noinline)) static mini_status fold(mini_binder *b, mini_side *side) {
  mini_vector registers[3];
  mini_block block = {.count = 1};
  assert(side->scalar->registers <= MINI_COUNT_OF(registers));
  mini_scalar_compute(side->scalar, &block, registers);
  if (registers[0].failed) return MINI_OK;
  mini_literal result;
  mini_domain domain = side->domain;
  MINI_TRY(domain.type == MINI_TYPE_FLOAT
               ? mini_number_from_double(registers[0].real[0], b->arena, &result)
               : mini_number_from_exact(registers[0].exact[0], domain.scale, domain.type, b->arena,
                                        &result));
  result.type = (uint8_t)domain.type;
  set_literal(side, result);
  return MINI_OK;
}

static mini_status bind_arithmetic(mini_binder *b, const mini_term *term, mini_side *out) {
  mini_side sides[2] = {{.term = NULL}, {.term = NULL}};
  assert(term->count == (term->op == MINI_NEGATE ? 1 : 2));
  for (size_t i = 0; i < term->count; i++) {
    MINI_TRY(mini_bind_side(b, term->arguments[i], &sides[i]));
    mini_type type = sides[i].domain.type;
    if (type == MINI_TYPE_NULL || mini_type_is_number(type)) continue;
    return mini_bind_wrong_type(b, term->op, &sides[i], "numbers");
  }
  if (term->count == 1) sides[1] = sides[0];
  if (sides[0].domain.type == MINI_TYPE_NULL || sides[1].domain.type == MINI_TYPE_NULL) {
    set_literal(out, (mini_literal){.type = MINI_TYPE_NULL});
    return MINI_OK;
  }
  if (term->op == MINI_NEGATE && sides[0].is_literal) {
    mini_number_negate(&sides[0].literal);
    set_literal(out, sides[0].literal);
    return MINI_OK;
  }
  MINI_TRY((stays_exact(term->op, sides) ? bind_exact : bind_real)(b, term, sides, &out->scalar));
  out->domain = out->scalar->domain;
  return sides[0].is_literal && sides[1].is_literal ? fold(b, out) : MINI_OK;
}

mini_status mini_bind_side(mini_binder *b, const mini_term *term, mini_side *out) {
  *out = (mini_side){.term = term, .domain.type = MINI_TYPE_BOOL};
  MINI_TRY(mini_binder_spend(b, 1, term->position));
  switch (term->op) {
    case MINI_TERM_NAME: return bind_column(b, term, out);
    case MINI_TERM_LITERAL:
      set_literal(out, *term->literals);
      return mini_bind_check_quotes(b, term->literals);
    case MINI_ARRAY_LENGTH: return bind_length(b, term, out);
    default: return mini_op_is_arithmetic(term->op) ? bind_arithmetic(b, term, out) : MINI_OK;
  }
}
