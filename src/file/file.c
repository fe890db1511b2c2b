/* Opening and closing a file, and what it holds besides columns. */
#include "file/file.h"

#include "arrow/schema.h"
#include "base/error.h"
#include "base/versioned.h"
#include "file/summary.h"
#include "kernels/crc32c.h"

static mini_status read_options(const mini_file_options *given, mini_file_options *options,
                                mini_error *err) {
  MINI_TRY(mini_versioned_read(given, options, sizeof *options, "mini_file_options", err));
  return mini_check_flags(options->flags, MINI_FILE_NO_CHECKSUMS, "mini_file_options", err);
}

static mini_status create(mini_context *given, mini_file **out) {
  mini_context *context = NULL;
  MINI_TRY(mini_context_or_default(given, &context));
  mini_status status = MINI_OK;
  mini_file *file = *out = mini_alloc_zeroed(context, sizeof *file, &status);
  if (!file) {
    mini_context_release(context);
    return mini_alloc_failure(status);
  }
  atomic_init(&file->references, 1);
  file->context = context;
  return MINI_OK;
}

/* `cache` is NULL for a file that has its own. */
static mini_status read_metadata(mini_file *file, mini_fetcher *fetcher, uint64_t tail_hint,
                                 const mini_file_options *options, mini_cache *cache,
                                 mini_error *err) {
  mini_catalog *catalog = &file->catalog;
  MINI_TRY(mini_catalog_open(catalog, file->context, fetcher, tail_hint, options, err));
  MINI_TRY(mini_format_adopt(catalog, &file->format, err));
  if (!cache)
    return mini_cache_create(file->context, catalog->limits.cache_bytes, &file->cached.cache);
  file->cached.cache = mini_cache_retain(cache);
  return MINI_OK;
}

/* Takes over the source, and blocks. */
static mini_status read_source(mini_file *file, const mini_source *source,
                               const mini_file_options *options, mini_error *err) {
  MINI_TRY(mini_input_create(file->context, source, NULL, NULL, &file->input, err));
  mini_fetcher fetcher;
  mini_fetcher_init(&fetcher, file->context, file->input, NULL);
  fetcher.gathering = false;
  return read_metadata(file, &fetcher, 0, options, NULL, err);
}

static mini_status publish(mini_status status, mini_file *file, mini_file **out) {
  *out = status == MINI_OK ? file : NULL;
  if (status != MINI_OK) mini_file_close(file);
  return status;
}

mini_status mini_file_open(const mini_source *source, const mini_file_options *options,
                           mini_file **out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_file *file = NULL;
  mini_file_options ours;
  mini_status status = read_options(options, &ours, err);
  if (status == MINI_OK) status = create(ours.context, &file);
  if (status == MINI_OK) {
    status = read_source(file, source, &ours, err);
  } else {
    mini_source_discard(source);
  }
  return mini_error_end(err, publish(status, file, out));
}

mini_status mini_file_open_path(const char *path, const mini_file_options *options, mini_file **out,
                                mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_file *file = NULL;
  mini_file_options ours;
  mini_source source = MINI_INIT(mini_source);
  mini_status status = read_options(options, &ours, err);
  if (status == MINI_OK) status = create(ours.context, &file);
  if (status == MINI_OK) status = mini_source_from_path(file->context, path, &source, err);
  if (status == MINI_OK) status = read_source(file, &source, &ours, err);
  return mini_error_end(err, publish(status, file, out));
}

mini_status mini_file_open_input(mini_input *input, const mini_file_options *options,
                                 mini_cache *cache, uint64_t tail_hint, mini_fetch_group *group,
                                 mini_file **out, mini_error *err) {
  mini_file *file = NULL;
  mini_fetcher *fetcher = NULL;
  mini_status status = mini_group_fetcher(group, input, &fetcher);
  if (status == MINI_OK) status = create(options->context, &file);
  if (status == MINI_OK) {
    file->input = mini_input_retain(input);
    status = read_metadata(file, fetcher, tail_hint, options, cache, err);
  }
  return mini_input_locate(input, publish(status, file, out), err);
}

mini_file *mini_file_retain(mini_file *file) {
  if (file) atomic_fetch_add_explicit(&file->references, 1, memory_order_relaxed);
  return file;
}

void mini_file_close(mini_file *file) {
  if (!file || atomic_fetch_sub_explicit(&file->references, 1, memory_order_acq_rel) != 1) return;
  mini_context *context = file->context;
  mini_file_free_summaries(file);
  mini_cache_leave(&file->cached);
  mini_cache_release(file->cached.cache);
  mini_catalog_close(&file->catalog);
  mini_input_release(file->input);
  mini_free(context, file, sizeof *file);
  mini_context_release(context);
}

uint64_t mini_file_rows(const mini_file *file) { return file->catalog.rows; }

mini_status mini_file_schema(mini_file *file, struct ArrowSchema *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  out->release = NULL;
  return mini_error_end(err, mini_schema_export(file->context, file->catalog.schema, out));
}

void mini_file_counters(const mini_file *file, mini_counters *out) {
  mini_counters counters = mini_traffic_counters(&file->input->traffic);
  counters.columns_parsed = atomic_load(&file->catalog.columns_parsed);
  mini_versioned_write(out, &counters, sizeof counters);
}

mini_status mini_read_options_check(const mini_read_options *given, mini_context *otherwise,
                                    mini_read_options *out, mini_error *err) {
  mini_status status = mini_versioned_read(given, out, sizeof *out, "mini_read_options", err);
  if (!out->context) out->context = otherwise;
  if (status != MINI_OK) return status;
  if (out->blobs > MINI_BLOBS_AS_DESCRIPTORS) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no way number %u to read blobs",
                     out->blobs);
  }
  return mini_check_flags(out->flags,
                          MINI_READ_DICTIONARIES | MINI_READ_FIELD_IDS | MINI_READ_VIEWS |
                              MINI_READ_STORED_TYPES | MINI_READ_JSON_TEXT,
                          "mini_read_options", err);
}

mini_status mini_file_buffer_size(const mini_file *file, uint32_t index, uint64_t *out,
                                  mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  if (index == 0 || index >= file->catalog.buffer_count) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "there is no global buffer %u: the file has %u, numbered from 1", index,
                     file->catalog.buffer_count - 1);
  }
  *out = file->catalog.buffers[index].size;
  return MINI_OK;
}

mini_status mini_file_check_buffer(const mini_file *file, uint32_t index, uint32_t crc,
                                   mini_error *err) {
  if (crc == file->catalog.buffer_checksums[index - 1]) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "global buffer %u fails its checksum", index);
}

mini_status mini_file_read_buffer(mini_file *file, uint32_t index, void *into, uint64_t size,
                                  mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  uint64_t stored = 0;
  MINI_TRY(mini_file_buffer_size(file, index, &stored, err));
  if (size != stored) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "global buffer %u has %" PRIu64 " bytes, not %" PRIu64, index, stored, size);
  }
  if (size == 0) return MINI_OK;
  mini_read read = {file->catalog.buffers[index].offset, size, into};
  MINI_TRY(mini_error_end(err, mini_input_read(file->input, NULL, read, err)));
  if (!file->catalog.checking) return MINI_OK;
  return mini_file_check_buffer(file, index, mini_crc32c(file->context->cpu, 0, into, size), err);
}
