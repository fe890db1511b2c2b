#include "arrow/original.h"
#include "base/error.h"
#include "kernels/utf8.h"
#include "meta/logical_type.h"
#include "meta/schema_message.h"
#include "meta/storage.h"

/* ---- Text ---- */

static mini_status copy_name(ProtobufCBinaryData name, mini_catalog *catalog, const char **out,
                             mini_error *err) {
  char *copy = mini_arena_copy(&catalog->arena, name.data, name.len);
  if (!copy) return mini_arena_failure(&catalog->arena);
  if (strlen(copy) != name.len ||
      !mini_utf8_valid(catalog->context->cpu, (const uint8_t *)copy, name.len)) {
    return mini_fail(err, MINI_CORRUPT,
                     "the field name \"%.80s\" is not valid UTF-8, or holds a NUL", copy);
  }
  *out = copy;
  return MINI_OK;
}

/* How many bytes one replacement character stands for: the longest run that begins a character. */
static size_t invalid_run(const uint8_t *at, size_t left) {
  size_t size = 1;
  for (; size < left && size < 3; size++) {
    uint8_t completed[4] = {0x80, 0x80, 0x80, 0x80};
    memcpy(completed, at, size + 1);
    if (mini_utf8_character(completed, sizeof completed) <= size + 1) break;
  }
  return size;
}

/* Lance takes metadata for text, and puts U+FFFD in place of what is not. */
static mini_status repair_text(mini_bytes *text, mini_catalog *catalog) {
  static const uint8_t replacement[] = {0xef, 0xbf, 0xbd};
  if (mini_utf8_valid(catalog->context->cpu, text->data, text->size)) return MINI_OK;
  uint8_t *repaired = mini_arena_array(&catalog->arena, text->size + 1, sizeof replacement);
  if (!repaired) return mini_arena_failure(&catalog->arena);
  size_t size = 0;
  for (size_t i = 0; i < text->size;) {
    size_t valid = mini_utf8_character(text->data + i, text->size - i);
    memcpy(repaired + size, valid ? text->data + i : replacement,
           valid ? valid : sizeof replacement);
    size += valid ? valid : sizeof replacement;
    i += valid ? valid : invalid_run(text->data + i, text->size - i);
  }
  *text = (mini_bytes){repaired, size};
  return MINI_OK;
}

typedef enum metadata_form { AS_TEXT, AS_GIVEN } metadata_form;

static mini_status copy_text(ProtobufCBinaryData text, metadata_form form, mini_catalog *catalog,
                             mini_bytes *out, mini_error *err) {
  *out = (mini_bytes){mini_arena_copy(&catalog->arena, text.data, text.len), text.len};
  if (!out->data) return mini_arena_failure(&catalog->arena);
  if (form == AS_TEXT) MINI_TRY(repair_text(out, catalog));
  if (out->size <= INT32_MAX) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED, "Arrow cannot hold a metadata entry of %zu bytes",
                   out->size);
}

static mini_status read_metadata(Mini__File__Entry *const *entries, size_t count,
                                 metadata_form form, mini_catalog *catalog, mini_field *field,
                                 mini_error *err) {
  field->metadata_count = 0;
  if (count == 0) return MINI_OK;
  if (count >= INT32_MAX) return mini_fail(err, MINI_CORRUPT, "%zu metadata entries", count);
  field->metadata = mini_arena_array(&catalog->arena, count, sizeof *field->metadata);
  if (!field->metadata) return mini_arena_failure(&catalog->arena);
  field->metadata_count = (uint32_t)count;
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(copy_text(entries[i]->key, form, catalog, &field->metadata[i].key, err));
    MINI_TRY(copy_text(entries[i]->value, form, catalog, &field->metadata[i].value, err));
  }
  return MINI_OK;
}

/* ---- The shape of the tree ---- */

typedef struct schema_reader {
  const Mini__File__Schema *message;
  mini_catalog *catalog;
  uint32_t *child_counts; /* of the root, then of each Field */
  uint32_t next;          /* the Field to read */
  mini_error *err;
} schema_reader;

static mini_status too_deep(const schema_reader *r) {
  return mini_fail(r->err, MINI_LIMIT, "fields nest more than %" PRIu32 " deep (max_schema_depth)",
                   r->catalog->limits.schema_depth);
}

static bool is_blob_struct(const Mini__File__Field *field) {
  mini_bytes type = mini_from_binary(field->logical_type);
  mini_bytes extension = mini_from_binary(field->extension_name);
  bool blob = mini_text_is(&extension, MINI_EXTENSION_BLOB_V2);
  for (size_t i = 0; i < field->n_metadata && !blob; i++) {
    mini_bytes key = mini_from_binary(field->metadata[i]->key);
    blob = mini_text_is(&key, MINI_KEY_BLOB);
  }
  return blob && mini_text_is(&type, "struct");
}

/* Fields come depth first, so each one's parent is on the path to the one before. */
static mini_status count_children(schema_reader *r) {
  Mini__File__Field *const *fields = r->message->fields;
  uint32_t path[MINI_MAX_DEPTH];
  uint32_t depth = 0;
  uint32_t blob_depth = 0; /* of the last field that has an id, if it is a blob struct */
  for (uint32_t i = 0; i < r->catalog->field_count; i++) {
    int32_t parent_id = fields[i]->parent_id;
    bool in_blob = blob_depth > 0 && fields[i]->id == -1; /* such a field names no parent */
    if (in_blob) {
      depth = blob_depth;
    } else if (parent_id == -1) {
      depth = 0;
    } else {
      while (depth > 0 && fields[path[depth - 1]]->id != parent_id) depth--;
      if (depth == 0) {
        return mini_fail(r->err, MINI_CORRUPT,
                         "field %" PRIu32 " of the schema does not follow its parent, id %" PRId32,
                         i, parent_id);
      }
    }
    if (depth >= r->catalog->limits.schema_depth) return too_deep(r);
    r->child_counts[depth > 0 ? 1 + path[depth - 1] : 0]++;
    path[depth++] = i;
    if (!in_blob) blob_depth = is_blob_struct(fields[i]) ? depth : 0;
  }
  return MINI_OK;
}

static mini_status check_children(mini_field *field, uint32_t count, mini_error *err) {
  bool is_list = field->kind == MINI_KIND_LIST ||
                 (field->kind == MINI_KIND_FIXED_LIST && field->child_count == 0);
  if (field->kind != MINI_KIND_STRUCT && count != (uint32_t)is_list) {
    return mini_fail(err, MINI_CORRUPT, "its type, %.80s, cannot have %" PRIu32 " children",
                     field->logical_type, count);
  }
  const mini_field *parent = field->parent;
  if (parent->map && (field->kind != MINI_KIND_STRUCT || count != 2)) {
    return mini_fail(err, MINI_CORRUPT, "a map's entries are not a struct of a key and a value");
  }
  if (parent->kind == MINI_KIND_FIXED_LIST && field->kind != MINI_KIND_STRUCT) {
    return mini_fail(err, MINI_CORRUPT,
                     "the item of a fixed-size list of structs has the type %.80s",
                     field->logical_type);
  }
  const mini_field *innermost = field;
  while (innermost->child_count > 0) innermost = innermost->children;
  if (mini_field_fixed_size(innermost) > MINI_MAX_FIXED_SIZE) {
    return mini_fail(err, MINI_CORRUPT, "the fixed sizes around it multiply to over 2 GiB");
  }
  return MINI_OK;
}

/* ---- Fields ---- */

static mini_status read_extension_name(const Mini__File__Field *message, mini_catalog *catalog,
                                       mini_field *field, mini_error *err) {
  if (message->extension_name.len == 0) return MINI_OK;
  const mini_bytes *known = mini_field_metadata(field, MINI_KEY_EXTENSION_NAME);
  if (known && mini_bytes_equal(*known, mini_from_binary(message->extension_name))) return MINI_OK;
  mini_bytes name;
  MINI_TRY(copy_text(message->extension_name, AS_TEXT, catalog, &name, err));
  return mini_field_set_metadata(field, MINI_KEY_EXTENSION_NAME, (const char *)name.data,
                                 &catalog->arena);
}

static mini_status read_node(schema_reader *r, const Mini__File__Field *message, uint32_t depth,
                             mini_field *field) {
  mini_catalog *catalog = r->catalog;
  const mini_field *parent = field->parent;
  bool map_key = parent->parent && parent->parent->map && field == parent->children;
  field->id = message->id < 0 ? -1 : message->id;
  field->nullable = message->nullable && !parent->map && !map_key; /* or Arrow refuses the map */
  MINI_TRY(read_metadata(message->metadata, message->n_metadata, AS_TEXT, catalog, field, r->err));
  MINI_TRY(read_extension_name(message, catalog, field, r->err));
  mini_field_read_note(field);
  mini_status status =
      mini_logical_type_parse(mini_from_binary(message->logical_type),
                              catalog->limits.schema_depth - depth, field, &catalog->arena, r->err);
  if (status != MINI_OK) return status == MINI_LIMIT ? too_deep(r) : status;
  return check_children(field, r->child_counts[r->next], r->err);
}

/* Reads the children of the Field that was read last, which lie at `depth`. */
static mini_status read_children(schema_reader *r, mini_field *parent, uint32_t depth) {
  uint32_t count = r->child_counts[r->next];
  if (count == 0) return MINI_OK;
  parent->children = mini_arena_array(&r->catalog->arena, count, sizeof *parent->children);
  if (!parent->children) return mini_arena_failure(&r->catalog->arena);
  parent->child_count = count;
  for (uint32_t i = 0; i < count; i++) {
    mini_field *field = &parent->children[i];
    const Mini__File__Field *message = r->message->fields[r->next];
    r->catalog->fields[r->next++] = field;
    field->parent = parent;
    MINI_TRY(copy_name(message->name, r->catalog, &field->name, r->err));
    mini_status status = read_node(r, message, depth, field);
    if (status != MINI_OK) {
      mini_error_locate(r->err, status, "field \"%s\"", mini_field_path(field).text);
      return status;
    }
    MINI_TRY(read_children(r, field, depth + 1));
  }
  return MINI_OK;
}

mini_status mini_schema_from_message(const Mini__File__Schema *message, mini_catalog *catalog,
                                     mini_arena *scratch, mini_error *err) {
  mini_arena *arena = &catalog->arena;
  size_t count = message->n_fields;
  /* The bound leaves room in `node_count` for the inner nodes of each. */
  if (count > UINT32_MAX / MINI_MAX_DEPTH) {
    return mini_fail(err, MINI_UNSUPPORTED, "the schema has %zu fields, too many to hold", count);
  }
  schema_reader r = {.message = message, .catalog = catalog, .err = err};
  r.child_counts = mini_arena_array(scratch, count + 1, sizeof *r.child_counts);
  if (!r.child_counts) return mini_arena_failure(scratch);
  mini_field *root = catalog->schema = mini_arena_alloc(arena, sizeof *root);
  catalog->fields = mini_arena_array(arena, count, sizeof(mini_field *));
  if (!root || !catalog->fields) return mini_arena_failure(arena);
  *root = (mini_field){.name = "", .format = "+s", .kind = MINI_KIND_STRUCT, .id = -1};
  catalog->field_count = (uint32_t)count;
  MINI_TRY(count_children(&r));
  MINI_TRY(read_children(&r, root, 1));
  MINI_TRY(read_metadata(message->metadata, message->n_metadata, AS_TEXT, catalog, root, err));
  mini_field_link(root);
  return mini_field_index_names(root, arena);
}

/* ---- What Lance's schema loses ---- */

static mini_status restore_metadata(Mini__File__Entry *const *entries, size_t count,
                                    mini_catalog *catalog, mini_field *field, mini_error *err) {
  return count ? read_metadata(entries, count, AS_GIVEN, catalog, field, err) : MINI_OK;
}

static mini_status restore_field(const Mini__File__Field *message, mini_catalog *catalog,
                                 mini_field *field, mini_error *err) {
  field->ordered = message->ordered && (field->map || field->kind == MINI_KIND_DICTIONARY);
  MINI_TRY(
      restore_metadata(message->given_metadata, message->n_given_metadata, catalog, field, err));
  for (size_t i = 0; i < message->n_inner; i++) {
    if (!mini_field_has_inner(field)) {
      return mini_fail(err, MINI_CORRUPT, "field \"%s\" describes an item that it does not have",
                       mini_field_path(field).text);
    }
    const Mini__File__InnerField *inner = message->inner[i];
    field = field->children;
    field->nullable = inner->nullable;
    MINI_TRY(copy_name(inner->name, catalog, &field->name, err));
    MINI_TRY(read_metadata(inner->metadata, inner->n_metadata, AS_GIVEN, catalog, field, err));
  }
  return MINI_OK;
}

mini_status mini_schema_restore(const Mini__File__Schema *message, mini_catalog *catalog,
                                mini_error *err) {
  for (uint32_t i = 0; i < catalog->field_count; i++) {
    MINI_TRY(restore_field(message->fields[i], catalog, catalog->fields[i], err));
  }
  return restore_metadata(message->given_metadata, message->n_given_metadata, catalog,
                          catalog->schema, err);
}
