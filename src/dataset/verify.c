/* Checks a whole version: each object by itself, and then all of them together, by a scan. */
#include "base/error.h"
#include "dataset/table.h"

typedef struct verifier {
  mini_dataset *dataset;
  mini_read_options options;
  mini_table *table;
  size_t index;
  mini_fragment *fragment;
} verifier;

static mini_status open_fragment(void *state, mini_fetch_group *group, mini_error *err) {
  verifier *self = state;
  return self->table->ops->open_fragment(self->table, self->index, group, &self->fragment, err);
}

/* Lance trusts the recorded size, and cannot read a file of another. */
static mini_status check_file(const verifier *self, mini_file *file, uint64_t recorded,
                              mini_error *err) {
  mini_read_options options = self->options;
  options.columns = NULL; /* the file has names of its own */
  if (recorded == MINI_SIZE_UNKNOWN || recorded == file->input->source.size)
    return mini_file_verify(file, &options, err);
  return mini_fail(err, MINI_CORRUPT,
                   "%.300s has %" PRIu64 " bytes, but the manifest says %" PRIu64,
                   file->input->name, file->input->source.size, recorded);
}

static mini_status verify_fragment(verifier *self, mini_error *err) {
  MINI_TRY(mini_check_cancel(&self->options.cancel));
  MINI_TRY(
      mini_run_fetching(self->options.context, &self->options.cancel, open_fragment, self, err));
  const mini_dataset_fragment *fragment = (const mini_dataset_fragment *)self->fragment;
  for (uint32_t i = 0; i < fragment->entry->file_count; i++) {
    if (fragment->files[i])
      MINI_TRY(check_file(self, fragment->files[i]->file, fragment->entry->files[i].size, err));
  }
  return MINI_OK;
}

static mini_status verify_fragments(verifier *self, mini_error *err) {
  mini_dataset_table *table = NULL;
  MINI_TRY(mini_dataset_table_create(self->dataset, &self->options, MINI_KEYS_LIVE, &table, err));
  self->table = &table->base;
  mini_status status = MINI_OK;
  for (; self->index < self->table->fragment_count && status == MINI_OK; self->index++) {
    self->fragment = NULL;
    status = verify_fragment(self, err);
    self->table->ops->close_fragment(self->table, self->fragment);
  }
  self->table->ops->close(self->table);
  return status;
}

static mini_status drain(mini_dataset *dataset, const mini_read_options *options, mini_error *err) {
  mini_scan *scan = NULL;
  mini_status status = mini_dataset_scan(dataset, options, &scan, err);
  while (status == MINI_OK) {
    struct ArrowArray batch;
    status = mini_scan_next(scan, &batch, err);
    if (!batch.release) break;
    batch.release(&batch);
  }
  mini_scan_close(scan);
  return status;
}

static mini_status verify(verifier *self, mini_error *err) {
  mini_dataset *dataset = self->dataset;
  MINI_TRY(verify_fragments(self, err));
  mini_read_options options = self->options;
  options.blobs = MINI_BLOBS_AS_BYTES;
  MINI_TRY(drain(dataset, &options, err));
  if (options.columns || !mini_dataset_has_stable_ids(dataset)) return MINI_OK;
  const char *names[MINI_LINEAGE_KINDS];
  for (mini_lineage kind = 0; kind < MINI_LINEAGE_KINDS; kind++)
    names[kind] = mini_system_field(&dataset->fields, (mini_system_column)kind)->name;
  options.columns = &(mini_columns){.names = names, .count = MINI_LINEAGE_KINDS};
  return drain(dataset, &options, err);
}

mini_status mini_dataset_verify(mini_dataset *dataset, const mini_read_options *options,
                                mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options given;
  MINI_TRY(mini_dataset_read_options(dataset, options, &given, err));
  verifier self = {.dataset = dataset,
                   .options = {.struct_size = sizeof given,
                               .context = given.context,
                               .columns = given.columns,
                               .cancel = given.cancel,
                               .read_ahead_bytes = given.read_ahead_bytes,
                               .user_data = given.user_data}};
  return mini_error_end(err, verify(&self, err));
}
