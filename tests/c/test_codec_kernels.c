/* Each table of value kernels against plain arithmetic, on blocks with nothing behind them. */
#include "base/bits.h"
#include "kernels/kernels.h"
#include "support/kernel_aids.h"

typedef struct sample {
  const mini_kernels *loops;
  const uint8_t *words;
  size_t count;
  size_t width;
} sample;

static uint64_t word_at(const sample *s, size_t i) {
  return mini_load_uint(s->words + i * s->width, s->width);
}

static void check_counts(const sample *s) {
  mini_word_counts counts = {0};
  mini_extremes range = {INT64_MAX, INT64_MIN};
  uint8_t *flags = exact_block(s->count - 1);
  s->loops->mark_changes(s->words, s->count - 1, s->width, flags);
  for (size_t i = 0; i < s->count; i++) {
    uint64_t sign = mini_low_bits(8 * s->width) / 2 + 1;
    int64_t number = (int64_t)((word_at(s, i) ^ sign) - sign);
    if (number < range.least) range.least = number;
    if (number > range.most) range.most = number;
    counts.any |= word_at(s, i);
    if (i == 0) continue;
    assert_int_equal(flags[i - 1], word_at(s, i) != word_at(s, i - 1));
    counts.changes += flags[i - 1];
  }
  free(flags);
  mini_word_counts counted = s->loops->count(s->words, s->count, s->width);
  mini_extremes found = s->loops->extremes(s->words, s->count, s->width);
  assert_memory_equal(&counted, &counts, sizeof counts);
  assert_memory_equal(&found, &range, sizeof range);
  assert_int_equal(s->loops->any(s->words, s->count, s->width), counts.any);
}

static void check_widths(const sample *s) {
  uint32_t *numbers = (uint32_t *)(void *)exact_block(4 * s->count);
  uint8_t *back = exact_block(s->count * s->width);
  uint64_t found = s->loops->widen(s->words, s->count, s->width, numbers);
  s->loops->narrow(numbers, s->count, s->width, back);
  uint64_t largest = 0;
  for (size_t i = 0; i < s->count; i++) {
    largest = mini_max(largest, word_at(s, i));
    assert_int_equal(numbers[i], (uint32_t)word_at(s, i));
    assert_int_equal(mini_load_uint(back + i * s->width, s->width), numbers[i]);
  }
  assert_int_equal(found, largest);
  assert_int_equal(s->loops->largest(s->words, s->count, s->width), largest);
  free(numbers);
  free(back);
}

static void check_runs(const sample *s) {
  const uint8_t *lengths = s->words;
  uint64_t total = s->loops->sum_bytes(lengths, s->count);
  uint8_t *out = exact_block(total * s->width + MINI_SLACK);
  s->loops->fill_runs(s->words, lengths, s->count, s->width, out);
  uint64_t at = 0;
  uint64_t right = 0;
  for (size_t i = 0; i < s->count; i++) {
    for (size_t j = 0; j < lengths[i]; j++) {
      right += mini_load_uint(out + at++ * s->width, s->width) == word_at(s, i);
    }
  }
  assert_int_equal(at, total);
  assert_int_equal(right, total);
  free(out);
}

static void check_split(const sample *s) {
  size_t size = s->count * s->width;
  uint8_t *planes = exact_block(size);
  uint8_t *back = exact_block(size - s->width);
  s->loops->split(s->words, s->count, s->width, planes);
  for (size_t i = 0; i < size; i++) {
    assert_int_equal(planes[i % s->width * s->count + i / s->width], s->words[i]);
  }
  s->loops->unsplit(planes + 1, s->count, s->count - 1, s->width, back);
  assert_int_equal(memcmp(back, s->words + s->width, size - s->width), 0);
  free(planes);
  free(back);
}

static void check_offsets(const sample *s, uint64_t *seed) {
  size_t count = s->count;
  size_t width = s->width;
  uint8_t *offsets = exact_block((count + 1) * width);
  uint8_t *out = exact_block(count * width);
  s->loops->ramp(5, 3, count + 1, width, offsets);
  mini_store_uint(offsets, width, 1);
  assert_true(s->loops->ordered(offsets, count, width));
  assert_true(s->loops->rebase(offsets, count, width, (uint64_t)-8, out));
  for (size_t i = 0; i < count; i++)
    assert_int_equal(mini_load_uint(out + i * width, width), 3 * i);
  mini_extremes lengths = s->loops->lengths(offsets, count, width);
  assert_int_equal(lengths.least, count == 1 ? 7 : 3);
  assert_int_equal(lengths.most, 7);
  mini_store_uint(offsets + (draw(seed) * count >> 32) * width, width, mini_low_bits(8 * width));
  assert_false(s->loops->ordered(offsets, count, width));
  assert_false(s->loops->rebase(offsets, count, width, 0, out));
  free(offsets);
  free(out);
}

static void every_table_gives_the_plain_answer(void **state) {
  (void)state;
  warn_of_missing_tiers();
  uint64_t seed = 1;
  for (unsigned round = 0; round < 1600; round++) {
    size_t width = (size_t)1 << round % 4;
    size_t count = 1 + draw(&seed) % (2U << draw(&seed) % 10);
    uint8_t *words = exact_block(count * width);
    draw_bytes(&seed, words, count * width);
    uint32_t one_in = 1U << draw(&seed) % 10;
    for (size_t i = 1; i < count; i++) {
      if (draw(&seed) % one_in) memcpy(words + i * width, words + (i - 1) * width, width);
    }
    sample s = {mini_kernels_for(cpu_for_pass((int)round / 4 % cpu_passes())), words, count, width};
    check_counts(&s);
    check_widths(&s);
    check_runs(&s);
    if (width >= 4) {
      check_split(&s);
      check_offsets(&s, &seed);
    }
    free(words);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_table_gives_the_plain_answer)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
