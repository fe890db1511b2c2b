/* Arrays are restored from the top down. A fixed-size list copies its items to make room under its
 * nulls, which can only be done while they still have their stored type. */
#include "arrow/restore.h"

#include "arrow/original.h"
#include "arrow/schema_format.h"
#include "arrow/string_views.h"
#include "base/error.h"
#include "json/jsonb.h"

static mini_status misfit(const mini_array *array, const char *what, mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "%s, which does not fit its noted type \"%s\"", what,
                   array->field->original.format);
}

/* ---- Decimals and intervals ---- */

static mini_status restore_decimals(mini_array *array, mini_error *err) {
  int64_t bound = 1;
  for (int32_t i = mini_decimal_precision(array->field); i > 0; i--) bound *= 10;
  uint8_t *data = array->data.data;
  for (uint64_t slot = 0; slot < array->length; slot++) {
    int64_t low = (int64_t)mini_load64(data + 16 * slot);
    bool fits = mini_load64(data + 16 * slot + 8) == (low < 0 ? UINT64_MAX : 0) && low < bound &&
                low > -bound;
    if (!fits && !mini_array_is_null(array, slot)) {
      return misfit(array, "it holds a decimal with too many digits", err);
    }
  }
  size_t width = array->field->original.width;
  for (uint64_t slot = 0; slot < array->length; slot++) {
    mini_store_uint(data + width * slot, width, mini_load64(data + 16 * slot));
  }
  array->data.size = width * array->length;
  return MINI_OK;
}

static mini_status check_member(const mini_array *member, mini_error *err) {
  const uint8_t *valid = mini_validity_bits(&member->validity);
  for (uint64_t slot = 0; valid && slot < member->length; slot++) {
    if (mini_bit(valid, slot) || mini_array_is_null(member->parent, slot)) continue;
    return misfit(member->parent, "it holds an interval with a null member", err);
  }
  return MINI_OK;
}

/* The members are interleaved in the struct's own `data`, which it has no other use for. */
static mini_status restore_intervals(mini_array *array, mini_error *err) {
  if (array->field->kind != MINI_KIND_STRUCT) return MINI_OK;
  size_t stride = array->field->original.width;
  MINI_TRY(mini_buffer_reset(&array->data, array->length * stride));
  uint8_t *to = array->data.data;
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    const mini_array *member = &array->children[i];
    MINI_TRY(check_member(member, err));
    size_t width = member->field->width;
    for (uint64_t slot = 0; slot < array->length; slot++) {
      mini_store_uint(to + slot * stride, width,
                      mini_load_uint(member->data.data + slot * width, width));
    }
    to += width;
  }
  array->data.size = array->length * stride;
  return MINI_OK;
}

/* ---- Fixed-size lists ---- */

/* Appends slots to stand under a null. They are null too wherever that is allowed, and in and
 * around a dictionary, which may have no entry for them. */
static mini_status append_padding(mini_array *array, uint64_t count) {
  const mini_field *field = array->field;
  if (mini_add(array->length, count) > INT64_MAX) return MINI_TOO_BIG;
  bool null =
      field->kind != MINI_KIND_NULL && (field->nullable || mini_field_holds_dictionary(field));
  MINI_TRY(null ? mini_validity_append_nulls(&array->validity, count)
                : mini_validity_append(&array->validity, NULL, 0, count));
  if (field->kind != MINI_KIND_STRUCT && field->kind != MINI_KIND_FIXED_LIST) {
    return mini_array_append_filler(array, count);
  }
  uint64_t inside = field->kind == MINI_KIND_STRUCT ? count : mini_mul(count, field->width);
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(append_padding(&array->children[i], inside));
  }
  array->length += count;
  return MINI_OK;
}

static uint64_t list_length(const mini_view *lists, uint64_t slot) {
  return mini_view_offset(lists, slot + 1) - mini_view_offset(lists, slot);
}

static mini_status copy_with_padding(const mini_view *lists, uint64_t size, mini_array *items) {
  for (mini_range run = {0, 0}; run.stop < lists->length; run.start = run.stop) {
    bool whole = list_length(lists, run.start) == size;
    while (run.stop < lists->length && (list_length(lists, run.stop) == size) == whole) run.stop++;
    MINI_TRY(whole ? mini_array_append(items, lists->children, mini_view_child_range(lists, run))
                   : append_padding(items, mini_mul(mini_range_size(run), size)));
  }
  return MINI_OK;
}

/* Exchanges the contents of two trees of one type. A dictionary's values stay where they are. */
static void swap_contents(mini_array *a, mini_array *b) {
  mini_array old = *a;
  *a = *b;
  a->parent = old.parent;
  a->children = old.children;
  old.parent = b->parent;
  old.children = b->children;
  *b = old;
  if (a->field->kind == MINI_KIND_DICTIONARY) {
    a->shared = b->shared;
    b->shared = NULL;
    return;
  }
  for (uint32_t i = 0; i < a->field->child_count; i++) {
    swap_contents(&a->children[i], &b->children[i]);
  }
}

static mini_status pad_null_lists(mini_array *array) {
  mini_context *context = array->data.context;
  uint64_t view_bytes = array->field->node_count * sizeof(mini_view);
  mini_status status = MINI_OK;
  mini_view *views = mini_alloc(context, view_bytes, &status);
  if (!views) return status;
  mini_array *items = NULL;
  status = mini_array_create(context, array->children->field, array->data.budget, &items);
  if (status == MINI_OK) {
    status = copy_with_padding(mini_array_view(array, views), array->field->original.width, items);
  }
  if (status == MINI_OK) swap_contents(array->children, items);
  mini_array_free(items);
  mini_free(context, views, view_bytes);
  return status;
}

static mini_status restore_fixed_lists(mini_array *array, mini_error *err) {
  mini_view lists = mini_array_flat_view(array);
  bool has_gaps = false;
  for (uint64_t slot = 0; slot < array->length; slot++) {
    if (list_length(&lists, slot) == array->field->original.width) continue;
    if (!mini_array_is_null(array, slot)) {
      return misfit(array, "it holds a list of another length", err);
    }
    has_gaps = true;
  }
  return has_gaps ? pad_null_lists(array) : MINI_OK;
}

/* ---- JSON ---- */

static mini_status print_json(const mini_array *array, mini_buffer *offsets, mini_buffer *text,
                              mini_error *err) {
  mini_view values = mini_array_flat_view(array);
  MINI_TRY(mini_buffer_append_zeros(offsets, 4 * (values.length + 1)));
  MINI_TRY(mini_buffer_reserve(text, array->data.size));
  for (uint64_t slot = 0; slot < values.length; slot++) {
    if (!mini_array_is_null(array, slot)) {
      MINI_TRY(mini_jsonb_to_text(mini_view_bytes(&values, slot), text, err));
    }
    if (text->size > INT32_MAX) return MINI_TOO_BIG;
    mini_store32(offsets->data + 4 * (slot + 1), (uint32_t)text->size);
  }
  return MINI_OK;
}

static void swap_buffers(mini_buffer *a, mini_buffer *b) {
  mini_buffer old = *a;
  *a = *b;
  *b = old;
}

static mini_status restore_json(mini_array *array, mini_error *err) {
  mini_buffer offsets = {.context = array->data.context, .budget = array->data.budget};
  mini_buffer text = offsets;
  mini_status status = print_json(array, &offsets, &text, err);
  if (status == MINI_OK) {
    swap_buffers(&array->offsets, &offsets);
    swap_buffers(&array->data, &text);
  }
  mini_buffer_free(&offsets);
  mini_buffer_free(&text);
  return status;
}

/* ---- Trees ---- */

static mini_status restore_values(mini_array *array, mini_error *err) {
  switch (array->field->original.kind) {
    case MINI_ORIGINAL_DECIMAL: return restore_decimals(array, err);
    case MINI_ORIGINAL_INTERVAL: return restore_intervals(array, err);
    case MINI_ORIGINAL_FIXED_LIST: return restore_fixed_lists(array, err);
    case MINI_ORIGINAL_JSON: return restore_json(array, err);
    default: return MINI_OK;
  }
}

mini_status mini_array_restore(mini_array *root, mini_error *err) {
  const mini_field *field = root->field;
  if (!root->restored && mini_field_original(field) != MINI_ORIGINAL_NONE) {
    mini_status status = restore_values(root, err);
    if (status == MINI_CORRUPT || status == MINI_LIMIT || status == MINI_UNSUPPORTED) {
      mini_error_locate(err, status, "column \"%s\" can only be read as its stored type",
                        mini_field_path(field).text);
    }
    MINI_TRY(status);
    root->restored = true;
  }
  if (mini_field_gives_views(field)) return mini_array_make_views(root);
  for (uint32_t i = 0; i < mini_field_exported_children(field); i++) {
    MINI_TRY(mini_array_restore(&root->children[i], err));
  }
  return MINI_OK;
}
