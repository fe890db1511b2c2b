/* Looking inside a file. */
#include "file/describe.h"
#include "base/error.h"
#include "base/versioned.h"
#include "constant/constant.h"
#include "file/file.h"
#include "v2_0/reader.h"

void mini_file_describe(const mini_file *file, mini_file_info *out) {
  const mini_catalog *catalog = &file->catalog;
  mini_file_info info = {.rows = catalog->rows,
                         .bytes = file->input->source.size,
                         .metadata_bytes = catalog->metadata_bytes,
                         .format = catalog->format,
                         .fields = catalog->field_count,
                         .columns = catalog->column_count,
                         .buffers = catalog->buffer_count - 1,
                         .has_checksums = catalog->has_checksums,
                         .fingerprint = mini_catalog_fingerprint(catalog),
                         .checks_content = catalog->column_checksums != NULL};
  mini_versioned_write(out, &info, sizeof info);
}

mini_status mini_check_number(const char *what, uint64_t number, uint64_t count, mini_error *err) {
  if (number < count) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "there is no %s %" PRIu64 ", only %" PRIu64 " of them", what, number, count);
}

void mini_describe_field(const mini_field *field, mini_field_info *out) {
  mini_field_info info = {.name = field->name,
                          .type = field->logical_type,
                          .id = field->id,
                          .parent_id = field->parent->parent ? field->parent->id : -1,
                          .depth = (uint32_t)mini_nesting_depth(field) - 1,
                          .nullable = field->nullable};
  mini_versioned_write(out, &info, sizeof info);
}

mini_status mini_file_describe_field(const mini_file *file, uint32_t field, mini_field_info *out,
                                     mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  MINI_TRY(mini_check_number("field", field, file->catalog.field_count, err));
  mini_describe_field(file->catalog.fields[field], out);
  return MINI_OK;
}

static uint32_t first_column(const mini_field *field) {
  while (field->storage == MINI_STORED_INSIDE) field = field->parent;
  return field->column;
}

/* Fields are in the order of their columns, and of those that start at one column the last is the
 * innermost. */
static uint32_t field_of_column(const mini_catalog *catalog, uint32_t column) {
  uint32_t found = 0;
  for (uint32_t count = catalog->field_count; count > 1;) {
    uint32_t half = count / 2;
    if (first_column(catalog->fields[found + half]) <= column) found += half;
    count -= half;
  }
  while (catalog->fields[found]->storage == MINI_STORED_INSIDE) found--;
  return found;
}

static mini_status find_column(mini_file *file, uint32_t number, mini_column **out,
                               mini_error *err) {
  MINI_TRY(mini_check_number("column", number, file->catalog.column_count, err));
  return mini_error_end(err, mini_catalog_column(&file->catalog, number, out, err));
}

mini_status mini_file_describe_column(mini_file *file, uint32_t column, mini_column_info *out,
                                      mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_column *found = NULL;
  MINI_TRY(find_column(file, column, &found, err));
  mini_column_info info = {.pages = found->page_count,
                           .metadata_bytes = file->catalog.column_metadata[column].size,
                           .field = field_of_column(&file->catalog, column),
                           .has_statistics = found->statistics_buffer != 0};
  for (uint64_t i = 0; i < found->page_count; i++)
    info.bytes = mini_add(info.bytes, mini_page_size(&found->pages[i]));
  for (uint32_t i = 0; i < found->buffer_count; i++)
    info.bytes = mini_add(info.bytes, found->buffers[i].size);
  mini_versioned_write(out, &info, sizeof info);
  return MINI_OK;
}

static void describe_miniblock(const mini_miniblock_layout *layout, const mini_page *page,
                               mini_page_info *info) {
  info->layout = MINI_LAYOUT_MINI_BLOCK;
  info->chunks = page->buffer_count ? page->buffers[0].size / (layout->large_chunks ? 4 : 2) : 0;
  info->dictionary_items = layout->dictionary ? layout->dictionary_items : 0;
  info->inline_chunk_meta = layout->inline_chunk_meta.size != 0;
  mini_codec_name(layout->values, info->values, sizeof info->values);
  mini_codec_name(layout->dictionary, info->dictionary, sizeof info->dictionary);
  mini_codec_name(layout->rep, info->repetition, sizeof info->repetition);
  mini_codec_name(layout->def, info->definition, sizeof info->definition);
}

/* Where a layout names no codec for its levels, they are stored as they are. */
static void name_levels(const mini_codec *codec, uint64_t bits, char *text, size_t size) {
  mini_codec flat = {.kind = MINI_CODEC_FLAT, .bits = bits};
  mini_codec_name(codec || bits == 0 ? codec : &flat, text, size);
}

static void describe_layout(const mini_layout *layout, const mini_page *page,
                            mini_page_info *info) {
  uint32_t buffers = page->buffer_count;
  switch (layout->kind) {
    case MINI_PAGE_MINIBLOCK: describe_miniblock(&layout->miniblock, page, info); break;
    case MINI_PAGE_FULLZIP:
      info->layout = MINI_LAYOUT_FULL_ZIP;
      mini_codec_name(layout->fullzip.values, info->values, sizeof info->values);
      name_levels(NULL, layout->fullzip.rep_bits, info->repetition, sizeof info->repetition);
      name_levels(NULL, layout->fullzip.def_bits, info->definition, sizeof info->definition);
      break;
    case MINI_PAGE_CONSTANT:
      info->layout =
          mini_constant_has_value(layout, page) ? MINI_LAYOUT_CONSTANT : MINI_LAYOUT_ALL_NULL;
      name_levels(layout->constant.rep, buffers >= 2 && page->buffers[buffers - 2].size ? 16 : 0,
                  info->repetition, sizeof info->repetition);
      name_levels(layout->constant.def, buffers >= 2 && page->buffers[buffers - 1].size ? 16 : 0,
                  info->definition, sizeof info->definition);
      break;
    case MINI_PAGE_BLOB:
      describe_layout(layout->blob.inner, page, info);
      info->layout = MINI_LAYOUT_BLOB;
      break;
  }
}

mini_status mini_file_page_layout(mini_file *file, const mini_page *page, mini_page_info *info,
                                  mini_error *err) {
  if (file->catalog.format == MINI_FORMAT_2_0)
    return mini_v2_0_describe_page(&file->catalog, page, info, err);
  mini_arena arena = mini_arena_empty(file->context);
  mini_layout layout;
  mini_status status =
      mini_layout_parse(page->encoding, file->catalog.limits.message_depth, &arena, &layout, err);
  if (status == MINI_OK) describe_layout(&layout, page, info);
  mini_arena_free(&arena);
  return status;
}

mini_status mini_file_describe_page(mini_file *file, uint32_t column, uint64_t page,
                                    mini_page_info *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_column *found = NULL;
  MINI_TRY(find_column(file, column, &found, err));
  MINI_TRY(mini_check_number("page", page, found->page_count, err));
  const mini_catalog *catalog = &file->catalog;
  const mini_page *stored = &found->pages[page];
  uint64_t spread = mini_nesting_spread(catalog->fields[field_of_column(catalog, column)]);
  mini_page_info info = {.first_row = stored->first_row / spread,
                         .rows = stored->rows / spread,
                         .bytes = mini_page_size(stored)};
  mini_status status = mini_file_page_layout(file, stored, &info, err);
  mini_error_locate(err, status, "column %u: page %" PRIu64, column, page);
  if (status == MINI_OK) mini_versioned_write(out, &info, sizeof info);
  return status;
}
