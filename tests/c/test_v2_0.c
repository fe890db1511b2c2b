/* Format 2.0 from hand-built pages: the forms that only old releases wrote, and damage. */
#define _DEFAULT_SOURCE /* fmemopen */
#include <zstd.h>

#include "support/old_file.h"
#include "support/samples.h"

typedef struct attempt {
  mini_bytes file;
  bool remote;
  mini_read_options options;
  const uint64_t *rows; /* NULL: a scan */
  size_t row_count;
  mini_context *context;
  /* Results: */
  char text[512];
  mini_error err;
  mini_counters counters;
} attempt;

static mini_status print_batches(mini_scan *scan, attempt *a) {
  struct ArrowSchema schema;
  MINI_TRY(mini_scan_schema(scan, &schema, &a->err));
  FILE *to = fmemopen(a->text, sizeof a->text - 1, "w");
  struct ArrowArray batch;
  mini_status status = MINI_OK;
  const char *gap = "";
  while ((status = mini_scan_next(scan, &batch, &a->err)) == MINI_OK && batch.release) {
    for (int64_t row = 0; row < batch.length && batch.n_children > 0; row++, gap = " ") {
      fputs(gap, to);
      print_value(to, schema.children[0], batch.children[0], row);
    }
    batch.release(&batch);
  }
  fclose(to);
  schema.release(&schema);
  return status;
}

static mini_status read_as_text(attempt *a) {
  mini_source source = MINI_INIT(mini_source);
  MINI_TRY(mini_source_from_memory(NULL, a->file.data, a->file.size, &source, &a->err));
  if (a->remote) source.flags = 0;
  mini_file_options options = {sizeof options, a->context, .max_decoded_bytes = 1 << 16};
  mini_file *file = NULL;
  MINI_TRY(mini_file_open(&source, &options, &file, &a->err));
  a->counters = MINI_INIT(mini_counters);
  mini_file_counters(file, &a->counters);
  a->options.struct_size = sizeof a->options;
  mini_scan *scan = NULL;
  mini_status status =
      a->rows ? mini_file_take(file, a->rows, a->row_count, &a->options, &scan, &a->err)
              : mini_file_scan(file, &a->options, &scan, &a->err);
  mini_ranges needed = {0};
  if (status == MINI_OK) status = mini_scan_byte_ranges(scan, &needed, &a->err);
  assert_true(needed.count == 0 || needed.items[needed.count - 1].stop <= a->file.size);
  mini_ranges_free(&needed);
  if (status == MINI_OK) status = print_batches(scan, a);
  if (status == MINI_OK) status = mini_file_verify(file, NULL, &a->err);
  mini_scan_close(scan);
  mini_file_close(file);
  return status;
}

static void assert_text(attempt a, const char *expected) {
  if (read_as_text(&a) != MINI_OK) fail_msg("%s", a.err.message);
  assert_string_equal(a.text, expected);
}

static mini_bytes starved_file;

static mini_status read_starved(mini_context *context) {
  attempt a = {starved_file, .remote = true, .context = context};
  MINI_TRY(read_as_text(&a));
  a.remote = false;
  return read_as_text(&a);
}

/* Whatever one flipped bit does, it must be an error or arrays that can be walked. */
static void flip_bits(mini_bytes file) {
  uint8_t *copy = exact_copy(file.data, file.size);
  uint64_t seed = file.size;
  for (size_t i = 0; i < file.size; i++) {
    copy[i] ^= (uint8_t)(1 << draw(&seed) % 8);
    attempt a = {{copy, file.size}, .remote = i % 2};
    mini_status status = read_as_text(&a);
    assert_true(status == MINI_OK || status == MINI_CORRUPT || status == MINI_UNSUPPORTED ||
                status == MINI_LIMIT);
    copy[i] = file.data[i];
  }
  free(copy);
}

/* `ends` is the last row and then the first. */
static void assert_reads(mini_bytes file, uint64_t rows, const char *all, const char *ends) {
  for (int remote = 0; remote < 2; remote++) {
    assert_text((attempt){.file = file, .remote = remote}, all);
    assert_text((attempt){file, remote, .options.batch_rows = 1}, all);
    assert_text((attempt){file, remote, .rows = (const uint64_t[]){rows - 1, 0}, 2}, ends);
  }
  keep_as_seed(file);
  starved_file = file;
  assert_true(starve(read_starved) > 0);
  flip_bits(file);
}

static void begin_column(const char *type) {
  begin_file();
  add_field("x", type, -1, false);
  add_column(false);
}

static void strings_as_lists_of_bytes(void **state) {
  (void)state;
  begin_column("string");
  PAGE(2, list(2), U64(2, 5));
  PAGE(0, list(0), NOTHING);
  PAGE(2, list(3), U64(0, 3));
  add_column(false);
  PAGE(3, no_null(flat(8, 0)), text("abc"));
  PAGE(2, no_null(flat(8, 0)), text("de"));
  add_field("after", "null", -1, false);
  add_column(false);
  add_page(4, all_null(), NULL, 0);
  assert_reads(end_file(4), 4, "'ab' - '' 'cde'", "'cde' 'ab'");
}

static mini_bytes bare_zstd(mini_bytes plain) {
  uint8_t frame[128];
  return JOIN({frame, ZSTD_compress(frame, sizeof frame, plain.data, plain.size, 1)});
}

static void every_buffer_compressed(void **state) {
  (void)state;
  begin_column("string");
  PAGE(3, binary(no_null(compressed(64, 0, "zstd")), no_null(compressed(8, 1, "zstd")), 6),
       bare_zstd(U64(6, 2, 5)), bare_zstd(text("abcde")));
  PAGE(1, binary(no_null(compressed(64, 0, "none")), compressed(8, 1, "lz4"), 5), U64(4),
       U8(4, 0, 0, 0, 0x40, 'w', 'x', 'y', 'z'));
  PAGE(2, dictionary(no_null(compressed(8, 0, "zstd")), binary(flat(64, 1), flat(8, 2), 2), 1),
       bare_zstd(U8(0, 1)), U64(1), text("k"));
  mini_bytes file = end_file(6);
  assert_reads(file, 6, "- 'ab' 'cde' 'wxyz' - 'k'", "'k' -");
  assert_text((attempt){file, .options.flags = MINI_READ_DICTIONARIES},
              "- 'ab' 'cde' 'wxyz' - 'k'");
}

static void plain_pages_join_a_dictionary(void **state) {
  (void)state;
  begin_column("string");
  PAGE(5, dictionary(flat(8, 0), binary(flat(64, 1), flat(8, 2), 3), 2), U8(1, 2, 0, 1, 1),
       U64(1, 2), text("ab"));
  PAGE(3, binary(flat(64, 0), flat(8, 1), 3), U64(1, 4, 2), text("bc"));
  add_page(1, all_null(), NULL, 0);
  mini_bytes file = end_file(9);
  keep_as_seed(file);
  assert_text((attempt){file, .options.flags = MINI_READ_DICTIONARIES},
              "'a' 'b' - 'a' 'a' 'b' - 'c' -");
}

static void booleans_falsely_labelled_as_compressed(void **state) {
  (void)state;
  begin_column("bool");
  PAGE(3, some_null(flat(1, 0), compressed(1, 1, "zstd")), U8(0xfd), U8(0xfb));
  assert_reads(end_file(3), 3, "1 - 0", "0 1");
}

static void bit_packed_values_and_offsets(void **state) {
  (void)state;
  begin_column("uint16");
  PAGE(3, no_null(bitpacked(3, 16, 0, false)), U8(0xd5, 0x01));
  PAGE(2, no_null(bitpacked(4, 16, 0, true)), U8(0xf3));
  assert_reads(end_file(5), 5, "5 2 7 3 65535", "65535 5");
  begin_column("string");
  PAGE(2, binary(no_null(bitpacked(2, 64, 0, false)), bitpacked(7, 8, 1, false), 3), U8(0x09),
       U8(0x61, 0x31));
  assert_reads(end_file(2), 2, "'a' 'b'", "'b' 'a'");
}

static void dictionaries_with_null_keys_null_items_and_wide_keys(void **state) {
  (void)state;
  begin_column("dict:string:int8:false");
  mini_bytes items = binary(no_null(flat(64, 1)), flat(8, 2), 4);
  PAGE(3, dictionary(some_null(flat(1, 3), flat(8, 0)), items, 2), U8(1, 99, 0), U64(1, 3),
       text("xyz"), U8(5));
  PAGE(1, dictionary(all_null(), items, 0), NOTHING, NOTHING, NOTHING);
  PAGE(3, dictionary(no_null(flat(32, 0)), items, 3), U32(2, 1, 0), U64(2, 6, 3), text("yzq"));
  assert_reads(end_file(7), 7, "'yz' - 'x' - 'q' - 'yz'", "'yz' 'yz'");
}

static void lists_cross_item_pages_and_hide_items_under_nulls(void **state) {
  (void)state;
  begin_column("list");
  PAGE(2, list(3), U64(2, 7));
  PAGE(2, list(3), U64(0, 3));
  add_field("item", "fixed_size_list:uint8:2", 0, false);
  add_column(false);
  PAGE(4, some_null(flat(1, 0), fixed_list(2, some_null(flat(1, 1), flat(8, 2)))), U8(0x0d),
       U8(0xfd), U8(1, 2, 3, 4, 5, 6, 7, 8));
  add_page(1, no_null(fixed_list(2, all_null())), NULL, 0);
  add_page(1, all_null(), NULL, 0);
  assert_reads(end_file(4), 4, "[[1 -] -] - [] [[7 8] [- -] -]", "[[7 8] [- -] -] [[1 -] -]");
}

static void a_struct_packed_inside_another(void **state) {
  (void)state;
  begin_column("struct");
  add_field("a", "fixed_size_list:uint8:2", 0, false);
  add_field("s", "struct", 0, false);
  add_field("b", "uint8", 2, false);
  add_field("c", "uint16", 2, false);
  PAGE(2, packed(no_null(fixed_list(2, no_null(flat(8, 0)))), packed(flat(8, 0), flat(16, 0))),
       U8(1, 2, 3, 4, 0, 5, 6, 7, 0, 1));
  assert_reads(end_file(2), 2, "{[1 2] {3 4}} {[5 6] {7 256}}", "{[5 6] {7 256}} {[1 2] {3 4}}");
}

static void blobs_as_bytes_and_as_descriptors(void **state) {
  (void)state;
  begin_file();
  building.data = text("abcde");
  add_field("x", "large_binary", -1, true);
  add_column(true);
  PAGE(4, packed(no_null(flat(64, 0)), no_null(flat(64, 0))), U64(3, 2, 1, 0, 0, 0, 0, 3));
  mini_bytes file = end_file(4);
  assert_reads(file, 4, "'de' - '' 'abc'", "'abc' 'de'");
  assert_text((attempt){file, .options.blobs = MINI_BLOBS_AS_DESCRIPTORS}, "{3 2} - {0 0} {0 3}");
}

static void opening_parses_no_column(void **state) {
  (void)state;
  begin_column("struct");
  add_page(1, part(5, NOTHING), NULL, 0);
  add_field("s", "string", 0, false);
  add_column(false);
  PAGE(1, binary(flat(64, 0), flat(8, 1), 2), U64(1), text("a"));
  attempt a = {.file = end_file(1)};
  assert_int_equal(read_as_text(&a), MINI_OK);
  assert_string_equal(a.text, "{'a'}");
  assert_int_equal(a.counters.columns_parsed, 0);
}

static void assert_refused(uint64_t rows, mini_status status, const char *words) {
  attempt a = {.file = end_file(rows)};
  assert_int_equal(read_as_text(&a), status);
  if (!strstr(a.err.message, words)) fail_msg("\"%s\" lacks \"%s\"", a.err.message, words);
}

#define REFUSED(type, rows, status, words, tree, ...) \
  (begin_column(type), PAGE(rows, tree, __VA_ARGS__), assert_refused(rows, status, words))

static void damage_is_named(void **state) {
  (void)state;
  REFUSED("int32", 2, MINI_CORRUPT, "byte 8 of only 4", flat(32, 0), U32(1));
  REFUSED("int32", 1, MINI_CORRUPT, "flat(16) cannot hold", flat(16, 0), U32(1));
  REFUSED("int32", 1, MINI_CORRUPT, "1 buffers", flat(32, 1), U32(1));
  REFUSED("int32", 1, MINI_CORRUPT, "packed in 0", bitpacked(0, 32, 0, false), U32(1));
  REFUSED("int32", 1, MINI_UNSUPPORTED, "brotli", compressed(32, 0, "brotli"), U32(1));
  REFUSED("int32", 1, MINI_UNSUPPORTED, "encoding 19", part(19, NOTHING), U32(1));
  REFUSED("string", 3, MINI_CORRUPT, "out of order", binary(flat(64, 0), flat(8, 1), 4),
          U64(2, 1, 3), text("abc"));
  REFUSED("string", 1, MINI_CORRUPT, "out of order", binary(flat(64, 0), flat(8, 1), 4), U64(8),
          text("abc"));
  REFUSED("string", 1, MINI_CORRUPT, "UTF-8", binary(flat(64, 0), flat(8, 1), 2), U64(1), U8(0xff));
  REFUSED("dict:int8:int8:false", 1, MINI_CORRUPT, "key 1", dictionary(flat(8, 0), flat(8, 0), 1),
          U8(1));
  REFUSED("dict:int8:int8:false", 1, MINI_LIMIT, "4000000000 items",
          dictionary(flat(8, 0), all_null(), 4000000000), U8(0));

  begin_column("list");
  PAGE(1, list(5), U64(5));
  add_field("item", "int8", 0, false);
  assert_refused(1, MINI_CORRUPT, "1 columns");
  add_column(false);
  PAGE(2, flat(8, 0), U8(1, 2));
  assert_refused(1, MINI_CORRUPT, "2 values where 5");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(strings_as_lists_of_bytes),
      cmocka_unit_test(every_buffer_compressed),
      cmocka_unit_test(plain_pages_join_a_dictionary),
      cmocka_unit_test(booleans_falsely_labelled_as_compressed),
      cmocka_unit_test(bit_packed_values_and_offsets),
      cmocka_unit_test(dictionaries_with_null_keys_null_items_and_wide_keys),
      cmocka_unit_test(lists_cross_item_pages_and_hide_items_under_nulls),
      cmocka_unit_test(a_struct_packed_inside_another),
      cmocka_unit_test(blobs_as_bytes_and_as_descriptors),
      cmocka_unit_test(opening_parses_no_column),
      cmocka_unit_test(damage_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
