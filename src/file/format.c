#include "file/format.h"

#include "arrow/export.h"
#include "primitive/read.h"
#include "v2_0/reader.h"

static mini_status append_columns(uint32_t first, uint32_t count, mini_buffer *out) {
  for (uint32_t column = first; column < first + count; column++) {
    MINI_TRY(mini_buffer_append(out, &column, sizeof column));
  }
  return MINI_OK;
}

/* ---- Formats 2.1 and 2.2 ---- */

static mini_status list_leaf_columns(const mini_catalog *catalog, const mini_field *field,
                                     mini_buffer *out) {
  if (field->parent && mini_field_is_leaf(field))
    return append_columns(mini_field_stored(field)->column, 1, out);
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(list_leaf_columns(catalog, &field->children[i], out));
  }
  return MINI_OK;
}

static const mini_format structural_format = {.is_part = mini_field_is_leaf,
                                              .list_columns = list_leaf_columns,
                                              .read = mini_column_read,
                                              .cover = mini_column_cover,
                                              .is_testable = mini_column_is_testable,
                                              .test = mini_column_test,
                                              .page_end = mini_column_page_end};

/* ---- Format 2.0 ---- */

static bool is_top_level(const mini_field *field) { return !field->parent->parent; }

/* A nested field has one column of its own, before those of its children. */
static mini_status list_2_0_columns(const mini_catalog *catalog, const mini_field *field,
                                    mini_buffer *out) {
  if (field->parent) {
    const mini_field *stored = mini_field_stored(field);
    if (mini_field_is_leaf(field))
      return append_columns(stored->column, mini_v2_0_column_count(stored, catalog), out);
    MINI_TRY(append_columns(stored->column, 1, out));
  }
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(list_2_0_columns(catalog, &field->children[i], out));
  }
  return MINI_OK;
}

static mini_status read_2_0(mini_read_worker *worker, const mini_field *part, mini_rows rows,
                            mini_array *out) {
  MINI_TRY(mini_v2_0_read(worker, part, rows, out));
  return out ? mini_array_check_text(out, worker->work.err) : MINI_OK;
}

/* Nearly every read depends on another, so whole columns are named. */
static mini_status cover_2_0(mini_read_worker *worker, const mini_field *part, mini_rows rows) {
  (void)rows;
  mini_buffer *columns = &worker->list;
  columns->size = 0;
  MINI_TRY(list_2_0_columns(worker->catalog, part, columns));
  for (uint64_t at = 0; at < columns->size; at += sizeof(uint32_t)) {
    mini_column *column = NULL;
    MINI_TRY(mini_catalog_column(worker->catalog, mini_load32(columns->data + at), &column,
                                 worker->work.err));
    for (uint64_t i = 0; i < column->page_count; i++) {
      MINI_TRY(mini_page_cover(worker, &column->pages[i], column->blob_encoding));
    }
  }
  return MINI_OK;
}

static const mini_format format_2_0 = {.is_part = is_top_level,
                                       .list_columns = list_2_0_columns,
                                       .read = read_2_0,
                                       .cover = cover_2_0};

mini_status mini_format_adopt(mini_catalog *catalog, const mini_format **out, mini_error *err) {
  bool is_2_0 = catalog->format == MINI_FORMAT_2_0;
  *out = is_2_0 ? &format_2_0 : &structural_format;
  return is_2_0 ? mini_v2_0_map_columns(catalog, err) : MINI_OK;
}
