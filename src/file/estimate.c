/* Guesses from the metadata how large a scan's rows are, and which of its parts are heavy. */
#include "file/scan.h"

enum { SAMPLED_PAGES = 16, GUESSED_EXPANSION = 3, WEIGHTS = 65 };

static void add_column(const mini_column *column, mini_row_size *total) {
  uint64_t step = column->page_count / SAMPLED_PAGES + 1;
  mini_row_size sample = {0, 0};
  double rows = 0;
  for (uint64_t i = 0; i < column->page_count; i += step) {
    const mini_page *page = &column->pages[i];
    double stored = (double)mini_page_size(page);
    sample.stored += stored;
    sample.decoded +=
        page->decoded_bytes ? (double)page->decoded_bytes : stored * GUESSED_EXPANSION;
    rows += (double)page->rows;
  }
  if (rows == 0) return;
  total->stored += sample.stored * (double)column->rows / rows;
  total->decoded += sample.decoded * (double)column->rows / rows;
}

/* A column that cannot be parsed is left for the read itself to report, by name. */
static mini_status add_part(mini_scan *scan, mini_part *part, mini_buffer *columns,
                            mini_row_size *total) {
  columns->size = 0;
  MINI_TRY(mini_projection_columns(scan->file, part->field, columns));
  double before = total->decoded;
  for (uint64_t at = 0; at < columns->size; at += sizeof(uint32_t)) {
    mini_column *column = NULL;
    mini_error ignored;
    ignored.message[0] = '\0';
    mini_status status = mini_catalog_column(&scan->file->catalog, mini_load32(columns->data + at),
                                             &column, &ignored);
    if (status == MINI_OK) add_column(column, total);
    if (status == MINI_NO_MEMORY || status == MINI_MEMORY_LIMIT) return status;
  }
  double bytes = total->decoded - before;
  part->weight = bytes < (double)INT64_MAX ? mini_bit_length((uint64_t)bytes) : WEIGHTS - 1;
  return MINI_OK;
}

/* Heavy parts go first, so that no thread is left alone with one at the end of a wave. */
static void order_parts(mini_scan *scan) {
  uint32_t ends[WEIGHTS + 1] = {0}; /* of the parts of each weight or more */
  for (size_t i = 0; i < scan->part_count; i++) ends[scan->parts[i].weight]++;
  for (size_t weight = WEIGHTS; weight-- > 0;) ends[weight] += ends[weight + 1];
  for (size_t i = scan->part_count; i-- > 0;) {
    scan->part_order[--ends[scan->parts[i].weight]] = (uint32_t)i;
  }
}

mini_status mini_scan_estimate(mini_scan *scan) {
  if (scan->row_size_known) return MINI_OK;
  mini_buffer columns = mini_buffer_empty(scan->context);
  mini_row_size total = {0, 0};
  mini_status status = MINI_OK;
  for (size_t i = 0; i < scan->part_count && status == MINI_OK; i++) {
    status = add_part(scan, &scan->parts[i], &columns, &total);
  }
  mini_buffer_free(&columns);
  MINI_TRY(status);
  order_parts(scan);
  double rows = (double)scan->file->catalog.rows;
  scan->row_size = (mini_row_size){total.stored / rows, total.decoded / rows};
  scan->row_size_known = true;
  return MINI_OK;
}
