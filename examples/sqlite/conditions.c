/* SQLite's constraints as libmini's conditions.
 *
 * A condition must hold for every row in which the constraint does, going by the value that SQLite
 * sees (values.c) and by SQLite's rules. Where that is in doubt there is no condition, which is
 * always right. The doubts are these:
 *
 *   Affinity    SQLite converts between text and numbers, by where a value comes from, which we are
 *               not told. So a value is only pushed against a column of its own class.
 *   Collation   Only BINARY in UTF-8 is libmini's order. LIKE has a rule for case that a program
 *               can change, so it stays with SQLite, which offers ranges where it can.
 *   NaN         SQLite sees NULL.
 *   Rounding    SQLite compares integers and doubles exactly, but sees decimals and the largest
 *               unsigned integers rounded. libmini rounds a value to a float column's type.
 *   Dates       SQLite compares their text. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lance.h"

static const double EXACT_INTEGERS = 0x1p53; /* a double holds every integer up to this */
enum { EXACT_DIGITS = 15 };                  /* and tells apart all decimals of this many digits */

/* The column of a constraint, in the builder that is in use. */
typedef struct subject {
  mini_filter_builder *builder;
  mini_expr column;
  int32_t kind;
  const char *format; /* of its values */
} subject;

/* 0 for an operator that is no comparison. `a IS b` is `a = b` unless b is NULL. */
static int32_t comparison_of(int op) {
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_EQ: return MINI_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_NE: return MINI_NOT_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_LT: return MINI_LESS;
    case SQLITE_INDEX_CONSTRAINT_LE: return MINI_LESS_EQUAL;
    case SQLITE_INDEX_CONSTRAINT_GT: return MINI_GREATER;
    case SQLITE_INDEX_CONSTRAINT_GE: return MINI_GREATER_EQUAL;
    default: return 0;
  }
}

static bool is_below(int32_t op) { return op == MINI_LESS || op == MINI_LESS_EQUAL; }
static bool is_above(int32_t op) { return op == MINI_GREATER || op == MINI_GREATER_EQUAL; }

bool lance_may_push(const lance_table *table, const lance_constraint *constraint,
                    const char *collation) {
  int op = constraint->op;
  if (op == SQLITE_INDEX_CONSTRAINT_ISNULL || op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL) return true;
  if (!comparison_of(op)) return false;
  if (!lance_is_text(table->schema.children[constraint->column])) return true;
  /* SQLite does not report a collation that the subquery of an IN brings. Nor does it for !=, but
   * text that differs in some collation differs in its bytes. */
  return table->utf8 && !constraint->is_list && sqlite3_stricmp(collation, "BINARY") == 0;
}

/* ---- Values. Each gives false where libmini might compare otherwise than SQLite. ---- */

static bool for_integers(sqlite3_value *given, mini_value *out) {
  *out = (mini_value){.kind = MINI_VALUE_INT, .as_int = sqlite3_value_int64(given)};
  if (sqlite3_value_type(given) == SQLITE_INTEGER) return true;
  *out = (mini_value){.kind = MINI_VALUE_DOUBLE, .as_double = sqlite3_value_double(given)};
  return fabs(out->as_double) < EXACT_INTEGERS; /* else its shortest text is another integer */
}

static bool for_doubles(sqlite3_value *given, mini_value *out) {
  *out = (mini_value){.kind = MINI_VALUE_DOUBLE, .as_double = sqlite3_value_double(given)};
  return sqlite3_value_type(given) == SQLITE_FLOAT || fabs(out->as_double) < EXACT_INTEGERS;
}

/* A double between two floats becomes the lower one, with an operator that keeps the meaning. */
static bool for_floats(sqlite3_value *given, int32_t *op, mini_value *out) {
  if (!for_doubles(given, out) || fabs(out->as_double) > 1e38) return false;
  float lower = (float)out->as_double;
  if ((double)lower == out->as_double) return true;
  if ((double)lower > out->as_double) lower = nextafterf(lower, -INFINITY);
  out->as_double = (double)lower;
  if (*op == MINI_NOT_EQUAL) return false;
  if (*op != MINI_EQUAL) *op = is_below(*op) ? MINI_LESS_EQUAL : MINI_GREATER;
  return true;
}

static bool for_numbers(const subject *of, sqlite3_value *given, int32_t *op, mini_value *out) {
  switch (of->kind) {
    case MINI_VALUE_BOOL:
      *out = (mini_value){.kind = MINI_VALUE_BOOL, .as_int = sqlite3_value_double(given) == 1};
      return out->as_int || sqlite3_value_double(given) == 0;
    case MINI_VALUE_INT:
    case MINI_VALUE_UINT: return for_integers(given, out);
    case MINI_VALUE_DECIMAL: /* "d:precision,scale" */
      return strtol(of->format + 2, NULL, 10) <= EXACT_DIGITS && !strchr(of->format, '-') &&
             for_doubles(given, out);
    case MINI_VALUE_DOUBLE:
      if (of->format[0] == 'f') return for_floats(given, op, out);
      return of->format[0] == 'g' && for_doubles(given, out);
    default: return false;
  }
}

/* It may change `*op` to suit the value. */
static bool convert(const subject *of, sqlite3_value *given, int32_t *op, mini_value *out) {
  int type = sqlite3_value_type(given);
  *out = (mini_value){.kind = MINI_VALUE_NONE};
  if (type == SQLITE_NULL) return true;
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) return for_numbers(of, given, op, out);
  out->kind = type == SQLITE_TEXT ? MINI_VALUE_STRING : MINI_VALUE_BYTES;
  out->as_bytes.data = type == SQLITE_TEXT ? sqlite3_value_text(given) : sqlite3_value_blob(given);
  out->as_bytes.size = (size_t)sqlite3_value_bytes(given);
  return out->kind == of->kind;
}

/* ---- Conditions. Each gives 0 for none. ---- */

static mini_expr null_test(const subject *of, bool wants_null) {
  mini_filter_builder *b = of->builder;
  mini_expr null = mini_expr_unary(b, MINI_IS_NULL, of->column);
  if (of->kind == MINI_VALUE_DOUBLE) {
    null = mini_expr_binary(b, MINI_OR, null, mini_expr_unary(b, MINI_IS_NAN, of->column));
  }
  return wants_null ? null : mini_expr_unary(b, MINI_NOT, null);
}

static mini_expr compare_with_time(const subject *of, int32_t op, const char *day,
                                   const char *time) {
  char text[64];
  sqlite3_snprintf(sizeof text, text, "%.10s %s%s", day, time,
                   of->kind == MINI_VALUE_INSTANT ? "Z" : "");
  return mini_expr_binary(of->builder, op, of->column,
                          mini_expr_string(of->builder, text, strlen(text)));
}

/* Text that begins with a date lies among that day's values, whatever follows. Years past 9999
 * begin with "+", and so lie below it. */
static mini_expr compare_days(const subject *of, int32_t op, sqlite3_value *given) {
  static const char day_end[] = "23:59:59.999999999";
  if (op == MINI_NOT_EQUAL || sqlite3_value_type(given) != SQLITE_TEXT) return 0;
  const char *day = (const char *)sqlite3_value_text(given);
  if (sqlite3_strglob("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*", day) != 0) return 0;
  mini_expr from = compare_with_time(of, MINI_GREATER_EQUAL, day, "00:00:00");
  mini_expr until = compare_with_time(of, MINI_LESS_EQUAL, day, day_end);
  if (is_above(op)) return from;
  if (op == MINI_EQUAL) return mini_expr_binary(of->builder, MINI_AND, from, until);
  mini_expr far = compare_with_time(of, MINI_GREATER, "9999-12-31", day_end);
  return mini_expr_binary(of->builder, MINI_OR, until, far);
}

/* Against text from a numeric column, SQLite turns ours into a number if it looks like one, and a
 * number is below all text. So are its bytes, unless that text begins with a digit or lower. */
static bool may_lose_numbers(const lance_constraint *constraint, int32_t op, mini_bytes text) {
  return !constraint->is_literal && is_below(op) && (text.size == 0 || text.data[0] <= '9');
}

static mini_expr comparison(const subject *of, const lance_constraint *constraint,
                            sqlite3_value *given) {
  int32_t op = comparison_of(constraint->op);
  if (of->kind == MINI_VALUE_DATE || of->kind == MINI_VALUE_TIMESTAMP ||
      of->kind == MINI_VALUE_INSTANT) {
    return compare_days(of, op, given);
  }
  mini_value value;
  if (!convert(of, given, &op, &value)) return 0;
  if (value.kind == MINI_VALUE_STRING && may_lose_numbers(constraint, op, value.as_bytes)) return 0;
  return mini_expr_binary(of->builder, op, of->column, mini_expr_value(of->builder, &value));
}

static mini_expr membership(const subject *of, sqlite3_value *list) {
  sqlite3_value *item = NULL;
  size_t room = 1;
  for (int code = sqlite3_vtab_in_first(list, &item); code == SQLITE_OK; room++) {
    code = sqlite3_vtab_in_next(list, &item);
  }
  mini_value *values = sqlite3_malloc64(room * sizeof *values);
  if (!values) return 0;
  size_t count = 0;
  int32_t op = MINI_EQUAL;
  int code = sqlite3_vtab_in_first(list, &item);
  /* Only numbers: the bytes of an item last only until the next is asked for. */
  while (code == SQLITE_OK && count < room && convert(of, item, &op, &values[count]) &&
         values[count].kind != MINI_VALUE_BYTES) {
    count++;
    code = sqlite3_vtab_in_next(list, &item);
  }
  mini_expr all = code == SQLITE_DONE ? mini_expr_list(of->builder, values, count) : 0;
  sqlite3_free(values);
  return all ? mini_expr_binary(of->builder, MINI_IN, of->column, all) : 0;
}

static mini_expr condition(const lance_table *table, const lance_constraint *constraint,
                           sqlite3_value *value, mini_filter_builder *builder) {
  const struct ArrowSchema *field = table->schema.children[constraint->column];
  subject of = {builder, mini_expr_column(builder, field->name), mini_value_kind(field),
                (field->dictionary ? field->dictionary : field)->format};
  int op = constraint->op;
  if (constraint->is_list) return membership(&of, value);
  if (op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL) return null_test(&of, false);
  if (op == SQLITE_INDEX_CONSTRAINT_ISNULL ||
      (op == SQLITE_INDEX_CONSTRAINT_IS && sqlite3_value_type(value) == SQLITE_NULL)) {
    return null_test(&of, true);
  }
  return comparison(&of, constraint, value);
}

/* libmini may refuse a condition: for a day that does not exist, text that is not UTF-8, or an
 * ordered dictionary. Each is first built alone, so that one refusal does not cost the others. */
static bool is_supported(const lance_table *table, const lance_constraint *constraint,
                         sqlite3_value *value) {
  mini_filter_builder *trial = NULL;
  mini_filter *filter = NULL;
  bool supported =
      mini_filter_builder_create(NULL, MINI_FILTER_UNORDERED_NAN, &trial, NULL) == MINI_OK &&
      mini_filter_builder_finish(trial, condition(table, constraint, value, trial), &filter,
                                 NULL) == MINI_OK &&
      mini_readable_check_filter(&table->data, filter, NULL, NULL) == MINI_OK;
  mini_filter_release(filter);
  return supported;
}

void lance_push(const lance_table *table, const lance_constraint *constraint, sqlite3_value *value,
                mini_filter_builder *builder, mini_expr *all) {
  mini_expr next =
      is_supported(table, constraint, value) ? condition(table, constraint, value, builder) : 0;
  if (next) *all = *all ? mini_expr_binary(builder, MINI_AND, *all, next) : next;
}
