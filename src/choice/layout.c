#include "choice/layout.h"

#include "choice/dictionary.h"
#include "choice/old_readers.h"
#include "codec/fixed_list.h"
#include "codec/value_codec.h"

enum {
  /* From this average on, a value is worth a read of its own, and chunks would hold too few. */
  WIDE_BYTES = 256,
  LONGEST_CONSTANT_BYTES = 4096, /* a shorter one would gain too little from compression */
  /* Strings of this many bytes in all fit in a chunk of 2.2, however they are divided. */
  HARMLESS_IN_LARGE_CHUNKS = 64 << 20
};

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

uint64_t mini_longest_value(const mini_column_settings *settings, const mini_rope *values) {
  if (values->field->kind != MINI_KIND_BINARY) return mini_expected_longest(values->field);
  if (settings->format != MINI_FORMAT_2_1 &&
      mini_rope_value_bytes(values) <= HARMLESS_IN_LARGE_CHUNKS) {
    return mini_rope_value_bytes(values);
  }
  uint64_t longest = 0;
  for (size_t s = 0; s < values->strand_count; s++) {
    const mini_view *strand = &mini_rope_strand(values, s)->values;
    for (uint64_t i = 0; i < strand->length; i++)
      longest = mini_max(longest, mini_view_offset(strand, i + 1) - mini_view_offset(strand, i));
  }
  return longest;
}

static bool has_only_fixed_children(const mini_field *packed) {
  for (uint32_t i = 0; i < packed->child_count; i++) {
    if (packed->children[i].kind != MINI_KIND_FIXED) return false;
  }
  return true;
}

bool mini_prefers_fullzip(const mini_column_settings *settings, const mini_rope *values,
                          uint64_t valid, bool fits_in_chunks) {
  const mini_field *leaf = settings->leaf;
  if (!mini_values_can_zip(leaf, settings->format)) return false;
  if (!fits_in_chunks || mini_list_holds_null_type(leaf)) return true;
  if (leaf->kind == MINI_KIND_STRUCT) return !has_only_fixed_children(leaf);
  if (!mini_readers_take_fullzip(leaf)) return false;
  if (settings->hints.layout != MINI_WANT_ANY_LAYOUT)
    return settings->hints.layout == MINI_WANT_FULLZIP;
  if (leaf->kind == MINI_KIND_BINARY)
    return valid && mini_rope_value_bytes(values) / valid >= WIDE_BYTES;
  return mini_expected_longest(leaf) >= WIDE_BYTES;
}

bool mini_prefers_keys(const mini_field *leaf) {
  return (leaf->kind == MINI_KIND_BINARY || leaf->kind == MINI_KIND_FIXED) &&
         !mini_readers_take_fullzip(leaf);
}

static bool is_constant(const mini_view *values) {
  uint64_t count = values->length;
  if (values->field->kind == MINI_KIND_BOOL) {
    uint64_t stop = values->offset + count;
    return mini_bits_find(values->data, values->offset, stop,
                          !mini_bit(values->data, values->offset)) == stop;
  }
  mini_bytes first = mini_view_bytes(values, 0);
  mini_bytes last = mini_view_bytes(values, count - 1);
  size_t rest = first.size * (count - 1);
  if (last.size != first.size || (size_t)(last.data - first.data) != rest) return false;
  /* Each value equals the next. Most pages fail this at once, so the sizes come after it. */
  if (!mini_bytes_equal((mini_bytes){first.data, rest},
                        (mini_bytes){first.data + first.size, rest}))
    return false;
  for (uint64_t i = 1; i < count && values->offsets; i++) {
    if (mini_view_bytes(values, i).size != first.size) return false;
  }
  return true;
}

static bool all_equal(const mini_rope *values) {
  for (size_t i = 0; i < values->strand_count; i++) {
    const mini_view *strand = &mini_rope_strand(values, i)->values;
    if (!is_constant(strand)) return false;
    if (i && !mini_bytes_equal(mini_view_bytes(strand, 0), mini_rope_value(values, 0)))
      return false;
  }
  return true;
}

/* A constant is stored as it is. A long one may be compressed as a value by itself, or as the one
 * item of a dictionary. */
static bool is_better_compressed(const mini_column_settings *settings, const mini_rope *values) {
  if (values->field->kind != MINI_KIND_BINARY ||
      settings->hints.compression == MINI_COMPRESSION_NONE)
    return false;
  if (mini_rope_value(values, 0).size <= LONGEST_CONSTANT_BYTES) return false;
  return values->length == 1 || mini_may_get_dictionary(settings->leaf, &settings->hints);
}

bool mini_prefers_constant(const mini_column_settings *settings, const mini_rope *values,
                           bool has_levels) {
  const mini_field *field = values->field;
  /* Levels would have to be raw, which chunks beat by far. */
  if (settings->format == MINI_FORMAT_2_1 || has_levels || values->length == 0) return false;
  /* Lance loses the rows of a constant of no bytes, where in other layouts it gives an error. */
  if (field->kind == MINI_KIND_FIXED && field->width == 0) return false;
  bool scalar = field->kind == MINI_KIND_BOOL || field->kind == MINI_KIND_FIXED ||
                field->kind == MINI_KIND_BINARY;
  return scalar && !is_better_compressed(settings, values) && all_equal(values);
}
