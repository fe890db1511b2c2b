#include "meta/catalog.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/hash.h"
#include "meta/column_message.h"
#include "meta/container.h"
#include "meta/foreign.h"
#include "meta/schema_message.h"
#include "meta/storage.h"

enum {
  KIB = 1024,
  /* The first read. A round trip costs far more than its bytes unless the source is local. */
  LOCAL_TAIL_BYTES = 16 * KIB,
  REMOTE_TAIL_BYTES = 256 * KIB,
  VERSION_AND_MAGIC_BYTES = 8
};

/* ---- Reading the tail ---- */

/* Makes the tail reach back to `offset`, reading only what it lacks. */
static mini_status extend_tail(mini_catalog *catalog, uint64_t offset, mini_error *err) {
  if (offset >= catalog->tail_offset) return MINI_OK;
  mini_buffer longer = mini_buffer_empty(catalog->context);
  MINI_TRY(mini_buffer_reserve(&longer, catalog->input->source.size - offset));
  mini_read missing = {offset, catalog->tail_offset - offset, longer.data};
  mini_copy(longer.data + missing.size, catalog->tail.data, catalog->tail.size);
  longer.size = missing.size + catalog->tail.size;
  mini_buffer_free(&catalog->tail);
  catalog->tail = longer;
  catalog->tail_offset = offset;
  return mini_fetch_into(catalog->opening, missing.offset, missing.size, missing.into, err);
}

static mini_bytes tail_bytes(const mini_catalog *catalog, mini_extent extent) {
  return (mini_bytes){catalog->tail.data + (extent.offset - catalog->tail_offset), extent.size};
}

static mini_footer footer_of(const mini_catalog *catalog) {
  mini_footer footer;
  memcpy(&footer, mini_buffer_end(&catalog->tail) - sizeof footer, sizeof footer);
  return footer;
}

static mini_status check_metadata_size(const mini_catalog *catalog, uint64_t start,
                                       mini_error *err) {
  uint64_t size = catalog->input->source.size - start;
  if (size <= catalog->limits.metadata_bytes) return MINI_OK;
  return mini_fail(err, MINI_LIMIT,
                   "the file has at least %" PRIu64 " bytes of metadata, over the limit of %" PRIu64
                   " (max_metadata_bytes)",
                   size, catalog->limits.metadata_bytes);
}

static mini_status check_footer(const mini_catalog *catalog, const mini_footer *footer,
                                mini_error *err) {
  uint64_t size = catalog->input->source.size;
  mini_extent buffer_table = {footer->buffer_table, footer->buffer_count * sizeof(mini_extent)};
  if (footer->buffer_count == 0 || !mini_extent_ends_by(buffer_table, size - sizeof *footer) ||
      mini_add(footer->column_table, footer->column_count * sizeof(mini_extent)) !=
          footer->buffer_table ||
      footer->columns_start > footer->column_table) {
    return mini_fail(err, MINI_CORRUPT,
                     "the footer does not fit a file of %" PRIu64
                     " bytes: it puts the metadata of "
                     "%" PRIu32 " columns at %" PRIu64 ", their table at %" PRIu64
                     ", and that of %" PRIu32 " global buffers at %" PRIu64,
                     size, footer->column_count, footer->columns_start, footer->column_table,
                     footer->buffer_count, footer->buffer_table);
  }
  if (footer->column_count > catalog->limits.columns) {
    return mini_fail(err, MINI_LIMIT,
                     "the file has %" PRIu32 " columns, over the limit of %" PRIu32
                     " (max_columns)",
                     footer->column_count, catalog->limits.columns);
  }
  return check_metadata_size(catalog, footer->columns_start, err);
}

/* Only the table of global buffers tells where the descriptor starts. If the table is too long for
 * the first read, the second allows generously for a descriptor, so that no third is needed. */
static mini_status reach_buffer_table(mini_catalog *catalog, const mini_footer *footer,
                                      mini_error *err) {
  if (footer->buffer_table >= catalog->tail_offset) return MINI_OK;
  uint64_t allowance = REMOTE_TAIL_BYTES + (footer->buffer_table - footer->columns_start) +
                       footer->buffer_count * sizeof(uint32_t);
  return extend_tail(catalog, footer->columns_start - mini_min(footer->columns_start, allowance),
                     err);
}

static mini_status copy_table(mini_catalog *catalog, uint64_t offset, uint32_t count,
                              const mini_extent **out) {
  mini_bytes table = tail_bytes(catalog, (mini_extent){offset, count * sizeof(mini_extent)});
  *out = mini_arena_copy(&catalog->arena, table.data, table.size);
  return *out ? MINI_OK : mini_arena_failure(&catalog->arena);
}

/* Brings all the metadata into the tail, and copies the two tables out of it. */
static mini_status load_metadata(mini_catalog *catalog, mini_error *err) {
  if (catalog->tail.size < sizeof(mini_footer)) {
    return mini_fail(err, MINI_CORRUPT, "the file has %" PRIu64 " bytes, too few for a footer",
                     catalog->tail.size);
  }
  mini_footer footer = footer_of(catalog);
  MINI_TRY(check_footer(catalog, &footer, err));
  MINI_TRY(reach_buffer_table(catalog, &footer, err));
  MINI_TRY(copy_table(catalog, footer.buffer_table, footer.buffer_count, &catalog->buffers));
  mini_extent descriptor = catalog->buffers[0];
  if (!mini_extent_ends_by(descriptor, footer.columns_start)) {
    return mini_fail(err, MINI_CORRUPT,
                     "the schema, %" PRIu64 " bytes at %" PRIu64
                     ", does not end before the column metadata at %" PRIu64,
                     descriptor.size, descriptor.offset, footer.columns_start);
  }
  MINI_TRY(check_metadata_size(catalog, descriptor.offset, err));
  MINI_TRY(extend_tail(catalog, descriptor.offset, err));
  MINI_TRY(
      copy_table(catalog, footer.column_table, footer.column_count, &catalog->column_metadata));
  catalog->metadata_bytes = catalog->input->source.size - descriptor.offset;
  catalog->buffer_count = footer.buffer_count;
  catalog->column_count = footer.column_count;
  catalog->has_checksums = mini_begins_with_checksum(tail_bytes(catalog, descriptor));
  return MINI_OK;
}

static mini_status check_tables(const mini_catalog *catalog, mini_error *err) {
  mini_footer footer = footer_of(catalog);
  /* Columns that shared their bytes would let a small file take long to parse. */
  uint64_t room = footer.column_table - footer.columns_start;
  for (uint32_t i = 0; i < catalog->column_count; i++) {
    mini_extent extent = catalog->column_metadata[i];
    if (extent.offset < footer.columns_start || extent.size > room ||
        !mini_extent_ends_by(extent, footer.column_table)) {
      return mini_fail(err, MINI_CORRUPT,
                       "the metadata of column %" PRIu32 ", %" PRIu64 " bytes at %" PRIu64
                       ", is out of place",
                       i, extent.size, extent.offset);
    }
    room -= extent.size;
  }
  for (uint32_t i = 1; i < catalog->buffer_count; i++) {
    mini_extent extent = catalog->buffers[i];
    if (mini_extent_ends_by(extent, catalog->input->source.size)) continue;
    return mini_fail(err, MINI_CORRUPT,
                     "global buffer %" PRIu32 ", %" PRIu64 " bytes at %" PRIu64
                     ", lies outside the file",
                     i, extent.size, extent.offset);
  }
  return MINI_OK;
}

/* ---- Checksums ---- */

static mini_status check_message(const mini_catalog *catalog, mini_bytes message, mini_bytes more,
                                 mini_error *err) {
  uint32_t computed = mini_message_checksum(catalog->context->cpu, message, more);
  if (computed == mini_stored_checksum(message)) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "checksum mismatch: stored %08" PRIx32 ", computed %08" PRIx32,
                   mini_stored_checksum(message), computed);
}

static mini_status check_descriptor(const mini_catalog *catalog, mini_error *err) {
  mini_bytes descriptor = tail_bytes(catalog, catalog->buffers[0]);
  mini_status status = MINI_OK;
  if (catalog->has_checksums) {
    uint64_t tables = footer_of(catalog).column_table;
    mini_extent rest = {tables, catalog->input->source.size - tables};
    status = check_message(catalog, descriptor, tail_bytes(catalog, rest), err);
  } else if (descriptor.size >= 2 &&
             mini_popcount(mini_load16(descriptor.data) ^ (unsigned)MINI_CHECKSUM_TAG) <= 1) {
    /* A file may have no column to tell that it had checksums. No writer begins like this. */
    status = mini_fail(err, MINI_CORRUPT, "the checksum's own tag is damaged");
  }
  mini_error_locate(err, status, "the schema and footer");
  return status;
}

static mini_status check_column(const mini_catalog *catalog, uint32_t index, mini_error *err) {
  mini_bytes message = tail_bytes(catalog, catalog->column_metadata[index]);
  if (mini_begins_with_checksum(message) != catalog->has_checksums) {
    return mini_fail(err, MINI_CORRUPT, "%s",
                     catalog->has_checksums ? "its checksum is missing"
                                            : "it has a checksum, but the schema's is missing");
  }
  if (!catalog->has_checksums) return MINI_OK;
  MINI_TRY(check_message(catalog, message, (mini_bytes){0}, err));
  const uint32_t *listed = catalog->column_checksums;
  if (!listed || listed[index] == mini_stored_checksum(message)) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "checksum mismatch: it belongs to another column or file");
}

static mini_status locate_column(const mini_catalog *catalog, uint32_t index, mini_status status,
                                 mini_error *err) {
  if (status == MINI_OK) return MINI_OK;
  if (catalog->leaves) {
    mini_error_locate(err, status, "the metadata of column \"%s\"",
                      mini_field_path(catalog->leaves[index]).text);
  } else {
    mini_error_locate(err, status, "the metadata of column %" PRIu32, index);
  }
  return status;
}

mini_status mini_catalog_verify(mini_catalog *catalog, mini_error *err) {
  MINI_TRY(check_descriptor(catalog, err));
  for (uint32_t i = 0; i < catalog->column_count; i++) {
    MINI_TRY(locate_column(catalog, i, check_column(catalog, i, err), err));
  }
  return MINI_OK;
}

/* With checksums, those of the messages stand for the rest. */
uint64_t mini_catalog_fingerprint(const mini_catalog *catalog) {
  uint64_t start = catalog->buffers[0].offset;
  mini_bytes all = tail_bytes(catalog, (mini_extent){start, catalog->metadata_bytes});
  if (!catalog->has_checksums) return mini_hash_bytes(all.data, all.size);
  uint64_t hash = mini_hash_mix(start, mini_stored_checksum(all));
  for (uint32_t i = 0; i < catalog->column_count; i++) {
    mini_bytes message = tail_bytes(catalog, catalog->column_metadata[i]);
    if (mini_begins_with_checksum(message))
      hash = mini_hash_mix(hash, mini_stored_checksum(message));
  }
  return hash;
}

/* ---- Opening ---- */

static uint32_t format_of(const uint8_t *version) {
  unsigned major = mini_load16(version);
  unsigned minor = mini_load16(version + 2);
  if (major == 0 && minor == 3) return MINI_FORMAT_2_0;
  return major == 2 && minor <= 2 ? MINI_FORMAT_2_0 + minor : 0;
}

/* The version is believed only if no checksum says that it is damaged. */
static mini_status refuse_version(mini_catalog *catalog, bool checking, mini_error *err) {
  mini_status status = checking ? load_metadata(catalog, err) : MINI_CORRUPT;
  if (status == MINI_OK) {
    MINI_TRY(check_descriptor(catalog, err));
  } else if (status != MINI_CORRUPT && status != MINI_LIMIT) {
    return status;
  }
  return mini_refuse_version(catalog->opening, mini_buffer_bytes(&catalog->tail), err);
}

static mini_status read_container(mini_catalog *catalog, uint64_t tail_hint, bool checking,
                                  mini_error *err) {
  uint64_t size = catalog->input->source.size;
  uint64_t first = mini_input_is_local(catalog->input) ? LOCAL_TAIL_BYTES : REMOTE_TAIL_BYTES;
  first = mini_max(first, mini_min(tail_hint, catalog->limits.metadata_bytes));
  catalog->tail_offset = size;
  MINI_TRY(extend_tail(catalog, size - mini_min(size, first), err));
  mini_bytes tail = mini_buffer_bytes(&catalog->tail);
  if (tail.size < VERSION_AND_MAGIC_BYTES ||
      memcmp(tail.data + tail.size - strlen(MINI_MAGIC), MINI_MAGIC, strlen(MINI_MAGIC)) != 0) {
    return mini_refuse_foreign(catalog->opening, tail, err);
  }
  catalog->format = format_of(tail.data + tail.size - VERSION_AND_MAGIC_BYTES);
  if (!catalog->format) return refuse_version(catalog, checking, err);
  MINI_TRY(load_metadata(catalog, err));
  if (checking) MINI_TRY(check_descriptor(catalog, err));
  MINI_TRY(check_tables(catalog, err));
  catalog->checking = checking && catalog->has_checksums;
  if (!checking || catalog->has_checksums || catalog->column_count == 0) return MINI_OK;
  return locate_column(catalog, 0, check_column(catalog, 0, err), err);
}

static mini_status map_columns(mini_catalog *catalog, mini_error *err) {
  uint32_t count = mini_storage_recognise(catalog->schema, catalog->column_count);
  if (count != catalog->column_count) {
    return mini_fail(err, MINI_CORRUPT,
                     "the schema calls for %" PRIu32 " columns, but the file has %" PRIu32, count,
                     catalog->column_count);
  }
  const mini_field **leaves = mini_arena_array(&catalog->arena, count, sizeof(mini_field *));
  if (!leaves) return mini_arena_failure(&catalog->arena);
  for (uint32_t i = 0; i < catalog->field_count; i++) {
    const mini_field *field = catalog->fields[i];
    if (mini_field_is_leaf(field)) leaves[field->column] = field;
  }
  catalog->leaves = leaves;
  return MINI_OK;
}

static mini_status keep_checksums(mini_catalog *catalog, const uint32_t *given, size_t count,
                                  uint32_t expected, const char *what, const uint32_t **out,
                                  mini_error *err) {
  if (count != expected) {
    return mini_fail(err, MINI_CORRUPT, "there are %zu checksums for %" PRIu32 " %s", count,
                     expected, what);
  }
  *out = mini_arena_copy(&catalog->arena, given, count * sizeof *given);
  return *out ? MINI_OK : mini_arena_failure(&catalog->arena);
}

static mini_status read_descriptor(mini_catalog *catalog, mini_arena *scratch, mini_error *err) {
  void *unpacked;
  MINI_TRY(mini_protobuf_unpack(&mini__file__file_descriptor__descriptor,
                                tail_bytes(catalog, catalog->buffers[0]),
                                catalog->limits.message_depth, scratch, &unpacked, err));
  const Mini__File__FileDescriptor *message = unpacked;
  if (!message->content_case) return mini_fail(err, MINI_CORRUPT, "the file has no schema");
  catalog->rows = message->length;
  if (catalog->rows > INT64_MAX) {
    return mini_fail(err, MINI_CORRUPT, "the file claims %" PRIu64 " rows", catalog->rows);
  }
  if (catalog->has_checksums) {
    MINI_TRY(keep_checksums(catalog, message->buffer_checksums, message->n_buffer_checksums,
                            catalog->buffer_count - 1, "global buffers", &catalog->buffer_checksums,
                            err));
  }
  if (catalog->has_checksums && message->n_column_checksums) {
    MINI_TRY(keep_checksums(catalog, message->column_checksums, message->n_column_checksums,
                            catalog->column_count, "columns", &catalog->column_checksums, err));
  }
  Mini__File__Schema *schema;
  MINI_TRY(mini_schema_unpack_message(mini_from_binary(message->schema),
                                      catalog->limits.message_depth, scratch, &schema, err));
  MINI_TRY(mini_schema_from_message(schema, catalog, scratch, err));
  if (catalog->format != MINI_FORMAT_2_0) MINI_TRY(map_columns(catalog, err));
  return mini_schema_restore(schema, catalog, err);
}

mini_status mini_catalog_open(mini_catalog *catalog, mini_context *context, mini_fetcher *fetcher,
                              uint64_t tail_hint, const mini_file_options *options,
                              mini_error *err) {
  *catalog = (mini_catalog){
      .context = context,
      .input = fetcher->input,
      .opening = fetcher,
      .arena = mini_arena_empty(context),
      .tail = mini_buffer_empty(context),
  };
  MINI_TRY(mini_limits_init(&catalog->limits, options, catalog->input->source.size, err));
  MINI_TRY(read_container(catalog, tail_hint, !(options->flags & MINI_FILE_NO_CHECKSUMS), err));
  mini_arena scratch = mini_arena_empty(context);
  mini_status status = read_descriptor(catalog, &scratch, err);
  mini_arena_free(&scratch);
  MINI_TRY(status);
  catalog->parsed =
      mini_arena_array(&catalog->arena, catalog->column_count, sizeof *catalog->parsed);
  return catalog->parsed ? MINI_OK : mini_arena_failure(&catalog->arena);
}

void mini_catalog_close(mini_catalog *catalog) {
  for (uint32_t i = 0; catalog->parsed && i < catalog->column_count; i++) {
    mini_parsed_column_free(catalog->context, atomic_load(&catalog->parsed[i]));
  }
  catalog->parsed = NULL;
  mini_buffer_free(&catalog->tail);
  mini_arena_free(&catalog->arena);
}

/* ---- Columns ---- */

static mini_status check_rows(const mini_catalog *catalog, const mini_column *column,
                              mini_error *err) {
  if (!catalog->leaves) return MINI_OK;
  uint64_t rows = catalog->rows;
  for (const mini_field *at = catalog->leaves[column->index]->parent; at; at = at->parent) {
    if (at->kind == MINI_KIND_FIXED_LIST) rows = mini_mul(rows, at->width);
  }
  if (column->rows == rows) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "its pages hold %" PRIu64 " rows, not %" PRIu64, column->rows,
                   rows);
}

static mini_status parse_column(mini_catalog *catalog, uint32_t index, mini_parsed_column **out,
                                mini_error *err) {
  if (catalog->checking) MINI_TRY(check_column(catalog, index, err));
  mini_parsed_column *parsed;
  MINI_TRY(mini_column_parse(catalog, tail_bytes(catalog, catalog->column_metadata[index]), &parsed,
                             err));
  parsed->column.index = index;
  mini_status status = check_rows(catalog, &parsed->column, err);
  *out = NULL;
  if (status == MINI_OK && atomic_compare_exchange_strong(&catalog->parsed[index], out, parsed)) {
    atomic_fetch_add_explicit(&catalog->columns_parsed, 1, memory_order_relaxed);
    *out = parsed;
  } else { /* it is bad, or another thread came first and `*out` is now theirs */
    mini_parsed_column_free(catalog->context, parsed);
  }
  return status;
}

mini_status mini_catalog_column(mini_catalog *catalog, uint32_t index, mini_column **out,
                                mini_error *err) {
  *out = NULL;
  if (index >= catalog->column_count) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no column %" PRIu32 " among %" PRIu32,
                     index, catalog->column_count);
  }
  mini_parsed_column *parsed = atomic_load_explicit(&catalog->parsed[index], memory_order_acquire);
  if (!parsed)
    MINI_TRY(locate_column(catalog, index, parse_column(catalog, index, &parsed, err), err));
  *out = &parsed->column;
  return MINI_OK;
}
