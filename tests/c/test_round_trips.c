/* What is asked of a source that is not local: round trips, ranges and bytes. */
#include "support/checks.h"

/* Watches the requests that it passes on. */
typedef struct watched {
  memory_source memory;
  mini_source inner;
  mini_counters seen;
  uint64_t largest_trip, longest_read, smallest_gap;
  const mini_ranges *allowed; /* if set, every read must lie in one of these */
} watched;

static bool is_allowed(const mini_ranges *allowed, const mini_read *read) {
  for (const mini_range *r = allowed->items; r < allowed->items + allowed->count; r++) {
    if (r->start <= read->offset && read->offset + read->size <= r->stop) return true;
  }
  return false;
}

static mini_status read_watched(void *state, const mini_read *reads, size_t count,
                                mini_error *err) {
  watched *w = state;
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t gap = i ? reads[i].offset - reads[i - 1].offset - reads[i - 1].size : UINT64_MAX;
    if (gap < w->smallest_gap) w->smallest_gap = gap;
    if (reads[i].size > w->longest_read) w->longest_read = reads[i].size;
    assert_true(!w->allowed || is_allowed(w->allowed, &reads[i]));
    bytes += reads[i].size;
  }
  if (bytes > w->largest_trip) w->largest_trip = bytes;
  w->seen.round_trips++;
  w->seen.reads += count;
  w->seen.bytes += bytes;
  return w->inner.read(w->inner.state, reads, count, err);
}

static void forget(watched *w) {
  w->seen = (mini_counters){0};
  w->largest_trip = w->longest_read = 0;
  w->smallest_gap = UINT64_MAX;
}

/* Opens the sample afresh, so that nothing is cached, and starts to count. `form` gives the gap,
 * the longest read and the flags. */
static void watch(sample *s, watched *w, mini_source form) {
  mini_file_close(s->file);
  *w = (watched){.memory.bytes = memory_sink_bytes(&s->table.sink)};
  w->inner = memory_source_of(&w->memory, 0);
  mini_source source = {
      sizeof source,       w,          read_watched, NULL, w->inner.size, form.coalesce_gap,
      form.max_read_bytes, form.flags, NULL,         NULL};
  SUCCEEDS(mini_file_open, &source, NULL, &s->file);
  assert_in_range(w->seen.round_trips, 1, 2);
  forget(w);
}

static const mini_source exact = {0};

static void make_paged(sample *s, const char *description, int64_t rows, uint32_t format) {
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.page_bytes = 256 << 10;
  options.format = format;
  sample_make(s, description, rows, &options);
}

static void three_of_ten_thousand_columns_cost_three(void **state) {
  (void)state;
  char *description = many_columns(10000, "i~a1");
  sample s;
  sample_make(&s, description, 8, NULL);
  free(description);
  assert_int_equal(counters_of(s.file).round_trips, 2);
  assert_int_equal(counters_of(s.file).columns_parsed, 0);
  mini_read_options options = MINI_INIT(mini_read_options);
  options.columns = &(mini_columns){(const char *[]){"c9999", "c0", "c5000"}, NULL, 3};
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, s.file, &options, &scan);
  assert_int_equal(drain(scan), 8);
  assert_int_equal(counters_of(s.file).columns_parsed, 3);
  assert_int_equal(counters_of(s.file).round_trips, 3);
  sample_check_take(&s, (uint64_t[]){7, 2}, 2, NULL);
  assert_int_equal(counters_of(s.file).columns_parsed, 10000);
  assert_int_equal(counters_of(s.file).round_trips, 4);
  sample_free(&s);
}

static uint64_t trips_to_open(int buffers, size_t metadata_bytes) {
  struct ArrowSchema schema;
  table_schema("a=i", &schema);
  sample s = {0};
  mini_sink sink = memory_sink_of(&s.table.sink);
  mini_writer *writer = NULL;
  SUCCEEDS(mini_writer_open, &sink, &schema, NULL, &writer);
  for (int i = 0; i < buffers; i++) SUCCEEDS(mini_writer_add_buffer, writer, "x", 1, NULL);
  char *text = memset(must_allocate(metadata_bytes + 1), 'x', metadata_bytes);
  SUCCEEDS(mini_writer_set_metadata, writer, "long", text);
  SUCCEEDS(mini_writer_finish, writer);
  mini_writer_close(writer);
  schema.release(&schema);
  free(text);
  sample_open(&s, 0, NULL);
  uint64_t trips = counters_of(s.file).round_trips;
  sample_free(&s);
  return trips;
}

/* The footer points to a table that points to the schema. A third trip needs the table to outgrow
 * the first read, and the schema the allowance made for it in the second. */
static void opening_takes_two_trips_but_for_one_corner(void **state) {
  (void)state;
  assert_int_equal(trips_to_open(0, 100), 1);
  assert_int_equal(trips_to_open(16000, 1 << 20), 2);
  assert_int_equal(trips_to_open(20000, 255 << 10), 2);
  assert_int_equal(trips_to_open(20000, 1 << 20), 3);
}

static void expect_take_trips(sample *s, uint64_t most) {
  static const size_t counts[] = {1, 2, 30, 1000};
  uint64_t rows[1000];
  dice d = {.seed = s->table.rows};
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    for (size_t j = 0; j < counts[i]; j++) rows[j] = dice_roll(&d, (uint32_t)s->table.rows);
    mini_read_options options = MINI_INIT(mini_read_options);
    options.batch_rows = i == 2 ? 7 : 0;
    watched w;
    watch(s, &w, exact);
    sample_check_take(s, rows, counts[i], &options);
    assert_in_range(w.seen.round_trips, 0, most);
  }
}

static void a_take_makes_two_trips_and_three_for_blobs(void **state) {
  (void)state;
  sample s;
  for (uint32_t format = MINI_FORMAT_2_1; format <= MINI_FORMAT_2_2; format++) {
    make_paged(&s, MIXED_COLUMNS " long=+l~1(item=z~aw1)", 4000, format);
    expect_take_trips(&s, 2);
    sample_free(&s);
    make_paged(&s, "id=l~a0 blob=Z~aw1{blob=true}", 3000, format);
    expect_take_trips(&s, 3);
    sample_free(&s);
  }
  /* A page so large that its checksums lie in a column buffer. */
  sample_make(&s, "wide=z~aw1{structural-encoding=fullzip}{compression=none}", 12000, NULL);
  expect_take_trips(&s, 2);
  sample_free(&s);
}

static void so_does_a_take_of_any_schema(void **state) {
  (void)state;
  int written = 0;
  for (uint64_t seed = 0; seed < 40; seed++) {
    dice d = {.seed = seed};
    char description[TABLE_DESCRIPTION_SIZE];
    table_random_description(&d, description);
    sample s = {0};
    mini_writer_options options = MINI_INIT(mini_writer_options);
    options.page_bytes = 4 << 10;
    if (table_write(&s.table, description, 2, 100, &d, &options, NULL) == MINI_OK) {
      expect_take_trips(&s, strstr(description, "blob") ? 3 : 2);
      written++;
    }
    sample_free(&s);
  }
  assert_true(written > 20);
}

static void one_row_costs_one_read_a_column(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "n=l!~a x=g~a1 kind=u~f0 xs=+l~0(item=i~m0)", 200000, NULL);
  for (uint64_t flags = 0; flags <= MINI_SOURCE_LOCAL; flags++) {
    sample_open(&s, flags, NULL);
    mini_counters opened = counters_of(s.file);
    sample_check_take(&s, &(uint64_t){123456}, 1, NULL);
    assert_in_range(opened.reads, 1, 2);
    assert_in_range(counters_of(s.file).reads - opened.reads, 1, 4);
    assert_in_range(counters_of(s.file).bytes, 1, 400000);
  }
  sample_free(&s);
}

static void ranges_are_joined_and_cut_as_the_source_asks_and_counted(void **state) {
  (void)state;
  sample s;
  make_paged(&s, MIXED_COLUMNS, 4000, 0);
  const uint64_t rows[] = {10, 500, 520, 2000, 3999};
  uint64_t reads_before = UINT64_MAX;
  watched w;
  for (uint64_t gap = 0; gap < 1 << 30; gap = 40000 + 100 * gap) {
    watch(&s, &w, (mini_source){.coalesce_gap = gap});
    mini_counters opened = counters_of(s.file);
    sample_check_take(&s, rows, COUNT_OF(rows), NULL);
    assert_true(w.smallest_gap > gap && w.seen.reads <= reads_before);
    assert_true(gap ? w.seen.reads < 20 : w.seen.reads > 20);
    reads_before = w.seen.reads;
    mini_counters now = counters_of(s.file);
    assert_int_equal(now.round_trips - opened.round_trips, w.seen.round_trips);
    assert_int_equal(now.reads - opened.reads, w.seen.reads);
    assert_int_equal(now.bytes - opened.bytes, w.seen.bytes);
  }
  assert_int_equal(w.seen.reads, w.seen.round_trips);
  watch(&s, &w, (mini_source){.max_read_bytes = 5000});
  sample_check_scan(&s, NULL);
  assert_int_equal(w.longest_read, 5000);
  assert_in_range(w.seen.round_trips, 1, 2);
  sample_free(&s);
}

static void a_scan_reads_ahead_within_its_budget(void **state) {
  (void)state;
  sample s = {0};
  mini_writer_options writing = MINI_INIT(mini_writer_options);
  writing.page_bytes = 256 << 10;
  SUCCEEDS(table_write, &s.table, "id=l!~a text=z~w xs=+l~1(item=g~a1)", 20, 1500,
           &(dice){.seed = 3}, &writing);
  uint64_t size = s.table.sink.size;
  watched w;
  for (uint64_t budget = size / 16; budget < 2 * size; budget *= 2) {
    mini_read_options options = MINI_INIT(mini_read_options);
    options.read_ahead_bytes = budget;
    options.batch_rows = 100;
    watch(&s, &w, exact);
    mini_scan *scan = NULL;
    SUCCEEDS(mini_file_scan, s.file, &options, &scan);
    assert_int_equal(w.seen.round_trips, 0);
    assert_int_equal(drain(scan), s.table.rows);
    assert_in_range(w.largest_trip, budget / 4, budget);
    assert_in_range(w.seen.round_trips, 1, 4 * (size / budget + 1));
    assert_in_range(w.seen.bytes, size * 8 / 10, size * 3 / 2);
  }
  mini_read_options options = MINI_INIT(mini_read_options);
  options.read_ahead_bytes = 1; /* less than any row needs */
  sample_check_take(&s, (uint64_t[]){9, 20000, 3}, 3, &options);
  sample_free(&s);
}

static uint64_t bytes_in(const mini_ranges *ranges) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < ranges->count; i++) {
    assert_true(i == 0 || ranges->items[i].start > ranges->items[i - 1].stop);
    bytes += ranges->items[i].stop - ranges->items[i].start;
  }
  return bytes;
}

/* Lists what the rest of the scan needs, holds the scan to that, and gives the bytes listed. */
static uint64_t run_as_listed(watched *w, mini_scan *scan) {
  mini_ranges listed;
  uint64_t trips = w->seen.round_trips;
  SUCCEEDS(mini_scan_byte_ranges, scan, &listed);
  assert_int_equal(w->seen.round_trips, trips);
  w->allowed = &listed;
  drain(scan);
  w->allowed = NULL;
  uint64_t bytes = bytes_in(&listed);
  mini_ranges_free(&listed);
  return bytes;
}

static void listed_ranges_cover_what_a_scan_reads(void **state) {
  (void)state;
  sample s;
  make_paged(&s, MIXED_COLUMNS " blob=Z~aw1{blob=true}", 4000, 0);
  for (uint64_t seed = 0; seed < 24; seed++) {
    dice d = {.seed = seed};
    watched w;
    watch(&s, &w, (mini_source){.flags = seed % 2, .coalesce_gap = seed % 3 ? 0 : 3000});
    mini_read_options options = MINI_INIT(mini_read_options);
    options.batch_rows = 1 + dice_roll(&d, 500);
    options.read_ahead_bytes = 100000;
    uint64_t start = dice_roll(&d, 3000);
    mini_range ranges[] = {{start, start + 1 + dice_roll(&d, 600)},
                           {3700, 3700 + dice_roll(&d, 300)}};
    mini_scan *scan = NULL;
    SUCCEEDS(mini_file_scan_ranges, s.file, ranges, 2, &options, &scan);
    if (dice_roll(&d, 2)) {
      struct ArrowArray batch;
      SUCCEEDS(mini_scan_next, scan, &batch);
      batch.release(&batch);
    }
    assert_in_range(run_as_listed(&w, scan), 0, s.table.sink.size * 2 / 3);
    SUCCEEDS(mini_file_take, s.file, ((uint64_t[]){3999, start, 0}), 3, NULL, &scan);
    run_as_listed(&w, scan);
  }
  sample_free(&s);
}

static void listed_ranges_are_exact_for_chunked_pages(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "id=l!~a xs=+l~1(item=g~a1)", 50000, NULL);
  watched w;
  watch(&s, &w, exact);
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan_ranges, s.file, (&(mini_range){20000, 21000}), 1, NULL, &scan);
  uint64_t listed = run_as_listed(&w, scan);
  assert_int_equal(listed, w.seen.bytes);
  assert_in_range(listed, 1, s.table.sink.size / 10);
  sample_free(&s);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(three_of_ten_thousand_columns_cost_three),
      cmocka_unit_test(opening_takes_two_trips_but_for_one_corner),
      cmocka_unit_test(a_take_makes_two_trips_and_three_for_blobs),
      cmocka_unit_test(so_does_a_take_of_any_schema),
      cmocka_unit_test(one_row_costs_one_read_a_column),
      cmocka_unit_test(ranges_are_joined_and_cut_as_the_source_asks_and_counted),
      cmocka_unit_test(a_scan_reads_ahead_within_its_budget),
      cmocka_unit_test(listed_ranges_cover_what_a_scan_reads),
      cmocka_unit_test(listed_ranges_are_exact_for_chunked_pages),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
