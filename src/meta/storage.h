/* Which fields get which columns in formats 2.1 and 2.2, and the metadata keys that decide it. */
#ifndef MINI_META_STORAGE_H
#define MINI_META_STORAGE_H

#include "arrow/field.h"

#define MINI_KEY_BLOB "lance-encoding:blob"
#define MINI_KEY_PACKED "lance-encoding:packed"
#define MINI_KEY_BARE_PACKED "packed"
#define MINI_KEY_FIELD_ID "lance:field_id"

#define MINI_EXTENSION_BFLOAT16 "lance.bfloat16"
#define MINI_EXTENSION_BLOB_V2 "lance.blob.v2"

static inline bool mini_field_is_large_binary(const mini_field *field) {
  return field->kind == MINI_KIND_BINARY && field->width == 8 && !field->utf8;
}

/* Whether the field's one child has no Field of its own in Lance's schema. */
static inline bool mini_field_has_inner(const mini_field *field) {
  return field->kind == MINI_KIND_DICTIONARY ||
         (field->kind == MINI_KIND_FIXED_LIST && field->children->kind != MINI_KIND_STRUCT);
}

/* The product of the fixed sizes, of lists and of a value, from the top level down to `field`. No
 * schema may pass the maximum, so such products cannot overflow elsewhere. */
uint64_t mini_field_fixed_size(const mini_field *field);
enum { MINI_MAX_FIXED_SIZE = INT32_MAX };

/* Whether a metadata value, which may be NULL, is "true" in any case; or any word that Lance takes
 * for it. */
bool mini_value_is_true(const mini_bytes *value);
bool mini_value_means_true(const mini_bytes *value);

/* Whether the field is marked as a blob, by its key or by the extension type of format 2.2. */
bool mini_field_marked_blob(const mini_field *field);

/* The rest set `storage` and `column` throughout a linked tree, and give the number of columns. */

/* For a file that has `column_count` columns, from the metadata that Lance sees. */
uint32_t mini_storage_recognise(mini_field *root, uint32_t column_count);

/* For a new file of `format`, following each hint that can be followed. */
uint32_t mini_storage_choose(mini_field *root, uint32_t format);

#endif
