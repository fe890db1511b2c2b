/* Allocation and reuse, arenas, buffers, bitmaps, cursors and error messages. */
#include <errno.h>

#include "base/arena.h"
#include "base/bits.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/reuse.h"
#include "kernels/utf8.h"
#include "support/checks.h"

static counted_memory memory;

static void release_context(mini_context *context) {
  mini_context_release(context);
  assert_int_equal(memory.held, 0);
}

static void *allocate(mini_context *context, uint64_t size) {
  mini_status status = MINI_OK;
  void *block = mini_alloc(context, size, &status);
  assert_int_equal(status, MINI_OK);
  return memset(block, 1, mini_alloc_size(size));
}

static void sizes_grow_by_at_most_a_quarter_and_blocks_are_aligned(void **state) {
  (void)state;
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, NULL, &context);
  for (uint64_t size = 1; size < 3 << 20; size += 1 + size / 7) {
    uint64_t room = mini_alloc_size(size);
    assert_in_range(room, size, size + size / 4);
    assert_int_equal(mini_alloc_size(room), room);
    void *block = allocate(context, size);
    assert_int_equal((uintptr_t)block % (size < MINI_REUSE_MIN_BYTES ? 16 : 64), 0);
    mini_free(context, block, size);
  }
  mini_status status = MINI_OK;
  assert_null(mini_alloc(context, UINT64_MAX, &status));
  assert_null(mini_alloc_sized(context, UINT64_MAX - 3, &status));
  assert_int_equal(status, MINI_NO_MEMORY);
  mini_context_release(context);
}

static void the_newest_block_is_reused_and_the_oldest_given_up(void **state) {
  (void)state;
  mini_context *context = limited_context(&memory, 0, 3 * (uint64_t)8192);
  void *blocks[4];
  for (size_t i = 0; i < 4; i++) blocks[i] = allocate(context, 8192);
  for (size_t i = 0; i < 4; i++) mini_free(context, blocks[i], 8192);
  assert_int_equal(usage_of(context).reusable, 3 * 8192);
  mini_free(context, allocate(context, 32768), 32768); /* too large to keep */
  uint64_t calls = memory.fuse.calls;
  for (size_t i = 3; i > 0; i--) assert_ptr_equal(allocate(context, 8000), blocks[i]);
  assert_int_equal(memory.fuse.calls, calls);
  for (size_t i = 3; i > 0; i--) mini_free(context, blocks[i], 8000);
  release_context(context);
}

static void a_new_block_replaces_only_those_long_unused(void **state) {
  (void)state;
  mini_context *context = limited_context(&memory, 0, 0);
  mini_free(context, allocate(context, 65536), 65536);
  mini_free(context, allocate(context, 8192), 8192);
  assert_int_equal(usage_of(context).reusable, 65536 + 8192);
  for (int i = 0; i < 100; i++) mini_free(context, allocate(context, 8192), 8192);
  assert_int_equal(usage_of(context).reusable, 65536 + 8192);
  mini_free(context, allocate(context, 131072), 131072);
  assert_int_equal(usage_of(context).reusable, 131072 + 8192);
  release_context(context);
}

static void kept_blocks_make_way_under_a_limit(void **state) {
  (void)state;
  enum { LIMIT = 100000, PIECES = 64 };
  mini_context *context = limited_context(&memory, LIMIT, 0);
  mini_free(context, allocate(context, 65536), 65536);
  void *large = allocate(context, 81920);
  uint64_t left = LIMIT - usage_of(context).held;
  void *small[PIECES];
  for (size_t i = 0; i < PIECES; i++) small[i] = allocate(context, (left + i) / PIECES);
  assert_int_equal(memory.held, LIMIT);
  mini_status status = MINI_OK;
  assert_null(mini_alloc(context, 1, &status));
  assert_int_equal(status, MINI_MEMORY_LIMIT);
  for (size_t i = 0; i < PIECES; i++) mini_free(context, small[i], (left + i) / PIECES);
  mini_free(context, large, 81920);
  assert_int_equal(usage_of(context).peak, LIMIT);
  release_context(context);
}

/* The host's pool may have a limit of its own, which we must not spend on idle blocks. */
static void kept_blocks_make_way_when_the_allocator_refuses(void **state) {
  (void)state;
  mini_context *context = limited_context(&memory, 0, 0);
  mini_free(context, allocate(context, 65536), 65536);
  fuse_set(&memory.fuse, 1, false);
  void *block = allocate(context, 8192);
  assert_int_equal(usage_of(context).reusable, 0);
  fuse_set(&memory.fuse, 1, false);
  mini_status status = MINI_OK;
  assert_null(mini_alloc(context, 8192, &status));
  assert_int_equal(status, MINI_NO_MEMORY);
  assert_int_equal(usage_of(context).held, memory.held);
  mini_free(context, block, 8192);
  release_context(context);
}

/* Refuses once, and then does what another thread might before the refusal is looked at. */
static mini_context *context_to_trim;

static void *refuse_then_trim(void *state, size_t size, size_t align) {
  if (!context_to_trim) return counted_allocator(state).allocate(state, size, align);
  mini_context_trim(context_to_trim);
  context_to_trim = NULL;
  return NULL;
}

static void a_refusal_is_tried_again_if_kept_blocks_went_meanwhile(void **state) {
  (void)state;
  mini_context *context = limited_context(&memory, 0, 0);
  mini_free(context, allocate(context, 65536), 65536);
  context->allocator.allocate = refuse_then_trim;
  context_to_trim = context;
  mini_free(context, allocate(context, 8192), 8192);
  assert_null(context_to_trim);
  release_context(context);
}

/* As in a child process, when fork() caught another thread holding it. */
static void a_lock_that_stays_held_only_stops_reuse(void **state) {
  (void)state;
  mini_context *context = limited_context(&memory, 0, 0);
  mini_free(context, allocate(context, 8192), 8192);
  uint64_t held = memory.held;
  context->reuse->locked = true;
  mini_free(context, allocate(context, 8192), 8192);
  assert_int_equal(memory.held, held);
  context->reuse->locked = false;
  release_context(context);
}

static void a_context_refuses_what_cannot_work(void **state) {
  (void)state;
  mini_context *context = NULL;
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = counted_allocator(&memory);
  fuse_set(&memory.fuse, 1, false);
  FAILS(MINI_NO_MEMORY, "out of memory", mini_context_create, &options, &context);
  options.memory_limit = 100;
  FAILS(MINI_MEMORY_LIMIT, "a context alone", mini_context_create, &options, &context);
  options.allocator.release = NULL;
  FAILS(MINI_INVALID_ARGUMENT, "both", mini_context_create, &options, &context);
  assert_null(context);
}

static void arena_blocks_are_aligned_apart_and_have_slack(void **state) {
  (void)state;
  enum { COUNT = 600 };
  mini_arena arena = mini_arena_empty(counted_context(&memory, 1));
  uint8_t *blocks[COUNT];
  uint32_t sizes[COUNT];
  dice d = {.seed = 1};
  for (size_t i = 0; i < COUNT; i++) {
    sizes[i] = dice_roll(&d, i % 50 ? 300 : 90000);
    blocks[i] = mini_arena_array(&arena, sizes[i], 1);
    assert_true(blocks[i] && (uintptr_t)blocks[i] % 16 == 0);
    for (uint32_t j = 0; j < sizes[i]; j++) insist(blocks[i][j] == 0, "an array is zeroed");
    memset(blocks[i], (int)(i % 255 + 1), sizes[i]);
    (void)*(volatile uint8_t *)&blocks[i][sizes[i] + MINI_SLACK - 1]; /* for ASan */
  }
  for (size_t i = 0; i < COUNT; i++) {
    for (uint32_t j = 0; j < sizes[i]; j++) insist(blocks[i][j] == i % 255 + 1, "blocks are apart");
  }
  assert_null(mini_arena_array(&arena, UINT64_MAX / 2, 4));
  assert_int_equal(mini_arena_failure(&arena), MINI_NO_MEMORY);
  mini_arena_free(&arena);
  assert_string_equal(mini_arena_copy(&arena, "abcdef", 3), "abc");
  mini_arena *inside = mini_arena_alloc(&arena, sizeof arena);
  *inside = arena;
  mini_arena_free(inside);
  release_context(arena.context);
}

static void a_buffer_keeps_its_bytes_and_its_budget(void **state) {
  (void)state;
  mini_budget budget = {50000};
  mini_buffer buffer = mini_buffer_empty(counted_context(&memory, 1));
  buffer.budget = &budget;
  mini_status status = MINI_OK;
  for (uint32_t i = 0; status == MINI_OK; i++) status = mini_buffer_append(&buffer, &i, sizeof i);
  assert_int_equal(status, MINI_TOO_BIG);
  assert_in_range(buffer.size, 50000 - 4, 50000 * 5 / 4);
  buffer.budget = NULL;
  assert_int_equal(mini_buffer_reserve(&buffer, UINT64_MAX - 9), MINI_NO_MEMORY);
  for (uint64_t at = 0; at < buffer.size; at += 4)
    assert_int_equal(mini_load32(buffer.data + at), at / 4);
  mini_buffer_free(&buffer);
  release_context(buffer.context);
}

/* Of exactly the bytes needed, and dense, sparse or in between. */
static uint8_t *random_bits(dice *d, uint64_t count) {
  uint8_t *bits = must_allocate(mini_bytes_for_bits(count));
  uint32_t odds = dice_roll(d, 3) * 50;
  for (uint64_t i = 0; i < count; i++)
    bits[i / 8] |= (uint8_t)((dice_roll(d, 102) <= odds) << (i % 8));
  return bits;
}

static void bit_searches_agree_with_loops(void **state) {
  (void)state;
  dice d = {.seed = 1};
  for (int round = 0; round < 3000; round++) {
    uint64_t start = dice_roll(&d, 80), stop = start + dice_roll(&d, 200), skip = dice_roll(&d, 70);
    uint8_t *bits = random_bits(&d, stop);
    uint64_t count = 0, first[2] = {stop, stop}, selected = stop;
    for (uint64_t i = start; i < stop; i++) {
      bool bit = mini_bit(bits, i);
      first[bit] = mini_min(first[bit], i);
      if (bit && count++ == skip) selected = i;
    }
    assert_int_equal(mini_bits_count(bits, start, stop - start), count);
    assert_int_equal(mini_bits_find(bits, start, stop, false), first[0]);
    assert_int_equal(mini_bits_find(bits, start, stop, true), first[1]);
    assert_int_equal(mini_bits_select(bits, start, stop, skip), selected);
    for (mini_range run = {start, start}; mini_bits_next_run(bits, stop, true, &run);)
      count -= mini_range_size(run);
    assert_int_equal(count, 0);
    free(bits);
  }
}

/* Appends valid slots, nulls or a mixture, to both. */
static void append_at_random(dice *d, mini_validity *validity, bool *expected) {
  uint64_t start = dice_roll(d, 9), count = dice_roll(d, 150);
  uint32_t kind = dice_roll(d, 3);
  uint8_t *bits = kind == 2 ? random_bits(d, start + count) : NULL;
  for (uint64_t i = 0; i < count; i++)
    expected[validity->count + i] = bits ? mini_bit(bits, start + i) : kind;
  assert_int_equal(kind ? mini_validity_append(validity, bits, start, count)
                        : mini_validity_append_nulls(validity, count),
                   MINI_OK);
  free(bits);
}

static void validity_is_built_bit_for_bit(void **state) {
  (void)state;
  mini_context *context = counted_context(&memory, 1);
  dice d = {.seed = 1};
  for (int round = 0; round < 500; round++) {
    bool expected[6 * 150 + 8] = {false};
    mini_validity validity = {.bits = mini_buffer_empty(context)};
    for (uint32_t i = dice_roll(&d, 6); i < 6; i++) append_at_random(&d, &validity, expected);
    uint64_t nulls = 0;
    for (uint64_t i = 0; i < validity.count; i++) nulls += !expected[i];
    assert_int_equal(validity.nulls, nulls);
    assert_int_equal(validity.bits.size, nulls ? mini_bytes_for_bits(validity.count) : 0);
    for (uint64_t i = 0; i < 8 * validity.bits.size; i++)
      assert_int_equal(mini_bit(validity.bits.data, i), expected[i]);
    mini_buffer_free(&validity.bits);
  }
  release_context(context);
}

static void a_cursor_stops_at_the_end(void **state) {
  (void)state;
  for (unsigned shift = 0; shift < 64; shift++) {
    uint8_t bytes[10];
    uint64_t value = UINT64_MAX >> shift, found = 0;
    size_t size = (size_t)(mini_put_varint(bytes, value) - bytes);
    mini_bytes rest = {bytes, size - 1}, part;
    assert_false(mini_cursor_varint(&rest, &found) || mini_cursor_bytes(&rest, size, &part));
    assert_int_equal(rest.size++, size - 1);
    assert_true(mini_cursor_varint(&rest, &found) && found == value && rest.size == 0);
    assert_false(mini_cursor_uint(&rest, 1, &found));
  }
}

static void messages_are_escaped_located_and_cut_between_characters(void **state) {
  (void)state;
  mini_error err = {0};
  mini_error_set(&err, "%s", "a\n\x7f\xc2\x9b\xff\xc3\xa9");
  mini_error_locate(&err, MINI_CORRUPT, "page %d", 3);
  mini_error_locate(&err, MINI_PENDING, "never");
  assert_string_equal(err.message, "page 3: a\\x0a\\x7f\\xc2\\x9b\\xff\xc3\xa9");
  char euros[3001] = "";
  for (size_t i = 0; i < 3000; i++) euros[i] = "\xe2\x82\xac"[i % 3];
  for (int lead = 0; lead < 4; lead++) {
    mini_error_set(&err, "%*s%s", lead, "", euros);
    assert_in_range(strlen(err.message), 1000, sizeof err.message - 1);
    assert_true(mini_utf8_valid(0, (const uint8_t *)err.message, strlen(err.message)));
  }
  assert_int_equal(mini_fail_system(&err, ENOENT, "opening"), MINI_IO);
  assert_true(err.system_error == ENOENT && strstr(err.message, "opening: No such file"));
  mini_error_locate(mini_error_begin(&err, NULL), MINI_NO_MEMORY, "here");
  assert_string_equal(err.message, "here: out of memory");
  for (mini_status a = MINI_OK; a <= MINI_MEMORY_LIMIT; a++) {
    for (mini_status b = -1; b < a; b++)
      assert_string_not_equal(mini_status_name(a), mini_status_name(b));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sizes_grow_by_at_most_a_quarter_and_blocks_are_aligned),
      cmocka_unit_test(the_newest_block_is_reused_and_the_oldest_given_up),
      cmocka_unit_test(a_new_block_replaces_only_those_long_unused),
      cmocka_unit_test(kept_blocks_make_way_under_a_limit),
      cmocka_unit_test(a_refusal_is_tried_again_if_kept_blocks_went_meanwhile),
      cmocka_unit_test(a_lock_that_stays_held_only_stops_reuse),
      cmocka_unit_test(a_context_refuses_what_cannot_work),
      cmocka_unit_test(arena_blocks_are_aligned_apart_and_have_slack),
      cmocka_unit_test(a_buffer_keeps_its_bytes_and_its_budget),
      cmocka_unit_test(bit_searches_agree_with_loops),
      cmocka_unit_test(validity_is_built_bit_for_bit),
      cmocka_unit_test(a_cursor_stops_at_the_end),
      cmocka_unit_test(messages_are_escaped_located_and_cut_between_characters),
      cmocka_unit_test(kept_blocks_make_way_when_the_allocator_refuses),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
