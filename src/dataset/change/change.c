#define _DEFAULT_SOURCE /* getentropy */
#include "dataset/change/change.h"

#include <errno.h>
#include <stdio.h>
#include <sys/random.h>
#include <time.h>

#include "base/versioned.h"
#include "dataset/change/features.h"
#include "io/store_write.h"
#include "kernels/utf8.h"

enum {
  DEFAULT_ROWS_PER_FILE = 1 << 20, /* as in Lance */
  /* With the waits of commit.c, dozens of writers that never pause all get their turn within this.
   */
  DEFAULT_ATTEMPTS = 100
};

int64_t mini_now_ns(void) {
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_REALTIME, &now);
  return mini_nanoseconds(now.tv_sec, now.tv_nsec);
}

mini_status mini_random(void *into, size_t size, mini_error *err) {
  if (getentropy(into, size) == 0) return MINI_OK;
  return mini_fail_system(err, errno, "cannot get random bytes for a file's name");
}

mini_uuid mini_uuid_text(const uint8_t *bytes) {
  mini_uuid uuid;
  char *at = uuid.text;
  for (size_t i = 0; i < 16; i++) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *at++ = '-';
    at += snprintf(at, 3, "%02x", bytes[i]);
  }
  return uuid;
}

mini_status mini_check_store_writable(const mini_shared_store *store, mini_error *err) {
  const mini_store *host = &store->host;
  if (!host->create || !host->remove || !host->list) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "this store can only be read: a change must list, create and remove objects");
  }
  if (host->flags & MINI_STORE_CREATES_IF_ABSENT) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED,
                   "this store cannot create an object only if it is absent, so one writer could "
                   "overwrite another's commit");
}

mini_status mini_check_not_pinned(const mini_dataset *dataset, mini_error *err) {
  if (!dataset->pinned) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "the dataset was opened at version %" PRIu64
                   ", and so can only be restored or tagged; open its latest version to change it",
                   dataset->manifest.version);
}

/* ---- Options ---- */

static mini_status check_options(const mini_change_options *given, mini_change *change) {
  mini_change_options *options = &change->options;
  mini_error *err = change->err;
  MINI_TRY(mini_versioned_read(given, options, sizeof *options, "mini_change_options", err));
  MINI_TRY(mini_check_flags(options->flags, MINI_CHANGE_STABLE_ROW_IDS | MINI_CHANGE_MIXED_FORMATS,
                            "mini_change_options", err));
  MINI_TRY(mini_versioned_read(options->files, &change->files, sizeof change->files,
                               "mini_writer_options", err));
  if (options->max_rows_per_file >= MINI_MAX_FRAGMENT_ROWS)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "max_rows_per_file must be below 2^32");
  const char *message = options->message;
  if (message && !mini_utf8_valid(0, (const uint8_t *)message, strlen(message)))
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the commit's message is not UTF-8");
  if (options->max_rows_per_file == 0) options->max_rows_per_file = DEFAULT_ROWS_PER_FILE;
  if (options->max_attempts == 0) options->max_attempts = DEFAULT_ATTEMPTS;
  return MINI_OK;
}

/* `*text` may be NULL. */
static mini_status keep_text(mini_change *change, const char **text) {
  if (!*text) return MINI_OK;
  *text = mini_arena_copy(&change->arena, *text, strlen(*text));
  return *text ? MINI_OK : mini_arena_failure(&change->arena);
}

/* Files are opened long after the call that gave the options. */
static mini_status keep_hints(mini_change *change) {
  mini_writer_options *files = &change->files;
  if (!files->hints || files->hint_count == 0) return MINI_OK;
  mini_hint *hints = mini_arena_array(&change->arena, files->hint_count, sizeof *hints);
  if (!hints) return mini_arena_failure(&change->arena);
  for (size_t i = 0; i < files->hint_count; i++) {
    hints[i] = files->hints[i];
    MINI_TRY(keep_text(change, &hints[i].key));
    MINI_TRY(keep_text(change, &hints[i].value));
  }
  files->hints = hints;
  return MINI_OK;
}

mini_status mini_change_begin(mini_change *change, mini_repository *repository, const char *branch,
                              const mini_change_options *options, mini_error *err) {
  change->err = err;
  MINI_TRY(check_options(options, change));
  mini_context *context = change->options.context;
  change->context = mini_context_retain(context ? context : repository->context);
  change->repository = mini_repository_retain(repository);
  change->arena = mini_arena_empty(change->context);
  change->written = mini_buffer_empty(change->context);
  change->files.struct_size = sizeof change->files;
  change->files.context = change->context;
  change->files.cancel = change->options.cancel;
  MINI_TRY(mini_check_store_writable(repository->store, err));
  mini_place root;
  MINI_TRY(mini_branch_root(repository, branch, &root, err));
  change->root = root.path;
  change->branch = root.path[0] ? branch : NULL;
  MINI_TRY(keep_text(change, &change->root));
  MINI_TRY(keep_text(change, &change->branch));
  MINI_TRY(keep_text(change, &change->options.message));
  return keep_hints(change);
}

mini_status mini_change_begin_on(mini_change *change, mini_dataset *dataset,
                                 const mini_change_options *options, mini_error *err) {
  MINI_TRY(mini_change_begin(change, dataset->repository, dataset->branch, options, err));
  MINI_TRY(mini_check_not_pinned(dataset, err));
  return mini_check_changeable(&dataset->manifest, err);
}

mini_read_options mini_change_reading(const mini_change *change) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.context = change->context;
  options.cancel = change->options.cancel;
  return options;
}

/* ---- Objects ---- */

mini_status mini_change_place(const mini_change *change, const char *path, mini_place *out) {
  out->store = change->repository->store;
  out->path[0] = '\0';
  return mini_place_append(out, change->err, "%s%s", change->root, path);
}

/* An object is noted before it is created, since a store that fails may have created it. */
static mini_status note_written(mini_change *change, const char *path, mini_place *place) {
  MINI_TRY(mini_check_cancel(&change->options.cancel));
  MINI_TRY(mini_change_place(change, path, place));
  const char *kept = place->path;
  MINI_TRY(keep_text(change, &kept));
  return mini_buffer_append(&change->written, (const void *)&kept, sizeof kept);
}

/* From a change, these two statuses speak of its commit alone. */
static mini_status plain_failure(mini_status status) {
  return status == MINI_OUTCOME_UNKNOWN || status == MINI_ALREADY_EXISTS ? MINI_IO : status;
}

mini_status mini_change_create(mini_change *change, const char *path, mini_sink *out) {
  mini_place place;
  MINI_TRY(note_written(change, path, &place));
  return plain_failure(
      mini_store_create(place.store, place.path, MINI_SIZE_UNKNOWN, 0, out, change->err));
}

mini_status mini_change_put(mini_change *change, const char *path, mini_bytes bytes) {
  mini_place place;
  MINI_TRY(note_written(change, path, &place));
  bool sent = false;
  return plain_failure(mini_store_put(place.store, place.path, bytes, 0, &sent, change->err));
}

/* What cannot be removed is harmless, and is left to a cleanup. */
static void remove_written(mini_change *change, size_t number) {
  const char **paths = (const char **)(void *)change->written.data;
  mini_store_try_remove(change->repository->store, paths[number]);
  change->written.size -= sizeof *paths;
  paths[number] = paths[change->written.size / sizeof *paths];
}

void mini_change_discard(mini_change *change, const char *path) {
  const char *const *paths = (const char *const *)(void *)change->written.data;
  for (size_t i = change->written.size / sizeof *paths; i-- > 0;) {
    if (strcmp(paths[i] + strlen(change->root), path) != 0) continue;
    remove_written(change, i);
    return;
  }
}

/* ---- The end ---- */

void mini_change_tell(const mini_change *change, mini_status status) {
  if (!change->options.report) return;
  mini_change_report report = status == MINI_OK ? change->report : (mini_change_report){0};
  if (status == MINI_OUTCOME_UNKNOWN) report.version = change->report.version;
  mini_versioned_write(change->options.report, &report, sizeof report);
}

void mini_change_end(mini_change *change) {
  while (change->written.size > 0) remove_written(change, 0);
  mini_buffer_free(&change->written);
  mini_arena_free(&change->arena);
  mini_repository_release(change->repository);
  mini_context_release(change->context);
}

mini_status mini_change_run(mini_dataset *dataset, const mini_change_options *options,
                            mini_change_work work, const void *arguments, mini_dataset **out,
                            mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_change change = {0};
  mini_dataset *result = NULL;
  mini_status status = mini_change_begin_on(&change, dataset, options, err);
  if (status == MINI_OK) status = work(&change, dataset, arguments, &result);
  return mini_change_conclude(&change, status, result, out);
}

mini_status mini_change_conclude(mini_change *change, mini_status status, mini_dataset *result,
                                 mini_dataset **out) {
  assert((status == MINI_OK) == (result != NULL));
  mini_change_tell(change, status);
  mini_change_end(change);
  mini_hand_over(result, out);
  return mini_error_end(change->err, status);
}
