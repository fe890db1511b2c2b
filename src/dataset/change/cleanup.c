/* A cleanup is a mark and sweep.
 *
 * The folders are listed first, so a file that is written later is never a candidate. Then every
 * manifest is read, and marks the files that it names as needed by a kept version or by a removed
 * one. Memory thus follows the files, and not the far greater number of mentions of them.
 *
 * The old manifests go first, oldest first, so no version is ever left without its files. The
 * versions are then listed again, since one that was restored meanwhile needs old files. What only
 * removed versions name goes at once. What none names may belong to a write in flight, and goes
 * only once it is old. A file of a kind that we do not know is never touched, and nor is a data
 * file that no writer of datasets would have named so: the directory may have had a `data/` before
 * it became a dataset. */
#include <stdio.h>

#include "base/sort.h"
#include "base/versioned.h"
#include "dataset/change/features.h"
#include "dataset/change/listing.h"
#include "dataset/change/publish.h"
#include "dataset/refs.h"
#include "io/store_write.h"

enum { DEFAULT_KEEP_SECONDS = 14 * 24 * 3600 };
enum { MOST_INDEX_DEPTH = 8 }; /* of folders inside an index's */

enum { NAMED_BY_KEPT = 1, NAMED_BY_REMOVED = 2 };

typedef enum folder { DATA, DELETIONS, TRANSACTIONS, INDICES, VERSIONS, FOLDERS } folder;

static const char folder_names[FOLDERS][16] = {"data", "_deletions", "_transactions", "_indices",
                                               "_versions"};

typedef struct cleaner {
  mini_change change;
  mini_cleanup_options options;
  mini_cleanup_report report;
  int64_t now_ns;
  mini_listing listings[FOLDERS];
  mini_buffer tagged; /* uint64_t versions, ascending */
  mini_buffer doomed; /* mini_version_entry, newest first */
  uint64_t latest;
} cleaner;

static bool ends_with(const char *name, const char *suffix) {
  size_t size = strlen(name);
  return size > strlen(suffix) && strcmp(name + size - strlen(suffix), suffix) == 0;
}

static bool is_dry_run(const cleaner *self) { return self->options.flags & MINI_CLEANUP_DRY_RUN; }

/* ---- Marking ---- */

/* A name under another base may still be this dataset's own file, so it counts only for keeping. */
static void mark(cleaner *self, folder in, mini_bytes name, int64_t base, uint8_t by) {
  mini_listed *listed = mini_listing_find(&self->listings[in], name);
  if (listed && (by == NAMED_BY_KEPT || base == MINI_NO_BASE)) listed->marks |= by;
}

static mini_status mark_files(cleaner *self, const mini_manifest *manifest, uint8_t by) {
  for (size_t i = 0; i < manifest->file_count; i++)
    mark(self, DATA, mini_text_bytes(manifest->files[i].name), manifest->files[i].base, by);
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    const mini_fragment_entry *fragment = &manifest->fragments[i];
    if (!fragment->deletions.message.data || fragment->deletions.bitmap.data) continue;
    mini_place place;
    MINI_TRY(mini_deletion_file_path(fragment, &place, self->change.err));
    const char *name = place.path + strlen(folder_names[DELETIONS]) + 1;
    mark(self, DELETIONS, mini_text_bytes(name), fragment->deletions.base, by);
  }
  mark(self, TRANSACTIONS, manifest->transaction_file, MINI_NO_BASE, by);
  mini_bytes rest = manifest->indices;
  for (mini_index_entry index; mini_next_index(&rest, &index);)
    mark(self, INDICES, mini_text_bytes(mini_uuid_text(index.uuid.data).text), MINI_NO_BASE, by);
  return MINI_OK;
}

/* Also gives the time of the commit, or 0. A manifest that another cleanup has removed is none. */
static mini_status mark_version(cleaner *self, const mini_version_entry *entry, uint8_t by,
                                int64_t *committed_ns) {
  mini_change *change = &self->change;
  mini_buffer file = mini_buffer_empty(change->context);
  mini_arena arena = mini_arena_empty(change->context);
  mini_manifest manifest = {0};
  mini_status status = mini_read_manifest(change->repository, change->root, entry,
                                          &change->options.cancel, &file, change->err);
  if (status == MINI_OK) {
    status = mini_manifest_parse(mini_buffer_bytes(&file), change->repository->max_metadata_bytes,
                                 &arena, &manifest, change->err);
    status = mini_locate_manifest(change->repository, change->root, entry, status, change->err);
  }
  if (status == MINI_OK) status = mini_check_changeable(&manifest, change->err);
  if (status == MINI_OK) status = mark_files(self, &manifest, by);
  *committed_ns = manifest.timestamp_ns > 0 ? manifest.timestamp_ns : entry->modified_ns;
  mini_arena_free(&arena);
  mini_buffer_free(&file);
  if (status != MINI_NOT_FOUND || by == NAMED_BY_KEPT) return status;
  mini_error_clear(change->err);
  return MINI_OK;
}

/* ---- Choosing versions ---- */

static mini_status refuse(const cleaner *self, const char *what) {
  return mini_fail(self->change.err, MINI_UNSUPPORTED,
                   "cannot clean up a dataset that has %s; use Lance for that", what);
}

static mini_status check_no_branches(cleaner *self) {
  static const char folders[][16] = {"_refs/branches", "tree"};
  mini_listing found = {0};
  for (size_t i = 0; i < MINI_COUNT_OF(folders) && found.count == 0; i++)
    MINI_TRY(mini_listing_load(&self->change, folders[i], 0, &self->change.arena, &found));
  return self->change.branch || found.count > 0 ? refuse(self, "branches") : MINI_OK;
}

static mini_status read_tags(cleaner *self) {
  mini_change *change = &self->change;
  mini_buffer tags = mini_buffer_empty(change->context);
  mini_status status = mini_list_refs(change->repository, MINI_REF_TAG, &change->options.cancel,
                                      &change->arena, &tags, change->err);
  const mini_dataset_entry *entries = (const mini_dataset_entry *)(const void *)tags.data;
  self->tagged.size = 0;
  for (size_t i = 0; i < tags.size / sizeof *entries && status == MINI_OK; i++)
    status = mini_buffer_append(&self->tagged, &entries[i].version, sizeof(uint64_t));
  mini_buffer_free(&tags);
  MINI_TRY(status);
  return mini_sort(change->context, self->tagged.data, self->tagged.size / sizeof(uint64_t),
                   sizeof(uint64_t), mini_compare_leading_u64);
}

static bool is_tagged(const cleaner *self, uint64_t version) {
  const uint64_t *versions = (const uint64_t *)(const void *)self->tagged.data;
  size_t count = self->tagged.size / sizeof *versions;
  size_t at = mini_lower_bound(versions, count, version);
  return at < count && versions[at] == version;
}

/* A version stopped being the latest when its successor was committed. */
static bool is_outdated(const cleaner *self, int64_t succeeded_ns) {
  const uint64_t *given = self->options.older_than_seconds;
  uint64_t keep_ns = mini_mul(given ? *given : DEFAULT_KEEP_SECONDS, MINI_SECOND_NS);
  return succeeded_ns > 0 && mini_add((uint64_t)succeeded_ns, keep_ns) <= (uint64_t)self->now_ns;
}

/* Marks the versions after `self->latest`, newest first. With `may_doom` some are to be removed. */
static mini_status mark_entries(cleaner *self, const mini_version_entry *entries, size_t count,
                                bool may_doom) {
  if (count == 0) return mini_fail(self->change.err, MINI_NOT_FOUND, "the dataset is gone");
  if (mini_version_is_detached(entries[count - 1].version))
    return refuse(self, "detached versions");
  int64_t succeeded_ns = 0;
  for (size_t i = count; i-- > 0 && entries[i].version > self->latest;) {
    bool doomed =
        may_doom && is_outdated(self, succeeded_ns) && !is_tagged(self, entries[i].version);
    MINI_TRY(
        mark_version(self, &entries[i], doomed ? NAMED_BY_REMOVED : NAMED_BY_KEPT, &succeeded_ns));
    if (doomed) MINI_TRY(mini_buffer_append(&self->doomed, &entries[i], sizeof *entries));
    self->report.versions_kept += !doomed;
  }
  self->latest = mini_max(self->latest, entries[count - 1].version);
  return MINI_OK;
}

static mini_status mark_new_versions(cleaner *self, bool may_doom) {
  mini_change *change = &self->change;
  mini_buffer entries = mini_buffer_empty(change->context);
  mini_status status = mini_list_versions(change->repository, change->root, MINI_LIST_DETAILS,
                                          &change->options.cancel, &entries, change->err);
  if (status == MINI_OK) {
    status = mark_entries(self, (const mini_version_entry *)(const void *)entries.data,
                          entries.size / sizeof(mini_version_entry), may_doom);
  }
  mini_buffer_free(&entries);
  return status;
}

/* ---- Sweeping ---- */

static mini_status remove_file(cleaner *self, const char *path, uint64_t size) {
  mini_change *change = &self->change;
  MINI_TRY(mini_check_cancel(&change->options.cancel));
  if (!is_dry_run(self)) MINI_TRY(mini_store_remove(change->repository->store, path, change->err));
  self->report.files_removed++;
  self->report.bytes_removed += size;
  if (self->options.removed) self->options.removed(self->options.state, path, size);
  return MINI_OK;
}

static mini_status remove_versions(cleaner *self) {
  mini_change *change = &self->change;
  const mini_version_entry *entries = (const mini_version_entry *)(const void *)self->doomed.data;
  size_t count = self->doomed.size / sizeof *entries;
  if (count == 0) return MINI_OK;
  MINI_TRY(read_tags(self)); /* again, since marking may have taken long */
  if (!is_dry_run(self)) MINI_TRY(mini_update_hint(change, self->latest, 0));
  while (count-- > 0) {
    const mini_version_entry *entry = &entries[count];
    if (is_tagged(self, entry->version)) {
      MINI_TRY(mark_version(self, entry, NAMED_BY_KEPT, &(int64_t){0}));
      self->report.versions_kept++;
      continue;
    }
    mini_place place;
    MINI_TRY(mini_manifest_place(change->repository, change->root, entry, &place, change->err));
    MINI_TRY(remove_file(self, place.path, entry->size == MINI_SIZE_UNKNOWN ? 0 : entry->size));
    self->report.versions_removed++;
  }
  MINI_TRY(mark_new_versions(self, false));
  /* Writing the hint durably also makes the removals so: no manifest returns without its files. */
  return is_dry_run(self) ? MINI_OK : mini_update_hint(change, self->latest, 0);
}

static bool is_garbage(const cleaner *self, uint8_t marks, int64_t modified_ns) {
  if (marks) return marks == NAMED_BY_REMOVED;
  return modified_ns > 0 && modified_ns <= self->now_ns - MINI_ABANDONED_NS;
}

/* Sweeps the files in and below a folder, all of which have the same marks. It leaves `path` as it
 * was, and sets `*left` if anything stays. */
static mini_status sweep_tree(cleaner *self, mini_place *path, uint8_t marks, const char *suffix,
                              int depth, bool *left) {
  mini_change *change = &self->change;
  mini_arena arena = mini_arena_empty(change->context);
  mini_listing listing;
  mini_status status = mini_listing_load(change, path->path, MINI_LIST_DETAILS, &arena, &listing);
  size_t size = strlen(path->path);
  bool stays = listing.count == 0 && !marks; /* it may have just been made */
  for (size_t i = 0; i < listing.count && status == MINI_OK; i++) {
    const mini_listed *item = &listing.items[i];
    status = mini_place_append(path, change->err, "/%s", item->name);
    if (status == MINI_OK && item->is_folder && depth > 0) {
      status = sweep_tree(self, path, marks, suffix, depth - 1, &stays);
    } else if (status == MINI_OK && !item->is_folder && ends_with(item->name, suffix) &&
               is_garbage(self, marks, item->modified_ns)) {
      status = remove_file(self, path->path, item->size);
    } else {
      stays = true;
    }
    path->path[size] = '\0';
  }
  mini_arena_free(&arena);
  *left |= stays;
  if (status != MINI_OK || stays || is_dry_run(self)) return status;
  /* An object store has no folders to remove, and one that is left does no harm. */
  mini_store_try_remove(path->store, path->path);
  return MINI_OK;
}

/* `data/<name>/` holds the blobs of `data/<name>.lance`, and shares its fate. */
static uint8_t marks_of_blobs(const cleaner *self, const char *name) {
  char owner[MINI_MAX_PATH];
  (void)snprintf(owner, sizeof owner, "%s.lance", name);
  const mini_listed *listed = mini_listing_find(&self->listings[DATA], mini_text_bytes(owner));
  return listed ? listed->marks : 0;
}

static bool is_temporary(const char *name) { return strncmp(name, ".tmp", strlen(".tmp")) == 0; }

static bool is_known_kind(folder in, const char *name) {
  if (is_temporary(name)) return true;
  switch (in) {
    case DATA: return ends_with(name, ".lance");
    case DELETIONS: return ends_with(name, ".bin") || ends_with(name, ".arrow");
    case TRANSACTIONS: return ends_with(name, ".txn");
    default: return false;
  }
}

/* Writers name a data file by 16 random bytes, as a UUID or in binary and hexadecimal digits. */
static bool has_random_name(const char *name) {
  size_t digits = strspn(name, "0123456789abcdef-");
  return digits >= 32 && (!name[digits] || name[digits] == '.');
}

static mini_status sweep_item(cleaner *self, folder in, const mini_listed *item) {
  uint8_t marks = in == DATA && item->is_folder ? marks_of_blobs(self, item->name) : item->marks;
  if (marks & NAMED_BY_KEPT) return MINI_OK;
  if (in == DATA && !marks && !has_random_name(item->name) && !is_temporary(item->name))
    return MINI_OK;
  mini_place path;
  MINI_TRY(mini_change_place(&self->change, folder_names[in], &path));
  MINI_TRY(mini_place_append(&path, self->change.err, "/%s", item->name));
  if (!item->is_folder) {
    bool goes = is_known_kind(in, item->name) && is_garbage(self, marks, item->modified_ns);
    return goes ? remove_file(self, path.path, item->size) : MINI_OK;
  }
  bool left = false;
  if (in == DATA) return sweep_tree(self, &path, marks, ".blob", 0, &left);
  bool is_index = in == INDICES && strlen(item->name) == sizeof(mini_uuid) - 1;
  return is_index ? sweep_tree(self, &path, marks, "", MOST_INDEX_DEPTH, &left) : MINI_OK;
}

static mini_status clean(cleaner *self) {
  mini_change *change = &self->change;
  self->tagged = self->doomed = mini_buffer_empty(change->context);
  MINI_TRY(check_no_branches(self));
  for (folder in = 0; in < FOLDERS; in++) {
    MINI_TRY(mini_listing_load(change, folder_names[in], MINI_LIST_DETAILS, &change->arena,
                               &self->listings[in]));
  }
  MINI_TRY(read_tags(self));
  self->now_ns = mini_now_ns();
  MINI_TRY(mark_new_versions(self, true));
  MINI_TRY(remove_versions(self));
  for (folder in = 0; in < FOLDERS; in++) {
    for (size_t i = 0; i < self->listings[in].count; i++)
      MINI_TRY(sweep_item(self, in, &self->listings[in].items[i]));
  }
  return MINI_OK;
}

static mini_status begin(cleaner *self, mini_dataset *dataset, const mini_cleanup_options *given,
                         mini_error *err) {
  mini_cleanup_options *options = &self->options;
  MINI_TRY(mini_versioned_read(given, options, sizeof *options, "mini_cleanup_options", err));
  MINI_TRY(mini_check_flags(options->flags, MINI_CLEANUP_DRY_RUN, "mini_cleanup_options", err));
  mini_change_options common = {.struct_size = sizeof common, .cancel = options->cancel};
  return mini_change_begin_on(&self->change, dataset, &common, err);
}

mini_status mini_dataset_cleanup(mini_dataset *dataset, const mini_cleanup_options *options,
                                 mini_cleanup_report *report, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  cleaner self = {0};
  mini_status status = begin(&self, dataset, options, err);
  if (status == MINI_OK) status = clean(&self);
  if (report) mini_versioned_write(report, &self.report, sizeof self.report);
  mini_buffer_free(&self.tagged);
  mini_buffer_free(&self.doomed);
  mini_change_end(&self.change);
  return mini_error_end(err, status);
}
