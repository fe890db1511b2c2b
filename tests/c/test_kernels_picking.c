/* The kernels that test and pick values, in every table, against plain arithmetic. */
#include "base/bits.h"
#include "support/kernel_aids.h"

enum { MOST = 700, WORDS = MOST / 64 + 2 };

typedef struct sample {
  const mini_kernels *kernels;
  uint64_t seed;
  size_t count;
  size_t width;
  uint8_t *words; /* with MINI_SLACK behind them */
  uint64_t mask[WORDS];
  uint32_t positions[MOST]; /* of its set bits */
  size_t kept;
} sample;

static bool bit_of(const uint64_t *mask, size_t i) { return mini_bit((const uint8_t *)mask, i); }

static void check_compact(sample *s) {
  uint8_t *out = exact_block(s->kept * s->width + MINI_SLACK);
  uint8_t *gathered = exact_block(s->kept * s->width + MINI_SLACK);
  uint8_t *in_place = exact_copy(s->words, s->count * s->width + MINI_SLACK);
  s->kernels->compact(s->words, s->count, s->mask, s->width, out);
  s->kernels->compact(in_place, s->count, s->mask, s->width, in_place);
  s->kernels->gather_fixed(s->words, s->positions, s->kept, s->width, gathered);
  for (size_t i = 0; i < s->kept; i++) {
    assert_memory_equal(out + i * s->width, s->words + s->positions[i] * s->width, s->width);
  }
  assert_int_equal(memcmp(out, in_place, s->kept * s->width), 0);
  assert_int_equal(memcmp(out, gathered, s->kept * s->width), 0);
  free(out);
  free(gathered);
  free(in_place);
}

static void check_masks(sample *s) {
  size_t words = mini_ceil_div(s->count, 64);
  uint32_t positions[MOST + 4];
  assert_int_equal(s->kernels->mask_count(s->mask, words), s->kept);
  assert_int_equal(s->kernels->mask_positions(s->mask, words, positions), s->kept);
  assert_int_equal(memcmp(positions, s->positions, s->kept * sizeof *positions), 0);
  uint64_t packed[WORDS + 1] = {0};
  uint64_t spread[WORDS];
  s->kernels->mask_compress(s->words, s->mask, words, packed);
  s->kernels->mask_expand(packed, s->mask, words, spread);
  for (size_t i = 0; i < s->kept; i++) {
    assert_int_equal(bit_of(packed, i), mini_bit(s->words, s->positions[i]));
    assert_int_equal(s->kernels->mask_select(s->mask, words, i), s->positions[i]);
  }
  for (size_t i = 0; i < words; i++) {
    assert_int_equal(spread[i], mini_load64(s->words + 8 * i) & s->mask[i]);
  }
}

/* The bounds are two of the words, so that both ends are met. */
static void check_range(sample *s) {
  uint64_t all = mini_low_bits(8 * s->width);
  uint64_t low = mini_load_uint(s->words + draw(&s->seed) % s->count * s->width, s->width);
  uint64_t span = mini_load_uint(s->words + draw(&s->seed) % s->count * s->width, s->width) - low;
  uint64_t bits[WORDS];
  memset(bits, 0xff, sizeof bits);
  s->kernels->in_range(s->words, s->count, s->width, low, span, bits);
  for (size_t i = 0; i < mini_round_up(s->count, 64); i++) {
    bool inside = i < s->count &&
                  ((mini_load_uint(s->words + i * s->width, s->width) - low) & all) <= (span & all);
    assert_int_equal(bit_of(bits, i), inside);
  }
}

static void check_look_up(sample *s) {
  static const uint32_t sizes[] = {1, 256, 257, 1024, 1025, 70000};
  uint32_t size = sizes[draw(&s->seed) % MINI_COUNT_OF(sizes)];
  uint8_t *table = exact_block(mini_bytes_for_bits(size) + 128);
  draw_bytes(&s->seed, table, mini_bytes_for_bits(size));
  uint32_t numbers[MOST + MINI_SLACK / 4];
  memset(numbers, 0xff, sizeof numbers);
  for (size_t i = 0; i < s->count; i++) numbers[i] = i ? draw(&s->seed) % size : size - 1;
  uint64_t bits[WORDS];
  memset(bits, 0xff, sizeof bits);
  s->kernels->look_up_bits(numbers, s->count, (const uint64_t *)(void *)table, size, bits);
  for (size_t i = 0; i < mini_round_up(s->count, 64); i++) {
    assert_int_equal(bit_of(bits, i), i < s->count && mini_bit(table, numbers[i]));
  }
  free(table);
}

static void check_strings(sample *s) {
  size_t width = s->width > 2 ? 8 : 4;
  uint32_t longest = 1U << draw(&s->seed) % 8;
  uint8_t offsets[8 * (MOST + 1)];
  uint64_t total = 0;
  for (size_t i = 0; i <= s->count; i++, total += draw(&s->seed) % (longest + 1)) {
    mini_store_uint(offsets + i * width, width, total);
  }
  uint8_t *bytes = exact_block(total + MINI_SLACK);
  uint8_t *data = exact_block(3 + total + MINI_SLACK);
  uint8_t ends[8 * MOST + MINI_SLACK];
  draw_bytes(&s->seed, bytes, total);
  mini_string_gather job = {offsets, bytes, width, longest, s->positions, s->kept, ends, data, 3};
  uint64_t size = s->kernels->gather_strings(&job);
  uint64_t end = 3;
  for (size_t i = 0; i < s->kept; i++) {
    uint64_t start = mini_load_uint(offsets + s->positions[i] * width, width);
    uint64_t length = mini_load_uint(offsets + (s->positions[i] + 1) * width, width) - start;
    assert_int_equal(memcmp(data + end, bytes + start, length), 0);
    end += length;
    assert_int_equal(mini_load_uint(ends + i * width, width), end);
  }
  assert_int_equal(size, end);
  free(bytes);
  free(data);
}

static void check_offsets(sample *s) {
  size_t width = s->width > 2 ? 8 : 4;
  uint64_t items[WORDS] = {0};
  draw_bytes(&s->seed, (uint8_t *)items, s->count / 8);
  uint8_t *out = exact_block(s->kept * width + MINI_SLACK);
  s->kernels->mask_offsets(s->mask, items, mini_ceil_div(s->count, 64), 70000, width, out);
  for (size_t i = 0; i < s->kept; i++) {
    assert_int_equal(mini_load_uint(out + i * width, width),
                     70000 + mini_bits_count((const uint8_t *)items, 0, s->positions[i]));
  }
  free(out);
}

static void check_symbols(sample *s) {
  static mini_symbols symbols;
  draw_bytes(&s->seed, (uint8_t *)symbols.bytes, MINI_LITERAL * sizeof(uint64_t));
  s->kernels->split((const uint8_t *)symbols.bytes, MINI_LITERAL, MINI_SYMBOL_BYTES,
                    (uint8_t *)&symbols.planes);
  for (size_t code = 0; code < MINI_LITERAL; code++) {
    symbols.lengths[code] = symbols.code_lengths[code] =
        s->width == 8 ? 8 : (uint8_t)(draw(&s->seed) % 9);
    symbols.bytes[MINI_LITERAL + code] = code;
    symbols.lengths[MINI_LITERAL + code] = 1;
  }
  uint16_t tokens[MINI_GROUP + 4];
  uint16_t starts[MINI_GROUP + 4];
  size_t size = 0;
  memset(tokens, 0xff, sizeof tokens);
  for (size_t i = 0; i < s->count; i++) {
    tokens[i] = (uint16_t)(draw(&s->seed) % MINI_LITERAL + (bit_of(s->mask, i) ? MINI_LITERAL : 0));
    size += symbols.lengths[tokens[i]];
  }
  uint8_t *out = exact_block(size + MINI_SLACK);
  assert_int_equal(s->kernels->expand_symbols(&symbols, tokens, s->count, starts, out), size);
  assert_int_equal(starts[0], 0);
  for (size_t i = 0; i < s->count; i++) {
    assert_int_equal(starts[i + 1] - starts[i], symbols.lengths[tokens[i]]);
    assert_int_equal(memcmp(out + starts[i], &symbols.bytes[tokens[i]], symbols.lengths[tokens[i]]),
                     0);
  }
  free(out);
}

static void every_table_gives_the_plain_answer(void **state) {
  (void)state;
  warn_of_missing_tiers();
  for (int round = 0; round < 400 * cpu_passes(); round++) {
    sample s = {.kernels = mini_kernels_for(cpu_for_pass(round / 400)),
                .seed = (uint64_t)round,
                .width = (size_t)1 << round % 4};
    s.count = 1 + draw(&s.seed) % MOST;
    s.words = exact_block(s.count * s.width + MINI_SLACK);
    draw_bytes(&s.seed, s.words, s.count * s.width + MINI_SLACK);
    uint32_t density = draw(&s.seed) % 9;
    for (uint32_t i = 0; i < s.count; i++) {
      if (draw(&s.seed) % 8 >= density) continue;
      s.mask[i / 64] |= (uint64_t)1 << i % 64;
      s.positions[s.kept++] = i;
    }
    check_compact(&s);
    check_masks(&s);
    check_range(&s);
    check_look_up(&s);
    check_strings(&s);
    check_offsets(&s);
    check_symbols(&s);
    free(s.words);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_table_gives_the_plain_answer)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
