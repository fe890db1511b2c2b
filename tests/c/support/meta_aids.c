#include "support/meta_aids.h"

#include <stdlib.h>

#include "meta/container.h"
#include "meta/schema.h"

void meta_keep_schema(node *schema) { (void)schema; }

node *meta_adopt(node *parent, node **children) {
  parent->release = meta_keep_schema;
  parent->children = children;
  while (children[parent->n_children]) parent->n_children++;
  return parent;
}

node *meta_dictionary(node *keys, node *values) {
  keys->dictionary = values;
  return keys;
}

node *meta_flagged(int64_t flags, node *schema) {
  schema->flags = flags;
  return schema;
}

node *meta_tagged(node *schema, char *room, const char *const *keys_and_values) {
  char *at = room + 4;
  uint32_t count = 0;
  for (; keys_and_values[count]; count++) {
    size_t size = strlen(keys_and_values[count]);
    mini_store32(at, (uint32_t)size);
    mini_copy(at + 4, keys_and_values[count], size);
    at += 4 + size;
  }
  mini_store32(room, count / 2);
  schema->metadata = room;
  return schema;
}

static size_t metadata_size(const char *metadata) {
  if (!metadata) return 0;
  size_t size = 4;
  for (uint32_t i = 0; i < 2 * mini_load32(metadata); i++) size += 4 + mini_load32(metadata + size);
  return size;
}

void meta_assert_same_schema(const node *expected, const node *actual) {
  assert_string_equal(expected->name, actual->name);
  assert_string_equal(expected->format, actual->format);
  assert_int_equal(expected->flags, actual->flags);
  size_t size = metadata_size(expected->metadata);
  assert_int_equal(size, metadata_size(actual->metadata));
  if (size) assert_memory_equal(expected->metadata, actual->metadata, size);
  assert_int_equal(expected->n_children, actual->n_children);
  for (int64_t i = 0; i < expected->n_children; i++) {
    meta_assert_same_schema(expected->children[i], actual->children[i]);
  }
  assert_int_equal(expected->dictionary != NULL, actual->dictionary != NULL);
  if (expected->dictionary && actual->dictionary) {
    meta_assert_same_schema(expected->dictionary, actual->dictionary);
  }
}

static void *allocate(void *state, size_t size, size_t align) {
  meta_fixture *f = state;
  if (++f->allocations == f->fail_at) return NULL;
  void *block = aligned_alloc(align, mini_round_up(size, align));
  f->live_blocks += block != NULL;
  return block;
}

static void release(void *state, void *block, size_t size, size_t align) {
  meta_fixture *f = state;
  (void)size;
  (void)align;
  f->live_blocks--;
  free(block);
}

int meta_set_up(void **state) {
  meta_fixture *f = *state = calloc(1, sizeof *f);
  if (!f) return -1;
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = (mini_allocator){allocate, release, f};
  options.flags = MINI_CONTEXT_NO_REUSE;
  if (mini_context_create(&options, &f->context, NULL) != MINI_OK) return -1;
  f->arena = mini_arena_empty(f->context);
  f->file = mini_buffer_empty(f->context);
  return 0;
}

int meta_tear_down(void **state) {
  meta_fixture *f = *state;
  mini_catalog_close(&f->catalog);
  mini_input_release(f->input);
  mini_buffer_free(&f->file);
  mini_arena_free(&f->arena);
  mini_context_release(f->context);
  bool leaked = f->live_blocks != 0;
  free(f);
  return leaked ? -1 : 0;
}

mini_status meta_prepare(meta_fixture *f, node *schema, uint32_t format) {
  mini_arena_free(&f->arena);
  MINI_TRY(mini_schema_import(schema, &f->arena, &f->root, &f->err));
  return mini_schema_prepare(f->root, format, &f->arena, &f->column_count, &f->err);
}

mini_status meta_finish(meta_fixture *f, mini_tail tail) {
  tail.schema = f->root;
  tail.column_count = f->column_count;
  if (!tail.columns)
    tail.columns = mini_arena_array(&f->arena, f->column_count, sizeof *tail.columns);
  if (!tail.columns) return mini_arena_failure(&f->arena);
  mini_buffer bytes = mini_buffer_empty(f->context);
  mini_status status = mini_tail_serialize(&tail, f->file.size, &bytes);
  if (status == MINI_OK) status = mini_buffer_append(&f->file, bytes.data, bytes.size);
  mini_buffer_free(&bytes);
  return status;
}

static void put(meta_fixture *f, const void *data, size_t size) {
  assert_int_equal(mini_buffer_append(&f->file, data, size), MINI_OK);
}

void meta_forge(meta_fixture *f, mini_bytes descriptor, mini_bytes column, uint32_t count) {
  mini_footer footer = {
      .columns_start = descriptor.size,
      .column_table = descriptor.size + count * column.size,
      .buffer_table = descriptor.size + count * (column.size + sizeof(mini_extent)),
      .buffer_count = 1,
      .column_count = count,
      .major = 2,
      .minor = 2,
      .magic = {'L', 'A', 'N', 'C'},
  };
  f->file.size = 0;
  put(f, descriptor.data, descriptor.size);
  for (uint32_t i = 0; i < count; i++) put(f, column.data, column.size);
  for (uint32_t i = 0; i < count; i++) {
    put(f, &(mini_extent){descriptor.size + i * column.size, column.size}, sizeof(mini_extent));
  }
  put(f, &(mini_extent){0, descriptor.size}, sizeof(mini_extent));
  put(f, &footer, sizeof footer);
}

static mini_status read_file(void *state, const mini_read *reads, size_t count, mini_error *err) {
  const meta_fixture *f = state;
  (void)err;
  for (size_t i = 0; i < count; i++) {
    assert_true(mini_extent_ends_by((mini_extent){reads[i].offset, reads[i].size}, f->file.size));
    memcpy(reads[i].into, f->file.data + reads[i].offset, reads[i].size);
  }
  return MINI_OK;
}

mini_status meta_open(meta_fixture *f) {
  mini_catalog_close(&f->catalog);
  mini_input_release(f->input);
  f->err.message[0] = '\0';
  mini_source source = MINI_INIT(mini_source);
  source.state = f;
  source.read = read_file;
  source.size = f->file.size;
  source.flags = f->remote ? 0 : MINI_SOURCE_LOCAL;
  MINI_TRY(mini_input_create(f->context, &source, NULL, NULL, &f->input, &f->err));
  mini_fetcher fetcher;
  mini_fetcher_init(&fetcher, f->context, f->input, NULL);
  fetcher.gathering = false;
  return mini_catalog_open(&f->catalog, f->context, &fetcher, 0, &f->options, &f->err);
}

void meta_assert_failure(meta_fixture *f, mini_status status, mini_status expected,
                         const char *words, const char *file, int line) {
  if (status != expected || !strstr(f->err.message, words)) {
    fail_msg("%s:%d: wanted status %d and \"%s\", got %d and \"%s\"", file, line, (int)expected,
             words, (int)status, f->err.message);
  }
  f->err.message[0] = '\0';
}
