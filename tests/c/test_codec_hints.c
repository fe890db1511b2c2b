#include "choice/hints.h"
#include "support/codec_aids.h"

static void options_are_parsed(void **state) {
  bench *b = *state;
  const char *options[][2] = {{"structural-encoding", "FullZip"},
                              {"compression", "zstd"},
                              {"compression-level", "-3"},
                              {"bss", "off"},
                              {"rle-threshold", "0.25"},
                              {"dict-divisor", "7"},
                              {"dict-size-ratio", "5e-1"},
                              {"dict-values-compression", "lz4"},
                              {"dict-values-compression-level", "+9"},
                              {"minichunk-size", "131072"}};
  mini_hints hints = {0};
  for (size_t i = 0; i < MINI_COUNT_OF(options); i++) {
    OK(mini_hints_set(&hints, options[i][0], options[i][1], &b->err));
  }
  assert_int_equal(hints.layout, MINI_WANT_FULLZIP);
  assert_int_equal(hints.compression, MINI_COMPRESSION_ZSTD);
  assert_int_equal(hints.compression_level, -3);
  assert_int_equal(hints.split, MINI_SWITCH_OFF);
  assert_true(hints.has_rle_threshold && hints.rle_threshold == 0.25);
  assert_int_equal(hints.dictionary_divisor, 7);
  assert_true(hints.dictionary_size_ratio == 0.5);
  assert_int_equal(hints.dictionary_compression, MINI_COMPRESSION_LZ4);
  assert_int_equal(hints.dictionary_compression_level, 9);
  assert_int_equal(hints.chunk_bytes, 131072);
}

static void bad_options_are_refused(void **state) {
  bench *b = *state;
  const char *options[][2] = {{"colour", "red"},
                              {"compression", "zstd2"},
                              {"dict-values-compression", "fsst"},
                              {"compression-level", "99999999999999999999"},
                              {"compression-level", ""},
                              {"rle-threshold", "1.5"},
                              {"rle-threshold", "."},
                              {"dict-size-ratio", "0"},
                              {"dict-size-ratio", "0.5x"},
                              {"dict-divisor", "0"}};
  for (size_t i = 0; i < MINI_COUNT_OF(options); i++) {
    assert_int_equal(mini_hints_set(&(mini_hints){0}, options[i][0], options[i][1], &b->err),
                     MINI_INVALID_ARGUMENT);
    assert_non_null(strstr(b->err.message, options[i][0]));
  }
}

static void a_leaf_overrides_its_ancestors(void **state) {
  bench *b = *state;
  mini_field item = fixed(4);
  mini_field column = parent(b, MINI_KIND_LIST, 4, 1, &item);
  mini_field root = parent(b, MINI_KIND_STRUCT, 0, 1, &column);
  mini_field_link(&root);
  mini_field *top = root.children;
  OK(mini_field_set_metadata(&root, "lance-encoding:bss", "on", &b->arena));
  OK(mini_field_set_metadata(top, "lance-encoding:compression", "lz4", &b->arena));
  OK(mini_field_set_metadata(top, "lance-encoding:dict-divisor", "3", &b->arena));
  OK(mini_field_set_metadata(top->children, "lance-encoding:compression", "none", &b->arena));
  OK(mini_field_set_metadata(top->children, "lance-encoding:dict-divisor", "many", &b->arena));
  OK(mini_field_set_metadata(top->children, "lance-encoding:colour", "red", &b->arena));
  mini_hints hints = {0};
  OK(mini_hints_for_field(&hints, top->children, &b->err));
  assert_int_equal(hints.compression, MINI_COMPRESSION_NONE);
  assert_int_equal(hints.dictionary_divisor, 3);
  assert_int_equal(hints.split, MINI_SWITCH_AUTO);

  OK(mini_field_set_metadata(top, "lance-encoding:structural-encoding", "zigzag", &b->arena));
  assert_int_equal(mini_hints_for_field(&hints, top->children, &b->err), MINI_INVALID_ARGUMENT);
  assert_non_null(strstr(b->err.message, "zigzag"));
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(options_are_parsed),
                                     CODEC_TEST(bad_options_are_refused),
                                     CODEC_TEST(a_leaf_overrides_its_ancestors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
