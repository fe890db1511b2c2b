/* Looking inside a dataset, without reading. */
#include "file/describe.h"
#include "arrow/schema.h"
#include "base/error.h"
#include "base/versioned.h"
#include "dataset/dataset.h"

uint64_t mini_dataset_version(const mini_dataset *dataset) { return dataset->entry.version; }

uint64_t mini_dataset_rows(const mini_dataset *dataset) {
  return dataset->live_before[dataset->manifest.fragment_count];
}

mini_status mini_dataset_schema(mini_dataset *dataset, struct ArrowSchema *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  out->release = NULL;
  return mini_error_end(err,
                        mini_schema_export(dataset->context, dataset->fields.recorded.root, out));
}

static uint64_t known_bytes(const mini_data_file *files, size_t count) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < count; i++) {
    if (files[i].size != MINI_SIZE_UNKNOWN) bytes = mini_add(bytes, files[i].size);
  }
  return bytes;
}

void mini_dataset_describe(const mini_dataset *dataset, mini_dataset_info *out) {
  const mini_manifest *manifest = &dataset->manifest;
  uint64_t rows = mini_dataset_rows(dataset);
  mini_dataset_info info = {
      .version = manifest->version,
      .branch = dataset->branch,
      .timestamp_ns = manifest->timestamp_ns,
      .writer = manifest->writer,
      .fingerprint = mini_dataset_fingerprint(dataset),
      .rows = rows,
      .deleted_rows = dataset->physical_before[manifest->fragment_count] - rows,
      .fragments = manifest->fragment_count,
      .data_files = manifest->file_count,
      .bytes = known_bytes(manifest->files, manifest->file_count),
      .metadata = manifest->metadata,
      .metadata_count = manifest->metadata_count,
      .config = manifest->config,
      .config_count = manifest->config_count,
      .format = mini_manifest_format(manifest),
      .fields = dataset->fields.recorded.field_count,
      .stable_row_ids = mini_dataset_has_stable_ids(dataset)};
  mini_versioned_write(out, &info, sizeof info);
}

mini_status mini_dataset_describe_field(const mini_dataset *dataset, uint32_t field,
                                        mini_field_info *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  const mini_parsed_schema *schema = &dataset->fields.recorded;
  MINI_TRY(mini_check_number("field", field, schema->field_count, err));
  mini_describe_field(schema->fields[field], out);
  return MINI_OK;
}

mini_status mini_dataset_describe_fragment(const mini_dataset *dataset, uint64_t fragment,
                                           mini_fragment_info *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  MINI_TRY(mini_check_number("fragment", fragment, dataset->manifest.fragment_count, err));
  const mini_fragment_entry *entry = &dataset->manifest.fragments[fragment];
  mini_fragment_info info = {.id = entry->id,
                             .first_row = dataset->live_before[fragment],
                             .rows = entry->physical_rows - entry->deleted_rows,
                             .deleted_rows = entry->deleted_rows,
                             .data_files = entry->file_count,
                             .bytes = known_bytes(entry->files, entry->file_count)};
  mini_versioned_write(out, &info, sizeof info);
  return MINI_OK;
}

mini_status mini_dataset_describe_data_file(const mini_dataset *dataset, uint64_t fragment,
                                            uint64_t file, mini_data_file_info *out,
                                            mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  const mini_manifest *manifest = &dataset->manifest;
  MINI_TRY(mini_check_number("fragment", fragment, manifest->fragment_count, err));
  MINI_TRY(mini_check_number("data file", file, manifest->fragments[fragment].file_count, err));
  const mini_data_file *entry = &manifest->fragments[fragment].files[file];
  const mini_base_path *base = mini_manifest_base(manifest, entry->base);
  mini_data_file_info info = {.name = entry->name,
                              .base = base ? base->path : NULL,
                              .bytes = entry->size,
                              .format = mini_data_file_format(entry)};
  mini_versioned_write(out, &info, sizeof info);
  return MINI_OK;
}
