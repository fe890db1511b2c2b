/* For tests of codecs: a workspace, small fields and codecs, and arrays to compare. */
#ifndef MINI_TESTS_CODEC_AIDS_H
#define MINI_TESTS_CODEC_AIDS_H

#include <stdio.h>

#include "codec/common.h"
#include "support/kernel_aids.h"

typedef struct bench {
  mini_context *context;
  mini_workspace work;
  mini_error err;
  mini_arena arena;
  mini_array *arrays[64];
  size_t array_count;
} bench;

#define OK(call) assert_int_equal(call, MINI_OK)
#define CODEC_TEST(name) cmocka_unit_test_setup_teardown(name, bench_set_up, bench_tear_down)
#define CODEC(...) (&(mini_codec){.kind = MINI_CODEC_##__VA_ARGS__})

static inline void bench_begin(bench *b, mini_context *context) {
  *b = (bench){.context = context, .arena = mini_arena_empty(context)};
  mini_workspace_init(&b->work, context, 16 << 20);
  b->work.err = &b->err;
}

/* Frees the arrays, fields and bytes that were made so far. */
static inline void bench_clear(bench *b) {
  while (b->array_count) mini_array_free(b->arrays[--b->array_count]);
  mini_arena_free(&b->arena);
  mini_workspace_free(&b->work);
  bench_begin(b, b->context);
}

static inline int bench_set_up(void **state) {
  mini_context *context = NULL;
  OK(mini_context_create(NULL, &context, NULL));
  *state = exact_block(sizeof(bench));
  bench_begin(*state, context);
  return 0;
}

static inline int bench_tear_down(void **state) {
  bench *b = *state;
  bench_clear(b);
  mini_context_release(b->context);
  free(b);
  return 0;
}

static inline uint64_t draw_below(uint64_t *seed, uint64_t limit) {
  return draw(seed) * limit >> 32;
}

static inline mini_field leaf(mini_kind kind, uint32_t width) {
  return (mini_field){.name = "x", .format = "?", .kind = kind, .width = width};
}

static inline mini_field fixed(uint32_t width) { return leaf(MINI_KIND_FIXED, width); }

static inline mini_field text(uint32_t width) {
  mini_field field = leaf(MINI_KIND_BINARY, width);
  field.utf8 = true;
  return field;
}

static inline mini_field parent(bench *b, mini_kind kind, uint32_t width, uint32_t count,
                                const mini_field *children) {
  mini_field field = leaf(kind, width);
  field.child_count = count;
  field.children = mini_arena_copy(&b->arena, children, count * sizeof *children);
  return field;
}

static inline mini_field list_of(bench *b, uint32_t items, mini_field item) {
  return parent(b, MINI_KIND_FIXED_LIST, items, 1, &item);
}

static inline mini_array *new_array(bench *b, mini_field field) {
  mini_field *kept = mini_arena_copy(&b->arena, &field, sizeof field);
  mini_field_link(kept);
  assert_true(b->array_count < MINI_COUNT_OF(b->arrays));
  OK(mini_array_create(b->context, kept, NULL, &b->arrays[b->array_count]));
  return b->arrays[b->array_count++];
}

static inline mini_view *view_of(bench *b, const mini_array *array) {
  return mini_array_view(array,
                         mini_arena_array(&b->arena, array->field->node_count, sizeof(mini_view)));
}

/* Bytes from pairs of hex digits, between which there may be spaces. */
static inline mini_bytes hex(bench *b, const char *digits) {
  uint8_t *bytes = mini_arena_array(&b->arena, strlen(digits), 1);
  size_t size = 0;
  for (; *digits; digits++) {
    if (*digits == ' ') continue;
    char pair[3] = {digits[0], digits[1], 0};
    bytes[size++] = (uint8_t)strtoul(pair, NULL, 16);
    digits++;
  }
  return (mini_bytes){bytes, size};
}

static inline void assert_hex(bench *b, mini_bytes found, const char *digits) {
  mini_bytes wanted = hex(b, digits);
  assert_int_equal(found.size, wanted.size);
  assert_true(mini_bytes_equal(found, wanted));
}

static inline void assert_codec(const mini_codec *codec, const char *wanted) {
  char name[128];
  mini_codec_name(codec, name, sizeof name);
  assert_string_equal(name, wanted);
}

/* Appends random values to an array of any kind but dictionary. Strings have under `longest` bytes.
 * With `nulls`, some items of fixed lists are null. */
static inline void fill_randomly(mini_array *array, uint64_t count, uint32_t longest, bool nulls,
                                 uint64_t *seed) {
  const mini_field *field = array->field;
  for (uint32_t i = 0; i < field->child_count; i++) {
    bool list = field->kind == MINI_KIND_FIXED_LIST;
    uint64_t items = list ? count * field->width : count;
    fill_randomly(&array->children[i], items, longest, nulls, seed);
    for (uint64_t j = 0; j < items; j++) {
      uint8_t valid = !(nulls && list) || draw(seed) % 4;
      OK(mini_validity_append(&array->children[i].validity, &valid, 0, 1));
    }
  }
  for (uint64_t i = 0; i < count; i++) {
    if (field->kind == MINI_KIND_BOOL) {
      OK(mini_bits_append_run(&array->data, array->length, draw(seed) % 2, 1));
    }
    if (field->kind != MINI_KIND_FIXED && field->kind != MINI_KIND_BINARY) {
      array->length++;
      continue;
    }
    size_t size = field->kind == MINI_KIND_FIXED ? field->width : draw_below(seed, longest);
    uint8_t *bytes = exact_block(size);
    draw_bytes(seed, bytes, size);
    for (size_t j = 0; field->utf8 && j < size; j++) bytes[j] = (uint8_t)('a' + bytes[j] % 4);
    OK(mini_array_append_value(array, (mini_bytes){bytes, size}));
    free(bytes);
  }
}

/* Compares slots' values, and their children's values and validity. */
static inline void assert_same_values(const mini_view *a, uint64_t from_a, const mini_view *b,
                                      uint64_t from_b, uint64_t count) {
  mini_kind kind = a->field->kind;
  assert_true(from_a + count <= a->length && from_b + count <= b->length);
  if (kind == MINI_KIND_FIXED_LIST || kind == MINI_KIND_STRUCT) {
    mini_range in_a = mini_view_child_range(a, (mini_range){from_a, from_a + count});
    mini_range in_b = mini_view_child_range(b, (mini_range){from_b, from_b + count});
    for (uint32_t i = 0; i < a->field->child_count; i++) {
      assert_same_values(&a->children[i], in_a.start, &b->children[i], in_b.start,
                         mini_range_size(in_a));
      for (uint64_t j = 0; j < mini_range_size(in_a); j++) {
        assert_true(mini_view_is_valid(&a->children[i], in_a.start + j) ==
                    mini_view_is_valid(&b->children[i], in_b.start + j));
      }
    }
    return;
  }
  uint64_t same = 0;
  for (uint64_t i = 0; i < count; i++) {
    if (kind == MINI_KIND_BOOL) {
      same +=
          mini_bit(a->data, a->offset + from_a + i) == mini_bit(b->data, b->offset + from_b + i);
    } else if (kind == MINI_KIND_DICTIONARY) {
      same +=
          !memcmp(mini_view_fixed(a, from_a + i), mini_view_fixed(b, from_b + i), a->field->width);
    } else {
      same += mini_bytes_equal(mini_view_bytes(a, from_a + i), mini_view_bytes(b, from_b + i));
    }
  }
  assert_int_equal(same, count);
}

#endif
