#include "codec/block.h"

#include "codec/bitpack.h"
#include "codec/general.h"
#include "codec/rle.h"

mini_status mini_block_encode(mini_workspace *work, const mini_codec *codec, const uint8_t *values,
                              uint64_t count, mini_buffer *out) {
  size_t width = codec->bits / 8;
  switch (codec->kind) {
    case MINI_CODEC_GENERAL: {
      mini_buffer *plain = &work->scratch[MINI_SCRATCH_BLOCK];
      MINI_TRY(mini_buffer_reset(plain, 0));
      MINI_TRY(mini_block_encode(work, codec->inner, values, count, plain));
      return mini_compress(work, codec->scheme, 0, mini_buffer_bytes(plain), out);
    }
    case MINI_CODEC_BITPACK:
      return mini_bitpack_encode(work, values, count, width, (unsigned)codec->packed_bits, out);
    case MINI_CODEC_RLE: return mini_rle_encode_block(work, values, count, width, out);
    default: return mini_buffer_append(out, values, count * width);
  }
}

static mini_status check_block(const mini_workspace *work, const mini_codec *codec,
                               mini_bytes block, uint64_t count, size_t width, mini_runs *runs) {
  bool fits = codec->bits == 8 * (uint64_t)width;
  if (fits && codec->kind == MINI_CODEC_FLAT) {
    uint64_t size = mini_mul(count, width);
    if (block.size == size) return MINI_OK;
    return mini_wrong_size(work->err, "a flat", block.size, count, size);
  }
  if (fits && mini_is_word(width)) {
    switch (codec->kind) {
      case MINI_CODEC_INLINE_BITPACK: return mini_inline_check(block, count, width, work->err);
      case MINI_CODEC_BITPACK:
        return mini_bitpack_check(block, count, width, codec->packed_bits, work->err);
      case MINI_CODEC_RLE: return mini_rle_open_block(work, block, count, width, runs);
      default: break;
    }
  }
  return mini_codec_misfit(work->err, codec, "this block of levels or dictionary items");
}

mini_status mini_block_decode(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                              uint64_t count, size_t width, uint64_t spare, mini_buffer *out) {
  mini_runs runs = {0};
  MINI_TRY(mini_codec_expand(work, &work->scratch[MINI_SCRATCH_BLOCK], &codec, &block));
  MINI_TRY(check_block(work, codec, block, count, width, &runs));
  uint64_t size = mini_mul(count, width);
  if (size > mini_max(block.size, work->max_decoded_bytes)) {
    return mini_fail(work->err, MINI_LIMIT,
                     "a block decodes to %" PRIu64 " bytes, over the limit of %" PRIu64, size,
                     work->max_decoded_bytes);
  }
  MINI_TRY(mini_workspace_spend(work, size));
  MINI_TRY(mini_buffer_reserve(out, mini_add(size, spare)));
  if (size == 0) return MINI_OK;
  uint8_t *values = mini_buffer_end(out);
  out->size += size;
  switch (codec->kind) {
    case MINI_CODEC_INLINE_BITPACK:
      mini_inline_unpack(work, block.data, width, 0, count, values);
      break;
    case MINI_CODEC_BITPACK:
      mini_bitpack_decode(work, block, count, width, (unsigned)codec->packed_bits, values);
      break;
    case MINI_CODEC_RLE: mini_rle_decode(work, &runs, 0, count, values); break;
    default: memcpy(values, block.data, size);
  }
  return MINI_OK;
}
