/* The shared array of an array in the view form is only a keeper. Its `parts` are the arrays that
 * the views point into, its `offsets` are Arrow's list of buffers, its `data` has the size of each
 * part as an int64, and its `length` counts the bytes of the parts that are not dictionaries. */
#include "arrow/string_views.h"

#include "kernels/kernels.h"

/* Arrow's list is the validity, the views, the parts, and the parts' sizes. */
enum { BEFORE_PARTS = 2, BESIDE_PARTS = 3 };

static uint64_t part_count(const mini_shared_array *keeper) {
  return keeper->parts.size / sizeof(void *);
}

static const void **buffer_list(const mini_shared_array *keeper) {
  return (const void **)keeper->array.offsets.data;
}

/* Afterwards add_part() cannot fail. */
static mini_status reserve_part(mini_shared_array *keeper) {
  mini_buffer *list = &keeper->array.offsets;
  MINI_TRY(mini_buffer_reserve(&keeper->parts, sizeof(void *)));
  MINI_TRY(mini_buffer_reserve(&keeper->array.data, sizeof(int64_t)));
  if (list->size == 0) MINI_TRY(mini_buffer_append_zeros(list, BESIDE_PARTS * sizeof(void *)));
  return mini_buffer_reserve(list, sizeof(void *));
}

static void add_part(mini_shared_array *keeper, mini_shared_array *part) {
  buffer_list(keeper)[BEFORE_PARTS + part_count(keeper)] = part->array.data.data;
  keeper->array.offsets.size += sizeof(void *);
  mini_store64(mini_buffer_end(&keeper->array.data), part->array.data.size);
  keeper->array.data.size += sizeof(int64_t);
  *(mini_shared_array **)mini_buffer_end(&keeper->parts) = mini_shared_array_retain(part);
  keeper->parts.size += sizeof(void *);
}

/* Appends a view of each string to `views`, as if they were the keeper's next part. Sets `*needed`
 * if one of them points there. */
static mini_status view_strings(mini_shared_array *keeper, const mini_array *strings,
                                mini_buffer *views, bool *needed) {
  if (strings->data.size > INT32_MAX) return MINI_TOO_BIG;
  MINI_TRY(reserve_part(keeper));
  MINI_TRY(mini_buffer_reserve(views, mini_mul(strings->length, MINI_VIEW_BYTES)));
  mini_view plain = mini_array_flat_view(strings);
  *needed = mini_kernels_for(views->context->cpu)
                ->make_views(plain.offsets, plain.data, plain.length, plain.field->width,
                             (uint32_t)part_count(keeper), mini_buffer_end(views));
  views->size += plain.length * MINI_VIEW_BYTES;
  return MINI_OK;
}

/* The array's bytes move to `part`, which is empty. */
static mini_status convert(mini_array *array, mini_shared_array *keeper, mini_shared_array *part,
                           mini_buffer *views) {
  bool needed = false;
  MINI_TRY(view_strings(keeper, array, views, &needed));
  mini_buffer empty = {.context = array->data.context, .budget = array->data.budget};
  part->array.data = array->data;
  part->array.data.budget = NULL;
  if (needed) {
    add_part(keeper, part);
    keeper->array.length += part->array.data.size;
  }
  mini_buffer_free(&array->offsets);
  array->offsets = *views;
  array->data = *views = empty;
  array->shared = mini_shared_array_retain(keeper);
  return MINI_OK;
}

mini_status mini_array_make_views(mini_array *array) {
  if (mini_array_has_views(array)) return MINI_OK;
  mini_context *context = array->data.context;
  mini_buffer views = {.context = context, .budget = array->data.budget};
  mini_shared_array *keeper = NULL;
  mini_shared_array *part = NULL;
  mini_status status = mini_shared_array_create(context, array->field, &keeper);
  if (status == MINI_OK) status = mini_shared_array_create(context, array->field, &part);
  if (status == MINI_OK) status = convert(array, keeper, part, &views);
  mini_buffer_free(&views);
  mini_shared_array_release(part);
  mini_shared_array_release(keeper);
  return status;
}

mini_status mini_array_append_views(mini_array *array, mini_shared_array *strings) {
  assert(mini_array_has_views(array));
  bool needed = false;
  MINI_TRY(view_strings(array->shared, &strings->array, &array->offsets, &needed));
  array->length += strings->array.length;
  if (!needed) return MINI_OK;
  add_part(array->shared, strings);
  array->shared->array.length += strings->array.data.size;
  return MINI_OK;
}

mini_status mini_array_gather_views(mini_array *array, mini_shared_array *strings,
                                    const uint32_t *numbers, uint64_t count) {
  assert(mini_array_has_views(array));
  mini_buffer *views = &array->offsets;
  MINI_TRY(mini_buffer_reserve(views, mini_mul(count, MINI_VIEW_BYTES)));
  mini_buffer table = mini_buffer_empty(views->context);
  bool needed = false;
  mini_status status = view_strings(array->shared, &strings->array, &table, &needed);
  if (status == MINI_OK) {
    mini_kernels_for(views->context->cpu)
        ->gather_fixed(table.data, numbers, count, MINI_VIEW_BYTES, mini_buffer_end(views));
    views->size += count * MINI_VIEW_BYTES;
    array->length += count;
    if (needed) add_part(array->shared, strings);
  }
  mini_buffer_free(&table);
  return status;
}

void mini_views_describe(const mini_array *array, mini_view *view) {
  const mini_shared_array *keeper = array->shared;
  view->data = array->offsets.data;
  view->view_buffers = (const uint8_t *const *)buffer_list(keeper) + BEFORE_PARTS;
  view->view_buffer_sizes = keeper->array.data.data;
  view->view_buffer_count = part_count(keeper);
}

const void **mini_views_export(mini_array *array, int64_t *count) {
  const mini_shared_array *keeper = array->shared;
  const void **list = buffer_list(keeper);
  list[0] = mini_validity_bits(&array->validity);
  list[1] = array->offsets.data;
  list[BEFORE_PARTS + part_count(keeper)] = keeper->array.data.data;
  *count = (int64_t)(BESIDE_PARTS + part_count(keeper));
  return list;
}
