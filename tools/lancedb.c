#define _POSIX_C_SOURCE 200809L
#include "lancedb.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "json.h"
#include "number.h"
#include "table.h"
#include "unicode.h"

enum { NAMED_BYTES = 600 }; /* of the names in a message, which has room for 1,020 */

static const char SUFFIX[] = ".lance";

typedef struct table_list {
  struct dirent **entries; /* by name */
  size_t count;
} table_list;

static text path_in(const char *folder, const char *name) {
  text path = {0};
  text_format(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
  return path;
}

static bool is_dataset(const char *path) {
  text versions = path_in(path, "_versions");
  struct stat found;
  bool is = stat(versions.data, &found) == 0 && S_ISDIR(found.st_mode);
  text_free(&versions);
  return is;
}

static int has_suffix(const struct dirent *entry) {
  const char *dot = strrchr(entry->d_name, '.');
  return dot && strcmp(dot, SUFFIX) == 0;
}

static table_list find_tables(const char *folder) {
  table_list tables = {0};
  if (!folder[0] || is_dataset(folder)) return tables;
  struct dirent **entries = NULL;
  int count = scandir(folder, &entries, has_suffix, alphasort);
  tables.entries = entries;
  for (int i = 0; i < count; i++) {
    struct dirent *entry = tables.entries[i];
    text path = path_in(folder, entry->d_name);
    if (is_dataset(path.data)) {
      tables.entries[tables.count++] = entry;
    } else {
      free(entry);
    }
    text_free(&path);
  }
  return tables;
}

static void free_tables(table_list *tables) {
  for (size_t i = 0; i < tables->count; i++) free(tables->entries[i]);
  free((void *)tables->entries);
}

/* One table that cannot be opened does not hide the others: its line says why. */
typedef struct table_summary {
  text name;
  text path;
  uint64_t version; /* both MINI_SIZE_UNKNOWN after a failure */
  uint64_t rows;
  mini_error err;
} table_summary;

static table_summary summarize(const char *folder, const char *directory) {
  table_summary summary = {
      .path = path_in(folder, directory), .version = MINI_SIZE_UNKNOWN, .rows = MINI_SIZE_UNKNOWN};
  text_add_bytes(&summary.name, directory, strlen(directory) - strlen(SUFFIX));
  mini_dataset *dataset = NULL;
  if (mini_dataset_open_path(summary.path.data, NULL, &dataset, &summary.err) == MINI_OK) {
    summary.version = mini_dataset_version(dataset);
    summary.rows = mini_dataset_rows(dataset);
  }
  mini_dataset_close(dataset);
  return summary;
}

static void add_summary_json(text *out, const table_summary *summary) {
  put_string(out, "{\"name\":", text_string(&summary->name));
  put_string(out, ",\"path\":", summary->path.data);
  put_known_number(out, ",\"version\":", summary->version);
  put_known_number(out, ",\"rows\":", summary->rows);
  put_string(out, ",\"error\":", summary->rows == MINI_SIZE_UNKNOWN ? summary->err.message : NULL);
  text_add(out, "}");
}

static void add_summary_cells(table *grid, const table_summary *summary) {
  bool opened = summary->rows != MINI_SIZE_UNKNOWN;
  table_add_cell(grid, text_string(&summary->name));
  if (opened) add_unsigned(&grid->cell, summary->version);
  table_end_cell(grid);
  if (opened) add_count(&grid->cell, summary->rows);
  table_end_cell(grid);
  table_add_cell(grid, summary->path.data);
  if (!opened) add_escaped(&grid->cell, summary->err.message, ESCAPE_MESSAGE);
  table_end_cell(grid);
}

static void add_tables(text *out, const char *folder, const table_list *tables, bool as_json) {
  table grid = table_with((const char *[]){"table", ">version", ">rows", "path", "", NULL});
  for (size_t i = 0; i < tables->count; i++) {
    table_summary summary = summarize(folder, tables->entries[i]->d_name);
    if (as_json) {
      if (i > 0) text_add(out, ",");
      add_summary_json(out, &summary);
    } else {
      add_summary_cells(&grid, &summary);
    }
    text_free(&summary.name);
    text_free(&summary.path);
  }
  table_finish(&grid, out);
}

bool list_tables(const request *asked, text *out) {
  const char *folder = asked->operands.items[0];
  table_list tables = find_tables(folder);
  if (tables.count > 0 && asked->form == FORM_JSON) {
    text_add(out, "{\"tables\":[");
    add_tables(out, folder, &tables, true);
    text_add(out, "]}\n");
  } else if (tables.count > 0) {
    add_escaped(out, folder, ESCAPE_PLAIN);
    text_add(out, ": a folder of ");
    add_count_of(out, tables.count, "table");
    text_add(out, "\n");
    add_tables(out, folder, &tables, false);
  }
  free_tables(&tables);
  return tables.count > 0;
}

void name_tables(const char *path, mini_error *err) {
  table_list tables = find_tables(path);
  text names = {.wanted = NAMED_BYTES};
  size_t named = 0;
  for (; named < tables.count && !text_is_full(&names); named++) {
    text_format(&names, "%s%s", named > 0 ? ", " : "", tables.entries[named]->d_name);
  }
  if (named < tables.count) text_add(&names, " and others, which 'mini inspect' lists");
  if (named > 0) {
    (void)fail(err, MINI_NOT_FOUND, "this is a folder of tables; name one of them: %s", names.data);
  }
  text_free(&names);
  free_tables(&tables);
}
