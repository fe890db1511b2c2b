#include "base/bits.h"
#include "kernels/kernels.h"
#include "support/kernel_aids.h"

/* zlib's CRC-32, in which the vectors are given. */
static uint32_t crc32(const uint8_t *bytes, size_t size) {
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < 8 * size; i++) {
    crc = (crc >> 1) ^ ((crc & 1) != mini_bit(bytes, i) ? 0xedb88320 : 0);
  }
  return ~crc;
}

/* Each is the checksum of a buffer that Lance wrote: the width as one value, then the group. */
static void packs_as_lance_does(void **state) {
  (void)state;
  static const struct {
    size_t bytes;
    unsigned bits;
    uint32_t crc;
  } vectors[] = {{1, 3, 0x11120a9f}, {2, 5, 0x36b3fb7e}, {4, 11, 0x24197b01}, {8, 37, 0x96c362e8}};
  for (size_t v = 0; v < MINI_COUNT_OF(vectors); v++) {
    size_t bytes = vectors[v].bytes;
    unsigned bits = vectors[v].bits;
    uint8_t values[8 * MINI_GROUP];
    for (uint64_t i = 0; i < MINI_GROUP; i++) {
      mini_store_uint(values + i * bytes, bytes, i * 0x9e3779b97f4a7c15 >> (64 - bits));
    }
    for (int pass = 0; pass < cpu_passes(); pass++) {
      uint8_t buffer[8 * MINI_GROUP] = {(uint8_t)bits};
      mini_kernels_for(cpu_for_pass(pass))
          ->pack[mini_width_index(bytes)](values, bits, buffer + bytes);
      assert_int_equal(crc32(buffer, bytes + 128 * bits), vectors[v].crc);
    }
  }
}

/* One value of a group, bit by bit, as the format defines it. */
static uint64_t packed_value(const uint8_t *packed, size_t width, size_t bits, size_t i) {
  static const size_t order[] = {0, 4, 2, 6, 1, 5, 3, 7};
  size_t lanes = MINI_GROUP / width;
  size_t lane = i % lanes;
  size_t row = 8 * order[(i % 128 - lane) / 16] + i / 128;
  uint64_t value = 0;
  for (size_t j = 0; j < bits; j++) {
    size_t place = row * bits + j;
    size_t word = place / width * lanes + lane;
    value |= (uint64_t)mini_bit(packed, word * width + place % width) << j;
  }
  return value;
}

/* The buffers begin at odd addresses, and the values have bits above those that are packed. */
static void check_width(const mini_kernels *kernels, size_t bytes, unsigned bits, uint64_t *seed) {
  size_t size = bytes * MINI_GROUP;
  uint8_t *values = exact_block(1 + size);
  uint8_t *packed = exact_block(1 + 128 * (size_t)bits);
  uint8_t *unpacked = exact_block(1 + size);
  draw_bytes(seed, values + 1, size);
  draw_bytes(seed, packed + 1, 128 * (size_t)bits);
  draw_bytes(seed, unpacked + 1, size);
  kernels->pack[mini_width_index(bytes)](values + 1, bits, packed + 1);
  kernels->unpack[mini_width_index(bytes)](packed + 1, bits, unpacked + 1);
  for (size_t i = 0; i < MINI_GROUP; i++) {
    uint64_t expected = mini_load_uint(values + 1 + i * bytes, bytes) & mini_low_bits(bits);
    assert_int_equal(packed_value(packed + 1, 8 * bytes, bits, i), expected);
    assert_int_equal(mini_load_uint(unpacked + 1 + i * bytes, bytes), expected);
  }
  free(values);
  free(packed);
  free(unpacked);
}

static void every_table_follows_the_format_at_every_width(void **state) {
  (void)state;
  uint64_t seed = 4;
  for (int pass = 0; pass < cpu_passes(); pass++) {
    for (size_t bytes = 1; bytes <= 8; bytes *= 2) {
      for (unsigned bits = 0; bits <= 8 * bytes; bits++) {
        check_width(mini_kernels_for(cpu_for_pass(pass)), bytes, bits, &seed);
      }
    }
  }
}

static void check_levels(const mini_kernels *kernels, size_t count, uint16_t most, uint64_t *seed) {
  size_t rounded = mini_round_up(count, 64);
  uint16_t *levels = (uint16_t *)(void *)exact_block(2 * rounded);
  uint8_t *bits = exact_block(rounded / 8);
  for (size_t i = 0; i < rounded; i++) {
    levels[i] = (uint16_t)(i % 3 ? most + draw(seed) % 3 - 1 : draw(seed));
  }
  memset(bits, 0xff, rounded / 8);
  kernels->levels_at_most(levels, count, most, (uint64_t *)(void *)bits);
  for (size_t i = 0; i < rounded; i++) {
    assert_int_equal(mini_bit(bits, i), i < count && levels[i] <= most);
  }
  unsigned bit = (unsigned)(count % 16);
  kernels->levels_with_bit(levels, count, bit, (uint64_t *)(void *)bits);
  for (size_t i = 0; i < count; i++) assert_int_equal(mini_bit(bits, i), levels[i] >> bit & 1);
  free(levels);
  free(bits);
}

static void every_table_compares_levels_unsigned(void **state) {
  (void)state;
  static const uint16_t limits[] = {0, 1, 255, 32767, 32768, 65535};
  uint64_t seed = 5;
  for (int pass = 0; pass < cpu_passes(); pass++) {
    for (size_t count = 0; count <= 200; count++) {
      for (size_t i = 0; i < MINI_COUNT_OF(limits); i++) {
        check_levels(mini_kernels_for(cpu_for_pass(pass)), count, limits[i], &seed);
      }
    }
  }
}

static void the_mask_chooses_the_table(void **state) {
  (void)state;
  assert_string_equal(mini_kernels_for(0)->name, "portable");
  assert_string_equal(mini_kernels_for(MINI_CPU_AVX2)->name, MINI_X86_64 ? "avx2" : "portable");
  for (int pass = 1; pass < cpu_passes(); pass++) {
    assert_ptr_not_equal(mini_kernels_for(cpu_for_pass(pass)),
                         mini_kernels_for(cpu_for_pass(pass - 1)));
  }
}

int main(void) {
  warn_of_missing_tiers();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(packs_as_lance_does),
      cmocka_unit_test(every_table_follows_the_format_at_every_width),
      cmocka_unit_test(every_table_compares_levels_unsigned),
      cmocka_unit_test(the_mask_chooses_the_table)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
