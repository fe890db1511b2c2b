/* Filters as text that parses back to the same meaning. */
#include <stdio.h>

#include "filter/filter.h"
#include "filter/temporal.h"

enum { MOST_PADDING = 20 }; /* zeros, past which a decimal is written with an exponent */

/* Counts all that it is given, and keeps what fits in `room`. */
typedef struct printer {
  char *text;
  size_t room;
  size_t size;
  bool brief; /* for a message: stop once the room is used, and quote no name needlessly */
} printer;

static bool is_done(const printer *p) { return p->brief && p->size > p->room; }

static void put_bytes(printer *p, const void *data, size_t size) {
  if (p->size < p->room) mini_copy(p->text + p->size, data, mini_min(size, p->room - p->size));
  p->size += size;
}

static void put(printer *p, const char *text) { put_bytes(p, text, strlen(text)); }

static void put_zeros(printer *p, int64_t count) {
  for (; count > 0 && !is_done(p); count--) put(p, "0");
}

static void put_quoted(printer *p, mini_bytes text, char quote) {
  put_bytes(p, &quote, 1);
  for (size_t i = 0; i < text.size && !is_done(p); i++) {
    if (text.data[i] == (uint8_t)quote) put_bytes(p, &quote, 1);
    put_bytes(p, &text.data[i], 1);
  }
  put_bytes(p, &quote, 1);
}

static void put_hex(printer *p, mini_bytes bytes) {
  static const char digits[] = "0123456789abcdef";
  put(p, "X'");
  for (size_t i = 0; i < bytes.size && !is_done(p); i++) {
    put_bytes(p, (char[]){digits[bytes.data[i] >> 4], digits[bytes.data[i] & 15]}, 2);
  }
  put(p, "'");
}

static void put_string(printer *p, const mini_literal *string) {
  mini_bytes text = string->text;
  if (!memchr(text.data, '\0', text.size)) {
    put_quoted(p, text, string->double_quoted ? '"' : '\'');
    return;
  }
  put(p, "CAST(");
  put_hex(p, text);
  put(p, " AS string)");
}

/* Only an integer is written without a point or an exponent. */
static void put_finite(printer *p, const mini_literal *number) {
  mini_bytes digits = number->text;
  int64_t whole = mini_number_whole_digits(number);
  bool is_integer = number->type == MINI_TYPE_INTEGER;
  if (!is_integer && (number->exponent > MOST_PADDING || whole < -MOST_PADDING)) {
    char power[16];
    (void)snprintf(power, sizeof power, "e%" PRId32, number->exponent);
    put_bytes(p, digits.data, digits.size);
    put(p, power);
    return;
  }
  size_t before = whole > 0 ? mini_min((size_t)whole, digits.size) : 0;
  put_bytes(p, digits.data, before);
  put_zeros(p, whole > 0 ? number->exponent : 1);
  if (is_integer) return;
  put(p, ".");
  put_zeros(p, before == digits.size ? 1 : -whole);
  put_bytes(p, digits.data + before, digits.size - before);
}

static void put_number(printer *p, const mini_literal *number) {
  if (number->type == MINI_TYPE_FLOAT) put(p, "CAST('");
  if (number->negative) put(p, "-");
  if (number->magnitude == MINI_FINITE) {
    put_finite(p, number);
  } else {
    put(p, number->magnitude == MINI_NAN ? "NaN" : "Infinity");
  }
  if (number->type == MINI_TYPE_FLOAT) put(p, "' AS double)");
}

static void put_temporal(printer *p, const char *type, const mini_literal *literal) {
  put(p, type);
  put(p, " '");
  put(p, mini_temporal_print(literal).text);
  put(p, "'");
}

static void put_literal(printer *p, const mini_literal *literal) {
  switch (literal->type) {
    case MINI_TYPE_NULL: put(p, "NULL"); break;
    case MINI_TYPE_BOOL: put(p, literal->truth ? "TRUE" : "FALSE"); break;
    case MINI_TYPE_STRING: put_string(p, literal); break;
    case MINI_TYPE_BINARY: put_hex(p, literal->text); break;
    case MINI_TYPE_DATE: put_temporal(p, "date", literal); break;
    case MINI_TYPE_TIMESTAMP:
    case MINI_TYPE_INSTANT: put_temporal(p, "timestamp", literal); break;
    case MINI_TYPE_TIME: put_temporal(p, "time", literal); break;
    case MINI_TYPE_DURATION: put_temporal(p, "interval", literal); break;
    default: put_number(p, literal);
  }
}

static void put_list(printer *p, const mini_term *list, const char *brackets) {
  put_bytes(p, &brackets[0], 1);
  for (size_t i = 0; i < list->count && !is_done(p); i++) {
    if (i > 0) put(p, ", ");
    put_literal(p, &list->literals[i]);
  }
  put_bytes(p, &brackets[1], 1);
}

static void put_name(printer *p, const mini_term *term) {
  mini_bytes name = {(const uint8_t *)term->name, strlen(term->name)};
  if (term->count > 0) {
    put_name(p, term->arguments[0]);
    put(p, ".");
  }
  if (term->spelling == MINI_NAME_BARE) {
    put(p, term->name);
  } else if (term->spelling == MINI_NAME_PATH && !p->brief) {
    put(p, "column(");
    put_quoted(p, name, '\'');
    put(p, ")");
  } else {
    put_quoted(p, name, '`');
  }
}

static void put_term(printer *p, const mini_term *term);

/* Every operation inside another gets parentheses, so precedence never matters. */
static void put_argument(printer *p, const mini_term *term) {
  const mini_operator *op = mini_operator_of(term->op);
  bool enclosed = op && op->form != MINI_FUNCTION;
  if (enclosed) put(p, "(");
  put_term(p, term);
  if (enclosed) put(p, ")");
}

static void put_infix(printer *p, const mini_term *term, const char *name) {
  put_argument(p, term->arguments[0]);
  for (size_t i = 1; i < term->count && !is_done(p); i++) {
    if (i == 2 && term->op == MINI_BETWEEN) name = "AND";
    if (i == 2 && term->op == MINI_LIKE) name = "ESCAPE";
    put(p, " ");
    put(p, name);
    put(p, " ");
    if (term->op == MINI_IN) {
      put_list(p, term->arguments[i], "()");
    } else {
      put_argument(p, term->arguments[i]);
    }
  }
}

static void put_operation(printer *p, const mini_term *term, const mini_operator *op) {
  switch (op->form) {
    case MINI_INFIX: put_infix(p, term, op->name); break;
    case MINI_PREFIX:
      put(p, op->name);
      put(p, " ");
      put_argument(p, term->arguments[0]);
      break;
    case MINI_POSTFIX:
      put_argument(p, term->arguments[0]);
      put(p, " ");
      put(p, op->name);
      break;
    default:
      put(p, op->name);
      for (size_t i = 0; i < term->count; i++) {
        put(p, i ? ", " : "(");
        put_term(p, term->arguments[i]);
      }
      put(p, ")");
  }
}

static void put_term(printer *p, const mini_term *term) {
  if (is_done(p)) return;
  switch (term->op) {
    case MINI_TERM_NAME: put_name(p, term); break;
    case MINI_TERM_LITERAL: put_literal(p, term->literals); break;
    case MINI_TERM_LIST: put_list(p, term, "[]"); break;
    default: put_operation(p, term, mini_operator_of(term->op));
  }
}

size_t mini_filter_print(const mini_filter *filter, char *into, size_t size) {
  printer p = {.text = into, .room = size ? size - 1 : 0};
  put_term(&p, filter->root);
  if (size) into[mini_min(p.size, p.room)] = '\0';
  return p.size;
}

mini_excerpt mini_term_excerpt(const mini_term *term) {
  mini_excerpt out = {{0}};
  printer p = {.text = out.text, .room = sizeof out.text - 1, .brief = true};
  put_term(&p, term);
  if (is_done(&p)) {
    size_t end = sizeof out.text - sizeof "...";
    while (end > 0 && ((uint8_t)out.text[end] & 0xc0) == 0x80) end--;
    memcpy(out.text + end, "...", sizeof "...");
  }
  return out;
}

mini_excerpt mini_literal_excerpt(const mini_literal *literal) {
  return mini_term_excerpt(&(mini_term){.op = MINI_TERM_LITERAL, .literals = literal});
}
