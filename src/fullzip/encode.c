#include "base/error.h"
#include "choice/values.h"
#include "fullzip/fullzip.h"
#include "kernels/crc32c.h"

enum {
  CHECKSUMS = 2, /* an owned buffer, beside the entries and the index */
  BLOCK_BYTES = 4096,
  INDEX_BLOCK_BYTES = 1024,
  MOST_BLOCKS = 4096 /* so that a point read can afford to fetch all of a page's checksums */
};

typedef struct zipper {
  const mini_page_input *input;
  mini_stored_values values;
  mini_fullzip_layout *layout;
  size_t word_bytes;
  size_t index_width; /* 0 without an index */
} zipper;

static mini_bytes stored_value(const mini_stored_values *values, uint64_t i) {
  if (!values->variable) return (mini_bytes){values->fixed + i * values->width, values->width};
  const mini_strings *strings = &values->strings;
  uint64_t start = mini_load_uint(strings->offsets + i * strings->width, strings->width);
  uint64_t stop = mini_load_uint(strings->offsets + (i + 1) * strings->width, strings->width);
  return (mini_bytes){strings->data + start, stop - start};
}

/* At least the size of buffer 0. */
static uint64_t zipped_bound(const zipper *self) {
  const mini_stored_values *values = &self->values;
  uint64_t count = self->input->values.length;
  uint64_t size = self->layout->items * self->word_bytes + count * values->width;
  if (!values->variable || count == 0) return size;
  mini_bytes last = stored_value(values, count - 1);
  return size + (uint64_t)(last.data + last.size - stored_value(values, 0).data);
}

static uint8_t *put_value(const mini_stored_values *values, uint64_t i, bool valid, uint8_t *out) {
  if (values->variable && !valid) return out;
  mini_bytes value = stored_value(values, i);
  if (values->variable) {
    mini_store_uint(out, values->width, value.size);
    out += values->width;
  }
  mini_copy(out, value.data, value.size);
  return out + value.size;
}

static void zip(const zipper *self, mini_buffer *zipped, uint8_t *index) {
  const mini_levels *levels = self->input->levels;
  mini_range entries = self->input->piece->levels;
  uint16_t max_visible = mini_nesting_max_visible(&levels->nesting);
  uint8_t *out = zipped->data;
  uint64_t value = 0;
  for (uint64_t entry = entries.start; entry < entries.stop; entry++) {
    uint16_t rep = levels->rep ? levels->rep[entry] : 0;
    uint16_t def = levels->def ? levels->def[entry] : 0;
    if (index && rep == levels->nesting.max_rep) {
      mini_store_uint(index, self->index_width, (uint64_t)(out - zipped->data));
      index += self->index_width;
    }
    mini_store_uint(out, self->word_bytes, (uint64_t)rep << self->layout->def_bits | def);
    out += self->word_bytes;
    if (def <= max_visible) out = put_value(&self->values, value++, def == 0, out);
  }
  zipped->size = (uint64_t)(out - zipped->data);
  if (index) mini_store_uint(index, self->index_width, zipped->size);
}

static size_t width_for(uint64_t largest) {
  size_t width = 1;
  while (width < 8 && largest >> (8 * width)) width *= 2;
  return width;
}

static mini_status add_buffers(zipper *self, mini_encoded_page *page) {
  const mini_page_input *input = self->input;
  uint64_t bound = zipped_bound(self);
  bool indexed = self->values.variable || input->levels->rep;
  if (!indexed && self->word_bytes == 0 && !self->values.owned) {
    page->borrows_values = true;
    mini_page_add_buffer(input, page, (mini_bytes){self->values.fixed, bound}, true);
    return MINI_OK;
  }
  mini_buffer *zipped = &page->owned[MINI_ZIPPED_BUFFER];
  mini_buffer *index = &page->owned[MINI_ROW_INDEX_BUFFER];
  MINI_TRY(mini_buffer_reserve(zipped, bound));
  if (indexed) {
    self->index_width = width_for(bound);
    MINI_TRY(mini_buffer_append_zeros(index, (mini_page_length(input) + 1) * self->index_width));
  }
  zip(self, zipped, index->data);
  mini_page_add_buffer(input, page, mini_buffer_bytes(zipped), true);
  if (indexed) mini_page_add_buffer(input, page, mini_buffer_bytes(index), true);
  return MINI_OK;
}

static mini_status add_block_checksums(uint32_t cpu, mini_bytes bytes, uint64_t block,
                                       mini_buffer *out) {
  for (uint64_t start = 0; start < bytes.size; start += block) {
    /* The checksum reads in short strides, which the CPU does not foresee. */
    for (uint64_t at = start + block; at < mini_min(start + 2 * block, bytes.size); at += 64) {
      __builtin_prefetch(bytes.data + at);
    }
    uint32_t crc = mini_crc32c(cpu, 0, bytes.data + start, mini_min(block, bytes.size - start));
    MINI_TRY(mini_buffer_append(out, &crc, sizeof crc));
  }
  return MINI_OK;
}

/* Where rows have one size, a block is whole rows, so that a point read hashes little else. */
static uint64_t block_size(const zipper *self, const mini_encoded_page *page) {
  uint64_t least = mini_ceil_div(page->buffers[MINI_ZIPPED_BUFFER].size, MOST_BLOCKS);
  uint64_t stride = self->word_bytes + self->values.width;
  if (page->buffer_count > 1 || stride == 0) return mini_max(least, BLOCK_BYTES);
  return mini_ceil_div(mini_max(least, BLOCK_BYTES / 2), stride) * stride;
}

static mini_status add_checksums(const zipper *self, mini_encoded_page *page) {
  mini_fullzip_layout *layout = self->layout;
  uint32_t cpu = self->input->work->context->cpu;
  mini_buffer *out = &page->owned[CHECKSUMS];
  layout->block_bytes = block_size(self, page);
  MINI_TRY(add_block_checksums(cpu, page->buffers[MINI_ZIPPED_BUFFER], layout->block_bytes, out));
  if (page->buffer_count > 1) {
    mini_bytes index = page->buffers[MINI_ROW_INDEX_BUFFER];
    layout->index_block_bytes = mini_max(INDEX_BLOCK_BYTES, mini_ceil_div(index.size, MOST_BLOCKS));
    MINI_TRY(add_block_checksums(cpu, index, layout->index_block_bytes, out));
  }
  layout->block_checksums = mini_buffer_bytes(out);
  return MINI_OK;
}

static mini_status encode_page(zipper *self, mini_encoded_page *page) {
  const mini_page_input *input = self->input;
  uint64_t entries = mini_range_size(input->piece->levels);
  if (entries > UINT32_MAX || self->values.width > UINT32_MAX / 8) {
    return mini_fail(input->work->err, MINI_UNSUPPORTED,
                     "a full-zip page cannot hold %" PRIu64 " entries of %" PRIu64 " bytes",
                     entries, self->values.width);
  }
  page->layout = mini_page_layout(input, MINI_PAGE_FULLZIP);
  self->layout = &page->layout.fullzip;
  *self->layout = (mini_fullzip_layout){.rep_bits = mini_bit_length(input->levels->nesting.max_rep),
                                        .def_bits = mini_bit_length(input->levels->nesting.max_def),
                                        .variable = self->values.variable,
                                        .bits = (uint32_t)(8 * self->values.width),
                                        .items = (uint32_t)entries,
                                        .visible_items = (uint32_t)input->values.length,
                                        .values = self->values.codec};
  self->word_bytes = mini_control_word_bytes(self->layout);
  MINI_TRY(add_buffers(self, page));
  return input->checksums ? add_checksums(self, page) : MINI_OK;
}

mini_status mini_fullzip_encode(const mini_page_input *input, mini_encoded_page *page) {
  zipper self = {.input = input};
  mini_status status =
      mini_values_encode(input->work, mini_rope_whole(&input->values), input->nulls != 0,
                         input->hints, input->format, input->arena, &self.values);
  if (status == MINI_OK) status = encode_page(&self, page);
  mini_array_free(self.values.owned);
  return status;
}
