/* inspect --json. Scripts depend on these keys: add to them, and change none. */
#include "number.h"
#include "survey.h"
#include "type.h"
#include "unicode.h"

/* Each `key` holds the punctuation before the value too. */
static void put_number(text *out, const char *key, uint64_t value) {
  text_add(out, key);
  add_unsigned(out, value);
}

static void put_flag(text *out, const char *key, uint32_t value) {
  text_add(out, key);
  text_add(out, value ? "true" : "false");
}

static void put_string(text *out, const char *key, const char *value) {
  text_add(out, key);
  add_escaped(out, value, ESCAPE_JSON);
}

static void put_codec(text *out, const char *key, const char *codec) {
  if (codec[0]) {
    put_string(out, key, codec);
  } else {
    text_format(out, "%snull", key);
  }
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
  text_add(out, ",\"pages\":[");
  for (uint64_t i = 0; i < column->info.pages; i++) {
    if (i > 0) text_add(out, ",");
    add_page(out, &column->pages[i]);
  }
  text_add(out, "]}");
}

void add_survey_json(text *out, const survey *found) {
  text_add(out, "{\"version\":\"");
  add_format_version(out, found->info.format);
  put_number(out, "\",\"rows\":", found->info.rows);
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
  text_add(out, "],\"fields\":[");
  for (uint32_t i = 0; i < found->info.fields; i++) {
    if (i > 0) text_add(out, ",");
    add_field(out, &found->fields[i]);
  }
  text_add(out, "],\"columns\":[");
  for (uint32_t i = 0; i < found->column_count; i++) {
    if (i > 0) text_add(out, ",");
    add_column(out, found, &found->columns[i]);
  }
  text_add(out, "]}\n");
}
