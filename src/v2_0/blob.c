/* A blob page holds a u64 position and a u64 size for each value, whose bytes lie elsewhere in the
 * file. A size of 0 is an empty value, or a null if the position is 1. */
#include "v2_0/page.h"

static mini_status append_descriptor(mini_extent blob, mini_array *out) {
  const uint64_t parts[2] = {blob.offset, blob.size};
  for (size_t i = 0; i < 2; i++) {
    MINI_TRY(
        mini_array_append_value(&out->children[i], (mini_bytes){(const uint8_t *)&parts[i], 8}));
    MINI_TRY(mini_validity_append(&out->children[i].validity, NULL, 0, 1));
  }
  return MINI_OK;
}

static mini_status append_offset(mini_extent blob, mini_array *out) {
  size_t width = out->field->width;
  MINI_TRY(mini_array_reserve_offsets(out, 1));
  uint64_t end = mini_add(mini_load_uint(mini_buffer_end(&out->offsets) - width, width), blob.size);
  MINI_TRY(mini_array_check_reach(out, end));
  return mini_buffer_append(&out->offsets, &end, width);
}

static mini_status append_slot(mini_extent blob, bool as_bytes, mini_array *out) {
  bool is_null = blob.size == 0 && blob.offset == 1;
  if (is_null) blob.offset = 0;
  MINI_TRY(as_bytes ? append_offset(blob, out) : append_descriptor(blob, out));
  out->length++;
  return is_null ? mini_validity_append_nulls(&out->validity, 1)
                 : mini_validity_append(&out->validity, NULL, 0, 1);
}

mini_status mini_v2_read_blobs(const mini_v2_page *page, mini_rows rows, bool as_bytes,
                               mini_array *out) {
  mini_read_worker *worker = page->worker;
  const mini_node *root = &page->state->root;
  uint64_t bits = 8 * sizeof(mini_extent);
  if (!out && !as_bytes) return mini_v2_copy(page, root, bits, rows, NULL, 0);
  mini_buffer *descriptors = &worker->fetched_index;
  mini_buffer *payloads = &worker->masks;
  descriptors->size = payloads->size = 0;
  MINI_TRY(mini_v2_copy(page, root, bits, rows, descriptors, 0));
  const mini_extent *blobs = (const mini_extent *)descriptors->data;
  for (uint64_t i = 0; i < descriptors->size / sizeof *blobs; i++) {
    if (as_bytes && blobs[i].size > 0) {
      MINI_TRY(mini_input_check(worker->fetcher->input, blobs[i].offset, blobs[i].size, page->err));
      mini_range bytes = {blobs[i].offset, blobs[i].offset + blobs[i].size};
      MINI_TRY(mini_buffer_append(payloads, &bytes, sizeof bytes));
    }
    if (out) MINI_TRY(append_slot(blobs[i], as_bytes, out));
  }
  if (!as_bytes) return MINI_OK;
  return mini_v2_copy_from_file(worker, mini_v2_rows(payloads), out ? &out->data : NULL);
}
