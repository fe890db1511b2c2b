/* head, cat, take and count. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "number.h"
#include "selection.h"
#include "table.h"
#include "unicode.h"
#include "value.h"

enum {
  BATCH_ROWS = 8192, /* few, so that the first row appears at once */
  TABLE_ROWS = 1000, /* measured and printed together */
  TABLE_BYTES = 16 << 20,
  CELL_BYTES = 16 /* more than any sensible character and its accents take */
};

/* A table's first column is the number that `take` finds a row by. A file's scan reports it. A
 * dataset's reports addresses, so there it is read as this column. */
static const char POSITION_COLUMN[] = "_rowoffset";

typedef struct printer {
  struct ArrowSchema schema;
  json_keys keys;
  size_t column_count; /* that are shown; the position may follow them */
  bool as_table;
  bool adds_position; /* the user did not ask for that column */
  bool reads_position;
  size_t position_column;
  size_t max_width;
  table grid;
  text *out;
} printer;

static bool is_number(const struct ArrowSchema *field) {
  int32_t kind = mini_value_kind(field);
  return kind == MINI_VALUE_INT || kind == MINI_VALUE_UINT || kind == MINI_VALUE_DOUBLE ||
         kind == MINI_VALUE_DECIMAL;
}

static void add_titles(printer *print) {
  table *grid = &print->grid;
  grid->page_width = terminal_width(STDOUT_FILENO);
  table_add_title(grid, "#", ALIGN_RIGHT);
  for (size_t i = 0; i < print->column_count; i++) {
    const struct ArrowSchema *field = print->schema.children[i];
    add_escaped(&grid->cell, field->name, ESCAPE_PLAIN);
    if (print->max_width) cut_to_width(&grid->cell, print->max_width);
    table_end_title(grid, is_number(field) ? ALIGN_RIGHT : ALIGN_LEFT);
  }
}

static uint64_t position_of(const printer *print, const mini_cell *row, uint64_t reported) {
  if (!print->reads_position) return reported;
  mini_cell position = mini_cell_child(row, print->position_column);
  return mini_cell_value(&position).as_uint;
}

static void add_table_row(printer *print, const mini_cell *row, uint64_t position) {
  table *grid = &print->grid;
  add_unsigned(&grid->cell, position);
  table_end_cell(grid);
  for (size_t i = 0; i < print->column_count; i++) {
    mini_cell cell = mini_cell_child(row, i);
    size_t width = may_be_cut(cell.schema) ? print->max_width : 0;
    grid->cell.wanted = width * CELL_BYTES;
    add_cell(&grid->cell, &cell, &print->keys.children[i], VALUE_PLAIN);
    if (width) cut_to_width(&grid->cell, width);
    table_end_cell(grid);
  }
  if (grid->cell_count >= TABLE_ROWS * grid->column_count || grid->cells.size >= TABLE_BYTES) {
    table_print(grid, print->out);
  }
}

static void print_batch(printer *print, const mini_scan *scan, const struct ArrowArray *batch) {
  size_t run_count = 0;
  const mini_range *runs = mini_scan_batch_ranges(scan, &run_count);
  mini_cell row = {&print->schema, batch, 0};
  for (size_t i = 0; i < run_count; i++) {
    for (uint64_t number = runs[i].start; number < runs[i].stop; number++, row.row++) {
      if (print->as_table) {
        add_table_row(print, &row, position_of(print, &row, number));
      } else {
        add_cell(print->out, &row, &print->keys, VALUE_JSON);
        text_add(print->out, "\n");
      }
    }
  }
}

static mini_status print_batches(printer *print, mini_scan *scan, mini_error *err) {
  for (;;) {
    struct ArrowArray batch;
    mini_status status = mini_scan_next(scan, &batch, err);
    if (status != MINI_OK || !batch.release) return status;
    print_batch(print, scan, &batch);
    batch.release(&batch);
  }
}

static mini_status print_scan(printer *print, mini_scan *scan, mini_error *err) {
  mini_status status = mini_scan_schema(scan, &print->schema, err);
  if (status != MINI_OK) return status;
  print->keys = json_keys_of(&print->schema);
  print->column_count = print->keys.child_count - print->adds_position;
  for (size_t i = 0; i < print->keys.child_count; i++) {
    if (strcmp(print->schema.children[i]->name, POSITION_COLUMN) == 0) print->position_column = i;
  }
  if (print->as_table) add_titles(print);
  status = print_batches(print, scan, err);
  if (print->as_table && (status == MINI_OK || print->grid.cell_count > 0)) {
    table_print(&print->grid, print->out);
  }
  table_free(&print->grid);
  json_keys_free(&print->keys);
  print->schema.release(&print->schema);
  return status;
}

/* The columns that were asked for, or else all of a dataset's; and the position, if they lack it.
 */
static string_list names_with_position(printer *print, const input *in) {
  string_list names = {0};
  for (size_t i = 0; i < in->columns.count; i++) list_append(&names, in->columns.names[i]);
  mini_field_info field = MINI_INIT(mini_field_info);
  for (uint32_t i = 0; in->columns.count == 0 && i < in->dataset_info.fields; i++) {
    mini_status status = mini_dataset_describe_field(in->data.dataset, i, &field, NULL);
    if (status == MINI_OK && field.depth == 0) list_append(&names, field.name);
  }
  print->reads_position = print->adds_position = true;
  for (size_t i = 0; i < names.count; i++) {
    if (strcmp(names.items[i], POSITION_COLUMN) == 0) print->adds_position = false;
  }
  if (print->adds_position) list_append(&names, POSITION_COLUMN);
  return names;
}

static mini_status print_rows(input *in, const request *asked, text *out, mini_error *err) {
  printer print = {.max_width = asked->max_width, .out = out};
  print.as_table = asked->form == FORM_AUTO ? isatty(STDOUT_FILENO) : asked->form == FORM_TABLE;
  string_list names = {0};
  if (print.as_table && in->data.dataset) {
    names = names_with_position(&print, in);
    in->columns = (mini_columns){.names = names.items, .count = names.count};
    in->options.columns = &in->columns;
  }
  in->options.batch_rows = BATCH_ROWS;
  mini_scan *scan = NULL;
  mini_status status = scan_selection(in, asked, &scan, err);
  if (status == MINI_OK) status = print_scan(&print, scan, err);
  mini_scan_close(scan);
  free((void *)names.items);
  return status;
}

static mini_status print_count(input *in, const request *asked, text *out, mini_error *err) {
  (void)asked;
  in->options.columns = &in->columns; /* which are none */
  mini_scan *scan = NULL;
  uint64_t count = 0;
  mini_status status = mini_readable_scan(&in->data, &in->options, &scan, err);
  if (status == MINI_OK) status = mini_scan_count(scan, &count, err);
  mini_scan_close(scan);
  if (status == MINI_OK) text_format(out, "%" PRIu64 "\n", count);
  return status;
}

outcome run_rows(const request *asked, text *out) {
  return check_rows(&asked->rows) ? run_on_input(print_rows, asked, out) : MISUSED;
}

outcome run_count(const request *asked, text *out) { return run_on_input(print_count, asked, out); }
