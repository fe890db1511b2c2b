#include "arrow/view.h"

uint64_t mini_view_nulls(const mini_view *view, mini_range slots) {
  uint64_t count = mini_range_size(slots);
  if (view->field->kind == MINI_KIND_NULL) return count;
  if (!view->validity) return 0;
  return count - mini_bits_count(view->validity, view->offset + slots.start, count);
}

static bool same_slot(const mini_view *a, const mini_view *b, uint64_t slot) {
  bool valid = mini_view_is_valid(a, slot);
  if (valid != mini_view_is_valid(b, slot)) return false;
  if (!valid || a->field->kind == MINI_KIND_NULL) return true;
  if (a->field->kind == MINI_KIND_BOOL) {
    return mini_bit(a->data, a->offset + slot) == mini_bit(b->data, b->offset + slot);
  }
  return mini_bytes_equal(mini_view_bytes(a, slot), mini_view_bytes(b, slot));
}

bool mini_view_equal(const mini_view *a, const mini_view *b) {
  if (a->length != b->length) return false;
  for (uint64_t slot = 0; slot < a->length; slot++) {
    if (!same_slot(a, b, slot)) return false;
  }
  return true;
}

static uint64_t binary_size(const mini_view *view, mini_range slots) {
  uint64_t size = mini_range_size(slots) * view->field->width;
  if (view->offsets) {
    return size + mini_view_offset(view, slots.stop) - mini_view_offset(view, slots.start);
  }
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    if (mini_view_is_valid(view, slot))
      size += mini_load32(view->data + 16 * (view->offset + slot));
  }
  return size;
}

uint64_t mini_view_size(const mini_view *view, mini_range slots) {
  const mini_field *field = view->field;
  uint64_t count = mini_range_size(slots);
  if (count == 0) return 0;
  uint64_t size = view->validity ? mini_bytes_for_bits(count) : 0;
  switch (field->kind) {
    case MINI_KIND_NULL: return 0;
    case MINI_KIND_BOOL: return size + mini_bytes_for_bits(count);
    case MINI_KIND_FIXED:
    case MINI_KIND_DICTIONARY: return size + count * field->width;
    case MINI_KIND_BINARY: return size + binary_size(view, slots);
    case MINI_KIND_LIST: size += count * field->width; break;
    default: break;
  }
  mini_range inside = mini_view_child_range(view, slots);
  for (uint32_t i = 0; i < field->child_count; i++)
    size += mini_view_size(&view->children[i], inside);
  return size;
}
