#include "arrow/rope.h"

static uint64_t value_bytes(const mini_view *values) {
  if (values->field->kind != MINI_KIND_BINARY) return values->length * values->field->width;
  if (values->length == 0) return 0; /* it need have no offsets */
  return mini_view_offset(values, values->length) - mini_view_offset(values, 0);
}

mini_rope mini_rope_of_strands(mini_strand *strands, size_t count) {
  if (count == 1) return mini_rope_of(&strands->values);
  mini_rope rope = {.field = strands->values.field, .strand_count = count, .strands = strands};
  uint64_t bytes = 0;
  for (mini_strand *strand = strands; strand < strands + count; strand++) {
    assert(strand->values.length > 0 && !strand->values.validity);
    strand->first = rope.length;
    strand->first_byte = bytes;
    rope.length += strand->values.length;
    bytes += value_bytes(&strand->values);
  }
  return rope;
}

mini_rope mini_rope_of_words(const uint8_t *words, uint64_t count, size_t width) {
  static const mini_field fields[] = {{.kind = MINI_KIND_FIXED, .width = 1, .node_count = 1},
                                      {.kind = MINI_KIND_FIXED, .width = 2, .node_count = 1},
                                      {.kind = MINI_KIND_FIXED, .width = 4, .node_count = 1},
                                      {.kind = MINI_KIND_FIXED, .width = 8, .node_count = 1}};
  return mini_rope_of(
      &(mini_view){.field = &fields[mini_bit_length(width) - 1], .length = count, .data = words});
}

MINI_INLINE const mini_strand *find(const mini_rope *rope, uint64_t place, bool by_bytes) {
  const mini_strand *low = mini_rope_strand(rope, 0);
  for (size_t span = rope->strand_count; span > 1; span -= span / 2) {
    const mini_strand *middle = low + span / 2;
    low = (by_bytes ? middle->first_byte : middle->first) <= place ? middle : low;
  }
  return low;
}

const mini_strand *mini_rope_find(const mini_rope *rope, uint64_t slot) {
  return find(rope, slot, false);
}

const mini_strand *mini_rope_find_byte(const mini_rope *rope, uint64_t position) {
  return find(rope, position, true);
}

uint64_t mini_rope_value_bytes(const mini_rope *rope) {
  const mini_strand *last = mini_rope_strand(rope, rope->strand_count - 1);
  return last->first_byte + value_bytes(&last->values);
}

uint64_t mini_rope_size(const mini_rope *rope) {
  if (!rope->strands) return mini_view_size(mini_rope_whole(rope), (mini_range){0, rope->length});
  bool has_offsets = rope->field->kind == MINI_KIND_BINARY;
  return mini_rope_value_bytes(rope) + (has_offsets ? rope->length * rope->field->width : 0);
}

/* The part of `slots` that a strand holds, by its own numbering. */
static mini_range share_of(const mini_strand *strand, mini_range slots) {
  return (mini_range){mini_max(slots.start, strand->first) - strand->first,
                      mini_min(slots.stop - strand->first, strand->values.length)};
}

mini_rope mini_rope_slice(const mini_rope *rope, mini_range slots, mini_strand *strands) {
  const mini_strand *first = mini_rope_find(rope, slots.start);
  size_t count = (size_t)(mini_rope_find(rope, slots.stop - 1) - first) + 1;
  for (size_t i = 0; i < count; i++) {
    mini_range share = share_of(&first[i], slots);
    strands[i].values = mini_view_slice(&first[i].values, share.start, mini_range_size(share));
  }
  return mini_rope_of_strands(strands, count);
}

mini_status mini_rope_words(const mini_rope *rope, mini_range slots, mini_buffer *spare,
                            const uint8_t **out) {
  const mini_strand *strand = mini_rope_find(rope, slots.start);
  *out = mini_view_fixed(&strand->values, slots.start - strand->first);
  if (slots.stop <= strand->first + strand->values.length) return MINI_OK;
  MINI_TRY(mini_buffer_reset(spare, mini_range_size(slots) * rope->field->width));
  for (const mini_strand *last = mini_rope_find(rope, slots.stop - 1); strand <= last; strand++) {
    mini_range share = share_of(strand, slots);
    MINI_TRY(mini_buffer_append(spare, mini_view_fixed(&strand->values, share.start),
                                mini_range_size(share) * rope->field->width));
  }
  *out = spare->data;
  return MINI_OK;
}

/* Leaves `array` empty, with room for the strands from `first` to `last`. */
static mini_status make_room(mini_array *array, const mini_strand *first, const mini_strand *last,
                             mini_range slots) {
  uint64_t bytes = 0;
  for (const mini_strand *strand = first; strand <= last; strand++)
    bytes += mini_view_size(&strand->values, share_of(strand, slots));
  mini_array_clear(array);
  if (array->field->kind == MINI_KIND_BINARY) {
    bytes -= mini_range_size(slots) * array->field->width;
    MINI_TRY(mini_array_reserve_offsets(array, mini_range_size(slots)));
  }
  return mini_buffer_reserve(&array->data, bytes);
}

mini_status mini_rope_window(mini_context *context, const mini_rope *rope, mini_range slots,
                             mini_array **spare, mini_view *out) {
  const mini_strand *strand = mini_rope_find(rope, slots.start);
  if (slots.stop <= strand->first + strand->values.length) {
    *out = mini_view_slice(&strand->values, slots.start - strand->first, mini_range_size(slots));
    return MINI_OK;
  }
  const mini_strand *last = mini_rope_find(rope, slots.stop - 1);
  if (!*spare) MINI_TRY(mini_array_create(context, rope->field, NULL, spare));
  MINI_TRY(make_room(*spare, strand, last, slots));
  for (; strand <= last; strand++)
    MINI_TRY(mini_array_append(*spare, &strand->values, share_of(strand, slots)));
  *out = mini_array_flat_view(*spare);
  return MINI_OK;
}
