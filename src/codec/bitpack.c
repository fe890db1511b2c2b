#include "codec/bitpack.h"

/* Packs up to a group of words, filling it with zeros. */
static void pack_group(const mini_workspace *work, const uint8_t *words, uint64_t count,
                       size_t width, unsigned bits, uint8_t *packed) {
  _Alignas(32) uint8_t whole[MINI_GROUP * 8];
  if (count < MINI_GROUP) {
    mini_copy(whole, words, count * width);
    memset(whole + count * width, 0, (MINI_GROUP - count) * width);
    words = whole;
  }
  work->kernels->pack[mini_width_index(width)](words, bits, packed);
}

/* A group has 128 / width lanes. Each is a stream of bits, lowest first, whose words lie 128 bytes
 * apart; a value's row is its place in that stream. */
MINI_INLINE void fetch_words(const uint8_t *packed, size_t width, unsigned bits, size_t start,
                             size_t count, uint8_t *out) {
  static const uint8_t order[8] = {0, 4, 2, 6, 1, 5, 3, 7};
  size_t word_bits = 8 * width;
  for (size_t i = start; i < start + count; i++, out += width) {
    size_t lane = i % (128 / width);
    size_t row = 8 * (size_t)order[(i % 128 - lane) / 16] + i / 128;
    const uint8_t *at = packed + row * bits / word_bits * 128 + lane * width;
    size_t shift = row * bits % word_bits;
    uint64_t value = mini_load_uint(at, width) >> shift;
    if (shift && shift + bits > word_bits)
      value |= mini_load_uint(at + 128, width) << (word_bits - shift);
    mini_store_uint(out, width, value & mini_low_bits(bits));
  }
}

static void unpack_group(const mini_workspace *work, const uint8_t *packed, size_t width,
                         unsigned bits, uint64_t start, uint64_t count, uint8_t *out) {
  if (bits == 0) {
    memset(out, 0, count * width);
  } else if (count == MINI_GROUP) {
    work->kernels->unpack[mini_width_index(width)](packed, bits, out);
  } else if (count <= 8 * width) { /* fewer steps than unpacking the whole */
    MINI_FOR_WIDTH(width, fetch_words(packed, W, bits, start, count, out));
  } else {
    _Alignas(32) uint8_t whole[MINI_GROUP * 8];
    work->kernels->unpack[mini_width_index(width)](packed, bits, whole);
    memcpy(out, whole + start * width, count * width);
  }
}

static mini_status check_bits(uint64_t bits, size_t width, mini_error *err) {
  if (bits <= 8 * width) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "values of %zu bits are said to be packed to %" PRIu64,
                   8 * width, bits);
}

mini_status mini_inline_pack(const mini_workspace *work, const uint8_t *words, uint64_t count,
                             size_t width, mini_buffer *out) {
  unsigned bits = mini_bit_length(work->kernels->any(words, count, width));
  uint64_t size = width + mini_group_bytes(bits);
  MINI_TRY(mini_buffer_reserve(out, size));
  mini_store_uint(mini_buffer_end(out), width, bits);
  pack_group(work, words, count, width, bits, mini_buffer_end(out) + width);
  out->size += size;
  return MINI_OK;
}

mini_status mini_inline_check(mini_bytes packed, uint64_t count, size_t width, mini_error *err) {
  if (count > MINI_GROUP) {
    return mini_fail(err, MINI_CORRUPT, "one bit-packed group cannot hold %" PRIu64 " values",
                     count);
  }
  if (packed.size < width) return mini_wrong_size(err, "a bit-packed", packed.size, count, width);
  uint64_t bits = mini_load_uint(packed.data, width);
  MINI_TRY(check_bits(bits, width, err));
  uint64_t size = width + mini_group_bytes(bits);
  if (packed.size != size) return mini_wrong_size(err, "a bit-packed", packed.size, count, size);
  return MINI_OK;
}

void mini_inline_unpack(const mini_workspace *work, const uint8_t *packed, size_t width,
                        uint64_t start, uint64_t count, uint8_t *out) {
  unpack_group(work, packed + width, width, packed[0], start, count, out);
}

uint64_t mini_bitpack_size(uint64_t count, size_t width, uint64_t bits) {
  uint64_t group = mini_group_bytes(bits);
  return mini_add(mini_mul(count / MINI_GROUP, group), mini_min(count % MINI_GROUP * width, group));
}

mini_status mini_bitpack_encode(const mini_workspace *work, const uint8_t *words, uint64_t count,
                                size_t width, unsigned bits, mini_buffer *out) {
  MINI_TRY(mini_buffer_reserve(out, mini_bitpack_size(count, width, bits)));
  uint64_t group = mini_group_bytes(bits);
  for (uint64_t done = 0; done < count; done += MINI_GROUP) {
    uint64_t step = mini_min(count - done, MINI_GROUP);
    if (step < MINI_GROUP && step * width <= group) {
      return mini_buffer_append(out, words + done * width, step * width);
    }
    pack_group(work, words + done * width, step, width, bits, mini_buffer_end(out));
    out->size += group;
  }
  return MINI_OK;
}

mini_status mini_bitpack_check(mini_bytes packed, uint64_t count, size_t width, uint64_t bits,
                               mini_error *err) {
  MINI_TRY(check_bits(bits, width, err));
  uint64_t group = mini_group_bytes(bits);
  uint64_t whole = mini_mul(count / MINI_GROUP, group);
  uint64_t rest = count % MINI_GROUP;
  if (packed.size == mini_add(whole, rest * width)) return MINI_OK;
  if (rest && packed.size == mini_add(whole, group)) return MINI_OK;
  return mini_wrong_size(err, "a bit-packed", packed.size, count,
                         mini_bitpack_size(count, width, bits));
}

void mini_bitpack_decode(const mini_workspace *work, mini_bytes packed, uint64_t count,
                         size_t width, unsigned bits, uint8_t *out) {
  if (bits == 0 && packed.size == 0) {
    memset(out, 0, count * width);
    return;
  }
  uint64_t at = 0;
  for (uint64_t done = 0; done < count; done += MINI_GROUP, at += mini_group_bytes(bits)) {
    uint64_t step = mini_min(count - done, MINI_GROUP);
    if (step < MINI_GROUP && packed.size - at == step * width) {
      memcpy(out + done * width, packed.data + at, step * width);
    } else {
      unpack_group(work, packed.data + at, width, bits, 0, step, out + done * width);
    }
  }
}
