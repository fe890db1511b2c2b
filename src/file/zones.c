#include "file/zones.h"

#include "base/error.h"
#include "kernels/crc32c.h"

typedef struct cached_zones {
  mini_cache_entry entry;
  mini_context *context;
  uint64_t size;
  uint8_t bytes[];
} cached_zones;

static void destroy(mini_cache_entry *entry) {
  mini_free(((cached_zones *)entry)->context, entry, entry->bytes);
}

static bool is_row_column(const mini_field *field) {
  for (const mini_field *above = field->parent; above; above = above->parent) {
    if (above->kind != MINI_KIND_STRUCT) return false;
  }
  return mini_field_is_leaf(field);
}

static mini_status load(mini_file *file, const mini_column *column, mini_fetcher *fetcher,
                        mini_cache_entry **out, mini_error *err) {
  mini_extent extent = column->buffers[column->statistics_buffer - 1];
  mini_status status = MINI_OK;
  uint64_t bytes = mini_add(extent.size, sizeof(cached_zones) + MINI_SLACK);
  cached_zones *zones = mini_alloc(file->context, bytes, &status);
  if (!zones) return mini_alloc_failure(status);
  zones->entry = (mini_cache_entry){.destroy = destroy, .bytes = bytes};
  zones->context = file->context;
  zones->size = extent.size;
  status = mini_fetch_into(fetcher, extent.offset, extent.size, zones->bytes, err);
  if (status == MINI_OK && file->catalog.checking &&
      mini_crc32c(file->context->cpu, 0, zones->bytes, extent.size) !=
          column->statistics_checksum) {
    status = mini_fail(err, MINI_CORRUPT, "the statistics do not match their checksum");
  }
  if (status != MINI_OK) destroy(&zones->entry);
  *out = status == MINI_OK ? &zones->entry : NULL;
  return status;
}

static mini_status find_zones(mini_file *file, const mini_field *field, mini_fetcher *fetcher,
                              mini_pins *pins, mini_bytes *out, mini_error *err) {
  mini_column *column = NULL;
  MINI_TRY(mini_catalog_column(&file->catalog, field->column, &column, err));
  if (column->statistics_buffer == 0) return MINI_OK;
  mini_cache_entry *entry = NULL;
  MINI_TRY(mini_cache_find(&file->cached, column, pins, &entry));
  if (!entry) {
    MINI_TRY(load(file, column, fetcher, &entry, err));
    MINI_TRY(mini_cache_add(&file->cached, column, pins, &entry));
  }
  const cached_zones *zones = (const cached_zones *)entry;
  *out = (mini_bytes){zones->bytes, zones->size};
  return MINI_OK;
}

mini_status mini_file_zones(mini_file *file, const mini_field *field, mini_fetcher *fetcher,
                            mini_pins *pins, mini_bytes *out, mini_error *err) {
  *out = (mini_bytes){0};
  if (file->catalog.format == MINI_FORMAT_2_0 || !is_row_column(field)) return MINI_OK;
  mini_status status = find_zones(file, field, fetcher, pins, out, err);
  if (status > MINI_OK)
    mini_error_locate(err, status, "column \"%s\"", mini_field_path(field).text);
  return status;
}
