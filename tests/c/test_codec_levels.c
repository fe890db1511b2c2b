#include "choice/levels.h"
#include "codec/level_planes.h"
#include "support/codec_aids.h"

enum { BLOCKS = 5 };

typedef struct page {
  uint64_t block;   /* levels in each block but the last, which has 3 */
  uint32_t one_in;  /* how seldom the level changes */
  uint16_t highest; /* level */
  uint32_t format;
  uint32_t compression;
  bool whole;
} page;

/* Asks every question of the levels from `start` on. */
static void check_answers(const bench *b, const mini_planes *all, const uint16_t *levels,
                          uint64_t start, uint64_t count, uint16_t highest) {
  enum { WORDS = UINT16_MAX / 64 + 2 };
  static uint64_t room[MINI_MOST_PLANES * WORDS];
  uint64_t mask[WORDS];
  mini_planes some = mini_planes_from(all, start, count - start, room, WORDS);
  for (uint32_t most = 0; most <= highest; most += 1 + highest / 8U) {
    mini_planes_at_most(b->work.kernels, &some, count - start, (uint16_t)most, mask);
    for (uint64_t i = 0; i < mini_round_up(count - start, 64); i++) {
      bool expected = start + i < count && levels[start + i] <= most;
      if (mini_bit((const uint8_t *)mask, i) != expected) fail_msg("level %" PRIu64, start + i);
    }
  }
}

static void check_planes(bench *b, const mini_codec *codec, mini_bytes block,
                         const uint16_t *levels, uint64_t count) {
  mini_buffer scratch = mini_buffer_empty(b->context);
  mini_buffer room = scratch;
  mini_planes planes;
  mini_level_limit limit = {0, "test"};
  for (uint64_t i = 0; i < count; i++) limit.highest = (uint16_t)mini_max(limit.highest, levels[i]);
  OK(mini_planes_decode(&b->work, codec, block, count, limit, &scratch, &room, &planes));
  check_answers(b, &planes, levels, 0, count, limit.highest);
  check_answers(b, &planes, levels, count / 3, count, limit.highest);
  if (limit.highest-- > 0) {
    assert_int_equal(
        mini_planes_decode(&b->work, codec, block, count, limit, &scratch, &room, &planes),
        MINI_CORRUPT);
  }
  mini_buffer_free(&scratch);
  mini_buffer_free(&room);
}

static const mini_codec *round_trip(bench *b, page p) {
  uint64_t cuts[BLOCKS + 1];
  uint64_t blocks = p.whole ? 1 : BLOCKS;
  for (uint64_t i = 0; i < BLOCKS; i++) cuts[i] = i * p.block;
  cuts[BLOCKS] = cuts[BLOCKS - 1] + 3;
  uint16_t *levels = mini_arena_array(&b->arena, cuts[BLOCKS] + 64, sizeof *levels);
  uint64_t seed = p.block;
  for (uint64_t i = 0; i < cuts[BLOCKS]; i++) {
    levels[i] = p.highest;
    if (draw(&seed) % p.one_in == 0) levels[i] = (uint16_t)(draw(&seed) % (p.highest + 1U));
  }
  mini_hints hints = {.compression = p.compression};
  mini_level_blocks request = {levels, cuts, blocks, !p.whole, p.format, &hints};
  const mini_codec *codec;
  OK(mini_levels_choose(&b->work, &request, &b->arena, &codec));

  mini_buffer stored = mini_buffer_empty(b->context);
  mini_buffer out = stored;
  for (uint64_t i = 0; i < blocks; i++) {
    uint64_t count = cuts[i + 1] - cuts[i];
    OK(mini_buffer_reset(&stored, 0));
    OK(mini_levels_encode(&b->work, codec, levels + cuts[i], count, &stored));
    assert_true(p.whole || stored.size <= mini_levels_bound(count, p.highest) ||
                (p.format == MINI_FORMAT_2_2 && stored.size <= UINT16_MAX));
    OK(mini_levels_decode(&b->work, codec, mini_buffer_bytes(&stored), count, &out));
    assert_int_equal(out.size, 2 * count);
    assert_true(out.capacity >= 2 * (count + 64));
    assert_int_equal(memcmp(out.data, levels + cuts[i], out.size), 0);
    if (!p.whole && count <= UINT16_MAX)
      check_planes(b, codec, mini_buffer_bytes(&stored), levels + cuts[i], count);
  }
  mini_buffer_free(&stored);
  mini_buffer_free(&out);
  return codec;
}

static void levels_get_the_codec_that_suits(void **state) {
  bench *b = *state;
  const uint32_t old = MINI_FORMAT_2_1;
  const uint32_t new = MINI_FORMAT_2_2;
  assert_codec(round_trip(b, (page){1024, 2, 1, new, 0, false}), "bitpack(1 of 16)");
  assert_codec(round_trip(b, (page){1024, 100, 3, new, 0, false}), "rle(16)");
  assert_codec(round_trip(b, (page){60000, 20000, 3, new, 0, false}), "lz4(rle(16))");
  assert_codec(round_trip(b, (page){60000, 1000, 3, old, 0, false}), "zstd(bitpack(2 of 16))");
  assert_codec(round_trip(b, (page){60000, 1000, 3, old, MINI_COMPRESSION_NONE, false}),
               "bitpack(2 of 16)");
  assert_codec(round_trip(b, (page){200000, 100000, 1, new, 0, true}), "zstd(rle(16))");
  assert_null(round_trip(b, (page){2000, 1000, 1, old, 0, true}));
}

static void any_levels_come_back(void **state) {
  bench *b = *state;
  uint64_t seed = 1;
  for (int round = 0; round < 500; round++) {
    page p = {.block = draw(&seed) % (2U << draw(&seed) % 14)};
    p.one_in = 1U << draw(&seed) % 12;
    p.highest = (uint16_t)(draw(&seed) % 9);
    p.format = MINI_FORMAT_2_1 + draw(&seed) % 2;
    p.compression = draw(&seed) % 4;
    p.whole = draw(&seed) % 4 == 0;
    b->work.kernels = mini_kernels_for(b->context->cpu = cpu_for_pass((int)round % cpu_passes()));
    bench_clear(b);
    round_trip(b, p);
  }
}

static void runs_are_as_lance_writes_them(void **state) {
  bench *b = *state;
  const mini_codec *rle = CODEC(RLE, .bits = 16);
  uint16_t levels[300 + 64] = {1, 1, 1};
  mini_buffer *stored = &new_array(b, fixed(1))->data;
  mini_buffer *out = &new_array(b, fixed(1))->data;
  OK(mini_levels_encode(&b->work, rle, levels, 300, stored));
  assert_hex(b, mini_buffer_bytes(stored), "0600000000000000 0100 0000 0000 03 ff 2a");
  for (uint64_t count = 299; count <= 301; count++) {
    assert_int_equal(mini_levels_decode(&b->work, rle, mini_buffer_bytes(stored), count, out),
                     count == 300 ? MINI_OK : MINI_CORRUPT);
  }
  assert_int_equal(mini_levels_decode(&b->work, rle, hex(b, "0900000000000000 0100 03"), 3, out),
                   MINI_CORRUPT);
}

static void a_tail_is_raw_unless_packing_is_smaller(void **state) {
  bench *b = *state;
  const mini_codec *codec = CODEC(BITPACK, .bits = 16, .packed_bits = 3);
  uint16_t levels[193 + 64];
  for (size_t i = 0; i < MINI_COUNT_OF(levels); i++) levels[i] = (uint16_t)(i % 7);
  mini_buffer *stored = &new_array(b, fixed(1))->data;
  mini_buffer *out = &new_array(b, fixed(1))->data;
  for (uint64_t count = 192; count <= 193; count++) {
    stored->size = 0;
    OK(mini_levels_encode(&b->work, codec, levels, count, stored));
    assert_int_equal(stored->size, 384);
    assert_int_equal(memcmp(stored->data, levels, 384) == 0, count == 192);
  }
  /* Away from the tie, a reader takes either form. */
  OK(mini_levels_decode(&b->work, codec, mini_buffer_bytes(stored), 100, out));
  assert_memory_equal(out->data, levels, 200);
  OK(mini_levels_decode(&b->work, codec, (mini_bytes){(const uint8_t *)levels, 400}, 200, out));
  assert_memory_equal(out->data, levels, 400);
  assert_int_equal(mini_levels_bound(1030, 1), 128 + 12);
}

static void false_counts_cost_no_memory(void **state) {
  bench *b = *state;
  mini_buffer out = mini_buffer_empty(b->context);
  mini_bytes block = hex(b, "0200000000000000 0100 ff");
  const mini_codec *codecs[] = {NULL,
                                CODEC(RLE, .bits = 16),
                                CODEC(FLAT, .bits = 8),
                                CODEC(INLINE_BITPACK, .bits = 16),
                                CODEC(BITPACK, .bits = 16, .packed_bits = 1),
                                CODEC(BITPACK, .bits = 16, .packed_bits = 17),
                                CODEC(CONSTANT)};
  for (size_t i = 0; i < MINI_COUNT_OF(codecs); i++) {
    assert_int_equal(mini_levels_decode(&b->work, codecs[i], block, UINT64_MAX, &out),
                     MINI_CORRUPT);
  }
  assert_int_equal(
      mini_levels_decode(&b->work, CODEC(BITPACK, .bits = 16), hex(b, ""), 1 << 30, &out),
      MINI_LIMIT);
  assert_null(out.data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      CODEC_TEST(levels_get_the_codec_that_suits), CODEC_TEST(any_levels_come_back),
      CODEC_TEST(runs_are_as_lance_writes_them),
      CODEC_TEST(a_tail_is_raw_unless_packing_is_smaller), CODEC_TEST(false_counts_cost_no_memory)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
