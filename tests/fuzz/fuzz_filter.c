/* Takes the bytes as a filter's text, and applies it to a table of awkward values.
 *
 * Beside crashes it looks for disagreement. A filter must give the same rows, or the same kind of
 * failure, however it is evaluated, with each table of kernels, and once it is printed and parsed
 * again. And in each row it must be exactly one of true, false and null. */
#include <stdio.h>
#include <stdlib.h>

#include "base/context.h"
#include "base/cpu.h"
#include "support/filter_cases.h"
#include "support/table_filtered.h"

enum { LONGEST_TEXT = 2000 };

static filtered_table *table;
static mini_context *context;

typedef struct result {
  mini_status status;
  row_bits rows;
} result;

static void require(bool condition, const char *what) {
  if (condition) return;
  (void)fprintf(stderr, "%s\n", what);
  abort();
}

static result apply(const mini_filter *filter, unsigned way) {
  result r;
  mini_error err;
  r.status = filtered_table_apply(table, filter, context, way, FILTERED_ROWS, &r.rows, &err);
  require(r.status == MINI_OK || err.message[0], "a failure has no message");
  return r;
}

static bool same(const result *a, const result *b) {
  return a->status == b->status &&
         (a->status != MINI_OK || memcmp(&a->rows, &b->rows, sizeof a->rows) == 0);
}

/* The text under an operator of one argument. */
static result apply_under(int32_t op, const char *text, uint32_t flags) {
  mini_filter_builder *b = NULL;
  mini_filter *filter = NULL;
  require(mini_filter_builder_create(context, flags, &b, NULL) == MINI_OK, "no builder");
  result r = {.status = mini_filter_builder_finish(
                  b, mini_expr_unary(b, op, mini_expr_parse(b, text)), &filter, NULL)};
  if (r.status == MINI_OK) r = apply(filter, WAY_ENCODED);
  mini_filter_release(filter);
  return r;
}

static void check_three_values(const char *text, uint32_t flags, const row_bits *is_true) {
  result is_false = apply_under(MINI_NOT, text, flags);
  result is_null = apply_under(MINI_IS_NULL, text, flags);
  if (is_false.status != MINI_OK || is_null.status != MINI_OK) return; /* too deep, or a fault */
  for (uint64_t row = 0; row < FILTERED_ROWS; row++) {
    int values =
        row_is_set(is_true, row) + row_is_set(&is_false.rows, row) + row_is_set(&is_null.rows, row);
    require(values == 1, "a row is not exactly one of true, false and null");
  }
}

static void check_filter(const mini_filter *filter, const char *text, unsigned way) {
  uint32_t flags = mini_filter_flags(filter);
  size_t size = mini_filter_print(filter, NULL, 0);
  char *printed = malloc(size + 1);
  require(printed && mini_filter_print(filter, printed, size + 1) == size, "printing differs");
  mini_filter *again = NULL;
  require(mini_filter_parse(context, printed, flags, &again, NULL) == MINI_OK, printed);
  context->cpu = 0;
  result plain = apply(filter, 0);
  context->cpu = mini_cpu_features();
  result other = apply(again, way);
  require(same(&plain, &other), "two ways of evaluating disagree");
  if (plain.status == MINI_OK) check_three_values(text, flags, &plain.rows);
  mini_filter_release(again);
  free(printed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!table) {
    table = filtered_table_create();
    require(mini_context_create(NULL, &context, NULL) == MINI_OK, "no context");
  }
  if (size > LONGEST_TEXT) return -1;
  char *text = calloc(size + 1, 1);
  if (!text) abort();
  mini_copy(text, data, size);
  mini_filter *filter = NULL;
  mini_error err;
  uint32_t flags = size % 5 == 0 ? MINI_FILTER_UNORDERED_NAN : 0;
  if (mini_filter_parse(context, text, flags, &filter, &err) == MINI_OK) {
    check_filter(filter, text, (unsigned)size % WAYS);
  } else {
    require(strstr(err.message, "position"), "a failure has no position");
  }
  mini_filter_release(filter);
  free(text);
  return 0;
}

/* ---- Mutating. Changing bytes blindly seldom leaves a filter that binds. ---- */

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

static uint32_t roll(uint64_t *seed, size_t sides) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)((*seed >> 32) % sides);
}

/* The word, between spaces, around a random place. */
static mini_range some_word(const uint8_t *text, size_t size, uint64_t *seed) {
  uint64_t at = roll(seed, size + 1);
  mini_range word = {at, at};
  while (word.start > 0 && !strchr(" (,", text[word.start - 1])) word.start--;
  while (word.stop < size && !strchr(" ),(", text[word.stop])) word.stop++;
  return word;
}

/* Joins a known filter to the text, or puts one of its words in place of one of the text's. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned first_seed) {
  static const char *const joints[] = {" AND ", " OR ", " AND NOT ", " = ", " IS DISTINCT FROM "};
  uint64_t seed = first_seed;
  room = mini_min(room, LONGEST_TEXT);
  size = mini_min(size, room);
  uint32_t choice = size ? roll(&seed, 8) : 0;
  if (choice >= 5) return LLVMFuzzerMutate(data, size, room);
  const char *known = filter_cases[roll(&seed, MINI_COUNT_OF(filter_cases))].text;
  const char *text = (const char *)data;
  char out[2 * LONGEST_TEXT];
  int length = 0;
  if (choice == 0) {
    length = snprintf(out, sizeof out, "%s", known);
  } else if (choice == 1) {
    length = snprintf(out, sizeof out, "(%.*s)%s(%s)", (int)size, text,
                      joints[roll(&seed, MINI_COUNT_OF(joints))], known);
  } else {
    mini_range old = some_word(data, size, &seed);
    mini_range word = some_word((const uint8_t *)known, strlen(known), &seed);
    length =
        snprintf(out, sizeof out, "%.*s%.*s%.*s", (int)old.start, text, (int)mini_range_size(word),
                 known + word.start, (int)(size - old.stop), text + old.stop);
  }
  size = mini_min((size_t)length, room);
  memcpy(data, out, size);
  return size;
}
