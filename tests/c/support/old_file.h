/* Builds files of format 2.0 by hand, and reads them back as text. Its memory is one static pool,
 * which begin_file() empties. */
#ifndef MINI_TESTS_OLD_FILE_H
#define MINI_TESTS_OLD_FILE_H

#include <stdio.h>

#include "base/bits.h"
#include "base/cursor.h"
#include "support/kernel_aids.h"

static struct {
  uint8_t pool[1 << 20];
  size_t used;
  mini_bytes data;
  mini_bytes fields;
  uint64_t field_count;
  mini_bytes columns[16];
  size_t column_count;
} building;

static inline void begin_file(void) { memset(&building, 0, sizeof building); }

static inline mini_bytes join_all(const mini_bytes *parts, size_t count) {
  mini_bytes whole = {building.pool + building.used, 0};
  for (size_t i = 0; i < count; i++) {
    if (parts[i].size > sizeof building.pool - building.used) abort();
    mini_copy(building.pool + building.used, parts[i].data, parts[i].size);
    building.used += parts[i].size;
    whole.size += parts[i].size;
  }
  return whole;
}

#define LIST_OF(type, ...) \
  (const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__}) / sizeof(type)
#define JOIN(...) join_all(LIST_OF(mini_bytes, __VA_ARGS__))
#define BYTES_OF(type, ...) \
  ((mini_bytes){(const uint8_t *)(const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})})
#define U8(...) BYTES_OF(uint8_t, __VA_ARGS__)
#define U32(...) BYTES_OF(uint32_t, __VA_ARGS__)
#define U64(...) BYTES_OF(uint64_t, __VA_ARGS__)
#define NOTHING ((mini_bytes){0})

static inline mini_bytes text(const char *letters) {
  return (mini_bytes){(const uint8_t *)letters, strlen(letters)};
}

/* ---- Protobuf fields, and array encodings made of them ---- */

static inline mini_bytes varint(uint64_t value) {
  uint8_t bytes[10];
  return JOIN({bytes, (size_t)(mini_put_varint(bytes, value) - bytes)});
}
static inline mini_bytes number(uint64_t tag, uint64_t value) {
  return JOIN(varint(tag << 3), varint(value));
}
static inline mini_bytes part(uint64_t tag, mini_bytes body) {
  return JOIN(varint(tag << 3 | 2), varint(body.size), body);
}

static inline mini_bytes compressed(uint64_t bits, uint64_t buffer, const char *scheme) {
  return part(1, JOIN(number(1, bits), part(2, number(1, buffer)),
                      scheme ? part(3, part(1, text(scheme))) : NOTHING));
}
static inline mini_bytes flat(uint64_t bits, uint64_t buffer) {
  return compressed(bits, buffer, NULL);
}
static inline mini_bytes bitpacked(uint64_t stored, uint64_t bits, uint64_t buffer,
                                   bool is_signed) {
  return part(10, JOIN(number(1, stored), number(2, bits), part(3, number(1, buffer)),
                       number(4, is_signed)));
}
static inline mini_bytes no_null(mini_bytes values) { return part(2, part(1, part(1, values))); }
static inline mini_bytes some_null(mini_bytes validity, mini_bytes values) {
  return part(2, part(2, JOIN(part(1, validity), part(2, values))));
}
static inline mini_bytes all_null(void) { return part(2, part(3, NOTHING)); }
static inline mini_bytes fixed_list(uint64_t size, mini_bytes items) {
  return part(3, JOIN(number(1, size), part(2, items)));
}
static inline mini_bytes list(uint64_t items) {
  return part(4, JOIN(part(1, no_null(flat(64, 0))), number(2, items + 1), number(3, items)));
}
static inline mini_bytes binary(mini_bytes ends, mini_bytes bytes, uint64_t adjustment) {
  return part(6, JOIN(part(1, ends), part(2, bytes), number(3, adjustment)));
}
static inline mini_bytes dictionary(mini_bytes keys, mini_bytes items, uint64_t count) {
  return part(7, JOIN(part(1, keys), part(2, items), number(3, count)));
}
static inline mini_bytes packed(mini_bytes first, mini_bytes second) {
  return part(9, JOIN(part(1, first), part(1, second), part(2, NOTHING)));
}

/* ---- The container ---- */

static inline mini_bytes direct_encoding(const char *type, mini_bytes value) {
  return part(2, part(1, JOIN(part(1, text(type)), part(2, value))));
}

/* Fields are numbered from 0; `parent` is -1 at the top level. A blob carries its metadata key. */
static inline void add_field(const char *name, const char *type, int64_t parent, bool blob) {
  mini_bytes key = part(10, JOIN(part(1, text("lance-encoding:blob")), part(2, text("true"))));
  mini_bytes field =
      JOIN(part(2, text(name)), number(3, building.field_count++), number(4, (uint64_t)parent),
           part(5, text(type)), number(6, 1), blob ? key : NOTHING);
  building.fields = JOIN(building.fields, part(1, field));
}

/* A plain column gets the encoding `none`, as the oldest writers gave it. */
static inline void add_column(bool blob) {
  mini_bytes as_blob =
      direct_encoding("/lance.encodings.ColumnEncoding", part(3, part(1, part(1, NOTHING))));
  building.columns[building.column_count++] = part(1, blob ? as_blob : part(3, NOTHING));
}

/* Buffers are not aligned, which the oldest writers did not do either. */
static inline void add_page(uint64_t rows, mini_bytes tree, const mini_bytes *buffers,
                            size_t count) {
  mini_bytes offsets = NOTHING;
  mini_bytes sizes = NOTHING;
  for (size_t i = 0; i < count; i++) {
    offsets = JOIN(offsets, varint(building.data.size));
    sizes = JOIN(sizes, varint(buffers[i].size));
    building.data = JOIN(building.data, buffers[i], U8(0x48));
  }
  mini_bytes page = JOIN(part(1, offsets), part(2, sizes), number(3, rows),
                         part(4, direct_encoding("/lance.encodings.ArrayEncoding", tree)));
  mini_bytes *column = &building.columns[building.column_count - 1];
  *column = JOIN(*column, part(2, page));
}
#define PAGE(rows, tree, ...) add_page(rows, tree, LIST_OF(mini_bytes, __VA_ARGS__))

static inline mini_bytes end_file(uint64_t rows) {
  mini_bytes schema = JOIN(part(1, building.fields), number(2, rows));
  mini_bytes file = JOIN(building.data, schema);
  uint64_t columns_start = file.size;
  mini_bytes table = NOTHING;
  for (size_t i = 0; i < building.column_count; i++) {
    table = JOIN(table, U64(file.size, building.columns[i].size));
    file = JOIN(file, building.columns[i]);
  }
  return JOIN(file, table, U64(building.data.size, schema.size),
              U64(columns_start, file.size, file.size + table.size),
              U32(1, (uint32_t)building.column_count), U8(0, 0, 3, 0), text("LANC"));
}

/* ---- Arrow values as text: integers, strings, [lists] and {structs}; `-` is a null ---- */

static inline void print_value(FILE *to, const struct ArrowSchema *type,
                               const struct ArrowArray *array, int64_t slot);

static inline void print_items(FILE *to, const struct ArrowSchema *type,
                               const struct ArrowArray *array, uint64_t start, uint64_t stop) {
  fputc('[', to);
  for (uint64_t i = start; i < stop; i++) {
    if (i > start) fputc(' ', to);
    print_value(to, type->children[0], array->children[0], (int64_t)i);
  }
  fputc(']', to);
}

static inline uint64_t word_at(const struct ArrowArray *array, uint64_t slot, size_t width) {
  return mini_load_uint((const uint8_t *)array->buffers[1] + slot * width, width);
}

static inline void print_value(FILE *to, const struct ArrowSchema *type,
                               const struct ArrowArray *array, int64_t slot) {
  static const char integers[] = "cCsSiIlL";
  uint64_t at = (uint64_t)(array->offset + slot);
  const char *format = type->format;
  const char *integer = strchr(integers, format[0]);
  if (format[0] == 'n' || (array->null_count && !mini_bit(array->buffers[0], at))) {
    fputc('-', to);
  } else if (integer) {
    uint64_t value = word_at(array, at, (size_t)1 << (integer - integers) / 2);
    if (type->dictionary) assert_true(value < (uint64_t)array->dictionary->length);
    if (type->dictionary) print_value(to, type->dictionary, array->dictionary, (int64_t)value);
    if (!type->dictionary) fprintf(to, "%" PRIu64, value);
  } else if (format[0] == 'b') {
    fprintf(to, "%d", mini_bit(array->buffers[1], at));
  } else if (strchr("uzUZ", format[0])) {
    size_t width = format[0] >= 'a' ? 4 : 8;
    uint64_t start = word_at(array, at, width);
    fprintf(to, "'%.*s'", (int)(word_at(array, at + 1, width) - start),
            (const char *)array->buffers[2] + start);
  } else if (strcmp(format, "+l") == 0) {
    print_items(to, type, array, word_at(array, at, 4), word_at(array, at + 1, 4));
  } else if (strncmp(format, "+w:", 3) == 0) {
    uint64_t size = strtoull(format + 3, NULL, 10);
    print_items(to, type, array, at * size, (at + 1) * size);
  } else {
    for (int64_t i = 0; i < type->n_children; i++) {
      fputc(i ? ' ' : '{', to);
      print_value(to, type->children[i], array->children[i], (int64_t)at);
    }
    fputc('}', to);
  }
}

#endif
