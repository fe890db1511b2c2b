/* Walks a field's columns and cuts rows at the borders of their pages. A list's pages give ranges
 * of items, which are then read from the next column as if they were rows. */
#include "v2_0/reader.h"

#include "v2_0/page.h"

/* A column inside a list has no length to be held to, short of parsing all of the list's pages. */
#define ANY_LENGTH UINT64_MAX

typedef struct column_read {
  mini_read_worker *worker;
  const mini_field *field; /* as the caller wants it */
  mini_v2_role role;
  uint32_t index;
  uint64_t length;
  mini_array *out;
  mini_column *column;
  mini_buffer *inside;  /* for MINI_V2_ENDS: receives the ranges of items */
  mini_interner merged; /* if `out` is a dictionary array */
  bool pending;
} column_read;

static mini_status read_open_page(column_read *c, const mini_v2_page *page, mini_rows rows) {
  const mini_node *root = &page->state->root;
  mini_array *out = page->state->loaded ? c->out : NULL;
  if (c->role == MINI_V2_ENDS) {
    uint64_t number = (uint64_t)(page->page - c->column->pages);
    uint64_t end = 0; /* through this page, so that its own count is checked too */
    MINI_TRY(mini_v2_items_before(c->worker, c->column, number + 1, &end));
    return mini_v2_read_ends(page, root, rows, end - root->count, out, c->inside);
  }
  if (c->role == MINI_V2_BYTES)
    return mini_v2_copy(page, root, 8, rows, out ? &out->data : NULL, 0);
  if (c->role == MINI_V2_BLOBS) {
    return mini_v2_read_blobs(page, rows, c->field->kind == MINI_KIND_BINARY, out);
  }
  if (root->kind == MINI_NODE_DICTIONARY)
    return mini_v2_read_dictionary(page, rows, out, &c->merged);
  if (out && c->field->kind == MINI_KIND_DICTIONARY) {
    return mini_v2_read_as_keys(page, rows, out, &c->merged);
  }
  return mini_v2_read_values(page, root, rows, out);
}

static mini_status read_page(column_read *c, uint64_t number, mini_rows rows) {
  MINI_TRY(mini_check_cancel(&c->worker->cancel));
  mini_v2_page page = {.worker = c->worker,
                       .err = c->worker->work.err,
                       .field = mini_field_stored(c->field),
                       .page = &c->column->pages[number]};
  mini_status status = mini_v2_open_page(&page, c->role);
  if (status == MINI_OK) status = read_open_page(c, &page, rows);
  if (status == MINI_OK && !page.state->loaded) status = MINI_PENDING;
  mini_v2_close_page(&page);
  if (status > MINI_OK) {
    mini_error_locate(page.err, status, "column \"%s\", page %" PRIu64,
                      mini_field_path(page.field).text, number);
  }
  return mini_defer_pending(status, &c->pending);
}

static mini_status read_pages(column_read *c, mini_rows rows) {
  mini_buffer *cut = &c->worker->list;
  uint64_t row = 0; /* the rows before this one have been served */
  for (size_t next = 0; next < rows.count;) {
    row = mini_max(row, rows.ranges[next].start);
    uint64_t number = mini_column_find_page(c->column, row);
    uint64_t first = c->column->pages[number].first_row;
    uint64_t stop = first + c->column->pages[number].rows;
    cut->size = 0;
    for (; next < rows.count && rows.ranges[next].start < stop; next++) {
      mini_range range = rows.ranges[next];
      MINI_TRY(mini_ranges_push(cut, (mini_range){mini_max(range.start, first) - first,
                                                  mini_min(range.stop, stop) - first}));
      if (range.stop > stop) break;
    }
    MINI_TRY(read_page(c, number, mini_v2_rows(cut)));
    row = stop;
  }
  return c->pending ? MINI_PENDING : MINI_OK;
}

static mini_status open_column(column_read *c, mini_rows rows) {
  mini_error *err = c->worker->work.err;
  MINI_TRY(mini_catalog_column(c->worker->catalog, c->index, &c->column, err));
  uint64_t held = c->column->rows;
  uint64_t needed = c->length == ANY_LENGTH ? rows.ranges[rows.count - 1].stop : c->length;
  if (c->length == ANY_LENGTH ? held >= needed : held == needed) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "column \"%s\" has %" PRIu64 " values where %" PRIu64 " are needed",
                   mini_field_path(c->field).text, held, needed);
}

static mini_status read_column(column_read *c, mini_rows rows) {
  if (rows.count == 0) return MINI_OK;
  MINI_TRY(open_column(c, rows));
  if (c->out && c->field->kind == MINI_KIND_DICTIONARY) {
    mini_interner_init(&c->merged, c->out->children);
  }
  mini_status status = read_pages(c, rows);
  mini_interner_free(&c->merged);
  return status;
}

static mini_status read_field(mini_read_worker *worker, const mini_field *field, uint64_t length,
                              mini_rows rows, mini_array *out);

/* The format cannot store a null struct, so its header column says nothing that matters. */
static mini_status read_struct(const column_read *c, mini_rows rows) {
  if (c->out) {
    uint64_t count = mini_v2_count(rows);
    MINI_TRY(mini_validity_append(&c->out->validity, NULL, 0, count));
    c->out->length += count;
  }
  bool pending = false;
  for (uint32_t i = 0; i < c->field->child_count; i++) {
    mini_status status = read_field(c->worker, &c->field->children[i], c->length, rows,
                                    c->out ? &c->out->children[i] : NULL);
    MINI_TRY(mini_defer_pending(status, &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

/* For a list, or a string that is stored as a list of bytes. */
static mini_status read_items(const column_read *ends) {
  uint64_t length = ANY_LENGTH;
  if (ends->worker->verifying) {
    MINI_TRY(mini_v2_items_before(ends->worker, ends->column, ends->column->page_count, &length));
  }
  mini_rows items = mini_v2_rows(ends->inside);
  if (ends->field->kind == MINI_KIND_LIST) {
    return read_field(ends->worker, ends->field->children, length, items,
                      ends->out ? ends->out->children : NULL);
  }
  column_read bytes = {.worker = ends->worker,
                       .field = ends->field,
                       .role = MINI_V2_BYTES,
                       .index = ends->index + 1,
                       .length = length,
                       .out = ends->out};
  return read_column(&bytes, items);
}

static mini_status read_list(column_read *c, mini_rows rows) {
  if (c->field->kind == MINI_KIND_DICTIONARY) {
    return mini_fail(c->worker->work.err, MINI_UNSUPPORTED,
                     "column \"%s\" is stored as lists of bytes, which cannot give a dictionary",
                     mini_field_path(c->field).text);
  }
  mini_buffer items = mini_buffer_empty(c->worker->work.context);
  c->role = MINI_V2_ENDS;
  c->inside = &items;
  mini_status status = read_column(c, rows);
  if (status == MINI_OK) status = read_items(c);
  mini_buffer_free(&items);
  c->inside = NULL;
  return status;
}

/* `length` is how many values the field has in the whole file. */
static mini_status read_field(mini_read_worker *worker, const mini_field *field, uint64_t length,
                              mini_rows rows, mini_array *out) {
  if (rows.count == 0) return MINI_OK;
  const mini_field *stored = mini_field_stored(field);
  column_read c = {.worker = worker,
                   .field = field,
                   .role = stored->storage == MINI_STORED_BLOB ? MINI_V2_BLOBS : MINI_V2_VALUES,
                   .index = stored->column,
                   .length = length,
                   .out = out};
  if (stored->storage == MINI_STORED_NESTED) {
    return stored->kind == MINI_KIND_STRUCT ? read_struct(&c, rows) : read_list(&c, rows);
  }
  bool split =
      stored->kind == MINI_KIND_BINARY && mini_v2_0_column_count(stored, worker->catalog) == 2;
  return split ? read_list(&c, rows) : read_column(&c, rows);
}

mini_status mini_v2_0_read(mini_read_worker *worker, const mini_field *field, mini_rows rows,
                           mini_array *out) {
  /* Values lie at fixed places here, so the runs themselves are the cheapest way to find them. */
  MINI_TRY(mini_rows_unmask(rows, &worker->exact_rows, &rows));
  return read_field(worker, field, worker->catalog->rows, rows, out);
}
