/* Tables of one column, of the common kinds, and a writer into memory. A failure ends the program.
 */
#ifndef MINI_BENCH_COLUMNS_H
#define MINI_BENCH_COLUMNS_H

#include "mini.h"

typedef enum column_kind {
  COLUMN_INTEGERS,
  COLUMN_NULLABLE_DOUBLES,
  COLUMN_CATEGORIES,
  COLUMN_TEXT,
  COLUMN_VECTORS,
  COLUMN_LISTS,       /* of 1 to 8 integers */
  COLUMN_SHORT_LISTS, /* of 0 to 3 */
  COLUMN_SPARSE_LISTS,
  COLUMN_KINDS
} column_kind;

/* One of the nested arrays, each of which has at most one child. */
typedef struct column_node {
  struct ArrowSchema schema;
  struct ArrowArray array;
  struct ArrowSchema *child_schema;
  struct ArrowArray *child_array;
  const void *buffers[3];
} column_node;

typedef struct column {
  const char *name;
  int64_t rows;
  size_t bytes;         /* in Arrow */
  column_node nodes[3]; /* the table, the column, and its items */
  mini_context *context;
  uint8_t *file; /* as last written */
  size_t file_size;
} column;

column *column_create(column_kind kind);
void column_free(column *c);

/* Writes `file`, on the calling thread. It takes the column as timing_best() passes it. */
void column_write(void *state);

void *must_allocate(size_t size); /* zeroed */
void must_succeed(mini_status status, const mini_error *err);

#endif
