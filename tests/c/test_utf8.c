#include "kernels/utf8.h"
#include "support/kernel_aids.h"

/* Decodes code points and judges their values, which is not how the library goes about it. */
static bool valid_by_definition(const uint8_t *text, size_t size) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < size;) {
    size_t bytes = 8 - mini_bit_length((uint8_t)~text[at]);
    uint32_t point = text[at++] & (0x7fU >> bytes);
    if (bytes == 1 || bytes > 4) return false;
    for (size_t i = 1; i < bytes; i++) {
      if (at == size || text[at] >> 6 != 2) return false;
      point = point << 6 | (text[at++] & 0x3f);
    }
    if (point < least[bytes] || point > 0x10ffff || point >> 11 == 0xd800 >> 11) return false;
  }
  return true;
}

static void check(const uint8_t *text, size_t size) {
  bool expected = valid_by_definition(text, size);
  for (int pass = 0; pass < cpu_passes(); pass++) {
    assert_int_equal(mini_utf8_valid(cpu_for_pass(pass), text, size), expected);
  }
}

static void judges_every_pair_of_bytes(void **state) {
  (void)state;
  uint8_t text[40];
  for (unsigned pair = 0; pair < 65536; pair++) {
    for (size_t continuations = 0; continuations <= 2; continuations++) {
      memset(text, 'a', sizeof text);
      mini_store16(text + 30, (uint16_t)pair);
      memset(text + 32, 0x80, continuations);
      check(text, sizeof text);
    }
  }
}

static void finds_a_fault_at_any_place(void **state) {
  (void)state;
  static const char *const samples[] = {
      "\xc3\xa9", "\xe2\x82\xac", "\xf0\x9f\x98\x80", "\x80", "\xc3", "\xe2\x82", "\xf0\x9f\x98",
      "\xff",     "\xed\xa0\x80", "\xf4\x90\x80\x80"};
  for (size_t size = 0; size <= 330; size += size < 70 ? 1 : 13) {
    uint8_t *text = exact_block(size);
    for (size_t i = 0; i < MINI_COUNT_OF(samples); i++) {
      for (size_t at = 0; at < size; at++) {
        memset(text, 'a', size);
        if (i % 2 && size > 2) mini_store16(text, 0xa9c3);
        memcpy(text + at, samples[i], mini_min(strlen(samples[i]), size - at));
        check(text, size);
      }
    }
    free(text);
  }
}

/* Fills `text` with whole characters, among them the first and last of each form. */
static void draw_text(uint64_t *seed, uint8_t *text, size_t size) {
  static const char *const characters[] = {"\x7f",         "\xc2\x80",         "\xdf\xbf",
                                           "\xe0\xa0\x80", "\xed\x9f\xbf",     "\xee\x80\x80",
                                           "\xef\xbf\xbf", "\xf0\x90\x80\x80", "\xf4\x8f\xbf\xbf"};
  uint32_t rarity_mask = (1U << draw(seed) % 9) - 1;
  for (size_t at = 0; at < size;) {
    const char *next = characters[draw(seed) % MINI_COUNT_OF(characters)];
    if ((draw(seed) & rarity_mask) || strlen(next) > size - at) next = "a";
    for (; *next; next++) text[at++] = (uint8_t)*next;
  }
}

static void judges_random_text_with_and_without_damage(void **state) {
  (void)state;
  uint64_t seed = 2;
  for (int round = 0; round < 10000; round++) {
    size_t size = 1 + draw(&seed) % 700;
    uint8_t *text = exact_block(size);
    draw_text(&seed, text, size);
    assert_true(valid_by_definition(text, size));
    check(text, size);
    size_t at = draw(&seed) * size >> 32;
    text[at] = (uint8_t)draw(&seed);
    check(text, size);
    free(text);
  }
}

static void judges_each_string_by_itself(void **state) {
  (void)state;
  enum { COUNT = 4 };
  uint64_t seed = 3;
  for (int round = 0; round < 20000; round++) {
    size_t width = round % 2 ? 4 : 8;
    size_t size = draw(&seed) % 90;
    uint8_t *text = exact_block(size);
    draw_text(&seed, text, size);
    uint8_t offsets[8 * (COUNT + 1)];
    size_t at = mini_min(draw(&seed) % 3, size);
    mini_store_uint(offsets, width, at);
    bool expected = true;
    for (size_t i = 1; i <= COUNT; i++) {
      size_t length = mini_min(draw(&seed) % 40, size - at);
      expected &= valid_by_definition(text + at, length);
      at += length;
      mini_store_uint(offsets + i * width, width, at);
    }
    for (int pass = 0; pass < cpu_passes(); pass++) {
      uint32_t cpu = cpu_for_pass(pass);
      assert_int_equal(mini_utf8_strings_valid(cpu, text, offsets, width, COUNT), expected);
    }
    free(text);
  }
  assert_true(mini_utf8_strings_valid(0, NULL, NULL, 4, 0));
  assert_true(mini_utf8_valid(0, NULL, 0));
}

int main(void) {
  warn_of_missing_tiers();
  const struct CMUnitTest tests[] = {cmocka_unit_test(judges_every_pair_of_bytes),
                                     cmocka_unit_test(finds_a_fault_at_any_place),
                                     cmocka_unit_test(judges_random_text_with_and_without_damage),
                                     cmocka_unit_test(judges_each_string_by_itself)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
