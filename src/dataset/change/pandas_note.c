/* Values are handled as their text, and those that stay are copied as they are. Each is checked
 * whole when it is reached, so no later step through it can fail. The note is copied as it is from
 * the first member that is not JSON, such as a frame's attributes if they hold a NaN. */
#include "dataset/change/pandas_note.h"

#include "dataset/change/packer.h"
#include "dataset/numbers.h"
#include "json/tokens.h"

enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };

typedef struct editor {
  mini_renaming renaming;
  mini_packer out;
  mini_buffer name;  /* the old name of the column in hand, with a NUL */
  bool has_new_name; /* some column is renamed or added */
} editor;

/* ---- Reading ---- */

/* A reader of the items of an array, or of the keys and values of an object. */
static mini_json_reader enter(mini_bytes container) {
  mini_json_reader reader = {.text = container};
  mini_json_token opening;
  mini_error ignored;
  (void)mini_json_next(&reader, &opening, &ignored);
  return reader;
}

/* The whole text of the next item, key or value. */
static bool next(mini_json_reader *reader, mini_bytes *out) {
  size_t start = reader->at;
  mini_json_token first;
  mini_error ignored;
  if (mini_json_next(reader, &first, &ignored) != MINI_OK || first.kind == MINI_JSON_CLOSE ||
      mini_json_skip(reader, first, &ignored) != MINI_OK) {
    return false;
  }
  while (strchr(",: \t\r\n", reader->text.data[start])) start++;
  *out = (mini_bytes){reader->text.data + start, reader->at - start};
  return true;
}

static bool next_member(mini_json_reader *reader, mini_bytes *key, mini_bytes *value) {
  return next(reader, key) && next(reader, value);
}

/* With its quotes. It is empty if `item` is no object, or has no such string. */
static mini_bytes string_member(mini_bytes item, const char *wanted) {
  mini_json_reader members = enter(item);
  for (mini_bytes key, value; item.data[0] == '{' && next_member(&members, &key, &value);) {
    if (mini_bytes_spell(key, wanted) && value.data[0] == '"') return value;
  }
  return (mini_bytes){0};
}

/* The string by which an item names its column. It is empty for the range of an index. */
static mini_bytes column_of(mini_bytes item) {
  return item.data[0] == '"' ? item : string_member(item, "\"field_name\"");
}

/* Whether the frame's columns were labelled by strings, and not by numbers or tuples, say. */
static bool are_strings(mini_bytes labels) {
  mini_json_reader levels = enter(labels);
  mini_bytes level;
  return labels.data[0] == '[' && next(&levels, &level) &&
         mini_bytes_spell(string_member(level, "\"pandas_type\""), "\"unicode\"") &&
         !next(&levels, &level);
}

static bool is_note(mini_bytes text) {
  mini_json_reader members = enter(text);
  mini_bytes key;
  mini_bytes value;
  return members.depth == 1 && members.in_object[0] && next_member(&members, &key, &value);
}

/* ---- Writing ---- */

static void put(editor *self, mini_bytes text) { mini_put_raw(&self->out, text.data, text.size); }

static void put_mark(editor *self, char mark) { mini_put_raw(&self->out, &mark, 1); }

/* Puts a comma, unless this is the first thing in its array or object. */
static void separate(editor *self) {
  if (self->out.status != MINI_OK) return;
  uint8_t last = mini_buffer_end(&self->out.buffer)[-1];
  if (last != '[' && last != '{') put_mark(self, ',');
}

static void put_key(editor *self, mini_bytes key) {
  separate(self);
  put(self, key);
  put_mark(self, ':');
}

static void put_name(editor *self, const char *name) {
  if (self->out.status == MINI_OK)
    self->out.status = mini_json_quote(mini_text_bytes(name), &self->out.buffer);
}

static void put_renamed(editor *self, mini_bytes item, const char *name) {
  self->has_new_name = true;
  if (item.data[0] == '"') {
    put_name(self, name);
    return;
  }
  put_mark(self, '{');
  mini_json_reader members = enter(item);
  for (mini_bytes key, value; next_member(&members, &key, &value);) {
    put_key(self, key);
    if (mini_bytes_spell(key, "\"name\"") || mini_bytes_spell(key, "\"field_name\"")) {
      put_name(self, name);
    } else {
      put(self, value);
    }
  }
  put_mark(self, '}');
}

/* `column` is a JSON string. */
static const char *new_name_of(editor *self, mini_bytes column) {
  self->name.size = 0;
  mini_status status =
      mini_json_unescape((mini_bytes){column.data + 1, column.size - 2}, &self->name);
  if (status == MINI_OK) status = mini_buffer_append(&self->name, "", 1);
  if (status == MINI_OK)
    return self->renaming.new_name(self->renaming.state, (const char *)self->name.data);
  self->out.status = status;
  return NULL;
}

static void put_columns(editor *self, mini_bytes list) {
  put_mark(self, '[');
  mini_json_reader items = enter(list);
  for (mini_bytes item; next(&items, &item);) {
    mini_bytes column = column_of(item);
    const char *name = column.size ? new_name_of(self, column) : NULL;
    if (column.size && !name) continue;
    separate(self);
    if (name && strcmp(name, (const char *)self->name.data) != 0) {
      put_renamed(self, item, name);
    } else {
      put(self, item);
    }
  }
  put_mark(self, ']');
}

static void put_member(editor *self, mini_bytes key, mini_bytes value) {
  put_key(self, key);
  bool names_columns =
      mini_bytes_spell(key, "\"columns\"") || mini_bytes_spell(key, "\"index_columns\"");
  if (names_columns && value.data[0] == '[') {
    put_columns(self, value);
  } else {
    put(self, value);
  }
}

/* A new name may spell no label of the frame's kind, so that kind is put once the names are known.
 */
static void put_note(editor *self, mini_bytes note) {
  const mini_bytes labels_key = mini_text_bytes("\"column_indexes\"");
  const mini_bytes no_labels = mini_text_bytes("[]");
  mini_bytes labels = no_labels;
  put_mark(self, '{');
  mini_json_reader members = enter(note);
  size_t done = 0;
  for (mini_bytes key, value; next_member(&members, &key, &value); done = members.at) {
    if (mini_bytes_equal(key, labels_key)) {
      labels = value;
    } else {
      put_member(self, key, value);
    }
  }
  put_member(self, labels_key, self->has_new_name && !are_strings(labels) ? no_labels : labels);
  put(self, (mini_bytes){note.data + done, note.size - done});
}

mini_status mini_edit_pandas_note(mini_bytes *schema, mini_renaming renaming, mini_arena *arena) {
  editor self = {.renaming = renaming,
                 .has_new_name = renaming.adds_columns,
                 .out = mini_packer_empty(arena->context),
                 .name = mini_buffer_empty(arena->context)};
  mini_put_each(&self.out, MANIFEST_FIELDS, *schema, MANIFEST_FIELDS);
  mini_bytes rest = *schema;
  for (mini_bytes entry; mini_next_bytes(&rest, MANIFEST_SCHEMA_METADATA, &entry);) {
    mini_bytes value = mini_last_field(entry, ENTRY_VALUE).payload;
    if (!mini_bytes_spell(mini_last_field(entry, ENTRY_KEY).payload, "pandas") || !is_note(value)) {
      mini_put_bytes(&self.out, MANIFEST_SCHEMA_METADATA, entry);
      continue;
    }
    size_t entry_begun = mini_put_begin(&self.out, MANIFEST_SCHEMA_METADATA);
    mini_put_text(&self.out, ENTRY_KEY, "pandas");
    size_t value_begun = mini_put_begin(&self.out, ENTRY_VALUE);
    put_note(&self, value);
    mini_put_end(&self.out, value_begun);
    mini_put_end(&self.out, entry_begun);
  }
  mini_buffer_free(&self.name);
  return mini_packer_keep(&self.out, arena, schema);
}
