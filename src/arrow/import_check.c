/* Checks the contents of the host's arrays.
 *
 * Structure (offsets and lengths) is checked everywhere. Content is first checked in bulk, whatever
 * nulls lie above it; only if that finds a fault is it checked again, run by run, to see whether a
 * null hides it. */
#include "arrow/import.h"
#include "base/error.h"
#include "kernels/kernels.h"
#include "kernels/utf8.h"

enum {
  SHORT_TEXT_BYTES = 64,
  VIEW_BLOCK = 256,      /* views that are judged together */
  MOST_SPAN_PER_BYTE = 4 /* of a block's strings; a wider span costs more to check than they do */
};

typedef struct checker {
  uint32_t cpu;
  bool heed_nulls;
  const mini_field **packed;
  mini_error *err;
} checker;

static mini_status refuse(const mini_view *view, uint64_t slot, const char *what, mini_error *err) {
  return mini_fail(err, MINI_INVALID_ARGUMENT, "field \"%s\" has %s at index %" PRIu64,
                   mini_field_path(view->field).text, what, slot);
}

/* Whether no offset is negative or below the one before. As unsigned, a negative one is large. */
static bool offsets_ascend(const checker *self, const mini_view *view, mini_range slots) {
  size_t width = view->field->width;
  const uint8_t *first = view->offsets + (view->offset + slots.start) * width;
  return mini_kernels_for(self->cpu)->ordered(first, mini_range_size(slots), width) &&
         mini_view_offset(view, slots.stop) >> (8 * width - 1) == 0;
}

static mini_status check_offsets(const checker *self, const mini_view *view, mini_range slots) {
  if (offsets_ascend(self, view, slots)) return MINI_OK;
  uint64_t slot = slots.start;
  while (offsets_ascend(self, view, (mini_range){slot, slot + 1})) slot++;
  return refuse(view, slot, "offsets that are negative or out of order", self->err);
}

static bool view_is_inside(const mini_view *view, uint64_t slot) {
  const uint8_t *at = view->data + 16 * (view->offset + slot);
  uint64_t size = mini_load32(at);
  if (size <= 12) return true;
  uint64_t buffer = mini_load32(at + 8);
  return size <= INT32_MAX && buffer < view->view_buffer_count && view->view_buffers[buffer] &&
         (int64_t)(size + mini_load32(at + 12)) <=
             (int64_t)mini_load64(view->view_buffer_sizes + 8 * buffer);
}

bool mini_view_bytes_are_inside(const mini_view *view, uint64_t slot) {
  if (!view->offsets) return view->field->kind == MINI_KIND_FIXED || view_is_inside(view, slot);
  uint64_t stop = mini_view_offset(view, slot + 1);
  uint64_t end = mini_view_offset(view, view->length);
  return mini_view_offset(view, slot) <= stop && stop <= end &&
         end >> (8 * view->field->width - 1) == 0;
}

/* Where the strings of some views lie, whether they are null or not. Views are mostly made in
 * order, so that those of a block point into one short span, which can be checked in their place.
 */
typedef struct view_block {
  bool is_inside; /* the span: the strings have one, within one buffer */
  mini_bytes span;
  uint64_t span_used;
  bool inlined_are_ascii;
} view_block;

/* No branch depends on a size, since short and long strings come at random. */
static view_block survey_views(const mini_view *view, mini_range slots) {
  uint64_t first = UINT64_MAX; /* these two have the buffer's number in their high half */
  uint64_t last = 0;
  uint64_t sizes = 0;
  uint64_t used = 0;
  uint64_t inlined = 0;
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    const uint8_t *at = view->data + MINI_VIEW_BYTES * (view->offset + slot);
    uint64_t size = mini_load32(at);
    uint64_t back = mini_load64(at + 8);
    uint64_t if_short = 0 - (uint64_t)(size <= 12);
    uint64_t place = back << 32 | back >> 32;
    first = mini_min(first, place | if_short);
    last = mini_max(last, (place + size) & ~if_short);
    sizes |= (size | place) & ~if_short;
    used += size & ~if_short;
    inlined |= (mini_load32(at + 4) | back) & if_short;
  }
  view_block out = {.is_inside = used == 0,
                    .span_used = used,
                    .inlined_are_ascii = !(inlined & 0x8080808080808080)};
  uint64_t buffer = first >> 32;
  /* With no size or offset of 2^31 or more, their sums have not carried into a number. */
  if (used == 0 || (sizes >> 31 & 1) || last >> 32 != buffer || buffer >= view->view_buffer_count)
    return out;
  out.is_inside =
      view->view_buffers[buffer] &&
      (int64_t)(uint32_t)last <= (int64_t)mini_load64(view->view_buffer_sizes + 8 * buffer);
  if (out.is_inside)
    out.span = (mini_bytes){view->view_buffers[buffer] + (uint32_t)first, last - first};
  return out;
}

static mini_status check_views(const mini_view *view, mini_range slots, mini_error *err) {
  for (uint64_t start = slots.start; start < slots.stop; start += VIEW_BLOCK) {
    mini_range block = {start, mini_min(start + VIEW_BLOCK, slots.stop)};
    if (survey_views(view, block).is_inside) continue;
    for (uint64_t slot = block.start; slot < block.stop; slot++) {
      if (mini_view_is_valid(view, slot) && !view_is_inside(view, slot))
        return refuse(view, slot, "a view that points outside its buffers", err);
    }
  }
  return MINI_OK;
}

static mini_status check_structure(const checker *self, const mini_view *view, mini_range slots) {
  mini_error *err = self->err;
  const mini_field *field = view->field;
  if (slots.stop > view->length) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "field \"%s\" has a length of %" PRIu64 ", but its parent needs %" PRIu64,
                     mini_field_path(field).text, view->length, slots.stop);
  }
  if (slots.start == slots.stop) return MINI_OK;
  assert(view->offsets || field->kind != MINI_KIND_LIST);
  if (view->offsets) MINI_TRY(check_offsets(self, view, slots));
  if (field->view) MINI_TRY(check_views(view, slots, err));
  if (field->kind == MINI_KIND_FIXED_LIST &&
      mini_mul(view->offset + slots.stop, field->width) > INT64_MAX) {
    return refuse(view, slots.stop, "more items than can be counted", err);
  }
  for (uint32_t i = 0; i < field->child_count && field->kind != MINI_KIND_DICTIONARY; i++) {
    MINI_TRY(check_structure(self, &view->children[i], mini_view_child_range(view, slots)));
  }
  return MINI_OK;
}

/* For a value of a view type. One that lies in its view has 12 bytes to read, whatever its size. */
static bool is_surely_ascii(mini_bytes text) {
  uint64_t any = mini_load64(text.data) | mini_load64(text.data + mini_max(text.size, 12) - 8);
  for (size_t at = 8; at + 8 < text.size; at += 8) any |= mini_load64(text.data + at);
  return (any & 0x8080808080808080) == 0;
}

static mini_status check_each_text(const checker *self, const mini_view *view, mini_range slots) {
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    if (!mini_view_is_valid(view, slot)) continue;
    mini_bytes text = mini_view_bytes(view, slot);
    if (!view->offsets && text.size <= SHORT_TEXT_BYTES && is_surely_ascii(text)) continue;
    if (!mini_utf8_valid(self->cpu, text.data, text.size)) {
      return refuse(view, slot, "a string that is not UTF-8", self->err);
    }
  }
  return MINI_OK;
}

static bool views_are_surely_ascii(const checker *self, const mini_view *view, mini_range slots) {
  view_block block = survey_views(view, slots);
  if (!block.is_inside || !block.inlined_are_ascii ||
      block.span.size > MOST_SPAN_PER_BYTE * block.span_used)
    return false;
  return block.span.size == 0 || mini_kernels_for(self->cpu)->classify_text(
                                     block.span.data, block.span.size) == MINI_TEXT_ASCII;
}

static mini_status check_text(const checker *self, const mini_view *view, mini_range slots) {
  size_t width = view->field->width;
  if (view->offsets) {
    const uint8_t *offsets = view->offsets + (view->offset + slots.start) * width;
    return mini_utf8_strings_valid(self->cpu, view->data, offsets, width, mini_range_size(slots))
               ? MINI_OK
               : check_each_text(self, view, slots);
  }
  for (uint64_t start = slots.start; start < slots.stop; start += VIEW_BLOCK) {
    mini_range block = {start, mini_min(start + VIEW_BLOCK, slots.stop)};
    if (!views_are_surely_ascii(self, view, block)) MINI_TRY(check_each_text(self, view, block));
  }
  return MINI_OK;
}

/* Whether every key, null or not, is below `limit`. If one is not, its top bit is set, or that of
 * its distance from the last entry. */
MINI_INLINE bool keys_are_below(const uint8_t *keys, uint64_t count, size_t width, uint64_t limit) {
  if (width == 8) {
    uint64_t signs = 0;
    for (uint64_t i = 0; i < count; i++) {
      uint64_t key = mini_load64(keys + 8 * i);
      signs |= key | (limit - 1 - key);
    }
    return signs >> 63 == 0;
  }
  uint32_t last = (uint32_t)mini_min(limit, INT32_MAX) - 1;
  uint32_t signs = 0;
  for (uint64_t i = 0; i < count; i++) {
    uint32_t key = (uint32_t)mini_load_uint(keys + i * width, width);
    signs |= key | (last - key);
  }
  return signs >> 31 == 0;
}

/* A negative key, read as unsigned, is past the capacity of its type. */
static mini_status check_keys(const checker *self, const mini_view *view, mini_range slots) {
  const mini_field *field = view->field;
  const mini_view *entries = view->children;
  uint64_t limit = mini_min(entries->length, mini_field_key_capacity(field));
  bool entries_matter = !field->nullable && entries->validity;
  const uint8_t *keys = mini_view_fixed(view, slots.start);
  uint64_t count = mini_range_size(slots);
  bool inside = field->width == 1   ? keys_are_below(keys, count, 1, limit)
                : field->width == 2 ? keys_are_below(keys, count, 2, limit)
                : field->width == 4 ? keys_are_below(keys, count, 4, limit)
                                    : keys_are_below(keys, count, 8, limit);
  if (inside && !entries_matter) return MINI_OK;
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    uint64_t key = mini_load_uint(mini_view_fixed(view, slot), field->width);
    if ((key < limit && !entries_matter) || !mini_view_is_valid(view, slot)) continue;
    if (key >= limit) return refuse(view, slot, "a key outside its dictionary", self->err);
    if (!mini_view_is_valid(entries, key)) {
      return refuse(view, slot, "a null dictionary entry, though it is not nullable,", self->err);
    }
  }
  return MINI_OK;
}

static mini_status check_nulls(const checker *self, const mini_view *view, mini_range slots) {
  const mini_field *field = view->field;
  bool is_packed = field->parent->storage == MINI_STORED_PACKED;
  if (!view->validity || (field->nullable && !is_packed)) return MINI_OK;
  uint64_t slot =
      mini_bits_find(view->validity, view->offset + slots.start, view->offset + slots.stop, false) -
      view->offset;
  if (slot == slots.stop) return MINI_OK;
  if (!field->nullable) return refuse(view, slot, "a null, though it is not nullable,", self->err);
  *self->packed = field->parent;
  return mini_fail(self->err, MINI_UNSUPPORTED,
                   "field \"%s\" has a null at index %" PRIu64
                   ", for which a packed struct has no room; remove the \"packed\" metadata",
                   mini_field_path(field).text, slot);
}

static mini_status check_content(const checker *self, const mini_view *view, mini_range slots);

static mini_status check_children(const checker *self, const mini_view *view, mini_range slots) {
  for (uint32_t i = 0; i < view->field->child_count; i++) {
    MINI_TRY(check_content(self, &view->children[i], mini_view_child_range(view, slots)));
  }
  return MINI_OK;
}

static mini_status check_content(const checker *self, const mini_view *view, mini_range slots) {
  const mini_field *field = view->field;
  if (slots.start == slots.stop) return MINI_OK;
  MINI_TRY(check_nulls(self, view, slots));
  if (field->kind == MINI_KIND_DICTIONARY) return check_keys(self, view, slots);
  if (field->kind == MINI_KIND_BINARY && field->utf8) return check_text(self, view, slots);
  if (field->child_count == 0) return MINI_OK;
  if (!self->heed_nulls || !view->validity) return check_children(self, view, slots);
  uint64_t first = view->offset + slots.start;
  for (mini_range run = {first, first};
       mini_bits_next_run(view->validity, view->offset + slots.stop, true, &run);) {
    MINI_TRY(check_children(self, view,
                            (mini_range){run.start - view->offset, run.stop - view->offset}));
  }
  return MINI_OK;
}

/* A dictionary is stored whole, so it is checked whole, even if no key reaches it. */
static mini_status check_dictionaries(const checker *self, const mini_view *view) {
  const mini_view *child = view->children;
  if (view->field->kind != MINI_KIND_DICTIONARY) {
    for (uint32_t i = 0; i < view->field->child_count; i++) {
      MINI_TRY(check_dictionaries(self, &child[i]));
    }
    return MINI_OK;
  }
  mini_range all = {0, child->length};
  MINI_TRY(check_structure(self, child, all));
  return child->field->utf8 ? check_text(self, child, all) : MINI_OK;
}

mini_status mini_view_check_rows(uint32_t cpu, const mini_view *view, mini_range slots,
                                 const mini_field **packed, mini_error *err) {
  checker self = {.cpu = cpu, .packed = packed, .err = err};
  MINI_TRY(check_structure(&self, view, slots));
  if (check_content(&self, view, slots) == MINI_OK) return MINI_OK;
  self.heed_nulls = true;
  err->message[0] = '\0';
  *packed = NULL;
  return check_content(&self, view, slots);
}

mini_status mini_view_check(uint32_t cpu, const mini_view *view, mini_range slots,
                            const mini_field **packed, mini_error *err) {
  MINI_TRY(mini_view_check_rows(cpu, view, slots, packed, err));
  return check_dictionaries(&(checker){.cpu = cpu, .err = err}, view);
}
