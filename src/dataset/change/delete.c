/* Deleting rows, by a filter or by their addresses. */
#include "base/bits.h"
#include "base/sort.h"
#include "dataset/change/commit.h"
#include "dataset/change/deleter.h"
#include "dataset/deletions.h"
#include "filter/filter.h"

enum { DELETE_CHANGED = 1, DELETE_REMOVED = 2, DELETE_PREDICATE = 3 };
enum { MOST_PREDICATE_BYTES = 4096 }; /* it is only a note, and a filter may list a million keys */

typedef struct deletion {
  mini_deleter rows;
  const mini_filter *filter; /* NULL: by address */
} deletion;

static void put_predicate(mini_packer *to, const mini_filter *filter) {
  char text[MOST_PREDICATE_BYTES];
  bool fits = filter && mini_filter_print(filter, text, sizeof text) < sizeof text;
  mini_put_text(to, DELETE_PREDICATE, fits ? text : "");
}

static mini_status apply(void *state, mini_draft *draft) {
  deletion *self = state;
  /* Other files may hold other values, for which the filter is no longer true. */
  if (self->filter) MINI_TRY(mini_deleter_check_files(&self->rows, draft->latest));
  MINI_TRY(mini_deleter_apply(&self->rows, draft,
                              (mini_deletion_fields){DELETE_CHANGED, DELETE_REMOVED}));
  put_predicate(&draft->operation, self->filter);
  draft->change->report.rows_deleted = self->rows.rows;
  return MINI_OK;
}

/* `redo_from` is as in mini_transaction. */
static mini_status commit_deletion(deletion *self, mini_dataset *base, mini_dataset **redo_from,
                                   mini_dataset **out) {
  if (self->rows.rows == 0) {
    self->rows.change->report = (mini_change_report){0};
    *out = mini_dataset_retain(base);
    return MINI_OK;
  }
  /* An address stays good for as long as its row is there, whatever becomes of the columns. */
  uint32_t conflicts = OPERATIONS_REPLACING | (self->filter ? OPERATIONS(MERGE) : 0);
  mini_transaction operation = mini_transaction_on(base, OPERATION_DELETE, conflicts);
  operation.state = self;
  operation.apply = apply;
  operation.redo_from = redo_from;
  return mini_commit(self->rows.change, &operation, out);
}

/* ---- By filter ---- */

static mini_status add_scanned(mini_deleter *rows, mini_scan *scan) {
  for (;;) {
    struct ArrowArray batch;
    MINI_TRY(mini_scan_next(scan, &batch, rows->change->err));
    if (!batch.release) return MINI_OK;
    batch.release(&batch);
    size_t count = 0;
    const mini_range *addresses = mini_scan_batch_ranges(scan, &count);
    for (size_t i = 0; i < count; i++) MINI_TRY(mini_deleter_add(rows, addresses[i]));
  }
}

static mini_status find_rows(deletion *self, mini_dataset *dataset) {
  mini_change *change = self->rows.change;
  mini_read_options options = mini_change_reading(change);
  options.columns = &(mini_columns){0};
  options.filter = self->filter;
  mini_scan *scan = NULL;
  MINI_TRY(mini_dataset_scan(dataset, &options, &scan, change->err));
  mini_status status = add_scanned(&self->rows, scan);
  mini_scan_close(scan);
  return status;
}

static mini_status delete_matching(mini_change *change, mini_dataset *dataset, const void *filter,
                                   mini_dataset **out) {
  if (!filter) {
    return mini_fail(change->err, MINI_INVALID_ARGUMENT,
                     "deleting needs a filter; TRUE deletes every row");
  }
  MINI_TRY(mini_filter_refuse_quoted_strings(filter, change->err));
  mini_status status = MINI_OK;
  for (mini_dataset *base = mini_dataset_retain(dataset), *next = NULL; base; base = next) {
    mini_error_clear(change->err);
    next = NULL;
    deletion self = {mini_deleter_empty(change, base), filter};
    status = find_rows(&self, base);
    if (status == MINI_INVALID_ARGUMENT && base != dataset) {
      mini_error_locate(change->err, status, "another writer changed the dataset meanwhile");
      status = MINI_CONFLICT;
    }
    if (status == MINI_OK) status = commit_deletion(&self, base, &next, out);
    mini_deleter_free(&self.rows);
    mini_dataset_close(base);
  }
  return status;
}

mini_status mini_dataset_delete(mini_dataset *dataset, const mini_filter *filter,
                                const mini_change_options *options, mini_dataset **out,
                                mini_error *err) {
  return mini_change_run(dataset, options, delete_matching, filter, out, err);
}

/* ---- By address ---- */

typedef struct address_list {
  const uint64_t *items;
  size_t count;
} address_list;

static mini_status no_such_row(const mini_deleter *rows, uint64_t address) {
  return mini_fail(rows->change->err, MINI_INVALID_ARGUMENT,
                   "version %" PRIu64 " has no row at the address %" PRIu64,
                   rows->from->manifest.version, address);
}

/* Adds the leading addresses that lie in one fragment, and takes them off the sorted list. */
static mini_status add_of_one_fragment(mini_deleter *rows, mini_dataset *dataset,
                                       address_list *list) {
  mini_change *change = rows->change;
  uint64_t id = list->items[0] >> 32;
  const mini_fragment_entry *fragment = mini_find_fragment(&dataset->manifest, id);
  if (!fragment) return no_such_row(rows, list->items[0]);
  mini_live_rows *live = NULL;
  MINI_TRY(mini_live_rows_load(dataset, (size_t)(fragment - dataset->manifest.fragments),
                               &change->options.cancel, &live, change->err));
  mini_status status = MINI_OK;
  for (; status == MINI_OK && list->count && *list->items >> 32 == id;
       list->items++, list->count--) {
    uint64_t address = list->items[0];
    uint64_t row = address & UINT32_MAX;
    if (list->count > 1 && list->items[1] == address) continue;
    bool exists = row < fragment->physical_rows && (!live || mini_bit(live->bits.data, row));
    status = exists ? mini_deleter_add(rows, (mini_range){address, address + 1})
                    : no_such_row(rows, address);
  }
  mini_live_rows_release(live);
  return status;
}

static mini_status delete_listed(mini_change *change, mini_dataset *dataset, const void *arguments,
                                 mini_dataset **out) {
  address_list list = *(const address_list *)arguments;
  if (!list.items && list.count > 0)
    return mini_fail(change->err, MINI_INVALID_ARGUMENT, "the addresses are NULL");
  uint64_t *sorted =
      mini_arena_copy(&change->arena, list.items, mini_mul(list.count, sizeof *sorted));
  if (!sorted) return mini_arena_failure(&change->arena);
  MINI_TRY(
      mini_sort(change->context, sorted, list.count, sizeof *sorted, mini_compare_leading_u64));
  list.items = sorted;
  deletion self = {mini_deleter_empty(change, dataset), NULL};
  mini_status status = MINI_OK;
  while (status == MINI_OK && list.count > 0)
    status = add_of_one_fragment(&self.rows, dataset, &list);
  if (status == MINI_OK) status = commit_deletion(&self, dataset, NULL, out);
  mini_deleter_free(&self.rows);
  return status;
}

mini_status mini_dataset_delete_addresses(mini_dataset *dataset, const uint64_t *addresses,
                                          size_t count, const mini_change_options *options,
                                          mini_dataset **out, mini_error *err) {
  return mini_change_run(dataset, options, delete_listed, &(address_list){addresses, count}, out,
                         err);
}
