/* Values through the codecs of the full-zip layout and back. */
#include "choice/values.h"
#include "support/codec_aids.h"

static mini_status read_back(bench *b, const mini_stored_values *stored, uint64_t count,
                             mini_array *out) {
  mini_value_decoder *decoder;
  MINI_TRY(mini_value_decoder_create(out->field, stored->codec, stored->variable, stored->width,
                                     &b->arena, &decoder, &b->err));
  mini_bytes *values = mini_arena_array(&b->arena, count + 1, sizeof *values);
  if (!values) return mini_arena_failure(&b->arena);
  for (uint64_t i = 0; i < count; i++) {
    values[i] = stored->variable ? mini_strings_span(&stored->strings, i, 1)
                                 : (mini_bytes){stored->fixed + i * stored->width, stored->width};
  }
  MINI_TRY(mini_values_decode(&b->work, decoder, values, count + 1, out)); /* and a null */
  if (!mini_values_are_verbatim(decoder)) return MINI_OK;
  uint8_t *bytes;
  MINI_TRY(mini_values_extend(decoder, count, out, &bytes));
  mini_copy(bytes, stored->fixed, count * stored->width);
  return MINI_OK;
}

typedef struct journey {
  mini_view values;
  mini_hints hints;
  bool has_nulls;
  const char *codec; /* that is expected */
} journey;

static mini_status travel(bench *b, const journey *j) {
  mini_stored_values stored;
  mini_array *out = NULL;
  uint64_t count = j->values.length;
  mini_status status = mini_values_encode(&b->work, &j->values, j->has_nulls, &j->hints,
                                          MINI_FORMAT_2_2, &b->arena, &stored);
  if (status == MINI_OK) status = mini_array_create(b->context, j->values.field, NULL, &out);
  if (status == MINI_OK) status = read_back(b, &stored, count, out);
  if (status == MINI_OK) {
    mini_view views[8];
    assert_codec(stored.codec, j->codec);
    assert_same_values(&j->values, 0, mini_array_view(out, views), 0, count);
    if (out->length != count + 1) assert_same_values(&j->values, 0, views, count + 1, count);
  }
  mini_array_free(out);
  mini_array_free(stored.owned);
  return status;
}

static journey plan(bench *b, mini_field field, uint32_t longest, bool nulls, uint32_t compression,
                    const char *codec) {
  uint64_t seed = longest;
  mini_array *array = new_array(b, field);
  fill_randomly(array, longest > 1000 ? 23 : 203, longest, nulls, &seed);
  return (journey){mini_view_slice(view_of(b, array), 3, array->length - 3),
                   {.compression = compression},
                   nulls,
                   codec};
}

static void expect(bench *b, mini_field field, uint32_t longest, bool nulls, uint32_t compression,
                   const char *codec) {
  journey j = plan(b, field, longest, nulls, compression, codec);
  OK(travel(b, &j));
}

static void fixed_values(void **state) {
  bench *b = *state;
  expect(b, fixed(300), 0, false, 0, "flat(2400)");
  expect(b, fixed(0), 0, false, 0, "flat(0)");
  expect(b, leaf(MINI_KIND_BOOL, 0), 0, false, 0, "flat(8)");
  expect(b, list_of(b, 5, list_of(b, 20, fixed(4))), 0, false, 0,
         "fixed_list(5, fixed_list(20, flat(32)))");
  expect(b, list_of(b, 5, list_of(b, 3, fixed(4))), 0, true, 0,
         "fixed_list(5, validity, fixed_list(3, validity, flat(32)))");
  expect(b, parent(b, MINI_KIND_STRUCT, 0, 2, (mini_field[]){fixed(300), fixed(1)}), 0, false, 0,
         "packed(2400, 8)");
}

static void strings(void **state) {
  bench *b = *state;
  mini_field binary = leaf(MINI_KIND_BINARY, 4);
  expect(b, text(4), 900, false, MINI_COMPRESSION_AUTO, "fsst(variable(32))");
  expect(b, text(8), 50000, false, MINI_COMPRESSION_AUTO, "zstd(variable(64))");
  expect(b, binary, 900, false, MINI_COMPRESSION_AUTO, "variable(32)");
  expect(b, binary, 50000, false, MINI_COMPRESSION_AUTO, "variable(32)");
  expect(b, binary, 900, false, MINI_COMPRESSION_ZSTD, "variable(32)");
  expect(b, text(4), 50000, false, MINI_COMPRESSION_NONE, "variable(32)");
  expect(b, text(4), 9000, false, MINI_COMPRESSION_LZ4, "lz4(variable(32))");
  expect(b, text(4), 9000, true, MINI_COMPRESSION_LZ4, "zstd(variable(32))");
  expect(b, text(4), 1, false, MINI_COMPRESSION_ZSTD, "variable(32)");
}

static journey starved;

static mini_status travel_starved(mini_context *context) {
  bench b;
  bench_begin(&b, context);
  mini_status status = travel(&b, &starved);
  bench_clear(&b);
  return status;
}

static void variable_rows_even_when_memory_runs_out(void **state) {
  bench *b = *state;
  mini_field children[] = {fixed(2), text(8), list_of(b, 3, fixed(1))};
  mini_field row = parent(b, MINI_KIND_STRUCT, 0, 3, children);
  starved = plan(b, row, 500, true, MINI_COMPRESSION_AUTO,
                 "variable_packed(flat(16), fsst(variable(64)), fixed_list(3, validity, flat(8)))");
  assert_true(starve(travel_starved) > 5);
  starved = plan(b, row, 500, false, MINI_COMPRESSION_ZSTD,
                 "variable_packed(flat(16), zstd(variable(64)), fixed_list(3, flat(8)))");
  assert_true(starve(travel_starved) > 5);
}

static void what_cannot_be_zipped(void **state) {
  bench *b = *state;
  mini_field boolean = leaf(MINI_KIND_BOOL, 0);
  mini_field flags = list_of(b, 8, boolean);
  mini_field keys = parent(b, MINI_KIND_DICTIONARY, 4, 1, &boolean);
  assert_true(mini_values_can_zip(&boolean, MINI_FORMAT_2_2));
  assert_false(mini_values_can_zip(&boolean, MINI_FORMAT_2_1));
  assert_false(mini_values_can_zip(&flags, MINI_FORMAT_2_2));
  assert_false(mini_values_can_zip(&keys, MINI_FORMAT_2_2));
  journey j = plan(b, parent(b, MINI_KIND_STRUCT, 0, 1, &boolean), 0, false, 0, "");
  assert_int_equal(travel(b, &j), MINI_UNSUPPORTED);
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(fixed_values), CODEC_TEST(strings),
                                     CODEC_TEST(variable_rows_even_when_memory_runs_out),
                                     CODEC_TEST(what_cannot_be_zipped)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
