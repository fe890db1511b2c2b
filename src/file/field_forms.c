#include "file/field_forms.h"

#include <stdio.h>

#include "arrow/original.h"
#include "primitive/descriptors.h"

enum { SAMPLED_PAGES = 64 };

/* Pages that hold one value or none count for neither side. */
static mini_status is_mostly_dictionary(mini_file *file, const mini_field *field, bool *out,
                                        mini_error *err) {
  mini_column *column = NULL;
  MINI_TRY(mini_catalog_column(&file->catalog, field->column, &column, err));
  uint64_t with = 0;
  uint64_t without = 0;
  uint64_t step = column->page_count / SAMPLED_PAGES + 1;
  for (uint64_t i = 0; i < column->page_count; i += step) {
    mini_page_info info = {0};
    if (column->pages[i].rows == 0) continue;
    MINI_TRY(mini_file_page_layout(file, &column->pages[i], &info, err));
    if (info.layout == MINI_LAYOUT_ALL_NULL || info.layout == MINI_LAYOUT_CONSTANT) continue;
    *(info.dictionary_items ? &with : &without) += column->pages[i].rows;
  }
  *out = with > without;
  return MINI_OK;
}

bool mini_field_can_be_dictionary(const mini_field *field) {
  return field->kind == MINI_KIND_BINARY && field->storage == MINI_STORED_PLAIN &&
         !mini_field_metadata(field, MINI_KEY_EXTENSION_NAME);
}

mini_status mini_field_suits_dictionary(mini_file *file, const mini_field *field, bool *out,
                                        mini_error *err) {
  *out = false;
  return mini_field_can_be_dictionary(field) ? is_mostly_dictionary(file, field, out, err)
                                             : MINI_OK;
}

static void retype(mini_field *field, mini_kind kind, const char *format, uint32_t width) {
  field->kind = kind;
  field->format = format;
  field->width = width;
  field->utf8 = false;
  field->children = NULL;
  field->child_count = 0;
}

mini_status mini_field_as_dictionary(mini_field *field, mini_arena *arena) {
  mini_field *values = mini_arena_alloc(arena, sizeof *values);
  if (!values) return mini_arena_failure(arena);
  *values = *field;
  values->name = "";
  values->metadata_count = 0;
  values->nullable = true;
  values->storage = MINI_STORED_INSIDE;
  retype(field, MINI_KIND_DICTIONARY, "i", 4);
  field->number = MINI_NUMBER_SIGNED;
  field->children = values;
  field->child_count = 1;
  return MINI_OK;
}

/* The stored metadata speaks of the stored type, so it goes with it. */
static mini_status as_descriptors(mini_field *field, mini_arena *arena) {
  mini_descriptor_schema *schema = mini_arena_alloc(arena, sizeof *schema);
  if (!schema) return mini_arena_failure(arena);
  mini_descriptor_schema_init(schema);
  retype(field, MINI_KIND_STRUCT, "+s", 0);
  field->children = schema->parts;
  field->child_count = MINI_COUNT_OF(schema->parts);
  field->metadata_count = 0;
  return MINI_OK;
}

static mini_status as_bytes(mini_field *field, mini_arena *arena) {
  retype(field, MINI_KIND_BINARY, "Z", 8);
  field->metadata_count = 0;
  return mini_field_set_metadata(field, "lance-encoding:blob", "true", arena);
}

static mini_status change_type(mini_file *file, const mini_read_options *options, mini_field *field,
                               mini_arena *arena, mini_error *err) {
  if (field->storage == MINI_STORED_BLOB && options->blobs == MINI_BLOBS_AS_DESCRIPTORS) {
    return as_descriptors(field, arena);
  }
  if (field->storage == MINI_STORED_BLOB_V2 && options->blobs == MINI_BLOBS_AS_BYTES)
    return as_bytes(field, arena);
  bool dictionary = false;
  if (options->flags & MINI_READ_DICTIONARIES)
    MINI_TRY(mini_field_suits_dictionary(file, field, &dictionary, err));
  return dictionary ? mini_field_as_dictionary(field, arena) : MINI_OK;
}

mini_status mini_apply_field_form(mini_file *file, const mini_read_options *options,
                                  mini_field *field, mini_arena *arena, mini_error *err) {
  mini_field_choose_type(field, options->flags);
  MINI_TRY(change_type(file, options, field, arena, err));
  if (!(options->flags & MINI_READ_FIELD_IDS) || field->id < 0) return MINI_OK;
  char id[16];
  (void)snprintf(id, sizeof id, "%d", field->id);
  return mini_field_set_metadata(field, "lance:field_id", id, arena);
}
