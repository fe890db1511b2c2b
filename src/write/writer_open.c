/* Opening and closing a writer. */
#include "arrow/schema.h"
#include "base/error.h"
#include "base/versioned.h"
#include "meta/limits.h"
#include "meta/schema.h"
#include "write/writer.h"

static mini_status read_options(const mini_writer_options *given, mini_writer_options *options,
                                mini_error *err) {
  MINI_TRY(mini_versioned_read(given, options, sizeof *options, "mini_writer_options", err));
  MINI_TRY(mini_check_flags(
      options->flags,
      MINI_WRITE_NO_CHECKSUMS | MINI_WRITE_NO_STATISTICS | MINI_WRITE_IMMUTABLE_BATCHES,
      "mini_writer_options", err));
  if (options->format == 0) options->format = MINI_FORMAT_2_2;
  if (options->format != MINI_FORMAT_2_1 && options->format != MINI_FORMAT_2_2) {
    return mini_fail(err, MINI_UNSUPPORTED, "version %u.%u cannot be written; use 2.2 or 2.1",
                     options->format / 100, options->format % 100);
  }
  if (options->compression > MINI_COMPRESSION_FSST) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no compression number %u",
                     options->compression);
  }
  return MINI_OK;
}

static mini_status read_hints(mini_writer *writer, mini_error *err) {
  const mini_writer_options *options = &writer->options;
  writer->hints = (mini_hints){.compression = options->compression,
                               .compression_level = options->compression_level};
  for (size_t i = 0; i < options->hint_count; i++) {
    if (!options->hints || !options->hints[i].key || !options->hints[i].value) {
      return mini_fail(err, MINI_INVALID_ARGUMENT, "hint %zu lacks a key or a value", i);
    }
    MINI_TRY(mini_hints_set(&writer->hints, options->hints[i].key, options->hints[i].value, err));
  }
  return MINI_OK;
}

static mini_status set_up_columns(mini_writer *writer, const mini_field *field, mini_error *err) {
  if (!mini_field_is_leaf(field) || !field->parent) {
    for (uint32_t i = 0; i < field->child_count; i++)
      MINI_TRY(set_up_columns(writer, &field->children[i], err));
    return MINI_OK;
  }
  mini_buffer empty = mini_buffer_empty(writer->context);
  mini_column_writer *column = &writer->columns[field->column];
  *column = (mini_column_writer){
      .settings = {.leaf = field,
                   .hints = writer->hints,
                   .format = writer->options.format,
                   .checksums = !(writer->options.flags & MINI_WRITE_NO_CHECKSUMS),
                   .statistics = !(writer->options.flags & MINI_WRITE_NO_STATISTICS)},
      .draft = &writer->drafts[field->column],
      .zones = empty};
  *column->draft = (mini_column_draft){.pages = empty, .buffers = empty};
  return mini_hints_for_field(&column->settings.hints, field, err);
}

mini_status mini_writer_set_columns(mini_writer *writer, uint32_t count, mini_error *err) {
  writer->column_count = 0;
  if (count > MINI_DEFAULT_COLUMNS) {
    return mini_fail(err, MINI_LIMIT, "the schema has %" PRIu32 " columns; a file may have %d",
                     count, MINI_DEFAULT_COLUMNS);
  }
  writer->columns = mini_arena_array(&writer->arena, count, sizeof *writer->columns);
  writer->drafts = mini_arena_array(&writer->arena, count, sizeof *writer->drafts);
  if (!writer->columns || !writer->drafts) return mini_arena_failure(&writer->arena);
  writer->column_count = count;
  writer->sizes = mini_choose_sizes(&writer->options, writer->context->memory_limit, count);
  writer->to.inlining = mini_inlining_for(count);
  return set_up_columns(writer, writer->schema, err);
}

static mini_status create(const mini_writer_options *options, mini_writer **out) {
  mini_context *context = NULL;
  MINI_TRY(mini_context_or_default(options->context, &context));
  mini_arena arena = mini_arena_empty(context);
  mini_writer *writer = *out = mini_arena_array(&arena, 1, sizeof *writer);
  if (!writer) {
    mini_context_release(context);
    return mini_arena_failure(&arena);
  }
  writer->context = context;
  writer->arena = arena;
  writer->options = *options;
  writer->most_metadata_bytes = MINI_DEFAULT_METADATA_BYTES;
  writer->to.scratch = writer->buffers = writer->buffer_checksums = mini_buffer_empty(context);
  return MINI_OK;
}

/* All but the sink, so that a refusal touches no file. */
static mini_status prepare(const struct ArrowSchema *schema, const mini_writer_options *given,
                           mini_writer **out, mini_error *err) {
  mini_writer_options options;
  MINI_TRY(read_options(given, &options, err));
  if (!schema || !schema->release)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the schema is NULL or released");
  MINI_TRY(create(&options, out));
  mini_writer *writer = *out;
  MINI_TRY(read_hints(writer, err));
  MINI_TRY(mini_schema_import(schema, &writer->arena, &writer->schema, err));
  MINI_TRY(mini_cast_create(writer->context, writer->schema, schema, 0, &writer->cast, err));
  uint32_t columns = 0;
  MINI_TRY(mini_schema_prepare(writer->schema, options.format, &writer->arena, &columns, err));
  MINI_TRY(mini_pending_init(&writer->pending, writer->schema,
                             options.flags & MINI_WRITE_IMMUTABLE_BATCHES, &writer->arena));
  return mini_writer_set_columns(writer, columns, err);
}

static mini_status publish(mini_status status, mini_writer *writer, mini_writer **out,
                           mini_error *err) {
  *out = status == MINI_OK ? writer : NULL;
  if (status != MINI_OK) mini_writer_close(writer);
  return mini_error_end(err, status);
}

mini_status mini_writer_open(const mini_sink *sink, const struct ArrowSchema *schema,
                             const mini_writer_options *options, mini_writer **out,
                             mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_writer *writer = NULL;
  mini_output output = {0};
  mini_status status = mini_output_open(&output, NULL, sink, err);
  if (status == MINI_OK) status = prepare(schema, options, &writer, err);
  if (status == MINI_OK) {
    output.pending.context = writer->context;
    writer->to.output = output;
  } else {
    mini_output_close(&output);
  }
  return publish(status, writer, out, err);
}

mini_status mini_writer_open_path(const char *path, const struct ArrowSchema *schema,
                                  const mini_writer_options *options, mini_writer **out,
                                  mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_writer *writer = NULL;
  mini_sink sink = MINI_INIT(mini_sink);
  mini_status status = prepare(schema, options, &writer, err);
  if (status == MINI_OK) status = mini_sink_to_path(writer->context, path, 0, &sink, err);
  if (status == MINI_OK) status = mini_output_open(&writer->to.output, writer->context, &sink, err);
  return publish(status, writer, out, err);
}

void mini_writer_close(mini_writer *writer) {
  if (!writer) return;
  mini_context *context = writer->context;
  mini_pending_free(&writer->pending);
  mini_cast_free(writer->cast);
  mini_output_close(&writer->to.output);
  for (uint32_t i = 0; i < writer->column_count; i++) {
    mini_buffer_free(&writer->columns[i].zones);
    mini_buffer_free(&writer->drafts[i].pages);
    mini_buffer_free(&writer->drafts[i].buffers);
  }
  mini_buffer_free(&writer->to.scratch);
  mini_buffer_free(&writer->buffers);
  mini_buffer_free(&writer->buffer_checksums);
  mini_arena_free(&writer->arena);
  mini_context_release(context);
}
