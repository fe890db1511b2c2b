#include "support/columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROWS = 1 << 20, VECTOR_ROWS = 1 << 13, DIMENSIONS = 512, LONGEST_STRING = 64 };

void must_succeed(mini_status status, const mini_error *err) {
  if (status == MINI_OK) return;
  (void)fprintf(stderr, "%s: %s\n", mini_status_name(status), err->message);
  abort();
}

void *must_allocate(size_t size) {
  void *block = calloc(size + 1, 1);
  if (!block) abort();
  return block;
}

static uint32_t below(uint64_t *seed, uint32_t limit) {
  *seed = *seed * 6364136223846793005U + 1;
  return (uint32_t)((*seed >> 32) * limit >> 32);
}

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static void add_node(column *c, int depth, const char *format, int64_t length) {
  column_node *node = &c->nodes[depth];
  node->schema = (struct ArrowSchema){
      .format = format, .name = "item", .flags = ARROW_FLAG_NULLABLE, .release = release_schema};
  node->array = (struct ArrowArray){
      .length = length, .n_buffers = 1, .buffers = node->buffers, .release = release_array};
  if (depth == 0) return;
  column_node *parent = node - 1;
  parent->child_schema = &node->schema;
  parent->child_array = &node->array;
  parent->schema.children = &parent->child_schema;
  parent->array.children = &parent->child_array;
  parent->schema.n_children = parent->array.n_children = 1;
}

static void *add_buffer(column *c, int depth, size_t size) {
  column_node *node = &c->nodes[depth];
  void *buffer = must_allocate(size);
  node->buffers[node->array.n_buffers++] = buffer;
  c->bytes += size;
  return buffer;
}

static void add_integers(column *c, int depth, int64_t count, uint64_t *seed) {
  add_node(c, depth, "l", count);
  int64_t *values = add_buffer(c, depth, (size_t)count * sizeof *values);
  for (int64_t i = 0; i < count; i++) values[i] = below(seed, 1 << 20);
}

static void add_nullable_doubles(column *c, uint64_t *seed) {
  add_node(c, 1, "g", ROWS);
  c->nodes[1].array.n_buffers = 0; /* so that the first buffer is the validity */
  c->nodes[1].array.null_count = -1;
  uint8_t *valid = add_buffer(c, 1, ROWS / 8);
  double *values = add_buffer(c, 1, ROWS * sizeof *values);
  for (size_t i = 0; i < ROWS; i++) {
    valid[i / 8] |= (uint8_t)((below(seed, 10) != 0) << i % 8);
    values[i] = below(seed, UINT32_MAX) / 3.0;
  }
}

static void add_strings(column *c, int words_each, uint64_t *seed) {
  static const char *const words[] = {"page ",  "chunk ", "levels ", "of ",   "a ",    "null ",
                                      "lists ", "is ",    "split ",  "rows ", "when ", "budget "};
  add_node(c, 1, "u", ROWS);
  int32_t *offsets = add_buffer(c, 1, (ROWS + 1) * sizeof *offsets);
  size_t room = (size_t)ROWS * LONGEST_STRING;
  char *text = add_buffer(c, 1, room);
  size_t size = 0;
  for (size_t row = 0; row < ROWS; row++) {
    for (int i = 0; i < words_each; i++) {
      const char *word = words[below(seed, sizeof words / sizeof *words)];
      while (*word) text[size++] = *word++;
    }
    offsets[row + 1] = (int32_t)size;
  }
  c->bytes -= room - size;
}

static void add_vectors(column *c, uint64_t *seed) {
  size_t count = (size_t)VECTOR_ROWS * DIMENSIONS;
  add_node(c, 1, "+w:512", VECTOR_ROWS);
  add_node(c, 2, "f", (int64_t)count);
  float *values = add_buffer(c, 2, count * sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = (float)below(seed, 1 << 24) / 3;
}

/* One list in `one_in` has from `least` to `most` items, and the others are empty. */
static void add_lists(column *c, uint32_t one_in, uint32_t least, uint32_t most, uint64_t *seed) {
  add_node(c, 1, "+l", ROWS);
  int32_t *offsets = add_buffer(c, 1, (ROWS + 1) * sizeof *offsets);
  for (size_t row = 0; row < ROWS; row++) {
    uint32_t length = below(seed, one_in) ? 0 : least + below(seed, most - least + 1);
    offsets[row + 1] = offsets[row] + (int32_t)length;
  }
  add_integers(c, 2, offsets[ROWS], seed);
}

column *column_create(column_kind kind) {
  static const char *const names[COLUMN_KINDS] = {
      "20-bit integers", "nullable doubles", "categories",      "short text",
      "vectors",         "lists of 1 to 8",  "lists of 0 to 3", "sparse lists"};
  column *c = must_allocate(sizeof *c);
  uint64_t seed = 1;
  c->name = names[kind];
  c->rows = kind == COLUMN_VECTORS ? VECTOR_ROWS : ROWS;
  add_node(c, 0, "+s", c->rows);
  switch (kind) {
    case COLUMN_INTEGERS: add_integers(c, 1, ROWS, &seed); break;
    case COLUMN_NULLABLE_DOUBLES: add_nullable_doubles(c, &seed); break;
    case COLUMN_CATEGORIES: add_strings(c, 1, &seed); break;
    case COLUMN_TEXT: add_strings(c, 8, &seed); break;
    case COLUMN_VECTORS: add_vectors(c, &seed); break;
    case COLUMN_LISTS: add_lists(c, 1, 1, 8, &seed); break;
    case COLUMN_SHORT_LISTS: add_lists(c, 1, 0, 3, &seed); break;
    default: add_lists(c, 700, 1, 4, &seed);
  }
  c->file = must_allocate(2 * c->bytes);
  mini_error err;
  must_succeed(mini_context_create(NULL, &c->context, &err), &err);
  return c;
}

void column_free(column *c) {
  for (size_t i = 0; i < 3; i++) {
    for (size_t b = 0; b < 3; b++) free((void *)c->nodes[i].buffers[b]);
  }
  mini_context_release(c->context);
  free(c->file);
  free(c);
}

static mini_status append(void *state, const mini_bytes *pieces, size_t count, mini_error *err) {
  column *c = state;
  (void)err;
  for (size_t i = 0; i < count; i++) {
    if (pieces[i].size > 2 * c->bytes - c->file_size) return MINI_IO;
    memcpy(c->file + c->file_size, pieces[i].data, pieces[i].size);
    c->file_size += pieces[i].size;
  }
  return MINI_OK;
}

void column_write(void *state) {
  column *c = state;
  mini_sink sink = {.struct_size = sizeof sink, .state = c, .write = append};
  mini_writer_options options = {.struct_size = sizeof options, .context = c->context};
  struct ArrowArray batch = c->nodes[0].array;
  mini_writer *writer = NULL;
  mini_error err;
  c->file_size = 0;
  must_succeed(mini_writer_open(&sink, &c->nodes[0].schema, &options, &writer, &err), &err);
  must_succeed(mini_writer_write(writer, &batch, NULL, &err), &err);
  must_succeed(mini_writer_finish(writer, &err), &err);
  mini_writer_close(writer);
}
