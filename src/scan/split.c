/* Divides a file's rows by the bytes that they take. With a filter, only the rows that the
 * statistics leave possible have any weight. */
#include "base/error.h"
#include "scan/file_table.h"
#include "scan/selection.h"

typedef struct weighed_column {
  const mini_column *column;
  double *bytes_before; /* each page */
} weighed_column;

typedef struct scale {
  uint64_t rows;
  weighed_column *columns;
  size_t count;
  mini_rows kept;      /* the rows to share out */
  double *kept_before; /* the bytes of the runs before each, and then of all */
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

static mini_status weigh_kept(scale *self, mini_rows kept, mini_arena *arena) {
  self->kept = kept;
  self->kept_before = mini_arena_array(arena, kept.count + 1, sizeof(double));
  if (!self->kept_before) return mini_arena_failure(arena);
  for (size_t i = 0; i < kept.count; i++) {
    double bytes =
        bytes_before(self, kept.ranges[i].stop) - bytes_before(self, kept.ranges[i].start);
    self->kept_before[i + 1] = self->kept_before[i] + bytes;
  }
  return MINI_OK;
}

static mini_status weigh(mini_file *file, const mini_field *projection, mini_rows kept,
                         mini_arena *arena, scale *out, mini_error *err) {
  mini_buffer numbers = mini_buffer_empty(arena->context);
  mini_status status = file->format->list_columns(&file->catalog, projection, &numbers);
  if (status == MINI_OK) status = weigh_listed(file, &numbers, arena, out, err);
  mini_buffer_free(&numbers);
  return status == MINI_OK ? weigh_kept(out, kept, arena) : status;
}

/* The first row before which lie `share` of the kept bytes. */
static uint64_t row_at(const scale *self, double share) {
  if (self->kept.count == 0) return 0;
  if (share >= 1) return mini_rows_span(self->kept).stop;
  double wanted = share * self->kept_before[self->kept.count];
  size_t run = 0;
  for (size_t left = self->kept.count; left > 1; left -= left / 2) {
    if (self->kept_before[run + left / 2] < wanted) run += left / 2;
  }
  uint64_t low = self->kept.ranges[run].start;
  wanted += bytes_before(self, low) - self->kept_before[run];
  for (uint64_t high = self->kept.ranges[run].stop; low < high;) {
    uint64_t middle = low + (high - low) / 2;
    if (bytes_before(self, middle) < wanted) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* Every part gets at least one kept row, and leaves one for each part after it. */
static mini_status cut(const scale *self, uint64_t parts, mini_buffer *ranges) {
  uint64_t left = mini_rows_total(self->kept);
  parts = mini_min(parts, left);
  mini_range rest = {0, self->rows};
  for (uint64_t part = 1; part <= parts; part++) {
    mini_range wanted = {rest.start,
                         mini_max(rest.start, row_at(self, (double)part / (double)parts))};
    uint64_t rows = mini_rows_stride(self->kept, wanted, UINT64_MAX).count;
    mini_stride stride =
        mini_rows_stride(self->kept, rest, mini_min(mini_max(rows, 1), left - (parts - part)));
    MINI_TRY(mini_buffer_append(ranges, &stride.span, sizeof stride.span));
    rest.start = stride.span.stop;
    left -= stride.count;
  }
  return MINI_OK;
}

typedef struct splitter {
  mini_table *table;
  mini_arena arena;
  mini_buffer possible; /* mini_range */
  mini_buffer certain;
} splitter;

static mini_status find_possible(void *state, mini_fetch_group *group, mini_error *err) {
  splitter *self = state;
  return mini_fragment_prune(self->table, mini_file_table_fragment(self->table), group,
                             &self->possible, &self->certain, err);
}

static mini_status split(splitter *self, mini_file *file, uint64_t parts,
                         const mini_read_options *options, mini_buffer *ranges, mini_error *err) {
  if (parts == 0)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a file cannot be split into 0 parts");
  mini_read_options used = {
      .context = options->context, .columns = options->columns, .filter = options->filter};
  MINI_TRY(mini_file_table_create(file, &used, &self->table, err));
  MINI_TRY(options->filter
               ? mini_run_fetching(options->context, &options->cancel, find_possible, self, err)
               : mini_ranges_push(&self->possible, (mini_range){0, file->catalog.rows}));
  const mini_field *projection = mini_file_table_fragment(self->table)->assemblies->readers->root;
  scale weights;
  MINI_TRY(weigh(file, projection, mini_rows_in(&self->possible), &self->arena, &weights, err));
  return cut(&weights, parts, ranges);
}

mini_status mini_file_split(mini_file *file, size_t parts, const mini_read_options *options,
                            mini_ranges *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options ours;
  mini_status status = mini_read_options_check(options, file->context, &ours, err);
  mini_buffer ranges = mini_buffer_empty(ours.context);
  splitter self = {.arena = mini_arena_empty(ours.context), .possible = ranges, .certain = ranges};
  if (status == MINI_OK) status = split(&self, file, parts, &ours, &ranges, err);
  if (self.table) self.table->ops->close(self.table);
  mini_buffer_free(&self.possible);
  mini_buffer_free(&self.certain);
  mini_arena_free(&self.arena);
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
  mini_range all = {0, file->catalog.rows};
  mini_rows kept = {.ranges = &all, .count = all.stop > 0};
  mini_status status = weigh(file, file->catalog.schema, kept, &arena, &weights, err);
  if (status == MINI_OK) {
    double size = (double)file->input->source.size;
    *out = (mini_range){row_at(&weights, (double)bytes.start / size),
                        row_at(&weights, (double)bytes.stop / size)};
  }
  mini_arena_free(&arena);
  return mini_error_end(err, status);
}
