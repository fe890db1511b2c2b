/* Reads, plans or tests one leaf column. The rows are cut at the borders of its pages and counted
 * from each page's start. Each page is opened, or found in the cache, and given its share.
 *
 * What happens to a share depends on the type that the caller wants: blobs are resolved from their
 * descriptors (blob.c), dictionary arrays merge the pages' dictionaries (dictionary.c), views point
 * into them (views.c), and all else goes straight to the page's layout. UTF-8 is checked once, at
 * the end, over all that was appended. */
#include "primitive/read.h"

#include "arrow/export.h"
#include "arrow/string_views.h"
#include "base/error.h"
#include "primitive/blob.h"
#include "primitive/dictionary.h"
#include "primitive/test.h"
#include "primitive/views.h"

enum {
  ROWS_WORTH_RESERVING = 64,
  CHUNK_ROOM = 1 << 20 /* for testing a chunk, however low the limit on a decoded value is */
};

/* One read of one column. */
typedef struct column_reader {
  mini_read_worker *worker;
  const mini_field *field;
  mini_column *column;
  uint64_t spread;
  mini_array *out;
  uint64_t later_rows; /* wanted from the pages after the one being read */
  bool covering;
  bool may_hold_bad_text; /* some strings did not come from a dictionary, which is checked once */
  mini_interner interner;
  mini_page_test test; /* if its `test` is set, that is applied in place of reading */
  uint64_t bits_start;
} column_reader;

/* The catalog has checked that its pages hold the file's rows. */
static mini_status find_column(mini_catalog *catalog, const mini_field *field, mini_column **out,
                               mini_error *err) {
  return mini_catalog_column(catalog, mini_field_stored(field)->column, out, err);
}

/* Takes what lies in the page off `rows`, and counts it from the page's start. `*next` is the first
 * of the column's rows that has not been taken. */
static mini_status rows_in_page(const column_reader *self, const mini_page *page, mini_rows *rows,
                                uint64_t *next, mini_rows *out) {
  mini_buffer *list = &self->worker->page_rows;
  list->size = 0;
  uint64_t end = page->first_row + page->rows;
  while (rows->count && *next < end) {
    uint64_t stop = rows->ranges->stop * self->spread;
    mini_range range = {*next - page->first_row, mini_min(stop, end) - page->first_row};
    MINI_TRY(mini_buffer_append(list, &range, sizeof range));
    *next = end;
    if (stop > end) break;
    rows->ranges++;
    if (--rows->count) *next = rows->ranges->start * self->spread;
  }
  *out = mini_rows_in(list);
  out->mask = rows->mask;
  out->mask_start = rows->mask_start - page->first_row;
  return MINI_OK;
}

static mini_status read_open_page(column_reader *self, const mini_open_page *page, mini_rows rows) {
  mini_read_worker *worker = self->worker;
  const mini_field *field = self->field;
  mini_array *out = self->out;
  if (self->test.test) {
    self->test.first_bit = page->stored.page->first_row - self->bits_start;
    return mini_page_apply_test(worker, page, rows, &self->test);
  }
  /* Only chunks gain by a mask. Wide values are found one by one, and the others never fetched. */
  if (!page->miniblock || field->storage == MINI_STORED_BLOB_V2 || page->descriptors) {
    MINI_TRY(mini_rows_unmask(rows, &worker->exact_rows, &rows));
  }
  self->may_hold_bad_text |= !page->miniblock || !mini_miniblock_dictionary(page->miniblock);
  if (page->descriptors && field->kind != MINI_KIND_DICTIONARY &&
      !(out && mini_array_has_views(out))) {
    return mini_blob_read(worker, field, page, rows, out);
  }
  if (page->descriptors ||
      (field->storage == MINI_STORED_BLOB && field->kind == MINI_KIND_STRUCT)) {
    return mini_fail(worker->work.err, MINI_UNSUPPORTED, "the column mixes blob pages with others");
  }
  if (field->storage == MINI_STORED_BLOB_V2 && field->kind == MINI_KIND_BINARY) {
    return mini_blob_v2_read(worker, page, rows, out);
  }
  if (!out) return mini_page_read(worker, page, rows, NULL);
  if (field->kind == MINI_KIND_DICTIONARY) {
    self->may_hold_bad_text = true; /* only merged entries are looked at */
    return mini_dictionary_read(worker, page, rows, &self->interner, out);
  }
  mini_target target = {out, out, self->later_rows};
  return mini_field_gives_views(field) ? mini_views_read(worker, page, rows, &target)
                                       : mini_page_read(worker, page, rows, &target);
}

mini_status mini_page_cover(mini_read_worker *worker, const mini_page *page, bool blobs) {
  mini_error *err = worker->work.err;
  for (uint32_t i = 0; i < page->buffer_count; i++) {
    MINI_TRY(
        mini_fetch_later(worker->fetcher, page->buffers[i].offset, page->buffers[i].size, err));
  }
  if (!blobs || page->buffer_count == 0) return MINI_OK;
  if (page->blobs.size) {
    return mini_fetch_later(worker->fetcher, page->buffers->offset - page->blobs.offset,
                            page->blobs.size, err);
  }
  /* Our own pages say where their values are. Those of others may be anywhere before the schema. */
  return page->decoded_bytes
             ? MINI_OK
             : mini_fetch_later(worker->fetcher, 0, worker->catalog->buffers->offset, err);
}

static mini_status read_page(column_reader *self, mini_page *page, mini_rows rows) {
  const mini_field *field = self->field;
  const mini_open_page *open = NULL;
  mini_status status =
      mini_page_open(self->worker, mini_field_stored(field), self->column, page, &open);
  if (status == MINI_OK) {
    status = read_open_page(self, open, rows);
  } else {
    mini_stored_page whole = {.field = mini_field_stored(field), .page = page};
    mini_page_locate(&whole, (mini_range){0, page->rows}, status, self->worker->work.err);
  }
  if (self->covering && status <= MINI_OK) {
    bool blobs = field->kind == MINI_KIND_BINARY && field->storage != MINI_STORED_PLAIN;
    if (status != MINI_OK) status = mini_page_cover(self->worker, page, blobs);
    mini_pins_drop(&self->worker->pins, true);
  }
  return status;
}

static mini_status read_pages(column_reader *self, mini_rows rows, uint64_t total) {
  bool pending = false;
  uint64_t done = 0;
  for (uint64_t next = rows.ranges->start * self->spread; rows.count;) {
    uint64_t index = mini_column_find_page(self->column, next);
    mini_page *page = &self->column->pages[index];
    mini_rows inside;
    MINI_TRY(rows_in_page(self, page, &rows, &next, &inside));
    uint64_t count = rows.count ? mini_rows_total(inside) : total - done;
    if (count == 0) continue;
    done += count;
    self->later_rows = total - done;
    mini_status status = mini_defer_pending(read_page(self, page, inside), &pending);
    if (status != MINI_OK) {
      mini_error_locate(self->worker->work.err, status, "page %" PRIu64, index);
      return status;
    }
    if (self->out) MINI_TRY(mini_array_anticipate(self->out, done, total));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

/* Outside lists the number of slots is known, which saves growing by steps. */
static mini_status reserve_rows(mini_array *leaf, uint64_t rows) {
  mini_array *array = mini_outermost_owned(leaf);
  if (rows < ROWS_WORTH_RESERVING) return MINI_OK;
  for (const mini_array *around = array->parent; around; around = around->parent) {
    if (around->field->kind != MINI_KIND_STRUCT) return MINI_OK;
  }
  for (;; array = array->children) {
    const mini_field *field = array->field;
    switch (field->kind) {
      case MINI_KIND_LIST:
      case MINI_KIND_BINARY:
        return mini_field_gives_views(field) ? MINI_OK : mini_array_reserve_offsets(array, rows);
      case MINI_KIND_FIXED:
      case MINI_KIND_DICTIONARY:
        return mini_buffer_reserve(&array->data, mini_mul(rows, field->width));
      case MINI_KIND_FIXED_LIST: rows = mini_mul(rows, field->width); break;
      default: break;
    }
    if (field->child_count == 0) return MINI_OK;
  }
}

/* The page of a struct without fields means nothing: each row is valid, and so is all around it. */
static mini_status append_empty_structs(mini_array *leaf, uint64_t slots) {
  const mini_array *outermost = mini_outermost_owned(leaf);
  for (mini_array *array = leaf;; array = array->parent) {
    if (array->field->kind == MINI_KIND_FIXED_LIST) slots /= array->field->width;
    MINI_TRY(mini_validity_append(&array->validity, NULL, 0, slots));
    array->length += slots;
    if (array == outermost) return MINI_OK;
  }
}

static mini_status read_rows(column_reader *self, mini_rows rows) {
  const mini_field *field = self->field;
  uint64_t count = mini_rows_total(rows);
  if (count == 0) return MINI_OK;
  /* In lists, which are then all empty, its pages are ordinary ones. */
  if (field->kind == MINI_KIND_STRUCT && field->child_count == 0 && !mini_field_in_list(field)) {
    return self->out ? append_empty_structs(self->out, count * self->spread) : MINI_OK;
  }
  if (self->out) MINI_TRY(reserve_rows(self->out, count));
  return read_pages(self, rows, count * self->spread);
}

static mini_status read_column(column_reader *self, mini_rows rows) {
  const mini_field *field = self->field;
  MINI_TRY(find_column(self->worker->catalog, field, &self->column, self->worker->work.err));
  self->spread = mini_nesting_spread(mini_field_stored(field));
  if (self->spread == 1 || !rows.mask) return read_rows(self, rows);
  /* Its pages count each row several times, which a mask cannot follow. */
  mini_buffer runs = mini_buffer_empty(self->worker->work.context);
  mini_status status = mini_rows_unmask(rows, &runs, &rows);
  if (status == MINI_OK) status = read_rows(self, rows);
  mini_buffer_free(&runs);
  return status;
}

static mini_status locate(const column_reader *self, mini_status status) {
  if (status > MINI_OK) {
    mini_error_locate(self->worker->work.err, status, "column \"%s\"",
                      mini_field_path(self->field).text);
  }
  return status;
}

mini_status mini_column_read(mini_read_worker *worker, const mini_field *field, mini_rows rows,
                             mini_array *out) {
  column_reader self = {.worker = worker, .field = field, .out = out};
  if (out && field->kind == MINI_KIND_DICTIONARY) mini_interner_init(&self.interner, out->children);
  mini_status status = locate(&self, read_column(&self, rows));
  mini_interner_free(&self.interner);
  if (status != MINI_OK || !out) return status;
  if (self.may_hold_bad_text) MINI_TRY(mini_array_check_text(out, worker->work.err));
  return mini_field_gives_views(field) ? mini_array_make_views(out) : MINI_OK;
}

bool mini_column_is_testable(const mini_field *field) {
  for (const mini_field *around = field->parent; around; around = around->parent) {
    if (around->kind != MINI_KIND_STRUCT) return false;
  }
  mini_kind kind = field->kind == MINI_KIND_DICTIONARY ? field->children->kind : field->kind;
  return field->storage == MINI_STORED_PLAIN &&
         (kind == MINI_KIND_BOOL || kind == MINI_KIND_FIXED || kind == MINI_KIND_BINARY);
}

mini_status mini_column_test(mini_read_worker *worker, const mini_field *field,
                             const mini_value_test *test, mini_rows rows, uint64_t *bits,
                             uint64_t bits_start) {
  assert(mini_column_is_testable(field));
  column_reader self = {
      .worker = worker, .field = field, .test.test = test, .bits_start = bits_start};
  self.test.bits = bits;
  const mini_field *values = field->kind == MINI_KIND_DICTIONARY ? field->children : field;
  /* Buffers grow by doubling. Past this, MINI_TOO_BIG asks for fewer rows. */
  mini_budget budget;
  atomic_init(&budget.left,
              (int_fast64_t)mini_min(
                  mini_mul(mini_add(worker->work.max_decoded_bytes, CHUNK_ROOM), 2), INT64_MAX));
  MINI_TRY(mini_array_create(worker->work.context, values, &budget, &self.test.decoded));
  mini_status status = locate(&self, read_column(&self, rows));
  mini_array_free(self.test.decoded);
  return status;
}

mini_status mini_column_cover(mini_read_worker *worker, const mini_field *field, mini_rows rows) {
  column_reader self = {.worker = worker, .field = field, .covering = true};
  return locate(&self, read_column(&self, rows));
}

mini_status mini_column_page_end(mini_catalog *catalog, const mini_field *field, uint64_t row,
                                 uint64_t *out, mini_error *err) {
  mini_column *column = NULL;
  mini_status status = find_column(catalog, field, &column, err);
  if (status != MINI_OK) {
    mini_error_locate(err, status, "column \"%s\"", mini_field_path(field).text);
    return status;
  }
  uint64_t spread = mini_nesting_spread(mini_field_stored(field));
  const mini_page *page = &column->pages[mini_column_find_page(column, row * spread)];
  *out = mini_ceil_div(page->first_row + page->rows, spread);
  return MINI_OK;
}
