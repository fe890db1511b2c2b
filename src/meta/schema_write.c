#include "arrow/schema_format.h"
#include "kernels/utf8.h"
#include "meta/schema.h"
#include "meta/schema_message.h"
#include "meta/storage.h"

#define KEY_PRIMARY_KEY "lance-schema:unenforced-primary-key"
#define KEY_CLUSTERING_KEY "lance-schema:unenforced-clustering-key"

static ProtobufCBinaryData text_binary(const char *text) {
  return mini_to_binary((mini_bytes){(const uint8_t *)text, strlen(text)});
}

/* ---- Metadata ---- */

/* Whether Lance may see an entry. It must not see a hint that yielded, since it finds a field's
 * columns by them; nor an id, which its own writer drops; nor bytes that are not text. */
static bool is_shown(const mini_field *field, const mini_metadata_entry *entry) {
  const mini_bytes *key = &entry->key;
  if (!mini_utf8_valid(0, key->data, key->size) ||
      !mini_utf8_valid(0, entry->value.data, entry->value.size)) {
    return false;
  }
  if (!field->parent) return true;
  if (mini_text_is(key, MINI_KEY_FIELD_ID)) return false;
  if (mini_text_is(key, MINI_KEY_BLOB)) {
    return field->storage == MINI_STORED_BLOB ||
           (field->storage == MINI_STORED_INSIDE && mini_field_is_large_binary(field));
  }
  if (mini_text_is(key, MINI_KEY_PACKED) || mini_text_is(key, MINI_KEY_BARE_PACKED)) {
    /* Lance looks for one column, which is also what a list of plain values has. */
    if (field->kind == MINI_KIND_LIST && field->children->storage == MINI_STORED_PLAIN) return true;
    return field->storage != MINI_STORED_NESTED || !mini_value_means_true(&entry->value);
  }
  if (mini_text_is(key, MINI_KEY_EXTENSION_NAME) ||
      mini_text_is(key, MINI_KEY_EXTENSION_METADATA)) {
    return !mini_field_has_extension(field, MINI_EXTENSION_BLOB_V2);
  }
  return true;
}

/* Lance packs a struct for "yes" and the like, but reads it back only for "true". */
static bool needs_respelling(const mini_field *field, const mini_metadata_entry *entry) {
  return field->storage == MINI_STORED_PACKED &&
         (mini_text_is(&entry->key, MINI_KEY_PACKED) ||
          mini_text_is(&entry->key, MINI_KEY_BARE_PACKED)) &&
         mini_value_means_true(&entry->value) && !mini_value_is_true(&entry->value);
}

static bool lance_sees_all(const mini_field *field) {
  for (uint32_t i = 0; i < field->metadata_count; i++) {
    const mini_metadata_entry *entry = &field->metadata[i];
    if (!is_shown(field, entry) || needs_respelling(field, entry)) return false;
  }
  return true;
}

typedef enum metadata_reader { FOR_LANCE, FOR_LIBMINI } metadata_reader;

static mini_status write_metadata(const mini_field *field, metadata_reader reader,
                                  mini_arena *arena, Mini__File__Entry ***out, size_t *count) {
  if (field->metadata_count == 0) return MINI_OK;
  Mini__File__Entry *messages = mini_arena_array(arena, field->metadata_count, sizeof *messages);
  *out = mini_arena_array(arena, field->metadata_count, sizeof(Mini__File__Entry *));
  if (!messages || !*out) return mini_arena_failure(arena);
  for (uint32_t i = 0; i < field->metadata_count; i++) {
    const mini_metadata_entry *entry = &field->metadata[i];
    if (reader == FOR_LANCE && !is_shown(field, entry)) continue;
    bool respell = reader == FOR_LANCE && needs_respelling(field, entry);
    mini__file__entry__init(&messages[i]);
    messages[i].key = mini_to_binary(entry->key);
    messages[i].value = respell ? text_binary("true") : mini_to_binary(entry->value);
    (*out)[(*count)++] = &messages[i];
  }
  return MINI_OK;
}

static uint32_t key_position(const mini_field *field, const char *key) {
  const mini_bytes *value = mini_field_metadata(field, key);
  const char *text = value ? (const char *)value->data : "";
  int32_t position;
  return mini_parse_int32(&text, &position) && !*text && position > 0 ? (uint32_t)position : 0;
}

/* Lance repeats some of the metadata in fields of their own. */
static void mirror_metadata(const mini_field *field, Mini__File__Field *message) {
  for (size_t i = 0; i < message->n_metadata; i++) {
    mini_bytes key = mini_from_binary(message->metadata[i]->key);
    if (mini_text_is(&key, MINI_KEY_EXTENSION_NAME)) {
      message->extension_name = message->metadata[i]->value;
    }
  }
  message->primary_key_position = key_position(field, KEY_PRIMARY_KEY ":position");
  message->primary_key = message->primary_key_position > 0 ||
                         mini_value_means_true(mini_field_metadata(field, KEY_PRIMARY_KEY));
  message->clustering_key_position = key_position(field, KEY_CLUSTERING_KEY ":position");
}

/* ---- Fields ---- */

/* Describes the chain of nodes that have no Field, unless each is what Lance makes up for it. */
static mini_status write_inner(const mini_field *field, mini_arena *arena,
                               Mini__File__Field *message) {
  size_t count = 0;
  bool all_default = true;
  for (const mini_field *at = field; mini_field_has_inner(at); at = at->children, count++) {
    const mini_field *inner = at->children;
    const char *name = at->kind == MINI_KIND_DICTIONARY ? "" : "item";
    all_default &= inner->nullable && inner->metadata_count == 0 && strcmp(inner->name, name) == 0;
  }
  if (all_default) return MINI_OK;
  Mini__File__InnerField *nodes = mini_arena_array(arena, count, sizeof *nodes);
  message->inner = mini_arena_array(arena, count, sizeof(Mini__File__InnerField *));
  if (!nodes || !message->inner) return mini_arena_failure(arena);
  message->n_inner = count;
  for (size_t i = 0; i < count; i++) {
    Mini__File__InnerField *node = message->inner[i] = &nodes[i];
    field = field->children;
    mini__file__inner_field__init(node);
    node->name = text_binary(field->name);
    node->nullable = field->nullable;
    MINI_TRY(write_metadata(field, FOR_LIBMINI, arena, &node->metadata, &node->n_metadata));
  }
  return MINI_OK;
}

/* The encoding that format 0.1 would have used. */
static int32_t legacy_encoding(const mini_field *field) {
  enum { NONE, PLAIN, VARIABLE_BINARY, DICTIONARY };
  switch (field->kind) {
    case MINI_KIND_NULL:
    case MINI_KIND_STRUCT: return NONE;
    case MINI_KIND_BINARY: return VARIABLE_BINARY;
    case MINI_KIND_DICTIONARY: return DICTIONARY;
    default: return PLAIN;
  }
}

static mini_status write_field(const mini_field *field, mini_arena *arena,
                               Mini__File__Field *message) {
  mini__file__field__init(message);
  message->name = text_binary(field->name);
  message->id = field->id;
  message->parent_id = field->parent->parent ? field->parent->id : -1;
  message->logical_type = text_binary(field->logical_type);
  message->nullable = field->nullable;
  message->encoding = legacy_encoding(field);
  message->ordered = field->ordered;
  MINI_TRY(write_metadata(field, FOR_LANCE, arena, &message->metadata, &message->n_metadata));
  mirror_metadata(field, message);
  if (!lance_sees_all(field)) {
    MINI_TRY(write_metadata(field, FOR_LIBMINI, arena, &message->given_metadata,
                            &message->n_given_metadata));
  }
  return write_inner(field, arena, message);
}

static mini_status write_below(const mini_field *parent, mini_arena *arena,
                               Mini__File__Schema *schema) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    const mini_field *field = &parent->children[i];
    Mini__File__Field *message = mini_arena_alloc(arena, sizeof *message);
    if (!message) return mini_arena_failure(arena);
    schema->fields[schema->n_fields++] = message;
    MINI_TRY(write_field(field, arena, message));
    if (!mini_field_has_inner(field)) MINI_TRY(write_below(field, arena, schema));
  }
  return MINI_OK;
}

mini_status mini_schema_to_message(const mini_field *root, mini_arena *arena,
                                   Mini__File__Schema *out) {
  mini__file__schema__init(out);
  out->fields = mini_arena_array(arena, root->node_count, sizeof(Mini__File__Field *));
  if (!out->fields) return mini_arena_failure(arena);
  MINI_TRY(write_below(root, arena, out));
  MINI_TRY(write_metadata(root, FOR_LANCE, arena, &out->metadata, &out->n_metadata));
  if (lance_sees_all(root)) return MINI_OK;
  return write_metadata(root, FOR_LIBMINI, arena, &out->given_metadata, &out->n_given_metadata);
}

mini_status mini_schema_serialize(const mini_field *root, mini_buffer *out) {
  mini_arena scratch = mini_arena_empty(out->context);
  Mini__File__Schema message;
  mini_status status = mini_schema_to_message(root, &scratch, &message);
  if (status == MINI_OK) status = mini_protobuf_append(&message.base, out);
  mini_arena_free(&scratch);
  return status;
}
