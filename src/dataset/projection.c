/* The fields that a read of a dataset asks for. */
#include "file/projection.h"

#include "base/error.h"
#include "base/versioned.h"
#include "dataset/table.h"
#include "file/field_forms.h"

enum { SYSTEM_FLAGS = MINI_READ_ROW_ID | MINI_READ_ROW_ADDRESS };

mini_status mini_dataset_read_options(const mini_dataset *dataset, const mini_read_options *given,
                                      mini_read_options *out, mini_error *err) {
  mini_read_options copy;
  MINI_TRY(mini_versioned_read(given, &copy, sizeof copy, "mini_read_options", err));
  uint32_t flags = copy.flags;
  copy.struct_size = sizeof copy;
  copy.flags &= ~(uint32_t)SYSTEM_FLAGS;
  MINI_TRY(mini_read_options_check(&copy, dataset->context, out, err));
  out->flags = flags;
  if (!(flags & MINI_READ_STORED_TYPES)) out->flags |= MINI_READ_JSON_TEXT;
  return MINI_OK;
}

/* ---- Choosing ---- */

static void note_chosen(mini_dataset_table *table, mini_dataset_projection *projection,
                        mini_field *copy) {
  size_t number = mini_readable_number(&table->dataset->fields, copy->stored);
  projection->chosen[number] = copy;
  table->wanted[number] = true;
  for (uint32_t i = 0; i < copy->child_count; i++)
    note_chosen(table, projection, &copy->children[i]);
}

static mini_status add_projection(mini_dataset_table *table, const mini_field *const *fields,
                                  size_t count) {
  const mini_field *readable = table->dataset->fields.readable;
  mini_dataset_projection *out = &table->projections[table->projection_count++];
  MINI_TRY(mini_copy_fields(readable, fields, count, &table->arena, &out->root));
  out->chosen = mini_arena_array(&table->arena, readable->node_count, sizeof(mini_field *));
  if (!out->chosen) return mini_arena_failure(&table->arena);
  note_chosen(table, out, out->root);
  return MINI_OK;
}

static mini_status choose_output(mini_dataset_table *table, const mini_read_options *options,
                                 mini_error *err) {
  const mini_dataset_fields *all = &table->dataset->fields;
  const mini_columns *columns = options->columns;
  size_t count = columns ? columns->count : all->recorded.root->child_count;
  const mini_field **fields = mini_arena_array(&table->arena, mini_add(count, 2), sizeof(void *));
  if (!fields) return mini_arena_failure(&table->arena);
  for (size_t i = 0; i < count; i++) {
    if (columns) {
      MINI_TRY(mini_find_column(all->readable, columns, i, &fields[i], err));
    } else {
      fields[i] = &all->readable->children[i];
    }
  }
  if (options->flags & MINI_READ_ROW_ID)
    fields[count++] = mini_system_field(all, MINI_SYSTEM_ROW_ID);
  if (options->flags & MINI_READ_ROW_ADDRESS)
    fields[count++] = mini_system_field(all, MINI_SYSTEM_ADDRESS);
  return add_projection(table, fields, count);
}

static mini_status check_system_columns(const mini_dataset_table *table, mini_error *err) {
  const mini_dataset_fields *fields = &table->dataset->fields;
  if (mini_dataset_has_stable_ids(table->dataset)) return MINI_OK;
  for (mini_system_column column = MINI_SYSTEM_CREATED; column <= MINI_SYSTEM_UPDATED; column++) {
    const mini_field *field = mini_system_field(fields, column);
    if (!table->wanted[mini_readable_number(fields, field)]) continue;
    return mini_fail(err, MINI_INVALID_ARGUMENT, "only a dataset with stable row ids has %s",
                     field->name);
  }
  return MINI_OK;
}

/* ---- Forms ---- */

/* Which strings come as dictionaries must be the same for every batch and every scan, so the first
 * fragment decides for all. */
static mini_status follow_dictionaries(mini_dataset_table *table, mini_file *file,
                                       const mini_binding *binding, mini_error *err) {
  size_t number = mini_readable_number(&table->dataset->fields, binding->field);
  mini_field *copy = table->projections[0].chosen[number];
  for (uint32_t i = 0; copy && binding->children && i < binding->stored->child_count; i++) {
    if (binding->children[i]) MINI_TRY(follow_dictionaries(table, file, binding->children[i], err));
  }
  if (!copy || !mini_field_can_be_dictionary(copy)) return MINI_OK;
  bool suits = false;
  MINI_TRY(mini_field_suits_dictionary(file, binding->stored, &suits, err));
  return suits ? mini_field_as_dictionary(copy, &table->arena) : MINI_OK;
}

static mini_status choose_dictionaries(void *state, mini_fetch_group *group, mini_error *err) {
  mini_dataset_table *table = state;
  const mini_fragment_entry *first = table->dataset->manifest.fragments;
  bool pending = false;
  for (uint32_t i = 0; i < first->file_count; i++) {
    mini_bound_file *bound = NULL;
    mini_status status = mini_bound_file_open(table->dataset, first, i, group, &bound, err);
    if (status == MINI_OK) {
      status = follow_dictionaries(table, bound->file, &bound->root, err);
      mini_input_locate(bound->file->input, status, err);
    }
    mini_bound_file_release(bound);
    MINI_TRY(mini_defer_pending(status, &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

static mini_status apply_forms(const mini_read_options *options, mini_field *parent,
                               mini_arena *arena, mini_error *err) {
  for (uint32_t i = 0; i < parent->child_count && parent->kind != MINI_KIND_DICTIONARY; i++) {
    MINI_TRY(apply_forms(options, &parent->children[i], arena, err));
    MINI_TRY(mini_apply_field_form(NULL, options, &parent->children[i], arena, err));
  }
  return MINI_OK;
}

static mini_status shape_output(mini_dataset_table *table, const mini_read_options *options,
                                mini_error *err) {
  mini_field *root = table->projections[0].root;
  if ((options->flags & MINI_READ_DICTIONARIES) && table->dataset->manifest.fragment_count > 0) {
    MINI_TRY(
        mini_run_fetching(options->context, &options->cancel, choose_dictionaries, table, err));
  }
  mini_read_options forms = {.blobs = options->blobs,
                             .flags = options->flags & ~(uint32_t)MINI_READ_DICTIONARIES};
  MINI_TRY(apply_forms(&forms, root, &table->arena, err));
  mini_field_link(root);
  table->base.schema = root;
  return MINI_OK;
}

mini_status mini_dataset_project(mini_dataset_table *table, const mini_read_options *options,
                                 mini_error *err) {
  const mini_field *readable = table->dataset->fields.readable;
  const mini_field *const *operands = NULL;
  size_t count = 0;
  if (options->filter) {
    MINI_TRY(
        mini_condition_bind(options->filter, readable, &table->arena, &table->base.condition, err));
    operands = mini_condition_operands(table->base.condition, &count);
  }
  table->projections = mini_arena_array(&table->arena, 1 + count, sizeof *table->projections);
  table->wanted = mini_arena_array(&table->arena, readable->node_count, sizeof *table->wanted);
  if (!table->projections || !table->wanted) return mini_arena_failure(&table->arena);
  MINI_TRY(choose_output(table, options, err));
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(add_projection(table, &operands[i], 1));
    table->projections[1 + i].operand = operands[i];
  }
  MINI_TRY(check_system_columns(table, err));
  return shape_output(table, options, err);
}
