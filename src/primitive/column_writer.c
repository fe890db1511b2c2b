#include "primitive/column_writer.h"

#include "fullzip/fullzip.h"
#include "kernels/crc32c.h"
#include "primitive/descriptors.h"
#include "stats/statistics.h"

static void keep_inline_if_small(mini_destination *to, mini_bytes *bytes) {
  if (!mini_inline(&to->inlining, bytes->size, to->output.position)) *bytes = (mini_bytes){0};
}

/* Gives 1 + the buffer's number. */
static mini_status add_column_buffer(mini_column_writer *column, mini_bytes bytes,
                                     mini_destination *to, uint32_t *number, mini_error *err) {
  mini_extent extent = {.size = bytes.size};
  MINI_TRY(mini_output_buffer(&to->output, bytes, &extent.offset, err));
  MINI_TRY(mini_buffer_append(&column->draft->buffers, &extent, sizeof extent));
  *number = (uint32_t)(column->draft->buffers.size / sizeof extent);
  column->bytes += bytes.size;
  return MINI_OK;
}

static mini_status limit_inlining(mini_column_writer *column, mini_layout *layout,
                                  mini_destination *to, mini_error *err) {
  if (layout->kind == MINI_PAGE_MINIBLOCK) {
    keep_inline_if_small(to, &layout->miniblock.inline_rep_index);
    keep_inline_if_small(to, &layout->miniblock.inline_dictionary);
  }
  if (layout->kind != MINI_PAGE_FULLZIP ||
      mini_checksums_stay_inline(layout->fullzip.block_checksums.size)) {
    return MINI_OK;
  }
  mini_bytes checksums = layout->fullzip.block_checksums;
  layout->fullzip.block_checksums = (mini_bytes){0};
  layout->fullzip.tag = mini_blocks_tag(to->scratch.context->cpu, checksums);
  return add_column_buffer(column, checksums, to, &layout->fullzip.checksum_buffer, err);
}

/* `blobs` is where the values of a blob page lie, and otherwise empty. */
static mini_status write_page(mini_column_writer *column, const mini_encoded_page *encoded,
                              mini_layout layout, mini_extent blobs, mini_destination *to,
                              mini_error *err) {
  mini_extent buffers[MINI_MAX_PAGE_BUFFERS] = {{0}};
  for (uint32_t i = 0; i < encoded->buffer_count; i++) {
    buffers[i].size = encoded->buffers[i].size;
    MINI_TRY(mini_output_buffer(&to->output, encoded->buffers[i], &buffers[i].offset, err));
    column->bytes += buffers[i].size;
  }
  MINI_TRY(limit_inlining(column, &layout, to, err));
  to->scratch.size = 0;
  MINI_TRY(mini_layout_serialize(&layout, &to->scratch));
  mini_page page = {.rows = encoded->rows * mini_nesting_spread(column->settings.leaf),
                    .priority = column->rows,
                    .buffers = buffers,
                    .buffer_count = encoded->buffer_count,
                    .encoding = mini_buffer_bytes(&to->scratch),
                    .checksums = column->settings.checksums ? encoded->checksums : NULL,
                    .decoded_bytes = encoded->decoded_bytes + blobs.size};
  if (blobs.size) page.blobs = (mini_extent){buffers[0].offset - blobs.offset, blobs.size};
  column->rows += encoded->rows;
  uint64_t before = column->draft->pages.size;
  MINI_TRY(mini_draft_add_page(column->draft, &page));
  to->metadata_bytes += column->draft->pages.size - before;
  return MINI_OK;
}

static mini_status write_blob(const mini_workspace *work, const mini_encoded *encoded,
                              uint64_t slot, mini_output *output, uint64_t *position) {
  MINI_TRY(
      mini_output_buffer(output, mini_rope_value(&encoded->values, slot), position, work->err));
  if (!encoded->blob_checksums) return MINI_OK;
  uint32_t crc = encoded->blob_checksums[slot];
  uint32_t trailer[] = {crc, mini_blob_seal(work->context->cpu, encoded->blob_tag, crc, *position)};
  return mini_output_append(output, (mini_bytes){(uint8_t *)trailer, sizeof trailer}, work->err);
}

static mini_status write_blobs(const mini_workspace *work, const mini_encoded *encoded,
                               mini_output *output, mini_array *descriptors) {
  const uint16_t *def = encoded->levels.def;
  for (uint64_t i = 0; i < encoded->values.length; i++) {
    mini_bytes value = mini_rope_value(&encoded->values, i);
    uint64_t parts[] = {def ? (uint64_t)def[i] << MINI_BLOB_DEF_SHIFT : 0, value.size};
    if (value.size) MINI_TRY(write_blob(work, encoded, i, output, &parts[0]));
    for (size_t part = 0; part < 2; part++) {
      MINI_TRY(mini_array_append_value(&descriptors->children[part],
                                       (mini_bytes){(uint8_t *)&parts[part], 8}));
    }
    descriptors->length++;
  }
  return MINI_OK;
}

static mini_status write_blob_page(mini_workspace *work, mini_column_writer *column,
                                   const mini_encoded *encoded, mini_array *table,
                                   mini_encoded *inner, mini_destination *to) {
  const mini_column_settings *outer = &column->settings;
  mini_extent blobs = {.offset = to->output.position};
  MINI_TRY(write_blobs(work, encoded, &to->output, table->children));
  blobs.size = to->output.position - blobs.offset;
  column->bytes += blobs.size;
  mini_view views[4];
  mini_segment all = {mini_array_view(table, views), {0, table->children->length}};
  mini_column_settings settings = {
      .leaf = table->field->children, .format = outer->format, .checksums = outer->checksums};
  mini_page_rows rows = {.segments = &all, .segment_count = 1, .first_row = column->rows};
  MINI_TRY(mini_encode_pages(work, &settings, &rows, inner));
  inner->pages->rows /= mini_nesting_spread(outer->leaf); /* it has counted values */
  mini_layout layout = {.kind = MINI_PAGE_BLOB,
                        .layers = encoded->levels.nesting.kinds,
                        .layer_count = encoded->levels.nesting.count,
                        .blob = {&inner->pages->layout, outer->checksums, encoded->blob_tag}};
  return write_page(column, inner->pages, layout, blobs, to, work->err);
}

static mini_status write_blob_column(mini_workspace *work, mini_column_writer *column,
                                     const mini_encoded *encoded, mini_destination *to) {
  mini_descriptor_schema schema;
  mini_descriptor_schema_init(&schema);
  mini_array *table = NULL;
  mini_encoded inner = {0};
  mini_status status = mini_array_create(work->context, &schema.root, NULL, &table);
  if (status == MINI_OK) status = write_blob_page(work, column, encoded, table, &inner, to);
  mini_encoded_free(&inner);
  mini_array_free(table);
  return status;
}

/* Zones are of values, and prune rows only where each row has exactly one. */
static bool has_one_value_a_row(const mini_field *leaf) {
  for (const mini_field *field = leaf->parent; field; field = field->parent) {
    if (field->kind != MINI_KIND_STRUCT) return false;
  }
  return true;
}

mini_status mini_column_write(mini_workspace *work, mini_column_writer *column,
                              const mini_encoded *encoded, mini_destination *to) {
  const mini_field *leaf = column->settings.leaf;
  if (leaf->storage == MINI_STORED_BLOB) MINI_TRY(write_blob_column(work, column, encoded, to));
  for (size_t i = 0; i < encoded->page_count; i++) {
    const mini_encoded_page *page = &encoded->pages[i];
    MINI_TRY(write_page(column, page, page->layout, (mini_extent){0, 0}, to, work->err));
  }
  column->values += encoded->value_count;
  column->nulls += encoded->null_count;
  if (encoded->zones.size == 0) return MINI_OK;
  MINI_TRY(mini_buffer_append(&column->zones, encoded->zones.data, encoded->zones.size));
  if (!has_one_value_a_row(leaf)) return mini_zones_fold(leaf, &column->zones, work->err);
  to->statistics_bytes += encoded->zones.size;
  return MINI_OK;
}

/* The nulls so far were those of a placeholder, which has been dropped (arrow/original.h). Lance
 * would take them for the struct's own, so their pages are forgotten, and their levels left unused.
 */
static mini_status restate_empty_struct(mini_column_writer *column, mini_destination *to,
                                        mini_error *err) {
  mini_encoded_page page = {.rows = column->rows};
  column->rows = column->bytes = column->nulls = column->zones.size = column->draft->pages.size = 0;
  return write_page(column, &page, mini_empty_struct_layout(), (mini_extent){0, 0}, to, err);
}

mini_status mini_column_finish(mini_workspace *work, mini_column_writer *column,
                               mini_destination *to) {
  const mini_field *leaf = column->settings.leaf;
  if (leaf->kind == MINI_KIND_STRUCT && leaf->child_count == 0 && column->nulls > 0) {
    return restate_empty_struct(column, to, work->err);
  }
  if (column->zones.size == 0 || !has_one_value_a_row(leaf)) return MINI_OK;
  mini_bytes zones = mini_buffer_bytes(&column->zones);
  column->draft->statistics_checksum = mini_crc32c(work->context->cpu, 0, zones.data, zones.size);
  return add_column_buffer(column, zones, to, &column->draft->statistics_buffer, work->err);
}
