/* The nodes that hold values in their own page: flat, fixed lists, strings and packed structs. */
#include "v2_0/page.h"

static mini_status read_all_null(uint64_t count, mini_array *out) {
  MINI_TRY(mini_array_append_filler(out, count));
  if (out->field->kind == MINI_KIND_NULL)
    return mini_validity_append(&out->validity, NULL, 0, count);
  return mini_validity_append_nulls(&out->validity, count);
}

static mini_status read_validity(const mini_v2_page *page, const mini_node *bitmap, mini_rows rows,
                                 mini_array *out) {
  if (!out) return bitmap ? mini_v2_copy(page, bitmap, 1, rows, NULL, 0) : MINI_OK;
  mini_buffer *bits = &page->worker->def;
  bits->size = 0;
  if (bitmap) MINI_TRY(mini_v2_copy(page, bitmap, 1, rows, bits, 0));
  return mini_validity_append(&out->validity, bitmap ? bits->data : NULL, 0, mini_v2_count(rows));
}

static mini_status read_fixed_lists(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                                    mini_array *out, mini_buffer *items) {
  for (size_t i = 0; i < rows.count; i++) {
    uint64_t stop = mini_mul(rows.ranges[i].stop, node->count);
    if (stop > INT64_MAX) {
      return mini_fail(page->err, MINI_CORRUPT,
                       "%" PRIu64 " lists cannot have %" PRIu64 " items each", rows.ranges[i].stop,
                       node->count);
    }
    MINI_TRY(mini_ranges_push(items, (mini_range){rows.ranges[i].start * node->count, stop}));
  }
  return mini_v2_read_values(page, node->values, mini_v2_rows(items), out ? out->children : NULL);
}

MINI_INLINE void copy_strided(uint8_t *restrict to, const uint8_t *restrict from, uint64_t count,
                              uint64_t stride, size_t width) {
  for (uint64_t i = 0; i < count; i++) memcpy(to + i * width, from + i * stride, width);
}

static mini_status append_strided(mini_buffer *out, const uint8_t *from, uint64_t count,
                                  uint64_t stride, uint64_t width) {
  MINI_TRY(mini_buffer_reserve(out, count * width));
  uint8_t *to = mini_buffer_end(out);
  switch (width) {
    case 0: break;
    case 1: copy_strided(to, from, count, stride, 1); break;
    case 2: copy_strided(to, from, count, stride, 2); break;
    case 4: copy_strided(to, from, count, stride, 4); break;
    case 8: copy_strided(to, from, count, stride, 8); break;
    default: copy_strided(to, from, count, stride, width);
  }
  out->size += count * width;
  return MINI_OK;
}

static mini_status append_valid_slots(mini_array *array, uint64_t count) {
  if (mini_add(array->length, count) > INT64_MAX) return MINI_TOO_BIG;
  array->length += count;
  return mini_validity_append(&array->validity, NULL, 0, count);
}

/* Deals the bytes of `count` packed rows out to the children of a struct. */
static mini_status unpack_rows(mini_array *parent, const uint8_t *rows, uint64_t count,
                               uint64_t stride) {
  for (uint32_t i = 0; i < parent->field->child_count; i++) {
    mini_array *leaf = &parent->children[i];
    uint64_t width = mini_v2_packed_width(leaf->field);
    uint64_t slots = count;
    MINI_TRY(append_valid_slots(leaf, slots));
    while (leaf->field->kind == MINI_KIND_FIXED_LIST) {
      slots = mini_mul(slots, leaf->field->width);
      leaf = leaf->children;
      MINI_TRY(append_valid_slots(leaf, slots));
    }
    MINI_TRY(leaf->field->kind == MINI_KIND_STRUCT
                 ? unpack_rows(leaf, rows, count, stride)
                 : append_strided(&leaf->data, rows, count, stride, width));
    rows += width;
  }
  return MINI_OK;
}

static mini_status read_packed(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                               mini_array *out, mini_buffer *packed) {
  const mini_field *field = page->field;
  while (field->kind == MINI_KIND_FIXED_LIST) field = field->children;
  uint64_t stride = mini_v2_packed_width(field);
  MINI_TRY(mini_v2_copy(page, node, 8 * stride, rows, out ? packed : NULL, 0));
  return out ? unpack_rows(out, packed->data, mini_v2_count(rows), stride) : MINI_OK;
}

static mini_status read_binary(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                               mini_array *out, mini_buffer *bytes) {
  MINI_TRY(mini_v2_read_ends(page, node, rows, 0, out, bytes));
  return mini_v2_copy(page, node->values, 8, mini_v2_rows(bytes), out ? &out->data : NULL, 0);
}

static mini_status expand_strings(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                                  mini_array *coded, mini_array *out) {
  MINI_TRY(mini_v2_read_values(page, node->values, rows, coded));
  mini_view view = mini_array_flat_view(coded);
  mini_strings strings = {view.data, view.offsets, view.field->width, view.length};
  MINI_TRY(mini_fsst_decode(page->state->fsst, &strings, out, page->err));
  return mini_validity_append(&out->validity, view.validity, 0, view.length);
}

static mini_status read_fsst(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                             mini_array *out) {
  static const mini_field coded_field = {.kind = MINI_KIND_BINARY, .width = 8, .node_count = 1};
  if (!out) return mini_v2_read_values(page, node->values, rows, NULL);
  mini_array *coded = NULL;
  MINI_TRY(mini_array_create(page->worker->work.context, &coded_field, NULL, &coded));
  mini_status status = expand_strings(page, node, rows, coded, out);
  mini_array_free(coded);
  return status;
}

/* The kinds whose nulls are in a bitmap. */
static mini_status read_fixed(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                              mini_array *out, mini_buffer *scratch) {
  MINI_TRY(read_validity(page, node->validity, rows, out));
  if (node->kind == MINI_NODE_FLAT) {
    MINI_TRY(
        mini_v2_copy(page, node, node->bits, rows, out ? &out->data : NULL, out ? out->length : 0));
  } else if (node->kind == MINI_NODE_FIXED_LIST) {
    MINI_TRY(read_fixed_lists(page, node, rows, out, scratch));
  } else {
    MINI_TRY(read_packed(page, node, rows, out, scratch));
  }
  if (out) out->length += mini_v2_count(rows);
  return MINI_OK;
}

mini_status mini_v2_read_values(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                                mini_array *out) {
  uint64_t count = mini_v2_count(rows);
  if (count == 0) return MINI_OK;
  if (out && mini_add(out->length, count) > INT64_MAX) return MINI_TOO_BIG;
  if (node->kind == MINI_NODE_ALL_NULL) return out ? read_all_null(count, out) : MINI_OK;
  if (node->kind == MINI_NODE_FSST) return read_fsst(page, node, rows, out);
  mini_buffer scratch = mini_v2_scratch(page);
  mini_status status = node->kind == MINI_NODE_BINARY ? read_binary(page, node, rows, out, &scratch)
                                                      : read_fixed(page, node, rows, out, &scratch);
  mini_buffer_free(&scratch);
  return status;
}
