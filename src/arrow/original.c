#include "arrow/original.h"

#include "arrow/schema_format.h"

/* ---- The stored types ---- */

typedef struct member {
  const char *name;
  const char *format;
} member;

/* The members lie in the order of the interval's own bytes. */
typedef struct interval_type {
  const char *format;
  uint32_t member_count;
  member members[3];
} interval_type;

static const interval_type interval_types[] = {
    {"tiD", 2, {{"days", "i"}, {"milliseconds", "i"}}},
    {"tin", 3, {{"months", "i"}, {"days", "i"}, {"nanoseconds", "l"}}},
};

/* NULL for a month interval, which is one number. */
static const interval_type *find_interval(const char *format) {
  for (size_t i = 0; i < MINI_COUNT_OF(interval_types); i++) {
    if (strcmp(interval_types[i].format, format) == 0) return &interval_types[i];
  }
  return NULL;
}

static bool has_format(const mini_field *field, const char *format) {
  return field->kind != MINI_KIND_DICTIONARY && strcmp(field->format, format) == 0;
}

static bool stores_interval(const mini_field *field) {
  const interval_type *type = find_interval(field->original.format);
  if (!type) return has_format(field, "i");
  if (field->kind != MINI_KIND_STRUCT || field->child_count != type->member_count) return false;
  for (uint32_t i = 0; i < type->member_count; i++) {
    const mini_field *child = &field->children[i];
    if (strcmp(child->name, type->members[i].name) != 0 ||
        !has_format(child, type->members[i].format)) {
      return false;
    }
  }
  return true;
}

#define PLACEHOLDER_NAME "_"

static bool stores_empty_struct(const mini_field *field) {
  return field->kind == MINI_KIND_STRUCT && field->child_count == 1 &&
         strcmp(field->children->name, PLACEHOLDER_NAME) == 0 &&
         (field->children->kind == MINI_KIND_NULL || field->children->kind == MINI_KIND_BOOL);
}

/* "d:9,2" stores "d:9,2,32". */
static bool stores_decimal(const mini_field *field) {
  size_t size = strlen(field->format);
  return field->number == MINI_NUMBER_DECIMAL && field->width == 16 &&
         strncmp(field->original.format, field->format, size) == 0 &&
         field->original.format[size] == ',';
}

static bool has_stored_type(const mini_field *field) {
  switch (field->original.kind) {
    case MINI_ORIGINAL_DECIMAL: return stores_decimal(field);
    case MINI_ORIGINAL_INTERVAL: return stores_interval(field);
    case MINI_ORIGINAL_FIXED_LIST: return field->kind == MINI_KIND_LIST && !field->map;
    case MINI_ORIGINAL_EMPTY_STRUCT: return stores_empty_struct(field);
    case MINI_ORIGINAL_JSON: return has_format(field, "Z");
    default: return false;
  }
}

mini_original_kind mini_field_original(const mini_field *field) {
  return has_stored_type(field) ? field->original.kind : MINI_ORIGINAL_NONE;
}

uint32_t mini_field_exported_children(const mini_field *field) {
  return field->kind == MINI_KIND_STRUCT && mini_field_original(field) ? 0 : field->child_count;
}

bool mini_field_list_size(const mini_field *list, uint32_t *size) {
  *size = list->kind == MINI_KIND_FIXED_LIST ? list->width : list->original.width;
  return list->kind == MINI_KIND_FIXED_LIST ||
         mini_field_original(list) == MINI_ORIGINAL_FIXED_LIST;
}

/* ---- Reading ---- */

/* What a type is noted as, if it is one that may need a note. */
static mini_original_kind kind_of_note(const mini_field *type) {
  if (has_format(type, "+s")) return MINI_ORIGINAL_EMPTY_STRUCT;
  if (type->kind == MINI_KIND_FIXED_LIST) return MINI_ORIGINAL_FIXED_LIST;
  if (type->number == MINI_NUMBER_DECIMAL && type->width < 16) return MINI_ORIGINAL_DECIMAL;
  return mini_field_is_interval(type) ? MINI_ORIGINAL_INTERVAL : MINI_ORIGINAL_NONE;
}

void mini_field_read_note(mini_field *field) {
  const mini_bytes *note = field->parent ? mini_field_metadata(field, MINI_KEY_ORIGINAL) : NULL;
  if (!note) return;
  const char *format = (const char *)note->data;
  mini_field type = {0};
  mini_format_text spare;
  mini_error ignored;
  /* The note is exported as it stands, so it must be the type's one spelling. */
  if (mini_format_parse(format, &type, &spare, &ignored) != MINI_OK ||
      !mini_text_is(note, type.format)) {
    return;
  }
  field->original = (mini_original){kind_of_note(&type), type.width, format, NULL};
}

static const mini_original json_text = {MINI_ORIGINAL_JSON, 4, "u", NULL};

void mini_field_choose_type(mini_field *field, uint32_t flags) {
  if (flags & MINI_READ_STORED_TYPES) {
    field->original = (mini_original){0};
  } else if ((flags & MINI_READ_JSON_TEXT) && field->logical_type &&
             strcmp(field->logical_type, "json") == 0) {
    field->original = json_text;
  }
  field->as_views = (flags & MINI_READ_VIEWS) && field->kind == MINI_KIND_BINARY &&
                    field->storage != MINI_STORED_BLOB &&
                    !mini_field_metadata(field, MINI_KEY_EXTENSION_NAME) &&
                    field->original.kind == MINI_ORIGINAL_NONE;
}

void mini_schema_choose_types(mini_field *root, uint32_t flags) {
  mini_field_choose_type(root, flags);
  for (uint32_t i = 0; i < root->child_count; i++) {
    mini_schema_choose_types(&root->children[i], flags);
  }
}

/* ---- Writing ---- */

static void retype(mini_field *field, const char *format) {
  mini_simple_type_apply(mini_simple_type_by_format(format), field);
  field->view = false;
}

static mini_status write_note(mini_field *field, mini_arena *arena) {
  MINI_TRY(mini_field_set_metadata(field, MINI_KEY_ORIGINAL, field->format, arena));
  mini_field_read_note(field);
  return MINI_OK;
}

static mini_status make_struct(mini_field *field, const member *members, uint32_t count,
                               mini_arena *arena) {
  retype(field, "+s");
  field->children = mini_arena_array(arena, count, sizeof *field->children);
  if (!field->children) return mini_arena_failure(arena);
  field->child_count = count;
  for (uint32_t i = 0; i < count; i++) {
    field->children[i] = (mini_field){.name = members[i].name, .nullable = true, .id = -1};
    retype(&field->children[i], members[i].format);
  }
  return MINI_OK;
}

static mini_status store_interval(mini_field *field, mini_arena *arena) {
  MINI_TRY(write_note(field, arena));
  const interval_type *type = find_interval(field->format);
  if (type) return make_struct(field, type->members, type->member_count, arena);
  retype(field, "i");
  return MINI_OK;
}

static mini_status store_decimal(mini_field *field, mini_arena *arena) {
  MINI_TRY(write_note(field, arena));
  size_t size = (size_t)(strrchr(field->format, ',') - field->format);
  field->format = mini_arena_copy(arena, field->format, size);
  field->width = 16;
  return field->format ? MINI_OK : mini_arena_failure(arena);
}

/* In a list the placeholder is a boolean, since Lance 0.38 misreads the type null there. */
static mini_status store_empty_struct(mini_field *field, mini_arena *arena) {
  bool repeated = false;
  bool nullable = false;
  for (const mini_field *at = field; at; at = at->parent) {
    repeated |= at->kind != MINI_KIND_STRUCT;
    nullable |= at->nullable;
  }
  if (!repeated && !nullable) return MINI_OK;
  MINI_TRY(write_note(field, arena));
  if (!repeated) {
    field->original.saw_null = mini_arena_array(arena, 1, sizeof(bool));
    if (!field->original.saw_null) return mini_arena_failure(arena);
  }
  return make_struct(field, &(member){PLACEHOLDER_NAME, repeated ? "b" : "n"}, 1, arena);
}

/* Lance splits "dict:values:keys:false" at every colon, so the values' name may hold none. */
static bool lance_has_dictionary_of(const mini_field *values) {
  const mini_simple_type *type = mini_simple_type_by_format(values->format);
  return type && !strchr(type->logical_type, ':') &&
         (values->kind == MINI_KIND_BOOL || values->kind == MINI_KIND_FIXED ||
          values->kind == MINI_KIND_BINARY);
}

/* The item is in its stored type. Unless it is a struct, Lance's schema has no place for its note.
 */
static bool lance_has_fixed_list(const mini_field *field) {
  const mini_field *item = field->children;
  if (field->width == 0 || item->original.kind != MINI_ORIGINAL_NONE) return false;
  switch (item->kind) {
    case MINI_KIND_FIXED: return item->width > 0;
    case MINI_KIND_FIXED_LIST: return item->children->kind != MINI_KIND_STRUCT;
    default:
      return item->kind == MINI_KIND_NULL || item->kind == MINI_KIND_BOOL ||
             item->kind == MINI_KIND_STRUCT;
  }
}

/* Gives an encoded field the type of its values, and their metadata, which may name an extension.
 */
static mini_status become_values(mini_field *field, mini_arena *arena) {
  mini_field values = *mini_field_values(field);
  uint32_t count = values.metadata_count;
  mini_metadata_entry *entries =
      mini_arena_array(arena, (uint64_t)count + field->metadata_count, sizeof *entries);
  if (!entries) return mini_arena_failure(arena);
  mini_copy(entries, values.metadata, count * sizeof *entries);
  for (uint32_t i = 0; i < field->metadata_count; i++) {
    const char *key = (const char *)field->metadata[i].key.data;
    if (!mini_field_metadata(&values, key)) entries[count++] = field->metadata[i];
  }
  values.metadata = entries;
  values.metadata_count = count;
  values.name = field->name;
  values.nullable = field->nullable || values.kind == MINI_KIND_NULL;
  values.parent = field->parent;
  *field = values;
  return MINI_OK;
}

static bool is_foreign_encoding(const mini_field *field) {
  return mini_field_is_run_ends(field) ||
         (field->kind == MINI_KIND_DICTIONARY && !lance_has_dictionary_of(field->children));
}

static mini_status store_children(mini_field *parent, mini_arena *arena);

static mini_status store_field(mini_field *field, mini_arena *arena) {
  while (is_foreign_encoding(field)) MINI_TRY(become_values(field, arena));
  if (mini_field_is_list_view(field)) retype(field, field->width == 4 ? "+l" : "+L");
  MINI_TRY(store_children(field, arena));
  /* A note that the host passes on holds if it fits, and its values are then checked. */
  if (field->parent->kind != MINI_KIND_DICTIONARY) mini_field_read_note(field);
  if (!has_stored_type(field)) field->original = (mini_original){0};
  switch (kind_of_note(field)) {
    case MINI_ORIGINAL_DECIMAL: return store_decimal(field, arena);
    case MINI_ORIGINAL_INTERVAL: return store_interval(field, arena);
    case MINI_ORIGINAL_EMPTY_STRUCT:
      return field->child_count ? MINI_OK : store_empty_struct(field, arena);
    case MINI_ORIGINAL_FIXED_LIST:
      if (lance_has_fixed_list(field)) return MINI_OK;
      MINI_TRY(write_note(field, arena));
      retype(field, "+l");
      return MINI_OK;
    default: return MINI_OK;
  }
}

static mini_status store_children(mini_field *parent, mini_arena *arena) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    parent->children[i].parent = parent;
    MINI_TRY(store_field(&parent->children[i], arena));
  }
  return MINI_OK;
}

mini_status mini_schema_store_types(mini_field *root, mini_arena *arena) {
  MINI_TRY(store_children(root, arena));
  mini_field_link(root);
  return MINI_OK;
}

mini_status mini_schema_store_json(mini_field *root, mini_arena *arena) {
  for (uint32_t i = 0; i < root->child_count && root->kind != MINI_KIND_DICTIONARY; i++) {
    MINI_TRY(mini_schema_store_json(&root->children[i], arena));
  }
  if (root->utf8 && mini_field_has_extension(root, MINI_EXTENSION_ARROW_JSON)) {
    retype(root, "Z");
    MINI_TRY(mini_field_set_metadata(root, MINI_KEY_EXTENSION_NAME, MINI_EXTENSION_JSON, arena));
  }
  if (has_format(root, "Z") && mini_field_has_extension(root, MINI_EXTENSION_JSON)) {
    root->original = json_text;
  }
  return MINI_OK;
}

/* The placeholder takes the struct's name and id, since the column's writer still points at it. */
static void drop_placeholder(mini_field *field) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < field->metadata_count; i++) {
    if (mini_text_is(&field->metadata[i].key, MINI_KEY_ORIGINAL)) continue;
    field->metadata[kept++] = field->metadata[i];
  }
  field->metadata_count = kept;
  field->original = (mini_original){0};
  field->storage = MINI_STORED_PLAIN;
  field->child_count = 0;
  *field->children = *field;
}

void mini_schema_drop_placeholders(mini_field *root) {
  if (root->original.saw_null && !*root->original.saw_null) drop_placeholder(root);
  for (uint32_t i = 0; i < root->child_count; i++) {
    mini_schema_drop_placeholders(&root->children[i]);
  }
}
