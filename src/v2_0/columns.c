/* Which columns hold which fields. Fields take columns depth first, lists and structs included.
 *
 * The schema does not tell whether a string takes two columns, as up to Lance 0.13, or whether a
 * struct is packed into one, as it can be from 0.15. No file has both, so the footer's column count
 * tells which to look for, and most files are opened without parsing any column. */
#include "base/error.h"
#include "meta/array_encoding.h"
#include "v2_0/reader.h"

typedef struct mapping {
  mini_catalog *catalog;
  mini_error *err;
  uint64_t next; /* column */
  bool split_strings;
  uint64_t unexplained; /* columns that packed structs yet to be found must save */
} mapping;

static bool has_child_columns(const mini_field *field) {
  return field->kind == MINI_KIND_LIST || field->kind == MINI_KIND_STRUCT;
}

/* The columns of the fields below `field`, if none is split or packed. */
static uint64_t usual_columns_below(const mini_field *field) {
  uint64_t count = 0;
  for (uint32_t i = 0; has_child_columns(field) && i < field->child_count; i++) {
    count += 1 + usual_columns_below(&field->children[i]);
  }
  return count;
}

static mini_status parse_root(mini_catalog *catalog, const mini_page *page, mini_arena *arena,
                              mini_node *out, mini_error *err) {
  return mini_node_parse(page->encoding, catalog->limits.message_depth, arena, out, err);
}

static mini_status test_packed(mapping *m, mini_field *field) {
  mini_column *column = NULL;
  MINI_TRY(mini_catalog_column(m->catalog, field->column, &column, m->err));
  mini_node root = {.kind = MINI_NODE_PACKED};
  if (column->page_count > 0) {
    mini_arena arena = mini_arena_empty(m->catalog->context);
    mini_status status = parse_root(m->catalog, &column->pages[0], &arena, &root, m->err);
    mini_arena_free(&arena);
    MINI_TRY(status);
  }
  if (root.kind == MINI_NODE_STRUCT) return MINI_OK;
  field->storage = MINI_STORED_PACKED;
  m->unexplained -= mini_min(m->unexplained, usual_columns_below(field));
  return MINI_OK;
}

/* Only a field that asks to be a blob can be one, but older writers ignore the request. */
static mini_status test_blob(mapping *m, mini_field *field) {
  bool named = field->logical_type && strcmp(field->logical_type, "blob") == 0;
  if (!named && !mini_field_metadata(field, "lance-encoding:blob")) return MINI_OK;
  mini_column *column = NULL;
  MINI_TRY(mini_catalog_column(m->catalog, field->column, &column, m->err));
  if (column->blob_encoding) field->storage = MINI_STORED_BLOB;
  return MINI_OK;
}

static void map_inside(mini_field *field) {
  for (uint32_t i = 0; i < field->child_count; i++) {
    field->children[i].storage = MINI_STORED_INSIDE;
    field->children[i].column = field->column;
    map_inside(&field->children[i]);
  }
}

static mini_status miscounted(const mapping *m) {
  return mini_fail(m->err, MINI_CORRUPT, "the schema does not fit the file's %" PRIu32 " columns",
                   m->catalog->column_count);
}

static mini_status map_children(mapping *m, mini_field *parent) {
  for (uint32_t i = 0; i < parent->child_count; i++) {
    mini_field *field = &parent->children[i];
    if (m->next >= m->catalog->column_count) return miscounted(m);
    field->column = (uint32_t)m->next++;
    field->storage = has_child_columns(field) ? MINI_STORED_NESTED : MINI_STORED_PLAIN;
    if (field->kind == MINI_KIND_STRUCT && m->unexplained > 0) MINI_TRY(test_packed(m, field));
    if (field->kind == MINI_KIND_BINARY) {
      m->next += m->split_strings;
      if (!m->split_strings) MINI_TRY(test_blob(m, field));
    }
    if (field->storage == MINI_STORED_NESTED) {
      MINI_TRY(map_children(m, field));
    } else {
      map_inside(field);
    }
  }
  return MINI_OK;
}

mini_status mini_v2_0_map_columns(mini_catalog *catalog, mini_error *err) {
  uint64_t usual = usual_columns_below(catalog->schema);
  mapping m = {.catalog = catalog,
               .err = err,
               .split_strings = catalog->column_count > usual,
               .unexplained = usual - mini_min(usual, catalog->column_count)};
  catalog->schema->storage = MINI_STORED_NESTED;
  catalog->schema->column = 0;
  MINI_TRY(map_children(&m, catalog->schema));
  return m.next == catalog->column_count ? MINI_OK : miscounted(&m);
}

uint32_t mini_v2_0_column_count(const mini_field *field, const mini_catalog *catalog) {
  field = mini_field_stored(field);
  if (field->storage == MINI_STORED_INSIDE) return 1;
  for (const mini_field *at = field; at->parent; at = at->parent) {
    if (at + 1 < at->parent->children + at->parent->child_count)
      return at[1].column - field->column;
  }
  return catalog->column_count - field->column;
}

mini_status mini_v2_0_describe_page(mini_catalog *catalog, const mini_page *page,
                                    mini_page_info *info, mini_error *err) {
  mini_arena arena = mini_arena_empty(catalog->context);
  mini_node root;
  mini_status status = parse_root(catalog, page, &arena, &root, err);
  if (status == MINI_OK) {
    info->layout = MINI_LAYOUT_ARRAY;
    mini_node_name(&root, info->values, sizeof info->values);
    if (root.kind == MINI_NODE_DICTIONARY) {
      info->dictionary_items = root.count;
      mini_node_name(root.values, info->dictionary, sizeof info->dictionary);
    }
  }
  mini_arena_free(&arena);
  return status;
}
