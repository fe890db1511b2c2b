/* A read-only look at an Arrow array, the host's or our own, with a child for each of its field's.
 * The host's buffers have no slack and may be unaligned: never read past their end. */
#ifndef MINI_ARROW_VIEW_H
#define MINI_ARROW_VIEW_H

#include "arrow/field.h"
#include "base/bits.h"

enum { MINI_VIEW_BYTES = 16 }; /* of each value of a view type */

typedef struct mini_view {
  const mini_field *field;
  uint64_t length;
  /* As in Arrow, slot i is at `offset + i` in each buffer. That is also the slot of a struct's
   * children, and times `width` the first of a fixed list's; they then add their own offset. */
  uint64_t offset;
  const uint8_t *validity; /* NULL: all valid, unless the kind is MINI_KIND_NULL */
  const uint8_t *offsets;  /* of binary values and lists; NULL for a view type */
  const uint8_t *data; /* bits, values, keys or bytes; a view type's views; a list view's sizes */
  const uint8_t *const *view_buffers; /* of a view type */
  struct mini_view *children;         /* of a dictionary: its values */
  const uint8_t *view_buffer_sizes;   /* an int64 for each */
  uint64_t view_buffer_count;
} mini_view;

static inline bool mini_view_is_valid(const mini_view *view, uint64_t slot) {
  return !view->validity || mini_bit(view->validity, view->offset + slot);
}

/* Where slot `slot` of a list or plain binary array starts; `slot` may be its length. */
static inline uint64_t mini_view_offset(const mini_view *view, uint64_t slot) {
  slot += view->offset;
  return view->field->width == 4 ? mini_load32(view->offsets + 4 * slot)
                                 : mini_load64(view->offsets + 8 * slot);
}

/* The values of a MINI_KIND_FIXED array, or a dictionary's keys, from slot `slot` on. */
static inline const uint8_t *mini_view_fixed(const mini_view *view, uint64_t slot) {
  return view->data + (view->offset + slot) * view->field->width;
}

/* One value of a MINI_KIND_FIXED or MINI_KIND_BINARY array. A view type's slot must be valid. */
static inline mini_bytes mini_view_bytes(const mini_view *view, uint64_t slot) {
  if (view->field->kind == MINI_KIND_FIXED) {
    return (mini_bytes){mini_view_fixed(view, slot), view->field->width};
  }
  if (view->offsets) {
    uint64_t start = mini_view_offset(view, slot);
    return (mini_bytes){view->data + start, mini_view_offset(view, slot + 1) - start};
  }
  /* A view is a size, then up to 12 bytes in place, or a prefix, a buffer number and an offset. */
  const uint8_t *at = view->data + 16 * (view->offset + slot);
  uint32_t size = mini_load32(at);
  if (size <= 12) return (mini_bytes){at + 4, size};
  return (mini_bytes){view->view_buffers[mini_load32(at + 8)] + mini_load32(at + 12), size};
}

/* Slots [start, start + count) as a view of their own, which shares the children. */
static inline mini_view mini_view_slice(const mini_view *view, uint64_t start, uint64_t count) {
  mini_view slice = *view;
  slice.offset += start;
  slice.length = count;
  return slice;
}

/* The slots of a nested array's children that `slots` of its own cover. */
static inline mini_range mini_view_child_range(const mini_view *view, mini_range slots) {
  if (view->field->kind == MINI_KIND_LIST) {
    return (mini_range){mini_view_offset(view, slots.start), mini_view_offset(view, slots.stop)};
  }
  uint64_t each = view->field->kind == MINI_KIND_FIXED_LIST ? view->field->width : 1;
  return (mini_range){(view->offset + slots.start) * each, (view->offset + slots.stop) * each};
}

/* The nulls among `slots`. */
uint64_t mini_view_nulls(const mini_view *view, mini_range slots);

/* Whether two arrays of one type without children hold the same values and nulls. */
bool mini_view_equal(const mini_view *a, const mini_view *b);

/* The bytes of Arrow data that `slots` hold, children included but not a dictionary's values. */
uint64_t mini_view_size(const mini_view *view, mini_range slots);

#endif
