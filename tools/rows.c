/* head, cat and take. */
#define _POSIX_C_SOURCE 200809L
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

typedef struct printer {
  type row_type;
  bool as_table;
  size_t max_width;
  table grid;
  text *out;
} printer;

static bool is_number(const type *of) {
  type_kind kind = type_of_values(of)->kind;
  return kind == TYPE_SIGNED || kind == TYPE_UNSIGNED || kind == TYPE_FLOAT || kind == TYPE_DECIMAL;
}

/* Numbers and times are never cut: what was left would read as another value. */
static bool may_be_cut(const type *of) {
  type_kind kind = type_of_values(of)->kind;
  return kind == TYPE_STRING || kind == TYPE_BINARY || kind == TYPE_FIXED_BINARY ||
         kind == TYPE_LIST || kind == TYPE_FIXED_LIST || kind == TYPE_STRUCT;
}

static void add_titles(printer *print, const struct ArrowSchema *schema) {
  table *grid = &print->grid;
  grid->page_width = terminal_width(STDOUT_FILENO);
  table_add_title(grid, "#", ALIGN_RIGHT);
  for (size_t i = 0; i < print->row_type.child_count; i++) {
    add_escaped(&grid->cell, schema->children[i]->name, ESCAPE_PLAIN);
    if (print->max_width) cut_to_width(&grid->cell, print->max_width);
    table_end_title(grid, is_number(&print->row_type.children[i]) ? ALIGN_RIGHT : ALIGN_LEFT);
  }
}

static void add_table_row(printer *print, const struct ArrowArray *batch, size_t row,
                          uint64_t file_row) {
  table *grid = &print->grid;
  add_unsigned(&grid->cell, file_row);
  table_end_cell(grid);
  for (size_t i = 0; i < print->row_type.child_count; i++) {
    const type *of = &print->row_type.children[i];
    size_t width = may_be_cut(of) ? print->max_width : 0;
    grid->cell.wanted = width * CELL_BYTES;
    add_plain_value(&grid->cell, of, batch->children[i], (size_t)batch->offset + row);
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
  size_t row = 0;
  for (size_t i = 0; i < run_count; i++) {
    for (uint64_t file_row = runs[i].start; file_row < runs[i].stop; file_row++, row++) {
      if (print->as_table) {
        add_table_row(print, batch, row, file_row);
      } else {
        add_json_value(print->out, &print->row_type, batch, row);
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

static mini_status print_scan(mini_scan *scan, const request *asked, text *out, mini_error *err) {
  struct ArrowSchema schema;
  mini_status status = mini_scan_schema(scan, &schema, err);
  if (status != MINI_OK) return status;
  printer print = {.max_width = asked->max_width, .out = out};
  print.as_table = asked->form == FORM_AUTO ? isatty(STDOUT_FILENO) : asked->form == FORM_TABLE;
  status = type_parse(&schema, &print.row_type, err);
  if (status == MINI_OK) {
    if (print.as_table) add_titles(&print, &schema);
    status = print_batches(&print, scan, err);
    if (print.as_table && (status == MINI_OK || print.grid.cell_count > 0)) {
      table_print(&print.grid, out);
    }
  }
  table_free(&print.grid);
  type_free(&print.row_type);
  schema.release(&schema);
  return status;
}

outcome run_rows(const request *asked, text *out) {
  if (!check_rows(&asked->rows)) return MISUSED;
  const char *path = asked->operands.items[0];
  mini_error err;
  input in;
  mini_scan *scan = NULL;
  mini_status status = input_open(&in, asked, path, &err);
  in.options.batch_rows = BATCH_ROWS;
  if (status == MINI_OK) status = scan_selection(&in, asked, &scan, &err);
  if (status == MINI_OK) status = print_scan(scan, asked, out, &err);
  mini_scan_close(scan);
  input_close(&in);
  text_print(out); /* the rows before a failure come before its message */
  return conclude(status, path, &err);
}
