/* How much a writer buffers, how large its pages are, and how much of them the metadata repeats.
 * None of it depends on the threads, since the bytes written must not. */
#ifndef MINI_CHOICE_SIZES_H
#define MINI_CHOICE_SIZES_H

#include "choice/hints.h"

/* About the most Arrow data in a page. */
typedef struct mini_page_sizes {
  uint64_t usual;
  uint64_t largest; /* where the rows share a large dictionary */
} mini_page_sizes;

typedef struct mini_write_sizes {
  uint64_t buffer;         /* batches are encoded once they take this much */
  uint64_t largest_buffer; /* where they share large dictionaries, or have few rows */
  mini_page_sizes page;
} mini_write_sizes;

mini_write_sizes mini_choose_sizes(const mini_writer_options *options, uint64_t memory_limit,
                                   uint32_t columns);

/* Each page may have to store its Arrow dictionary again. The buffer and the pages therefore grow
 * to the size of the dictionaries, which keeps that cost in proportion to the rows. */
uint64_t mini_bytes_beside_dictionaries(uint64_t usual, uint64_t largest, uint64_t dictionaries);

/* Whether batches that need no copy should go on waiting in a full buffer, because its rows are too
 * few to give each thread one. */
bool mini_are_few_large_rows(const mini_write_sizes *sizes, uint64_t rows, uint64_t bytes);

/* What some values count for against the size of a page. */
uint64_t mini_page_weight(uint64_t bytes, uint64_t entries);

/* About how long values of that weight take to encode, in no unit. */
uint64_t mini_encoding_cost(const mini_field *leaf, uint64_t weight);

/* The size of a page of values that take `average` bytes each, unless they are wide and repeat. */
uint64_t mini_page_bytes(const mini_field *leaf, uint64_t average, uint64_t usual);
bool mini_are_wide_strings(const mini_field *leaf, uint64_t average);

/* The size, at most `usual`, at which no page of the leaf is too large a share of the work for
 * threads to divide it evenly. `cost_of_all` is the sum of mini_encoding_cost() over the columns.
 */
uint64_t mini_page_bytes_to_share(const mini_field *leaf, const mini_hints *hints,
                                  uint64_t cost_of_all, uint64_t usual);

/* A file's allowance for copies of dictionaries and repetition indexes in its metadata. */
typedef struct mini_inlining {
  uint64_t allowance; /* beyond a share of the bytes written */
  uint64_t used;
} mini_inlining;

mini_inlining mini_inlining_for(uint32_t columns);

/* Whether a buffer of `size` bytes is to be inlined, in a file of `written` so far. It is then
 * counted. */
bool mini_inline(mini_inlining *inlining, uint64_t size, uint64_t written);

/* Whether a full-zip page's block checksums go in its layout, rather than in a buffer. */
bool mini_checksums_stay_inline(uint64_t size);

#endif
