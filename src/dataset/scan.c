/* Starting scans and takes of a dataset. */
#include "base/error.h"
#include "dataset/keys.h"
#include "dataset/table.h"

static mini_status scan_keys(mini_dataset *dataset, mini_key_kind keys, const mini_range *ranges,
                             size_t count, const mini_read_options *given, mini_scan **out,
                             mini_error *err) {
  *out = NULL;
  mini_read_options options;
  MINI_TRY(mini_dataset_read_options(dataset, given, &options, err));
  mini_dataset_table *table = NULL;
  MINI_TRY(mini_dataset_table_create(dataset, &options, keys, &table, err));
  return mini_table_scan(&table->base, ranges, count, &options, out, err);
}

mini_status mini_dataset_scan_ranges(mini_dataset *dataset, const mini_range *ranges, size_t count,
                                     const mini_read_options *options, mini_scan **out,
                                     mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  return mini_error_end(err, scan_keys(dataset, MINI_KEYS_LIVE, ranges, count, options, out, err));
}

mini_status mini_dataset_scan(mini_dataset *dataset, const mini_read_options *options,
                              mini_scan **out, mini_error *err) {
  mini_range all = {0, mini_dataset_rows(dataset)};
  return mini_dataset_scan_ranges(dataset, &all, 1, options, out, err);
}

mini_status mini_dataset_scan_fragments(mini_dataset *dataset, const size_t *fragments,
                                        size_t count, const mini_read_options *options,
                                        bool as_stored, mini_scan **out, mini_error *err) {
  *out = NULL;
  mini_read_options ours = options ? *options : MINI_INIT(mini_read_options);
  if (as_stored) ours.flags |= MINI_READ_STORED_TYPES;
  mini_buffer ranges = mini_buffer_empty(dataset->context);
  mini_status status = MINI_OK;
  for (size_t i = 0; i < count && status == MINI_OK; i++) {
    const uint64_t *before = &dataset->live_before[fragments[i]];
    status = mini_ranges_push(&ranges, (mini_range){before[0], before[1]});
  }
  mini_rows rows = mini_rows_in(&ranges);
  if (status == MINI_OK)
    status = scan_keys(dataset, MINI_KEYS_LIVE, rows.ranges, rows.count, &ours, out, err);
  mini_buffer_free(&ranges);
  return status;
}

/* Splits that were pruned lack rows that another filter may match. */
static mini_status check_filter(const mini_dataset *dataset, const mini_split_contents *split,
                                const mini_read_options *given, mini_error *err) {
  if (split->filter == 0) return MINI_OK;
  mini_read_options options;
  MINI_TRY(mini_dataset_read_options(dataset, given, &options, err));
  uint64_t digest = 0;
  MINI_TRY(mini_split_filter_digest(options.context, options.filter, &digest));
  if (digest == split->filter) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "this split was planned with a filter, and must be scanned with the same one");
}

mini_status mini_dataset_scan_split(mini_dataset *dataset, mini_bytes split,
                                    const mini_read_options *options, mini_scan **out,
                                    mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_split_contents contents;
  MINI_TRY(mini_split_decode(dataset->context->cpu, split, &contents, err));
  MINI_TRY(mini_check_split(dataset, &contents, err));
  MINI_TRY(mini_error_end(err, check_filter(dataset, &contents, options, err)));
  return mini_error_end(err, scan_keys(dataset, MINI_KEYS_PHYSICAL, contents.ranges,
                                       contents.range_count, options, out, err));
}

static mini_status find_keys(mini_dataset *dataset, uint32_t by, const uint64_t *rows, size_t count,
                             const mini_read_options *options, mini_arena *scratch,
                             const uint64_t **out, mini_error *err) {
  *out = rows;
  if (by > MINI_TAKE_IDS)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no way number %" PRIu32 " to take", by);
  if (count && !rows) return mini_fail(err, MINI_INVALID_ARGUMENT, "the rows to take are NULL");
  if (by == MINI_TAKE_POSITIONS || count == 0) return MINI_OK;
  uint64_t *keys = mini_arena_array(scratch, count, sizeof *keys);
  if (!keys) return mini_arena_failure(scratch);
  *out = keys;
  if (by == MINI_TAKE_IDS && mini_dataset_has_stable_ids(dataset))
    return mini_keys_of_ids(dataset, rows, count, options, scratch, keys, err);
  return mini_keys_of_addresses(dataset, rows, count, scratch, keys, err);
}

mini_status mini_dataset_take(mini_dataset *dataset, uint32_t by, const uint64_t *rows,
                              size_t count, const mini_read_options *options, mini_scan **out,
                              mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_read_options ours;
  MINI_TRY(mini_dataset_read_options(dataset, options, &ours, err));
  mini_arena scratch = mini_arena_empty(ours.context);
  const uint64_t *keys = NULL;
  mini_dataset_table *table = NULL;
  mini_key_kind kind = by == MINI_TAKE_POSITIONS ? MINI_KEYS_LIVE : MINI_KEYS_PHYSICAL;
  mini_status status = find_keys(dataset, by, rows, count, &ours, &scratch, &keys, err);
  if (status == MINI_OK) status = mini_dataset_table_create(dataset, &ours, kind, &table, err);
  if (status == MINI_OK) status = mini_table_take(&table->base, keys, count, &ours, out, err);
  mini_arena_free(&scratch);
  return mini_error_end(err, status);
}

mini_status mini_dataset_check_filter(mini_dataset *dataset, const mini_filter *filter,
                                      uint8_t *used, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options options = {.struct_size = sizeof options,
                               .context = dataset->context,
                               .columns = &(mini_columns){0},
                               .filter = filter};
  mini_dataset_table *table = NULL;
  mini_status status = mini_dataset_table_create(dataset, &options, MINI_KEYS_LIVE, &table, err);
  MINI_TRY(mini_error_end(err, status));
  const mini_dataset_fields *fields = &dataset->fields;
  for (uint32_t i = 0; used && i < fields->recorded.root->child_count; i++)
    used[i] = table->wanted[mini_readable_number(fields, &fields->readable->children[i])];
  table->base.ops->close(&table->base);
  return MINI_OK;
}
