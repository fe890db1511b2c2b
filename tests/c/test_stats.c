/* Zones and predicates, against brute force. */
#include <math.h>

#include "io/fetch.h"
#include "kernels/utf8.h"
#include "stats/number.h"
#include "stats/predicate.h"
#include "stats/statistics.h"
#include "stats/zone.h"
#include "support/kernel_aids.h"

enum { LONGEST = 80, POOL = 12 };

#define NUMBER(family, bytes) \
  { .kind = MINI_KIND_FIXED, .number = MINI_NUMBER_##family, .width = (bytes) }

static const mini_field types[] = {NUMBER(SIGNED, 1),
                                   NUMBER(SIGNED, 2),
                                   NUMBER(SIGNED, 4),
                                   NUMBER(SIGNED, 8),
                                   NUMBER(UNSIGNED, 1),
                                   NUMBER(UNSIGNED, 2),
                                   NUMBER(UNSIGNED, 4),
                                   NUMBER(UNSIGNED, 8),
                                   NUMBER(FLOAT, 2),
                                   NUMBER(FLOAT, 4),
                                   NUMBER(FLOAT, 8),
                                   NUMBER(DECIMAL, 16),
                                   NUMBER(DECIMAL, 32),
                                   NUMBER(NONE, 3),
                                   NUMBER(NONE, 70),
                                   {.kind = MINI_KIND_BOOL},
                                   {.kind = MINI_KIND_BINARY, .width = 4, .utf8 = true},
                                   {.kind = MINI_KIND_BINARY, .width = 8}};

typedef struct cell {
  uint8_t bytes[LONGEST];
  size_t size;
} cell;

/* Strings share long prefixes, and end in the bytes that are awkward to cut and raise. */
static cell draw_string(const mini_field *type, uint64_t *seed) {
  static const char *const letters[] = {"a",        "b",        "\x7f",
                                        "\xc3\xa9", "\xc2\xbf", "\xf4\x8f\xbf\xbf"};
  static const size_t sizes[] = {0, 1, 6, 7, 8, 9, 16, 62, 64, 65, 76};
  cell c = {.size = 0};
  size_t size = type->kind == MINI_KIND_FIXED ? type->width : sizes[draw(seed) % 11];
  uint32_t usual = draw(seed) % 3;
  while (c.size < size) {
    uint32_t pick = draw(seed) % 24 == 0 || c.size + 3 > size ? draw(seed) % 6 : 2 * usual;
    const char *letter = letters[pick];
    size_t width = type->utf8 ? strlen(letter) : 1;
    memcpy(c.bytes + c.size, type->utf8 ? letter : &"\0\1\xff\xfe\x80z"[pick], width);
    c.size += width;
  }
  return c;
}

static cell draw_cell(const mini_field *type, uint64_t *seed) {
  if (type->kind == MINI_KIND_BOOL) return (cell){{draw(seed) % 2}, 1};
  if (type->number == MINI_NUMBER_NONE) return draw_string(type, seed);
  /* The extremes, both zeros, NaNs and infinities all have a plain top and a uniform rest. */
  static const uint8_t tops[] = {0, 0x80, 0x7f, 0xff, 0x7c, 0xfc};
  cell c = {.size = type->width};
  draw_bytes(seed, c.bytes, c.size);
  if (draw(seed) % 3 == 0) return c;
  memset(c.bytes, draw(seed) % 3 ? 0 : 0xff, c.size);
  c.bytes[0] ^= draw(seed) % 4 == 0;
  c.bytes[c.size - 1] = tops[draw(seed) % 6];
  return c;
}

static double half_to_double(uint64_t bits) {
  uint64_t exponent = bits >> 10 & 31;
  uint64_t fraction = bits & 1023;
  double size = (double)(exponent ? (1024 + fraction) << (exponent - 1) : fraction) / (1 << 24);
  if (exponent == 31) size = fraction ? NAN : INFINITY;
  return bits >> 15 ? -size : size;
}

static mini_value value_of(const mini_field *type, const cell *c) {
  uint64_t bits = mini_load64(c->bytes) & mini_low_bits(8 * c->size);
  mini_value value = {.as_bytes = {c->bytes, c->size}, .kind = MINI_VALUE_BYTES};
  if (type->number == MINI_NUMBER_DECIMAL) value.kind = MINI_VALUE_DECIMAL;
  if (type->number == MINI_NUMBER_UNSIGNED) return (mini_value){MINI_VALUE_UINT, .as_uint = bits};
  if (type->number == MINI_NUMBER_SIGNED || type->kind == MINI_KIND_BOOL) {
    return (mini_value){MINI_VALUE_INT, .as_int = mini_sign_extend(bits, c->size)};
  }
  if (type->number != MINI_NUMBER_FLOAT) return value;
  float single = 0;
  memcpy(&single, c->bytes, sizeof single);
  value =
      (mini_value){MINI_VALUE_DOUBLE, .as_double = c->size == 2 ? half_to_double(bits) : single};
  if (c->size == 8) memcpy(&value.as_double, c->bytes, 8);
  return value;
}

static bool is_nan(const mini_value *v) {
  return v->kind == MINI_VALUE_DOUBLE && isnan(v->as_double);
}

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

/* For values of one kind, with NaN the greatest. */
static int plain_compare(const mini_value *a, const mini_value *b, bool signed_zeros) {
  if (a->kind == MINI_VALUE_INT) return THREE_WAY(a->as_int, b->as_int);
  if (a->kind == MINI_VALUE_UINT) return THREE_WAY(a->as_uint, b->as_uint);
  if (a->kind == MINI_VALUE_BYTES) return mini_compare_bytes(a->as_bytes, b->as_bytes);
  if (a->kind == MINI_VALUE_DECIMAL) {
    size_t i = a->as_bytes.size - 1;
    int result = THREE_WAY((int8_t)a->as_bytes.data[i], (int8_t)b->as_bytes.data[i]);
    while (result == 0 && i-- > 0) result = THREE_WAY(a->as_bytes.data[i], b->as_bytes.data[i]);
    return result;
  }
  if (is_nan(a) || is_nan(b)) return is_nan(a) - is_nan(b);
  int result = THREE_WAY(a->as_double, b->as_double);
  return result || !signed_zeros ? result : !signbit(a->as_double) - !signbit(b->as_double);
}

static bool holds(int32_t op, int order) {
  const bool results[] = {
      [MINI_EQUAL] = order == 0,
      [MINI_NOT_EQUAL] = order != 0,
      [MINI_LESS] = order<0, [MINI_LESS_EQUAL] = order <= 0, [MINI_GREATER] = order> 0,
      [MINI_GREATER_EQUAL] = order >= 0,
      [MINI_IN] = order == 0};
  return results[op];
}

/* Under the rules of any host. `row` is NULL for a null. */
static bool matches(const mini_predicate *p, const mini_value *row) {
  if (p->op >= MINI_IS_NULL) return (p->op == MINI_IS_NULL) == !row;
  for (size_t i = 0; row && i < p->value_count; i++) {
    if (holds(p->op, plain_compare(row, &p->values[i], false)) ||
        holds(p->op, plain_compare(row, &p->values[i], true)) ||
        (p->op == MINI_NOT_EQUAL && is_nan(row))) {
      return true;
    }
  }
  return false;
}

/* Rows drawn from a few values, in buffers with nothing behind them. */
typedef struct column {
  const mini_field *type;
  cell pool[256]; /* the first POOL have `values` */
  mini_value values[POOL];
  mini_field dictionary;
  mini_view plain;
  mini_view keys;
  mini_view items;
} column;

static mini_view lay_out(const column *c, const uint8_t *picks, size_t count) {
  const mini_field *type = c->type;
  uint8_t *data = exact_block(count * LONGEST);
  uint8_t *offsets = exact_block((count + 1) * type->width);
  size_t size = type->kind == MINI_KIND_BOOL ? mini_bytes_for_bits(count) : 0;
  for (size_t i = 0; i < count; i++) {
    const cell *value = &c->pool[picks[i]];
    if (type->kind == MINI_KIND_BOOL) {
      data[i / 8] |= (uint8_t)(value->bytes[0] << i % 8);
      continue;
    }
    memcpy(data + size, value->bytes, value->size);
    size += value->size;
    if (type->kind == MINI_KIND_BINARY)
      mini_store_uint(offsets + (i + 1) * type->width, type->width, size);
  }
  mini_view view = {
      .field = type, .length = count, .offsets = offsets, .data = exact_copy(data, size)};
  free(data);
  return view;
}

static void draw_column(column *c, const mini_field *type, uint64_t *seed, size_t rows) {
  c->type = type;
  bool small = type->number == MINI_NUMBER_DECIMAL && draw(seed) % 2;
  uint8_t every[POOL];
  for (size_t i = 0; i < POOL; i++) {
    c->pool[i] = draw_cell(type, seed);
    if (small) memset(c->pool[i].bytes + 8, c->pool[i].bytes[7] >> 7 ? 0xff : 0, type->width - 8);
    c->values[i] = value_of(type, &c->pool[i]);
    every[i] = (uint8_t)i;
  }
  size_t offset = draw(seed) % 11;
  size_t count = offset + rows;
  uint32_t common = 1 + draw(seed) % 4;
  uint32_t nulls = (const uint32_t[]){0, 10, 90, 100}[draw(seed) % 4];
  uint8_t *picks = exact_block(count);
  uint8_t *validity = exact_block(mini_bytes_for_bits(count));
  for (size_t i = 0; i < count; i++) {
    bool valid = draw(seed) % 100 >= nulls;
    picks[i] = (uint8_t)(draw(seed) % (valid && draw(seed) % count > 1 ? common : POOL));
    validity[i / 8] |= (uint8_t)(valid << i % 8);
  }
  mini_view whole = lay_out(c, picks, count);
  whole.validity = validity;
  c->plain = mini_view_slice(&whole, offset, rows);
  c->items = lay_out(c, every, POOL);
  c->dictionary =
      (mini_field){.kind = MINI_KIND_DICTIONARY, .width = 1, .children = (mini_field *)type};
  c->keys =
      (mini_view){&c->dictionary, rows, offset, validity, .data = picks, .children = &c->items};
}

static void free_column(column *c) {
  const void *blocks[] = {c->plain.data, c->plain.offsets, c->plain.validity,
                          c->items.data, c->items.offsets, c->keys.data};
  for (size_t i = 0; i < MINI_COUNT_OF(blocks); i++) free((void *)blocks[i]);
}

static const mini_value *row_of(const column *c, uint64_t row) {
  return mini_view_is_valid(&c->keys, row) ? &c->values[*mini_view_fixed(&c->keys, row)] : NULL;
}

static mini_buffer zones_of(mini_context *context, const mini_view *view, int pass) {
  mini_buffer zones = mini_buffer_empty(context);
  context->cpu = cpu_for_pass(pass);
  mini_rope rope = mini_rope_of(view);
  assert_int_equal(mini_zones_append(context, &rope, &zones), MINI_OK);
  return zones;
}

static void check_bound(const column *c, const mini_value *found, const mini_value *truth,
                        int outward) {
  if (!truth) {
    assert_int_equal(found->kind, MINI_VALUE_NONE);
  } else if (truth->as_bytes.size <= MINI_BOUND_BYTES) {
    assert_int_equal(found->kind, truth->kind);
    assert_int_equal(plain_compare(found, truth, true), 0);
  } else if (found->kind != MINI_VALUE_NONE || outward < 0) {
    assert_true(outward * plain_compare(found, truth, true) > 0);
    assert_true(found->as_bytes.size <= MINI_BOUND_BYTES);
    assert_true(!c->type->utf8 || mini_utf8_valid(0, found->as_bytes.data, found->as_bytes.size));
  }
}

/* Gives whether the bounds are exact. */
static bool check_summary(const column *c, mini_bytes zones, mini_arena *arena) {
  const mini_value *min = NULL;
  const mini_value *max = NULL;
  uint64_t nulls = 0;
  uint64_t nans = 0;
  for (uint64_t row = 0; row < c->plain.length; row++) {
    const mini_value *value = row_of(c, row);
    nulls += !value;
    nans += value && is_nan(value);
    if (!value || is_nan(value)) continue;
    if (!min || plain_compare(value, min, true) < 0) min = value;
    if (!max || plain_compare(value, max, true) > 0) max = value;
  }
  mini_column_statistics found;
  mini_error err;
  assert_int_equal(mini_zones_summarize(c->type, zones, arena, &found, &err), MINI_OK);
  assert_int_equal(found.values, c->plain.length);
  assert_int_equal(found.nulls, nulls);
  assert_int_equal(found.nans, nans);
  if (c->plain.length <= MINI_ZONE_VALUES || found.exact) {
    check_bound(c, &found.min, min, -1);
    check_bound(c, &found.max, max, 1);
    assert_int_equal(
        found.exact,
        min && max && mini_max(min->as_bytes.size, max->as_bytes.size) <= MINI_BOUND_BYTES);
  }
  return found.exact;
}

static void check_predicate(const column *c, const mini_predicate *p, mini_bytes zones, bool tight,
                            mini_arena *arena) {
  mini_zone_filter filter;
  mini_error err;
  mini_buffer excluded = mini_buffer_empty(arena->context);
  assert_int_equal(mini_zone_filter_prepare(p, c->type, arena, &filter, &err), MINI_OK);
  assert_int_equal(mini_zone_filter_exclude(&filter, zones, c->plain.length, &excluded, &err),
                   MINI_OK);
  const mini_range *ranges = (const mini_range *)excluded.data;
  for (size_t i = 0; i < excluded.size / sizeof *ranges; i++) {
    for (uint64_t row = ranges[i].start; row < ranges[i].stop; row++) {
      if (matches(p, row_of(c, row))) fail_msg("operator %d dropped row %" PRIu64, p->op, row);
    }
  }
  /* Exact bounds settle everything but equality. */
  if (tight && p->op != MINI_EQUAL && p->op != MINI_IN && excluded.size == 0) {
    uint64_t row = 0;
    while (row < c->plain.length && !matches(p, row_of(c, row))) row++;
    assert_true(row < c->plain.length);
  }
  mini_buffer_free(&excluded);
}

static void check_column(mini_context *context, const column *c, uint64_t *seed) {
  mini_arena arena = mini_arena_empty(context);
  mini_buffer zones = zones_of(context, &c->plain, (int)(draw(seed) % (uint32_t)cpu_passes()));
  mini_buffer others[] = {zones_of(context, &c->plain, 0), zones_of(context, &c->keys, 1)};
  for (size_t i = 0; i < MINI_COUNT_OF(others); i++) {
    assert_true(mini_bytes_equal(mini_buffer_bytes(&zones), mini_buffer_bytes(&others[i])));
    mini_buffer_free(&others[i]);
  }
  bool exact = check_summary(c, mini_buffer_bytes(&zones), &arena);
  for (int32_t op = MINI_EQUAL; op <= MINI_IS_NOT_NULL; op++) {
    size_t count = op == MINI_IN ? draw(seed) % 7 : op < MINI_IN;
    mini_predicate p = {.op = op, .values = &c->values[draw(seed) % 6], .value_count = count};
    check_predicate(c, &p, mini_buffer_bytes(&zones), exact && c->plain.length <= MINI_ZONE_VALUES,
                    &arena);
  }
  mini_error err;
  assert_int_equal(mini_zones_fold(c->type, &zones, &err), MINI_OK);
  assert_int_equal(check_summary(c, mini_buffer_bytes(&zones), &arena), exact);
  mini_buffer_free(&zones);
  mini_arena_free(&arena);
}

static void zones_agree_with_brute_force(void **state) {
  warn_of_missing_tiers();
  for (size_t type = 0; type < MINI_COUNT_OF(types); type++) {
    for (uint64_t round = 0; round < 200; round++) {
      uint64_t seed = 1000 * type + round;
      column c;
      draw_column(&c, &types[type], &seed,
                  round < 3 ? 17000 : 1 + draw(&seed) % (round % 2 ? 5 : 900));
      check_column(*state, &c, &seed);
      free_column(&c);
    }
  }
}

/* Large dictionaries are sieved. Zones that draw on few entries then have to be looked at again. */
static void many_entries_give_the_zones_of_their_values(void **state) {
  enum { ENTRIES = 250, ROWS = 5 * MINI_ZONE_VALUES + 100 };
  for (size_t type = 0; type < MINI_COUNT_OF(types); type++) {
    uint64_t seed = type;
    column c = {.type = &types[type]};
    uint8_t every[ENTRIES];
    for (size_t i = 0; i < ENTRIES; i++) {
      c.pool[i] = draw_cell(c.type, &seed);
      every[i] = (uint8_t)i;
    }
    uint8_t *picks = exact_block(ROWS);
    uint8_t *validity = exact_block(mini_bytes_for_bits(ROWS));
    for (size_t i = 0; i < ROWS; i++) {
      size_t zone = i / MINI_ZONE_VALUES;
      picks[i] = (uint8_t)(draw(&seed) % (zone % 2 ? zone : ENTRIES));
      validity[i / 8] |= (uint8_t)((draw(&seed) % 100 > 0) << i % 8);
    }
    c.plain = lay_out(&c, picks, ROWS);
    c.plain.validity = validity;
    c.items = lay_out(&c, every, ENTRIES);
    c.dictionary =
        (mini_field){.kind = MINI_KIND_DICTIONARY, .width = 1, .children = (mini_field *)c.type};
    c.keys = (mini_view){&c.dictionary, ROWS, 0, validity, .data = picks, .children = &c.items};
    mini_buffer wanted = zones_of(*state, &c.plain, 1);
    mini_buffer found = zones_of(*state, &c.keys, 1);
    assert_true(mini_bytes_equal(mini_buffer_bytes(&found), mini_buffer_bytes(&wanted)));
    mini_buffer_free(&wanted);
    mini_buffer_free(&found);
    free_column(&c);
  }
}

#define INT(n) ((mini_value){MINI_VALUE_INT, .as_int = (n)})
#define UINT(n) ((mini_value){MINI_VALUE_UINT, .as_uint = (n)})
#define DOUBLE(n) ((mini_value){MINI_VALUE_DOUBLE, .as_double = (n)})
#define DECIMAL(n, places) \
  ((mini_value){MINI_VALUE_DECIMAL, (places), .as_bytes = {(const uint8_t *)&(int64_t){(n)}, 8}})

static void numbers_of_all_kinds_compare_exactly(void **state) {
  (void)state;
  static const uint8_t lowest[32] = {[31] = 0x80}; /* -2^255 */
  const struct {
    int rank;
    mini_value value;
  } ladder[] = {{0, DOUBLE(-INFINITY)},
                {1, DECIMAL(-1, INT32_MIN)},
                {2, DOUBLE(-0x1p255)},
                {2, {MINI_VALUE_DECIMAL, .as_bytes = {lowest, 32}}},
                {3, INT(INT64_MIN)},
                {3, DOUBLE(-0x1p63)},
                {4, INT(INT64_MIN + 1)},
                {5, DECIMAL(-15, 1)},
                {5, DOUBLE(-1.5)},
                {6, INT(-1)},
                {7, DOUBLE(-0.0)},
                {7, UINT(0)},
                {7, DECIMAL(0, 9)},
                {8, DECIMAL(1, INT32_MAX)},
                {9, DECIMAL(4940656458412465441, 342)},
                {10, DOUBLE(0x1p-1074)},
                {11, DECIMAL(4940656458412465442, 342)},
                {12, DECIMAL(1, 1)},
                {12, DECIMAL(1000, 4)},
                {13, DOUBLE(0.1)},
                {14, INT(300)},
                {14, DECIMAL(3, -2)},
                {15, DOUBLE(0x1p53)},
                {16, INT(0x20000000000001)},
                {17, INT(INT64_MAX)},
                {18, DOUBLE(0x1p63)},
                {18, UINT((uint64_t)1 << 63)},
                {19, UINT(UINT64_MAX)},
                {20, DOUBLE(0x1p64)},
                {21, DECIMAL(1797693134862315708, -290)},
                {22, DOUBLE(0x1.fffffffffffffp1023)},
                {23, DECIMAL(1797693134862315709, -290)},
                {24, DOUBLE(INFINITY)},
                {25, DOUBLE(NAN)},
                {25, DOUBLE(-NAN)}};
  for (size_t i = 0; i < MINI_COUNT_OF(ladder); i++) {
    for (size_t j = 0; j < MINI_COUNT_OF(ladder); j++) {
      int order = mini_compare_numbers(&ladder[i].value, &ladder[j].value);
      if (THREE_WAY(order, 0) != THREE_WAY(ladder[i].rank, ladder[j].rank))
        fail_msg("%zu, %zu", i, j);
    }
  }
}

static void nonsense_is_refused(void **state) {
  const mini_field *number = &types[0];
  const mini_field *text = &types[MINI_COUNT_OF(types) - 1];
  const struct {
    const mini_field *field;
    int32_t op;
    mini_value value;
    const char *words;
  } cases[] = {{number, MINI_LESS, {.kind = MINI_VALUE_BYTES}, "holds numbers"},
               {text, MINI_IN, INT(1), "holds strings"},
               {number, MINI_EQUAL, {.kind = MINI_VALUE_NONE}, "IS NULL"},
               {number, MINI_EQUAL, {.kind = 99}, "unknown kind"},
               {number, MINI_EQUAL, {.kind = MINI_VALUE_DECIMAL}, "1 to 32"},
               {text, MINI_EQUAL, {MINI_VALUE_BYTES, .as_bytes = {NULL, 2}}, "are NULL"},
               {number, MINI_IS_NULL, INT(1), "no value"},
               {number, 0, INT(1), "operator"}};
  mini_arena arena = mini_arena_empty(*state);
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    mini_predicate p = {.op = cases[i].op, .values = &cases[i].value, .value_count = 1};
    mini_zone_filter filter;
    mini_error err;
    assert_int_equal(mini_zone_filter_prepare(&p, cases[i].field, &arena, &filter, &err),
                     MINI_INVALID_ARGUMENT);
    assert_non_null(strstr(err.message, cases[i].words));
  }
}

/* The example of docs/statistics.md. */
static void stored_bytes_are_stable_and_checked(void **state) {
  static const uint8_t stored[] = {0x13, 0x04, 0x01, 0xfe, 0xff, 0x2c, 0x01};
  const int16_t values[] = {7, 999, -2, 300};
  mini_view view = {&types[1], 4, .validity = (const uint8_t *)"\x0d",
                    .data = (const uint8_t *)values};
  mini_buffer zones = zones_of(*state, &view, 1);
  assert_true(mini_bytes_equal(mini_buffer_bytes(&zones), (mini_bytes){stored, sizeof stored}));
  mini_buffer_free(&zones);

  mini_zone_filter filter = {mini_order_of(view.field), MINI_IS_NULL, NULL, 0, 0};
  mini_error err;
  for (uint64_t rows = 3; rows <= 5; rows++) {
    for (size_t size = 0; size <= sizeof stored; size++) {
      assert_int_equal(
          mini_zone_filter_exclude(&filter, (mini_bytes){stored, size}, rows, &zones, &err),
          rows == 4 && size == sizeof stored ? MINI_OK : MINI_CORRUPT);
    }
  }
  const char *const impossible[] = {"\x10\x04\x05", "\x20\x04\x05", "\x40\x04\x01"};
  for (size_t i = 0; i < MINI_COUNT_OF(impossible); i++) {
    mini_bytes bytes = {(const uint8_t *)impossible[i], 3};
    assert_int_equal(mini_zone_filter_exclude(&filter, bytes, 4, &zones, &err), MINI_CORRUPT);
  }
}

static int make_context(void **state) {
  return mini_context_create(NULL, (mini_context **)state, NULL);
}

static int drop_context(void **state) {
  mini_context_release(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(zones_agree_with_brute_force),
      cmocka_unit_test(many_entries_give_the_zones_of_their_values),
      cmocka_unit_test(numbers_of_all_kinds_compare_exactly),
      cmocka_unit_test(nonsense_is_refused),
      cmocka_unit_test(stored_bytes_are_stable_and_checked),
  };
  return cmocka_run_group_tests(tests, make_context, drop_context);
}
