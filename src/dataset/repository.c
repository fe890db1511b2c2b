#define _GNU_SOURCE /* realpath */
#include "dataset/repository.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/versioned.h"
#include "io/fetch_group.h"

/* A process may as a rule have 1,024 descriptors, for any number of datasets. A file of another
 * store costs only memory, and far more to open again. */
enum { LOCAL_OPEN_FILES = 64, REMOTE_OPEN_FILES = 1024 };

/* ---- The host's options ---- */

static mini_bytes text_of(const char *text) {
  return (mini_bytes){(const uint8_t *)text, text ? strlen(text) : 0};
}

static mini_status keep_normal_form(mini_repository *self, const char *location, const char **out,
                                    mini_error *err) {
  char normal[MINI_MAX_PATH];
  if (!mini_location_normalize(text_of(location), normal)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "\"%.200s\" is not a usable path or URI",
                     location ? location : "");
  }
  *out = mini_arena_copy(&self->arena, normal, strlen(normal));
  return *out ? MINI_OK : mini_arena_failure(&self->arena);
}

/* Leaves `out->open` and `submit_open` NULL if nothing can serve the location. */
static mini_status reach(const mini_repository *self, const char *location,
                         const mini_paths *allowed, mini_store *out, mini_error *err) {
  const mini_store *host = &self->store->host;
  if (host->reach) {
    mini_status status = host->reach(host->state, location, out, err);
    status = mini_error_from_host(err, status, "store");
    mini_error_locate(err, status, "reaching \"%.200s\"", location);
    return status;
  }
  if (!mini_location_is_uri(text_of(location)))
    return mini_store_from_path(self->context, location, allowed, out, err);
  char path[MINI_MAX_PATH];
  if (!mini_location_normalize(text_of(location), path) || mini_location_is_uri(text_of(path)))
    return MINI_OK;
  return mini_store_from_path(self->context, path[0] ? path : "/", allowed, out, err);
}

static mini_status grant_path(mini_repository *self, const char *location,
                              const mini_paths *allowed, mini_error *err) {
  if (!location || !location[0])
    return mini_fail(err, MINI_INVALID_ARGUMENT, "one of allow_paths is empty");
  mini_grant *grant = &self->grants[self->grant_count++];
  mini_store store = MINI_INIT(mini_store);
  MINI_TRY(reach(self, location, allowed, &store, err));
  if (store.open || store.submit_open || store.close) {
    MINI_TRY(mini_shared_store_create(self->context, &store, &grant->store, err));
    bool relative = location[0] != '/' && !mini_location_is_uri(text_of(location));
    if (relative && grant->store->host.location) location = grant->store->host.location;
  }
  return keep_normal_form(self, location, &grant->location, err);
}

static mini_status make_grants(mini_repository *self, const mini_paths *allowed, mini_error *err) {
  if (allowed->count && !allowed->items)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "allow_paths has a count but no items");
  self->grants = mini_arena_array(&self->arena, mini_add(allowed->count, 1), sizeof *self->grants);
  if (!self->grants) return mini_arena_failure(&self->arena);
  const char *own = self->store->host.location;
  if (own && own[0]) {
    mini_grant *grant = &self->grants[self->grant_count++];
    grant->store = mini_shared_store_retain(self->store);
    MINI_TRY(keep_normal_form(self, own, &grant->location, err));
  }
  for (size_t i = 0; i < allowed->count; i++)
    MINI_TRY(grant_path(self, allowed->items[i], allowed, err));
  return MINI_OK;
}

static mini_status keep_moved_paths(mini_repository *self, const mini_dataset_options *options,
                                    mini_error *err) {
  if (options->moved_path_count == 0) return MINI_OK;
  if (!options->moved_paths) return mini_fail(err, MINI_INVALID_ARGUMENT, "`moved_paths` is NULL");
  self->moved_paths =
      mini_arena_array(&self->arena, options->moved_path_count, sizeof *self->moved_paths);
  if (!self->moved_paths) return mini_arena_failure(&self->arena);
  self->moved_path_count = options->moved_path_count;
  for (size_t i = 0; i < self->moved_path_count; i++) {
    MINI_TRY(keep_normal_form(self, options->moved_paths[i].from, &self->moved_paths[i].from, err));
    MINI_TRY(keep_normal_form(self, options->moved_paths[i].to, &self->moved_paths[i].to, err));
  }
  return MINI_OK;
}

static mini_status apply_options(mini_repository *self, const mini_dataset_options *options,
                                 mini_error *err) {
  mini_file_options *files = &self->file_options;
  MINI_TRY(mini_versioned_read(options->files, files, sizeof *files, "mini_file_options", err));
  files->context = self->context;
  MINI_TRY(mini_limits_init(&self->limits, files, 0, err));
  self->max_metadata_bytes = self->limits.metadata_bytes;
  bool local = self->store->host.flags & MINI_STORE_LOCAL;
  self->max_open_files = local ? LOCAL_OPEN_FILES : REMOTE_OPEN_FILES;
  if (options->max_open_files) self->max_open_files = options->max_open_files;
  MINI_TRY(make_grants(self, &options->allow_paths, err));
  return keep_moved_paths(self, options, err);
}

mini_status mini_repository_create(const mini_store *store, const mini_dataset_options *options,
                                   mini_repository **out, mini_error *err) {
  *out = NULL;
  mini_dataset_options ours;
  mini_context *context = NULL;
  mini_status status =
      mini_versioned_read(options, &ours, sizeof ours, "mini_dataset_options", err);
  if (status == MINI_OK) status = mini_context_or_default(ours.context, &context);
  mini_repository *self = context ? mini_alloc_zeroed(context, sizeof *self, &status) : NULL;
  if (!self) {
    mini_store_discard(store);
    mini_context_release(context);
    return status;
  }
  atomic_init(&self->references, 1);
  self->context = context;
  self->arena = mini_arena_empty(context);
  status = mini_shared_store_create(context, store, &self->store, err);
  if (status == MINI_OK) status = apply_options(self, &ours, err);
  if (status == MINI_OK) *out = self;
  if (status != MINI_OK) mini_repository_release(self);
  return status;
}

mini_repository *mini_repository_retain(mini_repository *repository) {
  atomic_fetch_add_explicit(&repository->references, 1, memory_order_relaxed);
  return repository;
}

void mini_repository_release(mini_repository *repository) {
  if (!repository ||
      atomic_fetch_sub_explicit(&repository->references, 1, memory_order_acq_rel) != 1) {
    return;
  }
  mini_context *context = repository->context;
  for (size_t i = 0; i < repository->grant_count; i++)
    mini_shared_store_release(repository->grants[i].store);
  mini_shared_store_release(repository->store);
  mini_arena_free(&repository->arena);
  mini_free(context, repository, sizeof *repository);
  mini_context_release(context);
}

/* ---- Places ---- */

mini_status mini_place_append(mini_place *place, mini_error *err, const char *format, ...) {
  size_t used = strlen(place->path);
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(place->path + used, sizeof place->path - used, format, arguments);
  va_end(arguments);
  if (size >= 0 && (size_t)size < sizeof place->path - used) return MINI_OK;
  return mini_fail(err, MINI_LIMIT, "the path \"%.200s...\" has over %d bytes", place->path,
                   MINI_MAX_PATH - 1);
}

static mini_status apply_moved_paths(const mini_repository *self, const char *location,
                                     mini_place *out, mini_error *err) {
  out->path[0] = '\0';
  for (size_t i = 0; i < self->moved_path_count; i++) {
    const char *rest = mini_location_below(self->moved_paths[i].from, location);
    if (rest)
      return mini_place_append(out, err, "%s%s%s", self->moved_paths[i].to, *rest ? "/" : "", rest);
  }
  return mini_place_append(out, err, "%s", location);
}

/* Turns `place` from a location into a path of the store that is granted it. */
static bool enter_grant(const mini_grant *grant, const char *granted, const char *location,
                        mini_place *place) {
  const char *rest = mini_location_below(granted, location);
  if (!rest || (*rest && !mini_is_relative_path(text_of(rest)))) return false;
  place->store = grant->store;
  memmove(place->path, rest, strlen(rest) + 1);
  return true;
}

/* A local directory can have several names, and the dataset's writer may have used another than its
 * reader. The file is still opened through the store that was granted. */
static bool enter_by_real_path(const mini_grant *grant, mini_place *place) {
  _Static_assert(PATH_MAX <= MINI_MAX_PATH, "realpath() writes up to PATH_MAX bytes");
  char granted[MINI_MAX_PATH];
  char location[MINI_MAX_PATH];
  return grant->store && (grant->store->host.flags & MINI_STORE_LOCAL) &&
         grant->location[0] == '/' && !mini_location_is_uri(text_of(place->path)) &&
         realpath(grant->location, granted) && realpath(place->path, location) &&
         enter_grant(grant, granted, location, place);
}

/* Lance records a branch's parent as its user typed it, which may be relative to a working
 * directory that is now another. If it starts with the end of the dataset's own location, it means
 * that. */
static bool enter_by_own_name(const mini_repository *self, mini_place *place) {
  if (self->grant_count == 0 || self->grants[0].store != self->store) return false;
  const char *relative = place->path;
  while (strncmp(relative, "../", 3) == 0) relative += 3;
  if (relative[0] == '/' || mini_location_is_uri(text_of(relative))) return false;
  for (const char *end = self->grants[0].location; (end = strchr(end, '/')) != NULL;) {
    if (enter_grant(&self->grants[0], ++end, relative, place)) return true;
  }
  return false;
}

static bool enter_any_grant(const mini_repository *self, mini_place *place) {
  for (size_t i = 0; i < self->grant_count; i++) {
    if (enter_grant(&self->grants[i], self->grants[i].location, place->path, place)) return true;
  }
  for (size_t i = 0; i < self->grant_count; i++) {
    if (enter_by_real_path(&self->grants[i], place)) return true;
  }
  return enter_by_own_name(self, place);
}

mini_status mini_repository_locate(const mini_repository *repository, mini_bytes location,
                                   const char *below, mini_place *out, mini_error *err) {
  mini_place named;
  if (!mini_location_normalize(location, named.path)) {
    return mini_fail(err, MINI_CORRUPT, "\"%.*s\" is not a usable path or URI",
                     (int)mini_min(location.size, 200), (const char *)location.data);
  }
  if (below[0]) MINI_TRY(mini_place_append(&named, err, "/%s", below));
  MINI_TRY(apply_moved_paths(repository, named.path, out, err));
  if (!enter_any_grant(repository, out)) {
    return mini_fail(err, MINI_NOT_ALLOWED,
                     "the dataset names \"%.600s\", which lies outside it; to read that, give a "
                     "folder that holds it in allow_paths",
                     out->path);
  }
  if (out->store) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED, "the dataset's store cannot reach \"%.600s\"",
                   named.path);
}

/* ---- Whole objects ---- */

static mini_status read_whole(mini_input *input, uint64_t max_bytes, mini_buffer *out,
                              mini_error *err) {
  uint64_t size = input->source.size;
  if (size > max_bytes) {
    return mini_fail(err, MINI_LIMIT, "it has %" PRIu64 " bytes, over the limit of %" PRIu64, size,
                     max_bytes);
  }
  MINI_TRY(mini_buffer_reset(out, size));
  if (size) MINI_TRY(mini_input_read(input, NULL, (mini_read){0, size, out->data}, err));
  out->size = size;
  return MINI_OK;
}

mini_status mini_read_object(mini_shared_store *store, const char *path, uint64_t size,
                             uint64_t max_bytes, const mini_cancel *cancel, mini_buffer *out,
                             mini_error *err) {
  if (cancel) MINI_TRY(mini_check_cancel(cancel));
  bool too_big = size != MINI_SIZE_UNKNOWN && size > max_bytes;
  mini_input *input = NULL;
  MINI_TRY(
      mini_store_open_input(store, NULL, path, size, too_big ? 0 : MINI_OPEN_WHOLE, &input, err));
  mini_status status = mini_input_locate(input, read_whole(input, max_bytes, out, err), err);
  mini_input_release(input);
  return status;
}
