#include "survey.h"

#include <stdlib.h>
#include <string.h>

/* Places a field in the tree. `before` is the field before it, depth first, or NULL. */
static void attach(survey *out, surveyed_field *field, const surveyed_field *before,
                   size_t *top_level_count) {
  while (before && before->info.depth >= field->info.depth) before = before->parent;
  field->parent = before;
  size_t *siblings = before ? &out->fields[before - out->fields].child_count : top_level_count;
  size_t position = (*siblings)++;
  const struct ArrowSchema *around = before ? before->arrow : &out->schema;
  if (around && position < (size_t)around->n_children) field->arrow = around->children[position];
}

static mini_status survey_fields(mini_file *file, survey *out, mini_error *err) {
  out->fields = resize(NULL, out->info.fields, sizeof(surveyed_field));
  size_t top_level_count = 0;
  for (uint32_t i = 0; i < out->info.fields; i++) {
    surveyed_field *field = &out->fields[i];
    *field = (surveyed_field){.info = MINI_INIT(mini_field_info)};
    mini_status status = mini_file_describe_field(file, i, &field->info, err);
    if (status != MINI_OK) return status;
    attach(out, field, i > 0 ? field - 1 : NULL, &top_level_count);
  }
  return MINI_OK;
}

static mini_status survey_column(mini_file *file, uint32_t index, surveyed_column *out,
                                 mini_error *err) {
  *out = (surveyed_column){.info = MINI_INIT(mini_column_info)};
  mini_status status = mini_file_describe_column(file, index, &out->info, err);
  if (status != MINI_OK) return status;
  out->pages = resize(NULL, out->info.pages, sizeof(mini_page_info));
  for (uint64_t page = 0; status == MINI_OK && page < out->info.pages; page++) {
    out->pages[page] = MINI_INIT(mini_page_info);
    status = mini_file_describe_page(file, index, page, &out->pages[page], err);
  }
  return status;
}

mini_status survey_file(const input *in, survey *out, mini_error *err) {
  out->info = in->info;
  mini_status status = mini_file_schema(in->file, &out->schema, err);
  if (status == MINI_OK) status = survey_fields(in->file, out, err);
  out->columns = resize(NULL, out->info.columns, sizeof(surveyed_column));
  for (uint32_t i = 0; status == MINI_OK && i < out->info.columns; i++) {
    status = survey_column(in->file, i, &out->columns[i], err);
    out->column_count++;
    out->column_bytes += (double)out->columns[i].info.bytes;
  }
  out->buffer_sizes = resize(NULL, out->info.buffers, sizeof(uint64_t));
  for (uint32_t i = 0; status == MINI_OK && i < out->info.buffers; i++) {
    status = mini_file_buffer_size(in->file, i + 1, &out->buffer_sizes[i], err);
  }
  return status;
}

void survey_free(survey *found) {
  if (found->schema.release) found->schema.release(&found->schema);
  for (uint32_t i = 0; i < found->column_count; i++) free(found->columns[i].pages);
  free(found->columns);
  free(found->fields);
  free(found->buffer_sizes);
}

static void add_path(text *out, const surveyed_field *field) {
  if (field->parent) {
    add_path(out, field->parent);
    text_add(out, ".");
  }
  const char *name = field->info.name;
  const char *quote = !name[0] || strpbrk(name, ".,`") ? "`" : "";
  text_add(out, quote);
  for (; *name; name++) {
    if (*name == '`') text_add(out, "`");
    text_add_bytes(out, name, 1);
  }
  text_add(out, quote);
}

text column_path(const survey *found, const surveyed_column *column) {
  text path = {0};
  add_path(&path, &found->fields[column->info.field]);
  return path;
}

double column_share(const survey *found, const surveyed_column *column) {
  return found->column_bytes > 0 ? (double)column->info.bytes / found->column_bytes : 0;
}

const char *layout_name(uint32_t layout) {
  switch (layout) {
    case MINI_LAYOUT_MINI_BLOCK: return "mini-block";
    case MINI_LAYOUT_FULL_ZIP: return "full-zip";
    case MINI_LAYOUT_ALL_NULL: return "all-null";
    case MINI_LAYOUT_CONSTANT: return "constant";
    case MINI_LAYOUT_BLOB: return "blob";
    case MINI_LAYOUT_ARRAY: return "array";
    default: return "unknown";
  }
}
