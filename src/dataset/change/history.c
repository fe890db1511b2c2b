#include "dataset/change/history.h"

static const char *operation_name(mini_transaction_kind kind) {
  switch (kind) {
    case OPERATION_APPEND: return "appended rows";
    case OPERATION_DELETE: return "deleted rows";
    case OPERATION_OVERWRITE: return "overwrote the dataset";
    case OPERATION_REWRITE: return "compacted the dataset";
    case OPERATION_MERGE: return "added or changed columns";
    case OPERATION_RESTORE: return "restored an older version";
    case OPERATION_UPDATE: return "updated rows";
    case OPERATION_PROJECT: return "dropped or renamed columns";
    default: return "changed the dataset";
  }
}

/* Without a record of a commit, it may have been anything. */
static mini_status unknown_commit(const mini_change *change, uint64_t version,
                                  mini_history *history) {
  history->broken = true;
  return mini_fail(change->err, MINI_CONFLICT,
                   "another writer committed version %" PRIu64
                   " meanwhile, and what it did cannot be told: its record is gone or unknown",
                   version);
}

static mini_status judge_transaction(const mini_change *change, const mini_transaction *ours,
                                     uint64_t version, mini_bytes transaction,
                                     mini_history *history) {
  mini_wire_field theirs = {0};
  for (mini_wire_field field; mini_wire_next(&transaction, &field);) {
    if (field.number >= OPERATION_APPEND) theirs = field;
  }
  mini_transaction_kind kind = (mini_transaction_kind)theirs.number;
  if (theirs.number == 0 || theirs.number > OPERATION_LAST_KNOWN ||
      kind == OPERATION_WRITE_AHEAD_LOG) {
    return unknown_commit(change, version, history);
  }
  bool found = false;
  if (ours->recognise) MINI_TRY(ours->recognise(ours->state, kind, theirs.payload, &found));
  if (found) history->own = version;
  uint32_t bit = 1U << (theirs.number - OPERATION_APPEND);
  if (found || !(ours->conflicts & bit) || (version == 1 && ours->may_follow_create))
    return MINI_OK;
  if (bit & OPERATIONS_REPLACING) history->broken = true;
  return mini_fail(change->err, MINI_CONFLICT,
                   "another writer %s in version %" PRIu64 ", after this change began",
                   operation_name(kind), version);
}

/* Releases of Lance before 11 keep the transaction only in a file of its own. */
static mini_status read_transaction_file(const mini_change *change, mini_bytes name,
                                         mini_buffer *out) {
  if (name.size < 3 || name.size > 255 || memchr(name.data, '/', name.size)) return MINI_NOT_FOUND;
  mini_place place;
  MINI_TRY(mini_change_place(change, "_transactions/", &place));
  MINI_TRY(mini_place_append(&place, change->err, "%.*s", (int)name.size, (const char *)name.data));
  return mini_read_object(place.store, place.path, MINI_SIZE_UNKNOWN,
                          change->repository->max_metadata_bytes, &change->options.cancel, out,
                          change->err);
}

static mini_status judge_manifest(const mini_change *change, const mini_transaction *ours,
                                  const mini_manifest *manifest, mini_history *history) {
  mini_bytes transaction = manifest->transaction;
  mini_buffer file = mini_buffer_empty(change->context);
  mini_status status = MINI_OK;
  if (!transaction.data) {
    status = read_transaction_file(change, manifest->transaction_file, &file);
    transaction = mini_buffer_bytes(&file);
  }
  if (status == MINI_OK)
    status = judge_transaction(change, ours, manifest->version, transaction, history);
  mini_buffer_free(&file);
  return status;
}

static mini_status judge_version(const mini_change *change, const mini_transaction *ours,
                                 const mini_dataset *latest, uint64_t version,
                                 mini_history *history) {
  if (version == latest->manifest.version)
    return judge_manifest(change, ours, &latest->manifest, history);
  mini_version_entry entry = {version, MINI_SIZE_UNKNOWN, 0, latest->entry.inverted};
  mini_buffer file = mini_buffer_empty(change->context);
  mini_arena arena = mini_arena_empty(change->context);
  mini_manifest manifest;
  mini_status status = mini_read_manifest(change->repository, change->root, &entry,
                                          &change->options.cancel, &file, change->err);
  if (status == MINI_OK) {
    status = mini_manifest_parse(mini_buffer_bytes(&file), change->repository->max_metadata_bytes,
                                 &arena, &manifest, change->err);
  }
  if (status == MINI_OK) status = judge_manifest(change, ours, &manifest, history);
  mini_arena_free(&arena);
  mini_buffer_free(&file);
  return status;
}

/* It reads on past a conflict that allows the work to be done again, since a later one may not. */
mini_status mini_history_check(mini_change *change, const mini_transaction *operation,
                               const mini_dataset *latest, mini_history *history) {
  mini_status verdict = MINI_OK;
  mini_error reason;
  while (history->checked < latest->manifest.version && !history->own) {
    uint64_t version = ++history->checked;
    mini_status status = judge_version(change, operation, latest, version, history);
    if (status == MINI_NOT_FOUND) {
      mini_error_clear(change->err);
      status = unknown_commit(change, version, history);
    }
    if (status == MINI_OK) continue;
    if (status != MINI_CONFLICT || history->broken) return status;
    verdict = status;
    reason = *change->err;
    mini_error_clear(change->err);
  }
  if (verdict != MINI_OK) *change->err = reason;
  return verdict;
}
