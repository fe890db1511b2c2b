/* What the two halves of the parser share: parser.c reads expressions, and parser_literal.c the
 * literals in them. */
#ifndef MINI_FILTER_PARSER_H
#define MINI_FILTER_PARSER_H

#include "filter/ascii.h"
#include "filter/filter.h"
#include "filter/lexer.h"

typedef struct mini_parser {
  mini_filter_builder *builder;
  mini_arena *arena;
  mini_error *err;
  mini_lexer lexer;
  mini_token token;  /* the next, not yet taken */
  uint32_t depth;    /* of recursion */
  uint32_t operands; /* read so far, to refuse a filter of too many terms early */
  mini_buffer items; /* mini_literal: the list that is being read */
} mini_parser;

static inline mini_status mini_parser_advance(mini_parser *p) {
  return mini_lexer_next(&p->lexer, &p->token, p->err);
}

/* Whether the token is this keyword or symbol. */
static inline bool mini_token_is(const mini_token *token, const char *text) {
  return (token->kind == MINI_TOKEN_WORD || token->kind == MINI_TOKEN_SYMBOL) &&
         mini_is_word(token->text, text);
}

static inline bool mini_parser_sees(const mini_parser *p, const char *text) {
  return mini_token_is(&p->token, text);
}

/* The token after the next. One that is malformed looks like the end, until it is reached. */
mini_token mini_parser_peek(const mini_parser *p);

/* Fails because the next token is not what was `expected`. */
mini_status mini_parser_unexpected(mini_parser *p, const char *expected);

/* Takes a keyword or a symbol that must come next. */
mini_status mini_parser_expect(mini_parser *p, const char *text);

/* Counts a level of recursion, which the caller ends by decreasing `depth`. */
mini_status mini_parser_descend(mini_parser *p);

/* Whether a literal comes next. Text in double quotes is not counted as one. */
bool mini_parser_sees_literal(const mini_parser *p);
mini_status mini_parse_literal(mini_parser *p, mini_literal *out);

/* Reads literals between the parentheses or brackets that come next. */
mini_status mini_parse_list(mini_parser *p, mini_term **out);

#endif
