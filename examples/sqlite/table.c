/* The module: making a table, and planning a query on it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "lance.h"

SQLITE_EXTENSION_INIT1

int lance_result(lance_table *table, mini_status status, const mini_error *err) {
  if (status == MINI_OK) return SQLITE_OK;
  sqlite3_free(table->base.zErrMsg);
  table->base.zErrMsg = sqlite3_mprintf("%s", err->message);
  return status == MINI_NO_MEMORY ? SQLITE_NOMEM : SQLITE_ERROR;
}

/* ---- CREATE VIRTUAL TABLE name USING lance('path', option = value, ...) ---- */

enum { MOST_ALLOWED = 16, OWN_ARGUMENTS = 3 /* the names of the module, database and table */ };

typedef struct settings {
  const char *path;
  mini_checkout at;
  const char *allowed[MOST_ALLOWED];
  size_t allowed_count;
} settings;

/* Takes the quotes off an SQL string, in place. */
static char *unquoted(char *text) {
  char quote = text[0];
  if (quote != '\'' && quote != '"') return text;
  char *to = text;
  for (const char *from = text + 1; *from && (*from != quote || *++from == quote); from++) {
    *to++ = *from;
  }
  *to = '\0';
  return text;
}

/* Gives the value of `name = value`, or NULL for any other argument. */
static char *value_of(char *argument, const char *name) {
  if (sqlite3_strnicmp(argument, name, (int)strlen(name)) != 0) return NULL;
  char *rest = argument + strlen(name);
  while (isspace((unsigned char)*rest)) rest++;
  if (*rest++ != '=') return NULL;
  while (isspace((unsigned char)*rest)) rest++;
  return unquoted(rest);
}

static bool apply_option(char *argument, settings *out) {
  char *value = value_of(argument, "version");
  if (value) {
    out->at.version = strtoull(value, NULL, 10);
    return out->at.version > 0 && value[strspn(value, "0123456789")] == '\0';
  }
  value = value_of(argument, "tag");
  if (value) return (out->at.tag = value) != NULL;
  value = value_of(argument, "branch");
  if (value) return (out->at.branch = value) != NULL;
  value = value_of(argument, "allow_paths");
  if (!value || out->allowed_count == MOST_ALLOWED) return false;
  out->allowed[out->allowed_count++] = value;
  return true;
}

/* `room` has space for a copy of every argument, which `out` points into. */
static bool parse_arguments(int count, const char *const *arguments, char *room, settings *out) {
  for (int i = OWN_ARGUMENTS; i < count; i++) {
    size_t size = strlen(arguments[i]) + 1;
    char *copy = memcpy(room, arguments[i], size);
    room += size;
    if (i == OWN_ARGUMENTS) out->path = unquoted(copy);
    if (i > OWN_ARGUMENTS && !apply_option(copy, out)) return false;
  }
  return out->path != NULL;
}

static mini_status open_data(lance_table *table, const settings *given, mini_error *err) {
  mini_dataset_options options = MINI_INIT(mini_dataset_options);
  options.checkout = &given->at;
  options.allow_paths = (mini_paths){given->allowed, given->allowed_count};
  mini_read_options read = MINI_INIT(mini_read_options);
  read.blobs = MINI_BLOBS_AS_BYTES;
  mini_scan *scan = NULL;
  mini_status status = mini_readable_open_path(given->path, &options, &table->data, err);
  if (status == MINI_OK) status = mini_readable_scan(&table->data, &read, &scan, err);
  if (status == MINI_OK) status = mini_scan_schema(scan, &table->schema, err);
  mini_scan_close(scan);
  return status;
}

static int open_table(lance_table *table, int count, const char *const *arguments) {
  size_t size = 0;
  for (int i = 0; i < count; i++) size += strlen(arguments[i]) + 1;
  char *room = sqlite3_malloc64(size);
  if (!room) return SQLITE_NOMEM;
  settings given = {.at = MINI_INIT(mini_checkout)};
  mini_error err = {.message =
                        "write lance('PATH'), and perhaps after the path: version = NUMBER, "
                        "tag = 'NAME', branch = 'NAME', and up to 16 of allow_paths = 'PATH'"};
  mini_status status = parse_arguments(count, arguments, room, &given)
                           ? open_data(table, &given, &err)
                           : MINI_INVALID_ARGUMENT;
  sqlite3_free(room);
  return lance_result(table, status, &err);
}

static int declare_columns(sqlite3 *db, lance_table *table) {
  sqlite3_str *sql = sqlite3_str_new(db);
  sqlite3_str_appendall(sql, "CREATE TABLE x(");
  for (int64_t i = 0; i < table->schema.n_children; i++) {
    const struct ArrowSchema *field = table->schema.children[i];
    sqlite3_str_appendf(sql, "%s\"%w\" %s", i ? ", " : "", field->name, lance_declared_type(field));
  }
  sqlite3_str_appendall(sql, ")");
  char *text = sqlite3_str_finish(sql);
  int code = text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
  sqlite3_free(text);
  if (code == SQLITE_ERROR) table->base.zErrMsg = sqlite3_mprintf("%s", sqlite3_errmsg(db));
  return code;
}

static bool is_utf8(sqlite3 *db) {
  sqlite3_stmt *query = NULL;
  bool utf8 =
      sqlite3_prepare_v2(db, "SELECT length(CAST('a' AS BLOB))", -1, &query, NULL) == SQLITE_OK &&
      sqlite3_step(query) == SQLITE_ROW && sqlite3_column_int(query, 0) == 1;
  sqlite3_finalize(query);
  return utf8;
}

static int disconnect_table(sqlite3_vtab *vtab) {
  lance_table *table = (lance_table *)vtab;
  if (table->schema.release) table->schema.release(&table->schema);
  mini_readable_close(&table->data);
  sqlite3_free(table);
  return SQLITE_OK;
}

static int connect_table(sqlite3 *db, void *unused, int count, const char *const *arguments,
                         sqlite3_vtab **out, char **message) {
  (void)unused;
  lance_table *table = sqlite3_malloc(sizeof *table);
  if (!table) return SQLITE_NOMEM;
  *table = (lance_table){.utf8 = is_utf8(db)};
  int code = open_table(table, count, arguments);
  if (code == SQLITE_OK) code = declare_columns(db, table);
  /* It reads files, so the triggers and views of a database from elsewhere must not use it. */
  if (code == SQLITE_OK) code = sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
  if (code == SQLITE_OK) {
    *out = &table->base;
  } else {
    *message = table->base.zErrMsg;
    disconnect_table(&table->base);
  }
  return code;
}

/* A method of its own, since SQLite takes a module whose two are the same for a table itself. */
static int create_table(sqlite3 *db, void *unused, int count, const char *const *arguments,
                        sqlite3_vtab **out, char **message) {
  return connect_table(db, unused, count, arguments, out, message);
}

/* ---- Planning ---- */

/* In rows read. Starting a scan is dear beside reading one row, which keeps SQLite from making this
 * the inner table of a join where it has a choice. */
static const double START_COST = 1000;

/* `(a, b) IN (SELECT ...)` is offered as `a = ?`, and a plan that takes it loses the subquery's
 * collation and affinity, whatever the cursor does. It looks just like a parameter. But SQLite also
 * asks for a plan without any IN, and never for one without a parameter. So each such constraint
 * makes a plan dearer than all else can, and is then used only where it is a parameter. */
static const double DOUBT_COST = 1e20;

static bool may_be_part_of_in(const lance_table *table, const lance_constraint *constraint) {
  return constraint->op == SQLITE_INDEX_CONSTRAINT_EQ && !constraint->is_literal &&
         lance_is_text(table->schema.children[constraint->column]);
}

static bool is_wanted(const lance_table *table, sqlite3_index_info *info, int index,
                      lance_constraint *out) {
  const struct sqlite3_index_constraint *offered = &info->aConstraint[index];
  sqlite3_value *literal = NULL;
  *out =
      (lance_constraint){.column = offered->iColumn,
                         .op = offered->op,
                         .is_list = sqlite3_vtab_in(info, index, -1),
                         .is_literal = sqlite3_vtab_rhs_value(info, index, &literal) == SQLITE_OK};
  if (!offered->usable) return false;
  if (out->op == SQLITE_INDEX_CONSTRAINT_LIMIT || out->op == SQLITE_INDEX_CONSTRAINT_OFFSET) {
    return info->nOrderBy == 0; /* to sort, SQLite reads every row */
  }
  return out->column >= 0 && lance_may_push(table, out, sqlite3_vtab_collation(info, index));
}

static int plan_query(sqlite3_vtab *vtab, sqlite3_index_info *info) {
  const lance_table *table = (lance_table *)vtab;
  double all_rows = (double)mini_readable_rows(&table->data);
  double rows = all_rows;
  double doubt = 1;
  sqlite3_str *plan = sqlite3_str_new(NULL);
  sqlite3_str_appendf(plan, LANCE_PLAN_COLUMNS, info->colUsed);
  for (int i = 0, taken = 0; i < info->nConstraint; i++) {
    lance_constraint wanted;
    if (!is_wanted(table, info, i, &wanted)) continue;
    info->aConstraintUsage[i].argvIndex = ++taken;
    if (wanted.is_list) sqlite3_vtab_in(info, i, 1);
    sqlite3_str_appendf(plan, LANCE_PLAN_CONSTRAINT, wanted.column, wanted.op, wanted.is_list,
                        wanted.is_literal);
    if (may_be_part_of_in(table, &wanted)) doubt *= DOUBT_COST;
    rows /= wanted.op == SQLITE_INDEX_CONSTRAINT_EQ ? 20 : 2; /* a guess, as SQLite's own are */
  }
  info->estimatedRows = rows < 1e18 ? (sqlite3_int64)rows + 1 : INT64_MAX;
  info->estimatedCost = (START_COST + all_rows / 20 + rows) * doubt;
  info->idxStr = sqlite3_str_finish(plan);
  info->needToFreeIdxStr = 1;
  return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static const sqlite3_module module = {.xCreate = create_table,
                                      .xConnect = connect_table,
                                      .xBestIndex = plan_query,
                                      .xDisconnect = disconnect_table,
                                      .xDestroy = disconnect_table,
                                      .xOpen = lance_open,
                                      .xClose = lance_close,
                                      .xFilter = lance_filter,
                                      .xNext = lance_next,
                                      .xEof = lance_eof,
                                      .xColumn = lance_column,
                                      .xRowid = lance_rowid};

MINI_API int sqlite3_lance_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);
int sqlite3_lance_init(sqlite3 *db, char **message, const sqlite3_api_routines *api) {
  SQLITE_EXTENSION_INIT2(api)
  if (sqlite3_libversion_number() >= 3038000)
    return sqlite3_create_module(db, "lance", &module, NULL);
  *message = sqlite3_mprintf("the lance extension needs SQLite 3.38 or later");
  return SQLITE_ERROR;
}
