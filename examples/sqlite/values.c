/* libmini's values as SQLite's. conditions.c depends on each choice that is made here. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lance.h"

const char *lance_declared_type(const struct ArrowSchema *field) {
  switch (mini_value_kind(field)) {
    case MINI_VALUE_BOOL:
    case MINI_VALUE_INT:
    case MINI_VALUE_UINT: return "INTEGER";
    case MINI_VALUE_DOUBLE:
    case MINI_VALUE_DECIMAL: return "REAL";
    case MINI_VALUE_NONE:
    case MINI_VALUE_BYTES: return "BLOB";
    default: return "TEXT";
  }
}

bool lance_is_text(const struct ArrowSchema *field) {
  return strcmp(lance_declared_type(field), "TEXT") == 0;
}

typedef struct spelling {
  char text[MINI_VALUE_TEXT_SIZE];
} spelling;

/* With a space before a timestamp's time, as SQLite's own functions write it. */
static spelling spell(const mini_value *value) {
  spelling out;
  (void)mini_value_print(value, out.text, sizeof out.text);
  if (value->kind == MINI_VALUE_TIMESTAMP || value->kind == MINI_VALUE_INSTANT) {
    *strchr(out.text, 'T') = ' ';
  }
  return out;
}

/* By way of text with an exponent and no point, which strtod() reads alike in every locale. */
static double nearest_double(mini_value decimal) {
  char text[MINI_VALUE_TEXT_SIZE];
  int exponent = -decimal.scale;
  decimal.scale = 0;
  sqlite3_snprintf(sizeof text, text, "%se%d", spell(&decimal).text, exponent);
  return strtod(text, NULL);
}

/* ---- Lists and structs, as JSON for SQLite's JSON functions ---- */

static void append_string(sqlite3_str *json, mini_bytes text) {
  sqlite3_str_appendchar(json, 1, '"');
  for (size_t i = 0; i < text.size; i++) {
    uint8_t byte = text.data[i];
    if (byte < ' ') {
      sqlite3_str_appendf(json, "\\u%04x", byte);
    } else {
      if (byte == '"' || byte == '\\') sqlite3_str_appendchar(json, 1, '\\');
      sqlite3_str_appendchar(json, 1, (char)byte);
    }
  }
  sqlite3_str_appendchar(json, 1, '"');
}

static void append_hex(sqlite3_str *json, mini_bytes bytes) {
  sqlite3_str_appendchar(json, 1, '"');
  for (size_t i = 0; i < bytes.size; i++) sqlite3_str_appendf(json, "%02x", bytes.data[i]);
  sqlite3_str_appendchar(json, 1, '"');
}

/* JSON has no infinity, but SQLite reads a number that is too large as that. */
static void append_double(sqlite3_str *json, double value) {
  if (isfinite(value)) {
    sqlite3_str_appendf(json, "%!.17g", value);
  } else {
    sqlite3_str_appendall(json, isnan(value) ? "null" : value < 0 ? "-9e999" : "9e999");
  }
}

static void append_json(sqlite3_str *json, const mini_cell *cell);

static void append_children(sqlite3_str *json, const mini_cell *cell, uint64_t count, bool named) {
  sqlite3_str_appendall(json, named ? "{" : "[");
  for (uint64_t i = 0; i < count; i++) {
    mini_cell child = mini_cell_child(cell, i);
    if (i > 0) sqlite3_str_appendall(json, ",");
    if (named) {
      const char *name = child.schema->name;
      append_string(json, (mini_bytes){(const uint8_t *)name, strlen(name)});
      sqlite3_str_appendall(json, ":");
    }
    append_json(json, &child);
  }
  sqlite3_str_appendall(json, named ? "}" : "]");
}

static void append_json(sqlite3_str *json, const mini_cell *cell) {
  mini_value value = mini_cell_value(cell);
  switch (value.kind) {
    case MINI_VALUE_NONE: sqlite3_str_appendall(json, "null"); break;
    case MINI_VALUE_BOOL: sqlite3_str_appendall(json, value.as_int ? "true" : "false"); break;
    case MINI_VALUE_INT: sqlite3_str_appendf(json, "%lld", (long long)value.as_int); break;
    case MINI_VALUE_UINT:
      sqlite3_str_appendf(json, "%llu", (unsigned long long)value.as_uint);
      break;
    case MINI_VALUE_DOUBLE: append_double(json, value.as_double); break;
    case MINI_VALUE_DECIMAL: sqlite3_str_appendall(json, spell(&value).text); break;
    case MINI_VALUE_STRING: append_string(json, value.as_bytes); break;
    case MINI_VALUE_BYTES: append_hex(json, value.as_bytes); break;
    case MINI_VALUE_LIST: append_children(json, cell, value.as_uint, false); break;
    case MINI_VALUE_STRUCT: append_children(json, cell, value.as_uint, true); break;
    default: sqlite3_str_appendf(json, "\"%s\"", spell(&value).text);
  }
}

static void give_json(sqlite3_context *context, const mini_cell *cell) {
  sqlite3_str *json = sqlite3_str_new(sqlite3_context_db_handle(context));
  append_json(json, cell);
  int code = sqlite3_str_errcode(json);
  sqlite3_result_text(context, sqlite3_str_finish(json), -1, sqlite3_free);
  if (code != SQLITE_OK) sqlite3_result_error_code(context, code);
}

/* ---- Any value ---- */

/* Past 63 bits it is a REAL, as it would be in a table of SQLite's own. */
static void give_unsigned(sqlite3_context *context, uint64_t value) {
  if (value <= INT64_MAX) {
    sqlite3_result_int64(context, (sqlite3_int64)value);
  } else {
    sqlite3_result_double(context, (double)value);
  }
}

void lance_give_value(sqlite3_context *context, const mini_cell *cell) {
  mini_value value = mini_cell_value(cell);
  const char *bytes = (const char *)value.as_bytes.data;
  size_t size = value.as_bytes.size;
  switch (value.kind) {
    case MINI_VALUE_NONE: sqlite3_result_null(context); break;
    case MINI_VALUE_BOOL:
    case MINI_VALUE_INT: sqlite3_result_int64(context, value.as_int); break;
    case MINI_VALUE_UINT: give_unsigned(context, value.as_uint); break;
    case MINI_VALUE_DOUBLE: sqlite3_result_double(context, value.as_double); break; /* NaN: NULL */
    case MINI_VALUE_DECIMAL: sqlite3_result_double(context, nearest_double(value)); break;
    case MINI_VALUE_STRING:
      sqlite3_result_text64(context, bytes, size, SQLITE_TRANSIENT, SQLITE_UTF8);
      break;
    case MINI_VALUE_BYTES: sqlite3_result_blob64(context, bytes, size, SQLITE_TRANSIENT); break;
    case MINI_VALUE_LIST:
    case MINI_VALUE_STRUCT: give_json(context, cell); break;
    default: sqlite3_result_text(context, spell(&value).text, -1, SQLITE_TRANSIENT);
  }
}
