/* Casts of the host's batches. tests/python/test_stored_types.py has the encodings and the nesting.
 */
#include <stdlib.h>

#include <math.h>

#include "arrow/import.h"
#include "arrow/original.h"
#include "cast/cast.h"
#include "support/meta_aids.h"

typedef struct ArrowArray array;

static void keep_array(array *a) { a->release = NULL; }

static array *adopt(array *parent, array **children) {
  parent->children = children;
  while (children[parent->n_children]) parent->n_children++;
  return parent;
}

/* Literals without nulls, which live to the end of the block. */
#define ARRAY(count, ...)                                                        \
  (&(array){.length = (count),                                                   \
            .n_buffers = sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *), \
            .buffers = (const void *[]){__VA_ARGS__},                            \
            .release = keep_array})
#define WITH(parent, ...) adopt(parent, (array *[]){__VA_ARGS__, NULL})
#define BATCH(count, ...) WITH(ARRAY(count, NULL), __VA_ARGS__)
#define INTS(...) ((int32_t[]){__VA_ARGS__})

typedef struct result {
  meta_fixture *f;
  array piece;
  mini_view views[12];
} result;

static mini_status keep_piece(void *state, array *piece) {
  result *out = state;
  if (out->piece.release) out->piece.release(&out->piece);
  out->piece = *piece;
  return mini_view_import_array(out->f->root, &out->piece, out->views, &out->f->err);
}

/* Casts by the rules of an append, and keeps the last piece if all goes well. */
static mini_status append(result *out, node *target, node *given, array *batch) {
  meta_fixture *f = out->f;
  if (out->piece.release) out->piece.release(&out->piece);
  MINI_TRY(mini_schema_import(target, &f->arena, &f->root, &f->err));
  MINI_TRY(mini_schema_store_json(f->root, &f->arena));
  mini_cast *cast = NULL;
  MINI_TRY(mini_cast_create(f->context, f->root, given, MINI_CAST_LOSSLESS, &cast, &f->err));
  mini_status status = mini_cast_batch(cast, batch, 100, keep_piece, out, &f->err);
  mini_cast_free(cast);
  if (status != MINI_OK && out->piece.release) out->piece.release(&out->piece);
  return status;
}

typedef union number {
  int64_t whole[4];
  double real;
  float single;
} number;

#define WHOLE(n)                                                          \
  {                                                                       \
    .whole = {(n), (n) < 0 ? -1 : 0, (n) < 0 ? -1 : 0, (n) < 0 ? -1 : 0 } \
  }

static mini_status cast_number(result *out, const char *from, const number *value, const char *to) {
  return append(out, TABLE(LEAF(to, "x")), TABLE(LEAF(from, "x")), BATCH(1, ARRAY(1, NULL, value)));
}

static void numbers_that_stay_the_same(void **state) {
  static const struct {
    const char *from;
    number given;
    const char *to;
    number expected;
  } cases[] = {
      {"l", WHOLE(INT32_MIN), "i", WHOLE(INT32_MIN)},
      {"C", WHOLE(255), "s", WHOLE(255)},
      {"c", WHOLE(-1), "d:40,2,256", WHOLE(-100)},
      {"d:40,2,256", WHOLE(-100), "d:1,0,32", WHOLE(-1)},
      {"d:9,0", WHOLE(0), "d:9,100", WHOLE(0)},
      {"g", {.real = -0x1p63}, "l", WHOLE(INT64_MIN)},
      {"L", WHOLE(INT64_MIN), "f", {.single = 0x1p63F}},
      {"g", {.real = 0.5}, "f", {.single = 0.5F}},
      {"g", {.real = (double)INFINITY}, "f", {.single = INFINITY}},
      {"g", {.real = -65504}, "e", WHOLE(0xfbff)},
      {"g", {.real = 0x1p-24}, "e", WHOLE(1)},
      {"g", {.real = (double)NAN}, "e", WHOLE(0x7e00)},
      {"e", WHOLE(0x3e00), "g", {.real = 1.5}},
      {"tsn:", WHOLE(-3000), "tsu:", WHOLE(-3)},
      {"tss:UTC", WHOLE(2), "tsm:+01:00", WHOLE(2000)},
      {"tsm:", WHOLE(-86400000), "tdD", WHOLE(-1)},
      {"tdD", WHOLE(2), "tdm", WHOLE(172800000)},
      {"ttn", WHOLE(5000000000), "tts", WHOLE(5)},
      {"tDs", WHOLE(1), "tDn", WHOLE(1000000000)},
  };
  result out = {.f = *state};
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_OK(out.f, cast_number(&out, cases[i].from, &cases[i].given, cases[i].to));
    mini_bytes found = mini_view_bytes(out.views->children, 0);
    assert_memory_equal(found.data, &cases[i].expected, found.size);
  }
  out.piece.release(&out.piece);
}

static void numbers_that_would_change(void **state) {
  static const struct {
    const char *from;
    number given;
    const char *to;
  } cases[] = {
      {"l", WHOLE(2147483648), "i"},
      {"c", WHOLE(-1), "L"},
      {"L", WHOLE(-1), "l"},
      {"l", WHOLE(9007199254740993), "g"},
      {"l", WHOLE(INT64_MAX), "g"},
      {"g", {.real = 0x1p63}, "l"},
      {"g", {.real = 0.5}, "l"},
      {"g", {.real = (double)NAN}, "l"},
      {"g", {.real = 0.1}, "f"},
      {"g", {.real = 1e300}, "f"},
      {"i", WHOLE(2049), "e"},
      {"i", WHOLE(65536), "e"},
      {"i", WHOLE(10), "d:3,2"},
      {"d:9,2", WHOLE(101), "d:9,1"},
      {"d:9,0", WHOLE(1), "d:38,100"},
      {"d:9,1", WHOLE(5), "g"},
      {"tsn:", WHOLE(1), "tsu:"},
      {"tss:", WHOLE(INT64_MAX), "tsm:"},
      {"tss:", WHOLE(1), "tss:UTC"},
      {"tss:", WHOLE(1), "tdD"},
      {"tss:", WHOLE(1), "tdm"},
      {"l", WHOLE(1), "tDs"},
      {"b", WHOLE(1), "c"},
      {"l", WHOLE(1), "tiM"},
  };
  result out = {.f = *state};
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_FAILS(out.f, cast_number(&out, cases[i].from, &cases[i].given, cases[i].to),
                 MINI_INVALID_ARGUMENT, "row 100: field \"x\"");
  }
}

static void the_row_of_a_bad_value_is_found(void **state) {
  result out = {.f = *state};
  array *lists =
      WITH(ARRAY(5, NULL, INTS(0, 2, 2, 3, 5, 6)), ARRAY(6, NULL, INTS(1, 2, 3, 4, 500, 600)));
  ASSERT_FAILS(out.f,
               append(&out, TABLE(NEST("+l", "x", LEAF("c", "item"))),
                      TABLE(NEST("+l", "x", LEAF("i", "item"))), BATCH(5, lists)),
               MINI_INVALID_ARGUMENT,
               "row 103: field \"x.item\": a value of int32 does not fit int8");
}

static void columns_are_matched_by_name(void **state) {
  result out = {.f = *state};
  node *id = FLAGGED(0, LEAF("i", "id"));
  node *target = TABLE(id, NEST("+w:2", "v", LEAF("f", "item")), DICT("c", "d", LEAF("u", "")));
  array *seven = ARRAY(1, NULL, INTS(7));
  array *null = ARRAY(1, "", INTS(7));
  null->null_count = 1;
  ASSERT_OK(out.f, append(&out, target, TABLE(LEAF("i", "d"), id), BATCH(1, null, seven)));
  const mini_view *columns = out.views->children;
  assert_ptr_equal(columns[0].data, seven->buffers[1]);
  assert_false(mini_view_is_valid(&columns[1], 0) || mini_view_is_valid(&columns[2], 0));
  const struct {
    node *given;
    const char *words;
  } cases[] = {{TABLE(LEAF("i", "d"), LEAF("i", "v")), "\"id\": the batch lacks it"},
               {TABLE(id, LEAF("i", "more")), "\"more\": the batch has it, but the schema"},
               {TABLE(id, id), "\"id\": its name is repeated"},
               {TABLE(id, LEAF("i", "v")), "row 100: field \"v\": the batch has int32"}};
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_FAILS(out.f, append(&out, target, cases[i].given, BATCH(1, seven, seven)),
                 MINI_INVALID_ARGUMENT, cases[i].words);
  }
}

static void malformed_arrays_are_refused(void **state) {
  result out = {.f = *state};
  node *item = LEAF("i", "item");
  node *list = NEST("+L", "x", item);
  node *runs = NEST("+r", "x", LEAF("i", "ends"), item);
  array *two = ARRAY(2, NULL, INTS(1, 2));
  array *keys = ARRAY(2, NULL, INTS(0, -1));
  keys->dictionary = two;
  const struct {
    node *target;
    node *given;
    array *column;
    const char *words;
  } cases[] = {
      {list, NEST("+l", "x", item), WITH(ARRAY(2, NULL, INTS(0, 2, 1)), two), "outside its items"},
      {list, NEST("+vl", "x", item), WITH(ARRAY(2, NULL, INTS(0, 1), INTS(1, -1)), two), "outside"},
      {list, NEST("+w:2", "x", item), WITH(ARRAY(2, NULL), two), "outside its items"},
      {LEAF("U", "x"), LEAF("u", "x"), ARRAY(2, NULL, INTS(0, 9, 2), "ab"), "outside its buffer"},
      {LEAF("l", "x"), LEAF("i", "x"), ARRAY(1, NULL, INTS(0)), "fewer values"},
      {LEAF("i", "x"), DICT("i", "x", item), keys, "a key outside"},
      {LEAF("i", "x"), runs, WITH(&(array){.length = 2}, ARRAY(1, NULL, INTS(1)), two), "too soon"},
      {LEAF("i", "x"), runs, WITH(&(array){.length = 2}, ARRAY(1, NULL, INTS(-1)), two),
       "negative"},
      {LEAF("i", "x"), runs, WITH(&(array){.length = 2}, two, ARRAY(1, NULL, INTS(5))), "fewer"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_FAILS(
        out.f,
        append(&out, TABLE(cases[i].target), TABLE(cases[i].given), BATCH(2, cases[i].column)),
        MINI_INVALID_ARGUMENT, cases[i].words);
  }
}

static void any_allocation_may_fail(void **state) {
  result out = {.f = *state};
  node *json = TAGGED(LEAF("u", "j"), "ARROW:extension:name", "arrow.json");
  node *target = TABLE(json, DICT("c", "d", LEAF("vu", "")), LEAF("tin", "missing"));
  array *texts = ARRAY(3, NULL, INTS(0, 2, 9, 11), "[]{\"a\":1}[]");
  mini_status status = MINI_NO_MEMORY;
  for (uint64_t call = 1; status == MINI_NO_MEMORY; call++) {
    mini_arena_free(&out.f->arena);
    out.f->fail_at = out.f->allocations + call;
    status = append(&out, target, TABLE(json, LEAF("u", "d")), BATCH(3, texts, texts));
  }
  ASSERT_OK(out.f, status);
  if (!out.views->children) abort(); /* which the analyser cannot learn from an assertion */
  assert_true(mini_bytes_equal(mini_view_bytes(out.views->children, 2), BYTES("\x80\0\0\0")));
  assert_memory_equal(out.views->children[1].data, "\0\1\0", 3);
  out.piece.release(&out.piece);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      META_TEST(numbers_that_stay_the_same),      META_TEST(numbers_that_would_change),
      META_TEST(the_row_of_a_bad_value_is_found), META_TEST(columns_are_matched_by_name),
      META_TEST(malformed_arrays_are_refused),    META_TEST(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
