#include "dataset/change/data_schema.h"

#include "arrow/original.h"
#include "arrow/schema.h"
#include "dataset/change/enums.h"
#include "dataset/order_note.h"
#include "meta/storage.h"

/* ---- Fields ---- */

const mini_field *mini_field_search(const mini_field *field, bool (*test)(const mini_field *)) {
  const mini_field *found = field->parent && test(field) ? field : NULL;
  for (uint32_t i = 0; i < field->child_count && !found; i++)
    found = mini_field_search(&field->children[i], test);
  return found;
}

mini_status mini_fields_of_scan(mini_scan *scan, mini_arena *arena, mini_field **out,
                                mini_error *err) {
  struct ArrowSchema schema;
  MINI_TRY(mini_scan_schema(scan, &schema, err));
  mini_status status = mini_schema_import_given(&schema, arena, out, err);
  schema.release(&schema);
  return status;
}

void mini_put_schema_without(mini_packer *to, mini_bytes schema, const bool *dropped) {
  mini_bytes rest = schema;
  for (mini_bytes field; mini_next_bytes(&rest, MANIFEST_FIELDS, &field); dropped++) {
    if (!*dropped) mini_put_bytes(to, MANIFEST_FIELDS, field);
  }
  mini_put_each(to, MANIFEST_SCHEMA_METADATA, schema, MANIFEST_SCHEMA_METADATA);
}

static mini_status check_column_name(const char *name, mini_error *err) {
  static const char reserved[][32] = {"_rowid", "_rowaddr", "_rowoffset", "_row_created_at_version",
                                      "_row_last_updated_at_version"};
  const char *fault = !*name ? "is empty" : strchr(name, '.') ? "holds a dot" : NULL;
  if (strchr(name, '`')) fault = "holds a backtick, and Lance could not scan it";
  for (size_t i = 0; i < MINI_COUNT_OF(reserved); i++) {
    if (strcmp(name, reserved[i]) == 0) fault = "is that of a column which every dataset has";
  }
  if (!fault) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "a dataset cannot have the column \"%.200s\": its name %s", name, fault);
}

static bool shares_its_name(const mini_field *field) {
  const mini_field *twin = NULL;
  return mini_field_find_child(field->parent, field->name, &twin) > 1;
}

mini_status mini_check_field_names(const mini_field *root, mini_error *err) {
  if (root->child_count == 0)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "a dataset needs at least one column");
  for (uint32_t i = 0; i < root->child_count; i++)
    MINI_TRY(check_column_name(root->children[i].name, err));
  const mini_field *twin = mini_field_search(root, shares_its_name);
  if (!twin) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "a dataset cannot have two fields named \"%s\"",
                   mini_field_path(twin).text);
}

/* ---- Making one ---- */

static bool is_blob_struct(const mini_field *field) {
  return field->kind == MINI_KIND_STRUCT && mini_field_marked_blob(field);
}

static mini_status parse(mini_change *change, mini_bytes message, bool keeps_order,
                         mini_parsed_schema *out) {
  MINI_TRY(mini_schema_parse(message, &change->repository->file_options, &change->arena, out,
                             change->err));
  mini_read_order_notes(out->root, keeps_order);
  mini_schema_choose_types(out->root, MINI_READ_JSON_TEXT); /* so that text is cast to JSONB */
  return MINI_OK;
}

/* The blobs of format 2.2 have a layout that libmini only reads. Files may leave them out. */
static mini_status leave_out_blobs(mini_change *change, mini_data_schema *schema) {
  const mini_parsed_schema *all = &schema->fields;
  bool *dropped = mini_arena_array(&change->arena, all->field_count, sizeof *dropped);
  if (!dropped) return mini_arena_failure(&change->arena);
  for (uint32_t i = 0; i < all->field_count; i++) {
    const mini_field *field = all->fields[i];
    dropped[i] = field->parent == all->root ? mini_field_search(field, is_blob_struct) != NULL
                                            : dropped[i - 1];
  }
  mini_packer rest = mini_packer_empty(change->context);
  mini_put_schema_without(&rest, schema->message, dropped);
  mini_bytes message;
  MINI_TRY(mini_packer_keep(&rest, &change->arena, &message));
  mini_parsed_schema parsed;
  MINI_TRY(parse(change, message, schema->keeps_order, &parsed));
  schema->written = parsed.root;
  return MINI_OK;
}

mini_status mini_data_schema_parse(mini_change *change, mini_bytes message, uint32_t format,
                                   bool keeps_order, mini_data_schema *out) {
  message.data = mini_arena_copy(&change->arena, message.data, message.size);
  if (!message.data) return mini_arena_failure(&change->arena);
  *out = (mini_data_schema){.message = message, .format = format, .keeps_order = keeps_order};
  MINI_TRY(parse(change, message, keeps_order, &out->fields));
  out->written = out->fields.root;
  return mini_field_search(out->written, is_blob_struct) ? leave_out_blobs(change, out) : MINI_OK;
}

mini_status mini_choose_format(const mini_change *change, const mini_dataset *dataset,
                               bool replaces, uint32_t *out) {
  uint32_t present = dataset ? mini_manifest_format(&dataset->manifest) : MINI_FORMAT_2_2;
  /* Whatever wrote 2.0 may not read 2.2. */
  *out = change->files.format ? change->files.format : (uint32_t)mini_max(present, MINI_FORMAT_2_1);
  if (*out != MINI_FORMAT_2_1 && *out != MINI_FORMAT_2_2) {
    return mini_fail(change->err, MINI_UNSUPPORTED,
                     "version %u.%u cannot be written; use 2.2 or 2.1", *out / 100, *out % 100);
  }
  if (!dataset || replaces || *out == present ||
      (change->options.flags & MINI_CHANGE_MIXED_FORMATS) ||
      (dataset->manifest.reader_flags & MINI_FEATURE_MIXED_FORMATS)) {
    return MINI_OK;
  }
  return mini_fail(change->err, MINI_UNSUPPORTED,
                   "the dataset's files are of version 2.%u, and adding one of 2.%u would lock out "
                   "Lance before release 12; set mixed_formats to agree to that",
                   present % 100, *out % 100);
}

mini_status mini_data_schema_of(mini_change *change, const mini_dataset *dataset,
                                mini_data_schema *out) {
  uint32_t format = 0;
  MINI_TRY(mini_choose_format(change, dataset, false, &format));
  const mini_manifest *manifest = &dataset->manifest;
  return mini_data_schema_parse(change, manifest->schema, format, mini_order_notes_hold(manifest),
                                out);
}

/* Whatever ids the host's metadata asks for, a dataset hands out its own. */
static void number_below(mini_field *parent, int32_t *last_id) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    mini_field *field = &parent->children[i];
    field->id = ++*last_id;
    if (!mini_field_has_inner(field)) number_below(field, last_id);
  }
}

/* An Enum of Polars has its order in its metadata, and so may take batches of plain strings. */
static void unorder_enums(mini_field *field) {
  if (mini_field_is_enum(field)) field->ordered = false;
  for (uint32_t i = 0; i < field->child_count; i++) unorder_enums(&field->children[i]);
}

static bool is_blob_column(const mini_field *field) { return field->storage == MINI_STORED_BLOB; }

static bool has_no_width(const mini_field *field) {
  return field->kind == MINI_KIND_FIXED && field->width == 0;
}

static mini_status check_storable(const mini_field *root, uint32_t format, mini_error *err) {
  MINI_TRY(mini_check_field_names(root, err));
  const mini_field *empty = mini_field_search(root, has_no_width);
  if (empty) {
    return mini_fail(
        err, MINI_UNSUPPORTED,
        "field \"%s\": Lance cannot scan fixed-size binary values of 0 bytes; cast it to binary",
        mini_field_path(empty).text);
  }
  const mini_field *blob = mini_field_search(root, is_blob_struct);
  if (!blob && format == MINI_FORMAT_2_2) blob = mini_field_search(root, is_blob_column);
  if (!blob) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED,
                   "field \"%s\": libmini cannot write the blobs of a dataset of version 2.2; give "
                   "it as large_binary, and either write version \"2.1\" or remove its key "
                   "lance-encoding:blob",
                   mini_field_path(blob).text);
}

/* Lance would drop our own additions to a Field at its next commit, so none is relied on. */
static mini_status serialize(mini_change *change, const mini_field *root, uint32_t format,
                             mini_data_schema *out) {
  mini_buffer whole = mini_buffer_empty(change->context);
  mini_packer plain = mini_packer_empty(change->context);
  plain.status = mini_schema_serialize(root, &whole);
  mini_bytes rest = mini_buffer_bytes(&whole);
  for (mini_bytes field; mini_next_bytes(&rest, MANIFEST_FIELDS, &field);) {
    size_t begun = mini_put_begin(&plain, MANIFEST_FIELDS);
    mini_put_except(&plain, field, (mini_range){FIELD_OURS, UINT64_MAX});
    mini_put_end(&plain, begun);
  }
  mini_put_each(&plain, MANIFEST_SCHEMA_METADATA, mini_buffer_bytes(&whole),
                MANIFEST_SCHEMA_METADATA);
  mini_status status = plain.status;
  if (status == MINI_OK)
    status = mini_data_schema_parse(change, mini_packer_view(&plain), format, true, out);
  mini_packer_free(&plain);
  mini_buffer_free(&whole);
  return status;
}

mini_status mini_data_schema_new(mini_change *change, const struct ArrowSchema *schema,
                                 uint32_t format, int64_t last_id, mini_data_schema *out) {
  mini_arena *arena = &change->arena;
  mini_error *err = change->err;
  if (!schema || !schema->release)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the schema is NULL or released");
  mini_field *root = NULL;
  uint32_t columns = 0;
  MINI_TRY(mini_schema_import(schema, arena, &root, err));
  MINI_TRY(mini_schema_store_json(root, arena));
  unorder_enums(root);
  MINI_TRY(mini_write_order_notes(root, arena));
  MINI_TRY(mini_schema_prepare(root, format, arena, &columns, err));
  MINI_TRY(mini_field_index_names(root, arena));
  MINI_TRY(check_storable(root, format, err));
  if (last_id + root->node_count > INT32_MAX)
    return mini_fail(err, MINI_LIMIT, "the dataset has used up its field ids");
  number_below(root, &(int32_t){(int32_t)last_id});
  return serialize(change, root, format, out);
}

/* ---- Comparing ---- */

static bool is_same_field(const mini_field *a, const mini_field *b) {
  if (a->id != b->id || a->nullable != b->nullable || a->storage != b->storage ||
      a->child_count != b->child_count || strcmp(a->name, b->name) != 0 ||
      strcmp(a->logical_type ? a->logical_type : "", b->logical_type ? b->logical_type : "") != 0) {
    return false;
  }
  for (uint32_t i = 0; i < a->child_count; i++) {
    if (!is_same_field(&a->children[i], &b->children[i])) return false;
  }
  return true;
}

bool mini_data_schema_fits(const mini_data_schema *schema, const mini_field *root, bool whole) {
  const mini_field *ours = schema->fields.root;
  if (root->child_count < ours->child_count) return false;
  for (uint32_t i = 0; i < root->child_count; i++) {
    const mini_field *theirs = &root->children[i];
    bool fits = i < ours->child_count ? is_same_field(&ours->children[i], theirs)
                                      : theirs->nullable && !whole;
    if (!fits) return false;
  }
  return true;
}
