/* The last checks on decoded arrays. */
#include "arrow/export.h"
#include "arrow/string_views.h"
#include "base/error.h"
#include "kernels/utf8.h"

/* Only the array's own nulls count, and those of a packed struct: another thread may still be
 * decoding the ancestors. */
static bool hides_string(const mini_array *array, uint64_t slot) {
  const mini_array *owner = array->field->storage == MINI_STORED_INSIDE ? array->parent : array;
  if (!owner || owner->field->kind == MINI_KIND_DICTIONARY) owner = array;
  return owner->validity.nulls && slot < owner->validity.count &&
         !mini_bit(owner->validity.bits.data, slot);
}

static mini_status check_each_string(mini_array *array, const mini_view *view, mini_error *err) {
  for (uint64_t slot = 0; slot < view->length; slot++) {
    mini_bytes text = mini_view_bytes(view, slot);
    if (mini_utf8_valid(array->data.context->cpu, text.data, text.size)) continue;
    if (!hides_string(array, slot)) {
      return mini_fail(err, MINI_CORRUPT, "column \"%s\" holds a string that is not UTF-8",
                       mini_field_path(array->field).text);
    }
    memset(array->data.data + mini_view_offset(view, slot), ' ', text.size);
  }
  return MINI_OK;
}

mini_status mini_array_check_text(mini_array *array, mini_error *err) {
  const mini_field *field = array->field;
  if (mini_array_has_views(array)) return MINI_OK; /* checked before it took that form */
  if (field->kind == MINI_KIND_BINARY && field->utf8) {
    mini_view view = mini_array_flat_view(array);
    bool valid = mini_utf8_strings_valid(array->data.context->cpu, view.data, view.offsets,
                                         field->width, view.length);
    return valid ? MINI_OK : check_each_string(array, &view, err);
  }
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(mini_array_check_text(&array->children[i], err));
  }
  return MINI_OK;
}

static mini_status settle_nulls(mini_array *array, mini_error *err) {
  mini_validity *validity = &array->validity;
  const mini_array *parent = array->parent;
  mini_kind around = parent->field->kind;
  uint64_t each = around == MINI_KIND_FIXED_LIST ? parent->field->width : 1;
  bool can_be_hidden = around == MINI_KIND_STRUCT || around == MINI_KIND_FIXED_LIST;
  uint64_t slot = 0;
  while ((slot = mini_bits_find(validity->bits.data, slot, array->length, false)) < array->length) {
    if (!can_be_hidden || !mini_array_is_null(parent, slot / each)) {
      return mini_fail(err, MINI_CORRUPT, "column \"%s\" holds a null, but is not nullable",
                       mini_field_path(array->field).text);
    }
    slot = (slot / each + 1) * each;
  }
  return MINI_OK;
}

static uint64_t child_length(const mini_array *array) {
  mini_view view = mini_array_flat_view(array);
  return mini_view_child_range(&view, (mini_range){0, array->length}).stop;
}

mini_status mini_array_check_shape(mini_array *root, mini_error *err) {
  const mini_field *field = root->field;
  if (field->child_count == 0 || field->kind == MINI_KIND_DICTIONARY) return MINI_OK;
  uint64_t expected = child_length(root);
  for (uint32_t i = 0; i < field->child_count; i++) {
    mini_array *child = &root->children[i];
    if (child->length != expected || child->validity.count != expected || expected > INT64_MAX) {
      return mini_fail(err, MINI_CORRUPT,
                       "column \"%s\" has %" PRIu64 " values where its siblings have %" PRIu64,
                       mini_field_path(child->field).text, child->length, expected);
    }
    MINI_TRY(mini_array_check_shape(child, err));
    if (child->field->kind == MINI_KIND_NULL) child->validity.nulls = 0;
    if (child->field->nullable || child->validity.nulls == 0) continue;
    MINI_TRY(settle_nulls(child, err));
    /* A dictionary keeps its nulls, since it may have no entry for the keys under them; and so does
     * whatever is around one, which has to cover them. */
    if (!mini_field_holds_dictionary(child->field)) child->validity.nulls = 0;
  }
  return MINI_OK;
}
