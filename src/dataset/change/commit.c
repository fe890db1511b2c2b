/* A commit is optimistic. Each attempt:
 *
 *   1. lists the versions and opens the latest, L. It never just tries the name after the version
 *      that it read, which a cleanup may have freed;
 *   2. judges the commits that it has not seen yet, by their transactions (history.c);
 *   3. has the operation edit a copy of L's manifest, which also checks what it relies on;
 *   4. writes the transaction, and opens the new manifest from memory, so that nothing which could
 *      fail is left for afterwards;
 *   5. creates that manifest under the name of L + 1 only if it is free (publish.c).
 *
 * If the name is taken, it waits a random time and starts again. Data files serve every attempt. */
#include "dataset/change/commit.h"

#include <stdio.h>

#include "dataset/change/features.h"
#include "dataset/change/history.h"
#include "dataset/change/order_check.h"
#include "dataset/change/publish.h"

/* A loser waits up to the time that its attempt took, doubled for each loss up to this many times:
 * enough to spread dozens of writers out, and not so much that a loser starves behind them. */
enum { MOST_DOUBLINGS = 4, LEAST_WAIT_NS = 1000000, MOST_WAIT_NS = 2000000000 };

/* ---- The latest version ---- */

/* `*same` tells whether the file is that of `known`. A dataset that is removed and made again uses
 * the same names, so only the bytes can tell. */
static mini_status read_version(const mini_change *change, const mini_version_entry *entry,
                                const mini_dataset *known, mini_buffer *file, bool *same) {
  MINI_TRY(mini_read_manifest(change->repository, change->root, entry, &change->options.cancel,
                              file, change->err));
  *same = known && mini_bytes_equal(mini_buffer_bytes(file), known->manifest.file);
  return MINI_OK;
}

static mini_status open_version(mini_change *change, const mini_version_entry *entry,
                                mini_dataset *known, mini_dataset **out) {
  mini_buffer file = mini_buffer_empty(change->repository->context);
  bool same = false;
  mini_status status = read_version(change, entry, known, &file, &same);
  if (same) *out = mini_dataset_retain(known);
  if (status == MINI_OK && !same) {
    status = mini_dataset_from_manifest(change->repository, change->branch, entry, &file,
                                        &change->options.cancel, out, change->err);
  }
  mini_buffer_free(&file);
  return status;
}

mini_status mini_open_latest(mini_change *change, mini_dataset *known, mini_dataset **out) {
  *out = NULL;
  mini_version_entry entry = {0};
  mini_status status = MINI_NOT_FOUND;
  /* A cleanup may remove the version that was listed, once there is a newer one. */
  for (uint64_t missing = 0; status == MINI_NOT_FOUND; missing = entry.version) {
    mini_status listed = mini_find_latest(change->repository, change->root, &change->options.cancel,
                                          &entry, change->err);
    if (listed == MINI_OK && entry.version <= missing) return status;
    if (listed != MINI_OK && (listed != MINI_NOT_FOUND || change->branch)) return listed;
    mini_error_clear(change->err);
    if (listed == MINI_NOT_FOUND) return MINI_OK;
    status = open_version(change, &entry, known, out);
  }
  if (status == MINI_OK) status = mini_check_changeable(&(*out)->manifest, change->err);
  if (status == MINI_OK) return MINI_OK;
  mini_dataset_close(*out);
  *out = NULL;
  return status;
}

/* `*gone` and `*replaced` tell how the store differs from an open version. */
static mini_status look_for(mini_change *change, const mini_dataset *dataset, bool *gone,
                            bool *replaced) {
  mini_version_entry entry = dataset->entry;
  entry.size = MINI_SIZE_UNKNOWN;
  mini_buffer file = mini_buffer_empty(change->context);
  bool same = false;
  mini_status status = read_version(change, &entry, dataset, &file, &same);
  mini_buffer_free(&file);
  *gone = status == MINI_NOT_FOUND;
  *replaced = status == MINI_OK && !same;
  if (*gone) mini_error_clear(change->err);
  return *gone ? MINI_OK : status;
}

mini_status mini_check_still_there(mini_change *change, const mini_dataset *dataset) {
  bool gone = false;
  bool replaced = false;
  MINI_TRY(look_for(change, dataset, &gone, &replaced));
  if (!gone && !replaced) return MINI_OK;
  return mini_fail(change->err, MINI_NOT_FOUND,
                   "version %" PRIu64 " has been removed since it was opened",
                   dataset->manifest.version);
}

/* ---- One attempt ---- */

typedef struct committer {
  mini_change *change;
  const mini_transaction *operation;
  mini_dataset *latest;
  mini_history history;
  mini_uuid uuid; /* of this attempt */
  bool lost;      /* another writer took the name */
} committer;

static mini_status check_same_dataset(committer *self) {
  const mini_dataset *base = self->operation->base;
  uint64_t latest = self->latest ? self->latest->manifest.version : 0;
  bool gone = false;
  bool replaced = latest < self->history.checked;
  if (base && base != self->latest && !replaced && self->history.checked == base->manifest.version)
    MINI_TRY(look_for(self->change, base, &gone, &replaced));
  if (!replaced) return MINI_OK;
  self->history.broken = true;
  return mini_fail(self->change->err, MINI_CONFLICT,
                   "the dataset has been removed or made anew since this change began");
}

static mini_status catch_up(committer *self) {
  mini_dataset *before = self->latest;
  mini_status status =
      mini_open_latest(self->change, before ? before : self->operation->base, &self->latest);
  mini_dataset_close(before);
  MINI_TRY(status);
  MINI_TRY(check_same_dataset(self));
  if (!self->latest || !self->operation->conflicts) return MINI_OK;
  return mini_history_check(self->change, self->operation, self->latest, &self->history);
}

static mini_status choose_uuid(committer *self) {
  uint8_t bytes[16];
  MINI_TRY(mini_random(bytes, sizeof bytes, self->change->err));
  bytes[6] = (uint8_t)((bytes[6] & 0x0f) | 0x40); /* version 4 of RFC 9562: random */
  bytes[8] = (uint8_t)((bytes[8] & 0x3f) | 0x80);
  self->uuid = mini_uuid_text(bytes);
  return MINI_OK;
}

static void put_transaction(mini_packer *to, const committer *self, const mini_draft *draft) {
  if (draft->read_version) mini_put_uint(to, TRANSACTION_READ_VERSION, draft->read_version);
  mini_put_text(to, TRANSACTION_UUID, self->uuid.text);
  const char *message = self->change->options.message;
  if (message) mini_put_pair(to, TRANSACTION_PROPERTIES, MINI_KEY_COMMIT_MESSAGE, message);
  size_t begun = mini_put_begin(to, draft->kind);
  mini_put_all(to, &draft->operation);
  mini_put_end(to, begun);
}

static mini_status open_draft(const committer *self, const mini_draft *draft,
                              mini_bytes transaction, const char *name, mini_dataset **out) {
  mini_change *change = self->change;
  mini_packer file = mini_packer_empty(change->repository->context);
  mini_draft_serialize(draft, transaction, name, &file);
  mini_version_entry entry = {.version = draft->version,
                              .size = file.buffer.size,
                              .inverted = !self->latest || self->latest->entry.inverted};
  mini_status status = file.status;
  if (status == MINI_OK) {
    status = mini_dataset_from_manifest(change->repository, change->branch, &entry, &file.buffer,
                                        &change->options.cancel, out, change->err);
  }
  mini_packer_free(&file);
  return status;
}

/* The transaction is written twice: Lance now reads it from the manifest, and once from its file.
 */
static mini_status write_draft(committer *self, const mini_draft *draft, mini_dataset **out) {
  static const char folder[] = "_transactions/";
  mini_change *change = self->change;
  MINI_TRY(choose_uuid(self));
  char path[96];
  (void)snprintf(path, sizeof path, "%s%" PRIu64 "-%s.txn", folder, draft->read_version,
                 self->uuid.text);
  mini_packer transaction = mini_packer_empty(change->context);
  put_transaction(&transaction, self, draft);
  mini_bytes bytes = mini_packer_view(&transaction);
  mini_status status = transaction.status;
  if (status == MINI_OK) status = open_draft(self, draft, bytes, path + strlen(folder), out);
  if (status == MINI_OK) status = mini_check_orders(change, *out, self->operation->fresh_fragments);
  if (status == MINI_OK) status = mini_change_put(change, path, bytes);
  mini_packer_free(&transaction);
  MINI_TRY(status);
  status = mini_publish(change, *out);
  self->lost = status == MINI_ALREADY_EXISTS;
  self->history.broken = status == MINI_CONFLICT;
  if (self->lost) mini_change_discard(change, path);
  return status;
}

static mini_status attempt(committer *self, mini_dataset **out) {
  mini_change *change = self->change;
  change->attempts++;
  change->report = (mini_change_report){0};
  self->lost = false;
  MINI_TRY(catch_up(self));
  if (self->history.own) {
    change->report.version = self->history.own;
    *out = mini_dataset_retain(self->latest);
    return MINI_OK;
  }
  mini_draft draft;
  mini_draft_begin(&draft, change, self->latest);
  draft.kind = self->operation->kind;
  draft.read_version = self->operation->read_version;
  mini_status status = self->operation->apply(self->operation->state, &draft);
  if (status == MINI_OK) status = write_draft(self, &draft, out);
  mini_draft_free(&draft);
  if (status == MINI_OK) return MINI_OK;
  mini_dataset_close(*out);
  *out = NULL;
  return status;
}

/* ---- All attempts ---- */

static mini_status back_off(const mini_change *change, int64_t took_ns) {
  if (change->attempts >= change->options.max_attempts) {
    return mini_fail(change->err, MINI_CONFLICT,
                     "other writers came first in each of %" PRIu32 " attempts at a commit",
                     change->attempts);
  }
  mini_error_clear(change->err);
  uint64_t slot = took_ns > LEAST_WAIT_NS ? (uint64_t)took_ns : LEAST_WAIT_NS;
  uint64_t most = mini_mul(slot, 1U << mini_min(change->attempts - 1, MOST_DOUBLINGS));
  uint64_t random = 0;
  MINI_TRY(mini_random(&random, sizeof random, change->err));
  return mini_pause(random % mini_min(most, MOST_WAIT_NS), &change->options.cancel);
}

mini_status mini_commit(mini_change *change, const mini_transaction *operation,
                        mini_dataset **out) {
  committer self = {
      .change = change, .operation = operation, .history = {.checked = operation->read_version}};
  mini_status status = MINI_OK;
  *out = NULL;
  do {
    int64_t start_ns = mini_now_ns();
    status = attempt(&self, out);
    if (self.lost) status = back_off(change, mini_now_ns() - start_ns);
  } while (self.lost && status == MINI_OK);

  if (status == MINI_OUTCOME_UNKNOWN) {
    mini_error_locate(change->err, status,
                      "it is not known whether version %" PRIu64 " (transaction %s) was committed",
                      change->report.version, self.uuid.text);
  }
  if (status == MINI_CONFLICT && operation->redo_from && !self.history.broken &&
      change->attempts < change->options.max_attempts) {
    *operation->redo_from = mini_dataset_retain(self.latest);
  }
  mini_dataset_close(self.latest);
  return status;
}
