/* The snapshots of tests/golden/datasets: see tests/python/make_golden_datasets.py. */
#ifndef MINI_TESTS_GOLDEN_DATASETS_H
#define MINI_TESTS_GOLDEN_DATASETS_H

#include "support/checks.h"
#include "support/watched_store.h"

typedef struct snapshot {
  char name[32];
  char path[4096];
  char branch[32];
  uint64_t version;
  uint64_t rows;
  uint64_t digest;
} snapshot;

/* Reads the next line of snapshots.txt; false at the end. */
static inline bool next_snapshot(FILE *list, snapshot *out) {
  char line[256];
  int used = 0;
  if (!fgets(line, sizeof line, list)) return false;
  assert_int_equal(sscanf(line, "%31s %31s%n", out->name, out->branch, &used), 2);
  char *rest = line + used;
  out->version = strtoull(rest, &rest, 10);
  out->rows = strtoull(rest, &rest, 10);
  out->digest = strtoull(rest, NULL, 16);
  (void)snprintf(out->path, sizeof out->path, GOLDEN_DATASETS "/%s", out->name);
  return true;
}

static inline FILE *open_snapshots(void) {
  FILE *list = fopen(GOLDEN_DATASETS "/snapshots.txt", "r");
  insist(list != NULL, "the golden datasets are there");
  return list;
}

/* The last one that is listed of a dataset, with that version unless it is 0. */
static inline snapshot find_snapshot(const char *name, uint64_t version) {
  FILE *list = open_snapshots();
  snapshot found = {0};
  for (snapshot s; next_snapshot(list, &s);) {
    if (strcmp(s.name, name) == 0 && (!version || s.version == version)) found = s;
  }
  (void)fclose(list);
  assert_true(found.version != 0);
  return found;
}

static inline mini_status open_snapshot(const snapshot *s, watched_store *watched,
                                        mini_context *context, mini_dataset **out,
                                        mini_error *err) {
  watched->path = s->path;
  mini_store store = watched_store_of(watched);
  mini_checkout at = {.struct_size = sizeof at, .version = s->version, .branch = s->branch};
  mini_dataset_options options = {
      .struct_size = sizeof options, .context = context, .checkout = &at};
  return mini_dataset_open(&store, &options, out, err);
}

/* What the digests were taken with. */
static inline mini_read_options snapshot_options(void) {
  return (mini_read_options){.struct_size = sizeof(mini_read_options),
                             .blobs = MINI_BLOBS_AS_BYTES,
                             .flags = MINI_READ_ROW_ID | MINI_READ_ROW_ADDRESS};
}

/* Adds up rows as snapshots.txt does. Start with a zeroed one. */
typedef struct tally {
  const uint64_t *order; /* the position of each row that comes; NULL: scan order */
  uint64_t rows;
  uint64_t digest;
  uint64_t *keys[2]; /* NULL, or room for each row's id and address */
} tally;

/* Releases the batch. */
static inline void tally_batch(tally *t, const struct ArrowSchema *schema,
                               struct ArrowArray *batch) {
  const char *fault = table_fault(schema, batch);
  insist(!fault, fault);
  for (int64_t i = 0; i < batch->length; i++, t->rows++) {
    t->digest +=
        (2 * (t->order ? t->order[t->rows] : t->rows) + 1) * table_digest(schema, batch, i);
    for (int k = 0; k < 2 && t->keys[k]; k++) {
      const struct ArrowArray *column = batch->children[batch->n_children - 2 + k];
      t->keys[k][t->rows] = ((const uint64_t *)column->buffers[1])[column->offset + i];
    }
  }
  batch->release(batch);
}

/* Runs a scan to its end or its first failure, and leaves it open. */
static inline mini_status tally_scan(tally *t, mini_scan *scan, mini_error *err) {
  struct ArrowSchema schema;
  mini_status status = mini_scan_schema(scan, &schema, err);
  if (status != MINI_OK) return status;
  struct ArrowArray batch;
  while ((status = mini_scan_next(scan, &batch, err)) == MINI_OK && batch.release)
    tally_batch(t, &schema, &batch);
  schema.release(&schema);
  return status;
}

static inline bool tally_matches(const tally *t, const snapshot *s) {
  return t->rows == s->rows && t->digest == s->digest;
}

#endif
