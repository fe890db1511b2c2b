/* The page planner alone: at the edges of its budget, and against brute force. */
#include "base/bits.h"
#include "support/checks.h"
/* It needs cmocka. */
#include "support/plan_judge.h"

static outline column;

static void begin(uint64_t budget) {
  column.count = 0;
  column.budget = budget;
  column.starts_per_row = 1;
}

/* An entry for each letter: `v` has a value and `e` none, and a capital starts a row. */
static void add(const char *letters, uint64_t times) {
  for (; times > 0; times--) {
    for (const char *at = letters; *at; at++) {
      outline_add(&column, *at == 'V' || *at == 'E', *at == 'V' || *at == 'v');
    }
  }
}

static uint8_t *pack(const bool *flags) {
  uint8_t *bits = must_allocate(mini_bytes_for_bits(column.count));
  for (uint64_t i = 0; i < column.count; i++) bits[i / 8] |= (uint8_t)(flags[i] << (i % 8));
  return bits;
}

static mini_plan make_plan(void) {
  uint8_t *starts = pack(column.starts);
  uint8_t *visible = pack(column.visible);
  mini_plan_input input = {.starts = starts,
                           .visible = visible,
                           .levels = column.count,
                           .values = mini_bits_count(visible, 0, column.count),
                           .rows = mini_bits_count(starts, 0, column.count) / column.starts_per_row,
                           .starts_per_row = column.starts_per_row,
                           .budget = column.budget};
  for (uint64_t i = 0, gap = 0; i < column.count; i++) {
    gap = column.visible[i] ? 0 : gap + 1;
    input.longest_gap = mini_max(input.longest_gap, gap);
  }
  mini_plan plan = {0};
  assert_int_equal(mini_context_or_default(NULL, &plan.pieces.context), MINI_OK);
  assert_int_equal(mini_plan_pages(&input, &plan), MINI_OK);
  free(starts);
  free(visible);
  return plan;
}

static void free_plan(mini_plan *plan) {
  mini_buffer_free(&plan->pieces);
  mini_context_release(plan->pieces.context);
}

/* A letter for each piece: `m` has values, `n` has none, and `z` is over the budget. */
static void expect(mini_plan_kind kind, const char *pieces) {
  mini_plan plan = make_plan();
  char found[8] = "";
  for (size_t i = 0; i < mini_plan_count(&plan) && i + 1 < sizeof found; i++) {
    const mini_piece *piece = mini_plan_piece(&plan, i);
    found[i] = mini_range_size(piece->values) ? 'm' : 'n';
    if (piece->over_budget) found[i] = 'z';
  }
  assert_string_equal(found, pieces);
  assert_int_equal(plan.kind, kind);
  if (column.budget < 100) judge_plan(&column, &plan);
  free_plan(&plan);
}

static void between(uint64_t budget, const char *before, const char *entry, uint64_t times,
                    const char *after) {
  begin(budget);
  add(before, 1);
  add(entry, times);
  add(after, 1);
}

static const uint64_t budgets[] = {8, 63, 64, 65, 65535};

static void one_chunk_holds_exactly_the_budget(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(budgets); i++) {
    uint64_t budget = budgets[i];
    between(budget, "V", "E", budget - 1, "");
    expect(MINI_PLAN_FITS, "m");
    add("E", 1);
    expect(MINI_PLAN_SPLIT, "mn");
    between(budget, "", "E", budget, "");
    expect(MINI_PLAN_FITS, "n");
    add("E", 1);
    expect(MINI_PLAN_SPLIT, "n");
    between(budget, "", "E", budget - 2, "VVV");
    expect(MINI_PLAN_FITS, "m");
    between(budget, "", "E", budget - 1, "VVV");
    expect(MINI_PLAN_SPLIT, "mm");
  }
}

static void a_gap_lies_in_one_chunk_after_an_odd_value_and_in_two_after_an_even(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(budgets); i++) {
    uint64_t budget = budgets[i];
    between(budget, "VVV", "E", budget - 2, "VVV");
    expect(MINI_PLAN_FITS, "m");
    between(budget, "VVV", "E", budget - 1, "VVV");
    expect(MINI_PLAN_SPLIT, "mm");
    between(budget, "VVVV", "E", 2 * (budget - 2), "VVV");
    expect(MINI_PLAN_FITS, "m");
    between(budget, "VVVV", "E", 2 * (budget - 2) + 1, "VVV");
    expect(MINI_PLAN_SPLIT, "mm");
    between(budget, "VVVV", "E", 3 * budget, "VVV");
    expect(MINI_PLAN_SPLIT, "mnm");
  }
}

static void only_the_row_that_cannot_be_chunked_is_over_budget(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(budgets); i++) {
    uint64_t budget = budgets[i];
    between(budget, "VVVV", "e", budget - 1, "");
    expect(MINI_PLAN_FITS, "m");
    between(budget, "VVVE", "e", budget - 1, "VVV");
    expect(MINI_PLAN_SPLIT, "mnm");
    between(budget, "VVVE", "e", budget, "VVV");
    expect(MINI_PLAN_UNSPLITTABLE_OVER_BUDGET, "mzm");
    between(budget, "V", "e", budget - 2, "vv");
    expect(MINI_PLAN_FITS, "m");
    between(budget, "V", "e", budget - 1, "vv");
    expect(MINI_PLAN_UNSPLITTABLE_OVER_BUDGET, "z");
    between(budget, "V", "v", 3 * budget, ""); /* long, but dense */
    expect(MINI_PLAN_FITS, "m");
  }
}

static void nested_gaps_are_chunked(void **state) {
  (void)state;
  between(8, "", "Ee", 12, "");
  expect(MINI_PLAN_SPLIT, "nnn");
}

static void short_gaps_are_planned_without_a_look_at_the_levels(void **state) {
  (void)state;
  mini_plan_input input = {.levels = 1 << 30,
                           .values = 1 << 29,
                           .rows = 1 << 20,
                           .starts_per_row = 1,
                           .longest_gap = 21844,
                           .budget = 65535};
  mini_plan plan = {0};
  assert_int_equal(mini_context_or_default(NULL, &plan.pieces.context), MINI_OK);
  assert_int_equal(mini_plan_pages(&input, &plan), MINI_OK);
  assert_int_equal(plan.kind, MINI_PLAN_FITS);
  assert_int_equal(mini_plan_piece(&plan, 0)->values.stop, 1 << 29);
  free_plan(&plan);
}

static void a_plan_that_cannot_be_stored_fails(void **state) {
  (void)state;
  const uint8_t starts[] = {0xff}, visible[] = {0x81};
  mini_plan_input input = {starts, visible, 8, 2, 8, 1, 6, 2};
  counted_memory memory = {0};
  mini_plan plan = {.pieces.context = counted_context(&memory, 1)};
  fuse_set(&memory.fuse, 1, true);
  assert_int_equal(mini_plan_pages(&input, &plan), MINI_NO_MEMORY);
  free_plan(&plan);
}

static mini_plan_kind compare_with_brute_force(void) {
  mini_plan plan = make_plan();
  judge_plan(&column, &plan);
  free_plan(&plan);
  return plan.kind;
}

static void every_short_column_agrees_with_brute_force(void **state) {
  (void)state;
  enum { LENGTH = 7 };
  for (uint64_t budget = 2; budget <= 4; budget++) {
    for (uint32_t pattern = 1; pattern < 1 << (2 * LENGTH); pattern += 2) {
      begin(budget);
      for (unsigned i = 0; i < 2 * LENGTH; i += 2) {
        outline_add(&column, pattern >> i & 1, pattern >> i & 2);
      }
      compare_with_brute_force();
    }
  }
}

/* Stretches of rows that differ in how long and how dense they are. */
static void add_random_rows(dice *d) {
  static const uint32_t odds[] = {1, 2, 8, 40, 100000};
  uint32_t value_odds = odds[dice_roll(d, COUNT_OF(odds))];
  uint32_t longest = dice_roll(d, 2) ? 1 : 1 + dice_roll(d, 3 * (uint32_t)column.budget);
  uint64_t rows = 1 + dice_roll(d, longest == 1 ? 3 * (uint32_t)column.budget : 4);
  for (uint64_t start = 0; start < rows * column.starts_per_row; start++) {
    for (uint32_t i = 0, length = 1 + dice_roll(d, longest); i < length; i++) {
      outline_add(&column, i == 0, dice_roll(d, value_odds) == 0);
    }
  }
}

static void random_columns_agree_with_brute_force(void **state) {
  (void)state;
  int kinds[3] = {0};
  for (uint64_t seed = 0; seed < 4000; seed++) {
    dice d = {.seed = seed};
    begin(2 + dice_roll(&d, seed % 8 ? 14 : 90));
    column.starts_per_row = dice_roll(&d, 4) ? 1 : 2 + dice_roll(&d, 2);
    for (uint32_t i = dice_roll(&d, 6); i < 6; i++) add_random_rows(&d);
    kinds[compare_with_brute_force()]++;
  }
  for (size_t i = 0; i < COUNT_OF(kinds); i++) assert_true(kinds[i] > 300);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_chunk_holds_exactly_the_budget),
      cmocka_unit_test(a_gap_lies_in_one_chunk_after_an_odd_value_and_in_two_after_an_even),
      cmocka_unit_test(only_the_row_that_cannot_be_chunked_is_over_budget),
      cmocka_unit_test(nested_gaps_are_chunked),
      cmocka_unit_test(short_gaps_are_planned_without_a_look_at_the_levels),
      cmocka_unit_test(a_plan_that_cannot_be_stored_fails),
      cmocka_unit_test(every_short_column_agrees_with_brute_force),
      cmocka_unit_test(random_columns_agree_with_brute_force),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
