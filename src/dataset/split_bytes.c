#include "dataset/split_bytes.h"

#include "base/cursor.h"
#include "base/error.h"
#include "kernels/crc32c.h"

enum { LAYOUT = 1, VARINT_BYTES = 10, CHECKSUM_BYTES = 4 };

mini_status mini_split_filter_digest(mini_context *context, const mini_filter *filter,
                                     uint64_t *out) {
  *out = 0;
  if (!filter) return MINI_OK;
  size_t size = mini_filter_print(filter, NULL, 0);
  mini_buffer text = mini_buffer_empty(context);
  MINI_TRY(mini_buffer_reserve(&text, size + 1));
  mini_filter_print(filter, (char *)text.data, size + 1);
  uint32_t flags = mini_filter_flags(filter) & MINI_FILTER_UNORDERED_NAN;
  *out = 1 + (uint64_t)mini_crc32c(context->cpu, flags, text.data, size);
  mini_buffer_free(&text);
  return MINI_OK;
}

mini_status mini_split_encode(uint32_t cpu, const mini_split_contents *contents, mini_buffer *out) {
  uint64_t most = (5 + 2 * contents->range_count) * VARINT_BYTES + contents->branch.size;
  MINI_TRY(mini_buffer_reset(out, most + CHECKSUM_BYTES));
  uint8_t *at = mini_put_varint(out->data, LAYOUT);
  at = mini_put_varint(at, contents->version);
  at = mini_put_varint(at, contents->fingerprint);
  at = mini_put_varint(at, contents->filter);
  at = mini_put_varint(at, contents->branch.size);
  mini_copy(at, contents->branch.data, contents->branch.size);
  at += contents->branch.size;
  uint64_t stop = 0;
  for (size_t i = 0; i < contents->range_count; i++) {
    at = mini_put_varint(at, contents->ranges[i].start - stop);
    at = mini_put_varint(at, mini_range_size(contents->ranges[i]));
    stop = contents->ranges[i].stop;
  }
  size_t size = (size_t)(at - out->data);
  mini_store32(at, mini_crc32c(cpu, 0, out->data, size));
  out->size = size + CHECKSUM_BYTES;
  return MINI_OK;
}

static bool read_contents(mini_bytes rest, mini_split_contents *out) {
  uint64_t layout = 0;
  uint64_t size = 0;
  if (!mini_cursor_varint(&rest, &layout) || layout != LAYOUT ||
      !mini_cursor_varint(&rest, &out->version) || out->version == 0 ||
      !mini_cursor_varint(&rest, &out->fingerprint) || !mini_cursor_varint(&rest, &out->filter) ||
      !mini_cursor_varint(&rest, &size) || !mini_cursor_bytes(&rest, size, &out->branch)) {
    return false;
  }
  for (uint64_t stop = 0; rest.size > 0 && out->range_count < MINI_MAX_SPLIT_RANGES;) {
    uint64_t gap = 0;
    if (!mini_cursor_varint(&rest, &gap) || !mini_cursor_varint(&rest, &size)) return false;
    uint64_t start = mini_add(stop, gap);
    stop = mini_add(start, size);
    out->ranges[out->range_count++] = (mini_range){start, stop};
  }
  return rest.size == 0;
}

mini_status mini_split_decode(uint32_t cpu, mini_bytes bytes, mini_split_contents *out,
                              mini_error *err) {
  *out = (mini_split_contents){0};
  if (bytes.data && bytes.size > CHECKSUM_BYTES) {
    mini_bytes body = {bytes.data, bytes.size - CHECKSUM_BYTES};
    bool whole = mini_crc32c(cpu, 0, body.data, body.size) == mini_load32(body.data + body.size);
    if (whole && read_contents(body, out)) return MINI_OK;
  }
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "these %zu bytes are not a split that this release of libmini made", bytes.size);
}
