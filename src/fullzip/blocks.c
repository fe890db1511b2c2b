#include "fullzip/blocks.h"

#include "base/error.h"
#include "fullzip/fullzip.h"
#include "kernels/crc32c.h"
#include "page/tag.h"

static uint64_t block_bytes_of(const mini_stored_page *stored, uint32_t buffer) {
  return buffer == 0 ? stored->layout.fullzip.block_bytes
                     : stored->layout.fullzip.index_block_bytes;
}

mini_status mini_blocks_check_layout(const mini_stored_page *stored, mini_error *err) {
  const mini_fullzip_layout *layout = &stored->layout.fullzip;
  if (layout->block_bytes == 0) return MINI_OK;
  uint64_t needed = 0;
  for (uint32_t i = 0; i < stored->page->buffer_count; i++) {
    uint64_t block = block_bytes_of(stored, i);
    needed =
        mini_add(needed, block ? mini_ceil_div(stored->page->buffers[i].size, block) : UINT64_MAX);
  }
  uint64_t size = layout->block_checksums.size;
  if (layout->checksum_buffer > stored->column->buffer_count) {
    size = 1; /* no right size is odd */
  } else if (layout->checksum_buffer) {
    size = stored->column->buffers[layout->checksum_buffer - 1].size;
  }
  if (size % 4 == 0 && size / 4 == needed) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "the page does not have one checksum for each of its blocks");
}

uint32_t mini_blocks_tag(uint32_t cpu, mini_bytes checksums) {
  return mini_tag_of(mini_crc32c(cpu, 0, checksums.data, checksums.size));
}

static mini_status load_checksums(mini_read_worker *worker, const mini_stored_page *stored,
                                  bool planning, mini_bytes *out) {
  const mini_fullzip_layout *layout = &stored->layout.fullzip;
  if (!layout->checksum_buffer) {
    if (!planning) *out = layout->block_checksums;
    return MINI_OK;
  }
  mini_extent extent = stored->column->buffers[layout->checksum_buffer - 1];
  if (planning)
    return mini_fetch_later(worker->fetcher, extent.offset, extent.size, worker->work.err);
  MINI_TRY(mini_fetch(worker->fetcher, extent.offset, extent.size, &worker->masks, out,
                      worker->work.err));
  if (!layout->tag || mini_blocks_tag(worker->work.context->cpu, *out) == layout->tag)
    return MINI_OK;
  return mini_refuse_stray(worker, "the table of block checksums");
}

mini_status mini_blocks_open(mini_read_worker *worker, const mini_stored_page *stored,
                             bool planning, mini_blocks *blocks) {
  bool checked = worker->checksums && stored->layout.fullzip.block_bytes;
  mini_bytes table = {0};
  if (checked) MINI_TRY(load_checksums(worker, stored, planning, &table));
  const uint8_t *checksums = table.data;
  for (uint32_t i = 0; i < stored->page->buffer_count; i++) {
    blocks[i] = (mini_blocks){.worker = worker,
                              .buffer = stored->page->buffers[i],
                              .block_bytes = checked ? block_bytes_of(stored, i) : 1,
                              .checksums = checksums,
                              .scratch = i == 0 ? &worker->fetched : &worker->fetched_index};
    if (checksums) checksums += 4 * mini_ceil_div(blocks[i].buffer.size, blocks[i].block_bytes);
  }
  return MINI_OK;
}

static mini_range widen(const mini_blocks *blocks, mini_range bytes) {
  uint64_t block = blocks->block_bytes;
  if (bytes.start == bytes.stop) return bytes;
  return (mini_range){
      bytes.start - bytes.start % block,
      mini_min(mini_mul(mini_ceil_div(bytes.stop, block), block), blocks->buffer.size)};
}

static mini_status check(const mini_blocks *blocks, mini_range bytes, const uint8_t *data) {
  if (!blocks->checksums) return MINI_OK;
  const uint8_t *expected = blocks->checksums + 4 * (bytes.start / blocks->block_bytes);
  for (uint64_t left = mini_range_size(bytes); left > 0; expected += 4) {
    mini_bytes block = {data, mini_min(left, blocks->block_bytes)};
    MINI_TRY(mini_check_checksum(blocks->worker, block, 0, mini_load32(expected), "a block"));
    data += block.size;
    left -= block.size;
  }
  return MINI_OK;
}

mini_status mini_blocks_fetch(mini_blocks *blocks, mini_range bytes, const uint8_t **out) {
  if (!blocks->held_data || bytes.start < blocks->held.start || bytes.stop > blocks->held.stop) {
    mini_range wide = widen(blocks, bytes);
    mini_bytes fetched;
    blocks->held_data = NULL;
    MINI_TRY(mini_workspace_spend(&blocks->worker->work, mini_range_size(wide)));
    MINI_TRY(mini_fetch(blocks->worker->fetcher, blocks->buffer.offset + wide.start,
                        mini_range_size(wide), blocks->scratch, &fetched,
                        blocks->worker->work.err));
    MINI_TRY(check(blocks, wide, fetched.data));
    blocks->held = wide;
    blocks->held_data = fetched.data;
  }
  *out = blocks->held_data + (bytes.start - blocks->held.start);
  return MINI_OK;
}

mini_status mini_blocks_fetch_into(mini_blocks *blocks, mini_range bytes, uint8_t *into) {
  uint64_t size = mini_range_size(bytes);
  if (mini_range_size(widen(blocks, bytes)) == size) {
    MINI_TRY(mini_fetch_into(blocks->worker->fetcher, blocks->buffer.offset + bytes.start, size,
                             into, blocks->worker->work.err));
    return check(blocks, bytes, into);
  }
  const uint8_t *data = NULL;
  MINI_TRY(mini_blocks_fetch(blocks, bytes, &data));
  memcpy(into, data, size);
  return MINI_OK;
}

mini_status mini_blocks_fetch_later(const mini_blocks *blocks, mini_range bytes) {
  mini_range wide = widen(blocks, bytes);
  return mini_fetch_later(blocks->worker->fetcher, blocks->buffer.offset + wide.start,
                          mini_range_size(wide), blocks->worker->work.err);
}
