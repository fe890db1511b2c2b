#include "arrow/export.h"

#include "arrow/original.h"
#include "arrow/restore.h"
#include "arrow/string_views.h"

enum { MOST_BUFFERS = 3 };

/* What one exported array owns. */
typedef struct node {
  struct tree *tree;
  const void *buffers[MOST_BUFFERS];
  struct {
    uint8_t *data;
    uint64_t size;
  } owned[MOST_BUFFERS];
  mini_shared_array *shared;
} node;

/* One block for a whole batch. A consumer may move children out and release them apart, so each
 * array frees its own buffers and the last one frees this. */
typedef struct tree {
  atomic_uint_fast64_t unreleased;
  mini_context *context;
  uint64_t size;
  node *nodes;
  struct ArrowArray *arrays;
  struct ArrowArray **links;
} tree;

static void release_array(struct ArrowArray *array) {
  for (int64_t i = 0; i < array->n_children; i++) {
    if (array->children[i]->release) array->children[i]->release(array->children[i]);
  }
  if (array->dictionary && array->dictionary->release)
    array->dictionary->release(array->dictionary);
  node *self = array->private_data;
  tree *whole = self->tree;
  mini_context *context = whole->context;
  array->release = NULL;
  for (size_t i = 0; i < MOST_BUFFERS; i++) {
    if (self->owned[i].data) mini_free(context, self->owned[i].data, self->owned[i].size);
  }
  mini_shared_array_release(self->shared);
  if (atomic_fetch_sub_explicit(&whole->unreleased, 1, memory_order_acq_rel) == 1) {
    mini_free(context, whole, whole->size);
    mini_context_release(context);
  }
}

/* Consumers may not get NULL for an empty buffer, and read one offset even from an empty array. */
static const void *address_of(const mini_buffer *buffer) {
  static _Alignas(64) const uint8_t nothing[64];
  return buffer->size ? buffer->data : nothing;
}

static mini_kind exported_kind(const mini_array *array) {
  switch (array->restored ? array->field->original.kind : MINI_ORIGINAL_NONE) {
    case MINI_ORIGINAL_INTERVAL: return MINI_KIND_FIXED;
    case MINI_ORIGINAL_FIXED_LIST: return MINI_KIND_FIXED_LIST;
    default: return array->field->kind;
  }
}

static int64_t list_buffers(const mini_array *array, const void **buffers) {
  buffers[0] = mini_validity_bits(&array->validity);
  switch (exported_kind(array)) {
    case MINI_KIND_NULL: return 0;
    case MINI_KIND_STRUCT:
    case MINI_KIND_FIXED_LIST: return 1;
    case MINI_KIND_LIST: buffers[1] = address_of(&array->offsets); return 2;
    case MINI_KIND_BINARY:
      buffers[1] = address_of(&array->offsets);
      buffers[2] = address_of(&array->data);
      return 3;
    default: buffers[1] = address_of(&array->data); return 2;
  }
}

static void take_buffers(mini_array *array, node *self) {
  mini_buffer *buffers[MOST_BUFFERS] = {&array->validity.bits, &array->offsets, &array->data};
  for (size_t i = 0; i < MOST_BUFFERS; i++) {
    self->owned[i].data = buffers[i]->data;
    self->owned[i].size = buffers[i]->capacity + MINI_SLACK;
    *buffers[i] = mini_buffer_empty(buffers[i]->context);
  }
}

/* `shared`, if set, stands in for the array's own values. */
static void export_node(tree *whole, mini_array *array, mini_shared_array *shared,
                        struct ArrowArray *out) {
  const mini_field *field = array->field;
  const mini_array *values = shared ? &shared->array : array;
  node *self = whole->nodes++;
  self->tree = whole;
  self->shared = shared;
  *out = (struct ArrowArray){
      .length = (int64_t)values->length,
      .null_count =
          (int64_t)(field->kind == MINI_KIND_NULL ? values->length : values->validity.nulls),
      .n_buffers = list_buffers(values, self->buffers),
      .buffers = self->buffers,
      .release = release_array,
      .private_data = self};
  if (mini_array_has_views(array)) {
    out->buffers = mini_views_export(array, &out->n_buffers);
    self->shared = array->shared;
    array->shared = NULL;
  }
  take_buffers(array, self);
  if (field->kind == MINI_KIND_DICTIONARY) {
    out->dictionary = whole->arrays++;
    export_node(whole, array->children, array->shared, out->dictionary);
    array->shared = NULL;
    return;
  }
  out->n_children = mini_field_exported_children(field);
  out->children = whole->links;
  whole->links += out->n_children;
  for (int64_t i = 0; i < out->n_children; i++) {
    out->children[i] = whole->arrays++;
    export_node(whole, &array->children[i], NULL, out->children[i]);
  }
}

mini_status mini_array_export(mini_array *root, struct ArrowArray *out, mini_error *err) {
  MINI_TRY(mini_array_restore(root, err));
  mini_context *context = root->data.context;
  uint64_t count = root->field->node_count;
  uint64_t size =
      sizeof(tree) + count * (sizeof(node) + sizeof(struct ArrowArray) + sizeof(void *));
  mini_status status = MINI_OK;
  tree *whole = mini_alloc(context, size, &status);
  if (!whole) return status;
  whole->context = mini_context_retain(context);
  whole->size = size;
  whole->nodes = (node *)(whole + 1);
  whole->arrays = (struct ArrowArray *)(whole->nodes + count);
  whole->links = (struct ArrowArray **)(whole->arrays + count);
  export_node(whole, root, NULL, out);
  atomic_init(&whole->unreleased, (uint64_t)(whole->nodes - (node *)(whole + 1)));
  return MINI_OK;
}
