#include "arrow/original.h"
#include "arrow/schema.h"
#include "arrow/string_views.h"

/* One block holds this, every node but the root, the pointers to children, and the text. Each node
 * has a reference to it, since a consumer may move any of them out. */
typedef struct export_block {
  atomic_uint_fast64_t references;
  mini_context *context;
  uint64_t size;
} export_block;

typedef struct export_size {
  uint64_t nodes;
  uint64_t text;
} export_size;

typedef struct exporter {
  export_block *block;
  struct ArrowSchema *nodes;
  struct ArrowSchema **pointers;
  char *text;
  bool stored; /* the stored types are wanted, with their notes */
} exporter;

static void release_schema(struct ArrowSchema *schema) {
  export_block *block = schema->private_data;
  for (int64_t i = 0; i < schema->n_children; i++) {
    struct ArrowSchema *child = schema->children[i];
    if (child->release) child->release(child);
  }
  if (schema->dictionary && schema->dictionary->release) {
    schema->dictionary->release(schema->dictionary);
  }
  schema->release = NULL;
  if (atomic_fetch_sub_explicit(&block->references, 1, memory_order_acq_rel) != 1) return;
  mini_context *context = block->context;
  mini_free(context, block, block->size);
  mini_context_release(context);
}

enum { METADATA_ALIGN = sizeof(int32_t) };

/* Enough for the stored type and for the original. */
static void measure(const mini_field *field, export_size *size) {
  size->nodes++;
  size->text += strlen(field->name) + strlen(field->format) + 2 + field->as_views;
  if (field->original.format) size->text += strlen(field->original.format);
  if (field->metadata_count > 0) size->text += METADATA_ALIGN + sizeof(int32_t);
  for (uint32_t i = 0; i < field->metadata_count; i++) {
    size->text += 2 * sizeof(int32_t) + field->metadata[i].key.size + field->metadata[i].value.size;
  }
  for (uint32_t i = 0; i < field->child_count; i++) measure(&field->children[i], size);
}

static const char *put(exporter *e, const void *data, size_t size) {
  char *start = e->text;
  mini_copy(start, data, size);
  e->text += size;
  return start;
}

static void put_sized(exporter *e, mini_bytes bytes) {
  uint32_t size = (uint32_t)bytes.size;
  put(e, &size, sizeof size);
  put(e, bytes.data, bytes.size);
}

static void put_entry(exporter *e, const mini_field *field, mini_metadata_entry entry) {
  static const mini_bytes text_json = {(const uint8_t *)MINI_EXTENSION_ARROW_JSON,
                                       sizeof MINI_EXTENSION_ARROW_JSON - 1};
  _Static_assert(sizeof MINI_EXTENSION_ARROW_JSON <= sizeof MINI_EXTENSION_JSON, "it was measured");
  bool renamed = !e->stored && mini_field_original(field) == MINI_ORIGINAL_JSON &&
                 mini_text_is(&entry.key, MINI_KEY_EXTENSION_NAME) &&
                 mini_text_is(&entry.value, MINI_EXTENSION_JSON);
  put_sized(e, entry.key);
  put_sized(e, renamed ? text_json : entry.value);
}

static const char *put_metadata(exporter *e, const mini_field *field) {
  if (field->metadata_count == 0) return NULL;
  e->text += -(uintptr_t)e->text % METADATA_ALIGN; /* some consumers read the count in place */
  char *start = e->text;
  e->text += sizeof(int32_t);
  bool hides_note = !e->stored && field->original.kind != MINI_ORIGINAL_NONE;
  uint32_t count = 0;
  for (uint32_t i = 0; i < field->metadata_count; i++) {
    if (hides_note && mini_text_is(&field->metadata[i].key, MINI_KEY_ORIGINAL)) continue;
    put_entry(e, field, field->metadata[i]);
    count++;
  }
  mini_store32(start, count);
  return count ? start : NULL;
}

static void export_field(exporter *e, const mini_field *field, struct ArrowSchema *out) {
  bool original = !e->stored && mini_field_original(field) != MINI_ORIGINAL_NONE;
  const char *format = original ? field->original.format : field->format;
  if (mini_field_gives_views(field)) format = field->utf8 ? "vu" : "vz";
  uint32_t child_count = original ? mini_field_exported_children(field) : field->child_count;
  *out = (struct ArrowSchema){.release = release_schema, .private_data = e->block};
  out->format = put(e, format, strlen(format) + 1);
  out->name = put(e, field->name, strlen(field->name) + 1);
  out->metadata = put_metadata(e, field);
  if (field->nullable) out->flags |= ARROW_FLAG_NULLABLE;
  if (field->ordered) {
    out->flags |= field->map ? ARROW_FLAG_MAP_KEYS_SORTED : ARROW_FLAG_DICTIONARY_ORDERED;
  }
  if (field->kind == MINI_KIND_DICTIONARY) {
    out->dictionary = e->nodes++;
    export_field(e, field->children, out->dictionary);
  } else if (child_count > 0) {
    out->n_children = child_count;
    out->children = e->pointers;
    e->pointers += child_count;
    for (uint32_t i = 0; i < child_count; i++) {
      out->children[i] = e->nodes++;
      export_field(e, &field->children[i], out->children[i]);
    }
  }
}

static mini_status export_tree(mini_context *context, const mini_field *root, bool stored,
                               struct ArrowSchema *out) {
  *out = (struct ArrowSchema){0};
  export_size size = {0};
  measure(root, &size);
  uint64_t below = size.nodes - 1;
  uint64_t bytes =
      sizeof(export_block) + below * (sizeof *out + sizeof(struct ArrowSchema *)) + size.text;
  mini_status status = MINI_OK;
  exporter e = {.block = mini_alloc(context, bytes, &status), .stored = stored};
  if (!e.block) return status;
  e.block->context = mini_context_retain(context);
  e.block->size = bytes;
  e.nodes = (struct ArrowSchema *)(e.block + 1);
  e.pointers = (struct ArrowSchema **)(e.nodes + below);
  e.text = (char *)(e.pointers + below);
  export_field(&e, root, out);
  atomic_init(&e.block->references, 1 + (uint64_t)(e.nodes - (struct ArrowSchema *)(e.block + 1)));
  return MINI_OK;
}

mini_status mini_schema_export(mini_context *context, const mini_field *root,
                               struct ArrowSchema *out) {
  return export_tree(context, root, false, out);
}

mini_status mini_schema_export_stored(mini_context *context, const mini_field *root,
                                      struct ArrowSchema *out) {
  return export_tree(context, root, true, out);
}
