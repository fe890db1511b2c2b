/* The life of an array under construction. */
#include "arrow/array.h"

#include "arrow/string_views.h"

static void init_node(mini_array *array, const mini_field *field, mini_buffer empty,
                      mini_array **unused) {
  *array = (mini_array){.field = field, .validity.bits = empty, .offsets = empty, .data = empty};
  if (field->child_count == 0) return;
  array->children = *unused;
  *unused += field->child_count;
  for (uint32_t i = 0; i < field->child_count; i++) {
    init_node(&array->children[i], &field->children[i], empty, unused);
    array->children[i].parent = array;
  }
}

mini_status mini_array_create(mini_context *context, const mini_field *field, mini_budget *budget,
                              mini_array **out) {
  mini_status status = MINI_OK;
  *out = mini_alloc(context, field->node_count * sizeof(mini_array), &status);
  if (!*out) return mini_alloc_failure(status);
  mini_array *unused = *out + 1;
  init_node(*out, field, (mini_buffer){.context = context, .budget = budget}, &unused);
  return MINI_OK;
}

static void free_buffers(mini_array *array) {
  mini_buffer_free(&array->validity.bits);
  mini_buffer_free(&array->offsets);
  mini_buffer_free(&array->data);
}

void mini_array_free(mini_array *root) {
  if (!root) return;
  uint32_t count = root->field->node_count;
  for (uint32_t i = 0; i < count; i++) {
    free_buffers(&root[i]);
    mini_shared_array_release(root[i].shared);
  }
  mini_free(root->data.context, root, count * sizeof(mini_array));
}

static void keep_place(mini_array *array, const mini_array *before) {
  array->field = before->field;
  array->parent = before->parent;
  array->children = before->children;
}

void mini_array_swap_contents(mini_array *a, mini_array *b) {
  mini_array was_a = *a;
  mini_array was_b = *b;
  *a = was_b;
  *b = was_a;
  keep_place(a, &was_a);
  keep_place(b, &was_b);
}

void mini_array_clear(mini_array *array) {
  array->length = array->validity.count = array->validity.nulls = 0;
  array->validity.bits.size = array->offsets.size = array->data.size = 0;
  mini_shared_array_release(array->shared);
  array->shared = NULL;
  for (uint32_t i = 0; i < array->field->child_count; i++) mini_array_clear(&array->children[i]);
}

mini_status mini_array_reserve_offsets(mini_array *array, uint64_t count) {
  mini_buffer *offsets = &array->offsets;
  size_t width = array->field->width;
  assert(!mini_array_has_views(array));
  if (offsets->size) return mini_buffer_reserve(offsets, mini_mul(count, width));
  MINI_TRY(mini_buffer_reserve(offsets, mini_mul(mini_add(count, 1), width)));
  mini_store64(offsets->data, 0);
  offsets->size = width;
  return MINI_OK;
}

static mini_status reserve_guess(mini_buffer *buffer, double times) {
  double guess = (double)buffer->size * times;
  if (guess > (double)(INT64_MAX / 2)) return MINI_OK;
  uint64_t rest = (uint64_t)guess;
  /* A near miss is left alone, since growing would double the buffer. */
  if (rest - rest / 8 <= buffer->capacity - buffer->size) return MINI_OK;
  mini_status status = mini_buffer_reserve(buffer, rest + rest / 16);
  return status == MINI_TOO_BIG ? MINI_OK : status; /* it was only a guess */
}

mini_status mini_array_reserve_like(mini_array *leaf, double times) {
  while (leaf->field->kind == MINI_KIND_FIXED_LIST) leaf = leaf->children;
  MINI_TRY(reserve_guess(&leaf->offsets, times));
  return reserve_guess(&leaf->data, times);
}

mini_status mini_array_anticipate(mini_array *leaf, uint64_t done, uint64_t total) {
  if (done >= total || !mini_is_fair_sample(done, total)) return MINI_OK;
  return mini_array_reserve_like(leaf, (double)(total - done) / (double)done);
}

mini_view mini_array_flat_view(const mini_array *array) {
  /* Buffers that were never needed still get an address, and offsets their leading 0. */
  static const uint8_t nothing[MINI_SLACK];
  mini_kind kind = array->field->kind;
  mini_view view = {.field = array->field,
                    .length = array->length,
                    .validity = mini_validity_bits(&array->validity),
                    .data = array->data.data ? array->data.data : nothing};
  if (mini_array_has_views(array)) {
    mini_views_describe(array, &view);
  } else if (kind == MINI_KIND_BINARY || kind == MINI_KIND_LIST) {
    view.offsets = array->offsets.size ? array->offsets.data : nothing;
  }
  return view;
}

static void view_node(const mini_array *array, mini_view *view, mini_view **unused) {
  *view = mini_array_flat_view(array);
  uint32_t count = array->field->child_count;
  if (count == 0) return;
  view->children = *unused;
  *unused += count;
  for (uint32_t i = 0; i < count; i++) {
    view_node(array->shared ? &array->shared->array : &array->children[i], &view->children[i],
              unused);
  }
}

mini_view *mini_array_view(const mini_array *array, mini_view *views) {
  mini_view *unused = views + 1;
  view_node(array, views, &unused);
  return views;
}

bool mini_array_is_null(const mini_array *array, uint64_t slot) {
  for (;; array = array->parent) {
    const mini_validity *validity = &array->validity;
    if (validity->nulls && slot < validity->count && !mini_bit(validity->bits.data, slot))
      return true;
    if (!array->parent) return false;
    const mini_field *around = array->parent->field;
    if (around->kind == MINI_KIND_FIXED_LIST) {
      slot /= around->width;
    } else if (around->kind == MINI_KIND_LIST && array->parent->restored) {
      slot /= around->original.width;
    } else if (around->kind != MINI_KIND_STRUCT) {
      return false;
    }
  }
}

uint64_t mini_array_size(const mini_array *array) {
  uint64_t size = array->offsets.size + array->data.size;
  if (mini_array_has_views(array)) {
    size += array->shared->array.length;
  } else if (mini_field_gives_views(array->field)) {
    size = array->length * MINI_VIEW_BYTES + array->data.size;
  }
  if (array->validity.nulls) size += array->validity.bits.size;
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    size += mini_array_size(&array->children[i]);
  }
  return size;
}

mini_status mini_shared_array_create(mini_context *context, const mini_field *field,
                                     mini_shared_array **out) {
  mini_status status = MINI_OK;
  *out = mini_alloc(context, sizeof **out, &status);
  if (!*out) return mini_alloc_failure(status);
  atomic_init(&(*out)->references, 1);
  mini_buffer empty = mini_buffer_empty(mini_context_retain(context));
  (*out)->parts = empty;
  (*out)->field = *field;
  (*out)->array = (mini_array){
      .field = &(*out)->field, .validity.bits = empty, .offsets = empty, .data = empty};
  return MINI_OK;
}

mini_shared_array *mini_shared_array_retain(mini_shared_array *shared) {
  atomic_fetch_add_explicit(&shared->references, 1, memory_order_relaxed);
  return shared;
}

void mini_shared_array_release(mini_shared_array *shared) {
  if (!shared || atomic_fetch_sub_explicit(&shared->references, 1, memory_order_acq_rel) != 1)
    return;
  mini_context *context = shared->array.data.context;
  mini_shared_array **parts = (mini_shared_array **)shared->parts.data;
  for (size_t i = 0; i < shared->parts.size / sizeof(void *); i++)
    mini_shared_array_release(parts[i]);
  mini_buffer_free(&shared->parts);
  free_buffers(&shared->array);
  mini_free(context, shared, sizeof *shared);
  mini_context_release(context);
}
