/* Restoring commits an old manifest again, whole, but for the counters that must never fall. */
#include "dataset/change/commit.h"
#include "dataset/change/features.h"

enum { RESTORE_VERSION = 1 };

static mini_status apply(void *state, mini_draft *draft) {
  const mini_dataset *old = state;
  mini_change *change = draft->change;
  /* A cleanup that has removed the manifest has removed its files too. */
  MINI_TRY(mini_check_still_there(change, old));
  if (!draft->latest) return mini_fail(change->err, MINI_NOT_FOUND, "the dataset is gone");
  uint64_t differing = (draft->reader_flags ^ old->manifest.reader_flags) |
                       (draft->writer_flags ^ old->manifest.writer_flags);
  if (differing & (MINI_FEATURE_STABLE_ROW_IDS | MINI_FEATURE_UNIQUE_FIELD_IDS)) {
    return mini_fail(change->err, MINI_UNSUPPORTED,
                     "cannot restore version %" PRIu64
                     ": the dataset has since changed how it gives ids to rows or fields",
                     old->manifest.version);
  }
  uint64_t mixed = draft->reader_flags & MINI_FEATURE_MIXED_FORMATS;
  mini_draft_adopt(draft, &old->manifest);
  mini_draft_set_feature(draft, mixed);
  mini_draft_keep_all(draft, &old->manifest);
  draft->read_version = draft->latest->manifest.version;
  mini_put_uint(&draft->operation, RESTORE_VERSION, old->manifest.version);
  return MINI_OK;
}

static mini_status restore(mini_change *change, mini_dataset *dataset, mini_dataset **out) {
  if (mini_version_is_detached(dataset->manifest.version))
    return mini_fail(change->err, MINI_UNSUPPORTED, "a detached version cannot be restored");
  MINI_TRY(mini_check_changeable(&dataset->manifest, change->err));
  mini_transaction operation = {.kind = OPERATION_RESTORE, .state = dataset, .apply = apply};
  return mini_commit(change, &operation, out);
}

mini_status mini_dataset_restore(mini_dataset *dataset, const mini_change_options *options,
                                 mini_dataset **out, mini_error *err) {
  mini_error spare;
  mini_change change = {0};
  mini_dataset *result = NULL;
  mini_status status = mini_change_begin(&change, dataset->repository, dataset->branch, options,
                                         mini_error_begin(err, &spare));
  if (status == MINI_OK) status = restore(&change, dataset, &result);
  return mini_change_conclude(&change, status, result, out);
}
