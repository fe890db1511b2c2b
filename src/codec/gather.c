#include "codec/gather.h"

#include "codec/flat.h"

/* Makes room for the strings, adding up their sizes only if the longest might not fit. */
static mini_status reserve_strings(const mini_items *items, const uint32_t *numbers, size_t count,
                                   mini_array *out) {
  uint64_t size = count * items->longest;
  bool roomy = size <= out->data.capacity - out->data.size &&
               mini_array_check_reach(out, out->data.size + size) == MINI_OK;
  if (!roomy && items->shortest != items->longest) {
    mini_strings strings = {items->data, items->offsets, out->field->width, 0};
    size = 0;
    for (size_t i = 0; i < count; i++) size += mini_strings_span(&strings, numbers[i], 1).size;
  }
  MINI_TRY(mini_array_check_reach(out, out->data.size + size));
  MINI_TRY(mini_buffer_reserve(&out->data, size));
  return mini_array_reserve_offsets(out, count);
}

static mini_status gather_strings(const mini_kernels *kernels, const mini_items *items,
                                  const uint32_t *numbers, size_t count, mini_array *out) {
  size_t width = out->field->width;
  uint64_t longest = items->longest;
  MINI_TRY(reserve_strings(items, numbers, count, out));
  uint8_t *ends = mini_buffer_end(&out->offsets);
  if (items->shortest == longest) { /* codes, flags and the like need no offsets to be found */
    const uint8_t *first = items->data + mini_load_uint(items->offsets, width);
    kernels->gather_fixed(first, numbers, count, longest, mini_buffer_end(&out->data));
    kernels->ramp(out->data.size + longest, longest, count, width, ends);
    out->data.size += count * longest;
  } else {
    out->data.size = kernels->gather_strings(
        &(mini_string_gather){items->offsets, items->data, width, longest, numbers, count, ends,
                              out->data.data, out->data.size});
  }
  out->offsets.size += count * width;
  out->length += count;
  return MINI_OK;
}

static mini_status gather_booleans(const mini_items *items, const uint32_t *numbers, size_t count,
                                   mini_array *out) {
  uint8_t bytes[MINI_GROUP];
  for (size_t i = 0; i < count; i++) bytes[i] = mini_bit(items->data, numbers[i]);
  return mini_flat_decode(bytes, 8, 0, count, out);
}

mini_status mini_gather(const mini_workspace *work, const mini_items *items,
                        const uint32_t *numbers, size_t count, mini_array *out) {
  assert(count <= MINI_GROUP);
  if (out->field->kind == MINI_KIND_BOOL) return gather_booleans(items, numbers, count, out);
  if (out->field->kind == MINI_KIND_BINARY)
    return gather_strings(work->kernels, items, numbers, count, out);
  uint8_t *bytes;
  MINI_TRY(mini_flat_extend(out, count, &bytes));
  work->kernels->gather_fixed(items->data, numbers, count, out->field->width, bytes);
  return MINI_OK;
}
