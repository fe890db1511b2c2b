#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lancedb.h"
#include "metadata.h"
#include "number.h"
#include "progress.h"
#include "survey.h"
#include "table.h"
#include "unicode.h"

enum {
  BAR_WIDTH = 12,
  METADATA_WIDTH = 60,
  BOUND_WIDTH = 24,
  FRAGMENTS_SHOWN = 20 /* without --pages */
};

/* Adds "key=value", cut short if it is long. */
static void add_entry(text *out, const metadata_cursor *entry) {
  text line = {.wanted = (size_t)16 * METADATA_WIDTH};
  add_escaped_bytes(&line, entry->key, entry->key_size, ESCAPE_PLAIN);
  text_add(&line, "=");
  add_escaped_bytes(&line, entry->value, entry->value_size, ESCAPE_PLAIN);
  cut_to_width(&line, METADATA_WIDTH);
  text_add(out, text_string(&line));
  text_free(&line);
}

static void add_bound_cell(table *grid, const surveyed_field *field, const mini_value *bound) {
  if (bound->kind != MINI_VALUE_NONE) add_field_bound(&grid->cell, field, bound, VALUE_PLAIN);
  if (bound->kind == MINI_VALUE_BYTES) cut_to_width(&grid->cell, BOUND_WIDTH);
  table_end_cell(grid);
}

static void add_blank_cells(table *grid, int count) {
  for (int i = 0; i < count; i++) table_end_cell(grid);
}

static void add_statistics_cells(table *grid, const surveyed_field *field) {
  if (!field->statistics) {
    add_blank_cells(grid, 3);
    return;
  }
  table_add_count(grid, field->statistics->nulls);
  add_bound_cell(grid, field, &field->statistics->min);
  add_bound_cell(grid, field, &field->statistics->max);
}

static void add_fields(text *out, const survey *found) {
  static const char *const plain[] = {"field", "type", ">id", "", NULL};
  static const char *const full[] = {"field", "type", ">id", ">nulls", "min", "max", "", NULL};
  table grid = table_with(found->has_statistics ? full : plain);
  for (uint32_t i = 0; i < found->field_count; i++) {
    const surveyed_field *field = &found->fields[i];
    text_repeat(&grid.cell, "  ", field->info.depth);
    table_add_cell(&grid, field->info.name);
    add_escaped(&grid.cell, field->info.type, ESCAPE_PLAIN);
    table_add_cell(&grid, field->info.nullable ? "" : " not null");
    add_signed(&grid.cell, field->info.id);
    table_end_cell(&grid);
    if (found->has_statistics) add_statistics_cells(&grid, field);
    for (metadata_cursor entry = metadata_of(field->arrow); metadata_next(&entry);) {
      add_entry(&grid.cell, &entry);
      if (entry.left > 0) text_add(&grid.cell, ", ");
    }
    table_end_cell(&grid);
  }
  table_finish(&grid, out);
}

static void add_metadata(text *out, const survey *found) {
  table grid = table_with((const char *[]){"metadata", NULL});
  for (metadata_cursor entry = metadata_of(&found->schema); metadata_next(&entry);) {
    add_entry(&grid.cell, &entry);
    table_end_cell(&grid);
  }
  table_finish(&grid, out);
}

/* ---- A file ---- */

static void add_file_overview(text *out, const char *path, const survey *found) {
  add_escaped(out, path, ESCAPE_PLAIN);
  text_add(out, ": Lance ");
  add_format_version(out, found->info.format);
  text_add(out, ", ");
  add_count_of(out, found->info.rows, "row");
  text_add(out, ", ");
  add_size(out, found->info.bytes);
  text_add(out, " (metadata ");
  add_size(out, found->info.metadata_bytes);
  text_format(out, "), %schecksums, %sstatistics\n", found->info.has_checksums ? "" : "no ",
              found->has_statistics ? "" : "no ");
}

static void add_buffers(text *out, const survey *found) {
  table grid = table_with((const char *[]){">global buffer", ">bytes", NULL});
  for (uint32_t i = 0; i < found->info.buffers; i++) {
    table_add_count(&grid, i + 1);
    table_add_size(&grid, found->buffer_sizes[i]);
  }
  table_finish(&grid, out);
}

static void add_path_cell(table *grid, const survey *found, const surveyed_column *column) {
  text path = column_path(found, column);
  table_add_cell(grid, text_string(&path));
  text_free(&path);
}

static void add_codec(text *out, const char *part, const char *codec) {
  if (!codec[0]) return;
  text_format(out, "%s%s", out->size > 0 ? "; " : "", part);
  add_escaped(out, codec, ESCAPE_PLAIN);
}

static void add_value_codecs(text *out, const mini_page_info *page) {
  add_codec(out, "", page->values);
  add_codec(out, "dictionary ", page->dictionary);
}

static int compare_encodings(const void *left, const void *right) {
  const mini_page_info *a = left;
  const mini_page_info *b = right;
  if (a->layout != b->layout) return a->layout < b->layout ? -1 : 1;
  int order = strcmp(a->values, b->values);
  return order != 0 ? order : strcmp(a->dictionary, b->dictionary);
}

/* Ends a column's row with its first way of encoding pages; each other way gets a row below. */
static void add_encodings(table *grid, const surveyed_column *column) {
  size_t count = column->info.pages;
  if (count == 0) {
    table_add_count(grid, 0);
    add_blank_cells(grid, 2);
    return;
  }
  mini_page_info *pages = resize(NULL, count, sizeof *pages);
  memcpy(pages, column->pages, count * sizeof *pages);
  qsort(pages, count, sizeof *pages, compare_encodings);
  for (size_t start = 0, stop = 0; start < count; start = stop) {
    while (stop < count && compare_encodings(&pages[start], &pages[stop]) == 0) stop++;
    if (start > 0) add_blank_cells(grid, 4);
    table_add_count(grid, stop - start);
    table_add_cell(grid, layout_name(pages[start].layout));
    add_value_codecs(&grid->cell, &pages[start]);
    table_end_cell(grid);
  }
  free(pages);
}

static void add_columns(text *out, const survey *found) {
  table grid = table_with(
      (const char *[]){"column", ">bytes", ">share", "", ">pages", "layout", "codecs", NULL});
  for (uint32_t i = 0; i < found->column_count; i++) {
    const surveyed_column *column = &found->columns[i];
    double share = column_share(found, column);
    add_path_cell(&grid, found, column);
    table_add_size(&grid, column->info.bytes);
    text_format(&grid.cell, "%.1f%%", 100 * share);
    table_end_cell(&grid);
    add_bar(&grid.cell, share, BAR_WIDTH);
    table_end_cell(&grid);
    add_encodings(&grid, column);
  }
  table_finish(&grid, out);
}

static void add_page_cells(table *grid, const mini_page_info *page) {
  table_add_count(grid, page->first_row);
  table_add_count(grid, page->rows);
  table_add_size(grid, page->bytes);
  table_add_cell(grid, layout_name(page->layout));
  if (page->chunks > 0) add_count(&grid->cell, page->chunks);
  table_end_cell(grid);
  add_value_codecs(&grid->cell, page);
  if (page->dictionary_items > 0) {
    text_add(&grid->cell, " of ");
    add_count_of(&grid->cell, page->dictionary_items, "item");
  }
  add_codec(&grid->cell, "repetition ", page->repetition);
  add_codec(&grid->cell, "definition ", page->definition);
  table_end_cell(grid);
}

static void add_pages(text *out, const survey *found) {
  table grid = table_with((const char *[]){"column", ">page", ">first row", ">rows", ">bytes",
                                           "layout", ">chunks", "codecs", NULL});
  for (uint32_t i = 0; i < found->column_count; i++) {
    const surveyed_column *column = &found->columns[i];
    for (uint64_t page = 0; page < column->info.pages; page++) {
      add_path_cell(&grid, found, column);
      table_add_count(&grid, page);
      add_page_cells(&grid, &column->pages[page]);
    }
  }
  table_finish(&grid, out);
}

static void add_file(text *out, const request *asked, const survey *found) {
  add_file_overview(out, asked->operands.items[0], found);
  add_fields(out, found);
  add_metadata(out, found);
  add_buffers(out, found);
  add_columns(out, found);
  if (asked->pages) add_pages(out, found);
}

/* ---- A dataset ---- */

static void add_dataset_overview(text *out, const char *path, const mini_dataset_info *info) {
  add_escaped(out, path, ESCAPE_PLAIN);
  text_format(out, ": dataset, version %" PRIu64 "%s", info->version,
              info->branch ? " of the branch " : "");
  if (info->branch) add_escaped(out, info->branch, ESCAPE_PLAIN);
  text_add(out, ", ");
  add_count_of(out, info->rows, "row");
  text_add(out, " in ");
  add_count_of(out, info->fragments, "fragment");
  text_add(out, ", ");
  add_size(out, info->bytes);
  text_add(out, "\ncommitted ");
  add_instant(out, info->timestamp_ns);
  if (info->writer[0]) text_add(out, " by ");
  add_escaped(out, info->writer, ESCAPE_PLAIN);
  if (info->format) {
    text_add(out, ", format ");
    add_format_version(out, info->format);
  }
  text_add(out, info->stable_row_ids ? ", stable row ids\n" : "\n");
}

static void add_settings(text *out, const char *title, const mini_key_value *items, size_t count) {
  table grid = table_with((const char *[]){title, NULL});
  for (const mini_key_value *item = items; count > 0; item++, count--) {
    add_entry(&grid.cell, &(metadata_cursor){.key = item->key,
                                             .key_size = strlen(item->key),
                                             .value = item->value,
                                             .value_size = strlen(item->value)});
    table_end_cell(&grid);
  }
  table_finish(&grid, out);
}

/* `titles` are of the name, the version and the branch. */
static void add_named(text *out, const char *const *titles, const mini_dataset_entries *entries) {
  table grid = table_with(titles);
  for (size_t i = 0; i < entries->count; i++) {
    const mini_dataset_entry *entry = entries->items[i];
    table_add_cell(&grid, entry->name);
    add_unsigned(&grid.cell, entry->version);
    table_end_cell(&grid);
    if (entry->branch) text_add(&grid.cell, "of the branch ");
    table_add_cell(&grid, entry->branch ? entry->branch : "");
  }
  table_finish(&grid, out);
}

static void add_fragments(text *out, const survey *found, uint64_t most) {
  table grid = table_with(
      (const char *[]){">fragment", ">first row", ">rows", ">deleted", ">files", ">bytes", NULL});
  for (uint64_t i = 0; i < found->fragment_count && i < most; i++) {
    const mini_fragment_info *fragment = &found->fragments[i].info;
    add_unsigned(&grid.cell, fragment->id);
    table_end_cell(&grid);
    table_add_count(&grid, fragment->first_row);
    table_add_count(&grid, fragment->rows);
    table_add_count(&grid, fragment->deleted_rows);
    table_add_count(&grid, fragment->data_files);
    table_add_size(&grid, fragment->bytes);
  }
  table_finish(&grid, out);
  if (found->fragment_count <= most) return;
  text_add(out, "and ");
  add_count(out, found->fragment_count - most);
  text_add(out, " more, which --pages lists\n");
}

static void add_data_files(text *out, const survey *found) {
  table grid = table_with((const char *[]){">fragment", "format", ">bytes", "file", "", NULL});
  for (uint64_t i = 0; i < found->fragment_count; i++) {
    const surveyed_fragment *fragment = &found->fragments[i];
    for (uint64_t k = 0; k < fragment->info.data_files; k++) {
      const mini_data_file_info *file = &fragment->files[k];
      add_unsigned(&grid.cell, fragment->info.id);
      table_end_cell(&grid);
      add_format_version(&grid.cell, file->format);
      table_end_cell(&grid);
      if (file->bytes != MINI_SIZE_UNKNOWN) add_size(&grid.cell, file->bytes);
      table_end_cell(&grid);
      table_add_cell(&grid, file->name);
      if (file->base) text_add(&grid.cell, "under ");
      table_add_cell(&grid, file->base ? file->base : "");
    }
  }
  table_finish(&grid, out);
}

static void add_statistics_note(text *out, const survey *found) {
  if (found->statistics_failure.message[0]) {
    text_format(out, "no statistics: %s\n", found->statistics_failure.message);
  } else if (found->has_statistics && found->dataset.deleted_rows > 0) {
    text_add(out, "nulls, min and max include ");
    add_count_of(out, found->dataset.deleted_rows, "deleted row");
    text_add(out, "\n");
  }
}

static void add_dataset(text *out, const request *asked, const survey *found) {
  const mini_dataset_info *info = &found->dataset;
  add_dataset_overview(out, asked->operands.items[0], info);
  add_fields(out, found);
  add_statistics_note(out, found);
  add_metadata(out, found);
  add_settings(out, "table metadata", info->metadata, info->metadata_count);
  add_settings(out, "config", info->config, info->config_count);
  add_named(out, (const char *[]){"tag", ">version", "", NULL}, &found->tags);
  add_named(out, (const char *[]){"branch", ">from version", "", NULL}, &found->branches);
  add_named(out, (const char *[]){"index", ">of version", "", NULL}, &found->indices);
  add_fragments(out, found, asked->pages ? UINT64_MAX : FRAGMENTS_SHOWN);
  if (asked->pages) add_data_files(out, found);
}

static mini_status inspect_input(input *in, const request *asked, text *out, mini_error *err) {
  survey found = {0};
  mini_status status = survey_input(in, &found, err);
  if (status == MINI_OK && asked->form == FORM_JSON) {
    (in->data.file ? add_file_json : add_dataset_json)(out, &found);
  } else if (status == MINI_OK) {
    (in->data.file ? add_file : add_dataset)(out, asked, &found);
  }
  survey_free(&found);
  return status;
}

outcome run_inspect(const request *asked, text *out) {
  return list_tables(asked, out) ? SUCCEEDED : run_on_input(inspect_input, asked, out);
}
