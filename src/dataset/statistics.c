/* Bounds and null counts of a dataset's columns, from the statistics in its data files.
 *
 * Each column keeps one zone, into which those of each fragment are folded, so memory does not grow
 * with the dataset. One file without statistics rules a column out. That is so for all columns at
 * the first fragment that Lance wrote, and no further file is then opened. */
#include "stats/statistics.h"

#include "base/error.h"
#include "dataset/table.h"
#include "file/zones.h"

typedef struct totals {
  mini_buffer zones;
  uint64_t bytes;
} totals;

typedef struct column {
  bool is_open; /* it is asked for, and has not been ruled out */
  totals settled;
  totals staged; /* of the present attempt at a fragment, which may have to be repeated */
} column;

typedef struct collector {
  mini_dataset *dataset;
  mini_context *context;
  column *columns; /* for each readable field, by its number */
  size_t open_count;
} collector;

static column *column_of(const collector *self, const mini_field *field) {
  return &self->columns[mini_readable_number(&self->dataset->fields, field)];
}

/* Only leaves outside lists have statistics. */
static void open_columns(collector *self, const bool *wanted, const mini_field *field) {
  if (!wanted[mini_readable_number(&self->dataset->fields, field)]) return;
  if (mini_field_is_leaf(field)) {
    totals none = {.zones = mini_buffer_empty(self->context)};
    *column_of(self, field) = (column){.is_open = true, .settled = none, .staged = none};
    self->open_count++;
  } else if (field->kind == MINI_KIND_STRUCT) {
    for (uint32_t i = 0; i < field->child_count; i++)
      open_columns(self, wanted, &field->children[i]);
  }
}

static void rule_out(collector *self, const mini_field *field) {
  column *own = column_of(self, field);
  self->open_count -= own->is_open;
  own->is_open = false;
  for (uint32_t i = 0; i < field->child_count; i++) rule_out(self, &field->children[i]);
}

/* ---- One fragment ---- */

static mini_status stage_zones(totals *to, mini_file *file, const mini_field *stored,
                               mini_bytes zones, mini_error *err) {
  mini_column_info info = MINI_INIT(mini_column_info);
  MINI_TRY(mini_file_describe_column(file, stored->column, &info, err));
  to->bytes = mini_add(to->bytes, info.bytes);
  return mini_buffer_append(&to->zones, zones.data, zones.size);
}

static mini_status stage_unit(collector *self, mini_file *file, const mini_binding *unit,
                              mini_fetcher *fetcher, mini_error *err) {
  column *own = column_of(self, unit->field);
  mini_pins pins = mini_pins_empty(self->context);
  mini_bytes zones = {0};
  mini_status status =
      own->is_open ? mini_file_zones(file, unit->stored, fetcher, &pins, &zones, err) : MINI_OK;
  if (status == MINI_OK && !zones.data) rule_out(self, unit->field);
  if (status == MINI_OK && zones.data)
    status = stage_zones(&own->staged, file, unit->stored, zones, err);
  mini_pins_free(&pins, false);
  return status;
}

static mini_status stage_below(collector *self, mini_file *file, const mini_binding *parent,
                               mini_fetcher *fetcher, mini_error *err) {
  bool pending = false;
  for (uint32_t i = 0; parent->children && i < parent->stored->child_count; i++) {
    const mini_binding *child = parent->children[i];
    if (!child) continue;
    mini_status status = child->children ? stage_below(self, file, child, fetcher, err)
                                         : stage_unit(self, file, child, fetcher, err);
    MINI_TRY(mini_defer_pending(status, &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

static mini_status stage_file(collector *self, const mini_fragment_entry *fragment, uint32_t number,
                              mini_fetch_group *group, mini_error *err) {
  mini_bound_file *bound = NULL;
  MINI_TRY(mini_bound_file_open(self->dataset, fragment, number, group, &bound, err));
  mini_file *file = bound->file;
  mini_fetcher spare;
  mini_fetcher *fetcher = NULL;
  mini_status status = mini_brief_fetcher(group, file->input, self->context, &spare, &fetcher);
  if (status == MINI_OK) status = stage_below(self, file, &bound->root, fetcher, err);
  mini_input_locate(file->input, status, err);
  mini_bound_file_release(bound);
  return status;
}

static mini_status settle(collector *self, const mini_field *field, mini_error *err) {
  column *own = column_of(self, field);
  if (!own->is_open) return MINI_OK;
  own->settled.bytes = mini_add(own->settled.bytes, own->staged.bytes);
  MINI_TRY(mini_buffer_append(&own->settled.zones, own->staged.zones.data, own->staged.zones.size));
  return mini_zones_fold(field, &own->settled.zones, err);
}

static mini_status collect_fragment(void *state, size_t index, mini_fetch_group *group,
                                    mini_error *err) {
  collector *self = state;
  if (self->open_count == 0) return MINI_OK;
  const mini_field *nodes = self->dataset->fields.readable;
  const mini_fragment_entry *fragment = &self->dataset->manifest.fragments[index];
  for (uint32_t i = 0; i < nodes->node_count; i++)
    self->columns[i].staged.zones.size = self->columns[i].staged.bytes = 0;
  bool pending = false;
  for (uint32_t i = 0; i < fragment->file_count; i++)
    MINI_TRY(mini_defer_pending(stage_file(self, fragment, i, group, err), &pending));
  if (pending) return MINI_PENDING;
  for (uint32_t i = 0; i < nodes->node_count; i++)
    MINI_TRY(mini_locate_fragment(self->dataset, fragment, settle(self, &nodes[i], err), err));
  return MINI_OK;
}

/* ---- The result ---- */

static mini_status summarize(const collector *self, const mini_field *field, mini_arena *arena,
                             const mini_column_statistics **out, mini_error *err) {
  const totals *all = &column_of(self, field)->settled;
  mini_column_statistics *made = mini_arena_alloc(arena, sizeof *made);
  const char *path = mini_field_quoted_path(field, arena);
  if (!made || !path) return mini_arena_failure(arena);
  *made = (mini_column_statistics){
      .struct_size = sizeof *made, .path = path, .bytes = all->bytes, .field_id = field->id};
  MINI_TRY(mini_zones_summarize(field, mini_buffer_bytes(&all->zones), arena, made, err));
  uint64_t rows = self->dataset->physical_before[self->dataset->manifest.fragment_count];
  if (made->values > rows) {
    return mini_fail(err, MINI_CORRUPT,
                     "the statistics of \"%s\" cover %" PRIu64 " rows of %" PRIu64,
                     mini_field_path(field).text, made->values, rows);
  }
  made->nulls += rows - made->values; /* those of fragments that have no file for it */
  made->values = rows;
  made->exact &= rows == mini_dataset_rows(self->dataset);
  *out = made;
  return MINI_OK;
}

/* Appends the open columns at and below `field`, depth first. */
static mini_status summarize_below(const collector *self, const mini_field *field,
                                   mini_arena *arena, const mini_column_statistics ***next,
                                   mini_error *err) {
  if (column_of(self, field)->is_open) return summarize(self, field, arena, (*next)++, err);
  for (uint32_t i = 0; i < field->child_count; i++)
    MINI_TRY(summarize_below(self, &field->children[i], arena, next, err));
  return MINI_OK;
}

static mini_status publish(const collector *self, mini_arena *arena, mini_statistics_list *out,
                           mini_error *err) {
  const mini_column_statistics **items = mini_arena_array(arena, self->open_count, sizeof(void *));
  if (!items) return mini_arena_failure(arena);
  const mini_column_statistics **next = items;
  MINI_TRY(summarize_below(self, self->dataset->fields.readable, arena, &next, err));
  void *owner = mini_arena_hand_over(arena);
  if (!owner) return mini_arena_failure(arena);
  *out = (mini_statistics_list){items, self->open_count, owner};
  return MINI_OK;
}

static mini_status collect(mini_dataset_table *table, const mini_cancel *cancel,
                           mini_statistics_list *out, mini_error *err) {
  const mini_dataset_fields *fields = &table->dataset->fields;
  uint32_t count = fields->readable->node_count;
  collector self = {.dataset = table->dataset,
                    .context = table->arena.context,
                    .columns = mini_arena_array(&table->arena, count, sizeof(column))};
  if (!self.columns) return mini_arena_failure(&table->arena);
  for (uint32_t i = 0; i < fields->recorded.root->child_count; i++)
    open_columns(&self, table->wanted, &fields->readable->children[i]);
  mini_arena result = mini_arena_empty(self.context);
  mini_status status = mini_for_each_fragment(self.dataset, cancel, collect_fragment, &self, err);
  if (status == MINI_OK) status = publish(&self, &result, out, err);
  mini_arena_free(&result);
  for (uint32_t i = 0; i < count; i++) {
    mini_buffer_free(&self.columns[i].settled.zones);
    mini_buffer_free(&self.columns[i].staged.zones);
  }
  return status;
}

mini_status mini_dataset_statistics(mini_dataset *dataset, const mini_read_options *options,
                                    mini_statistics_list *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = (mini_statistics_list){0};
  mini_read_options given;
  MINI_TRY(mini_dataset_read_options(dataset, options, &given, err));
  mini_read_options ours = {
      .struct_size = sizeof ours, .context = given.context, .columns = given.columns};
  mini_dataset_table *table = NULL;
  mini_status status = mini_dataset_table_create(dataset, &ours, MINI_KEYS_LIVE, &table, err);
  MINI_TRY(mini_error_end(err, status));
  status = collect(table, &given.cancel, out, err);
  table->base.ops->close(&table->base);
  return mini_error_end(err, status);
}

void mini_statistics_list_free(mini_statistics_list *list) {
  if (!list) return;
  mini_arena_take_back(list->owner);
  *list = (mini_statistics_list){0};
}
