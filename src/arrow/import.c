#include "arrow/import.h"

#include "base/error.h"

/* Far above any real array, and low enough that sums and sizes cannot overflow. */
#define MOST_SLOTS ((int64_t)1 << 48)

static mini_status misshapen(const mini_field *field, const char *what, int64_t found,
                             int64_t expected, mini_error *err) {
  if (!field->parent) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "the batch does not match the schema: it has %" PRId64 " %s, not %" PRId64,
                     found, what, expected);
  }
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "field \"%s\" does not match the schema: it has %" PRId64 " %s, not %" PRId64,
                   mini_field_path(field).text, found, what, expected);
}

static mini_status malformed(const mini_field *field, const char *what, mini_error *err) {
  if (!field->parent) return mini_fail(err, MINI_INVALID_ARGUMENT, "the batch %s", what);
  return mini_fail(err, MINI_INVALID_ARGUMENT, "field \"%s\" %s", mini_field_path(field).text,
                   what);
}

static int64_t expected_buffers(const mini_field *field, const struct ArrowArray *array) {
  if (mini_field_is_run_ends(field)) return 0;
  if (mini_field_is_list_view(field)) return 3;
  switch (field->kind) {
    case MINI_KIND_NULL: return array->n_buffers == 1; /* some producers list an absent bitmap */
    case MINI_KIND_STRUCT:
    case MINI_KIND_FIXED_LIST: return 1;
    case MINI_KIND_BINARY: return field->view && array->n_buffers > 3 ? array->n_buffers : 3;
    default: return 2;
  }
}

static mini_status check_shape(const mini_field *field, const struct ArrowArray *array,
                               mini_error *err) {
  if (!array) return malformed(field, "is missing", err);
  if (array->length < 0 || array->offset < 0 || array->length > MOST_SLOTS ||
      array->offset > MOST_SLOTS) {
    return malformed(field, "has a length or an offset that is out of range", err);
  }
  bool dictionary = field->kind == MINI_KIND_DICTIONARY;
  int64_t children = dictionary ? 0 : field->child_count;
  if (array->n_children != children) {
    return misshapen(field, field->parent ? "children" : "columns", array->n_children, children,
                     err);
  }
  if (array->n_buffers != expected_buffers(field, array)) {
    return misshapen(field, "buffers", array->n_buffers, expected_buffers(field, array), err);
  }
  if (dictionary != (array->dictionary != NULL)) {
    return misshapen(field, "dictionaries", !dictionary, dictionary, err);
  }
  if ((children && !array->children) || (array->n_buffers && !array->buffers)) {
    return malformed(field, "lacks its list of children or of buffers", err);
  }
  return MINI_OK;
}

static mini_status view_variadic(const struct ArrowArray *array, mini_view *view, mini_error *err) {
  view->view_buffers = (const uint8_t *const *)array->buffers + 2;
  view->view_buffer_count = (uint64_t)array->n_buffers - 3;
  view->view_buffer_sizes = array->buffers[array->n_buffers - 1];
  if (view->view_buffer_count && !view->view_buffer_sizes) {
    return malformed(view->field, "lacks the sizes of its buffers", err);
  }
  return MINI_OK;
}

static mini_status view_buffers(const struct ArrowArray *array, mini_view *view, mini_error *err) {
  static const uint8_t nothing[8];
  const mini_field *field = view->field;
  view->data = nothing;
  if (field->kind == MINI_KIND_NULL || array->n_buffers == 0) return MINI_OK;
  if (array->null_count > 0 && !array->buffers[0]) {
    return malformed(field, "has nulls but no validity bitmap", err);
  }
  if (array->null_count != 0) view->validity = array->buffers[0];
  if (array->n_buffers == 1) return MINI_OK;
  const uint8_t *second = array->buffers[1];
  if (array->length == 0 || field->width + (field->kind == MINI_KIND_BOOL) == 0) {
    second = nothing; /* may be absent, or too short to hold the leading offset */
    if (array->length == 0) view->offset = 0;
  }
  if (!second) return malformed(field, "lacks a buffer", err);
  if (field->kind == MINI_KIND_LIST || (field->kind == MINI_KIND_BINARY && !field->view)) {
    view->offsets = second;
  } else {
    view->data = second;
  }
  if (mini_field_is_list_view(field) && array->length > 0) {
    view->data = array->buffers[2];
    if (!view->data) return malformed(field, "lacks a buffer", err);
  }
  if (field->kind != MINI_KIND_BINARY) return MINI_OK;
  if (field->view) return view_variadic(array, view, err);
  if (array->buffers[2]) {
    view->data = array->buffers[2];
  } else if (mini_view_offset(view, view->length) != 0) {
    return malformed(field, "lacks the buffer that its offsets point into", err);
  }
  return MINI_OK;
}

static mini_status import_node(const mini_field *field, const struct ArrowArray *array,
                               mini_view *view, mini_view **unused, mini_error *err) {
  MINI_TRY(check_shape(field, array, err));
  *view = (mini_view){
      .field = field, .length = (uint64_t)array->length, .offset = (uint64_t)array->offset};
  MINI_TRY(view_buffers(array, view, err));
  view->children = *unused;
  *unused += field->child_count;
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(import_node(&field->children[i],
                         array->dictionary ? array->dictionary : array->children[i],
                         &view->children[i], unused, err));
  }
  return MINI_OK;
}

mini_status mini_view_import_array(const mini_field *field, const struct ArrowArray *array,
                                   mini_view *views, mini_error *err) {
  mini_view *unused = views + 1;
  return import_node(field, array, views, &unused, err);
}

mini_status mini_view_import(const mini_field *root, const struct ArrowArray *batch,
                             mini_view *views, mini_error *err) {
  mini_view *unused = views + 1;
  MINI_TRY(import_node(root, batch, views, &unused, err));
  if (mini_view_nulls(views, (mini_range){0, views->length})) {
    return malformed(root, "has null rows; only its columns may hold nulls", err);
  }
  return MINI_OK;
}
