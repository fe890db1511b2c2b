#define _DEFAULT_SOURCE /* nanosleep */
#include "dataset/change/publish.h"

#include <stdio.h>
#include <time.h>

#include "io/store_write.h"

enum {
  MOST_SENDS = 3,             /* of one object whose fate is unknown */
  RESEND_PAUSE_NS = 10000000, /* times the sends so far; a store has retries of its own */
  CANCEL_PERIOD_NS = 20000000
};

mini_status mini_pause(uint64_t nanoseconds, const mini_cancel *cancel) {
  for (uint64_t step = 0; nanoseconds > 0; nanoseconds -= step) {
    if (cancel) MINI_TRY(mini_check_cancel(cancel));
    step = mini_min(nanoseconds, CANCEL_PERIOD_NS);
    (void)nanosleep(&(struct timespec){.tv_nsec = (long)step}, NULL);
  }
  return MINI_OK;
}

/* ---- Claiming a name ---- */

/* MINI_OK if the object holds `bytes`, MINI_ALREADY_EXISTS if others, or why it cannot be read. */
static mini_status read_back(const mini_change *change, const mini_place *place, mini_bytes bytes) {
  mini_error ignored;
  mini_error_clear(&ignored);
  mini_buffer found = mini_buffer_empty(change->context);
  mini_status status = mini_read_object(place->store, place->path, MINI_SIZE_UNKNOWN, bytes.size,
                                        NULL, &found, &ignored);
  bool differs = status == MINI_OK && !mini_bytes_equal(mini_buffer_bytes(&found), bytes);
  mini_buffer_free(&found);
  return differs || status == MINI_LIMIT ? MINI_ALREADY_EXISTS : status;
}

/* A request whose reply was lost may have landed, or may yet. And a store that sends it again by
 * itself collides with its own first try, so even "already exists" may mean success. Hence the
 * object is read back. While it is absent the same bytes are sent again: moving on to another name
 * could commit the change twice. */
mini_status mini_claim(const mini_change *change, const mini_place *place, mini_bytes bytes,
                       bool unique) {
  mini_error *err = change->err;
  bool local = place->store->host.flags & MINI_STORE_LOCAL;
  for (uint64_t sends = 0; sends < MOST_SENDS; sends++) {
    (void)mini_pause(sends * RESEND_PAUSE_NS, NULL);
    mini_error_clear(err);
    bool sent = false;
    mini_status status =
        mini_store_put(place->store, place->path, bytes, MINI_CREATE_IF_ABSENT, &sent, err);
    if (status == MINI_OK) return MINI_OK;
    bool taken = status == MINI_ALREADY_EXISTS;
    bool unknown = status == MINI_OUTCOME_UNKNOWN;
    if (sends == 0 && (taken ? !unique : !sent && !unknown)) return status;
    if (local && unknown && err->system_error) break; /* it is there, but could not be synced */

    mini_status found = read_back(change, place, bytes);
    if (found == MINI_OK) mini_error_clear(err);
    if (found == MINI_OK || found == MINI_ALREADY_EXISTS) return found;
    if (found != MINI_NOT_FOUND) continue;
    if (taken) break; /* a cleanup has removed it, whoever's it was */
    if (local && !unknown && sends == 0) return status; /* a system call leaves nothing in flight */
  }
  return MINI_OUTCOME_UNKNOWN;
}

/* ---- After the claim ---- */

/* Lance trusts the hint in place of a listing. After a cleanup, a stale one makes it commit to a
 * freed name, and lose its rows. */
mini_status mini_update_hint(const mini_change *change, uint64_t version, uint64_t flags) {
  char text[40];
  int size = snprintf(text, sizeof text, "{\"version\":%" PRIu64 "}", version);
  mini_place place;
  MINI_TRY(mini_change_place(change, "_versions/latest_version_hint.json", &place));
  bool sent = false;
  mini_bytes bytes = {(const uint8_t *)text, (size_t)size};
  if (mini_store_put(place.store, place.path, bytes, flags, &sent, change->err) == MINI_OK)
    return MINI_OK;
  mini_error_clear(change->err);
  return mini_store_remove(place.store, place.path, change->err);
}

static bool contains(mini_bytes bytes, const char *text) {
  size_t size = strlen(text);
  for (size_t at = 0; at + size <= bytes.size; at++) {
    if (bytes.data[at] == (uint8_t)*text && memcmp(bytes.data + at, text, size) == 0) return true;
  }
  return false;
}

/* Whether a later manifest names the change's last data file, and so was built on ours. */
static bool descends_from(const mini_change *change, const mini_dataset *ours,
                          const mini_version_entry *later) {
  if (change->report.fragments_added == 0) return false;
  const char *name = ours->manifest.files[ours->manifest.file_count - 1].name;
  mini_buffer file = mini_buffer_empty(change->context);
  bool named = mini_read_manifest(change->repository, change->root, later, NULL, &file,
                                  change->err) == MINI_OK &&
               contains(mini_buffer_bytes(&file), name);
  mini_buffer_free(&file);
  return named;
}

/* If this writer stalled while others committed twice and cleaned up, the name that it claimed was
 * a freed one, and its version is outside the history. A cleanup removes the oldest first, so the
 * signs are a missing predecessor, or a later manifest that is older than ours. */
static mini_status judge_successor(const mini_change *change, const mini_dataset *ours,
                                   const mini_version_entry *entries, size_t count) {
  uint64_t version = ours->manifest.version;
  size_t next = 0;
  bool has_predecessor = version == 1;
  int64_t written_ns = 0;
  for (; next < count && entries[next].version <= version; next++) {
    if (entries[next].version == version - 1) has_predecessor = true;
    if (entries[next].version == version) written_ns = entries[next].modified_ns;
  }
  if (next == count) return MINI_OK;
  bool is_older = entries[next].modified_ns != 0 && entries[next].modified_ns < written_ns;
  if ((has_predecessor && !is_older) || descends_from(change, ours, &entries[next])) return MINI_OK;
  mini_error_clear(change->err);
  return mini_fail(change->err, is_older ? MINI_CONFLICT : MINI_OUTCOME_UNKNOWN,
                   "other writers committed and cleaned up while version %" PRIu64
                   " was being written, and %s",
                   version, is_older ? "passed it by" : "may have passed it by");
}

/* The commit stands even if the store now fails. */
static mini_status confirm(const mini_change *change, const mini_dataset *ours) {
  (void)mini_update_hint(change, ours->manifest.version, MINI_CREATE_NO_SYNC);
  mini_error_clear(change->err);
  mini_version_entry latest;
  if (mini_find_latest(change->repository, change->root, NULL, &latest, change->err) != MINI_OK ||
      latest.version <= ours->manifest.version) {
    return MINI_OK;
  }
  (void)mini_update_hint(change, latest.version, MINI_CREATE_NO_SYNC); /* ours may have undone it */
  mini_error_clear(change->err);
  mini_buffer entries = mini_buffer_empty(change->context);
  mini_status status = MINI_OK;
  if (mini_list_versions(change->repository, change->root, MINI_LIST_DETAILS, NULL, &entries,
                         change->err) == MINI_OK) {
    status = judge_successor(change, ours, (const mini_version_entry *)(void *)entries.data,
                             entries.size / sizeof(mini_version_entry));
  }
  mini_buffer_free(&entries);
  return status;
}

mini_status mini_publish(mini_change *change, const mini_dataset *next) {
  mini_place place;
  MINI_TRY(
      mini_manifest_place(change->repository, change->root, &next->entry, &place, change->err));
  MINI_TRY(mini_check_cancel(&change->options.cancel));
  mini_status status = mini_claim(change, &place, next->manifest.file, true);
  if (status != MINI_OK && status != MINI_OUTCOME_UNKNOWN) return status;
  mini_change_keep_files(change);
  change->report.version = next->manifest.version;
  if (status == MINI_OK) status = confirm(change, next);
  if (status == MINI_OK) mini_error_clear(change->err);
  if (status == MINI_CONFLICT) mini_store_try_remove(place.store, place.path);
  return status;
}
