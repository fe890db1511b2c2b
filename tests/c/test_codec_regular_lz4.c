/* The regular form against the LZ4 library, which is what other readers use. */
#include "codec/general.h"
#include "codec/regular_lz4.h"
#include "support/codec_aids.h"

/* Tells whether the block is regular; if so, both decoders must make the same of it. */
static bool decoders_agree(bench *b, const mini_buffer *stored, uint64_t count, size_t width,
                           mini_buffer *quick, mini_buffer *general) {
  mini_regular block = mini_regular_open(mini_buffer_bytes(stored), count, width);
  if (!block.first) return false;
  OK(mini_buffer_reset(quick, count * width));
  quick->size = count * width;
  mini_regular_read(&block, 0, count, quick->data);
  for (uint32_t i = 0; i < count; i++) {
    uint8_t one[32];
    mini_regular_pick(&block, i / 2, &(uint32_t){i - i / 2}, 1, one);
    assert_memory_equal(one, quick->data + i * width, width);
  }
  general->size = 0;
  OK(mini_decompress(&b->work, MINI_SCHEME_LZ4, mini_buffer_bytes(stored), general));
  assert_true(mini_bytes_equal(mini_buffer_bytes(quick), mini_buffer_bytes(general)));
  return true;
}

static void check(bench *b, uint64_t count, size_t width, size_t kept) {
  uint64_t seed = count;
  uint8_t *values = exact_block(count * width);
  draw_bytes(&seed, values, width);
  for (uint64_t i = 1; i < count; i++) {
    memcpy(values + i * width, values, width);
    draw_bytes(&seed, values + i * width, kept - 1);
    values[i * width + kept - 1] ^= 0x80;
  }
  bool suits = count >= 3 && kept <= 8;
  assert_int_equal(mini_regular_kept_bytes(values, count, width), suits ? kept : 0);
  if (suits) {
    mini_buffer *stored = &new_array(b, fixed(1))->data;
    mini_buffer *quick = &new_array(b, fixed(1))->data;
    mini_buffer *general = &new_array(b, fixed(1))->data;
    OK(mini_regular_encode(values, count, width, kept, stored));
    assert_true(stored->size <= mini_compress_bound(MINI_SCHEME_LZ4, count * width));
    assert_true(decoders_agree(b, stored, count, width, quick, general));
    assert_memory_equal(quick->data, values, count * width);
    assert_false(decoders_agree(b, stored, count + 1, width, quick, general));
    for (uint64_t bit = 0; bit < 8 * stored->size; bit++) {
      stored->data[bit / 8] ^= (uint8_t)(1U << bit % 8);
      decoders_agree(b, stored, count, width, quick, general);
      stored->data[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
  }
  free(values);
  bench_clear(b);
}

static void lz4_reads_the_same_even_after_a_flipped_bit(void **state) {
  for (size_t width = 16; width <= 32; width *= 2) {
    for (size_t kept = 1; kept <= 9; kept++) {
      for (uint64_t count = 2; count <= 12; count++) check(*state, count, width, kept);
    }
  }
}

/* The sign changes about once in `run` values, so with long runs its last use is out of reach. */
static void check_signed(bench *b, uint64_t count, size_t width, size_t kept, uint64_t run) {
  uint64_t seed = count;
  uint8_t *values = exact_block(count * width);
  uint8_t sign = 0;
  for (uint64_t i = 0; i < count; i++) {
    if (draw(&seed) % run == 0) sign ^= 0xff;
    memset(values + i * width, sign, width);
    draw_bytes(&seed, values + i * width, kept - 1);
    values[i * width + kept - 1] ^= 0x80;
  }
  bool suits = count >= 3 && kept <= 8;
  assert_int_equal(mini_signed_kept_bytes(values, count, width), suits ? kept : 0);
  if (suits) {
    mini_buffer *stored = &new_array(b, fixed(1))->data;
    mini_buffer *quick = &new_array(b, fixed(1))->data;
    mini_buffer *general = &new_array(b, fixed(1))->data;
    OK(mini_signed_encode(values, count, width, kept, stored));
    assert_true(stored->size <= mini_compress_bound(MINI_SCHEME_LZ4, count * width));
    OK(mini_decompress(&b->work, MINI_SCHEME_LZ4, mini_buffer_bytes(stored), general));
    assert_true(mini_bytes_equal(mini_buffer_bytes(general), (mini_bytes){values, count * width}));
    decoders_agree(b, stored, count, width, quick, general);
  }
  free(values);
  bench_clear(b);
}

static void lz4_reads_values_of_both_signs(void **state) {
  for (size_t width = 16; width <= 32; width *= 2) {
    for (size_t kept = 1; kept <= 9; kept++) {
      for (uint64_t count = 2; count <= 12; count++) check_signed(*state, count, width, kept, 2);
      check_signed(*state, 30000, width, kept, 3000);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {CODEC_TEST(lz4_reads_the_same_even_after_a_flipped_bit),
                                     CODEC_TEST(lz4_reads_values_of_both_signs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
