#include "codec/dictionary.h"

#include "base/utf8.h"
#include "codec/bitpack.h"
#include "codec/block.h"
#include "codec/fixed_list.h"
#include "codec/flat.h"
#include "codec/general.h"
#include "codec/value_kernels.h"
#include "codec/variable.h"

/* ---- The block ----------------------------------------------------------------------------- */

/* By default a smaller dictionary is stored as it is, since every cold read has to decode it. */
enum { SMALL_DICTIONARY_BYTES = 1024 };

static bool clearly_smaller(uint64_t size, uint64_t before, uint64_t index_bytes) {
  return before > SMALL_DICTIONARY_BYTES && size <= before - before / 8 &&
         before - size >= (before + index_bytes) / 50;
}

static mini_status encode_plain(mini_workspace *work, const mini_view *items, mini_arena *arena,
                                mini_buffer *block, const mini_codec **codec) {
  if (items->field->kind == MINI_KIND_BINARY) {
    mini_strings strings = mini_strings_of_view(items);
    mini_codec variable = {.kind = MINI_CODEC_VARIABLE, .bits = 8 * strings.width};
    MINI_TRY(mini_codec_wrap(arena, variable, codec));
    return mini_variable_encode_block(work, &strings, block);
  }
  if (items->field->kind != MINI_KIND_BOOL && items->field->kind != MINI_KIND_FIXED) {
    return mini_fail(work->err, MINI_UNSUPPORTED, "a dictionary cannot have nested values");
  }
  MINI_TRY(mini_list_describe(items, arena, codec, work->err));
  return mini_flat_encode(items, (mini_range){0, items->length}, block);
}

/* Bit-packs a flat block of words if that pays. Lance 0.38 cannot read the result. */
static mini_status try_packing(mini_workspace *work, const mini_view *items, uint64_t index_bytes,
                               mini_arena *arena, mini_buffer *block, const mini_codec **codec) {
  size_t width = items->field->width;
  if (items->field->kind != MINI_KIND_FIXED || !mini_is_word(width)) return MINI_OK;
  const uint8_t *words = mini_list_items(items, 0);
  unsigned bits = mini_bit_length(mini_loops(work)->any(words, items->length, width) | 1);
  if (!clearly_smaller(mini_bitpack_size(items->length, width, bits), block->size, index_bytes)) {
    return MINI_OK;
  }
  mini_codec packed = {.kind = MINI_CODEC_BITPACK, .bits = 8 * width, .packed_bits = bits};
  *codec = NULL;
  block->size = 0;
  MINI_TRY(mini_codec_wrap(arena, packed, codec));
  return mini_block_encode(work, *codec, words, items->length, block);
}

static mini_status try_compression(mini_workspace *work, const mini_hints *hints,
                                   uint64_t index_bytes, mini_arena *arena, mini_buffer *block,
                                   const mini_codec **codec) {
  mini_scheme scheme = mini_scheme_of(hints->dictionary_compression);
  int level = hints->dictionary_compression_level;
  if (!scheme) {
    scheme = mini_scheme_of(hints->compression);
    if (!level) level = hints->compression_level;
  }
  bool asked = scheme != 0;
  if (!asked) {
    if ((*codec)->kind == MINI_CODEC_BITPACK) return MINI_OK;
    if (!clearly_smaller(block->size / 4, block->size, index_bytes)) return MINI_OK;
    scheme = MINI_SCHEME_LZ4;
  }
  if (block->size > INT32_MAX / 2) return MINI_OK; /* LZ4 has a limit */
  mini_buffer *trial = &work->scratch[MINI_SCRATCH_TRIAL];
  trial->size = 0;
  MINI_TRY(mini_compress(work, scheme, level, mini_buffer_bytes(block), trial));
  if (asked ? trial->size >= block->size
            : !clearly_smaller(trial->size, block->size, index_bytes)) {
    return MINI_OK;
  }
  block->size = 0;
  MINI_TRY(mini_buffer_append(block, trial->data, trial->size));
  return mini_codec_compress(arena, scheme, codec);
}

mini_status mini_dictionary_encode(mini_workspace *work, const mini_chunk_request *request,
                                   const mini_view *items, uint64_t index_bytes, mini_arena *arena,
                                   mini_buffer *block, mini_chunk_format *format) {
  const mini_hints *hints = request->hints;
  uint32_t wanted =
      hints->dictionary_compression ? hints->dictionary_compression : hints->compression;
  const mini_codec *codec = NULL;
  MINI_TRY(mini_buffer_reset(block, 0));
  MINI_TRY(encode_plain(work, items, arena, block, &codec));
  if (wanted != MINI_COMPRESSION_NONE) {
    if (request->format >= MINI_FORMAT_2_2 && !mini_scheme_of(wanted)) {
      MINI_TRY(try_packing(work, items, index_bytes, arena, block, &codec));
    }
    MINI_TRY(try_compression(work, hints, index_bytes, arena, block, &codec));
  }
  format->dictionary_codec = codec;
  format->dictionary_items = items->length;
  format->dictionary = mini_buffer_bytes(block);
  return MINI_OK;
}

static mini_status decode_strings(mini_workspace *work, mini_bytes block, uint64_t count,
                                  mini_dictionary *out) {
  mini_array *items = &out->items->array;
  MINI_TRY(mini_variable_decode_block(work, block, count, items));
  if (count == 0) return MINI_OK;
  size_t width = items->field->width;
  if (items->field->utf8 && !mini_utf8_strings_valid(work->context->cpu, items->data.data,
                                                     items->offsets.data, width, count)) {
    return mini_fail(work->err, MINI_CORRUPT, "a string in the dictionary is not valid UTF-8");
  }
  mini_extremes lengths = mini_loops(work)->lengths(items->offsets.data, count, width);
  out->shortest = (uint64_t)lengths.least;
  out->longest = (uint64_t)lengths.most;
  return MINI_OK;
}

static mini_status decode_items(mini_workspace *work, const mini_codec *codec, mini_bytes block,
                                uint64_t count, mini_dictionary *out) {
  mini_array *items = &out->items->array;
  const mini_field *field = items->field;
  if (field->kind == MINI_KIND_FIXED) {
    MINI_TRY(mini_block_decode(work, codec, block, count, field->width, 0, &items->data));
    items->length = count;
    return MINI_OK;
  }
  MINI_TRY(mini_codec_expand(work, &work->scratch[MINI_SCRATCH_BLOCK], &codec, &block));
  if (field->kind == MINI_KIND_BINARY && codec->kind == MINI_CODEC_VARIABLE) {
    return decode_strings(work, block, count, out);
  }
  if (!mini_flat_suits(codec, field)) return mini_codec_misfit_field(work->err, codec, field);
  MINI_TRY(mini_list_check(codec, &block, count, work->err));
  return mini_flat_decode(block.data, codec->bits, 0, count, items);
}

mini_status mini_dictionary_decode(mini_workspace *work, const mini_field *field,
                                   const mini_chunk_format *format, mini_context *context,
                                   mini_dictionary *out) {
  uint64_t count = format->dictionary_items;
  if (field->child_count) {
    return mini_fail(work->err, MINI_UNSUPPORTED, "the page has a dictionary of nested values");
  }
  if (count > UINT32_MAX) {
    return mini_fail(work->err, MINI_CORRUPT, "the dictionary claims %" PRIu64 " items", count);
  }
  MINI_TRY(mini_shared_array_create(context, field, &out->items));
  MINI_TRY(decode_items(work, format->dictionary_codec, format->dictionary, count, out));
  return mini_validity_append(&out->items->array.validity, NULL, 0, count);
}

/* ---- Look-up ------------------------------------------------------------------------------- */

/* Each copy moves `copied` bytes, a constant that is at least `width`; slack takes the excess. */
MINI_INLINE void gather_each(const uint8_t *restrict items, const uint32_t *restrict numbers,
                             size_t count, size_t width, size_t copied, uint8_t *restrict out) {
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) memcpy(out + i * width, items + numbers[i] * width, copied);
}

static void gather_fixed(const uint8_t *items, const uint32_t *numbers, size_t count, size_t width,
                         uint8_t *out) {
  if (mini_is_word(width)) {
    MINI_FOR_WIDTH(width, gather_each(items, numbers, count, W, W, out));
  } else if (width == 16) {
    gather_each(items, numbers, count, 16, 16, out);
  } else if (width < 8) {
    gather_each(items, numbers, count, width, 8, out);
  } else if (width < 16) {
    gather_each(items, numbers, count, width, 16, out);
  } else if (width <= 32) {
    gather_each(items, numbers, count, width, 32, out);
  } else {
    gather_each(items, numbers, count, width, width, out);
  }
}

/* Copies `step` bytes at a time; if `once`, no item is longer than that. */
MINI_INLINE void gather_strings(const mini_array *items, const uint32_t *restrict numbers,
                                size_t count, size_t width, size_t step, bool once,
                                mini_array *out) {
  const uint8_t *restrict offsets = items->offsets.data;
  const uint8_t *restrict bytes = items->data.data;
  uint8_t *restrict ends = mini_buffer_end(&out->offsets);
  uint8_t *restrict data = out->data.data;
  uint64_t size = out->data.size;
#pragma GCC unroll 2
  for (size_t i = 0; i < count; i++) {
    uint64_t start = mini_load(offsets + numbers[i] * width, width);
    uint64_t length = mini_load(offsets + numbers[i] * width + width, width) - start;
    memcpy(data + size, bytes + start, step);
    for (uint64_t done = step; !once && done < length; done += step) {
      memcpy(data + size + done, bytes + start + done, step);
    }
    size += length;
    mini_store(ends + i * width, width, size);
  }
  out->data.size = size;
}

/* Makes room for the items, adding up their sizes only if the longest might not fit. */
static mini_status reserve_strings(const mini_dictionary *dictionary, const uint32_t *numbers,
                                   size_t count, mini_array *out) {
  uint64_t size = count * dictionary->longest;
  bool roomy = size <= out->data.capacity - out->data.size &&
               mini_array_check_reach(out, out->data.size + size) == MINI_OK;
  if (!roomy && dictionary->shortest != dictionary->longest) {
    const mini_array *items = &dictionary->items->array;
    mini_strings strings = {items->data.data, items->offsets.data, items->field->width, 0};
    size = 0;
    for (size_t i = 0; i < count; i++) size += mini_strings_span(&strings, numbers[i], 1).size;
  }
  MINI_TRY(mini_array_check_reach(out, out->data.size + size));
  MINI_TRY(mini_buffer_reserve(&out->data, size));
  return mini_array_reserve_offsets(out, count);
}

static mini_status look_up_strings(const mini_workspace *work, const mini_dictionary *dictionary,
                                   const uint32_t *numbers, size_t count, mini_array *out) {
  const mini_array *items = &dictionary->items->array;
  size_t width = out->field->width;
  uint64_t longest = dictionary->longest;
  MINI_TRY(reserve_strings(dictionary, numbers, count, out));
  if (dictionary->shortest == longest) {
    gather_fixed(items->data.data, numbers, count, longest, mini_buffer_end(&out->data));
    mini_loops(work)->ramp(out->data.size + longest, longest, count, width,
                           mini_buffer_end(&out->offsets));
    out->data.size += count * longest;
  } else if (width == 8) {
    gather_strings(items, numbers, count, 8, 32, false, out);
  } else if (longest <= 16) {
    gather_strings(items, numbers, count, 4, 16, true, out);
  } else if (longest <= 32) {
    gather_strings(items, numbers, count, 4, 32, true, out);
  } else {
    gather_strings(items, numbers, count, 4, 32, false, out);
  }
  out->offsets.size += count * width;
  out->length += count;
  return MINI_OK;
}

static mini_status look_up_booleans(const mini_array *items, const uint32_t *numbers, size_t count,
                                    mini_array *out) {
  uint8_t bytes[MINI_GROUP];
  for (size_t i = 0; i < count; i++) bytes[i] = mini_bit(items->data.data, numbers[i]);
  return mini_flat_decode(bytes, 8, 0, count, out);
}

mini_status mini_dictionary_look_up(const mini_workspace *work, const mini_dictionary *dictionary,
                                    const uint8_t *indices, size_t width, size_t count,
                                    mini_array *out) {
  const mini_array *items = &dictionary->items->array;
  _Alignas(32) uint32_t numbers[MINI_GROUP];
  uint64_t largest = mini_loops(work)->widen(indices, count, width, numbers);
  bool keys = out->field->kind == MINI_KIND_DICTIONARY;
  uint64_t limit = mini_min(items->length, keys ? mini_field_key_capacity(out->field) : UINT64_MAX);
  if (largest >= limit) {
    return mini_fail(work->err, MINI_CORRUPT,
                     "dictionary index %" PRIu64 " is out of range for %" PRIu64 " items", largest,
                     limit);
  }
  if (out->field->kind == MINI_KIND_BOOL) return look_up_booleans(items, numbers, count, out);
  if (out->field->kind == MINI_KIND_BINARY) {
    return look_up_strings(work, dictionary, numbers, count, out);
  }
  uint8_t *bytes;
  MINI_TRY(mini_flat_extend(out, count, &bytes));
  if (keys) {
    mini_loops(work)->narrow(numbers, count, out->field->width, bytes);
  } else {
    gather_fixed(items->data.data, numbers, count, out->field->width, bytes);
  }
  return MINI_OK;
}
