#include "meta/storage.h"

#include "meta/schema.h"

uint64_t mini_field_fixed_size(const mini_field *field) {
  uint64_t size = 1;
  for (; field; field = field->parent) {
    if (field->kind == MINI_KIND_FIXED || field->kind == MINI_KIND_FIXED_LIST) {
      size = mini_mul(size, field->width);
    }
  }
  return size;
}

/* `word` is in lower case. */
static bool is_word(const mini_bytes *value, const char *word) {
  if (!value || value->size != strlen(word)) return false;
  for (size_t i = 0; i < value->size; i++) {
    int c = value->data[i];
    if ((c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c) != word[i]) return false;
  }
  return true;
}

bool mini_value_is_true(const mini_bytes *value) { return is_word(value, "true"); }

bool mini_value_means_true(const mini_bytes *value) {
  return is_word(value, "true") || is_word(value, "1") || is_word(value, "on") ||
         is_word(value, "yes") || is_word(value, "y");
}

bool mini_field_marked_blob(const mini_field *field) {
  return mini_field_metadata(field, MINI_KEY_BLOB) ||
         mini_field_has_extension(field, MINI_EXTENSION_BLOB_V2);
}

typedef bool truth_test(const mini_bytes *value);

static bool marked_packed(const mini_field *field, truth_test *is_true) {
  return is_true(mini_field_metadata(field, MINI_KEY_PACKED)) ||
         is_true(mini_field_metadata(field, MINI_KEY_BARE_PACKED));
}

/* A blob's descriptor has no place for a repetition level. */
static bool is_blob(const mini_field *field) {
  return mini_field_is_large_binary(field) && mini_field_metadata(field, MINI_KEY_BLOB) &&
         !mini_field_in_list(field);
}

/* How a field is stored unless it is a packed struct, or inside one. */
static mini_storage unpacked_storage(const mini_field *field) {
  if (field->child_count > 0 && !mini_field_has_inner(field)) return MINI_STORED_NESTED;
  return is_blob(field) ? MINI_STORED_BLOB : MINI_STORED_PLAIN;
}

static bool is_struct_with_fields(const mini_field *field) {
  return field->kind == MINI_KIND_STRUCT && field->child_count > 0;
}

/* Marks what lies below a column as inside it, and gives the number after the field's columns. */
static uint32_t number_columns(mini_field *field, uint32_t first) {
  bool nested = field->storage == MINI_STORED_NESTED;
  uint32_t next = first;
  field->column = first;
  for (uint32_t i = 0; i < field->child_count; i++) {
    if (!nested) field->children[i].storage = MINI_STORED_INSIDE;
    next = number_columns(&field->children[i], next);
  }
  return next + mini_field_is_leaf(field);
}

/* ---- Reading ---- */

static bool has_blob_v2_fields(const mini_field *field) {
  static const char formats[] = "CLLIu"; /* kind, position, size, blob_id, blob_uri */
  if (field->child_count != strlen(formats)) return false;
  for (uint32_t i = 0; i < field->child_count; i++) {
    const mini_field *child = &field->children[i];
    if (child->format[0] != formats[i] || child->kind == MINI_KIND_DICTIONARY) return false;
  }
  return true;
}

static void recognise_below(mini_field *parent, truth_test *is_true) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    mini_field *field = &parent->children[i];
    field->storage = unpacked_storage(field);
    /* A map's entries are never one column, whatever their metadata says. */
    if (is_struct_with_fields(field) && !parent->map) {
      if (marked_packed(field, is_true)) field->storage = MINI_STORED_PACKED;
      if (mini_field_marked_blob(field) && has_blob_v2_fields(field)) {
        field->storage = MINI_STORED_BLOB_V2;
      }
    }
    if (field->storage == MINI_STORED_NESTED) recognise_below(field, is_true);
  }
}

uint32_t mini_storage_recognise(mini_field *root, uint32_t column_count) {
  recognise_below(root, mini_value_means_true);
  uint32_t count = number_columns(root, 0);
  if (count == column_count) return count;
  /* Older releases of Lance pack for the word "true" alone. */
  recognise_below(root, mini_value_is_true);
  return number_columns(root, 0);
}

/* ---- Writing ---- */

static bool can_be_packed(const mini_field *child, uint32_t format) {
  if (format >= MINI_FORMAT_2_2) {
    if (child->kind == MINI_KIND_BINARY) return true;
    while (child->kind == MINI_KIND_FIXED_LIST) child = child->children;
  }
  return child->kind == MINI_KIND_FIXED && child->width > 0;
}

static bool should_pack(const mini_field *field, uint32_t format) {
  /* Blob descriptors that are written as data point into another file, so they yield as well. */
  if (!is_struct_with_fields(field) || field->parent->map || mini_field_marked_blob(field) ||
      !marked_packed(field, mini_value_means_true)) {
    return false;
  }
  for (uint32_t i = 0; i < field->child_count; i++) {
    if (!can_be_packed(&field->children[i], format)) return false;
  }
  return true;
}

static void choose_below(mini_field *parent, uint32_t format) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    mini_field *field = &parent->children[i];
    field->storage = should_pack(field, format) ? MINI_STORED_PACKED : unpacked_storage(field);
    if (field->storage == MINI_STORED_NESTED) choose_below(field, format);
  }
}

uint32_t mini_storage_choose(mini_field *root, uint32_t format) {
  root->storage = MINI_STORED_NESTED;
  choose_below(root, format);
  return number_columns(root, 0);
}

uint32_t mini_schema_unpack(mini_field *root, mini_field *packed) {
  packed->storage = MINI_STORED_NESTED;
  for (uint32_t i = 0; i < packed->child_count; i++) {
    packed->children[i].storage = unpacked_storage(&packed->children[i]);
  }
  return number_columns(root, 0);
}
