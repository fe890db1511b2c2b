#include "meta/schema.h"

#include "arrow/schema_format.h"
#include "base/error.h"
#include "meta/logical_type.h"
#include "meta/storage.h"

/* ---- What can be stored ---- */

static mini_status refuse(const mini_field *field, const char *what, const char *advice,
                          mini_error *err) {
  return mini_fail(err, MINI_UNSUPPORTED, "field \"%s\": %s; %s", mini_field_path(field).text, what,
                   advice);
}

static mini_status check_field(const mini_field *field, uint32_t format, mini_error *err) {
  switch (field->kind) {
    case MINI_KIND_FIXED_LIST:
      if (field->children->kind != MINI_KIND_STRUCT || format >= MINI_FORMAT_2_2) return MINI_OK;
      return refuse(field, "format 2.1 cannot hold a fixed-size list of structs",
                    "write version \"2.2\", or cast it to a list", err);
    case MINI_KIND_LIST:
      if (!field->map || format >= MINI_FORMAT_2_2) return MINI_OK;
      return refuse(field, "format 2.1 cannot hold a map",
                    "write version \"2.2\", or cast it to a list of struct<key, value>", err);
    case MINI_KIND_FIXED:
      if (strncmp(field->format, "ts", 2) != 0 || strcmp(field->format + 3, ":-") != 0) break;
      return refuse(field, "Lance takes the time zone \"-\" for none",
                    "cast it to a timestamp with a real zone or without one", err);
    default: break;
  }
  return MINI_OK;
}

static mini_status check_below(const mini_field *parent, uint32_t format, mini_error *err) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    const mini_field *field = &parent->children[i];
    MINI_TRY(check_field(field, format, err));
    if (mini_field_fixed_size(field) > MINI_MAX_FIXED_SIZE) {
      return refuse(field, "the fixed sizes around it multiply to over 2 GiB",
                    "cast a fixed-size list to a list", err);
    }
    MINI_TRY(check_below(field, format, err));
  }
  return MINI_OK;
}

/* ---- Ids ---- */

/* The ids that the metadata gives, in a hash table of the fields that have them. */
typedef struct id_table {
  const mini_field **slots;
  uint64_t mask;
  int32_t last; /* the greatest that was given, then the last that was made up */
} id_table;

static const mini_field **slot_of(const id_table *table, int32_t id) {
  uint64_t i = ((uint64_t)id * 0x9e3779b97f4a7c15) >> 32;
  while (table->slots[i & table->mask] && table->slots[i & table->mask]->id != id) i++;
  return &table->slots[i & table->mask];
}

/* As for Lance, a negative id is none. */
static mini_status take_given_id(mini_field *field, id_table *table, mini_error *err) {
  const mini_bytes *value = mini_field_metadata(field, MINI_KEY_FIELD_ID);
  field->id = -1;
  if (!value) return MINI_OK;
  const char *text = (const char *)value->data;
  const char *rest = text;
  if (!mini_parse_int32(&rest, &field->id) || rest != text + value->size) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "field \"%s\": its " MINI_KEY_FIELD_ID " \"%.80s\" is not a 32-bit integer",
                     mini_field_path(field).text, text);
  }
  if (field->id < 0) return MINI_OK;
  const mini_field **slot = slot_of(table, field->id);
  if (*slot) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "fields \"%s\" and \"%s\" both have the " MINI_KEY_FIELD_ID " %" PRId32,
                     mini_field_path(*slot).text, mini_field_path(field).text, field->id);
  }
  *slot = field;
  if (field->id > table->last) table->last = field->id;
  return MINI_OK;
}

static mini_status name_below(mini_field *parent, id_table *table, mini_arena *arena,
                              mini_error *err) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    mini_field *field = &parent->children[i];
    MINI_TRY(mini_logical_type_name(field, arena));
    MINI_TRY(take_given_id(field, table, err));
    if (!mini_field_has_inner(field)) MINI_TRY(name_below(field, table, arena, err));
  }
  return MINI_OK;
}

/* Counts on from the greatest id that was given, as Lance does, and from 0 if ids run out. A
 * placeholder that may yet be dropped waits for a second pass, so that it moves no other id. */
static void number_below(mini_field *parent, bool placeholders, id_table *table) {
  if (parent->original.saw_null && !placeholders) return;
  for (uint32_t i = 0; i < parent->child_count; i++) {
    mini_field *field = &parent->children[i];
    while (field->id < 0) {
      table->last = table->last == INT32_MAX ? 0 : table->last + 1;
      if (!*slot_of(table, table->last)) field->id = table->last;
    }
    if (!mini_field_has_inner(field)) number_below(field, placeholders, table);
  }
}

static mini_status name_and_number(mini_field *root, mini_arena *arena, mini_error *err) {
  uint64_t slots = 4 * mini_floor_pow2(root->node_count);
  uint64_t bytes = slots * sizeof(mini_field *);
  mini_status status = MINI_OK;
  id_table table = {mini_alloc_zeroed(arena->context, bytes, &status), slots - 1, -1};
  if (!table.slots) return status;
  status = name_below(root, &table, arena, err);
  if (status == MINI_OK) {
    number_below(root, false, &table);
    number_below(root, true, &table);
  }
  mini_free(arena->context, (void *)table.slots, bytes);
  return status;
}

mini_status mini_schema_prepare(mini_field *root, uint32_t format, mini_arena *arena,
                                uint32_t *column_count, mini_error *err) {
  MINI_TRY(check_below(root, format, err));
  MINI_TRY(name_and_number(root, arena, err));
  *column_count = mini_storage_choose(root, format);
  return MINI_OK;
}
