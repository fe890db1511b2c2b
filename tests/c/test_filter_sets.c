/* Large sets and LIKE, against brute force. */
#include "filter/matcher.h"
#include "filter/pattern.h"
#include "support/kernel_aids.h"

enum { VALUES = 1500, LONGEST = 300 };

typedef struct strings {
  mini_field field;
  uint32_t offsets[VALUES + 1];
  uint8_t data[VALUES * LONGEST + MINI_SLACK];
  mini_view view;
} strings;

static strings pool;

/* Strings of few letters, after a common prefix. If `width` is not 0 they are numbers instead. */
static void draw_pool(uint64_t *seed, const char *const *letters, size_t prefix, uint32_t width) {
  uint32_t size = 0;
  for (size_t i = 0; i < VALUES && !width; i++) {
    memset(pool.data + size, 'p', prefix);
    size += (uint32_t)prefix;
    for (uint32_t left = draw(seed) % 11; left > 0; left--) {
      const char *letter = letters[draw(seed) % 3];
      size_t length = mini_max(1, strlen(letter));
      memcpy(pool.data + size, letter, length);
      size += (uint32_t)length;
    }
    pool.offsets[i + 1] = size;
  }
  for (size_t i = 0; i < VALUES && width; i++) {
    memset(pool.data + i * width, draw(seed) % 2 ? 0xff : 0, width);
    draw_bytes(seed, pool.data + i * width, 1 + draw(seed) % mini_min(width, prefix));
  }
  pool.field =
      (mini_field){.kind = width ? MINI_KIND_FIXED : MINI_KIND_BINARY, .width = width ? width : 4};
  pool.view = (mini_view){.field = &pool.field,
                          .length = VALUES,
                          .data = pool.data,
                          .offsets = width ? NULL : (const uint8_t *)pool.offsets};
}

/* Makes a set of the first `listed` values of the pool, and looks for all of them in it. */
static void check_set(mini_arena *arena, const mini_domain *domain, size_t listed) {
  mini_key *keys = mini_arena_array(arena, listed, sizeof *keys);
  mini_key_room *rooms = mini_arena_array(arena, listed, sizeof *rooms);
  for (size_t i = 0; i < listed; i++)
    keys[i] = mini_key_of(domain, mini_view_bytes(&pool.view, i), &rooms[i]);
  mini_set set;
  const mini_matcher *matcher = NULL;
  assert_int_equal(mini_set_of_keys(keys, listed, arena, &set), MINI_OK);
  for (size_t i = 2; i < set.count; i += 2) {
    assert_true(mini_key_compare(mini_cut_key(&set.cuts[i - 1]), mini_cut_key(&set.cuts[i])) < 0);
  }
  assert_int_equal(mini_matcher_create(domain, &set, arena, &matcher), MINI_OK);
  uint64_t passed[VALUES / 64 + 1];
  mini_matcher_run(matcher, &pool.view, passed);
  for (size_t i = 0; i < VALUES; i++) {
    size_t at = i < listed ? i : 0;
    while (at < listed &&
           !mini_bytes_equal(mini_view_bytes(&pool.view, at), mini_view_bytes(&pool.view, i)))
      at++;
    assert_int_equal(passed[i / 64] >> (i % 64) & 1, at < listed);
  }
}

static void sets_hold_exactly_their_keys(void **state) {
  mini_arena arena = mini_arena_empty(*state);
  static const char *const letters[] = {"", "a", "\xff"};
  static const size_t prefixes[] = {1, 2, 8, 21, 280};
  static const uint32_t widths[] = {0, 2, 8, 16, 32};
  uint64_t seed = 1;
  for (size_t i = 0; i < MINI_COUNT_OF(prefixes) * MINI_COUNT_OF(widths); i++) {
    uint32_t width = widths[i % MINI_COUNT_OF(widths)];
    mini_domain domain = {.type = width ? MINI_TYPE_DECIMAL : MINI_TYPE_BINARY, .width = width};
    arena.context->cpu = cpu_for_pass((int)i % cpu_passes());
    draw_pool(&seed, letters, prefixes[i / MINI_COUNT_OF(widths)], width);
    for (size_t listed = 3; listed < VALUES; listed *= 7) check_set(&arena, &domain, listed);
    mini_arena_free(&arena);
  }
}

/* By the definition, trying every way. */
static bool is_like(const char *pattern, const uint8_t *at, const uint8_t *end) {
  if (!*pattern) return at == end;
  if (*pattern == '%' && is_like(pattern + 1, at, end)) return true;
  if (at == end) return false;
  if (*pattern != '%' && *pattern != '_')
    return *at == (uint8_t)*pattern && is_like(pattern + 1, at + 1, end);
  return is_like(pattern + (*pattern == '_'), at + (*at < 0x80 ? 1 : 2), end);
}

static void like_agrees_with_its_definition(void **state) {
  mini_arena arena = mini_arena_empty(*state);
  static const char *const letters[] = {"a", "b", "\xc3\xa9", "%", "%", "_"};
  uint64_t seed = 2;
  draw_pool(&seed, letters, 0, 0);
  for (int round = 0; round < 300; round++) {
    char text[32] = {0};
    size_t size = 0;
    for (uint32_t left = draw(&seed) % 8; left > 0; left--) {
      for (const char *at = letters[draw(&seed) % MINI_COUNT_OF(letters)]; *at; at++)
        text[size++] = *at;
    }
    mini_pattern pattern;
    mini_error err;
    assert_int_equal(mini_pattern_like((mini_bytes){(uint8_t *)text, size}, (mini_bytes){0}, true,
                                       &arena, &pattern, &err),
                     MINI_OK);
    uint64_t passed[VALUES / 64 + 1];
    mini_view some = mini_view_slice(&pool.view, 5, VALUES - 9);
    mini_pattern_run(&pattern, mini_kernels_for(cpu_for_pass(round % cpu_passes())), &some, passed);
    for (size_t i = 0; i < some.length; i++) {
      mini_bytes value = mini_view_bytes(&some, i);
      assert_int_equal(passed[i / 64] >> (i % 64) & 1,
                       is_like(text, value.data, value.data + value.size));
    }
  }
  mini_arena_free(&arena);
}

static int make_context(void **state) {
  return mini_context_create(NULL, (mini_context **)state, NULL);
}

static int release_context(void **state) {
  mini_context_release(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(sets_hold_exactly_their_keys),
                                     cmocka_unit_test(like_agrees_with_its_definition)};
  return cmocka_run_group_tests(tests, make_context, release_context);
}
