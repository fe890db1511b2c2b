#include "primitive/choose.h"

#include "codec/fixed_list.h"
#include "codec/value_codec.h"

enum { WIDE_BYTES = 256, HARMLESS_IN_LARGE_CHUNKS = 64 << 20 };

uint64_t mini_expected_longest(const mini_field *leaf) {
  uint64_t bytes = 0;
  switch (leaf->kind) {
    case MINI_KIND_BINARY: return WIDE_BYTES;
    case MINI_KIND_FIXED:
    case MINI_KIND_DICTIONARY: return leaf->width;
    case MINI_KIND_FIXED_LIST:
      bytes = mini_bytes_for_bits(leaf->width); /* the items' validity */
      if (leaf->children->kind == MINI_KIND_BOOL) return 2 * bytes;
      return mini_add(bytes, mini_mul(leaf->width, mini_expected_longest(leaf->children)));
    case MINI_KIND_STRUCT:
      for (uint32_t i = 0; i < leaf->child_count; i++) {
        bytes = mini_add(bytes, mini_expected_longest(&leaf->children[i]));
      }
      return bytes;
    default: return 1;
  }
}

static uint64_t string_bytes(const mini_view *values) {
  return mini_view_offset(values, values->length) - mini_view_offset(values, 0);
}

uint64_t mini_longest_value(const mini_column_settings *settings, const mini_view *values) {
  if (values->field->kind != MINI_KIND_BINARY) return mini_expected_longest(values->field);
  if (settings->format != MINI_FORMAT_2_1 && string_bytes(values) <= HARMLESS_IN_LARGE_CHUNKS) {
    return string_bytes(values);
  }
  uint64_t longest = 0;
  for (uint64_t i = 0; i < values->length; i++) {
    longest = mini_max(longest, mini_view_offset(values, i + 1) - mini_view_offset(values, i));
  }
  return longest;
}

static bool has_only_fixed_children(const mini_field *packed) {
  for (uint32_t i = 0; i < packed->child_count; i++) {
    if (packed->children[i].kind != MINI_KIND_FIXED) return false;
  }
  return true;
}

/* Lance 0.38 aborts on a full-zip page that has a nullable struct outside a list. */
static bool troubles_old_readers(const mini_field *leaf) {
  bool above_list = false;
  for (const mini_field *field = leaf; field->parent; field = field->parent) {
    if (above_list && field->kind == MINI_KIND_STRUCT && field->nullable) return true;
    above_list |= field->kind == MINI_KIND_LIST;
  }
  return false;
}

bool mini_prefers_fullzip(const mini_column_settings *settings, const mini_view *values,
                          uint64_t valid, bool fits_in_chunks) {
  const mini_field *leaf = settings->leaf;
  if (!mini_values_can_zip(leaf, settings->format)) return false;
  if (!fits_in_chunks || mini_list_holds_null_type(leaf)) return true;
  if (leaf->kind == MINI_KIND_STRUCT) return !has_only_fixed_children(leaf);
  if (settings->format == MINI_FORMAT_2_1 && troubles_old_readers(leaf)) return false;
  if (settings->hints.layout != MINI_WANT_ANY_LAYOUT)
    return settings->hints.layout == MINI_WANT_FULLZIP;
  if (leaf->kind == MINI_KIND_BINARY) return valid && string_bytes(values) / valid >= WIDE_BYTES;
  return mini_expected_longest(leaf) >= WIDE_BYTES;
}
