/* Cuts a filter's text into tokens. It allocates nothing, so a copy of a lexer can look ahead. */
#ifndef MINI_FILTER_LEXER_H
#define MINI_FILTER_LEXER_H

#include "base/arena.h"

typedef enum mini_token_kind {
  MINI_TOKEN_END,
  MINI_TOKEN_WORD, /* a keyword or a bare name */
  MINI_TOKEN_NUMBER,
  MINI_TOKEN_STRING,
  MINI_TOKEN_HEX, /* X'ff' */
  MINI_TOKEN_BACKTICKED,
  MINI_TOKEN_DOUBLE_QUOTED,
  MINI_TOKEN_SYMBOL
} mini_token_kind;

typedef struct mini_token {
  mini_token_kind kind;
  uint32_t position; /* counting characters from 1 */
  mini_bytes text;   /* as written, quotes included */
} mini_token;

typedef struct mini_lexer {
  mini_bytes rest;
  uint32_t position; /* of `rest` */
} mini_lexer;

/* Checks the length and the encoding of `text`. */
mini_status mini_lexer_init(mini_lexer *lexer, const char *text, mini_error *err);

mini_status mini_lexer_next(mini_lexer *lexer, mini_token *out, mini_error *err);

/* A copy, with a NUL after it, of what a word or a token in quotes stands for. */
mini_status mini_token_content(const mini_token *token, mini_arena *arena, mini_bytes *out,
                               mini_error *err);

/* Takes a character off the front of text that is not empty. A byte that is not UTF-8 stands for
 * itself. */
uint32_t mini_take_character(mini_bytes *rest);

#endif
