/* The input is a deletion file of either form, for fragments of several sizes. No bit may be set
 * past a fragment's rows, and a larger fragment must find the same rows deleted. */
#include <stdlib.h>

#include "base/bits.h"
#include "base/error.h"
#include "dataset/arrow_deletions.h"
#include "dataset/roaring.h"
#include "support/tables.h"

/* Gives the number of deleted rows, or UINT64_MAX. */
static uint64_t count_deleted(mini_context *context, mini_bytes file, bool roaring, uint64_t rows) {
  uint64_t words = mini_ceil_div(rows, 64);
  uint64_t *bits = must_allocate(words * sizeof *bits);
  mini_error err;
  mini_error_clear(&err);
  mini_status status = roaring ? mini_roaring_mark(file, rows, bits, &err)
                               : mini_arrow_deletions_mark(context, file, rows, bits, &err);
  insist(status == MINI_OK || ((status == MINI_CORRUPT || status == MINI_LIMIT) && err.message[0]),
         "a failure is damage, and has a message");
  insist(rows % 64 == 0 || bits[words - 1] >> (rows % 64) == 0, "no row is past the fragment");
  uint64_t count = status == MINI_OK ? mini_bits_count((const uint8_t *)bits, 0, rows) : UINT64_MAX;
  free(bits);
  return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const uint64_t sizes[] = {21, 5500, 5 * 65536 + 7};
  mini_context_options options = MINI_INIT(mini_context_options);
  options.flags = MINI_CONTEXT_NO_REUSE;
  mini_context *context = NULL;
  insist(mini_context_create(&options, &context, NULL) == MINI_OK, "a context is made");
  bool roaring = size == 0 || data[0] != 'A';
  uint64_t before = UINT64_MAX;
  for (size_t i = 0; i < MINI_COUNT_OF(sizes); i++) {
    uint64_t count = count_deleted(context, (mini_bytes){data, size}, roaring, sizes[i]);
    insist(before == UINT64_MAX || count == before,
           "the rows do not depend on the fragment's size");
    before = count;
  }
  mini_context_release(context);
  return 0;
}
