#include "file/projection.h"

#include "base/error.h"
#include "file/field_forms.h"

/* A chosen field, with its chosen children in the order of first mention. */
typedef struct choice {
  const mini_field *field;
  bool whole;
  uint32_t count;
  struct choice **by_position; /* for each of the field's children; NULL if it is not chosen */
  struct choice *first;
  struct choice *last;
  struct choice *next;
} choice;

typedef struct projector {
  mini_file *file;
  const mini_read_options *options;
  mini_arena *arena;
  bool cuts_packed_struct;
  bool keep_packed_whole;
  mini_error *err;
} projector;

static mini_status choose_child(projector *self, choice *parent, const mini_field *field,
                                choice **out) {
  if (!parent->by_position) {
    parent->by_position =
        mini_arena_array(self->arena, parent->field->child_count, sizeof(choice *));
    if (!parent->by_position) return mini_arena_failure(self->arena);
  }
  choice **slot = &parent->by_position[field - parent->field->children];
  if (!*slot) {
    *slot = mini_arena_array(self->arena, 1, sizeof **slot);
    if (!*slot) return mini_arena_failure(self->arena);
    (*slot)->field = field;
    *(parent->last ? &parent->last->next : &parent->first) = *slot;
    parent->last = *slot;
    parent->count++;
  }
  *out = *slot;
  return MINI_OK;
}

static mini_status choose_path(projector *self, choice *root, const mini_field *field,
                               choice **out) {
  *out = root;
  if (!field->parent) return MINI_OK;
  choice *parent = NULL;
  MINI_TRY(choose_path(self, root, field->parent, &parent));
  self->cuts_packed_struct |= field->storage == MINI_STORED_INSIDE;
  return choose_child(self, parent, field, out);
}

static mini_status choose_columns(projector *self, const mini_columns *columns, choice *root) {
  if (columns->count && !columns->names == !columns->field_ids) {
    return mini_fail(self->err, MINI_INVALID_ARGUMENT,
                     "mini_columns needs either names or field_ids");
  }
  for (size_t i = 0; i < columns->count; i++) {
    const mini_field *field = NULL;
    if (columns->field_ids) {
      MINI_TRY(mini_field_find_id(root->field, columns->field_ids[i], &field, self->err));
    } else if (columns->names[i]) {
      MINI_TRY(mini_field_find(root->field, columns->names[i], &field, self->err));
    } else {
      return mini_fail(self->err, MINI_INVALID_ARGUMENT, "column name %zu is NULL", i);
    }
    choice *chosen = NULL;
    MINI_TRY(choose_path(self, root, field, &chosen));
    chosen->whole = true;
  }
  return MINI_OK;
}

static mini_status copy_field(projector *self, const mini_field *stored, const choice *chosen,
                              mini_field *out);

/* `chosen` is NULL for a whole field. A map keeps both its keys and its values, in their order. */
static mini_status copy_children(projector *self, const choice *chosen, mini_field *out) {
  const mini_field *stored = out->stored;
  bool in_order = !chosen || (stored->parent && stored->parent->map);
  if (!in_order) out->child_count = chosen->count;
  out->children = mini_arena_array(self->arena, out->child_count, sizeof *out->children);
  if (!out->children) return mini_arena_failure(self->arena);
  const choice *child = in_order ? NULL : chosen->first;
  for (uint32_t i = 0; i < out->child_count; i++) {
    if (child) {
      MINI_TRY(copy_field(self, child->field, child, &out->children[i]));
      child = child->next;
    } else {
      const choice *part = i > 0 && chosen && chosen->by_position ? chosen->by_position[i] : NULL;
      MINI_TRY(copy_field(self, &stored->children[i], part, &out->children[i]));
    }
  }
  return MINI_OK;
}

static mini_status copy_field(projector *self, const mini_field *stored, const choice *chosen,
                              mini_field *out) {
  *out = *stored;
  out->stored = stored;
  if (chosen && (chosen->whole ||
                 (self->keep_packed_whole && stored->parent && mini_field_is_leaf(stored)))) {
    chosen = NULL;
  }
  if (stored->child_count) MINI_TRY(copy_children(self, chosen, out));
  if (!stored->parent) return MINI_OK;
  return mini_apply_field_form(self->file, self->options, out, self->arena, self->err);
}

static mini_status build(projector *self, const choice *root, const mini_field **out) {
  mini_field *copy = mini_arena_alloc(self->arena, sizeof *copy);
  if (!copy) return mini_arena_failure(self->arena);
  MINI_TRY(copy_field(self, root->field, root, copy));
  mini_field_link(copy);
  *out = copy;
  return MINI_OK;
}

mini_status mini_project(mini_file *file, const mini_read_options *options, mini_arena *arena,
                         mini_projection *out, mini_error *err) {
  const mini_field *schema = file->catalog.schema;
  *out = (mini_projection){schema, schema};
  if (!options->columns && !options->flags && options->blobs == MINI_BLOBS_AS_STORED)
    return MINI_OK;
  projector self = {.file = file, .options = options, .arena = arena, .err = err};
  choice root = {.field = schema, .whole = !options->columns};
  if (options->columns) MINI_TRY(choose_columns(&self, options->columns, &root));
  MINI_TRY(build(&self, &root, &out->shown));
  out->decoded = out->shown;
  self.keep_packed_whole = true;
  return self.cuts_packed_struct ? build(&self, &root, &out->decoded) : MINI_OK;
}

/* In 2.0 a nested field has one column of its own, before those of its children. */
mini_status mini_projection_columns(const mini_file *file, const mini_field *field,
                                    mini_buffer *out) {
  if (field->parent) {
    uint32_t first = 0;
    uint32_t count = 0;
    const mini_field *stored = mini_field_stored(field);
    if (mini_field_is_leaf(field)) {
      mini_file_field_columns(file, stored, &first, &count);
    } else if (file->catalog.format == MINI_FORMAT_2_0) {
      first = stored->column;
      count = 1;
    }
    for (uint32_t column = first; column < first + count; column++) {
      MINI_TRY(mini_buffer_append(out, &column, sizeof column));
    }
    if (mini_field_is_leaf(field)) return MINI_OK;
  }
  for (uint32_t i = 0; i < field->child_count; i++)
    MINI_TRY(mini_projection_columns(file, &field->children[i], out));
  return MINI_OK;
}
