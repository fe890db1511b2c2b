/* JSON text and JSONB. The bytes and the texts expected here are those of pylance 15. */
#include "json/jsonb.h"
#include "support/meta_aids.h"

static mini_bytes text_of(const char *text) {
  return (mini_bytes){(const uint8_t *)text, strlen(text)};
}

/* Both leave their result in `f->file`, and may take their input from there. */
static mini_status convert(meta_fixture *f, bool encodes, mini_bytes input) {
  mini_jsonb_encoder encoder = mini_jsonb_encoder_empty(f->context);
  mini_buffer out = mini_buffer_empty(f->context);
  mini_status status = encodes ? mini_jsonb_from_text(&encoder, input, &out, &f->err)
                               : mini_jsonb_to_text(input, &out, &f->err);
  mini_jsonb_encoder_free(&encoder);
  mini_buffer_free(&f->file);
  f->file = out;
  return status;
}

static mini_status encode(meta_fixture *f, const char *text) {
  return convert(f, true, text_of(text));
}

static void assert_holds(const meta_fixture *f, mini_bytes expected) {
  if (mini_bytes_equal(mini_buffer_bytes(&f->file), expected)) return;
  fail_msg("expected %.*s, found %.*s", (int)expected.size, expected.data, (int)f->file.size,
           f->file.data);
}

static void assert_comes_back(meta_fixture *f, const char *given, const char *printed) {
  ASSERT_OK(f, encode(f, given));
  ASSERT_OK(f, convert(f, false, mini_buffer_bytes(&f->file)));
  assert_holds(f, text_of(printed));
}

#define SCALAR(type, size, payload) "\x20\0\0\0" type "\0\0" size payload
#define NUMBER(size, payload) BYTES(SCALAR("\x20", size, payload))

static void values_have_lances_bytes(void **state) {
  meta_fixture *f = *state;
  const struct {
    const char *text;
    mini_bytes jsonb;
  } cases[] = {
      {"{\"b\":[1,-2],\"a\":\"x\"}", BYTES("\x40\0\0\2\x10\0\0\1\x10\0\0\1\x10\0\0\1\x50\0\0\x10"
                                           "abx\x80\0\0\2\x20\0\0\2\x20\0\0\2\x50\1\x40\xfe")},
      {" null ", BYTES(SCALAR("\0", "\0", ""))},
      {"[]", BYTES("\x80\0\0\0")},
      {"-0", NUMBER("\1", "\0")},
      {"255", NUMBER("\2", "\x50\xff")},
      {"256", NUMBER("\3", "\x50\1\0")},
      {"-128", NUMBER("\2", "\x40\x80")},
      {"-129", NUMBER("\3", "\x40\xff\x7f")},
      {"1e0", NUMBER("\x09", "\x60\x3f\xf0\0\0\0\0\0\0")},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_OK(f, encode(f, cases[i].text));
    assert_holds(f, cases[i].jsonb);
  }
}

static void text_comes_back_as_lance_prints_it(void **state) {
  static const char *const cases[][2] = {
      {"[1E-5,1e-6,1.0,-0.0,1e15,1e16,15e299]",
       "[0.00001,1e-6,1.0,-0.0,1000000000000000.0,1e+16,1.5e+300]"},
      {"[0.10000000000000001,0.30000000000000004,5e-324,1.7976931348623157e308,0e9999999999]",
       "[0.1,0.30000000000000004,5e-324,1.7976931348623157e+308,0.0]"},
      {"[18446744073709551615,-9223372036854775808]",
       "[18446744073709551615,-9223372036854775808]"},
      {"\"\\/\\u0000\\u001F\\b\\\"\\u00e9\\ud83d\\ude00\x7f\"",
       "\"/\\u0000\\u001f\\b\\\"\xc3\xa9\xf0\x9f\x98\x80\x7f\""},
      {"{ \"ab\" : true ,\n\"\" : {} , \"a\" : false }", "{\"\":{},\"a\":false,\"ab\":true}"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++)
    assert_comes_back(*state, cases[i][0], cases[i][1]);
}

static void what_jsonb_would_change_is_refused(void **state) {
  meta_fixture *f = *state;
  static const char *const numbers[] = {"18446744073709551616",
                                        "-9223372036854775809",
                                        "100000000000000000000",
                                        "1e999",
                                        "1e-999",
                                        "9007199254740993.0",
                                        "0.123456789012345678",
                                        "3e-324"};
  for (size_t i = 0; i < MINI_COUNT_OF(numbers); i++) {
    ASSERT_FAILS(f, encode(f, numbers[i]), MINI_CORRUPT, numbers[i]);
  }
  ASSERT_FAILS(f, encode(f, "{\"a\":1,\"b\":2,\"\\u0061\":3}"), MINI_CORRUPT, "key \"a\" twice");
  static const char *const broken[] = {
      "",    "{a:1}", "[1,,2]", "[1,]",   "{\"a\":1,}",  "{\"a\"}",  "0x10", "01", "1.",      "-",
      "NaN", "[1}",   "1 2",    "\"\n\"", "\"\\ud800\"", "\"\xff\"", "tru",  "[",  "\"\\x\"", "\""};
  for (size_t i = 0; i < MINI_COUNT_OF(broken); i++) {
    ASSERT_FAILS(f, encode(f, broken[i]), MINI_CORRUPT, "is not JSON");
  }
}

static void jsonb_that_no_text_gives(void **state) {
  meta_fixture *f = *state;
  const struct {
    mini_bytes jsonb;
    const char *text;
  } cases[] = {{BYTES(""), "null"},
               {BYTES("{\"plain\": 1}"), "{\"plain\": 1}"},
               {NUMBER("\1", "\x10"), "null"},
               {NUMBER("\x0a", "\x70\xff\xff\xff\xff\xff\xff\xff\x85\2"), "-1.23"}};
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    ASSERT_OK(f, convert(f, false, cases[i].jsonb));
    assert_holds(f, text_of(cases[i].text));
  }
  const mini_bytes damaged[] = {BYTES("\x80\0\0\1"), BYTES("\x80\0\0\0\0"),
                                NUMBER("\4", "\x50\1\2\3"), BYTES(SCALAR("\x10", "\1", "\xff")),
                                BYTES("\x40\0\0\1\0\0\0\0\0\0\0\0")};
  for (size_t i = 0; i < MINI_COUNT_OF(damaged); i++) {
    ASSERT_FAILS(f, convert(f, false, damaged[i]), MINI_CORRUPT, "neither JSONB nor JSON");
  }
  ASSERT_FAILS(f, convert(f, false, BYTES(SCALAR("\x60", "\0", ""))), MINI_UNSUPPORTED, "lacks");
}

static void depth_is_limited_both_ways(void **state) {
  meta_fixture *f = *state;
  enum { DEEPEST = MINI_JSON_MAX_DEPTH };
  char text[2 * DEEPEST + 3] = {0};
  memset(text, '[', DEEPEST + 1);
  memset(text + DEEPEST + 1, ']', DEEPEST + 1);
  ASSERT_FAILS(f, encode(f, text), MINI_LIMIT, "256 deep");
  text[2 * DEEPEST + 1] = '\0';
  assert_comes_back(f, text + 1, text + 1);

  ASSERT_OK(f, encode(f, text + 1));
  uint8_t deeper[8 * DEEPEST + 4] = {0x80, 0, 0, 1, 0x50, 0};
  deeper[6] = (uint8_t)(f->file.size >> 8);
  deeper[7] = (uint8_t)f->file.size;
  assert_int_equal(f->file.size + 8, sizeof deeper);
  memcpy(deeper + 8, f->file.data, f->file.size);
  ASSERT_FAILS(f, convert(f, false, (mini_bytes){deeper, sizeof deeper}), MINI_LIMIT, "256 deep");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      META_TEST(values_have_lances_bytes),           META_TEST(text_comes_back_as_lance_prints_it),
      META_TEST(what_jsonb_would_change_is_refused), META_TEST(jsonb_that_no_text_gives),
      META_TEST(depth_is_limited_both_ways),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
