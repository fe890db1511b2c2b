/* The search for a page's distinct values, and the guess before it. */
#include "codec/distinct.h"
#include "support/codec_aids.h"

/* Every index must lead to its value, and items must come in order of first appearance. */
static void check_found(const mini_view *values, uint64_t wanted, const mini_distinct *found) {
  assert_non_null(found->items);
  mini_view items = mini_array_flat_view(found->items);
  assert_int_equal(items.length, wanted);
  assert_int_equal(found->width, mini_index_width(wanted));
  uint64_t seen = 0;
  uint64_t right = 0;
  for (uint64_t i = 0; i < values->length; i++) {
    uint64_t index = mini_load_uint(found->indices.data + i * found->width, found->width);
    seen += index == seen;
    right += index < seen &&
             mini_bytes_equal(mini_view_bytes(&items, index), mini_view_bytes(values, i));
  }
  assert_int_equal(right, values->length);
}

/* Neither strands, nor threads, nor a guess that is right or wrong may change the result. */
static void check(bench *b, const mini_array *array, uint64_t wanted) {
  mini_view values = mini_array_flat_view(array);
  uint64_t cut = values.length / 3;
  mini_strand strands[] = {{.values = mini_view_slice(&values, 0, cut)},
                           {.values = mini_view_slice(&values, cut, values.length - cut)}};
  mini_rope ropes[] = {mini_rope_of(&values), mini_rope_of_strands(strands + !cut, 2U - !cut)};
  const uint64_t guesses[] = {0, 1, wanted};
  for (uint32_t i = 0; i < MINI_COUNT_OF(guesses); i++) {
    mini_distinct_limits limits = {wanted, UINT64_MAX, guesses[i]};
    mini_distinct found;
    OK(mini_distinct_find_shared(&b->work, &ropes[i > 0], limits, 1 + 2 * i, &found));
    check_found(&values, wanted, &found);
    mini_distinct_free(&found);
    limits.items--;
    OK(mini_distinct_find_shared(&b->work, &ropes[i > 0], limits, 1 + 2 * i, &found));
    assert_null(found.items);
  }
}

/* Each of `kinds` values appears, among repeats of earlier ones, and most of the first. Their bytes
 * are mostly 0xff, as are those that mark the key of a long value. */
static mini_array *drawn(bench *b, mini_field field, uint32_t kinds, uint32_t longest) {
  mini_array *array = new_array(b, field);
  uint64_t seed = kinds;
  for (uint32_t made = 0; made < kinds;) {
    uint32_t kind = made && draw(&seed) % 3
                        ? (uint32_t)(draw_below(&seed, made) * (draw(&seed) % 8 > 0))
                        : made++;
    uint8_t bytes[80];
    size_t size = field.kind == MINI_KIND_FIXED ? field.width : 4 + kind % (longest - 3);
    memset(bytes, 0xff, sizeof bytes);
    mini_store32(bytes + kind % (size - 3), kind << 8); /* its first and last bytes are 0 */
    OK(mini_array_append_value(array, (mini_bytes){bytes, size}));
  }
  return array;
}

static void tables_of_every_size_number_every_kind(void **state) {
  bench *b = *state;
  static const uint32_t sizes[] = {7, 8, 15, 16, 31, 32, 33, 80};
  static const uint32_t kinds[] = {2, 700, 20000};
  for (size_t i = 0; i < MINI_COUNT_OF(sizes); i++) {
    mini_field fields[] = {fixed(sizes[i]), leaf(MINI_KIND_BINARY, 4), leaf(MINI_KIND_BINARY, 8)};
    for (size_t j = 0; j < MINI_COUNT_OF(fields); j++) {
      for (size_t k = 0; k < MINI_COUNT_OF(kinds); k++) {
        check(b, drawn(b, fields[j], kinds[k], sizes[i]), kinds[k]);
      }
    }
    bench_clear(b);
  }
}

/* Hashing only their ends tells none of these apart. */
static void long_values_that_differ_in_one_place_are_numbered(void **state) {
  enum { SIZE = 1000, COUNT = 20000 };
  bench *b = *state;
  for (uint32_t kinds = 2; kinds <= COUNT; kinds *= 100) {
    mini_array *array = new_array(b, leaf(MINI_KIND_BINARY, 4));
    for (uint32_t i = 0; i < COUNT; i++) {
      uint8_t bytes[SIZE] = {0};
      mini_store32(bytes + SIZE / 2, kinds == 2 ? i % 1000 == 0 : i % kinds);
      OK(mini_array_append_value(array, (mini_bytes){bytes, SIZE}));
    }
    check(b, array, kinds);
  }
}

static void runs_of_long_values_are_numbered(void **state) {
  bench *b = *state;
  mini_array *array = new_array(b, leaf(MINI_KIND_BINARY, 4));
  for (uint32_t i = 0; i < 30000; i++) {
    uint32_t kind = i / 10 % 900;
    uint8_t bytes[100] = {0};
    size_t size = 20 + kind % 80;
    mini_store32(bytes + kind % (size - 3), kind << 8 | 1);
    OK(mini_array_append_value(array, (mini_bytes){bytes, size}));
  }
  check(b, array, 900);
}

/* Without the salt these would take some 10^10 steps. */
static void values_chosen_to_collide_are_numbered(void **state) {
  enum { COUNT = 100000 };
  const uint64_t inverse = 0xf1de83e19937733d;
  assert_int_equal(inverse * 0x9e3779b97f4a7c15, 1);
  bench *b = *state;
  for (uint64_t kinds = 4000; kinds <= COUNT; kinds *= 25) {
    mini_array *array = new_array(b, fixed(8));
    for (uint64_t i = 0; i < 10 * (uint64_t)COUNT; i++) {
      uint64_t word = i % kinds * inverse;
      OK(mini_array_append_value(array, (mini_bytes){(const uint8_t *)&word, sizeof word}));
    }
    check(b, array, kinds);
  }
}

static void a_few_common_values_do_not_mislead_the_guess(void **state) {
  bench *b = *state;
  uint64_t seed = 1;
  mini_array *short_ones = new_array(b, leaf(MINI_KIND_BINARY, 4));
  fill_randomly(short_ones, 400000, 13, false, &seed);
  const mini_array *pages[] = {short_ones, drawn(b, fixed(8), 100000, 0)};
  for (size_t i = 0; i < MINI_COUNT_OF(pages); i++) {
    mini_view values = mini_array_flat_view(pages[i]);
    mini_rope rope = mini_rope_of(&values);
    bool few;
    OK(mini_distinct_may_be_few(&b->work, &rope, 1 << 17, &few, &(uint64_t){0}));
    assert_int_equal(few, i);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(tables_of_every_size_number_every_kind),
                                     CODEC_TEST(long_values_that_differ_in_one_place_are_numbered),
                                     CODEC_TEST(runs_of_long_values_are_numbered),
                                     CODEC_TEST(values_chosen_to_collide_are_numbered),
                                     CODEC_TEST(a_few_common_values_do_not_mislead_the_guess)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
