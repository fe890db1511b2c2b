/* Parses a filter's text by precedence climbing (Pratt, "Top Down Operator Precedence").
 *
 * parse() reads an operand, and extend() then joins to it every operator that binds at least as
 * tightly as the caller allows, reading each one's right side by parse() again. So operators that
 * group to the left, such as a chain of OR, take no recursion. Nor does a run of opening
 * parentheses, which programs write around each step of such a chain. */
#include "filter/parser.h"

/* How tightly operators bind. */
typedef enum level { NONE, OR, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN } level;

/* Printing puts parentheses inside each operator, which makes two calls of parse() for a level. */
enum { MOST_RECURSION = 2 * MINI_FILTER_MAX_DEPTH };

typedef struct infix {
  char text[8];
  level level;
  int32_t op;
} infix;

static const infix infixes[] = {{"OR", OR, MINI_OR},
                                {"AND", AND, MINI_AND},
                                {"=", COMPARISON, MINI_EQUAL},
                                {"==", COMPARISON, MINI_EQUAL},
                                {"!=", COMPARISON, MINI_NOT_EQUAL},
                                {"<>", COMPARISON, MINI_NOT_EQUAL},
                                {"<", COMPARISON, MINI_LESS},
                                {"<=", COMPARISON, MINI_LESS_EQUAL},
                                {">", COMPARISON, MINI_GREATER},
                                {">=", COMPARISON, MINI_GREATER_EQUAL},
                                {"IS", COMPARISON, MINI_IS_NULL},
                                {"NOT", COMPARISON, MINI_NOT},
                                {"IN", COMPARISON, MINI_IN},
                                {"BETWEEN", COMPARISON, MINI_BETWEEN},
                                {"LIKE", COMPARISON, MINI_LIKE},
                                {"+", SUM, MINI_ADD},
                                {"-", SUM, MINI_SUBTRACT},
                                {"*", PRODUCT, MINI_MULTIPLY},
                                {"/", PRODUCT, MINI_DIVIDE},
                                {"%", PRODUCT, MINI_REMAINDER}};

/* Words of SQL that the language lacks. Where an operand may stand, they can still name columns. */
static const char foreign_words[][9] = {
    "ILIKE", "RLIKE", "REGEXP", "SIMILAR", "GLOB", "XOR", "CASE",  "SELECT",   "EXISTS", "COLLATE",
    "ORDER", "GROUP", "LIMIT",  "AT",      "DIV",  "MOD", "MATCH", "OVERLAPS", "ISNULL", "NOTNULL"};

static infix infix_of(const mini_token *token) {
  for (size_t i = 0; i < MINI_COUNT_OF(infixes); i++) {
    if (mini_token_is(token, infixes[i].text)) return infixes[i];
  }
  return (infix){.level = NONE};
}

/* ---- Tokens ---- */

mini_token mini_parser_peek(const mini_parser *p) {
  mini_lexer lexer = p->lexer;
  mini_token token;
  mini_error ignored;
  if (mini_lexer_next(&lexer, &token, &ignored) != MINI_OK) token.kind = MINI_TOKEN_END;
  return token;
}

mini_status mini_parser_unexpected(mini_parser *p, const char *expected) {
  const mini_token *token = &p->token;
  for (size_t i = 0; i < MINI_COUNT_OF(foreign_words); i++) {
    if (!mini_token_is(token, foreign_words[i])) continue;
    return mini_filter_fail(p->err, MINI_UNSUPPORTED, token->position,
                            "%s is not supported (if it is part of a name, that needs backticks)",
                            foreign_words[i]);
  }
  if (token->kind == MINI_TOKEN_END) {
    return mini_filter_fail(p->err, MINI_INVALID_ARGUMENT, token->position,
                            "expected %s, but the text ends", expected);
  }
  return mini_filter_fail(p->err, MINI_INVALID_ARGUMENT, token->position,
                          "expected %s, but found %.*s", expected, MINI_EXCERPT(token->text));
}

mini_status mini_parser_expect(mini_parser *p, const char *text) {
  return mini_parser_sees(p, text) ? mini_parser_advance(p) : mini_parser_unexpected(p, text);
}

static mini_status too_deep(mini_parser *p) {
  return mini_filter_fail(p->err, MINI_LIMIT, p->token.position,
                          "there are more than %d levels of nesting", MINI_FILTER_MAX_DEPTH);
}

mini_status mini_parser_descend(mini_parser *p) {
  return ++p->depth <= MOST_RECURSION ? MINI_OK : too_deep(p);
}

/* ---- Double quotes ---- */

/* Whether the term is a column that was written without double quotes. */
static bool is_plain_column(const mini_term *term) {
  if (term->op != MINI_TERM_NAME || term->spelling == MINI_NAME_DOUBLE_QUOTED) return false;
  return term->count == 0 || is_plain_column(term->arguments[0]);
}

/* Makes a term that is only text in double quotes a string. It was read as a column. */
static mini_status read_as_string(mini_parser *p, mini_term **term) {
  const mini_term *name = *term;
  if (name->op != MINI_TERM_NAME || name->spelling != MINI_NAME_DOUBLE_QUOTED || name->count > 0) {
    return MINI_OK;
  }
  mini_literal string = {.type = MINI_TYPE_STRING,
                         .text = {(const uint8_t *)name->name, strlen(name->name)},
                         .position = name->position,
                         .double_quoted = true};
  return mini_term_literal(p->builder, string, term);
}

/* Makes an operation, first deciding which of its arguments in double quotes are strings. */
static mini_status apply(mini_parser *p, int32_t op, mini_term **arguments, size_t count,
                         uint32_t position, mini_term **out) {
  bool compares = mini_op_compares(op) || op == MINI_BETWEEN || op == MINI_IS_DISTINCT;
  bool takes_strings = op == MINI_LIKE || mini_operator_of(op)->form == MINI_FUNCTION;
  for (size_t i = 1; i < count; i++) {
    if (takes_strings || (compares && is_plain_column(arguments[0]))) {
      MINI_TRY(read_as_string(p, &arguments[i]));
    } else if (compares && is_plain_column(arguments[i])) {
      MINI_TRY(read_as_string(p, &arguments[0]));
    }
  }
  return mini_term_apply(p->builder, op, arguments, count, position, out);
}

/* Puts an operator of one argument around `*term`. */
static mini_status wrap(mini_parser *p, int32_t op, uint32_t position, mini_term **term) {
  mini_term *inner = *term;
  return apply(p, op, &inner, 1, position, term);
}

/* ---- Operands ---- */

static mini_status parse(mini_parser *p, level least, mini_term **out);
static mini_status extend(mini_parser *p, level least, mini_term **left);

/* Takes the next token as a name below `*term`, which is NULL at the top level. */
static mini_status take_name(mini_parser *p, mini_spelling spelling, mini_term **term) {
  mini_bytes name;
  MINI_TRY(mini_token_content(&p->token, p->arena, &name, p->err));
  MINI_TRY(mini_term_name(p->builder, *term, (const char *)name.data, spelling, p->token.position,
                          term));
  return mini_parser_advance(p);
}

static mini_status parse_name(mini_parser *p, mini_term **term) {
  switch (p->token.kind) {
    case MINI_TOKEN_WORD: return take_name(p, MINI_NAME_BARE, term);
    case MINI_TOKEN_BACKTICKED: return take_name(p, MINI_NAME_EXACT, term);
    case MINI_TOKEN_DOUBLE_QUOTED: return take_name(p, MINI_NAME_DOUBLE_QUOTED, term);
    default: return mini_parser_unexpected(p, *term ? "a member's name" : "a column or a value");
  }
}

/* Any number of .name and ['name']. */
static mini_status parse_members(mini_parser *p, mini_term **term) {
  while (mini_parser_sees(p, ".") || mini_parser_sees(p, "[")) {
    bool dotted = mini_parser_sees(p, ".");
    MINI_TRY(mini_parser_advance(p));
    if (dotted) {
      MINI_TRY(parse_name(p, term));
    } else if (p->token.kind == MINI_TOKEN_STRING || p->token.kind == MINI_TOKEN_DOUBLE_QUOTED) {
      MINI_TRY(take_name(p, MINI_NAME_EXACT, term));
      MINI_TRY(mini_parser_expect(p, "]"));
    } else {
      return mini_filter_fail(p->err, MINI_UNSUPPORTED, p->token.position,
                              "a subscript must be a member's name in quotes; the items of a list "
                              "can only be tested by array_has and its kin");
    }
  }
  return MINI_OK;
}

/* 0 if there is no such function. */
static int32_t function_named(mini_bytes name) {
  if (mini_is_word(name, "array_contains") || mini_is_word(name, "list_contains")) {
    return MINI_ARRAY_HAS;
  }
  for (int32_t op = 1; mini_operator_of(op); op++) {
    const mini_operator *known = mini_operator_of(op);
    if (known->form == MINI_FUNCTION && mini_is_word(name, known->name)) return op;
  }
  return 0;
}

/* column('a.b'), which is how a path that was given by a call is printed. */
static mini_status parse_path(mini_parser *p, mini_term **out) {
  MINI_TRY(mini_parser_advance(p));
  if (p->token.kind != MINI_TOKEN_STRING) return mini_parser_unexpected(p, "a path in quotes");
  MINI_TRY(take_name(p, MINI_NAME_PATH, out));
  MINI_TRY(mini_parser_expect(p, ")"));
  return parse_members(p, out);
}

static mini_status parse_call(mini_parser *p, mini_term **out) {
  mini_token name = p->token;
  MINI_TRY(mini_parser_advance(p));
  if (mini_is_word(name.text, "column")) return parse_path(p, out);
  int32_t op = function_named(name.text);
  if (!op) {
    return mini_filter_fail(p->err, MINI_UNSUPPORTED, name.position,
                            "the function %.*s is not supported; there are starts_with, ends_with, "
                            "contains, isnan, array_length, array_has, array_has_any and "
                            "array_has_all",
                            MINI_EXCERPT(name.text));
  }
  mini_term *arguments[3]; /* one more than any function takes, for the sake of the message */
  size_t count = 0;
  do {
    MINI_TRY(mini_parser_advance(p));
    if (count == 0 && mini_parser_sees(p, ")")) break;
    MINI_TRY(parse(p, OR, &arguments[count++]));
  } while (count < MINI_COUNT_OF(arguments) && mini_parser_sees(p, ","));
  MINI_TRY(apply(p, op, arguments, count, name.position, out));
  return mini_parser_expect(p, ")");
}

static mini_status parse_parentheses(mini_parser *p, mini_term **out) {
  size_t open = 0;
  for (; mini_parser_sees(p, "("); open++) {
    if (open == MINI_FILTER_MAX_TERMS) return too_deep(p);
    MINI_TRY(mini_parser_advance(p));
  }
  MINI_TRY(parse(p, OR, out));
  for (;;) {
    MINI_TRY(mini_parser_expect(p, ")"));
    if (--open == 0) return MINI_OK;
    MINI_TRY(extend(p, OR, out));
  }
}

static mini_status parse_prefixed(mini_parser *p, int32_t op, level operand, mini_term **out) {
  uint32_t position = p->token.position;
  MINI_TRY(mini_parser_advance(p));
  MINI_TRY(parse(p, operand, out));
  return wrap(p, op, position, out);
}

static mini_status parse_literal_term(mini_parser *p, mini_term **out) {
  mini_literal literal;
  MINI_TRY(mini_parse_literal(p, &literal));
  return mini_term_literal(p->builder, literal, out);
}

/* An operand that starts with a word other than NOT, and is no literal. */
static mini_status parse_word(mini_parser *p, mini_term **out) {
  mini_token next = mini_parser_peek(p);
  bool starts_statement = (mini_parser_sees(p, "CASE") || mini_parser_sees(p, "SELECT")) &&
                          (mini_token_is(&next, "*") ||
                           (next.kind == MINI_TOKEN_WORD && infix_of(&next).level == NONE));
  if (infix_of(&p->token).level != NONE || starts_statement) {
    return mini_parser_unexpected(p, "a column or a value");
  }
  if (mini_token_is(&next, "(")) return parse_call(p, out);
  MINI_TRY(parse_name(p, out));
  return parse_members(p, out);
}

static mini_status parse_operand(mini_parser *p, mini_term **out) {
  *out = NULL;
  if (++p->operands > MINI_FILTER_MAX_TERMS * 2) {
    return mini_filter_fail(p->err, MINI_LIMIT, p->token.position, "there are more than %d terms",
                            MINI_FILTER_MAX_TERMS);
  }
  if (mini_parser_sees_literal(p)) return parse_literal_term(p, out);
  if (mini_parser_sees(p, "(")) return parse_parentheses(p, out);
  if (mini_parser_sees(p, "[")) return mini_parse_list(p, out);
  if (mini_parser_sees(p, "NOT")) return parse_prefixed(p, MINI_NOT, NOT, out);
  if (mini_parser_sees(p, "-")) return parse_prefixed(p, MINI_NEGATE, SIGN, out);
  if (p->token.kind == MINI_TOKEN_WORD) return parse_word(p, out);
  MINI_TRY(parse_name(p, out));
  return parse_members(p, out);
}

/* ---- Operators. Each function starts after its operator's first token. ---- */

static mini_status parse_binary(mini_parser *p, infix op, uint32_t position, mini_term **left) {
  mini_term *arguments[2] = {*left, NULL};
  MINI_TRY(parse(p, op.level + 1, &arguments[1]));
  if (op.level == COMPARISON && mini_op_compares(infix_of(&p->token).op)) {
    return mini_filter_fail(p->err, MINI_INVALID_ARGUMENT, p->token.position,
                            "comparisons cannot be chained; write a < b AND b < c, or BETWEEN");
  }
  return apply(p, op.op, arguments, 2, position, left);
}

static mini_status parse_is(mini_parser *p, uint32_t position, mini_term **left) {
  bool negated = mini_parser_sees(p, "NOT");
  if (negated) MINI_TRY(mini_parser_advance(p));
  int32_t op = 0;
  if (mini_parser_sees(p, "NULL")) op = negated ? MINI_IS_NOT_NULL : MINI_IS_NULL;
  if (mini_parser_sees(p, "TRUE")) op = MINI_IS_TRUE;
  if (mini_parser_sees(p, "FALSE")) op = MINI_IS_FALSE;
  if (mini_parser_sees(p, "DISTINCT")) op = MINI_IS_DISTINCT;
  if (!op) return mini_parser_unexpected(p, "NULL, TRUE, FALSE or DISTINCT FROM");
  MINI_TRY(mini_parser_advance(p));
  if (op == MINI_IS_DISTINCT) {
    MINI_TRY(mini_parser_expect(p, "FROM"));
    MINI_TRY(parse_binary(p, (infix){.level = COMPARISON, .op = op}, position, left));
  } else {
    MINI_TRY(wrap(p, op, position, left));
  }
  return negated && op != MINI_IS_NOT_NULL ? wrap(p, MINI_NOT, position, left) : MINI_OK;
}

static mini_status parse_in(mini_parser *p, uint32_t position, mini_term **left) {
  mini_term *arguments[2] = {*left, NULL};
  if (!mini_parser_sees(p, "(") && !mini_parser_sees(p, "[")) {
    return mini_parser_unexpected(p, "a list in parentheses");
  }
  MINI_TRY(mini_parse_list(p, &arguments[1]));
  return apply(p, MINI_IN, arguments, 2, position, left);
}

/* BETWEEN a AND b, and LIKE a [ESCAPE b]. */
static mini_status parse_ternary(mini_parser *p, int32_t op, uint32_t position, mini_term **left) {
  mini_term *arguments[3] = {*left, NULL, NULL};
  MINI_TRY(parse(p, SUM, &arguments[1]));
  bool has_third = op == MINI_BETWEEN || mini_parser_sees(p, "ESCAPE");
  if (has_third) {
    MINI_TRY(mini_parser_expect(p, op == MINI_BETWEEN ? "AND" : "ESCAPE"));
    MINI_TRY(parse(p, SUM, &arguments[2]));
  }
  return apply(p, op, arguments, has_third ? 3 : 2, position, left);
}

static mini_status parse_operator(mini_parser *p, infix op, mini_term **left) {
  uint32_t position = p->token.position;
  MINI_TRY(mini_parser_advance(p));
  switch (op.op) {
    case MINI_IS_NULL: return parse_is(p, position, left);
    case MINI_IN: return parse_in(p, position, left);
    case MINI_BETWEEN:
    case MINI_LIKE: return parse_ternary(p, op.op, position, left);
    case MINI_NOT:
      op = infix_of(&p->token);
      if (op.op != MINI_IN && op.op != MINI_BETWEEN && op.op != MINI_LIKE) {
        return mini_parser_unexpected(p, "IN, BETWEEN or LIKE after NOT");
      }
      MINI_TRY(parse_operator(p, op, left));
      return wrap(p, MINI_NOT, position, left);
    default: return parse_binary(p, op, position, left);
  }
}

static mini_status extend(mini_parser *p, level least, mini_term **left) {
  for (infix op = infix_of(&p->token); op.level >= least; op = infix_of(&p->token)) {
    MINI_TRY(parse_operator(p, op, left));
  }
  return MINI_OK;
}

static mini_status parse(mini_parser *p, level least, mini_term **out) {
  MINI_TRY(mini_parser_descend(p));
  MINI_TRY(parse_operand(p, out));
  MINI_TRY(extend(p, least, out));
  p->depth--;
  return MINI_OK;
}

/* ---- The whole text ---- */

/* A leading WHERE is passed over, unless it could be a column of that name. */
static bool sees_where(const mini_parser *p) {
  if (!mini_parser_sees(p, "WHERE")) return false;
  mini_token next = mini_parser_peek(p);
  if (next.kind == MINI_TOKEN_SYMBOL) return mini_token_is(&next, "(");
  return next.kind != MINI_TOKEN_END &&
         (infix_of(&next).level == NONE || mini_token_is(&next, "NOT"));
}

static mini_status parse_all(mini_parser *p, const char *text, mini_term **out) {
  MINI_TRY(mini_lexer_init(&p->lexer, text, p->err));
  MINI_TRY(mini_parser_advance(p));
  if (p->token.kind == MINI_TOKEN_END) {
    return mini_filter_fail(p->err, MINI_INVALID_ARGUMENT, 1,
                            "the text is empty; TRUE keeps every row");
  }
  if (sees_where(p)) MINI_TRY(mini_parser_advance(p));
  MINI_TRY(parse(p, OR, out));
  bool ended = mini_parser_sees(p, ";");
  while (mini_parser_sees(p, ";")) MINI_TRY(mini_parser_advance(p));
  if (p->token.kind == MINI_TOKEN_END) return MINI_OK;
  if (ended) return mini_parser_unexpected(p, "nothing after the semicolon");
  return mini_parser_unexpected(p, p->token.kind == MINI_TOKEN_WORD
                                       ? "an operator such as AND (a name with spaces needs "
                                         "backticks, and a string single quotes)"
                                       : "an operator such as AND");
}

mini_status mini_term_parse(mini_filter_builder *builder, const char *text, mini_term **out) {
  mini_parser p = {.builder = builder,
                   .arena = &builder->filter->arena,
                   .err = &builder->error,
                   .items = mini_buffer_empty(builder->filter->arena.context)};
  mini_status status = parse_all(&p, text, out);
  mini_buffer_free(&p.items);
  return status;
}
