/* A filter that is bound to a schema: what a scan prunes by and evaluates. It is only read once it
 * is bound, so many threads may use it. It knows nothing of files: it asks for its columns through
 * mini_operands. */
#ifndef MINI_FILTER_CONDITION_H
#define MINI_FILTER_CONDITION_H

#include "arrow/array.h"
#include "base/rowset.h"
#include "page/value_test.h"

typedef struct mini_condition mini_condition;

/* Checks a filter against the fields below `schema`, which must outlive the result. That lies in
 * `arena`, and does not point into `filter`. */
mini_status mini_condition_bind(const mini_filter *filter, const mini_field *schema,
                                mini_arena *arena, const mini_condition **out, mini_error *err);

/* Binds a filter only to see whether it can be; `used` is as for mini_filter_check(). */
mini_status mini_condition_check(const mini_filter *filter, const mini_field *schema, uint8_t *used,
                                 mini_error *err);

/* The fields of the schema that the condition reads, each once. Only structs lie above them. An
 * *operand* is a position in this list. */
const mini_field *const *mini_condition_operands(const mini_condition *condition, size_t *count);

/* Judges the `rows` rows of a file or fragment by statistics. `zones` has, for each operand, its
 * untrusted zones (stats/zone.h), or a NULL pointer. `possible` and `certain` are empty buffers
 * that receive ascending, disjoint mini_range: the rows that may match, and those of them that do.
 */
mini_status mini_condition_prune(const mini_condition *condition, const mini_bytes *zones,
                                 uint64_t rows, mini_buffer *possible, mini_buffer *certain,
                                 mini_error *err);

/* How one thread gets at the operands. `rows` are never empty. */
typedef struct mini_operands {
  void *state;
  mini_context *context; /* for scratch memory */
  const float *costs;    /* for each operand, about the bytes that a row of it decodes to */
  /* Gives a new tree, which the caller frees: a struct with one child, and so on down to the
   * operand, whose type is the schema's. MINI_TOO_BIG asks for a shorter span, and is passed on. */
  mini_status (*decode)(void *state, size_t operand, mini_rows rows, mini_array **out,
                        mini_error *err);
  /* Applies a test to the encoded data: clears the bit of each of `rows` that does not pass. Bit i
   * stands for row `bits_start + i`, and `bits` is also the mask of `rows`, if they have one. Where
   * the operand is not stored in a way that allows this, it does nothing and leaves `*done` false.
   */
  mini_status (*test)(void *state, size_t operand, const mini_value_test *test, mini_rows rows,
                      uint64_t *bits, uint64_t bits_start, bool *done, mini_error *err);
} mini_operands;

/* Clears the bit of each row of `span` for which the condition is not true. Bit i of `alive` stands
 * for row `span.start + i`, those past the span are clear, and MINI_SLACK bytes follow. A row whose
 * bit is already clear is not looked at, and so cannot cause an error. */
mini_status mini_condition_evaluate(const mini_condition *condition, const mini_operands *operands,
                                    mini_range span, uint64_t *alive, mini_error *err);

#endif
