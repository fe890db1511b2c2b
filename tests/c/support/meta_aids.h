/* For tests of src/meta: Arrow schemas as literals, and files that are only metadata. */
#ifndef MINI_TESTS_META_AIDS_H
#define MINI_TESTS_META_AIDS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

/* cmocka.h needs the four above. */
#include <cmocka.h>

#include "arrow/schema.h"
#include "meta/catalog.h"
#include "meta/tail.h"

typedef struct ArrowSchema node;

void meta_keep_schema(node *schema); /* a release callback that does nothing */

/* Literals that live to the end of the block. Fields are nullable unless FLAGGED says otherwise. */
#define LEAF(type, label) (&(node){.format = (type), .name = (label), .flags = ARROW_FLAG_NULLABLE})
#define NEST(type, label, ...) meta_adopt(LEAF(type, label), (node *[]){__VA_ARGS__, NULL})
#define TABLE(...) FLAGGED(0, NEST("+s", "", __VA_ARGS__))
#define DICT(keys, label, values) meta_dictionary(LEAF(keys, label), values)
#define MAP(label, key, value) \
  NEST("+m", label, FLAGGED(0, NEST("+s", "entries", FLAGGED(0, key), value)))
#define FLAGGED(flags, schema) meta_flagged(flags, schema)
#define TAGGED(schema, ...) meta_tagged(schema, (char[256]){0}, (const char *[]){__VA_ARGS__, NULL})

node *meta_adopt(node *parent, node **children);
node *meta_dictionary(node *keys, node *values);
node *meta_flagged(int64_t flags, node *schema);
node *meta_tagged(node *schema, char *room, const char *const *keys_and_values);

/* Compares formats, names, flags and metadata at every depth. */
void meta_assert_same_schema(const node *expected, const node *actual);

/* A context whose allocations can be counted and failed, a file in memory, and its catalog. */
typedef struct meta_fixture {
  mini_context *context;
  uint64_t allocations;
  uint64_t fail_at; /* the number of the allocation that fails; 0: none */
  uint64_t live_blocks;
  mini_arena arena;
  mini_error err;
  mini_field *root; /* as prepared for writing */
  uint32_t column_count;
  mini_buffer file;
  bool remote;
  mini_file_options options;
  mini_input *input;
  mini_catalog catalog;
} meta_fixture;

/* For cmocka_unit_test_setup_teardown(); the second fails on a leak. */
int meta_set_up(void **state);
int meta_tear_down(void **state);
#define META_TEST(name) cmocka_unit_test_setup_teardown(name, meta_set_up, meta_tear_down)

/* Sets `root` and `column_count`. */
mini_status meta_prepare(meta_fixture *f, node *schema, uint32_t format);

/* Appends a tail for `root` to `file`. With no `columns` in `tail`, they have no pages. */
mini_status meta_finish(meta_fixture *f, mini_tail tail);

/* Replaces `file` by one of format 2.2 without checksums: a descriptor and `count` equal columns.
 */
void meta_forge(meta_fixture *f, mini_bytes descriptor, mini_bytes column, uint32_t count);

/* Opens `file` with `options`, after closing what was open. */
mini_status meta_open(meta_fixture *f);

/* Asserts a status, and that the message holds `words`. */
#define ASSERT_FAILS(f, call, expected, words) \
  meta_assert_failure(f, call, expected, words, __FILE__, __LINE__)
void meta_assert_failure(meta_fixture *f, mini_status status, mini_status expected,
                         const char *words, const char *file, int line);
#define ASSERT_OK(f, call) ASSERT_FAILS(f, call, MINI_OK, "")

#define BYTES(literal) ((mini_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

#endif
