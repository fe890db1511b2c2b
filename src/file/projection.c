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
  const mini_read_options *options; /* NULL: every field keeps its form */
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

static mini_status choose_whole(projector *self, choice *root, const mini_field *field) {
  choice *chosen = NULL;
  MINI_TRY(choose_path(self, root, field, &chosen));
  chosen->whole = true;
  return MINI_OK;
}

mini_status mini_find_column(const mini_field *schema, const mini_columns *columns, size_t index,
                             const mini_field **out, mini_error *err) {
  if (!columns->names == !columns->field_ids)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "mini_columns needs either names or field_ids");
  if (columns->field_ids) return mini_field_find_id(schema, columns->field_ids[index], out, err);
  if (columns->names[index]) return mini_field_find(schema, columns->names[index], out, err);
  return mini_fail(err, MINI_INVALID_ARGUMENT, "column name %zu is NULL", index);
}

static mini_status choose_columns(projector *self, const mini_columns *columns, choice *root) {
  for (size_t i = 0; i < columns->count; i++) {
    const mini_field *field = NULL;
    MINI_TRY(mini_find_column(root->field, columns, i, &field, self->err));
    MINI_TRY(choose_whole(self, root, field));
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
  if (!stored->parent || !self->options) return MINI_OK;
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

static mini_status build_both(projector *self, const choice *root, mini_projection *out) {
  MINI_TRY(build(self, root, &out->shown));
  out->decoded = out->shown;
  self->keep_packed_whole = true;
  return self->cuts_packed_struct ? build(self, root, &out->decoded) : MINI_OK;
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
  return build_both(&self, &root, out);
}

mini_status mini_project_field(mini_file *file, const mini_field *field, mini_arena *arena,
                               mini_projection *out, mini_error *err) {
  projector self = {.file = file, .options = &(mini_read_options){0}, .arena = arena, .err = err};
  choice root = {.field = file->catalog.schema};
  MINI_TRY(choose_whole(&self, &root, field));
  return build_both(&self, &root, out);
}

mini_status mini_copy_fields(const mini_field *schema, const mini_field *const *fields,
                             size_t count, mini_arena *arena, mini_field **out) {
  projector self = {.arena = arena};
  choice root = {.field = schema};
  for (size_t i = 0; i < count; i++) MINI_TRY(choose_whole(&self, &root, fields[i]));
  const mini_field *copy = NULL;
  MINI_TRY(build(&self, &root, &copy));
  *out = (mini_field *)copy;
  return MINI_OK;
}
