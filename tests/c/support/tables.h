/* Seeded Arrow tables, and judges of Arrow data. They share no code with the library, and do not
 * need cmocka, so the fuzz targets use them too. Misuse aborts. */
#ifndef MINI_TESTS_TABLES_H
#define MINI_TESTS_TABLES_H

#include <stdbool.h>

#include "support/doubles.h"

/* A source of choices: a fuzzer's `bytes` while they last, and then `seed`. */
typedef struct dice {
  uint64_t seed;
  mini_bytes bytes;
} dice;

/* A number below `sides`. */
uint32_t dice_roll(dice *d, uint32_t sides);

/* Makes a struct schema, which the caller releases, from fields with spaces between them:
 *
 *   name=format[!][~styles][{key=value}...][#values][(children)]
 *
 * `format` is Arrow's; `!` forbids nulls; `#` makes a dictionary of that format; a key without a
 * colon is given the prefix "lance-encoding:". For example:
 *
 *   "id=l! tag=c#u text=u~w{compression=zstd} xs=+l~s(item=+s(x=f y=+w:3(item=g)))"
 *
 * Styles steer the data. Values: `a` any, `c` constant, `f` few, `i` increasing, `r` runs, `m`
 * small. Nulls: `0` none, `1` some, `2` most, `n` all. Lengths: `w` wide, `s` sparse (mostly
 * empty). Where a field names none of the first two kinds, the dice choose for each batch. */
void table_schema(const char *description, struct ArrowSchema *out);

/* Describes a random schema, of every type and nesting. The writer may refuse it. */
enum { TABLE_DESCRIPTION_SIZE = 8192 };
void table_random_description(dice *d, char out[TABLE_DESCRIPTION_SIZE]);

/* Makes a batch for a schema from table_schema(). Arrays are sliced, nulls hide data, and each
 * buffer is a block of its exact size. The same dice give the same batch. */
void table_batch(const struct ArrowSchema *schema, int64_t rows, dice *d, struct ArrowArray *out);

/* A hash of the logical value of one slot: slicing, dictionaries, views and what lies under nulls
 * do not count. Rows are compared by it, wherever batches happen to end. */
uint64_t table_digest(const struct ArrowSchema *schema, const struct ArrowArray *array,
                      int64_t slot);

/* NULL if the array is valid Arrow of that type, or else what is wrong. It touches the ends of
 * every buffer, so that ASan sees one that is too short. */
const char *table_fault(const struct ArrowSchema *schema, const struct ArrowArray *array);

/* A written file, and the digest of each of its rows. Start with a zeroed one. */
typedef struct table_file {
  memory_sink sink; /* holds the bytes */
  uint64_t *digests;
  uint64_t rows;
} table_file;

/* Writes `batches` batches of `rows` rows each, and finishes the file. */
mini_status table_write(table_file *file, const char *description, int batches, int64_t rows,
                        dice *d, const mini_writer_options *options, mini_error *err);
void table_file_free(table_file *file);

/* Runs a scan of whole rows to its end, and closes it. It aborts on invalid Arrow, and unless every
 * row that it is given is the one that was written. */
mini_status table_check_scan(const table_file *file, mini_scan *scan, mini_error *err);

/* Prints the words and aborts, unless `holds`. */
void insist(bool holds, const char *words);

/* Zeroed memory for free(), of exactly that size. */
void *must_allocate(size_t size);

/* For the files that implement this header. */

typedef struct table_type {
  char kind; /* n(ull) b(ool) f(ixed) z (binary) v(iew) l(ist) w (fixed list) s(truct) */
  bool text;
  int64_t width; /* bytes of a value, key or offset; items of a fixed list */
} table_type;

table_type table_type_of(const char *format);
const char *table_styles(const struct ArrowSchema *schema);

#endif
