/* Each codec by itself, in each place where it may stand. The first bytes of the input choose the
 * type, the codec and the counts, and the rest is the stored data. The result must be an error or
 * valid Arrow, and the same from the portable kernels as from the CPU's own. */
#include <stdlib.h>

#include "arrow/export.h"
#include "arrow/schema.h"
#include "base/error.h"
#include "codec/chunk_decoder.h"
#include "codec/fixed_list.h"
#include "codec/fsst_table.h"
#include "codec/general.h"
#include "codec/levels.h"
#include "codec/value_codec.h"
#include "meta/schema.h"
#include "support/tables.h"

enum { CHOICE_BYTES = 24, DECODED_BYTES = 1 << 20, MOST_VALUES = 8 };

static const char TYPES[] =
    "a=C b=S c=I d=L e=b f=u g=Z h=w:3 i=d:9,2 j=w:0 k=+w:3(item=S) l=+w:2(item=+w:2(item=C)) "
    "m=+w:5(item=b) n=+s{packed=true}(a=C b=I) o=+s{packed=true}(a=S b=u c=Z)";

static struct ArrowSchema types;
static mini_arena lasting;
static mini_field *fields;
static mini_context *contexts[2];

typedef struct trial {
  dice dice;
  mini_bytes rest; /* of the stored data */
  mini_workspace work;
  mini_arena arena;
  mini_array *out;
} trial;

static void set_up(void) {
  mini_error err;
  uint32_t columns = 0;
  for (uint32_t i = 0; i < 2; i++) {
    mini_context_options options = MINI_INIT(mini_context_options);
    options.flags = MINI_CONTEXT_NO_REUSE | (i ? MINI_CONTEXT_PORTABLE : 0);
    insist(mini_context_create(&options, &contexts[i], NULL) == MINI_OK, "a context is made");
  }
  lasting = mini_arena_empty(contexts[0]);
  table_schema(TYPES, &types);
  insist(mini_schema_import(&types, &lasting, &fields, &err) == MINI_OK &&
             mini_schema_prepare(fields, MINI_FORMAT_2_2, &lasting, &columns, &err) == MINI_OK,
         "the types can be stored");
}

static mini_codec *new_codec(trial *t, mini_codec codec) {
  return mini_arena_copy(&t->arena, &codec, sizeof codec);
}

/* Symbols of each length, or one time in four a table that is switched off. */
static mini_bytes symbol_table(trial *t) {
  uint8_t *table = mini_arena_array(&t->arena, MINI_FSST_TABLE_BYTES, 1);
  size_t count = table[0] = (uint8_t)dice_roll(&t->dice, 256);
  table[MINI_FSST_SWITCH_AT] = dice_roll(&t->dice, 4) != 3;
  mini_store32(table + MINI_FSST_MAGIC_AT, MINI_FSST_MAGIC);
  memset(table + MINI_FSST_SYMBOLS_AT, 'a', count * MINI_FSST_LONGEST);
  for (size_t i = 0; i < count; i++) {
    table[MINI_FSST_SYMBOLS_AT + count * MINI_FSST_LONGEST + i] = 1 + i % MINI_FSST_LONGEST;
  }
  return (mini_bytes){table, MINI_FSST_TABLE_BYTES};
}

static mini_codec *choose_words(trial *t, uint64_t bits) {
  static const mini_codec_kind kinds[] = {MINI_CODEC_FLAT, MINI_CODEC_INLINE_BITPACK,
                                          MINI_CODEC_BITPACK, MINI_CODEC_RLE, MINI_CODEC_SPLIT};
  mini_codec codec = {.kind = kinds[dice_roll(&t->dice, MINI_COUNT_OF(kinds))], .bits = bits};
  if (codec.kind == MINI_CODEC_BITPACK) codec.packed_bits = dice_roll(&t->dice, 66);
  return new_codec(t, codec);
}

static const mini_codec *choose_codec(trial *t, const mini_field *field);

static const mini_codec *choose_packing(trial *t, const mini_field *field) {
  mini_packed_field *parts = mini_arena_array(&t->arena, field->child_count, sizeof *parts);
  mini_codec codec = {
      .kind = MINI_CODEC_PACKED, .fields = parts, .field_count = field->child_count};
  for (uint32_t i = 0; i < field->child_count; i++) {
    const mini_field *child = &field->children[i];
    parts[i] = (mini_packed_field){choose_codec(t, child), 8 * child->width,
                                   child->kind == MINI_KIND_BINARY};
    codec.bits += parts[i].bits;
    if (parts[i].variable) codec.kind = MINI_CODEC_VARIABLE_PACKED;
  }
  return new_codec(t, codec);
}

static const mini_codec *choose_codec(trial *t, const mini_field *field) {
  if (field->kind == MINI_KIND_STRUCT) return choose_packing(t, field);
  if (field->kind == MINI_KIND_FIXED_LIST) {
    mini_codec list = {.kind = MINI_CODEC_FIXED_LIST, .items = field->width};
    list.has_validity = dice_roll(&t->dice, 2);
    list.inner = choose_codec(t, field->children);
    return new_codec(t, list);
  }
  if (field->kind != MINI_KIND_BINARY) {
    return choose_words(t, field->kind == MINI_KIND_BOOL ? 1 : 8 * field->width);
  }
  mini_codec *strings =
      new_codec(t, (mini_codec){.kind = MINI_CODEC_VARIABLE, .bits = 8 * field->width});
  if (dice_roll(&t->dice, 2) == 0) return strings;
  return new_codec(
      t, (mini_codec){.kind = MINI_CODEC_FSST, .symbols = symbol_table(t), .inner = strings});
}

static const mini_codec *perhaps_compress(trial *t, const mini_codec *codec) {
  mini_scheme scheme = (mini_scheme)dice_roll(&t->dice, 3);
  if (!scheme) return codec;
  return new_codec(t, (mini_codec){.kind = MINI_CODEC_GENERAL, .scheme = scheme, .inner = codec});
}

/* Takes a buffer off the stored data: all of it, or a byte of size and as many more. The fuzzer
 * cannot see into zstd and lz4, so half the time the bytes are compressed for it. */
static mini_bytes take_buffer(trial *t, const mini_codec *codec, bool last) {
  mini_bytes bytes = t->rest;
  if (!last && bytes.size)
    bytes = (mini_bytes){bytes.data + 1, mini_min(bytes.size - 1, *bytes.data)};
  size_t taken = (size_t)(bytes.data + bytes.size - t->rest.data);
  t->rest = (mini_bytes){t->rest.data + taken, t->rest.size - taken};
  mini_buffer compressed = mini_buffer_empty(t->work.context);
  if (codec && codec->kind == MINI_CODEC_GENERAL && dice_roll(&t->dice, 2)) {
    insist(mini_compress(&t->work, codec->scheme, 1, bytes, &compressed) == MINI_OK,
           "bytes compress");
    bytes = mini_buffer_bytes(&compressed);
  }
  uint8_t *copy = mini_arena_array(&t->arena, bytes.size, 1);
  mini_copy(copy, bytes.data, bytes.size);
  mini_buffer_free(&compressed);
  return (mini_bytes){copy, bytes.size};
}

static uint64_t choose_count(trial *t) {
  return dice_roll(&t->dice, 4U << dice_roll(&t->dice, 12));
}

static mini_status decode_chunk(trial *t, mini_chunk_format format, const mini_codec *core) {
  format.codec = perhaps_compress(t, core);
  format.buffer_count = core->kind == MINI_CODEC_RLE ? 2 : mini_list_part_count(core);
  mini_chunk chunk = {.count = choose_count(t)};
  for (uint32_t i = format.buffer_count; i-- > 0;) {
    chunk.buffers[i] = take_buffer(t, i ? NULL : format.codec, i == 0);
  }
  mini_chunk_decoder *decoder = NULL;
  MINI_TRY(mini_chunk_decoder_create(&t->work, t->out->field, &format, &t->arena, &decoder));
  uint64_t cut = dice_roll(&t->dice, (uint32_t)chunk.count + 1);
  mini_status status = mini_chunk_open(&t->work, decoder, &chunk);
  if (status == MINI_OK)
    status = mini_chunk_decode(&t->work, decoder, &chunk, cut, chunk.count - cut, t->out);
  if (status == MINI_OK) status = mini_chunk_decode(&t->work, decoder, &chunk, 0, cut, t->out);
  insist(status != MINI_OK || t->out->length == chunk.count, "a chunk gives all its values");
  mini_chunk_decoder_free(decoder);
  return status;
}

static mini_status in_a_chunk(trial *t) {
  return decode_chunk(t, (mini_chunk_format){0}, choose_codec(t, t->out->field));
}

static mini_status in_a_dictionary(trial *t) {
  mini_chunk_format format = {.dictionary_codec =
                                  perhaps_compress(t, choose_codec(t, t->out->field))};
  format.dictionary_items = choose_count(t);
  format.dictionary = take_buffer(t, format.dictionary_codec, false);
  return decode_chunk(t, format, choose_words(t, 8U << dice_roll(&t->dice, 4)));
}

static mini_status value_by_value(trial *t) {
  const mini_codec *codec = perhaps_compress(t, choose_codec(t, t->out->field));
  bool variable = dice_roll(&t->dice, 2);
  uint64_t width = dice_roll(&t->dice, 17);
  mini_value_decoder *decoder = NULL;
  MINI_TRY(mini_value_decoder_create(t->out->field, codec, variable, width, &t->arena, &decoder,
                                     t->work.err));
  mini_bytes values[MOST_VALUES];
  size_t count = 0;
  for (; count < MOST_VALUES && t->rest.size; count++) {
    values[count] = take_buffer(t, codec, false);
    if (variable ? values[count].size == 0 : values[count].size != width)
      values[count] = (mini_bytes){0};
  }
  return count ? mini_values_decode(&t->work, decoder, values, count, t->out) : MINI_OK;
}

static mini_status as_levels(trial *t) {
  const mini_codec *codec =
      dice_roll(&t->dice, 4) ? perhaps_compress(t, choose_words(t, 16)) : NULL;
  uint64_t count = choose_count(t);
  MINI_TRY(mini_levels_decode(&t->work, codec, take_buffer(t, codec, true), count, &t->out->data));
  t->out->data.size = 2 * count;
  t->out->length = count;
  return MINI_OK;
}

/* Gives a digest of the values, or 0 for an error. */
static uint64_t judge(trial *t, const struct ArrowSchema *type, mini_status status) {
  if (status == MINI_OK) status = mini_validity_append(&t->out->validity, NULL, 0, t->out->length);
  if (status == MINI_OK) status = mini_array_check_text(t->out, t->work.err);
  if (status != MINI_OK) {
    insist(status == MINI_CORRUPT || status == MINI_UNSUPPORTED || status == MINI_LIMIT,
           mini_status_name(status));
    return 0;
  }
  struct ArrowArray array;
  insist(mini_array_export(t->out, &array, &(mini_error){0}) == MINI_OK, "an array is exported");
  const char *fault = table_fault(type, &array);
  insist(!fault, fault);
  uint64_t digest = 1;
  for (int64_t i = 0; i < array.length; i++) digest = digest * 31 + table_digest(type, &array, i);
  array.release(&array);
  return digest;
}

static uint64_t run(mini_context *context, const uint8_t *data, size_t size) {
  static mini_status (*const places[])(trial *) = {as_levels, in_a_chunk, in_a_dictionary,
                                                   value_by_value};
  mini_error err = {0};
  trial t = {.dice.bytes = {data, CHOICE_BYTES},
             .rest = {data + CHOICE_BYTES, size - CHOICE_BYTES},
             .arena = mini_arena_empty(context)};
  mini_workspace_init(&t.work, context, DECODED_BYTES);
  t.work.err = &err;
  uint32_t place = dice_roll(&t.dice, MINI_COUNT_OF(places));
  uint32_t type = places[place] == as_levels ? 1 : dice_roll(&t.dice, fields->child_count);
  insist(mini_array_create(context, &fields->children[type], NULL, &t.out) == MINI_OK,
         "an array is made");
  uint64_t digest = judge(&t, types.children[type], places[place](&t));
  mini_array_free(t.out);
  mini_workspace_free(&t.work);
  mini_arena_free(&t.arena);
  return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!fields) set_up();
  if (size < CHOICE_BYTES) return 0;
  insist(run(contexts[0], data, size) == run(contexts[1], data, size), "all kernels agree");
  return 0;
}
