#include "codec/levels.h"

#include "codec/bitpack.h"
#include "codec/block.h"

enum {
  WIDTH = sizeof(uint16_t),
  SPARE_BYTES = 64 * WIDTH,
  SMALLEST_BOUND = 128 /* so that the framing of a short last block rules out no codec */
};

static const mini_codec raw = {.kind = MINI_CODEC_FLAT, .bits = 16};

uint64_t mini_levels_bound(uint64_t count, uint16_t highest) {
  return mini_max(mini_bitpack_size(count, WIDTH, mini_bit_length(highest)), SMALLEST_BOUND);
}

mini_status mini_levels_encode(mini_workspace *work, const mini_codec *codec,
                               const uint16_t *levels, uint64_t count, mini_buffer *out) {
  return mini_block_encode(work, codec ? codec : &raw, (const uint8_t *)levels, count, out);
}

mini_status mini_levels_decode(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                               uint64_t count, mini_buffer *out) {
  out->size = 0;
  if (count == 0 && block.size == 0) return mini_buffer_reserve(out, SPARE_BYTES);
  return mini_block_decode(work, codec ? codec : &raw, block, count, WIDTH, SPARE_BYTES, out);
}
