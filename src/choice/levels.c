/* Levels are bit-packed or run-length coded, whichever is smaller, and then perhaps compressed. */
#include "choice/levels.h"

#include "codec/bitpack.h"
#include "codec/block.h"
#include "codec/general.h"
#include "codec/rle.h"

enum {
  WIDTH = sizeof(uint16_t),
  SAMPLED_BLOCKS = 4,
  /* By default, compression is tried only on blocks that are this large on average. */
  WORTH_ZSTD = 256,
  WORTH_LZ4 = 64
};

/* The share of their size that compression must bring the levels under. */
static const double ASKED_COMPRESSION_SHARE = 0.9;
static const double UNASKED_COMPRESSION_SHARE = 0.6;

static uint64_t block_count(const mini_level_blocks *blocks, uint64_t i) {
  return blocks->cuts[i + 1] - blocks->cuts[i];
}

static const uint8_t *block_levels(const mini_level_blocks *blocks, uint64_t i) {
  return (const uint8_t *)(blocks->levels + blocks->cuts[i]);
}

typedef struct survey {
  uint16_t any; /* the OR of the levels */
  uint64_t levels;
  uint64_t changes;
  uint64_t packed_bytes;
  uint64_t run_bytes; /* this and the next are bounds */
  uint64_t largest_run_block;
} survey;

static survey survey_blocks(const mini_workspace *work, const mini_level_blocks *blocks) {
  survey found = {0};
  for (uint64_t i = 0; i < blocks->count; i++) {
    uint64_t count = block_count(blocks, i);
    mini_word_counts counts = {0};
    if (count) counts = work->kernels->count(block_levels(blocks, i), count, WIDTH);
    uint64_t size = sizeof(uint64_t) + (WIDTH + 1) * mini_runs_bound(count, counts.changes);
    found.any |= (uint16_t)counts.any;
    found.levels += count;
    found.changes += counts.changes;
    found.run_bytes += mini_round_up(size, 8);
    found.largest_run_block = mini_max(found.largest_run_block, size);
  }
  for (uint64_t i = 0; i < blocks->count; i++) {
    uint64_t size = mini_bitpack_size(block_count(blocks, i), WIDTH, mini_bit_length(found.any));
    found.packed_bytes += mini_round_up(size, 8);
  }
  return found;
}

static uint64_t block_limit(const mini_level_blocks *blocks, const survey *found, uint64_t i) {
  if (!blocks->chunked) return UINT64_MAX;
  if (blocks->format >= MINI_FORMAT_2_2) return UINT16_MAX;
  return mini_levels_bound(block_count(blocks, i), found->any);
}

static mini_status measure(mini_workspace *work, const mini_level_blocks *blocks, uint64_t i,
                           const mini_codec *codec, uint64_t *size) {
  mini_buffer *trial = &work->scratch[MINI_SCRATCH_TRIAL];
  trial->size = 0;
  MINI_TRY(mini_block_encode(work, codec, block_levels(blocks, i), block_count(blocks, i), trial));
  *size = trial->size;
  return MINI_OK;
}

/* Compressed ÷ uncompressed size under `codec`, on a few blocks. */
static mini_status sample_ratio(mini_workspace *work, const mini_level_blocks *blocks,
                                const mini_codec *codec, double *ratio) {
  uint64_t samples = mini_min(blocks->count, SAMPLED_BLOCKS);
  uint64_t compressed = 1;
  uint64_t plain = 1;
  for (uint64_t i = 0; i < samples; i++) {
    uint64_t size;
    MINI_TRY(measure(work, blocks, i * blocks->count / samples, codec, &size));
    compressed += size;
    plain += work->scratch[MINI_SCRATCH_BLOCK].size;
  }
  *ratio = (double)compressed / (double)plain;
  return MINI_OK;
}

/* Compression can enlarge a block, so those that are near their limit have to be tried. */
static mini_status stays_in_limits(mini_workspace *work, const mini_level_blocks *blocks,
                                   const survey *found, const mini_codec *codec, bool *stays) {
  *stays = true;
  for (uint64_t i = 0; i < blocks->count && *stays; i++) {
    uint64_t limit = block_limit(blocks, found, i);
    uint64_t size = codec->inner->kind == MINI_CODEC_RLE
                        ? found->largest_run_block
                        : mini_levels_bound(block_count(blocks, i), found->any);
    if (mini_compress_bound(codec->scheme, size) <= limit) continue;
    MINI_TRY(measure(work, blocks, i, codec, &size));
    *stays = size <= limit;
  }
  return MINI_OK;
}

/* The scheme to put around `light`, which takes `bytes`; or 0. */
static mini_status choose_scheme(mini_workspace *work, const mini_level_blocks *blocks,
                                 const survey *found, const mini_codec *light, uint64_t bytes,
                                 mini_scheme *out) {
  mini_codec codec = {.kind = MINI_CODEC_GENERAL, .inner = light};
  codec.scheme = mini_scheme_of(blocks->hints->compression);
  double most = ASKED_COMPRESSION_SHARE;
  *out = (mini_scheme)0;
  if (!codec.scheme) {
    bool sparse = found->changes < found->levels / 16;
    if (blocks->hints->compression == MINI_COMPRESSION_NONE) return MINI_OK;
    if (blocks->chunked && !sparse) return MINI_OK;
    /* Runs have done most of the work, so the quicker scheme will do for a point read. */
    bool quick = blocks->chunked && light->kind == MINI_CODEC_RLE;
    if (bytes < (quick ? WORTH_LZ4 : WORTH_ZSTD) * blocks->count) return MINI_OK;
    codec.scheme = quick ? MINI_SCHEME_LZ4 : MINI_SCHEME_ZSTD;
    most = UNASKED_COMPRESSION_SHARE;
  }
  double ratio;
  bool stays = false;
  MINI_TRY(sample_ratio(work, blocks, &codec, &ratio));
  if (ratio <= most) MINI_TRY(stays_in_limits(work, blocks, found, &codec, &stays));
  if (stays) *out = codec.scheme;
  return MINI_OK;
}

mini_status mini_levels_choose(mini_workspace *work, const mini_level_blocks *blocks,
                               mini_arena *arena, const mini_codec **out) {
  *out = NULL;
  bool has_runs = blocks->format >= MINI_FORMAT_2_2;
  if (!has_runs && !blocks->chunked) return MINI_OK;
  survey found = survey_blocks(work, blocks);
  mini_codec light = {
      .kind = MINI_CODEC_BITPACK, .bits = 16, .packed_bits = mini_bit_length(found.any)};
  uint64_t bytes = found.packed_bytes;
  /* Levels that are all 0 pack to nothing, and an empty page buffer would mean no levels at all. */
  bool smaller = found.run_bytes < bytes || (bytes == 0 && !blocks->chunked);
  if (has_runs && smaller && (!blocks->chunked || found.largest_run_block <= UINT16_MAX)) {
    light = (mini_codec){.kind = MINI_CODEC_RLE, .bits = 16};
    bytes = found.run_bytes;
  }
  mini_scheme scheme;
  MINI_TRY(choose_scheme(work, blocks, &found, &light, bytes, &scheme));
  MINI_TRY(mini_codec_wrap(arena, light, out));
  return mini_codec_compress(arena, scheme, out);
}
