#include "dataset/change/order_check.h"

#include "arrow/array.h"
#include "arrow/import.h"
#include "dataset/change/data_schema.h"

/* Batches are dropped as they come, so small ones cost little, and suit any memory limit. */
enum { BATCH_BYTES = 256 << 10 };

typedef struct order {
  mini_array *longest; /* of the field's dictionaries so far; NULL before one has entries */
  bool is_known;       /* an older fragment has all of that, so the other older ones agree too */
} order;

typedef struct checker {
  mini_change *change;
  mini_dataset *version;
  mini_arena arena;
  int32_t *ids;  /* of the ordered dictionaries, depth first */
  order *orders; /* likewise */
  size_t count;
  bool reads_older;
} checker;

bool mini_is_ordered_dictionary(const mini_field *field) {
  return field->kind == MINI_KIND_DICTIONARY && field->ordered;
}

static void find_fields(checker *self, const mini_field *field) {
  if (mini_is_ordered_dictionary(field)) self->ids[self->count++] = field->id;
  for (uint32_t i = 0; i < field->child_count; i++) find_fields(self, &field->children[i]);
}

static bool is_settled(const checker *self) {
  for (size_t i = 0; i < self->count; i++) {
    if (self->orders[i].longest && !self->orders[i].is_known) return false;
  }
  return self->reads_older;
}

static mini_status check_entries(checker *self, order *so_far, const mini_view *column) {
  const mini_view *entries = column->children;
  if (entries->length == 0) return MINI_OK;
  if (!so_far->longest)
    MINI_TRY(mini_array_create(self->change->context, entries->field, NULL, &so_far->longest));
  mini_view longest = mini_array_flat_view(so_far->longest);
  uint64_t shared = mini_min(longest.length, entries->length);
  mini_view ours = mini_view_slice(&longest, 0, shared);
  mini_view theirs = mini_view_slice(entries, 0, shared);
  if (shared > 0 && !mini_view_equal(&ours, &theirs)) {
    return mini_fail(self->change->err, MINI_INVALID_ARGUMENT,
                     "field \"%s\" is an ordered dictionary, so all its rows need the same "
                     "categories in the same order, and new ones can only come last; overwrite the "
                     "dataset to change them otherwise",
                     mini_field_path(column->field).text);
  }
  if (self->reads_older && shared == longest.length) so_far->is_known = true;
  if (shared == entries->length) return MINI_OK;
  return mini_array_append(so_far->longest, entries, (mini_range){shared, entries->length});
}

static mini_status check_below(checker *self, order **next, const mini_view *view) {
  if (mini_is_ordered_dictionary(view->field)) return check_entries(self, (*next)++, view);
  for (uint32_t i = 0; i < view->field->child_count; i++)
    MINI_TRY(check_below(self, next, &view->children[i]));
  return MINI_OK;
}

static mini_status check_scan(checker *self, mini_scan *scan) {
  mini_error *err = self->change->err;
  mini_field *root = NULL;
  MINI_TRY(mini_fields_of_scan(scan, &self->arena, &root, err));
  mini_view *views = mini_arena_array(&self->arena, root->node_count, sizeof *views);
  if (!views) return mini_arena_failure(&self->arena);
  mini_status status = MINI_OK;
  while (status == MINI_OK && !is_settled(self)) {
    struct ArrowArray batch;
    MINI_TRY(mini_scan_next(scan, &batch, err));
    if (!batch.release) break;
    order *next = self->orders;
    status = mini_view_import(root, &batch, views, err);
    if (status == MINI_OK) status = check_below(self, &next, views);
    batch.release(&batch);
  }
  return status;
}

static mini_status check_fragments(checker *self, size_t start, size_t stop) {
  size_t *numbers = mini_arena_array(&self->arena, stop - start, sizeof *numbers);
  if (!numbers) return mini_arena_failure(&self->arena);
  for (size_t i = start; i < stop; i++) numbers[i - start] = i;
  mini_read_options options = mini_change_reading(self->change);
  options.columns = &(mini_columns){.field_ids = self->ids, .count = self->count};
  options.batch_bytes = BATCH_BYTES;
  mini_scan *scan = NULL;
  MINI_TRY(mini_dataset_scan_fragments(self->version, numbers, stop - start, &options, true, &scan,
                                       self->change->err));
  mini_status status = check_scan(self, scan);
  mini_scan_close(scan);
  return status;
}

/* One batch of the newest older fragment usually settles it. Only new categories need them all. */
static mini_status check_all(checker *self, size_t fresh) {
  const mini_field *root = self->version->fields.recorded.root;
  self->ids = mini_arena_array(&self->arena, root->node_count, sizeof *self->ids);
  self->orders = mini_arena_array(&self->arena, root->node_count, sizeof *self->orders);
  if (!self->ids || !self->orders) return mini_arena_failure(&self->arena);
  find_fields(self, root);
  size_t all = self->version->manifest.fragment_count;
  size_t older = all - mini_min(fresh, all);
  MINI_TRY(check_fragments(self, older, all));
  self->reads_older = true;
  if (older > 0 && !is_settled(self)) MINI_TRY(check_fragments(self, older - 1, older));
  return older > 1 && !is_settled(self) ? check_fragments(self, 0, older - 1) : MINI_OK;
}

mini_status mini_check_orders(mini_change *change, mini_dataset *version, size_t fresh) {
  if (!fresh || !mini_field_search(version->fields.recorded.root, mini_is_ordered_dictionary))
    return MINI_OK;
  checker self = {.change = change, .version = version, .arena = mini_arena_empty(change->context)};
  mini_status status = check_all(&self, fresh);
  for (size_t i = 0; i < self.count; i++) mini_array_free(self.orders[i].longest);
  mini_arena_free(&self.arena);
  return status;
}
