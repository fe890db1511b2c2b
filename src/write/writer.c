/* The calls on an open writer. */
#include "write/writer.h"

#include "arrow/original.h"
#include "arrow/stream_input.h"
#include "base/error.h"
#include "base/versioned.h"
#include "kernels/crc32c.h"
#include "kernels/utf8.h"
#include "meta/schema.h"
#include "stats/statistics.h"

enum { FILE_ALIGN = 64, TAIL_BYTES_PER_FIELD = 128 };

/* Each call works on the writer's own error, which stays as the first failure left it. */
static mini_status begin(mini_writer *writer) {
  if (writer->failure != MINI_OK) return writer->failure;
  mini_error_clear(&writer->error);
  if (!writer->statistics) return mini_check_cancel(&writer->options.cancel);
  return mini_fail(&writer->error, MINI_INVALID_ARGUMENT, "the file is already finished");
}

static mini_status end(mini_writer *writer, mini_status status, mini_error *err) {
  if (status == MINI_OK) {
    if (err) mini_error_clear(err);
    return MINI_OK;
  }
  writer->failure = mini_error_end(&writer->error, status);
  mini_pending_free(&writer->pending);
  if (err) *err = writer->error;
  return status;
}

/* A packed struct whose children hold nulls is stored the ordinary way, if that is not too late. */
static mini_status check_last_batch(mini_writer *writer) {
  for (;;) {
    const mini_field *packed = NULL;
    mini_status status = mini_pending_check(&writer->pending, &packed, &writer->error);
    if (!packed || writer->encoded_rows) return status;
    mini_error_clear(&writer->error);
    mini_field *own = &packed->parent->children[packed - packed->parent->children];
    MINI_TRY(
        mini_writer_set_columns(writer, mini_schema_unpack(writer->schema, own), &writer->error));
  }
}

static bool is_full(const mini_writer *writer) {
  const mini_write_sizes *sizes = &writer->sizes;
  if (writer->pending.immutable &&
      mini_are_few_large_rows(sizes, writer->pending.rows, writer->pending.bytes))
    return false;
  return writer->pending.bytes >= mini_bytes_beside_dictionaries(sizes->buffer,
                                                                 sizes->largest_buffer,
                                                                 writer->pending.dictionary_bytes);
}

/* A mini_cast_consumer: `batch` has the stored types. */
static mini_status write_stored(void *state, struct ArrowArray *batch) {
  mini_writer *writer = state;
  mini_error *err = &writer->error;
  uint64_t first_row = writer->encoded_rows + writer->pending.rows;
  MINI_TRY(mini_pending_borrow(&writer->pending, batch, err));
  mini_status status = check_last_batch(writer);
  if (status == MINI_OK) status = mini_pending_add(&writer->pending, err);
  mini_error_locate(err, status, "in the batch that starts at row %" PRIu64, first_row);
  if (status != MINI_OK) return status;
  if (!is_full(writer)) {
    status = mini_pending_settle(&writer->pending, err);
    if (status != MINI_TOO_BIG) return status;
  }
  return mini_writer_encode_pending(writer, err);
}

static mini_status write_batch(mini_writer *writer, const mini_cast *cast,
                               struct ArrowArray *batch) {
  if (!batch || !batch->release)
    return mini_fail(&writer->error, MINI_INVALID_ARGUMENT, "the batch is NULL or released");
  uint64_t first_row = writer->encoded_rows + writer->pending.rows;
  return mini_cast_batch(cast, batch, first_row, write_stored, writer, &writer->error);
}

mini_status mini_writer_write(mini_writer *writer, struct ArrowArray *batch,
                              const struct ArrowSchema *schema, mini_error *err) {
  mini_status status = begin(writer);
  mini_cast *cast = NULL;
  if (status == MINI_OK && schema)
    status = mini_cast_create(writer->context, writer->schema, schema, 0, &cast, &writer->error);
  if (status == MINI_OK) status = write_batch(writer, schema ? cast : writer->cast, batch);
  mini_cast_free(cast);
  if (batch && batch->release) batch->release(batch);
  return end(writer, status, err);
}

static mini_status write_batches(mini_writer *writer, const mini_cast *cast,
                                 struct ArrowArrayStream *stream) {
  for (;;) {
    struct ArrowArray batch;
    MINI_TRY(mini_stream_next(stream, &writer->options.cancel, &batch, &writer->error));
    if (!batch.release) return MINI_OK;
    MINI_TRY(write_batch(writer, cast, &batch));
  }
}

static mini_status write_stream(mini_writer *writer, struct ArrowArrayStream *stream) {
  mini_error *err = &writer->error;
  struct ArrowSchema schema;
  MINI_TRY(mini_stream_schema(stream, &schema, err));
  mini_cast *cast = NULL;
  mini_status status = mini_cast_create(writer->context, writer->schema, &schema, 0, &cast, err);
  if (schema.release) schema.release(&schema);
  if (status == MINI_OK) status = write_batches(writer, cast, stream);
  mini_cast_free(cast);
  return status;
}

mini_status mini_writer_write_stream(mini_writer *writer, struct ArrowArrayStream *stream,
                                     mini_error *err) {
  mini_status status = begin(writer);
  if (status == MINI_OK) status = write_stream(writer, stream);
  return end(writer, status, err);
}

mini_status mini_writer_flush(mini_writer *writer, mini_error *err) {
  mini_status status = begin(writer);
  if (status == MINI_OK) status = mini_writer_encode_pending(writer, &writer->error);
  if (status == MINI_OK) status = mini_output_flush(&writer->to.output, &writer->error);
  return end(writer, status, err);
}

static bool is_text(const char *text) {
  return text && mini_utf8_valid(0, (const uint8_t *)text, strlen(text));
}

mini_status mini_writer_set_metadata(mini_writer *writer, const char *key, const char *value,
                                     mini_error *err) {
  mini_status status = begin(writer);
  if (status == MINI_OK && !(is_text(key) && is_text(value))) {
    status =
        mini_fail(&writer->error, MINI_INVALID_ARGUMENT,
                  "a metadata key and its value must be UTF-8; a global buffer holds any bytes");
  }
  if (status == MINI_OK)
    status = mini_field_set_metadata(writer->schema, key, value, &writer->arena);
  return end(writer, status, err);
}

static mini_status add_buffer(mini_writer *writer, mini_bytes bytes, uint32_t *index) {
  if (!bytes.data && bytes.size)
    return mini_fail(&writer->error, MINI_INVALID_ARGUMENT, "the buffer is NULL");
  mini_extent extent = {.size = bytes.size};
  uint32_t crc = bytes.size ? mini_crc32c(writer->context->cpu, 0, bytes.data, bytes.size) : 0;
  MINI_TRY(mini_output_buffer(&writer->to.output, bytes, &extent.offset, &writer->error));
  MINI_TRY(mini_buffer_append(&writer->buffers, &extent, sizeof extent));
  MINI_TRY(mini_buffer_append(&writer->buffer_checksums, &crc, sizeof crc));
  if (index) *index = (uint32_t)(writer->buffers.size / sizeof extent);
  return MINI_OK;
}

mini_status mini_writer_add_buffer(mini_writer *writer, const void *data, size_t size,
                                   uint32_t *index, mini_error *err) {
  mini_status status = begin(writer);
  if (status == MINI_OK) status = add_buffer(writer, (mini_bytes){data, size}, index);
  return end(writer, status, err);
}

void mini_writer_describe(const mini_writer *writer, mini_writer_info *out) {
  const mini_output *output = &writer->to.output;
  mini_writer_info info = {.rows = writer->encoded_rows + writer->pending.rows,
                           .written_bytes = output->position - output->pending.size,
                           .buffered_bytes = writer->pending.data_bytes,
                           .estimated_bytes = output->position,
                           .columns = writer->column_count};
  if (!writer->statistics) { /* what is pending is taken to shrink as the rest has */
    double ratio =
        writer->encoded_bytes ? (double)writer->page_bytes / (double)writer->encoded_bytes : 1;
    info.estimated_bytes += (uint64_t)(ratio * (double)info.buffered_bytes) +
                            writer->to.metadata_bytes + writer->to.statistics_bytes +
                            (uint64_t)writer->schema->node_count * TAIL_BYTES_PER_FIELD;
  }
  mini_versioned_write(out, &info, sizeof info);
}

static mini_status finish_column(mini_writer *writer, mini_workspace *work,
                                 mini_column_writer *column, mini_column_statistics *out) {
  const mini_field *leaf = column->settings.leaf;
  MINI_TRY(mini_column_finish(work, column, &writer->to));
  if (column->zones.size) {
    MINI_TRY(mini_zones_summarize(leaf, mini_buffer_bytes(&column->zones), &writer->arena, out,
                                  work->err));
  }
  out->bytes = column->bytes;
  out->values = column->values;
  out->nulls = column->nulls;
  out->field_id = leaf->id;
  out->path = mini_field_quoted_path(leaf, &writer->arena);
  return out->path ? MINI_OK : mini_arena_failure(&writer->arena);
}

static mini_status write_tail(mini_writer *writer) {
  mini_output *output = &writer->to.output;
  mini_tail tail = {.format = writer->options.format,
                    .checksums = !(writer->options.flags & MINI_WRITE_NO_CHECKSUMS),
                    .rows = writer->encoded_rows,
                    .schema = writer->schema,
                    .columns = writer->drafts,
                    .column_count = writer->column_count,
                    .buffers = (const mini_extent *)writer->buffers.data,
                    .buffer_checksums = (const uint32_t *)writer->buffer_checksums.data,
                    .buffer_count = (uint32_t)(writer->buffers.size / sizeof(mini_extent))};
  uint64_t offset = mini_round_up(output->position, FILE_ALIGN);
  writer->to.scratch.size = 0;
  MINI_TRY(mini_tail_serialize(&tail, offset, &writer->to.scratch));
  MINI_TRY(mini_writer_check_metadata(writer, writer->to.scratch.size, &writer->error));
  return mini_output_buffer(output, mini_buffer_bytes(&writer->to.scratch), &offset,
                            &writer->error);
}

static mini_status finish(mini_writer *writer) {
  MINI_TRY(mini_writer_encode_pending(writer, &writer->error));
  mini_schema_drop_placeholders(writer->schema);
  mini_column_statistics *statistics =
      mini_arena_array(&writer->arena, writer->column_count, sizeof *statistics);
  if (!statistics) return mini_arena_failure(&writer->arena);
  mini_workspace work = {.context = writer->context, .err = &writer->error};
  for (uint32_t i = 0; i < writer->column_count; i++) {
    MINI_TRY(finish_column(writer, &work, &writer->columns[i], &statistics[i]));
  }
  MINI_TRY(write_tail(writer));
  MINI_TRY(mini_check_cancel(&writer->options.cancel));
  MINI_TRY(mini_output_commit(&writer->to.output, &writer->error));
  writer->statistics = statistics;
  return MINI_OK;
}

mini_status mini_writer_finish(mini_writer *writer, mini_error *err) {
  mini_status status = begin(writer);
  if (status == MINI_OK) status = finish(writer);
  return end(writer, status, err);
}

mini_status mini_writer_statistics(const mini_writer *writer, uint32_t column,
                                   mini_column_statistics *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  if (!writer->statistics) return mini_fail(err, MINI_INVALID_ARGUMENT, "the file is not finished");
  if (column >= writer->column_count) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no column %u: the file has %u", column,
                     writer->column_count);
  }
  mini_versioned_write(out, &writer->statistics[column], sizeof *out);
  return MINI_OK;
}
