/* What a scan gives: its columns, its rows, the size of its batches, and splits. */
#include <errno.h>

#include "support/checks.h"

enum { ROWS = 6000 };

static sample mixed;

static int make_mixed(void **state) {
  (void)state;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.page_bytes = 16 << 10;
  sample_make(&mixed, MIXED_COLUMNS, ROWS, &options);
  return 0;
}

static int free_mixed(void **state) {
  (void)state;
  sample_free(&mixed);
  return 0;
}

static mini_read_options reading(const mini_columns *columns) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.columns = columns;
  return options;
}

#define NAMES(...) \
  (&(mini_columns){(const char *[]){__VA_ARGS__}, NULL, COUNT_OF(((const char *[]){__VA_ARGS__}))})

typedef struct result {
  struct ArrowSchema schema;
  struct ArrowArray batch;
} result;

/* The first batch, which outlives its scan. */
static result first_batch(mini_file *file, const mini_read_options *options) {
  mini_scan *scan = NULL;
  result out;
  SUCCEEDS(mini_file_scan, file, options, &scan);
  SUCCEEDS(mini_scan_schema, scan, &out.schema);
  SUCCEEDS(mini_scan_next, scan, &out.batch);
  mini_scan_close(scan);
  assert_null(table_fault(&out.schema, &out.batch));
  return out;
}

static void free_result(result *r) {
  r->batch.release(&r->batch);
  r->schema.release(&r->schema);
}

static size_t spell_children(const struct ArrowSchema *schema, char *out, size_t room) {
  size_t size = 0;
  for (int64_t i = 0; i < schema->n_children; i++) {
    const struct ArrowSchema *child = schema->children[i];
    size += (size_t)snprintf(out + size, room - size, "%s%s%s", i ? " " : "", child->name,
                             child->n_children ? "(" : "");
    size += spell_children(child, out + size, room - size);
    if (child->n_children) size += (size_t)snprintf(out + size, room - size, ")");
  }
  return size;
}

/* The digest of the one leaf below `schema` that is named `name`, over its first slots. */
static uint64_t leaf_digest(const struct ArrowSchema *schema, const struct ArrowArray *array,
                            const char *name) {
  uint64_t sum = 0;
  for (int64_t i = 0; i < schema->n_children; i++)
    sum += leaf_digest(schema->children[i], array->children[i], name);
  if (schema->n_children || strcmp(schema->name, name) != 0) return sum;
  for (int64_t slot = 0; slot < array->length; slot++)
    sum = sum * 31 + table_digest(schema, array, slot);
  return sum;
}

static void expect_projection(const sample *s, const mini_columns *columns, const char *fields,
                              const char *leaf) {
  mini_read_options options = reading(columns);
  result all = first_batch(s->file, NULL);
  result some = first_batch(s->file, &options);
  char found[128] = "";
  spell_children(&some.schema, found, sizeof found);
  assert_string_equal(found, fields);
  assert_int_equal(some.batch.length, s->table.rows);
  assert_int_not_equal(leaf_digest(&all.schema, &all.batch, leaf), 0);
  assert_int_equal(leaf_digest(&some.schema, &some.batch, leaf),
                   leaf_digest(&all.schema, &all.batch, leaf));
  free_result(&all);
  free_result(&some);
}

static void columns_are_chosen_by_name_path_or_id(void **state) {
  (void)state;
  sample s;
  sample_make(
      &s,
      "n=l~a1 a.b=i~a1 p=+s~1(x=f~a1 y.z=u~a1) e=+l~1(item=+s~1(kind=u~f1 at=l~a1)) "
      "m=+m~1(entries=+s!(key=u!~a value=+s~1(v=i~a1 w=i~a1))) q=+s!{packed=true}(r=i!~a t=l!~a)",
      300, NULL);
  expect_projection(&s, NAMES("p", "n", "n"), "p(x y.z) n", "n");
  expect_projection(&s, NAMES("a.b"), "a.b", "a.b");
  expect_projection(&s, NAMES("p.`y.z`", "n", "p.x"), "p(y.z x) n", "y.z");
  expect_projection(&s, NAMES("p.x", "p"), "p(x y.z)", "x");
  expect_projection(&s, NAMES("e.at"), "e(item(at))", "at");
  expect_projection(&s, NAMES("e.item.kind"), "e(item(kind))", "kind");
  expect_projection(&s, NAMES("m.entries.value.w"), "m(entries(key value(w)))", "w");
  expect_projection(&s, NAMES("q.t"), "q(t)", "t");
  expect_projection(&s, &(mini_columns){NULL, (int32_t[]){8, 0}, 2}, "e(item(at)) n", "at");

  mini_scan *scan = NULL;
  mini_read_options options = reading(NAMES("p.nope"));
  FAILS(MINI_INVALID_ARGUMENT, "nope", mini_file_scan, s.file, &options, &scan);
  options.columns = &(mini_columns){NULL, (int32_t[]){77}, 1};
  FAILS(MINI_INVALID_ARGUMENT, "77", mini_file_scan, s.file, &options, &scan);
  options.columns = &(mini_columns){NULL, NULL, 1};
  FAILS(MINI_INVALID_ARGUMENT, "either names or field_ids", mini_file_scan, s.file, &options,
        &scan);
  assert_null(scan);
  sample_free(&s);
}

static void no_columns_count_rows_and_read_nothing(void **state) {
  (void)state;
  sample_open(&mixed, 0, NULL);
  mini_counters before = counters_of(mixed.file);
  mini_read_options options = reading(&(mini_columns){0});
  result none = first_batch(mixed.file, &options);
  assert_int_equal(none.batch.n_children, 0);
  assert_int_equal(none.batch.length, ROWS);
  free_result(&none);
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_take, mixed.file, ((uint64_t[]){5, 1, 5}), 3, &options, &scan);
  assert_int_equal(drain(scan), 3);
  assert_int_equal(counters_of(mixed.file).round_trips, before.round_trips);
  assert_int_equal(counters_of(mixed.file).columns_parsed, 0);
}

/* The scan's batches hold, and say that they hold, just these rows in this order. */
static void expect_rows(mini_scan *scan, const uint64_t *rows, size_t count, uint64_t batch_rows) {
  struct ArrowSchema schema;
  SUCCEEDS(mini_scan_schema, scan, &schema);
  assert_int_equal(mini_scan_rows(scan), count);
  size_t seen = 0;
  for (struct ArrowArray batch;; batch.release(&batch)) {
    SUCCEEDS(mini_scan_next, scan, &batch);
    size_t runs = 0;
    const mini_range *run = mini_scan_batch_ranges(scan, &runs);
    assert_int_equal(runs == 0, !batch.release);
    if (!batch.release) break;
    assert_in_range(batch.length, 1, batch_rows);
    int64_t slot = 0;
    for (; runs > 0; runs--, run++) {
      for (uint64_t row = run->start; row < run->stop; row++) {
        assert_true(seen < count && row == rows[seen++]);
        assert_int_equal(table_digest(&schema, &batch, slot++), mixed.table.digests[row]);
      }
    }
    assert_int_equal(slot, batch.length);
  }
  assert_int_equal(seen, count);
  schema.release(&schema);
  mini_scan_close(scan);
}

static void ranges_bitmaps_and_takes_give_their_rows_with_their_numbers(void **state) {
  (void)state;
  static uint64_t rows[ROWS];
  static mini_range ranges[ROWS];
  for (uint64_t seed = 0; seed < 8; seed++) {
    dice d = {.seed = seed};
    sample_open(&mixed, seed % 2 ? MINI_SOURCE_LOCAL : 0, NULL);
    mini_range span = {dice_roll(&d, 999), ROWS - dice_roll(&d, 2) * 999};
    uint8_t *bitmap = must_allocate((span.stop - span.start + 7) / 8);
    size_t count = 0, range_count = 0;
    for (uint64_t row = span.start; row < span.stop; row += dice_roll(&d, 300)) {
      uint64_t start = row;
      for (uint32_t n = dice_roll(&d, 40); n > 0 && row < span.stop; n--, row++) {
        bitmap[(row - span.start) / 8] |= (uint8_t)(1 << (row - span.start) % 8);
        rows[count++] = row;
      }
      ranges[range_count++] = (mini_range){start, row};
    }
    mini_read_options options = reading(NULL);
    options.batch_rows = 1 + dice_roll(&d, 400);
    mini_scan *scan = NULL;
    SUCCEEDS(mini_file_scan_ranges, mixed.file, ranges, range_count, &options, &scan);
    expect_rows(scan, rows, count, options.batch_rows);
    SUCCEEDS(mini_file_scan_bitmap, mixed.file, span, bitmap, &options, &scan);
    free(bitmap);
    expect_rows(scan, rows, count, options.batch_rows);
    for (size_t i = 0; i < count; i += 3) rows[i] = rows[dice_roll(&d, (uint32_t)count)];
    SUCCEEDS(mini_file_take, mixed.file, rows, count, &options, &scan);
    expect_rows(scan, rows, count, options.batch_rows);
  }
}

static void rows_that_the_file_lacks_are_refused(void **state) {
  (void)state;
  mini_file *file = mixed.file;
  mini_scan *scan = NULL;
  FAILS(MINI_INVALID_ARGUMENT, "row 6000 is out of range", mini_file_take, file, &(uint64_t){ROWS},
        1, NULL, &scan);
  FAILS(MINI_INVALID_ARGUMENT, "out of range", mini_file_scan_ranges, file,
        (&(mini_range){0, ROWS + 1}), 1, NULL, &scan);
  FAILS(MINI_INVALID_ARGUMENT, "backwards", mini_file_scan_ranges, file, (&(mini_range){2, 1}), 1,
        NULL, &scan);
  FAILS(MINI_INVALID_ARGUMENT, "disjoint", mini_file_scan_ranges, file,
        ((mini_range[]){{0, 5}, {4, 9}}), 2, NULL, &scan);
  FAILS(MINI_INVALID_ARGUMENT, "NULL", mini_file_scan_bitmap, file, ((mini_range){0, 5}), NULL,
        NULL, &scan);
  SUCCEEDS(mini_file_take, file, NULL, 0, NULL, &scan);
  expect_rows(scan, NULL, 0, 1);
}

/* The bytes that an array's buffers must have. */
static uint64_t bytes_of(const struct ArrowSchema *schema, const struct ArrowArray *array) {
  table_type type = table_type_of(schema->format);
  int64_t slots = array->length;
  int64_t bytes = array->n_buffers && array->buffers[0] ? (slots + 7) / 8 : 0;
  if (type.kind == 'f' || type.kind == 'z' || type.kind == 'l') bytes += slots * type.width;
  if (type.kind == 'z' && slots) bytes += ((const int32_t *)array->buffers[1])[slots];
  for (int64_t i = 0; i < array->n_children; i++)
    bytes += (int64_t)bytes_of(schema->children[i], array->children[i]);
  return (uint64_t)bytes;
}

static void batches_keep_to_their_bytes_even_where_rows_differ(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "id=l~i1 xs=+l~ws0(item=u~aw1)", 3000, NULL);
  for (uint64_t limit = 100; limit <= 1000000; limit *= 10) {
    mini_read_options options = reading(NULL);
    options.batch_bytes = limit;
    sample_check_scan(&s, &options);
    mini_scan *scan = NULL;
    struct ArrowSchema schema;
    SUCCEEDS(mini_file_scan, s.file, &options, &scan);
    SUCCEEDS(mini_scan_schema, scan, &schema);
    uint64_t total = 0, batches = 0;
    for (struct ArrowArray batch;; batch.release(&batch), batches++) {
      SUCCEEDS(mini_scan_next, scan, &batch);
      if (!batch.release) break;
      assert_true(batch.length == 1 || bytes_of(&schema, &batch) <= limit);
      total += bytes_of(&schema, &batch);
    }
    if (limit >= 100000) assert_in_range(batches, total / limit, 8 * total / limit);
    schema.release(&schema);
    mini_scan_close(scan);
  }
  sample_free(&s);
}

static void dictionary_pages_come_back_as_dictionaries_on_request(void **state) {
  (void)state;
  sample s;
  sample_make(&s, "tag=u~fw1 text=u~aw1 n=l~f1 tags=+l~1(item=z~fw1)", 4000, NULL);
  mini_read_options options = reading(NULL);
  options.flags = MINI_READ_DICTIONARIES;
  result found = first_batch(s.file, &options);
  struct ArrowSchema **fields = found.schema.children;
  assert_string_equal(fields[0]->format, "i");
  assert_string_equal(fields[0]->dictionary->format, "u");
  assert_in_range(found.batch.children[0]->dictionary->length, 5, 6);
  assert_true(!fields[1]->dictionary && !fields[2]->dictionary);
  assert_string_equal(fields[3]->children[0]->dictionary->format, "z");
  free_result(&found);
  sample_check_scan(&s, &options);
  sample_check_take(&s, (uint64_t[]){3999, 0, 7, 7}, 4, &options);
  sample_check_scan(&mixed, &options);
  sample_check_take(&mixed, (uint64_t[]){ROWS - 1, 0, 3000}, 3, &options);
  sample_free(&s);
}

static void expect_tiling(const mini_ranges *ranges, size_t count, uint64_t rows) {
  assert_int_equal(ranges->count, count);
  uint64_t next = 0;
  for (size_t i = 0; i < count; next = ranges->items[i++].stop) {
    assert_true(ranges->items[i].start == next && ranges->items[i].stop > next);
  }
  assert_int_equal(next, rows);
}

static void splits_tile_the_rows(void **state) {
  (void)state;
  static const size_t counts[] = {1, 2, 7, ROWS - 1, ROWS, SIZE_MAX};
  mini_ranges parts;
  for (size_t i = 0; i < COUNT_OF(counts); i++) {
    mini_read_options options = reading(i % 2 ? NAMES("none") : NAMES("id"));
    SUCCEEDS(mini_file_split, mixed.file, counts[i], &options, &parts);
    expect_tiling(&parts, counts[i] < ROWS ? counts[i] : ROWS, ROWS);
    mini_ranges_free(&parts);
  }
  FAILS(MINI_INVALID_ARGUMENT, "0 parts", mini_file_split, mixed.file, 0, NULL, &parts);
  assert_int_equal(parts.count, 0);
  sample empty;
  sample_make(&empty, "a=i", 0, NULL);
  SUCCEEDS(mini_file_split, empty.file, 3, NULL, &parts);
  expect_tiling(&parts, 0, 0);
  mini_ranges_free(&parts);
  sample_free(&empty);
}

/* Each batch's strings are all null, constant, few or distinct, so rows differ greatly in size. */
static void splits_hold_similar_bytes(void **state) {
  (void)state;
  enum { PARTS = 4 };
  sample s = {0};
  mini_writer_options writing = MINI_INIT(mini_writer_options);
  writing.buffer_bytes = 1;
  SUCCEEDS(table_write, &s.table, "id=l!~a text=z~w", 24, 500, &(dice){.seed = 3}, &writing);
  sample_open(&s, 0, NULL);
  mini_ranges parts;
  SUCCEEDS(mini_file_split, s.file, PARTS, NULL, &parts);
  expect_tiling(&parts, PARTS, s.table.rows);
  uint64_t fewest = UINT64_MAX, most = 0;
  for (size_t i = 0; i < PARTS; i++) {
    uint64_t before = counters_of(s.file).bytes, rows = parts.items[i].stop - parts.items[i].start;
    mini_scan *scan = NULL;
    SUCCEEDS(mini_file_scan_ranges, s.file, &parts.items[i], 1, NULL, &scan);
    drain(scan);
    uint64_t share = s.table.sink.size / PARTS;
    assert_in_range(counters_of(s.file).bytes - before, share * 8 / 10, share * 12 / 10);
    fewest = rows < fewest ? rows : fewest;
    most = rows > most ? rows : most;
  }
  assert_true(most > fewest * 3 / 2);
  mini_ranges_free(&parts);
  mini_read_options options = reading(NAMES("id"));
  SUCCEEDS(mini_file_split, s.file, PARTS, &options, &parts);
  assert_in_range(parts.items[0].stop, 2990, 3010);
  mini_ranges_free(&parts);
  sample_free(&s);
}

static void byte_ranges_that_tile_the_file_give_rows_that_tile_it(void **state) {
  (void)state;
  uint64_t size = mixed.table.sink.size;
  dice d = {.seed = 1};
  mini_range rows = {0, 0};
  for (mini_range bytes = {0, 0}; bytes.stop < size;) {
    bytes = (mini_range){bytes.stop, bytes.stop + dice_roll(&d, dice_roll(&d, 2) ? 3 : 200000)};
    uint64_t next = rows.stop;
    SUCCEEDS(mini_file_rows_for_bytes, mixed.file, bytes, &rows);
    assert_true(rows.start == next && rows.stop >= next);
  }
  assert_int_equal(rows.stop, ROWS);
  SUCCEEDS(mini_file_rows_for_bytes, mixed.file, ((mini_range){0, size / 2}), &rows);
  assert_in_range(rows.stop, ROWS * 45 / 100, ROWS * 55 / 100);
  FAILS(MINI_INVALID_ARGUMENT, "backwards", mini_file_rows_for_bytes, mixed.file,
        ((mini_range){2, 1}), &rows);
}

static void a_stream_gives_batches_and_errno_values(void **state) {
  (void)state;
  sample_open(&mixed, 0, NULL);
  mini_read_options options = reading(NAMES("id"));
  options.batch_rows = 100;
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, mixed.file, &options, &scan);
  struct ArrowArrayStream stream;
  struct ArrowArray batch;
  mini_scan_to_stream(scan, &stream);
  fuse_set(&mixed.source.fuse, 1, false);
  assert_int_equal(stream.get_next(&stream, &batch), EIO);
  assert_non_null(strstr(stream.get_last_error(&stream), "the fuse has blown"));
  assert_int_equal(stream.get_next(&stream, &batch), 0);
  size_t runs = 0;
  assert_int_equal(mini_scan_batch_ranges(scan, &runs)->stop, batch.length);
  batch.release(&batch);
  mini_scan_cancel(scan);
  assert_int_equal(stream.get_next(&stream, &batch), ECANCELED);
  stream.release(&stream);
  assert_null(stream.release);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(columns_are_chosen_by_name_path_or_id),
      cmocka_unit_test(no_columns_count_rows_and_read_nothing),
      cmocka_unit_test(ranges_bitmaps_and_takes_give_their_rows_with_their_numbers),
      cmocka_unit_test(rows_that_the_file_lacks_are_refused),
      cmocka_unit_test(batches_keep_to_their_bytes_even_where_rows_differ),
      cmocka_unit_test(dictionary_pages_come_back_as_dictionaries_on_request),
      cmocka_unit_test(splits_tile_the_rows),
      cmocka_unit_test(splits_hold_similar_bytes),
      cmocka_unit_test(byte_ranges_that_tile_the_file_give_rows_that_tile_it),
      cmocka_unit_test(a_stream_gives_batches_and_errno_values),
  };
  return cmocka_run_group_tests(tests, make_mixed, free_mixed);
}
