/* The public calls that create a dataset, append to it and overwrite it. */
#include "base/versioned.h"
#include "dataset/change/features.h"
#include "dataset/change/fragment_writer.h"
#include "dataset/change/intake.h"
#include "dataset/change/receipt.h"

/* Rows on their way into a new version. */
typedef struct load {
  mini_change *change;
  mini_addition addition;
  mini_data_schema schema;
  mini_fragment_writer files;
  mini_intake intake;
  int64_t began_ns;
} load;

struct mini_dataset_writer {
  mini_context *context;
  mini_change change;
  load load;
  bool finished;
  mini_status failure;
  mini_error error; /* the change's; it stays as the first failure left it */
};

/* ---- Loads ---- */

static mini_status choose_schema(load *self, const struct ArrowSchema *given) {
  const mini_dataset *base = self->addition.base;
  if (base && self->addition.mode == MINI_MODE_APPEND)
    return mini_data_schema_of(self->change, base, &self->schema);
  uint32_t format = 0;
  MINI_TRY(mini_choose_format(self->change, base, true, &format));
  bool unique_ids = base && (base->manifest.writer_flags & MINI_FEATURE_UNIQUE_FIELD_IDS);
  int32_t last_id = unique_ids ? mini_max_allocated_field_id(&base->manifest) : -1;
  return mini_data_schema_new(self->change, given, format, last_id, &self->schema);
}

/* Takes over `base`, which may be NULL. `given` is needed unless rows are appended to that. */
static mini_status load_begin(load *self, mini_change *change, uint32_t mode, mini_dataset *base,
                              const struct ArrowSchema *given) {
  *self = (load){.change = change,
                 .addition = {.mode = mode,
                              .stable_row_ids = change->options.flags & MINI_CHANGE_STABLE_ROW_IDS,
                              .mixed_formats = change->options.flags & MINI_CHANGE_MIXED_FORMATS,
                              .read_version = base ? base->manifest.version : 0,
                              .base = base,
                              .schemas = &self->schema,
                              .schema_count = 1},
                 .intake = {.change = change,
                            .schema = &self->schema,
                            .consume = mini_fragment_writer_consume,
                            .state = &self->files},
                 .began_ns = mini_now_ns()};
  MINI_TRY(mini_addition_check_mode(&self->addition, base, change->err));
  MINI_TRY(choose_schema(self, given));
  return mini_fragment_writer_init(&self->files, change, &self->schema);
}

static mini_status load_finish(load *self) {
  MINI_TRY(mini_fragment_writer_end_file(&self->files));
  self->addition.fragment_count = mini_fragments_written(&self->files);
  if (self->addition.fragment_count)
    self->addition.fragments = mini_fragment_written(&self->files, 0);
  self->addition.unverified = mini_now_ns() - self->began_ns > MINI_ABANDONED_NS / 2;
  return MINI_OK;
}

static mini_status load_commit(load *self, mini_dataset **out) {
  MINI_TRY(load_finish(self));
  const mini_addition *addition = &self->addition;
  if (addition->fragment_count > 0 || addition->mode != MINI_MODE_APPEND || !addition->base)
    return mini_addition_commit(self->change, addition, out);
  *out = mini_dataset_retain(addition->base);
  return MINI_OK;
}

static void load_free(load *self) {
  mini_intake_free(&self->intake);
  mini_fragment_writer_free(&self->files);
  mini_dataset_close(self->addition.base);
}

static mini_status append_stream(mini_change *change, mini_dataset *dataset, const void *rows,
                                 mini_dataset **out) {
  load self;
  mini_status status =
      load_begin(&self, change, MINI_MODE_APPEND, mini_dataset_retain(dataset), NULL);
  if (status == MINI_OK)
    status = mini_intake_streams(&self.intake, (struct ArrowArrayStream *)rows);
  if (status == MINI_OK) status = load_commit(&self, out);
  load_free(&self);
  return status;
}

mini_status mini_dataset_append(mini_dataset *dataset, struct ArrowArrayStream *rows,
                                const mini_change_options *options, mini_dataset **out,
                                mini_error *err) {
  return mini_change_run(dataset, options, append_stream, rows, out, err);
}

/* ---- Opening ---- */

static mini_status find_branch(const mini_dataset_options *given, const char **branch,
                               mini_error *err) {
  mini_dataset_options options;
  mini_checkout checkout;
  MINI_TRY(mini_versioned_read(given, &options, sizeof options, "mini_dataset_options", err));
  MINI_TRY(mini_versioned_read(options.checkout, &checkout, sizeof checkout, "mini_checkout", err));
  *branch = checkout.branch;
  if (!checkout.version && !checkout.tag && !checkout.split.size) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "rows are written after the latest version, and not after a given one or a tag");
}

static mini_status begin_change(mini_change *change, mini_repository *repository,
                                const mini_dataset_options *open_options,
                                const mini_change_options *options, mini_error *err) {
  const char *branch = NULL;
  MINI_TRY(find_branch(open_options, &branch, err));
  return mini_change_begin(change, repository, branch, options, err);
}

static mini_status start_writer(mini_dataset_writer *writer, uint32_t mode,
                                const struct ArrowSchema *schema) {
  mini_change *change = &writer->change;
  if (mode > MINI_MODE_OVERWRITE)
    return mini_fail(change->err, MINI_INVALID_ARGUMENT, "there is no mode number %u", mode);
  mini_dataset *base = NULL;
  MINI_TRY(mini_open_latest(change, NULL, &base));
  MINI_TRY(load_begin(&writer->load, change, mode, base, schema));
  return mini_intake_expect(&writer->load.intake, schema);
}

mini_status mini_dataset_writer_open(const mini_store *store,
                                     const mini_dataset_options *open_options, uint32_t mode,
                                     const struct ArrowSchema *schema,
                                     const mini_change_options *options, mini_dataset_writer **out,
                                     mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_repository *repository = NULL;
  mini_status status = mini_repository_create(store, open_options, &repository, err);
  mini_dataset_writer *writer =
      status == MINI_OK ? mini_alloc_zeroed(repository->context, sizeof *writer, &status) : NULL;
  if (writer) {
    writer->context = mini_context_retain(repository->context);
    status = begin_change(&writer->change, repository, open_options, options, &writer->error);
    if (status == MINI_OK) status = start_writer(writer, mode, schema);
    *err = writer->error;
    if (status == MINI_OK) *out = writer;
    if (status != MINI_OK) mini_dataset_writer_close(writer);
  }
  mini_repository_release(repository);
  return mini_error_end(err, status);
}

mini_status mini_dataset_writer_open_path(const char *path,
                                          const mini_dataset_options *open_options, uint32_t mode,
                                          const struct ArrowSchema *schema,
                                          const mini_change_options *options,
                                          mini_dataset_writer **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_dataset_options given;
  mini_store store = MINI_INIT(mini_store);
  MINI_TRY(mini_versioned_read(open_options, &given, sizeof given, "mini_dataset_options", err));
  MINI_TRY(mini_store_from_path(given.context, path, &given.allow_paths, &store, err));
  return mini_dataset_writer_open(&store, open_options, mode, schema, options, out, err);
}

void mini_dataset_writer_close(mini_dataset_writer *writer) {
  if (!writer) return;
  mini_context *context = writer->context;
  load_free(&writer->load);
  mini_change_end(&writer->change);
  mini_free(context, writer, sizeof *writer);
  mini_context_release(context);
}

/* ---- Calls on a writer ---- */

static mini_status enter(mini_dataset_writer *writer) {
  if (writer->failure != MINI_OK) return writer->failure;
  mini_error_clear(&writer->error);
  if (!writer->finished) return mini_check_cancel(&writer->change.options.cancel);
  return mini_fail(&writer->error, MINI_INVALID_ARGUMENT, "the writer has already finished");
}

static mini_status leave(mini_dataset_writer *writer, mini_status status, mini_error *err) {
  writer->failure = mini_error_end(&writer->error, status);
  if (err && status == MINI_OK) mini_error_clear(err);
  if (err && status != MINI_OK) *err = writer->error;
  return status;
}

mini_status mini_dataset_writer_write(mini_dataset_writer *writer, struct ArrowArray *batch,
                                      const struct ArrowSchema *schema, mini_error *err) {
  mini_status status = enter(writer);
  if (status == MINI_OK && schema) status = mini_intake_expect(&writer->load.intake, schema);
  if (status == MINI_OK) status = mini_intake_batch(&writer->load.intake, batch);
  if (batch && batch->release) batch->release(batch);
  return leave(writer, status, err);
}

mini_status mini_dataset_writer_write_stream(mini_dataset_writer *writer,
                                             struct ArrowArrayStream *stream, mini_error *err) {
  mini_status status = enter(writer);
  if (status == MINI_OK) status = mini_intake_stream(&writer->load.intake, stream);
  return leave(writer, status, err);
}

mini_status mini_dataset_writer_commit(mini_dataset_writer *writer, mini_dataset **out,
                                       mini_error *err) {
  mini_dataset *result = NULL;
  mini_status status = enter(writer);
  if (status == MINI_OK) status = load_commit(&writer->load, &result);
  if (!writer->finished) mini_change_tell(&writer->change, status);
  writer->finished = true;
  mini_hand_over(result, out);
  return leave(writer, status, err);
}

mini_status mini_dataset_writer_finish(mini_dataset_writer *writer, uint64_t task,
                                       mini_bytes *receipt, mini_error *err) {
  *receipt = (mini_bytes){0};
  mini_status status = enter(writer);
  if (status == MINI_OK) status = load_finish(&writer->load);
  if (status == MINI_OK)
    status = mini_receipt_make(&writer->change, &writer->load.addition, task, receipt);
  if (status == MINI_OK) mini_change_keep_files(&writer->change);
  writer->finished = true;
  return leave(writer, status, err);
}

mini_status mini_dataset_commit_receipts(const mini_store *store,
                                         const mini_dataset_options *open_options,
                                         const mini_bytes *receipts, size_t count,
                                         const mini_change_options *options, mini_dataset **out,
                                         mini_error *err) {
  mini_error spare;
  mini_change change = {.err = mini_error_begin(err, &spare)};
  mini_repository *repository = NULL;
  mini_addition addition;
  mini_dataset *result = NULL;
  mini_status status = mini_repository_create(store, open_options, &repository, change.err);
  if (status == MINI_OK)
    status = begin_change(&change, repository, open_options, options, change.err);
  mini_repository_release(repository);
  if (status == MINI_OK) status = mini_receipts_join(&change, receipts, count, &addition);
  if (status == MINI_OK) status = mini_addition_commit(&change, &addition, &result);
  return mini_change_conclude(&change, status, result, out);
}
