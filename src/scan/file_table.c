#include "scan/file_table.h"

#include "file/projection.h"

typedef struct file_table {
  mini_table table;
  mini_arena arena; /* holds this */
  uint64_t first_keys[2];
  mini_fragment fragment;
  const mini_field **shown; /* for each projection */
} file_table;

mini_fragment *mini_file_table_fragment(mini_table *table) {
  return &((file_table *)table)->fragment;
}

static mini_status open_fragment(mini_table *table, size_t index, mini_fetch_group *group,
                                 mini_fragment **out, mini_error *err) {
  (void)index, (void)group, (void)err;
  *out = mini_file_table_fragment(table);
  return MINI_OK;
}

static void close_fragment(mini_table *table, mini_fragment *fragment) {
  (void)table, (void)fragment;
}

/* The child of `from` that stands for the same stored field as child `i` of `to`. */
static mini_array *matching_child(const mini_array *from, const mini_array *to, uint32_t i) {
  const mini_field *stored = to->children[i].field->stored;
  if (from->children[i].field->stored == stored) return &from->children[i];
  return &from->children[stored - stored->parent->children]; /* a packed struct, which is whole */
}

/* Exchanges the contents of the arrays that `to` has. */
static void move_arrays(mini_array *from, mini_array *to) {
  for (uint32_t i = 0; i < to->field->child_count; i++) {
    bool is_struct = to->field->kind == MINI_KIND_STRUCT;
    move_arrays(is_struct ? matching_child(from, to, i) : &from->children[i], &to->children[i]);
  }
  mini_array_swap_contents(from, to);
}

/* What was decoded is the result, unless only some members of a packed struct are wanted. */
static mini_status assemble(mini_table *table, const mini_assembly_job *job, mini_array **out,
                            mini_error *err) {
  (void)err;
  const mini_field *shown = ((file_table *)table)->shown[job->projection];
  if (job->pieces[0]->field == shown) {
    *out = job->pieces[0];
    job->pieces[0] = NULL;
    return MINI_OK;
  }
  MINI_TRY(mini_array_create(job->context, shown, job->budget, out));
  move_arrays(job->pieces[0], *out);
  return MINI_OK;
}

static void close_table(mini_table *table) {
  mini_file *file = table->file;
  mini_context *context = ((file_table *)table)->arena.context;
  mini_arena_free(&((file_table *)table)->arena);
  mini_file_close(file);
  mini_context_release(context);
}

static const mini_table_ops file_table_ops = {open_fragment, close_fragment, assemble, close_table};

static mini_status add_projection(file_table *self, size_t index, mini_projection projection) {
  mini_reader *reader = mini_arena_alloc(&self->arena, sizeof *reader);
  if (!reader) return mini_arena_failure(&self->arena);
  self->shown[index] = projection.shown;
  self->fragment.assemblies[index] = (mini_assembly){.readers = reader, .reader_count = 1};
  return mini_reader_init(reader, self->table.file, projection.decoded, &self->arena);
}

static mini_status add_operand(file_table *self, size_t index, const mini_field *field,
                               mini_error *err) {
  mini_projection projection;
  MINI_TRY(mini_project_field(self->table.file, field, &self->arena, &projection, err));
  MINI_TRY(add_projection(self, index, projection));
  mini_assembly *assembly = &self->fragment.assemblies[index];
  const mini_reader *reader = assembly->readers;
  assembly->direct = reader->part_count == 1 && mini_field_stored(reader->parts->field) == field;
  return MINI_OK;
}

static mini_status project(file_table *self, const mini_read_options *options, mini_error *err) {
  mini_file *file = self->table.file;
  mini_projection output;
  MINI_TRY(mini_project(file, options, &self->arena, &output, err));
  self->table.schema = output.shown;
  const mini_field *const *operands = NULL;
  size_t count = 0;
  if (options->filter) {
    MINI_TRY(mini_condition_bind(options->filter, file->catalog.schema, &self->arena,
                                 &self->table.condition, err));
    operands = mini_condition_operands(self->table.condition, &count);
  }
  self->fragment.assemblies = mini_arena_alloc(&self->arena, (1 + count) * sizeof(mini_assembly));
  self->shown = mini_arena_alloc(&self->arena, (1 + count) * sizeof(mini_field *));
  if (!self->fragment.assemblies || !self->shown) return mini_arena_failure(&self->arena);
  for (size_t i = 0; i < count; i++) MINI_TRY(add_operand(self, 1 + i, operands[i], err));
  return add_projection(self, 0, output);
}

mini_status mini_file_table_create(mini_file *file, const mini_read_options *options,
                                   mini_table **out, mini_error *err) {
  *out = NULL;
  mini_arena arena = mini_arena_empty(options->context);
  file_table *self = mini_arena_array(&arena, 1, sizeof *self);
  if (!self) return mini_arena_failure(&arena);
  mini_context_retain(options->context);
  self->arena = arena;
  self->first_keys[1] = self->fragment.rows = file->catalog.rows;
  self->table = (mini_table){.ops = &file_table_ops,
                             .first_keys = self->first_keys,
                             .fragment_count = 1,
                             .keys_skip_deleted = true,
                             .local = true,
                             .max_decoded_bytes = file->catalog.limits.decoded_bytes,
                             .cache_context = file->context,
                             .cache = file->cached.cache,
                             .file = mini_file_retain(file)};
  mini_status status = project(self, options, err);
  if (status == MINI_OK) {
    *out = &self->table;
  } else {
    close_table(&self->table);
  }
  return status;
}
