#include "dataset/change/enums.h"

#include "arrow/import.h"
#include "base/error.h"
#include "codec/interner.h"
#include "json/tokens.h"

#define KEY_CATEGORIES "_PL_ENUM_VALUES2" /* each as its size in bytes, ";" and its text */

bool mini_field_is_enum(const mini_field *field) {
  return field->kind == MINI_KIND_DICTIONARY && field->children->utf8 &&
         mini_field_metadata(field, KEY_CATEGORIES);
}

static bool next_category(mini_bytes *rest, mini_bytes *out) {
  const uint8_t *mark = rest->size ? memchr(rest->data, ';', rest->size) : NULL;
  if (!mark) return false;
  size_t digits = (size_t)(mark - rest->data);
  size_t left = rest->size - digits - 1;
  uint64_t size = 0;
  if (!mini_json_uint64((mini_bytes){rest->data, digits}, &size) || size > left) return false;
  *out = (mini_bytes){mark + 1, (size_t)size};
  *rest = (mini_bytes){mark + 1 + size, left - (size_t)size};
  return true;
}

/* An entry that no row uses does no harm. A bad key is left for the writer to refuse. */
static mini_status check_rows(mini_interner *categories, const mini_view *view, mini_error *err) {
  uint64_t number = 0;
  mini_bytes rest = *mini_field_metadata(view->field, KEY_CATEGORIES);
  for (mini_bytes category; next_category(&rest, &category);)
    MINI_TRY(mini_intern_bytes(categories, category, &number));
  uint64_t known = categories->values->length;
  for (uint64_t row = 0; row < view->length; row++) {
    if (!mini_view_is_valid(view, row)) continue;
    uint64_t key = 0;
    memcpy(&key, mini_view_fixed(view, row), view->field->width);
    if (key >= view->children->length || !mini_view_is_valid(view->children, key)) continue;
    MINI_TRY(mini_intern(categories, view->children, key, &number));
    if (number < known) continue;
    mini_bytes value = mini_view_bytes(view->children, key);
    return mini_fail(
        err, MINI_INVALID_ARGUMENT,
        "field \"%s\" is an Enum of Polars without the category \"%.*s\", which Polars "
        "would read as null; overwrite the dataset to change the categories",
        mini_field_path(view->field).text, (int)mini_min(value.size, 100),
        (const char *)value.data);
  }
  return MINI_OK;
}

static mini_status check_enum(mini_context *context, const mini_view *view, mini_error *err) {
  const mini_field *packed = NULL;
  MINI_TRY(mini_view_check(context->cpu, view->children, (mini_range){0, view->children->length},
                           &packed, err));
  mini_array *values = NULL;
  MINI_TRY(mini_array_create(context, view->field->children, NULL, &values));
  mini_interner categories;
  mini_interner_init(&categories, values);
  mini_status status = check_rows(&categories, view, err);
  mini_interner_free(&categories);
  mini_array_free(values);
  return status;
}

static mini_status check_below(mini_context *context, const mini_view *view, mini_error *err) {
  if (mini_field_is_enum(view->field)) return check_enum(context, view, err);
  for (uint32_t i = 0; i < view->field->child_count; i++)
    MINI_TRY(check_below(context, &view->children[i], err));
  return MINI_OK;
}

mini_status mini_check_enums(mini_context *context, const mini_field *root,
                             const struct ArrowArray *batch, mini_error *err) {
  mini_arena arena = mini_arena_empty(context);
  mini_view *views = mini_arena_array(&arena, root->node_count, sizeof *views);
  mini_status status =
      views ? mini_view_import(root, batch, views, err) : mini_arena_failure(&arena);
  if (status == MINI_OK) status = check_below(context, views, err);
  mini_arena_free(&arena);
  return status;
}
