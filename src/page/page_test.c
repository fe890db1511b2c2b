#include "page/page_test.h"

enum {
  /* A worker remembers one dictionary for each of this many tests. Those of a longer filter share
   * the last place, and test their dictionaries again in each call. */
  REMEMBERED_TESTS = 32,
  LOOK_UP_ROOM = 128 /* what look_up_bits() may read past a table */
};

void mini_page_test_reject(const mini_page_test *self, mini_range rows) {
  for (uint64_t row = rows.start; row < rows.stop;) {
    uint64_t bit = self->first_bit + row;
    uint64_t count = mini_min(64 - bit % 64, rows.stop - row);
    self->bits[bit / 64] &= ~(mini_low_bits(count) << bit % 64);
    row += count;
  }
}

void mini_page_test_reject_some(const mini_page_test *self, mini_range rows,
                                const uint64_t *failed) {
  uint64_t *bits = self->bits;
  uint64_t bit = self->first_bit + rows.start;
  uint64_t words = mini_ceil_div(mini_range_size(rows), 64);
  unsigned shift = bit % 64;
  uint64_t carried = 0;
  for (uint64_t i = 0; i < words; i++, bit += 64) {
    uint64_t word = failed[i] << shift | carried;
    carried = failed[i] >> 1 >> (63 - shift);
    if (word) bits[bit / 64] &= ~word;
  }
  if (carried) bits[bit / 64] &= ~carried;
}

void mini_page_test_decoded(const mini_page_test *self, uint64_t *passed) {
  mini_view values = mini_array_flat_view(self->decoded);
  self->test->run(self->test, &values, passed);
  uint64_t for_nulls = self->test->null_passes ? UINT64_MAX : 0;
  for (uint64_t i = 0; values.validity && i < mini_ceil_div(values.length, 64); i++) {
    uint64_t valid = mini_load64(values.validity + 8 * i);
    passed[i] = (passed[i] & valid) | (for_nulls & ~valid);
  }
  mini_array_clear(self->decoded);
}

static mini_status find_place(mini_read_worker *worker, const mini_value_test *test,
                              mini_verdicts **out) {
  mini_buffer *all = &worker->verdicts;
  size_t count = all->size / sizeof **out;
  for (size_t i = 0; i < count; i++) {
    *out = (mini_verdicts *)all->data + i;
    if ((*out)->test == test || i + 1 == REMEMBERED_TESTS) return MINI_OK;
  }
  mini_verdicts fresh = {.passed = mini_buffer_empty(all->context)};
  MINI_TRY(mini_buffer_append(all, &fresh, sizeof fresh));
  *out = (mini_verdicts *)all->data + count;
  return MINI_OK;
}

mini_status mini_verdicts_of(mini_read_worker *worker, const mini_value_test *test,
                             mini_shared_array *dictionary, const mini_verdicts **out) {
  mini_verdicts *self = NULL;
  MINI_TRY(find_place(worker, test, &self));
  *out = self;
  if (self->test == test && self->dictionary == dictionary) return MINI_OK;
  mini_shared_array_release(self->dictionary);
  self->dictionary = NULL;
  self->test = test;
  self->passed.size = 0;
  mini_view items = mini_array_flat_view(&dictionary->array);
  uint64_t words = mini_ceil_div(items.length, 64);
  MINI_TRY(mini_buffer_append_zeros(&self->passed, words * sizeof(uint64_t) + LOOK_UP_ROOM));
  uint64_t *passed = (uint64_t *)self->passed.data;
  if (items.length) test->run(test, &items, passed);
  mini_mask_trim(passed, items.length);
  self->passing = worker->work.kernels->mask_count(passed, words);
  self->dictionary = mini_shared_array_retain(dictionary);
  return MINI_OK;
}

void mini_verdicts_forget(mini_read_worker *worker) {
  mini_verdicts *all = (mini_verdicts *)worker->verdicts.data;
  for (size_t i = 0; i < worker->verdicts.size / sizeof *all; i++) {
    mini_shared_array_release(all[i].dictionary);
    mini_buffer_free(&all[i].passed);
  }
  mini_buffer_free(&worker->verdicts);
}
