/* A cursor counts its position among the rows that pass the filter, and reads only when it must.
 *
 * Without a filter the number of rows is known, so SQLite can step over an OFFSET, or count, with
 * nothing read: the scan starts at the first row whose value is asked for. With one, the scan has
 * to keep up with the position, to tell where the rows end.
 *
 * A LIMIT only ends the first scan early. If SQLite wants more, because it rejected rows that the
 * filter kept, a second scan goes on from there. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

#include "lance.h"

enum { MASK_BITS = 64 }; /* the last bit of SQLite's mask stands for all further columns */

typedef struct lance_cursor {
  sqlite3_vtab_cursor base;
  /* What the query wants: */
  const char **names;
  size_t name_count;
  mini_filter *filter;
  uint64_t stop; /* the position at which the limit is reached, or UINT64_MAX */
  /* Where it is: */
  uint64_t position;
  bool ended;
  mini_scan *scan;
  bool scan_is_limited;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  mini_range held;       /* the positions of the batch's rows */
  const mini_range *run; /* of row numbers; none before it holds the position */
  uint64_t run_position; /* of the run's first row */
  uint64_t places[];     /* of each of the table's columns in a batch, if it is read */
} lance_cursor;

static lance_table *table_of(const lance_cursor *cursor) {
  return (lance_table *)cursor->base.pVtab;
}

static void end_scan(lance_cursor *cursor) {
  if (cursor->batch.release) cursor->batch.release(&cursor->batch);
  if (cursor->schema.release) cursor->schema.release(&cursor->schema);
  mini_scan_close(cursor->scan);
  cursor->scan = NULL;
}

static mini_status start_scan(lance_cursor *cursor, mini_error *err) {
  end_scan(cursor);
  uint64_t limit = cursor->stop - cursor->position;
  cursor->scan_is_limited = cursor->stop != UINT64_MAX && cursor->position < cursor->stop;
  cursor->held = (mini_range){cursor->position, cursor->position};
  mini_read_options options = MINI_INIT(mini_read_options);
  options.columns = &(mini_columns){.names = cursor->names, .count = cursor->name_count};
  options.blobs = MINI_BLOBS_AS_BYTES;
  options.filter = cursor->filter;
  options.offset = cursor->position;
  options.limit = cursor->scan_is_limited ? &limit : NULL;
  mini_status status = mini_readable_scan(&table_of(cursor)->data, &options, &cursor->scan, err);
  return status == MINI_OK ? mini_scan_schema(cursor->scan, &cursor->schema, err) : status;
}

static mini_status next_batch(lance_cursor *cursor, mini_error *err) {
  if (cursor->batch.release) cursor->batch.release(&cursor->batch);
  mini_status status = mini_scan_next(cursor->scan, &cursor->batch, err);
  cursor->ended = !cursor->batch.release;
  if (cursor->ended) return status;
  size_t run_count = 0;
  cursor->run = mini_scan_batch_ranges(cursor->scan, &run_count);
  cursor->run_position = cursor->held.start = cursor->held.stop;
  cursor->held.stop += (uint64_t)cursor->batch.length;
  return MINI_OK;
}

/* Reads until the batch holds the position, or the rows end. */
static int catch_up(lance_cursor *cursor) {
  if (cursor->scan && cursor->position < cursor->held.stop) return SQLITE_OK;
  mini_error err;
  mini_status status = MINI_OK;
  if (!cursor->scan || (cursor->scan_is_limited && cursor->position >= cursor->stop)) {
    status = start_scan(cursor, &err);
  }
  while (status == MINI_OK && !cursor->ended && cursor->position >= cursor->held.stop) {
    status = next_batch(cursor, &err);
  }
  return lance_result(table_of(cursor), status, &err);
}

static int move_to(lance_cursor *cursor, uint64_t position) {
  cursor->position = position;
  cursor->ended = position >= mini_readable_rows(&table_of(cursor)->data);
  return cursor->filter && !cursor->ended ? catch_up(cursor) : SQLITE_OK;
}

/* ---- Taking up a plan ---- */

static void choose_columns(lance_cursor *cursor, unsigned long long mask) {
  const struct ArrowSchema *schema = &table_of(cursor)->schema;
  cursor->name_count = 0;
  for (int64_t i = 0; i < schema->n_children; i++) {
    if (!(mask >> (i < MASK_BITS ? i : MASK_BITS - 1) & 1)) continue;
    cursor->places[i] = cursor->name_count;
    cursor->names[cursor->name_count++] = schema->children[i]->name;
  }
}

/* Takes the next constraint off the front of a plan. */
static lance_constraint next_constraint(const char **plan) {
  lance_constraint next = {0};
  int size = 0;
  /* NOLINTNEXTLINE(cert-err34-c): the text is our own */
  (void)sscanf(*plan, LANCE_PLAN_CONSTRAINT "%n", &next.column, &next.op, &next.is_list,
               &next.is_literal, &size);
  *plan += size;
  return next;
}

static mini_status take_constraints(lance_cursor *cursor, const char *plan, int count,
                                    sqlite3_value **values, mini_error *err) {
  mini_filter_builder *builder = NULL;
  mini_status status = mini_filter_builder_create(NULL, MINI_FILTER_UNORDERED_NAN, &builder, err);
  if (status != MINI_OK) return status;
  mini_expr all = 0;
  sqlite3_int64 limit = -1; /* to SQLite, a negative limit is none, and a negative offset is 0 */
  sqlite3_int64 offset = 0;
  for (int i = 0; i < count; i++) {
    lance_constraint next = next_constraint(&plan);
    if (next.op == SQLITE_INDEX_CONSTRAINT_LIMIT) {
      limit = sqlite3_value_int64(values[i]);
    } else if (next.op == SQLITE_INDEX_CONSTRAINT_OFFSET) {
      offset = sqlite3_value_int64(values[i]);
    } else {
      lance_push(table_of(cursor), &next, values[i], builder, &all);
    }
  }
  cursor->stop = limit < 0 ? UINT64_MAX : (uint64_t)limit + (uint64_t)(offset > 0 ? offset : 0);
  if (all) return mini_filter_builder_finish(builder, all, &cursor->filter, err);
  mini_filter_builder_discard(builder);
  return MINI_OK;
}

/* ---- SQLite's methods ---- */

int lance_open(sqlite3_vtab *vtab, sqlite3_vtab_cursor **out) {
  size_t columns = (size_t)((lance_table *)vtab)->schema.n_children;
  lance_cursor *cursor =
      sqlite3_malloc64(sizeof *cursor + columns * (sizeof(uint64_t) + sizeof(const char *)));
  if (!cursor) return SQLITE_NOMEM;
  *cursor = (lance_cursor){.names = (const char **)(cursor->places + columns)};
  *out = &cursor->base;
  return SQLITE_OK;
}

int lance_close(sqlite3_vtab_cursor *base) {
  lance_cursor *cursor = (lance_cursor *)base;
  end_scan(cursor);
  mini_filter_release(cursor->filter);
  sqlite3_free(cursor);
  return SQLITE_OK;
}

int lance_filter(sqlite3_vtab_cursor *base, int number, const char *plan, int count,
                 sqlite3_value **values) {
  (void)number;
  lance_cursor *cursor = (lance_cursor *)base;
  end_scan(cursor);
  mini_filter_release(cursor->filter);
  cursor->filter = NULL;
  char *constraints = NULL;
  choose_columns(cursor, strtoull(plan, &constraints, 16));
  mini_error err;
  mini_status status = take_constraints(cursor, constraints, count, values, &err);
  return status == MINI_OK ? move_to(cursor, 0) : lance_result(table_of(cursor), status, &err);
}

int lance_next(sqlite3_vtab_cursor *base) {
  lance_cursor *cursor = (lance_cursor *)base;
  return move_to(cursor, cursor->position + 1);
}

int lance_eof(sqlite3_vtab_cursor *base) { return ((lance_cursor *)base)->ended; }

int lance_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column) {
  lance_cursor *cursor = (lance_cursor *)base;
  int code = catch_up(cursor);
  if (code != SQLITE_OK) return code;
  assert(!cursor->ended); /* a scan gives every row that the file or dataset counts, or fails */
  mini_cell row = {&cursor->schema, &cursor->batch, cursor->position - cursor->held.start};
  mini_cell cell = mini_cell_child(&row, cursor->places[column]);
  lance_give_value(context, &cell);
  return SQLITE_OK;
}

/* A file's row number, or a dataset's row address. */
int lance_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *out) {
  lance_cursor *cursor = (lance_cursor *)base;
  int code = catch_up(cursor);
  if (code != SQLITE_OK) return code;
  for (; cursor->position - cursor->run_position >= cursor->run->stop - cursor->run->start;
       cursor->run++) {
    cursor->run_position += cursor->run->stop - cursor->run->start;
  }
  uint64_t row = cursor->run->start + (cursor->position - cursor->run_position);
  *out = (sqlite3_int64)row;
  return SQLITE_OK;
}
