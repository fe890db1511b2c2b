#include "choice/sizes.h"

/* Larger pages have less metadata and share dictionaries more widely. Smaller ones need less
 * memory, and divide better among threads. */
enum {
  DEFAULT_BUFFER_BYTES = 32 << 20,
  /* All columns end a page when the buffer is full, so a wide table needs a larger one. */
  BUFFER_BYTES_PER_COLUMN = 128 << 10,
  MOST_BUFFER_BYTES = 512 << 20,
  FEWEST_BUFFERED_ROWS = 8,
  DEFAULT_PAGE_BYTES = 8 << 20,
  SHARING_PAGE_BYTES = 128 << 20, /* for rows that share a large dictionary */
  LARGEST_PAGE_BYTES = 1 << 30,   /* so that a page's 32-bit offsets cannot overflow */
  ENTRY_WEIGHT = 2,               /* so that a page's levels are bounded too */
  STRING_COST = 4,                /* to encode, against as many bytes of numbers */
  /* A heavy column is cut so that there are at least this many pieces of work. Each page costs a
     symbol table or a trial of compression, so they stay above a size. */
  FEWEST_SHARES = 4,
  SMALLEST_SHARED_PAGE_BYTES = 1 << 20,
  WIDE_STRING_BYTES = 256,
  /* Long strings gain nothing from large pages and are slow to compress, so threads share them out
   * in smaller ones. */
  LONG_STRING_BYTES = 1024,
  LONG_STRING_PAGE_DIVISOR = 8
};

/* What is inlined saves a point read a round trip. But every open reads all of it, so the total is
 * kept to a sliver of the file. */
enum {
  INLINE_BYTES_PER_FILE = 64 << 10,
  INLINE_BYTES_PER_COLUMN = 1 << 10,
  INLINE_SHARE = 1024,          /* one more byte may be inlined for every so many written */
  MOST_INLINE_BYTES = 32 << 10, /* of one dictionary or repetition index */
  MOST_INLINE_CHECKSUM_BYTES = 1024
};

/* Under a memory limit, the pending rows and the pages that all threads are encoding have to fit
 * well within it. */
mini_write_sizes mini_choose_sizes(const mini_writer_options *options, uint64_t memory_limit,
                                   uint32_t columns) {
  uint64_t limit = memory_limit ? memory_limit : UINT64_MAX;
  uint64_t buffer = options->buffer_bytes;
  if (buffer == 0) {
    buffer = mini_min((uint64_t)columns * BUFFER_BYTES_PER_COLUMN, MOST_BUFFER_BYTES);
    buffer = mini_max(buffer, DEFAULT_BUFFER_BYTES);
  }
  buffer = mini_min(buffer, limit / 4);
  uint64_t page = options->page_bytes;
  if (page == 0) page = mini_min(DEFAULT_PAGE_BYTES, (limit - 1) / 32 + 1);
  page = mini_min(page, LARGEST_PAGE_BYTES);
  return (mini_write_sizes){
      .buffer = buffer,
      .largest_buffer = options->buffer_bytes || memory_limit ? buffer : MOST_BUFFER_BYTES,
      .page = {page, options->page_bytes || memory_limit ? page : SHARING_PAGE_BYTES}};
}

uint64_t mini_bytes_beside_dictionaries(uint64_t usual, uint64_t largest, uint64_t dictionaries) {
  return mini_max(usual, mini_min(dictionaries, largest));
}

bool mini_are_few_large_rows(const mini_write_sizes *sizes, uint64_t rows, uint64_t bytes) {
  return rows < FEWEST_BUFFERED_ROWS && bytes < sizes->largest_buffer;
}

uint64_t mini_page_weight(uint64_t bytes, uint64_t entries) {
  return mini_max(bytes, ENTRY_WEIGHT * entries);
}

uint64_t mini_encoding_cost(const mini_field *leaf, uint64_t weight) {
  return leaf->kind == MINI_KIND_BINARY ? weight * STRING_COST : weight;
}

uint64_t mini_page_bytes(const mini_field *leaf, uint64_t average, uint64_t usual) {
  bool are_long = leaf->kind == MINI_KIND_BINARY && average >= LONG_STRING_BYTES;
  return are_long ? mini_ceil_div(usual, LONG_STRING_PAGE_DIVISOR) : usual;
}

uint64_t mini_page_bytes_to_share(const mini_field *leaf, const mini_hints *hints,
                                  uint64_t cost_of_all, uint64_t usual) {
  bool slow = leaf->kind == MINI_KIND_BINARY || mini_scheme_of(hints->compression);
  if (!slow) return usual; /* the sink sets the pace */
  uint64_t share = mini_ceil_div(cost_of_all, FEWEST_SHARES * mini_encoding_cost(leaf, 1));
  return mini_min(usual, mini_max(share, SMALLEST_SHARED_PAGE_BYTES));
}

bool mini_are_wide_strings(const mini_field *leaf, uint64_t average) {
  return leaf->kind == MINI_KIND_BINARY && average >= WIDE_STRING_BYTES;
}

mini_inlining mini_inlining_for(uint32_t columns) {
  return (mini_inlining){.allowance =
                             INLINE_BYTES_PER_FILE + (uint64_t)columns * INLINE_BYTES_PER_COLUMN};
}

bool mini_inline(mini_inlining *inlining, uint64_t size, uint64_t written) {
  if (size > MOST_INLINE_BYTES ||
      inlining->used + size > inlining->allowance + written / INLINE_SHARE)
    return false;
  inlining->used += size;
  return true;
}

bool mini_checksums_stay_inline(uint64_t size) { return size <= MOST_INLINE_CHECKSUM_BYTES; }
