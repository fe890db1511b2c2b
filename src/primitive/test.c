#include "primitive/test.h"

#include "primitive/blob.h"

/* Wide values are decoded in order to be tested, about this much at a time. */
enum { DECODED_BYTES = 256 * 1024, DECODED_ROWS = 4096 };

static uint64_t rows_at_once(const mini_page *page) {
  uint64_t row_bytes = mini_max(mini_page_size(page), page->decoded_bytes) / page->rows + 1;
  return mini_min(DECODED_BYTES / row_bytes + 1, DECODED_ROWS);
}

static mini_status test_window(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                               mini_range window, const mini_page_test *test) {
  enum { WORDS = (DECODED_ROWS + 8 * MINI_SLACK) / 64 };
  uint64_t keep[WORDS];
  uint64_t of_decoded[WORDS];
  uint64_t passed[WORDS];
  mini_rows_to_mask(rows, window, keep);
  mini_rows wanted = {&window, 1, (const uint8_t *)keep, window.start};
  MINI_TRY(mini_rows_unmask(wanted, &worker->exact_rows, &wanted));
  if (wanted.count == 0) return MINI_OK;
  mini_array *decoded = test->decoded;
  MINI_TRY(page->descriptors
               ? mini_blob_read(worker, decoded->field, page, wanted, decoded)
               : mini_page_read(worker, page, wanted, &(mini_target){decoded, decoded, 0}));
  mini_page_test_decoded(test, of_decoded);
  uint64_t words = mini_ceil_div(mini_range_size(window), 64);
  worker->work.kernels->mask_expand(of_decoded, keep, words, passed);
  for (uint64_t i = 0; i < words; i++) keep[i] &= ~passed[i];
  mini_page_test_reject_some(test, window, keep);
  return MINI_OK;
}

static mini_status test_by_decoding(mini_read_worker *worker, const mini_open_page *page,
                                    mini_rows rows, const mini_page_test *test) {
  uint64_t most = rows_at_once(page->stored.page);
  for (mini_range window = {0, 0}; mini_rows_next_window(&rows, UINT64_MAX, most, &window);) {
    MINI_TRY(test_window(worker, page, rows, window, test));
  }
  return MINI_OK;
}

mini_status mini_page_apply_test(mini_read_worker *worker, const mini_open_page *page,
                                 mini_rows rows, const mini_page_test *test) {
  if (page->descriptors || page->fullzip) return test_by_decoding(worker, page, rows, test);
  if (page->miniblock) return mini_miniblock_test(worker, page->miniblock, rows, test);
  return mini_constant_test(page->constant, rows, test);
}
