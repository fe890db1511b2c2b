#include "codec/fsst.h"
#include "support/kernel_aids.h"

static const mini_field narrow = {.kind = MINI_KIND_BINARY, .width = 4, .node_count = 1};
static const mini_field wide = {.kind = MINI_KIND_BINARY, .width = 8, .node_count = 1};

enum { PLAIN, CODED, DECODED, ARRAYS };

typedef struct fixture {
  mini_arena arena;
  mini_array *arrays[ARRAYS];
  mini_error err;
} fixture;

/* Bit i of `widths` gives array i 64-bit offsets. */
static mini_status begin(fixture *f, mini_context *context, unsigned widths) {
  *f = (fixture){.arena = mini_arena_empty(context)};
  for (size_t i = 0; i < ARRAYS; i++) {
    MINI_TRY(mini_array_create(context, widths >> i & 1 ? &wide : &narrow, NULL, &f->arrays[i]));
  }
  return MINI_OK;
}

static void end(fixture *f) {
  for (size_t i = 0; i < ARRAYS; i++) mini_array_free(f->arrays[i]);
  mini_arena_free(&f->arena);
}

static mini_strings strings_of(const mini_array *array, uint64_t start, uint64_t stop) {
  mini_view view = mini_array_flat_view(array);
  size_t width = array->field->width;
  return (mini_strings){view.data, view.offsets + start * width, width, stop - start};
}

static mini_bytes string_at(const mini_array *array, uint64_t i) {
  mini_strings one = strings_of(array, i, i + 1);
  uint64_t start = mini_load_uint(one.offsets, one.width);
  return (mini_bytes){one.data + start, mini_load_uint(one.offsets + one.width, one.width) - start};
}

static void assert_decoded_is_plain(const fixture *f) {
  const mini_array *plain = f->arrays[PLAIN];
  const mini_array *decoded = f->arrays[DECODED];
  assert_int_equal(decoded->length, plain->length);
  assert_int_equal(decoded->data.size, plain->data.size);
  for (uint64_t i = 0; i < plain->length; i++) {
    assert_true(mini_bytes_equal(string_at(decoded, i), string_at(plain, i)));
  }
}

static mini_status create_decoder(fixture *f, const uint8_t *table, mini_fsst_decoder **out) {
  return mini_fsst_decoder_create((mini_bytes){table, MINI_FSST_TABLE_BYTES}, &f->arena, out,
                                  &f->err);
}

/* ---- Round trips ----------------------------------------------------------------------------- */

typedef enum flavour { WORDS, NOISE, EXTREMES, FLAVOURS } flavour;

static void draw_string(uint64_t *seed, flavour kind, uint8_t *bytes, size_t size) {
  static const char *const words[] = {"carefully ", "final ",   "deposits ", "sleep ",
                                      "among ",     "the ",     "quick ",    "caf\xc3\xa9 ",
                                      "packages. ", "https://", "a ",        "ironic, "};
  const char *word = "";
  for (size_t i = 0; i < size; i++) {
    if (!*word) word = words[draw(seed) % MINI_COUNT_OF(words)];
    bytes[i] = (uint8_t)*word++;
    if (kind == NOISE || draw(seed) % 1000 == 0) bytes[i] = (uint8_t)draw(seed);
    if (kind == EXTREMES) bytes[i] = draw(seed) % 2 ? 0 : 0xff;
  }
}

static mini_status draw_strings(fixture *f, uint64_t *seed, flavour kind, size_t count,
                                size_t longest) {
  uint8_t *bytes = exact_block(longest);
  mini_status status = MINI_OK;
  for (size_t i = 0; i < count && status == MINI_OK; i++) {
    size_t size = draw(seed) % (longest + 1);
    draw_string(seed, kind, bytes, size);
    status = mini_array_append_value(f->arrays[PLAIN], (mini_bytes){bytes, size});
  }
  free(bytes);
  return status;
}

/* Trains on the first `trained` strings and encodes all, in two calls, from memory with no slack.
 */
static mini_status encode(fixture *f, uint64_t trained, mini_fsst_encoder **encoder,
                          double *ratio) {
  const mini_array *plain = f->arrays[PLAIN];
  uint8_t *data = exact_copy(plain->data.data, plain->data.size);
  mini_strings parts[] = {strings_of(plain, 0, plain->length / 3),
                          strings_of(plain, plain->length / 3, plain->length)};
  for (size_t i = 0; i < 2; i++) parts[i].data = data;
  mini_view first = mini_array_flat_view(plain);
  first.length = trained;
  first.data = data;
  mini_rope sampled = mini_rope_of(&first);
  mini_status status = mini_fsst_train(&sampled, &f->arena, encoder, ratio);
  for (size_t i = 0; i < 2 && status == MINI_OK; i++) {
    status = mini_fsst_encode(*encoder, &parts[i], f->arrays[CODED]);
  }
  free(data);
  return status;
}

/* Decodes the first string alone, and the others in runs that double. */
static mini_status decode(fixture *f, const uint8_t *table) {
  const mini_array *coded = f->arrays[CODED];
  mini_fsst_decoder *decoder = NULL;
  MINI_TRY(create_decoder(f, table, &decoder));
  if (coded->length == 0) return MINI_OK;
  MINI_TRY(mini_fsst_decode_one(decoder, string_at(coded, 0), f->arrays[DECODED], &f->err));
  for (uint64_t start = 1; start <= coded->length; start *= 2) {
    mini_strings run = strings_of(coded, start, mini_min(2 * start, coded->length));
    MINI_TRY(mini_fsst_decode(decoder, &run, f->arrays[DECODED], &f->err));
  }
  return MINI_OK;
}

static void round_trips_strings_of_every_shape(void **state) {
  static const size_t shapes[][2] = {{0, 0},  {1, 1},     {9000, 0},  {20000, 1}, {9000, 7},
                                     {3, 40}, {3000, 60}, {300, 700}, {9, 30000}, {1, 200000}};
  uint64_t seed = 7;
  for (unsigned round = 0; round < 4 * FLAVOURS * MINI_COUNT_OF(shapes); round++) {
    const size_t *shape = shapes[round % MINI_COUNT_OF(shapes)];
    fixture f;
    assert_int_equal(begin(&f, *state, draw(&seed) % 2 ? 0 : draw(&seed)), MINI_OK);
    assert_int_equal(draw_strings(&f, &seed, round % FLAVOURS, shape[0], shape[1]), MINI_OK);
    /* These are unlike anything in the sample. */
    assert_int_equal(draw_strings(&f, &seed, draw(&seed) % FLAVOURS, draw(&seed) % 4, 3000),
                     MINI_OK);
    mini_fsst_encoder *encoder = NULL;
    double ratio = 0;
    assert_int_equal(encode(&f, shape[0], &encoder, &ratio), MINI_OK);
    assert_true(ratio >= 0.125 && ratio <= 2);
    assert_int_equal(decode(&f, mini_fsst_table(encoder)), MINI_OK);
    assert_decoded_is_plain(&f);
    end(&f);
  }
}

static void compresses_text_as_foretold_and_always_alike(void **state) {
  fixture f;
  uint64_t seed = 8;
  assert_int_equal(begin(&f, *state, 0), MINI_OK);
  assert_int_equal(draw_strings(&f, &seed, WORDS, 20000, 80), MINI_OK);
  mini_fsst_encoder *encoders[2];
  double ratio = 0;
  for (size_t i = 0; i < 2; i++) {
    mini_array_clear(f.arrays[CODED]);
    assert_int_equal(encode(&f, 20000, &encoders[i], &ratio), MINI_OK);
  }
  assert_memory_equal(mini_fsst_table(encoders[0]), mini_fsst_table(encoders[1]),
                      MINI_FSST_TABLE_BYTES);
  double found = (double)f.arrays[CODED]->data.size / (double)f.arrays[PLAIN]->data.size;
  assert_true(found < 0.22);
  assert_true(ratio > 0.85 * found && ratio < 1.15 * found);
  end(&f);
}

static mini_status round_trip(fixture *f) {
  uint64_t seed = 9;
  mini_fsst_encoder *encoder = NULL;
  double ratio = 0;
  MINI_TRY(draw_strings(f, &seed, WORDS, 500, 80));
  MINI_TRY(encode(f, 500, &encoder, &ratio));
  return decode(f, mini_fsst_table(encoder));
}

static mini_status attempt_round_trip(mini_context *context) {
  fixture f;
  mini_status status = begin(&f, context, 0);
  if (status == MINI_OK) status = round_trip(&f);
  end(&f);
  return status;
}

static void reports_the_allocators_refusals(void **state) {
  (void)state;
  assert_true(starve(attempt_round_trip) >= 10);
}

/* ---- Tables and codes that are not ours ------------------------------------------------------ */

enum { SYMBOLS = 3, LENGTHS_AT = 8 + 8 * SYMBOLS };

static const char *const symbols[SYMBOLS] = {"user-", "@example", "\xff"};

static void write_table(uint8_t *table) {
  memset(table, 0, MINI_FSST_TABLE_BYTES);
  mini_store64(table, 0x4653535401270000 | SYMBOLS);
  for (size_t i = 0; i < SYMBOLS; i++) {
    table[LENGTHS_AT + i] = (uint8_t)strlen(symbols[i]);
    memcpy(table + 8 + 8 * i, symbols[i], table[LENGTHS_AT + i]);
  }
}

/* Appends the meaning of some codes to `plain`, as the format defines it; false if they have none.
 */
static bool expand_by_definition(mini_bytes codes, mini_array *plain) {
  uint8_t *text = exact_block(8 * codes.size);
  size_t size = 0;
  bool sound = true;
  for (size_t i = 0; i < codes.size && sound; i++) {
    uint8_t code = codes.data[i];
    if (code < SYMBOLS) {
      for (const char *at = symbols[code]; *at; at++) text[size++] = (uint8_t)*at;
    } else {
      sound = code == 255 && ++i < codes.size;
      if (sound) text[size++] = codes.data[i];
    }
  }
  assert_int_equal(mini_array_append_value(plain, (mini_bytes){text, size}), MINI_OK);
  free(text);
  return sound;
}

/* Sound codes, one time in `rarity` with a stray byte among them. */
static mini_bytes draw_codes(uint64_t *seed, uint8_t *codes, size_t wanted, uint32_t rarity) {
  uint32_t escapes = 1U << draw(seed) % 8;
  size_t size = 0;
  while (size < wanted) {
    bool literal = draw(seed) % escapes == 0;
    if (literal) codes[size++] = 255;
    codes[size++] =
        (uint8_t)(literal ? draw(seed) | (draw(seed) % 64 ? 0 : 255) : draw(seed) % SYMBOLS);
  }
  if (size && draw(seed) % rarity == 0) {
    size_t at = draw(seed) % 2 ? size - 1 : draw(seed) % size;
    codes[at] = (uint8_t)(draw(seed) % 2 ? 255 : SYMBOLS + draw(seed) % 2 * 251);
  }
  return (mini_bytes){codes, size};
}

static void decodes_or_refuses_any_codes_as_the_format_says(void **state) {
  uint8_t table[MINI_FSST_TABLE_BYTES];
  write_table(table);
  uint64_t seed = 10;
  for (unsigned round = 0; round < 3000; round++) {
    fixture f;
    assert_int_equal(begin(&f, *state, round), MINI_OK);
    uint32_t count = 1 + draw(&seed) % 8;
    bool sound = true;
    for (uint32_t i = 0; i < count; i++) {
      uint8_t bytes[1100];
      size_t wanted = draw(&seed) % 2 ? draw(&seed) % 40 : 1020 + draw(&seed) % 8;
      mini_bytes codes = draw_codes(&seed, bytes, wanted, count);
      assert_int_equal(mini_array_append_value(f.arrays[CODED], codes), MINI_OK);
      sound &= expand_by_definition(codes, f.arrays[PLAIN]);
    }
    assert_int_equal(decode(&f, table), sound ? MINI_OK : MINI_CORRUPT);
    if (sound) assert_decoded_is_plain(&f);
    end(&f);
  }
}

static void a_table_that_is_switched_off_copies(void **state) {
  uint8_t table[MINI_FSST_TABLE_BYTES] = "\0\0\0\0TSSF";
  fixture f;
  uint64_t seed = 11;
  assert_int_equal(begin(&f, *state, 0), MINI_OK);
  assert_int_equal(draw_strings(&f, &seed, EXTREMES, 100, 9), MINI_OK);
  for (uint64_t i = 0; i < 100; i++) {
    assert_int_equal(mini_array_append_value(f.arrays[CODED], string_at(f.arrays[PLAIN], i)),
                     MINI_OK);
  }
  assert_int_equal(decode(&f, table), MINI_OK);
  assert_decoded_is_plain(&f);
  end(&f);
}

static void refuses_damaged_tables(void **state) {
  static const struct {
    size_t at;
    uint8_t byte;
    const char *cause;
  } cases[] = {
      {5, 'X', "magic"}, {LENGTHS_AT + 1, 0, "length of 0"}, {LENGTHS_AT, 9, "length of 9"}};
  fixture f;
  assert_int_equal(begin(&f, *state, 0), MINI_OK);
  uint8_t table[MINI_FSST_TABLE_BYTES];
  mini_fsst_decoder *decoder = NULL;
  for (size_t i = 0; i < MINI_COUNT_OF(cases); i++) {
    write_table(table);
    table[cases[i].at] = cases[i].byte;
    assert_int_equal(create_decoder(&f, table, &decoder), MINI_CORRUPT);
    assert_non_null(strstr(f.err.message, cases[i].cause));
  }
  write_table(table);
  mini_bytes cut = {table, sizeof table - 1};
  assert_int_equal(mini_fsst_decoder_create(cut, &f.arena, &decoder, &f.err), MINI_CORRUPT);
  end(&f);
}

static void reserves_little_more_than_it_needs(void **state) {
  uint8_t table[MINI_FSST_TABLE_BYTES];
  write_table(table);
  uint8_t codes[1000];
  memset(codes, 2, sizeof codes);
  mini_context_trim(*state); /* a kept block may have twice the room asked for */
  fixture f;
  assert_int_equal(begin(&f, *state, 0), MINI_OK);
  assert_int_equal(mini_array_append_value(f.arrays[CODED], (mini_bytes){codes, sizeof codes}),
                   MINI_OK);
  assert_int_equal(decode(&f, table), MINI_OK);
  assert_in_range(f.arrays[DECODED]->data.capacity, sizeof codes, 2 * sizeof codes);
  end(&f);
}

static int create_context(void **state) {
  mini_context *context = NULL;
  mini_status status = mini_context_create(NULL, &context, NULL);
  *state = context;
  return status;
}

static int release_context(void **state) {
  mini_context_release(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(round_trips_strings_of_every_shape),
      cmocka_unit_test(compresses_text_as_foretold_and_always_alike),
      cmocka_unit_test(reports_the_allocators_refusals),
      cmocka_unit_test(decodes_or_refuses_any_codes_as_the_format_says),
      cmocka_unit_test(a_table_that_is_switched_off_copies),
      cmocka_unit_test(refuses_damaged_tables),
      cmocka_unit_test(reserves_little_more_than_it_needs)};
  return cmocka_run_group_tests(tests, create_context, release_context);
}
