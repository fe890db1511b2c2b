/* What each data file of a fragment is asked to decode for a projection.
 *
 * The members of a struct can lie in several files, each with its own copy of the validity and the
 * offsets above them, and the struct is null only where all of them say so. A file that holds only
 * members that are not wanted therefore reads one of those, as a *witness*. */
#include "base/error.h"
#include "dataset/table.h"
#include "file/field_forms.h"

typedef struct builder {
  const mini_dataset_table *table;
  const mini_dataset_projection *projection;
  const mini_fragment_entry *entry;
  const mini_field *only; /* NULL, or the one unit that is read, with no witness */
  mini_arena *arena;
  mini_error *err;
} builder;

static const mini_field *counterpart(const builder *b, const mini_field *field) {
  if (!mini_table_wants(b->table, b->entry, field)) return NULL;
  return b->projection->chosen[mini_readable_number(&b->table->dataset->fields, field)];
}

static int32_t place_of(const mini_field *copy) {
  return copy && copy->parent ? (int32_t)(copy - copy->parent->children) : -1;
}

/* Nulls are judged once the files are merged, by the dataset's schema. */
static void copy_node(const builder *b, const mini_field *stored, const mini_field *field,
                      mini_field *out) {
  *out = *stored;
  out->stored = stored;
  out->nullable = true;
  const mini_field *wanted = field ? counterpart(b, field) : NULL;
  out->id = place_of(wanted);
  out->as_views = wanted && wanted->as_views && stored->storage != MINI_STORED_BLOB;
  if (field) out->name = field->name;
}

static mini_status make_children(const builder *b, uint32_t count, mini_field *out) {
  out->child_count = count;
  out->children = mini_arena_array(b->arena, count, sizeof *out->children);
  return out->children ? MINI_OK : mini_arena_failure(b->arena);
}

/* ---- Units ---- */

static mini_status copy_whole(const builder *b, const mini_field *stored, const mini_field *field,
                              mini_field *out) {
  copy_node(b, stored, field, out);
  if (stored->child_count == 0) return MINI_OK;
  MINI_TRY(make_children(b, stored->child_count, out));
  bool alike = field && field->child_count == stored->child_count;
  for (uint32_t i = 0; i < stored->child_count; i++) {
    MINI_TRY(
        copy_whole(b, &stored->children[i], alike ? &field->children[i] : NULL, &out->children[i]));
  }
  return MINI_OK;
}

/* The old form has a position and a size, which are members 1 and 2 of the new one. */
static mini_status read_old_descriptors(const builder *b, const mini_field *field,
                                        const mini_field *wanted, mini_field *out) {
  mini_read_options options = {.blobs = MINI_BLOBS_AS_DESCRIPTORS};
  MINI_TRY(mini_apply_field_form(NULL, &options, out, b->arena, b->err));
  for (uint32_t i = 0; i < out->child_count; i++) {
    bool as_new = field->storage == MINI_STORED_BLOB_V2;
    int32_t place = as_new ? place_of(counterpart(b, &field->children[1 + i])) : (int32_t)i;
    out->children[i].id = wanted ? place : -1;
  }
  return MINI_OK;
}

static mini_status copy_unit(const builder *b, const mini_binding *unit, mini_field *out) {
  const mini_field *stored = unit->stored;
  const mini_field *wanted = counterpart(b, unit->field);
  MINI_TRY(copy_whole(b, stored, unit->field, out));
  bool as_bytes = wanted && wanted->kind == MINI_KIND_BINARY;
  if (stored->storage == MINI_STORED_BLOB && !as_bytes)
    return read_old_descriptors(b, unit->field, wanted, out);
  if (!wanted) return MINI_OK;
  if (wanted->storage == MINI_STORED_BLOB && !as_bytes) {
    return mini_fail(b->err, MINI_UNSUPPORTED,
                     "column \"%s\" is not stored there by position and size: read it as bytes",
                     mini_field_path(unit->field).text);
  }
  if (wanted->kind == MINI_KIND_DICTIONARY && stored->kind == MINI_KIND_BINARY) {
    MINI_TRY(mini_field_as_dictionary(out, b->arena));
    out->children->id = 0;
  }
  return MINI_OK;
}

/* ---- The tree above them ---- */

static bool holds(const mini_binding *binding, const mini_field *unit) {
  if (!binding->children) return binding->field == unit;
  for (uint32_t i = 0; i < binding->stored->child_count; i++) {
    if (binding->children[i] && holds(binding->children[i], unit)) return true;
  }
  return false;
}

static bool is_wanted(const builder *b, const mini_binding *binding) {
  return binding && counterpart(b, binding->field) && (!b->only || holds(binding, b->only));
}

static uint32_t count_wanted(const builder *b, const mini_binding *parent) {
  uint32_t count = 0;
  for (uint32_t i = 0; parent->children && i < parent->stored->child_count; i++)
    count += is_wanted(b, parent->children[i]);
  return count;
}

static mini_status copy_tree(const builder *b, const mini_binding *binding, mini_field *out) {
  if (!binding->children) return copy_unit(b, binding, out);
  copy_node(b, binding->stored, binding->field, out);
  uint32_t count = count_wanted(b, binding);
  MINI_TRY(make_children(b, count ? count : 1, out));
  for (uint32_t i = 0, made = 0; made < out->child_count; i++) {
    const mini_binding *child = binding->children[i];
    if (count ? is_wanted(b, child) : child != NULL)
      MINI_TRY(copy_tree(b, child, &out->children[made++]));
  }
  return MINI_OK;
}

static mini_status add_reader(const builder *b, const mini_bound_file *bound, mini_assembly *out) {
  mini_field *root = mini_arena_alloc(b->arena, sizeof *root);
  if (!root) return mini_arena_failure(b->arena);
  MINI_TRY(mini_input_locate(bound->file->input, copy_tree(b, &bound->root, root), b->err));
  mini_field_link(root);
  return mini_reader_init(&out->readers[out->reader_count++], bound->file, root, b->arena);
}

/* An operand that one file holds is null wherever that file's structs are, whatever the others say.
 */
static const mini_field *lone_unit(const builder *b, const mini_dataset_fragment *fragment) {
  const mini_field *operand = b->projection->operand;
  if (!operand || operand->storage != MINI_STORED_PLAIN || !counterpart(b, operand)) return NULL;
  for (uint32_t i = 0; i < b->entry->file_count; i++) {
    if (fragment->files[i] && holds(&fragment->files[i]->root, operand)) return operand;
  }
  return NULL;
}

static bool is_plain_leaf(const mini_field *field) {
  while (!field->parent || field->storage == MINI_STORED_NESTED) {
    if (field->child_count != 1) return false;
    field = field->children;
  }
  return field->storage == MINI_STORED_PLAIN;
}

mini_status mini_make_readers(const mini_dataset_table *table, mini_dataset_fragment *fragment,
                              size_t projection, mini_error *err) {
  builder b = {.table = table,
               .projection = &table->projections[projection],
               .entry = fragment->entry,
               .arena = &fragment->arena,
               .err = err};
  b.only = lone_unit(&b, fragment);
  mini_assembly *out = &fragment->base.assemblies[projection];
  out->readers = mini_arena_array(b.arena, b.only ? 1 : b.entry->file_count, sizeof *out->readers);
  if (!out->readers) return mini_arena_failure(b.arena);
  for (uint32_t i = 0; i < b.entry->file_count; i++) {
    const mini_bound_file *bound = fragment->files[i];
    if (!bound || count_wanted(&b, &bound->root) == 0) continue;
    assert(!b.only || out->reader_count == 0); /* a unit in two files has been refused */
    MINI_TRY(add_reader(&b, bound, out));
  }
  out->direct = b.only && is_plain_leaf(out->readers[0].root);
  return MINI_OK;
}
