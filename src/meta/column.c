#include "meta/column.h"

uint64_t mini_column_find_page(const mini_column *column, uint64_t row) {
  assert(row < column->rows);
  /* The last page that starts at or before the row, which is never one of 0 rows. */
  uint64_t low = 0;
  for (uint64_t high = column->page_count; high - low > 1;) {
    uint64_t middle = low + (high - low) / 2;
    if (column->pages[middle].first_row <= row) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

uint64_t mini_page_size(const mini_page *page) {
  uint64_t size = page->blobs.size;
  for (uint32_t i = 0; i < page->buffer_count; i++) size = mini_add(size, page->buffers[i].size);
  return size;
}
