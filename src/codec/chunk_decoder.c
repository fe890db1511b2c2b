/* A page's codec is a *core*, which holds the values or dictionary indices, perhaps under FSST and
 * general compression. Creating a decoder finds the core and holds it against the column's type.
 * Opening a chunk undoes general compression and checks sizes, so that any of its values can then
 * be decoded without looking at the others, and with no check but of offsets and indices. */
#include "codec/chunk_decoder.h"

#include "codec/bitpack.h"
#include "codec/fixed_list.h"
#include "codec/flat.h"
#include "codec/packed_struct.h"
#include "codec/variable.h"

static const mini_codec *under_compression(const mini_codec *codec) {
  while (codec->kind == MINI_CODEC_GENERAL) codec = codec->inner;
  return codec;
}

static bool holds_words(const mini_codec *core) {
  switch (core->kind) {
    case MINI_CODEC_FLAT:
    case MINI_CODEC_INLINE_BITPACK:
    case MINI_CODEC_RLE: return mini_is_word_bits(core->bits);
    case MINI_CODEC_SPLIT: return core->bits == 32 || core->bits == 64;
    default: return false;
  }
}

static bool core_suits(const mini_codec *core, const mini_field *field) {
  bool same_width = core->bits == 8 * (uint64_t)field->width;
  switch (core->kind) {
    case MINI_CODEC_FLAT:
    case MINI_CODEC_FIXED_LIST: return mini_list_suits(core, field, false);
    case MINI_CODEC_VARIABLE: return field->kind == MINI_KIND_BINARY && same_width;
    case MINI_CODEC_PACKED: return mini_packed_suits(core, field);
    default: return holds_words(core) && field->kind == MINI_KIND_FIXED && same_width;
  }
}

static mini_status check_format(const mini_codec *core, bool coded, const mini_field *field,
                                const mini_chunk_format *format, mini_error *err) {
  if (format->dictionary_codec && (coded || !holds_words(core))) {
    return mini_codec_misfit(err, format->codec, "dictionary indices");
  }
  if (!format->dictionary_codec &&
      (!core_suits(core, field) || (coded && core->kind != MINI_CODEC_VARIABLE))) {
    return mini_codec_misfit_field(err, format->codec, field);
  }
  uint32_t buffers = core->kind == MINI_CODEC_RLE ? 2 : mini_list_part_count(core);
  if (buffers != format->buffer_count) {
    return mini_fail(err, MINI_CORRUPT,
                     "chunks have %" PRIu32 " value buffers, but their codec has %" PRIu32,
                     format->buffer_count, buffers);
  }
  if (buffers <= MINI_MAX_VALUE_BUFFERS) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED, "chunks have %" PRIu32 " value buffers", buffers);
}

mini_status mini_chunk_decoder_create(mini_workspace *work, const mini_field *field,
                                      const mini_chunk_format *format, mini_arena *arena,
                                      mini_chunk_decoder **out) {
  *out = NULL;
  const mini_codec *outer = under_compression(format->codec);
  bool coded = outer->kind == MINI_CODEC_FSST;
  const mini_codec *core = coded ? under_compression(outer->inner) : outer;
  MINI_TRY(check_format(core, coded, field, format, work->err));

  mini_chunk_decoder *decoder = mini_arena_alloc(arena, sizeof *decoder);
  if (!decoder) return mini_arena_failure(arena);
  *decoder = (mini_chunk_decoder){.codec = format->codec,
                                  .core = core,
                                  .width = core->bits / 8,
                                  .has_words = holds_words(core)};
  if (coded) MINI_TRY(mini_fsst_decoder_create(outer->symbols, arena, &decoder->fsst, work->err));
  if (format->dictionary_codec) {
    const mini_field *items = field->kind == MINI_KIND_DICTIONARY ? field->children : field;
    mini_status status =
        mini_dictionary_decode(work, items, format, arena->context, &decoder->dictionary);
    if (status != MINI_OK) {
      mini_chunk_decoder_free(decoder);
      return status;
    }
  }
  *out = decoder;
  return MINI_OK;
}

void mini_chunk_decoder_free(mini_chunk_decoder *decoder) {
  if (!decoder) return;
  mini_shared_array_release(decoder->dictionary.items);
  decoder->dictionary.items = NULL;
}

mini_shared_array *mini_chunk_decoder_dictionary(const mini_chunk_decoder *decoder) {
  return decoder->dictionary.items;
}

static mini_status expand(mini_workspace *work, const mini_chunk_decoder *decoder,
                          mini_bytes *buffer) {
  const mini_codec *codec = decoder->codec;
  mini_buffer *scratch = &work->scratch[MINI_SCRATCH_CHUNK];
  while (codec != decoder->core) {
    if (codec->kind == MINI_CODEC_FSST) codec = codec->inner;
    MINI_TRY(mini_codec_expand(work, scratch, &codec, buffer));
  }
  return MINI_OK;
}

mini_status mini_chunk_open(mini_workspace *work, const mini_chunk_decoder *decoder,
                            mini_chunk *chunk) {
  mini_bytes *first = &chunk->buffers[0];
  uint64_t count = chunk->count;
  const mini_codec *codec = decoder->codec;
  chunk->regular.first = NULL;
  if (count == 0) return MINI_OK;
  if (codec->kind == MINI_CODEC_GENERAL && mini_regular_suits(codec->scheme, codec->inner) &&
      count <= work->max_decoded_bytes / decoder->width) {
    chunk->regular = mini_regular_open(*first, count, decoder->width);
    if (chunk->regular.first) return MINI_OK;
  }
  if (codec != decoder->core) MINI_TRY(expand(work, decoder, first));
  size_t width = decoder->width;
  uint64_t size = mini_mul(count, width);
  switch (decoder->core->kind) {
    case MINI_CODEC_VARIABLE: return mini_variable_check(*first, count, width, work->err);
    case MINI_CODEC_INLINE_BITPACK: return mini_inline_check(*first, count, width, work->err);
    case MINI_CODEC_RLE: return mini_rle_check(work, *first, chunk->buffers[1], count, width);
    case MINI_CODEC_SPLIT:
      if (first->size == size) return MINI_OK;
      return mini_wrong_size(work->err, "a byte-stream split", first->size, count, size);
    case MINI_CODEC_PACKED:
      if (first->size >= size) return MINI_OK;
      return mini_wrong_size(work->err, "a packed struct", first->size, count, size);
    default: return mini_list_check(decoder->core, chunk->buffers, count, work->err);
  }
}

mini_runs mini_chunk_runs(const mini_chunk_decoder *decoder, const mini_chunk *chunk) {
  mini_runs runs = {.words = chunk->buffers[0].data, .width = decoder->width};
  if (decoder->core->kind == MINI_CODEC_RLE) runs.lengths = chunk->buffers[1];
  return runs;
}

void mini_chunk_copy_words(const mini_workspace *work, const mini_chunk_decoder *decoder,
                           const mini_chunk *chunk, mini_runs *runs, uint64_t start, uint64_t count,
                           uint8_t *out) {
  const uint8_t *stored = chunk->buffers[0].data;
  size_t width = decoder->width;
  switch (decoder->core->kind) {
    case MINI_CODEC_INLINE_BITPACK:
      mini_inline_unpack(work, stored, width, start, count, out);
      break;
    case MINI_CODEC_RLE: mini_rle_decode(work, runs, start, count, out); break;
    case MINI_CODEC_SPLIT:
      work->kernels->unsplit(stored + start, chunk->count, count, width, out);
      break;
    default: memcpy(out, stored + start * width, count * width);
  }
}

const uint8_t *mini_chunk_words(const mini_workspace *work, const mini_chunk_decoder *decoder,
                                const mini_chunk *chunk, mini_runs *runs, uint64_t start,
                                size_t count, mini_word_scratch *scratch) {
  assert(decoder->has_words && count <= MINI_GROUP);
  if (decoder->core->kind == MINI_CODEC_FLAT)
    return chunk->buffers[0].data + start * decoder->width;
  mini_chunk_copy_words(work, decoder, chunk, runs, start, count, scratch->bytes);
  return scratch->bytes;
}

mini_status mini_chunk_view(const mini_workspace *work, const mini_chunk_decoder *decoder,
                            const mini_chunk *chunk, const mini_field *field, mini_range values,
                            mini_view *out) {
  const mini_codec *core = decoder->core;
  mini_bytes buffer = chunk->buffers[0];
  *out = (mini_view){.field = field, .length = mini_range_size(values)};
  if (decoder->dictionary.items || decoder->fsst || chunk->regular.first) return MINI_OK;
  if (core->kind == MINI_CODEC_VARIABLE) {
    mini_strings strings;
    MINI_TRY(mini_variable_strings(work, buffer, chunk->count, decoder->width, values, &strings));
    out->offsets = strings.offsets;
    out->data = strings.data;
  } else if (core->kind == MINI_CODEC_FLAT && core->bits == mini_flat_bits(field) &&
             values.start * core->bits % 8 == 0) {
    out->data = buffer.data + values.start * core->bits / 8;
  }
  return MINI_OK;
}

static mini_status decode_indices(const mini_workspace *work, const mini_chunk_decoder *decoder,
                                  const mini_chunk *chunk, uint64_t start, uint64_t count,
                                  mini_array *out) {
  mini_word_scratch scratch;
  mini_runs runs = mini_chunk_runs(decoder, chunk);
  for (uint64_t done = 0; done < count; done += MINI_GROUP) {
    size_t step = mini_min(count - done, MINI_GROUP);
    const uint8_t *indices =
        mini_chunk_words(work, decoder, chunk, &runs, start + done, step, &scratch);
    MINI_TRY(
        mini_dictionary_look_up(work, &decoder->dictionary, indices, decoder->width, step, out));
  }
  return MINI_OK;
}

mini_status mini_chunk_decode(mini_workspace *work, const mini_chunk_decoder *decoder,
                              const mini_chunk *chunk, uint64_t start, uint64_t count,
                              mini_array *out) {
  if (count == 0) return MINI_OK;
  if (start > chunk->count || count > chunk->count - start) {
    return mini_fail(work->err, MINI_CORRUPT,
                     "levels call for %" PRIu64 " values of a chunk that has %" PRIu64,
                     mini_add(start, count), chunk->count);
  }
  if (decoder->dictionary.items) return decode_indices(work, decoder, chunk, start, count, out);
  uint8_t *words;
  if (chunk->regular.first) {
    MINI_TRY(mini_flat_extend(out, count, &words));
    mini_regular_read(&chunk->regular, start, count, words);
    return MINI_OK;
  }
  const mini_codec *core = decoder->core;
  switch (core->kind) {
    case MINI_CODEC_FLAT:
    case MINI_CODEC_FIXED_LIST: return mini_list_decode(core, chunk->buffers, start, count, out);
    case MINI_CODEC_VARIABLE:
      return mini_variable_decode(work, decoder->fsst, chunk->buffers[0], chunk->count, start,
                                  count, out);
    case MINI_CODEC_PACKED:
      return mini_packed_decode(core, chunk->buffers[0].data + start * decoder->width, count, out);
    default: break;
  }
  mini_runs runs = mini_chunk_runs(decoder, chunk);
  MINI_TRY(mini_flat_extend(out, count, &words));
  mini_chunk_copy_words(work, decoder, chunk, &runs, start, count, words);
  return MINI_OK;
}
