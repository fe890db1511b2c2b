/* Clears what lies under nulls, so that it neither reaches a file nor spoils its compression. */
#include "arrow/array.h"

/* Slots of an array that are to be cleared: `each` of them for every zero among `count` bits. */
typedef struct hidden {
  const uint8_t *validity;
  uint64_t count;
  uint64_t each;
} hidden;

MINI_INLINE void blank_bytes(uint8_t *data, size_t width, hidden nulls) {
  for (uint64_t base = 0; base < nulls.count; base += 64) {
    uint64_t size = mini_min(64, nulls.count - base);
    uint64_t word = ~mini_bits_word(nulls.validity, base, size) & mini_low_bits(size);
    for (; word; word &= word - 1) {
      memset(data + (base + (uint64_t)__builtin_ctzll(word)) * width, 0, width);
    }
  }
}

static void blank_fixed(uint8_t *data, size_t width, hidden nulls) {
  switch (width) {
    case 0: break;
    case 4: blank_bytes(data, 4, nulls); break;
    case 8: blank_bytes(data, 8, nulls); break;
    default: blank_bytes(data, width, nulls);
  }
}

static void set_hidden_bits(uint8_t *bits, hidden nulls, bool value) {
  if (nulls.each == 1 && !value) {
    for (uint64_t i = 0; i < mini_bytes_for_bits(nulls.count); i++) bits[i] &= nulls.validity[i];
    return;
  }
  for (mini_range run = {0, 0}; mini_bits_next_run(nulls.validity, nulls.count, false, &run);) {
    for (uint64_t i = run.start * nulls.each; i < run.stop * nulls.each; i++) {
      mini_bit_clear(bits, i);
      bits[i / 8] |= (uint8_t)((unsigned)value << (i % 8));
    }
  }
}

static bool hides_bytes(const mini_array *array, hidden nulls) {
  mini_view view = mini_array_flat_view(array);
  for (uint64_t base = 0; base < nulls.count; base += 64) {
    uint64_t size = mini_min(64, nulls.count - base);
    uint64_t word = ~mini_bits_word(nulls.validity, base, size) & mini_low_bits(size);
    if (mini_view_offset(&view, base) == mini_view_offset(&view, base + size)) continue;
    for (; word; word &= word - 1) {
      uint64_t slot = base + (uint64_t)__builtin_ctzll(word);
      if (mini_view_offset(&view, slot) != mini_view_offset(&view, slot + 1)) return true;
    }
  }
  return false;
}

/* Strings are never in a fixed list, so `each` is 1. */
static void blank_binary(mini_array *array, hidden nulls) {
  if (!hides_bytes(array, nulls)) return;
  size_t width = array->field->width;
  uint64_t start = 0;
  uint64_t kept = 0;
  for (uint64_t slot = 0; slot < nulls.count; slot++) {
    uint8_t *end_at = array->offsets.data + (slot + 1) * width;
    uint64_t stop = mini_load_uint(end_at, width);
    if (mini_bit(nulls.validity, slot)) {
      memmove(array->data.data + kept, array->data.data + start, stop - start);
      kept += stop - start;
    }
    mini_store_uint(end_at, width, kept);
    start = stop;
  }
  array->data.size = kept;
}

static void blank(mini_array *array, hidden nulls) {
  const mini_field *field = array->field;
  switch (field->kind) {
    case MINI_KIND_BOOL: set_hidden_bits(array->data.data, nulls, false); return;
    case MINI_KIND_FIXED:
    case MINI_KIND_DICTIONARY:
      blank_fixed(array->data.data, field->width * nulls.each, nulls);
      return;
    case MINI_KIND_BINARY: blank_binary(array, nulls); return;
    case MINI_KIND_FIXED_LIST: nulls.each *= field->width; break;
    default: break;
  }
  for (uint32_t i = 0; i < field->child_count; i++) {
    mini_array *child = &array->children[i];
    mini_validity *validity = &child->validity;
    if (validity->nulls) { /* a hidden null must not cost the page a bitmap */
      set_hidden_bits(validity->bits.data, nulls, true);
      validity->nulls = validity->count - mini_bits_count(validity->bits.data, 0, validity->count);
    }
    blank(child, nulls);
  }
}

void mini_array_blank_nulls(mini_array *array) {
  if (array->validity.nulls) blank(array, (hidden){array->validity.bits.data, array->length, 1});
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    mini_array_blank_nulls(&array->children[i]);
  }
}
