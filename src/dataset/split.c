/* Plans the splits of a scan.
 *
 * The statistics first leave some runs of rows. A row's cost is its share of the stored bytes of
 * the columns that are read, judged from the manifest alone. The runs are then cut wherever the
 * cost so far reaches a multiple of the whole over the number of parts. */
#include "base/error.h"
#include "dataset/table.h"

/* For a file whose size the manifest does not record. */
static const double guessed_value_bytes = 8;

/* Even a row of no columns takes some time, and must be shared out. */
static const double least_row_cost = 0.125;

typedef struct planner {
  mini_dataset *dataset;
  mini_arena arena;    /* becomes the result's */
  mini_buffer runs;    /* mini_range of physical keys */
  mini_buffer scratch; /* for whichever step is running */
  mini_buffer certain;
  mini_table *pruning;
  double *row_bytes; /* for each fragment */
  mini_buffer splits;
  /* The split that is being filled: */
  mini_buffer ranges;
  double rows;
  double bytes;
} planner;

/* ---- Pruning ---- */

static mini_status prune_fragment(void *state, size_t index, mini_fetch_group *group,
                                  mini_error *err) {
  planner *p = state;
  mini_table *table = p->pruning;
  mini_fragment *fragment = NULL;
  p->scratch.size = p->certain.size = 0;
  mini_status status = table->ops->open_fragment(table, index, group, &fragment, err);
  if (status == MINI_OK)
    status = mini_fragment_prune(table, fragment, group, &p->scratch, &p->certain, err);
  table->ops->close_fragment(table, fragment);
  MINI_TRY(status);
  mini_rows possible = mini_rows_in(&p->scratch);
  uint64_t first = p->dataset->physical_before[index];
  for (size_t i = 0; i < possible.count; i++) {
    mini_range run = {first + possible.ranges[i].start, first + possible.ranges[i].stop};
    MINI_TRY(mini_ranges_push(&p->runs, run));
  }
  return MINI_OK;
}

static void coalesce(mini_buffer *ranges, uint64_t gap) {
  size_t count = mini_rows_in(ranges).count;
  ranges->size = mini_ranges_coalesce((mini_range *)ranges->data, count, gap) * sizeof(mini_range);
}

static mini_status find_runs(planner *p, mini_read_options options, mini_error *err) {
  mini_dataset *dataset = p->dataset;
  uint64_t all = dataset->physical_before[dataset->manifest.fragment_count];
  if (!options.filter) return mini_ranges_push(&p->runs, (mini_range){0, all});
  options.columns = &(mini_columns){0};
  mini_dataset_table *table = NULL;
  MINI_TRY(mini_dataset_table_create(dataset, &options, MINI_KEYS_PHYSICAL, &table, err));
  p->pruning = &table->base;
  mini_status status = mini_for_each_fragment(dataset, &options.cancel, prune_fragment, p, err);
  table->base.ops->close(&table->base);
  coalesce(&p->runs, 0); /* fragments end in the order in which their bytes come */
  return status;
}

/* ---- Costs ---- */

static mini_status weigh_fragment(planner *p, const mini_dataset_table *table,
                                  const mini_fragment_entry *fragment, double *out,
                                  mini_error *err) {
  for (uint32_t i = 0; i < fragment->file_count && fragment->physical_rows; i++) {
    const mini_data_file *file = &fragment->files[i];
    MINI_TRY(mini_data_file_columns(file, &p->scratch, err));
    const mini_file_column *pairs = (const mini_file_column *)p->scratch.data;
    size_t count = p->scratch.size / sizeof *pairs;
    for (size_t j = 0; j < count; j++) {
      const mini_field *field = mini_dataset_field(&p->dataset->fields, pairs[j].field_id);
      if (!field || !mini_table_wants(table, fragment, field)) continue;
      *out += file->size == MINI_SIZE_UNKNOWN
                  ? guessed_value_bytes
                  : (double)file->size / (double)count / (double)fragment->physical_rows;
    }
  }
  return MINI_OK;
}

static mini_status weigh(planner *p, const mini_read_options *options, mini_error *err) {
  const mini_manifest *manifest = &p->dataset->manifest;
  p->row_bytes = mini_arena_array(&p->arena, manifest->fragment_count, sizeof *p->row_bytes);
  if (!p->row_bytes) return mini_arena_failure(&p->arena);
  mini_dataset_table *table = NULL;
  MINI_TRY(mini_dataset_table_create(p->dataset, options, MINI_KEYS_PHYSICAL, &table, err));
  mini_status status = MINI_OK;
  for (size_t i = 0; i < manifest->fragment_count && status == MINI_OK; i++)
    status = weigh_fragment(p, table, &manifest->fragments[i], &p->row_bytes[i], err);
  table->base.ops->close(&table->base);
  return status;
}

/* ---- Cutting ---- */

/* The runs, in pieces that each lie in one fragment. Start with it zeroed. */
typedef struct piece {
  size_t run;
  size_t fragment;
  mini_range keys;
} piece;

static bool next_piece(const planner *p, piece *at) {
  mini_rows runs = mini_rows_in(&p->runs);
  if (at->run < runs.count && at->keys.stop == runs.ranges[at->run].stop) at->run++;
  if (at->run == runs.count) return false;
  const uint64_t *before = p->dataset->physical_before;
  at->keys.start = mini_max(at->keys.stop, runs.ranges[at->run].start);
  while (before[at->fragment + 1] <= at->keys.start) at->fragment++;
  at->keys.stop = mini_min(runs.ranges[at->run].stop, before[at->fragment + 1]);
  return true;
}

static double row_cost(const planner *p, size_t fragment) {
  return p->row_bytes[fragment] + least_row_cost;
}

static mini_status add_rows(planner *p, size_t fragment, mini_range keys) {
  const mini_fragment_entry *entry = &p->dataset->manifest.fragments[fragment];
  double rows = (double)mini_range_size(keys);
  p->rows += rows - rows * (double)entry->deleted_rows / (double)entry->physical_rows;
  p->bytes += rows * p->row_bytes[fragment];
  return mini_ranges_push(&p->ranges, keys);
}

static uint64_t rounded(double value) {
  return value < (double)INT64_MAX ? (uint64_t)(value + 0.5) : INT64_MAX;
}

/* To keep it short, a split takes in the smaller gaps between its runs. Its scan prunes them again.
 */
static mini_status end_split(planner *p, mini_split_contents *contents) {
  if (p->ranges.size == 0) return MINI_OK;
  for (uint64_t gap = 1; mini_rows_in(&p->ranges).count > MINI_MAX_SPLIT_RANGES; gap *= 2)
    coalesce(&p->ranges, gap);
  memcpy(contents->ranges, p->ranges.data, p->ranges.size);
  contents->range_count = mini_rows_in(&p->ranges).count;
  MINI_TRY(mini_split_encode(p->arena.context->cpu, contents, &p->scratch));
  mini_split split = {
      sizeof split,
      {mini_arena_copy(&p->arena, p->scratch.data, p->scratch.size), p->scratch.size},
      rounded(p->rows),
      rounded(p->bytes)};
  if (!split.token.data) return mini_arena_failure(&p->arena);
  p->ranges.size = 0;
  p->rows = p->bytes = 0;
  return mini_buffer_append(&p->splits, &split, sizeof split);
}

static mini_status cut(planner *p, size_t parts, const mini_filter *filter) {
  const char *branch = p->dataset->branch;
  mini_split_contents contents = {.version = p->dataset->entry.version,
                                  .fingerprint = mini_dataset_fingerprint(p->dataset),
                                  .branch = {(const uint8_t *)branch, branch ? strlen(branch) : 0}};
  MINI_TRY(mini_split_filter_digest(p->arena.context, filter, &contents.filter));
  double left = 0; /* the cost that no split has yet */
  for (piece at = {0}; next_piece(p, &at);)
    left += (double)mini_range_size(at.keys) * row_cost(p, at.fragment);
  double room = left / (double)parts;
  for (piece at = {0}; next_piece(p, &at);) {
    double each = row_cost(p, at.fragment);
    for (mini_range rest = at.keys; rest.start < rest.stop;) {
      uint64_t fitting = parts == 1 ? UINT64_MAX : room > 0 ? rounded(room / each) : 0;
      uint64_t count = mini_min(mini_max(fitting, p->ranges.size == 0), mini_range_size(rest));
      MINI_TRY(add_rows(p, at.fragment, (mini_range){rest.start, rest.start + count}));
      rest.start += count;
      left -= (double)count * each;
      room -= (double)count * each;
      if (rest.start == rest.stop) break;
      MINI_TRY(end_split(p, &contents));
      room = left / (double)--parts;
    }
  }
  return end_split(p, &contents);
}

static mini_status plan(planner *p, size_t parts, const mini_read_options *options,
                        mini_splits *out, mini_error *err) {
  if (parts == 0) return mini_fail(err, MINI_INVALID_ARGUMENT, "a scan cannot have 0 parts");
  MINI_TRY(weigh(p, options, err));
  MINI_TRY(find_runs(p, *options, err));
  MINI_TRY(cut(p, parts, options->filter));
  size_t count = p->splits.size / sizeof(mini_split);
  const mini_split *splits = mini_arena_copy(&p->arena, p->splits.data, p->splits.size);
  const mini_split **items = mini_arena_array(&p->arena, count, sizeof(void *));
  void *owner = splits && items ? mini_arena_hand_over(&p->arena) : NULL;
  if (!owner) return mini_arena_failure(&p->arena);
  for (size_t i = 0; i < count; i++) items[i] = &splits[i];
  *out = (mini_splits){items, count, owner};
  return MINI_OK;
}

mini_status mini_dataset_split(mini_dataset *dataset, size_t parts,
                               const mini_read_options *options, mini_splits *out,
                               mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = (mini_splits){0};
  mini_read_options ours;
  MINI_TRY(mini_dataset_read_options(dataset, options, &ours, err));
  ours.flags = 0;
  mini_buffer empty = mini_buffer_empty(ours.context);
  planner p = {.dataset = dataset, .arena = mini_arena_empty(ours.context)};
  mini_buffer *buffers[] = {&p.runs, &p.scratch, &p.certain, &p.splits, &p.ranges};
  for (size_t i = 0; i < MINI_COUNT_OF(buffers); i++) *buffers[i] = empty;
  mini_status status = plan(&p, parts, &ours, out, err);
  for (size_t i = 0; i < MINI_COUNT_OF(buffers); i++) mini_buffer_free(buffers[i]);
  mini_arena_free(&p.arena);
  return mini_error_end(err, status);
}

void mini_splits_free(mini_splits *splits) {
  if (!splits) return;
  mini_arena_take_back(splits->owner);
  *splits = (mini_splits){0};
}
