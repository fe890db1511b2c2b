#include "base/hash.h"
#include "codec/interner.h"
#include "support/codec_aids.h"

static void equal_values_get_equal_numbers(void **state) {
  bench *b = *state;
  const mini_field fields[] = {
      leaf(MINI_KIND_BOOL, 0), fixed(0), fixed(1), fixed(20), text(4), text(8)};
  for (size_t i = 0; i < MINI_COUNT_OF(fields); i++) {
    uint64_t seed = i;
    mini_array *input = new_array(b, fields[i]);
    fill_randomly(input, 1000, 24, false, &seed);
    mini_view from = mini_array_flat_view(input);
    mini_interner interner;
    mini_interner_init(&interner, new_array(b, fields[i]));
    for (uint64_t turn = 0; turn < 2 * from.length; turn++) {
      uint64_t slot = turn < from.length ? turn : turn - from.length;
      uint64_t before = interner.values->length;
      uint64_t number;
      OK(mini_intern(&interner, &from, slot, &number));
      assert_true(number < before || (number == before && turn < from.length));
      mini_view known = mini_array_flat_view(interner.values);
      assert_same_values(&from, slot, &known, number, 1);
    }
    assert_int_equal(interner.values->validity.count, interner.values->length);
    mini_interner_free(&interner);
  }
}

static void values_added_by_others_keep_their_numbers(void **state) {
  bench *b = *state;
  mini_array *values = new_array(b, fixed(1));
  mini_view from = {.field = values->field, .length = 3, .data = hex(b, "07 08 09").data};
  mini_interner interner;
  uint64_t number;
  OK(mini_array_append_value(values, hex(b, "07")));
  OK(mini_array_append_value(values, hex(b, "07")));
  mini_interner_init(&interner, values);
  OK(mini_intern(&interner, &from, 1, &number));
  assert_int_equal(number, 2);
  OK(mini_array_append_value(values, hex(b, "09")));
  OK(mini_intern(&interner, &from, 2, &number));
  assert_int_equal(number, 3);
  OK(mini_intern(&interner, &from, 0, &number));
  assert_int_equal(number, 0);
  assert_hex(b, mini_buffer_bytes(&values->data), "07 07 08 09");
  mini_interner_free(&interner);
}

static void values_chosen_to_collide_are_spread_out(void **state) {
  enum { COUNT = 1000 };
  bench *b = *state;
  uint64_t words[COUNT][2];
  for (uint64_t i = 0; i < COUNT; i++) {
    words[i][0] = 0x9e3779b97f4a7c15; /* makes a factor of the hash 0 */
    words[i][1] = i;
    assert_int_equal(mini_hash_bytes((uint8_t *)words[i], 16),
                     mini_hash_bytes((uint8_t *)words, 16));
  }
  mini_array *values = new_array(b, fixed(16));
  mini_view from = {.field = values->field, .length = COUNT, .data = (uint8_t *)words};
  mini_interner interner;
  mini_interner_init(&interner, values);
  for (uint64_t i = 0, number = 0; i < COUNT; i++) OK(mini_intern(&interner, &from, i, &number));
  for (uint64_t at = 0, run = 0; at < interner.slots.size; at += sizeof(uint64_t)) {
    run = mini_load64(interner.slots.data + at) ? run + 1 : 0;
    assert_true(run < COUNT / 2);
  }
  mini_interner_free(&interner);
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(equal_values_get_equal_numbers),
                                     CODEC_TEST(values_added_by_others_keep_their_numbers),
                                     CODEC_TEST(values_chosen_to_collide_are_spread_out)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
