#include "kernels/crc32c.h"
#include "support/kernel_aids.h"

static uint32_t crc_bit_by_bit(uint32_t crc, uint8_t byte) {
  crc = ~crc ^ byte;
  for (int i = 0; i < 8; i++) crc = (crc >> 1) ^ (crc & 1 ? 0x82f63b78 : 0);
  return ~crc;
}

/* The usual check value, and two vectors from RFC 3720. */
static void gives_the_published_values(void **state) {
  (void)state;
  uint8_t zeros[32] = {0};
  uint8_t ones[32];
  memset(ones, 0xff, sizeof ones);
  for (int pass = 0; pass < cpu_passes(); pass++) {
    uint32_t cpu = cpu_for_pass(pass);
    assert_int_equal(mini_crc32c(cpu, 0, "123456789", 9), 0xe3069283);
    assert_int_equal(mini_crc32c(cpu, 0, zeros, sizeof zeros), 0x8a9136aa);
    assert_int_equal(mini_crc32c(cpu, 0, ones, sizeof ones), 0x62a8ab43);
    assert_int_equal(mini_crc32c(cpu, 7, NULL, 0), 7);
  }
}

/* Long enough for more than a full round of each method, so every folding constant is used. */
static void follows_the_definition_at_every_size(void **state) {
  (void)state;
  uint8_t bytes[6400];
  uint64_t seed = 1;
  draw_bytes(&seed, bytes, sizeof bytes);
  uint32_t expected = 0;
  for (size_t size = 0; size < sizeof bytes; size++) {
    uint8_t *copy = exact_copy(bytes, size);
    size_t cut = draw(&seed) % (size + 1);
    for (int pass = 0; pass < cpu_passes(); pass++) {
      uint32_t cpu = cpu_for_pass(pass);
      assert_int_equal(mini_crc32c(cpu, 0, copy, size), expected);
      uint32_t head = mini_crc32c(cpu, 0, copy, cut);
      assert_int_equal(mini_crc32c(cpu, head, copy + cut, size - cut), expected);
    }
    free(copy);
    expected = crc_bit_by_bit(expected, bytes[size]);
  }
}

int main(void) {
  warn_of_missing_tiers();
  const struct CMUnitTest tests[] = {cmocka_unit_test(gives_the_published_values),
                                     cmocka_unit_test(follows_the_definition_at_every_size)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
