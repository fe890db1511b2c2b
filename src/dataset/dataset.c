/* Opening and closing a dataset. */
#include "dataset/dataset.h"

#include "base/error.h"
#include "base/versioned.h"
#include "dataset/data_file.h"
#include "dataset/deletions.h"
#include "dataset/refs.h"
#include "dataset/split_bytes.h"
#include "kernels/crc32c.h"

/* ---- Work on every fragment ---- */

/* More would save round trips, and keep more files open. */
enum { FRAGMENTS_IN_A_ROUND = 32 };

typedef struct batch {
  mini_fragment_step step;
  void *state;
  size_t first;
  size_t count;
  bool done[FRAGMENTS_IN_A_ROUND];
} batch;

static mini_status run_batch(void *state, mini_fetch_group *group, mini_error *err) {
  batch *self = state;
  bool pending = false;
  for (size_t i = 0; i < self->count; i++) {
    if (self->done[i]) continue;
    mini_status status = self->step(self->state, self->first + i, group, err);
    self->done[i] = status == MINI_OK;
    MINI_TRY(mini_defer_pending(status, &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

mini_status mini_for_each_fragment(const mini_dataset *dataset, const mini_cancel *cancel,
                                   mini_fragment_step step, void *state, mini_error *err) {
  size_t count = dataset->manifest.fragment_count;
  bool local = dataset->repository->store->host.flags & MINI_STORE_LOCAL;
  size_t each = local ? 1 : FRAGMENTS_IN_A_ROUND;
  for (size_t first = 0; first < count; first += each) {
    if (cancel) MINI_TRY(mini_check_cancel(cancel));
    batch self = {
        .step = step, .state = state, .first = first, .count = mini_min(count - first, each)};
    MINI_TRY(mini_run_fetching(dataset->context, cancel, run_batch, &self, err));
  }
  return MINI_OK;
}

/* ---- Counting rows ---- */

static bool lacks_rows(const mini_fragment_entry *fragment) {
  return fragment->physical_rows == 0 && fragment->file_count > 0;
}

static bool lacks_deleted_rows(const mini_fragment_entry *fragment) {
  return fragment->deletions.message.data && (!fragment->deleted_rows || !fragment->rows_recorded);
}

static mini_status count_fragment(void *state, size_t index, mini_fetch_group *group,
                                  mini_error *err) {
  mini_dataset *dataset = state;
  mini_fragment_entry *fragment = &dataset->manifest.fragments[index];
  if (lacks_rows(fragment)) {
    mini_bound_file *bound = NULL;
    MINI_TRY(mini_bound_file_open(dataset, fragment, 0, group, &bound, err));
    fragment->physical_rows = mini_file_rows(bound->file);
    mini_bound_file_release(bound);
  }
  if (lacks_deleted_rows(fragment)) {
    mini_live_rows *live = NULL;
    MINI_TRY(mini_live_rows_open(dataset, index, group, &live, err));
    fragment->deleted_rows = live->deleted;
    mini_live_rows_release(live);
  }
  return MINI_OK;
}

static mini_status count_rows(mini_dataset *self, const mini_cancel *cancel, mini_error *err) {
  const mini_fragment_entry *fragments = self->manifest.fragments;
  size_t count = self->manifest.fragment_count;
  bool recorded = true;
  for (size_t i = 0; i < count; i++)
    recorded &= !lacks_rows(&fragments[i]) && !lacks_deleted_rows(&fragments[i]);
  if (!recorded) MINI_TRY(mini_for_each_fragment(self, cancel, count_fragment, self, err));
  uint64_t *live = self->live_before = mini_arena_alloc(&self->arena, (count + 1) * sizeof *live);
  uint64_t *all = self->physical_before = mini_arena_alloc(&self->arena, (count + 1) * sizeof *all);
  if (!live || !all) return mini_arena_failure(&self->arena);
  live[0] = all[0] = 0;
  for (size_t i = 0; i < count; i++) {
    assert(fragments[i].deleted_rows <= fragments[i].physical_rows);
    all[i + 1] = all[i] + fragments[i].physical_rows;
    live[i + 1] = live[i] + fragments[i].physical_rows - fragments[i].deleted_rows;
  }
  return MINI_OK;
}

/* ---- From a manifest ---- */

static mini_status parse(mini_dataset *self, mini_error *err) {
  const mini_repository *repository = self->repository;
  mini_manifest *manifest = &self->manifest;
  MINI_TRY(mini_manifest_parse(mini_buffer_bytes(&self->manifest_file),
                               repository->max_metadata_bytes, &self->arena, manifest, err));
  if (manifest->version != self->entry.version)
    return mini_fail(err, MINI_CORRUPT, "it says that it is version %" PRIu64, manifest->version);
  MINI_TRY(mini_manifest_check_readable(manifest, err));
  return mini_dataset_fields_init(&self->fields, manifest, &repository->file_options, &self->arena,
                                  err);
}

/* The fragments may take as much as the pages, but only a small share of a memory limit. */
static mini_status make_caches(mini_dataset *self) {
  enum { SHARE_OF_LIMIT = 16 };
  const mini_repository *repository = self->repository;
  uint64_t bytes = repository->limits.cache_bytes;
  MINI_TRY(mini_cache_create(self->context, bytes, &self->pages));
  uint64_t limit = self->context->memory_limit;
  if (limit) bytes = mini_min(bytes, limit / SHARE_OF_LIMIT);
  size_t slots = self->manifest.file_count + self->manifest.fragment_count;
  return mini_fragment_cache_init(&self->cache, slots, bytes, repository->max_open_files,
                                  &self->arena);
}

static mini_status set_decoded_limit(mini_dataset *self, mini_error *err) {
  uint64_t largest = 0;
  for (size_t i = 0; i < self->manifest.file_count; i++) {
    uint64_t size = self->manifest.files[i].size;
    if (size != MINI_SIZE_UNKNOWN) largest = mini_max(largest, size);
  }
  mini_limits limits;
  MINI_TRY(mini_limits_init(&limits, &self->repository->file_options, largest, err));
  self->max_decoded_bytes = limits.decoded_bytes;
  return MINI_OK;
}

static mini_status load(mini_dataset *self, const char *branch, const mini_cancel *cancel,
                        mini_error *err) {
  mini_place root;
  MINI_TRY(mini_branch_root(self->repository, branch, &root, err));
  self->root = mini_arena_copy(&self->arena, root.path, strlen(root.path));
  if (root.path[0]) self->branch = mini_arena_copy(&self->arena, branch, strlen(branch));
  if (!self->root || (root.path[0] && !self->branch)) return mini_arena_failure(&self->arena);
  MINI_TRY(mini_locate_manifest(self->repository, self->root, &self->entry, parse(self, err), err));
  MINI_TRY(set_decoded_limit(self, err));
  MINI_TRY(make_caches(self));
  return count_rows(self, cancel, err);
}

mini_status mini_dataset_from_manifest(mini_repository *repository, const char *branch,
                                       const mini_version_entry *entry, mini_buffer *file,
                                       const mini_cancel *cancel, mini_dataset **out,
                                       mini_error *err) {
  mini_context *context = repository->context;
  mini_status status = MINI_OK;
  mini_dataset *self = mini_alloc_zeroed(context, sizeof *self, &status);
  *out = NULL;
  if (!self) {
    mini_buffer_free(file);
    return mini_alloc_failure(status);
  }
  atomic_init(&self->references, 1);
  self->context = context;
  self->repository = mini_repository_retain(repository);
  self->entry = *entry;
  self->entry.size = file->size;
  self->arena = mini_arena_empty(context);
  self->manifest_file = *file;
  *file = mini_buffer_empty(context);
  status = load(self, branch, cancel, err);
  if (status == MINI_OK) *out = self;
  if (status != MINI_OK) mini_dataset_close(self);
  return status;
}

/* The time of the commit is part of the message, so one made later in its place differs. */
uint64_t mini_dataset_fingerprint(const mini_dataset *dataset) {
  mini_bytes message = dataset->manifest.message;
  uint64_t crc = mini_crc32c(dataset->context->cpu, 0, message.data, message.size);
  return crc << 32 | (uint32_t)dataset->manifest.timestamp_ns;
}

mini_status mini_check_split(const mini_dataset *dataset, const mini_split_contents *split,
                             mini_error *err) {
  if (split->version != dataset->entry.version) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "the split is of version %" PRIu64 ", but version %" PRIu64 " is open",
                     split->version, dataset->entry.version);
  }
  if (split->fingerprint == mini_dataset_fingerprint(dataset)) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "the split is of another dataset or branch, or of one that has been replaced");
}

/* ---- Choosing a version ---- */

static bool is_same_branch(const char *a, const char *b) {
  return strcmp(a ? a : "main", b ? b : "main") == 0;
}

static mini_status follow_tag(const mini_repository *repository, mini_checkout *checkout,
                              const mini_cancel *cancel, mini_arena *arena, mini_error *err) {
  if (checkout->version)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "give either a version or a tag, not both");
  mini_dataset_entry tag;
  MINI_TRY(mini_read_tag(repository, checkout->tag, cancel, arena, &tag, err));
  if (checkout->branch && !is_same_branch(checkout->branch, tag.branch)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "the tag \"%.200s\" is on the branch \"%.200s\", not on \"%.200s\"", tag.name,
                     tag.branch ? tag.branch : "main", checkout->branch);
  }
  checkout->version = tag.version;
  checkout->branch = tag.branch;
  return MINI_OK;
}

static mini_status follow_split(mini_checkout *checkout, mini_arena *arena,
                                mini_split_contents *split, mini_error *err) {
  if (checkout->version || checkout->tag || checkout->branch) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "a split knows its version: give no version, tag or branch with it");
  }
  MINI_TRY(mini_split_decode(arena->context->cpu, checkout->split, split, err));
  checkout->version = split->version;
  if (split->branch.size == 0) return MINI_OK;
  checkout->branch = mini_arena_copy(arena, split->branch.data, split->branch.size);
  return checkout->branch ? MINI_OK : mini_arena_failure(arena);
}

static mini_status open_checkout(mini_repository *repository, mini_checkout *checkout,
                                 const mini_cancel *cancel, mini_arena *arena, mini_buffer *file,
                                 mini_dataset **out, mini_error *err) {
  mini_split_contents split = {0};
  bool by_split = checkout->split.data || checkout->split.size;
  if (by_split) MINI_TRY(follow_split(checkout, arena, &split, err));
  if (checkout->tag) MINI_TRY(follow_tag(repository, checkout, cancel, arena, err));
  mini_place root;
  MINI_TRY(mini_branch_root(repository, checkout->branch, &root, err));
  mini_version_entry entry;
  MINI_TRY(mini_read_version(repository, root.path, checkout->version, cancel, &entry, file, err));
  MINI_TRY(
      mini_dataset_from_manifest(repository, checkout->branch, &entry, file, cancel, out, err));
  assert(*out);
  (*out)->pinned = checkout->version != 0;
  return by_split ? mini_check_split(*out, &split, err) : MINI_OK;
}

mini_status mini_dataset_open_at(mini_repository *repository, const mini_checkout *checkout,
                                 const mini_cancel *cancel, mini_dataset **out, mini_error *err) {
  *out = NULL;
  mini_checkout ours;
  MINI_TRY(mini_versioned_read(checkout, &ours, sizeof ours, "mini_checkout", err));
  mini_arena arena = mini_arena_empty(repository->context);
  mini_buffer file = mini_buffer_empty(repository->context);
  mini_status status = open_checkout(repository, &ours, cancel, &arena, &file, out, err);
  mini_buffer_free(&file);
  mini_arena_free(&arena);
  if (status == MINI_OK) return MINI_OK;
  mini_dataset_close(*out);
  *out = NULL;
  return status;
}

/* ---- The public calls ---- */

mini_status mini_dataset_open(const mini_store *store, const mini_dataset_options *options,
                              mini_dataset **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_repository *repository = NULL;
  mini_dataset_options ours;
  mini_status status = mini_repository_create(store, options, &repository, err);
  if (status == MINI_OK)
    status = mini_versioned_read(options, &ours, sizeof ours, "mini_dataset_options", err);
  if (status == MINI_OK)
    status = mini_dataset_open_at(repository, ours.checkout, &ours.cancel, out, err);
  mini_repository_release(repository);
  return mini_error_end(err, status);
}

mini_status mini_dataset_open_path(const char *path, const mini_dataset_options *options,
                                   mini_dataset **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_dataset_options ours;
  MINI_TRY(mini_versioned_read(options, &ours, sizeof ours, "mini_dataset_options", err));
  mini_store store = MINI_INIT(mini_store);
  MINI_TRY(mini_store_from_path(ours.context, path, &ours.allow_paths, &store, err));
  return mini_dataset_open(&store, options, out, err);
}

mini_status mini_dataset_checkout(mini_dataset *dataset, const mini_checkout *checkout,
                                  mini_dataset **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_checkout latest = {.struct_size = sizeof latest, .branch = dataset->branch};
  if (!checkout) checkout = &latest;
  return mini_error_end(err, mini_dataset_open_at(dataset->repository, checkout, NULL, out, err));
}

mini_dataset *mini_dataset_retain(mini_dataset *dataset) {
  if (dataset) atomic_fetch_add_explicit(&dataset->references, 1, memory_order_relaxed);
  return dataset;
}

void mini_dataset_close(mini_dataset *dataset) {
  if (!dataset || atomic_fetch_sub_explicit(&dataset->references, 1, memory_order_acq_rel) != 1)
    return;
  mini_repository *repository = dataset->repository;
  mini_fragment_cache_clear(&dataset->cache);
  mini_cache_release(dataset->pages);
  mini_buffer_free(&dataset->manifest_file);
  mini_arena_free(&dataset->arena);
  mini_free(repository->context, dataset, sizeof *dataset);
  mini_repository_release(repository);
}
