#include <stdlib.h>
#include <string.h>

#include "number.h"
#include "progress.h"
#include "survey.h"
#include "table.h"
#include "type.h"
#include "unicode.h"

enum { BAR_WIDTH = 12, METADATA_WIDTH = 60 };

/* Titles are written "left" or ">right", and end in NULL. */
static table table_with(const char *const *titles) {
  table grid = {0};
  for (; *titles; titles++) {
    bool right = **titles == '>';
    table_add_title(&grid, *titles + right, right ? ALIGN_RIGHT : ALIGN_LEFT);
  }
  return grid;
}

/* Prints the table as a paragraph, unless it has no rows, and frees it. */
static void end_table(table *grid, text *out) {
  if (grid->cell_count > 0) {
    text_add(out, "\n");
    table_print(grid, out);
  }
  table_free(grid);
}

static void add_overview(text *out, const char *path, const survey *found) {
  bool has_statistics = false;
  for (uint32_t i = 0; i < found->column_count; i++) {
    if (found->columns[i].info.has_statistics) has_statistics = true;
  }
  add_escaped(out, path, ESCAPE_PLAIN);
  text_add(out, ": Lance ");
  add_format_version(out, found->info.format);
  text_add(out, ", ");
  add_count_of(out, found->info.rows, "row");
  text_add(out, ", ");
  add_size(out, found->info.bytes);
  text_add(out, " (metadata ");
  add_size(out, found->info.metadata_bytes);
  text_format(out, "), %schecksums, %sstatistics\n", found->info.has_checksums ? "" : "no ",
              has_statistics ? "" : "no ");
}

/* Adds "key=value", cut short if it is long. */
static void add_entry(text *out, const metadata_cursor *entry) {
  text line = {.wanted = (size_t)16 * METADATA_WIDTH};
  add_escaped_bytes(&line, entry->key, entry->key_size, ESCAPE_PLAIN);
  text_add(&line, "=");
  add_escaped_bytes(&line, entry->value, entry->value_size, ESCAPE_PLAIN);
  cut_to_width(&line, METADATA_WIDTH);
  text_add(out, text_string(&line));
  text_free(&line);
}

static void add_fields(text *out, const survey *found) {
  table grid = table_with((const char *[]){"field", "type", ">id", "", NULL});
  for (uint32_t i = 0; i < found->info.fields; i++) {
    const surveyed_field *field = &found->fields[i];
    text_repeat(&grid.cell, "  ", field->info.depth);
    table_add_cell(&grid, field->info.name);
    add_escaped(&grid.cell, field->info.type, ESCAPE_PLAIN);
    table_add_cell(&grid, field->info.nullable ? "" : " not null");
    add_signed(&grid.cell, field->info.id);
    table_end_cell(&grid);
    for (metadata_cursor entry = metadata_of(field->arrow); metadata_next(&entry);) {
      add_entry(&grid.cell, &entry);
      if (entry.left > 0) text_add(&grid.cell, ", ");
    }
    table_end_cell(&grid);
  }
  end_table(&grid, out);
}

static void add_metadata(text *out, const survey *found) {
  table grid = table_with((const char *[]){"metadata", NULL});
  for (metadata_cursor entry = metadata_of(&found->schema); metadata_next(&entry);) {
    add_entry(&grid.cell, &entry);
    table_end_cell(&grid);
  }
  end_table(&grid, out);
}

static void add_buffers(text *out, const survey *found) {
  table grid = table_with((const char *[]){">global buffer", ">bytes", NULL});
  for (uint32_t i = 0; i < found->info.buffers; i++) {
    table_add_count(&grid, i + 1);
    table_add_size(&grid, found->buffer_sizes[i]);
  }
  end_table(&grid, out);
}

static void add_path_cell(table *grid, const survey *found, const surveyed_column *column) {
  text path = column_path(found, column);
  table_add_cell(grid, text_string(&path));
  text_free(&path);
}

static void add_codec(text *out, const char *part, const char *codec) {
  if (!codec[0]) return;
  text_format(out, "%s%s", out->size > 0 ? "; " : "", part);
  add_escaped(out, codec, ESCAPE_PLAIN);
}

static void add_value_codecs(text *out, const mini_page_info *page) {
  add_codec(out, "", page->values);
  add_codec(out, "dictionary ", page->dictionary);
}

static int compare_encodings(const void *left, const void *right) {
  const mini_page_info *a = left;
  const mini_page_info *b = right;
  if (a->layout != b->layout) return a->layout < b->layout ? -1 : 1;
  int order = strcmp(a->values, b->values);
  return order != 0 ? order : strcmp(a->dictionary, b->dictionary);
}

static void add_blank_cells(table *grid, int count) {
  for (int i = 0; i < count; i++) table_end_cell(grid);
}

/* Ends a column's row with its first way of encoding pages; each other way gets a row below. */
static void add_encodings(table *grid, const surveyed_column *column) {
  size_t count = column->info.pages;
  if (count == 0) {
    table_add_count(grid, 0);
    add_blank_cells(grid, 2);
    return;
  }
  mini_page_info *pages = resize(NULL, count, sizeof *pages);
  memcpy(pages, column->pages, count * sizeof *pages);
  qsort(pages, count, sizeof *pages, compare_encodings);
  for (size_t start = 0, stop = 0; start < count; start = stop) {
    while (stop < count && compare_encodings(&pages[start], &pages[stop]) == 0) stop++;
    if (start > 0) add_blank_cells(grid, 4);
    table_add_count(grid, stop - start);
    table_add_cell(grid, layout_name(pages[start].layout));
    add_value_codecs(&grid->cell, &pages[start]);
    table_end_cell(grid);
  }
  free(pages);
}

static void add_columns(text *out, const survey *found) {
  table grid = table_with(
      (const char *[]){"column", ">bytes", ">share", "", ">pages", "layout", "codecs", NULL});
  for (uint32_t i = 0; i < found->column_count; i++) {
    const surveyed_column *column = &found->columns[i];
    double share = column_share(found, column);
    add_path_cell(&grid, found, column);
    table_add_size(&grid, column->info.bytes);
    text_format(&grid.cell, "%.1f%%", 100 * share);
    table_end_cell(&grid);
    add_bar(&grid.cell, share, BAR_WIDTH);
    table_end_cell(&grid);
    add_encodings(&grid, column);
  }
  end_table(&grid, out);
}

static void add_page_cells(table *grid, const mini_page_info *page) {
  table_add_count(grid, page->first_row);
  table_add_count(grid, page->rows);
  table_add_size(grid, page->bytes);
  table_add_cell(grid, layout_name(page->layout));
  if (page->chunks > 0) add_count(&grid->cell, page->chunks);
  table_end_cell(grid);
  add_value_codecs(&grid->cell, page);
  if (page->dictionary_items > 0) {
    text_add(&grid->cell, " of ");
    add_count_of(&grid->cell, page->dictionary_items, "item");
  }
  add_codec(&grid->cell, "repetition ", page->repetition);
  add_codec(&grid->cell, "definition ", page->definition);
  table_end_cell(grid);
}

static void add_pages(text *out, const survey *found) {
  table grid = table_with((const char *[]){"column", ">page", ">first row", ">rows", ">bytes",
                                           "layout", ">chunks", "codecs", NULL});
  for (uint32_t i = 0; i < found->column_count; i++) {
    const surveyed_column *column = &found->columns[i];
    for (uint64_t page = 0; page < column->info.pages; page++) {
      add_path_cell(&grid, found, column);
      table_add_count(&grid, page);
      add_page_cells(&grid, &column->pages[page]);
    }
  }
  end_table(&grid, out);
}

outcome run_inspect(const request *asked, text *out) {
  const char *path = asked->operands.items[0];
  mini_error err;
  input in;
  survey found = {0};
  mini_status status = input_open(&in, asked, path, &err);
  if (status == MINI_OK) status = survey_file(&in, &found, &err);
  if (status == MINI_OK && asked->form == FORM_JSON) {
    add_survey_json(out, &found);
  } else if (status == MINI_OK) {
    add_overview(out, path, &found);
    add_fields(out, &found);
    add_metadata(out, &found);
    add_buffers(out, &found);
    add_columns(out, &found);
    if (asked->pages) add_pages(out, &found);
  }
  survey_free(&found);
  input_close(&in);
  return conclude(status, path, &err);
}
