/* The file reader. For some rows of one part of a projection, it can *plan* the bytes that they
 * need, *decode* them into arrays, or *test* them into a bitmap. It keeps no position and calls no
 * source, and knows nothing of budgets, retries or threads: many may use one reader at once. */
#ifndef MINI_FILE_READER_H
#define MINI_FILE_READER_H

#include "arrow/array.h"
#include "file/file.h"
#include "page/value_test.h"
#include "page/worker.h"

/* Bytes for each row of the file. */
typedef struct mini_row_size {
  double stored;
  double decoded;
} mini_row_size;

/* What one thread decodes at a time: a leaf, or in format 2.0 a top-level field. */
typedef struct mini_part {
  const mini_field *field;
  mini_row_size row_size; /* 0 until mini_reader_estimate() */
} mini_part;

typedef struct mini_reader {
  mini_file *file;
  const mini_field *root;
  mini_part *parts; /* in the order of the fields */
  uint32_t part_count;
  bool has_dictionaries;
} mini_reader;

/* `root` is the file's schema, or a linked tree of copies of its fields whose `stored` members are
 * set, as file/projection.h makes: any of a struct's children in any order, but a packed struct
 * whole. The reader lies in `arena`, and the caller keeps the file and the tree alive. */
mini_status mini_reader_init(mini_reader *reader, mini_file *file, const mini_field *root,
                             mini_arena *arena);

/* Guesses each part's row size from the metadata, and adds them to `total`. */
mini_status mini_reader_estimate(mini_reader *reader, mini_context *context, mini_row_size *total);

/* Turns a worker to the reader's file, whose bytes `fetcher` gives. Opened pages are kept in the
 * file's cache, or with `private_pages` there, in the worker's own context. */
void mini_reader_attach(const mini_reader *reader, mini_read_worker *worker, mini_fetcher *fetcher,
                        mini_cache_owner *private_pages);

/* These take an attached worker, and rows that are not empty. */

/* Names to the fetcher all that decoding or testing the rows will need: see io/fetch.h. */
mini_status mini_reader_plan(const mini_reader *reader, mini_read_worker *worker, uint32_t part,
                             mini_rows rows);

/* The same for every part, but more widely where only a read could tell: it never needs a round. */
mini_status mini_reader_cover(const mini_reader *reader, mini_read_worker *worker, mini_rows rows);

/* Appends the rows to the part's array. Different parts of one tree may be decoded at once. */
mini_status mini_reader_decode(const mini_reader *reader, mini_read_worker *worker, uint32_t part,
                               mini_rows rows, mini_array *target);

/* For a reader of one part, if it can: see mini_column_test(). */
bool mini_reader_can_test(const mini_reader *reader);
mini_status mini_reader_test(const mini_reader *reader, mini_read_worker *worker,
                             const mini_value_test *test, mini_rows rows, uint64_t *bits,
                             uint64_t bits_start);

/* Lists the array of each part in a tree that was made for the reader's `root`. */
void mini_reader_targets(const mini_reader *reader, mini_array *tree, mini_array **targets);

/* Completes and checks a tree in which every part has `rows` rows. */
mini_status mini_reader_finish(const mini_reader *reader, mini_array *tree, uint64_t rows,
                               mini_error *err);

/* The first row past `row` at which a dictionary field may have other entries, or UINT64_MAX. A
 * batch that ends there can share a page's dictionary, and need not merge two. */
uint64_t mini_reader_dictionary_end(const mini_reader *reader, uint64_t row);

#endif
