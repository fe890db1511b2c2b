/* Literals, casts and lists. A list's values become no terms, since there may be millions. */
#include "filter/parser.h"
#include "filter/sql_type.h"
#include "filter/temporal.h"

static mini_status parse_parameter(mini_parser *p, bool may_be_negative, int32_t *out) {
  bool negative = may_be_negative && mini_parser_sees(p, "-");
  if (negative) MINI_TRY(mini_parser_advance(p));
  mini_bytes text = p->token.text;
  if (p->token.kind != MINI_TOKEN_NUMBER || mini_count_digits(text, 0) != text.size ||
      text.size > 9) {
    return mini_parser_unexpected(p, "a precision, scale or length");
  }
  *out = 0;
  for (size_t i = 0; i < text.size; i++) *out = 10 * *out + (text.data[i] - '0');
  if (negative) *out = -*out;
  return mini_parser_advance(p);
}

static mini_status parse_parameters(mini_parser *p, mini_sql_type *cast) {
  do {
    MINI_TRY(mini_parser_advance(p));
    MINI_TRY(
        parse_parameter(p, cast->parameter_count > 0, &cast->parameters[cast->parameter_count]));
  } while (++cast->parameter_count < 2 && mini_parser_sees(p, ","));
  return mini_parser_expect(p, ")");
}

static bool is_zone_clause(const mini_token *token, const mini_sql_type *cast) {
  return cast->type == MINI_TYPE_TIMESTAMP &&
         (mini_token_is(token, "WITH") || mini_token_is(token, "WITHOUT"));
}

static mini_status parse_type(mini_parser *p, mini_sql_type *cast) {
  if (p->token.kind != MINI_TOKEN_WORD) return mini_parser_unexpected(p, "a type");
  if (!mini_sql_type_named(p->token.text, cast)) {
    return mini_filter_fail(p->err, MINI_UNSUPPORTED, p->token.position,
                            "the type %.*s is not supported", MINI_EXCERPT(p->token.text));
  }
  MINI_TRY(mini_parser_advance(p));
  if (mini_parser_sees(p, "(")) MINI_TRY(parse_parameters(p, cast));
  if (cast->type == MINI_TYPE_INTEGER && mini_parser_sees(p, "UNSIGNED")) {
    cast->is_unsigned = true;
    return mini_parser_advance(p);
  }
  if (cast->type == MINI_TYPE_FLOAT && mini_parser_sees(p, "PRECISION")) {
    return mini_parser_advance(p);
  }
  if (!is_zone_clause(&p->token, cast)) return MINI_OK;
  MINI_TRY(mini_parser_advance(p));
  MINI_TRY(mini_parser_expect(p, "TIME"));
  return mini_parser_expect(p, "ZONE");
}

static mini_status apply_cast(mini_parser *p, const mini_sql_type *cast, uint32_t position,
                              mini_literal *literal) {
  return mini_filter_locate(p->err, mini_literal_cast(cast, p->arena, literal, p->err), position);
}

/* CAST(literal AS type) */
static mini_status parse_cast(mini_parser *p, mini_literal *out) {
  uint32_t position = p->token.position;
  MINI_TRY(mini_parser_advance(p));
  MINI_TRY(mini_parser_expect(p, "("));
  if (!mini_parser_sees_literal(p)) {
    return mini_filter_fail(p->err, MINI_UNSUPPORTED, p->token.position,
                            "CAST takes only a literal; a column needs none to be compared");
  }
  MINI_TRY(mini_parser_descend(p));
  MINI_TRY(mini_parse_literal(p, out));
  p->depth--;
  mini_sql_type cast = {.type = MINI_TYPE_NULL};
  MINI_TRY(mini_parser_expect(p, "AS"));
  MINI_TRY(parse_type(p, &cast));
  MINI_TRY(mini_parser_expect(p, ")"));
  return apply_cast(p, &cast, position, out);
}

static mini_status parse_text(mini_parser *p, mini_literal *out) {
  *out =
      (mini_literal){.type = p->token.kind == MINI_TOKEN_HEX ? MINI_TYPE_BINARY : MINI_TYPE_STRING,
                     .double_quoted = p->token.kind == MINI_TOKEN_DOUBLE_QUOTED};
  MINI_TRY(mini_token_content(&p->token, p->arena, &out->text, p->err));
  return mini_parser_advance(p);
}

/* Whether an amount comes next, with its unit after it. */
static bool sees_amount(const mini_parser *p) {
  if (p->token.kind != MINI_TOKEN_STRING && p->token.kind != MINI_TOKEN_NUMBER) return false;
  mini_token unit = mini_parser_peek(p);
  return unit.kind == MINI_TOKEN_WORD && mini_is_interval_unit(unit.text);
}

/* Reads '90' minute, or 90 minutes, as the string '90 minutes'. */
static mini_status parse_amount(mini_parser *p, mini_literal *out) {
  mini_bytes amount = p->token.text;
  if (p->token.kind == MINI_TOKEN_STRING)
    MINI_TRY(mini_token_content(&p->token, p->arena, &amount, p->err));
  MINI_TRY(mini_parser_advance(p));
  mini_bytes unit = p->token.text;
  size_t size = amount.size + 1 + unit.size;
  uint8_t *text = mini_arena_array(p->arena, size + 1, 1);
  if (!text) return mini_arena_failure(p->arena);
  memcpy(text, amount.data, amount.size);
  text[amount.size] = ' ';
  memcpy(text + amount.size + 1, unit.data, unit.size);
  *out = (mini_literal){.type = MINI_TYPE_STRING, .text = {text, size}};
  return mini_parser_advance(p);
}

/* date '2024-02-29', decimal(5,2) '1.50', interval '1' hour */
static mini_status parse_typed(mini_parser *p, mini_literal *out) {
  mini_sql_type cast = {.type = MINI_TYPE_NULL};
  MINI_TRY(parse_type(p, &cast));
  uint32_t position = p->token.position;
  if (cast.type == MINI_TYPE_DURATION && sees_amount(p)) {
    MINI_TRY(parse_amount(p, out));
  } else if (p->token.kind == MINI_TOKEN_STRING) {
    MINI_TRY(parse_text(p, out));
  } else {
    return mini_parser_unexpected(p, "text in single quotes");
  }
  return apply_cast(p, &cast, position, out);
}

static mini_status parse_number(mini_parser *p, mini_literal *out) {
  bool negative = mini_parser_sees(p, "-");
  if (p->token.kind == MINI_TOKEN_SYMBOL) MINI_TRY(mini_parser_advance(p));
  mini_status status = mini_number_parse(p->token.text, p->arena, out, p->err);
  MINI_TRY(mini_filter_locate(p->err, status, p->token.position));
  if (negative) mini_number_negate(out);
  return mini_parser_advance(p);
}

static bool sees_constant(const mini_parser *p) {
  return mini_parser_sees(p, "NULL") || mini_parser_sees(p, "TRUE") || mini_parser_sees(p, "FALSE");
}

/* The name of a type may also be that of a column, or of a function that we lack. */
static bool sees_type(const mini_parser *p) {
  mini_sql_type cast;
  if (!mini_sql_type_named(p->token.text, &cast)) return false;
  mini_parser ahead = *p;
  mini_error ignored;
  ahead.err = &ignored;
  if (mini_parser_advance(&ahead) != MINI_OK) return false;
  if (mini_parser_sees(&ahead, "(")) return mini_parser_peek(&ahead).kind == MINI_TOKEN_NUMBER;
  if (cast.type == MINI_TYPE_DURATION && sees_amount(&ahead)) return true;
  return ahead.token.kind == MINI_TOKEN_STRING || ahead.token.kind == MINI_TOKEN_DOUBLE_QUOTED ||
         is_zone_clause(&ahead.token, &cast);
}

bool mini_parser_sees_literal(const mini_parser *p) {
  switch (p->token.kind) {
    case MINI_TOKEN_NUMBER:
    case MINI_TOKEN_STRING:
    case MINI_TOKEN_HEX: return true;
    case MINI_TOKEN_SYMBOL:
      return (mini_parser_sees(p, "-") || mini_parser_sees(p, "+")) &&
             mini_parser_peek(p).kind == MINI_TOKEN_NUMBER;
    case MINI_TOKEN_WORD:
      if (mini_parser_sees(p, "CAST")) {
        mini_token next = mini_parser_peek(p);
        return mini_token_is(&next, "(");
      }
      return sees_constant(p) || sees_type(p);
    default: return false;
  }
}

static mini_status parse_word(mini_parser *p, mini_literal *out) {
  if (mini_parser_sees(p, "CAST")) return parse_cast(p, out);
  if (!sees_constant(p)) return parse_typed(p, out);
  *out = (mini_literal){.type = mini_parser_sees(p, "NULL") ? MINI_TYPE_NULL : MINI_TYPE_BOOL,
                        .truth = mini_parser_sees(p, "TRUE")};
  return mini_parser_advance(p);
}

mini_status mini_parse_literal(mini_parser *p, mini_literal *out) {
  uint32_t position = p->token.position;
  switch (p->token.kind) {
    case MINI_TOKEN_WORD: MINI_TRY(parse_word(p, out)); break;
    case MINI_TOKEN_SYMBOL:
    case MINI_TOKEN_NUMBER: MINI_TRY(parse_number(p, out)); break;
    default: MINI_TRY(parse_text(p, out));
  }
  out->position = position;
  return MINI_OK;
}

static mini_status parse_item(mini_parser *p) {
  if (p->token.kind != MINI_TOKEN_DOUBLE_QUOTED && !mini_parser_sees_literal(p)) {
    bool is_name = p->token.kind == MINI_TOKEN_WORD || p->token.kind == MINI_TOKEN_BACKTICKED;
    if (!is_name || mini_parser_sees(p, "SELECT")) return mini_parser_unexpected(p, "a literal");
    return mini_filter_fail(p->err, MINI_UNSUPPORTED, p->token.position,
                            "a list holds only literals, and %.*s is none; put a string in single "
                            "quotes",
                            MINI_EXCERPT(p->token.text));
  }
  mini_literal item;
  MINI_TRY(mini_parse_literal(p, &item));
  return mini_buffer_append(&p->items, &item, sizeof item);
}

mini_status mini_parse_list(mini_parser *p, mini_term **out) {
  uint32_t position = p->token.position;
  const char *closing = mini_parser_sees(p, "[") ? "]" : ")";
  size_t count = 0;
  p->items.size = 0;
  do {
    MINI_TRY(mini_parser_advance(p));
    if (mini_parser_sees(p, closing)) break; /* empty, or after a last comma */
    MINI_TRY(parse_item(p));
  } while (++count <= MINI_FILTER_MAX_VALUES && mini_parser_sees(p, ","));
  MINI_TRY(mini_term_list(p->builder, NULL, count, position, out));
  (*out)->literals = mini_arena_copy(p->arena, p->items.data, p->items.size);
  if (!(*out)->literals) return mini_arena_failure(p->arena);
  return mini_parser_expect(p, closing);
}
