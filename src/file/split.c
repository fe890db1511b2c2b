/* Divides a file's rows by the bytes that they take. */
#include "base/error.h"
#include "file/projection.h"
#include "io/fetch.h"

typedef struct weighed_column {
  const mini_column *column;
  double *bytes_before; /* each page */
} weighed_column;

typedef struct scale {
  uint64_t rows;
  weighed_column *columns;
  size_t count;
} scale;

static mini_status weigh_column(const mini_column *column, mini_arena *arena, weighed_column *out) {
  *out = (weighed_column){column, mini_arena_array(arena, column->page_count + 1, sizeof(double))};
  if (!out->bytes_before) return mini_arena_failure(arena);
  for (uint64_t i = 0; i < column->page_count; i++) {
    out->bytes_before[i + 1] = out->bytes_before[i] + (double)mini_page_size(&column->pages[i]);
  }
  return MINI_OK;
}

static mini_status weigh_listed(mini_file *file, const mini_buffer *numbers, mini_arena *arena,
                                scale *out, mini_error *err) {
  *out = (scale){.rows = file->catalog.rows, .count = numbers->size / sizeof(uint32_t)};
  out->columns = mini_arena_array(arena, out->count, sizeof *out->columns);
  if (!out->columns) return mini_arena_failure(arena);
  for (size_t i = 0; i < out->count; i++) {
    mini_column *column = NULL;
    MINI_TRY(mini_catalog_column(&file->catalog, mini_load32(numbers->data + 4 * i), &column, err));
    MINI_TRY(weigh_column(column, arena, &out->columns[i]));
  }
  return MINI_OK;
}

static mini_status weigh(mini_file *file, const mini_columns *columns, mini_arena *arena,
                         scale *out, mini_error *err) {
  mini_projection projection;
  MINI_TRY(mini_project(file, &(mini_read_options){.columns = columns}, arena, &projection, err));
  mini_buffer numbers = mini_buffer_empty(arena->context);
  mini_status status = mini_projection_columns(file, projection.decoded, &numbers);
  if (status == MINI_OK) status = weigh_listed(file, &numbers, arena, out, err);
  mini_buffer_free(&numbers);
  return status;
}

/* Rows are taken to be alike within a page. All rows together weigh one byte more, so that those
 * which take no room are shared out evenly. */
static double bytes_before(const scale *self, uint64_t row) {
  double share = (double)row / (double)self->rows;
  double bytes = share;
  for (size_t i = 0; i < self->count; i++) {
    const mini_column *column = self->columns[i].column;
    const double *before = self->columns[i].bytes_before;
    double at = share * (double)column->rows; /* its "rows" may be items */
    if (at >= (double)column->rows) {
      bytes += before[column->page_count];
      continue;
    }
    uint64_t index = mini_column_find_page(column, mini_min((uint64_t)at, column->rows - 1));
    const mini_page *page = &column->pages[index];
    bytes += before[index] + (before[index + 1] - before[index]) * (at - (double)page->first_row) /
                                 (double)page->rows;
  }
  return bytes;
}

/* The first row before which lie `share` of the bytes. */
static uint64_t row_at(const scale *self, double share) {
  if (share >= 1 || self->rows == 0) return self->rows;
  double wanted = share * bytes_before(self, self->rows);
  uint64_t low = 0;
  for (uint64_t high = self->rows; low < high;) {
    uint64_t middle = low + (high - low) / 2;
    if (bytes_before(self, middle) < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static mini_status split(const scale *self, uint64_t parts, mini_buffer *ranges) {
  mini_range range = {0, 0};
  for (uint64_t part = 1; part <= parts; part++) {
    uint64_t stop = row_at(self, (double)part / (double)parts);
    range = (mini_range){range.stop,
                         mini_min(mini_max(stop, range.stop + 1), self->rows - (parts - part))};
    MINI_TRY(mini_buffer_append(ranges, &range, sizeof range));
  }
  return MINI_OK;
}

mini_status mini_file_split(mini_file *file, size_t parts, const mini_read_options *options,
                            mini_ranges *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options ours;
  mini_status status = mini_file_read_options(file, options, &ours, err);
  if (status == MINI_OK && parts == 0)
    status = mini_fail(err, MINI_INVALID_ARGUMENT, "a file cannot be split into 0 parts");
  mini_arena arena = mini_arena_empty(ours.context);
  mini_buffer ranges = mini_buffer_empty(ours.context);
  scale weights;
  if (status == MINI_OK) status = weigh(file, ours.columns, &arena, &weights, err);
  if (status == MINI_OK) status = split(&weights, mini_min(parts, file->catalog.rows), &ranges);
  mini_arena_free(&arena);
  return mini_error_end(err, mini_ranges_finish(status, &ranges, out));
}

mini_status mini_file_rows_for_bytes(mini_file *file, mini_range bytes, mini_range *out,
                                     mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  if (bytes.start > bytes.stop) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "bytes %" PRIu64 " to %" PRIu64 " are backwards",
                     bytes.start, bytes.stop);
  }
  mini_arena arena = mini_arena_empty(file->context);
  scale weights;
  mini_status status = weigh(file, NULL, &arena, &weights, err);
  if (status == MINI_OK) {
    double size = (double)file->input.source.size;
    *out = (mini_range){row_at(&weights, (double)bytes.start / size),
                        row_at(&weights, (double)bytes.stop / size)};
  }
  mini_arena_free(&arena);
  return mini_error_end(err, status);
}
