/* inspect --json. Scripts depend on these keys: add to them, and change none. */
#include "json.h"
#include "metadata.h"
#include "survey.h"
#include "unicode.h"

static void put_codec(text *out, const char *key, const char *codec) {
  put_string(out, key, codec[0] ? codec : NULL);
}

static void put_format(text *out, const char *key, uint32_t format) {
  text_format(out, "%s%s", key, format ? "\"" : "null");
  if (!format) return;
  add_format_version(out, format);
  text_add(out, "\"");
}

static void put_metadata(text *out, const struct ArrowSchema *schema) {
  text_add(out, ",\"metadata\":{");
  for (metadata_cursor entry = metadata_of(schema); metadata_next(&entry);) {
    add_escaped_bytes(out, entry.key, entry.key_size, ESCAPE_JSON);
    text_add(out, ":");
    add_escaped_bytes(out, entry.value, entry.value_size, ESCAPE_JSON);
    if (entry.left > 0) text_add(out, ",");
  }
  text_add(out, "}");
}

static void add_field(text *out, const surveyed_field *field) {
  put_string(out, "{\"name\":", field->info.name);
  put_string(out, ",\"type\":", field->info.type);
  text_format(out, ",\"id\":%d,\"parent_id\":%d", field->info.id, field->info.parent_id);
  put_number(out, ",\"depth\":", field->info.depth);
  put_flag(out, ",\"nullable\":", field->info.nullable);
  put_metadata(out, field->arrow);
  text_add(out, "}");
}

static void put_fields(text *out, const survey *found) {
  text_add(out, ",\"fields\":[");
  for (uint32_t i = 0; i < found->field_count; i++) {
    if (i > 0) text_add(out, ",");
    add_field(out, &found->fields[i]);
  }
  text_add(out, "]");
}

/* ---- A file ---- */

static void put_statistics(text *out, const surveyed_field *field) {
  const mini_column_statistics *statistics = field->statistics;
  put_number(out, ",\"nulls\":", statistics->nulls);
  put_number(out, ",\"nans\":", statistics->nans);
  text_add(out, ",\"min\":");
  add_field_bound(out, field, &statistics->min, VALUE_JSON);
  text_add(out, ",\"max\":");
  add_field_bound(out, field, &statistics->max, VALUE_JSON);
  put_flag(out, ",\"exact\":", statistics->exact);
}

static void add_page(text *out, const mini_page_info *page) {
  put_number(out, "{\"first_row\":", page->first_row);
  put_number(out, ",\"rows\":", page->rows);
  put_number(out, ",\"bytes\":", page->bytes);
  put_string(out, ",\"layout\":", layout_name(page->layout));
  put_number(out, ",\"chunks\":", page->chunks);
  put_flag(out, ",\"inline_chunk_meta\":", page->inline_chunk_meta);
  put_number(out, ",\"dictionary_items\":", page->dictionary_items);
  put_codec(out, ",\"values\":", page->values);
  put_codec(out, ",\"dictionary\":", page->dictionary);
  put_codec(out, ",\"repetition\":", page->repetition);
  put_codec(out, ",\"definition\":", page->definition);
  text_add(out, "}");
}

static void add_column(text *out, const survey *found, const surveyed_column *column) {
  text path = column_path(found, column);
  put_string(out, "{\"path\":", text_string(&path));
  text_free(&path);
  put_number(out, ",\"field\":", column->info.field);
  put_number(out, ",\"bytes\":", column->info.bytes);
  put_number(out, ",\"metadata_bytes\":", column->info.metadata_bytes);
  text_format(out, ",\"share\":%.6f", column_share(found, column));
  put_flag(out, ",\"has_statistics\":", column->info.has_statistics);
  const surveyed_field *field = &found->fields[column->info.field];
  if (field->statistics) put_statistics(out, field);
  text_add(out, ",\"pages\":[");
  for (uint64_t i = 0; i < column->info.pages; i++) {
    if (i > 0) text_add(out, ",");
    add_page(out, &column->pages[i]);
  }
  text_add(out, "]}");
}

void add_file_json(text *out, const survey *found) {
  put_format(out, "{\"version\":", found->info.format);
  put_number(out, ",\"rows\":", found->info.rows);
  put_number(out, ",\"bytes\":", found->info.bytes);
  put_number(out, ",\"metadata_bytes\":", found->info.metadata_bytes);
  put_flag(out, ",\"has_checksums\":", found->info.has_checksums);
  put_metadata(out, &found->schema);
  text_add(out, ",\"buffers\":[");
  for (uint32_t i = 0; i < found->info.buffers; i++) {
    put_number(out, i > 0 ? ",{\"index\":" : "{\"index\":", i + 1);
    put_number(out, ",\"bytes\":", found->buffer_sizes[i]);
    text_add(out, "}");
  }
  text_add(out, "]");
  put_fields(out, found);
  text_add(out, ",\"columns\":[");
  for (uint32_t i = 0; i < found->column_count; i++) {
    if (i > 0) text_add(out, ",");
    add_column(out, found, &found->columns[i]);
  }
  text_add(out, "]}\n");
}

/* ---- A dataset ---- */

static void put_settings(text *out, const char *key, const mini_key_value *items, size_t count) {
  text_format(out, "%s{", key);
  for (size_t i = 0; i < count; i++) {
    put_string(out, i > 0 ? "," : "", items[i].key);
    put_string(out, ":", items[i].value);
  }
  text_add(out, "}");
}

static void put_named(text *out, const char *key, const mini_dataset_entries *entries) {
  text_format(out, "%s[", key);
  for (size_t i = 0; i < entries->count; i++) {
    put_string(out, i > 0 ? ",{\"name\":" : "{\"name\":", entries->items[i]->name);
    put_number(out, ",\"version\":", entries->items[i]->version);
    put_string(out, ",\"branch\":", entries->items[i]->branch);
    text_add(out, "}");
  }
  text_add(out, "]");
}

static void add_fragment(text *out, const surveyed_fragment *fragment) {
  put_number(out, "{\"id\":", fragment->info.id);
  put_number(out, ",\"first_row\":", fragment->info.first_row);
  put_number(out, ",\"rows\":", fragment->info.rows);
  put_number(out, ",\"deleted_rows\":", fragment->info.deleted_rows);
  text_add(out, ",\"files\":[");
  for (uint64_t i = 0; i < fragment->info.data_files; i++) {
    const mini_data_file_info *file = &fragment->files[i];
    put_string(out, i > 0 ? ",{\"name\":" : "{\"name\":", file->name);
    put_string(out, ",\"base\":", file->base);
    put_format(out, ",\"format\":", file->format);
    put_known_number(out, ",\"bytes\":", file->bytes);
    text_add(out, "}");
  }
  text_add(out, "]}");
}

static void put_dataset_columns(text *out, const survey *found) {
  text_add(out, ",\"columns\":[");
  const char *start = "{\"path\":";
  for (uint32_t i = 0; i < found->field_count; i++) {
    const surveyed_field *field = &found->fields[i];
    if (!field->statistics) continue;
    put_string(out, start, field->statistics->path);
    put_number(out, ",\"field\":", i);
    put_number(out, ",\"bytes\":", field->statistics->bytes);
    put_statistics(out, field);
    text_add(out, "}");
    start = ",{\"path\":";
  }
  text_add(out, "]");
}

void add_dataset_json(text *out, const survey *found) {
  const mini_dataset_info *info = &found->dataset;
  put_number(out, "{\"version\":", info->version);
  put_string(out, ",\"branch\":", info->branch);
  put_instant(out, ",\"timestamp\":", info->timestamp_ns);
  put_string(out, ",\"writer\":", info->writer);
  put_format(out, ",\"format\":", info->format);
  put_number(out, ",\"rows\":", info->rows);
  put_number(out, ",\"deleted_rows\":", info->deleted_rows);
  put_number(out, ",\"bytes\":", info->bytes);
  put_flag(out, ",\"stable_row_ids\":", info->stable_row_ids);
  put_metadata(out, &found->schema);
  put_settings(out, ",\"table_metadata\":", info->metadata, info->metadata_count);
  put_settings(out, ",\"config\":", info->config, info->config_count);
  put_fields(out, found);
  put_dataset_columns(out, found);
  put_named(out, ",\"tags\":", &found->tags);
  put_named(out, ",\"branches\":", &found->branches);
  put_named(out, ",\"indices\":", &found->indices);
  text_add(out, ",\"fragments\":[");
  for (uint64_t i = 0; i < found->fragment_count; i++) {
    if (i > 0) text_add(out, ",");
    add_fragment(out, &found->fragments[i]);
  }
  text_add(out, "]}\n");
}
