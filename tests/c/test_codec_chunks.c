/* Pages of values through the chunk encoder and back, and what the encoder chooses for them. */
#include "choice/chunk_encoder.h"
#include "codec/chunk_decoder.h"
#include "support/codec_aids.h"

enum { ROOM_2_1 = 20000 };

typedef struct trip {
  mini_hints hints;
  uint32_t format; /* 0: 2.2 */
  bool ragged;     /* cut chunks short, as levels do */
  bool damage;     /* also decode each chunk with a byte changed */
  uint64_t values_per_chunk;
  /* Results: */
  char name[128];
  char dictionary[128];
  uint64_t chunks;
} trip;

static mini_status read_chunk(bench *b, const mini_chunk_decoder *decoder, mini_chunk chunk,
                              uint64_t *seed, mini_array *out) {
  MINI_TRY(mini_chunk_open(&b->work, decoder, &chunk));
  bool whole = draw(seed) % 2;
  for (uint64_t done = 0, step; done < chunk.count; done += step) {
    step = whole ? chunk.count
                 : mini_min(chunk.count - done, 1 + draw(seed) % (1U << draw(seed) % 12));
    MINI_TRY(mini_chunk_decode(&b->work, decoder, &chunk, done, step, out));
  }
  return MINI_OK;
}

static void read_damaged(bench *b, const mini_chunk_decoder *decoder, mini_chunk chunk,
                         uint32_t buffers, const mini_field *field, uint64_t *seed) {
  mini_bytes *victim = &chunk.buffers[draw_below(seed, buffers)];
  if (victim->size == 0) return;
  uint8_t *copy = exact_block(victim->size + MINI_SLACK);
  memcpy(copy, victim->data, victim->size);
  copy[draw(seed) % (draw(seed) % 2 ? victim->size : mini_min(victim->size, 16))] ^=
      (uint8_t)(1U << draw(seed) % 8);
  victim->data = copy;
  mini_array *out;
  OK(mini_array_create(b->context, field, NULL, &out));
  mini_status status = read_chunk(b, decoder, chunk, seed, out);
  assert_true(status == MINI_CORRUPT || status == MINI_LIMIT ||
              (status == MINI_OK && out->length == chunk.count));
  mini_array_free(out);
  free(copy);
}

static mini_status pass_chunks(bench *b, trip *t, mini_chunk_encoder *encoder,
                               const mini_chunk_decoder *decoder, uint32_t buffers, uint64_t total,
                               mini_buffer *stored, mini_array *out) {
  uint64_t seed = total;
  uint64_t room = t->format == MINI_FORMAT_2_1 ? ROOM_2_1 : INT32_MAX;
  uint64_t start = 0;
  do {
    mini_chunk chunk = {.count = mini_chunk_encoder_fit(encoder, start, room)};
    assert_true(chunk.count <= 32768);
    assert_true(chunk.count == total - start ||
                (chunk.count >= 2 && chunk.count == mini_floor_pow2(chunk.count)));
    if (t->ragged) chunk.count >>= draw(&seed) % 3;
    uint32_t sizes[MINI_MAX_VALUE_BUFFERS];
    MINI_TRY(mini_buffer_reset(stored, 0));
    MINI_TRY(mini_chunk_encode(&b->work, encoder, start, chunk.count, stored, sizes));
    assert_true(stored->size <= room);
    uint64_t at = 0;
    for (uint32_t i = 0; i < buffers; i++) {
      chunk.buffers[i] = (mini_bytes){stored->data + at, sizes[i]};
      at += mini_round_up(sizes[i], 8);
    }
    assert_int_equal(at, stored->size);
    if (t->damage) read_damaged(b, decoder, chunk, buffers, out->field, &seed);
    MINI_TRY(read_chunk(b, decoder, chunk, &seed, out));
    start += chunk.count;
    t->chunks++;
  } while (start < total);
  return MINI_OK;
}

static mini_status travel(bench *b, const mini_view *values, trip *t) {
  mini_rope rope = mini_rope_of(values);
  mini_chunk_request request = {
      &rope,         &t->hints, t->format ? t->format : MINI_FORMAT_2_2, t->values_per_chunk,
      MINI_ANY_FORM, 1};
  mini_chunk_encoder *encoder;
  mini_chunk_decoder *decoder = NULL;
  mini_chunk_format format;
  mini_array *out = NULL;
  mini_buffer stored = mini_buffer_empty(b->context);
  MINI_TRY(mini_chunk_encoder_create(&b->work, &request, &b->arena, &encoder, &format));
  mini_codec_name(format.codec, t->name, sizeof t->name);
  mini_codec_name(format.dictionary_codec, t->dictionary, sizeof t->dictionary);
  mini_status status =
      mini_chunk_decoder_create(&b->work, values->field, &format, &b->arena, &decoder);
  if (status == MINI_OK) status = mini_array_create(b->context, values->field, NULL, &out);
  if (status == MINI_OK) {
    status = pass_chunks(b, t, encoder, decoder, format.buffer_count, values->length, &stored, out);
  }
  if (status == MINI_OK) {
    mini_view views[8];
    assert_int_equal(out->length, values->length);
    assert_same_values(values, 0, mini_array_view(out, views), 0, values->length);
  }
  if (status == MINI_OK && values->field->kind == MINI_KIND_DICTIONARY) {
    mini_view items = mini_array_flat_view(&mini_chunk_decoder_dictionary(decoder)->array);
    assert_same_values(values->children, 0, &items, 0, values->children->length);
  }
  mini_array_free(out);
  mini_buffer_free(&stored);
  mini_chunk_decoder_free(decoder);
  mini_chunk_encoder_free(encoder);
  return status;
}

static trip expect(bench *b, const mini_array *values, trip t, const char *name,
                   const char *dictionary) {
  OK(travel(b, view_of(b, values), &t));
  assert_string_equal(t.name, name);
  assert_string_equal(t.dictionary, dictionary);
  return t;
}

/* `count` integers from `least` to below `least + range`, times `step`, in runs of `run`. */
static mini_array *integers(bench *b, uint32_t width, uint64_t count, int64_t least, uint32_t range,
                            int64_t step, uint64_t run) {
  mini_array *array = new_array(b, fixed(width));
  uint64_t seed = range;
  int64_t words[4] = {0};
  for (uint64_t i = 0; i < count; i++) {
    if (i % run == 0) words[0] = (least + draw(&seed) % range) * step;
    OK(mini_array_append_value(array, (mini_bytes){(const uint8_t *)words, width}));
  }
  return array;
}

/* `count` draws from `kinds` random values. */
static mini_array *repeats(bench *b, mini_field field, uint64_t count, uint32_t kinds,
                           uint32_t longest, uint64_t *seed) {
  mini_array *pool = new_array(b, field);
  fill_randomly(pool, kinds, longest, false, seed);
  mini_view from = mini_array_flat_view(pool);
  mini_array *array = new_array(b, field);
  for (uint64_t i = 0; i < count; i++) {
    OK(mini_array_append_value(array, mini_view_bytes(&from, draw(seed) % kinds)));
  }
  return array;
}

static mini_array *random_values(bench *b, mini_field field, uint64_t count, uint64_t *seed) {
  mini_array *array = new_array(b, field);
  fill_randomly(array, count, 40, draw(seed) % 2, seed);
  return array;
}

static const trip usual;

static void numbers_get_the_codec_that_suits(void **state) {
  bench *b = *state;
  uint64_t seed = 1;
  expect(b, random_values(b, fixed(8), 9000, &seed), usual, "flat(64)", "");
  expect(b, integers(b, 8, 9000, 0, 50, 1, 1), usual, "inline_bitpack(64)", "");
  expect(b, integers(b, 4, 9000, -50, 100, 1, 1), usual, "inline_bitpack(8)", "flat(32)");
  expect(b, integers(b, 2, 9000, -150, 300, 1, 1), usual, "inline_bitpack(16)", "flat(16)");
  expect(b, repeats(b, fixed(8), 9000, 100, 0, &seed), usual, "inline_bitpack(8)", "flat(64)");
  expect(b, repeats(b, fixed(5), 9000, 100, 0, &seed), usual, "inline_bitpack(8)", "flat(40)");
  expect(b, integers(b, 16, 9000, 0, 1 << 20, 1, 1), usual, "lz4(flat(128))", "");
  expect(b, integers(b, 8, 40000, 0, 2000, 1001, 1), usual, "inline_bitpack(16)",
         "bitpack(21 of 64)");
  trip t = expect(b, integers(b, 4, 99000, 0, 1 << 30, 1, 200), usual, "rle(32)", "");
  assert_int_equal(t.chunks, 4);
  expect(b, integers(b, 4, 9000, 0, 1 << 20, 1, 1), (trip){.values_per_chunk = 64}, "flat(32)", "");
  expect(b, integers(b, 4, 0, 0, 1, 1, 1), usual, "flat(32)", "");
}

static void strings_get_the_codec_that_suits(void **state) {
  bench *b = *state;
  uint64_t seed = 2;
  mini_field binary = leaf(MINI_KIND_BINARY, 4);
  expect(b, random_values(b, text(4), 9000, &seed), usual, "fsst(variable(32))", "");
  expect(b, random_values(b, text(8), 50, &seed), usual, "variable(64)", "");
  expect(b, random_values(b, binary, 9000, &seed), usual, "variable(32)", "");
  expect(b, repeats(b, text(4), 9000, 20, 20, &seed), usual, "inline_bitpack(8)", "variable(32)");
  expect(b, repeats(b, binary, 200000, 5000, 40, &seed), usual, "inline_bitpack(16)",
         "variable(32)");
}

static void indices_widen_as_items_appear(void **state) {
  bench *b = *state;
  uint64_t seed = 3;
  expect(b, repeats(b, fixed(16), 300000, 70000, 0, &seed), usual, "inline_bitpack(32)",
         "flat(128)");
}

static void hints_are_followed(void **state) {
  bench *b = *state;
  uint64_t seed = 4;
  mini_array *few = integers(b, 4, 9000, -50, 100, 1, 1);
  mini_array *runs = integers(b, 4, 9000, 0, 1 << 30, 1, 8);
  mini_array *words = repeats(b, text(4), 9000, 300, 30, &seed);
  mini_hints zstd = {.compression = MINI_COMPRESSION_ZSTD};
  expect(b, few, (trip){.hints.compression = MINI_COMPRESSION_NONE}, "flat(32)", "");
  expect(b, words, (trip){.hints.compression = MINI_COMPRESSION_NONE}, "variable(32)", "");
  expect(b, words, (trip){.hints.compression = MINI_COMPRESSION_FSST}, "fsst(variable(32))", "");
  expect(b, words, (trip){.hints.dictionary_divisor = 100}, "fsst(variable(32))", "");
  expect(b, words, (trip){.hints.dictionary_size_ratio = 0.01}, "fsst(variable(32))", "");
  expect(b, words, (trip){.hints.dictionary_compression = MINI_COMPRESSION_ZSTD},
         "inline_bitpack(16)", "zstd(variable(32))");
  expect(b, words, (trip){.hints.dictionary_compression = MINI_COMPRESSION_NONE},
         "inline_bitpack(16)", "variable(32)");
  expect(b, runs, usual, "rle(32)", "");
  expect(b, runs, (trip){.hints = {.has_rle_threshold = true, .dictionary_divisor = 100}},
         "inline_bitpack(32)", "");
  expect(b, random_values(b, fixed(8), 9000, &seed), (trip){.hints = zstd}, "flat(64)", "");
  expect(b, random_values(b, text(4), 9000, &seed), (trip){.hints = zstd}, "zstd(variable(32))",
         "");
  zstd.split = MINI_SWITCH_ON;
  expect(b, few, (trip){.hints = zstd}, "zstd(split(32))", "");
  trip t = expect(b, random_values(b, fixed(8), 1024, &seed), (trip){.hints.chunk_bytes = 1024},
                  "flat(64)", "");
  assert_int_equal(t.chunks, 8);
}

static void wide_values_get_a_dictionary_or_nothing(void **state) {
  bench *b = *state;
  uint64_t seed = 5;
  mini_array *pages[] = {repeats(b, text(4), 500, 9, 900, &seed),
                         repeats(b, fixed(300), 500, 9, 0, &seed),
                         random_values(b, fixed(300), 500, &seed),
                         random_values(b, list_of(b, 100, fixed(4)), 50, &seed)};
  for (size_t i = 0; i < MINI_COUNT_OF(pages); i++) {
    mini_rope rope = mini_rope_of(view_of(b, pages[i]));
    mini_chunk_request request = {
        &rope, &usual.hints, MINI_FORMAT_2_2, 0, MINI_DICTIONARY_IF_IT_PAYS, 1};
    mini_chunk_encoder *encoder;
    mini_chunk_format format;
    OK(mini_chunk_encoder_create(&b->work, &request, &b->arena, &encoder, &format));
    assert_int_equal(encoder != NULL, i < 2);
    mini_chunk_encoder_free(encoder);
  }
}

static void a_large_dictionary_needs_common_values_or_a_hint(void **state) {
  bench *b = *state;
  uint64_t seed = 7;
  mini_field binary = leaf(MINI_KIND_BINARY, 4);
  mini_array *spread = repeats(b, binary, 50000, 15000, 400, &seed);
  expect(b, spread, usual, "variable(32)", "");
  expect(b, spread, (trip){.hints.dictionary_divisor = 2}, "inline_bitpack(16)", "variable(32)");
  mini_array *skewed = repeats(b, binary, 500, 5, 400, &seed);
  OK(mini_array_append_values(skewed, view_of(b, spread), (mini_range){0, spread->length}));
  expect(b, skewed, usual, "inline_bitpack(16)", "variable(32)");
}

static mini_array *keyed(bench *b, uint64_t count, uint64_t *seed) {
  mini_field items[] = {text(4), text(8), fixed(8), fixed(3), leaf(MINI_KIND_BOOL, 0)};
  uint32_t width = 1U << draw(seed) % 4;
  mini_array *array =
      new_array(b, parent(b, MINI_KIND_DICTIONARY, width, 1, &items[draw(seed) % 5]));
  fill_randomly(array->children, 100, 70, false, seed);
  mini_array *keys = integers(b, width, count, 0, 100, 1, 1 + draw(seed) % 9);
  OK(mini_buffer_append(&array->data, keys->data.data, keys->data.size));
  array->length = count;
  return array;
}

static mini_array *any_page(bench *b, uint64_t *seed) {
  static const uint32_t widths[] = {1, 2, 4, 8, 16, 32, 0, 3, 12, 20};
  uint64_t count = draw(seed) % (2U << draw(seed) % 15);
  uint32_t width = widths[draw(seed) % MINI_COUNT_OF(widths)];
  mini_field item = draw(seed) % 3 ? fixed(width) : leaf(MINI_KIND_BOOL, 0);
  mini_field strings = text(4U << draw(seed) % 2);
  switch (draw(seed) % 10) {
    case 0: return random_values(b, item, count, seed);
    case 1: return random_values(b, strings, count, seed);
    case 2: return repeats(b, strings, count, 1 + draw(seed) % 400, 1U << draw(seed) % 8, seed);
    case 3: return repeats(b, fixed(width + width / 2), count, 1 + draw(seed) % 400, 0, seed);
    case 4:
      return random_values(b, list_of(b, 3, list_of(b, draw(seed) % 4, item)), count / 8, seed);
    case 5: {
      mini_field children[] = {fixed(width), fixed(2), fixed(7)};
      return random_values(b, parent(b, MINI_KIND_STRUCT, 0, 3, children), count, seed);
    }
    case 6: return keyed(b, count, seed);
    default: {
      int64_t least = -(int64_t)(draw(seed) % 2);
      uint32_t range = 1U << draw(seed) % 31;
      return integers(b, width, count, least, range, 1, 1 + draw(seed) % (1U << draw(seed) % 11));
    }
  }
}

static void any_page_comes_back_and_damage_is_survived(void **state) {
  bench *b = *state;
  for (uint64_t round = 0; round < 600; round++) {
    uint64_t seed = round * 0x9e3779b97f4a7c15;
    b->work.kernels = mini_kernels_for(b->context->cpu = cpu_for_pass((int)round % cpu_passes()));
    bench_clear(b);
    mini_view *values = view_of(b, any_page(b, &seed));
    uint64_t skipped = mini_min(values->length, draw(&seed) % 11);
    mini_view slice = mini_view_slice(values, skipped, values->length - skipped);
    trip t = {.damage = true};
    t.ragged = draw(&seed) % 2;
    t.format = MINI_FORMAT_2_1 + draw(&seed) % 2;
    t.hints.compression = draw(&seed) % 2 ? MINI_COMPRESSION_AUTO : draw(&seed) % 5;
    t.hints.split = (mini_switch)(draw(&seed) % 3);
    OK(travel(b, &slice, &t));
  }
}

static struct {
  const mini_view *values;
  uint32_t compression;
} starved;

static mini_status travel_starved(mini_context *context) {
  bench b;
  bench_begin(&b, context);
  mini_status status =
      travel(&b, starved.values, &(trip){.hints.compression = starved.compression});
  bench_clear(&b);
  return status;
}

static void failed_allocations_leak_nothing(void **state) {
  bench *b = *state;
  uint64_t seed = 6;
  mini_array *pages[] = {
      repeats(b, text(4), 3000, 400, 30, &seed), random_values(b, text(4), 1000, &seed),
      integers(b, 4, 3000, -5, 10, 1, 30), random_values(b, list_of(b, 3, fixed(2)), 100, &seed)};
  for (size_t i = 0; i < 2 * MINI_COUNT_OF(pages); i++) {
    starved.values = view_of(b, pages[i / 2]);
    starved.compression = i % 2 ? MINI_COMPRESSION_ZSTD : MINI_COMPRESSION_AUTO;
    assert_true(starve(travel_starved) > 3);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(numbers_get_the_codec_that_suits),
                                     CODEC_TEST(strings_get_the_codec_that_suits),
                                     CODEC_TEST(indices_widen_as_items_appear),
                                     CODEC_TEST(hints_are_followed),
                                     CODEC_TEST(wide_values_get_a_dictionary_or_nothing),
                                     CODEC_TEST(a_large_dictionary_needs_common_values_or_a_hint),
                                     CODEC_TEST(any_page_comes_back_and_damage_is_survived),
                                     CODEC_TEST(failed_allocations_leak_nothing)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
