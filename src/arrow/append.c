/* Appending to an array: single values, filler, and slots of another array. */
#include "arrow/array.h"

static uint64_t last_offset(const mini_array *array) {
  size_t width = array->field->width;
  return array->offsets.size ? mini_load_uint(mini_buffer_end(&array->offsets) - width, width) : 0;
}

static mini_status repeat_offset(mini_array *array, uint64_t offset, uint64_t count) {
  MINI_TRY(mini_array_reserve_offsets(array, count));
  size_t width = array->field->width;
  uint8_t *out = mini_buffer_end(&array->offsets);
  if (width == 4) {
    for (uint64_t i = 0; i < count; i++) mini_store32(out + 4 * i, (uint32_t)offset);
  } else {
    for (uint64_t i = 0; i < count; i++) mini_store64(out + 8 * i, offset);
  }
  array->offsets.size += count * width;
  return MINI_OK;
}

mini_status mini_array_append_value(mini_array *array, mini_bytes value) {
  if (array->field->kind == MINI_KIND_BINARY) {
    uint64_t end = array->data.size + value.size;
    MINI_TRY(mini_array_check_reach(array, end));
    MINI_TRY(repeat_offset(array, end, 1));
  }
  MINI_TRY(mini_buffer_append(&array->data, value.data, value.size));
  array->length++;
  return MINI_OK;
}

static mini_status fill_children(mini_array *array, uint64_t count) {
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    MINI_TRY(mini_array_append_filler(&array->children[i], count));
    MINI_TRY(mini_validity_append(&array->children[i].validity, NULL, 0, count));
  }
  return MINI_OK;
}

static mini_status append_filler(mini_array *array, uint64_t count) {
  uint32_t width = array->field->width;
  switch (array->field->kind) {
    case MINI_KIND_BOOL: return mini_bits_append_run(&array->data, array->length, false, count);
    case MINI_KIND_FIXED:
    case MINI_KIND_DICTIONARY:
      return mini_buffer_append_zeros(&array->data, mini_mul(count, width));
    case MINI_KIND_BINARY:
    case MINI_KIND_LIST: return repeat_offset(array, last_offset(array), count);
    case MINI_KIND_FIXED_LIST: return fill_children(array, mini_mul(count, width));
    case MINI_KIND_STRUCT: return fill_children(array, count);
    default: return MINI_OK;
  }
}

mini_status mini_array_append_filler(mini_array *array, uint64_t count) {
  /* Slots that take no memory escape the budget, but Arrow must still be able to count them. */
  if (mini_add(array->length, count) > INT64_MAX) return MINI_TOO_BIG;
  MINI_TRY(append_filler(array, count));
  array->length += count;
  return MINI_OK;
}

/* Copies the offsets of `slots`, moved to follow the array's own. */
static mini_status append_offsets(mini_array *array, const mini_view *from, mini_range slots) {
  uint64_t count = mini_range_size(slots);
  uint64_t shift = last_offset(array) - mini_view_offset(from, slots.start);
  MINI_TRY(mini_array_check_reach(array, mini_view_offset(from, slots.stop) + shift));
  MINI_TRY(mini_array_reserve_offsets(array, count));
  size_t width = array->field->width;
  const uint8_t *restrict in = from->offsets + (from->offset + slots.start + 1) * width;
  uint8_t *restrict out = mini_buffer_end(&array->offsets);
  if (width == 4) {
    for (uint64_t i = 0; i < count; i++) {
      mini_store32(out + 4 * i, mini_load32(in + 4 * i) + (uint32_t)shift);
    }
  } else {
    for (uint64_t i = 0; i < count; i++) mini_store64(out + 8 * i, mini_load64(in + 8 * i) + shift);
  }
  array->offsets.size += count * width;
  return MINI_OK;
}

/* Most strings are copied as COPIED_BYTES, with no branch on their size or on where they lie. That
 * needs so many to be readable: in their buffer, or for an inlined one, in the views behind it. */
MINI_INLINE void copy_views(mini_array *array, const mini_view *from, mini_range slots,
                            size_t width) {
  enum { COPIED_BYTES = 48 };
  static const uint8_t *const no_buffers[1];
  static const uint8_t no_sizes[8];
  const mini_view view = *from; /* a copy can stay in registers */
  const uint8_t *const *buffers = view.view_buffer_count ? view.view_buffers : no_buffers;
  const uint8_t *sizes = view.view_buffer_count ? view.view_buffer_sizes : no_sizes;
  uint8_t *data = array->data.data;
  uint8_t *ends = mini_buffer_end(&array->offsets);
  uint64_t end = array->data.size;
  for (uint64_t slot = slots.start; slot < slots.stop; slot++, ends += width) {
    const uint8_t *at = view.data + MINI_VIEW_BYTES * (view.offset + slot);
    uint64_t size = mini_load32(at) & (0 - (uint64_t)mini_view_is_valid(&view, slot));
    uint64_t if_long = 0 - (uint64_t)(size > 12);
    uint64_t buffer = mini_load32(at + 8) & if_long;
    uint64_t offset = mini_load32(at + 12) & if_long;
    const uint8_t *bases[] = {at + 4, buffers[buffer]};
    uint64_t room = ((mini_load64(sizes + 8 * buffer) - offset) & if_long) |
                    ((MINI_VIEW_BYTES * (view.length - slot) - 4) & ~if_long);
    const uint8_t *bytes = bases[if_long & 1] + offset;
    if (MINI_LIKELY(size <= COPIED_BYTES && room >= COPIED_BYTES)) {
      memcpy(data + end, bytes, COPIED_BYTES);
    } else {
      memcpy(data + end, bytes, size);
    }
    end += size;
    mini_store_uint(ends, width, end);
  }
  array->data.size = end;
  array->offsets.size += mini_range_size(slots) * width;
}

static mini_status append_views(mini_array *array, const mini_view *from, mini_range slots) {
  uint64_t count = mini_range_size(slots);
  uint64_t bytes = mini_view_size(from, slots);
  size_t width = array->field->width;
  MINI_TRY(mini_array_check_reach(array, array->data.size + bytes - count * width));
  MINI_TRY(mini_array_reserve_offsets(array, count));
  MINI_TRY(mini_buffer_reserve(&array->data, bytes));
  if (width == 4) {
    copy_views(array, from, slots, 4);
  } else {
    copy_views(array, from, slots, 8);
  }
  return MINI_OK;
}

static mini_status append_binary(mini_array *array, const mini_view *from, mini_range slots) {
  if (!from->offsets) return append_views(array, from, slots);
  MINI_TRY(append_offsets(array, from, slots));
  uint64_t start = mini_view_offset(from, slots.start);
  return mini_buffer_append(&array->data, from->data + start,
                            mini_view_offset(from, slots.stop) - start);
}

static mini_status append_children(mini_array *array, const mini_view *from, mini_range slots) {
  mini_range inside = mini_view_child_range(from, slots);
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    MINI_TRY(mini_array_append(&array->children[i], &from->children[i], inside));
  }
  return MINI_OK;
}

static mini_status append_values(mini_array *array, const mini_view *from, mini_range slots) {
  uint64_t count = mini_range_size(slots);
  switch (array->field->kind) {
    case MINI_KIND_NULL: return MINI_OK;
    case MINI_KIND_BOOL:
      return mini_bits_append(&array->data, array->length, from->data, from->offset + slots.start,
                              count);
    case MINI_KIND_FIXED:
    case MINI_KIND_DICTIONARY:
      return mini_buffer_append(&array->data, mini_view_fixed(from, slots.start),
                                count * array->field->width);
    case MINI_KIND_BINARY: return append_binary(array, from, slots);
    case MINI_KIND_LIST:
      MINI_TRY(append_offsets(array, from, slots));
      return append_children(array, from, slots);
    default: return append_children(array, from, slots);
  }
}

mini_status mini_array_append_values(mini_array *array, const mini_view *from, mini_range slots) {
  if (slots.start == slots.stop) return MINI_OK;
  MINI_TRY(append_values(array, from, slots));
  array->length += mini_range_size(slots);
  return MINI_OK;
}

mini_status mini_array_append(mini_array *array, const mini_view *from, mini_range slots) {
  MINI_TRY(mini_validity_append(&array->validity, from->validity, from->offset + slots.start,
                                mini_range_size(slots)));
  return mini_array_append_values(array, from, slots);
}
