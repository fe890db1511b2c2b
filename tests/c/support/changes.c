#include "support/changes.h"

#include <stdlib.h>
#include <string.h>

/* ---- Rows ---- */

static int give_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  table_schema(((keyed_rows *)stream->private_data)->description, out);
  return 0;
}

static int give_batch(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  keyed_rows *rows = stream->private_data;
  mini_range *keys = &rows->keys;
  out->release = NULL;
  if (keys->start == keys->stop) return 0;
  struct ArrowSchema schema;
  table_schema(rows->description, &schema);
  table_batch(&schema, (int64_t)(keys->stop - keys->start), &(dice){.seed = keys->stop}, out);
  schema.release(&schema);
  const struct ArrowArray *column = out->children[0];
  uint8_t *at = (uint8_t *)column->buffers[1] + 8 * (column->offset + out->offset);
  for (; keys->start < keys->stop; keys->start++, at += 8) memcpy(at, &keys->start, 8);
  return 0;
}

static void end_stream(struct ArrowArrayStream *stream) { stream->release = NULL; }

struct ArrowArrayStream *keyed_stream(keyed_rows *rows, const char *description, mini_range keys) {
  *rows = (keyed_rows){{give_schema, give_batch, NULL, end_stream, rows}, description, keys};
  return &rows->stream;
}

/* ---- Changes ---- */

site site_of(memory_store *store, mini_context *context, mini_error *err) {
  return (site){store, context, {sizeof(mini_change_options), .max_rows_per_file = 20}, err};
}

static mini_dataset_options open_options(const site *at) {
  return (mini_dataset_options){sizeof(mini_dataset_options), .context = at->context};
}

mini_status site_open(const site *at, uint64_t version, mini_dataset **out) {
  mini_store store = memory_store_of(at->store);
  mini_dataset_options options = open_options(at);
  options.checkout = &(mini_checkout){sizeof(mini_checkout), .version = version};
  return mini_dataset_open(&store, &options, out, at->err);
}

static mini_status hand_back(const site *at, mini_dataset_writer *writer, uint64_t task,
                             mini_bytes *receipt) {
  mini_status status = mini_dataset_writer_finish(writer, task, receipt, at->err);
  if (status == MINI_OK)
    receipt->data = memcpy(must_allocate(receipt->size), receipt->data, receipt->size);
  return status;
}

mini_status site_write(const site *at, uint32_t mode, mini_range keys, uint64_t task,
                       mini_bytes *receipt) {
  mini_store store = memory_store_of(at->store);
  mini_dataset_options options = open_options(at);
  struct ArrowSchema schema;
  table_schema(KEYED_COLUMNS, &schema);
  mini_dataset_writer *writer = NULL;
  mini_status status =
      mini_dataset_writer_open(&store, &options, mode, &schema, &at->options, &writer, at->err);
  schema.release(&schema);
  keyed_rows rows;
  if (status == MINI_OK) {
    status =
        mini_dataset_writer_write_stream(writer, keyed_stream(&rows, KEYED_COLUMNS, keys), at->err);
  }
  if (status == MINI_OK) {
    status = receipt ? hand_back(at, writer, task, receipt)
                     : mini_dataset_writer_commit(writer, NULL, at->err);
  }
  mini_dataset_writer_close(writer);
  return status;
}

mini_status site_commit(const site *at, const mini_bytes *receipts, size_t count) {
  mini_store store = memory_store_of(at->store);
  mini_dataset_options options = open_options(at);
  return mini_dataset_commit_receipts(&store, &options, receipts, count, &at->options, NULL,
                                      at->err);
}

mini_status site_delete(const site *at, mini_dataset *dataset, const char *filter) {
  mini_filter *parsed = NULL;
  insist(mini_filter_parse(NULL, filter, 0, &parsed, NULL) == MINI_OK, "the filter is bad");
  mini_status status = mini_dataset_delete(dataset, parsed, &at->options, NULL, at->err);
  mini_filter_release(parsed);
  return status;
}

mini_status site_upsert(const site *at, mini_dataset *dataset, mini_range keys) {
  keyed_rows rows;
  return mini_dataset_upsert(dataset, keyed_stream(&rows, KEYED_COLUMNS, keys),
                             (const char *[]){"key"}, 1, &at->options, NULL, at->err);
}

mini_status site_clean(const site *at, mini_dataset *dataset) {
  mini_cleanup_options options = {sizeof options, .older_than_seconds = &(uint64_t){0}};
  return mini_dataset_cleanup(dataset, &options, NULL, at->err);
}

/* ---- Contents ---- */

static contents read_version(const site *at, uint64_t version) {
  mini_dataset *dataset = NULL;
  insist(site_open(at, version, &dataset) == MINI_OK, at->err->message);
  mini_dataset_info info = MINI_INIT(mini_dataset_info);
  mini_dataset_describe(dataset, &info);
  mini_read_options options = {sizeof options, .flags = info.stable_row_ids ? MINI_READ_ROW_ID : 0};
  mini_scan *scan = NULL;
  struct ArrowSchema schema;
  insist(mini_dataset_scan(dataset, &options, &scan, at->err) == MINI_OK, at->err->message);
  insist(mini_scan_schema(scan, &schema, at->err) == MINI_OK, at->err->message);
  contents found = {.version = version};
  for (int64_t i = 0; i < schema.n_children; i++) {
    for (const char *c = schema.children[i]->name; *c; c++)
      found.digest = 131 * found.digest + (uint8_t)*c;
  }
  for (struct ArrowArray batch;; batch.release(&batch)) {
    insist(mini_scan_next(scan, &batch, at->err) == MINI_OK, at->err->message);
    if (!batch.release) break;
    for (int64_t i = 0; i < batch.length; i++) found.digest += table_digest(&schema, &batch, i);
    found.rows += (uint64_t)batch.length;
  }
  insist(found.rows == info.rows, "the manifest counts other rows than a scan gives");
  schema.release(&schema);
  mini_scan_close(scan);
  mini_dataset_close(dataset);
  return found;
}

contents contents_of(memory_store *store) {
  mini_error err;
  site at = site_of(store, NULL, &err);
  contents found = {0};
  mini_dataset *dataset = NULL;
  mini_status status = site_open(&at, 0, &dataset);
  if (status == MINI_NOT_FOUND) return found;
  insist(status == MINI_OK, err.message);
  mini_dataset_entries versions;
  status = mini_dataset_list(dataset, MINI_DATASET_VERSIONS, NULL, &versions, &err);
  insist(status == MINI_OK, err.message);
  for (size_t i = 0; i < versions.count; i++) found = read_version(&at, versions.items[i]->version);
  mini_dataset_entries_free(&versions);
  mini_dataset_close(dataset);
  return found;
}
