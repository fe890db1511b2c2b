#include "codec/variable.h"

#include "base/cursor.h"

/* Appends the offsets of some strings, counting from `base`, and then their bytes. */
static mini_status put_strings(const mini_workspace *work, const mini_strings *strings,
                               uint64_t start, uint64_t count, size_t width, uint64_t base,
                               mini_buffer *out) {
  mini_bytes bytes = mini_strings_span(strings, start, count);
  MINI_TRY(mini_buffer_reserve(out, (count + 1) * width + bytes.size));
  uint8_t *at = mini_buffer_end(out);
  uint64_t shift = base - mini_strings_offset(strings, start);
  mini_store_uint(at, width, base);
  if (strings->width == width) {
    work->kernels->rebase(strings->offsets + start * width, count, width, shift, at + width);
  } else {
    for (uint64_t i = 1; i <= count; i++) {
      mini_store_uint(at + i * width, width, mini_strings_offset(strings, start + i) + shift);
    }
  }
  out->size += (count + 1) * width;
  return mini_buffer_append(out, bytes.data, bytes.size);
}

uint64_t mini_variable_size(const mini_strings *strings, uint64_t start, uint64_t count,
                            size_t width) {
  /* Lance takes no buffer of fewer than two offsets. */
  uint64_t bytes = mini_strings_span(strings, start, count).size;
  return mini_max(2 * width, (count + 1) * width + mini_round_up(bytes, width));
}

mini_status mini_variable_encode(const mini_workspace *work, const mini_strings *strings,
                                 uint64_t start, uint64_t count, size_t width, mini_buffer *out) {
  uint64_t end = out->size + mini_variable_size(strings, start, count, width);
  MINI_TRY(put_strings(work, strings, start, count, width, (count + 1) * width, out));
  return mini_buffer_append_zeros(out, end - out->size);
}

mini_status mini_variable_encode_block(const mini_workspace *work, const mini_strings *strings,
                                       mini_buffer *out) {
  size_t width = strings->width;
  uint8_t header[16];
  mini_store_uint(header, width, 8 * width);
  mini_store_uint(header + width, width, (strings->count + 3) * width);
  MINI_TRY(mini_buffer_append(out, header, 2 * width));
  return put_strings(work, strings, 0, strings->count, width, 0, out);
}

mini_status mini_variable_check(mini_bytes buffer, uint64_t count, size_t width, mini_error *err) {
  uint64_t needed = mini_mul(mini_add(count, 1), width);
  if (buffer.size >= needed) return MINI_OK;
  return mini_wrong_size(err, "a string", buffer.size, count, needed);
}

static mini_status out_of_order(mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "string offsets are out of order");
}

/* Checks that the first and last offsets lie in `allowed`. */
static mini_status check_ends(const mini_strings *strings, mini_range allowed, mini_error *err) {
  uint64_t first = mini_strings_offset(strings, 0);
  uint64_t last = mini_strings_offset(strings, strings->count);
  if (first > last) return out_of_order(err);
  if (first >= allowed.start && last <= allowed.stop) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "string offsets run from %" PRIu64 " to %" PRIu64
                   ", but the bytes lie from %" PRIu64 " to %" PRIu64,
                   first, last, allowed.start, allowed.stop);
}

/* Appends strings whose ends have been checked, and whose offsets are as wide as those of `out`. */
static mini_status take_strings(const mini_workspace *work, const mini_strings *strings,
                                mini_array *out) {
  mini_bytes bytes = mini_strings_span(strings, 0, strings->count);
  MINI_TRY(mini_array_check_reach(out, out->data.size + bytes.size));
  MINI_TRY(mini_array_reserve_offsets(out, strings->count));
  uint64_t shift = out->data.size - mini_strings_offset(strings, 0);
  if (!work->kernels->rebase(strings->offsets, strings->count, strings->width, shift,
                             mini_buffer_end(&out->offsets))) {
    return out_of_order(work->err);
  }
  MINI_TRY(mini_buffer_append(&out->data, bytes.data, bytes.size));
  out->offsets.size += strings->count * strings->width;
  out->length += strings->count;
  return MINI_OK;
}

mini_status mini_variable_strings(const mini_workspace *work, mini_bytes buffer, uint64_t total,
                                  size_t width, mini_range some, mini_strings *out) {
  *out =
      (mini_strings){buffer.data, buffer.data + some.start * width, width, mini_range_size(some)};
  MINI_TRY(check_ends(out, (mini_range){(total + 1) * width, buffer.size}, work->err));
  if (out->count == 1 || work->kernels->ordered(out->offsets, out->count, width)) return MINI_OK;
  return out_of_order(work->err);
}

mini_status mini_variable_decode(const mini_workspace *work, const mini_fsst_decoder *fsst,
                                 mini_bytes buffer, uint64_t total, uint64_t start, uint64_t count,
                                 mini_array *out) {
  size_t width = out->field->width;
  mini_strings strings = {buffer.data, buffer.data + start * width, width, count};
  if (fsst) {
    MINI_TRY(mini_variable_strings(work, buffer, total, width, (mini_range){start, start + count},
                                   &strings));
    return mini_fsst_decode(fsst, &strings, out, work->err);
  }
  MINI_TRY(check_ends(&strings, (mini_range){(total + 1) * width, buffer.size}, work->err));
  return take_strings(work, &strings, out); /* which checks their order as it copies them */
}

/* An early form of the header has the width in one byte, then the count, then the position. */
static bool read_block_header(mini_bytes *rest, size_t width, uint64_t count, uint64_t *position) {
  if (rest->size < 4) return false;
  bool early = mini_load32(rest->data) > UINT8_MAX;
  uint64_t bits;
  uint64_t declared = count;
  return mini_cursor_uint(rest, early ? 1 : width, &bits) && bits == 8 * width &&
         (!early || mini_cursor_uint(rest, width, &declared)) && declared == count &&
         mini_cursor_uint(rest, width, position);
}

mini_status mini_variable_decode_block(const mini_workspace *work, mini_bytes block, uint64_t count,
                                       mini_array *out) {
  size_t width = out->field->width;
  mini_bytes rest = block;
  mini_bytes offsets;
  uint64_t position;
  if (!read_block_header(&rest, width, count, &position) ||
      !mini_cursor_bytes(&rest, mini_mul(mini_add(count, 1), width), &offsets) ||
      position != block.size - rest.size) {
    return mini_fail(work->err, MINI_CORRUPT,
                     "a block of %" PRIu64 " bytes does not begin with %" PRIu64
                     " strings' offsets of %zu bits",
                     (uint64_t)block.size, count, 8 * width);
  }
  mini_strings strings = {rest.data, offsets.data, width, count};
  MINI_TRY(check_ends(&strings, (mini_range){0, rest.size}, work->err));
  mini_status status = take_strings(work, &strings, out);
  if (status != MINI_TOO_BIG) return status;
  return mini_fail(work->err, MINI_CORRUPT, "a block's strings outrun their 32-bit offsets");
}
