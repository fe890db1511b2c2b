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

static mini_status survey_fields(const input *in, survey *out, mini_error *err) {
  out->field_count = in->data.file ? in->info.fields : in->dataset_info.fields;
  out->fields = resize(NULL, out->field_count, sizeof(surveyed_field));
  size_t top_level_count = 0;
  for (uint32_t i = 0; i < out->field_count; i++) {
    surveyed_field *field = &out->fields[i];
    *field = (surveyed_field){.info = MINI_INIT(mini_field_info)};
    mini_status status = in->data.file
                             ? mini_file_describe_field(in->data.file, i, &field->info, err)
                             : mini_dataset_describe_field(in->data.dataset, i, &field->info, err);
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

static mini_status survey_statistics(mini_file *file, uint32_t index, survey *out,
                                     mini_error *err) {
  surveyed_column *column = &out->columns[index];
  if (!column->info.has_statistics) return MINI_OK;
  column->statistics = MINI_INIT(mini_column_statistics);
  mini_status status = mini_file_statistics(file, index, NULL, &column->statistics, err);
  if (status != MINI_OK) return status == MINI_NOT_FOUND ? MINI_OK : status;
  out->fields[column->info.field].statistics = &column->statistics;
  out->has_statistics = true;
  return MINI_OK;
}

mini_status survey_file(const input *in, survey *out, mini_error *err) {
  mini_file *file = in->data.file;
  out->info = in->info;
  mini_status status = mini_file_schema(file, &out->schema, err);
  if (status == MINI_OK) status = survey_fields(in, out, err);
  out->columns = resize(NULL, out->info.columns, sizeof(surveyed_column));
  for (uint32_t i = 0; status == MINI_OK && i < out->info.columns; i++) {
    status = survey_column(file, i, &out->columns[i], err);
    out->column_count++;
    out->column_bytes += (double)out->columns[i].info.bytes;
  }
  out->buffer_sizes = resize(NULL, out->info.buffers, sizeof(uint64_t));
  for (uint32_t i = 0; status == MINI_OK && i < out->info.buffers; i++) {
    status = mini_file_buffer_size(file, i + 1, &out->buffer_sizes[i], err);
  }
  return status;
}

static mini_status survey_fragment(const mini_dataset *dataset, uint64_t index,
                                   surveyed_fragment *out, mini_error *err) {
  *out = (surveyed_fragment){.info = MINI_INIT(mini_fragment_info)};
  mini_status status = mini_dataset_describe_fragment(dataset, index, &out->info, err);
  out->files = resize(NULL, out->info.data_files, sizeof(mini_data_file_info));
  for (uint64_t i = 0; status == MINI_OK && i < out->info.data_files; i++) {
    out->files[i] = MINI_INIT(mini_data_file_info);
    status = mini_dataset_describe_data_file(dataset, index, i, &out->files[i], err);
  }
  return status;
}

/* The manifest is worth showing even if a data file is missing, damaged or not allowed. */
static void survey_dataset_statistics(const input *in, survey *out) {
  mini_statistics_list *list = &out->statistics;
  if (mini_dataset_statistics(in->data.dataset, NULL, list, &out->statistics_failure) != MINI_OK)
    return;
  out->has_statistics = list->count > 0;
  size_t next = 0; /* they are in the order of the fields */
  for (uint32_t i = 0; i < out->field_count && next < list->count; i++) {
    if (out->fields[i].info.id == list->items[next]->field_id)
      out->fields[i].statistics = list->items[next++];
  }
}

static mini_status survey_dataset(const input *in, survey *out, mini_error *err) {
  mini_dataset *dataset = in->data.dataset;
  out->dataset = in->dataset_info;
  mini_status status = mini_dataset_schema(dataset, &out->schema, err);
  if (status == MINI_OK) status = survey_fields(in, out, err);
  out->fragments = resize(NULL, out->dataset.fragments, sizeof(surveyed_fragment));
  for (uint64_t i = 0; status == MINI_OK && i < out->dataset.fragments; i++) {
    status = survey_fragment(dataset, i, &out->fragments[out->fragment_count++], err);
  }
  if (status == MINI_OK)
    status = mini_dataset_list(dataset, MINI_DATASET_TAGS, NULL, &out->tags, err);
  if (status == MINI_OK) {
    status = mini_dataset_list(dataset, MINI_DATASET_BRANCHES, NULL, &out->branches, err);
  }
  if (status != MINI_OK) return status;
  survey_dataset_statistics(in, out);
  return mini_dataset_list(dataset, MINI_DATASET_INDICES, NULL, &out->indices, err);
}

mini_status survey_input(const input *in, survey *out, mini_error *err) {
  if (in->data.dataset) return survey_dataset(in, out, err);
  mini_status status = survey_file(in, out, err);
  for (uint32_t i = 0; status == MINI_OK && i < out->column_count; i++) {
    status = survey_statistics(in->data.file, i, out, err);
  }
  return status;
}

void survey_free(survey *found) {
  if (found->schema.release) found->schema.release(&found->schema);
  free(found->fields);
  for (uint32_t i = 0; i < found->column_count; i++) free(found->columns[i].pages);
  free(found->columns);
  free(found->buffer_sizes);
  for (uint64_t i = 0; i < found->fragment_count; i++) free(found->fragments[i].files);
  free(found->fragments);
  mini_dataset_entries_free(&found->tags);
  mini_dataset_entries_free(&found->branches);
  mini_dataset_entries_free(&found->indices);
  mini_statistics_list_free(&found->statistics);
}

void add_field_bound(text *out, const surveyed_field *field, const mini_value *bound,
                     value_style style) {
  /* The stored fields that Arrow lacks, such as the parts of an interval, are plain numbers. */
  static const struct ArrowSchema integer = {.format = "l"};
  add_bound(out, bound, field->arrow ? field->arrow : &integer, style);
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
