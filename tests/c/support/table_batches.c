/* Arrays from dice. Each array takes its styles and a seed from them, and its values from that. */
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

/* Lists stop growing at about this many items, so that deep nesting stays small. */
enum { MANY_ITEMS = 20000 };

typedef struct maker {
  dice own;
  table_type type;
  char values, nulls;
  bool wide, sparse;
  int64_t slots; /* the array's offset and length together */
  uint64_t last;
} maker;

static void drop(struct ArrowArray *array) {
  if (array && array->release) array->release(array);
  free(array);
}

static void release_array(struct ArrowArray *array) {
  /* Tests spoil the counts and pointers of an array, so the true ones are kept apart. */
  struct ArrowArray *made = array->private_data;
  for (int64_t i = 0; i < made->n_children; i++) drop(made->children[i]);
  for (int64_t i = 0; i < made->n_buffers; i++) free((void *)made->buffers[i]);
  drop(made->dictionary);
  free(made->children);
  free(made->buffers);
  free(made);
  array->release = NULL;
}

static uint8_t *add_buffer(struct ArrowArray *out, int64_t size) {
  uint8_t *buffer = must_allocate((size_t)size);
  out->buffers[out->n_buffers++] = buffer;
  return buffer;
}

static uint64_t mix(uint64_t n) {
  n = (n ^ (n >> 31)) * 0x9e3779b97f4a7c15U;
  return n ^ (n >> 29);
}

static uint64_t next_value(maker *m) {
  switch (m->values) {
    case 'c': return 7;
    case 'f': return mix(dice_roll(&m->own, 5));
    case 'i': return m->last += dice_roll(&m->own, 3);
    case 'm': return dice_roll(&m->own, 1000);
    case 'r': return dice_roll(&m->own, 40) ? m->last : (m->last = mix(m->own.seed));
    default: return mix(dice_roll(&m->own, UINT32_MAX));
  }
}

static void make_validity(maker *m, struct ArrowArray *out) {
  if (m->nulls == '0') {
    out->n_buffers++;
    return;
  }
  uint8_t *bits = add_buffer(out, (m->slots + 7) / 8);
  for (int64_t i = 0; i < m->slots; i++) {
    bool valid = m->nulls != 'n' && (dice_roll(&m->own, 8) == 0) == (m->nulls == '2');
    bits[i / 8] |= (uint8_t)(valid << (i % 8));
    out->null_count += !valid && i >= out->offset;
  }
}

/* `below`, unless it is 0, bounds the values, which are then a dictionary's keys. */
static void make_fixed(maker *m, uint64_t below, struct ArrowArray *out) {
  bool bits = m->type.kind == 'b';
  uint8_t *data = add_buffer(out, bits ? (m->slots + 7) / 8 : m->slots * m->type.width);
  for (int64_t i = 0; i < m->slots; i++) {
    uint64_t value = below ? next_value(m) % below : next_value(m);
    if (bits) data[i / 8] |= (uint8_t)(value % 2 << (i % 8));
    for (int64_t j = 0; j < m->type.width; j++) {
      data[i * m->type.width + j] = (uint8_t)(value >> (j % 8 * 8));
    }
  }
}

enum { LONGEST_STRING = 1024 };

/* Equal values spell equal strings. */
static int32_t spell(maker *m, uint8_t *out) {
  static const char *const words[] = {"a",       "the ", "caf\xc3\xa9",     "0", "\xe2\x82\xac",
                                      "column ", "/",    "\xf0\x9f\x99\x82"};
  uint64_t value = next_value(m);
  uint64_t count = m->wide ? 70 + value % 60 : value % 6;
  if (m->sparse && value % 16) count = 0;
  size_t size = 0;
  for (uint64_t i = 0; i < count; i++) {
    value = mix(value + 1);
    for (const char *letter = words[value % 8]; *letter; letter++) out[size++] = (uint8_t)*letter;
    if (!m->type.text) out[size - 1] = (uint8_t)(value >> 8);
  }
  return (int32_t)size;
}

static void put_view(uint8_t *view, const uint8_t *bytes, int32_t size, int32_t start) {
  memcpy(view, &size, 4);
  memcpy(view + 4, bytes, size <= 12 ? (size_t)size : 4);
  if (size > 12) memcpy(view + 12, &start, 4);
}

static void make_strings(maker *m, struct ArrowArray *out) {
  uint8_t spare[LONGEST_STRING];
  maker rehearsal = *m;
  int64_t total = 0, end = 0, width = m->type.width;
  for (int64_t i = 0; i < m->slots; i++) total += spell(&rehearsal, spare);
  uint8_t *index = add_buffer(out, (m->slots + (m->type.kind == 'z')) * width);
  uint8_t *data = add_buffer(out, total);
  for (int64_t i = 0; i < m->slots; i++) {
    int32_t size = spell(m, data + end);
    if (m->type.kind == 'v') put_view(index + i * width, data + end, size, (int32_t)end);
    end += size;
    if (m->type.kind == 'z') memcpy(index + (i + 1) * width, &end, (size_t)width);
  }
  if (m->type.kind == 'v') memcpy(add_buffer(out, 8), &total, 8);
}

/* Gives the number of items. */
static int64_t make_offsets(maker *m, struct ArrowArray *out) {
  uint8_t *offsets = add_buffer(out, (m->slots + 1) * m->type.width);
  int64_t end = dice_roll(&m->own, 2);
  for (int64_t i = 0; i <= m->slots; i++) {
    if (i > 0 && end < MANY_ITEMS + 2 * i && (!m->sparse || dice_roll(&m->own, 50) == 0)) {
      end += dice_roll(&m->own, m->wide ? 200 : 4);
    }
    memcpy(offsets + i * m->type.width, &end, (size_t)m->type.width);
  }
  return end;
}

static char choose(const char *styles, const char *choices, dice *d) {
  const char *named = strpbrk(styles, choices);
  return *(named ? named : choices + dice_roll(d, (uint32_t)strlen(choices)));
}

static struct ArrowArray *new_array(const struct ArrowSchema *schema, int64_t length, dice *d) {
  struct ArrowArray *array = must_allocate(sizeof *array);
  table_batch(schema, length, d, array);
  return array;
}

static void make_values(maker *m, const struct ArrowSchema *schema, dice *d,
                        struct ArrowArray *out) {
  int64_t items = m->slots * m->type.width;
  if (schema->dictionary) out->dictionary = new_array(schema->dictionary, 1 + dice_roll(d, 20), d);
  switch (m->type.kind) {
    case 'b':
    case 'f': make_fixed(m, out->dictionary ? (uint64_t)out->dictionary->length : 0, out); break;
    case 'z':
    case 'v': make_strings(m, out); break;
    case 'l': items = make_offsets(m, out); break;
    default: break;
  }
  out->children = must_allocate((size_t)schema->n_children * sizeof(void *));
  for (; out->n_children < schema->n_children; out->n_children++) {
    out->children[out->n_children] = new_array(schema->children[out->n_children], items, d);
  }
}

void table_batch(const struct ArrowSchema *schema, int64_t rows, dice *d, struct ArrowArray *out) {
  const char *styles = table_styles(schema);
  maker m = {.own = {.seed = mix(d->seed) + dice_roll(d, 256)},
             .type = table_type_of(schema->format),
             .values = choose(styles, "aacfimr", d),
             .nulls = choose(schema->flags & ARROW_FLAG_NULLABLE ? styles : "0", "0001112n", d),
             .wide = strchr(styles, 'w') != NULL,
             .sparse = strchr(styles, 's') != NULL};
  *out = (struct ArrowArray){.length = rows,
                             .offset = dice_roll(d, 3) == 2 ? dice_roll(d, 10) : 0,
                             .buffers = must_allocate(4 * sizeof(void *)),
                             .release = release_array,
                             .private_data = must_allocate(sizeof *out)};
  m.slots = out->offset + rows;
  if (m.type.kind == 'n') {
    out->null_count = rows;
  } else {
    make_validity(&m, out);
    make_values(&m, schema, d, out);
  }
  *(struct ArrowArray *)out->private_data = *out;
}
