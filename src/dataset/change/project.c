/* Dropping and renaming columns. Both edit only the manifest: data files and indices know a field
 * by its id. Whatever else could change the fields conflicts, so they are found in the version that
 * was read, and edited in the latest. */
#include "arrow/original.h"
#include "dataset/change/commit.h"
#include "dataset/change/data_schema.h"
#include "dataset/change/features.h"
#include "dataset/change/field_ids.h"
#include "dataset/change/pandas_note.h"
#include "kernels/utf8.h"
#include "meta/storage.h"

enum { PROJECT_FIELDS = 1, PROJECT_KEEPS_NULLABILITY = 2 };

typedef struct projection {
  const char *const *names;
  const char *const *new_names; /* NULL: the fields are dropped */
  size_t count;
} projection;

/* The fields of the latest version, and what becomes of each. */
typedef struct editor {
  const projection *given;
  mini_draft *draft;
  mini_error *err;
  mini_field_numbers numbers;
  bool *dropped;         /* by number */
  const char **new_name; /* by number */
} editor;

static size_t number_of(const editor *self, const mini_field *field) {
  return mini_field_number(&self->numbers, field->id);
}

/* Whether a field is part of its parent's type, and not a column in its own right. */
static bool is_fixed_part(const mini_field *field) {
  const mini_field *parent = field->parent;
  if (!parent->parent) return false;
  return field->id < 0 || parent->kind != MINI_KIND_STRUCT || parent->parent->map ||
         mini_field_marked_blob(parent) || mini_field_original(parent);
}

static mini_status find_field(const editor *self, const char *name, const mini_field **out) {
  if (!name) return mini_fail(self->err, MINI_INVALID_ARGUMENT, "a column's name is NULL");
  MINI_TRY(mini_field_find(self->draft->latest->fields.recorded.root, name, out, self->err));
  bool is_packed = (*out)->storage == MINI_STORED_INSIDE && !self->given->new_names;
  if (!is_fixed_part(*out) && !is_packed) return MINI_OK;
  return mini_fail(self->err, MINI_INVALID_ARGUMENT,
                   "\"%.200s\" is a fixed part of \"%s\", and cannot be changed by itself", name,
                   mini_field_path((*out)->parent).text);
}

/* ---- Dropping ---- */

/* Spreads the marks down, and up to each struct or list that they leave empty. Gives the field's.
 */
static bool spread(const editor *self, const mini_field *field, bool dropped) {
  bool *mark = field->parent ? &self->dropped[number_of(self, field)] : &(bool){false};
  *mark |= dropped;
  if (field->child_count == 0 || mini_field_has_inner(field)) return *mark;
  bool emptied = true;
  for (uint32_t i = 0; i < field->child_count; i++)
    emptied &= spread(self, &field->children[i], *mark);
  return *mark |= emptied;
}

static mini_status check_drops(const editor *self) {
  const mini_parsed_schema *schema = &self->draft->latest->fields.recorded;
  mini_bytes rest = self->draft->schema;
  mini_bytes message;
  for (uint32_t i = 0; mini_next_bytes(&rest, MANIFEST_FIELDS, &message); i++) {
    if (!self->dropped[i]) continue;
    const mini_field *field = schema->fields[i];
    const char *fault = NULL;
    if (mini_last_field(message, FIELD_PRIMARY_KEY).value) fault = "it is the primary key";
    if (is_fixed_part(field) && !self->dropped[number_of(self, field->parent)])
      fault = "a map needs both its keys and its values";
    if (fault) {
      return mini_fail(self->err, MINI_INVALID_ARGUMENT, "\"%s\" cannot be dropped: %s",
                       mini_field_path(field).text, fault);
    }
  }
  return MINI_OK;
}

static bool is_dropped(const void *state, int32_t id) {
  const editor *self = state;
  size_t number = mini_field_number(&self->numbers, id);
  return number != SIZE_MAX && self->dropped[number];
}

static void drop_indices(const editor *self, mini_packer *to) {
  mini_bytes rest = self->draft->indices;
  for (mini_index_entry index; mini_next_index(&rest, &index);) {
    if (!mini_index_uses(&index, is_dropped, self))
      mini_put_bytes(to, SECTION_INDICES, index.message);
  }
  if (to->buffer.size > 0) mini_put_except(to, self->draft->indices, mini_only(SECTION_INDICES));
}

/* Keeps a data file if it has a field that is left, and raises `*highest` to its ids. */
static mini_status put_if_needed(const editor *self, const mini_data_file *file,
                                 mini_buffer *scratch, int32_t *highest) {
  MINI_TRY(mini_data_file_columns(file, scratch, self->err));
  const mini_file_column *columns = (const mini_file_column *)(const void *)scratch->data;
  bool needed = false;
  for (size_t i = 0; i < scratch->size / sizeof *columns; i++) {
    size_t number = mini_field_number(&self->numbers, columns[i].field_id);
    needed |= number != SIZE_MAX && !self->dropped[number];
  }
  if (!needed) return MINI_OK;
  mini_put_bytes(&self->draft->fragments, FRAGMENT_FILES, file->message);
  mini_raise_to_columns(scratch, highest);
  return MINI_OK;
}

static mini_status drop_files(const editor *self, int32_t *highest) {
  mini_draft *draft = self->draft;
  const mini_manifest *manifest = &draft->latest->manifest;
  mini_buffer scratch = mini_buffer_empty(draft->change->context);
  mini_status status = MINI_OK;
  for (size_t i = 0; i < manifest->fragment_count && status == MINI_OK; i++) {
    const mini_fragment_entry *fragment = &manifest->fragments[i];
    size_t begun = mini_draft_begin_edit(draft, fragment, FRAGMENT_FILES);
    for (uint32_t file = 0; file < fragment->file_count && status == MINI_OK; file++)
      status = put_if_needed(self, &fragment->files[file], &scratch, highest);
    mini_put_end(&draft->fragments, begun);
  }
  mini_buffer_free(&scratch);
  return status;
}

static mini_status drop(editor *self) {
  mini_draft *draft = self->draft;
  mini_context *context = draft->change->context;
  for (size_t i = 0; i < self->given->count; i++) {
    const mini_field *field = NULL;
    MINI_TRY(find_field(self, self->given->names[i], &field));
    self->dropped[number_of(self, field)] = true;
  }
  if (spread(self, draft->latest->fields.recorded.root, false))
    return mini_fail(self->err, MINI_INVALID_ARGUMENT, "a dataset cannot lose its last column");
  MINI_TRY(check_drops(self));

  mini_packer packer = mini_packer_empty(context);
  mini_put_schema_without(&packer, draft->schema, self->dropped);
  MINI_TRY(mini_packer_keep(&packer, &draft->arena, &draft->schema));
  drop_indices(self, &packer);
  MINI_TRY(mini_packer_keep(&packer, &draft->arena, &draft->indices));
  if (draft->indices.size == 0) mini_draft_clear_indices(draft);

  /* If an id comes free, the next new column takes it, and would get the old one's values from an
   * append that Lance has begun. Without this field, such an append starts again. */
  int32_t before = -1;
  int32_t after = mini_highest_field_id(draft->schema);
  MINI_TRY(mini_last_field_id(draft->change, &draft->latest->manifest, &before));
  MINI_TRY(drop_files(self, &after));
  if (after == before || (draft->writer_flags & MINI_FEATURE_UNIQUE_FIELD_IDS))
    mini_put_uint(&draft->operation, PROJECT_KEEPS_NULLABILITY, 1);
  return MINI_OK;
}

/* ---- Renaming ---- */

/* A member's new name may be a path, as its old one is: "point.x" can become "point.y". */
static const char *without_parent(const mini_field *field, const char *path, const char *new_name) {
  size_t size = strlen(path);
  size_t parent = size - mini_min(size, strlen(field->name));
  bool has_parent = parent > 0 && path[parent - 1] == '.' && strncmp(path, new_name, parent) == 0;
  return has_parent && new_name[parent] ? new_name + parent : new_name;
}

static mini_status note_new_name(editor *self, const char *name, const char *new_name) {
  const mini_field *field = NULL;
  MINI_TRY(find_field(self, name, &field));
  if (!new_name || !*new_name || !mini_utf8_valid(0, (const uint8_t *)new_name, strlen(new_name))) {
    return mini_fail(self->err, MINI_INVALID_ARGUMENT,
                     "the new name of \"%.200s\" is empty, or is not UTF-8", name);
  }
  const char **slot = &self->new_name[number_of(self, field)];
  if (*slot)
    return mini_fail(self->err, MINI_INVALID_ARGUMENT, "\"%.200s\" is renamed twice", name);
  *slot = without_parent(field, name, new_name);
  return MINI_OK;
}

static mini_status rename_fields(editor *self) {
  mini_draft *draft = self->draft;
  for (size_t i = 0; i < self->given->count; i++)
    MINI_TRY(note_new_name(self, self->given->names[i], self->given->new_names[i]));
  mini_packer packer = mini_packer_empty(draft->change->context);
  mini_bytes rest = draft->schema;
  mini_bytes field;
  for (const char **name = self->new_name; mini_next_bytes(&rest, MANIFEST_FIELDS, &field);
       name++) {
    size_t begun = mini_put_begin(&packer, MANIFEST_FIELDS);
    if (*name) mini_put_text(&packer, FIELD_NAME, *name);
    mini_put_except(&packer, field, *name ? mini_only(FIELD_NAME) : (mini_range){0, 0});
    mini_put_end(&packer, begun);
  }
  mini_put_each(&packer, MANIFEST_SCHEMA_METADATA, draft->schema, MANIFEST_SCHEMA_METADATA);
  MINI_TRY(mini_packer_keep(&packer, &draft->arena, &draft->schema));
  mini_draft_keep_all(draft, &draft->latest->manifest);
  mini_put_uint(&draft->operation, PROJECT_KEEPS_NULLABILITY, 1);
  mini_parsed_schema renamed;
  MINI_TRY(mini_schema_parse(draft->schema, &draft->change->repository->file_options, &draft->arena,
                             &renamed, self->err));
  return mini_check_field_names(renamed.root, self->err);
}

/* ---- Both ---- */

static const char *name_afterwards(const void *state, const char *name) {
  const editor *self = state;
  const mini_field *field = NULL;
  if (!mini_field_find_child(self->draft->latest->fields.recorded.root, name, &field)) return NULL;
  size_t number = number_of(self, field);
  if (self->dropped[number]) return NULL;
  return self->new_name[number] ? self->new_name[number] : field->name;
}

static mini_status apply(void *state, mini_draft *draft) {
  const mini_parsed_schema *schema = &draft->latest->fields.recorded;
  editor self = {
      .given = state,
      .draft = draft,
      .err = draft->change->err,
      .dropped = mini_arena_array(&draft->arena, schema->field_count, sizeof(bool)),
      .new_name = mini_arena_array(&draft->arena, schema->field_count, sizeof(const char *))};
  if (!self.dropped || !self.new_name) return mini_arena_failure(&draft->arena);
  MINI_TRY(mini_field_numbers_init(&self.numbers, schema, &draft->arena, self.err));
  MINI_TRY(self.given->new_names ? rename_fields(&self) : drop(&self));
  mini_renaming renaming = {.state = &self, .new_name = name_afterwards};
  MINI_TRY(mini_edit_pandas_note(&draft->schema, renaming, &draft->arena));
  mini_put_each(&draft->operation, PROJECT_FIELDS, draft->schema, MANIFEST_FIELDS);
  return MINI_OK;
}

static mini_status project(mini_change *change, mini_dataset *dataset, const void *arguments,
                           mini_dataset **out) {
  projection given = *(const projection *)arguments;
  if (given.count == 0) {
    *out = mini_dataset_retain(dataset);
    return MINI_OK;
  }
  if (!given.names) return mini_fail(change->err, MINI_INVALID_ARGUMENT, "the names are NULL");
  mini_transaction operation = mini_transaction_on(
      dataset, OPERATION_PROJECT, OPERATIONS_REPLACING | OPERATIONS(MERGE) | OPERATIONS(PROJECT));
  operation.state = &given;
  operation.apply = apply;
  return mini_commit(change, &operation, out);
}

mini_status mini_dataset_drop_columns(mini_dataset *dataset, const char *const *names, size_t count,
                                      const mini_change_options *options, mini_dataset **out,
                                      mini_error *err) {
  return mini_change_run(dataset, options, project, &(projection){names, NULL, count}, out, err);
}

mini_status mini_dataset_rename_columns(mini_dataset *dataset, const char *const *names,
                                        const char *const *new_names, size_t count,
                                        const mini_change_options *options, mini_dataset **out,
                                        mini_error *err) {
  projection given = {new_names ? names : NULL, new_names, count}; /* never a drop */
  return mini_change_run(dataset, options, project, &given, out, err);
}
