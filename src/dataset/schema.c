#include "dataset/schema.h"

#include <stdlib.h>

#include "arrow/original.h"
#include "base/error.h"
#include "base/sort.h"
#include "dataset/order_note.h"
#include "meta/storage.h"

enum { DESCRIPTOR_PARTS = 5 };

/* Its children in the manifest are what writers pass in, and are never stored. */
static bool is_blob_struct(const mini_field *field) {
  return field->parent && field->kind == MINI_KIND_STRUCT && mini_field_marked_blob(field);
}

static mini_field unsigned_field(const char *name, uint32_t width, mini_storage storage) {
  return (mini_field){.name = name,
                      .format = width == 1   ? "C"
                                : width == 4 ? "I"
                                             : "L",
                      .logical_type = width == 1   ? "uint8"
                                      : width == 4 ? "uint32"
                                                   : "uint64",
                      .kind = MINI_KIND_FIXED,
                      .number = MINI_NUMBER_UNSIGNED,
                      .width = width,
                      .storage = storage,
                      .id = -1};
}

static mini_field *take_nodes(mini_field **unused, uint32_t count) {
  *unused += count;
  return *unused - count;
}

/* The metadata speaks of the type that writers pass in, so it goes with that. */
static mini_status make_descriptor(mini_field *blob, mini_field **unused, mini_arena *arena) {
  mini_field *parts = blob->children = take_nodes(unused, DESCRIPTOR_PARTS);
  blob->child_count = DESCRIPTOR_PARTS;
  blob->storage = MINI_STORED_BLOB_V2;
  blob->metadata_count = 0;
  parts[0] = unsigned_field("kind", 1, MINI_STORED_INSIDE);
  parts[1] = unsigned_field("position", 8, MINI_STORED_INSIDE);
  parts[2] = unsigned_field("size", 8, MINI_STORED_INSIDE);
  parts[3] = unsigned_field("blob_id", 4, MINI_STORED_INSIDE);
  parts[4] = (mini_field){.name = "blob_uri",
                          .format = "u",
                          .logical_type = "string",
                          .kind = MINI_KIND_BINARY,
                          .width = 4,
                          .utf8 = true,
                          .storage = MINI_STORED_INSIDE,
                          .id = -1};
  MINI_TRY(mini_field_set_metadata(blob, MINI_KEY_BLOB, "true", arena));
  return mini_field_set_metadata(blob, MINI_KEY_PACKED, "true", arena);
}

static void make_system_columns(mini_field *columns) {
  static const char names[MINI_SYSTEM_COLUMNS][32] = {
      [MINI_SYSTEM_ROW_ID] = "_rowid",
      [MINI_SYSTEM_CREATED] = "_row_created_at_version",
      [MINI_SYSTEM_UPDATED] = "_row_last_updated_at_version",
      [MINI_SYSTEM_ADDRESS] = "_rowaddr",
      [MINI_SYSTEM_POSITION] = "_rowoffset"};
  for (size_t i = 0; i < MINI_SYSTEM_COLUMNS; i++) {
    columns[i] = unsigned_field(names[i], 8, MINI_STORED_PLAIN);
    columns[i].nullable = true; /* as Lance declares them */
  }
}

static uint64_t count_nodes(const mini_field *field) {
  if (is_blob_struct(field)) return 1 + DESCRIPTOR_PARTS;
  uint64_t count = 1;
  for (uint32_t i = 0; i < field->child_count; i++) count += count_nodes(&field->children[i]);
  return count;
}

static mini_status copy_tree(const mini_field *from, mini_field *to, mini_field **unused,
                             mini_arena *arena) {
  *to = *from;
  to->names = NULL;
  if (is_blob_struct(from)) return make_descriptor(to, unused, arena);
  if (!from->parent) to->child_count += MINI_SYSTEM_COLUMNS;
  if (to->child_count) to->children = take_nodes(unused, to->child_count);
  for (uint32_t i = 0; i < from->child_count; i++)
    MINI_TRY(copy_tree(&from->children[i], &to->children[i], unused, arena));
  if (!from->parent) make_system_columns(to->children + from->child_count);
  return MINI_OK;
}

static int compare_ids(const void *a, const void *b) {
  int32_t x = (*(const mini_field *const *)a)->id;
  int32_t y = (*(const mini_field *const *)b)->id;
  return (x > y) - (x < y);
}

static mini_status index_ids(mini_dataset_fields *self, mini_arena *arena, mini_error *err) {
  const mini_field *nodes = self->readable;
  self->by_id = mini_arena_array(arena, nodes->node_count, sizeof(mini_field *));
  if (!self->by_id) return mini_arena_failure(arena);
  for (uint32_t i = 1; i < nodes->node_count; i++) {
    if (nodes[i].id >= 0) self->by_id[self->id_count++] = &nodes[i];
  }
  MINI_TRY(
      mini_sort(arena->context, self->by_id, self->id_count, sizeof(mini_field *), compare_ids));
  for (size_t i = 1; i < self->id_count; i++) {
    if (self->by_id[i]->id != self->by_id[i - 1]->id) continue;
    return mini_fail(err, MINI_CORRUPT, "the fields \"%s\" and \"%s\" both have the id %" PRId32,
                     mini_field_path(self->by_id[i - 1]).text, mini_field_path(self->by_id[i]).text,
                     self->by_id[i]->id);
  }
  return MINI_OK;
}

mini_status mini_dataset_fields_init(mini_dataset_fields *out, const mini_manifest *manifest,
                                     const mini_file_options *options, mini_arena *arena,
                                     mini_error *err) {
  *out = (mini_dataset_fields){0};
  MINI_TRY(mini_schema_parse(manifest->schema, options, arena, &out->recorded, err));
  mini_read_order_notes(out->recorded.root, mini_order_notes_hold(manifest));
  uint64_t count = count_nodes(out->recorded.root) + MINI_SYSTEM_COLUMNS;
  mini_field *nodes = mini_arena_alloc(arena, count * sizeof *nodes);
  if (!nodes) return mini_arena_failure(arena);
  mini_field *unused = nodes + 1;
  MINI_TRY(copy_tree(out->recorded.root, nodes, &unused, arena));
  mini_field_link(nodes);
  out->readable = nodes;
  MINI_TRY(mini_field_index_names(nodes, arena));
  mini_schema_choose_types(out->recorded.root, MINI_READ_JSON_TEXT);
  return index_ids(out, arena, err);
}

const mini_field *mini_dataset_field(const mini_dataset_fields *fields, int32_t id) {
  for (mini_lineage kind = 0; id < 0 && kind < MINI_LINEAGE_KINDS; kind++) {
    if (id == mini_lineage_field_id(kind))
      return mini_system_field(fields, (mini_system_column)kind);
  }
  if (id < 0) return NULL;
  /* Ids have no gaps until a column is dropped. */
  if ((size_t)id < fields->id_count && fields->by_id[id]->id == id) return fields->by_id[id];
  const mini_field *key = &(mini_field){.id = id};
  const mini_field *const *found =
      bsearch(&key, fields->by_id, fields->id_count, sizeof(mini_field *), compare_ids);
  return found ? *found : NULL;
}
