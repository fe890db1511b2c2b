/* Where the files of a dataset lie, and opening them. */
#include <errno.h>

#include "base/error.h"
#include "dataset/dataset.h"
#include "dataset/refs.h"

mini_status mini_branch_root(const mini_repository *repository, const char *branch, mini_place *out,
                             mini_error *err) {
  out->store = repository->store;
  out->path[0] = '\0';
  if (!branch || strcmp(branch, "main") == 0) return MINI_OK;
  MINI_TRY(mini_check_ref_name(MINI_REF_BRANCH, branch, err));
  return mini_place_append(out, err, "tree/%s/", branch);
}

static mini_status find_base(const mini_dataset *dataset, int64_t id, const mini_base_path **out,
                             mini_error *err) {
  *out = mini_manifest_base(&dataset->manifest, id);
  if (*out) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "a file lies under base %" PRId64 ", which the manifest lacks", id);
}

mini_status mini_dataset_locate(const mini_dataset *dataset, int64_t base, const char *relative,
                                mini_place *out, mini_error *err) {
  if (base == MINI_NO_BASE) {
    out->store = dataset->repository->store;
    out->path[0] = '\0';
    return mini_place_append(out, err, "%s%s", dataset->root, relative);
  }
  const mini_base_path *found = NULL;
  MINI_TRY(find_base(dataset, base, &found, err));
  mini_bytes location = {(const uint8_t *)found->path, strlen(found->path)};
  return mini_repository_locate(dataset->repository, location, relative, out, err);
}

mini_status mini_data_folder_place(const mini_dataset *dataset, int64_t base, const char *relative,
                                   mini_place *out, mini_error *err) {
  const mini_base_path *found = NULL;
  if (base != MINI_NO_BASE) MINI_TRY(find_base(dataset, base, &found, err));
  mini_place below;
  below.path[0] = '\0';
  const char *folder = !found || found->is_dataset_root ? "data/" : "";
  MINI_TRY(mini_place_append(&below, err, "%s%s", folder, relative));
  return mini_dataset_locate(dataset, base, below.path, out, err);
}

mini_status mini_data_file_place(const mini_dataset *dataset, const mini_data_file *file,
                                 mini_place *out, mini_error *err) {
  return mini_data_folder_place(dataset, file->base, file->name, out, err);
}

mini_status mini_deletion_file_path(const mini_fragment_entry *fragment, mini_place *out,
                                    mini_error *err) {
  const mini_deletion_file *file = &fragment->deletions;
  out->path[0] = '\0';
  if (file->path.data) {
    return mini_place_append(out, err, "%.*s", (int)mini_min(file->path.size, MINI_MAX_PATH),
                             (const char *)file->path.data);
  }
  return mini_place_append(out, err, "_deletions/%" PRIu64 "-%" PRIu64 "-%" PRIu64 ".%s",
                           fragment->id, file->read_version, file->id,
                           file->roaring ? "bin" : "arrow");
}

mini_status mini_deletion_file_place(const mini_dataset *dataset,
                                     const mini_fragment_entry *fragment, mini_place *out,
                                     mini_error *err) {
  mini_place relative;
  MINI_TRY(mini_deletion_file_path(fragment, &relative, err));
  const mini_base_path *base = mini_manifest_base(&dataset->manifest, fragment->deletions.base);
  if (base && !base->is_dataset_root) {
    return mini_fail(err, MINI_CORRUPT, "%.200s lies under \"%.200s\", which is no dataset",
                     relative.path, base->path);
  }
  return mini_dataset_locate(dataset, fragment->deletions.base, relative.path, out, err);
}

mini_status mini_dataset_open_object(mini_dataset *dataset, const mini_place *place, uint64_t size,
                                     uint64_t flags, mini_fetch_group *group, mini_input **out,
                                     mini_error *err) {
  mini_shared_store *store = place->store;
  if (!(store->host.flags & MINI_STORE_LOCAL)) {
    MINI_TRY(mini_group_open(group, store, place->path, size, flags, out, err));
    mini_input_retain(*out);
    return MINI_OK;
  }
  mini_status status =
      mini_store_open_input(store, group->requester, place->path, size, flags, out, err);
  if (status != MINI_IO || (err->system_error != EMFILE && err->system_error != ENFILE))
    return status;
  mini_fragment_cache_clear(&dataset->cache);
  mini_error_clear(err);
  return mini_store_open_input(store, group->requester, place->path, size, flags, out, err);
}

mini_status mini_brief_fetcher(mini_fetch_group *group, mini_input *input, mini_context *context,
                               mini_fetcher *spare, mini_fetcher **out) {
  if (!mini_input_is_local(input)) return mini_group_fetcher(group, input, out);
  mini_fetcher_init(spare, context, input, group->requester);
  *out = spare;
  return MINI_OK;
}

mini_status mini_locate_manifest(const mini_repository *repository, const char *root,
                                 const mini_version_entry *entry, mini_status status,
                                 mini_error *err) {
  mini_place place;
  if (status > MINI_OK && mini_manifest_place(repository, root, entry, &place, err) == MINI_OK)
    mini_error_locate(err, status, "%.300s (version %" PRIu64 ")", place.path, entry->version);
  return status;
}

mini_status mini_locate_fragment(const mini_dataset *dataset, const mini_fragment_entry *fragment,
                                 mini_status status, mini_error *err) {
  if (status <= MINI_OK) return status;
  mini_error_locate(err, status, "fragment %" PRIu64, fragment->id);
  return mini_locate_manifest(dataset->repository, dataset->root, &dataset->entry, status, err);
}
