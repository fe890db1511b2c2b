/* Digests and validation of Arrow arrays, from the Arrow specification alone. */
#include <string.h>

#include "support/tables.h"

static const uint8_t *buffer_of(const struct ArrowArray *array, int64_t index) {
  return array->buffers[index];
}

static bool bit_at(const uint8_t *bits, int64_t at) { return bits[at / 8] >> (at % 8) & 1; }

static bool is_valid(const struct ArrowArray *array, int64_t slot) {
  return array->n_buffers > 0 &&
         (!array->buffers[0] || bit_at(array->buffers[0], array->offset + slot));
}

static int64_t load(const uint8_t *at, int64_t width, bool is_signed) {
  int64_t word = is_signed && at[width - 1] >= 0x80 ? -1 : 0;
  memcpy(&word, at, (size_t)width);
  return word;
}

static int64_t offset_at(const struct ArrowArray *array, int64_t width, int64_t slot) {
  return load(buffer_of(array, 1) + (array->offset + slot) * width, width, true);
}

static int64_t key_at(const struct ArrowSchema *schema, const struct ArrowArray *array,
                      int64_t width, int64_t slot) {
  return load(buffer_of(array, 1) + (array->offset + slot) * width, width, *schema->format >= 'a');
}

static mini_bytes bytes_at(const struct ArrowArray *array, table_type type, int64_t slot) {
  const uint8_t *at = buffer_of(array, 1) + (array->offset + slot) * type.width;
  if (type.kind == 'f') return (mini_bytes){at, (size_t)type.width};
  if (type.kind == 'z') {
    int64_t start = offset_at(array, type.width, slot);
    return (mini_bytes){buffer_of(array, 2) + start,
                        (size_t)(offset_at(array, type.width, slot + 1) - start)};
  }
  size_t size = (size_t)load(at, 4, true);
  if (size <= 12) return (mini_bytes){at + 4, size};
  return (mini_bytes){buffer_of(array, 2 + load(at + 8, 4, true)) + load(at + 12, 4, true), size};
}

/* Where a slot of a struct or list begins in its children. */
static int64_t first_item(const struct ArrowArray *array, table_type type, int64_t slot) {
  if (type.kind == 'l') return offset_at(array, type.width, slot);
  return (array->offset + slot) * type.width;
}

static uint64_t fold(uint64_t hash, uint64_t word) {
  hash = (hash + word + 1) * 0x9e3779b97f4a7c15U;
  return hash ^ (hash >> 32);
}

uint64_t table_digest(const struct ArrowSchema *schema, const struct ArrowArray *array,
                      int64_t slot) {
  if (!is_valid(array, slot)) return 0;
  table_type type = table_type_of(schema->format);
  if (schema->dictionary) {
    return table_digest(schema->dictionary, array->dictionary,
                        key_at(schema, array, type.width, slot));
  }
  uint64_t hash = 1;
  if (type.kind == 'b') return fold(hash, bit_at(array->buffers[1], array->offset + slot));
  if (schema->format[0] != '+') {
    mini_bytes value = bytes_at(array, type, slot);
    for (size_t i = 0; i < value.size; i++) hash = fold(hash, value.data[i]);
    return hash;
  }
  int64_t stop = first_item(array, type, slot + 1);
  for (int64_t item = first_item(array, type, slot); item < stop; item++) {
    for (int64_t i = 0; i < schema->n_children; i++) {
      hash = fold(hash, table_digest(schema->children[i], array->children[i], item));
    }
  }
  return hash;
}

static bool is_utf8(mini_bytes text) {
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  for (size_t at = 0; at < text.size;) {
    uint32_t point = text.data[at++];
    if (point < 0x80) continue;
    size_t more = 1U + (point >= 0xe0) + (point >= 0xf0);
    if (point < 0xc0 || point >= 0xf8 || more > text.size - at) return false;
    point &= 0x3fU >> more;
    for (size_t i = 0; i < more; i++, at++) {
      if (text.data[at] >> 6 != 2) return false;
      point = point << 6 | (text.data[at] & 0x3f);
    }
    if (point < least[more] || point > 0x10ffff || point >> 11 == 0x1b) return false;
  }
  return true;
}

static bool is_utf8_name(const char *name) {
  return is_utf8((mini_bytes){(const uint8_t *)name, strlen(name)});
}

static void touch(const volatile uint8_t *buffer, int64_t size) {
  if (size == 0) return;
  (void)buffer[0];
  (void)buffer[size - 1];
}

static const char *shape_fault(const struct ArrowSchema *schema, const struct ArrowArray *array,
                               table_type type) {
  int64_t buffers = (type.kind != 'n') + (strchr("bflz", type.kind) != NULL) + (type.kind == 'z');
  if (!is_utf8_name(schema->name) || !is_utf8_name(schema->format)) return "a name is not UTF-8";
  if (!array->release || array->length < 0 || array->offset < 0) return "an array is malformed";
  if (type.kind != 'v' && array->n_buffers != buffers) return "the number of buffers is wrong";
  if (array->n_children != schema->n_children) return "the number of children is wrong";
  if (!array->dictionary != !schema->dictionary) return "a dictionary is missing or unasked";
  for (int64_t i = 1; i < array->n_buffers; i++) {
    if (!array->buffers[i]) return "a buffer is missing";
  }
  int64_t nulls = type.kind == 'n' ? array->length : 0;
  for (int64_t i = 0; type.kind != 'n' && array->buffers[0] && i < array->length; i++) {
    nulls += !is_valid(array, i);
  }
  return nulls == array->null_count ? NULL : "the null count is wrong";
}

static const char *offsets_fault(const struct ArrowArray *array, table_type type) {
  int64_t reached = 0;
  for (int64_t i = 0; i <= array->length; i++) {
    int64_t offset = offset_at(array, type.width, i);
    if (offset < reached) return "offsets are out of order";
    reached = offset;
  }
  if (type.kind == 'z') touch(array->buffers[2], reached);
  return NULL;
}

/* Consumers compare views whole, so the padding and the prefix matter too. */
static const char *views_fault(const struct ArrowArray *array, table_type type) {
  static const uint8_t zeros[12];
  int64_t buffers = array->n_buffers - 3;
  if (buffers < 0) return "the number of buffers is wrong";
  const uint8_t *sizes = buffer_of(array, array->n_buffers - 1);
  for (int64_t i = 0; i < buffers; i++) touch(array->buffers[2 + i], load(sizes + 8 * i, 8, true));
  for (int64_t i = 0; i < array->length; i++) {
    if (!is_valid(array, i)) continue;
    const uint8_t *at = buffer_of(array, 1) + (array->offset + i) * type.width;
    int64_t size = load(at, 4, false);
    if (size <= 12) {
      if (memcmp(at + 4 + size, zeros, (size_t)(12 - size)) != 0)
        return "a view is not padded with zeros";
      continue;
    }
    int64_t buffer = load(at + 8, 4, false);
    if (buffer >= buffers || load(at + 12, 4, false) + size > load(sizes + 8 * buffer, 8, true))
      return "a view points outside its buffers";
    if (memcmp(at + 4, bytes_at(array, type, i).data, 4) != 0) return "a view has the wrong prefix";
  }
  return NULL;
}

static const char *values_fault(const struct ArrowSchema *schema, const struct ArrowArray *array,
                                table_type type) {
  int64_t slots = array->offset + array->length;
  if (type.kind == 'b') touch(array->buffers[1], (slots + 7) / 8);
  if (type.kind == 'f') touch(array->buffers[1], slots * type.width);
  for (int64_t i = 0; (type.text || schema->dictionary) && i < array->length; i++) {
    if (!is_valid(array, i)) continue;
    if (type.text && !is_utf8(bytes_at(array, type, i))) return "a string is not UTF-8";
    if (schema->dictionary &&
        (uint64_t)key_at(schema, array, type.width, i) >= (uint64_t)array->dictionary->length) {
      return "a key is outside its dictionary";
    }
  }
  return schema->dictionary ? table_fault(schema->dictionary, array->dictionary) : NULL;
}

/* A child that is not nullable may still be null under a null of its parent's. */
static bool shows_null(const struct ArrowArray *array, table_type type,
                       const struct ArrowArray *child) {
  for (int64_t i = 0; i < array->length; i++) {
    int64_t stop = first_item(array, type, i + 1);
    for (int64_t item = first_item(array, type, i); is_valid(array, i) && item < stop; item++) {
      if (!is_valid(child, item)) return true;
    }
  }
  return false;
}

static const char *child_fault(const struct ArrowArray *array, table_type type,
                               const struct ArrowSchema *schema, const struct ArrowArray *child) {
  const char *fault = table_fault(schema, child);
  if (fault) return fault;
  if (child->length < first_item(array, type, array->length)) return "a child is too short";
  bool forbidden = !(schema->flags & ARROW_FLAG_NULLABLE) && child->n_buffers && child->null_count;
  return forbidden && shows_null(array, type, child) ? "a null is where none may be" : NULL;
}

const char *table_fault(const struct ArrowSchema *schema, const struct ArrowArray *array) {
  table_type type = table_type_of(schema->format);
  const char *fault = shape_fault(schema, array, type);
  if (!fault && (type.kind == 'z' || type.kind == 'l')) fault = offsets_fault(array, type);
  if (!fault && type.kind == 'v') fault = views_fault(array, type);
  if (!fault) fault = values_fault(schema, array, type);
  for (int64_t i = 0; !fault && i < schema->n_children; i++) {
    fault = child_fault(array, type, schema->children[i], array->children[i]);
  }
  return fault;
}
