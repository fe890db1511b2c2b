/* Filters without a file: the language, its errors and limits, and the builder. */
#include <math.h>

#include "arrow/schema.h"
#include "filter/filter.h"
#include "support/checks.h"
#include "support/filter_cases.h"
#include "support/kernel_aids.h"
#include "support/table_filtered.h"

static filtered_table *table;
static mini_context *context;

static mini_filter *parse(const char *text, uint32_t flags) {
  mini_filter *filter = NULL;
  if (mini_filter_parse(context, text, flags, &filter, last_error()) != MINI_OK) {
    fail_msg("%.200s: %s", text, last_error()->message);
  }
  return filter;
}

static char *text_of(const mini_filter *filter) {
  size_t size = mini_filter_print(filter, NULL, 0);
  char *text = must_allocate(size + 1);
  assert_int_equal(mini_filter_print(filter, text, size + 1), size);
  return text;
}

/* Checks that the filter, and its printed form, keep the plain rows that `truths` marks with
 * `mark`, and the same of the other rows in every way. It releases the filter. */
static void check_rows(mini_filter *filter, const char *truths, char mark) {
  char *text = text_of(filter);
  mini_filter *again = parse(text, mini_filter_flags(filter));
  row_bits first;
  for (unsigned way = 0; way < WAYS; way++) {
    row_bits found;
    context->cpu = cpu_for_pass((int)way % cpu_passes());
    mini_status status = filtered_table_apply(table, way % 3 ? again : filter, context, way,
                                              FILTERED_ROWS, &found, last_error());
    if (status != MINI_OK) fail_msg("%.200s: %s", text, last_error()->message);
    if (way == 0) first = found;
    if (memcmp(&first, &found, sizeof found) != 0) fail_msg("%.200s differs in way %u", text, way);
  }
  assert_int_equal(strlen(truths), PLAIN_ROWS);
  for (size_t row = 0; row < PLAIN_ROWS; row++) {
    if (row_is_set(&first, row) != (truths[row] == mark))
      fail_msg("%.200s is wrong in row %zu\n", text, row);
  }
  free(text);
  mini_filter_release(again);
  mini_filter_release(filter);
}

static void check_truths(const char *text, uint32_t flags, const char *truths) {
  char other[300];
  check_rows(parse(text, flags), truths, '1');
  if (strchr(text, ';') || strstr(text, "where")) return;
  (void)snprintf(other, sizeof other, "NOT (%s)", text);
  check_rows(parse(other, flags), truths, '0');
  (void)snprintf(other, sizeof other, "(%s) IS NULL", text);
  check_rows(parse(other, flags), truths, '-');
}

static void each_form_gives_its_rows(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(filter_cases); i++) {
    check_truths(filter_cases[i].text, 0, filter_cases[i].truths);
  }
}

static void nan_can_be_unordered(void **state) {
  (void)state;
  static const filter_case cases[] = {{"f > 1", "0001100-"},
                                      {"f >= -1e99", "1111100-"},
                                      {"f != 0", "1011111-"},
                                      {"f = CAST('nan' AS float)", "0000000-"},
                                      {"i < CAST('nan' AS float)", "0000000-"},
                                      {"f IN (0, CAST('nan' AS float))", "0100000-"},
                                      {"d = d", "1111001-"},
                                      {"d != d", "0000110-"},
                                      {"d > i", "1101001-"},
                                      {"d * 1 > 0", "1001001-"},
                                      {"isnan(f)", "0000001-"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    check_truths(cases[i].text, MINI_FILTER_UNORDERED_NAN, cases[i].truths);
  }
}

static mini_status try_text(const char *text, uint32_t flags, unsigned way, mini_error *err) {
  mini_filter *filter = NULL;
  row_bits found;
  MINI_TRY(mini_filter_parse(context, text, flags, &filter, err));
  mini_status status =
      filtered_table_apply(table, filter, context, way, FILTERED_ROWS, &found, err);
  mini_filter_release(filter);
  return status;
}

static void arithmetic_fails_only_in_undecided_rows(void **state) {
  (void)state;
  check_rows(parse("10 / i > 1 AND i != 0", 0), "00011000", '1');
  check_rows(parse("i = 0 OR 10 % i = 0", 0), "01111000", '1');
  check_rows(parse("NOT (10 / i > 1 AND i != 0)", 0), "11100110", '1');
  check_rows(parse("(10 / i > 1 AND b) AND i + i != 0", 0), "00010000", '1');
  check_rows(parse("1 / 0 = 1 AND i > 200", 0), "00000000", '1');
  check_rows(parse("huge + 1 = 2 AND huge BETWEEN -1e30 AND 1e30", 0), "00100000", '1');
  for (unsigned way = 0; way < WAYS; way++) {
    FAILS(MINI_INVALID_ARGUMENT, "position 4: division by zero", try_text, "10 / i > 1", 0, way);
    FAILS(MINI_INVALID_ARGUMENT, "division by zero", try_text, "10 % i > 1 OR i > 0", 0, way);
    FAILS(MINI_INVALID_ARGUMENT, "division by zero", try_text, "1 / 0 IS NULL", 0, way);
    FAILS(MINI_INVALID_ARGUMENT, "position 11: the arithmetic overflows", try_text,
          "big * big * big > 0", 0, way);
    FAILS(MINI_INVALID_ARGUMENT, "overflows", try_text, "price + price < 0", 0, way);
  }
}

static void bad_filters_name_their_cause(void **state) {
  (void)state;
  enum { BAD = MINI_INVALID_ARGUMENT, LACKED = MINI_UNSUPPORTED };
  static const struct {
    const char *text;
    mini_status status;
    const char *words;
  } cases[] = {
      {" ", BAD, "the text is empty"},
      {"i > 0 AND prize = 1", BAD,
       "position 11: there is no column `prize`; the nearest is `price`"},
      {"s = '\xc3\xaf' AND nope", BAD, "position 13: there is no column"},
      {"`S` = 'a'", BAD, "the nearest is `s`"},
      {"Twin = 1", BAD, "2 columns are named `Twin` in other cases"},
      {"p.y = 1", BAD, "position 3: `p` has no member `y`; the nearest is `x`"},
      {"i.x = 1", BAD, "`i` is not a struct"},
      {"tags.x = 'a'", LACKED, "is a list"},
      {"column('tags.x') = 'a'", LACKED, "is a list"},
      {"tags[1] = 'a'", LACKED, "position 6: a subscript"},
      {"Mixed Case = 1", LACKED, "needs backticks"},
      {"First Name = 1", BAD, "needs backticks"},
      {"s = \"t\"", BAD, "position 5: \"t\" could be a string or a column"},
      {"s IN ('a', \"kind\")", BAD, "could be a string or a column"},
      {"'kind' != 'a'", BAD, "position 1: 'kind' is a string, so this tests no column"},
      {"'kind' NOT IN ('a')", BAD, "write `kind` for the column"},
      {"'kind' IS NOT NULL", BAD, "tests no column"},
      {"'kind' NOT LIKE 'a%'", BAD, "tests no column"},
      {"'kind' BETWEEN 'a' AND 'z'", BAD, "tests no column"},
      {"i = '1'", BAD,
       "position 5: type mismatch: cannot compare i, an integer, with '1', a string"},
      {"s IN ('a', 1)", BAD, "position 12: type mismatch"},
      {"i < s", BAD, "type mismatch"},
      {"b = 1", BAD, "TRUE or FALSE"},
      {"(i > 1) = 1", BAD, "type mismatch"},
      {"day > 2024-02-29", BAD, "put a date in single quotes"},
      {"i", BAD, "a condition is needed"},
      {"i + 1 AND b", BAD, "a condition is needed"},
      {"tags = 'a'", LACKED, "array_has"},
      {"p = 1", LACKED, "can only be tested for NULL"},
      {"rank < 2", LACKED, "with IN"},
      {"s + 1 = 2", BAD, "+ needs numbers, but s is a string"},
      {"at - at > 1", LACKED, "- needs numbers"},
      {"i LIKE 'a'", BAD, "LIKE needs strings"},
      {"s LIKE t", LACKED, "needs a literal"},
      {"s LIKE 'a\\'", BAD, "ends in its escape character"},
      {"s LIKE 'a' ESCAPE 'ab'", BAD, "one character"},
      {"lower(s) = 'a'", LACKED, "position 1: the function lower is not supported"},
      {"date(at) = '2024-01-01'", LACKED, "the function date"},
      {"isnan(f, d)", BAD, "isnan takes 1 argument, but was given 2"},
      {"array_has(i, 1)", BAD, "a column of lists"},
      {"array_has_any(tags, 'a')", LACKED, "needs a list of literals"},
      {"i = [1]", LACKED, "cannot take a list"},
      {"i IN (n)", LACKED, "only literals"},
      {"i IN (SELECT 1)", LACKED, "SELECT is not supported"},
      {"s NOT ILIKE 'a'", LACKED, "position 7: ILIKE is not supported"},
      {"CASE WHEN b THEN c END", LACKED, "CASE is not supported"},
      {"b LIMIT 1", LACKED, "LIMIT is not supported"},
      {"day = '2023-02-29'", BAD, "position 7: '2023-02-29' is not a valid date"},
      {"at = '2024-02-29 25:00'", BAD, "not a valid timestamp"},
      {"at = '2024-02-29 12:00Z'", BAD, "both need a zone"},
      {"tokyo > '2024-02-29'", BAD, "Asia/Tokyo, whose rules are not known here"},
      {"at = east", BAD, "type mismatch"},
      {"took > interval '1' month", BAD, "position 17: '1 month' is not a valid duration"},
      {"took > interval 2 years", BAD, "in one unit up to days"},
      {"id = 'abc'", BAD, "not a valid UUID"},
      {"i = CAST(1.5 AS int)", BAD, "position 5: the cast to int would change the value 1.5"},
      {"i = CAST(128 AS tinyint)", BAD, "would change"},
      {"f = CAST(16777217 AS float)", BAD, "would change"},
      {"f = CAST(1e-50 AS float)", BAD, "would change"},
      {"price = decimal(3,1) '1.25'", BAD, "would change"},
      {"price = decimal(3,1) '100'", BAD, "would change"},
      {"at = timestamp(0) '2024-02-29 12:00:00.5'", BAD, "would change"},
      {"day = CAST('2024-02-29 12:00' AS date)", BAD, "would change"},
      {"i = CAST(n AS int)", LACKED, "CAST takes only a literal"},
      {"s = CAST(1 AS string)", LACKED, "cannot be cast"},
      {"i = CAST(1 AS money)", LACKED, "the type money"},
      {"b && c", LACKED, "position 3: && is not supported: write AND"},
      {"b || c", LACKED, "write OR"},
      {"!b", LACKED, "write NOT"},
      {"i::int = 1", LACKED, "position 2: :: is not supported"},
      {"i = '1'::int", LACKED, ":: is not supported"},
      {"i & 1 = 1", LACKED, "& is not supported"},
      {"i | 1 = 1", LACKED, "| is not supported"},
      {"i ^ 1 = 1", LACKED, "^ is not supported"},
      {"i << 1 = 2", LACKED, "<< is not supported"},
      {"i <=> 1", LACKED, "<=> is not supported"},
      {"s ~ 'a'", LACKED, "~ is not supported"},
      {"s !~ 'a'", LACKED, "!~ is not supported"},
      {"s ->> 'a' = 'b'", LACKED, "-> is not supported"},
      {"s @> ['a']", LACKED, "@> is not supported"},
      {"['a'] <@ s", LACKED, "<@ is not supported"},
      {"i = ?", LACKED, "placeholders"},
      {"i NOTNULL", LACKED, "NOTNULL is not supported"},
      {"i !== 1", BAD, "write !="},
      {"i => 1", BAD, "write >="},
      {"i > 1 --1", LACKED, "comments"},
      {"s = \xe2\x80\x98"
       "a\xe2\x80\x99",
       BAD, "typographic"},
      {"i = \xe2\x88\x92"
       "1",
       BAD, "plain minus"},
      {"i = @x", BAD, "unexpected character @"},
      {"s = 'a\xff'", BAD, "position 7: the text is not UTF-8"},
      {"s = 'it's'", BAD, "found s"},
      {"s = 'a", BAD, "position 5: the quote ' is never closed"},
      {"raw = X'f'", BAD, "two hexadecimal digits"},
      {"i = 0x1f", BAD, "0x1f is not a number"},
      {"i = 1,000", BAD, "found ,"},
      {"i = 1e99999999999", BAD, "out of range"},
      {"0 < i < 5", BAD, "position 7: comparisons cannot be chained"},
      {"(i = 1", BAD, "expected ), but the text ends"},
      {"i = 1)", BAD, "found )"},
      {"i = 1 AND", BAD, "expected a column or a value"},
      {"i IS 1", BAD, "NULL, TRUE, FALSE or DISTINCT FROM"},
      {"i = 1; i = 2", BAD, "after the semicolon"},
      {"FALSE AND nope", BAD, "no column"}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    FAILS(cases[i].status, cases[i].words, try_text, cases[i].text, 0, 0);
  }
  FAILS(BAD, "position 5: \"a\" in double quotes", try_text, "s = \"a\"", MINI_FILTER_STRICT_QUOTES,
        0);
  SUCCEEDS(try_text, "\"s\" = 'a'", MINI_FILTER_STRICT_QUOTES, 0);
}

/* `before` so many times, then `middle`, then `after` so many times, in which %d counts. */
static char *repeated(const char *before, const char *middle, const char *after, int times) {
  size_t room = (size_t)times * (strlen(before) + strlen(after) + 12) + strlen(middle) + 2;
  char *text = must_allocate(room);
  size_t size = 0;
  for (int i = 0; i < times; i++) size += (size_t)snprintf(text + size, room - size, "%s", before);
  size += (size_t)snprintf(text + size, room - size, "%s", middle);
  const char *mark = strstr(after, "%d");
  for (int i = 0; i < times; i++) {
    size += (size_t)(mark ? snprintf(text + size, room - size, "%.*s%d%s", (int)(mark - after),
                                     after, i, mark + 2)
                          : snprintf(text + size, room - size, "%s", after));
  }
  return text;
}

static void check_repeated(const char *before, const char *middle, const char *after, int times,
                           mini_status status) {
  char *text = repeated(before, middle, after, times);
  FAILS(status, status == MINI_OK ? "" : "levels of nesting", try_text, text, 0, 0);
  if (status == MINI_OK && times < MINI_FILTER_MAX_DEPTH) {
    mini_filter *filter = parse(text, 0);
    char *printed = text_of(filter);
    SUCCEEDS(try_text, printed, 0, 0);
    free(printed);
    mini_filter_release(filter);
  }
  free(text);
}

static void nesting_is_limited_and_chains_are_not(void **state) {
  (void)state;
  const int deepest = MINI_FILTER_MAX_DEPTH - 2;
  check_repeated("", "i = 1", " OR n = %d", 10000, MINI_OK);
  check_repeated("(", "i = 1", " AND n != %d)", 10000, MINI_OK);
  check_repeated("(", "b", ")", 100000, MINI_OK);
  check_repeated("NOT ", "i = 1", "", deepest, MINI_OK);
  check_repeated("NOT ", "i = 1", "", deepest + 1, MINI_LIMIT);
  check_repeated("n + (", "i", ")", 100000, MINI_LIMIT);
  check_repeated("", "0 < i", " + n", deepest, MINI_OK);
  check_repeated("", "0 < i", " + n", 100000, MINI_LIMIT);
  check_repeated("b AND (c OR (", "i = 1", "))", deepest / 2, MINI_OK);
  check_repeated("CAST(", "TRUE", " AS bool)", 100000, MINI_LIMIT);
  check_repeated("(", "b", " = c)", 60, MINI_LIMIT);
}

static mini_filter *finish(mini_filter_builder *b, mini_expr condition) {
  mini_filter *filter = NULL;
  SUCCEEDS(mini_filter_builder_finish, b, condition, &filter);
  return filter;
}

static mini_filter_builder *begin(void) {
  mini_filter_builder *b = NULL;
  SUCCEEDS(mini_filter_builder_create, context, 0, &b);
  return b;
}

static void check_value(const char *column, int32_t op, mini_value value, const char *truths) {
  mini_filter_builder *b = begin();
  mini_expr condition =
      mini_expr_binary(b, op, mini_expr_column(b, column), mini_expr_value(b, &value));
  check_rows(finish(b, condition), truths, '1');
}

#define INT_VALUE(type, value, places) \
  (mini_value) { .kind = MINI_VALUE_##type, .as_int = (value), .scale = (places) }
#define DOUBLE_VALUE(value) \
  (mini_value) { .kind = MINI_VALUE_DOUBLE, .as_double = (value) }
#define BYTES_VALUE(type, text, places)                                                 \
  (mini_value) {                                                                        \
    .kind = MINI_VALUE_##type, .as_bytes = {(const uint8_t *)(text), sizeof(text) - 1}, \
    .scale = (places)                                                                   \
  }

static void values_are_given_by_calls(void **state) {
  (void)state;
  check_value("big", MINI_EQUAL, INT_VALUE(INT, INT64_MIN, 0), "10000000");
  check_value("u", MINI_EQUAL, (mini_value){.kind = MINI_VALUE_UINT, .as_uint = UINT64_MAX},
              "00001000");
  check_value("price", MINI_EQUAL, DOUBLE_VALUE(0.1), "10000000");
  check_value("f", MINI_EQUAL, DOUBLE_VALUE((double)0.1F), "10000000");
  check_value("d", MINI_EQUAL, DOUBLE_VALUE(NAN), "00001100");
  check_value("f", MINI_LESS_EQUAL, DOUBLE_VALUE(-INFINITY), "00000100");
  check_value("d", MINI_GREATER, DOUBLE_VALUE(5e-324), "10011110");
  check_value("price", MINI_EQUAL, BYTES_VALUE(DECIMAL, "\xf6", 3), "01000000");
  check_value("b", MINI_EQUAL, INT_VALUE(BOOL, 7, 0), "10010010");
  check_value("s", MINI_EQUAL, BYTES_VALUE(STRING, "it's", 0), "00000100");
  check_value("s", MINI_LESS, BYTES_VALUE(STRING, "a\0", 0), "11000000");
  check_value("id", MINI_EQUAL, BYTES_VALUE(BYTES, "0123456789abcdef", 0), "10000000");
  check_value("day", MINI_EQUAL, BYTES_VALUE(STRING, "1970-01-02", 0), "00000001");
  check_value("day", MINI_EQUAL, INT_VALUE(DATE, -719528, 0), "00000100");
  check_value("at", MINI_EQUAL, INT_VALUE(TIMESTAMP, -1000000, 9), "01000000");
  check_value("at", MINI_GREATER, INT_VALUE(TIMESTAMP, INT64_MIN, 0), "11111011");
  check_value("tokyo", MINI_EQUAL, INT_VALUE(INSTANT, 1709208000, 0), "00100000");
  check_value("clock", MINI_EQUAL, INT_VALUE(TIME, 43200, 0), "01000000");
  check_value("took", MINI_EQUAL, INT_VALUE(DURATION, -15, 1), "00100000");
  check_value("p.x", MINI_IS_DISTINCT, (mini_value){.kind = MINI_VALUE_NONE}, "11001101");
}

static void long_chains_and_lists_are_built_by_calls(void **state) {
  (void)state;
  enum { COUNT = 3000 };
  mini_filter_builder *b = begin();
  mini_expr x = mini_expr_member(b, mini_expr_column(b, "p"), "x");
  mini_expr chain = mini_expr_apply(b, MINI_OR, NULL, 0);
  mini_value *values = must_allocate(COUNT * sizeof *values);
  for (int i = 0; i < COUNT; i++) {
    chain = mini_expr_binary(b, MINI_OR,
                             mini_expr_binary(b, MINI_EQUAL, x, mini_expr_int(b, 2 * i)), chain);
    values[i] = INT_VALUE(INT, (int64_t)i * 1000000007, 0);
  }
  mini_expr in =
      mini_expr_binary(b, MINI_IN, mini_expr_column(b, "big"), mini_expr_list(b, values, COUNT));
  free(values);
  mini_expr parts[] = {chain, in, mini_expr_parse(b, "i = 2")};
  check_rows(finish(b, mini_expr_apply(b, MINI_OR, parts, 3)), "01101101", '1');
}

static void check_refused(mini_filter_builder *b, mini_expr condition, mini_status status,
                          const char *words) {
  mini_filter *filter = NULL;
  mini_expr later = mini_expr_unary(b, MINI_NOT, condition);
  FAILS(status, words, mini_filter_builder_finish, b, later, &filter);
  assert_null(filter);
}

static void a_builder_keeps_its_first_failure(void **state) {
  (void)state;
  mini_filter_builder *b = begin();
  check_refused(b, mini_expr_column(b, NULL), MINI_INVALID_ARGUMENT, "a name is NULL");
  b = begin();
  check_refused(b, 7, MINI_INVALID_ARGUMENT, "not an expression of this builder");
  b = begin();
  check_refused(b, mini_expr_unary(b, 99, mini_expr_int(b, 1)), MINI_UNSUPPORTED, "operator 99");
  b = begin();
  check_refused(b, mini_expr_unary(b, MINI_LESS, mini_expr_int(b, 1)), MINI_INVALID_ARGUMENT,
                "takes 2");
  b = begin();
  check_refused(b, mini_expr_string(b, "\xff", 1), MINI_INVALID_ARGUMENT, "not valid UTF-8");
  b = begin();
  check_refused(b, mini_expr_value(b, &INT_VALUE(TIME, 1, 10)), MINI_INVALID_ARGUMENT,
                "scale is 10");
  b = begin();
  check_refused(b, mini_expr_member(b, mini_expr_double(b, 1), "x"), MINI_INVALID_ARGUMENT,
                "only a column");
  b = begin();
  check_refused(b, mini_expr_list(b, NULL, (size_t)MINI_FILTER_MAX_VALUES + 1), MINI_LIMIT,
                "values in lists");
  b = begin();
  mini_expr doubled = mini_expr_column(b, "b");
  for (int i = 0; i < 64; i++) doubled = mini_expr_binary(b, MINI_AND, doubled, doubled);
  check_refused(b, doubled, MINI_LIMIT, "terms");
  mini_filter_builder_discard(begin());
  FAILS(MINI_INVALID_ARGUMENT, "unknown flags", mini_filter_builder_create, NULL, 4, &b);
}

static void a_filter_is_checked_and_printed(void **state) {
  (void)state;
  struct ArrowSchema schema;
  assert_int_equal(mini_schema_export(context, filtered_table_schema(table), &schema), MINI_OK);
  uint8_t used[64];
  mini_filter *filter = parse("N>1 and not P['x'] in(1,2.50)", 0);
  SUCCEEDS(mini_filter_check, filter, &schema, used);
  for (int64_t i = 0; i < schema.n_children; i++) {
    const char *name = schema.children[i]->name;
    assert_int_equal(used[i], strcmp(name, "n") == 0 || strcmp(name, "p") == 0);
  }
  char text[64];
  assert_int_equal(mini_filter_print(filter, text, 8), 37);
  assert_string_equal(text, "(N > 1)");
  mini_filter_print(filter, text, sizeof text);
  assert_string_equal(text, "(N > 1) AND (NOT (P.`x` IN (1, 2.5)))");
  mini_filter_release(filter);
  filter = parse("n = 'a'", 0);
  FAILS(MINI_INVALID_ARGUMENT, "type mismatch", mini_filter_check, filter, &schema, NULL);
  mini_filter_release(filter);
  schema.release(&schema);
}

static const char *starved_text;

static mini_status parse_and_apply(mini_context *starved) {
  mini_filter *filter = NULL;
  mini_error err;
  row_bits found;
  MINI_TRY(mini_filter_parse(starved, starved_text, 0, &filter, &err));
  mini_status status =
      filtered_table_apply(table, filter, starved, WAY_ZONES, FILTERED_ROWS, &found, &err);
  mini_filter_release(filter);
  return status;
}

/* An arena allocates only now and then, so padding of each length moves that to each of its uses.
 */
static void every_allocation_may_fail(void **state) {
  (void)state;
  uint64_t failures = 0;
  for (size_t i = 0; i < COUNT_OF(filter_cases); i++) {
    if (strchr(filter_cases[i].text, ';') || strstr(filter_cases[i].text, "where")) continue;
    for (int padding = 0; padding < 480; padding += 48) {
      char text[1000];
      (void)snprintf(text, sizeof text, "t = '%*s' OR (%s) AND (i = 0 OR 10 / i > 1)", padding, "",
                     filter_cases[i].text);
      starved_text = text;
      failures += starve(parse_and_apply);
    }
  }
  starved_text = NULL;
  assert_true(failures > 10000);
}

int main(void) {
  table = filtered_table_create();
  if (mini_context_create(NULL, &context, NULL) != MINI_OK) return 1;
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_form_gives_its_rows),
                                     cmocka_unit_test(nan_can_be_unordered),
                                     cmocka_unit_test(arithmetic_fails_only_in_undecided_rows),
                                     cmocka_unit_test(bad_filters_name_their_cause),
                                     cmocka_unit_test(nesting_is_limited_and_chains_are_not),
                                     cmocka_unit_test(values_are_given_by_calls),
                                     cmocka_unit_test(long_chains_and_lists_are_built_by_calls),
                                     cmocka_unit_test(a_builder_keeps_its_first_failure),
                                     cmocka_unit_test(a_filter_is_checked_and_printed),
                                     cmocka_unit_test(every_allocation_may_fail)};
  int failed = cmocka_run_group_tests(tests, NULL, NULL);
  mini_context_release(context);
  filtered_table_free(table);
  return failed;
}
