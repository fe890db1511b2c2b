#include "page/encoded_page.h"

#include "kernels/crc32c.h"

void mini_page_add_buffer(const mini_page_input *input, mini_encoded_page *page, mini_bytes bytes,
                          bool checked_in_pieces) {
  if (input->checksums && !checked_in_pieces && bytes.size) {
    page->checksums[page->buffer_count] =
        mini_crc32c(input->work->context->cpu, 0, bytes.data, bytes.size);
  }
  page->buffers[page->buffer_count++] = bytes;
}

void mini_encoded_page_free(mini_encoded_page *page) {
  for (size_t i = 0; i < MINI_MAX_PAGE_BUFFERS; i++) mini_buffer_free(&page->owned[i]);
}

mini_layout mini_page_layout(const mini_page_input *input, mini_layout_kind kind) {
  mini_layout layout;
  memset(&layout, 0, sizeof layout);
  layout.kind = kind;
  layout.layers = input->levels->nesting.kinds;
  layout.layer_count = input->levels->nesting.count;
  return layout;
}
