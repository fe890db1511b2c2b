/* Version N is named "N.manifest", or by 2^64 - 1 - N in 20 digits, which puts the latest first in
 * a sorted listing. A detached version has a "d" before its number. */
#include "dataset/versions.h"

#include "base/error.h"
#include "base/sort.h"
#include "dataset/refs.h"
#include "json/tokens.h"

#define SUFFIX ".manifest"

enum {
  INVERTED_DIGITS = 20,
  /* A cleanup may remove the latest version between the listing and the read, once there is a
   * newer one. */
  LATEST_ATTEMPTS = 3
};

mini_status mini_manifest_place(const mini_repository *repository, const char *root,
                                const mini_version_entry *entry, mini_place *out, mini_error *err) {
  out->store = repository->store;
  out->path[0] = '\0';
  uint64_t version = entry->version;
  if (mini_version_is_detached(version))
    return mini_place_append(out, err, "%s_versions/d%" PRIu64 SUFFIX, root, version);
  return mini_place_append(out, err, "%s_versions/%0*" PRIu64 SUFFIX, root,
                           entry->inverted ? INVERTED_DIGITS : 1,
                           entry->inverted ? UINT64_MAX - version : version);
}

/* ---- Listing ---- */

static bool parse_name(const char *name, mini_version_entry *out) {
  bool detached = name[0] == 'd';
  const char *digits = name + detached;
  size_t count = strspn(digits, "0123456789");
  uint64_t number = 0;
  if (count == 0 || strcmp(digits + count, SUFFIX) != 0 ||
      !mini_json_uint64((mini_bytes){(const uint8_t *)digits, count}, &number)) {
    return false;
  }
  out->inverted = !detached && count == INVERTED_DIGITS;
  out->version = out->inverted ? UINT64_MAX - number : number;
  return digits[0] != '0' && out->version != 0 &&
         mini_version_is_detached(out->version) == detached;
}

typedef struct lister {
  mini_buffer *all; /* NULL if only the latest is wanted */
  mini_version_entry latest;
  bool sorted;
} lister;

static mini_status note_version(void *state, const mini_store_entry *listed, bool *stop,
                                mini_error *err) {
  lister *self = state;
  mini_version_entry entry = {.size = listed->size, .modified_ns = listed->modified_ns};
  if (listed->is_folder || !parse_name(listed->name, &entry)) return MINI_OK;
  if (self->all) MINI_TRY(mini_buffer_append(self->all, &entry, sizeof entry));
  if (mini_version_is_detached(entry.version)) return MINI_OK;
  if (self->latest.version && self->latest.inverted != entry.inverted) {
    return mini_fail(err, MINI_CORRUPT,
                     "_versions holds manifests of both naming schemes, such as \"%.40s\" and that "
                     "of version %" PRIu64 ", so the latest is in doubt",
                     listed->name, self->latest.version);
  }
  if (entry.version > self->latest.version) self->latest = entry;
  *stop = !self->all && self->sorted && entry.inverted;
  return MINI_OK;
}

static mini_status list(const mini_repository *repository, const char *root, uint64_t flags,
                        const mini_cancel *cancel, lister *self, mini_error *err) {
  mini_place folder;
  folder.path[0] = '\0';
  MINI_TRY(mini_place_append(&folder, err, "%s_versions", root));
  self->sorted = repository->store->host.flags & MINI_STORE_SORTED;
  return mini_store_list(repository->store, folder.path, flags, note_version, self, cancel, err);
}

mini_status mini_list_versions(const mini_repository *repository, const char *root, uint64_t flags,
                               const mini_cancel *cancel, mini_buffer *out, mini_error *err) {
  MINI_TRY(list(repository, root, flags, cancel, &(lister){.all = out}, err));
  return mini_sort(out->context, out->data, out->size / sizeof(mini_version_entry),
                   sizeof(mini_version_entry), mini_compare_leading_u64);
}

/* ---- Reading ---- */

static mini_status not_found(const mini_repository *repository, const char *root, uint64_t version,
                             mini_error *err) {
  const char *location = repository->store->host.location;
  const char *where = location ? location : "the store";
  size_t branch_size = root[0] ? strlen(root) - strlen("tree//") : 0;
  int shown = (int)mini_min(branch_size, 200);
  const char *branch = root[0] ? root + strlen("tree/") : "";
  if (version) {
    return mini_fail(err, MINI_NOT_FOUND, "there is no version %" PRIu64 "%s%.*s%s at %.400s",
                     version, shown ? " of the branch \"" : "", shown, branch, shown ? "\"" : "",
                     where);
  }
  if (shown)
    return mini_fail(err, MINI_NOT_FOUND, "there is no branch \"%.*s\" at %.400s", shown, branch,
                     where);
  return mini_fail(err, MINI_NOT_FOUND,
                   "there is no dataset at %.400s: it has no manifest in _versions", where);
}

mini_status mini_read_manifest(const mini_repository *repository, const char *root,
                               const mini_version_entry *entry, const mini_cancel *cancel,
                               mini_buffer *out, mini_error *err) {
  mini_place place;
  MINI_TRY(mini_manifest_place(repository, root, entry, &place, err));
  return mini_read_object(place.store, place.path, entry->size, repository->max_metadata_bytes,
                          cancel, out, err);
}

static mini_status read_numbered(const mini_repository *repository, const char *root,
                                 uint64_t version, const mini_cancel *cancel,
                                 mini_version_entry *entry, mini_buffer *out, mini_error *err) {
  *entry = (mini_version_entry){.version = version, .size = MINI_SIZE_UNKNOWN};
  entry->inverted = !mini_version_is_detached(version);
  mini_status status = mini_read_manifest(repository, root, entry, cancel, out, err);
  if (status == MINI_NOT_FOUND && entry->inverted) {
    mini_error_clear(err);
    entry->inverted = false;
    status = mini_read_manifest(repository, root, entry, cancel, out, err);
  }
  return status == MINI_NOT_FOUND ? not_found(repository, root, version, err) : status;
}

/* For a store that cannot list: starts at the hint, and goes up until a name is missing. */
static mini_status probe_latest(const mini_repository *repository, const char *root,
                                const mini_cancel *cancel, mini_buffer *scratch,
                                mini_version_entry *out, mini_error *err) {
  uint64_t hint = 0;
  MINI_TRY(mini_read_version_hint(repository, root, cancel, &hint, err));
  MINI_TRY(read_numbered(repository, root, hint, cancel, out, scratch, err));
  for (mini_version_entry next = *out; !mini_version_is_detached(++next.version); *out = next) {
    mini_status status = mini_read_manifest(repository, root, &next, cancel, scratch, err);
    if (status == MINI_NOT_FOUND) break;
    MINI_TRY(status);
  }
  mini_error_clear(err);
  return MINI_OK;
}

mini_status mini_find_latest(const mini_repository *repository, const char *root,
                             const mini_cancel *cancel, mini_version_entry *out, mini_error *err) {
  if (!repository->store->host.list) {
    mini_buffer scratch = mini_buffer_empty(repository->context);
    mini_status status = probe_latest(repository, root, cancel, &scratch, out, err);
    mini_buffer_free(&scratch);
    return status;
  }
  lister self = {0};
  MINI_TRY(list(repository, root, 0, cancel, &self, err));
  *out = self.latest;
  return out->version ? MINI_OK : not_found(repository, root, 0, err);
}

mini_status mini_read_version(const mini_repository *repository, const char *root, uint64_t version,
                              const mini_cancel *cancel, mini_version_entry *entry,
                              mini_buffer *out, mini_error *err) {
  if (version) return read_numbered(repository, root, version, cancel, entry, out, err);
  mini_status status = MINI_NOT_FOUND;
  for (int i = 0; i < LATEST_ATTEMPTS && status == MINI_NOT_FOUND; i++) {
    mini_error_clear(err);
    MINI_TRY(mini_find_latest(repository, root, cancel, entry, err));
    status = mini_read_manifest(repository, root, entry, cancel, out, err);
  }
  return status;
}
