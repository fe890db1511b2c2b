/* Bytes that Lance wrote, and small departures from them that must be refused. */
#include "codec/chunk_decoder.h"
#include "codec/value_codec.h"
#include "support/codec_aids.h"

/* Decodes a chunk of one or two buffers. */
static mini_status decode(bench *b, mini_chunk_format format, uint64_t count, const char *first,
                          const char *second, mini_array *out) {
  format.buffer_count = second ? 2 : 1;
  mini_chunk chunk = {.count = count, .buffers = {hex(b, first), hex(b, second ? second : "")}};
  mini_chunk_decoder *decoder;
  MINI_TRY(mini_chunk_decoder_create(&b->work, out->field, &format, &b->arena, &decoder));
  mini_status status = mini_chunk_open(&b->work, decoder, &chunk);
  if (status == MINI_OK) status = mini_chunk_decode(&b->work, decoder, &chunk, 0, count, out);
  mini_chunk_decoder_free(decoder);
  return status;
}

static mini_array *decoded(bench *b, mini_field field, const mini_codec *codec, uint64_t count,
                           const char *first, const char *second) {
  mini_array *out = new_array(b, field);
  OK(decode(b, (mini_chunk_format){.codec = codec}, count, first, second, out));
  assert_int_equal(out->length, count);
  return out;
}

static void refused(bench *b, mini_field field, const mini_codec *codec, uint64_t count,
                    const char *first, const char *second, const char *message) {
  mini_chunk_format format = {.codec = codec};
  assert_int_equal(decode(b, format, count, first, second, new_array(b, field)), MINI_CORRUPT);
  assert_non_null(strstr(b->err.message, message));
}

static void assert_data(bench *b, const mini_array *array, const char *digits) {
  assert_hex(b, mini_buffer_bytes(&array->data), digits);
}

static void flat(void **state) {
  bench *b = *state;
  mini_field boolean = leaf(MINI_KIND_BOOL, 0);
  assert_data(b, decoded(b, fixed(2), CODEC(FLAT, .bits = 16), 3, "01000200fdff 77", NULL),
              "01000200fdff");
  assert_data(b, decoded(b, boolean, CODEC(FLAT, .bits = 1), 10, "0d f3", NULL), "0d 03");
  assert_data(b, decoded(b, boolean, CODEC(FLAT, .bits = 8), 3, "01 00 01", NULL), "05");
  refused(b, fixed(2), CODEC(FLAT, .bits = 16), 3, "0100020003", NULL, "3 values need 6");
  refused(b, fixed(4), CODEC(FLAT, .bits = 16), 1, "01000200", NULL, "cannot hold");
  refused(b, fixed(2), CODEC(FLAT, .bits = 16), 1, "0100", "00", "2 value buffers");
  refused(b, fixed(2), CODEC(BITPACK, .bits = 16), 1, "0100", NULL, "cannot hold");
  refused(b, fixed(2), CODEC(CONSTANT), 1, "", NULL, "cannot hold");
}

static void variable(void **state) {
  bench *b = *state;
  const mini_codec *codec = CODEC(VARIABLE, .bits = 32);
  mini_array *out = decoded(b, text(4), codec, 4,
                            "14000000 16000000 16000000 16000000 19000000 6162636465 484848", NULL);
  assert_data(b, out, "6162636465");
  assert_hex(b, mini_buffer_bytes(&out->offsets), "00000000 02000000 02000000 02000000 05000000");
  out = decoded(b, text(8), CODEC(VARIABLE, .bits = 64), 2,
                "1800000000000000 1a00000000000000 1d00000000000000 6162636465 484848", NULL);
  assert_data(b, out, "6162636465");
  refused(b, text(4), codec, 2, "0c000000 0f000000 0e000000 61626364", NULL, "out of order");
  refused(b, text(4), codec, 1, "08000000 0d000000 61626364", NULL, "run from 8 to 13");
  refused(b, text(4), codec, 1, "04000000 0c000000 61626364", NULL, "run from 4 to 12");
  refused(b, text(4), codec, 2, "08000000 08000000", NULL, "need 12");
  refused(b, text(8), codec, 1, "08000000 08000000", NULL, "cannot hold");
}

static void inline_bitpacking(void **state) {
  bench *b = *state;
  const mini_codec *codec = CODEC(INLINE_BITPACK, .bits = 32);
  char digits[8 + 16 * 16 + 1] = "01000000"; /* 0, 1, 0, 1, ... */
  for (size_t i = 0; i < 16; i++) memcpy(digits + 8 + 16 * i, "0000000001010101", 17);
  for (uint64_t count = 1; count <= 120; count += 17) {
    mini_array *out = decoded(b, fixed(4), codec, count, digits, NULL);
    for (uint64_t i = 0; i < count; i++)
      assert_int_equal(mini_load32(out->data.data + 4 * i), i % 2);
  }
  assert_data(b, decoded(b, fixed(4), codec, 2, "00000000", NULL), "00000000 00000000");
  refused(b, fixed(4), codec, 1025, digits, NULL, "1025 values");
  refused(b, fixed(4), codec, 2, "21000000", NULL, "packed to 33");
  refused(b, fixed(4), codec, 2, "01000000 00", NULL, "need 132");
  refused(b, fixed(4), codec, 2, "00", NULL, "need 4");
}

static void runs_and_split(void **state) {
  bench *b = *state;
  const mini_codec *rle = CODEC(RLE, .bits = 16);
  for (uint64_t count = 302; count <= 305; count += 3) { /* runs may pass the count */
    mini_array *out = decoded(b, fixed(2), rle, count, "0700 0700 e803", "ff 2d 05");
    for (uint64_t i = 0; i < count; i++) {
      assert_int_equal(mini_load16(out->data.data + 2 * i), i < 300 ? 7 : 1000);
    }
  }
  assert_data(b, decoded(b, fixed(2), rle, 2, "0100 0200 0300 0400", "00 01 00 01"), "0200 0400");
  refused(b, fixed(2), rle, 306, "0700 0700 e803", "ff 2d 05", "add up to 305");
  refused(b, fixed(2), rle, 3, "0700", "01 02", "need 4");

  const mini_codec *split = CODEC(SPLIT, .bits = 32);
  assert_data(b, decoded(b, fixed(4), split, 3, "000000 000000 800060 3f4040", NULL),
              "0000803f 00000040 00006040");
  refused(b, fixed(4), split, 2, "000000 000000 800060 3f4040", NULL, "need 8");
  refused(b, fixed(2), CODEC(SPLIT, .bits = 16), 1, "0000", NULL, "cannot hold");
}

static void lists_and_structs(void **state) {
  bench *b = *state;
  const mini_codec *bytes = CODEC(FLAT, .bits = 8);
  const mini_codec *list = CODEC(FIXED_LIST, .items = 3, .has_validity = true, .inner = bytes);
  mini_array *out = decoded(b, list_of(b, 3, fixed(1)), list, 2, "3d", "010003 040506");
  assert_data(b, out->children, "010003 040506");
  assert_hex(b, mini_buffer_bytes(&out->children->validity.bits), "3d");
  refused(b, list_of(b, 3, fixed(1)), list, 3, "3d", "010003 040506 070809", "validity");
  refused(b, list_of(b, 2, fixed(1)), list, 2, "3d", "010003 040506", "cannot hold");
  refused(b, list_of(b, 3, fixed(1)), CODEC(FLAT, .bits = 24), 1, "010203", NULL, "cannot hold");

  mini_field pair = parent(b, MINI_KIND_STRUCT, 0, 2, (mini_field[]){fixed(1), fixed(2)});
  mini_packed_field fields[] = {{.bits = 8}, {.bits = 16}};
  mini_codec packed = {.kind = MINI_CODEC_PACKED, .bits = 24, .fields = fields, .field_count = 2};
  out = decoded(b, pair, &packed, 2, "01 0200 03 0400", NULL);
  assert_data(b, &out->children[0], "01 03");
  assert_data(b, &out->children[1], "0200 0400");
  refused(b, pair, &packed, 3, "01 0200 03 0400", NULL, "need 9");
  packed.bits = 32;
  refused(b, pair, &packed, 1, "01 0200 03", NULL, "cannot hold");
}

static mini_status look_up(bench *b, const mini_codec *codec, const char *block,
                           const char *indices, mini_array *out) {
  mini_chunk_format format = {CODEC(FLAT, .bits = 8), 1, codec, 2, hex(b, block)};
  return decode(b, format, 3, indices, NULL, out);
}

#define RED_GREEN "20000000 14000000 00000000 03000000 08000000 726564 677265656e"

static void string_dictionaries(void **state) {
  bench *b = *state;
  const mini_codec *strings = CODEC(VARIABLE, .bits = 32);
  const mini_codec *zstd = CODEC(GENERAL, .scheme = MINI_SCHEME_ZSTD, .inner = strings);
  const struct {
    const mini_codec *codec;
    const char *block;
  } forms[] = {{strings, RED_GREEN},
               {strings, "20 02000000 15000000 00000000 03000000 08000000 726564 677265656e"},
               {CODEC(GENERAL, .scheme = MINI_SCHEME_LZ4, .inner = strings),
                "1c000000 62200000001400 0100 f001 03000000 08000000 726564677265656e"},
               {zstd, "1c00000000000000 28b52ffd201ce10000" RED_GREEN},
               {CODEC(GENERAL, .scheme = MINI_SCHEME_LZ4, .inner = zstd),
                "2d000000 f01e 1c00000000000000 28b52ffd201ce10000" RED_GREEN}};
  for (size_t i = 0; i < MINI_COUNT_OF(forms); i++) {
    mini_array *out = new_array(b, text(4));
    OK(look_up(b, forms[i].codec, forms[i].block, "01 00 01", out));
    assert_data(b, out, "677265656e 726564 677265656e");
  }
  const char *bad[] = {"20000000 14000000 00000000 03000000 08000000 7265c3 a97265656e",
                       "20000000 14000000 00000000 03000000 09000000 726564 677265656e",
                       "20000000 18000000 00000000 03000000 08000000 726564 677265656e",
                       "20000000 14000000 00000000", "20"};
  mini_array *out = new_array(b, text(4));
  for (size_t i = 0; i < MINI_COUNT_OF(bad); i++) {
    assert_int_equal(look_up(b, strings, bad[i], "01 00 01", out), MINI_CORRUPT);
  }
  assert_int_equal(look_up(b, strings, RED_GREEN, "01 02 01", out), MINI_CORRUPT);
  assert_string_equal(b->err.message, "dictionary index 2 is out of range for 2 items");
}

static void other_dictionaries(void **state) {
  bench *b = *state;
  mini_array *out = new_array(b, leaf(MINI_KIND_BOOL, 0));
  OK(look_up(b, CODEC(FLAT, .bits = 1), "01", "00 01 00", out));
  assert_data(b, out, "05");
  out = new_array(b, fixed(2));
  OK(look_up(b, CODEC(RLE, .bits = 16), "0200000000000000 0900 02", "00 01 00", out));
  OK(look_up(b, CODEC(BITPACK, .bits = 16, .packed_bits = 3), "0500 0600", "01 01 00", out));
  OK(look_up(b, CODEC(INLINE_BITPACK, .bits = 16), "0000", "01 01 00", out));
  assert_data(b, out, "090009000900 060006000500 000000000000");
  assert_int_equal(look_up(b, CODEC(SPLIT, .bits = 16), "05000600", "000000", out), MINI_CORRUPT);

  mini_field item = fixed(2);
  out = new_array(b, parent(b, MINI_KIND_DICTIONARY, 2, 1, &item));
  OK(look_up(b, CODEC(FLAT, .bits = 16), "0500 0600", "01 01 00", out));
  assert_data(b, out, "0100 0100 0000");
  refused(b, *out->field, CODEC(FLAT, .bits = 16), 1, "0000", NULL, "cannot hold");
}

static mini_status decode_value(bench *b, const mini_codec *codec, bool has_length, uint64_t width,
                                const char *digits, mini_array *out) {
  mini_value_decoder *decoder;
  MINI_TRY(mini_value_decoder_create(out->field, codec, has_length, width, &b->arena, &decoder,
                                     &b->err));
  mini_bytes value = digits ? hex(b, digits) : (mini_bytes){NULL, 0};
  return mini_values_decode(&b->work, decoder, &value, 1, out);
}

static void single_lists(void **state) {
  bench *b = *state;
  mini_codec list = {.kind = MINI_CODEC_FIXED_LIST, .items = 3, .has_validity = true};
  list.inner = CODEC(FLAT, .bits = 8);
  mini_array *out = new_array(b, list_of(b, 3, fixed(1)));
  OK(decode_value(b, &list, false, 4, "3d 010003", out));
  OK(decode_value(b, &list, false, 4, "07 040506", out));
  assert_int_equal(decode_value(b, &list, false, 3, "040506", out), MINI_CORRUPT);
  list.inner = CODEC(CONSTANT);
  OK(decode_value(b, &list, false, 1, "00", out));
  OK(decode_value(b, CODEC(CONSTANT), false, 0, "", out));
  assert_int_equal(out->length, 4);
  assert_data(b, out->children, "010003 040506 000000 000000");
  assert_hex(b, mini_buffer_bytes(&out->children->validity.bits), "3d 00");
  assert_int_equal(decode_value(b, CODEC(CONSTANT), false, 0, "", new_array(b, fixed(1))),
                   MINI_CORRUPT);
}

static void single_rows(void **state) {
  bench *b = *state;
  const mini_codec *strings = CODEC(VARIABLE, .bits = 32);
  mini_packed_field fields[] = {{CODEC(FLAT, .bits = 16), 16, false}, {strings, 32, true}};
  const mini_codec *codec = CODEC(VARIABLE_PACKED, .fields = fields, .field_count = 2);
  mini_array *out =
      new_array(b, parent(b, MINI_KIND_STRUCT, 0, 2, (mini_field[]){fixed(2), text(4)}));
  OK(decode_value(b, codec, true, 4, "0100 02000000 6869", out));
  OK(decode_value(b, codec, true, 4, NULL, out));
  OK(decode_value(b, codec, true, 4, "0200 00000000", out));
  assert_data(b, &out->children[0], "0100 0000 0200");
  assert_data(b, &out->children[1], "6869");
  assert_int_equal(out->children[1].validity.count, 3);
  assert_int_equal(decode_value(b, codec, true, 4, "0100 03000000 6869", out), MINI_CORRUPT);
  assert_int_equal(decode_value(b, codec, true, 4, "0100 01000000 6869", out), MINI_CORRUPT);
  assert_int_equal(decode_value(b, codec, true, 2, "0200 00000000", out), MINI_CORRUPT);

  const mini_codec *zstd = CODEC(GENERAL, .scheme = MINI_SCHEME_ZSTD, .inner = strings);
  assert_int_equal(decode_value(b, CODEC(FSST, .inner = zstd), true, 4, "", new_array(b, text(4))),
                   MINI_CORRUPT);
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(flat),
                                     CODEC_TEST(variable),
                                     CODEC_TEST(inline_bitpacking),
                                     CODEC_TEST(runs_and_split),
                                     CODEC_TEST(lists_and_structs),
                                     CODEC_TEST(string_dictionaries),
                                     CODEC_TEST(other_dictionaries),
                                     CODEC_TEST(single_lists),
                                     CODEC_TEST(single_rows)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
