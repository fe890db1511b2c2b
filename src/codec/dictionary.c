#include "codec/dictionary.h"

#include "codec/bitpack.h"
#include "codec/block.h"
#include "codec/fixed_list.h"
#include "codec/flat.h"
#include "codec/gather.h"
#include "codec/variable.h"
#include "kernels/utf8.h"

/* ---- The block ----------------------------------------------------------------------------- */

mini_status mini_dictionary_encode(mini_workspace *work, const mini_view *items, mini_arena *arena,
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
  mini_extremes lengths = work->kernels->lengths(items->offsets.data, count, width);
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

mini_status mini_dictionary_check(const mini_workspace *work, const uint8_t *indices, size_t width,
                                  size_t count, uint64_t limit, uint32_t *numbers) {
  uint64_t largest = work->kernels->widen(indices, count, width, numbers);
  if (largest < limit) return MINI_OK;
  return mini_fail(work->err, MINI_CORRUPT,
                   "dictionary index %" PRIu64 " is out of range for %" PRIu64 " items", largest,
                   limit);
}

mini_status mini_dictionary_look_up(const mini_workspace *work, const mini_dictionary *dictionary,
                                    const uint8_t *indices, size_t width, size_t count,
                                    mini_array *out) {
  const mini_array *items = &dictionary->items->array;
  _Alignas(64) uint32_t numbers[MINI_GROUP + MINI_SLACK / sizeof(uint32_t)];
  bool keys = out->field->kind == MINI_KIND_DICTIONARY;
  uint64_t limit = mini_min(items->length, keys ? mini_field_key_capacity(out->field) : UINT64_MAX);
  uint8_t *bytes;
  if (keys && out->field->width == sizeof *numbers) { /* as for views */
    MINI_TRY(mini_flat_extend(out, count, &bytes));
    return mini_dictionary_check(work, indices, width, count, limit, (uint32_t *)bytes);
  }
  MINI_TRY(mini_dictionary_check(work, indices, width, count, limit, numbers));
  if (!keys) {
    mini_items from = {items->data.data, items->offsets.data, dictionary->shortest,
                       dictionary->longest};
    return mini_gather(work, &from, numbers, count, out);
  }
  MINI_TRY(mini_flat_extend(out, count, &bytes));
  work->kernels->narrow(numbers, count, out->field->width, bytes);
  return MINI_OK;
}
