/* The input is a manifest file, or just its message. It is opened over the files of the golden
 * dataset that it fits best, and read in every way. The result must be an error or valid Arrow, and
 * the store must never be asked for a path that could lead outside it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/error.h"
#include "dataset/manifest.h"
#include "support/watched_store.h"

enum { MEMORY_LIMIT = 64 << 20, MOST_ROWS = 300, PATH_SIZE = 4096 };

static mini_error err;

static bool succeeds(mini_status status) {
  insist(status == MINI_OK || err.message[0], "a failure has a message");
  insist(status >= MINI_OK && status != MINI_NOT_READY && status != MINI_CANCELLED, err.message);
  return status == MINI_OK;
}

static void judge_scan(mini_status status, mini_scan *scan) {
  if (!succeeds(status)) return;
  struct ArrowSchema schema;
  struct ArrowArray batch;
  if (succeeds(mini_scan_schema(scan, &schema, &err))) {
    for (int i = 0; i < 8 && succeeds(mini_scan_next(scan, &batch, &err)) && batch.release; i++) {
      const char *fault = table_fault(&schema, &batch);
      insist(!fault, fault);
      batch.release(&batch);
    }
    schema.release(&schema);
  }
  mini_scan_close(scan);
}

static void read_rows(mini_dataset *dataset, size_t choice) {
  static const char *const lineage[] = {"_row_created_at_version", "_rowoffset", "_rowid"};
  mini_scan *scan = NULL;
  mini_read_options options = MINI_INIT(mini_read_options);
  options.batch_rows = MOST_ROWS;
  options.blobs = (uint32_t)(choice % 3);
  options.flags = MINI_READ_ROW_ID | (choice % 5 ? 0 : MINI_READ_DICTIONARIES);
  mini_status status = mini_dataset_scan(dataset, &options, &scan, &err);
  judge_scan(status, scan);
  options.columns = choice % 2 ? &(mini_columns){.names = lineage, .count = 3} : NULL;
  uint64_t rows[] = {choice % 50, 1};
  status = mini_dataset_take(dataset, (uint32_t)(choice / 2 % 3), rows, 2, &options, &scan, &err);
  judge_scan(status, scan);
  mini_splits splits;
  if (succeeds(mini_dataset_split(dataset, 3, NULL, &splits, &err)))
    insist(splits.count <= 3, "there are no more splits than were asked for");
  mini_splits_free(&splits);
  mini_dataset_entries indices;
  succeeds(mini_dataset_list(dataset, MINI_DATASET_INDICES, NULL, &indices, &err));
  mini_dataset_entries_free(&indices);
}

static void find_dataset(const mini_manifest *manifest, char path[PATH_SIZE]) {
  static const char *const names[] = {"deletions", "stable_ids", "blobs", "formats", "history"};
  for (size_t i = 0; i < MINI_COUNT_OF(names); i++) {
    struct stat found;
    (void)snprintf(path, PATH_SIZE, GOLDEN_DATASETS "/%s/data/%.200s", names[i],
                   manifest->file_count ? manifest->files[0].name : "");
    bool has_file = stat(path, &found) == 0;
    (void)snprintf(path, PATH_SIZE, GOLDEN_DATASETS "/%s", names[i]);
    if (has_file) return;
  }
}

static void open_and_read(mini_context *context, const mini_manifest *manifest) {
  char path[PATH_SIZE];
  find_dataset(manifest, path);
  watched_store watched = {.path = path, .replaced = ".manifest", .replacement = manifest->file};
  if (manifest->file.size % 4) watched.flags = MINI_STORE_LOCAL;
  mini_store store = watched_store_of(&watched);
  mini_checkout checkout = {.struct_size = sizeof checkout, .version = manifest->version};
  mini_dataset_options options = {
      .struct_size = sizeof options, .context = context, .checkout = &checkout};
  mini_dataset *dataset = NULL;
  if (succeeds(mini_dataset_open(&store, &options, &dataset, &err)))
    read_rows(dataset, manifest->file.size / 4);
  mini_dataset_close(dataset);
  insist(watched.open_stores == 0, "the store is closed");
}

/* Mutations seldom keep a length right, so the frame is made for the bytes before the trailer. */
static mini_bytes framed(const uint8_t *data, size_t size) {
  enum { LENGTH_BYTES = 4, TRAILER_BYTES = 16 };
  bool whole = size > LENGTH_BYTES + TRAILER_BYTES && memcmp(data + size - 4, "LANC", 4) == 0;
  size_t total = whole ? size : size + LENGTH_BYTES + TRAILER_BYTES;
  uint8_t *file = must_allocate(total);
  mini_copy(file + (whole ? 0 : LENGTH_BYTES), data, size);
  mini_store32(file + total - 4, mini_load32("LANC"));
  uint64_t position = mini_load64(file + total - TRAILER_BYTES);
  uint64_t end = total - TRAILER_BYTES - LENGTH_BYTES;
  if (position <= end && size % 16) mini_store32(file + position, (uint32_t)(end - position));
  return (mini_bytes){file, total};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.flags = MINI_CONTEXT_NO_REUSE;
  options.memory_limit = MEMORY_LIMIT;
  mini_context *context = NULL;
  insist(mini_context_create(&options, &context, NULL) == MINI_OK, "a context is made");
  mini_bytes file = framed(data, size);
  mini_arena arena = mini_arena_empty(context);
  mini_manifest manifest;
  mini_error_clear(&err);
  if (mini_manifest_parse(file, MEMORY_LIMIT, &arena, &manifest, &err) == MINI_OK)
    open_and_read(context, &manifest);
  mini_arena_free(&arena);
  free((void *)file.data);
  mini_context_release(context);
  return 0;
}
