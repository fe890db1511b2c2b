/* log: the versions of a dataset, newest first. */
#include <string.h>

#include "input.h"
#include "json.h"
#include "lancedb.h"
#include "number.h"
#include "table.h"
#include "unicode.h"

static bool is_same_branch(const char *a, const char *b) {
  return a && b ? strcmp(a, b) == 0 : a == b;
}

typedef struct history {
  const char *branch;
  mini_dataset_entries versions;
  mini_dataset_entries tags; /* of every branch */
} history;

static void add_tags(text *out, const history *all, uint64_t version, escape_style style) {
  const char *comma = "";
  for (size_t i = 0; i < all->tags.count; i++) {
    const mini_dataset_entry *tag = all->tags.items[i];
    if (tag->version != version || !is_same_branch(tag->branch, all->branch)) continue;
    text_add(out, comma);
    add_escaped(out, tag->name, style);
    comma = style == ESCAPE_JSON ? "," : ", ";
  }
}

static void add_version_json(text *out, const history *all, const mini_dataset_entry *entry) {
  put_number(out, "{\"version\":", entry->version);
  put_instant(out, ",\"timestamp\":", entry->timestamp_ns);
  put_known_number(out, ",\"rows\":", entry->rows);
  put_string(out, ",\"operation\":", entry->operation);
  put_string(out, ",\"message\":", entry->message);
  text_add(out, ",\"tags\":[");
  add_tags(out, all, entry->version, ESCAPE_JSON);
  text_add(out, "]}\n");
}

static void add_version_cells(table *grid, const history *all, const mini_dataset_entry *entry) {
  add_unsigned(&grid->cell, entry->version);
  table_end_cell(grid);
  add_instant(&grid->cell, entry->timestamp_ns);
  table_end_cell(grid);
  if (entry->rows != MINI_SIZE_UNKNOWN) add_count(&grid->cell, entry->rows);
  table_end_cell(grid);
  table_add_cell(grid, entry->operation ? entry->operation : "");
  add_tags(&grid->cell, all, entry->version, ESCAPE_PLAIN);
  table_end_cell(grid);
  table_add_cell(grid, entry->message ? entry->message : "");
}

static void add_history(text *out, const history *all, uint64_t newest, bool as_json) {
  table grid = table_with(
      (const char *[]){">version", "time", ">rows", "operation", "tags", "message", NULL});
  for (size_t i = all->versions.count; i-- > 0;) {
    const mini_dataset_entry *entry = all->versions.items[i];
    if (entry->version > newest) continue;
    if (as_json) {
      add_version_json(out, all, entry);
    } else {
      add_version_cells(&grid, all, entry);
    }
  }
  if (!as_json) table_print(&grid, out);
  table_free(&grid);
}

static mini_status print_history(input *in, const request *asked, text *out, mini_error *err) {
  mini_dataset *dataset = in->data.dataset;
  history all = {.branch = in->dataset_info.branch};
  mini_status status = mini_dataset_list(dataset, MINI_DATASET_HISTORY, NULL, &all.versions, err);
  if (status == MINI_OK)
    status = mini_dataset_list(dataset, MINI_DATASET_TAGS, NULL, &all.tags, err);
  if (status == MINI_OK) add_history(out, &all, in->dataset_info.version, asked->form == FORM_JSON);
  mini_dataset_entries_free(&all.versions);
  mini_dataset_entries_free(&all.tags);
  return status;
}

outcome run_log(const request *asked, text *out) {
  return list_tables(asked, out) ? SUCCEEDED : run_on_input(print_history, asked, out);
}
