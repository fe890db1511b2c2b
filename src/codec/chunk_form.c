#include "codec/chunk_form.h"

#include "codec/bitpack.h"
#include "codec/fixed_list.h"
#include "codec/general.h"
#include "codec/packed_struct.h"
#include "codec/regular_lz4.h"
#include "codec/rle.h"
#include "codec/variable.h"

uint32_t mini_form_buffer_count(const mini_chunk_form *form) {
  return form->core.kind == MINI_CODEC_RLE ? 2 : mini_list_part_count(&form->core);
}

/* The most that a chunk's buffers take, padded, before general compression. */
static uint64_t plain_bound(const mini_chunk_form *form, uint64_t start, uint64_t count) {
  size_t width = form->core.bits / 8;
  switch (form->core.kind) {
    case MINI_CODEC_VARIABLE:
      return mini_round_up(mini_variable_size(&form->strings, start, count, width), 8);
    case MINI_CODEC_INLINE_BITPACK: return 8 + mini_group_bytes(form->core.packed_bits);
    case MINI_CODEC_RLE: {
      uint64_t changes = form->changes[mini_ceil_div(start + count, MINI_GROUP)] -
                         form->changes[start / MINI_GROUP];
      uint64_t runs = mini_runs_bound(count, changes);
      return mini_round_up(runs * width, 8) + mini_round_up(runs, 8);
    }
    case MINI_CODEC_SPLIT:
    case MINI_CODEC_PACKED: return mini_round_up(count * width, 8);
    default: return mini_list_size(&form->core, count, 8);
  }
}

static bool fits(const mini_chunk_form *form, uint64_t start, uint64_t count, uint64_t room) {
  uint64_t size = plain_bound(form, start, count);
  if (size > form->target_bytes) return false;
  return (form->scheme ? mini_round_up(mini_compress_bound(form->scheme, size), 8) : size) <= room;
}

uint64_t mini_form_fit(const mini_chunk_form *form, uint64_t start, uint64_t room) {
  uint64_t left = form->count - start;
  if (left <= 2 || (left <= form->most_values && fits(form, start, left, room))) return left;
  uint64_t most = mini_min(form->most_values, mini_floor_pow2(left));
  /* The bound of a string chunk is a look-up that may miss the cache, so come from below. */
  uint64_t count = mini_min(most, 64);
  while (count > 2 && !fits(form, start, count, room)) count /= 2;
  while (count >= 64 && count < most && fits(form, start, 2 * count, room)) count *= 2;
  return count;
}

static mini_status words_at(mini_workspace *work, const mini_chunk_form *form, uint64_t start,
                            uint64_t count, const uint8_t **out) {
  return mini_rope_words(form->words, (mini_range){start, start + count},
                         &work->scratch[MINI_SCRATCH_WINDOW], out);
}

/* Appends the first buffer. Of runs, it gives the second in `lengths`. */
static mini_status encode_first(mini_workspace *work, const mini_chunk_form *form, uint64_t start,
                                uint64_t count, mini_buffer *out, mini_bytes *lengths) {
  const mini_codec *core = &form->core;
  size_t width = core->bits / 8;
  if (core->kind == MINI_CODEC_VARIABLE) {
    return mini_variable_encode(work, &form->strings, start, count, width, out);
  }
  if (core->kind == MINI_CODEC_PACKED) {
    return mini_packed_encode(core, form->view, start, count, out);
  }
  if (!form->words) {
    return mini_list_encode(core, form->view, (mini_range){start, start + count}, 0, out);
  }
  const uint8_t *words;
  MINI_TRY(words_at(work, form, start, count, &words));
  switch (core->kind) {
    case MINI_CODEC_INLINE_BITPACK: return mini_inline_pack(work, words, count, width, out);
    case MINI_CODEC_RLE: return mini_rle_encode(work, words, count, width, out, lengths);
    case MINI_CODEC_SPLIT:
      MINI_TRY(mini_buffer_reserve(out, count * width));
      work->kernels->split(words, count, width, mini_buffer_end(out));
      out->size += count * width;
      return MINI_OK;
    default: return mini_buffer_append(out, words, count * width);
  }
}

static mini_status compress_first(mini_workspace *work, const mini_chunk_form *form, uint64_t start,
                                  uint64_t count, mini_buffer *out, mini_bytes *lengths) {
  if (mini_regular_suits(form->scheme, &form->core)) {
    size_t width = form->core.bits / 8;
    const uint8_t *values;
    MINI_TRY(words_at(work, form, start, count, &values));
    size_t kept = mini_regular_kept_bytes(values, count, width);
    if (kept) return mini_regular_encode(values, count, width, kept, out);
    kept = mini_signed_kept_bytes(values, count, width);
    if (kept) return mini_signed_encode(values, count, width, kept, out);
  }
  mini_buffer *plain = &work->scratch[MINI_SCRATCH_CHUNK];
  MINI_TRY(mini_buffer_reset(plain, 0));
  MINI_TRY(encode_first(work, form, start, count, plain, lengths));
  return mini_compress(work, form->scheme, form->level, mini_buffer_bytes(plain), out);
}

static mini_status end_buffer(mini_buffer *out, uint64_t begun, uint32_t *size) {
  *size = (uint32_t)(out->size - begun);
  return mini_buffer_pad(out, 8);
}

mini_status mini_form_encode(mini_workspace *work, const mini_chunk_form *form, uint64_t start,
                             uint64_t count, mini_buffer *out, uint32_t *sizes) {
  uint64_t begun = out->size;
  mini_bytes lengths = {NULL, 0};
  MINI_TRY(form->scheme ? compress_first(work, form, start, count, out, &lengths)
                        : encode_first(work, form, start, count, out, &lengths));
  MINI_TRY(end_buffer(out, begun, &sizes[0]));

  uint32_t buffers = mini_form_buffer_count(form);
  for (uint32_t i = 1; i < buffers; i++) {
    begun = out->size;
    MINI_TRY(form->core.kind == MINI_CODEC_RLE
                 ? mini_buffer_append(out, lengths.data, lengths.size)
                 : mini_list_encode(&form->core, form->view, (mini_range){start, start + count}, i,
                                    out));
    MINI_TRY(end_buffer(out, begun, &sizes[i]));
  }
  return MINI_OK;
}
