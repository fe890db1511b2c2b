/* Whether a page's tree can hold its field. Sizes of buffers are checked later, as they are read.
 */
#include "v2_0/page.h"

static bool has_buffer(const mini_page *page, const mini_node *node) {
  return node->buffer < page->buffer_count;
}

static bool is_flat(const mini_page *page, const mini_node *node, uint64_t bits) {
  return node->kind == MINI_NODE_FLAT && node->bits == bits && has_buffer(page, node);
}

static bool is_bare(const mini_page *page, const mini_node *node, uint64_t bits) {
  return !node->validity && is_flat(page, node, bits);
}

static bool fits_bitmap(const mini_page *page, const mini_node *node) {
  return !node->validity || is_bare(page, node->validity, 1);
}

static bool has_ends(const mini_page *page, const mini_node *node, mini_node_kind kind) {
  return node->kind == kind && !node->validity && is_bare(page, node->index, 64) &&
         node->adjustment <= INT64_MAX;
}

static bool is_binary(const mini_page *page, const mini_node *node) {
  return has_ends(page, node, MINI_NODE_BINARY) && is_bare(page, node->values, 8);
}

static bool fits_packed_fields(const mini_node *node, const mini_field *field);

/* Inside a packed struct, nodes only give widths. */
static bool fits_packed(const mini_node *node, const mini_field *field) {
  if (node->validity) return false;
  switch (field->kind) {
    case MINI_KIND_FIXED:
      return node->kind == MINI_NODE_FLAT && !node->scheme && !node->packed_bits &&
             node->bits == 8 * (uint64_t)field->width;
    case MINI_KIND_FIXED_LIST:
      return node->kind == MINI_NODE_FIXED_LIST && node->count == field->width &&
             field->children->kind != MINI_KIND_STRUCT &&
             fits_packed(node->values, field->children);
    case MINI_KIND_STRUCT: return fits_packed_fields(node, field);
    default: return false;
  }
}

static bool fits_packed_fields(const mini_node *node, const mini_field *field) {
  if (node->kind != MINI_NODE_PACKED || node->count != field->child_count) return false;
  for (uint32_t i = 0; i < field->child_count; i++) {
    if (!fits_packed(&node->values[i], &field->children[i])) return false;
  }
  return true;
}

uint64_t mini_v2_packed_width(const mini_field *field) {
  if (field->kind == MINI_KIND_FIXED) return field->width;
  uint64_t width = 0;
  for (uint32_t i = 0; i < field->child_count; i++) {
    width = mini_add(width, mini_v2_packed_width(&field->children[i]));
  }
  return field->kind == MINI_KIND_FIXED_LIST ? mini_mul(width, field->width) : width;
}

static bool fits_values(const mini_page *page, const mini_node *node, const mini_field *field) {
  if (node->kind == MINI_NODE_ALL_NULL) return !node->validity;
  if (!fits_bitmap(page, node)) return false;
  switch (field->kind) {
    case MINI_KIND_BOOL: return is_flat(page, node, 1);
    case MINI_KIND_FIXED: return is_flat(page, node, 8 * (uint64_t)field->width);
    case MINI_KIND_BINARY: return is_binary(page, node);
    case MINI_KIND_FIXED_LIST:
      return node->kind == MINI_NODE_FIXED_LIST && node->count == field->width &&
             node->values->kind != MINI_NODE_BINARY &&
             fits_values(page, node->values, field->children);
    case MINI_KIND_STRUCT:
      return fits_packed_fields(node, field) && has_buffer(page, node) &&
             mini_v2_packed_width(field) <= UINT32_MAX;
    default: return false;
  }
}

static bool fits_strings_or_values(const mini_page *page, const mini_node *node,
                                   const mini_field *field) {
  if (node->kind != MINI_NODE_FSST) return fits_values(page, node, field);
  return field->kind == MINI_KIND_BINARY && !node->validity && is_binary(page, node->values);
}

/* The keys need not be as wide as the schema's. */
static bool fits_keys(const mini_page *page, const mini_node *keys) {
  if (keys->kind == MINI_NODE_ALL_NULL) return !keys->validity;
  return fits_bitmap(page, keys) && (is_flat(page, keys, 8) || is_flat(page, keys, 16) ||
                                     is_flat(page, keys, 32) || is_flat(page, keys, 64));
}

static bool fits_dictionary(const mini_page *page, const mini_node *node, const mini_field *field) {
  if (field->kind != MINI_KIND_DICTIONARY && field->kind != MINI_KIND_BINARY) return false;
  const mini_field *items = field->kind == MINI_KIND_DICTIONARY ? field->children : field;
  return !node->validity && node->count < UINT32_MAX && items->child_count == 0 &&
         items->kind != MINI_KIND_STRUCT && fits_keys(page, node->index) &&
         fits_strings_or_values(page, node->values, items);
}

static bool is_descriptors(const mini_page *page, const mini_node *node) {
  static const mini_field word = {.kind = MINI_KIND_FIXED, .width = 8};
  return node->kind == MINI_NODE_PACKED && !node->validity && has_buffer(page, node) &&
         node->count == 2 && fits_packed(&node->values[0], &word) &&
         fits_packed(&node->values[1], &word);
}

static bool fits(const mini_page *page, const mini_node *root, const mini_field *field,
                 mini_v2_role role) {
  switch (role) {
    case MINI_V2_ENDS: return has_ends(page, root, MINI_NODE_LIST);
    case MINI_V2_BYTES: return is_bare(page, root, 8);
    case MINI_V2_BLOBS: return is_descriptors(page, root);
    default:
      return root->kind == MINI_NODE_DICTIONARY ? fits_dictionary(page, root, field)
                                                : fits_strings_or_values(page, root, field);
  }
}

mini_status mini_v2_check(const mini_v2_page *page, mini_v2_role role) {
  if (fits(page->page, &page->state->root, page->field, role)) return MINI_OK;
  char name[128];
  mini_node_name(&page->state->root, name, sizeof name);
  return mini_fail(page->err, MINI_CORRUPT,
                   "a page of %" PRIu32 " buffers that is encoded as %s cannot hold a %.80s",
                   page->page->buffer_count, name,
                   page->field->logical_type ? page->field->logical_type : page->field->format);
}
