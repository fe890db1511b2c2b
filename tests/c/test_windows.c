/* What the driver's windows, the cache and splits save: bytes, round trips and repeated reads. */
#include "support/checks.h"

static mini_counters own_counters(const mini_scan *scan) {
  mini_counters counters = MINI_INIT(mini_counters);
  mini_scan_counters(scan, &counters);
  return counters;
}

/* 13 MB, in pages with and without dictionaries. */
enum { ROWS = 600000 };
static int make_sample(void **state) {
  sample *s = *state = must_allocate(sizeof *s);
  SUCCEEDS(table_write, &s->table, "id=l!~i a=g!~a b=l!~a tag=u~f0 small=i!~m", 1, ROWS,
           &(dice){.seed = 2}, NULL);
  return 0;
}

static int free_sample(void **state) {
  sample_free(*state);
  free(*state);
  return 0;
}

static void a_scan_of_small_batches_starts_small_and_grows(void **state) {
  sample *s = *state;
  sample_open(s, 0, NULL);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.batch_rows = 10000;
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, s->file, &options, &scan);
  struct ArrowArray batch;
  SUCCEEDS(mini_scan_next, scan, &batch);
  batch.release(&batch);
  assert_in_range(own_counters(scan).bytes, 1, 1 << 20);
  uint64_t trips = counters_of(s->file).round_trips - own_counters(scan).round_trips;
  assert_int_equal(drain(scan), ROWS - 10000);
  assert_in_range(counters_of(s->file).round_trips - trips, 2, 4);
}

static void a_limit_stops_the_reading(void **state) {
  sample *s = *state;
  mini_filter *filter = NULL;
  SUCCEEDS(mini_filter_parse, NULL, "b % 2 = 0", 0, &filter);
  for (int filtered = 0; filtered < 2; filtered++) {
    sample_open(s, 0, NULL);
    mini_read_options options = MINI_INIT(mini_read_options);
    options.filter = filtered ? filter : NULL;
    options.offset = 7;
    options.limit = &(uint64_t){10};
    mini_scan *scan = NULL;
    SUCCEEDS(mini_file_scan, s->file, &options, &scan);
    uint64_t before = counters_of(s->file).bytes;
    assert_int_equal(drain(scan), 10);
    assert_in_range(counters_of(s->file).bytes - before, 1, s->table.sink.size / 50);
  }
  mini_filter_release(filter);
}

static void counting_reads_only_what_the_filter_needs(void **state) {
  sample *s = *state;
  sample_open(s, 0, NULL);
  mini_filter *filter = NULL;
  SUCCEEDS(mini_filter_parse, NULL, "small % 3 = 1", 0, &filter);
  mini_read_options options = {sizeof options, .filter = filter};
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, s->file, &options, &scan);
  uint64_t matching = drain(scan);
  assert_in_range(matching, 1, ROWS - 1);

  SUCCEEDS(mini_file_scan, s->file, &options, &scan);
  uint64_t counted = 0;
  fuse_set(&s->source.fuse, 1, false);
  FAILS(MINI_IO, "", mini_scan_count, scan, &counted);
  SUCCEEDS(mini_scan_count, scan, &counted);
  assert_int_equal(counted, matching);
  assert_in_range(own_counters(scan).bytes, 1, s->table.sink.size / 4);
  assert_int_equal(drain(scan), 0);

  SUCCEEDS(mini_file_scan, s->file, &options, &scan);
  struct ArrowArray batch;
  SUCCEEDS(mini_scan_next, scan, &batch);
  SUCCEEDS(mini_scan_count, scan, &counted);
  assert_int_equal(counted + (uint64_t)batch.length, matching);
  batch.release(&batch);
  mini_scan_close(scan);
  mini_filter_release(filter);
}

static uint64_t bytes_for_single_rows(sample *s, bool as_takes) {
  sample_open(s, 0, NULL);
  uint64_t before = counters_of(s->file).bytes;
  for (uint64_t row = 17; row < ROWS; row += ROWS / 50) {
    mini_scan *scan = NULL;
    if (as_takes) SUCCEEDS(mini_file_take, s->file, &row, 1, NULL, &scan);
    if (!as_takes)
      SUCCEEDS(mini_file_scan_ranges, s->file, (&(mini_range){row, row + 1}), 1, NULL, &scan);
    SUCCEEDS(table_check_scan, &s->table, scan);
  }
  return counters_of(s->file).bytes - before;
}

static void short_scans_share_the_cache_with_takes(void **state) {
  assert_int_equal(bytes_for_single_rows(*state, false), bytes_for_single_rows(*state, true));
}

static void statistics_are_fetched_once(void **state) {
  sample *s = *state;
  sample_open(s, 0, NULL);
  uint64_t before = counters_of(s->file).round_trips;
  for (int64_t i = 0; i < 200; i++) {
    mini_value value = {.kind = MINI_VALUE_INT, .as_int = i};
    mini_ranges kept;
    SUCCEEDS(mini_file_prune, s->file, (&(mini_predicate){"id", 0, MINI_LESS, &value, 1}), 1, NULL,
             &kept);
    mini_ranges_free(&kept);
  }
  assert_int_equal(counters_of(s->file).round_trips - before, 1);
}

static void a_shuffled_take_of_many_batches_reads_the_file_once(void **state) {
  sample *s = *state;
  sample_open(s, MINI_SOURCE_LOCAL, NULL);
  enum { TAKEN = 60000 };
  uint64_t *rows = must_allocate(TAKEN * sizeof *rows);
  for (uint64_t i = 0; i < TAKEN; i++) rows[i] = i * 7919 % ROWS;
  sample_check_take(s, rows, TAKEN,
                    &(mini_read_options){sizeof(mini_read_options), .batch_rows = 5000});
  assert_in_range(counters_of(s->file).bytes, 1, s->table.sink.size * 11 / 10);
  free(rows);
}

static int64_t id_at(const sample *s, uint64_t row) {
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_take, s->file, &row, 1, NULL, &scan);
  struct ArrowArray batch;
  SUCCEEDS(mini_scan_next, scan, &batch);
  int64_t id = *(const int64_t *)batch.children[0]->buffers[1];
  batch.release(&batch);
  mini_scan_close(scan);
  return id;
}

static mini_ranges split_by(const sample *s, const char *text) {
  mini_filter *filter = NULL;
  SUCCEEDS(mini_filter_parse, NULL, text, 0, &filter);
  mini_ranges parts;
  SUCCEEDS(mini_file_split, s->file, 8,
           (&(mini_read_options){sizeof(mini_read_options), .filter = filter}), &parts);
  mini_filter_release(filter);
  return parts;
}

static void splits_share_out_the_rows_that_pruning_leaves(void **state) {
  sample *s = *state;
  sample_open(s, 0, NULL);
  char text[64];
  (void)snprintf(text, sizeof text, "id < %lld", (long long)id_at(s, ROWS / 10));
  mini_ranges parts = split_by(s, text);
  assert_int_equal(parts.count, 8);
  for (size_t i = 0; i < parts.count; i++) {
    assert_int_equal(parts.items[i].start, i ? parts.items[i - 1].stop : 0);
    assert_in_range(parts.items[i].stop - parts.items[i].start, ROWS / 80, ROWS / 60);
  }
  mini_ranges_free(&parts);
  parts = split_by(s, "id IS NULL");
  assert_int_equal(parts.count, 0);
  mini_ranges_free(&parts);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_scan_of_small_batches_starts_small_and_grows),
      cmocka_unit_test(a_limit_stops_the_reading),
      cmocka_unit_test(counting_reads_only_what_the_filter_needs),
      cmocka_unit_test(short_scans_share_the_cache_with_takes),
      cmocka_unit_test(statistics_are_fetched_once),
      cmocka_unit_test(a_shuffled_take_of_many_batches_reads_the_file_once),
      cmocka_unit_test(splits_share_out_the_rows_that_pruning_leaves),
  };
  return cmocka_run_group_tests(tests, make_sample, free_sample);
}
