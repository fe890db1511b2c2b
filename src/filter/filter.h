/* A filter as it was written: a tree of terms that knows no schema.
 *
 * A filter passes through these stages, from the top of this list to the bottom:
 *   lexer.c, parser.c   text becomes calls of the builder
 *   builder.c           makes the tree, and enforces the limits
 *   bind*.c             check it against a schema, and make a plan (plan.h)
 *   prune.c             judges zones by the plan
 *   evaluate.c          applies the plan to rows */
#ifndef MINI_FILTER_FILTER_H
#define MINI_FILTER_FILTER_H

#include "arrow/view.h"
#include "base/error.h"
#include "filter/literal.h"

/* A term is one of the public operators, or one of these. */
enum {
  MINI_TERM_NAME = -1, /* a top-level column; or, with an argument, a member of that struct */
  MINI_TERM_LITERAL = -2,
  MINI_TERM_LIST = -3
};

/* How a name was written, which decides how it is looked up. */
typedef enum mini_spelling {
  MINI_NAME_BARE,          /* another case will do */
  MINI_NAME_EXACT,         /* in backticks, or given by a call */
  MINI_NAME_DOUBLE_QUOTED, /* exact too */
  MINI_NAME_PATH           /* as in mini_columns */
} mini_spelling;

typedef struct mini_term {
  int32_t op;
  uint32_t position; /* in the text, counting characters from 1; 0 if it was made by a call */
  uint32_t count;    /* of arguments, or of literals */
  uint32_t depth;
  /* Of the whole subtree. A term that is used twice counts twice. */
  uint32_t terms;
  uint32_t values;
  mini_spelling spelling;
  const char *name;
  struct mini_term **arguments; /* once finished, no AND has an AND among them, nor OR an OR */
  const mini_literal *literals;
} mini_term;

struct mini_filter {
  atomic_uint_fast64_t references;
  mini_arena arena; /* holds this struct, and a reference to its context */
  const mini_term *root;
  uint32_t flags;
};

/* Gives MINI_INVALID_ARGUMENT if text in double quotes stands for a string anywhere in the filter.
 * It may have been meant as a column, so whatever destroys rows must call this. */
mini_status mini_filter_refuse_quoted_strings(const mini_filter *filter, mini_error *err);

/* A slot of an array as a value for mini_expr_list(). Its bytes are the array's own. It is
 * MINI_VALUE_NONE for a null, and for a type that cannot be compared. */
mini_value mini_filter_value_at(const mini_view *view, uint64_t slot);

/* Puts the position, if there is one, before the message of a failure, and gives `status`. */
mini_status mini_filter_locate(mini_error *err, mini_status status, uint32_t position);

#define mini_filter_fail(err, status, position, ...) \
  (mini_filter_locate(err, mini_fail(err, status, __VA_ARGS__), position), (mini_status)(status))

/* How an operator is written, and how many arguments it takes. */
typedef struct mini_operator {
  char name[20];
  enum { MINI_INFIX, MINI_PREFIX, MINI_POSTFIX, MINI_FUNCTION } form;
  uint32_t least;
  uint32_t most;
} mini_operator;

/* NULL if `op` is not a public operator. */
const mini_operator *mini_operator_of(int32_t op);

static inline bool mini_op_compares(int32_t op) {
  return op >= MINI_EQUAL && op <= MINI_GREATER_EQUAL;
}
static inline bool mini_op_is_arithmetic(int32_t op) { return op >= MINI_ADD && op <= MINI_NEGATE; }

/* The start of a literal's or a term's text, for messages. */
typedef struct mini_excerpt {
  char text[84];
} mini_excerpt;
mini_excerpt mini_literal_excerpt(const mini_literal *literal);
mini_excerpt mini_term_excerpt(const mini_term *term);

/* ---- Building, for the parser ---- */

struct mini_filter_builder {
  mini_filter *filter;
  mini_buffer terms; /* a pointer for each mini_expr, from 1 */
  mini_status status;
  mini_error error; /* of the first failure */
};

/* Each of these makes a term, and keeps the pointers that it is given except `arguments`. */
mini_status mini_term_name(mini_filter_builder *builder, mini_term *parent, const char *name,
                           mini_spelling spelling, uint32_t position, mini_term **out);
mini_status mini_term_literal(mini_filter_builder *builder, mini_literal literal, mini_term **out);
mini_status mini_term_list(mini_filter_builder *builder, const mini_literal *literals, size_t count,
                           uint32_t position, mini_term **out);
mini_status mini_term_apply(mini_filter_builder *builder, int32_t op, mini_term *const *arguments,
                            size_t count, uint32_t position, mini_term **out);

mini_status mini_term_parse(mini_filter_builder *builder, const char *text, mini_term **out);

#endif
