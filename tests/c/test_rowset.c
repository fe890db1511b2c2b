/* Row sets in both forms, against a plain bitmap. */
#include "base/bits.h"
#include "base/rowset.h"
#include "support/kernel_aids.h"

enum { ROWS = 20000, WORDS = ROWS / 64 + 1 + MINI_SLACK / 8, ORIGIN = 1000003 };

/* Stretches of any length, each with a density of its own. */
static void draw_bits(uint64_t *seed, uint8_t *bits) {
  uint32_t thinnest = 1U << draw(seed) % 12;
  for (uint32_t row = 0; row < ROWS;) {
    uint32_t stop = (uint32_t)mini_min(ROWS, row + 1 + draw(seed) % (4U << draw(seed) % 11));
    uint32_t one_in = draw(seed) % 2 ? thinnest : draw(seed) % 2;
    for (; row < stop; row++)
      bits[row / 8] |= (uint8_t)((one_in && draw(seed) % one_in == 0) << row % 8);
  }
}

static bool holds(const uint8_t *bits, mini_range span, uint64_t row) {
  return row >= span.start && row < span.stop && mini_bit(bits, row - ORIGIN);
}

static void check_set(mini_rows rows, const uint8_t *bits, mini_range span, uint64_t *seed) {
  uint64_t marked[WORDS] = {0};
  mini_rows_mark(rows, ORIGIN, marked);
  uint64_t total = 0;
  uint64_t wrong = 0;
  for (uint64_t i = 0; i < ROWS; i++) {
    total += holds(bits, span, ORIGIN + i);
    wrong += mini_bit((const uint8_t *)marked, i) != holds(bits, span, ORIGIN + i);
  }
  assert_int_equal(mini_rows_total(rows), total);
  for (size_t i = 0; i < rows.count; i++) {
    assert_true(holds(bits, span, rows.ranges[i].start) &&
                holds(bits, span, rows.ranges[i].stop - 1));
    assert_true(i == 0 || rows.ranges[i - 1].stop < rows.ranges[i].start);
  }
  uint64_t most = 1 + draw(seed) % 3000;
  for (mini_range window = {0, 0}; mini_rows_next_window(&rows, UINT64_MAX, most, &window);) {
    mini_rows_to_mask(rows, window, marked);
    for (uint64_t i = 0; i < mini_round_up(mini_range_size(window), 64); i++) {
      bool expected = i < mini_range_size(window) && holds(bits, span, window.start + i);
      wrong += mini_bit((const uint8_t *)marked, i) != expected;
      total -= expected;
    }
  }
  assert_int_equal(wrong, 0);
  assert_int_equal(total, 0);
}

static void both_forms_hold_the_rows_of_their_bits(void **state) {
  (void)state;
  mini_context *context = NULL;
  assert_int_equal(mini_context_create(NULL, &context, NULL), MINI_OK);
  mini_buffer runs = mini_buffer_empty(context);
  mini_buffer exact = mini_buffer_empty(context);
  unsigned masked = 0;
  enum { ROUNDS = 200 };
  for (uint64_t round = 0; round < ROUNDS; round++) {
    uint64_t seed = round;
    uint8_t bits[8 * WORDS] = {0};
    draw_bits(&seed, bits);
    mini_range span = {ORIGIN + draw(&seed) % 200, ORIGIN + ROWS - draw(&seed) % 200};
    mini_rows rows;
    assert_int_equal(mini_rows_from_bits(bits, ORIGIN, span, &runs, &rows), MINI_OK);
    masked += rows.mask != NULL;
    check_set(rows, bits, span, &seed);
    assert_int_equal(mini_rows_unmask(rows, &exact, &rows), MINI_OK);
    assert_null(rows.mask);
    check_set(rows, bits, span, &seed);
  }
  assert_in_range(masked, ROUNDS / 10, ROUNDS - ROUNDS / 10);
  mini_buffer_free(&runs);
  mini_buffer_free(&exact);
  mini_context_release(context);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(both_forms_hold_the_rows_of_their_bits)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
