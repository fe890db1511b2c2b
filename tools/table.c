#include "table.h"

#include <stdlib.h>

#include "number.h"
#include "unicode.h"

enum { GAP = 2 };
static const size_t TITLE_ROW = SIZE_MAX;
static const size_t RULE_ROW = SIZE_MAX - 1;

typedef struct table_column {
  size_t title; /* where it starts in `titles` */
  size_t width;
  alignment align;
} table_column;

/* Moves the pending cell to the end of `store`, widening its column, and returns its start. */
static size_t store_cell(table *grid, table_column *column, text *store) {
  size_t width = display_width(text_string(&grid->cell));
  if (width > column->width) {
    column->width = width;
    grid->widened = true;
  }
  size_t start = store->size;
  text_add_bytes(store, text_string(&grid->cell), grid->cell.size + 1);
  text_truncate(&grid->cell, 0);
  return start;
}

void table_end_title(table *grid, alignment align) {
  grid->columns = grow(grid->columns, grid->column_count, sizeof(table_column));
  table_column *column = &grid->columns[grid->column_count++];
  *column = (table_column){.align = align};
  column->title = store_cell(grid, column, &grid->titles);
}

void table_end_cell(table *grid) {
  table_column *column = &grid->columns[grid->cell_count % grid->column_count];
  grid->starts = grow(grid->starts, grid->cell_count, sizeof(size_t));
  grid->starts[grid->cell_count++] = store_cell(grid, column, &grid->cells);
}

void table_add_title(table *grid, const char *title, alignment align) {
  text_add(&grid->cell, title);
  table_end_title(grid, align);
}

void table_add_cell(table *grid, const char *unescaped) {
  add_escaped(&grid->cell, unescaped, ESCAPE_PLAIN);
  table_end_cell(grid);
}

void table_add_count(table *grid, uint64_t count) {
  add_count(&grid->cell, count);
  table_end_cell(grid);
}

void table_add_size(table *grid, uint64_t bytes) {
  add_size(&grid->cell, bytes);
  table_end_cell(grid);
}

/* Spaces are owed until text follows them, so that no line ends in any. */
static void print_cell(const table *grid, size_t row, size_t index, size_t *owed, text *out) {
  const table_column *column = &grid->columns[index];
  const char *title = grid->titles.data + column->title;
  if (row == RULE_ROW && title[0]) {
    text_repeat(out, " ", *owed);
    text_repeat(out, "─", column->width);
    *owed = GAP;
    return;
  }
  const char *cell = row == TITLE_ROW || row == RULE_ROW
                         ? title
                         : grid->cells.data + grid->starts[row * grid->column_count + index];
  size_t spare = column->width - display_width(cell);
  if (column->align == ALIGN_RIGHT) *owed += spare;
  if (cell[0]) {
    text_repeat(out, " ", *owed);
    text_add(out, cell);
    *owed = 0;
  }
  *owed += GAP + (column->align == ALIGN_LEFT ? spare : 0);
}

/* Prints the first column, and those from `start` up to `stop`. */
static void print_row(const table *grid, size_t row, size_t start, size_t stop, text *out) {
  size_t owed = 0;
  print_cell(grid, row, 0, &owed, out);
  for (size_t i = start; i < stop; i++) print_cell(grid, row, i, &owed, out);
  text_add(out, "\n");
}

/* The end of the part that begins at `start`; it has at least one column, if any is left. */
static size_t end_of_part(const table *grid, size_t start) {
  size_t width = grid->columns[0].width;
  size_t stop = start;
  for (; stop < grid->column_count; stop++) {
    width += GAP + grid->columns[stop].width;
    if (grid->page_width && width > grid->page_width && stop > start) break;
  }
  return stop;
}

void table_print(table *grid, text *out) {
  if (grid->printed && grid->cell_count == 0) return;
  bool titled = grid->widened || end_of_part(grid, 1) < grid->column_count;
  size_t start = 1;
  do {
    size_t stop = end_of_part(grid, start);
    if (titled) {
      if (grid->printed) text_add(out, "\n");
      print_row(grid, TITLE_ROW, start, stop, out);
      print_row(grid, RULE_ROW, start, stop, out);
    }
    for (size_t row = 0; row * grid->column_count < grid->cell_count; row++) {
      print_row(grid, row, start, stop, out);
    }
    grid->printed = true;
    start = stop;
  } while (start < grid->column_count);
  grid->widened = false;
  grid->cell_count = 0;
  text_truncate(&grid->cells, 0);
}

void table_free(table *grid) {
  text_free(&grid->cell);
  text_free(&grid->titles);
  text_free(&grid->cells);
  free(grid->columns);
  free(grid->starts);
}

table table_with(const char *const *titles) {
  table grid = {0};
  for (; *titles; titles++) {
    bool right = **titles == '>';
    table_add_title(&grid, *titles + right, right ? ALIGN_RIGHT : ALIGN_LEFT);
  }
  return grid;
}

void table_finish(table *grid, text *out) {
  if (grid->cell_count > 0) {
    text_add(out, "\n");
    table_print(grid, out);
  }
  table_free(grid);
}
