#include <stdlib.h>

#include "compression.h"
#include "number.h"
#include "path.h"
#include "progress.h"
#include "unicode.h"

typedef struct job {
  const request *asked;
  input in;
  mini_scan *scan;
  mini_writer *writer;
  uint32_t format;
  uint32_t compression;
  progress bar;
  bool writer_failed; /* so that the message names the right file */
  mini_error err;
} job;

static mini_status from_writer(job *work, mini_status status) {
  work->writer_failed = status != MINI_OK;
  return status;
}

static void warn_of_own_compression(const request *asked, const struct ArrowSchema *schema) {
  if (asked->quiet || asked->compression == MINI_COMPRESSION_AUTO) return;
  const char *name = field_with_own_compression(schema);
  if (!name) return;
  report("note: fields with lance-encoding:compression metadata, such as \"%s\", keep to it", name);
}

/* Whether a writer would give these ids by itself. Passing them on would then only add a key to the
 * metadata of every field. */
static bool has_default_ids(const input *in) {
  for (uint32_t i = 0; i < in->info.fields; i++) {
    mini_field_info field = MINI_INIT(mini_field_info);
    if (mini_file_describe_field(in->data.file, i, &field, NULL) != MINI_OK) return false;
    if ((uint32_t)field.id != i) return false;
  }
  return true;
}

static mini_status open_scan(job *work) {
  mini_read_options options = work->in.options;
  options.flags = MINI_READ_STORED_TYPES | (has_default_ids(&work->in) ? 0 : MINI_READ_FIELD_IDS);
  options.blobs = MINI_BLOBS_AS_BYTES; /* a descriptor would point into the old file */
  options.cancel.requested = progress_interrupted;
  return mini_file_scan(work->in.data.file, &options, &work->scan, &work->err);
}

static mini_status open_writer(job *work) {
  const request *asked = work->asked;
  struct ArrowSchema schema;
  mini_status status = mini_scan_schema(work->scan, &schema, &work->err);
  if (status != MINI_OK) return status;
  warn_of_own_compression(asked, &schema);
  work->format = asked->format ? asked->format : work->in.info.format;
  if (work->format == MINI_FORMAT_2_0) work->format = MINI_FORMAT_2_2;
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = work->in.context;
  options.cancel.requested = progress_interrupted;
  options.format = work->format;
  options.compression = work->compression;
  options.compression_level = asked->level;
  status =
      mini_writer_open_path(asked->operands.items[1], &schema, &options, &work->writer, &work->err);
  schema.release(&schema);
  return from_writer(work, status);
}

/* Copied in order, the buffers keep their numbers, by which metadata may refer to them. */
static mini_status copy_buffer(job *work, uint32_t index) {
  uint64_t size = 0;
  mini_status status = mini_file_buffer_size(work->in.data.file, index, &size, &work->err);
  if (status != MINI_OK) return status;
  void *bytes = resize(NULL, size, 1);
  status = mini_file_read_buffer(work->in.data.file, index, bytes, size, &work->err);
  if (status == MINI_OK) {
    status = from_writer(work, mini_writer_add_buffer(work->writer, bytes, size, NULL, &work->err));
  }
  free(bytes);
  return status;
}

static mini_status copy_rows(job *work) {
  for (uint64_t rows = 0;;) {
    progress_show(&work->bar, rows, work->in.info.rows);
    struct ArrowArray batch;
    mini_status status = mini_scan_next(work->scan, &batch, &work->err);
    if (status != MINI_OK || !batch.release) return status;
    rows += (uint64_t)batch.length;
    status = from_writer(work, mini_writer_write(work->writer, &batch, NULL, &work->err));
    if (status != MINI_OK) return status;
  }
}

/* The writer replaces its path only when it finishes, so that path may be the input's. */
static mini_status copy_file(job *work) {
  work->compression = work->asked->compression;
  mini_status status = open_scan(work);
  if (status == MINI_OK && !work->asked->has_compression) {
    status = find_compression(&work->in, &work->compression, &work->err);
  }
  if (status == MINI_OK) status = open_writer(work);
  for (uint32_t i = 0; status == MINI_OK && i < work->in.info.buffers; i++) {
    status = copy_buffer(work, i + 1);
  }
  if (status == MINI_OK) status = copy_rows(work);
  if (status != MINI_OK) return status;
  return from_writer(work, mini_writer_finish(work->writer, &work->err));
}

static void add_summary(text *out, const job *work) {
  mini_writer_info written = MINI_INIT(mini_writer_info);
  mini_writer_describe(work->writer, &written);
  add_escaped(out, work->asked->operands.items[1], ESCAPE_PLAIN);
  text_add(out, ": Lance ");
  add_format_version(out, work->format);
  text_add(out, ", ");
  add_count_of(out, written.rows, "row");
  text_add(out, ", ");
  add_size(out, written.written_bytes);
  text_add(out, " (was ");
  add_size(out, work->in.info.bytes);
  text_add(out, ")\n");
}

outcome run_rewrite(const request *asked, text *out) {
  const char *target = asked->operands.items[1];
  if (!asked->force && holds_other_format(target)) {
    report("%s exists and is not a Lance file; --force replaces it", target);
    return FAILED;
  }
  job work = {.asked = asked};
  mini_status status = input_open(&work.in, asked, asked->operands.items[0], &work.err);
  progress_begin(&work.bar, "rewriting", asked);
  if (status == MINI_OK) status = copy_file(&work);
  if (status == MINI_OK && !asked->quiet) add_summary(out, &work);
  mini_writer_close(work.writer);
  mini_scan_close(work.scan);
  input_close(&work.in);
  progress_end(&work.bar);
  return conclude(status, asked->operands.items[work.writer_failed], &work.err);
}
