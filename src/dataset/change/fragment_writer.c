#include "dataset/change/fragment_writer.h"

#include <stdio.h>

#include "arrow/import.h"
#include "arrow/schema.h"
#include "dataset/order_note.h"
#include "write/writer.h"

/* ---- Slices of a batch ---- */

/* A batch that several files may each have some rows of. Writers release their slices on the thread
 * that calls them, so the count is a plain one. */
typedef struct mini_shared_batch {
  mini_context *context;
  uint64_t references;
  struct ArrowArray array;
} shared_batch;

static void release_batch(shared_batch *batch) {
  if (!batch || --batch->references > 0) return;
  batch->array.release(&batch->array);
  mini_free(batch->context, batch, sizeof *batch);
}

static void release_slice(struct ArrowArray *slice) {
  slice->release = NULL;
  release_batch(slice->private_data);
}

static struct ArrowArray slice_of(shared_batch *batch, mini_range rows) {
  struct ArrowArray slice = batch->array;
  slice.offset += (int64_t)rows.start;
  slice.length = (int64_t)mini_range_size(rows);
  if (slice.null_count > 0) slice.null_count = -1;
  slice.private_data = batch;
  slice.release = release_slice;
  batch->references++;
  return slice;
}

void mini_fragment_writer_drop(mini_fragment_writer *writer) {
  release_batch(writer->batch);
  writer->batch = NULL;
}

mini_status mini_fragment_writer_hold(mini_fragment_writer *writer, struct ArrowArray *batch) {
  mini_change *change = writer->change;
  mini_fragment_writer_drop(writer);
  mini_status status = MINI_OK;
  writer->batch = mini_alloc(change->context, sizeof *writer->batch, &status);
  if (!writer->batch) {
    batch->release(batch);
    return status;
  }
  *writer->batch = (shared_batch){change->context, 1, *batch};
  batch->release = NULL;
  return mini_view_import(writer->schema->written, &writer->batch->array, writer->views,
                          change->err);
}

/* ---- One file ---- */

/* Lance's form: the leading binary digits spread the load on an object store. */
static mini_status choose_name(mini_fragment_writer *writer) {
  uint8_t bytes[16];
  MINI_TRY(mini_random(bytes, sizeof bytes, writer->change->err));
  char *at = writer->name;
  for (size_t bit = 0; bit < 24; bit++) *at++ = mini_bit(bytes, bit) ? '1' : '0';
  for (size_t i = 3; i < sizeof bytes; i++) at += snprintf(at, 3, "%02x", bytes[i]);
  memcpy(at, ".lance", sizeof ".lance");
  if (writer->schema->keeps_order)
    memcpy(at + sizeof ".lance" - sizeof MINI_ORDER_MARK, MINI_ORDER_MARK, sizeof MINI_ORDER_MARK);
  return MINI_OK;
}

static mini_status open_file(mini_fragment_writer *writer) {
  mini_change *change = writer->change;
  MINI_TRY(choose_name(writer));
  char path[sizeof "data/" + sizeof writer->name];
  (void)snprintf(path, sizeof path, "data/%s", writer->name);
  mini_sink sink;
  MINI_TRY(mini_change_create(change, path, &sink));
  mini_writer_options options = change->files;
  options.format = writer->schema->format;
  return mini_writer_open(&sink, &writer->exported, &options, &writer->file, change->err);
}

/* A file's writer may store a packed struct the ordinary way, which a dataset reads as nulls. */
static mini_status check_layout(const mini_field *wanted, const mini_field *stored,
                                mini_error *err) {
  if (wanted->storage == MINI_STORED_PACKED && stored->storage != MINI_STORED_PACKED) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "field \"%s\" is a packed struct, which cannot hold these values: its members "
                     "may not be null, and in version 2.1 must have a fixed width",
                     mini_field_path(wanted).text);
  }
  if (wanted->parent && wanted->storage != MINI_STORED_NESTED) return MINI_OK;
  if (stored->storage != MINI_STORED_NESTED || stored->child_count != wanted->child_count) {
    return mini_fail(err, MINI_UNSUPPORTED, "field \"%s\" cannot be stored as the dataset has it",
                     mini_field_path(wanted).text);
  }
  for (uint32_t i = 0; i < wanted->child_count; i++)
    MINI_TRY(check_layout(&wanted->children[i], &stored->children[i], err));
  return MINI_OK;
}

static void put_column_ids(mini_packer *to, const mini_field *field) {
  if (field->parent && mini_field_is_leaf(field)) {
    mini_put_packed(to, (uint64_t)field->id);
    return;
  }
  for (uint32_t i = 0; i < field->child_count; i++) put_column_ids(to, &field->children[i]);
}

static mini_status record_file(mini_fragment_writer *writer) {
  mini_writer_info info = MINI_INIT(mini_writer_info);
  mini_writer_describe(writer->file, &info);
  mini_packer file = mini_packer_empty(writer->change->context);
  mini_put_text(&file, DATA_FILE_PATH, writer->name);
  size_t begun = mini_put_begin(&file, DATA_FILE_FIELDS);
  put_column_ids(&file, writer->schema->written);
  mini_put_end(&file, begun);
  begun = mini_put_begin(&file, DATA_FILE_COLUMNS);
  for (uint32_t i = 0; i < info.columns; i++) mini_put_packed(&file, i);
  mini_put_end(&file, begun);
  mini_put_uint(&file, DATA_FILE_MAJOR, writer->schema->format / 100);
  mini_put_uint(&file, DATA_FILE_MINOR, writer->schema->format % 100);
  mini_put_uint(&file, DATA_FILE_SIZE, info.written_bytes);
  mini_new_fragment fragment = {.rows = info.rows};
  MINI_TRY(mini_packer_keep(&file, &writer->change->arena, &fragment.file));
  return mini_buffer_append(&writer->finished, &fragment, sizeof fragment);
}

mini_status mini_fragment_writer_end_file(mini_fragment_writer *writer) {
  if (!writer->file) return MINI_OK;
  mini_error *err = writer->change->err;
  MINI_TRY(mini_writer_finish(writer->file, err));
  MINI_TRY(check_layout(writer->schema->written, writer->file->schema, err));
  MINI_TRY(record_file(writer));
  mini_writer_close(writer->file);
  writer->file = NULL;
  writer->rows = 0;
  mini_key_budget_reset(&writer->keys);
  return MINI_OK;
}

/* ---- Rows ---- */

mini_status mini_fragment_writer_put(mini_fragment_writer *writer, mini_range rows) {
  assert(rows.start < rows.stop && rows.stop <= writer->views->length);
  if (!writer->file) MINI_TRY(open_file(writer));
  struct ArrowArray slice = slice_of(writer->batch, rows);
  mini_status status = mini_writer_write(writer->file, &slice, NULL, writer->change->err);
  if (status == MINI_INVALID_ARGUMENT && mini_fragments_written(writer) > 0) {
    mini_error_locate(writer->change->err, status, "in new fragment %zu, counting from 0",
                      mini_fragments_written(writer));
  }
  writer->rows += mini_range_size(rows);
  return status;
}

/* Ends the file if the current batch's dictionaries do not fit in it. They always fit a new one. */
static mini_status make_room_for_keys(mini_fragment_writer *writer) {
  const mini_field *full = NULL;
  MINI_TRY(mini_key_budget_add(&writer->keys, writer->views, &full, writer->change->err));
  if (!full) return MINI_OK;
  MINI_TRY(mini_fragment_writer_end_file(writer));
  return mini_key_budget_add(&writer->keys, writer->views, &full, writer->change->err);
}

mini_status mini_fragment_writer_put_all(mini_fragment_writer *writer) {
  uint64_t most = writer->change->options.max_rows_per_file;
  for (mini_range rows = {0, 0}; rows.stop < writer->views->length; rows.start = rows.stop) {
    MINI_TRY(make_room_for_keys(writer));
    rows.stop = mini_min(writer->views->length, rows.start + (most - writer->rows));
    MINI_TRY(mini_fragment_writer_put(writer, rows));
    if (writer->rows == most) MINI_TRY(mini_fragment_writer_end_file(writer));
  }
  mini_fragment_writer_drop(writer);
  return MINI_OK;
}

mini_status mini_fragment_writer_consume(void *writer, struct ArrowArray *batch) {
  MINI_TRY(mini_fragment_writer_hold(writer, batch));
  return mini_fragment_writer_put_all(writer);
}

/* ---- The writer ---- */

mini_status mini_fragment_writer_init(mini_fragment_writer *writer, mini_change *change,
                                      const mini_data_schema *schema) {
  writer->change = change;
  writer->schema = schema;
  writer->finished = mini_buffer_empty(change->context);
  writer->views = mini_arena_array(&change->arena, schema->written->node_count, sizeof(mini_view));
  if (!writer->views) return mini_arena_failure(&change->arena);
  MINI_TRY(mini_key_budget_init(&writer->keys, schema->written, &change->arena));
  return mini_schema_export_stored(change->context, schema->written, &writer->exported);
}

void mini_fragment_writer_free(mini_fragment_writer *writer) {
  mini_writer_close(writer->file);
  mini_fragment_writer_drop(writer);
  if (writer->exported.release) writer->exported.release(&writer->exported);
  mini_key_budget_free(&writer->keys);
  mini_buffer_free(&writer->finished);
  *writer = (mini_fragment_writer){0};
}
