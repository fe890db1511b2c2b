#include "codec/level_planes.h"

#include "base/bits.h"
#include "codec/general.h"
#include "codec/levels.h"
#include "codec/rle.h"

enum {
  RUN_WORDS = (MINI_LONGEST_RUN + 63) / 64, /* that a run reaches past the word it begins in */
  /* Runs of this average length are quicker to paint than to write out and slice. */
  LEVELS_PER_PAINTED_RUN = 24
};

static mini_status check_levels(const mini_workspace *work, const void *levels, uint64_t count,
                                mini_level_limit limit) {
  if (work->kernels->largest(levels, count, sizeof(uint16_t)) <= limit.highest) return MINI_OK;
  return mini_fail(work->err, MINI_CORRUPT, "a %s level is above %u, the page's highest",
                   limit.kind, limit.highest);
}

mini_status mini_planes_slice(const mini_workspace *work, const uint16_t *levels, uint64_t count,
                              mini_level_limit limit, mini_planes *out) {
  assert(out->stride > mini_ceil_div(count, 64));
  MINI_TRY(check_levels(work, levels, count, limit));
  out->count = mini_bit_length(limit.highest);
  for (unsigned bit = 0; bit < out->count; bit++) {
    work->kernels->levels_with_bit(levels, count, bit, out->words + bit * out->stride);
  }
  return MINI_OK;
}

/* Each run paints its bit from its start to as far as any run could reach, and the next paints over
 * the excess. So no branch depends on a length. */
static void paint_plane(const mini_runs *runs, unsigned bit, uint64_t *restrict plane) {
  const uint8_t *levels = runs->words;
  const uint8_t *lengths = runs->lengths.data;
  uint64_t position = 0;
  uint64_t word = 0; /* the one that holds `position` */
  for (size_t run = 0; run < runs->lengths.size; run++) {
    uint64_t paint = -(uint64_t)(mini_load16(levels + run * sizeof(uint16_t)) >> bit & 1);
    word ^= (word ^ paint) & UINT64_MAX << position % 64;
    plane[position / 64] = word;
    for (size_t i = 1; i <= RUN_WORDS; i++) plane[position / 64 + i] = paint;
    uint64_t stays = -(uint64_t)(position % 64 + lengths[run] < 64);
    word = (word & stays) | (paint & ~stays);
    position += lengths[run];
  }
}

static mini_status paint_runs(mini_workspace *work, const mini_runs *runs, uint64_t count,
                              mini_level_limit limit, const mini_planes *out) {
  MINI_TRY(mini_workspace_spend(work, count));
  MINI_TRY(check_levels(work, runs->words, runs->lengths.size, limit));
  for (unsigned bit = 0; bit < out->count; bit++)
    paint_plane(runs, bit, out->words + bit * out->stride);
  return MINI_OK;
}

mini_status mini_planes_decode(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                               uint64_t count, mini_level_limit limit, mini_buffer *scratch,
                               mini_buffer *room, mini_planes *out) {
  assert(count <= UINT16_MAX);
  *out =
      (mini_planes){.stride = count / 64 + 1 + RUN_WORDS, .count = mini_bit_length(limit.highest)};
  MINI_TRY(mini_buffer_reset(room, mini_max(out->count, 1) * out->stride * sizeof(uint64_t)));
  out->words = (uint64_t *)room->data;
  if (count) MINI_TRY(mini_codec_expand(work, &work->scratch[MINI_SCRATCH_BLOCK], &codec, &block));
  if (count && codec->kind == MINI_CODEC_RLE && codec->bits == 16) {
    mini_runs runs;
    MINI_TRY(mini_rle_open_block(work, block, count, sizeof(uint16_t), &runs));
    if (runs.lengths.size <= count / LEVELS_PER_PAINTED_RUN)
      return paint_runs(work, &runs, count, limit, out);
  }
  MINI_TRY(mini_levels_decode(work, codec, block, count, scratch));
  return mini_planes_slice(work, (const uint16_t *)scratch->data, count, limit, out);
}

mini_planes mini_planes_from(const mini_planes *planes, uint64_t start, uint64_t count,
                             uint64_t *room, size_t stride) {
  if (!planes->words) return *planes;
  mini_planes from = {planes->words + start / 64, planes->stride, planes->count};
  unsigned shift = start % 64;
  if (shift == 0) return from;
  for (unsigned bit = 0; bit < from.count; bit++) {
    const uint64_t *restrict old = from.words + bit * from.stride;
    uint64_t *restrict moved = room + bit * stride;
    for (size_t i = 0; i < mini_ceil_div(count, 64); i++)
      moved[i] = old[i] >> shift | old[i + 1] << (64 - shift);
  }
  return (mini_planes){room, stride, from.count};
}

void mini_planes_at_most(const mini_kernels *kernels, const mini_planes *planes, uint64_t count,
                         uint16_t most, uint64_t *mask) {
  size_t words = mini_ceil_div(count, 64);
  if (planes->words && most < mini_low_bits(planes->count)) {
    kernels->planes_at_most(planes->words, planes->stride, planes->count, words, most, mask);
  } else {
    memset(mask, 0xff, words * sizeof *mask);
  }
  mini_mask_trim(mask, count);
}

void mini_planes_compact(const mini_kernels *kernels, const mini_planes *planes,
                         const uint64_t *keep, size_t words) {
  for (unsigned bit = 0; planes->words && bit < planes->count; bit++) {
    uint64_t *plane = planes->words + bit * planes->stride;
    kernels->mask_compress(plane, keep, words, plane);
  }
}
