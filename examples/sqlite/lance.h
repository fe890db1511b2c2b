/* A SQLite virtual table over a Lance file or dataset. docs/sqlite.md is its manual.
 *
 *   table.c        CREATE VIRTUAL TABLE, and the plan of a query
 *   conditions.c   SQLite's constraints as a libmini filter
 *   cursor.c       the scan
 *   values.c       libmini's values as SQLite's
 *
 * Nothing that is pushed down is trusted to be the whole answer. SQLite tests every row again, so a
 * filter may keep too many rows but never too few; and if SQLite reads on past a limit, so does the
 * cursor. */
#ifndef LANCE_SQLITE_H
#define LANCE_SQLITE_H

#include <mini.h>
#include <sqlite3ext.h>
#include <stdbool.h>

SQLITE_EXTENSION_INIT3

typedef struct lance_table {
  sqlite3_vtab base;
  mini_readable data;
  struct ArrowSchema schema; /* as a scan of every column gives it */
  bool utf8;                 /* the database's encoding, by which its text is ordered */
} lance_table;

/* Gives SQLite's code for a status, and leaves the message of a failure with the table. */
int lance_result(lance_table *table, mini_status status, const mini_error *err);

/* ---- Plans ---- */

/* One argument of xFilter. */
typedef struct lance_constraint {
  int column;
  int op;         /* SQLITE_INDEX_CONSTRAINT_* */
  int is_list;    /* the values of an IN */
  int is_literal; /* its value is written in the statement, and so has no affinity of a column */
} lance_constraint;

/* A plan travels from xBestIndex to xFilter as text: the columns that are used, as SQLite's mask,
 * and then a constraint for each argument. */
#define LANCE_PLAN_COLUMNS "%llx"
#define LANCE_PLAN_CONSTRAINT " %d,%d,%d,%d"

/* Whether to ask for a constraint's value, judged before that is known. */
bool lance_may_push(const lance_table *table, const lance_constraint *constraint,
                    const char *collation);

/* Adds a condition to `all` that holds wherever the constraint does, if there is one that libmini
 * can apply. `*all` starts as 0. */
void lance_push(const lance_table *table, const lance_constraint *constraint, sqlite3_value *value,
                mini_filter_builder *builder, mini_expr *all);

/* ---- Cursors: the methods of sqlite3_module ---- */

int lance_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out);
int lance_close(sqlite3_vtab_cursor *base);
int lance_filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                 sqlite3_value **values);
int lance_next(sqlite3_vtab_cursor *base);
int lance_eof(sqlite3_vtab_cursor *base);
int lance_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column);
int lance_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out);

/* ---- Values ---- */

const char *lance_declared_type(const struct ArrowSchema *field);
bool lance_is_text(const struct ArrowSchema *field);
void lance_give_value(sqlite3_context *context, const mini_cell *cell);

#endif
