/* A tag is a small JSON file under `_refs/tags/`, at the top of the dataset for every branch. */
#include <stdio.h>

#include "dataset/change/commit.h"
#include "dataset/change/publish.h"
#include "dataset/refs.h"
#include "io/store_write.h"

static mini_status find_tag(const mini_change *change, const char *name, mini_place *out) {
  if (!name) return mini_fail(change->err, MINI_INVALID_ARGUMENT, "the tag's name is NULL");
  return mini_tag_place(change->repository, name, out, change->err);
}

/* Lance refuses the first kinds of name. It takes the last, but can then list no tag at all. */
static mini_status check_new_name(const char *name, mini_error *err) {
  const char *end = strrchr(name, '.');
  const char *fault = NULL;
  if (name[0] == '.' || (end && !end[1])) fault = "begins or ends with a dot";
  if (end && strcmp(end, ".lock") == 0) fault = "ends with \".lock\"";
  for (const char *c = name; *c; c++) {
    if ((uint8_t)*c >= 0x80) fault = "is not ASCII";
  }
  if (!fault) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "Lance could not read the tag \"%.200s\", which %s",
                   name, fault);
}

static mini_status add_tag(mini_change *change, const mini_dataset *dataset, const char *name) {
  mini_place place;
  MINI_TRY(find_tag(change, name, &place));
  MINI_TRY(check_new_name(name, change->err));
  MINI_TRY(mini_check_still_there(change, dataset));
  /* A branch's name has been checked, and needs no escaping. Lance requires the size. */
  const char *quote = dataset->branch ? "\"" : "";
  char json[MINI_MAX_PATH + 128];
  (void)snprintf(json, sizeof json,
                 "{\"branch\":%s%s%s,\"version\":%" PRIu64 ",\"manifestSize\":%zu}", quote,
                 dataset->branch ? dataset->branch : "null", quote, dataset->manifest.version,
                 dataset->manifest.file.size);
  mini_status status = mini_claim(change, &place, mini_text_bytes(json), false);
  if (status == MINI_ALREADY_EXISTS) {
    mini_error_clear(change->err);
    return mini_fail(change->err, status, "there is a tag \"%.200s\" already", name);
  }
  MINI_TRY(status);
  /* A cleanup that had read the tags by then may have removed the version. */
  if (mini_check_still_there(change, dataset) != MINI_NOT_FOUND) return MINI_OK;
  mini_store_try_remove(place.store, place.path);
  return MINI_NOT_FOUND;
}

static mini_status remove_tag(mini_change *change, const mini_dataset *dataset, const char *name) {
  (void)dataset;
  mini_place place;
  MINI_TRY(find_tag(change, name, &place));
  /* A store need not tell whether what it removes was there. A damaged tag can be removed too. */
  mini_dataset_entry tag;
  mini_status status =
      mini_read_tag(change->repository, name, NULL, &change->arena, &tag, change->err);
  if (status != MINI_OK && status != MINI_CORRUPT) return status;
  mini_error_clear(change->err);
  return mini_store_remove(place.store, place.path, change->err);
}

typedef mini_status tag_work(mini_change *change, const mini_dataset *dataset, const char *name);

static mini_status run(tag_work *work, const mini_dataset *dataset, const char *name,
                       mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_change change = {0};
  mini_status status = mini_change_begin(&change, dataset->repository, dataset->branch, NULL, err);
  if (status == MINI_OK) status = work(&change, dataset, name);
  if (status == MINI_OK) mini_error_clear(err);
  mini_change_end(&change);
  return mini_error_end(err, status);
}

mini_status mini_dataset_tag(mini_dataset *dataset, const char *name, mini_error *err) {
  return run(add_tag, dataset, name, err);
}

mini_status mini_dataset_remove_tag(mini_dataset *dataset, const char *name, mini_error *err) {
  return run(remove_tag, dataset, name, err);
}
