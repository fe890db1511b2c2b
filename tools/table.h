/* Aligned columns of text. Add the columns, then the cells row by row, then print. */
#ifndef MINI_TOOLS_TABLE_H
#define MINI_TOOLS_TABLE_H

#include "text.h"

typedef enum alignment { ALIGN_LEFT, ALIGN_RIGHT } alignment;

/* Starts zeroed. */
typedef struct table {
  /* The text of the next title or cell, which the caller escapes. */
  text cell;
  /* If not 0, a wider table is printed in parts, each of which repeats the first column. */
  size_t page_width;
  struct table_column *columns;
  size_t column_count;
  text titles;
  text cells;     /* one after another, each with its NUL */
  size_t *starts; /* of each cell */
  size_t cell_count;
  bool printed;
  bool widened; /* since the titles were last printed */
} table;

/* Titles are written "left" or ">right", and end in NULL. */
table table_with(const char *const *titles);

/* Each takes `cell`, and empties it. */
void table_end_title(table *grid, alignment align);
void table_end_cell(table *grid);

/* Each adds to `cell`, and ends it. */
void table_add_title(table *grid, const char *title, alignment align);
void table_add_cell(table *grid, const char *unescaped);
void table_add_count(table *grid, uint64_t count);
void table_add_size(table *grid, uint64_t bytes);

/* Prints and forgets the rows so far. More may follow; their titles are repeated only if the
 * columns no longer line up with those above. */
void table_print(table *grid, text *out);
void table_free(table *grid);

/* Prints the table as a paragraph, unless it has no rows, and frees it. */
void table_finish(table *grid, text *out);

#endif
