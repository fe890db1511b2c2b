#include "page/stored_page.h"

#include "base/error.h"
#include "kernels/crc32c.h"

mini_status mini_page_expect_buffers(const mini_stored_page *stored, uint32_t count,
                                     mini_error *err) {
  if (stored->page->buffer_count == count) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "the page has %u buffers where its layout has %u",
                   stored->page->buffer_count, count);
}

mini_status mini_check_checksum(mini_read_worker *worker, mini_bytes bytes, uint32_t seed,
                                uint32_t expected, const char *what) {
  uint32_t found = mini_crc32c(worker->work.context->cpu, seed, bytes.data, bytes.size);
  if (found == expected) return MINI_OK;
  return mini_fail(worker->work.err, MINI_CORRUPT,
                   "%s fails its checksum (stored %08x, found %08x)", what, expected, found);
}

mini_status mini_refuse_stray(mini_read_worker *worker, const char *what) {
  return mini_fail(worker->work.err, MINI_CORRUPT,
                   "%s fails its checksum: it is not what the metadata describes, as when a file "
                   "is overwritten or copied in part",
                   what);
}

mini_status mini_page_fetch_buffer(mini_read_worker *worker, const mini_stored_page *stored,
                                   uint32_t index, const char *what, mini_bytes *out) {
  const mini_page *page = stored->page;
  mini_extent extent = page->buffers[index];
  MINI_TRY(mini_workspace_spend(&worker->work, extent.size));
  MINI_TRY(mini_fetch(worker->fetcher, extent.offset, extent.size, &worker->fetched, out,
                      worker->work.err));
  if (!worker->checksums || !page->checksums) return MINI_OK;
  return mini_check_checksum(worker, *out, 0, page->checksums[index], what);
}

mini_status mini_page_locate(const mini_stored_page *stored, mini_range rows, mini_status status,
                             mini_error *err) {
  if (status != MINI_CORRUPT && status != MINI_LIMIT && status != MINI_UNSUPPORTED) return status;
  uint64_t spread = mini_nesting_spread(stored->field);
  uint64_t last = mini_max(rows.start + 1, rows.stop) - 1;
  mini_error_locate(err, status, "rows %" PRIu64 " to %" PRIu64,
                    (stored->page->first_row + rows.start) / spread,
                    (stored->page->first_row + last) / spread);
  return status;
}
